//! Where an input goes in a request, and under which name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_registry::{Field, Shape, Spellings};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    /// A field of the body.
    Body,
    WholeBody,
    /// Only where a template puts it.
    Template,
}

/// An input with its value, under its name in the request.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub value: &'a Value,
    pub spellings: &'a Spellings,
}

impl<'a> Given<'a> {
    pub fn new(input: &Field<'a>, value: &'a Value, spellings: &'a Spellings) -> Self {
        Self { name: name_in_request(input), shape: input.shape, value, spellings }
    }

    pub fn plain(&self, value: &Value) -> String {
        self.spellings.plain(value)
    }
}

pub(super) fn name_in_request<'a>(input: &Field<'a>) -> &'a str {
    input.shape.own_keyword("x-name").and_then(Value::as_str).unwrap_or(input.name)
}

/// The names between braces in a path.
pub fn slots(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}
