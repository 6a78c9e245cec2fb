//! Whether a value is what its schema says.

use std::sync::OnceLock;

use jsonschema::{Draft, Validator};
use serde_json::{Map, Value};
use skillflow_registry::SkillSpec;

const BREAKS_SHOWN: usize = 3;

/// One schema of a skill, compiled on first use: a run calls few of a document's operations.
#[derive(Default)]
pub(crate) struct Conformance(OnceLock<Result<Validator, String>>);

impl Conformance {
    /// How `value` departs from `schema`, which is the same on every call. No value is quoted: it may be a secret.
    pub fn breaks(&self, spec: &SkillSpec, schema: &Value, value: &Value) -> Option<String> {
        let compiled = self.0.get_or_init(|| {
            let mut schema = spec.standalone(schema);
            excuse_write_only(&mut schema);
            compile(&schema)
        });
        let validator = match compiled {
            Ok(validator) => validator,
            Err(mistake) => return Some(format!("the schema cannot be used: {mistake}")),
        };
        if validator.is_valid(value) {
            return None;
        }
        let mut errors = validator.iter_errors(value);
        let shown = errors.by_ref().take(BREAKS_SHOWN).map(|error| {
            let place = error.instance_path().to_string();
            let subject = if place.is_empty() { "it".into() } else { format!("`{}`", place[1..].replace('/', ".")) };
            let null = if error.instance().is_null() { " (null)" } else { "" };
            match error.masked_with(format!("{subject}{null}")).to_string() {
                message if place.is_empty() || message.contains(&subject) => message,
                message => format!("in {subject}, {message}"),
            }
        });
        let shown = shown.collect::<Vec<_>>().join("; ");
        match errors.count() {
            0 => Some(shown).filter(|shown| !shown.is_empty()),
            more => Some(format!("{shown}; and {more} more")),
        }
    }
}

/// Why `schema` is not a JSON Schema.
pub fn schema_mistake(schema: &Value) -> Option<String> {
    compile(schema).err()
}

fn compile(schema: &Value) -> Result<Validator, String> {
    jsonschema::options().with_draft(Draft::Draft202012).build(schema).map_err(|error| error.to_string())
}

/// A `writeOnly` property is required of requests alone.
fn excuse_write_only(schema: &mut Value) {
    let sent_only = schema["properties"].as_object().into_iter().flatten().filter(|(_, one)| one["writeOnly"] == true);
    let sent_only: Vec<_> = sent_only.map(|(name, _)| Value::from(name.as_str())).collect();
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| !sent_only.contains(name));
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(excuse_write_only),
        _ => schema.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(excuse_write_only),
    }
}
