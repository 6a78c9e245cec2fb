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

fn simulate(seed: u64, validator: &Validator) -> Outcome {
    let mut rng = Rng::with_seed(seed);
    let nodes = random_nodes(&mut rng);
    let plan = validator.validate("", document(&nodes).to_string()).unwrap().remove(0);
    let mut scheduler = Scheduler::new(plan.clone(), RunInfo::default());
    let (mut seen, mut finished) = (vec![Seen::NotCalled; nodes.len()], vec![0; nodes.len()]);
    let (mut input, mut stopped, mut interrupted) = (Input::Start, false, false);
    let main = || (0..nodes.len()).filter(|&step| !nodes[step].cleanup);
    let is_ready =
        |seen: &[Seen], step| must_precede(&nodes, step).iter().all(|&earlier| seen[earlier] == Seen::Answered);
    loop {
        for command in scheduler.handle(input, Duration::ZERO) {
            match command {
                Command::Call { step, .. } => {
                    assert_eq!(seen[step], Seen::NotCalled, "seed {seed}: {step} starts twice");
                    // After a stop, only a read that clean-up needs may start, and it waits only for its inputs.
                    let is_late = stopped && !nodes[step].cleanup;
                    let has_inputs = nodes[step].uses.iter().all(|&used| seen[used] == Seen::Answered);
                    assert!(is_ready(&seen, step) || is_late && has_inputs, "seed {seed}: {step} starts early");
                    let may_start = !(stopped || nodes[step].cleanup)
                        || !seen.contains(&Seen::Running)
                            && (!is_late || !nodes[step].write && serves_cleanup(&nodes, step));
                    assert!(may_start, "seed {seed}: {step} starts out of turn");
                    seen[step] = Seen::Running;
                }
                Command::Abort { step } => assert!(!nodes[step].cleanup, "seed {seed}: clean-up is aborted"),
                Command::Emit(Event::StepFinished(step)) => {
                    assert_eq!(step.outcome == Verdict::Passed, seen[step.id.index] == Seen::Answered, "seed {seed}");
                    finished[step.id.index] += 1;
                }
                Command::Emit(Event::CaseFinished(case)) => {
                    assert!(finished.iter().all(|count| *count == 1) && !seen.contains(&Seen::Running), "seed {seed}");
                    for step in (0..nodes.len()).filter(|&step| nodes[step].cleanup || !stopped) {
                        assert_eq!(
                            seen[step] != Seen::NotCalled,
                            is_ready(&seen, step),
                            "seed {seed}: {step} is left out"
                        );
                    }
                    assert_eq!(
                        (case.outcome == Outcome::Passed, case.outcome == Outcome::Interrupted),
                        (!stopped, interrupted),
                        "seed {seed}"
                    );
                    return case.outcome;
                }
                _ => {}
            }
        }
        if rng.u8(..8) == 0 {
            let saved = json!(scheduler.progress(rng.choice(Allowance::ALL).unwrap()));
            scheduler = Scheduler::resume(plan.clone(), RunInfo::default(), serde_json::from_value(saved).unwrap());
        }
        let kept_waiting = main().find(|&step| !stopped && seen[step] == Seen::NotCalled && is_ready(&seen, step));
        assert_eq!(kept_waiting, None, "seed {seed}");
        let running: Vec<_> = (0..nodes.len()).filter(|&step| seen[step] == Seen::Running).collect();
        let step = rng.choice(running).unwrap_or_else(|| panic!("seed {seed}: the case hangs"));
        let result = match rng.u8(..40) {
            0 => {
                (input, stopped, interrupted) = (Input::Interrupt, true, true);
                continue;
            }
            1 => Err(CallError::Skill(Error::msg("refused"))),
            2 => Err(CallError::TimedOut(Duration::ZERO)),
            3 => Err(CallError::Panicked("boom".into())),
            roll => Ok(Value::Bool(roll > 5)),
        };
        stopped |= result.as_ref().map_or(true, |output| nodes[step].asserted && *output == false);
        seen[step] = if result.is_ok() { Seen::Answered } else { Seen::Errored };
        input = Input::CallEnded { step, report: CallReport::of(result) };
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
