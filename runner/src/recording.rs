//! The masked events of a run, gathered by case and by attempt.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{CaseId, CaseReport, Event, Outcome, StepReport};

/// One case with the events of all its attempts.
pub struct CaseRecord {
    pub id: CaseId,
    pub events: Vec<Event>,
}

/// Sorts the mixed events of a run by case.
#[derive(Default)]
pub struct Recorder {
    open: HashMap<usize, Vec<Event>>,
}

impl Recorder {
    /// Gives the case that the event ends.
    pub fn add(&mut self, mut event: Event) -> Option<CaseRecord> {
        let (id, is_last) =
            (event.case_mut()?.clone(), matches!(event, Event::CaseFinished(_) | Event::CaseSkipped(_)));
        self.open.entry(id.number).or_default().push(event);
        is_last.then(|| CaseRecord { events: self.open.remove(&id.number).unwrap_or_default(), id })
    }
}

impl CaseRecord {
    /// `None` for a case that never started.
    pub fn report(&self) -> Option<&CaseReport> {
        report(&self.events)
    }

    pub fn passed(&self) -> bool {
        self.report().is_some_and(|report| report.outcome == Outcome::Passed)
    }

    /// Each after its skill's name.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        steps(&self.events).flat_map(|step| step.warnings.iter().map(|warning| format!("{}: {warning}", step.id.skill)))
    }

    /// The case's number and the recording of its last attempt, or `None` if the case never started.
    pub fn last_attempt(mut self) -> Option<(usize, Recording)> {
        self.report()?;
        let start = self.events.iter().rposition(|event| matches!(event, Event::AttemptFailed(_)));
        self.events.drain(..start.map_or(0, |last| last + 1));
        self.events.retain(|event| !matches!(event, Event::StepStarted(_)));
        Some((self.id.number, Recording { events: self.events }))
    }

    /// Each attempt's report and events.
    pub fn attempts(&self) -> impl Iterator<Item = (&CaseReport, &[Event])> {
        let attempts = self.events.split_inclusive(|event| matches!(event, Event::AttemptFailed(_)));
        attempts.filter_map(|events| match events.last()? {
            Event::AttemptFailed(report) | Event::CaseFinished(report) => Some((&**report, events)),
            _ => None,
        })
    }
}

/// One attempt at a case.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recording {
    pub events: Vec<Event>,
}

impl Recording {
    /// `None` until it has ended.
    pub fn report(&self) -> Option<&CaseReport> {
        report(&self.events)
    }

    pub fn run_id(&self) -> Option<&str> {
        if let Some(Event::CaseStarted { run_id, .. }) = self.events.first() { Some(run_id) } else { None }
    }

    pub fn without_screenshots(&self) -> Self {
        let mut bare = self.clone();
        if let Some(Event::CaseFinished(report)) = bare.events.last_mut() {
            report.pages.iter_mut().for_each(|page| page.screenshot.clear());
        }
        bare
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &StepReport> {
        steps(&self.events)
    }
}

fn report(events: &[Event]) -> Option<&CaseReport> {
    if let Some(Event::CaseFinished(report)) = events.last() { Some(report) } else { None }
}

fn steps(events: &[Event]) -> impl DoubleEndedIterator<Item = &StepReport> {
    events.iter().filter_map(|event| if let Event::StepFinished(step) = event { Some(&**step) } else { None })
}
