//! The `[model]` table, and how much of it applies to a model that was chosen in one line.

use std::num::{NonZeroU32, NonZeroUsize};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use skillflow_llm::Provider;

use super::{ModelChoice, variable};
use crate::ProjectError;
use crate::config::{Config, typed};
use crate::environment::expand;
use crate::settings::Time;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelSettings {
    pub provider: Provider,
    /// The provider's name for the model. For `azure` it is the deployment, and `command` needs none.
    pub name: Option<String>,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    /// For the provider `command`: the program and its arguments.
    pub command: Option<Vec<String>>,
    pub timeout: Option<Time>,
    pub requests_per_minute: Option<NonZeroU32>,
    pub cache: Option<bool>,
    /// The most text that the planner puts into one prompt.
    pub prompt_bytes: Option<NonZeroUsize>,
    /// The limit on a reply. It is doubled, at most twice, when a reply is cut off.
    pub max_tokens: Option<NonZeroU32>,
    #[schemars(range(min = 0, max = 2))]
    pub temperature: Option<f64>,
    /// Whether it is sent the screenshots of the pages that a case may mean.
    #[serde(default)]
    pub images: bool,
    /// A second model that `heal` asks when the first finds no fix.
    pub stronger: Option<Box<ModelSettings>>,
    /// Whether `--model` or `SKILLFLOW_MODEL` named the model.
    #[serde(skip)]
    pub is_chosen_in_one_line: bool,
}

impl ModelSettings {
    /// The settings of the model that the flag, the variable or the table chooses, in that order.
    pub fn of(config: &Config) -> Result<Option<Self>, ProjectError> {
        let choice = match &config.model_choice {
            Some(flag) => Some(flag.clone()),
            None => ModelChoice::from_environment()?,
        };
        let table = || config.model.as_ref().map(|table| config.parse::<Self>(table, "model")).transpose();
        let (provider, name) = match choice {
            None => return table(),
            Some(ModelChoice::BuiltIn) => return Ok(None),
            Some(ModelChoice::Named(provider, name)) => (provider, name),
        };
        let own = if describes(&as_written(config), provider) { table()? } else { None };
        let settings = match own {
            Some(settings) => settings,
            None => typed(&json!({"provider": provider.name()}), "model").map_err(ProjectError::Usage)?,
        };
        let command = (provider == Provider::Command).then(|| vec![name.clone()]);
        Ok(Some(Self { name: Some(name), command, is_chosen_in_one_line: true, ..settings }))
    }
}

/// The table with `${NAME}` filled in where that is set. It is not checked, so it never stops a command that needs no model.
pub(super) fn as_written(config: &Config) -> Value {
    let expanded = config.model.as_ref().and_then(|table| expand(table, &["model".into()], &mut Vec::new()).ok());
    expanded.unwrap_or_default()
}

/// Whether the table is about the same server as a one-line choice. If it is not, its key and address must stay unused.
fn describes(table: &Value, provider: Provider) -> bool {
    table["provider"] == provider.name() && !table["base_url"].as_str().is_some_and(|url| is_elsewhere(provider, url))
}

/// Whether the environment gives the provider another address than `url`.
pub(super) fn is_elsewhere(provider: Provider, url: &str) -> bool {
    let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
    provider.url_variable().and_then(variable).is_some_and(|other| origin(&other) != origin(url))
}
