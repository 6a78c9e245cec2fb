//! GraphQL's arguments, input types and scalars as JSON Schemas.

use serde_json::{Value, json};

use super::schema::{Field, Schema, TypeRef};

impl Schema {
    /// The document that references to input types point into.
    pub(super) fn input_definitions(&self) -> Value {
        let inputs = self.types.iter().filter(|(_, named)| !named.input_fields.is_empty());
        json!({"$defs": Value::from_iter(inputs.map(|(name, named)| (name.as_str(), self.input_object(&named.input_fields))))})
    }

    pub(super) fn input_object(&self, fields: &[Field]) -> Value {
        let property = |field: &Field| {
            let mut schema = self.input(&field.kind);
            if let Some(description) = &field.description {
                schema["description"] = description.as_str().into();
            }
            (field.name.clone(), schema)
        };
        let properties: Value = fields.iter().map(property).collect();
        let required: Vec<_> = fields.iter().filter(|field| field.is_required()).map(|field| &field.name).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    fn input(&self, kind: &TypeRef) -> Value {
        let name = kind.name();
        let schema = match kind.nullable() {
            TypeRef::List(item) => json!({"type": "array", "items": self.input(item)}),
            _ if self.types.get(name).is_some_and(|named| !named.input_fields.is_empty()) => {
                json!({"$ref": format!("#/$defs/{name}")})
            }
            _ if name == "ID" => json!({"type": ["string", "integer"]}),
            _ => self.leaf(name),
        };
        or_null(schema, kind)
    }

    /// The schema of a scalar or an enum. A custom scalar may be anything.
    pub(super) fn leaf(&self, name: &str) -> Value {
        match (name, self.types.get(name)) {
            ("Int", _) => json!({"type": "integer"}),
            ("Float", _) => json!({"type": "number"}),
            ("Boolean", _) => json!({"type": "boolean"}),
            ("String" | "ID", _) => json!({"type": "string"}),
            (_, Some(named)) if !named.enum_values.is_empty() => json!({"type": "string", "enum": named.enum_values}),
            _ => json!({}),
        }
    }
}

/// Lets the schema of a nullable type be null too.
pub(super) fn or_null(mut schema: Value, kind: &TypeRef) -> Value {
    if matches!(kind, TypeRef::NonNull(_)) {
        return schema;
    }
    for (keyword, nothing) in [("type", json!("null")), ("enum", Value::Null)] {
        match schema.get_mut(keyword) {
            Some(Value::Array(allowed)) => allowed.push(nothing),
            Some(only) => *only = json!([only, nothing]),
            None => {}
        }
    }
    schema
}
