use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::page::{Sighting, Snapshot};
use skillflow_registry::{Exchange, SharedValue};
use skillflow_validator::{Difference, even_null};

/// What happens in a run, between `RunStarted` and `RunFinished`. A case is skipped, or has one attempt or more. Each
/// begins with `CaseStarted` and ends with `AttemptFailed`, the last with `CaseFinished`. In between, each step has one
/// `StepFinished`, after a `StepStarted` unless it is skipped. The events of cases that run at once are mixed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    RunStarted(RunStart),
    CaseStarted {
        #[serde(flatten)]
        case: CaseId,
        run_id: String,
    },
    StepStarted(StepId),
    StepFinished(Box<StepReport>),
    Assert(Box<AssertReport>),
    AttemptFailed(Box<CaseReport>),
    CaseFinished(Box<CaseReport>),
    /// The case never started, because its plan has `skip` or the run stopped before its turn.
    CaseSkipped(CaseId),
    RunFinished(RunReport),
}

impl Event {
    /// The case that it is of.
    pub fn case_mut(&mut self) -> Option<&mut CaseId> {
        match self {
            Self::CaseStarted { case, .. } | Self::CaseSkipped(case) | Self::StepStarted(StepId { case, .. }) => {
                Some(case)
            }
            Self::StepFinished(step) => Some(&mut step.id.case),
            Self::Assert(assert) => Some(&mut assert.case),
            Self::AttemptFailed(report) | Self::CaseFinished(report) => Some(&mut report.case),
            Self::RunStarted(_) | Self::RunFinished(_) => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunStart {
    pub cases: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// The shard's number, counted from 1.
    pub number: u64,
    pub of: u64,
    /// A hash that is equal in all the shards of one suite.
    pub suite: String,
}

/// How a case or a run ended. Of several, the greatest is the one that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    NeedsReview,
    Unreachable,
    /// A write got no answer.
    Unknown,
    Failed,
    Misconfigured,
    Interrupted,
}

/// How a step or an assert ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// It never started.
    Skipped,
    /// It was stopped part way, by Ctrl-C or by a failure elsewhere.
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseId {
    #[serde(rename = "case")]
    pub name: Arc<str>,
    pub file: Arc<str>,
    /// The id of the written case that its plan came from.
    #[serde(rename = "case_id", default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Arc<str>>,
    /// The case's position in the run, counted from 0.
    pub number: usize,
    /// The plan's reason for being skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepId {
    #[serde(flatten)]
    pub case: CaseId,
    /// The step's position, counted from 0 through `plan` and then `finally`.
    pub index: usize,
    pub step: String,
    pub skill: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    pub cleanup: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepReport {
    #[serde(flatten)]
    pub id: StepId,
    pub outcome: Verdict,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The steps that had to end first.
    pub waits_for: Vec<usize>,
    /// Since the case started.
    pub start_ms: f64,
    pub duration_ms: f64,
    /// How many times the skill was called, over all items, retries and polls.
    pub calls: usize,
    /// The inputs of the last call.
    pub inputs: Value,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub output: Option<SharedValue>,
    /// The values of its `capture`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub captured: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub exchanges: Vec<Arc<Exchange>>,
    /// How many earlier exchanges were dropped to bound the event.
    pub exchanges_dropped: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the last call logged, such as a program's standard error.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub log: String,
    /// What a browser step found when it last looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<Box<Sighting>>,
    /// Whether the verdict is that of its `until` or `expect_error`, whose assert follows with the evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub judged: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AssertReport {
    #[serde(flatten)]
    pub case: CaseId,
    pub outcome: Verdict,
    /// The assert's position in the plan's `asserts`, counted from 0. It is `None` for a check of a step or of a sub-plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// Absent for an expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The steps whose outputs a failed expression read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reads: Vec<String>,
    /// The `for_each` item that failed, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    /// The field, or the expression.
    pub subject: String,
    /// An operator, `expr` or `expect_error`.
    pub op: String,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// Absent where the value is missing. For an expression, the values that it read.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub actual: Option<SharedValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// If the assert failed, the exchanges that gave its value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Arc<Exchange>>,
    /// Whether both sides are yet to be masked whole.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) secret: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseReport {
    #[serde(flatten)]
    pub case: CaseId,
    pub outcome: Outcome,
    /// What decided the outcome, unless it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The line of the plan's step or assert that did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Whether an identity could not log in, so that no further case starts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stops_run: bool,
    pub tags: Vec<String>,
    /// RFC 3339.
    pub started_at: String,
    pub duration_ms: f64,
    /// The number of this attempt, counted from 1.
    pub attempt: u32,
    /// Whether it passed after an attempt that did not.
    pub flaky: bool,
    /// Why the retries that were left could not be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_retried: Option<String>,
    /// Whether it sent a write.
    pub wrote: bool,
    pub steps_passed: usize,
    pub asserts_passed: usize,
    /// Writes that may or may not have taken effect.
    pub unknown_writes: Vec<String>,
    /// The pages that the case had open when it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<Snapshot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunReport {
    pub outcome: Outcome,
    pub cases: usize,
    pub passed: usize,
    /// How many of the passed cases needed a retry.
    pub flaky: usize,
    /// Cases that Ctrl-C or an earlier failure kept from starting.
    pub not_run: usize,
    /// Cases whose plan has `skip`.
    #[serde(default)]
    pub skipped: usize,
    pub duration_ms: f64,
}

impl RunReport {
    /// Joins the reports of two runs, as if they had run side by side.
    pub fn merged(self, other: Self) -> Self {
        Self {
            outcome: self.outcome.max(other.outcome),
            cases: self.cases + other.cases,
            passed: self.passed + other.passed,
            flaky: self.flaky + other.flaky,
            not_run: self.not_run + other.not_run,
            skipped: self.skipped + other.skipped,
            duration_ms: self.duration_ms.max(other.duration_ms),
        }
    }

    /// Whether it had cases, and the plans of all of them have `skip`.
    pub fn is_all_skipped(&self) -> bool {
        self.cases > 0 && self.skipped == self.cases
    }

    /// A run that tested nothing has not passed.
    pub fn unless_nothing_ran(self) -> Self {
        Self {
            outcome: if self.is_all_skipped() { self.outcome.max(Outcome::Misconfigured) } else { self.outcome },
            ..self
        }
    }
}

pub(crate) fn millis(duration: std::time::Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
