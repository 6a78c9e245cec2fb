//! Asserts the success that a write declares, since such a write can answer 200 and still have failed.

use skillflow_plan::{Assert, Plan, Sources, Step};
use skillflow_registry::{Catalogue, Effect, Success};

use super::steps::{change_step, follows, group_of, main_steps, output_name};

/// A step is left alone if the plan checks that field from this step on, because the request may expect another value.
pub(crate) fn add_success(plan: &mut Plan, catalogue: &Catalogue, kept: &[String]) {
    let steps = main_steps(plan);
    for (at, (pointer, step)) in steps.iter().enumerate().filter(|(_, (pointer, _))| !kept.contains(pointer)) {
        if step.expect_error.is_some() || step.when.is_some() {
            continue;
        }
        let Some(success) = declared(plan, catalogue, step) else { continue };
        let is_later = |name: &str| steps[at..].iter().any(|(_, step)| step.answers_to(name));
        let checks_it = |assert: &Assert| match (&assert.step, &assert.field, &assert.expr) {
            (Some(name), Some(field), _) => is_later(name) && field.rsplit('.').next() == Some(&success.field),
            (.., expression) => {
                expression.as_ref().is_some_and(|source| source.contains(&format!(".{}", success.field)))
            }
        };
        if plan.all_asserts().any(checks_it) {
            continue;
        }
        let assert = Assert {
            step: Some(output_name(plan, pointer)),
            field: Some(success.field.clone()),
            expected: Some(success.expected.clone()),
            sources: Sources::from_iter([("expected".into(), follows("the success that the skill declares"))]),
            ..Assert::default()
        };
        match group_of(pointer) {
            Some(group) => change_step(plan, group, |group| group.asserts.push(assert.clone())),
            None => plan.asserts.push(assert),
        }
    }
}

/// For a skill from the matrix, the success that all of its skills declare alike.
fn declared<'c>(plan: &Plan, catalogue: &'c Catalogue, step: &Step) -> Option<&'c Success> {
    let names = crate::values::literals(&step.skill.clone().into(), plan, None);
    let of = |name: &serde_json::Value| {
        catalogue.spec(name.as_str()?).filter(|spec| spec.effect == Effect::Write)?.success.as_ref()
    };
    let first = of(names.first()?)?;
    names
        .iter()
        .all(|name| of(name).is_some_and(|own| (&own.field, &own.expected) == (&first.field, &first.expected)))
        .then_some(first)
}
