//! The JSON Schema of a plan, for editors. It knows the keys; the validator decides what is valid.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use skillflow_registry::Catalogue;

use crate::Plan;

/// The catalogue's skills are offered as completions.
pub fn plan_schema(catalogue: &Catalogue) -> Value {
    // Draft 7 is the newest that editors support in full.
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Plan>().to_value();
    schema["title"] = "skillflow plan".into();
    describe_axes(&mut schema["properties"]["matrix"]);
    let step = &mut schema["definitions"]["Step"];
    step["properties"]["skill"]["examples"] = catalogue.specs().map(|spec| catalogue.canonical_name(spec)).collect();
    step["oneOf"] = json!(["skill", "use", "repeat"].map(|key| json!({"required": [key]})));
    step["dependencies"] = json!({"repeat": ["steps"], "steps": ["repeat"]});
    schema
}

/// The names of a matrix's axes are the user's, so its type is only a map.
fn describe_axes(matrix: &mut Value) {
    let file = json!({"type": "string", "description": "A CSV, TSV or JSON file, from this plan's folder."});
    let rows = json!({"type": "object", "properties": {"file": file}, "additionalProperties": false});
    let exclusion = json!({"type": "object", "description": "Values that never go together."});
    matrix["properties"] = json!({"exclude": {"type": "array", "items": exclusion}});
    matrix["additionalProperties"] = json!({"anyOf": [{"type": "array", "minItems": 1}, rows]});
}
