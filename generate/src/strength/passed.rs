//! A case that has passed, with the responses that it got.

use skillflow_runner::Tape;
use skillflow_validator::ValidPlan;

/// A case, and the calls of a run of it that passed.
pub struct Passed {
    pub plan: ValidPlan,
    pub tape: Tape,
}
