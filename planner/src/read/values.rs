//! Gives a clause's values to the fields that they are for.

use serde_json::{Map, Value, json};
use skillflow_registry::{JsonType, Shape};
use skillflow_validator::{Op, Template, plain};

use crate::text::{Marks, Role, Token, marks, whole_of};
use crate::vocabulary::FieldWords;

/// `text` as a value of `shape`, if it can be one. Digits stay text where text is wanted.
pub(crate) fn typed(text: &str, shape: Shape) -> Option<Value> {
    let choices = shape.choices();
    if !choices.is_empty() {
        let is_said = |value: &&Value| plain(value).eq_ignore_ascii_case(text);
        return choices.iter().map(|choice| choice.value).find(is_said).cloned();
    }
    // An integer past 64 bits would be read as a float and lose digits.
    let is_exact =
        |value: &Value| if value.is_f64() { text.contains('.') } else { value.is_number() || value.is_boolean() };
    let parsed = serde_json::from_str(text).ok().filter(is_exact);
    let parsed = parsed.filter(|value| shape.may_be(JsonType::of(value)));
    parsed.or_else(|| shape.may_be(JsonType::String).then(|| as_text(text, shape)))
}

/// A server may take plain text for base64, and store other bytes.
fn as_text(text: &str, shape: Shape) -> Value {
    let text = Template::escape(text);
    if shape.keyword("x-base64").is_some() { json!({"text": text}) } else { text.into() }
}

pub(super) fn value_of(token: &Token, shape: Shape) -> Option<Value> {
    match token.role {
        Role::Literal if token.text.starts_with("$vars.") => Some(token.text.as_str().into()),
        Role::Literal if shape.choices().is_empty() && shape.may_be(JsonType::String) => {
            Some(as_text(&token.key, shape))
        }
        Role::Literal | Role::Number => typed(&token.key, shape),
        Role::Count => typed(&token.key, shape).filter(|value| value.is_number() && shape.entity().is_none()),
        _ => typed(&token.text, shape),
    }
}

/// Whether the field could take a number of things.
pub(super) fn counts(input: &FieldWords) -> bool {
    let shape = input.field.shape;
    shape.entity().is_none() && shape.choices().is_empty() && shape.types().contains(&JsonType::Integer)
}

/// The tokens that follow the name of a free input. In "the title is done", "done" is a title, though a state may be too.
pub(super) fn after_a_name(inputs: &[FieldWords], tokens: &[Token]) -> Marks {
    let free = inputs.iter().filter(|input| input.choices.is_empty() && input.field.shape.entity().is_none());
    let next = free.fold(0, |all, input| all | whole_of(&input.names, tokens)) << 1;
    next | (next & marks(tokens, |token| token.role == Role::Compare(Op::Eq))) << 1
}

/// What ties a value to its field, from the surest to the least sure.
#[derive(Clone, Copy)]
enum Tie {
    NameBehind,
    NameBefore,
    OnlyFit,
}

/// Adds to `values` what the tokens outside `taken` give, and returns the tokens that it used.
pub(super) fn assign(inputs: &[FieldWords], tokens: &[Token], taken: Marks, values: &mut Map<String, Value>) -> Marks {
    let mut used = 0;
    for tie in [Tie::NameBehind, Tie::NameBefore, Tie::OnlyFit] {
        for at in (0..tokens.len()).filter(|at| taken >> at & 1 == 0) {
            let open = inputs.iter().filter(|input| used >> at & 1 == 0 && !values.contains_key(input.field.name));
            let fits: Vec<_> = open
                .filter_map(|input| {
                    Some((input, tied(tie, input, tokens, at)?, value_of(&tokens[at], input.field.shape)?))
                })
                .collect();
            if let [(input, said, value)] = &fits[..] {
                values.insert(input.field.name.to_owned(), value.clone());
                used |= said;
            }
        }
    }
    used
}

/// The tokens that give `input` the value at `at`, if they do.
fn tied(tie: Tie, input: &FieldWords, tokens: &[Token], at: usize) -> Option<Marks> {
    let (token, is_entity) = (&tokens[at], input.field.shape.entity().is_some());
    let is_value = token.role.is_value() || token.is_capitals();
    let start = at - tokens[..at].iter().rev().take_while(|token| token.role == Role::Compare(Op::Eq)).count();
    let holds = match tie {
        Tie::NameBefore if is_value => input.mentioned(tokens) << 1 >> start & 1 == 1 && !(is_entity && token.detached),
        Tie::NameBefore => {
            token.role == Role::Word
                && token.text.is_ascii()
                && !is_entity
                && whole_of(&input.names, tokens) << 1 >> start & 1 == 1
        }
        Tie::NameBehind => is_value && input.mentioned(tokens) >> at & 2 == 2 && tokens[at + 1].after_as,
        Tie::OnlyFit if token.role == Role::Count => counts(input),
        Tie::OnlyFit if token.role == Role::Number && counts(input) => !token.detached,
        // A few digits are a number of something; many may be a phone number or a code.
        Tie::OnlyFit if token.role == Role::Number && token.key.len() < 6 => false,
        Tie::OnlyFit => is_value && !is_entity && !input.field.is_secret(),
    };
    let from = if matches!(tie, Tie::NameBefore) { start } else { at };
    holds.then(|| (from..=at).fold(0, |all, at| all | 1 << at))
}
