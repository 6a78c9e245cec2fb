//! Schema checks. Postman's validators pass over much that a plan's `schema` refuses, so that is removed first.

use serde_json::{Map, Value, json};
use skillflow_plan::Op;
use skillflow_registry::is_in;
use skillflow_validator::holds_for_anything;

use super::Script;
use super::value::Js;
use crate::term::Term;

const OF_DRAFT_4: &str = "type enum required pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
    maxLength minItems maxItems uniqueItems minProperties maxProperties dependencies $ref items additionalItems \
    additionalProperties allOf anyOf oneOf not properties patternProperties definitions $defs";
/// Ajv knows these too, and tv4 does not.
const OF_DRAFT_7: &str = "const format contains propertyNames if then else";
const HOLDERS: &str =
    "items additionalItems additionalProperties allOf anyOf oneOf not contains propertyNames if then else";
const TABLES: &str = "properties patternProperties definitions $defs";

impl Script<'_> {
    /// `is_ajv` tells Postman's two validators apart.
    pub(super) fn fits(&mut self, value: &Js, schema: &Term, is_ajv: bool) -> Term {
        let schema = schema.in_environment(0);
        let Some(schema @ Value::Object(_)) = schema.value() else { return Term::unknown("its schema is not known") };
        let mut schema = as_validated(schema, is_ajv);
        if holds_for_anything(Op::Schema, &schema) {
            return true.into();
        }
        if ["\"items\":[", "\"dependencies\":", "\"$ref\":"].iter().any(|older| schema.to_string().contains(older)) {
            schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        }
        match skillflow_registry::schema_breaks(&schema, &Value::Null) {
            Ok(_) => self.data(value).meets(|own| Term::call("fits", vec![own, schema.into()])),
            Err(_) => Term::unknown("its schema is not a valid JSON Schema, or refers to another document"),
        }
    }
}

/// The schema with only the keywords that its validator checks.
fn as_validated(schema: &Value, is_ajv: bool) -> Value {
    let Value::Object(keywords) = schema else {
        return match schema {
            Value::Array(schemas) => schemas.iter().map(|own| as_validated(own, is_ajv)).collect(),
            Value::Bool(_) => schema.clone(),
            _ if is_ajv => schema.clone(),
            _ => json!({}),
        };
    };
    let mut kept = Map::new();
    for (keyword, value) in keywords {
        let value = match (keyword.as_str(), value) {
            _ if !(is_in(OF_DRAFT_4, keyword) || is_ajv && is_in(OF_DRAFT_7, keyword)) => continue,
            ("required" | "exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) if !is_ajv => continue,
            ("type", _) if !is_ajv && value == "any" => continue,
            ("minimum" | "maximum", _) if !is_ajv && keywords.get(&exclusive(keyword)) == Some(&json!(true)) => {
                kept.insert(exclusive(keyword), value.clone());
                continue;
            }
            (_, Value::Object(table)) if is_in(TABLES, keyword) => {
                table.iter().map(|(name, own)| (name.clone(), as_validated(own, is_ajv))).collect()
            }
            _ if is_in(HOLDERS, keyword) => as_validated(value, is_ajv),
            _ => value.clone(),
        };
        kept.insert(keyword.clone(), value);
    }
    kept.into()
}

fn exclusive(bound: &str) -> String {
    format!("exclusiveM{}", &bound[1..])
}
