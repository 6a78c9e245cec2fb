//! What a plan expects: asserts, polled values and refusals.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use skillflow_registry::refusal_named;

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
    #[schemars(range(min = 0))]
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

impl Assert {
    /// Whether it only says that the call succeeded.
    pub fn is_of_success(&self) -> bool {
        (self.of, self.op) == (Some(Of::Status), Some(Op::Lt)) && self.expected == Some(300.into())
    }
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
    #[schemars(range(min = 0))]
    pub tolerance: Option<f64>,
    /// How long to go on, such as "30s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The time between two polls, such as "2s". Without it, the pauses start short and grow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<String>,
    /// A value, or a list of values, at which the step fails at once, such as the status of a job that has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<Value>,
    /// Whether the step may run zero times.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

impl Until {
    /// The comparison as an assert that names no step.
    pub fn to_assert(&self) -> Assert {
        let Self { of, field, op, expected, tolerance, optional, .. } = self.clone();
        Assert { of, field, op, expected, tolerance, optional, ..Assert::default() }
    }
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

/// The statuses that a client follows.
pub const REDIRECTS: [u16; 5] = [301, 302, 303, 307, 308];

/// An HTTP status such as 404, a class such as "4xx", a gRPC status such as "NOT_FOUND", or a list of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Status {
    Code(u16),
    /// A class, a gRPC status, or a reference to the matrix.
    #[schemars(extend("examples" = ["3xx", "4xx", "5xx", "NOT_FOUND"]))]
    Text(String),
    AnyOf(Vec<Status>),
}

impl Status {
    /// The first digit of a class that a refusal can have: 4 for "4xx" or "4XX".
    pub fn class(&self) -> Option<u16> {
        let Self::Text(text) = self else { return None };
        match text.as_bytes() {
            [digit @ b'3'..=b'5', b'x' | b'X', b'x' | b'X'] => Some(u16::from(digit - b'0')),
            _ => None,
        }
    }

    /// Whether a response meets it. Several gRPC statuses share an HTTP status, so a name is only met by that very `name`.
    pub fn is_met_by(&self, status: u16, name: Option<&str>) -> bool {
        match self {
            Self::Text(text) if refusal_named(text).is_some() => name == Some(text),
            Self::AnyOf(choices) => choices.iter().any(|choice| choice.is_met_by(status, name)),
            _ => self.matches(status),
        }
    }

    /// Whether a response with this HTTP status could meet it. A reference to the matrix matches nothing.
    pub fn matches(&self, status: u16) -> bool {
        match self {
            Self::Code(code) => *code == status,
            Self::Text(text) => self.class() == Some(status / 100) || refusal_named(text) == Some(status),
            Self::AnyOf(choices) => choices.iter().any(|choice| choice.matches(status)),
        }
    }

    /// Whether it has `status` as a number or a name, and not only through a class.
    pub fn names(&self, status: u16) -> bool {
        match self {
            Self::Code(code) => *code == status,
            Self::Text(text) => refusal_named(text) == Some(status),
            Self::AnyOf(choices) => choices.iter().any(|choice| choice.names(status)),
        }
    }

    /// Whether it matches a status that a client would otherwise follow.
    pub fn matches_a_redirect(&self) -> bool {
        REDIRECTS.into_iter().any(|status| self.matches(status))
    }
}

/// A status is shown as "404", "4xx" or "404, 410 or 5xx".
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "{code}"),
            Self::Text(text) => f.write_str(text),
            Self::AnyOf(choices) => choices.iter().enumerate().try_for_each(|(at, choice)| match at {
                0 => write!(f, "{choice}"),
                _ if at + 1 == choices.len() => write!(f, " or {choice}"),
                _ => write!(f, ", {choice}"),
            }),
        }
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn status(written: Value) -> Status {
        serde_json::from_value(written).unwrap()
    }

    #[test]
    fn a_named_status_is_not_met_by_another_with_the_same_http_status() {
        let expected = status(json!(["ALREADY_EXISTS", 404]));
        assert!(expected.is_met_by(409, Some("ALREADY_EXISTS")) && expected.is_met_by(404, Some("NOT_FOUND")));
        assert!(!expected.is_met_by(409, Some("ABORTED")) && !expected.is_met_by(409, None));
    }

    #[test]
    fn a_class_matches_its_hundred_and_names_no_status() {
        let either = status(json!([302, "4xx"]));
        assert_eq!(
            [301, 302, 399, 400, 499, 500].map(|one| either.matches(one)),
            [false, true, false, true, true, false]
        );
        assert!(either.names(302) && !either.names(404));
        assert!(either.matches_a_redirect() && !status(json!([304, "4xx"])).matches_a_redirect());
    }

    #[test]
    fn other_text_matches_nothing() {
        for text in ["2xx", "40x", "4xxx", "404", "$matrix.status", ""] {
            assert!(!(0..1000).any(|one| status(json!(text)).matches(one)), "{text}");
        }
    }

    #[test]
    fn a_list_is_shown_as_a_choice() {
        assert_eq!(status(json!([404, 410, "5xx"])).to_string(), "404, 410 or 5xx");
        assert_eq!(status(json!([404])).to_string(), "404");
    }
}
