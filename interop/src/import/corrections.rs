//! What an import learns from the validator, so that its next attempt writes valid plans.

use std::collections::{BTreeSet, HashMap, HashSet};

/// What the validator has said about an earlier attempt at one draft. Steps and checks are named by their positions.
#[derive(Default)]
pub(super) struct Corrections {
    /// The steps that the project's own skill refuses, and that so get a new one.
    pub declared: HashSet<usize>,
    /// For a step that expects a refusal, the inputs that are wrong on purpose.
    pub invalid: HashMap<usize, BTreeSet<String>>,
    /// The checks that no plan can have, each with the reason.
    pub refused: HashMap<usize, String>,
    /// The steps whose clean-up the validator refused, and that so get none.
    pub not_removed: HashSet<usize>,
}
