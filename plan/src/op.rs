use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What an assert asks of a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    #[default]
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Approx,
    Contains,
    NotContains,
    Matches,
    StartsWith,
    EndsWith,
    OneOf,
    Length,
    Exists,
    Absent,
    Type,
    Subset,
    Schema,
}

impl Op {
    /// Every spelling; an operator's first is its name.
    pub const SPELLINGS: [(&'static str, Self); 21] = [
        ("eq", Self::Eq),
        ("ne", Self::Ne),
        ("lt", Self::Lt),
        ("le", Self::Le),
        ("gt", Self::Gt),
        ("ge", Self::Ge),
        ("approx", Self::Approx),
        ("contains", Self::Contains),
        ("not_contains", Self::NotContains),
        ("matches", Self::Matches),
        ("starts_with", Self::StartsWith),
        ("ends_with", Self::EndsWith),
        ("one_of", Self::OneOf),
        ("length", Self::Length),
        ("exists", Self::Exists),
        ("absent", Self::Absent),
        ("type", Self::Type),
        ("subset", Self::Subset),
        ("schema", Self::Schema),
        ("lte", Self::Le),
        ("gte", Self::Ge),
    ];

    pub fn parse(name: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(spelling, _)| *spelling == name).map(|(_, op)| *op)
    }

    pub fn name(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(_, op)| *op == self).map_or("", |(name, _)| name)
    }

    /// Whether it is one of `lt`, `le`, `gt` and `ge`.
    pub fn orders(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn takes_expected(self) -> bool {
        !matches!(self, Self::Exists | Self::Absent)
    }
}

impl Serialize for Op {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Op {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::parse(&name).ok_or_else(|| de::Error::custom(format!("there is no operator `{name}`")))
    }
}

impl JsonSchema for Op {
    fn schema_name() -> Cow<'static, str> {
        "Op".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Self::SPELLINGS.map(|(name, _)| name)})
    }
}
