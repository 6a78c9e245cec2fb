//! An operation's parameters and the fields of its body, as one flat set of inputs.

use serde_json::{Map, Value, json};
use skillflow_registry::{JsonType, Shape, frames_a_request};

use super::Document;
use super::names::members;
use super::names::unique;
use super::operation::Operation;
use super::schema::Definitions;
use crate::{Body, Encoding, Place, base64_input, file_input, slots};

/// Parameters of these names are ignored, as OpenAPI 3 asks.
const SET_ELSEWHERE: [&str; 2] = ["accept", "content-type"];

#[derive(Default)]
struct Inputs {
    properties: Map<String, Value>,
    required: Vec<String>,
    /// The schema of the further fields that the body takes, if it takes any.
    further: Option<Value>,
    /// Whether the body may be left out as a whole, though it has required fields.
    is_body_optional: bool,
}

/// The schema of the inputs, and the body that they make.
pub(super) fn read<'a>(
    operation: &Operation<'a>,
    definitions: &mut Definitions<'a>,
) -> Result<(Value, Option<Body>), String> {
    let (parameters, mut inputs) = (parameters(operation, definitions)?, Inputs::default());
    let at = |place: &'static str| parameters.iter().copied().filter(move |parameter| parameter["in"] == place);
    for name in slots(operation.path) {
        // Documents do forget to declare one.
        let declared = at("path").find(|parameter| parameter["name"] == name);
        let mut schema = declared.map_or(json!({"type": "string"}), |one| parameter_schema(one, definitions));
        if schema["type"] == "string" && schema.get("enum").is_none() {
            // In a path all is text, and ids that are numbers elsewhere are often declared so.
            schema["type"] = json!(["string", "integer"]);
        }
        if !inputs.properties.contains_key(name) {
            inputs.add(name, Place::Path, schema, true);
        }
    }
    for (key, place) in
        [("query", Place::Query), ("querystring", Place::Query), ("header", Place::Header), ("cookie", Place::Cookie)]
    {
        for parameter in at(key) {
            let name = name_of(parameter)?;
            let header = if place == Place::Header { name.to_ascii_lowercase() } else { String::new() };
            // Swagger 2.0 has no bearer scheme, so its documents make that header a parameter. An identity may give it instead.
            let is_authorization = header == "authorization";
            if !(frames_a_request(&header)
                || SET_ELSEWHERE.contains(&&*header)
                || is_authorization && !definitions.document.is_swagger())
            {
                inputs.add(
                    name,
                    place,
                    parameter_schema(parameter, definitions),
                    parameter["required"] == true && !is_authorization,
                );
            }
        }
    }
    let body = match definitions.document.is_swagger() {
        true => inputs.swagger_body(operation, at("body").next(), at("formData").collect(), definitions)?,
        false => inputs.request_body(&operation.node["requestBody"], definitions)?,
    };
    let Inputs { properties, required, further, is_body_optional } = inputs;
    let mut schema = json!({"type": "object", "properties": {}, "required": required, "additionalProperties": false});
    schema["properties"] = properties.into();
    if let Some(mut further) = further {
        further["x-in"] = json!(Place::Body);
        schema["additionalProperties"] = further;
    }
    if is_body_optional {
        schema["x-optional-body"] = true.into();
    }
    Ok((schema, body))
}

fn name_of(parameter: &Value) -> Result<&str, String> {
    parameter["name"].as_str().ok_or_else(|| "one of its parameters has no `name`".into())
}

/// The operation's own, and those of its path that it does not replace.
fn parameters<'a>(operation: &Operation<'a>, definitions: &Definitions<'a>) -> Result<Vec<&'a Value>, String> {
    let mut all: Vec<&Value> = Vec::new();
    for list in [operation.item, operation.node].iter().map(|owner| &owner["parameters"]).filter(|list| !list.is_null())
    {
        for parameter in list.as_array().ok_or("its `parameters` is not a list")? {
            let parameter = definitions.document.resolve(parameter)?;
            let places = ["path", "query", "querystring", "header", "cookie", "body", "formData"];
            let places = if definitions.document.is_swagger() { &places[..] } else { &places[..5] };
            if !places.iter().any(|place| parameter["in"] == *place) {
                return Err(format!(
                    "the `in` of its parameter `{}` is none of {}",
                    name_of(parameter)?,
                    places.join(", ")
                ));
            }
            all.retain(|other| (&other["name"], &other["in"]) != (&parameter["name"], &parameter["in"]));
            all.push(parameter);
        }
    }
    Ok(all)
}

fn parameter_schema<'a>(parameter: &'a Value, definitions: &mut Definitions<'a>) -> Value {
    let content = members(&parameter["content"]).next();
    let declared = content.map_or(parameter, |(_, content)| content).get("schema");
    // Swagger 2.0 writes the schema into the parameter itself.
    let mut schema = definitions.convert(declared.unwrap_or(parameter));
    describe(&mut schema, parameter);
    copy_style(&mut schema, parameter);
    if content.is_some_and(|(media_type, _)| Encoding::of(media_type) == Encoding::Json) {
        schema["x-style"] = "json".into();
    } else if definitions.document.is_swagger() && parameter["type"] == "array" {
        let format = parameter["collectionFormat"].as_str().unwrap_or("csv");
        let styles = [("ssv", "spaceDelimited"), ("tsv", "tabDelimited"), ("pipes", "pipeDelimited")];
        schema["x-style"] = styles.iter().find(|(name, _)| *name == format).map_or("form", |(_, style)| style).into();
        schema["x-explode"] = (format == "multi").into();
    }
    schema
}

fn describe(schema: &mut Value, by: &Value) {
    if let Some(description) = by["description"].as_str() {
        schema["description"] = description.into();
    }
}

fn copy_style(schema: &mut Value, from: &Value) {
    for (key, mark) in [("style", "x-style"), ("explode", "x-explode")] {
        if let Some(value) = from.get(key) {
            schema[mark] = value.clone();
        }
    }
}

fn is_binary(shape: Shape) -> bool {
    shape.keyword("format").is_some_and(|format| format == "binary")
}

/// Since OpenAPI 3.1, a file in a multipart body is a field with no type. `part` is the field's entry under `encoding`.
fn is_a_file(shape: Shape, part: &Value, document: &Document) -> bool {
    let declared = part["contentType"].as_str();
    let is_untyped = shape.types().is_empty() && shape.fields().is_empty() && shape.choices().is_empty();
    is_binary(shape)
        || is_untyped
            && declared.map_or(document.has_untyped_files(), |declared| Encoding::of(declared) != Encoding::Json)
}

/// A field's schema as an input's: bytes can be given as a file or as text.
fn field_schema(shape: Shape, encoding: Encoding, part: &Value, document: &Document) -> Value {
    let is_a_file = |shape| encoding == Encoding::Multipart && is_a_file(shape, part, document);
    let mut schema = match shape {
        _ if is_a_file(shape) => with_part_type(file_input(), part),
        _ if shape.types().contains(&JsonType::Array) && shape.item().is_some_and(is_a_file) => {
            json!({"type": "array", "items": with_part_type(file_input(), part)})
        }
        _ if shape.keyword("x-base64").is_some() => base64_input(),
        _ => return with_part_type(if shape.schema().is_object() { shape.schema().clone() } else { json!({}) }, part),
    };
    describe(&mut schema, shape.schema());
    schema
}

fn with_part_type(mut schema: Value, part: &Value) -> Value {
    if let Some(declared) = part["contentType"].as_str().filter(|declared| !declared.contains(char::is_control)) {
        schema["x-content-type"] = declared.into();
    }
    schema
}

impl Inputs {
    fn add(&mut self, name: &str, place: Place, mut schema: Value, required: bool) {
        schema["x-in"] = json!(place);
        let mut own_name = name.to_owned();
        if self.properties.contains_key(name) {
            let place = if place == Place::WholeBody { "request" } else { schema["x-in"].as_str().unwrap_or_default() };
            own_name = unique(&format!("{place}_{name}"), |name| !self.properties.contains_key(name));
            schema["x-name"] = name.into();
        }
        self.required.extend(required.then(|| own_name.clone()));
        self.properties.insert(own_name, schema);
    }

    fn swagger_body<'a>(
        &mut self,
        operation: &Operation<'a>,
        whole: Option<&'a Value>,
        fields: Vec<&'a Value>,
        definitions: &mut Definitions<'a>,
    ) -> Result<Option<Body>, String> {
        let consumed = operation.media_types(definitions.document, "consumes");
        if let Some(whole) = whole {
            let media_type = consumed.into_iter().min_by_key(|one| Encoding::of(one)).unwrap_or("application/json");
            return Ok(Some(self.body(media_type, whole, whole, definitions)));
        }
        let only_multipart = consumed.iter().map(|one| Encoding::of(one)).filter(|one| *one != Encoding::Json).min()
            == Some(Encoding::Multipart);
        let is_multipart = only_multipart || fields.iter().any(|field| field["type"] == "file");
        let media_type = if is_multipart { "multipart/form-data" } else { "application/x-www-form-urlencoded" };
        for field in &fields {
            let schema = parameter_schema(field, definitions);
            let schema =
                field_schema(definitions.shape(&schema), Encoding::of(media_type), &Value::Null, definitions.document);
            self.add(name_of(field)?, Place::Body, schema, field["required"] == true);
        }
        Ok((!fields.is_empty()).then(|| Body { media_type: media_type.into(), template: None, is_always_sent: true }))
    }

    fn request_body<'a>(
        &mut self,
        request: &'a Value,
        definitions: &mut Definitions<'a>,
    ) -> Result<Option<Body>, String> {
        let request = definitions.document.resolve(request)?;
        let best = members(&request["content"]).min_by_key(|(media_type, _)| Encoding::of(media_type));
        let Some((media_type, content)) = best else { return Ok(None) };
        Ok(Some(self.body(media_type, request, definitions.document.resolve(content)?, definitions)))
    }

    fn body<'a>(
        &mut self,
        media_type: &str,
        request: &Value,
        content: &'a Value,
        definitions: &mut Definitions<'a>,
    ) -> Body {
        let schema = definitions.convert(&content["schema"]);
        let shape = definitions.shape(&schema);
        let is_open = media_type.contains('*') && content.get("schema").is_some() && !is_binary(shape);
        let media_type = if is_open { "application/json" } else { media_type };
        let (encoding, fields) = (Encoding::of(media_type), shape.fields());
        let is_object = shape.types().iter().all(|kind| matches!(kind, JsonType::Object | JsonType::Null));
        let of_fields = encoding != Encoding::Raw && is_object && !fields.is_empty();
        if of_fields {
            for field in fields.iter().filter(|field| field.shape.keyword("readOnly").is_none_or(|flag| flag != true)) {
                let part = &content["encoding"][field.name];
                let mut schema = field_schema(field.shape, encoding, part, definitions.document);
                copy_style(&mut schema, part);
                self.add(field.name, Place::Body, schema, field.required);
            }
            // No name is empty, so this asks whether the body takes fields that it does not list.
            self.further =
                shape.member("").map(|further| match is_binary(further) && encoding == Encoding::Multipart {
                    true => file_input(),
                    false => Some(further.schema()).filter(|own| own.is_object()).cloned().unwrap_or(json!({})),
                });
            self.is_body_optional = request["required"] != true && fields.iter().any(|field| field.required);
        } else {
            let is_text =
                media_type.starts_with("text/") || media_type.contains("xml") || shape.types() == [JsonType::String];
            let mut whole = match encoding {
                _ if is_binary(shape) => file_input(),
                Encoding::Raw if is_text => json!({"type": "string"}),
                Encoding::Raw => file_input(),
                _ => schema.clone(),
            };
            describe(&mut whole, request);
            self.add("body", Place::WholeBody, whole, request["required"] == true);
        }
        Body { media_type: media_type.to_owned(), template: None, is_always_sent: of_fields && !self.is_body_optional }
    }
}
