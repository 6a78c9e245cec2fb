//! The schemas of every OpenAPI version as JSON Schema 2020-12, with one `$defs` for the whole document.

use std::collections::HashMap;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::{Map, Value, json};
use skillflow_registry::{JsonType, Shape};

use super::Document;
use super::names::members;
use super::names::unique;

/// Swagger 2.0 documents say it in prose. "May be" and examples do not count.
static SAYS_BASE64: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(^|^an? |^the |, |\(|must be |is )base-?64[ -]encoded").expect("a valid pattern")
});

// The keywords of JSON Schema 2020-12 that constrain a value, by what they hold.
const SCHEMAS_BY_NAME: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];
const LISTS_OF_SCHEMAS: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
const ONE_SCHEMA: [&str; 10] = [
    "items",
    "additionalProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
    "contains",
    "propertyNames",
    "not",
    "if",
    "then",
    "else",
];
const BOUNDS: [&str; 13] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
];

pub(super) struct Definitions<'a> {
    pub document: &'a Document,
    /// `{"$defs": …}`
    pub root: Value,
    /// The name that the document gives each definition. A key is kept to what a URI may hold.
    pub titles: HashMap<String, String>,
    /// References that could not be followed, each once, for the caller to take.
    pub unread: Vec<String>,
    keys: HashMap<String, Option<String>>,
    /// The definitions that are still to be converted, each with its key and its reference.
    open: Vec<(String, String, &'a Value)>,
}

impl<'a> Definitions<'a> {
    pub fn new(document: &'a Document) -> Self {
        let (titles, unread, keys, open) = Default::default();
        Self { document, root: json!({"$defs": {}}), titles, unread, keys, open }
    }

    pub fn shape<'s>(&'s self, schema: &'s Value) -> Shape<'s> {
        Shape::within(&self.root, schema)
    }

    /// The result is an object, and all that it refers to is in `root`.
    pub fn convert(&mut self, schema: &'a Value) -> Value {
        let converted = self.node(schema);
        // A loop, since a chain of references may be of any length.
        while let Some((key, reference, schema)) = self.open.pop() {
            let mut definition = self.node(schema);
            if schema.get("discriminator").is_some() && definition.get("anyOf").is_none() {
                // Validation passes over this keyword, because each subclass refers back to its base.
                let subclasses = self.subclasses(&reference, schema).into_iter().filter_map(|one| self.key(&one));
                definition["x-subclasses"] = subclasses.map(|key| json!({"$ref": format!("#/$defs/{key}")})).collect();
            }
            self.root["$defs"][key] = definition;
        }
        converted
    }

    /// The references of the schemas that extend `base` through `allOf`, or that its discriminator names.
    fn subclasses(&self, reference: &str, base: &Value) -> Vec<String> {
        let holder = reference.rsplit_once('/').map_or("", |(holder, _)| holder);
        let named = |name: &str| if name.contains('/') { name.to_owned() } else { format!("{holder}/{name}") };
        let mapped = members(&base["discriminator"]["mapping"]).filter_map(|(_, target)| target.as_str());
        let mut found: Vec<_> = std::iter::once(reference.to_owned()).chain(mapped.map(named)).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next).cloned() {
            let extends =
                |schema: &Value| schema["allOf"].as_array().into_iter().flatten().any(|part| part["$ref"] == parent);
            let all = self.document.target(holder).into_iter().flat_map(members);
            let children: Vec<_> = all
                .filter(|(_, schema)| extends(schema))
                .map(|(name, _)| named(name))
                .filter(|one| !found.contains(one))
                .collect();
            found.extend(children);
            next += 1;
        }
        found.split_off(1)
    }

    fn key(&mut self, reference: &str) -> Option<String> {
        if let Some(known) = self.keys.get(reference) {
            return known.clone();
        }
        let target = self.document.target(reference).map_err(|cause| self.unread.push(cause)).ok();
        let key = target.map(|target| {
            let title = percent_decode_str(reference.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
            let plain = title.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let key = unique(&plain, |key| !self.titles.contains_key(key));
            let title =
                if key == plain { title.replace(['.', '/'], "_") } else { format!("{title}{}", &key[plain.len()..]) };
            self.titles.insert(key.clone(), title);
            self.open.push((key.clone(), reference.to_owned(), target));
            key
        });
        self.keys.insert(reference.to_owned(), key.clone());
        key
    }

    /// Keeps every keyword that constrains or describes a value, where it has the form that it should.
    fn node(&mut self, schema: &'a Value) -> Value {
        if schema == false {
            return json!({"not": {}});
        }
        let mut out = Map::new();
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            let keyword = match (keyword.as_str(), value) {
                // These are the names in drafts 4 to 7.
                ("items", Value::Array(_)) => "prefixItems",
                ("additionalItems", _) if schema["items"].is_array() => "items",
                ("dependencies", Value::Object(members)) => {
                    for (name, member) in members {
                        let (keyword, member) = if member.is_array() {
                            ("dependentRequired", member.clone())
                        } else {
                            ("dependentSchemas", self.node(member))
                        };
                        out.entry(keyword).or_insert_with(|| json!({}))[name] = member;
                    }
                    continue;
                }
                (keyword, _) => keyword,
            };
            out.extend(self.keyword(keyword, value).map(|converted| (keyword.to_owned(), converted)));
        }
        mark(schema, &mut out);
        // Most schemas have none of these, and looking each up is much of the cost of an import.
        let is_dated = |keyword: &String| {
            keyword.starts_with("exclusive")
                || keyword.ends_with("nullable")
                || keyword == "discriminator"
                || keyword == "enum"
        };
        if !schema.as_object().is_some_and(|keywords| keywords.keys().any(is_dated)) {
            return out.into();
        }
        modernise(schema, &mut out);
        if schema["nullable"] == true || schema["x-nullable"] == true { nullable(out) } else { out.into() }
    }

    fn keyword(&mut self, keyword: &str, value: &'a Value) -> Option<Value> {
        let is_among = |names: &[&str]| names.contains(&keyword);
        match (keyword, value) {
            ("$ref", Value::String(reference)) => self.key(reference).map(|key| format!("#/$defs/{key}").into()),
            ("$dynamicRef", _) => {
                self.unread.push("`$dynamicRef` is not followed".into());
                None
            }
            ("type", _) => known_types(value),
            // Generators write this for an object that takes any field.
            ("properties", Value::Object(members)) if members.is_empty() => None,
            (_, Value::Object(members)) if is_among(&SCHEMAS_BY_NAME) => {
                Some(members.iter().map(|(name, member)| (name.as_str(), self.node(member))).collect())
            }
            (_, Value::Array(parts)) if is_among(&LISTS_OF_SCHEMAS) && !parts.is_empty() => {
                Some(parts.iter().map(|part| self.node(part)).collect())
            }
            (_, Value::Object(_)) if is_among(&ONE_SCHEMA) => Some(self.node(value)),
            (_, Value::Bool(_)) if is_among(&ONE_SCHEMA) => Some(value.clone()),
            (_, Value::Number(_)) if is_among(&BOUNDS) => Some(value.clone()),
            ("readOnly" | "writeOnly" | "uniqueItems", Value::Bool(_))
            | ("enum" | "required", Value::Array(_))
            | ("description" | "format" | "pattern", Value::String(_))
            | ("dependentRequired", Value::Object(_))
            | ("const" | "default", _) => Some(value.clone()),
            _ => None,
        }
    }
}

fn known_types(declared: &Value) -> Option<Value> {
    let is_known = |name: &Value| name.as_str().and_then(JsonType::parse).is_some();
    match declared {
        _ if declared == "file" => Some("string".into()),
        Value::Array(names) => (!names.is_empty() && names.iter().all(is_known)).then(|| declared.clone()),
        name => is_known(name).then(|| name.clone()),
    }
}

fn modernise(schema: &Value, out: &mut Map<String, Value>) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema[flag] == true {
            let limit = out.shift_remove(bound);
            out.extend(limit.map(|limit| (flag.to_owned(), limit)));
        }
    }
    // The discriminator tells the branches apart, so their schemas often do not.
    if schema.get("discriminator").is_some() && !out.contains_key("anyOf") {
        let branches = out.shift_remove("oneOf");
        out.extend(branches.map(|branches| ("anyOf".to_owned(), branches)));
    }
    // YAML reads the `1` of a list of texts as a number. How `1.10` was spelt is lost.
    match out.get_mut("enum").and_then(Value::as_array_mut) {
        _ if schema["type"] != "string" => {}
        Some(choices) if choices.iter().any(Value::is_f64) => drop(out.shift_remove("enum")),
        Some(choices) => {
            let unquoted = choices.iter_mut().filter(|choice| choice.is_number() || choice.is_boolean());
            unquoted.for_each(|choice| *choice = choice.to_string().into());
        }
        None => {}
    }
}

fn mark(schema: &Value, out: &mut Map<String, Value>) {
    let (format, description) = (&schema["format"], schema["description"].as_str().unwrap_or_default());
    let in_prose = schema["type"] == "string" && description.contains("64") && SAYS_BASE64.is_match(description);
    if format == "byte" || format == "base64" || schema["contentEncoding"] == "base64" || in_prose {
        out.insert("x-base64".into(), true.into());
    } else if schema["type"] == "file"
        || (schema.get("contentMediaType").is_some() && schema.get("contentSchema").is_none())
    {
        out.insert("format".into(), "binary".into());
    }
    if format == "password" {
        out.insert("x-secret".into(), true.into());
    }
}

fn nullable(mut out: Map<String, Value>) -> Value {
    if ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|keyword| out.contains_key(*keyword)) {
        let outer = ["description", "readOnly", "writeOnly"].map(|keyword| out.shift_remove_entry(keyword));
        let either = ("anyOf".to_owned(), json!([out, {"type": "null"}]));
        return outer.into_iter().flatten().chain([either]).collect();
    }
    if let Some(kind) = out.get_mut("type").filter(|kind| kind.is_string() && *kind != "null") {
        *kind = json!([kind.take(), "null"]);
    }
    if let Some(Value::Array(choices)) = out.get_mut("enum") {
        choices.extend((!choices.contains(&Value::Null)).then_some(Value::Null));
    }
    out.into()
}
