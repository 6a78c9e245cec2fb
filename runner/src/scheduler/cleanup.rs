//! Whether a `finally` step has anything to clean up.

use std::collections::BTreeSet;

use skillflow_validator::Step;

use super::Scheduler;
use crate::step::StepRun;

impl Scheduler {
    pub(super) fn reason_not_to_clean(&self, step: &Step) -> Option<String> {
        let label = |owner: usize| &self.plan.steps[owner].label;
        let owners = self.owners(step);
        let idle = self.first_lacking(&owners, |run| run.made == 0);
        let silent = self.first_lacking(&step.reads, |run| run.answers.is_empty());
        idle.map(|owner| format!("`{}` made nothing to clean up", label(owner)))
            .or(silent.map(|owner| format!("`{}` gave no output, so what it may have made is left", label(owner))))
    }

    /// The first of `steps` that `lacks` something. Where they include several rounds of one step, it takes all of
    /// those rounds, because what the others made must still be removed.
    fn first_lacking(&self, steps: &[usize], lacks: impl Fn(&StepRun) -> bool) -> Option<usize> {
        steps.iter().copied().find(|&step| {
            let rounds = self.plan.in_every_round(step).map(|(_, rounds)| rounds).unwrap_or_default();
            let mut named = rounds.iter().filter(|round| steps.contains(round));
            lacks(&self.runs[step]) && named.all(|&round| lacks(&self.runs[round]))
        })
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
