//! The inputs and outputs of a skill, with the words for each and the form of its values.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};
use skillflow_plan::Step;
use skillflow_registry::{JsonType, Shape, is_secret_name, plain};
use skillflow_validator::Template;

use super::{Vocabulary, phrases};
use crate::words::{Label, Role, Token, Word, Words};

/// A longer part of a description explains its field, and is no name for it.
const LONGEST_NAME: usize = 4;
/// Words that a tester leaves off the end of a name: "2 comments" for `comment_count`, "assignee 5" for `assignee_id`.
const ENDINGS: [&str; 9] = ["id", "count", "number", "num", "no", "list", "url", "date", "日 期"];
const OPPOSITES: [[&str; 2]; 4] =
    [["public", "private"], ["enable", "disable"], ["active", "inactive"], ["visible", "hidden"]];

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form { Text, Email, Phone, Url, Secret, Date, Time, Number, Flag, Object, Any }

#[derive(Clone, Debug)]
pub(crate) struct Field {
    /// Its name, after the names of the objects that it is in.
    pub path: Vec<String>,
    /// The form of its value, or of each item if it is a list.
    pub form: Form,
    pub is_list: bool,
    pub is_required: bool,
    pub labels: Vec<Label>,
    /// The single words of its name and description, which name it only loosely.
    pub hints: Vec<Label>,
    pub choices: Vec<(Value, Vec<Label>)>,
    /// The word that makes a flag false, such as "public" for `private`.
    pub opposite: Option<Label>,
    pub entity: Option<String>,
    /// The keywords of its schema that decide what a value may be.
    pub schema: Value,
}

impl Vocabulary<'_> {
    /// The fields of an object, and those one level down. `nouns` name the object, so that "type" names a room's `roomType`.
    pub(super) fn fields(&self, fields: Vec<(Vec<String>, skillflow_registry::Field)>, nouns: &[Label]) -> Vec<Field> {
        let mut all = Vec::new();
        for (path, own) in fields {
            let outer = self.field(path.clone(), own.shape, own.required, nouns);
            let inner = own.shape.fields().into_iter().map(|inner| {
                self.field(
                    [&path[..], &[inner.name.to_owned()]].concat(),
                    inner.shape,
                    own.required && inner.required,
                    nouns,
                )
            });
            let is_base64 = outer.schema.get("x-base64").is_some();
            let inner: Vec<_> = inner.filter(|field| field.form != Form::Object && !is_base64).collect();
            all.push(Field { is_required: outer.is_required && inner.iter().all(|one| !one.is_required), ..outer });
            all.extend(inner);
        }
        all
    }

    pub(crate) fn field(&self, path: Vec<String>, shape: Shape, is_required: bool, nouns: &[Label]) -> Field {
        let name = path.last().map_or("", String::as_str);
        let (label, is_list) = (|text: &str| self.dictionary.label(text), shape.types().contains(&JsonType::Array));
        let (whole, value) = (label(name), if is_list { shape.item().unwrap_or(shape) } else { shape });
        let is_a_noun = |term: &Word| nouns.iter().flat_map(|noun| &noun.terms).any(|noun| noun.is(term));
        let without = |is_dropped: &dyn Fn(&Word) -> bool| Label {
            terms: whole.terms.iter().filter(|term| !is_dropped(term)).cloned().collect(),
            ..Label::default()
        };
        let described: Vec<_> =
            phrases(shape.description()).map(|text| label(text.trim_start_matches("是否"))).collect();
        let choices = self.choices(value);
        let shortened = |text: &Label| Label {
            terms: text.terms.iter().filter(|term| !ENDINGS.contains(&term.stem.as_str())).cloned().collect(),
            ..Label::default()
        };
        let mut labels = vec![whole.clone(), without(&is_a_noun), shortened(&whole)];
        labels.extend(shape.aliases().into_iter().map(label));
        let is_a_choice = |text: &Label| choices.iter().any(|(_, own)| own.iter().any(|own| own.terms == text.terms));
        labels.extend(described.iter().filter(|text| text.terms.len() <= LONGEST_NAME && !is_a_choice(text)).cloned());
        labels.extend(described.first().filter(|text| text.terms.len() == 2).map(shortened));
        labels.extend(name.strip_suffix("No").or(name.strip_suffix("_no")).map(|_| label("number")));
        // "The product" is no name for the product's id.
        labels.retain(|label| !label.terms.is_empty() && (*label == whole || !label.terms.iter().all(is_a_noun)));
        let terms = whole.terms.iter().chain(described.iter().take(2).flat_map(|text| &text.terms));
        let is_of_a_choice =
            |term: &Word| !whole.terms.contains(term) && choices.iter().any(|(_, own)| own[0].terms.contains(term));
        let terms = terms.filter(|term| !term.role.is_glue() && !is_a_noun(term) && !is_of_a_choice(term));
        let other =
            |pair: &[&str; 2]| Some(label(pair[1 - pair.iter().position(|word| label(word).terms == whole.terms)?]));
        let keywords = ["default", "example", "maxLength", "minLength", "pattern", "x-base64", "nullable"];
        let mut schema: Value =
            keywords.into_iter().filter_map(|key| Some((key, value.keyword(key)?.clone()))).collect();
        schema["nullable"] = (schema["nullable"] == true || shape.types().contains(&JsonType::Null)).into();
        Field {
            form: form(name, value),
            hints: terms.map(|term| Label { terms: vec![term.clone()], ..Label::default() }).collect(),
            opposite: OPPOSITES.iter().find_map(other),
            entity: shape.entity().map(str::to_owned),
            is_list,
            is_required,
            labels,
            choices,
            schema,
            path,
        }
    }

    /// Each value of an enum with its own words. A description may translate them, as in `KING-大床房，TWIN-双床房`.
    pub(super) fn choices(&self, shape: Shape) -> Vec<(Value, Vec<Label>)> {
        static GLOSS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"([[:word:]]+) ?[-=:： ] ?([\p{Han}（）]+)").expect("a valid pattern"));
        let glosses: Vec<_> = GLOSS.captures_iter(shape.description()).map(|found| found.extract::<2>().1).collect();
        let choice = |choice: skillflow_registry::Choice| {
            let text = plain(choice.value);
            let glossed = glosses.iter().filter(|[own, _]| *own == text).flat_map(|[_, gloss]| phrases(gloss));
            let words = [text.as_str()].into_iter().chain(phrases(choice.description)).chain(glossed);
            (choice.value.clone(), words.map(|text| self.dictionary.label(text)).collect())
        };
        shape.choices().into_iter().map(choice).collect()
    }
}

fn form(name: &str, shape: Shape) -> Form {
    let (types, lower) = (shape.types(), name.to_lowercase());
    let format = shape.keyword("format").and_then(Value::as_str).unwrap_or_default();
    match types.iter().find(|kind| **kind != JsonType::Null) {
        None => Form::Any,
        Some(JsonType::Boolean) => Form::Flag,
        Some(kind) if kind.is_numeric() => Form::Number,
        Some(kind) if !kind.is_scalar() => Form::Object,
        _ if format == "date-time" => Form::Time,
        _ if format == "date" || lower.ends_with("date") => Form::Date,
        _ if format == "email" || lower.ends_with("email") => Form::Email,
        _ if format == "uri" || lower.trim_end_matches('s').ends_with("url") => Form::Url,
        _ if lower.contains("phone") || lower.contains("mobile") => Form::Phone,
        _ if format == "password" || is_secret_name(name) => Form::Secret,
        _ => Form::Text,
    }
}

impl Field {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn is_free_text(&self) -> bool {
        matches!(self.form, Form::Text | Form::Any) && self.choices.is_empty()
    }

    pub fn is_a_state(&self) -> bool {
        ["status", "state"].iter().any(|word| self.name().to_lowercase().ends_with(word)) && !self.choices.is_empty()
    }

    /// Whether the field says how many things a step takes.
    pub fn is_a_quantity(&self) -> bool {
        self.form == Form::Number && ["quantity", "qty", "count"].contains(&self.name())
    }

    /// The value that the step gives this input.
    pub fn value_in<'s>(&self, step: &'s Step) -> Option<&'s Value> {
        self.path[1..].iter().try_fold(step.input(&self.path[0])?, |value, name| value.get(name))
    }

    /// Where the words say this number's unit, as in "6 hours". Only a unit from the field's name or description counts.
    pub fn unit_at(&self, words: &Words, at: usize) -> Option<Range<usize>> {
        if self.form != Form::Number {
            return None;
        }
        self.hints.iter().find_map(|hint| words.label_at(at, hint))
    }

    /// One item or the whole value as a plan writes it, if the token has this field's form.
    pub fn value_of(&self, token: &Token) -> Option<Value> {
        let choice = || self.choices.iter().find(|(_, labels)| labels.iter().any(|own| own.spelling == token.spelling));
        Some(match (self.form, token.role()) {
            _ if token.text.starts_with("$vars.") && !token.is_quoted => token.text.clone().into(),
            (_, Role::Null) => Value::Null,
            (Form::Flag | Form::Any, Role::Truth) => (token.word.number == 1).into(),
            (Form::Number | Form::Any, Role::Number) => token.value.clone(),
            (Form::Date, Role::Date) => json!({"$expr": format!("date({})", plain(&token.value))}),
            (Form::Time, Role::Date) => json!({"$expr": token.value}),
            (_, Role::Text) if !token.value.is_null() => token.value.clone(),
            (Form::Number | Form::Flag | Form::Object, _) | (_, Role::Date) => return None,
            _ => choice().map_or_else(|| Template::escape(&token.text).into(), |(value, _)| value.clone()),
        })
    }
}
