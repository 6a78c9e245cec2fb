//! The top level of a plan file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::{Assert, Identity, Step, lenient};

/// A test: the steps to run, what must hold, and how to clean up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(
        rename = "$schema",
        default,
        deserialize_with = "lenient::or_none",
        skip_serializing_if = "Option::is_none"
    )]
    pub schema: Option<String>,
    /// The version of the plan format. It is 1 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// What reports call the plan.
    #[serde(default, deserialize_with = "lenient::or_none", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What the test is for. It is only for readers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Why the plan is not run for now. Reports show it as skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<String>,
    /// The sentence that the plan came from.
    #[serde(default, deserialize_with = "lenient::or_none", skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    /// The id of the written case that the plan came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<String>,
    /// Labels for `run --tag`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The preconditions that no step brings about or checks.
    #[serde(default, deserialize_with = "lenient::texts", skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<String>,
    /// The plan's own variables, read as `$vars.NAME`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
    /// One case runs for each combination of these values, read as `$matrix.NAME`.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Map::is_empty")]
    pub matrix: Map<String, Value>,
    /// Makes this a sub-plan: each input's default, or null. Steps read them as `$inputs.NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Map<String, Value>>,
    /// Makes this a sub-plan: the values that it gives to the plan that uses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Map<String, Value>>,
    /// Identities whose credentials come from the plan's own steps, by the names that `as` takes.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub identities: BTreeMap<String, Identity>,
    /// Whether the steps that do not depend on a failure still run after it.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "std::ops::Not::not")]
    pub keep_going: bool,
    /// The steps.
    #[serde(rename = "plan")]
    pub steps: Vec<Step>,
    /// What must hold.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub asserts: Vec<Assert>,
    /// Clean-up steps, which also run after a failure.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub finally: Vec<Step>,
    /// Cases that share a lock never run at once.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<String>,
    /// The rules that a person waived for this plan.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// The share of what the plan needs that the planner knew.
    #[serde(default, deserialize_with = "lenient::or_none", skip_serializing_if = "Option::is_none")]
    pub completeness: Option<f64>,
    /// The mean weight of the plan's sources.
    #[serde(default, deserialize_with = "lenient::or_none", skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// A pending plan does not run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// What `skillflow cases` keeps to tell whether the case or the plan has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    Pending,
    Approved,
}

impl Plan {
    /// The error names the place in the document that does not fit.
    pub fn from_json(document: &Value) -> Result<Self, String> {
        serde_path_to_error::deserialize(document).map_err(|error| error.to_string())
    }

    /// Each step's sources come in the order in which a person reads the step.
    pub fn to_json(&self) -> Value {
        let mut document = json!(self);
        for (pointer, step) in self.located_steps().filter(|(_, step)| step.sources.len() > 1) {
            if let Some(Value::Object(sources)) = document.pointer_mut(&format!("{pointer}/sources")) {
                let mut entries: Vec<_> = std::mem::take(sources).into_iter().collect();
                entries.sort_by_cached_key(|(key, _)| step.rank_of_source(key));
                sources.extend(entries);
            }
        }
        document
    }

    pub fn is_pending(&self) -> bool {
        self.review == Some(Review::Pending)
    }

    pub fn is_sub_plan(&self) -> bool {
        self.inputs.is_some() || self.outputs.is_some()
    }
}

/// In a plan, a key that is null counts as left out.
pub(crate) fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}
