//! The `[model]` table.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use skillflow_planner::{Model, Provider};
use skillflow_registry::Transport;

use crate::ProjectError;
use crate::config::Config;
use crate::services::base_url;
use crate::settings::Time;

/// A small local model on a CPU may take minutes.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelSettings {
    provider: Provider,
    name: String,
    base_url: Option<String>,
    api_key: Option<String>,
    timeout: Option<Time>,
}

pub(crate) fn model(config: &Config, transport: Arc<dyn Transport>) -> Result<Option<Model>, ProjectError> {
    let Some(table) = &config.model else { return Ok(None) };
    let settings: ModelSettings = config.parse(table, &["model".into()], &mut Vec::new())?;
    let (usual_url, usual_key) = match settings.provider {
        Provider::Ollama => (Some("http://127.0.0.1:11434/v1"), None),
        Provider::Openai => (Some("https://api.openai.com/v1"), Some("OPENAI_API_KEY")),
        _ => (None, None),
    };
    let url = settings
        .base_url
        .as_deref()
        .or(usual_url)
        .ok_or_else(|| config.mistake("[model] needs a `base_url` for this provider"))?;
    let api_key = settings.api_key.or_else(|| std::env::var(usual_key?).ok()).filter(|key| !key.is_empty());
    if let (None, Some(variable)) = (&api_key, usual_key) {
        return Err(config.mistake(format!("[model] needs a key; set {variable}, or `api_key`")));
    }
    let timeout = settings.timeout.map_or(DEFAULT_TIMEOUT, |time| time.0);
    let base_url = base_url(url, "model.base_url").map_err(|message| config.mistake(message))?;
    Ok(Some(Model { provider: settings.provider, name: settings.name, base_url, api_key, timeout, transport }))
}
