//! Turns a sentence into a plan, or into questions. It never calls a skill, and never drops a clause.

mod answers;
mod browse;
mod describe;
mod draft;
mod eval;
mod every;
mod follow_up;
mod job;
mod lessons;
mod link;
mod model;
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
pub use model::{Model, Provider, ReplyCache, Usage};
pub use planner::{Example, PlanError, Planner, SENTENCE_CHARS, Settings};
pub use questions::{Question, QuestionKind};
pub use secrets::STAND_IN;
pub use vocabulary::{Lint, lint};
