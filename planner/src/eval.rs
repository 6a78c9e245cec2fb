//! Scores a draft against the outline of the right plan.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Catalogue, Effect, MASK, SkillSpec, is_secret_name};
use skillflow_validator::plain;

use crate::{Draft, Planned, Question, Usage};

/// One line of a file of intents.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Intent {
    pub intent: String,
    #[serde(default)]
    pub skills: Vec<String>,
    #[serde(default)]
    inputs: Map<String, Value>,
    #[serde(default)]
    expect: Vec<Expect>,
    expect_error: Option<u16>,
    /// The sentence has no right plan until a person answers.
    #[serde(default)]
    pub ask: bool,
    /// Calls that are known to work. Nothing is scored by them.
    #[serde(default, rename = "gold")]
    _gold: Value,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expect {
    field: String,
    value: Value,
    op: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grade {
    Right,
    RightWithQuestions,
    WrongButAsked,
    SilentlyWrong,
    /// The sentence has no right plan, and the planner asked.
    RightlyAsked,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// With its secrets masked.
    pub intent: String,
    pub grade: Grade,
    /// The first way in which the draft is wrong.
    pub fault: Option<String>,
    pub questions: Vec<Question>,
    /// The right skills that a model is not shown.
    pub not_retrieved: Vec<String>,
    /// Of its run, if it ran.
    pub passed: Option<bool>,
    pub duration_ms: u64,
    pub usage: Option<Usage>,
    #[serde(skip)]
    skills: usize,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub intents: usize,
    pub right: usize,
    pub right_with_questions: usize,
    pub wrong_but_asked: usize,
    pub silently_wrong: usize,
    /// The intents that have no right plan.
    pub unplannable: usize,
    pub rightly_asked: usize,
    pub skills: usize,
    pub skills_retrieved: usize,
    pub ran: usize,
    pub passed: usize,
    pub duration_ms: u64,
    pub model_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Scored {
    pub fn new(intent: &Intent, draft: &Draft, planned: &Planned, took: Duration) -> Self {
        let (catalogue, retrieved) = (draft.catalogue(), intent.skills.clone());
        let (grade, fault) = intent.grade(planned, catalogue);
        let is_retrieved = |name: &&String| {
            catalogue.spec(name).is_some_and(|spec| retrieved.contains(&catalogue.canonical_name(spec)))
        };
        Self {
            intent: draft.sentence(),
            grade,
            fault,
            questions: planned.questions.clone(),
            not_retrieved: intent.skills.iter().filter(|name| !is_retrieved(name)).cloned().collect(),
            passed: None,
            duration_ms: took.as_millis() as u64,
            usage: planned.usage,
            skills: intent.skills.len(),
        }
    }
}

impl Summary {
    pub fn of(results: &[Scored]) -> Self {
        let count = |test: &dyn Fn(&Scored) -> bool| results.iter().filter(|scored| test(scored)).count();
        let graded = |grade| count(&|scored| scored.grade == grade);
        let used = |part: fn(Usage) -> u64| {
            results.iter().filter_map(|scored| scored.usage).map(part).fold(0, u64::saturating_add)
        };
        Self {
            intents: results.len(),
            right: graded(Grade::Right),
            right_with_questions: graded(Grade::RightWithQuestions),
            wrong_but_asked: graded(Grade::WrongButAsked),
            silently_wrong: graded(Grade::SilentlyWrong),
            unplannable: count(&|scored| scored.skills == 0),
            rightly_asked: graded(Grade::RightlyAsked),
            skills: results.iter().map(|scored| scored.skills).sum(),
            skills_retrieved: results.iter().map(|scored| scored.skills - scored.not_retrieved.len()).sum(),
            ran: count(&|scored| scored.passed.is_some()),
            passed: count(&|scored| scored.passed == Some(true)),
            duration_ms: results.iter().map(|scored| scored.duration_ms).sum(),
            model_calls: used(|usage| usage.calls),
            input_tokens: used(|usage| usage.input_tokens),
            output_tokens: used(|usage| usage.output_tokens),
        }
    }
}

impl Intent {
    /// The grade, and the first way in which the draft differs.
    fn grade(&self, planned: &Planned, catalogue: &Catalogue) -> (Grade, Option<String>) {
        let fault = match &planned.plan {
            _ if self.ask => {
                planned.questions.is_empty().then(|| "it has no right plan, and nothing was asked".to_owned())
            }
            Some(plan) => self.fault(plan, catalogue),
            None => Some("there is no draft".into()),
        };
        let grade = match (&fault, planned.questions.is_empty()) {
            (None, _) if self.ask => Grade::RightlyAsked,
            (None, true) => Grade::Right,
            (None, false) => Grade::RightWithQuestions,
            (Some(_), false) => Grade::WrongButAsked,
            (Some(_), true) => Grade::SilentlyWrong,
        };
        (grade, fault)
    }

    fn fault(&self, plan: &Value, catalogue: &Catalogue) -> Option<String> {
        let list = |key: &str| plan[key].as_array().map_or(&[][..], Vec::as_slice);
        let steps = list("plan");
        let found: Vec<_> = steps.iter().filter_map(|step| catalogue.spec(step["skill"].as_str()?)).collect();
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
                carries(&step["inputs"], name, value) || step["inputs"].get(name).is_none() && by_default(spec)
            })
        };
        if let Some((name, value)) = self.inputs.iter().find(|(name, value)| !is_given(name, value)) {
            return Some(format!(
                "no step has {name} = {}",
                if is_secret_name(name) { MASK.into() } else { value.to_string() }
            ));
        }
        if let Some(missing) = self.expect.iter().find(|expect| !list("asserts").iter().any(|assert| expect.is(assert)))
        {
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
            .filter_map(|(at, step)| Some((at + 1, step.get("expect_error")?["status"].as_u64())))
            .collect();
        let wanted = self.expect_error.map(|status| (steps.len(), Some(u64::from(status))));
        (refusals != Vec::from_iter(wanted)).then(|| "it expects other refusals".to_owned())
    }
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
    fn is(&self, assert: &Value) -> bool {
        let op = self.op.as_deref().unwrap_or("eq");
        let (field, own) = (assert["field"].as_str().unwrap_or_default(), assert["op"].as_str().unwrap_or("eq"));
        let is_field = field.rsplit('.').next() == Some(&self.field) || field.is_empty() && own == "length";
        // In a list, a field "is" a value when some item's is; and "not true" is false.
        let is_op = own == op || own == "contains" && op == "eq" && field.contains("[*]");
        let is_other_truth =
            own == "eq" && op == "ne" && self.value.as_bool().is_some_and(|truth| assert["expected"] == !truth);
        let in_expression = || {
            assert["expr"].as_str().is_some_and(|expression| {
                op == "ne"
                    && expression.starts_with('!')
                    && expression.contains(&format!(".{} == ", self.field))
                    && expression.contains(&plain(&self.value))
            })
        };
        is_field && (is_op && is_same(&assert["expected"], &self.value) || is_other_truth) || in_expression()
    }
}
