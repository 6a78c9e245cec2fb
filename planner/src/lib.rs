//! Turns a sentence into a plan, or into questions. A language model writes the plan where one is
//! configured (`model/`), and otherwise the built-in reader does (`draft/`). Start at [`Session`].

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
mod planned;
mod planner;
mod questions;
mod read;
mod retrieve;
mod secrets;
mod session;
mod sketch;
mod sources;
mod text;
mod trial;
mod vocabulary;

pub use eval::{Grade, Intent, Scored, Summary, read_intents};
pub use planned::{Planned, PlannedBy};
pub use planner::{PlanError, Planner, SENTENCE_CHARS};
pub use questions::{Question, QuestionKind};
pub use secrets::{STAND_IN, masker_for};
pub use session::{Brief, Progress, Respondent, Session, Stage};
pub use skillflow_llm::Usage;
pub use trial::{Round, Trial, TrialOptions, Verdict};
pub use vocabulary::{Lint, lint};
