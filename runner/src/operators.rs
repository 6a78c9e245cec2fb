//! What each operator means. Messages name types and never values, which may be secrets.

use regex::Regex;
use serde_json::{Number, Value};
use skillflow_registry::{JsonType, schema_breaks};
use skillflow_validator::{
    Check, Difference, Op, Template, compare_numbers, difference, missing_from, order, order_to_written, schema_flaw,
};

/// `approx` widens its tolerance by this share, because in binary 1.01 - 1.0 is a hair more than 0.01.
const ROUNDING_SLACK: f64 = 1e-9;

pub(crate) struct Mismatch {
    pub message: String,
    pub difference: Option<Box<Difference>>,
}

impl<T: Into<String>> From<T> for Mismatch {
    fn from(message: T) -> Self {
        Self { message: message.into(), difference: None }
    }
}

/// Applies an operator that takes an expected value.
pub(crate) fn apply(check: &Check, actual: &Value, expected: &Value) -> Result<(), Mismatch> {
    let op = check.op;
    let across_types =
        || Mismatch::from(format!("`{}` cannot compare {} with {}", op.name(), type_of(actual), type_of(expected)));

    match (op, actual, expected) {
        (Op::Eq, ..) => difference(actual, expected).map_or(Ok(()), |found| Err(explain(found))),
        (Op::Subset, Value::Object(_) | Value::Array(_), _) => {
            missing_from(actual, expected).map_or(Ok(()), |found| Err(explain(found)))
        }
        (Op::Ne, ..) if type_of(actual) == type_of(expected) => match difference(actual, expected) {
            Some(found) if found.is_across_types() => Err(explain(found)),
            found => require(found.is_some() && actual != expected, "the values do not differ"),
        },
        (Op::Lt | Op::Le | Op::Gt | Op::Ge, ..) if type_of(actual) == type_of(expected) => {
            in_order(check, actual, expected)
        }
        (Op::Approx, Value::Number(actual), Value::Number(expected)) => {
            approximately(actual, expected, check.tolerance)
        }
        (Op::Contains, Value::String(text), Value::String(part)) => {
            require(text.contains(part), "the text does not contain it")
        }
        (Op::Contains, Value::Array(items), _) => {
            require(items.iter().any(|item| difference(item, expected).is_none()), "no item equals it")
        }
        (Op::NotContains, _, Value::String(part)) if part.is_empty() => Ok(()),
        (Op::NotContains, Value::String(text), Value::String(part)) => {
            require(!text.contains(part), "the text contains it")
        }
        (Op::NotContains, Value::Array(items), _) => {
            // An object is usually named by a few of its fields, and then it would equal no item.
            let found = items.iter().position(|item| item == expected || missing_from(item, expected).is_none());
            found.map_or(Ok(()), |at| Err(format!("item {} of the list matches it", at + 1).into()))
        }
        (Op::Matches, Value::String(text), Value::String(pattern)) => {
            let pattern = Regex::new(pattern).map_err(|_| "the expected value is not a regular expression")?;
            require(pattern.is_match(text), "the text does not match")
        }
        (Op::StartsWith, Value::String(text), Value::String(start)) => {
            require(text.starts_with(start), "the text starts otherwise")
        }
        (Op::EndsWith, Value::String(text), Value::String(end)) => {
            require(text.ends_with(end), "the text ends otherwise")
        }
        (Op::OneOf, _, Value::Array(choices)) => {
            require(choices.iter().any(|one| difference(actual, one).is_none()), "it is none of them")
        }
        (Op::Length, _, Value::Number(_)) => {
            let length = length(actual).ok_or_else(|| format!("{} has no length", type_of(actual)))?;
            require(difference(&length.into(), expected).is_none(), &format!("its length is {length}"))
        }
        (Op::Type, _, Value::String(name)) => {
            let fits = JsonType::parse(name).is_some_and(|kind| kind.includes(JsonType::of(actual)));
            require(fits, &format!("it is {}", type_of(actual)))
        }
        (Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::Approx, Value::String(text), Value::Number(_))
            if text.parse::<f64>().is_ok() =>
        {
            Err(format!("{}; in an `expr`, double(x) makes text a number", across_types().message).into())
        }
        (Op::Schema, ..) => fits_schema(check, actual, expected),
        _ => Err(across_types()),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Mismatch> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// Whether the plan spells the expected value out, and does not take it from a reference.
fn expects_a_literal(check: &Check) -> bool {
    matches!(check.expected, Some(Template::Literal(_)))
}

/// Applies `lt`, `le`, `gt` or `ge` to two values of one type.
fn in_order(check: &Check, actual: &Value, expected: &Value) -> Result<(), Mismatch> {
    let order = if expects_a_literal(check) { order_to_written } else { order };
    match (check.op, order(actual, expected)?) {
        (Op::Lt, order) => require(order.is_lt(), "it is not less"),
        (Op::Le, order) => require(order.is_le(), "it is greater"),
        (Op::Gt, order) => require(order.is_gt(), "it is not greater"),
        (_, order) => require(order.is_ge(), "it is less"),
    }
}

fn approximately(actual: &Number, expected: &Number, tolerance: f64) -> Result<(), Mismatch> {
    let exact = actual.as_i128().zip(expected.as_i128()).map(|(left, right)| (left - right) as f64);
    let gap = exact.or(actual.as_f64().zip(expected.as_f64()).map(|(left, right)| left - right));
    let within = gap.is_some_and(|gap| gap.abs() <= tolerance * (1.0 + ROUNDING_SLACK));
    require(within && compare_numbers(actual, expected).is_some(), &format!("they differ by more than {tolerance}"))
}

fn fits_schema(check: &Check, actual: &Value, schema: &Value) -> Result<(), Mismatch> {
    // The validator has already examined a schema that the plan spells out.
    if !expects_a_literal(check)
        && let Some((flaw, help)) = schema_flaw(schema)
    {
        return Err(format!("{flaw}; {help}").into());
    }
    schema_breaks(schema, actual)?.map_or(Ok(()), |breaks| Err(format!("it breaks the schema: {breaks}").into()))
}

fn explain(found: Difference) -> Mismatch {
    let at = if found.path.is_empty() { String::new() } else { format!(" at {}", found.path) };
    let message = match (&found.expected, &found.actual) {
        (Some(expected), Some(actual)) if type_of(expected) != type_of(actual) => {
            format!("expected {} and got {}{at}", type_of(expected), type_of(actual))
        }
        (Some(expected), Some(actual)) if expected == actual => {
            format!("the numbers are too large to compare exactly{at}")
        }
        (Some(_), Some(_)) => format!("the values differ{at}"),
        (Some(_), None) => format!("the expected value{at} is missing"),
        (None, _) => format!("there is an unexpected value{at}"),
    };
    Mismatch { message, difference: Some(Box::new(found)).filter(|found| !found.path.is_empty()) }
}

pub(crate) fn type_of(value: &Value) -> &'static str {
    match JsonType::of(value) {
        JsonType::Integer => JsonType::Number,
        other => other,
    }
    .with_article()
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.chars().count()),
        Value::Array(items) => Some(items.len()),
        Value::Object(fields) => Some(fields.len()),
        _ => None,
    }
}
