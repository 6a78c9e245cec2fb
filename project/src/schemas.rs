//! The JSON Schema of `skillflow.toml`, for editors.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

use crate::settings::Settings;

pub fn config_schema() -> Value {
    // An environment may override any one key, so none is required. TOML has no null to default to.
    let loosen = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("required");
        schema.remove("default");
    });
    let mut schema =
        SchemaSettings::draft07().with_transform(loosen).into_generator().into_root_schema_for::<Settings>();
    schema.insert("title".into(), "skillflow.toml".into());
    schema.into()
}

pub(crate) fn fields<Table: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "additionalProperties": {"anyOf": [{"type": "string"}, generator.subschema_for::<Table>()]}})
}
