//! What a new OpenAPI document breaks, with no request sent.

mod fields;
mod hits;

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use skillflow_connectors::Endpoint;
use skillflow_connectors::openapi::Document;
use skillflow_plan::Plan;
use skillflow_project::{History, ProjectError};
use skillflow_registry::route_key;

use crate::names::Subject;

#[derive(Serialize)]
pub struct Break {
    /// As the old document names them. Empty for the whole service.
    pub skill: String,
    pub route: String,
    pub change: String,
    pub fix: String,
    pub hits: Vec<Hit>,
    #[serde(skip)]
    reach: Reach,
}

#[derive(Serialize)]
pub struct Hit {
    pub file: String,
    /// To the step.
    pub pointer: String,
    pub skill: String,
}

/// Which of a skill's steps a change concerns.
enum Reach {
    All,
    /// Those that give this input; where values are listed, one of them.
    Giving(String, Vec<Value>),
    /// Those that give its holder and not it.
    Lacking(String),
    Reading(String),
}

fn read(path: &Path, warnings: &mut Vec<String>) -> Result<(String, Vec<Endpoint>), ProjectError> {
    let document = Document::read(path)
        .map_err(|cause| ProjectError::Read { path: path.to_owned(), cause: std::io::Error::other(cause) })?;
    let server = url::Url::parse("http://any.invalid").and_then(|any| any.join(&document.server()));
    let base = server.map(|url| url.path().to_owned()).unwrap_or_default();
    let import = document.import("");
    warnings.extend(import.warnings.iter().map(|warning| format!("{}: {}", path.display(), warning.message)));
    Ok((base.trim_end_matches('/').to_owned(), import.endpoints))
}

/// `plans` come with their files. `history` tells which routes the skills in Rust call. What could not be read
/// of a document is added to `warnings`.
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
        breaks.push(Break {
            skill: String::new(),
            route: String::new(),
            change,
            fix,
            hits: Vec::new(),
            reach: Reach::All,
        });
    }
    let route = |endpoint: &Endpoint| format!("{} {}", endpoint.method, endpoint.path);
    let keys: Vec<_> = new.iter().map(|one| route_key(&route(one))).collect();
    for before in &old {
        let (name, key) = (&before.spec.name, route_key(&route(before)));
        let mut add = |change: String, fix: String, reach| {
            breaks.push(Break { skill: name.clone(), route: route(before), change, fix, hits: Vec::new(), reach })
        };
        let is_added = |one: &&Endpoint| old.iter().all(|own| own.spec.name != one.spec.name);
        let by_route = || new.iter().zip(&keys).find(|(one, own)| **own == key && is_added(one)).map(|(one, _)| one);
        let by_likeness = || {
            new.iter().filter(is_added).find(|one| {
                one.method == before.method && Subject::default().likeness(name, &one.spec.name).is_enough()
            })
        };
        let Some(after) = new.iter().find(|one| one.spec.name == *name).or_else(by_route).or_else(by_likeness) else {
            add("the operation is gone".into(), "rewrite the steps".into(), Reach::All);
            continue;
        };
        if after.spec.name != *name {
            add(
                format!("the operation is now `{}`", after.spec.name),
                "with the new document, `heal` renames the steps".into(),
                Reach::All,
            );
        }
        if route_key(&route(after)) != key {
            let adapter = if after.method == before.method {
                format!(", or an adapter to {}", after.path)
            } else {
                String::new()
            };
            add(format!("it is now {}", route(after)), format!("use the new document{adapter}"), Reach::All);
        }
        if let Some((was, now)) =
            before.body.as_ref().zip(after.body.as_ref()).filter(|(was, now)| was.media_type != now.media_type)
        {
            add(
                format!("its body is now {}, and not {}", now.media_type, was.media_type),
                "use the new document".into(),
                Reach::All,
            );
        }
        fields::compare(before, after, &mut add);
    }
    for one in &mut breaks {
        let callers =
            history.all().filter(|(_, own, _)| *own == route_key(&one.route)).flat_map(|(.., passed)| &passed.skills);
        let named = old.iter().map(|own| &own.spec.name).filter(|name| one.skill.is_empty() || **name == one.skill);
        let (named, callers): (Vec<_>, Vec<_>) =
            (named.collect(), callers.filter(|name| **name != one.skill).collect());
        for (file, plan) in plans {
            one.hits.extend(hits::of(file, plan, &named, &one.reach).into_iter().chain(hits::of(
                file,
                plan,
                &callers,
                &Reach::All,
            )));
        }
    }
    Ok(breaks)
}
