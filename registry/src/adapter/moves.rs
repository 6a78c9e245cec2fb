//! Moves a value within JSON, and never over another.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::verdict;

const CONTENT: [&str; 6] = ["data", "result", "results", "payload", "response", "body"];

/// Names of headers or parameters, or JSON Pointers with `*` for each item of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    pub from: String,
    pub to: String,
    /// For an envelope that reports success in a way of its own: what it must have.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub success: Map<String, Value>,
}

pub(super) fn segments(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect()
}

impl Move {
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), success: Map::new() }
    }

    pub(super) fn mistake(&self) -> Option<&'static str> {
        let [from, to] = [&self.from, &self.to].map(|pointer| pointer.rfind("/*").map(|end| &pointer[..end]));
        if [&self.from, &self.to].iter().any(|pointer| !pointer.is_empty() && !pointer.starts_with('/')) {
            return Some("a field is a JSON Pointer, as in /data/total");
        }
        (from != to || self.from == self.to).then_some("a field moves to another place within the same list item")
    }

    /// Nothing is taken out of an envelope that reports a failure, since the plan would no longer see it.
    pub fn apply_to_response(&self, body: &mut Value) -> bool {
        let is_allowed = self.success.iter().all(|(name, value)| body.get(name) == Some(value))
            && self.unclear_verdicts(body).keys().all(|name| self.success.contains_key(name));
        is_allowed && !(self.leaves_an_envelope() && verdict::reports_failure(body)) && self.apply(body)
    }

    /// What the envelope that it would leave behind says, where that is not plainly a success.
    pub fn unclear_verdicts(&self, body: &Value) -> Map<String, Value> {
        if self.leaves_an_envelope() { verdict::unclear(body) } else { Map::new() }
    }

    fn leaves_an_envelope(&self) -> bool {
        let [from, to] = [&self.from, &self.to].map(|pointer| pointer.split('/').nth(1).map(str::to_lowercase));
        to.is_none()
            || from != to
                && from.is_some_and(|name| CONTENT.contains(&name.as_str()))
                && self.from.matches('/').count() > 1
    }

    /// Whether anything moved.
    pub fn apply(&self, value: &mut Value) -> bool {
        shift(value, &segments(&self.from), &segments(&self.to))
    }
}

fn shift(value: &mut Value, from: &[String], to: &[String]) -> bool {
    match (from, to) {
        ([step, from @ ..], [same, to @ ..]) if step == same => match value {
            // Where one item has both fields, the source is a neighbour and no new name.
            Value::Array(items)
                if step == "*"
                    && items.iter().any(|item| [from, to].iter().all(|path| has(item, path)))
                    && !from.starts_with(to)
                    && !to.starts_with(from) =>
            {
                false
            }
            Value::Array(items) if step == "*" => {
                items.iter_mut().map(|item| shift(item, from, to)).filter(|moved| *moved).count() > 0
            }
            _ => value.get_mut(step).is_some_and(|inner| shift(inner, from, to)),
        },
        ([], [first, ..]) if value.get(first).is_none() && !value.is_null() => {
            let inner = std::mem::replace(value, Map::new().into());
            put(value, to, inner)
        }
        ([], _) => false,
        (_, []) => {
            let inner = from.iter().try_fold(&*value, |value, name| value.get(name));
            let inner = inner.filter(|inner| may_unwrap(value, inner, &from[0])).cloned();
            inner.map(|inner| *value = inner).is_some()
        }
        ([parents @ .., name], _) => {
            let mut moved = value.clone();
            let parent = parents.iter().try_fold(&mut moved, |value, name| value.get_mut(name));
            let taken = parent.and_then(|parent| parent.as_object_mut()?.shift_remove(name));
            taken.is_some_and(|taken| put(&mut moved, to, taken)).then(|| *value = moved).is_some()
        }
    }
}

fn has(value: &Value, path: &[String]) -> bool {
    path.iter().try_fold(value, |value, name| value.get(name)).is_some()
}

/// Not where that would replace a field of the envelope, other than its verdict.
fn may_unwrap(envelope: &Value, inner: &Value, holder: &str) -> bool {
    let is_replaced = |(name, own): (&String, &Value)| {
        name != holder && !verdict::is_success(name, own) && inner.get(name).is_some_and(|other| other != own)
    };
    !inner.is_null() && !envelope.as_object().into_iter().flatten().any(is_replaced)
}

/// False where something is there.
pub(super) fn put(value: &mut Value, at: &[String], new: Value) -> bool {
    if let (Value::Array(items), [each, rest @ ..]) = (&mut *value, at) {
        return each == "*"
            && items.iter_mut().map(|item| put(item, rest, new.clone())).filter(|done| *done).count() > 0;
    }
    match (at, value.as_object_mut()) {
        ([name, each, ..], Some(fields)) if each == "*" => {
            fields.get_mut(name).is_some_and(|list| put(list, &at[1..], new))
        }
        ([name], Some(fields)) if !fields.contains_key(name) => fields.insert(name.clone(), new).is_none(),
        ([name, rest @ ..], Some(fields)) if !rest.is_empty() => {
            put(fields.entry(name).or_insert(Map::new().into()), rest, new)
        }
        _ => false,
    }
}
