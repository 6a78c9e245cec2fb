//! Runs a [`ValidPlan`](skillflow_validator::ValidPlan) and emits [`Event`]s, already masked. It prints nothing.
//!
//! [`Scheduler`] makes every decision and touches nothing; [`run_suite`] chooses the cases, and a [`Venue`] carries
//! their commands out: [`Runner`] does so in this process.

mod allowance;
mod asserts;
mod bus;
mod call;
mod doubts;
mod driver;
mod event;
mod journal;
mod login;
mod operators;
mod recording;
mod redact;
mod scheduler;
mod step;
mod step_result;
mod suite;
#[cfg(test)]
mod tests;

pub use allowance::Allowance;
pub use call::{Call, CallError, CallReport, perform};
pub use driver::{Runner, Tape};
pub use event::{
    AssertReport, CaseId, CaseReport, Event, Outcome, RunReport, RunStart, Shard, StepId, StepReport, Verdict,
};
pub use journal::{Entry, Journal};
pub use login::{LOGIN, Login};
pub use recording::{CaseRecord, Recorder, Recording};
pub use redact::redact;
pub use scheduler::{Command, Evidence, IS_LEFT, Input, Leftovers, Progress, RunInfo, Scheduler, Trace, known_secrets};
pub use suite::{RunOptions, Venue, run_suite};
