//! Operators, functions and loops. Each is worked out at once if its arguments are constants.

use http::StatusCode;
use serde_json::Value;
use skillflow_plan::ReplyPart;
use skillflow_registry::JsonType;
use skillflow_validator::{Expression, Scope, is_truthy, loosely_equal, to_text};

use super::print::constant_expression;
use super::{Kind, Term, json_text};

/// Whole numbers are added as floats, which is exact below this size.
const LARGEST_EXACT_SUM: f64 = 1e15;

/// Expressions have neither of these two functions. A term can only be printed if they are simplified away.
pub(super) const TO_JSON: &str = "to_json";
pub(super) const REASON: &str = "reason";

struct NoNames;

impl Scope for NoNames {
    fn get(&self, name: &str) -> Result<&Value, String> {
        Err(format!("`{name}` has no value"))
    }
}

fn type_name(value: &Value) -> &'static str {
    if value.is_number() { "number" } else { JsonType::of(value).name() }
}

fn one_type<'v>(mut values: impl Iterator<Item = Option<&'v Value>>) -> Option<&'static str> {
    let first = values.next()?.map_or("string", type_name);
    values.all(|value| value.map_or("string", type_name) == first).then_some(first)
}

impl Term {
    /// Its type as the function `type_of` names it, if that is known before the run.
    pub fn known_type(&self) -> Option<&'static str> {
        Some(match (self.kind(), self.parts()) {
            (Kind::Const(value), _) => type_name(value),
            (Kind::Variable(variable), _) => one_type(variable.values.iter().map(Option::as_ref))?,
            (Kind::Column(_, own), _) => (*own)?,
            (Kind::Fresh(_, _, name), _) if name.starts_with("int") => "number",
            (Kind::Field, [holder, _]) if matches!(holder.kind(), Kind::Reply(_, ReplyPart::Headers)) => "string",
            (Kind::If, [_, yes, no]) => yes.known_type().filter(|own| no.known_type() == Some(own))?,
            (Kind::Operator("+"), [left, _]) => left.known_type()?,
            (Kind::Has | Kind::Not | Kind::And | Kind::Or | Kind::Loop("all" | "exists", _), _)
            | (Kind::Operator("<" | "<=" | ">" | ">=") | Kind::Method("matches" | "startsWith" | "endsWith"), _)
            | (
                Kind::Function("truthy" | "same" | "loosely_equal" | "includes" | "fits" | "is_json" | "is_integer"),
                _,
            ) => "boolean",
            (
                Kind::Reply(_, ReplyPart::Status | ReplyPart::DurationMs) | Kind::Operator(_) | Kind::Method("sum"),
                _,
            )
            | (Kind::Function("length" | "size" | "to_number" | "floor" | "index_of" | "epoch_ms"), _) => "number",
            (Kind::List | Kind::Query | Kind::Loop(..) | Kind::Method("split" | "sort" | "distinct"), _) => "array",
            (Kind::Object(_) | Kind::Reply(_, ReplyPart::Headers), _) => "object",
            (Kind::Function("from_json") | Kind::Method("min" | "max"), _) => return None,
            (Kind::Text | Kind::Fresh(..) | Kind::Captured(..) | Kind::Reply(..), _)
            | (Kind::Function(_) | Kind::Method(_), _) => "string",
            _ => return None,
        })
    }

    pub fn call(name: &'static str, arguments: Vec<Self>) -> Self {
        if let Some(unknown) = arguments.iter().find(|own| matches!(own.kind(), Kind::Unknown(_))) {
            return unknown.clone();
        }
        let simpler = match &arguments[..] {
            [one] => simplify_unary(name, one),
            [left, right] => simplify_binary(name, left, right),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let term = Self::new(Kind::Function(name), arguments);
            // These give bytes, which no constant can hold.
            let is_opaque = ["md5", "sha", "hmac", "from_base64", REASON].iter().any(|own| name.starts_with(own));
            if is_opaque { term } else { term.folded() }
        })
    }

    pub fn apply(self, name: &'static str) -> Self {
        Self::call(name, vec![self])
    }

    pub fn truthy(self) -> Self {
        self.apply("truthy")
    }

    /// Whether the two are equal in type and in content.
    pub fn same(self, other: impl Into<Self>) -> Self {
        Self::call("same", vec![self, other.into()])
    }

    pub fn is_not_null(&self) -> Self {
        self.clone().same(Value::Null).not()
    }

    pub fn is_of_type(&self, name: &str) -> Self {
        self.clone().apply("type_of").same(name)
    }

    pub fn into_json_text(self) -> Self {
        self.apply(TO_JSON)
    }

    pub fn is_json_text(&self) -> bool {
        *self.kind() == Kind::Function(TO_JSON) && self.parts()[0].obstacle().is_none()
    }

    pub fn reason_phrase(step: usize) -> Self {
        Self::status(step).apply(REASON)
    }

    pub fn operate(self, operator: &'static str, other: impl Into<Self>) -> Self {
        let other = other.into();
        let number = |term: &Self| term.value()?.as_f64();
        match (operator, number(&self), number(&other)) {
            _ if matches!(self.kind(), Kind::Unknown(_)) => self,
            _ if matches!(other.kind(), Kind::Unknown(_)) => other,
            ("<", Some(left), Some(right)) => (left < right).into(),
            ("<=", Some(left), Some(right)) => (left <= right).into(),
            (">", Some(left), Some(right)) => (left > right).into(),
            (">=", Some(left), Some(right)) => (left >= right).into(),
            ("+", Some(0.0), _) if other.known_type() == Some("number") => other,
            ("+" | "-", _, Some(0.0)) if self.known_type() == Some("number") => self,
            ("+", Some(left), Some(right))
                if left.fract() == 0.0 && right.fract() == 0.0 && left.abs() + right.abs() < LARGEST_EXACT_SUM =>
            {
                ((left + right) as i64).into()
            }
            _ => Self::new(Kind::Operator(operator), vec![self, other]).folded(),
        }
    }

    pub fn method(self, name: &'static str, arguments: Vec<Self>) -> Self {
        Self::new(Kind::Method(name), [vec![self], arguments].concat()).folded()
    }

    /// A loop over a list. Unlike CEL's own, `all` is true for an empty list.
    pub fn each(self, name: &'static str, item: usize, body: Self) -> Self {
        match name {
            "all" if body.is(true) => body,
            "exists" if body.is(false) => body,
            "all" if body.is(false) => self.apply("length").same(0),
            "filter" if body.is(true) => self,
            "map" if *body.kind() == Kind::Item(item) => self,
            _ => Self::new(Kind::Loop(name, item), vec![self, body]),
        }
    }

    fn folded(self) -> Self {
        if self.parts().is_empty() || self.parts().iter().any(|part| part.value().is_none()) {
            return self;
        }
        match Expression::parse(&constant_expression(&self)).and_then(|own| own.evaluate(&NoNames)) {
            Ok(value) => value.into(),
            Err(_) => Self::unknown("a value in it cannot be worked out"),
        }
    }
}

fn simplify_unary(name: &'static str, argument: &Term) -> Option<Term> {
    Some(match (name, argument.kind(), argument.known_type()) {
        ("truthy", Kind::Const(value), _) => is_truthy(value).into(),
        ("truthy" | "is_integer", Kind::Missing, _) => false.into(),
        (_, Kind::Missing, _) => argument.clone(),
        ("truthy" | "type_of" | "length", Kind::If, None) => argument.map_branches(|own| own.clone().apply(name)),
        ("truthy", Kind::Query, _) => return None,
        ("truthy", _, Some("boolean")) | ("to_number", _, Some("number")) => argument.clone(),
        ("truthy", _, Some("array" | "object")) | ("truthy", Kind::Fresh(..), _) => true.into(),
        ("type_of", _, Some(known)) => known.into(),
        ("length", Kind::List, _) => argument.parts().len().into(),
        ("length", Kind::Const(Value::Array(items)), _) => items.len().into(),
        ("length", Kind::Const(Value::String(text)), _) => text.encode_utf16().count().into(),
        ("length", Kind::Loop("map", _), _) => argument.parts()[0].clone().apply("size"),
        ("to_number", Kind::Text, _) if argument.parts().len() == 1 => argument.parts()[0].clone().apply("to_number"),
        (TO_JSON, Kind::Const(value), _) => value.to_string().into(),
        ("from_json", Kind::Function(TO_JSON), _) => argument.parts()[0].clone(),
        ("from_json", Kind::Reply(step, ReplyPart::Text), _) => Term::output(*step),
        ("from_json", Kind::Text | Kind::Const(_), _) => {
            json_text::parse(argument).unwrap_or_else(|| Term::unknown("a text in it is not JSON"))
        }
        ("is_json", Kind::Function(TO_JSON), _) => true.into(),
        ("is_json", Kind::Text | Kind::Const(_), _) => json_text::parse(argument).is_some().into(),
        _ => return None,
    })
}

fn simplify_binary(name: &str, left: &Term, right: &Term) -> Option<Term> {
    let is_equality = matches!(name, "same" | "loosely_equal");
    // Whatever has no length gives null, though a length counts as a number.
    let may_be_null = matches!(left.kind(), Kind::Function("length"))
        && !matches!(left.parts()[0].known_type(), Some("array" | "string"));
    let types = left.known_type().zip(right.known_type());
    Some(match (name, left.value(), right.value()) {
        _ if [left, right].iter().any(|own| *own.kind() == Kind::Missing) => false.into(),
        ("same", Some(left), Some(right)) if left.is_f64() || right.is_f64() => {
            (left.as_f64() == right.as_f64()).into()
        }
        ("same", Some(left), Some(right)) => (left == right).into(),
        ("loosely_equal", Some(left), Some(right)) => loosely_equal(left, right).into(),
        ("same", Some(_), None) => right.clone().same(left.clone()),
        ("loosely_equal", Some(_), None) => Term::call("loosely_equal", vec![right.clone(), left.clone()]),
        ("loosely_equal", _, Some(Value::Null)) => left.clone().same(Value::Null),
        ("loosely_equal", ..) => match types? {
            (own, other) if own == other => left.clone().same(right.clone()),
            ("number", "string") if right.value().is_some() => {
                skillflow_validator::to_number(right.value()?).map_or(false.into(), |own| left.clone().same(own))
            }
            _ => return None,
        },
        _ if is_equality && left == right => true.into(),
        ("same", _, Some(Value::Null)) if may_be_null => return None,
        ("same", ..) if types.is_some_and(|(own, other)| own != other) => false.into(),
        ("same", _, Some(Value::Bool(truth))) if left.known_type() == Some("boolean") => {
            if *truth {
                left.clone()
            } else {
                left.clone().not()
            }
        }
        ("same", _, Some(_)) if *left.kind() == Kind::If => left.map_branches(|own| own.clone().same(right.clone())),
        ("same", _, Some(phrase)) if *left.kind() == Kind::Function(REASON) => {
            let has_it = |code: &u16| {
                StatusCode::from_u16(*code).is_ok_and(|own| own.canonical_reason() == Some(&to_text(phrase)))
            };
            left.parts()[0].clone().same((100..600).find(has_it)?)
        }
        ("includes", ..) => Term::any_of(left.items()?.into_iter().map(|item| right.clone().same(item))),
        _ => return None,
    })
}
