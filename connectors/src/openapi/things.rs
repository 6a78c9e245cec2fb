//! The kinds of object that a document's operations return, and the fields that identify them.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::Value;
use skillflow_registry::{EACH_ITEM, Field, HANDLES, JsonType, Shape, envelope_content, naming_metadata, open_content};

use super::names::singular;
use super::rpc::Procedure;
use super::schema::Definitions;
use crate::Endpoint;

const ENVELOPE_DEPTH: usize = 4;

pub(super) struct Thing<'a> {
    pub name: String,
    /// The key of the thing's schema in `$defs`.
    pub definition: Option<&'a str>,
    /// The thing's fields. If the document declares none, this is empty, and the thing is assumed to have an `id`.
    pub fields: Vec<Field<'a>>,
    /// The positions of the endpoints that return it.
    pub returned_by: Vec<usize>,
}

impl Thing<'_> {
    pub fn has_an_id(&self) -> bool {
        self.fields.is_empty() || field(&self.fields, "id").is_some()
    }
}

/// What one endpoint returns, and the way to it through lists and envelopes.
pub(super) struct Returned<'a> {
    pub thing: usize,
    pub path: Vec<&'a str>,
}

pub(super) fn find<'a>(
    endpoints: &'a [Endpoint],
    definitions: &'a Definitions,
) -> (Vec<Thing<'a>>, Vec<Option<Returned<'a>>>) {
    let unwrapped = |endpoint: &'a Endpoint| unwrap(definitions.shape(&endpoint.spec.outputs));
    let mut found: Vec<_> =
        endpoints.iter().map(unwrapped).enumerate().filter_map(|(at, one)| Some((at, one?))).collect();
    // Named schemas go first, so that an inlined copy of one takes its name.
    found.sort_by_key(|(_, (shape, ..))| definition_of(shape.schema(), definitions).is_none());

    let (mut things, mut returned) = (Vec::<Thing>::new(), endpoints.iter().map(|_| None).collect::<Vec<_>>());
    let (mut by_name, mut by_fields) = (HashMap::<String, usize>::new(), HashMap::new());
    for (at, (shape, fields, path)) in found {
        // One open schema stands for things of every kind, so only the path tells them apart.
        let definition = if fields.is_empty() { None } else { definition_of(shape.schema(), definitions) };
        let mut names: Vec<_> = fields.iter().map(|field| field.name).collect();
        names.sort_unstable();
        let name =
            definition.map_or_else(|| collection_name(&endpoints[at].path), |key| definitions.titles[key].clone());
        let alike = if definition.is_none() && names.len() > 2 { by_fields.get(&names) } else { None };
        // A procedure that is named for a thing may return something else, such as several lists.
        let has_a_field_of = |thing: &&usize| {
            let known = &things[**thing].fields;
            definition.is_some()
                || known.is_empty() == fields.is_empty()
                    && (known.is_empty() || known.iter().any(|own| names.contains(&own.name)))
        };
        let named = by_name.get(&name);
        if alike.is_none() && named.is_some_and(|thing| !has_a_field_of(&thing)) {
            continue;
        }
        let thing = alike.or(named).copied().unwrap_or(things.len());
        if thing == things.len() {
            by_name.insert(name.clone(), thing);
            things.push(Thing { name, definition, fields, returned_by: Vec::new() });
        }
        by_fields.entry(names).or_insert(thing);
        things[thing].returned_by.push(at);
        returned[at] = Some(Returned { thing, path });
    }
    (things, returned)
}

fn unwrap(mut shape: Shape<'_>) -> Option<(Shape<'_>, Vec<Field<'_>>, Vec<&str>)> {
    let mut path = Vec::new();
    for _ in 0..=ENVELOPE_DEPTH {
        if shape.keyword("items").is_some() {
            shape = shape.item()?;
            path.push(EACH_ITEM);
            continue;
        }
        let fields = shape.fields();
        if let Some(data) = open_content(&fields) {
            path.extend([data.name].into_iter().chain(data.shape.keyword("items").map(|_| EACH_ITEM)));
            return Some((data.shape, Vec::new(), path));
        }
        let Some(content) = envelope_content(&fields) else {
            return (!fields.is_empty()).then_some((shape, fields, path));
        };
        shape = content.shape;
        path.push(content.name);
    }
    None
}

/// Also through a wrapper that only adds a description or allows null.
fn definition_of<'a>(schema: &'a Value, definitions: &'a Definitions) -> Option<&'a str> {
    let sole = |keyword| {
        let mut parts = schema[keyword].as_array()?.iter().filter(|part| part["type"] != "null");
        let first = parts.next()?;
        parts.next().is_none().then_some(first)
    };
    match schema["$ref"].as_str().and_then(|reference| reference.strip_prefix("#/$defs/")) {
        Some(key) => {
            Some(definitions.root["$defs"][key]["$ref"].as_str().and_then(|to| to.rsplit('/').next()).unwrap_or(key))
        }
        None => definition_of(["allOf", "anyOf", "oneOf"].into_iter().find_map(sole)?, definitions),
    }
}

/// `Site` for `/sites/{id}`, and for `/sites.create`.
fn collection_name(path: &str) -> String {
    if let Some(noun) = Procedure::of(path).and_then(|own| own.sole_noun()) {
        return noun.to_upper_camel_case();
    }
    let collection = path.rsplit('/').find(|segment| !segment.is_empty() && !segment.contains('{')).unwrap_or("result");
    singular(collection).to_upper_camel_case()
}

fn field<'a>(fields: &[Field<'a>], snake_name: &str) -> Option<Field<'a>> {
    let letters = |name: &'_ str| {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect::<Vec<_>>()
    };
    let wanted = letters(snake_name);
    let exact = fields.iter().find(|field| field.name == snake_name);
    exact
        .or_else(|| {
            fields.iter().find(|field| {
                !wanted.is_empty() && field.name.len().abs_diff(snake_name.len()) < 4 && letters(field.name) == wanted
            })
        })
        .copied()
}

/// A parameter, as far as it tells which field it takes.
pub(super) struct Wanted {
    /// The name, in snake case.
    pub name: String,
    pub is_integer: bool,
}

impl Wanted {
    pub fn of(input: &Field) -> Self {
        Self { name: input.name.to_snake_case(), is_integer: input.shape.types() == [JsonType::Integer] }
    }

    pub fn is_id(&self) -> bool {
        self.name == "id" || self.name.ends_with("_id")
    }

    fn fits(&self, field: &Field) -> bool {
        let types = field.shape.types();
        let can_be = |kind: &JsonType| kind.is_numeric() || (!self.is_integer && *kind == JsonType::String);
        if types.is_empty() { field.shape.keyword("properties").is_none() } else { types.iter().any(can_be) }
    }

    fn first<'a>(&self, fields: &[Field<'a>], names: &[&str]) -> Option<&'a str> {
        names.iter().filter_map(|name| field(fields, name)).find(|field| self.fits(field)).map(|field| field.name)
    }

    /// The field of the parameter's own name; of an object there, its key.
    pub fn same_named<'a>(&self, fields: &[Field<'a>]) -> Option<Vec<&'a str>> {
        let Some(found) = field(fields, &self.name) else {
            return Some(vec!["metadata", self.first(&naming_metadata(fields), &[&self.name])?]);
        };
        if self.fits(&found) {
            Some(vec![found.name])
        } else {
            Some(vec![found.name, self.usual_key(&found.shape.fields())?])
        }
    }

    pub fn key<'a>(&self, fields: &[Field<'a>]) -> Option<Vec<&'a str>> {
        let (by_name, metadata) =
            (self.first(fields, &[&self.name, &format!("{}_name", self.name)]), naming_metadata(fields));
        if fields.is_empty() {
            return self.is_id().then(|| vec!["id"]);
        } else if by_name.is_none() && !metadata.is_empty() {
            let inner =
                self.first(&metadata, if self.is_id() || self.name == "uid" { &["id", "uid"] } else { &["name"] });
            return inner.map(|name| vec!["metadata", name]).or_else(|| Some(vec![self.usual_key(fields)?]));
        }
        by_name.or_else(|| self.usual_key(fields)).map(|name| vec![name]).or_else(|| self.same_named(fields))
    }

    fn usual_key<'a>(&self, fields: &[Field<'a>]) -> Option<&'a str> {
        let last_word = self.name.rsplit('_').next().unwrap_or_default();
        match last_word {
            "index" | "number" => self.first(fields, &["number", "index", "id"]),
            "username" => self.first(fields, &HANDLES[..2]).or_else(|| self.first(fields, &["name"])),
            _ if self.is_id() || self.is_integer => self.first(fields, &[last_word, "id"]),
            _ => {
                let ending = HANDLES.iter().copied().filter(|handle| last_word.ends_with(handle));
                let names: Vec<_> = [last_word].into_iter().chain(ending).chain(HANDLES).chain(["id"]).collect();
                self.first(fields, &names)
            }
        }
    }
}
