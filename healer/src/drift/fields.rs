//! The breaking changes to one operation's inputs and output.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillflow_connectors::Endpoint;
use skillflow_registry::{Shape, SkillSpec, plain};

use super::breaks::Reach;
use crate::declared::{Declared, declared, shown};
use crate::names::{Subject, parent};

type Fields<'s> = BTreeMap<String, Declared<'s>>;

fn inputs(spec: &SkillSpec) -> Fields<'_> {
    declared(Shape::within(spec.definitions.as_deref().unwrap_or(&spec.inputs), &spec.inputs))
}

/// The fields of `old` that `new` lacks though it has their holder, each with its only likely successor.
fn gone<'f>(old: &'f Fields, new: &'f Fields, subject: &Subject) -> Vec<(&'f String, Option<&'f String>)> {
    let is_gone = |pointer: &&String| {
        !new.contains_key(*pointer)
            && new
                .get(parent(pointer))
                .is_some_and(|holder| holder.is_whole && holder.kind() == old[parent(pointer)].kind())
    };
    let successor = |pointer: &'f String| {
        let added = new.iter().filter(|(own, field)| !old.contains_key(*own) && field.kind() == old[pointer].kind());
        let alike: Vec<_> =
            added.map(|(own, _)| own).filter(|own| subject.likeness(pointer, own).is_enough()).collect();
        (pointer, if let [only] = alike[..] { Some(only) } else { None })
    };
    old.keys().filter(is_gone).map(successor).collect()
}

/// The enum values that the new schema no longer has.
fn dropped(old: &Declared, new: &Declared) -> Vec<Value> {
    let left = new.shape.choices();
    let is_dropped = |value: &&Value| !left.is_empty() && left.iter().all(|own| own.value != *value);
    old.shape.choices().into_iter().map(|choice| choice.value).filter(is_dropped).cloned().collect()
}

pub(super) fn compare(before: &Endpoint, after: &Endpoint, add: &mut impl FnMut(String, String, Reach)) {
    let subject = Subject::of_route(&before.path);
    for input in before.spec.inputs() {
        let place =
            after.spec.input(input.name).map(|own| after.place(&own)).filter(|now| *now != before.place(&input));
        if let Some(place) = place {
            let change = format!("the input `{}` is now in the {}", input.name, plain(&json!(place)).replace('_', " "));
            add(change, "use the new document".into(), Reach::Giving(format!("/{}", input.name), Vec::new()));
        }
    }
    let sides = [
        ("input", inputs(&before.spec), inputs(&after.spec)),
        ("response field", declared(before.spec.output()), declared(after.spec.output())),
    ];
    for (what, old, new) in &sides {
        let reach = |pointer: &String, values| {
            if *what == "input" { Reach::Giving(pointer.clone(), values) } else { Reach::Reading(pointer.clone()) }
        };
        let gone = gone(old, new, &subject);
        for (pointer, successor) in &gone {
            let (change, fix) = match successor.map(|own| shown(own)) {
                Some(name) => (format!("is now `{name}`"), format!("`heal` can follow it to `{name}`")),
                None => ("is gone".into(), "take it out of the plans".into()),
            };
            add(format!("the {what} `{}` {change}", shown(pointer)), fix, reach(pointer, Vec::new()));
        }
        for (pointer, field) in new {
            let (name, was) = (
                if pointer.is_empty() { "as a whole".into() } else { format!("`{}`", shown(pointer)) },
                old.get(pointer),
            );
            if let Some(was) =
                was.filter(|was| was.kind() != field.kind() && ![was.kind(), field.kind()].contains(&"null"))
            {
                add(
                    format!("the {what} {name} changes from {} to {}", was.kind(), field.kind()),
                    "change the values in the plans".into(),
                    reach(pointer, Vec::new()),
                );
            }
            if let Some(values) = was.map(|was| dropped(was, field)).filter(|values| !values.is_empty()) {
                add(
                    format!("the {what} {name} no longer has {}", Value::from(values.clone())),
                    "use one of its other values".into(),
                    reach(pointer, values),
                );
            }
            let is_new_demand = field.required
                && was.is_none_or(|was| !was.required)
                && old.get(parent(pointer)).is_some_and(|holder| holder.is_whole);
            if *what == "input" && is_new_demand && gone.iter().all(|(_, successor)| *successor != Some(pointer)) {
                let fix = field
                    .shape
                    .keyword("default")
                    .map_or("give it in the plans".into(), |value| format!("an adapter can send its default, {value}"));
                add(format!("the input {name} is now required"), fix, Reach::Lacking(pointer.clone()));
            }
        }
    }
}
