//! Whether a `finally` step has anything to clean up.

use std::collections::BTreeSet;

use skillflow_validator::Step;

use super::Scheduler;

impl Scheduler {
    pub(super) fn reason_not_to_clean(&self, step: &Step) -> Option<String> {
        let label = |owner: usize| &self.plan.steps[owner].label;
        let owners = self.owners(step);
        let idle = owners.iter().find(|&&owner| self.runs[owner].made == 0);
        let silent = step.reads.iter().find(|&&owner| self.runs[owner].answers.is_empty());
        idle.map(|&owner| format!("`{}` made nothing to clean up", label(owner)))
            .or(silent.map(|&owner| format!("`{}` gave no output, so what it may have made is left", label(owner))))
    }

    /// The steps of `plan` that a clean-up step is for. Coming after another clean-up step means being for the same.
    pub(super) fn owners(&self, cleanup: &Step) -> Vec<usize> {
        let (main, mut waited) = (self.main_steps(), BTreeSet::from_iter(cleanup.waits_for.iter().copied()));
        while let Some(&other) = waited.last().filter(|other| !main.contains(other)) {
            waited.remove(&other);
            waited.extend(&self.plan.steps[other].waits_for);
        }
        waited.into_iter().collect()
    }
}
