//! Protobuf messages as JSON Schemas, by the proto3 JSON mapping.

use std::collections::HashMap;

use prost_reflect::{DescriptorPool, EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

/// The mapping accepts more forms than it writes, such as a 64-bit integer as a number, so each message has two schemas.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Sent,
    Received,
}

pub(super) struct Schemas {
    /// The comment before each declaration, by its file and its path in that file.
    comments: HashMap<(String, Vec<i32>), String>,
    definitions: Map<String, Value>,
    /// Messages that have been referred to, and are still to be defined.
    undefined: Vec<(String, MessageDescriptor, Direction)>,
}

impl Schemas {
    pub fn new(pool: &DescriptorPool) -> Self {
        let mut comments = HashMap::new();
        for file in pool.file_descriptor_protos() {
            for place in file.source_code_info.iter().flat_map(|info| &info.location) {
                let comment = place.leading_comments.as_ref().or(place.trailing_comments.as_ref());
                let words = Vec::from_iter(comment.into_iter().flat_map(|comment| comment.split_whitespace()));
                if !words.is_empty() {
                    comments.insert((file.name().to_owned(), place.path.clone()), words.join(" "));
                }
            }
        }
        Self { comments, definitions: Map::new(), undefined: Vec::new() }
    }

    pub fn comment(&self, file: &FileDescriptor, path: &[i32]) -> Option<String> {
        self.comments.get(&(file.name().to_owned(), path.to_vec())).cloned()
    }

    /// The document that all the references point into.
    pub fn finish(mut self) -> Value {
        while let Some((key, message, direction)) = self.undefined.pop() {
            let schema = self.object(&message, direction);
            self.definitions.insert(key, schema);
        }
        json!({"$defs": self.definitions})
    }

    /// A skill's inputs are the fields of its request. A well-known type that is no object is the one input `value`.
    pub fn inputs(&mut self, request: &MessageDescriptor) -> Value {
        if let Some(mut whole) = well_known(request, Direction::Sent) {
            whole["x-in"] = json!(crate::Place::WholeBody);
            return json!({"type": "object", "properties": {"value": whole}, "required": ["value"], "additionalProperties": false});
        }
        let mut inputs = self.object(request, Direction::Sent);
        inputs.as_object_mut().map(|keywords| keywords.shift_remove("patternProperties"));
        for field in request.fields().filter(|field| field.name() != field.json_name()) {
            inputs["properties"][field.json_name()]["x-aliases"] = json!([field.name()]);
        }
        inputs
    }

    pub fn of_message(&mut self, message: &MessageDescriptor, direction: Direction) -> Value {
        well_known(message, direction).unwrap_or_else(|| {
            let key = format!("{}{}", message.full_name(), if direction == Direction::Sent { ".input" } else { "" });
            if !self.definitions.contains_key(&key) {
                self.definitions.insert(key.clone(), Value::Null);
                self.undefined.push((key.clone(), message.clone(), direction));
            }
            json!({"$ref": format!("#/$defs/{key}")})
        })
    }

    fn object(&mut self, message: &MessageDescriptor, direction: Direction) -> Value {
        let mut object =
            json!({"type": "object", "title": message.name(), "properties": {}, "additionalProperties": false});
        for field in message.fields() {
            let mut schema = self.of_field(&field, direction);
            if direction == Direction::Sent && field.name() != field.json_name() {
                object["patternProperties"][format!("^{}$", field.name())] = schema.clone();
            }
            if let Some(comment) = self.comment(&field.parent_file(), field.path()) {
                schema["description"] = comment.into();
            }
            object["properties"][field.json_name()] = schema;
        }
        if direction == Direction::Received {
            // A field with no presence of its own is always written, with its default value if need be.
            let always_written = message.fields().filter(|field| !field.supports_presence());
            object["required"] = always_written.map(|field| field.json_name().to_owned()).collect();
        }
        object
    }

    fn of_field(&mut self, field: &FieldDescriptor, direction: Direction) -> Value {
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                json!({"type": "object", "additionalProperties": self.of_kind(&entry.map_entry_value_field().kind(), direction)})
            }
            kind if field.is_list() => json!({"type": "array", "items": self.of_kind(&kind, direction)}),
            kind => self.of_kind(&kind, direction),
        }
    }

    fn of_kind(&mut self, kind: &Kind, direction: Direction) -> Value {
        match kind {
            Kind::Message(message) => self.of_message(message, direction),
            Kind::Enum(choices) => of_enum(choices),
            scalar => of_scalar(scalar, direction),
        }
    }
}

fn of_enum(choices: &EnumDescriptor) -> Value {
    if choices.full_name() == "google.protobuf.NullValue" {
        return json!({"type": "null"});
    }
    json!({"type": "string", "enum": Value::from_iter(choices.values().map(|choice| choice.name().to_owned()))})
}

fn of_scalar(kind: &Kind, direction: Direction) -> Value {
    match kind {
        Kind::Bool => json!({"type": "boolean"}),
        Kind::Double | Kind::Float => json!({"type": "number"}),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 | Kind::Uint32 | Kind::Fixed32 => json!({"type": "integer"}),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 | Kind::Uint64 | Kind::Fixed64 => match direction {
            Direction::Sent => json!({"type": ["string", "integer"], "format": "int64"}),
            Direction::Received => json!({"type": "string", "format": "int64"}),
        },
        Kind::Bytes => json!({"type": "string", "contentEncoding": "base64", "description": "Bytes, in Base64."}),
        _ => json!({"type": "string"}),
    }
}

/// The schema of a message that the mapping writes in a form of its own.
fn well_known(message: &MessageDescriptor, direction: Direction) -> Option<Value> {
    Some(match message.full_name().strip_prefix("google.protobuf.")? {
        "Timestamp" => json!({"type": "string", "format": "date-time"}),
        "Duration" => json!({"type": "string", "description": "Seconds with the unit, such as 1.5s."}),
        "FieldMask" => json!({"type": "string", "description": "Field names with commas between them."}),
        "Struct" | "Any" => json!({"type": "object", "additionalProperties": true}),
        "ListValue" => json!({"type": "array"}),
        "Value" => json!({}),
        wrapper if message.parent_file().name().ends_with("wrappers.proto") && wrapper.ends_with("Value") => {
            of_scalar(&message.get_field(1)?.kind(), direction)
        }
        _ => return None,
    })
}
