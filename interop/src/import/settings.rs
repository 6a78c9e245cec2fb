//! What an import adds to `skillflow.toml` and to `.env`. Nothing that is there is changed.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use skillflow_project::{Project, environment_variable};
use skillflow_registry::plain;
use toml_edit::{DocumentMut, Item, Table};

use super::secrets::Secrets;
use crate::names::{Namer, file_stem, identifier};
use crate::term::Variable;

/// An imported file only gets to read environment variables with this prefix, and so none of the user's own.
const PREFIX: &str = "SF_";

pub(super) struct Settings<'p> {
    /// The configuration as it is written now.
    pub existing: &'p Value,
    secrets: &'p Secrets,
    pub environments: Vec<String>,
    /// Each is a key's path and its value.
    additions: Vec<(Vec<String>, Value)>,
    /// The lines for `.env`.
    pub env_file: BTreeMap<String, String>,
    /// The environment variables that the user has to set, each with the name that the source uses.
    pub to_set: BTreeMap<String, String>,
    namer: Namer,
    names: HashMap<Variable, String>,
    secrets_by_value: HashMap<Vec<Option<Value>>, String>,
}

/// Text as a value of the configuration that means just that text.
pub(super) fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

fn outside_name(parts: &[&str]) -> String {
    format!("{PREFIX}{}", heck::AsShoutySnakeCase(parts.join("_")))
}

impl<'p> Settings<'p> {
    pub fn new(project: &Project, existing: &'p Value, secrets: &'p Secrets, environments: &[String]) -> Self {
        let variables = &project.validator().variables;
        let known = variables.values.iter().filter(|(name, _)| variables.secrets.contains(*name));
        let mut environment_names = Namer::default();
        let mut settings = Self {
            existing,
            secrets,
            environments: environments.iter().map(|own| environment_names.take(&file_stem(own))).collect(),
            additions: Vec::new(),
            env_file: BTreeMap::new(),
            to_set: BTreeMap::new(),
            namer: Namer::default(),
            names: HashMap::new(),
            secrets_by_value: known.map(|(name, value)| (vec![Some(value.clone())], name.clone())).collect(),
        };
        if environments.len() > 1 {
            settings.environments.clone().iter().for_each(|name| settings.add(&["env", name], serde_json::json!({})));
        }
        settings
    }

    pub fn add(&mut self, path: &[&str], value: Value) {
        self.additions.push((path.iter().map(|key| (*key).to_owned()).collect(), value));
    }

    pub fn is_secret(&self, variable: &Variable) -> bool {
        variable.is_secret || self.secrets.is_secret(&variable.name, variable.values.iter().flatten())
    }

    /// The variable's name under `[vars]` or `[secrets]`, where it is added if it is new.
    pub fn variable(&mut self, variable: &Variable) -> String {
        let variable = Variable { is_secret: self.is_secret(variable), ..variable.clone() };
        let is_a_given_secret = variable.is_secret && variable.value().is_some();
        let by_value = if is_a_given_secret { self.secrets_by_value.get(&variable.values) } else { None };
        if let Some(name) = self.names.get(&variable).or(by_value) {
            return name.clone();
        }
        let (section, existing) = (if variable.is_secret { "secrets" } else { "vars" }, self.existing);
        let written = |name: &str| existing["vars"].get(name).or(existing["secrets"].get(name));
        let mut namer = std::mem::take(&mut self.namer);
        let name = namer.take_if(&identifier(&variable.name, "value"), |name| match variable.value() {
            None => true,
            Some(value) if variable.is_secret => {
                self.may_hold(&outside_name(&[name]), value)
                    && written(name).is_none_or(|own| *own == format!("${{{}}}", outside_name(&[name])))
            }
            Some(value) => {
                written(name).is_none_or(|own| *own == literal_value(value) && existing["vars"].get(name).is_some())
            }
        });
        self.namer = namer;
        for (at, value) in variable.values.iter().enumerate() {
            // The first environment is the default, whose values are not under [env].
            let environment = if at == 0 { None } else { self.environments.get(at).cloned() };
            if at > 0 && *value == variable.values[0] && value.is_some()
                || at == 0
                    && value.is_none()
                    && written(&name).is_some_and(|own| *own != format!("${{{}}}", outside_name(&[&name])))
            {
                continue;
            }
            let outside = outside_name(&Vec::from_iter(environment.as_deref().into_iter().chain([name.as_str()])));
            let value = match value {
                Some(value) if !variable.is_secret => literal_value(value),
                value => self.outside(outside, value.as_ref(), &variable.name),
            };
            match &environment {
                Some(environment) => self.add(&["env", environment, section, &name], value),
                None if written(&name).is_none() => self.add(&[section, &name], value),
                None => {}
            }
        }
        if variable.is_secret {
            self.secrets_by_value.insert(variable.values.clone(), name.clone());
        }
        self.names.insert(variable, name.clone());
        name
    }

    fn may_hold(&self, outside: &str, value: &Value) -> bool {
        self.env_file
            .get(outside)
            .cloned()
            .or_else(|| environment_variable(outside))
            .is_none_or(|own| own == plain(value))
    }

    /// `${NAME}`. Its value goes into `.env`, or else the user is asked for it.
    fn outside(&mut self, name: String, value: Option<&Value>, source_name: &str) -> Value {
        match value {
            _ if environment_variable(&name).is_some() => {}
            Some(value) => drop(self.env_file.insert(name.clone(), plain(value))),
            None => drop(self.to_set.insert(name.clone(), source_name.to_owned())),
        }
        format!("${{{name}}}").into()
    }

    /// How the configuration itself reads the variable, as in an identity.
    pub fn in_configuration(&mut self, variable: &Variable) -> Option<String> {
        if let Some(value) = variable.value()
            && !self.is_secret(variable)
        {
            return Some(literal(&plain(value)));
        }
        let name = self.variable(variable);
        match self.existing["secrets"].get(&name).or(self.existing["vars"].get(&name)) {
            Some(written) => written.as_str().filter(|own| own.contains("${")).map(str::to_owned),
            None => Some(format!("${{{}}}", outside_name(&[&name]))),
        }
    }

    /// Keeps a column of a data file as a list under `[secrets]`, and gives its name.
    pub fn secret_column(&mut self, column: &str, cells: &[Value]) -> String {
        let key = Variable { name: format!("{column}_by_row"), values: vec![Some(cells.into())], is_secret: true };
        if let Some(name) = self.names.get(&key).or(self.secrets_by_value.get(&key.values)) {
            return name.clone();
        }
        let (mut namer, existing) = (std::mem::take(&mut self.namer), self.existing);
        let name = namer.take_if(&identifier(&key.name, "cells"), |name| {
            existing["secrets"].get(name).or(existing["vars"].get(name)).is_none()
                && cells
                    .iter()
                    .zip(1..)
                    .all(|(cell, row)| self.may_hold(&outside_name(&[name, &row.to_string()]), cell))
        });
        self.namer = namer;
        let listed = cells
            .iter()
            .zip(1..)
            .map(|(cell, row)| self.outside(outside_name(&[&name, &row.to_string()]), Some(cell), column))
            .collect();
        self.add(&["secrets", &name], listed);
        self.names.insert(key, name.clone());
        name
    }

    pub fn applied_to(&self, text: &str) -> Result<String, String> {
        with_additions(text, &self.additions)
    }

    /// The text of `.env` with the new lines.
    pub fn env_file_after(&self, mut text: String) -> String {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for (name, value) in &self.env_file {
            text += &match value.contains(['\'', '\n', '\\']) {
                true => format!(
                    "{name}=\"{}\"\n",
                    value.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$").replace('\n', "\\n")
                ),
                false => format!("{name}='{value}'\n"),
            };
        }
        text
    }
}

fn literal_value(value: &Value) -> Value {
    value.as_str().map_or(value.clone(), |text| literal(text).into())
}

/// The configuration's text with these keys added. Its comments and its layout stay.
pub(super) fn with_additions(text: &str, additions: &[(Vec<String>, Value)]) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|_| "it is not valid TOML".to_owned())?;
    for (path, value) in additions {
        let (last, tables) = path.split_last().expect("a key has a name");
        let mut item = document.as_item_mut();
        for key in tables {
            let table = item.as_table_like_mut().ok_or_else(|| format!("`{key}` is not in a table"))?;
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            item = table.entry(key).or_insert(Item::Table(implicit));
            if item.is_inline_table() {
                *item = std::mem::take(item).into_table().map_or_else(|own| own, Item::Table);
            }
        }
        let table = item.as_table_like_mut().ok_or_else(|| format!("`{}` is not a table", tables.join(".")))?;
        let is_a_section = tables.len() == 1 && ["skills", "services", "env"].contains(&tables[0].as_str());
        table.entry(last).or_insert(match value {
            Value::Object(fields) if is_a_section => Item::Table(section(fields)),
            value => Item::Value(inline(value)),
        });
    }
    Ok(document.to_string())
}

/// A skill's inputs are written as `inputs.name = { … }`, one on each line.
fn section(fields: &serde_json::Map<String, Value>) -> Table {
    let item = |value: &Value| match value {
        Value::Object(inner) => {
            let mut dotted = Table::from_iter(inner.iter().map(|(name, own)| (name.as_str(), inline(own))));
            dotted.set_dotted(true);
            Item::Table(dotted)
        }
        other => Item::Value(inline(other)),
    };
    fields.iter().map(|(name, value)| (name.as_str(), item(value))).collect()
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Into::into),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields.iter().map(|(name, own)| (name.as_str(), inline(own))).collect(),
        text => plain(text).into(),
    }
}
