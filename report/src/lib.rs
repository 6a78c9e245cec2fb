//! What people read at a terminal. Each function gives text with ANSI styles, for the caller to print or strip.

mod catalogue;
mod diagnostics;
mod events;
mod plan;
mod setup;
mod text;

pub use catalogue::{skill_details, skill_list};
pub use diagnostics::diagnostics;
pub use events::event;
pub use plan::{plan, questions};
pub use setup::{Mark, finding, started};
pub use text::{error, warning};
