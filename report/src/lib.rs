//! Plans, diagnostics and runs as text, for the caller to print or save. What is for a terminal has ANSI styles.

mod catalogue;
mod coverage;
mod curl;
mod diagnostics;
mod eval;
mod events;
mod github;
pub mod html;
mod junit;
mod pages;
mod plan;
mod setup;
mod summary;
mod text;
mod traffic;
mod trial;

pub use catalogue::{skill_details, skill_list};
pub use coverage::coverage;
pub use curl::curl;
pub use diagnostics::diagnostics;
pub use eval::{scored, summary};
pub use events::event;
pub use github::Annotations;
pub use junit::{Junit, Unrun};
pub use pages::page;
pub use plan::{lints, plan, question_with_numbers, questions};
pub use setup::{Mark, finding, started};
pub use summary::{Summary, listed};
pub use text::{error, inert, warning};
pub use traffic::{call, called_output, event_in_full};
pub use trial::{trial_changes, trial_remarks, trial_verdict};
