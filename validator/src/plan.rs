//! A plan after its checks: every name resolved, every path parsed, every wait spelt out.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use skillflow_registry::{Masker, Skill};

use crate::{Expression, Op, Path, Template};

/// A plan that passed every check. It holds its skills and variables, so running it needs no catalogue.
#[derive(Clone)]
pub struct ValidPlan(pub(crate) Arc<Plan>);

impl Deref for ValidPlan {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.0
    }
}

#[non_exhaustive]
pub struct Plan {
    /// The plan's `name`, or else its file.
    pub name: String,
    pub file: String,
    pub tags: Vec<String>,
    pub pending_review: bool,
    /// The project's variables and secrets, and those of the command line.
    pub project_vars: Map<String, Value>,
    /// The plan's own, resolved in order when a run starts.
    pub vars: Vec<(String, Template)>,
    /// The variables that the plan sets or references.
    pub variables_named: BTreeSet<String>,
    /// The secrets known before a run.
    pub masker: Masker,
    /// The steps of `plan`, then those of `finally`. Other fields name steps by their position here.
    pub steps: Vec<Step>,
    pub asserts: Vec<Assert>,
}

#[non_exhaustive]
pub struct Step {
    /// The step's `id`, or else its skill's name; where several steps share that, its `outputs_as`.
    pub label: String,
    pub skill: Arc<dyn Skill>,
    /// Its `as`.
    pub identity: Option<String>,
    pub outputs_as: Option<String>,
    /// Under their canonical names.
    pub inputs: Vec<(String, Template)>,
    pub when: Option<Template>,
    pub for_each: Option<Template>,
    pub timeout: Option<Duration>,
    pub until: Option<Until>,
    pub retry: Option<Retry>,
    pub expect_error: Option<ExpectError>,
    /// The steps that must end first. For a clean-up step, those that must have run.
    pub waits_for: Vec<usize>,
    /// The steps whose output it references.
    pub reads: Vec<usize>,
    pub cleanup: bool,
}

pub struct Until {
    pub check: Check,
    pub within: Duration,
    pub optional: bool,
}

pub struct Retry {
    pub on: Refusal,
    pub within: Duration,
}

pub struct ExpectError {
    pub refusal: Refusal,
    pub optional: bool,
}

pub struct Refusal {
    pub status: u16,
    /// Text that the response must contain.
    pub message: Option<Template>,
}

pub struct Assert {
    pub claim: Claim,
    /// The steps that must end before it is evaluated.
    pub needs: Vec<usize>,
    /// Whether it may be left out when one of those ran zero times.
    pub optional: bool,
}

pub enum Claim {
    Field { step: usize, check: Box<Check> },
    Expr(Expression),
}

/// One comparison on a step's result.
pub struct Check {
    pub of: Of,
    pub field: Path,
    /// The path without its first name, which is the step's `outputs_as`; for an output with no such field.
    pub unprefixed: Option<Path>,
    pub op: Op,
    pub expected: Option<Template>,
    /// For `approx`.
    pub tolerance: f64,
    /// Whether either side is a secret, however short.
    pub secret: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Of {
    Output,
    Status,
    Headers,
    DurationMs,
}

impl Of {
    pub const ALL: [Self; 4] = [Self::Output, Self::Status, Self::Headers, Self::DurationMs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::Status => "status",
            Self::Headers => "headers",
            Self::DurationMs => "duration_ms",
        }
    }
}
