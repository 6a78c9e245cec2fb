//! Runs the real scheduler on the calls of a tape, in the order in which they ended. No time passes.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Map, Value};
use skillflow_runner::{CallReport, Command, Event, Evidence, Input, Outcome, RunInfo, Scheduler, Tape, Verdict};
use skillflow_validator::ValidPlan;

use super::changes::{Change, is_a_key};
use super::passed::Passed;

pub(super) struct Replay<'p> {
    case: &'p Passed,
    /// The inputs of each step's last call, with nothing changed.
    pub inputs: HashMap<usize, Map<String, Value>>,
}

#[derive(Default)]
pub(super) struct Ended {
    pub has_passed: bool,
    /// The positions of the plan's own asserts that failed.
    pub failed_asserts: Vec<usize>,
    inputs: HashMap<usize, Map<String, Value>>,
}

impl<'p> Replay<'p> {
    pub fn of(case: &'p Passed) -> Option<Self> {
        let ended = run(&case.plan, &case.tape, None);
        ended.has_passed.then_some(Self { case, inputs: ended.inputs })
    }

    pub fn passes_with(&self, change: &Change) -> bool {
        let ended = run(&self.case.plan, &self.case.tape, Some((change.call, &change.report)));
        // The tape answers whatever is asked. A service would not find a thing by a wrong key, so the case would fail there.
        let asks_for_another = |(step, inputs): (&usize, &Map<String, Value>)| {
            let spec = self.case.plan.steps[*step].skill.spec();
            inputs.iter().any(|(name, value)| {
                self.inputs.get(step).and_then(|own| own.get(name)) != Some(value) && is_a_key(spec, name)
            })
        };
        ended.has_passed && !ended.inputs.iter().any(asks_for_another)
    }
}

/// `changed` is the position of a call on the tape, and what it gives instead.
pub(super) fn run(plan: &ValidPlan, tape: &Tape, changed: Option<(usize, &CallReport)>) -> Ended {
    let run = RunInfo { evidence: Evidence::OfFailures, ..tape.run.clone() };
    let (mut scheduler, mut ended, mut now) = (Scheduler::new(plan.clone(), run), Ended::default(), Duration::ZERO);
    let (mut commands, mut made) = (scheduler.handle(Input::Start, now), vec![0; plan.steps.len()]);
    // A step that polls for longer than it did gets its last answer again.
    let next_call = |step: usize, made: &[usize]| {
        let own = tape.calls.iter().enumerate().filter(|(_, (own, _))| *own == step);
        own.map(|(at, _)| at).take(made[step] + 1).last()
    };
    let turn = |command: &Command, made: &[usize]| match command {
        Command::Call { step, .. } => (1, next_call(*step, made)),
        Command::Sleep { .. } => (2, None),
        _ => (0, None),
    };
    while let Some(at) = (0..commands.len()).min_by_key(|at| turn(&commands[*at], &made)) {
        let input = match commands.remove(at) {
            Command::Emit(Event::CaseFinished(report)) => {
                return Ended { has_passed: report.outcome == Outcome::Passed, ..ended };
            }
            Command::Emit(Event::Assert(assert)) if assert.outcome == Verdict::Failed => {
                ended.failed_asserts.extend(assert.index);
                continue;
            }
            Command::Emit(_) | Command::Abort { .. } => continue,
            Command::Look(_) => Input::Looked(Vec::new()),
            Command::Sleep { step, duration } => {
                now += duration;
                Input::Woke { step }
            }
            Command::Call { step, call } => {
                // The change has led to a call that was never made, so nothing says that the case would pass.
                let Some(at) = next_call(step, &made) else { break };
                let report = changed.filter(|(own, _)| *own == at).map_or(&tape.calls[at].1, |(_, report)| report);
                made[step] += 1;
                ended.inputs.insert(step, call.inputs);
                Input::CallEnded { step, report: report.clone() }
            }
        };
        commands.extend(scheduler.handle(input, now));
    }
    ended
}
