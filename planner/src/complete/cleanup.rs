//! Adds the `finally` steps that remove what the plan makes, last made first.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use skillflow_plan::{Plan, Sources, Step, is_in_clean_up};
use skillflow_registry::{Catalogue, Effect, Field, Lookup, Skill, is_slot};
use skillflow_validator::Path;

use super::steps::{change_step, follows, group_of, has_method, main_steps, output_name, skill_of};

use crate::values::names_read_by;

/// The skill that removes what `maker` makes: the one that the project names, or else the one that the catalogue shows.
pub(crate) fn remover<'c>(catalogue: &'c Catalogue, maker: &dyn Skill) -> Option<&'c Arc<dyn Skill>> {
    let spec = maker.spec();
    if let Some(Lookup::Found(named)) = spec.cleanup.as_ref().map(|name| catalogue.find(name)) {
        return Some(named);
    }
    // An idempotent write may have replaced something that was there before.
    if spec.effect == Effect::Read || spec.idempotent || !(has_method(maker, "POST") || maker.operation().is_none()) {
        return None;
    }
    let is_made = |input: &Field| {
        input.required && !input.is_secret() && input.shape.entity().is_some_and(|entity| spec.produces(entity))
    };
    let removes_it = |skill: &&Arc<dyn Skill>| match skill.operation() {
        None => {
            ["delete_", "remove_"].iter().any(|verb| skill.spec().name.starts_with(verb))
                && skill.spec().inputs().iter().any(is_made)
        }
        Some(operation) => {
            let Some(slot) =
                operation.rsplit('/').next().filter(|last| operation.starts_with("DELETE ") && is_slot(last))
            else {
                return false;
            };
            let key =
                skill.spec().input(slot.trim_matches(['{', '}'])).filter(is_made).and_then(|key| key.shape.entity());
            // `DELETE /starred/{repo}` also takes the thing's key, but only the thing's own address gives the thing.
            let is_its_address = |other: &Arc<dyn Skill>| {
                has_method(other.as_ref(), "GET")
                    && route(other.as_ref()) == route(skill.as_ref())
                    && key.is_some_and(|key| other.spec().path_to(key).is_some())
            };
            let (own, made_at) = (route(skill.as_ref()), route(maker));
            // `POST /threads/{id}/replies` makes what `DELETE /replies/{id}` removes.
            let is_its_collection = own.matches("{}").count() == 1
                && made_at.rsplit('/').next().is_some_and(|collection| own.ends_with(&format!("/{collection}/{{}}")));
            own == format!("{made_at}/{{}}")
                || key.is_some() && (is_its_collection || catalogue.skills().iter().any(is_its_address))
        }
    };
    let candidates = catalogue.skills().iter().filter(|skill| skill.spec().service == spec.service).filter(removes_it);
    candidates.min_by_key(|skill| {
        (key_inputs(maker, skill.as_ref()).is_none(), !route(skill.as_ref()).starts_with(&route(maker)))
    })
}

/// Whether the rules can write the whole clean-up step for this skill.
pub(crate) fn is_cleaned_up(catalogue: &Catalogue, maker: &dyn Skill) -> bool {
    remover(catalogue, maker).is_some_and(|remover| key_inputs(maker, remover.as_ref()).is_some())
}

/// The path of the skill's operation, with `{}` for each slot.
fn route(skill: &dyn Skill) -> String {
    let operation = skill.operation().unwrap_or_default();
    let path = operation.split_once(' ').map_or("", |(_, path)| path).trim_end_matches('/');
    skillflow_registry::without_slot_names(path)
}

enum Key {
    /// The value at this path in the output of the step that made the thing.
    Output(Path),
    /// The value that the step which made the thing was given for this input.
    Input(String),
}

/// Where each required input of the remover comes from. `None` where one has no known source.
fn key_inputs(maker: &dyn Skill, remover: &dyn Skill) -> Option<Vec<(String, Key)>> {
    let (made, inputs) = (maker.spec(), remover.spec().inputs());
    let last_slot = remover
        .operation()
        .and_then(|operation| Some(operation.rsplit('/').next()?.trim_matches(['{', '}']).to_owned()));
    let key = |input: &Field| {
        let entity = input.shape.entity();
        let is_last = last_slot.as_deref() == Some(input.name);
        let is_alike = |own: &Field| {
            own.required
                && if entity.is_some() { own.shape.entity() == entity } else { own.name == input.name && !is_last }
        };
        let given = made.inputs().into_iter().find(is_alike).map(|own| Key::Input(own.name.to_owned()));
        let output = entity.and_then(|entity| made.path_to(entity)).map(|path| Key::Output(Path::of(&path)));
        Some((input.name.to_owned(), if is_last { output } else { given.or(output) }?))
    };
    inputs.iter().filter(|input| input.required && !remover.spec().defaults.contains_key(input.name)).map(key).collect()
}

/// Something that a step makes, and whose key the rules cannot pass to the skill that removes it.
pub(crate) struct Left {
    pub pointer: String,
    pub maker: String,
    pub remover: String,
}

/// `left_alone` has the pointers of the steps that get no clean-up.
pub(crate) fn add_cleanup(plan: &mut Plan, catalogue: &Catalogue, left_alone: &[String]) -> Vec<Left> {
    let mut left = Vec::new();
    for (pointer, step) in
        main_steps(plan).iter().filter(|(pointer, step)| step.expect_error.is_none() && !left_alone.contains(pointer))
    {
        let Some((maker, remover)) =
            skill_of(catalogue, step).and_then(|maker| Some((maker, remover(catalogue, maker)?.as_ref())))
        else {
            continue;
        };
        if is_removed(plan, catalogue, step, remover) {
            continue;
        }
        let remover_name = catalogue.canonical_name(remover.spec());
        let Some(removal) =
            key_inputs(maker, remover).and_then(|keys| removal(plan, pointer, step, &remover_name, &keys))
        else {
            left.push(Left { pointer: pointer.clone(), maker: maker.spec().name.clone(), remover: remover_name });
            continue;
        };
        let order: Vec<_> = main_steps(plan).into_iter().filter_map(|(_, step)| step.outputs_as).collect();
        let made_at =
            |step: &Step| names_read_by(step).iter().filter_map(|name| order.iter().position(|own| own == name)).max();
        let insert = |list: &mut Vec<Step>| {
            let at = list.iter().position(|other| made_at(other) < made_at(&removal)).unwrap_or(list.len());
            list.insert(at, removal.clone());
        };
        match group_of(pointer) {
            Some(group) => change_step(plan, group, |group| insert(&mut group.finally)),
            None => insert(&mut plan.finally),
        }
    }
    left
}

fn removal(plan: &mut Plan, pointer: &str, made: &Step, remover: &str, keys: &[(String, Key)]) -> Option<Step> {
    let name = output_name(plan, pointer);
    let mut sources = Sources::from_iter([("skill".into(), follows("it removes what the plan made"))]);
    let mut step = Step { skill: Some(remover.into()), identity: made.identity.clone(), ..Step::default() };
    let holder = if made.for_each.is_some() { "item" } else { &name };
    for (input, key) in keys {
        let value = match key {
            Key::Output(path) => format!("${holder}{path}").into(),
            // In the clean-up, `$item` is an output and no longer the item that it was made from.
            Key::Input(own) => made.input(own).filter(|value| !value.to_string().contains("item"))?.clone(),
        };
        step.set_input(input, value);
        sources.insert(format!("inputs.{input}"), follows("it identifies what the plan made"));
    }
    step.for_each = made.for_each.as_ref().map(|_| format!("${name}").into());
    step.after = (!names_read_by(&step).contains(&name)).then(|| vec![name]);
    Some(Step { sources, ..step })
}

/// Whether the plan already deletes the thing, or something that it is inside.
fn is_removed(plan: &Plan, catalogue: &Catalogue, made: &Step, remover: &dyn Skill) -> bool {
    let own_roots = roots(plan, made);
    plan.located_steps().filter(|(_, step)| step.expect_error.is_none()).any(|(pointer, step)| {
        let Some(skill) = skill_of(catalogue, step) else { return false };
        if std::ptr::eq(skill.spec(), remover.spec()) {
            let is_whole = is_in_clean_up(&pointer) || made.for_each.is_none() || step.for_each.is_some();
            return is_whole && is_of_the_thing(plan, catalogue, made, step, is_in_clean_up(&pointer));
        }
        // A service that documents a conflict may refuse to delete what still holds something.
        let is_around = has_method(skill, "DELETE")
            && route(remover).starts_with(&format!("{}/", route(skill)))
            && route(skill).ends_with('}');
        is_around && !skill.spec().may_conflict() && !roots(plan, step).is_disjoint(&own_roots)
    })
}

/// Whether a deletion is of the thing that `made` makes. The model writes all the clean-up of a kind or none, so its
/// own clean-up may reach the thing through any later step, such as one that moves it.
fn is_of_the_thing(plan: &Plan, catalogue: &Catalogue, made: &Step, deletion: &Step, is_clean_up: bool) -> bool {
    let reads_it = |step: &Step| made.outputs_as.as_ref().is_some_and(|name| names_read_by(step).contains(name));
    let passes_it_on = |step: &Step| {
        let is_read = step.outputs_as.as_ref().is_some_and(|name| names_read_by(deletion).contains(name));
        is_read
            && reads_it(step)
            && (is_clean_up || skill_of(catalogue, step).is_some_and(|skill| !has_method(skill, "POST")))
    };
    let key = skill_of(catalogue, deletion).and_then(|skill| skill.operation()).and_then(|operation| {
        deletion
            .input(operation.rsplit('/').next()?.trim_matches(['{', '}']))
            .filter(|key| key.as_str().is_some_and(|text| !text.starts_with('$')))
    });
    reads_it(deletion)
        || plan.all_steps().any(passes_it_on)
        || key.is_some_and(|key| texts(&json!(made.inputs)).contains(&key))
}

/// What ties a step to the things that the plan made: the outputs that it reads, directly or not, and its unique names.
fn roots(plan: &Plan, step: &Step) -> BTreeSet<String> {
    let (mut roots, mut open) = (BTreeSet::new(), vec![step]);
    while let Some(step) = open.pop() {
        roots.extend(
            texts(&json!(step.inputs))
                .iter()
                .filter_map(|text| text.as_str())
                .filter(|text| text.contains("${run.id}"))
                .map(str::to_owned),
        );
        for name in names_read_by(step) {
            let producer = plan.all_steps().find(|step| step.outputs_as.as_ref() == Some(&name));
            if let Some(producer) = producer
                && roots.insert(name)
            {
                open.push(producer);
            }
        }
    }
    roots
}

fn texts(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        other => other.is_string().then_some(other).into_iter().collect(),
    }
}
