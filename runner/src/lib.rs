//! Runs a [`ValidPlan`](skillflow_validator::ValidPlan) and emits [`Event`]s, already masked. It prints nothing.
//!
//! [`Scheduler`] makes every decision and touches nothing; [`Runner`] chooses the cases, and carries their
//! commands out on tokio.

mod asserts;
mod bus;
mod call;
mod driver;
mod event;
mod operators;
mod redact;
mod scheduler;
mod step;
mod suite;
#[cfg(test)]
mod tests;

pub use call::{Call, CallError, CallReport, perform};
pub use event::{
    AssertReport, CaseId, CaseReport, Event, Outcome, RunReport, RunStart, Shard, StepId, StepReport, Verdict,
};
pub use scheduler::{Command, Evidence, Input, RunInfo, Scheduler};
pub use suite::{RunOptions, Runner};
