//! Scores a draft against the outline of the right plan.

use serde::Deserialize;
use serde_json::Value;
use skillflow_plan::{Assert, FromMatrix, Op, Plan, Status, Step};
use skillflow_registry::{Catalogue, Effect, MASK, SkillSpec, is_secret_name};
use skillflow_validator::plain;

use super::{Grade, Intent};
use crate::Planned;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Expect {
    field: String,
    value: Value,
    op: Option<String>,
}

impl Intent {
    /// The grade, and the first way in which the draft differs.
    pub(super) fn grade(&self, planned: &Planned, catalogue: &Catalogue) -> (Grade, Option<String>) {
        let fault = match &planned.plan {
            _ if self.is_unplannable() => {
                planned.questions.is_empty().then(|| "it has no right plan, and nothing was asked".to_owned())
            }
            Some(plan) => self.fault(plan, catalogue),
            None => Some("there is no draft".into()),
        };
        let grade = match (&fault, planned.questions.is_empty()) {
            (None, _) if self.is_unplannable() => Grade::RightlyAsked,
            (None, true) => Grade::Right,
            (None, false) => Grade::RightWithQuestions,
            (Some(_), false) => Grade::WrongButAsked,
            (Some(_), true) => Grade::SilentlyWrong,
        };
        (grade, fault)
    }

    fn fault(&self, plan: &Plan, catalogue: &Catalogue) -> Option<String> {
        let steps = unrolled(&plan.steps);
        let found: Vec<_> = steps.iter().filter_map(|step| catalogue.spec(step.skill.as_deref()?)).collect();
        let wanted: Vec<_> = self.skills.iter().filter_map(|name| catalogue.spec(name)).collect();
        if !has_steps(&found, &wanted) {
            return Some(format!(
                "its steps are {}",
                found.iter().map(|spec| spec.name.as_str()).collect::<Vec<_>>().join(", ")
            ));
        }
        let is_given = |name: &str, value: &Value| {
            let by_default = |spec: &SkillSpec| {
                spec.input(name)
                    .and_then(|input| input.shape.keyword("default"))
                    .is_some_and(|default| is_same(default, value))
            };
            steps.iter().zip(&found).any(|(step, spec)| {
                let name = spec.input(name).map_or(name, |input| input.name);
                carries(&serde_json::json!(step.inputs), name, value) || step.input(name).is_none() && by_default(spec)
            })
        };
        if let Some((name, value)) = self.inputs.iter().find(|(name, value)| !is_given(name, value)) {
            return Some(format!(
                "no step has {name} = {}",
                if is_secret_name(name) { MASK.into() } else { value.to_string() }
            ));
        }
        if let Some(missing) = self.expect.iter().find(|expect| !plan.all_asserts().any(|assert| expect.is(assert))) {
            return Some(format!(
                "nothing asserts {} {} {}",
                missing.field,
                missing.op.as_deref().unwrap_or("eq"),
                missing.value
            ));
        }
        let refusals: Vec<_> = steps
            .iter()
            .enumerate()
            .filter_map(|(at, step)| {
                Some((at + 1, step.expect_error.as_ref().and_then(FromMatrix::written)?.status.clone()))
            })
            .collect();
        let wanted = self.expect_error.map(|status| (steps.len(), Some(Status::Code(status))));
        (refusals != Vec::from_iter(wanted)).then(|| "it expects other refusals".to_owned())
    }
}

/// The steps, with each round of a group written out.
fn unrolled(steps: &[Step]) -> Vec<&Step> {
    steps
        .iter()
        .flat_map(|step| {
            step.repeat.map_or(vec![step], |times| unrolled(&step.steps).repeat(times.min(1_000) as usize))
        })
        .collect()
}

/// Extra reads are fine, and steps that make things which the other cannot use may swap.
fn has_steps(found: &[&SkillSpec], wanted: &[&SkillSpec]) -> bool {
    let gives = |spec: &SkillSpec| {
        spec.output()
            .sources()
            .iter()
            .filter(|source| spec.produces(source.entity))
            .map(|source| source.entity.to_owned())
            .collect::<Vec<_>>()
    };
    let feeds = |one: &SkillSpec, other: &SkillSpec| {
        other
            .inputs()
            .iter()
            .filter_map(|input| input.shape.entity())
            .any(|entity| gives(one).iter().any(|given| given == entity))
    };
    let may_swap = |one: &SkillSpec, other: &SkillSpec| {
        !gives(one).is_empty() && !gives(other).is_empty() && !feeds(one, other) && !feeds(other, one)
    };
    let mut left = wanted.to_vec();
    for step in found {
        let at = left
            .iter()
            .position(|spec| std::ptr::eq(*spec, *step))
            .filter(|at| left[..*at].iter().all(|earlier| may_swap(earlier, step)));
        match at {
            Some(at) => drop(left.remove(at)),
            None if step.effect == Effect::Read => {}
            None => return false,
        }
    }
    left.is_empty()
}

fn carries(inputs: &Value, name: &str, value: &Value) -> bool {
    inputs
        .as_object()
        .into_iter()
        .flatten()
        .any(|(own, given)| own == name && is_same(given, value) || carries(given, name, value))
}

/// Apart from the run's id in a name, and the wrapping of text that is sent as base64.
fn is_same(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::String(text), Value::String(wanted)) => text.replace("-${run.id}", "") == *wanted,
        (Value::Object(wrapped), Value::String(_)) => wrapped.get("text").is_some_and(|text| is_same(text, wanted)),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_same(item, other))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        _ => found == wanted,
    }
}

impl Expect {
    fn is(&self, assert: &Assert) -> bool {
        let op = self.op.as_deref().unwrap_or("eq");
        let (field, own) = (assert.field.as_deref().unwrap_or_default(), assert.op.unwrap_or(Op::Eq).name());
        let expected = assert.expected.as_ref().unwrap_or(&Value::Null);
        let is_field = field.rsplit('.').next() == Some(&self.field) || field.is_empty() && own == "length";
        // In a list, a field "is" a value when some item's is; and "not true" is false.
        let is_op =
            own == op || [("contains", "eq"), ("not_contains", "ne")].contains(&(own, op)) && field.contains("[*]");
        let is_other_truth = own == "eq" && op == "ne" && self.value.as_bool().is_some_and(|truth| *expected == !truth);
        let in_expression = || {
            assert.expr.as_deref().is_some_and(|expression| {
                op == "ne"
                    && expression.starts_with('!')
                    && expression.contains(&format!(".{} == ", self.field))
                    && expression.contains(&plain(&self.value))
            })
        };
        is_field && (is_op && is_same(expected, &self.value) || is_other_truth) || in_expression()
    }
}
