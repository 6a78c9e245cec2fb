//! Reads the parts of a JSON Schema that planning and validation need.

use std::fmt;

use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::is_secret_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonType {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

impl JsonType {
    pub const ALL: [Self; 7] =
        [Self::Null, Self::Boolean, Self::Integer, Self::Number, Self::String, Self::Array, Self::Object];

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.as_f64().is_some_and(|float| float.fract() != 0.0) => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::String => "string",
            Self::Array => "array",
            Self::Object => "object",
        }
    }

    /// The type's name for a message, such as "an integer".
    pub fn with_article(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "a list",
            Self::Object => "an object",
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number)
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Array | Self::Object)
    }

    /// Whether a value of type `other` is also one of this type.
    pub fn includes(self, other: Self) -> bool {
        self == other || (self, other) == (Self::Number, Self::Integer)
    }

    /// Whether values of the two types can be equal.
    pub fn overlaps(self, other: Self) -> bool {
        self.includes(other) || other.includes(self)
    }
}

impl fmt::Display for JsonType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Most schemas are one part.
type Parts<'a> = SmallVec<[&'a Map<String, Value>; 4]>;

/// One pass over a schema's few keywords costs less than hashing the key.
fn own<'a>(part: &'a Map<String, Value>, key: &str) -> Option<&'a Value> {
    part.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
}

/// A request need not give such a field, even where it is required.
fn is_read_only(shape: Shape) -> bool {
    shape.keyword("readOnly") == Some(&Value::Bool(true))
}

/// A place in a schema, seen through its references and unions.
#[derive(Clone, Copy, Debug)]
pub struct Shape<'a> {
    root: &'a Value,
    node: &'a Value,
    /// The entity that the object around it makes of it.
    pub(crate) given_entity: Option<&'a Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub required: bool,
}

/// One value of an enum.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    pub value: &'a Value,
    pub description: &'a str,
}

impl Field<'_> {
    /// Whether this input is sent in that part of its request, such as `path` or `body`.
    pub fn goes_in(&self, place: &str) -> bool {
        self.shape.own_keyword("x-in").is_some_and(|own| own == place)
    }

    pub fn is_secret(&self) -> bool {
        is_secret_name(self.name) || self.shape.keyword("x-secret").is_some()
    }
}

impl<'a> Shape<'a> {
    /// The shape that every value has.
    pub const ANY: Shape<'static> = Shape { root: &Value::Bool(true), node: &Value::Bool(true), given_entity: None };

    pub fn new(schema: &'a Value) -> Self {
        Self::within(schema, schema)
    }

    /// The shape of `node`, whose references point into `root`.
    pub fn within(root: &'a Value, node: &'a Value) -> Self {
        Self { root, node, given_entity: None }
    }

    pub fn schema(self) -> &'a Value {
        self.node
    }

    fn at(self, node: &'a Value) -> Self {
        Self::within(self.root, node)
    }

    /// This schema and all that it includes by `keys`. Each is visited once, so a schema that refers to itself ends.
    fn included(self, keys: &[&str]) -> Parts<'a> {
        let (mut parts, mut next) = (Parts::new(), 0);
        if let Value::Object(own) = self.node {
            parts.push(own);
        }
        while let Some(&part) = parts.get(next) {
            for (key, value) in part {
                let named = match value {
                    Value::String(to) if key == "$ref" => self.referred_to(to).map_or(&[][..], std::slice::from_ref),
                    Value::Array(branches) if keys.contains(&key.as_str()) => branches,
                    _ => continue,
                };
                for included in named.iter().filter_map(Value::as_object) {
                    if !parts.iter().any(|seen| std::ptr::eq(*seen, included)) {
                        parts.push(included);
                    }
                }
            }
            next += 1;
        }
        parts
    }

    fn referred_to(self, reference: &str) -> Option<&'a Value> {
        self.root.pointer(reference.strip_prefix('#')?)
    }

    fn parts(self) -> Parts<'a> {
        self.included(&["anyOf", "oneOf", "allOf", "x-subclasses"])
    }

    pub fn keyword(self, key: &str) -> Option<&'a Value> {
        self.own_keyword(key).or_else(|| self.parts().iter().skip(1).find_map(|part| own(part, key)))
    }

    /// Reads a keyword from this node alone, without following references and unions.
    pub fn own_keyword(self, key: &str) -> Option<&'a Value> {
        own(self.node.as_object()?, key)
    }

    fn texts(self, key: &str) -> Vec<&'a str> {
        self.keyword(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
    }

    pub fn description(self) -> &'a str {
        self.keyword("description").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn aliases(self) -> Vec<&'a str> {
        self.texts("x-aliases")
    }

    /// Phrases by which a tester says that this input is left out.
    pub fn omit_phrases(self) -> Vec<&'a str> {
        self.texts("x-omit-phrases")
    }

    /// The types that a value may have; empty when it may have any.
    pub fn types(self) -> Vec<JsonType> {
        let parts = self.parts();
        let mut alternatives = parts.iter().filter_map(|part| own(part, "anyOf")?.as_array()).flatten();
        if alternatives.any(|one| one.as_object().is_some_and(Map::is_empty)) {
            return Vec::new();
        }
        let declared = parts.into_iter().filter_map(|part| own(part, "type"));
        let names = |one: &'a Value| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice);
        let mut kinds = Vec::new();
        for kind in declared.flat_map(names).filter_map(|name| JsonType::parse(name.as_str()?)) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds
    }

    /// The values of an enum, null aside; empty when the shape is not one.
    pub fn choices(self) -> Vec<Choice<'a>> {
        let mut choices = Vec::new();
        for part in self.parts() {
            if let Some(value) = own(part, "const") {
                let description = own(part, "description").and_then(Value::as_str).unwrap_or_default();
                choices.push(Choice { value, description });
            } else if let Some(values) = own(part, "enum").and_then(Value::as_array) {
                choices.extend(values.iter().map(|value| Choice { value, description: "" }));
            } else if own(part, "type").is_some_and(|kind| kind != "null") && own(part, "oneOf").is_none() {
                return Vec::new();
            }
            if self.own_keyword("enum").is_some() {
                break;
            }
        }
        choices.retain(|choice| !choice.value.is_null());
        choices
    }

    pub fn fields(self) -> Vec<Field<'a>> {
        self.fields_where(|_| true)
    }

    pub(crate) fn field(self, name: &str) -> Option<Field<'a>> {
        self.fields_where(|own| own == name).pop()
    }

    fn fields_where(self, is_wanted: impl Fn(&str) -> bool) -> Vec<Field<'a>> {
        let properties = |part: &'a Map<String, Value>| own(part, "properties").and_then(Value::as_object);
        let mut objects = self.parts();
        objects.retain(|part| properties(part).is_some());
        if objects.is_empty() {
            return Vec::new();
        }
        // The parts that hold for every value. Of a union, that is its only kind of object.
        let mut certain = self.included(&["allOf"]);
        if let [only] = objects[..] {
            certain.push(only);
        }
        let is_required = |name: &String| {
            certain
                .iter()
                .filter_map(|part| own(part, "required")?.as_array())
                .any(|names| names.iter().any(|one| one == name))
        };
        let (notes, mut fields) = (self.entity_notes(), Vec::<Field>::new());
        for (position, part) in objects.iter().enumerate() {
            let is_certain = certain.iter().any(|one| std::ptr::eq(*one, *part));
            for (name, node) in properties(part).into_iter().flatten().filter(|(name, _)| is_wanted(name)) {
                let earlier = if position > 0 { fields.iter_mut().find(|field| field.name == name) } else { None };
                match earlier {
                    // Which branch of a union applies is only known at run time.
                    Some(field) if !is_certain && field.shape.node != node => field.shape = Shape::ANY,
                    Some(field) => field.required &= !is_read_only(self.at(node)),
                    None => {
                        let is_here =
                            |note: &&Value| note["path"].as_array().is_some_and(|path| *path == [name.as_str()]);
                        let shape = Self { given_entity: notes.iter().find(is_here), ..self.at(node) };
                        let required = is_required(name) && !is_read_only(shape);
                        fields.push(Field { name, shape, required });
                    }
                }
            }
        }
        fields
    }

    /// The shape of the member `name`, or `None` when no value of this shape can have one.
    pub fn member(self, name: &str) -> Option<Self> {
        if let Some(field) = self.field(name) {
            return Some(field.shape);
        }
        match self.keyword("additionalProperties").or_else(|| self.keyword("unevaluatedProperties")) {
            _ if self.keyword("patternProperties").is_some() => Some(Shape::ANY),
            Some(Value::Bool(false)) => None,
            Some(node) => Some(self.at(node)),
            None => (self.may_be(JsonType::Object) && self.keyword("properties").is_none()).then_some(Shape::ANY),
        }
    }

    /// The shape of a list's items, or `None` when this is not a list.
    pub fn item(self) -> Option<Self> {
        self.may_be(JsonType::Array).then(|| self.keyword("items").map_or(Shape::ANY, |node| self.at(node)))
    }

    pub fn may_be(self, kind: JsonType) -> bool {
        let types = self.types();
        types.is_empty() || types.iter().any(|own| own.includes(kind))
    }
}
