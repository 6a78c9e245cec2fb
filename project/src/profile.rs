//! What two machines must agree on to run a plan alike, and the secrets that each has for itself.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_registry::{FOUND_ANYWHERE_CHARS, is_secret_name};
use url::Url;

use crate::environment::expand;
use crate::{Project, ProjectError};

/// Keys that concern planning or one machine, and those that the catalogue and the services stand for.
const UNCOMPARED: [&[&str]; 12] = [
    &["aliases"],
    &["planner"],
    &["chat"],
    &["browser", "program"],
    &["browser", "arguments"],
    &["browser", "show"],
    &["services", "*", "base_url"],
    &["services", "*", "openapi"],
    &["services", "*", "proxy"],
    &["services", "*", "ca_cert"],
    &["services", "*", "client_cert"],
    &["services", "*", "client_key"],
];
const DIFFERENCES_SHOWN: usize = 5;

/// The parts of a project that must be the same on every worker, each under the name that messages give it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile(BTreeMap<String, Part>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Part {
    Shown(String),
    Hashed(String),
    /// Only the part's presence is compared, because its value differs between machines or is secret.
    Present,
}

fn hashed(value: &Value) -> Part {
    Part::Hashed(hex::encode(&Sha256::digest(value.to_string())[..8]))
}

impl Profile {
    /// How a worker's differs from this one.
    pub fn differences(&self, Self(theirs): &Self) -> String {
        let changed = self.0.iter().filter_map(|(name, own)| match (theirs.get(name), own) {
            (Some(same), _) if same == own => None,
            (None, _) => Some((false, format!("it lacks {name}"))),
            (Some(Part::Shown(other)), Part::Shown(own)) => Some((true, format!("its {name} is {other}, not {own}"))),
            _ => Some((false, format!("it differs in {name}"))),
        });
        let added = theirs.keys().filter(|name| !self.0.contains_key(*name));
        let mut all: Vec<_> = changed.chain(added.map(|name| (false, format!("only it has {name}")))).collect();
        all.sort_by_key(|(is_shown, _)| !is_shown);
        let more = all.len().checked_sub(DIFFERENCES_SHOWN + 1).map(|more| format!("and {} more", more + 1));
        all.into_iter().take(DIFFERENCES_SHOWN).map(|(_, text)| text).chain(more).collect::<Vec<_>>().join("; ")
    }
}

impl Project {
    pub fn profile(&self) -> Result<Profile, ProjectError> {
        let env = self.config.env.as_ref().map_or("none".into(), |name| format!("`{name}`"));
        let mut parts = BTreeMap::from([
            ("version of skillflow".into(), Part::Shown(env!("CARGO_PKG_VERSION").into())),
            ("--env".into(), Part::Shown(env)),
        ]);
        for (name, service) in self.adapted_services()? {
            parts.insert(format!("`services.{name}.base_url`"), Part::Shown(service.base_url.into()));
            parts.insert(format!("the adapters of `{name}`"), hashed(&json!(service.adapters)));
        }
        let mut documents = HashMap::new();
        for skill in self.validator().catalogue.skills() {
            let spec = skill.spec();
            let shared = spec.definitions.as_ref();
            let shared = shared.map(|all| documents.entry(Arc::as_ptr(all)).or_insert_with(|| hashed(all)).clone());
            let described = json!([spec, shared, skill.operation(), spec.timeout, spec.secret_fields]);
            parts.insert(format!("the skill `{}`", spec.qualified_name()), hashed(&described));
        }
        parts.extend(self.validator().rules.iter().map(|rule| (format!("the rule `{}`", rule.name), Part::Present)));
        for (key, value) in self.compared_keys() {
            let part = if is_secret(&key) { Part::Present } else { self.setting(&key, value)? };
            parts.insert(format!("`{}`", key.join(".")), part);
        }
        Ok(Profile(parts))
    }

    fn compared_keys(&self) -> impl Iterator<Item = (Vec<String>, &toml::Value)> {
        let is_under = |key: &[String], start: &[&str]| {
            key.len() >= start.len() && start.iter().zip(key).all(|(wanted, own)| *wanted == "*" || wanted == own)
        };
        let all = leaves(&self.config.written, &[]).into_iter();
        all.filter(move |(key, _)| !UNCOMPARED.iter().any(|start| is_under(key, start)))
    }

    /// A setting's value, without any credentials in it.
    fn setting(&self, key: &[String], written: &toml::Value) -> Result<Part, ProjectError> {
        let mut taken = Vec::new();
        let value = expand(written, key, &mut taken).map_err(|message| self.config.mistake(message))?;
        if taken.iter().any(|one| one.is_credential() || one.identity().is_some()) {
            let others = taken.iter().filter(|one| !one.is_credential() && one.identity().is_none());
            return Ok(hashed(&json!([written, others.map(|one| &one.value).collect::<Vec<_>>()])));
        }
        let url = value.as_str().and_then(|text| Url::parse(text).ok());
        let without_password = url.and_then(|mut url| url.set_password(None).ok().map(|()| json!(url.as_str())));
        Ok(hashed(&without_password.unwrap_or(value)))
    }

    /// The text of each configured secret, by a name that is the same on every machine.
    pub fn secrets(&self) -> BTreeMap<String, String> {
        let taken = self.config.from_environment.iter().filter(|one| one.is_credential());
        let mut secrets: BTreeMap<_, _> =
            taken.filter_map(|one| Some((one.name.clone(), one.value.clone()?))).collect();
        for (key, written) in self.compared_keys().filter(|(key, _)| is_secret(key)) {
            let value = expand(written, &key, &mut Vec::new()).unwrap_or_default();
            secrets.extend(value.as_str().map(|text| (key.join("."), text.to_owned())));
        }
        // As it is sent, such as a user and a password in Base64.
        for (name, service) in &self.services {
            for (identity, own) in &service.identities {
                let sent = own.headers.get(http::header::AUTHORIZATION).and_then(|header| header.to_str().ok());
                secrets.extend(sent.map(|text| (format!("{name} {identity}"), text.to_owned())));
            }
        }
        let masker = self.validator().variables.masker();
        // A shorter text may well be a part of an ordinary value.
        secrets.retain(|_, text| text.chars().count() >= FOUND_ANYWHERE_CHARS && !masker.find(text).is_empty());
        secrets
    }
}

fn is_secret(key: &[String]) -> bool {
    let key: Vec<_> = key.iter().map(String::as_str).collect();
    matches!(
        key[..],
        ["secrets", ..] | ["services", _, "identities", _, "bearer" | "headers", ..] | [.., "api_key", "value"]
    ) || key.last().is_some_and(|last| is_secret_name(last)) && key[0] != "skills"
}

fn leaves<'t>(table: &'t toml::Table, key: &[String]) -> Vec<(Vec<String>, &'t toml::Value)> {
    let of_entry = |(name, value): (&String, &'t toml::Value)| {
        let key = [key, std::slice::from_ref(name)].concat();
        match value.as_table().filter(|inner| !inner.is_empty()) {
            Some(inner) => leaves(inner, &key),
            None => vec![(key, value)],
        }
    };
    table.iter().flat_map(of_entry).collect()
}
