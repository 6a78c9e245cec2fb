//! Functions for expressions that take a value of any type, and treat it as JavaScript does. The operators refuse mixed
//! types, so a check that comes from another tool's script needs these to keep its meaning.

use cel::{Context, ResolveResult, Value as Cel};
use serde_json::{Value, json};
use skillflow_registry::{JsonType, schema_breaks};

use super::cel_functions::failure;
use super::cel_input::to_cel;
use super::compare::difference;
use super::expression::to_json;

/// Each gives `None` for a value that it cannot take.
type Unary = fn(&Value) -> Option<Value>;
type Binary = fn(&Value, &Value) -> Option<Value>;

const UNARY: [(&str, Unary); 9] = [
    ("truthy", |value| Some(is_truthy(value).into())),
    ("type_of", |value| Some(if value.is_number() { "number" } else { JsonType::of(value).name() }.into())),
    ("length", |value| Some(length(value))),
    ("to_number", |value| to_number(value).map(number)),
    ("to_text", |value| Some(to_text(value).into())),
    ("floor", |value| value.as_f64().map(|own| number(own.floor()))),
    ("is_integer", |value| Some(value.as_f64().is_some_and(|own| own.fract() == 0.0).into())),
    ("is_json", |text| Some(text.as_str()?.parse::<Value>().is_ok().into())),
    ("from_json", |text| text.as_str()?.parse().ok()),
];
const BINARY: [(&str, Binary); 6] = [
    ("has_key", |holder, key| Some(has_key(holder, &to_text(key)).into())),
    ("same", |left, right| Some(same(left, right).into())),
    ("loosely_equal", |left, right| Some(loosely_equal(left, right).into())),
    ("includes", |holder, part| index_of(holder, part).map(|at| (at >= 0).into())),
    ("index_of", |holder, part| index_of(holder, part).map(Value::from)),
    ("fits", |value, schema| Some(schema_breaks(schema, value).ok()?.is_none().into())),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    UNARY.into_iter().map(|(name, _)| name).chain(BINARY.map(|(name, _)| name))
}

pub(super) fn add_to(context: &mut Context) {
    let finish = |name: &str, result: Result<Option<Value>, String>| -> ResolveResult {
        let value = result.and_then(|own| own.ok_or_else(|| format!("`{name}` cannot take that value")));
        value.and_then(|own| to_cel(&own)).map_err(failure)
    };
    for (name, apply) in UNARY {
        let function = move |value: Cel| finish(name, to_json(&value).map(|value| apply(&value)));
        context.add_function(name, function).expect("a name that CEL does not use");
    }
    for (name, apply) in BINARY {
        let function = move |left: Cel, right: Cel| {
            finish(name, to_json(&left).and_then(|left| Ok(apply(&left, &to_json(&right)?))))
        };
        context.add_function(name, function).expect("a name that CEL does not use");
    }
}

/// Only null, false, 0 and the empty text are not.
pub fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}

/// The number that JavaScript's `Number(value)` gives, if that is a finite one.
pub fn to_number(value: &Value) -> Option<f64> {
    match value {
        Value::Null => Some(0.0),
        Value::Bool(flag) => Some(f64::from(*flag)),
        Value::Number(number) => number.as_f64(),
        other => match to_text(other).trim() {
            "" => Some(0.0),
            text => text.parse().ok().filter(|number: &f64| number.is_finite()),
        },
    }
}

/// The text that JavaScript's `String(value)` gives.
pub fn to_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(own) if own.is_f64() => own.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => {
            Vec::from_iter(items.iter().map(|item| if item.is_null() { String::new() } else { to_text(item) }))
                .join(",")
        }
        Value::Object(_) => "[object Object]".into(),
        other => other.to_string(),
    }
}

/// JavaScript's `==`, under which "5" equals 5. Two lists or objects are never equal.
pub fn loosely_equal(left: &Value, right: &Value) -> bool {
    let is_compound = |value: &Value| value.is_array() || value.is_object();
    match (left, right) {
        _ if is_compound(left) && is_compound(right) => false,
        (Value::Null, other) | (other, Value::Null) => other.is_null(),
        (Value::Number(_), Value::Number(_)) => same(left, right),
        (Value::Number(_) | Value::Bool(_), _) | (_, Value::Number(_) | Value::Bool(_)) => {
            to_text(left) == to_text(right) && (left.is_number() || right.is_number())
                || to_number(left).is_some_and(|own| own.abs() < 2_f64.powi(53) && Some(own) == to_number(right))
        }
        _ => to_text(left) == to_text(right),
    }
}

fn same(left: &Value, right: &Value) -> bool {
    left == right || difference(left, right).is_none()
}

fn has_key(holder: &Value, key: &str) -> bool {
    holder.get(key).is_some() || key.parse::<usize>().is_ok_and(|at| holder.get(at).is_some())
}

/// Null for a value that has no length.
fn length(value: &Value) -> Value {
    match value {
        Value::String(text) => text.encode_utf16().count().into(),
        Value::Array(items) => items.len().into(),
        other => other.get("length").cloned().unwrap_or_default(),
    }
}

fn index_of(holder: &Value, part: &Value) -> Option<i64> {
    let at = match holder {
        Value::String(text) => text.find(&to_text(part)).map(|at| text[..at].encode_utf16().count()),
        other => other.as_array()?.iter().position(|item| same(item, part)),
    };
    Some(at.map_or(-1, |at| at as i64))
}

/// A whole number is an integer, so that it can be an index and is sent without `.0`.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 2_f64.powi(53) { json!(value as i64) } else { json!(value) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Expression, Scope};

    struct Nothing;

    impl Scope for Nothing {
        fn get(&self, name: &str) -> Result<&Value, String> {
            Err(name.into())
        }
    }

    fn evaluate(source: &str) -> Result<Value, String> {
        Expression::parse(source)?.evaluate(&Nothing)
    }

    #[test]
    fn mixed_types_are_treated_as_javascript_treats_them() {
        for source in [
            "truthy([]) && truthy('0') && !truthy('') && !truthy(0.0) && !truthy(null)",
            "loosely_equal('5', 5) && loosely_equal('', 0) && loosely_equal(true, '1') && loosely_equal([1, 2], '1,2')",
            "!loosely_equal(null, 0) && !loosely_equal(true, 'true') && !loosely_equal('5.0', '5') && !loosely_equal([], [])",
            "!loosely_equal('9007199254740993', 9007199254740992) && loosely_equal('9007199254740993', 9007199254740993)",
            "same(1, 1.0) && !same(1, '1') && same({'a': [1]}, {'a': [1]})",
            "length('a😀') == 3 && length({'a': 1}) == null && index_of([1, '2'], 2) == -1 && includes('id 12', 12)",
            "to_text(2.0) == '2' && [7, 8][floor(1.9)] == 8 && to_number(' 3 ') == 3 && is_integer(2.0) && !is_integer('2')",
            "type_of(1) == 'number' && type_of([]) == 'array' && from_json('[1]') == [1] && !is_json('{')",
            "has_key({'a-b': null}, 'a-b') && has_key([7], 0) && !has_key([7], 1) && !has_key(5, 'a')",
            "fits(1, {'type': 'integer'}) && !fits('1', {'type': 'integer'})",
        ] {
            assert_eq!(evaluate(source), Ok(json!(true)), "{source}");
        }
    }

    #[test]
    fn a_value_with_no_such_reading_is_an_error() {
        for source in ["to_number('a') > 0", "!includes(5, 5)", "from_json('{') == 1"] {
            assert!(evaluate(source).is_err_and(|cause| cause.contains("cannot take that value")), "{source}");
        }
    }
}
