//! Gathers the mixed events of a run into whole cases.

use std::collections::HashMap;

use skillflow_runner::{CaseId, CaseReport, Event, Outcome};

/// One case with the events of all its attempts.
pub struct CaseRecord {
    pub id: CaseId,
    pub events: Vec<Event>,
}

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
        if let Some(Event::CaseFinished(report)) = self.events.last() { Some(report) } else { None }
    }

    pub fn passed(&self) -> bool {
        self.report().is_some_and(|report| report.outcome == Outcome::Passed)
    }

    /// Each after its skill's name.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let steps = self
            .events
            .iter()
            .filter_map(|event| if let Event::StepFinished(step) = event { Some(step) } else { None });
        steps.flat_map(|step| step.warnings.iter().map(|warning| format!("{}: {warning}", step.id.skill)))
    }

    /// Each attempt's report and events.
    pub(crate) fn attempts(&self) -> impl Iterator<Item = (&CaseReport, &[Event])> {
        self.events.split_inclusive(|event| matches!(event, Event::AttemptFailed(_))).filter_map(|events| match events
            .last(
        )? {
            Event::AttemptFailed(report) | Event::CaseFinished(report) => Some((&**report, events)),
            _ => None,
        })
    }
}

/// The steps and asserts as a terminal shows them.
pub(crate) fn story(events: &[Event]) -> String {
    events.iter().map(crate::event).collect()
}
