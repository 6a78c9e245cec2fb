//! The `[model]` table.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use skillflow_llm::{Model, Provider};

use crate::replies::Replies;
use crate::services::base_url;
use crate::settings::Time;
use crate::{Project, ProjectError};

/// A small local model on a CPU may take minutes.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const PROMPT_BYTES: usize = 100_000;
const REQUESTS_PER_MINUTE: u32 = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelSettings {
    provider: Provider,
    name: String,
    base_url: Option<String>,
    api_key: Option<String>,
    timeout: Option<Time>,
    requests_per_minute: Option<NonZeroU32>,
    cache: Option<bool>,
    /// The most text that the planner puts into one prompt.
    prompt_bytes: Option<usize>,
    /// Whether it is sent the screenshots of the pages that a case may mean.
    #[serde(default)]
    images: bool,
    /// For `heal`, when the first finds no fix.
    stronger: Option<Box<ModelSettings>>,
}

impl Project {
    pub fn model(&self) -> Result<Option<Model>, ProjectError> {
        settings(self)?.map(|settings| made(self, settings)).transpose()
    }

    /// The model, and then the stronger one.
    pub fn models(&self) -> Result<Vec<Model>, ProjectError> {
        let mut first = settings(self)?;
        let stronger = first.as_mut().and_then(|first| first.stronger.take());
        first.into_iter().chain(stronger.map(|own| *own)).map(|settings| made(self, settings)).collect()
    }
}

fn settings(Project { config, .. }: &Project) -> Result<Option<ModelSettings>, ProjectError> {
    config.model.as_ref().map(|table| config.parse(table, "model")).transpose()
}

fn made(
    Project { config, transport, last_model_request, .. }: &Project,
    settings: ModelSettings,
) -> Result<Model, ProjectError> {
    let (usual_url, usual_key) = (settings.provider.usual_url(), settings.provider.usual_key());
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
    let interval = Duration::from_secs(60) / settings.requests_per_minute.map_or(REQUESTS_PER_MINUTE, NonZeroU32::get);
    let cache = settings.cache.unwrap_or(true).then(|| Box::new(Replies::of(config)) as _);
    let (provider, name) = (settings.provider, settings.name);
    let (transport, last_request) = (Arc::clone(transport), Arc::clone(last_model_request));
    Ok(Model {
        provider,
        name,
        base_url,
        api_key,
        takes_images: settings.images,
        prompt_bytes: settings.prompt_bytes.unwrap_or(PROMPT_BYTES),
        timeout,
        interval,
        transport,
        cache,
        last_request,
    })
}
