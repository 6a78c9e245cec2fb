//! The parts of a GraphQL schema that skills need, read from the schema language or from the result of introspection.

use std::collections::BTreeMap;
use std::fmt;

use async_graphql_parser::types::{
    BaseType, ConstDirective, FieldDefinition, InputValueDefinition, Type, TypeDefinition, TypeKind,
    TypeSystemDefinition,
};
use async_graphql_parser::{Positioned, parse_schema};
use serde_json::{Value, json};
use skillflow_registry::{Context, Result};

use crate::endpoint::graphql_data;

const INTROSPECTION: &str = "query { __schema { queryType { name } mutationType { name } types { kind name
    fields { name description args { ...Input } type { ...Type } } inputFields { ...Input }
    enumValues(includeDeprecated: true) { name } possibleTypes { name } } } }
    fragment Input on __InputValue { name description defaultValue type { ...Type } }
    fragment Type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name
    ofType { kind name ofType { kind name ofType { kind name } } } } } } } }";

pub struct Schema {
    /// The names of the two root types.
    pub(super) query: String,
    pub(super) mutation: String,
    pub(super) types: BTreeMap<String, NamedType>,
}

/// Only the members that its kind has are filled, so a scalar has none.
#[derive(Default)]
pub(super) struct NamedType {
    /// Deprecated fields are left out.
    pub fields: Vec<Field>,
    pub input_fields: Vec<Field>,
    pub enum_values: Vec<String>,
    pub union_members: Vec<String>,
}

/// A field or an argument.
pub(super) struct Field {
    pub name: String,
    pub description: Option<String>,
    pub kind: TypeRef,
    pub args: Vec<Field>,
    pub has_default: bool,
}

#[derive(PartialEq)]
pub(super) enum TypeRef {
    Named(String),
    List(Box<TypeRef>),
    NonNull(Box<TypeRef>),
}

impl Field {
    pub fn is_required(&self) -> bool {
        matches!(self.kind, TypeRef::NonNull(_)) && !self.has_default
    }

    fn introspected(field: &Value) -> Self {
        Self {
            name: name_of(field),
            description: field["description"].as_str().filter(|text| !text.is_empty()).map(str::to_owned),
            kind: TypeRef::introspected(&field["type"]),
            args: each(&field["args"], Self::introspected),
            has_default: !field["defaultValue"].is_null(),
        }
    }

    fn of_input(input: &Positioned<InputValueDefinition>) -> Self {
        let InputValueDefinition { name, description, ty, default_value, .. } = &input.node;
        let (name, description) = (name.to_string(), description.as_ref().map(ToString::to_string));
        Self {
            name,
            description,
            kind: TypeRef::written(&ty.node),
            args: Vec::new(),
            has_default: default_value.is_some(),
        }
    }

    fn of_output(field: &Positioned<FieldDefinition>) -> Option<Self> {
        let FieldDefinition { name, description, ty, arguments, directives } = &field.node;
        let is_deprecated =
            directives.iter().any(|own: &Positioned<ConstDirective>| own.node.name.node == "deprecated");
        let (name, description) = (name.to_string(), description.as_ref().map(ToString::to_string));
        let args = arguments.iter().map(Self::of_input).collect();
        (!is_deprecated).then(|| Self { name, description, kind: TypeRef::written(&ty.node), args, has_default: false })
    }
}

impl TypeRef {
    pub fn name(&self) -> &str {
        match self {
            Self::Named(name) => name,
            Self::List(inner) | Self::NonNull(inner) => inner.name(),
        }
    }

    pub fn nullable(&self) -> &Self {
        if let Self::NonNull(inner) = self { inner } else { self }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.nullable(), Self::List(_))
    }

    fn introspected(kind: &Value) -> Self {
        match kind["kind"].as_str() {
            Some("NON_NULL") => Self::NonNull(Self::introspected(&kind["ofType"]).into()),
            Some("LIST") => Self::List(Self::introspected(&kind["ofType"]).into()),
            _ => Self::Named(name_of(kind)),
        }
    }

    fn written(kind: &Type) -> Self {
        let base = match &kind.base {
            BaseType::Named(name) => Self::Named(name.to_string()),
            BaseType::List(item) => Self::List(Self::written(item).into()),
        };
        if kind.nullable { base } else { Self::NonNull(base.into()) }
    }
}

impl fmt::Display for TypeRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::List(item) => write!(f, "[{item}]"),
            Self::NonNull(inner) => write!(f, "{inner}!"),
        }
    }
}

fn name_of(value: &Value) -> String {
    value["name"].as_str().unwrap_or_default().to_owned()
}

fn each<T>(list: &Value, read: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().into_iter().flatten().map(read).collect()
}

impl Schema {
    /// Asks the context's service for its schema, and gives the JSON that [`parse`](Self::parse) reads.
    pub async fn introspect(cx: &Context, path: &str) -> Result<Vec<u8>> {
        let response = cx.post(path).json(&json!({"query": INTROSPECTION})).send().await?;
        Ok(format!("{:#}\n", graphql_data(&response)?).into_bytes())
    }

    /// Reads a schema in GraphQL's schema language, or the JSON result of an introspection query.
    pub fn parse(text: &str) -> Result<Self, String> {
        let schema = if text.trim_start().starts_with('{') { Self::introspected(text) } else { Self::written(text) }?;
        if !schema.types.contains_key(&schema.query) && !schema.types.contains_key(&schema.mutation) {
            return Err("it has neither a query type nor a mutation type".into());
        }
        Ok(schema)
    }

    fn introspected(text: &str) -> Result<Self, String> {
        let document: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let schema = &document.get("data").unwrap_or(&document)["__schema"];
        let named = |own: &Value| {
            let mut fields = own["fields"].as_array().cloned().unwrap_or_default();
            fields.retain(|field| field["isDeprecated"] != true);
            let members = NamedType {
                fields: fields.iter().map(Field::introspected).collect(),
                input_fields: each(&own["inputFields"], Field::introspected),
                enum_values: each(&own["enumValues"], name_of),
                union_members: if own["kind"] == "UNION" { each(&own["possibleTypes"], name_of) } else { Vec::new() },
            };
            (name_of(own), members)
        };
        let types = each(&schema["types"], named).into_iter().collect();
        Ok(Self { query: name_of(&schema["queryType"]), mutation: name_of(&schema["mutationType"]), types })
    }

    fn written(text: &str) -> Result<Self, String> {
        let mut schema = Self { query: "Query".into(), mutation: "Mutation".into(), types: BTreeMap::new() };
        for definition in parse_schema(text).map_err(|error| error.to_string())?.definitions {
            match definition {
                TypeSystemDefinition::Schema(roots) => {
                    schema.query = roots.node.query.map_or(schema.query, |name| name.to_string());
                    schema.mutation = roots.node.mutation.map_or(schema.mutation, |name| name.to_string());
                }
                TypeSystemDefinition::Type(definition) => schema.add(&definition.node),
                TypeSystemDefinition::Directive(_) => {}
            }
        }
        Ok(schema)
    }

    /// An `extend type` adds to what is there.
    fn add(&mut self, definition: &TypeDefinition) {
        let named = self.types.entry(definition.name.to_string()).or_default();
        match &definition.kind {
            TypeKind::Scalar => {}
            TypeKind::Object(own) => named.fields.extend(own.fields.iter().filter_map(Field::of_output)),
            TypeKind::Interface(own) => named.fields.extend(own.fields.iter().filter_map(Field::of_output)),
            TypeKind::Union(own) => named.union_members.extend(own.members.iter().map(ToString::to_string)),
            TypeKind::Enum(own) => named.enum_values.extend(own.values.iter().map(|one| one.node.value.to_string())),
            TypeKind::InputObject(own) => named.input_fields.extend(own.fields.iter().map(Field::of_input)),
        }
    }
}
