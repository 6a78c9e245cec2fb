//! Skills that exist only in the configuration. Their inputs come afterwards, as corrections do.

use std::collections::BTreeMap;

use serde_json::json;
use skillflow_connectors::{Body, CommandSkill, Endpoint, slots};
use skillflow_registry::{Effect, SkillSpec};

use super::fields::{self, put_field};
use super::{Draft, SkillSettings};
use crate::config::Config;
use crate::databases::Databases;
use crate::formula::did_you_mean;

pub(super) fn skill(
    name: &str,
    settings: &SkillSettings,
    config: &Config,
    databases: &Databases,
) -> Result<Draft, String> {
    let key = format!("skills.{name}");
    if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
        return Err(format!("[{key}] declares a skill, whose name can hold only letters, digits and _"));
    }
    let mut spec = SkillSpec::default();
    spec.name = name.to_owned();
    spec.description = name.replace('_', " ");
    spec.inputs = json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
    spec.outputs = json!({});
    fields::correct_outputs(&mut spec, settings, &key)?;
    match (&settings.path, settings.command.as_deref(), &settings.sql) {
        (Some(path), ..) => request(spec, path, settings, config).map(|endpoint| Draft::Endpoint(endpoint.into())),
        (_, Some([program, arguments @ ..]), _) => {
            let mut skill = CommandSkill::new(spec, program, arguments, &config.folder());
            skill.env = settings.env.clone().into_iter().collect();
            Ok(Draft::Command(skill.into()))
        }
        (.., Some(sql)) => databases.named_query(spec, sql, settings),
        _ => Err(format!("`{key}.command` is empty; list the program and its arguments")),
    }
}

fn request(mut spec: SkillSpec, path: &str, settings: &SkillSettings, config: &Config) -> Result<Endpoint, String> {
    let key = format!("skills.{}", spec.name);
    let (name, service) = chosen(&config.settings.services, &settings.service, &key, "service")?;
    if !(path.is_empty() || path.starts_with('/')) {
        return Err(format!("`{key}.path` must start with /; the host is the service's `base_url`"));
    }
    let implied = settings.graphql.as_ref().map(|_| "POST").or(settings.stream.as_ref().map(|_| "GET"));
    let method = settings.method.as_deref().or(implied).map(str::to_ascii_uppercase);
    let method = method.filter(|method| http::Method::try_from(method.as_str()).is_ok());
    let method = method.ok_or_else(|| format!("`{key}` needs a `method`, such as \"GET\""))?;
    if settings.graphql.is_some() && (settings.body.is_some() || settings.content_type.is_some() || method != "POST") {
        return Err(format!(
            "`{key}` has `graphql`, which is sent as JSON by POST; remove `body`, `content_type` and `method`"
        ));
    }
    let is_read = match &settings.graphql {
        Some(document) => !document.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == "mutation"),
        None => ["GET", "HEAD"].contains(&method.as_str()),
    };
    spec.effect = if is_read { Effect::Read } else { Effect::Write };
    spec.service = Some(name.clone());
    let is_declared = |slot: &&str| settings.inputs.iter().any(|(name, input)| name == slot || input["name"] == *slot);
    for slot in slots(path).filter(|slot| !is_declared(slot)) {
        put_field(&mut spec.inputs, slot, json!({"type": ["string", "integer"]}), Some(true));
    }
    let has_file = settings.inputs.values().any(|input| input == "file" || input["type"] == "file");
    let has_body = ["POST", "PUT", "PATCH"].contains(&method.as_str())
        || settings.body.is_some()
        || settings.inputs.values().any(|input| input["in"] == "body" || input["in"] == "whole_body");
    let media_type = if has_file { "multipart/form-data" } else { "application/json" };
    let body = has_body.then(|| Body { media_type: media_type.into(), template: None, is_always_sent: false });
    let (path, graphql, folder) = (path.to_owned(), settings.graphql.clone(), config.folder());
    let mut endpoint = Endpoint { spec, method, path, body, graphql, folder, ..Endpoint::default() };
    endpoint.replies.strictness = service.responses;
    Ok(endpoint)
}

/// The service or database that a skill names. Where the project has one, it need not.
pub(crate) fn chosen<'a, T>(
    all: &'a BTreeMap<String, T>,
    name: &Option<String>,
    key: &str,
    kind: &str,
) -> Result<(&'a String, &'a T), String> {
    match name {
        Some(name) => all.get_key_value(name).ok_or_else(|| {
            format!(
                "`{key}.{kind}` is `{name}`, which is not under [{kind}s]{}",
                did_you_mean(name, all.keys().map(String::as_str))
            )
        }),
        None => match all.first_key_value() {
            Some(only) if all.len() == 1 => Ok(only),
            _ => Err(format!("`{key}` needs a `{kind}`, one of those under [{kind}s]")),
        },
    }
}
