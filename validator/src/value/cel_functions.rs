//! Where a tester's arithmetic differs from CEL's: integers and decimals mix, values of two types are never
//! just "unequal", values are ordered as the operators of asserts order them, `all` needs something to check, and work
//! is bounded.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cel::common::ast::operators::{
    ADD, DIVIDE, EQUALS, GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS, MODULO, MULTIPLY, NOT_EQUALS, SUBSTRACT,
};
use cel::{Context, ExecutionError, ResolveResult, Value as Cel};

use super::compare::difference;
use super::expression::to_json;
use super::order::order;
use super::pointless::holds_for_anything;
use crate::{Op, limits};

/// Each is replaced by the function of its name with `@` in front.
pub(super) const OWN_OPERATORS: [&str; 12] =
    [ADD, SUBSTRACT, MULTIPLY, DIVIDE, MODULO, EQUALS, NOT_EQUALS, IN, LESS, LESS_EQUALS, GREATER, GREATER_EQUALS];
/// Wraps the argument of `contains` and its like, and refuses one that any text would meet.
pub(super) const TELLING: &str = "@telling";
/// From this size on, rounding a sum to 15 digits would drop cents.
const TOO_LARGE_FOR_CENTS: f64 = 1e13;
/// Wraps the list of a loop.
pub(super) const EACH: &str = "@each";
/// Wraps the list of an `all`.
pub(super) const EACH_OF_SOME: &str = "@each_of_some";

/// Bounds the values that one evaluation builds and loops over, nested ones included.
const VALUES: usize = 16 * limits::EXPRESSION_ITEMS;

/// The operator of asserts that does what one of CEL's functions on text does.
pub(super) fn text_operator(function: &str) -> Option<Op> {
    let all = [
        ("contains", Op::Contains),
        ("matches", Op::Matches),
        ("startsWith", Op::StartsWith),
        ("endsWith", Op::EndsWith),
    ];
    all.into_iter().find(|(name, _)| *name == function).map(|(_, op)| op)
}

fn telling(function: Arc<String>, pattern: Cel) -> ResolveResult {
    match text_operator(&function).zip(to_json(&pattern).ok()) {
        Some((op, expected)) if holds_for_anything(op, &expected) => {
            Err(failure(format!("any text meets what `{function}` was given")))
        }
        _ => Ok(pattern),
    }
}

/// A context for one evaluation.
pub(super) fn context() -> Context<'static, 'static> {
    let mut context = Context::with_env(Arc::clone(&super::cel_library::LIBRARY));
    super::cel_library::add_to(&mut context);
    super::encodings::add_to(&mut context);
    super::dates::add_to(&mut context);
    super::loose::add_to(&mut context);
    context.add_function(TELLING, telling).expect("a name that CEL does not use");
    let spent = Arc::new(Spent::default());
    for operator in OWN_OPERATORS {
        let spent = Arc::clone(&spent);
        let function = move |left: Cel, right: Cel| -> ResolveResult {
            let result = apply(operator, left, right).map_err(failure)?;
            spent.charge(0, &result).map(|()| result)
        };
        context.add_function(&format!("@{operator}"), function).expect("a name that CEL does not use");
    }
    for name in [EACH, EACH_OF_SOME] {
        let spent = Arc::clone(&spent);
        let function = move |range: Cel| -> ResolveResult {
            let items = match &range {
                Cel::List(items) => items.len(),
                Cel::Map(fields) => fields.map.len(),
                _ => return Err(failure(format!("it loops over a {}, not a list", range.type_of()))),
            };
            if items == 0 && name == EACH_OF_SOME {
                return Err(failure("`all` was given an empty list, so it would check nothing".into()));
            }
            spent.charge(items, &range)?;
            let Cel::Map(fields) = range else { return Ok(range) };
            // cel's own order differs from one process to the next.
            let mut keys: Vec<_> = fields.map.keys().collect();
            keys.sort();
            Ok(Cel::List(Arc::new(keys.into_iter().map(Cel::from).collect())))
        };
        context.add_function(name, function).expect("a name that CEL does not use");
    }
    context
}

pub(super) fn failure(message: String) -> ExecutionError {
    ExecutionError::function_error("@", message)
}

#[derive(Default)]
struct Spent {
    items: AtomicUsize,
    values: AtomicUsize,
}

impl Spent {
    fn charge(&self, items: usize, value: &Cel) -> Result<(), ExecutionError> {
        let add = |counter: &AtomicUsize, cost| counter.fetch_add(cost, Ordering::Relaxed) + cost;
        if add(&self.items, items) > limits::EXPRESSION_ITEMS || add(&self.values, weight(value)) > VALUES {
            return Err(failure(format!(
                "it goes past the limit of {} items or {VALUES} values",
                limits::EXPRESSION_ITEMS
            )));
        }
        Ok(())
    }
}

fn weight(value: &Cel) -> usize {
    1 + match value {
        Cel::String(text) => text.len() / 16,
        Cel::Bytes(bytes) => bytes.len() / 16,
        Cel::List(items) => items.iter().map(weight).sum(),
        Cel::Map(fields) => fields.map.values().map(weight).sum(),
        _ => 0,
    }
}

pub(super) fn apply(operator: &str, left: Cel, right: Cel) -> Result<Cel, String> {
    if operator == IN {
        return is_in(&left, &right).map(Cel::Bool);
    }
    if matches!(operator, EQUALS | NOT_EQUALS) {
        return Ok(Cel::Bool(equal(&left, &right)? == (operator == EQUALS)));
    }
    match operator {
        LESS => return Ok(ordered(&left, &right)?.is_lt().into()),
        LESS_EQUALS => return Ok(ordered(&left, &right)?.is_le().into()),
        GREATER => return Ok(ordered(&left, &right)?.is_gt().into()),
        GREATER_EQUALS => return Ok(ordered(&left, &right)?.is_ge().into()),
        _ => {}
    }
    if let (Some(left), Some(right)) = (integer(&left), integer(&right))
        && let Some(exact) = on_integers(operator, left, right)
    {
        let fitted = i64::try_from(exact).map(Cel::Int).or(u64::try_from(exact).map(Cel::UInt));
        return fitted.map_err(|_| "the result does not fit in 64 bits".into());
    }
    if let (Some(left), Some(right)) = (decimal(&left), decimal(&right)) {
        if matches!(operator, ADD | SUBSTRACT)
            && left.abs().max(right.abs()) >= TOO_LARGE_FOR_CENTS
            && (left.fract(), right.fract()) != (0.0, 0.0)
        {
            return Err("the decimals are too large to add exactly; compare them in SQL or in a command skill".into());
        }
        return on_decimals(operator, left, right).map(Cel::Float).ok_or("the result is not a finite number".into());
    }
    let mismatch = format!(
        "`{}` has no result for this {} and this {}",
        operator.trim_matches('_'),
        left.type_of(),
        right.type_of()
    );
    match operator {
        ADD => (left + right).or(Err(mismatch)),
        SUBSTRACT => (left - right).or(Err(mismatch)),
        _ => Err(mismatch),
    }
}

/// Durations, bytes and booleans have no JSON order, so they keep CEL's.
pub(super) fn ordered(left: &Cel, right: &Cel) -> Result<std::cmp::Ordering, String> {
    match (left, right) {
        (Cel::Duration(left), Cel::Duration(right)) => Ok(left.cmp(right)),
        (Cel::Bytes(left), Cel::Bytes(right)) => Ok(left.cmp(right)),
        (Cel::Bool(left), Cel::Bool(right)) => Ok(left.cmp(right)),
        _ => order(&to_json(left)?, &to_json(right)?),
    }
}

fn is_in(wanted: &Cel, collection: &Cel) -> Result<bool, String> {
    let verdicts: Vec<_> = match collection {
        Cel::List(items) => items.iter().map(|item| equal(wanted, item)).collect(),
        Cel::Map(fields) => fields.map.keys().map(|key| equal(wanted, &key.into())).collect(),
        _ => return Err(format!("`in` cannot look in a {}", collection.type_of())),
    };
    if verdicts.contains(&Ok(true)) { Ok(true) } else { verdicts.into_iter().find(Result::is_err).unwrap_or(Ok(false)) }
}

fn equal(left: &Cel, right: &Cel) -> Result<bool, String> {
    let mismatch = || format!("it compares a {} with a {}", left.type_of(), right.type_of());
    let same_type = std::mem::discriminant(left) == std::mem::discriminant(right);
    let is_time = |value: &Cel| matches!(value, Cel::Timestamp(_));
    match (to_json(left), to_json(right)) {
        (Ok(left_json), Ok(right_json)) if !is_time(left) && !is_time(right) => {
            match difference(&left_json, &right_json) {
                Some(found) if found.is_across_types() => Err("it compares values of two types".into()),
                Some(_) if left_json == right_json => Err("the numbers are too large to compare exactly".into()),
                found => Ok(found.is_none()),
            }
        }
        (Err(cause), _) | (_, Err(cause)) if decimal(left).is_some() => Err(cause),
        _ if same_type => Ok(left == right),
        _ => Err(mismatch()),
    }
}

fn integer(value: &Cel) -> Option<i128> {
    match value {
        Cel::Int(number) => Some((*number).into()),
        Cel::UInt(number) => Some((*number).into()),
        _ => None,
    }
}

fn decimal(value: &Cel) -> Option<f64> {
    if let Cel::Float(number) = value { Some(*number) } else { integer(value).map(|number| number as f64) }
}

/// `None` where the result is no integer: JSON does not tell 25 from 25.0, so 25 / 2 is 12.5 either way.
fn on_integers(operator: &str, left: i128, right: i128) -> Option<i128> {
    match operator {
        ADD => Some(left + right),
        SUBSTRACT => Some(left - right),
        MULTIPLY => Some(left.saturating_mul(right)),
        DIVIDE => (left.checked_rem(right)? == 0).then(|| left / right),
        _ => left.checked_rem(right),
    }
}

/// Rounds to the 15 digits that the operands can vouch for, so that 99.9 * 3 is 299.7.
fn on_decimals(operator: &str, left: f64, right: f64) -> Option<f64> {
    let (result, scale) = match operator {
        ADD => (left + right, left.abs().max(right.abs())),
        SUBSTRACT => (left - right, left.abs().max(right.abs())),
        MULTIPLY => (left * right, left * right),
        DIVIDE => (left / right, left / right),
        _ => (left % right, left),
    };
    let places = (14.0 - scale.abs().log10().floor()).clamp(0.0, 330.0) as usize;
    format!("{result:.places$}").parse().ok().filter(|rounded: &f64| rounded.is_finite())
}
