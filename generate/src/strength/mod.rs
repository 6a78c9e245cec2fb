//! What a plan's checks would miss. One thing at a time is changed in the responses of a passing run, and the real scheduler
//! replays the case on them. A change that the case still passes with went unnoticed. No request is sent, and the responses
//! stay in memory.

mod changes;
mod contradiction;
mod passed;
mod replay;
mod suggest;

use std::collections::HashSet;

use serde::Serialize;
use skillflow_plan::Assert;

pub use self::changes::Kind;
use self::changes::{Change, changes};
pub use self::passed::Passed;
use self::replay::Replay;
pub use self::suggest::{Strengthened, strengthen};

/// The cases of one matrix that are measured. They are spread over it.
const CASES_MEASURED: usize = 3;

#[derive(Serialize)]
pub struct Strength {
    /// The share of the changes that the plan notices, each counted by its importance.
    pub score: f64,
    /// How many changes were tried.
    pub changes: usize,
    /// The most important first.
    pub missed: Vec<Miss>,
}

/// A change that the plan passes with.
#[derive(Clone, Serialize)]
pub struct Miss {
    pub kind: Kind,
    pub step: String,
    pub field: Option<String>,
    /// Completes "It would still pass if …".
    pub change: String,
    pub weight: u32,
    /// The assert that would notice it, where one holds on the runs at hand.
    pub suggestion: Option<Assert>,
    /// The step's position in the case.
    #[serde(skip)]
    position: usize,
    #[serde(skip)]
    candidates: Vec<Assert>,
}

/// Measures the cases of one plan. Gives `None` if a case does not pass again on its own responses, as one that reads the
/// clock may not.
pub fn measure(cases: &[Passed]) -> Option<Strength> {
    let (mut total, mut unnoticed, mut count, mut missed) = (0, 0, 0, Vec::new());
    for case in cases.iter().step_by(cases.len().div_ceil(CASES_MEASURED).max(1)) {
        let replay = Replay::of(case)?;
        for change in changes(case, &replay) {
            (total, count) = (total + change.weight, count + 1);
            if replay.passes_with(&change) {
                unnoticed += change.weight;
                missed.push(Miss::of(change, case));
            }
        }
    }
    missed.sort_by_key(|miss| std::cmp::Reverse(miss.weight));
    // A field whose value may be anything is named once, and not again for each case or for being absent.
    let mut seen = HashSet::new();
    missed.retain(|miss| seen.insert((miss.position, miss.field.clone(), miss.field.is_none().then_some(miss.kind))));
    // A plan in which nothing could be changed has shown nothing.
    let score = if total == 0 { 0.0 } else { f64::from(total - unnoticed) / f64::from(total) };
    Some(Strength { score: (score * 1000.0).floor() / 1000.0, changes: count, missed })
}

impl Miss {
    fn of(Change { kind, step, field, words, weight, candidates, .. }: Change, case: &Passed) -> Self {
        let label = case.plan.steps[step].label.clone();
        Self { kind, step: label, field, change: words, weight, suggestion: None, position: step, candidates }
    }
}
