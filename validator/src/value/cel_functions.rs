//! Where a tester's arithmetic differs from CEL's: integers and decimals mix, values of two types are never
//! just "unequal", `all` needs something to check, and work is bounded.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use cel::common::ast::operators::{ADD, DIVIDE, EQUALS, MODULO, MULTIPLY, NOT_EQUALS, SUBSTRACT};
use cel::{Context, Env, ExecutionError, ResolveResult, Value as Cel};
use skillflow_registry::JsonType;

use super::compare::difference;
use super::expression::to_json;
use crate::limits;

/// Each is replaced by the function of its name with `@` in front.
pub(super) const OWN_OPERATORS: [&str; 7] = [ADD, SUBSTRACT, MULTIPLY, DIVIDE, MODULO, EQUALS, NOT_EQUALS];
/// Wraps the list of a loop.
pub(super) const EACH: &str = "@each";
/// Wraps the list of an `all`.
pub(super) const EACH_OF_SOME: &str = "@each_of_some";

/// Copying a value is cheaper than visiting an item by about this much.
const VALUES_PER_ITEM: usize = 16;

static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// A context for one evaluation.
pub(super) fn context() -> Context<'static, 'static> {
    let mut context = Context::with_env(Arc::clone(&STANDARD));
    let spent = Arc::new(AtomicUsize::new(0));
    for operator in OWN_OPERATORS {
        let spent = Arc::clone(&spent);
        let function = move |left: Cel, right: Cel| -> ResolveResult {
            let result = apply(operator, left, right).map_err(failure)?;
            charge(&spent, weight(&result)).map(|()| result)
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
            charge(&spent, items * VALUES_PER_ITEM + weight(&range)).map(|()| range)
        };
        context.add_function(name, function).expect("a name that CEL does not use");
    }
    context
}

fn failure(message: String) -> ExecutionError {
    ExecutionError::function_error("@", message)
}

fn charge(spent: &AtomicUsize, cost: usize) -> Result<(), ExecutionError> {
    if spent.fetch_add(cost, Ordering::Relaxed) + cost > limits::EXPRESSION_ITEMS * VALUES_PER_ITEM {
        return Err(failure(format!("it does more work than the limit of {} items", limits::EXPRESSION_ITEMS)));
    }
    Ok(())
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

fn apply(operator: &str, left: Cel, right: Cel) -> Result<Cel, String> {
    if matches!(operator, EQUALS | NOT_EQUALS) {
        return Ok(Cel::Bool(equal(&left, &right)? == (operator == EQUALS)));
    }
    if let (Some(left), Some(right)) = (integer(&left), integer(&right))
        && let Some(exact) = on_integers(operator, left, right)
    {
        let fitted = i64::try_from(exact).map(Cel::Int).or(u64::try_from(exact).map(Cel::UInt));
        return fitted.map_err(|_| "the result does not fit in 64 bits".into());
    }
    if let (Some(left), Some(right)) = (decimal(&left), decimal(&right)) {
        return on_decimals(operator, left, right).map(Cel::Float).ok_or("the result is not a finite number".into());
    }
    let mismatch =
        format!("`{}` cannot take a {} and a {}", operator.trim_matches('_'), left.type_of(), right.type_of());
    match operator {
        ADD => (left + right).or(Err(mismatch)),
        SUBSTRACT => (left - right).or(Err(mismatch)),
        _ => Err(mismatch),
    }
}

fn equal(left: &Cel, right: &Cel) -> Result<bool, String> {
    let mismatch = || format!("it compares a {} with a {}", left.type_of(), right.type_of());
    let same_type = std::mem::discriminant(left) == std::mem::discriminant(right);
    let is_time = |value: &Cel| matches!(value, Cel::Timestamp(_));
    match (to_json(left), to_json(right)) {
        (Ok(left_json), Ok(right_json)) if !is_time(left) && !is_time(right) => {
            let types = [JsonType::of(&left_json), JsonType::of(&right_json)];
            if !types[0].overlaps(types[1]) && !types.contains(&JsonType::Null) {
                return Err(mismatch());
            }
            match difference(&left_json, &right_json) {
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
