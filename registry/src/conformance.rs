//! Whether a value is what its schema says.

use std::sync::{LazyLock, OnceLock};

use jsonschema::{Draft, Validator};
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

use crate::SkillSpec;

const BREAKS_SHOWN: usize = 3;

/// One schema of a skill, compiled on first use: a run calls few of a document's operations.
#[derive(Default)]
pub struct Conformance(OnceLock<Result<Compiled, String>>);

struct Compiled {
    validator: Validator,
    /// The patterns that were left out because they are no regular expressions, so that the rest is still checked.
    unusable: Vec<String>,
}

impl Conformance {
    /// How `value` departs from `schema`, which is the same on every call. No value is quoted: it may be a secret.
    pub fn breaks(&self, spec: &SkillSpec, schema: &Value, value: &Value, checks_formats: bool) -> Option<String> {
        let compiled = self.0.get_or_init(|| {
            let (mut schema, mut unusable) = (spec.standalone(schema), Vec::new());
            excuse_write_only(&mut schema);
            if checks_formats {
                spell_out_formats(&mut schema);
            }
            let validator = compile(&schema, checks_formats).or_else(|_| {
                mend_patterns(&mut schema, &mut unusable);
                compile(&schema, checks_formats)
            });
            validator.map(|validator| Compiled { validator, unusable })
        });
        let Compiled { validator, unusable } = match compiled {
            Ok(compiled) => compiled,
            Err(mistake) => return Some(format!("the schema cannot be used: {mistake}")),
        };
        described(validator, unusable, value)
    }
}

/// How `value` departs from a schema that a plan has. Its formats are checked, and its `$schema` may name any draft.
pub fn schema_breaks(schema: &Value, value: &Value) -> Result<Option<String>, String> {
    let (mut schema, options) =
        (schema.clone(), jsonschema::options().should_validate_formats(true).should_ignore_unknown_formats(false));
    spell_out_formats(&mut schema);
    let of_openapi = ["int32", "int64", "float", "double", "byte", "binary", "password"];
    let options = of_openapi.into_iter().fold(options, |options, name| options.with_format(name, |_| true));
    // The library's message for an unknown format goes on to advise a setting that plans do not have.
    let validator = options
        .build(&schema)
        .map_err(|error| error.to_string().split(". Adjust").next().unwrap_or_default().to_owned())?;
    Ok(described(&validator, &[], value))
}

fn described(validator: &Validator, unusable: &[String], value: &Value) -> Option<String> {
    if unusable.is_empty() && validator.is_valid(value) {
        return None;
    }
    let mut errors = validator.iter_errors(value);
    let shown = errors.by_ref().take(BREAKS_SHOWN).map(|error| {
        let place = error.instance_path().to_string();
        let subject = if place.is_empty() { "it".into() } else { format!("`{}`", place[1..].replace('/', ".")) };
        let null = if error.instance().is_null() { " (null)" } else { "" };
        match error.masked_with(format!("{subject}{null}")).to_string() {
            message if place.is_empty() || message.contains(&subject) => message,
            message => format!("in {subject}, {message}"),
        }
    });
    let unchecked = unusable.iter().map(|pattern| format!("its pattern {pattern} is no regular expression"));
    let shown = shown.chain(unchecked).collect::<Vec<_>>().join("; ");
    match errors.count() {
        0 => Some(shown).filter(|shown| !shown.is_empty()),
        more => Some(format!("{shown}; and {more} more")),
    }
}

/// Why `schema` is not a JSON Schema.
pub fn schema_mistake(schema: &Value) -> Option<String> {
    let (mut schema, mut unusable) = (schema.clone(), Vec::new());
    mend_patterns(&mut schema, &mut unusable);
    compile(&schema, false).err().or_else(|| Some(format!("{} is no regular expression", unusable.first()?)))
}

fn compile(schema: &Value, checks_formats: bool) -> Result<Validator, String> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).should_validate_formats(checks_formats);
    options.build(schema).map_err(|error| error.to_string())
}

/// Rewrites the patterns that only a browser's forgiving syntax takes, and moves those that stay broken into `unusable`.
fn mend_patterns(schema: &mut Value, unusable: &mut Vec<String>) {
    let is_usable = |pattern: &str| compile(&json!({"pattern": pattern}), false).is_ok();
    let mut mended = |pattern: &str| {
        let usable = [pattern.to_owned(), without_leniency(pattern)].into_iter().find(|one| is_usable(one));
        unusable.extend(usable.is_none().then(|| Value::from(pattern).to_string()));
        usable.unwrap_or_default()
    };
    if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
        *pattern = mended(pattern);
    }
    if let Some(Value::Object(members)) = schema.get_mut("patternProperties") {
        *members = std::mem::take(members).into_iter().map(|(pattern, member)| (mended(&pattern), member)).collect();
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| mend_patterns(item, unusable)),
        _ => schema
            .as_object_mut()
            .into_iter()
            .flat_map(Map::values_mut)
            .for_each(|inner| mend_patterns(inner, unusable)),
    }
}

/// In a browser, the dash in `[\w-.]`, a `[` in a class and a brace that counts nothing are plain characters.
fn without_leniency(pattern: &str) -> String {
    static PARTS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"\\[pPu]\{[^}]*\}|\\.|\{[0-9]+,?[0-9]*\}|(?<brace>[{}])|\[(?<class>(?:\\.|[^\]\\])*)\]",
            r"-?\\[wdsWDS]-?|\\.|[\[&]",
        ]
        .map(|text| Regex::new(text).expect("a valid pattern"))
    });
    let in_class = |found: &Captures| match &found[0] {
        plain @ ("[" | "&") => format!("\\{plain}"),
        escape if escape.len() > 2 => escape.replace('-', "\\-"),
        escape => escape.to_owned(),
    };
    let part = |found: &Captures| match (found.name("brace"), found.name("class")) {
        (Some(brace), _) => format!("\\{}", brace.as_str()),
        (_, Some(class)) => format!("[{}]", PARTS[1].replace_all(class.as_str(), in_class)),
        _ => found[0].to_owned(),
    };
    PARTS[0].replace_all(pattern, part).into_owned()
}

/// Adds what OpenAPI's own formats mean, because JSON Schema does not know them.
fn spell_out_formats(schema: &mut Value) {
    let meaning = match schema["format"].as_str() {
        Some("int32") => json!({"minimum": i32::MIN, "maximum": i32::MAX}),
        Some("byte") => json!({"pattern": "^[A-Za-z0-9+/_\\s-]*={0,2}\\s*$"}),
        _ => json!({}),
    };
    match schema {
        Value::Array(items) => items.iter_mut().for_each(spell_out_formats),
        Value::Object(keywords) => {
            keywords.values_mut().for_each(spell_out_formats);
            for (name, value) in meaning.as_object().into_iter().flatten() {
                keywords.entry(name).or_insert(value.clone());
            }
        }
        _ => {}
    }
}

/// A `writeOnly` property is required of requests alone.
fn excuse_write_only(schema: &mut Value) {
    let sent_only = schema["properties"].as_object().into_iter().flatten().filter(|(_, one)| one["writeOnly"] == true);
    let sent_only: Vec<_> = sent_only.map(|(name, _)| Value::from(name.as_str())).collect();
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| !sent_only.contains(name));
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(excuse_write_only),
        _ => schema.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(excuse_write_only),
    }
}
