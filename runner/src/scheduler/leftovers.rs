//! What a case has made and not removed, so that a later run can finish its clean-up.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Effect, Masker};
use skillflow_validator::{Step, ValidPlan};

use super::{IS_LEFT, RunInfo, Scheduler, State, gives_bare_secret};
use crate::step::{Ending, Item, StepRun};
use crate::step_result::StepResult;
use crate::{Outcome, Verdict};

/// A run's steps, as far as its clean-up needs them. Those from [`Scheduler::leftovers`] are not masked, so they must never be
/// shown or stored.
pub struct Leftovers {
    run: RunInfo,
    steps: Vec<Trace>,
}

/// What clean-up needs to know of one step. In a journal, a trace holds only the items and calls that are new.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trace {
    step: usize,
    skill: String,
    is_cleanup: bool,
    has_passed: bool,
    /// Whether a call is under way, so that it may have had its effect.
    is_calling: bool,
    made: usize,
    items: Vec<Option<Item>>,
    calls: Vec<Accepted>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Accepted {
    item: Option<Item>,
    inputs: Map<String, Value>,
    output: Value,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    captured: Map<String, Value>,
}

/// How much of one step a journal has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Journaled {
    has_items: bool,
    calls: usize,
    made: usize,
    has_passed: bool,
    is_calling: bool,
}

impl Leftovers {
    /// Puts a run together from the traces in its journal, in their order.
    pub fn from_journal(plan: &ValidPlan, run: RunInfo, traces: Vec<Trace>) -> Self {
        let blank =
            |step: &Step| Trace { skill: step.skill.spec().name.clone(), is_cleanup: step.cleanup, ..Trace::default() };
        let mut steps: Vec<_> = plan.steps.iter().map(blank).collect();
        for mut trace in traces {
            let Some(known) = steps.get_mut(trace.step) else { continue };
            known.calls.append(&mut trace.calls);
            let items = if trace.items.is_empty() {
                std::mem::take(&mut known.items)
            } else {
                std::mem::take(&mut trace.items)
            };
            *known = Trace { items, calls: std::mem::take(&mut known.calls), ..trace };
        }
        Self { run, steps }
    }

    /// The case's position in its run.
    pub fn case_number(&self) -> usize {
        self.run.number
    }
}

impl Scheduler {
    fn cleanup_steps(&self) -> std::ops::Range<usize> {
        self.main_steps().end..self.plan.steps.len()
    }

    fn journaled(&self, index: usize) -> Journaled {
        let (run, state) = (&self.runs[index], self.states[index]);
        let is_calling = state == State::Calling && self.plan.steps[index].skill.spec().effect == Effect::Write;
        let made = if is_calling { run.items_begun() } else { run.made };
        Journaled {
            has_items: !run.items().is_empty(),
            calls: run.answers.len(),
            made,
            has_passed: state == State::Ended(Verdict::Passed),
            is_calling,
        }
    }

    /// The trace of a step, without what a journal has `before`.
    fn trace(&self, index: usize, before: Journaled) -> Trace {
        let (step, run) = (&self.plan.steps[index], &self.runs[index]);
        let accepted = |answer: &StepResult| Accepted {
            item: answer.item.clone().map(|value| Item { value }),
            inputs: answer.inputs.clone(),
            output: answer.output.to_value(),
            captured: answer.captured.clone(),
        };
        let Journaled { made, has_passed, is_calling, .. } = self.journaled(index);
        Trace {
            step: index,
            skill: step.skill.spec().name.clone(),
            is_cleanup: step.cleanup,
            has_passed,
            is_calling,
            made,
            items: if before.has_items { Vec::new() } else { run.items().to_vec() },
            calls: run.answers.iter().skip(before.calls).map(accepted).collect(),
        }
    }

    /// What the ended case left behind. It is `None` unless a clean-up step failed or was cancelled.
    pub fn leftovers(&self) -> Option<Leftovers> {
        let is_owed = |step: usize| matches!(self.states[step], State::Ended(Verdict::Failed | Verdict::Cancelled));
        let steps = || (0..self.plan.steps.len()).map(|step| self.trace(step, Journaled::default())).collect();
        self.cleanup_steps().any(is_owed).then(|| Leftovers { run: self.run.clone(), steps: steps() })
    }

    /// What a journal has once this scheduler has begun, which for a resumed clean-up is all of the earlier run.
    pub(crate) fn journaled_so_far(&self) -> Vec<Journaled> {
        (0..self.plan.steps.len()).map(|step| self.journaled(step)).collect()
    }

    /// The masked traces of the steps that have got further than `journaled`, which is brought up to date.
    pub(crate) fn new_traces(&self, journaled: &mut [Journaled]) -> Vec<Trace> {
        let mut traces = Vec::new();
        for (index, step) in self.plan.steps.iter().enumerate() {
            // A login runs again in a resumed clean-up, and the journal has its first run.
            if journaled[index] == self.journaled(index) || self.is_resumed && !step.cleanup {
                continue;
            }
            let before = std::mem::replace(&mut journaled[index], self.journaled(index));
            let has_needed_calls = step.skill.spec().effect == Effect::Write
                || self.plan.steps.iter().any(|other| other.reads.contains(&index));
            // Clean-up needs only some steps' calls. The others are treated as journaled already, so their outputs are not copied.
            let mut trace =
                self.trace(index, if has_needed_calls { before } else { Journaled { calls: usize::MAX, ..before } });
            trace.mask(&self.masker, gives_bare_secret(step, &self.runs[index], &self.masker));
            traces.push(trace);
        }
        traces
    }

    /// Whether the ended case has clean-up left that may work later: a service was unavailable, or a login failed.
    pub(crate) fn is_owed_cleanup(&self) -> bool {
        self.cleanup_steps().any(|index| {
            let step = &self.plan.steps[index];
            let lacks_a_login = |owner: &usize| self.runs[*owner].answers.is_empty() && self.is_a_login(*owner);
            self.runs[index].may_work_later && self.states[index] == State::Ended(Verdict::Failed)
                || self.runs[index].calls == 0
                    && self.owners(step).iter().any(lacks_a_login)
                    && self.has_something_to_remove(step)
        })
    }

    /// Runs only the clean-up steps that have not passed, on what an earlier run made, after the logins that they may need.
    /// The plan may have gained steps since, so each step takes the first unused trace of its skill.
    pub fn cleaning(plan: ValidPlan, leftovers: Leftovers) -> Self {
        let (mut scheduler, mut traces) = (Self::new(plan.clone(), leftovers.run), leftovers.steps);
        (scheduler.open_asserts, scheduler.asserts_passed, scheduler.cause, scheduler.is_resumed) =
            (Vec::new(), 1, None, true);
        scheduler.going_on = None;
        let mut passed = Vec::new();
        for (index, step) in plan.steps.iter().enumerate() {
            let is_its = |trace: &Trace| trace.skill == step.skill.spec().name && trace.is_cleanup == step.cleanup;
            let trace = traces.iter().position(is_its).map(|at| traces.remove(at)).unwrap_or_default();
            passed.push(trace.has_passed);
            scheduler.restore(index, trace);
        }
        let needed = scheduler.helpers_needed();
        for index in scheduler.main_steps() {
            // The journal has no token and no cookie, so the logins run again, and so do the steps that pass a token on.
            let is_renewed = passed[index] && (scheduler.is_a_login(index) || plan.steps[index].passes_on());
            let is_reachable = plan.steps[index]
                .reads
                .iter()
                .all(|&read| !scheduler.has_ended(read) || !scheduler.runs[read].answers.is_empty());
            if is_reachable && (is_renewed || !passed[index] && needed.contains(&index)) {
                (scheduler.states[index], scheduler.runs[index]) = (State::Waiting, StepRun::default());
            }
        }
        scheduler
    }

    fn restore(&mut self, index: usize, trace: Trace) {
        let plan = self.plan.clone();
        let step = &plan.steps[index];
        let is_harmless_twice = step.skill.spec().idempotent || step.skill.deletes();
        if step.cleanup && trace.is_calling && !is_harmless_twice {
            let message =
                "the run was killed during this call, so it is not repeated; check by hand whether it took effect";
            return self.end(index, Ending::Failed(Outcome::Unknown, message.into()));
        } else if step.cleanup && !trace.has_passed {
            return self
                .removed_earlier
                .extend(trace.calls.into_iter().filter_map(|call| Some((index, call.item?.value))));
        }
        let answer = |Accepted { item, inputs, output, captured }| StepResult {
            captured,
            item: item.map(|item| item.value),
            inputs,
            output: output.into(),
            duration: Default::default(),
            exchanges: Vec::new(),
        };
        trace.calls.iter().for_each(|call| self.masker.learn(&call.output));
        let made = trace.made.min(trace.items.len());
        self.runs[index] = StepRun::as_it_ended(trace.items, made, trace.calls.into_iter().map(answer).collect());
        if trace.is_calling
            && step.for_each.is_some()
            && !step.cleanup
            && plan.steps.iter().any(|other| other.cleanup && other.waits_for.contains(&index))
        {
            let reason =
                format!("the run was killed during its item {made}, so anything that this call made {IS_LEFT}");
            return self.end(index, Ending::Skipped(reason));
        }
        self.states[index] = State::Ended(Verdict::Skipped);
        self.publish(index);
        self.list_if_whole(index);
    }
}

impl Trace {
    fn mask(&mut self, masker: &Masker, is_a_bare_secret: bool) {
        self.items.iter_mut().flatten().for_each(|item| masker.mask(&mut item.value));
        for Accepted { item, inputs, output, captured } in &mut self.calls {
            item.iter_mut().map(|item| &mut item.value).chain([&mut *output]).for_each(|value| masker.mask(value));
            [inputs, captured].into_iter().for_each(|fields| masker.mask_fields(fields));
            if is_a_bare_secret {
                Masker::mask_all(output);
            }
        }
    }
}
