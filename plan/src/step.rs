//! One item of `plan` or `finally`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::plan::or_empty;
use crate::{Assert, ExpectError, Retry, Sources, Status, Until};

/// A call of a `skill`, a `use` of a sub-plan, or a group of `steps` to `repeat`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// A name from `skillflow skills`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// The file of a sub-plan, from this plan's folder, in place of `skill`.
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub sub_plan: Option<String>,
    /// How many times the group's `steps` run, in place of `skill`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u64>,
    /// The steps of one round of `repeat`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// What must hold in each round of `repeat`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub asserts: Vec<Assert>,
    /// The clean-up of each round of `repeat`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub finally: Vec<Step>,
    /// Values, or references such as `$order.id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<FromMatrix<Map<String, Value>>>,
    /// With `expect_error`: the inputs that are wrong, missing or undeclared on purpose. `a.b` names a field inside one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invalid: Option<FromMatrix<Vec<String>>>,
    /// With `expect_error`: the text to send as the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_body: Option<String>,
    /// Further headers for this call.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    /// Values to take from the response, by the names that references use for them.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub capture: BTreeMap<String, Capture>,
    /// The name by which references read the step's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs_as: Option<String>,
    /// A name for reports, asserts and `after`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// What the step is for. It is only for readers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The steps to wait for, in place of the default order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<String>>,
    /// The identity that the step calls as.
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    /// A condition. When it is false, the step is skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<Value>,
    /// A list. The step runs once for each `$item`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub for_each: Option<Value>,
    /// The time limit of each call, such as "10s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<String>,
    /// Repeats a read until this holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Until>,
    /// Repeats the call while it gets this refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
    /// The refusal that the call must get.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect_error: Option<FromMatrix<ExpectError>>,
    /// Statuses outside 2xx that do not fail the step. The asserts then decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerate: Option<Status>,
    /// For a list that comes in pages: get all of them, or mean only the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<Pages>,
    /// Where the skill and each value came from.
    #[serde(default, deserialize_with = "crate::lenient::sources", skip_serializing_if = "Sources::is_empty")]
    pub sources: Sources,
}

/// Where in a response a value is. With both a `header` and a `regex`, the pattern is searched for in that header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    /// The name of a header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The name of a cookie that the response sets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cookie: Option<String>,
    /// A regular expression to search the body for. The value is its first group, or else the whole match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// A whole part of the response, in place of the other keys, so that an expression can read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<ReplyPart>,
}

/// What a response has beside its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReplyPart {
    Status,
    Headers,
    Text,
    DurationMs,
}

impl ReplyPart {
    pub const ALL: [Self; 4] = [Self::Status, Self::Headers, Self::Text, Self::DurationMs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Headers => "headers",
            Self::Text => "text",
            Self::DurationMs => "duration_ms",
        }
    }
}

/// Which pages of a list a step is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pages {
    All,
    First,
}

/// A part of a step that is written out, or taken whole from the matrix, as in `"inputs": "$matrix.user"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum FromMatrix<T> {
    Reference(String),
    Written(T),
}

impl<T> FromMatrix<T> {
    pub fn written(&self) -> Option<&T> {
        if let Self::Written(written) = self { Some(written) } else { None }
    }

    pub fn written_mut(&mut self) -> Option<&mut T> {
        if let Self::Written(written) = self { Some(written) } else { None }
    }
}

impl Step {
    /// The inputs that are written out.
    pub fn inputs(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.inputs.iter().filter_map(FromMatrix::written).flatten()
    }

    pub fn input(&self, name: &str) -> Option<&Value> {
        self.inputs.as_ref()?.written()?.get(name)
    }

    /// Does nothing where the inputs are taken whole from the matrix.
    pub fn set_input(&mut self, name: &str, value: Value) {
        if let FromMatrix::Written(inputs) = self.inputs.get_or_insert(FromMatrix::Written(Map::new())) {
            inputs.insert(name.to_owned(), value);
        }
    }

    /// The skill comes first, then the inputs in their order, and then the rest.
    pub(crate) fn rank_of_source(&self, key: &str) -> usize {
        let is_of = |name: &str| {
            let rest = key.strip_prefix("inputs.").and_then(|path| path.strip_prefix(name));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if key == "skill" { 0 } else { self.inputs().position(|(name, _)| is_of(name)).map_or(usize::MAX, |at| at + 1) }
    }

    /// Whether references read this step's output, or a value that it captures, as `name`.
    pub fn gives(&self, name: &str) -> bool {
        self.outputs_as.as_deref() == Some(name) || self.capture.contains_key(name)
    }

    /// Whether an assert's `step`, or an `after`, can mean this step by `name`.
    pub fn answers_to(&self, name: &str) -> bool {
        [&self.id, &self.outputs_as, &self.skill].iter().any(|own| own.as_deref() == Some(name))
    }
}
