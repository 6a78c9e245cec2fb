//! Sorts the failures of a run by their causes, and proposes verified fixes where the API has drifted.
//!
//! A [`Healer`] takes one failure at a time (`heal.rs`). The rules in `rules/` look at the failure and propose fixes, a
//! `Trial` checks each fix against the recorded or the live cases, and the result is a [`Healing`] with one [`Cause`] for
//! each kind of failure. [`drift`] is separate: it compares two OpenAPI documents and sends nothing.
//!
//! A fix is an adapter or a rename, and neither can change an expectation. No rule or model that proposes a fix is shown
//! an expected value.

mod absence;
mod cause;
mod changelog;
mod declared;
mod deliver;
mod drift;
mod failure;
mod file_change;
mod heal;
mod healer;
mod model;
mod names;
mod offline;
mod refusal;
mod renames;
mod rules;
mod treatment;
mod trial;

pub use cause::{Cause, Fix, Healing, Kind, Round, State};
pub use drift::{Break, Hit, drift};
pub use file_change::FileChange;
pub use healer::{HealError, Healer};

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
