//! Runs a [`ValidPlan`](skillflow_validator::ValidPlan) and emits [`Event`]s, already masked. It prints nothing.
//!
//! [`run_suite`] decides when each case starts. Within a case, a [`Scheduler`] makes every decision but does no I/O: it only
//! gives commands. A [`Venue`] carries those commands out, and [`Runner`] is the venue that does so in this process.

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
