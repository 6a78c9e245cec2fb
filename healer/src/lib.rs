//! Sorts failures by their causes, and proposes verified fixes for those that are drift. A fix is data that cannot touch an
//! expectation, and no rule or model that proposes one is shown an expected value.

mod absence;
mod cause;
mod changelog;
mod declared;
mod deliver;
mod drift;
mod failure;
mod heal;
mod model;
mod names;
mod offline;
mod refusal;
mod renames;
mod rules;
mod treatment;
mod trial;

pub use cause::{Cause, Fix, Healing, Kind, Round, State};
pub use deliver::FileChange;
pub use drift::{Break, Hit, drift};
pub use heal::{HealError, Healer};

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
