//! Turns a sentence into a plan, or into questions. It never calls a skill, and never drops a clause.

mod link;
mod model;
mod placeholders;
mod planner;
mod read;
mod retrieve;
mod secrets;
mod sketch;
mod text;
mod vocabulary;

pub use model::{Model, Provider};
pub use planner::{Example, PlanError, Planned, PlannedBy, Planner, SENTENCE_CHARS};
pub use sketch::{Question, QuestionKind};
