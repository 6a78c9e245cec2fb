//! OpenAPI links: a response says which of its fields a parameter of another operation takes.

use std::collections::{HashMap, HashSet};

use super::Document;
use super::names::members;
use super::operation::Operation;
use crate::Endpoint;

/// `operations` and `endpoints` are in the same order.
pub(super) fn follow(document: &Document, operations: &[&Operation], endpoints: &mut [Endpoint]) {
    let numbered = || operations.iter().enumerate();
    let by_id: HashMap<_, _> =
        numbered().filter_map(|(at, one)| Some((one.node["operationId"].as_str()?, at))).collect();
    let mut linked = HashSet::new();
    for (source, operation) in numbered() {
        let responses = operation.successes().into_iter().filter_map(|(_, response)| document.resolve(response).ok());
        let links = responses.flat_map(|response| members(&response["links"]));
        for link in links.filter_map(|(_, link)| document.resolve(link).ok()) {
            let by_reference = || {
                let node = document.target(link["operationRef"].as_str()?).ok()?;
                operations.iter().position(|one| std::ptr::eq(one.node, node))
            };
            let target = link["operationId"].as_str().and_then(|id| by_id.get(id).copied()).or_else(by_reference);
            let Some(target) = target else { continue };
            for (name, expression) in members(&link["parameters"]) {
                let name = ["path.", "query.", "header.", "cookie."]
                    .iter()
                    .find_map(|place| name.strip_prefix(place))
                    .unwrap_or(name);
                let pointer = expression.as_str().and_then(|text| text.strip_prefix("$response.body#/"));
                let (Some(pointer), Some(input)) = (pointer, endpoints[target].spec.input(name)) else { continue };
                // The first link replaces what was inferred, and the others join it.
                let is_first = linked.insert((target, name));
                let joined = if is_first { None } else { input.shape.entity().map(str::to_owned) };
                let path: Vec<_> = pointer.split('/').map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
                if let Some(entity) = endpoints[source].spec.offer(&path, joined) {
                    endpoints[target].spec.inputs["properties"][name]["x-entity"] = entity;
                }
            }
        }
    }
}
