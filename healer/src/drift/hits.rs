//! The steps of a plan that a change concerns. The plan is read as it is written, since it need not be valid any more.

use serde_json::Value;

use super::{Hit, Reach};
use crate::declared::{pointer_of, pointers_read};
use crate::names::{last, parent};
use crate::rules::mentions;

/// What a step's inputs have at a pointer. A reference may hold anything below it.
fn given<'v>(value: &'v Value, pointer: &str) -> Vec<&'v Value> {
    let Some(rest) = pointer.strip_prefix('/').filter(|_| !value.as_str().is_some_and(|text| text.starts_with('$')))
    else {
        return vec![value];
    };
    let (name, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let inner: Vec<_> = if name == "*" {
        value.as_array().into_iter().flatten().collect()
    } else {
        value.get(name).into_iter().collect()
    };
    inner.into_iter().flat_map(|own| given(own, rest)).collect()
}

pub(super) fn of(file: &str, plan: &Value, skills: &[&String], reach: &Reach) -> Vec<Hit> {
    let items = |key: &'static str| {
        plan[key].as_array().into_iter().flatten().enumerate().map(move |(at, item)| (format!("/{key}/{at}"), item))
    };
    let (text, matrix) = (plan.to_string(), plan["matrix"].to_string());
    let hit = |(place, step): (String, &Value)| {
        let written = step["skill"].as_str()?;
        let is_it = |skill: &&&String| {
            written.rsplit('.').next() == Some(skill) || written.starts_with("$matrix") && mentions(&matrix, skill)
        };
        let skill = skills.iter().find(is_it)?;
        let is_hit = match reach {
            Reach::All => true,
            Reach::Giving(pointer, values) => given(&step["inputs"], pointer).iter().any(|own| {
                values.is_empty() || values.contains(own) || own.as_str().is_some_and(|own| own.starts_with('$'))
            }),
            Reach::Lacking(pointer) => {
                // A reference in its holder's place may lack it.
                let holders = given(&step["inputs"], parent(pointer));
                holders.iter().any(|holder| holder.get(last(pointer)).is_none())
            }
            Reach::Reading(pointer) => {
                let (name, is_of_it) = (step["outputs_as"].as_str(), |one: &&Value| {
                    ["id", "outputs_as", "skill"].iter().any(|key| step[key] == one["step"]) && !one["step"].is_null()
                });
                let checks = items("asserts")
                    .map(|(_, one)| one)
                    .filter(is_of_it)
                    .chain(step.get("until"))
                    .filter(|one| one["of"].as_str().is_none_or(|of| of == "output"));
                let mut read: Vec<_> =
                    checks.map(|one| pointer_of(one["field"].as_str().unwrap_or_default())).collect();
                read.extend(name.iter().flat_map(|name| pointers_read(&text, name)));
                let prefixed = format!("/{}{pointer}", name.unwrap_or_default());
                let is_within = |inner: &str, outer: &str| {
                    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                };
                // "$order" alone stands for its key.
                let is_its_key = name.is_some_and(|name| text.contains(&format!("\"${name}\"")))
                    && ["/id", "/number"].contains(&pointer.as_str());
                is_its_key
                    || read
                        .iter()
                        .any(|own| is_within(own, pointer) || is_within(own, &prefixed) || is_within(pointer, own))
            }
        };
        is_hit.then(|| Hit { file: file.into(), pointer: place, skill: skill.to_string() })
    };
    items("plan").chain(items("finally")).filter_map(hit).collect()
}
