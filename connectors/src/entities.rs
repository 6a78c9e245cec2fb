//! Infers entities for gRPC and GraphQL skills from names alone. `create_book` gives a `Book` with an `id`, so the `id` of
//! `get_book` and the `bookId` of any skill take that value. The schema of each object must have its type's name as `title`.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::json;
use skillflow_registry::{EACH_ITEM, Shape, SkillSpec};

use crate::Endpoint;
use crate::openapi::Procedure;

/// How many objects deep an output is searched for things.
const DEPTH: usize = 3;
/// A type with such an ending only wraps what its method returns.
const WRAPPERS: [&str; 4] = ["Response", "Reply", "Result", "Payload"];

pub(crate) fn infer(endpoints: &mut [Endpoint], namespace: &str) {
    let offers: Vec<_> = endpoints.iter().map(|endpoint| offered(&endpoint.spec)).collect();
    let known: HashSet<_> = offers.iter().flatten().map(|(entity, _)| entity.clone()).collect();
    let mut taken = HashSet::new();
    for spec in endpoints.iter_mut().map(|endpoint| &mut endpoint.spec) {
        let (noun, creates) = subject(spec);
        let inputs: Vec<_> = spec.inputs().iter().map(|input| input.name.to_owned()).collect();
        for input in inputs {
            let Some(entity) = entity_of(&input, &noun).filter(|entity| known.contains(entity)) else { continue };
            // The caller chooses the key of a thing that it creates.
            if !(creates && entity.split('.').next() == Some(&noun)) {
                spec.inputs["properties"][input]["x-entity"] =
                    json!({"name": format!("{namespace}{entity}"), "inferred": true});
                taken.insert(entity);
            }
        }
    }
    for (endpoint, offers) in endpoints.iter_mut().zip(offers) {
        for (entity, path) in offers.into_iter().rev().filter(|(entity, _)| taken.contains(entity)) {
            endpoint.spec.offer(&path, Some(format!("{namespace}{entity}")));
        }
    }
}

/// The type that the skill's name is about, and whether the skill creates one.
fn subject(spec: &SkillSpec) -> (String, bool) {
    let procedure = Procedure::of(&spec.name);
    let noun = procedure.as_ref().map(|own| own.noun.as_str()).filter(|noun| !noun.is_empty()).unwrap_or(&spec.name);
    (noun.to_upper_camel_case(), procedure.as_ref().is_some_and(Procedure::creates))
}

/// `Book.id` for a field `bookId`, and for the field `id` of a `Book`.
fn entity_of(field: &str, owner: &str) -> Option<String> {
    match field.to_snake_case().as_str() {
        key @ ("id" | "name") => Some(format!("{owner}.{key}")),
        other => Some(format!("{}.id", other.strip_suffix("_id")?.to_upper_camel_case())),
    }
}

/// Each entity in the skill's output with the path to it, the nearest first.
fn offered(spec: &SkillSpec) -> Vec<(String, Vec<String>)> {
    let (noun, mut found) = (subject(spec).0, Vec::new());
    let mut level: Vec<(Shape, Vec<String>)> = vec![(spec.output(), Vec::new())];
    for _ in 0..DEPTH {
        for (mut shape, mut path) in std::mem::take(&mut level) {
            if let Some(item) = shape.keyword("items").and_then(|_| shape.item()) {
                shape = item;
                path.push(EACH_ITEM.into());
            }
            let title = shape.keyword("title").and_then(|title| title.as_str());
            let owner = title.filter(|title| !WRAPPERS.iter().any(|ending| title.ends_with(ending))).unwrap_or(&noun);
            for field in shape.fields() {
                let path = [&path[..], &[field.name.to_owned()]].concat();
                let is_scalar = field.shape.types().iter().all(|kind| kind.is_scalar());
                match entity_of(field.name, owner) {
                    // The `authorId` of a book refers to an author, but the skill does not give an author.
                    Some(entity) if is_scalar && entity.split('.').next() == Some(owner) => found.push((entity, path)),
                    _ => level.push((field.shape, path)),
                }
            }
        }
    }
    found
}
