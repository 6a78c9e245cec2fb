//! Skills as a model reads them: an index of one line each, or in full with their inputs, outputs and refusals.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::{Catalogue, Effect, Field, JsonType, Shape, Skill, SkillSpec};

use super::shortened;
use crate::complete::is_cleaned_up;

const INDEX_CHARS: usize = 100;
/// An API's document may describe an operation at any length, and its start says the most.
const OPERATION_CHARS: usize = 500;
/// Any other description was written for the planner, and may list a database's tables.
const DESCRIPTION_CHARS: usize = 8_000;
const NOTE_CHARS: usize = 160;
const CHOICES_SHOWN: usize = 100;
/// How many objects deep a type is spelt out.
const DEPTH: usize = 3;

pub(in crate::model) fn index_line(catalogue: &Catalogue, spec: &SkillSpec) -> String {
    let summary = shortened(spec.description.lines().next().unwrap_or_default(), INDEX_CHARS);
    let phrases = if spec.phrases.is_empty() { String::new() } else { format!(" ({})", spec.phrases.join(", ")) };
    format!("{}: {summary}{phrases}\n", catalogue.canonical_name(spec))
}

/// The skills in full, and how many of them fit into `most_bytes`. A type that several share is written once.
pub(in crate::model) fn in_full(
    catalogue: &Catalogue,
    skills: &[&Arc<dyn Skill>],
    most_bytes: usize,
) -> (String, usize) {
    let mut sheet = Sheet { catalogue, skills: String::new(), types: String::new(), named: Vec::new() };
    let mut count = 0;
    for skill in skills {
        let lengths = (sheet.skills.len(), sheet.types.len());
        sheet.add(skill.as_ref());
        if count > 0 && sheet.skills.len() + sheet.types.len() > most_bytes {
            sheet.skills.truncate(lengths.0);
            sheet.types.truncate(lengths.1);
            break;
        }
        count += 1;
    }
    let types = if sheet.types.is_empty() { String::new() } else { format!("\n# Types\n{}", sheet.types) };
    (
        format!("# Skills\nA * marks a required input. Values of one <Kind> fit each other.\n{}{types}", sheet.skills),
        count,
    )
}

struct Sheet<'a> {
    catalogue: &'a Catalogue,
    skills: String,
    types: String,
    /// The types that have been written out.
    named: Vec<String>,
}

impl Sheet<'_> {
    fn add(&mut self, skill: &dyn Skill) {
        let spec = skill.spec();
        let effect = if spec.effect == Effect::Read { "read" } else { "write" };
        let operation = skill.operation().filter(|operation| *operation != spec.description).unwrap_or_default();
        let mut text =
            format!("\n## {} ({effect}) {operation}", self.catalogue.canonical_name(spec)).trim_end().to_owned();
        let most_chars = if skill.operation().is_some() { OPERATION_CHARS } else { DESCRIPTION_CHARS };
        let _ = writeln!(text, "\n{}", shortened(&spec.description, most_chars));
        for input in spec.inputs() {
            let required = if input.required && !spec.defaults.contains_key(input.name) { "*" } else { "" };
            let _ = writeln!(
                text,
                "- {}{required}: {}{}{}",
                input.name,
                self.kind(input.shape, 0),
                default(spec, &input),
                note(input.shape)
            );
        }
        let keys = spec.output().sources().into_iter().filter(|source| !source.path.is_empty());
        let keys: Vec<_> =
            keys.map(|source| format!("{} <{}>", source.path.join("."), entity(source.entity))).collect();
        let facts = [
            ("exactly one of", spec.one_of.join(", ")),
            ("output", self.kind(spec.output(), 0)),
            ("identified by", keys.join(", ")),
            ("refusals", spec.refusals.iter().map(u16::to_string).collect::<Vec<_>>().join(", ")),
            ("group", spec.group.clone().unwrap_or_default()),
            ("testers say", spec.phrases.join(", ")),
        ];
        for (name, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
            let _ = writeln!(text, "{name}: {fact}");
        }
        if let Some(success) = &spec.success {
            let _ = writeln!(text, "checked automatically: {} is {}", success.field, success.expected);
        }
        if is_cleaned_up(self.catalogue, skill) {
            text += "cleaned up automatically\n";
        }
        self.skills += &text;
    }

    fn kind(&mut self, shape: Shape, depth: usize) -> String {
        if shape.keyword("x-file").is_some() {
            return r#"a file, as {"text": "its content", "name": "a.txt"}"#.into();
        } else if shape.keyword("x-base64").is_some() {
            return r#"base64, written as {"text": "the plain content"}"#.into();
        }
        let (choices, types) = (shape.choices(), shape.types());
        let kind = if !choices.is_empty() {
            let described = |text: &str| {
                if text.is_empty() { String::new() } else { format!(" ({})", shortened(text, NOTE_CHARS)) }
            };
            let shown = choices
                .iter()
                .take(CHOICES_SHOWN)
                .map(|choice| format!("{}{}", choice.value, described(choice.description)));
            shown.collect::<Vec<_>>().join(" | ")
        } else if types.contains(&JsonType::Array) && depth <= DEPTH {
            // The depth grows only for a list of lists, which a schema can nest without end.
            let item = shape.item().unwrap_or(Shape::ANY);
            format!("[{}]", self.kind(item, depth + usize::from(item.types().contains(&JsonType::Array))))
        } else if !shape.fields().is_empty() {
            self.object(shape, depth)
        } else {
            let names: Vec<_> = types.iter().filter(|kind| **kind != JsonType::Null).map(|kind| kind.name()).collect();
            let format = shape.keyword("format").and_then(Value::as_str);
            match (names.as_slice(), format) {
                ([], _) => "any".into(),
                (["object"], _) => "{any fields}".into(),
                (["string"], Some(format)) => format!("string ({format})"),
                _ => names.join(" | "),
            }
        };
        shape.entity().map_or(kind.clone(), |name| format!("{kind} <{}>", entity(name)))
    }

    fn object(&mut self, shape: Shape, depth: usize) -> String {
        let name = shape.keyword("$ref").and_then(Value::as_str).and_then(|path| path.rsplit('/').next());
        match name {
            Some(name) if self.named.iter().any(|known| known == name) => return name.to_owned(),
            _ if depth >= DEPTH => return "object".into(),
            _ => self.named.extend(name.map(str::to_owned)),
        }
        let field = |field: &Field| {
            let required = if field.required { "*" } else { "" };
            format!("{}{required}: {}{}", field.name, self.kind(field.shape, depth + 1), note(field.shape))
        };
        let mut fields: Vec<_> = shape.fields().iter().map(field).collect();
        fields.extend(
            shape.keyword("additionalProperties").filter(|more| **more != false).map(|_| "any other fields".into()),
        );
        let written = format!("{{{}}}", fields.join(", "));
        let Some(name) = name else { return written };
        let _ = writeln!(self.types, "{name} = {written}");
        name.to_owned()
    }
}

/// An entity's name without the service's name before it.
fn entity(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn default(spec: &SkillSpec, input: &Field) -> String {
    match spec.defaults.get(input.name).or(input.shape.keyword("default")) {
        Some(_) if spec.is_secret_input(input.name) => ", with a default".into(),
        Some(value) => {
            let mut value = value.clone();
            skillflow_registry::Masker::default().mask(&mut value);
            format!(", default {value}")
        }
        None => String::new(),
    }
}

fn note(shape: Shape) -> String {
    let example =
        shape.keyword("example").filter(|example| example.is_string()).map(|example| format!(" e.g. {example}"));
    let text = shortened(&format!("{}{}", shape.description(), example.unwrap_or_default()), NOTE_CHARS);
    if text.is_empty() || !shape.fields().is_empty() { String::new() } else { format!(" ({text})") }
}
