//! The fields that a skill asks for, and the JSON Schema of what comes back.
//!
//! It selects the scalar fields of the result, and those of each single object next to it. It leaves out fields that need
//! an argument, and nested lists of objects, which can be costly. Wrappers such as a connection or a payload do not count
//! as a level, so the things in them are selected as if they were the result.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::inputs::or_null;
use super::schema::{Field, Schema, TypeRef};

/// The result itself, and the objects next to it.
const LEVELS: usize = 2;
/// How many wrappers are looked through, such as a payload, its connection and its edges. The limit stops a wrapper that
/// contains itself.
const WRAPPER_LEVELS: usize = 3;
const WRAPPERS: [&str; 8] = ["Connection", "Edge", "Payload", "Result", "Response", "Page", "List", "Output"];

pub(super) struct Selection {
    /// The selection set, such as ` { id title }`. It is empty for a scalar.
    pub text: String,
    pub schema: Value,
}

/// How much further a selection may go.
#[derive(Clone, Copy)]
struct Reach {
    levels: usize,
    wrappers: usize,
}

/// The fields selected so far on one object.
#[derive(Default)]
struct Selected<'a> {
    properties: Map<String, Value>,
    kinds: HashMap<&'a str, &'a TypeRef>,
}

impl Selection {
    pub fn of(schema: &Schema, kind: &TypeRef) -> Self {
        Self::within(schema, kind, Reach { levels: LEVELS, wrappers: WRAPPER_LEVELS })
    }

    fn within(schema: &Schema, kind: &TypeRef, reach: Reach) -> Self {
        let Self { text, schema: inner } = match kind.nullable() {
            TypeRef::List(item) => {
                let item = Self::within(schema, item, reach);
                Self { schema: json!({"type": "array", "items": item.schema}), ..item }
            }
            _ if is_composite(schema, kind) => Self::of_object(schema, kind.name(), reach),
            _ => Self { text: String::new(), schema: schema.leaf(kind.name()) },
        };
        Self { text, schema: or_null(inner, kind) }
    }

    fn of_object(schema: &Schema, name: &str, reach: Reach) -> Self {
        let (mut selected, members) = (Selected::default(), &schema.types[name].union_members);
        let mut parts = selected.add(schema, name, reach);
        if parts.is_empty() {
            parts.push("__typename".into());
            selected.properties.insert("__typename".into(), json!({"type": "string"}));
        }
        let required: Vec<_> = selected.properties.keys().cloned().collect();
        for member in members {
            let fields = selected.add(schema, member, reach);
            if !fields.is_empty() {
                parts.push(format!("... on {member} {{ {} }}", fields.join(" ")));
            }
        }
        let object = json!({"type": "object", "title": name, "properties": selected.properties, "required": required});
        Self { text: format!(" {{ {} }}", parts.join(" ")), schema: object }
    }
}

impl<'a> Selected<'a> {
    /// Selects the fields of the type `name`, and gives the text of each.
    fn add(&mut self, schema: &'a Schema, name: &str, reach: Reach) -> Vec<String> {
        let is_a_wrapper =
            reach.levels == LEVELS && reach.wrappers > 0 && WRAPPERS.iter().any(|ending| name.ends_with(ending));
        let inner = if is_a_wrapper {
            Reach { wrappers: reach.wrappers - 1, ..reach }
        } else {
            Reach { levels: reach.levels - 1, ..reach }
        };
        let mut parts = Vec::new();
        for field in schema.types.get(name).into_iter().flat_map(|named| &named.fields) {
            let is_too_far = inner.levels == 0
                || !is_a_wrapper && (field.kind.is_list() || field.kind.name().ends_with("Connection"));
            let is_the_root = field.kind.name() == schema.query;
            if field.args.iter().any(Field::is_required)
                || is_composite(schema, &field.kind) && (is_too_far || is_the_root)
            {
                continue;
            }
            // GraphQL refuses a query in which two members of a union give one name different types.
            if **self.kinds.entry(&field.name).or_insert(&field.kind) != field.kind {
                continue;
            }
            let mut selection = Selection::within(schema, &field.kind, inner);
            if let Some(description) = &field.description {
                selection.schema["description"] = description.as_str().into();
            }
            parts.push(format!("{}{}", field.name, selection.text));
            self.properties.insert(field.name.clone(), selection.schema);
        }
        parts
    }
}

fn is_composite(schema: &Schema, kind: &TypeRef) -> bool {
    schema.types.get(kind.name()).is_some_and(|named| !named.fields.is_empty() || !named.union_members.is_empty())
}
