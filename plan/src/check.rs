//! What a plan expects: asserts, polled values and refusals.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::plan::or_empty;
use crate::{Op, Sources};

/// A comparison on one step's result, or an expression that must be true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assert {
    /// A step's id, `outputs_as` or skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The part of the result to look at. It is the output when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<Of>,
    /// A path in the step's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// How to compare. It is `eq` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<Op>,
    /// A value, or a reference.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// How far off `approx` lets the value be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// A CEL expression that must be true, in place of the other keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expr: Option<String>,
    /// Whether its step may run zero times.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// Where the expected value came from.
    #[serde(default, deserialize_with = "crate::lenient::sources", skip_serializing_if = "Sources::is_empty")]
    pub sources: Sources,
}

/// A comparison that a read is repeated for, until it holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Until {
    /// The part of the result to look at. It is the output when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<Of>,
    /// A path in the step's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// How to compare. It is `eq` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<Op>,
    /// A value, or a reference.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// How far off `approx` lets the value be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<f64>,
    /// How long to go on, such as "30s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// Whether the step may run zero times.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectError {
    /// Absent only in a draft that still asks for it.
    pub status: Option<Status>,
    /// Text that the response must contain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Value>,
    /// Whether the step may run zero times.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retry {
    pub on: Refusal,
    /// How long to go on, such as "10s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Refusal {
    pub status: Status,
    /// Text that the response must contain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Value>,
}

/// An HTTP status such as 404, a class such as "4xx", or a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Status {
    Code(u16),
    /// A class, or a reference to the matrix.
    Text(String),
    AnyOf(Vec<Status>),
}

/// The part of a step's result that a check looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Of {
    #[default]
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

/// `"expected": null` expects null, which differs from leaving the key out.
fn even_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(value).map(Some)
}
