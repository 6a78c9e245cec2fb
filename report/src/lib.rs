//! Turns plans, diagnostics and the events of a run into text. It prints nothing; the caller prints or saves the text.
//!
//! There is one module for each form: `events` and `summary` for the terminal, `junit`, `html` and `github`. Text for the
//! terminal has ANSI styles. Anything that came from a plan or a service must pass through [`inert`] before it is shown.

mod catalogue;
mod coverage;
mod curl;
mod detail;
mod diagnostics;
mod events;
mod github;
pub mod html;
mod junit;
mod pages;
#[cfg(feature = "planner")]
mod planning;
mod setup;
mod summary;
mod text;
mod traffic;

pub use catalogue::{skill_details, skill_list};
pub use coverage::coverage;
pub use curl::curl;
pub use curl::shell_quoted;
pub use diagnostics::diagnostics;
pub use events::event;
pub use github::Annotations;
pub use junit::{Junit, Unrun};
pub use pages::page;
#[cfg(feature = "planner")]
pub use planning::*;
pub use setup::{Mark, finding, started};
pub use summary::{Summary, listed};
pub use text::{count, error, inert, warning};
pub use traffic::{call, called_output, event_in_full};
