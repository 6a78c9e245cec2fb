//! The JSON Schema of a `schema` assert. JSON Schema ignores a keyword that it does not know, so a slip would check nothing.

use serde_json::Value;
use skillflow_registry::{is_in, nearest, schema_breaks};

/// The keywords that constrain a value by themselves.
const CONSTRAINTS: &str = "type enum const required format pattern minimum maximum exclusiveMinimum exclusiveMaximum \
    multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains minProperties maxProperties \
    dependentRequired dependencies $ref $dynamicRef $recursiveRef";
/// The keywords whose value is a schema, or a list of schemas.
const HOLDERS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else";
/// The keywords whose value has a schema under each of its names.
const TABLES: &str = "properties patternProperties dependentSchemas $defs definitions";
const NOTES: &str = "$schema $id id $anchor $dynamicAnchor $recursiveAnchor $comment title description default example examples \
    deprecated readOnly writeOnly contentEncoding contentMediaType contentSchema";

/// What is wrong with the schema, and how to mend it.
pub fn flaw(schema: &Value) -> Option<(String, String)> {
    if !schema.is_object() {
        return Some((
            "a JSON Schema is an object".into(),
            r#"write one such as {"type": "object", "required": ["id"]}"#.into(),
        ));
    }
    let unknown = unknown_keyword(schema).map(|keyword| {
        let known = [CONSTRAINTS, HOLDERS, TABLES].into_iter().flat_map(str::split_whitespace);
        let help = match nearest(keyword, known) {
            _ if keyword == "nullable" => r#"list "null" in `type`"#.into(),
            Some(near) => format!("did you mean `{near}`?"),
            None => "if it is the name of a field, put it under `properties`".into(),
        };
        (format!("JSON Schema has no keyword `{keyword}`, so that part would check nothing"), help)
    });
    unknown.or_else(|| {
        Some((
            format!("this is not a JSON Schema: {}", schema_breaks(schema, &Value::Null).err()?),
            "correct it".into(),
        ))
    })
}

fn inner<'s>(keyword: &str, value: &'s Value) -> Vec<&'s Value> {
    match value {
        Value::Object(table) if is_in(TABLES, keyword) => table.values().collect(),
        Value::Array(list) if is_in(HOLDERS, keyword) => list.iter().collect(),
        _ => Vec::from_iter(is_in(HOLDERS, keyword).then_some(value)),
    }
}

fn unknown_keyword(schema: &Value) -> Option<&str> {
    schema.as_object()?.iter().find_map(|(keyword, value)| {
        let is_known =
            keyword.starts_with("x-") || [CONSTRAINTS, HOLDERS, TABLES, NOTES].iter().any(|list| is_in(list, keyword));
        if is_known { inner(keyword, value).into_iter().find_map(unknown_keyword) } else { Some(keyword.as_str()) }
    })
}

/// Whether some value could break the schema.
pub(super) fn constrains(schema: &Value) -> bool {
    let is_binding = |(keyword, value): (&String, &Value)| match keyword.as_str() {
        "$defs" | "definitions" => false,
        "required" => value.get(0).is_some(),
        "not" | "contains" => true,
        "anyOf" => inner(keyword, value).into_iter().all(constrains),
        _ => is_in(CONSTRAINTS, keyword) || inner(keyword, value).into_iter().any(constrains),
    };
    *schema == false || schema.as_object().is_some_and(|keywords| keywords.iter().any(is_binding))
}
