//! What the catalogue offers that no plan touches.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;
use skillflow_registry::{Shape, SkillSpec, route_key};
use skillflow_validator::{Check, Claim, Of, Op, Plan, Scope, Step, Template, plain};

use crate::{Project, Suite};

/// How far into an input's or an output's objects enums are looked for.
const DEPTH: usize = 2;

#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    pub skills: Share,
    /// The routes of the skills that are one request each. A route counts once, however many skills have it.
    pub operations: Share,
    /// The coverage of enum values, counting only the skills that some plan uses.
    pub enum_values: Share,
}

#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct Share {
    pub total: usize,
    pub touched: usize,
    pub untouched: Vec<Untouched>,
    /// Those of the touched ones that plans only expect to be refused, so that nothing shows that they work.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only_refused: Vec<Untouched>,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Untouched {
    pub skill: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The field that has the enum, such as `inputs.type` or `output.status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Value>,
}

/// The fields of one skill with the values that are sent or expected there.
type Touched = BTreeSet<(String, String)>;

/// How far the plans go with a skill or a route.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    Untouched,
    OnlyRefused,
    Succeeds,
}

impl Project {
    /// A plan that is skipped or awaits review does not run, so it touches nothing.
    pub fn coverage(&self, suite: &Suite) -> Coverage {
        let mut used = BTreeMap::new();
        let plans = suite.valid_plans().filter(|plan| !plan.pending_review && plan.skip.is_none());
        plans.chain(self.logins().iter().cloned()).for_each(|plan| note_plan(&plan, &mut used));
        let mut routes = Vec::<(_, Reach, Untouched)>::new();
        let (catalogue, mut coverage) = (&self.validator().catalogue, Coverage::default());
        for skill in catalogue.skills() {
            let (spec, own) = (skill.spec(), used.get(&skill.spec().qualified_name()));
            let (reach, touched) = (own.map(|(reach, _)| *reach).unwrap_or_default(), own.map(|(_, touched)| touched));
            let name = catalogue.canonical_name(spec);
            let whole = || Untouched { skill: name.clone(), route: skill.operation(), field: None, values: Vec::new() };
            coverage.skills.add_one(reach, whole());
            if let Some(route) =
                skill.operation().map(|route| (&spec.service, route_key(route.split('?').next().unwrap_or_default())))
            {
                match routes.iter_mut().find(|(own, ..)| *own == route) {
                    Some((_, furthest, _)) => *furthest = reach.max(*furthest),
                    None => routes.push((route, reach, whole())),
                }
            }
            for (touched, (field, mut values)) in
                touched.iter().flat_map(|touched| enums(spec).into_iter().map(move |one| (touched, one)))
            {
                let total = values.len();
                values.retain(|value| !touched.contains(&(field.clone(), plain(value))));
                coverage.enum_values.add(
                    total,
                    total - values.len(),
                    Untouched { field: Some(field), values, ..whole() },
                );
            }
        }
        routes.into_iter().for_each(|(_, reach, route)| coverage.operations.add_one(reach, route));
        coverage
    }
}

impl Share {
    fn add_one(&mut self, reach: Reach, one: Untouched) {
        (self.total, self.touched) = (self.total + 1, self.touched + usize::from(reach > Reach::Untouched));
        match reach {
            Reach::Untouched => self.untouched.push(one),
            Reach::OnlyRefused => self.only_refused.push(one),
            Reach::Succeeds => {}
        }
    }

    fn add(&mut self, total: usize, touched: usize, rest: Untouched) {
        (self.total, self.touched) = (self.total + total, self.touched + touched);
        self.untouched.extend((touched < total).then_some(rest));
    }
}

fn enums(spec: &SkillSpec) -> Vec<(String, Vec<Value>)> {
    fn under(shape: Shape, field: String, depth: usize, found: &mut Vec<(String, Vec<Value>)>) {
        let shape = shape.keyword("items").and(shape.item()).unwrap_or(shape);
        let values: Vec<_> = shape.choices().iter().map(|choice| choice.value.clone()).collect();
        if depth < DEPTH {
            for inner in shape.fields() {
                under(inner.shape, format!("{field}.{}", inner.name), depth + 1, found);
            }
        }
        found.extend((values.len() > 1).then_some((field, values)));
    }
    let mut found = Vec::new();
    spec.inputs().into_iter().for_each(|input| under(input.shape, format!("inputs.{}", input.name), 1, &mut found));
    // A write's answer mostly repeats the thing, in the one state that the write leaves.
    if spec.effect == skillflow_registry::Effect::Read {
        under(spec.output(), "output".into(), 1, &mut found);
    }
    found
}

/// The values that are known without running a plan.
#[derive(Clone)]
struct Known<'a> {
    plan: &'a Plan,
    vars: Value,
    item: Option<Value>,
}

impl Scope for Known<'_> {
    fn get(&self, name: &str) -> Result<&Value, String> {
        let named = [("vars", Some(&self.vars)), ("matrix", Some(&self.plan.matrix)), ("item", self.item.as_ref())];
        named.into_iter().find(|(own, _)| *own == name).and_then(|(_, value)| value).ok_or_else(String::new)
    }
}

impl Known<'_> {
    /// One scope for each call of the step. A step with `for_each` has one call for each item.
    fn for_calls(&self, step: &Step) -> Vec<Self> {
        match step.for_each.as_ref().map(|list| list.resolve(self)) {
            Some(Ok(Value::Array(items))) => {
                items.into_iter().map(|item| Self { item: Some(item), ..self.clone() }).collect()
            }
            _ => vec![self.clone()],
        }
    }

    fn note(&self, field: &str, template: &Template, touched: &mut Touched) {
        match template {
            Template::List(items) => items.iter().for_each(|item| self.note(field, item, touched)),
            Template::Object(fields) => {
                fields.iter().for_each(|(name, inner)| self.note(&format!("{field}.{name}"), inner, touched))
            }
            other => other.resolve(self).iter().for_each(|value| note_value(field, value, touched)),
        }
    }

    fn note_check(&self, check: &Check, touched: &mut Touched) {
        if let (Of::Output, Op::Eq | Op::Subset | Op::Contains, Some(expected)) = (check.of, check.op, &check.expected)
        {
            self.note(
                &check.field.names().fold("output".into(), |field, name| format!("{field}.{name}")),
                expected,
                touched,
            );
        }
    }
}

fn note_value(field: &str, value: &Value, touched: &mut Touched) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| note_value(field, item, touched)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, inner)| note_value(&format!("{field}.{name}"), inner, touched))
        }
        scalar => drop(touched.insert((field.to_owned(), plain(scalar)))),
    }
}

fn note_plan(plan: &Plan, used: &mut BTreeMap<String, (Reach, Touched)>) {
    let mut known = Known { plan, vars: plan.project_vars.clone().into(), item: None };
    for (name, template) in &plan.vars {
        known.vars[name] = template.resolve(&known).unwrap_or_default();
    }
    for (index, step) in plan.steps.iter().enumerate() {
        let (spec, asserts) = (step.skill.spec(), plan.asserts.iter());
        let (reach, touched) = used.entry(spec.qualified_name()).or_default();
        // A redirect is expected as a refusal is, and means that the call worked.
        let is_refused = step.expect_error.as_ref().is_some_and(|own| !own.refusal.status.matches_a_redirect());
        *reach = (*reach).max(if is_refused { Reach::OnlyRefused } else { Reach::Succeeds });
        let checks = asserts.filter_map(|assert| match &assert.claim {
            Claim::Field { step, check } if *step == index => Some(&**check),
            _ => None,
        });
        let checks: Vec<_> = checks.chain(step.until.iter().map(|until| &until.check)).collect();
        for known in known.for_calls(step) {
            step.inputs.iter().for_each(|(name, input)| known.note(&format!("inputs.{name}"), input, touched));
            checks.iter().for_each(|check| known.note_check(check, touched));
        }
        for input in spec.inputs().iter().filter(|input| step.inputs.iter().all(|(given, _)| given != input.name)) {
            input
                .shape
                .keyword("default")
                .into_iter()
                .for_each(|value| note_value(&format!("inputs.{}", input.name), value, touched));
        }
    }
}
