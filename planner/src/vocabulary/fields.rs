//! The words for a skill's inputs and outputs, and for their values.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use serde_json::{Value, json};
use skillflow_registry::{Field, JsonType, Shape, envelope_content};
use skillflow_validator::{Path, Template, plain};

use super::{SkillWords, ThingId, Vocabulary, segments};
use crate::text::{Dictionary, Key, Label, Marks, Role, Said, Token, is_han, positions, sense};

/// For each term of a field's name that is not said.
const UNSAID: f32 = 0.3;
/// Alone, these say little of which field is meant.
const VAGUE: [Key; 7] = [sense::ID, sense::NAME, sense::DATE, sense::NUMBER, sense::TYPE, sense::COUNT, sense::URL];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Text,
    Integer,
    Decimal,
    Flag,
    Object,
    Any,
}

#[derive(Clone, Default)]
pub(crate) struct FieldWords {
    /// Its name and aliases, and its description in Chinese, which has no name of its own.
    pub names: Vec<Label>,
    pub description: Vec<Label>,
    pub omit: Vec<Label>,
    pub choices: Vec<(Value, Vec<Label>)>,
}

/// An input, or a field of an input that is an object.
#[derive(Clone)]
pub(crate) struct Slot<'a> {
    pub within: Option<&'a str>,
    pub field: Field<'a>,
    /// Of its items, if it is a list.
    pub kind: Kind,
    pub is_list: bool,
    pub words: Arc<FieldWords>,
    pub entity: Option<&'a str>,
    /// The thing that it identifies, where a step can make or find one.
    pub thing: Option<ThingId>,
}

pub(crate) struct Output<'a> {
    pub field: Field<'a>,
    pub path: Path,
    pub kind: Kind,
    pub is_list: bool,
    pub words: Arc<FieldWords>,
    /// The position of the list or the object that it is in.
    pub within: Option<usize>,
    /// Whether it is the list that the skill is there to give.
    pub is_content: bool,
}

impl Output<'_> {
    /// The `free` tokens that name it closely.
    pub fn named(&self, tokens: &[Token], free: Marks) -> Option<Said> {
        self.words.named(tokens, free).filter(|said| said.cost < 0.25)
    }
}

/// Fields of one name and description recur throughout a catalogue.
pub(super) type Cache<'a> = HashMap<(&'a str, &'a str), Arc<FieldWords>>;

impl FieldWords {
    fn shared<'a>(field: &Field<'a>, dictionary: &Dictionary, cache: &mut Cache<'a>) -> Arc<Self> {
        let adds_words = |key: &String| {
            ["enum", "const", "$ref", "items", "x-aliases", "x-omit-phrases"].contains(&key.as_str())
                || key.ends_with("Of")
        };
        let build = || Arc::new(Self::new(field, dictionary));
        match field.shape.schema().as_object() {
            Some(keywords) if !keywords.keys().any(adds_words) => {
                Arc::clone(cache.entry((field.name, field.shape.description())).or_insert_with(build))
            }
            _ => build(),
        }
    }

    fn new(field: &Field, dictionary: &Dictionary) -> Self {
        let shape = field.shape;
        let mut names = Vec::new();
        for name in [field.name].into_iter().chain(shape.aliases()) {
            names.extend([Label::of_name(name, dictionary), Label::of_identifier(name)]);
        }
        let choices = choices(shape, dictionary);
        let is_about_a_choice = |part: &str| choices.iter().any(|(value, _)| part.contains(&plain(value)));
        let parts = segments(shape.description()).take_while(|part| !is_about_a_choice(part)).take(6);
        let (chinese, english): (Vec<_>, Vec<_>) = parts.partition(|part| part.contains(is_han));
        names.extend(chinese.iter().map(|part| Label::of_name(part, dictionary)));
        let labels = |texts: Vec<&str>| texts.iter().map(|text| Label::of_text(text, dictionary)).collect();
        Self {
            names,
            description: labels(english.into_iter().take(2).collect()),
            omit: labels(shape.omit_phrases()),
            choices,
        }
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        self.names.iter().chain(&self.omit).chain(self.choices.iter().flat_map(|(_, labels)| labels))
    }

    pub fn is(&self, sense: Key) -> bool {
        self.names.iter().any(|name| name.has(sense))
    }

    /// How well the tokens around `at` name the field, in full or in part.
    pub fn named_at(&self, tokens: &[Token], at: usize, free: Marks) -> Option<Said> {
        let by = |label: &Label, unsaid: f32| {
            let (own, cost) =
                label.terms.iter().enumerate().find_map(|(own, term)| Some((own, term.said_by(&tokens[at])?)))?;
            let reach = label.terms.len() - 1;
            let near = free & (((1 as Marks) << (2 * reach + 1).min(60)) - 1) << at.saturating_sub(reach);
            let (mut said, mut is_telling) =
                (Said { marks: 1 << at, cost }, !VAGUE.iter().any(|key| label.terms[own].is(*key)));
            for term in label.terms.iter().enumerate().filter(|(other, _)| *other != own).map(|(_, term)| term) {
                match term
                    .find(tokens, near & !said.marks)
                    .filter(|(found, _)| tokens[*found].clause == tokens[at].clause)
                {
                    Some((found, cost)) => {
                        (said, is_telling) =
                            (Said { marks: said.marks | 1 << found, cost: said.cost + cost / 2.0 }, true)
                    }
                    None if term.role == Role::Soft || term.role == Role::Verb => said.cost += 0.05,
                    None => said.cost += if VAGUE.iter().any(|key| term.is(*key)) { unsaid / 2.0 } else { unsaid },
                }
            }
            said.cost += if is_telling || reach == 0 { 0.0 } else { 0.1 };
            (tokens[at].role() != Role::Soft || reach == 0 || said.marks.count_ones() > 1).then_some(said)
        };
        // Past its first words, a description may say anything.
        let starts_with_it = |label: &&Label| {
            label
                .terms
                .iter()
                .take(if label.terms.len() > 3 { 1 } else { 3 })
                .any(|term| term.role == Role::Word && term.said_by(&tokens[at]).is_some_and(|cost| cost < 0.2))
        };
        let described = self
            .description
            .iter()
            .filter(starts_with_it)
            .filter_map(|label| by(label, 0.25).map(|said| Said { cost: said.cost + 0.2, ..said }));
        let worth = |said: &Said| said.cost - 0.2 * said.marks.count_ones() as f32;
        self.names
            .iter()
            .filter_map(|label| by(label, UNSAID))
            .chain(described)
            .filter(|said| said.cost < 1.0)
            .min_by(|left, right| worth(left).total_cmp(&worth(right)))
    }

    /// Where the `free` tokens name the field best.
    pub fn named(&self, tokens: &[Token], free: Marks) -> Option<Said> {
        let worth = |said: &Said| said.cost - 0.2 * said.marks.count_ones() as f32;
        positions(free)
            .filter_map(|at| self.named_at(tokens, at, free))
            .min_by(|left, right| worth(left).total_cmp(&worth(right)))
    }

    /// The values of its enum that the `free` tokens say.
    pub fn chosen<'w>(&'w self, tokens: &[Token], free: Marks) -> impl Iterator<Item = (&'w Value, Said)> {
        self.choices.iter().flat_map(move |(value, labels)| {
            let is_spelt = move |at: &usize| match value {
                Value::String(text) => tokens[*at].text.eq_ignore_ascii_case(text),
                _ => false,
            };
            let spelt = positions(free).find(is_spelt).map(|at| Said { marks: 1 << at, cost: 0.0 });
            labels.iter().filter_map(move |label| label.whole(tokens, free)).chain(spelt).map(move |said| (value, said))
        })
    }
}

fn choices(shape: Shape, dictionary: &Dictionary) -> Vec<(Value, Vec<Label>)> {
    let values = shape.keyword("items").and(shape.item()).unwrap_or(shape).choices();
    let spellings: Vec<_> = values.iter().map(|choice| plain(choice.value)).collect();
    let words = |choice: &skillflow_registry::Choice| {
        let explained = explanation(shape.description(), &plain(choice.value), &spellings);
        let mut labels: Vec<_> = segments(choice.description)
            .chain(segments(explained))
            .map(|text| Label::of_name(text, dictionary))
            .collect();
        if let Some(name) = choice.value.as_str() {
            labels.extend([Label::of_name(name, dictionary), Label::of_identifier(name)]);
        }
        (choice.value.clone(), labels)
    };
    values.iter().map(words).collect()
}

/// What "A: this; B: that" or "1-这 2-那" says of one value.
fn explanation<'d>(description: &'d str, value: &str, values: &[String]) -> &'d str {
    let place = |text: &str, value: &str| {
        let is_inside = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let mut found = text.match_indices(value).map(|(at, _)| at);
        found.find(|&at| !text[..at].ends_with(is_inside) && !text[at + value.len()..].starts_with(is_inside))
    };
    let rest = place(description, value).map_or("", |at| &description[at + value.len()..]);
    let marked = rest.trim_start_matches([' ', '`', '\'', '"']);
    let text = marked.trim_start_matches([' ', '-', ':', '：', '=', '(', '（', '—']);
    let next = values
        .iter()
        .filter_map(|other| place(text, other))
        .chain(text.find([',', '，', ';', '；', '\n', '。', '.']))
        .min();
    if text.len() < marked.len() || text.starts_with(is_han) { &text[..next.unwrap_or(text.len())] } else { "" }
}

fn kind_of(shape: Shape) -> (Kind, bool) {
    let types = shape.types();
    let kind = match types.iter().find(|kind| **kind != JsonType::Null) {
        Some(JsonType::Array) => {
            return (
                kind_of(shape.item().filter(|item| item.keyword("items").is_none()).unwrap_or(Shape::ANY)).0,
                true,
            );
        }
        _ if types.contains(&JsonType::String) => Kind::Text,
        Some(JsonType::Integer) => Kind::Integer,
        Some(JsonType::Number) => Kind::Decimal,
        Some(JsonType::Boolean) => Kind::Flag,
        None if shape.keyword("properties").is_none() => Kind::Any,
        _ => Kind::Object,
    };
    (kind, false)
}

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal)
    }

    /// `text` as a value of this kind, if it can be one. Digits stay text where text is wanted.
    pub fn value(self, text: &str) -> Option<Value> {
        // An integer past 64 bits would be read as a float and lose digits.
        let is_exact =
            |value: &Value| if value.is_f64() { text.contains('.') } else { value.is_number() || value.is_boolean() };
        let parsed = || serde_json::from_str(text).ok().filter(is_exact);
        match self {
            _ if text.starts_with("$vars.") => Some(text.into()),
            Self::Text => Some(Template::escape(text).into()),
            Self::Integer => parsed().filter(|value| value.is_i64() || value.is_u64()),
            Self::Decimal => parsed().filter(Value::is_number),
            Self::Flag => parsed().filter(Value::is_boolean),
            Self::Any => parsed().or_else(|| Self::Text.value(text)),
            Self::Object => None,
        }
    }
}

impl<'a> Slot<'a> {
    pub fn all(inputs: Vec<Field<'a>>, dictionary: &Dictionary, cache: &mut Cache<'a>) -> Vec<Self> {
        let mut slot = |field: Field<'a>, within| {
            let (kind, is_list) = kind_of(field.shape);
            let words = FieldWords::shared(&field, dictionary, cache);
            Self { within, field, kind, is_list, words, entity: field.shape.entity(), thing: None }
        };
        let mut slots = Vec::new();
        for input in inputs {
            let own = slot(input, None);
            let inner = if own.kind == Kind::Object && !own.is_list && input.required {
                input.shape.fields()
            } else {
                Vec::new()
            };
            slots.extend(inner.is_empty().then_some(own));
            slots.extend(inner.into_iter().map(|field| slot(field, Some(input.name))));
        }
        slots
    }

    /// As a question or a model names it.
    pub fn name(&self) -> String {
        self.within.map_or(self.field.name.to_owned(), |object| format!("{object}.{}", self.field.name))
    }

    pub fn is_free_text(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Any) && self.words.choices.is_empty() && self.thing.is_none()
    }

    pub fn has_format(&self, format: &str) -> bool {
        self.field.shape.keyword("format").and_then(Value::as_str).is_some_and(|own| own.starts_with(format))
    }

    /// `text` as its value, or as one of its items.
    pub fn value(&self, text: &str) -> Option<Value> {
        let shape = self.field.shape;
        if !self.words.choices.is_empty() {
            let spelt =
                self.words.choices.iter().map(|(value, _)| value).find(|value| plain(value).eq_ignore_ascii_case(text));
            return spelt.cloned();
        }
        match self.kind {
            // A server may take plain text for base64, and store other bytes.
            Kind::Text if shape.keyword("x-base64").is_some() => Some(json!({"text": Kind::Text.value(text)?})),
            Kind::Text if self.entity.is_some() && shape.types().contains(&JsonType::Integer) => Kind::Any.value(text),
            Kind::Object => {
                let object = if self.is_list { shape.item()? } else { shape };
                object
                    .fields()
                    .iter()
                    .any(|field| field.name == "name")
                    .then(|| json!({"name": Template::escape(text)}))
            }
            kind => kind.value(text),
        }
    }
}

/// The fields of the output, seen through an envelope, and those of the lists and objects among them.
pub(super) fn outputs<'a>(vocabulary: &Vocabulary<'a>, skill: &SkillWords<'a>) -> Vec<Output<'a>> {
    let output = |field: Field<'a>, path: Path, within, is_content| {
        let (kind, is_list) = kind_of(field.shape);
        let mut words = FieldWords::shared(
            &field,
            &vocabulary.dictionary,
            &mut vocabulary.known_fields.lock().unwrap_or_else(PoisonError::into_inner),
        );
        let known = skill.returns.and_then(|thing| vocabulary[thing].choices.get(field.name));
        if let Some(choices) = known.filter(|_| words.choices.is_empty() && kind == Kind::Text) {
            Arc::make_mut(&mut words).choices = choices.clone();
        }
        Output { field, path, kind, is_list, words, within, is_content }
    };
    let (whole, mut outputs) = (skill.spec.output(), Vec::new());
    if kind_of(whole).1 {
        outputs.push(output(Field { name: "", shape: whole, required: true }, Path::root(), None, true));
    }
    let (outer, fields) = (whole.fields(), skill.spec.output_fields());
    let content = envelope_content(&outer).map(|content| content.name);
    let is_only_list = |own: &Field| {
        skill.spec.effect == skillflow_registry::Effect::Read && fields.len() == 1 && kind_of(own.shape).1
    };
    for (path, field) in &fields {
        let names: Vec<_> = path
            .strip_suffix(field.name)
            .and_then(|holder| holder.strip_suffix('.'))
            .into_iter()
            .chain([field.name])
            .collect();
        let is_content = content == Some(field.name) && names.len() == 1 || is_only_list(field);
        if !is_content || kind_of(field.shape).1 {
            outputs.push(output(*field, Path::of(&names), None, is_content));
        }
    }
    for at in 0..outputs.len() {
        let (holder, is_list) = (outputs[at].field.shape, outputs[at].is_list);
        let inner = if outputs[at].kind == Kind::Object {
            holder.item().filter(|_| is_list).unwrap_or(holder).fields()
        } else {
            Vec::new()
        };
        let path = if is_list { outputs[at].path.clone().every_item() } else { outputs[at].path.clone() };
        let scalars = inner.into_iter().filter(|field| !matches!(kind_of(field.shape), (Kind::Object, _) | (_, true)));
        outputs.extend(
            scalars.map(|field| output(field, path.clone().join(field.name), Some(at), false)).collect::<Vec<_>>(),
        );
    }
    outputs
}
