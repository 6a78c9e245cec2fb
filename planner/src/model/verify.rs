//! Decides how far a model's reading is believed. It counts only for clauses that the built-in reader cannot read,
//! and a person confirms it: nothing else shows that the words unknown to the catalogue do not matter.

use std::ops::Range;

use serde_json::Value;
use skillflow_registry::Effect;

use super::reply::ModelReading;
use crate::read::typed;
use crate::sketch::{Action, Question, QuestionKind, Sketch};
use crate::text::{Clause, Role, Token};

impl<'a> ModelReading<'a> {
    /// Reads the clause into `sketch`, unless the model dropped part of it or it says more than a sketch can.
    pub fn fill(&self, clause: &Clause, sketch: &mut Sketch<'a>, sentence: &str) -> bool {
        let touches = |span: &Range<usize>| clause.tokens.iter().any(|token| span.contains(&token.span.start));
        let own: Vec<_> = self.actions.iter().filter(|action| action.span.as_ref().is_some_and(touches)).collect();
        let is_quoted = |token: &Token| {
            own.iter().filter_map(|action| action.span.as_ref()).any(|span| span.contains(&token.span.start))
        };
        let is_used = |token: &Token| own.iter().any(|action| values(action).any(|value| says(&token.key, value)));
        let expects = own.iter().any(|action| !action.expectations.is_empty());
        if self.unclear.iter().any(touches)
            || clause.has(|role| matches!(role, Role::Beyond | Role::Not | Role::Without))
            || !clause.tokens.iter().all(is_quoted)
            || clause.tokens.iter().any(|token| token.role.is_value() && token.key != "1" && !is_used(token))
            || (!expects && clause.has(|role| matches!(role, Role::Check | Role::Compare(_))))
        {
            return false;
        }
        let reading: Vec<_> = own.iter().map(|action| summary(action)).collect();
        let text = format!("The model reads this as {}. Is that right?", reading.join(", then "));
        sketch.questions.push(Question::new(QuestionKind::Confirm, text).about(sentence, Some(&clause.span)));
        own.into_iter().for_each(|action| push(sketch, action.clone()));
        true
    }

    /// The model's reading alone.
    pub fn sketch(&self) -> Sketch<'a> {
        let mut sketch = Sketch::default();
        self.actions.iter().for_each(|action| push(&mut sketch, action.clone()));
        sketch
    }
}

/// A model gives "and it succeeds" as the same write again; that is a claim about the first, not a second one.
fn push<'a>(sketch: &mut Sketch<'a>, action: Action<'a>) {
    let is_claim = !action.expectations.is_empty() && action.values.is_empty();
    let latest = sketch.actions.iter().rposition(|earlier| earlier.is(action.skill)).filter(|_| is_claim);
    match latest.filter(|&at| action.skill.effect == Effect::Write || at + 1 == sketch.actions.len()) {
        Some(at) => sketch.actions[at].expectations.extend(action.expectations),
        None => sketch.actions.push(action),
    }
}

fn values<'v>(action: &'v Action) -> impl Iterator<Item = &'v Value> {
    action.values.values().chain(action.expectations.iter().map(|expectation| &expectation.value))
}

fn says(text: &str, value: &Value) -> bool {
    value == text || typed(text, skillflow_registry::Shape::ANY).as_ref() == Some(value)
}

fn summary(action: &Action) -> String {
    let inputs = action.values.iter().map(|(name, value)| format!("{name} = {value}"));
    let omitted = action.omitted.iter().map(|name| format!("no {name}"));
    let expected =
        action.expectations.iter().map(|one| format!("expecting {} {} {}", one.field, one.op.name(), one.value));
    let details: Vec<_> = inputs.chain(omitted).chain(expected).collect();
    if details.is_empty() {
        format!("`{}`", action.skill.name)
    } else {
        format!("`{}` ({})", action.skill.name, details.join(", "))
    }
}
