//! What a case has made and not removed, so that a later run can finish its clean-up.

use serde_json::Value;
use skillflow_validator::ValidPlan;

use super::{RunInfo, Scheduler, State};
use crate::Verdict;
use crate::step::{Item, StepRun};

/// The outputs in it are not masked, so it must never be shown or stored.
pub struct Leftovers {
    run: RunInfo,
    steps: Vec<Trace>,
}

/// What clean-up needs to know of one step.
struct Trace {
    skill: String,
    is_cleanup: bool,
    has_passed: bool,
    items: Vec<Option<Item>>,
    made: usize,
    outputs: Vec<Value>,
}

impl Leftovers {
    /// The case's position in its run.
    pub fn case_number(&self) -> usize {
        self.run.number
    }
}

impl Scheduler {
    /// What the ended case left behind. It is `None` unless a clean-up step failed or was cancelled.
    pub fn leftovers(&self) -> Option<Leftovers> {
        let is_owed = |step: usize| matches!(self.states[step], State::Ended(Verdict::Failed | Verdict::Cancelled));
        let trace = |((step, run), state): ((&skillflow_validator::Step, &StepRun), &State)| Trace {
            skill: step.skill.spec().name.clone(),
            is_cleanup: step.cleanup,
            has_passed: *state == State::Ended(Verdict::Passed),
            items: run.items().to_vec(),
            made: run.made,
            outputs: run.answers.iter().map(|answer| answer.output.clone()).collect(),
        };
        (self.main_steps().end..self.plan.steps.len()).any(is_owed).then(|| Leftovers {
            run: self.run.clone(),
            steps: self.plan.steps.iter().zip(&self.runs).zip(&self.states).map(trace).collect(),
        })
    }

    /// Runs only the clean-up steps that have not passed, on what an earlier run made. The plan may have gained steps
    /// since, so each step takes the first unused trace of its skill.
    pub fn cleaning(plan: ValidPlan, leftovers: Leftovers) -> Self {
        let (mut scheduler, mut traces) = (Self::new(plan.clone(), leftovers.run), leftovers.steps);
        (scheduler.open_asserts, scheduler.asserts_passed, scheduler.cause) = (Vec::new(), 1, None);
        for (index, step) in plan.steps.iter().enumerate() {
            let is_its = |trace: &Trace| trace.skill == step.skill.spec().name && trace.is_cleanup == step.cleanup;
            let trace = traces.iter().position(is_its).map(|at| traces.remove(at));
            if step.cleanup && trace.as_ref().is_none_or(|trace| !trace.has_passed) {
                continue;
            }
            scheduler.states[index] = State::Ended(Verdict::Skipped);
            let Some(Trace { items, made, outputs, .. }) = trace else { continue };
            outputs.iter().for_each(|output| scheduler.masker.learn(output));
            scheduler.runs[index] = StepRun::as_it_ended(items, made, outputs);
            if let Some((name, output)) = step.outputs_as.as_ref().zip(scheduler.runs[index].output(step)) {
                scheduler.bus.publish(step.home, name, output);
            }
        }
        scheduler
    }
}
