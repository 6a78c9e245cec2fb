//! Suites on Temporal. [`submit`] starts a workflow for each case, and [`work`] carries workflows and their steps out.

mod connection;
mod error;
mod limits;
mod messages;
mod seal;
mod submit;
mod worker;
mod workflow;

pub use connection::Target;
pub use error::ClusterError;
pub use submit::Submitter;
pub use worker::work;
