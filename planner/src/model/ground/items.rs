//! The parts of a plan that stand for words: its steps, its checks and its matrix.

use serde_json::{Value, json};
use skillflow_plan::{Assert, FromMatrix, Plan, Step, Until, is_in_clean_up};
use skillflow_registry::{Catalogue, Effect, SkillSpec};

use super::request::Span;
use crate::values::{expression_literals, literals};

#[derive(Clone)]
pub(super) enum Part<'p> {
    Step(&'p Step),
    /// An assert, or the `until` of a step.
    Check(Box<Assert>),
    /// The `expect_error` of a step.
    Refusal(Value),
    Matrix,
}

pub(super) struct Item<'p> {
    pub pointer: String,
    pub part: Part<'p>,
    /// The step that it is, or that it looks at.
    pub step: Option<&'p Step>,
    pub spec: Option<&'p SkillSpec>,
    /// The values that it spells out, also through the matrix, a variable of the plan or `for_each`.
    pub values: Vec<Value>,
    /// The places in the sentence that the item quotes.
    pub quotes: Vec<Span>,
    pub why: Option<&'p str>,
    /// Whether the plan had it, just so, before a follow-up.
    pub is_kept: bool,
}

impl Item<'_> {
    /// How a message to the model names it.
    pub fn name(&self) -> String {
        let skill = self.step.and_then(|step| step.skill.as_deref()).map(|skill| format!(" (`{skill}`)"));
        format!("{}{}", self.pointer, skill.unwrap_or_default())
    }

    pub fn is_clean_up(&self) -> bool {
        is_in_clean_up(&self.pointer)
    }

    pub fn is_check(&self) -> bool {
        matches!(self.part, Part::Check(_) | Part::Refusal(_))
    }

    pub fn as_step(&self) -> Option<&Step> {
        if let Part::Step(step) = self.part { Some(step) } else { None }
    }

    pub fn is_write(&self) -> bool {
        self.as_step().is_some() && self.spec.is_some_and(|spec| spec.effect == Effect::Write)
    }

    pub fn covers(&self, span: &Span) -> bool {
        self.quotes.iter().any(|quote| super::request::overlap(quote, span))
    }

    /// What it does, without its sources and without the parts that are items of their own.
    pub fn content(&self, plan: &Plan) -> Value {
        match &self.part {
            Part::Step(step) => {
                let (steps, asserts, finally, sources) = Default::default();
                json!(Step {
                    description: None,
                    steps,
                    asserts,
                    finally,
                    sources,
                    until: None,
                    expect_error: None,
                    ..(*step).clone()
                })
            }
            Part::Check(check) => json!(Assert { sources: Default::default(), ..(**check).clone() }),
            Part::Refusal(refusal) => json!([self.step.map(|step| &step.skill), refusal]),
            Part::Matrix => json!(plan.matrix),
        }
    }
}

pub(super) fn items<'p>(plan: &'p Plan, catalogue: &'p Catalogue) -> Vec<Item<'p>> {
    let mut parts: Vec<(String, Part, Option<&Step>)> = Vec::new();
    parts.extend((!plan.matrix.is_empty()).then(|| ("/matrix".into(), Part::Matrix, None)));
    for (pointer, step) in plan.located_steps() {
        parts.push((pointer.clone(), Part::Step(step), Some(step)));
        parts.extend(
            step.expect_error
                .as_ref()
                .map(|own| (format!("{pointer}/expect_error"), Part::Refusal(json!(own)), Some(step))),
        );
        if let Some(check) = step.until.as_ref().map(Until::to_assert) {
            parts.push((format!("{pointer}/until"), Part::Check(Box::new(check)), Some(step)));
        }
    }
    for (pointer, assert) in plan.located_asserts() {
        let step = assert.step.as_deref().and_then(|name| plan.all_steps().find(|step| step.answers_to(name)));
        parts.push((pointer, Part::Check(Box::new(assert.clone())), step));
    }
    let item = |(pointer, part, step): (String, Part<'p>, Option<&'p Step>)| Item {
        values: values(plan, &part, step),
        spec: step.and_then(|step| catalogue.spec(step.skill.as_deref()?)),
        pointer,
        part,
        step,
        quotes: Vec::new(),
        why: None,
        is_kept: false,
    };
    parts.into_iter().map(item).collect()
}

fn values(plan: &Plan, part: &Part, step: Option<&Step>) -> Vec<Value> {
    let of = |written: Value| literals(&written, plan, step);
    match part {
        Part::Step(step) => {
            let inputs = step.inputs.as_ref().map(|inputs| match inputs {
                FromMatrix::Reference(reference) => json!(reference),
                FromMatrix::Written(inputs) => json!(inputs),
            });
            let condition =
                step.when.as_ref().map(|when| when.as_str().map_or(when.clone(), |text| json!({"$expr": text})));
            let identity = step.identity.as_ref().and_then(|name| plan.identities.get(name));
            of(json!([
                inputs,
                step.for_each,
                step.repeat,
                step.timeout,
                step.retry,
                condition,
                step.headers,
                step.raw_body,
                identity
            ]))
        }
        Part::Check(check) => {
            let polling =
                step.and_then(|step| step.until.as_ref()).map(|own| json!([own.within, own.interval, own.fail_on]));
            let mut values = of(json!([
                check.expected,
                check.tolerance,
                polling,
                check.expr.as_ref().map(|text| json!({"$expr": text}))
            ]));
            values.extend(expression_literals(check.field.as_deref().unwrap_or_default()));
            values
        }
        Part::Refusal(refusal) => of(refusal.clone()),
        Part::Matrix => of(json!(plan.matrix)),
    }
}
