use serde::Serialize;
use serde_json::Value;
use skillflow_registry::Exchange;
use skillflow_validator::Difference;

/// What happens in a run. Each case begins with `CaseStarted` and ends with `CaseFinished`. In between, each of its
/// steps has one `StepFinished`, after a `StepStarted` unless it is skipped. `RunFinished` comes last.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    CaseStarted {
        #[serde(flatten)]
        case: CaseId,
        run_id: String,
    },
    StepStarted(StepId),
    StepFinished(Box<StepReport>),
    Assert(Box<AssertReport>),
    CaseFinished(CaseReport),
    RunFinished(RunReport),
}

/// How a case or a run ended. Of several, the greatest is the one that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// It never started.
    Skipped,
    /// It was stopped part way, by Ctrl-C or by a failure elsewhere.
    Cancelled,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseId {
    #[serde(rename = "case")]
    pub name: String,
    pub file: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StepId {
    #[serde(flatten)]
    pub case: CaseId,
    /// From 0, through `plan` and then `finally`.
    pub index: usize,
    pub step: String,
    pub skill: String,
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    pub cleanup: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StepReport {
    #[serde(flatten)]
    pub id: StepId,
    pub outcome: Verdict,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub duration_ms: f64,
    /// Over all items, retries and polls.
    pub calls: usize,
    /// Of the last call.
    pub inputs: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    pub exchanges: Vec<Exchange>,
    /// How many earlier exchanges were dropped to bound the event.
    pub exchanges_dropped: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the last call logged, such as a program's standard error.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub log: String,
    /// Whether the verdict is that of its `until` or `expect_error`, whose assert follows with the evidence.
    #[serde(skip)]
    pub judged: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AssertReport {
    #[serde(flatten)]
    pub case: CaseId,
    pub outcome: Verdict,
    /// Absent for an expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The `for_each` item that failed, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    /// The field, or the expression.
    pub subject: String,
    /// An operator, `expr` or `expect_error`.
    pub op: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// Absent where the value is missing. For an expression, the values that it read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// On failure, the exchanges behind the value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Exchange>,
    /// Whether both sides are masked whole.
    #[serde(skip)]
    pub(crate) secret: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseReport {
    #[serde(flatten)]
    pub case: CaseId,
    pub outcome: Outcome,
    /// What decided the outcome, unless it passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub duration_ms: f64,
    pub steps_passed: usize,
    pub asserts_passed: usize,
    /// Writes that may or may not have taken effect.
    pub unknown_writes: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    pub outcome: Outcome,
    pub cases: usize,
    pub passed: usize,
    /// Cases that Ctrl-C kept from starting.
    pub not_run: usize,
    pub duration_ms: f64,
}

pub(crate) fn millis(duration: std::time::Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
