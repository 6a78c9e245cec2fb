//! What the planner gives, as text: a plan with its questions, its trial run, and the scores of `eval`.

mod eval;
mod plan;
mod trial;

pub use eval::{scored, summary};
pub use plan::{lints, plan, question_with_numbers, questions};
pub use trial::{trial_changes, trial_remarks, trial_verdict};
