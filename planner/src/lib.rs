//! Turns a sentence into a plan, or into questions. A language model writes the plan where one is configured (`model/`),
//! and otherwise the built-in reader drafts it (`built_in.rs`). The same rules complete both (`complete/`). Start at [`Session`].

mod built_in;
mod complete;
mod eval;
mod model;
mod planned;
mod planner;
mod questions;
mod secrets;
mod session;
mod spotting;
mod trial;
mod values;

pub use eval::{Grade, Intent, Scored, Summary, read_intents};
pub use planned::{Planned, PlannedBy};
pub use planner::{PlanError, Planner, SENTENCE_CHARS, lint};
pub use questions::{Piece, Question, QuestionKind};
pub use secrets::{STAND_IN, masker_for};
pub use session::{Brief, Progress, Respondent, Session, Stage};
pub use skillflow_llm::Usage;
pub use skillflow_reader::Lint;
pub use trial::{Round, Trial, TrialOptions, Verdict};
