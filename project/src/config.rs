//! `skillflow.toml`: found, merged with the chosen environment, and filled in from the process's variables.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::environment::{Taken, expand, unset_among};
use crate::settings::Settings;
use crate::{ModelChoice, Options, ProjectError, read_text};

pub(crate) const FILE_NAME: &str = "skillflow.toml";
pub(crate) const FILE_BYTES: usize = 4 << 20;
const VERSION: i64 = 1;

#[derive(Default)]
pub(crate) struct Config {
    /// The path of `skillflow.toml`, even if there is no such file.
    pub path: PathBuf,
    /// The chosen environment.
    pub env: Option<String>,
    pub environments: Vec<String>,
    /// The services and databases that only the chosen environment has, each with those of its kind that all have.
    pub additions: Vec<(&'static str, String, Vec<String>)>,
    /// The variables and secrets that only the chosen environment has.
    pub added_variables: Vec<String>,
    pub settings: Settings,
    /// Read only for planning, so that a replay needs none of its variables.
    pub model: Option<toml::Value>,
    /// The model that `--model` chose.
    pub model_choice: Option<ModelChoice>,
    /// Read only for Temporal.
    pub temporal: Option<toml::Value>,
    /// The rest of the file, before `${NAME}` is filled in.
    pub written: toml::Table,
    pub from_environment: Vec<Taken>,
}

impl Config {
    pub fn load(options: &Options) -> Result<Self, ProjectError> {
        let (path, env) = (options.config.as_deref(), options.env.as_deref());
        let found = path.map(Path::to_owned).or_else(nearest);
        let mut config =
            Self { path: found.clone().unwrap_or(FILE_NAME.into()), env: env.map(str::to_owned), ..Self::default() };
        let mut table = match &options.config_text {
            Some(text) => config.table_of(text)?,
            None if found.is_some() => config.table_of(&read_text(&config.path, FILE_BYTES)?)?,
            None => toml::Table::new(),
        };
        if table.remove("version").is_some_and(|version| version.as_integer() != Some(VERSION)) {
            return Err(
                config.mistake(format!("this skillflow reads `version = {VERSION}`; set that, or upgrade skillflow"))
            );
        }
        let environments = table.remove("env");
        let known = environments.iter().filter_map(toml::Value::as_table).flat_map(|all| all.keys());
        config.environments = known.cloned().collect();
        if let Some(name) = env {
            let chosen = environments.as_ref().and_then(|all| all.get(name)?.as_table()).ok_or_else(|| {
                let known = &config.environments;
                let others = if known.is_empty() { String::new() } else { format!("; it has {}", known.join(", ")) };
                config.mistake(format!("there is no [env.{name}]{others}"))
            })?;
            // What may be thrown away at one address says nothing of another.
            let own = ["services", "databases"].iter().filter_map(|key| chosen.get(*key)?.as_table());
            if own.flat_map(|all| all.values()).any(|one| one.get("base_url").or(one.get("url")).is_some()) {
                table.remove("disposable");
            }
            for kind in ["services", "databases"] {
                let [shared, own] = [&table, chosen].map(|table| names_under(table, &[kind]));
                let added = own.into_iter().filter(|name| !shared.is_empty() && !shared.contains(name));
                config.additions.extend(added.map(|name| (kind, name, shared.clone())));
            }
            let [shared, own] = [&table, chosen].map(|table| names_under(table, &["vars", "secrets"]));
            config.added_variables = own.into_iter().filter(|name| !shared.contains(name)).collect();
            merge(&mut table, chosen);
        }
        config.model = table.remove("model");
        config.model_choice.clone_from(&options.model);
        config.temporal = table.remove("temporal");
        let may_lack = |one: &Taken| {
            one.identity().is_some() || one.variable().is_some() || options.without_secrets && one.is_credential()
        };
        let (settings, taken) = config.parse_lacking(&table.clone().into(), &[], may_lack)?;
        (config.settings, config.from_environment, config.written) = (settings, taken, table);
        Ok(config)
    }

    pub fn mistake(&self, message: impl Into<String>) -> ProjectError {
        ProjectError::Config { path: self.path.clone(), message: message.into() }
    }

    fn table_of(&self, text: &str) -> Result<toml::Table, ProjectError> {
        // The error's own display quotes the line, which may hold a secret.
        text.parse().map_err(|error: toml::de::Error| {
            let line =
                text.bytes().take(error.span().unwrap_or_default().start).filter(|byte| *byte == b'\n').count() + 1;
            self.mistake(format!("line {line} is not TOML: {}", error.message()))
        })
    }

    /// Reads the table `key`, with `${NAME}` filled in.
    pub fn parse<T: DeserializeOwned>(&self, value: &toml::Value, key: &str) -> Result<T, ProjectError> {
        Ok(self.parse_lacking(value, &[key.into()], |_| false)?.0)
    }

    /// The variable of an identity, or of `[vars]` or `[secrets]`, may be missing until a plan needs it, and any credential where no plan is run.
    fn parse_lacking<T: DeserializeOwned>(
        &self,
        value: &toml::Value,
        key: &[String],
        may_lack: impl Fn(&Taken) -> bool,
    ) -> Result<(T, Vec<Taken>), ProjectError> {
        let mut taken = Vec::new();
        let expanded = expand(value, key, &mut taken).map_err(|message| self.mistake(message))?;
        if let Some(unset) = unset_among(taken.iter().filter(|one| !may_lack(one))) {
            return Err(self.mistake(format!("{unset}, or write $${{ for the text ${{")));
        }
        Ok((typed(&expanded, &key.join(".")).map_err(|message| self.mistake(message))?, taken))
    }

    /// Where skillflow keeps `name` for the project.
    pub fn stored(&self, name: &str) -> PathBuf {
        self.path.with_file_name(".skillflow").join(name)
    }

    /// Where the project's files are.
    pub fn folder(&self) -> PathBuf {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        path.parent().map(Path::to_owned).unwrap_or_default()
    }
}

pub(crate) fn typed<T: DeserializeOwned>(value: &Value, key: &str) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (at, cause) = (join(key, &error.path().to_string()), error.inner().to_string());
        // serde quotes a value of the wrong type, which may be a secret.
        let expectation = if cause.starts_with("invalid") { cause.rsplit_once(", expected ") } else { None };
        match expectation {
            Some((_, expected)) if expected.starts_with("struct") || expected == "a map" => {
                format!("`{at}` must be a table")
            }
            Some((_, "usize" | "u16")) => format!("`{at}` must be a whole number"),
            Some((_, "a nonzero u16")) => format!("`{at}` must be a whole number from 1 to {}", u16::MAX),
            Some((_, "a sequence")) => format!("`{at}` must be a list"),
            Some((_, expected)) => format!("`{at}` must be {expected}"),
            None => format!("at `{at}`: {cause}"),
        }
    })
}

pub(crate) fn nearest() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let found = here.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())?;
    Some(found.strip_prefix(&here).map_or(found.clone(), Path::to_owned))
}

fn names_under(table: &toml::Table, keys: &[&str]) -> Vec<String> {
    keys.iter().filter_map(|key| table.get(*key)?.as_table()).flat_map(|all| all.keys().cloned()).collect()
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
