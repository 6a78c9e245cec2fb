//! A value that could never have been equal to what the response holds: it has another type or other capitals, or no item
//! has the field at all.

use std::borrow::Cow;

use serde_json::Value;
use skillflow_registry::JsonType;
use skillflow_validator::{Expression, Of, Op, Path, Probe, Question, Template, missing_from, order};

use super::{Doubt, Held, names, values_at};
use crate::bus::View;
use crate::operators::type_of;

const CAPITALS: &str =
    "the response has that text in other capitals; spell it as the service does, or check the exact text with `eq`";

/// A test that can match no item matters if the filter found nothing, or if it is negated and so matches every item.
/// `is_declared` says that the schema has the filter's fields, so the items may simply have left them out.
pub(super) fn blind_filter(path: &Path, root: &Value, found_nothing: bool, is_declared: bool) -> Doubt {
    if let Some(flaw) = path.pattern_flaw() {
        return Some(flaw.into());
    }
    path.probes(root).into_iter().filter(|(_, items)| !items.is_empty()).find_map(|(probes, items)| {
        probes.iter().find_map(|probe| {
            let values: Vec<_> = items.iter().filter_map(|item| field_of(item, &probe.field)).collect();
            let is_decisive = (found_nothing || probe.is_negated) && !(is_declared && values.is_empty());
            misordered(probe, &values).or_else(|| is_decisive.then(|| blind(probe, &probes, &items, &values)).flatten())
        })
    })
}

/// A field inside something that is null counts as null, as `owner.name` does where nobody is the owner.
fn field_of(item: &Value, field: &Path) -> Option<Value> {
    field.select(item).or_else(|| item.get(field.first_name()?).filter(|holder| holder.is_null()).cloned())
}

fn blind(probe: &Probe, all: &[Probe], items: &[Cow<Value>], values: &[Value]) -> Doubt {
    let field = format!("@{}", probe.field);
    let wanted = match &probe.question {
        Question::IsThere if values.is_empty() => {
            return items.iter().find_map(|item| names::under_a_near_name(&probe.field, item, false));
        }
        _ if values.is_empty() => {
            return Some(format!(
                "no item has `{field}`, so the filter could never match; correct it, or test for it with [?{field}]"
            ));
        }
        Question::Equals(wanted) | Question::IsOrderedAgainst(wanted) => wanted,
        Question::MatchesAPattern => &Value::from(""),
        Question::IsThere | Question::Other => return None,
    };
    if let Some(found) = of_another_type(values, wanted) {
        return Some(format!(
            "the filter compares `{field}`, which is {found}, with {}, so it could never match",
            type_of(wanted)
        ));
    }
    let is_tried = |value: &Value| all.iter().any(|other| other.question == Question::Equals(value.clone()));
    matches!(probe.question, Question::Equals(_)).then(|| misspelt(values, wanted, is_tried)).flatten()
}

/// JSONPath orders text by its characters, which is wrong for numbers in text and for times in different zones.
fn misordered(probe: &Probe, values: &[Value]) -> Doubt {
    let Question::IsOrderedAgainst(bound @ Value::String(text)) = &probe.question else { return None };
    let is_wrong = |value: &Value| value.as_str().is_some_and(|own| order(value, bound) != Ok(own.cmp(text)));
    values.iter().any(is_wrong).then(|| {
        format!(
            "a filter orders `@{}` as text, by its characters; use an `expr`, where double(x) makes text a number",
            probe.field
        )
    })
}

/// The type of the values, if none of them has the type of `wanted`. Null fits any type.
fn of_another_type(values: &[Value], wanted: &Value) -> Option<&'static str> {
    let mut known = values.iter().filter(|value| !value.is_null() && !wanted.is_null());
    let fits = |value: &Value| JsonType::of(value).overlaps(JsonType::of(wanted));
    let first = known.clone().next()?;
    if known.any(fits) { None } else { Some(type_of(first)) }
}

/// Says so if one of the `values` is `wanted` in other capitals, or is the same number or time in another spelling.
fn misspelt(values: &[Value], wanted: &Value, is_tried: impl Fn(&Value) -> bool) -> Doubt {
    is_in_other_capitals(values, wanted, is_tried).then(|| CAPITALS.into()).or_else(|| spelt_otherwise(values, wanted))
}

/// Whether a value equals `wanted` only if capitals are ignored. A value does not count if the assert also compares with its
/// exact spelling, which `is_tried` tells.
fn is_in_other_capitals(values: &[Value], wanted: &Value, is_tried: impl Fn(&Value) -> bool) -> bool {
    let lower = lowercased(wanted);
    !wanted.is_number()
        && !values.contains(wanted)
        && values.iter().any(|value| !is_tried(value) && missing_from(&lowercased(value), &lower).is_none())
}

/// Finds text that is the same amount or the same instant as `wanted`, as "900.00" is for "900", and yet not equal to it.
fn spelt_otherwise(values: &[Value], wanted: &Value) -> Doubt {
    let text = wanted.as_str()?;
    if values.contains(wanted) {
        return None;
    }
    let amount = |text: &str| {
        let digits = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
        text.parse::<f64>().ok().map(|_| digits.to_owned())
    };
    let is_same = |value: &&Value| {
        value.as_str().is_some_and(|own| {
            amount(own).is_some() && amount(own) == amount(text)
                || order(value, wanted).is_ok_and(|order| order.is_eq())
        })
    };
    values
        .iter()
        .find(is_same)
        .map(|_| "the response has the same number or time in another spelling; spell it as the service does".into())
}

fn lowercased(value: &Value) -> Value {
    match value {
        Value::String(text) => text.to_lowercase().into(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), lowercased(field))).collect(),
        other => other.clone(),
    }
}

/// Objects to a `ne`, or a `not_contains` on a list or a header, whose two sides could never have been equal.
pub(super) fn never_comparable(held: &Held) -> Doubt {
    let (actual, unwanted) = held.actual.zip(held.expected)?;
    let values = match (held.check.op, actual) {
        (Op::NotContains, Value::Array(items)) => items.as_slice(),
        (Op::NotContains, Value::String(header)) if held.check.of == Of::Headers => {
            return header.to_lowercase().contains(&unwanted.as_str()?.to_lowercase()).then(|| CAPITALS.into());
        }
        (Op::Ne, Value::String(_)) => std::slice::from_ref(actual),
        _ => return None,
    };
    // A reference gives what the service itself wrote earlier, so there a change of capitals is a real change.
    let is_written = matches!(held.check.expected, Some(Template::Literal(_)));
    unlike_every_item(values, unwanted)
        .or_else(|| spelt_otherwise(values, unwanted))
        .or_else(|| (is_written && is_in_other_capitals(values, unwanted, |_| false)).then(|| CAPITALS.into()))
}

fn unlike_every_item(items: &[Value], unwanted: &Value) -> Doubt {
    if items.is_empty() || unwanted.is_null() {
        return None;
    }
    let of_another_type = items.iter().find(|item| !item.is_null() && type_of(item) != type_of(unwanted));
    match of_another_type.or(items.iter().all(Value::is_null).then_some(&Value::Null)) {
        Some(item) => {
            Some(format!("`not_contains` cannot compare an item that is {} with {}", type_of(item), type_of(unwanted)))
        }
        None if items.iter().any(|item| has_form_of(item, unwanted)) => None,
        None => Some("no item has those fields with those types, so the absence shows nothing".into()),
    }
}

fn has_form_of(value: &Value, model: &Value) -> bool {
    match (value, model) {
        (Value::Object(own), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| own.get(name).is_some_and(|own| has_form_of(own, field)))
        }
        (Value::Array(own), Value::Array(items)) => {
            own.is_empty() || items.iter().all(|item| own.iter().any(|own| has_form_of(own, item)))
        }
        _ => model.is_null() || type_of(value) == type_of(model),
    }
}

/// An expression fails by itself on a missing field or on two types, so only the spelling is left to look at.
pub(super) fn of_expression(expression: &Expression, bus: &View) -> Doubt {
    let is_tried = |value: &Value| expression.compared_literals().any(|(_, literal)| literal == value);
    let mut texts = expression.compared_literals().filter(|(_, literal)| literal.is_string());
    let between_reads = |pair: [&[String]; 2]| match &pair.map(|chain| values_at(chain, bus)) {
        [values, one] | [one, values] if one.len() == 1 => spelt_otherwise(values, &one[0]),
        _ => None,
    };
    texts
        .find_map(|(chain, literal)| misspelt(&values_at(chain, bus), literal, is_tried))
        .or_else(|| expression.compared_reads().find_map(between_reads))
}
