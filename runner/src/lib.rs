//! Runs a [`ValidPlan`](skillflow_validator::ValidPlan) and emits [`Event`]s, already masked. It prints nothing.
//!
//! [`Scheduler`] makes every decision and touches nothing; [`Runner`] carries its commands out on tokio.

mod asserts;
mod bus;
mod call;
mod driver;
mod event;
mod operators;
mod redact;
mod scheduler;
mod step;
#[cfg(test)]
mod tests;

pub use call::{Call, CallError, CallReport};
pub use driver::Runner;
pub use event::{AssertReport, CaseId, CaseReport, Event, Outcome, RunReport, StepId, StepReport, Verdict};
pub use scheduler::{Command, Input, RunInfo, Scheduler};
