//! Writes the settings of inputs and outputs into a skill's schemas.

use serde_json::{Map, Value, json};
use skillflow_connectors::{Place, base64_input, file_input};
use skillflow_registry::{JsonType, SkillSpec, frames_a_request, schema_mistake};

use super::settings::FieldSettings;
use super::{Draft, SkillSettings};
use crate::formula::did_you_mean;

/// What says where an input goes and what it means, which a new type leaves as it is.
const KEPT: [&str; 9] =
    ["description", "x-content-type", "x-in", "x-name", "x-style", "x-explode", "x-entity", "x-aliases", "x-secret"];

pub(super) fn has_input(spec: &SkillSpec, name: &str) -> bool {
    spec.inputs["properties"].get(name).is_some()
}

pub(crate) fn put_field(object: &mut Value, name: &str, schema: Value, required: Option<bool>) {
    object["properties"][name] = schema;
    required.inspect(|required| set_required(object, name, *required));
}

pub(super) fn set_required(object: &mut Value, name: &str, required: bool) {
    let others = object["required"].as_array().into_iter().flatten().filter(|other| *other != name).cloned();
    object["required"] = others.chain(required.then(|| name.into())).collect();
}

pub(super) fn correct_input(draft: &mut Draft, name: &str, input: &FieldSettings, key: &str) -> Result<(), String> {
    let old = draft.spec().inputs["properties"].get(name).cloned();
    match draft {
        Draft::Function(_) if old.is_none() => return Err(format!("`{key}` is no parameter of the Rust function")),
        Draft::Endpoint(_) => {}
        _ if input.is_only_for_requests() => {
            return Err(format!(
                "`{key}` cannot have `in`, `name`, `base64` or be a file: only a request's inputs can"
            ));
        }
        _ => {}
    }
    let (spec, required) = (draft.spec_mut(), input.required.or(old.is_none().then_some(true)));
    let schema = corrected(old.unwrap_or_default(), input, key)?;
    if schema["x-in"] == json!(Place::Header) && frames_a_request(schema["x-name"].as_str().unwrap_or(name)) {
        return Err(format!("`{key}` would decide where the request goes or ends; remove it"));
    }
    put_field(&mut spec.inputs, name, schema, required);
    spec.defaults.extend(input.default.clone().map(|default| (name.to_owned(), default)));
    Ok(())
}

pub(super) fn correct_outputs(spec: &mut SkillSpec, settings: &SkillSettings, key: &str) -> Result<(), String> {
    if let Some(schema) = &settings.output {
        spec.outputs = usable(schema.clone().into(), &format!("{key}.output"))?;
    }
    for (name, written) in &settings.outputs {
        let key = format!("{key}.outputs.{name}");
        let output = FieldSettings::read(written, &key)?;
        if output.is_only_for_inputs() {
            return Err(format!("`{key}` has a key that only an input can have"));
        }
        let path: Vec<_> = name.split('.').map(str::to_owned).collect();
        let only_entity = output.entity.is_some() && written.as_object().is_some_and(|keys| keys.len() == 1);
        if path.len() > 1 && !only_entity {
            return Err(format!(
                r#"`{key}` is inside another field, so it can have only `entity`; to give its type, write {} = {{ type = "object", properties.{} = "string" }}"#,
                format_args!("outputs.{}", path[0]),
                path[1]
            ));
        }
        let old =
            spec.output().fields().iter().find(|field| field.name == name).map(|field| field.shape.schema().clone());
        if path.len() == 1 && !(only_entity && old.is_some()) {
            if old.is_none() && output.kind.is_none() && !settings.declares() {
                let near = did_you_mean(name, spec.output().fields().iter().map(|field| field.name));
                return Err(format!(
                    "`{key}` is no field of the output{}",
                    if near.is_empty() { "; to add it, give it a `type`" } else { &near }
                ));
            }
            own_output(spec);
            let required = output.required.or((old.is_none() && settings.declares()).then_some(true));
            put_field(&mut spec.outputs, name, corrected(old.unwrap_or_default(), &output, &key)?, required);
        } else {
            spec.offer(&path, output.entity).ok_or_else(|| format!("`{key}` is no field of the output"))?;
        }
    }
    Ok(())
}

/// Gives the skill its own copy of a schema that others share.
fn own_output(spec: &mut SkillSpec) {
    let shared = spec.outputs["$ref"].as_str().and_then(|to| spec.definitions.as_ref()?.pointer(to.strip_prefix('#')?));
    let mut own = spec.outputs.as_object().cloned().unwrap_or_default();
    if let Some(Value::Object(shared)) = shared {
        own.shift_remove("$ref");
        own = shared.clone().into_iter().chain(own).collect();
    }
    if own.is_empty() {
        own.insert("type".into(), "object".into());
    }
    spec.outputs = own.into();
}

fn corrected(old: Value, field: &FieldSettings, key: &str) -> Result<Value, String> {
    let mut schema = if let Value::Object(old) = old { old } else { Map::new() };
    let retyped = match (&field.kind, field.base64) {
        (_, Some(true)) => Some(base64_input()),
        (Some(kind), _) if kind == "file" => Some(file_input()),
        (Some(kind), _) => Some(of_type(kind, key)?),
        (None, Some(false)) => Some(json!({"type": "string"})),
        (None, None) => None,
    };
    if let Some(Value::Object(retyped)) = retyped {
        schema.retain(|keyword, _| KEPT.contains(&keyword.as_str()));
        schema.extend(retyped);
    }
    if let Some(choices) = &field.choices {
        // What the document lists, directly or behind a reference, gives way.
        schema.retain(|keyword, _| KEPT.contains(&keyword.as_str()) || (keyword == "type" && choices.is_array()));
        schema.extend([listed(choices)
            .ok_or_else(|| format!("`{key}.enum` must be a list, or a table of values and their words"))?]);
    }
    let items = field.items.as_ref().map(|items| nested(items, key)).transpose()?;
    let properties = field.properties.as_ref().map(|properties| {
        let members = properties.as_object().ok_or_else(|| format!("`{key}.properties` must be a table"))?;
        members
            .iter()
            .map(|(name, member)| Ok((name.as_str(), nested(member, key)?)))
            .collect::<Result<Value, String>>()
    });
    let given = [
        ("items", items),
        ("properties", properties.transpose()?),
        ("description", field.description.clone().map(Value::from)),
        ("x-entity", field.entity.as_ref().map(|name| if name.is_empty() { json!({}) } else { json!({"name": name}) })),
        ("x-secret", field.secret.filter(|secret| *secret).map(Value::from)),
        ("x-aliases", field.aliases.clone().map(Value::from)),
        ("x-in", field.place.map(|place| json!(place))),
        ("x-name", field.name.clone().map(Value::from)),
    ];
    schema.extend(given.into_iter().filter_map(|(keyword, value)| Some((keyword.to_owned(), value?))));
    Ok(schema.into())
}

fn listed(choices: &Value) -> Option<(String, Value)> {
    let described = |(value, words): (&String, &Value)| Some(json!({"const": value, "description": words.as_str()?}));
    match choices {
        Value::Array(values) if !values.is_empty() => Some(("enum".into(), choices.clone())),
        Value::Object(words) if !words.is_empty() => {
            Some(("oneOf".into(), words.iter().map(described).collect::<Option<_>>()?))
        }
        _ => None,
    }
}

fn of_type(kind: &Value, key: &str) -> Result<Value, String> {
    let names = kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice);
    match kind {
        _ if kind == "any" => Ok(json!({})),
        _ if !names.is_empty() && names.iter().all(|name| name.as_str().and_then(JsonType::parse).is_some()) => {
            Ok(json!({"type": kind}))
        }
        _ => Err(format!(
            "the type of `{key}` must be string, integer, number, boolean, array, object, null, file or any"
        )),
    }
}

/// A type's name, or a JSON Schema.
fn nested(written: &Value, key: &str) -> Result<Value, String> {
    match written {
        Value::Object(_) => usable(written.clone(), key),
        _ if written == "file" => Ok(file_input()),
        kind => of_type(kind, key),
    }
}

pub(super) fn usable(schema: Value, key: &str) -> Result<Value, String> {
    schema_mistake(&schema).map_or(Ok(schema), |mistake| Err(format!("`{key}` is not a JSON Schema: {mistake}")))
}
