//! What a `[skills.NAME]` table may hold. It declares a skill, or corrects those that its name matches.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use skillflow_connectors::{Place, Strictness};
use skillflow_registry::{Effect, Paging};

use super::streams::StreamSettings;
use crate::config::typed;
use crate::settings::Time;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SkillSettings {
    pub service: Option<String>,
    pub method: Option<String>,
    pub path: Option<String>,
    pub graphql: Option<String>,
    pub body: Option<Value>,
    pub content_type: Option<String>,
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub sql: Option<String>,
    pub database: Option<String>,
    pub result: Option<Rows>,

    /// Each is a table, or only a type.
    #[schemars(schema_with = "crate::schemas::fields::<FieldSettings>")]
    pub inputs: Map<String, Value>,
    #[schemars(schema_with = "crate::schemas::fields::<FieldSettings>")]
    pub outputs: Map<String, Value>,
    /// The JSON Schema of the whole output.
    pub output: Option<Map<String, Value>>,
    pub headers: Map<String, Value>,
    /// Makes the skill collect the messages of a stream.
    pub stream: Option<StreamSettings>,
    pub responses: Option<Strictness>,
    pub description: Option<String>,
    pub phrases: Vec<String>,
    pub aliases: Vec<String>,
    pub group: Option<String>,
    pub effect: Option<Effect>,
    pub idempotent: Option<bool>,
    pub timeout: Option<Time>,
    pub success: Option<Map<String, Value>>,
    pub retry: Option<RetrySettings>,
    pub paging: Option<Paging>,
    pub secret: Vec<String>,
    pub cleanup: Option<String>,
    pub hide: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rows {
    Rows,
    Row,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RetrySettings {
    pub on: RetryCondition,
    pub within: Option<Time>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RetryCondition {
    pub status: u16,
    pub message: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FieldSettings {
    #[serde(rename = "type")]
    pub kind: Option<Value>,
    pub items: Option<Value>,
    pub properties: Option<Value>,
    #[serde(rename = "enum")]
    pub choices: Option<Value>,
    pub description: Option<String>,
    pub required: Option<bool>,
    pub entity: Option<String>,
    pub secret: Option<bool>,

    pub default: Option<Value>,
    pub from: Option<String>,
    pub aliases: Option<Vec<String>>,
    #[serde(rename = "in")]
    pub place: Option<Place>,
    pub name: Option<String>,
    pub base64: Option<bool>,
}

impl FieldSettings {
    pub fn read(written: &Value, key: &str) -> Result<Self, String> {
        if written.is_string() {
            Ok(Self { kind: Some(written.clone()), ..Self::default() })
        } else {
            typed(written, key)
        }
    }

    pub fn is_a_file(&self) -> bool {
        self.kind.as_ref().is_some_and(|kind| kind == "file")
    }

    pub fn needs_a_body(&self) -> bool {
        matches!(self.place, Some(Place::Body | Place::WholeBody)) || self.place.is_none() && self.is_a_file()
    }

    pub fn is_only_for_inputs(&self) -> bool {
        self.default.is_some() || self.from.is_some() || self.aliases.is_some() || self.is_only_for_requests()
    }

    pub fn is_only_for_requests(&self) -> bool {
        self.place.is_some() || self.name.is_some() || self.base64.is_some() || self.is_a_file()
    }
}

impl SkillSettings {
    pub fn declares(&self) -> bool {
        self.path.is_some() || self.command.is_some() || self.sql.is_some()
    }

    /// A key that has no effect is a mistake.
    pub fn check_keys(&self, key: &str) -> Result<(), String> {
        let kinds = [("path", self.path.is_some()), ("command", self.command.is_some()), ("sql", self.sql.is_some())];
        if kinds.iter().filter(|(_, given)| *given).count() > 1 {
            return Err(format!("`{key}` can have only one of `path`, `command` and `sql`"));
        }
        let dependent = [
            ("service", self.service.is_some(), 0),
            ("method", self.method.is_some(), 0),
            ("graphql", self.graphql.is_some(), 0),
            ("env", !self.env.is_empty(), 1),
            ("database", self.database.is_some(), 2),
            ("result", self.result.is_some(), 2),
        ];
        match dependent.iter().find(|(_, given, kind)| *given && !kinds[*kind].1) {
            Some((name, _, kind)) => Err(format!("`{key}` has `{name}`, so it needs `{}`", kinds[*kind].0)),
            None => Ok(()),
        }
    }
}
