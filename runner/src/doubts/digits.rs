//! Numbers that differ only in digits which an `f64` does not hold, and so seem to be equal.

use serde_json::Value;
use skillflow_registry::Spellings;
use skillflow_validator::{Expression, Op, RESERVED_NAMES};

use super::{Doubt, Held, values_at};
use crate::bus::View;

pub(super) fn of_check(held: &Held) -> Doubt {
    let in_filter = || held.path.has_a_filter().then(|| known(&[held.root], &held.path.to_string(), held.bus));
    let compared = || {
        if !held.bus.has_spellings() {
            return None;
        }
        let (actual, expected) = held.actual.zip(held.expected)?;
        let is_tolerated =
            actual.as_f64().is_some_and(|number| held.check.tolerance > 2.0 * number.abs() * f64::EPSILON);
        if held.check.op == Op::Length || held.check.op == Op::Approx && is_tolerated {
            return None;
        }
        let is_from_the_plan = held.check.expected.as_ref()?.reads().iter().all(|(name, _)| is_given(name));
        let written = if is_from_the_plan { held.bus.as_the_plan_writes(expected) } else { String::new() };
        Some(known(&[actual], &written, held.bus).within(expected))
    };
    in_filter().and_then(told).or_else(|| compared().and_then(told))
}

pub(super) fn of_expression(expression: &Expression, bus: &View) -> Doubt {
    let source = expression.source();
    if let Some(doubt) = source.contains("double(").then(|| in_texts(expression, bus)).flatten() {
        return Some(doubt);
    }
    if !bus.has_spellings() && !Spellings::of(source).has_lost_digits() {
        return None;
    }
    let (given, answered): (Vec<_>, Vec<_>) = expression.reads().iter().partition(|chain| is_given(&chain[0]));
    let given = given.into_iter().flat_map(|chain| values_at(chain, bus).into_owned()).collect();
    let answered: Vec<_> = answered.into_iter().map(|chain| values_at(chain, bus)).collect();
    let answered: Vec<_> = answered.iter().flat_map(|values| values.iter()).collect();
    told(known(&answered, &format!("{source} {}", bus.as_the_plan_writes(&given)), bus))
}

/// `double` rounds a long number in text, so two such texts can become one number.
fn in_texts(expression: &Expression, bus: &View) -> Doubt {
    let values: Vec<_> = expression.reads().iter().map(|chain| values_at(chain, bus)).collect();
    let numbers = values
        .iter()
        .flat_map(|values| values.iter())
        .filter_map(Value::as_str)
        .filter(|text| text.parse::<f64>().is_ok());
    let as_decimals =
        numbers.map(|text| if text.contains(['.', 'e', 'E']) { text.to_owned() } else { format!("{text}.00") });
    told(Spellings::of(&as_decimals.chain([expression.source().to_owned()]).collect::<Vec<_>>().join(" ")))
}

/// Whether the name stands for values that the plan gives, and not for a response.
fn is_given(name: &str) -> bool {
    RESERVED_NAMES.contains(&name) && name != "item"
}

/// Every spelling that the responses and the text `written` have for the numbers in `answered`.
fn known(answered: &[&Value], written: &str, bus: &View) -> Spellings {
    let mut known = Spellings::default();
    for spellings in [bus.spellings_of_replies(), &Spellings::of(written)] {
        answered.iter().for_each(|value| known.absorb(spellings.within(value)));
    }
    known.note_text(written);
    answered.iter().for_each(|value| known.note_value(value, bus.spellings_of_replies()));
    known
}

fn told(known: Spellings) -> Doubt {
    let [one, other] = known.clash()?;
    Some(format!(
        "{one} and {other} differ, in more digits than can be compared; if they only need to be close, use `approx`"
    ))
}
