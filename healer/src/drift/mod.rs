//! Compares two OpenAPI documents, and finds the steps that each change breaks. No request is sent.

mod breaks;
mod fields;
mod hits;

use std::path::Path;

use skillflow_connectors::Endpoint;
use skillflow_connectors::openapi::Document;
use skillflow_plan::Plan;
use skillflow_project::{History, ProjectError};
use skillflow_registry::route_key;

use self::breaks::Reach;
pub use self::breaks::{Break, Hit};
use crate::names::Subject;

/// Gives a document's base path and its operations.
fn read(path: &Path, warnings: &mut Vec<String>) -> Result<(String, Vec<Endpoint>), ProjectError> {
    let document = Document::read(path)
        .map_err(|cause| ProjectError::Read { path: path.to_owned(), cause: std::io::Error::other(cause) })?;
    let server = url::Url::parse("http://any.invalid").and_then(|any| any.join(&document.server()));
    let base = server.map(|url| url.path().to_owned()).unwrap_or_default();
    let import = document.import("");
    warnings.extend(import.warnings.iter().map(|warning| format!("{}: {}", path.display(), warning.message)));
    Ok((base.trim_end_matches('/').to_owned(), import.endpoints))
}

/// Lists the breaking changes. Each of `plans` comes with the name of its file, and `history` tells which routes the Rust
/// skills call. Parts of a document that cannot be read are added to `warnings`.
pub fn drift(
    old: &Path,
    new: &Path,
    plans: &[(String, Plan)],
    history: &History,
    warnings: &mut Vec<String>,
) -> Result<Vec<Break>, ProjectError> {
    let ((old_base, old), (new_base, new), mut breaks) = (read(old, warnings)?, read(new, warnings)?, Vec::new());
    if old_base != new_base {
        let (change, fix) = (format!("the base path {old_base}/ is now {new_base}/"), "change `base_url`".into());
        breaks.push(Break::new(String::new(), String::new(), change, fix, Reach::All));
    }
    let keys: Vec<_> = new.iter().map(|one| route_key(&route(one))).collect();
    for before in &old {
        let mut add = |change: String, fix: String, reach| {
            breaks.push(Break::new(before.spec.name.clone(), route(before), change, fix, reach))
        };
        match successor(before, &old, &new, &keys) {
            Some(after) => compare(before, after, &mut add),
            None => add("the operation is gone".into(), "rewrite the steps".into(), Reach::All),
        }
    }
    for one in &mut breaks {
        let passed = history.all().filter(|(_, own, _)| *own == route_key(&one.route));
        let callers: Vec<_> =
            passed.flat_map(|(.., passed)| &passed.skills).filter(|name| **name != one.skill).collect();
        let named: Vec<_> =
            old.iter().map(|own| &own.spec.name).filter(|name| one.skill.is_empty() || **name == one.skill).collect();
        for (file, plan) in plans {
            one.hits.extend(hits::of(file, plan, &named, &one.reach));
            one.hits.extend(hits::of(file, plan, &callers, &Reach::All));
        }
    }
    Ok(breaks)
}

fn route(endpoint: &Endpoint) -> String {
    format!("{} {}", endpoint.method, endpoint.path)
}

/// Finds an operation in the new document: by its name, or else by its route, or else by a name with the same meaning.
/// `keys` has the [`route_key`] of each new operation.
fn successor<'n>(before: &Endpoint, old: &[Endpoint], new: &'n [Endpoint], keys: &[String]) -> Option<&'n Endpoint> {
    let (name, key) = (&before.spec.name, route_key(&route(before)));
    let is_added = |one: &&Endpoint| old.iter().all(|own| own.spec.name != one.spec.name);
    let by_route = || new.iter().zip(keys).find(|(one, own)| **own == key && is_added(one)).map(|(one, _)| one);
    let is_alike =
        |one: &&Endpoint| one.method == before.method && Subject::default().likeness(name, &one.spec.name).is_enough();
    let by_name = new.iter().find(|one| one.spec.name == *name);
    by_name.or_else(by_route).or_else(|| new.iter().filter(is_added).find(is_alike))
}

/// Calls `add` with each breaking change to one operation, its fix, and the steps that it affects.
fn compare(before: &Endpoint, after: &Endpoint, add: &mut impl FnMut(String, String, Reach)) {
    if after.spec.name != before.spec.name {
        let change = format!("the operation is now `{}`", after.spec.name);
        add(change, "with the new document, `heal` renames the steps".into(), Reach::All);
    }
    if route_key(&route(after)) != route_key(&route(before)) {
        let adapter =
            if after.method == before.method { format!(", or an adapter to {}", after.path) } else { String::new() };
        add(format!("it is now {}", route(after)), format!("use the new document{adapter}"), Reach::All);
    }
    if let (Some(was), Some(now)) = (&before.body, &after.body)
        && was.media_type != now.media_type
    {
        let change = format!("its body is now {}, and not {}", now.media_type, was.media_type);
        add(change, "use the new document".into(), Reach::All);
    }
    fields::compare(before, after, add);
}
