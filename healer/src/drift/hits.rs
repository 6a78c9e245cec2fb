//! The steps of a plan that a change concerns. The plan is read as it is written, since it need not be valid any more.

use serde_json::{Value, json};
use skillflow_plan::{Of, Plan, Step};

use super::breaks::{Hit, Reach};
use crate::declared::{pointer_of, pointers_read};
use crate::names::{last, mentions, parent};

/// What a step's inputs have at a pointer. A reference may hold anything below it.
fn given<'v>(value: &'v Value, pointer: &str) -> Vec<&'v Value> {
    let is_a_reference = value.as_str().is_some_and(|text| text.starts_with('$'));
    let (Some(rest), false) = (pointer.strip_prefix('/'), is_a_reference) else { return vec![value] };
    let (name, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let inner: Vec<_> = if name == "*" {
        value.as_array().into_iter().flatten().collect()
    } else {
        value.get(name).into_iter().collect()
    };
    inner.into_iter().flat_map(|own| given(own, rest)).collect()
}

pub(super) fn of(file: &str, plan: &Plan, skills: &[&String], reach: &Reach) -> Vec<Hit> {
    let (text, matrix) = (plan.to_json().to_string(), json!(plan.matrix).to_string());
    let hit = |(place, step): (String, &Step)| {
        let written = step.skill.as_deref()?;
        let is_it = |skill: &&&String| {
            written.rsplit('.').next() == Some(skill) || written.starts_with("$matrix") && mentions(&matrix, skill)
        };
        let skill = skills.iter().find(is_it)?;
        let inputs = json!(step.inputs);
        let is_hit = match reach {
            Reach::All => true,
            Reach::Giving(pointer, values) => given(&inputs, pointer).iter().any(|own| {
                values.is_empty() || values.contains(own) || own.as_str().is_some_and(|own| own.starts_with('$'))
            }),
            // A reference in its holder's place may lack it.
            Reach::Lacking(pointer) => {
                given(&inputs, parent(pointer)).iter().any(|holder| holder.get(last(pointer)).is_none())
            }
            Reach::Reading(pointer) => is_read(plan, &text, step, pointer),
        };
        is_hit.then(|| Hit { file: file.into(), pointer: place, skill: skill.to_string() })
    };
    plan.located_steps().filter_map(hit).collect()
}

/// Whether a check or a reference in the plan, whose JSON is `text`, reads the step's output at `pointer`.
fn is_read(plan: &Plan, text: &str, step: &Step, pointer: &str) -> bool {
    let asserts = plan.all_asserts().filter(|one| one.step.as_deref().is_some_and(|name| step.answers_to(name)));
    let checks = asserts.map(|one| (one.of, &one.field)).chain(step.until.iter().map(|one| (one.of, &one.field)));
    let of_output = checks.filter(|(of, _)| of.unwrap_or_default() == Of::Output);
    let mut read: Vec<_> = of_output.map(|(_, field)| pointer_of(field.as_deref().unwrap_or_default())).collect();
    let name = step.outputs_as.as_deref();
    read.extend(name.iter().flat_map(|name| pointers_read(text, name)));
    let prefixed = format!("/{}{pointer}", name.unwrap_or_default());
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    // "$order" alone stands for its key.
    let is_its_key =
        name.is_some_and(|name| text.contains(&format!("\"${name}\""))) && ["/id", "/number"].contains(&pointer);
    is_its_key || read.iter().any(|own| is_within(own, pointer) || is_within(own, &prefixed) || is_within(pointer, own))
}
