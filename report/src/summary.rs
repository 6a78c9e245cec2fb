//! A run of several cases: a line for each as it ends, then the failures in full, then the count.

use std::collections::HashSet;

use skillflow_runner::{CaseId, CaseRecord, Outcome, RunReport};

use crate::event_in_full;
use crate::events::{outcome, story, time};
use crate::text::{BAD, FAINT, GOOD, OPEN, STRONG, count, inert, paint};

const FAILURES_SHOWN: usize = 50;
const WARNINGS_SHOWN: usize = 50;

#[derive(Default)]
pub struct Summary {
    /// Whether every case shows its steps, with their requests and responses.
    is_verbose: bool,
    failures: Vec<String>,
    failed: usize,
    has_told_of_a_login: bool,
    warnings: HashSet<String>,
}

pub fn listed(case: &CaseId) -> String {
    if case.name.starts_with(&*case.file) || case.file.is_empty() {
        return inert(&case.name);
    }
    format!("{}  {}", inert(&case.name), paint(FAINT, &case.file))
}

impl Summary {
    pub fn new(is_verbose: bool) -> Self {
        Self { is_verbose, ..Self::default() }
    }

    pub fn case(&mut self, record: &CaseRecord) -> String {
        let Some(report) = record.report() else {
            let line = |why| {
                format!("{} {}  {} {}\n", paint(FAINT, "-"), listed(&record.id), paint(OPEN, "SKIPPED"), inert(why))
            };
            return record.id.skip.as_ref().map(line).unwrap_or_default();
        };
        // The cases that were under way when a login was refused all fail for that one reason.
        if report.stops_run && std::mem::replace(&mut self.has_told_of_a_login, true) && !report.wrote {
            return format!(
                "{} {}  {}\n",
                paint(BAD, "✗"),
                listed(&record.id),
                paint(FAINT, "stopped by the refused login")
            );
        }
        if report.outcome != Outcome::Passed || report.flaky {
            self.failed += 1;
            // A write that may have happened is always listed.
            if self.failed <= FAILURES_SHOWN || !report.unknown_writes.is_empty() {
                self.failures.push(self.story(record));
            }
        }
        let (mark, note) = match report.outcome {
            Outcome::Passed if report.flaky => (paint(OPEN, "~"), paint(OPEN, "FLAKY")),
            Outcome::Passed if self.is_verbose => return self.story(record),
            Outcome::Passed => (paint(GOOD, "✓"), paint(FAINT, time(report.duration_ms))),
            other => (paint(BAD, "✗"), outcome(other)),
        };
        format!("{mark} {}  {note}\n{}", listed(&record.id), self.new_warnings(record))
    }

    fn story(&self, record: &CaseRecord) -> String {
        if self.is_verbose { record.events.iter().map(event_in_full).collect() } else { story(&record.events) }
    }

    fn new_warnings(&mut self, record: &CaseRecord) -> String {
        let all = record.warnings();
        let new = all.filter(|warning| self.warnings.len() < WARNINGS_SHOWN && self.warnings.insert(warning.clone()));
        new.map(|warning| format!("    {}: {}\n", paint(OPEN, "warning"), inert(warning))).collect()
    }

    pub fn end(&self, run: &RunReport) -> String {
        let mut text = String::from("\n");
        if self.failed > 0 {
            text += &format!("{}\n\n{}", paint(STRONG, "Failures"), self.failures.concat());
        }
        if self.failed > self.failures.len() {
            text += &format!(
                "and {}; --html or --junit shows them all\n\n",
                count(self.failed - self.failures.len(), "more case")
            );
        }
        let notes = [(run.flaky, "flaky"), (run.skipped, "skipped"), (run.not_run, "not run")];
        let notes: String =
            notes.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
        text + &format!(
            "{} ({} of {} passed{notes}), {}\n",
            if run.is_all_skipped() { paint(OPEN, "NOTHING RAN") } else { outcome(run.outcome) },
            run.passed,
            count(run.cases, "case"),
            time(run.duration_ms)
        )
    }
}
