//! Runs suites on Temporal, so that cases can be spread over machines.
//!
//! A [`Submitter`] starts one workflow for each case, and [`work`] runs a worker. A workflow (`workflow/`) drives the same
//! scheduler as a local run, and each call of a skill is an activity (`activities.rs`). Everything that passes between them
//! is defined in `messages.rs` and `case.rs`, and is compressed and sealed by `seal.rs`.

mod activities;
mod case;
mod connection;
mod error;
mod limits;
mod messages;
mod seal;
mod site;
mod submit;
mod worker;
mod workflow;

pub use connection::Target;
pub use error::ClusterError;
pub use submit::Submitter;
pub use worker::work;
