//! Turns a sentence into a plan, or into questions. It never calls a skill, and never drops a clause.

mod answers;
mod browse;
mod describe;
mod draft;
mod eval;
mod every;
mod follow_up;
mod intents;
mod job;
mod lessons;
mod link;
mod planner;
mod questions;
mod read;
mod retrieve;
mod secrets;
mod sketch;
mod sources;
mod text;
mod vocabulary;

pub use draft::{Draft, Planned, PlannedBy};
pub use eval::{Grade, Intent, Scored, Summary};
pub use intents::read_intents;
pub use planner::{PlanError, Planner, SENTENCE_CHARS};
pub use questions::{Question, QuestionKind};
pub use secrets::STAND_IN;
pub use skillflow_llm::Usage;
pub use vocabulary::{Lint, lint};
