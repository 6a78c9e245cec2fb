//! Gives a clause's values to the fields that they are for.

use serde_json::{Map, Value};
use skillflow_registry::{JsonType, Shape};
use skillflow_validator::{Op, Template};

use crate::text::{Marks, Role, Token, marks, whole_of};
use crate::vocabulary::FieldWords;

/// `text` as a value of `shape`, if it can be one. Digits stay text where text is wanted.
pub(crate) fn typed(text: &str, shape: Shape) -> Option<Value> {
    let choices = shape.choices();
    if !choices.is_empty() {
        let is_said =
            |value: &&Value| value.as_str().map_or(value.to_string() == text, |own| own.eq_ignore_ascii_case(text));
        return choices.iter().map(|choice| choice.value).find(is_said).cloned();
    }
    let parsed = serde_json::from_str::<Value>(text).ok().filter(|value| value.is_number() || value.is_boolean());
    let parsed = parsed.filter(|value| shape.may_be(JsonType::of(value)));
    parsed.or_else(|| shape.may_be(JsonType::String).then(|| Template::escape(text).into()))
}

pub(super) fn value_of(token: &Token, shape: Shape) -> Option<Value> {
    match token.role {
        Role::Literal if token.text.starts_with("$vars.") => Some(token.text.as_str().into()),
        Role::Literal if shape.choices().is_empty() && shape.may_be(JsonType::String) => {
            Some(Template::escape(&token.key).into())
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

/// Adds to `values` what the tokens outside `covered` give, and returns the tokens that it used.
pub(super) fn assign(
    inputs: &[FieldWords],
    tokens: &[Token],
    covered: Marks,
    values: &mut Map<String, Value>,
) -> Marks {
    let is_equals = marks(tokens, |token| token.role == Role::Compare(Op::Eq));
    let mut used = 0;
    // Values with a field's name in front go first, so that the others get what is left.
    for by_name in [true, false] {
        for (at, token) in tokens.iter().enumerate().filter(|(at, _)| covered >> at & 1 == 0) {
            let equals = (0..at)
                .rev()
                .take_while(|before| is_equals >> before & 1 == 1)
                .fold(0, |all: Marks, before| all | 1 << before);
            let before = (at - equals.count_ones() as usize).checked_sub(1).map_or(0, |before| 1 << before);
            let is_value = token.role.is_value() || token.is_capitals();
            let is_bare_word = token.role == Role::Word && token.text.is_ascii();
            let fits = |input: &&FieldWords| {
                let field = input.field;
                let is_for_it = match (by_name, is_value) {
                    (true, true) => input.mentioned(tokens) & before != 0,
                    (true, false) => {
                        is_bare_word && field.shape.entity().is_none() && whole_of(&input.names, tokens) & before != 0
                    }
                    (false, _) if matches!(token.role, Role::Number | Role::Count) && inputs.iter().any(counts) => {
                        counts(input)
                    }
                    (false, _) => is_value && field.shape.entity().is_none() && !field.is_secret(),
                };
                is_for_it && !values.contains_key(field.name) && value_of(token, field.shape).is_some()
            };
            if let (0, [input]) = (used >> at & 1, &inputs.iter().filter(fits).collect::<Vec<_>>()[..]) {
                values.extend(value_of(token, input.field.shape).map(|value| (input.field.name.to_owned(), value)));
                used |= 1 << at | if by_name { equals } else { 0 };
            }
        }
    }
    used
}
