//! Makes the model that the user chose from its settings and the environment.

mod choice;
mod settings;

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::Arc;
use std::time::Duration;

use skillflow_connectors::Program;
use skillflow_llm::{Backend, Model, Provider, Server, secrets_in_query};
use skillflow_registry::Masker;
use url::Url;

pub use self::choice::ModelChoice;
pub(crate) use self::choice::suggestion;
pub(crate) use self::settings::ModelSettings;
use self::settings::{as_written, is_elsewhere};
use crate::config::Config;
use crate::replies::Replies;
use crate::services::http_url;
use crate::{Project, ProjectError};

const REQUESTS_PER_MINUTE: u32 = 120;

impl Project {
    /// `None` where the built-in reader plans.
    pub fn model(&self) -> Result<Option<Model>, ProjectError> {
        ModelSettings::of(&self.config)?.map(|settings| self.model_from(&settings)).transpose()
    }

    /// The model, and then the stronger one.
    pub fn models(&self) -> Result<Vec<Model>, ProjectError> {
        let first = ModelSettings::of(&self.config)?;
        let stronger = first.as_ref().and_then(|first| first.stronger.as_deref());
        first.iter().chain(stronger).map(|settings| self.model_from(settings)).collect()
    }

    fn model_from(&self, settings: &ModelSettings) -> Result<Model, ProjectError> {
        let made = match settings.provider {
            Provider::Command => self.program_model(settings),
            _ => self.server_model(settings),
        };
        let mut model = made.map_err(|message| match settings.is_chosen_in_one_line {
            true => ProjectError::Usage(message),
            false => self.config.mistake(message),
        })?;
        let per_minute = settings.requests_per_minute.map_or(REQUESTS_PER_MINUTE, NonZeroU32::get);
        model.takes_images = settings.images;
        model.prompt_bytes = settings.prompt_bytes.map_or(model.prompt_bytes, NonZeroUsize::get);
        model.timeout = settings.timeout.map_or(model.timeout, |time| time.0);
        model.interval = Duration::from_secs(60) / per_minute;
        model.cache = settings.cache.unwrap_or(true).then(|| Box::new(Replies::of(&self.config)) as _);
        model.last_request = Arc::clone(&self.last_model_request);
        model.masker = self.validator().variables.masker();
        Ok(model)
    }

    fn server_model(&self, settings: &ModelSettings) -> Result<Model, String> {
        let name = settings.name.as_ref().filter(|name| !name.is_empty()).ok_or("[model] needs a `name`")?;
        if settings.command.is_some() {
            return Err(r#"`model.command` needs provider = "command""#.into());
        }
        if settings.temperature.is_some_and(|temperature| !(0.0..=2.0).contains(&temperature)) {
            return Err("`model.temperature` is a number from 0 to 2".into());
        }
        let mut server = Server::new(settings.provider, address(settings)?, Arc::clone(&self.transport));
        server.api_key = key(settings, &server.base_url)?;
        server.max_tokens = settings.max_tokens.map_or(server.max_tokens, NonZeroU32::get);
        server.temperature = settings.temperature.or(server.temperature);
        Ok(Model::new(name, Backend::Server(server)))
    }

    fn program_model(&self, settings: &ModelSettings) -> Result<Model, String> {
        let command = settings.command.as_deref().and_then(<[String]>::split_first);
        let (name, arguments) = command.ok_or(r#"[model] needs `command`, such as ["./ask-model", "--json"]"#)?;
        let for_servers = [
            ("base_url", settings.base_url.is_some()),
            ("api_key", settings.api_key.is_some()),
            ("max_tokens", settings.max_tokens.is_some()),
            ("temperature", settings.temperature.is_some()),
            ("images", settings.images),
        ];
        if let Some((key, _)) = for_servers.iter().find(|(_, is_set)| *is_set) {
            return Err(format!("a program is given only the prompt's text; remove `model.{key}`"));
        }
        // A path that was typed starts from where it was typed, and one in the file starts from the file.
        let typed_in = if settings.is_chosen_in_one_line { std::env::current_dir().ok() } else { None };
        let program = Program::new(name, arguments, &typed_in.unwrap_or_else(|| self.folder()));
        program.locate()?;
        Ok(Model::new(settings.name.as_ref().unwrap_or(name), Backend::Program(program)))
    }
}

fn address(ModelSettings { provider, base_url, .. }: &ModelSettings) -> Result<Url, String> {
    let (text, source) = match (base_url.as_deref().or(provider.usual_url()), provider.url_variable()) {
        (Some(text), _) => (text.to_owned(), "model.base_url"),
        (None, name) => {
            let name = name.unwrap_or_default();
            let lack = || format!("`{}` needs an address; set {name}, or `base_url` under [model]", provider.name());
            (variable(name).ok_or_else(lack)?, name)
        }
    };
    let url = http_url(&text, source)?;
    if !url.username().is_empty() || url.password().is_some() || url.fragment().is_some() {
        return Err(format!("`{source}` cannot hold a user, a password or a fragment; put the key in `api_key`"));
    }
    Ok(url)
}

fn key(ModelSettings { provider, api_key, .. }: &ModelSettings, address: &Url) -> Result<Option<String>, String> {
    // A key in the environment belongs to the address in the environment, if there is one.
    let name = if is_elsewhere(*provider, address.as_str()) { None } else { provider.key_variable() };
    let key = api_key.clone().or_else(|| variable(name?)).filter(|key| !key.is_empty());
    if key.is_none() && provider.needs_key() {
        let or_variable = name.map(|name| format!("{name}, or ")).unwrap_or_default();
        return Err(format!("`{}` needs a key; set {or_variable}`api_key` under [model]", provider.name()));
    }
    Ok(key)
}

/// Teaches the masker every model key that the table or the environment holds, whether or not its model is chosen.
pub(crate) fn hide_keys(config: &Config, masker: &mut Masker) {
    let table = as_written(config);
    let all = |field: &str, name: fn(Provider) -> Option<&'static str>| -> Vec<String> {
        let written = [&table, &table["stronger"]].map(|table| table[field].as_str().map(str::to_owned));
        written.into_iter().chain(Provider::ALL.map(|provider| variable(name(provider)?))).flatten().collect()
    };
    all("api_key", Provider::key_variable).iter().for_each(|key| masker.add_value(key));
    for url in all("base_url", Provider::url_variable).iter().filter_map(|text| Url::parse(text).ok()) {
        secrets_in_query(&url).for_each(|secret| masker.add_value(&secret));
    }
}

/// CI gives a variable that it lacks as empty text, so empty counts as unset.
fn variable(name: &str) -> Option<String> {
    crate::env_file::variable(name).filter(|value| !value.is_empty())
}
