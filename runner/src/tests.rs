//! Random plans, with calls that end in any order and any way and a scheduler that is saved and resumed at any time,
//! checked against the rules of order as the manual states them.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use skillflow_registry::{Catalogue, Context, Error, Result, registered_skills, skill};
use skillflow_validator::Validator;

use crate::{Allowance, CallError, CallReport, Command, Event, Input, Outcome, RunInfo, Scheduler, Verdict};

const SEEDS: u64 = 1_500;

#[skill(service = "s", read)]
async fn read(_: &Context, uses: Value) -> Result<Value> {
    Ok(uses)
}

#[skill(service = "s")]
async fn write(_: &Context, uses: Value) -> Result<Value> {
    Ok(uses)
}

struct Node {
    write: bool,
    cleanup: bool,
    /// It has an assert, which an output of `false` fails.
    asserted: bool,
    uses: Vec<usize>,
    after: Option<Vec<usize>>,
}

fn random_nodes(rng: &mut Rng) -> Vec<Node> {
    let main = rng.usize(1..10);
    let node = |index: usize| {
        let cleanup = index >= main;
        let some_earlier = |rng: &mut Rng| (0..index.min(main)).filter(|_| rng.u8(..4) == 0).collect::<Vec<_>>();
        let after = if cleanup { Some(vec![rng.usize(..main)]) } else { (rng.u8(..3) == 0).then(|| some_earlier(rng)) };
        let asserted = !cleanup && (index == 0 || rng.bool());
        Node { write: rng.bool(), cleanup, asserted, uses: some_earlier(rng), after }
    };
    (0..main + 3).map(node).collect()
}

fn document(nodes: &[Node]) -> Value {
    let names = |steps: &[usize], sigil: &str| steps.iter().map(|step| format!("{sigil}s{step}")).collect::<Vec<_>>();
    let mut plan = json!({"plan": [], "asserts": [], "finally": []});
    for (index, node) in nodes.iter().enumerate() {
        let step = json!({
            "skill": if node.write { "write" } else { "read" },
            "inputs": {"uses": names(&node.uses, "$")},
            "outputs_as": format!("s{index}"),
            "after": node.after.as_ref().map(|after| names(after, "")),
        });
        plan[if node.cleanup { "finally" } else { "plan" }].as_array_mut().unwrap().push(step);
        plan["asserts"]
            .as_array_mut()
            .unwrap()
            .extend(node.asserted.then(|| json!({"step": format!("s{index}"), "expected": true})));
    }
    plan
}

fn must_precede(nodes: &[Node], index: usize) -> Vec<usize> {
    let by_default = (0..index).filter(|&earlier| nodes[index].write || nodes[earlier].write).collect();
    [nodes[index].after.clone().unwrap_or(by_default), nodes[index].uses.clone()].concat()
}

fn serves_cleanup(nodes: &[Node], index: usize) -> bool {
    let needs_it = |user: &usize| {
        nodes[*user].uses.contains(&index) || nodes[*user].cleanup && must_precede(nodes, *user).contains(&index)
    };
    nodes[index].cleanup || (0..nodes.len()).filter(needs_it).any(|user| serves_cleanup(nodes, user))
}

pub(crate) fn validator() -> Validator {
    let skills = registered_skills().into_iter().map(|skill| Arc::new(skill) as _);
    Validator { catalogue: Catalogue::new(skills.collect()).unwrap(), ..Validator::default() }
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Seen {
    NotCalled,
    Running,
    Answered,
    Errored,
}

/// What the test has seen of one case, against which it checks each command of the scheduler.
struct Watcher<'n> {
    seed: u64,
    nodes: &'n [Node],
    seen: Vec<Seen>,
    /// How often each step was reported as finished.
    finished: Vec<usize>,
    stopped: bool,
    interrupted: bool,
}

impl Watcher<'_> {
    fn is_ready(&self, step: usize) -> bool {
        must_precede(self.nodes, step).iter().all(|&earlier| self.seen[earlier] == Seen::Answered)
    }

    fn check_start(&mut self, step: usize) {
        let Self { seed, nodes, stopped, .. } = *self;
        assert_eq!(self.seen[step], Seen::NotCalled, "seed {seed}: {step} starts twice");
        // After a stop, only a read that clean-up needs may start, and it waits only for its inputs.
        let is_late = stopped && !nodes[step].cleanup;
        let has_inputs = nodes[step].uses.iter().all(|&used| self.seen[used] == Seen::Answered);
        assert!(self.is_ready(step) || is_late && has_inputs, "seed {seed}: {step} starts early");
        let may_start = !(stopped || nodes[step].cleanup)
            || !self.seen.contains(&Seen::Running) && (!is_late || !nodes[step].write && serves_cleanup(nodes, step));
        assert!(may_start, "seed {seed}: {step} starts out of turn");
        self.seen[step] = Seen::Running;
    }

    fn check_end(&self, outcome: Outcome) {
        let Self { seed, nodes, stopped, interrupted, .. } = *self;
        assert!(self.finished.iter().all(|count| *count == 1) && !self.seen.contains(&Seen::Running), "seed {seed}");
        for step in (0..nodes.len()).filter(|&step| nodes[step].cleanup || !stopped) {
            assert_eq!(self.seen[step] != Seen::NotCalled, self.is_ready(step), "seed {seed}: {step} is left out");
        }
        assert_eq!(
            (outcome == Outcome::Passed, outcome == Outcome::Interrupted),
            (!stopped, interrupted),
            "seed {seed}"
        );
    }

    /// Ends one of the running calls in a random way, or interrupts the case.
    fn next_input(&mut self, rng: &mut Rng) -> Input {
        let Self { seed, nodes, stopped, .. } = *self;
        let mut main = (0..nodes.len()).filter(|&step| !nodes[step].cleanup);
        let kept_waiting = main.find(|&step| !stopped && self.seen[step] == Seen::NotCalled && self.is_ready(step));
        assert_eq!(kept_waiting, None, "seed {seed}");
        let running: Vec<_> = (0..nodes.len()).filter(|&step| self.seen[step] == Seen::Running).collect();
        let step = rng.choice(running).unwrap_or_else(|| panic!("seed {seed}: the case hangs"));
        let result = match rng.u8(..40) {
            0 => {
                (self.stopped, self.interrupted) = (true, true);
                return Input::Interrupt;
            }
            1 => Err(CallError::Skill(Error::msg("refused"))),
            2 => Err(CallError::TimedOut(Duration::ZERO)),
            3 => Err(CallError::Panicked("boom".into())),
            roll => Ok(Value::Bool(roll > 5)),
        };
        self.stopped |= result.as_ref().map_or(true, |output| nodes[step].asserted && *output == false);
        self.seen[step] = if result.is_ok() { Seen::Answered } else { Seen::Errored };
        Input::CallEnded { step, report: CallReport::of(result) }
    }
}

fn simulate(seed: u64, validator: &Validator) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    let nodes = random_nodes(&mut rng);
    let plan = validator.validate("", document(&nodes).to_string()).unwrap().remove(0);
    let mut scheduler = Scheduler::new(plan.clone(), RunInfo::default());
    let (seen, finished) = (vec![Seen::NotCalled; nodes.len()], vec![0; nodes.len()]);
    let mut watcher = Watcher { seed, nodes: &nodes, seen, finished, stopped: false, interrupted: false };
    let mut input = Input::Start;
    loop {
        for command in scheduler.handle(input, Duration::ZERO) {
            match command {
                Command::Call { step, .. } => watcher.check_start(step),
                Command::Abort { step } => assert!(!nodes[step].cleanup, "seed {seed}: clean-up is aborted"),
                Command::Emit(Event::StepFinished(step)) => {
                    let was_answered = watcher.seen[step.id.index] == Seen::Answered;
                    assert_eq!(step.outcome == Verdict::Passed, was_answered, "seed {seed}");
                    watcher.finished[step.id.index] += 1;
                }
                Command::Emit(Event::CaseFinished(case)) => {
                    watcher.check_end(case.outcome);
                    return case.outcome;
                }
                _ => {}
            }
        }
        if rng.u8(..8) == 0 {
            let saved = json!(scheduler.progress(rng.choice(Allowance::ALL).unwrap()));
            scheduler = Scheduler::resume(plan.clone(), RunInfo::default(), serde_json::from_value(saved).unwrap());
        }
        input = watcher.next_input(&mut rng);
    }
}

#[test]
fn no_step_starts_early_or_twice_and_clean_up_always_runs() {
    let validator = validator();
    let outcomes: Vec<_> = (0..SEEDS).map(|seed| simulate(seed, &validator)).collect();
    for outcome in [Outcome::Passed, Outcome::Failed, Outcome::Interrupted] {
        assert!(outcomes.iter().filter(|one| **one == outcome).count() > 100, "too few cases ended {outcome:?}");
    }
}
