//! Whether a `finally` step has anything to clean up, and which skipped steps it needs for that.

use std::collections::BTreeSet;

use serde_json::Value;
use skillflow_registry::Effect;
use skillflow_validator::{Step, Template};

use super::Scheduler;
use crate::step::StepRun;

/// A skipped step's message ends with these words if something may have been left behind.
pub const IS_LEFT: &str = "is left";

impl Scheduler {
    pub(super) fn reason_not_to_clean(&self, step: &Step) -> Option<String> {
        let label = |owner: usize| &self.plan.steps[owner].label;
        let (mut owners, mut reads, spared) = (self.owners(step), step.reads.clone(), self.listed_in_vain(step));
        [&mut owners, &mut reads].into_iter().for_each(|steps| steps.retain(|own| !spared.contains(own)));
        let idle = self.first_lacking(&owners, |run| run.made == 0);
        let silent = self.first_lacking(&reads, |run| run.answers.is_empty());
        let reason = idle.map(|owner| match self.is_a_helper(owner) && self.has_something_to_remove(step) {
            true => format!("`{}` did not pass, so what the plan made {IS_LEFT}", label(owner)),
            false => format!("`{}` made nothing to clean up", label(owner)),
        });
        reason.or(silent.map(|owner| format!("`{}` gave no output, so what it may have made {IS_LEFT}", label(owner))))
    }

    /// In `"for_each": ["$a.id", "$b.id"]`, the steps that made nothing, provided that another one did make something.
    fn listed_in_vain(&self, cleanup: &Step) -> Vec<usize> {
        let Some(list @ Template::List(_)) = cleanup.for_each.as_deref() else { return Vec::new() };
        let is_listed = |step: &usize| list.reads().iter().any(|(name, _)| self.plan.steps[*step].gives(name));
        let (idle, busy): (Vec<_>, Vec<_>) =
            cleanup.reads.iter().copied().filter(is_listed).partition(|&step| self.runs[step].made == 0);
        if busy.is_empty() { Vec::new() } else { idle }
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

    /// Whether a step makes nothing, so that clean-up may run it out of turn: it reads, logs in, or passes values on.
    fn is_a_helper(&self, index: usize) -> bool {
        let step = &self.plan.steps[index];
        step.expect_error.is_none()
            && (step.skill.spec().effect == Effect::Read && !step.skill.spec().abilities.keeps_state
                || self.is_a_login(index))
    }

    /// A step that is named for a token may also make one as a thing to remove. It is a login only if clean-up uses nothing but
    /// its token, to remove what another step made.
    pub(super) fn is_a_login(&self, index: usize) -> bool {
        let step = &self.plan.steps[index];
        let uses_it_as_a_credential = |cleanup: &Step| {
            let of_input = |(name, input): &'_ (String, Template)| {
                let own = input.reads().into_iter().filter(|(own, _)| step.gives(own));
                let is_secret = |own, field: Option<&str>| self.masker.is_secret_field(field.unwrap_or(own));
                Vec::from_iter(
                    own.map(|(own, field)| is_secret(own, field) && !cleanup.skill.spec().has_in_its_path(name)),
                )
            };
            let uses: Vec<_> = cleanup.sent_values().flat_map(of_input).collect();
            !uses.is_empty() && !uses.contains(&false) && cleanup.waits_for.iter().any(|other| *other != index)
        };
        let mut users = self.plan.steps.iter().filter(|other| other.cleanup && other.reads.contains(&index)).peekable();
        let gives_a_token = step.skill.is_for_a_token() && step.for_each.is_none() && users.peek().is_some();
        step.expect_error.is_none() && (step.skill.logs_in() || gives_a_token && users.all(uses_it_as_a_credential))
    }

    /// The steps that make what a clean-up step removes: its owners, seen through any helpers among them.
    fn makers(&self, cleanup: &Step) -> BTreeSet<usize> {
        let (mut makers, mut open) = (BTreeSet::new(), self.owners(cleanup));
        while let Some(step) = open.pop() {
            match self.is_a_helper(step) {
                true if !self.is_a_login(step) => open.extend(&self.plan.steps[step].reads),
                true => {}
                false => drop(makers.insert(step)),
            }
        }
        makers
    }

    /// Whether every step that a clean-up step is for has made something, apart from its helpers.
    pub(super) fn has_something_to_remove(&self, cleanup: &Step) -> bool {
        let (mut makers, spared) = (Vec::from_iter(self.makers(cleanup)), self.listed_in_vain(cleanup));
        makers.retain(|maker| !spared.contains(maker));
        !makers.is_empty() && self.first_lacking(&makers, |run| run.made == 0).is_none()
    }

    /// The helpers that clean-up needs now, such as an admin's login that a failure kept from running.
    pub(super) fn helpers_needed(&self) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        for cleanup in self.plan.steps.iter().filter(|step| step.cleanup && self.has_something_to_remove(step)) {
            // A search that knows nothing of what the plan made could find somebody else's thing.
            let makers = self.makers(cleanup);
            let is_anchored =
                |step: &Step| step.reads.iter().any(|read| makers.contains(read) || self.plan.steps[*read].passes_on());
            let is_safe = |helper: usize| {
                self.is_a_login(helper) || is_anchored(cleanup) || is_anchored(&self.plan.steps[helper])
            };
            let shares_cookies = |step: &usize| {
                cleanup.identity.is_some()
                    && self.plan.steps[*step].identity == cleanup.identity
                    && self.is_a_login(*step)
            };
            let mut open: Vec<_> = self
                .owners(cleanup)
                .into_iter()
                .filter(|owner| is_safe(*owner))
                .chain(self.main_steps().filter(shares_cookies))
                .collect();
            while let Some(step) = open.pop() {
                if self.is_a_helper(step) && needed.insert(step) {
                    open.extend(&self.plan.steps[step].reads);
                }
            }
        }
        needed
    }

    /// Whether every step that this one references has given an output.
    pub(super) fn has_its_inputs(&self, step: usize) -> bool {
        self.plan.steps[step].reads.iter().all(|&read| !self.runs[read].answers.is_empty())
    }

    /// The items of a clean-up step's `for_each` that need nothing: their owners never made them, or an earlier run removed them.
    pub(super) fn items_to_pass_over(&self, cleanup: usize) -> Vec<Value> {
        let unmade =
            self.owners(&self.plan.steps[cleanup]).into_iter().flat_map(|owner| self.runs[owner].unmade_items());
        unmade
            .chain(self.removed_earlier.iter().filter(|(step, _)| *step == cleanup).map(|(_, item)| item))
            .cloned()
            .collect()
    }
}
