//! `keep_going`: which steps still run after a failure, so that one run reports every independent check.

use serde::{Deserialize, Serialize};
use skillflow_registry::Effect;

use super::Scheduler;

/// A case has this until something happens after which no later step can be trusted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct GoingOn {
    /// The steps that failed, and those that were skipped because they need one that did.
    failed: Vec<usize>,
    /// The reads on which an assert failed. What they found may not be the thing that the plan means.
    doubted: Vec<usize>,
}

impl Scheduler {
    /// Whether nothing may start but clean-up.
    pub(super) fn has_stopped(&self) -> bool {
        self.cause.is_some() && self.going_on.is_none()
    }

    /// Whether later steps may rely on this one's effect, even if they do not reference it.
    fn sets_something_up(&self, index: usize) -> bool {
        let step = &self.plan.steps[index];
        step.skill.spec().effect == Effect::Write && step.expect_error.is_none()
    }

    pub(super) fn note_failed_step(&mut self, index: usize) {
        if self.sets_something_up(index) {
            self.going_on = None;
        }
        self.going_on.iter_mut().for_each(|own| own.failed.push(index));
    }

    pub(super) fn note_failed_assert(&mut self, needs: &[usize]) {
        let reads = needs.iter().filter(|&&step| self.plan.steps[step].skill.spec().effect == Effect::Read);
        self.going_on.iter_mut().for_each(|own| own.doubted.extend(reads.clone()));
    }

    /// Says why a step that is ready must be skipped, and notes that for the steps after it.
    pub(super) fn hindrance(&mut self, index: usize) -> Option<String> {
        let (step, own) = (&self.plan.steps[index], self.going_on.as_mut()?);
        let doubted = step.reads.iter().find(|read| own.doubted.contains(read));
        // A poll that failed has not seen the state that the writes after it wait for.
        let is_a_write = step.skill.spec().effect == Effect::Write;
        let polls = step.waits_for.iter().filter(|&&other| is_a_write && self.plan.steps[other].until.is_some());
        let failed = step.reads.iter().chain(polls).find(|other| own.failed.contains(other));
        own.doubted.extend(doubted.map(|_| index));
        let hindering = if is_a_write { failed.or(doubted) } else { failed };
        let reason = format!("it depends on `{}`, which did not pass", self.plan.steps[*hindering?].label);
        self.note_failed_step(index);
        Some(reason)
    }

    /// Whether the step failed, or was skipped for a failure, in a case that goes on.
    pub(super) fn is_behind_a_failure(&self, index: usize) -> bool {
        self.going_on.as_ref().is_some_and(|own| own.failed.contains(&index))
    }
}
