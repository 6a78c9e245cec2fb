//! The masked events of one attempt at a case.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use skillflow_runner::{CaseReport, Event, StepReport};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recording {
    pub events: Vec<Event>,
}

impl Recording {
    /// `None` until it has ended.
    pub fn report(&self) -> Option<&CaseReport> {
        if let Some(Event::CaseFinished(report)) = self.events.last() { Some(report) } else { None }
    }

    pub fn run_id(&self) -> Option<&str> {
        if let Some(Event::CaseStarted { run_id, .. }) = self.events.first() { Some(run_id) } else { None }
    }

    pub(crate) fn without_screenshots(&self) -> Self {
        let mut bare = self.clone();
        if let Some(Event::CaseFinished(report)) = bare.events.last_mut() {
            report.pages.iter_mut().for_each(|page| page.screenshot.clear());
        }
        bare
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &StepReport> {
        self.events.iter().filter_map(|event| if let Event::StepFinished(step) = event { Some(&**step) } else { None })
    }
}

/// Sorts the mixed events of a run by case.
#[derive(Default)]
pub struct Recordings(HashMap<usize, Recording>);

impl Recordings {
    /// Gives a case's last attempt when it ends, with its number.
    pub fn add(&mut self, mut event: Event) -> Option<(usize, Recording)> {
        let (number, is_last) = (event.case_mut()?.number, matches!(event, Event::CaseFinished(_)));
        match event {
            Event::StepStarted(_) => {}
            Event::AttemptFailed(_) => drop(self.0.remove(&number)),
            event => self.0.entry(number).or_default().events.push(event),
        }
        is_last.then(|| self.0.remove_entry(&number)).flatten()
    }
}
