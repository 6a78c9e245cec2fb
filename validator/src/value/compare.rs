//! Equality as a tester means it: 1 equals 1.0, and a 64-bit id keeps every digit.

use std::cmp::Ordering;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Number, Value};
use skillflow_registry::JsonType;

/// From here on, a float may be an integer that lost digits when it was read.
const IMPRECISE: f64 = (1_u64 << 63) as f64;

/// The first place where two values differ. A side is `None` where it has nothing there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// A JSONPath tail; empty when the values differ as wholes.
    pub path: String,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
}

/// Reads a null as a value, where serde would take it for a missing one.
pub fn even_null<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Difference {
    /// Whether the values are of two types, null aside, so that they could never have been equal.
    pub fn is_across_types(&self) -> bool {
        let types =
            [&self.expected, &self.actual].map(|side| side.as_ref().filter(|value| !value.is_null()).map(JsonType::of));
        matches!(types, [Some(left), Some(right)] if !left.overlaps(right))
    }
}

/// `None` when the numbers are too large to tell apart.
pub fn compare_numbers(left: &Number, right: &Number) -> Option<Ordering> {
    if let (Some(left), Some(right)) = (left.as_i128(), right.as_i128()) {
        return Some(left.cmp(&right));
    }
    let (left_float, right_float) = (left.as_f64()?, right.as_f64()?);
    match left_float.partial_cmp(&right_float)? {
        Ordering::Equal if left_float.abs() >= IMPRECISE => None,
        Ordering::Equal => {
            let exact = |number: &Number| number.as_i128().unwrap_or(left_float as i128);
            Some(exact(left).cmp(&exact(right)))
        }
        unequal => Some(unequal),
    }
}

/// `None` when the values are equal.
pub fn difference(actual: &Value, expected: &Value) -> Option<Difference> {
    first_difference(Some(actual), Some(expected), false)
}

/// `None` when `actual` holds all of `expected`: objects may have more fields, and lists more items in any order.
pub fn missing_from(actual: &Value, expected: &Value) -> Option<Difference> {
    first_difference(Some(actual), Some(expected), true)
}

fn first_difference(actual: Option<&Value>, expected: Option<&Value>, subset: bool) -> Option<Difference> {
    let under = |hop: String, inner: Difference| Difference { path: hop + &inner.path, ..inner };
    match (actual, expected) {
        (Some(Value::Object(actual)), Some(Value::Object(expected))) => {
            let extra = actual.keys().filter(|name| !subset && !expected.contains_key(*name));
            expected.keys().chain(extra).find_map(|name| {
                let inner = first_difference(actual.get(name), expected.get(name), subset)?;
                Some(under(super::path::name_hop(name), inner))
            })
        }
        // An empty list in a subset means that the list is empty: any list holds none of nothing.
        (Some(Value::Array(actual)), Some(Value::Array(expected))) if subset && !expected.is_empty() => {
            let mut holders = vec![None; actual.len()];
            let unmatched = (0..expected.len())
                .find(|&wanted| !assign(wanted, actual, expected, &mut holders, &mut vec![false; actual.len()]))?;
            Some(Difference {
                path: format!("[{unmatched}]"),
                expected: Some(expected[unmatched].clone()),
                actual: None,
            })
        }
        (Some(Value::Array(actual)), Some(Value::Array(expected))) => (0..actual.len().max(expected.len()))
            .find_map(|at| Some(under(format!("[{at}]"), first_difference(actual.get(at), expected.get(at), subset)?))),
        (Some(Value::Number(left)), Some(Value::Number(right)))
            if compare_numbers(left, right).is_some_and(Ordering::is_eq) =>
        {
            None
        }
        (Some(left), Some(right)) if !left.is_number() && left == right => None,
        _ => Some(Difference { path: String::new(), expected: expected.cloned(), actual: actual.cloned() }),
    }
}

/// Finds the expected item `wanted` an actual item of its own, moving earlier ones aside where they have a choice.
fn assign(
    wanted: usize,
    actual: &[Value],
    expected: &[Value],
    holders: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    let fits = |at: &usize| missing_from(&actual[*at], &expected[wanted]).is_none();
    if let Some(free) = (0..actual.len()).filter(|&at| holders[at].is_none()).find(fits) {
        holders[free] = Some(wanted);
        return true;
    }
    for at in (0..actual.len()).filter(fits) {
        if !std::mem::replace(&mut tried[at], true)
            && holders[at].is_some_and(|holder| assign(holder, actual, expected, holders, tried))
        {
            holders[at] = Some(wanted);
            return true;
        }
    }
    false
}
