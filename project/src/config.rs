//! `skillflow.toml`: found, merged with the chosen environment, and filled in from the process's variables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::ProjectError;

const FILE_NAME: &str = "skillflow.toml";

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{(?<name>[^}]*)\}").expect("a valid pattern"));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub services: BTreeMap<String, ServiceSettings>,
    pub vars: Map<String, Value>,
    pub secrets: Map<String, Value>,
    pub groups: BTreeMap<String, GroupSettings>,
    pub read_only: bool,
    /// Marks an environment whose data may be spoilt. No command acts on it.
    #[serde(rename = "disposable")]
    _disposable: bool,
    /// Listed so that an unknown key's error names them; both are taken out before.
    #[serde(rename = "model")]
    _model: (),
    #[serde(rename = "env")]
    _env: (),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServiceSettings {
    pub base_url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct GroupSettings {
    pub max: usize,
}

#[derive(Default)]
pub(crate) struct Config {
    /// Where the file is, or would be.
    pub path: PathBuf,
    pub settings: Settings,
    /// Read only for planning, so that a replay needs none of its variables.
    pub model: Option<toml::Value>,
    /// Each key that took something from the environment, and what it took.
    pub from_environment: Vec<(String, String)>,
}

impl Config {
    pub fn load(path: Option<&Path>, env: Option<&str>) -> Result<Self, ProjectError> {
        let found = path.map(Path::to_owned).or_else(nearest);
        let mut config = Self { path: found.clone().unwrap_or(FILE_NAME.into()), ..Self::default() };
        let mut table = if found.is_some() { config.read()? } else { toml::Table::new() };
        let environments = table.remove("env");
        if let Some(name) = env {
            let chosen = environments.as_ref().and_then(|all| all.get(name)?.as_table()).ok_or_else(|| {
                let known = environments.iter().filter_map(toml::Value::as_table).flat_map(|all| all.keys());
                let known: Vec<_> = known.map(String::as_str).collect();
                let others = if known.is_empty() { String::new() } else { format!("; it has {}", known.join(", ")) };
                config.mistake(format!("there is no [env.{name}]{others}"))
            })?;
            merge(&mut table, chosen);
        }
        config.model = table.remove("model");
        let mut taken = Vec::new();
        config.settings = config.parse(&table.into(), "", &mut taken)?;
        config.from_environment = taken;
        Ok(config)
    }

    pub fn mistake(&self, message: impl Into<String>) -> ProjectError {
        ProjectError::Config { path: self.path.clone(), message: message.into() }
    }

    fn read(&self) -> Result<toml::Table, ProjectError> {
        let text = std::fs::read_to_string(&self.path).map_err(|cause| match cause.kind() {
            std::io::ErrorKind::InvalidData => self.mistake("it is not UTF-8 text; save it as UTF-8"),
            _ => ProjectError::Read { path: self.path.clone(), cause },
        })?;
        // The error's own display quotes the line, which may hold a secret.
        text.parse().map_err(|error: toml::de::Error| {
            let line =
                text.bytes().take(error.span().unwrap_or_default().start).filter(|byte| *byte == b'\n').count() + 1;
            self.mistake(format!("line {line} is not TOML: {}", error.message()))
        })
    }

    /// Reads the part of the file under `key`, with `${NAME}` filled in.
    pub fn parse<T: DeserializeOwned>(
        &self,
        value: &toml::Value,
        key: &str,
        taken: &mut Vec<(String, String)>,
    ) -> Result<T, ProjectError> {
        let expanded = expand(value, key, taken).map_err(|message| self.mistake(message))?;
        serde_path_to_error::deserialize(expanded).map_err(|error| {
            let (at, cause) = (join(key, &error.path().to_string()), error.inner().to_string());
            // serde quotes a value of the wrong type, which may be a secret.
            match cause.rsplit_once(", expected ").filter(|_| cause.starts_with("invalid type")) {
                Some((_, expected)) if expected.starts_with("struct") || expected == "a map" => {
                    self.mistake(format!("`{at}` must be a table"))
                }
                Some((_, expected)) => {
                    self.mistake(format!("`{at}` must be {}", expected.replace("usize", "a whole number")))
                }
                None => self.mistake(format!("at `{at}`: {cause}")),
            }
        })
    }
}

fn nearest() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let found = here.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())?;
    Some(found.strip_prefix(&here).map_or(found.clone(), Path::to_owned))
}

fn merge(base: &mut toml::Table, over: &toml::Table) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(over)) => merge(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

fn join(key: &str, inner: &str) -> String {
    format!("{key}.{inner}").trim_matches('.').to_owned()
}

fn expand(value: &toml::Value, key: &str, taken: &mut Vec<(String, String)>) -> Result<Value, String> {
    Ok(match value {
        toml::Value::String(text) => {
            let (mut expanded, mut copied) = (String::new(), 0);
            for found in PLACEHOLDER.captures_iter(text) {
                let filling = match found.name("name").map(|name| name.as_str()) {
                    None => "${".to_owned(),
                    Some(name) => {
                        let unset = |_| {
                            format!(
                                "`{key}` needs the environment variable {name}; set it, or write $${{ for the text ${{"
                            )
                        };
                        taken.push_mut((key.to_owned(), std::env::var(name).map_err(unset)?)).1.clone()
                    }
                };
                expanded.extend([&text[copied..found.get_match().start()], &filling]);
                copied = found.get_match().end();
            }
            (expanded + &text[copied..]).into()
        }
        toml::Value::Array(items) => items.iter().map(|item| expand(item, key, taken)).collect::<Result<_, _>>()?,
        toml::Value::Table(table) => {
            let entry = |(name, value): (&String, _)| Ok((name.clone(), expand(value, &join(key, name), taken)?));
            table.iter().map(entry).collect::<Result<_, String>>()?
        }
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Float(number) if !number.is_finite() => return Err(format!("`{key}` must be a finite number")),
        other => serde_json::json!(other),
    })
}
