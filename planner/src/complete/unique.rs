//! Adds the run's id to the names that a second run would find taken, and to every later use of them.

use serde_json::Value;
use skillflow_plan::{Assert, FromMatrix, Op, Plan, Step};
use skillflow_registry::{Catalogue, Effect, Field, HANDLES, Skill, is_slot};

use super::steps::{change_step, has_method, main_steps, skill_of};
use crate::values::{TOKEN, names_read};

const RUN_ID: &str = "-${run.id}";
const RUN_ID_CHARS: u64 = 9;

pub(crate) fn make_names_unique(plan: &mut Plan, catalogue: &Catalogue, kept: &[String]) {
    for at in 0..main_steps(plan).len() {
        let steps = main_steps(plan);
        let (pointer, step) = &steps[at];
        if step.expect_error.is_some() || kept.contains(pointer) {
            continue;
        }
        let Some(skill) = skill_of(catalogue, step) else { continue };
        for (input, name) in step.inputs().filter_map(|(input, value)| Some((input, value.as_str()?))) {
            let must_differ =
                skill.spec().input(input).is_some_and(|field| must_differ(skill, &field) && has_room(&field, name));
            let unique = match name.split_once('@') {
                // The model has done it, but may have left a later use without the ending.
                _ if name.contains(RUN_ID) => name.to_owned(),
                _ if !must_differ || is_inside_something_new(skill, step) => continue,
                Some((user, host)) => format!("{user}{RUN_ID}@{host}"),
                None => format!("{name}{RUN_ID}"),
            };
            change_step(plan, pointer, |step| step.set_input(input, unique.clone().into()));
            let later: Vec<_> =
                plan.located_steps().map(|(own, _)| own).skip_while(|own| own != pointer).skip(1).collect();
            rename(plan, &later, &unique.replace(RUN_ID, ""), &unique);
            plan.change_asserts(|assert| follow_a_part(assert, input, &unique));
        }
    }
}

/// Whether the service is known to allow the value only once: it finds the thing by it, or its document says so.
fn must_differ(skill: &dyn Skill, input: &Field) -> bool {
    let spec = skill.spec();
    let creates = spec.effect == Effect::Write && (has_method(skill, "POST") || skill.operation().is_none());
    let is_a_handle = |name: &str| HANDLES.contains(&name) && name != "title";
    let sources = spec.output().sources();
    let is_found_by_name = sources
        .iter()
        .any(|source| spec.produces(source.entity) && source.path.len() == 1 && is_a_handle(source.path[0]));
    let description = input.shape.description().to_lowercase();
    let is_said_to_be_unique = ["unique", "唯一", "不能重复", "不可重复"].iter().any(|word| description.contains(word));
    let is_a_name = is_a_handle(input.name) && input.required || input.name == "email";
    // A login takes the name of something that is there already.
    let takes_a_known_name = input.shape.entity().is_some() || spec.token().is_some() && !spec.may_conflict();
    creates && !takes_a_known_name && (is_said_to_be_unique || is_a_name && (is_found_by_name || spec.may_conflict()))
}

/// Inside something that the plan made, no name is taken yet.
fn is_inside_something_new(skill: &dyn Skill, step: &Step) -> bool {
    let operation = skill.operation().unwrap_or_default();
    let slots = operation.split('/').filter(|segment| is_slot(segment)).map(|slot| slot.trim_matches(['{', '}']));
    slots.filter_map(|slot| step.input(slot)).any(|value| names_read(value).iter().any(|name| name != "vars"))
}

/// A number, a secret or a value with a fixed form would be spoilt.
fn has_room(input: &Field, name: &str) -> bool {
    let most = input.shape.keyword("maxLength").and_then(Value::as_u64);
    most.is_none_or(|most| name.chars().count() as u64 + RUN_ID_CHARS <= most)
        && input.shape.keyword("pattern").is_none()
        && input.shape.choices().is_empty()
        && name.contains(char::is_alphabetic)
        && !name.contains('$')
        && !name.contains(crate::secrets::PLACEHOLDER)
}

/// A check of a part of the name, such as its ending, gets the run's id where the name has it.
fn follow_a_part(assert: &mut Assert, input: &str, unique: &str) {
    let (Some(at), Some(Value::String(part))) = (unique.find(RUN_ID), &mut assert.expected) else { return };
    let name = unique.replace(RUN_ID, "");
    if !assert.field.as_ref().is_some_and(|field| field.ends_with(input)) {
        return;
    }
    let start = match assert.op {
        Some(Op::EndsWith) => name.strip_suffix(part.as_str()).map(str::len),
        Some(Op::StartsWith | Op::Contains | Op::NotContains) => {
            name.find(part.as_str()).filter(|start| start + part.len() > at)
        }
        _ => None,
    };
    start.filter(|start| *start < at).into_iter().for_each(|start| part.insert_str(at - start, RUN_ID));
}

fn rename(plan: &mut Plan, later_steps: &[String], name: &str, unique: &str) {
    for pointer in later_steps {
        change_step(plan, pointer, |step| {
            // A test that "ada" collides with "Ada" needs the same ending on both.
            let variant = step
                .inputs()
                .filter_map(|(_, value)| value.as_str())
                .find(|own| own.eq_ignore_ascii_case(name) && *own != name);
            let variant = match (variant, unique.find(RUN_ID)) {
                (Some(own), Some(at)) if step.expect_error.is_some() => {
                    Some((own.to_owned(), format!("{}{RUN_ID}{}", &own[..at], &own[at..])))
                }
                _ => None,
            };
            let (name, unique) = variant.as_ref().map_or((name, unique), |(own, unique)| (own, unique));
            let inputs =
                step.inputs.iter_mut().filter_map(FromMatrix::written_mut).flat_map(|inputs| inputs.values_mut());
            let polled = step.until.iter_mut().flat_map(|until| &mut until.expected);
            inputs.chain(polled).for_each(|value| replace(value, name, unique));
        });
    }
    plan.change_asserts(|assert| {
        assert.expected.iter_mut().for_each(|value| replace(value, name, unique));
        let in_cel = format!("({})", Value::from(unique).to_string().replace("${run.id}", "\" + run.id + \""));
        let token = |found: &regex::Captures| {
            if found.get(1).or(found.get(2)).is_some_and(|text| text.as_str() == name) {
                in_cel.clone()
            } else {
                found[0].to_owned()
            }
        };
        assert.expr.iter_mut().for_each(|source| *source = TOKEN.replace_all(source, token).into_owned());
    });
}

fn replace(value: &mut Value, name: &str, unique: &str) {
    match value {
        // "ada/notes" holds the name "notes".
        Value::String(text) if !name.is_empty() => {
            *text = text.split('/').map(|part| if part == name { unique } else { part }).collect::<Vec<_>>().join("/")
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, name, unique)),
        Value::Object(members) => members.values_mut().for_each(|member| replace(member, name, unique)),
        _ => {}
    }
}
