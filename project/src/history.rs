//! What each route's exchanges looked like in passing cases: names and types, and no value. And where pages had their
//! controls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_registry::page::{Locator, Sighting};
use skillflow_registry::{Adapter, Change, Exchange, JsonType, Masker, Move, is_secret_name, route_key, route_pattern};
use skillflow_runner::{Event, StepReport, redact};

use crate::{Project, ProjectError, output_file};

const VERSION: u64 = 1;
const OUTLINES_KEPT: usize = 12;
const FIELDS: usize = 1_000;
const LEVELS: usize = 6;
const ITEMS: usize = 20;

/// The type at each JSON Pointer of a value, with `*` for the items of a list.
pub type Outline = BTreeMap<String, String>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    version: u64,
    /// What passing runs sent and got, by service and then by route.
    routes: BTreeMap<String, BTreeMap<String, Passed>>,
    /// The surroundings of each control that was used, by service, then by locator, then by page.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    controls: BTreeMap<String, BTreeMap<String, BTreeMap<String, Surroundings>>>,
}

/// What stood around a control that a step found.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    pub neighbours: [String; 2],
    /// The other controls on the page that have the same role or the same name.
    pub others: BTreeSet<String>,
}

impl Surroundings {
    pub fn of(sighting: Sighting) -> Option<Self> {
        Some(Self { neighbours: sighting.neighbours?, others: sighting.others })
    }
}

/// With a slot for each id, and for each name that differs by run.
pub fn page_pattern(path: &str, run_id: &str) -> String {
    route_pattern(
        &path.split('/').map(|part| if part.contains(run_id) { "{id}" } else { part }).collect::<Vec<_>>().join("/"),
    )
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Passed {
    pub skills: BTreeSet<String>,
    /// The outlines of the responses after any adapters, the latest last.
    pub responses: Vec<Outline>,
    pub response_headers: BTreeSet<String>,
    /// The pointers of bodies, and the names of parameters.
    pub sent: BTreeSet<String>,
}

pub fn outline(value: &Value) -> Outline {
    let (mut outline, mut open) = (Outline::new(), std::collections::VecDeque::from([(String::new(), value, 0)]));
    while outline.len() < FIELDS
        && let Some((pointer, value, level)) = open.pop_front()
    {
        let fields = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, field)| (name.replace('~', "~0").replace('/', "~1"), field));
        let items = value.as_array().into_iter().flatten().take(ITEMS).map(|item| ("*".to_owned(), item));
        if level < LEVELS {
            open.extend(fields.chain(items).map(|(name, inner)| (format!("{pointer}/{name}"), inner, level + 1)));
        }
        let kind = if value.is_number() { JsonType::Number } else { JsonType::of(value) };
        let known = outline.entry(pointer).or_insert(kind.name().into());
        if known == "null" {
            *known = kind.name().into();
        }
    }
    outline
}

impl History {
    pub fn of(&self, service: &str, route: &str) -> Option<&Passed> {
        self.routes.get(service)?.get(&route_key(route))
    }

    /// The pages on which `locator` found a control, if it ever did.
    pub fn pages_with(&self, service: &str, locator: &Locator) -> Option<&BTreeMap<String, Surroundings>> {
        self.controls.get(service)?.get(&locator.to_string())
    }

    /// Takes a browser step of a case that passed.
    pub(crate) fn add_sighting(&mut self, service: &str, sighting: &Sighting, run_id: &str) {
        let (key, mut own) = (sighting.locator.to_string(), sighting.clone());
        own.others.retain(|other| !other.contains(run_id));
        own.neighbours.iter_mut().flatten().for_each(|other| *other = other.replace(run_id, ""));
        if !key.contains(run_id)
            && let Some(surroundings) = Surroundings::of(own)
        {
            let pages = self.controls.entry(service.into()).or_default().entry(key).or_default();
            pages.insert(page_pattern(&sighting.path, run_id), surroundings);
        }
    }

    /// Each with its service and route.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str, &Passed)> {
        self.routes.iter().flat_map(|(service, routes)| {
            routes.iter().map(move |(route, passed)| (service.as_str(), route.as_str(), passed))
        })
    }

    /// Where a response has lost a secret field, any of its new values may be that secret under another name.
    fn renamed_secrets(&self, step: &StepReport) -> Vec<Value> {
        fn name(pointer: &str) -> &str {
            pointer.rsplit('/').next().unwrap_or_default()
        }
        let mut found = Vec::new();
        for exchange in &step.exchanges {
            let passed = self.of(step.id.service.as_deref().unwrap_or_default(), &exchange.route);
            let known = passed
                .and_then(|own| own.responses.last())
                .filter(|known| known.keys().any(|own| is_secret_name(name(own))));
            let is_accepted = exchange.response.as_ref().is_some_and(|reply| reply.status < 300);
            if !is_accepted {
                continue;
            }
            let Some((known, body)) = known.and_then(|known| Some((known, exchange.adapted_body()?))) else {
                continue;
            };
            let now = outline(&body);
            if known.keys().any(|pointer| is_secret_name(name(pointer)) && !now.contains_key(pointer)) {
                let is_new = |(pointer, kind): &(&String, &String)| {
                    *kind == "string" && known.keys().all(|own| name(own) != name(pointer))
                };
                found.extend(now.iter().filter(is_new).filter_map(|(pointer, _)| body.pointer(pointer).cloned()));
            }
        }
        found
    }

    /// Whether a passing run has had both of an adapter's fields in one response. They are two fields then, and one must not stand in for the other.
    pub(crate) fn has_outdated(&self, adapter: &Adapter) -> bool {
        let Change::Response(Move { from, to, .. }) = &adapter.change else { return false };
        let is_a_rename = !from.starts_with(&format!("{to}/")) && !to.starts_with(&format!("{from}/"));
        let mut responses = self.of(&adapter.service, &adapter.route).into_iter().flat_map(|passed| &passed.responses);
        is_a_rename && responses.any(|outline| outline.contains_key(from) && outline.contains_key(to))
    }

    /// Takes an exchange of a case that passed.
    pub fn add(&mut self, service: &str, skill: &str, exchange: &Exchange) {
        if exchange.route.is_empty() || exchange.response.as_ref().is_none_or(|reply| reply.status >= 300) {
            return;
        }
        let passed = self.routes.entry(service.into()).or_default().entry(route_key(&exchange.route)).or_default();
        passed.skills.insert(skill.into());
        passed.response_headers.extend(exchange.adapted_headers().unwrap_or_default().into_keys());
        if passed.sent.len() < FIELDS {
            passed.sent.extend(outline(&exchange.body).into_keys());
            passed.sent.extend(
                url::Url::parse(&exchange.url)
                    .iter()
                    .flat_map(|url| url.query_pairs())
                    .map(|(name, _)| name.into_owned()),
            );
        }
        let response = outline(&exchange.adapted_body().unwrap_or_default());
        if !passed.responses.contains(&response) {
            passed.responses.push(response);
            passed.responses.drain(..passed.responses.len().saturating_sub(OUTLINES_KEPT));
        }
    }
}

/// Masks what may be a secret under a new name, which the runner cannot know because it has no history.
pub struct RenamedSecrets {
    history: History,
    found: Option<Masker>,
}

impl RenamedSecrets {
    pub fn hide_in(&mut self, event: &mut Event) {
        if let Event::StepFinished(step) = event {
            self.history
                .renamed_secrets(step)
                .iter()
                .for_each(|value| self.found.get_or_insert_default().add_all(value));
        }
        self.found.iter().for_each(|masker| redact(event, masker));
    }
}

impl Project {
    pub fn renamed_secrets(&self) -> RenamedSecrets {
        RenamedSecrets { history: self.history(), found: None }
    }

    /// One that cannot be read is begun anew.
    pub fn history(&self) -> History {
        let read = std::fs::read(self.history_file()).ok();
        let history = read.and_then(|bytes| serde_json::from_slice::<History>(&bytes).ok());
        history.filter(|own| own.version == VERSION).unwrap_or(History { version: VERSION, ..History::default() })
    }

    pub(crate) fn save_history(&self, history: &History) -> Result<(), ProjectError> {
        output_file::save_ignored(&self.history_file(), serde_json::json!(history).to_string().as_bytes())
    }

    fn history_file(&self) -> PathBuf {
        self.config.stored("runs").join("passed.json")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_outline_has_the_types_of_all_the_items_and_no_values() {
        let outline = outline(&json!({"items": [{"id": null}, {"id": 2, "a/b": "x"}]}));
        let fields = json!({"": "object", "/items": "array", "/items/*": "object", "/items/*/a~1b": "string", "/items/*/id": "number"});
        assert_eq!(json!(outline), fields);
    }

    #[test]
    fn a_page_is_the_same_in_every_run() {
        assert_eq!(page_pattern("/ada/repo-k3x9/issues/12", "k3x9"), "/ada/{id}/issues/{id}");
    }
}
