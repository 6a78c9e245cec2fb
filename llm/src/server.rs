//! A model behind an HTTP API: sends a request, tries again while the server is busy, and explains a refusal.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;
use skillflow_registry::{Request, Response, Transport};
use url::Url;

use crate::api::{self, Api, ProviderError};
use crate::chat::{Chat, Completion};
use crate::{Model, ModelError, Provider};

const BUSY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Server {
    pub provider: Provider,
    /// All that comes before `/chat/completions`. Its query goes with every request.
    pub base_url: Url,
    pub api_key: Option<String>,
    /// The limit on a reply, until one is cut off.
    pub max_tokens: u32,
    /// With `None`, the server chooses.
    pub temperature: Option<f64>,
    transport: Arc<dyn Transport>,
}

impl Server {
    /// A server with its provider's defaults, and no key.
    pub fn new(provider: Provider, base_url: Url, transport: Arc<dyn Transport>) -> Self {
        let (max_tokens, temperature) = (provider.max_tokens(), provider.temperature());
        Self { provider, base_url, api_key: None, max_tokens, temperature, transport }
    }

    pub(crate) async fn complete(&self, model: &Model, chat: &Chat<'_>) -> Result<Completion, ModelError> {
        let api = Api::of(self.provider);
        let mut body = api.body(self, model, chat);
        let response = loop {
            match self.send(model, api.chat_path(), Some(&body)).await? {
                Ok(response) => break response,
                Err(refusal) if api.simplify(&mut body, &refusal) => {}
                Err(refusal) => return Err(self.explain(model, &refusal)),
            }
        };
        api.answer(&response.json().unwrap_or_default()).ok_or_else(|| {
            model.failure(format!("its answer is not a chat completion; check `base_url`: {}", response.text()))
        })
    }

    /// Posts `body`, or gets `path` where there is none.
    pub(crate) async fn send(
        &self,
        model: &Model,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Result<Response, ProviderError>, ModelError> {
        let (request, mut pauses) = (self.request(model, path, body)?, BUSY_PAUSES.iter());
        loop {
            let response = model.in_turn(self.transport.send(&request)).await?.map_err(|error| {
                model.failure(format!("{error}; start it, or pass `--model none` to use the built-in reader"))
            })?;
            let Some(refusal) = ProviderError::of(&response) else { return Ok(Ok(response)) };
            if !refusal.is_passing(self.provider) {
                return Ok(Err(refusal));
            }
            let Some(pause) = pauses.next() else { return Ok(Err(refusal)) };
            let pause = response.header("retry-after").and_then(retry_after).unwrap_or(*pause);
            if pause > LONGEST_PAUSE {
                let (status, seconds) = (refusal.status, pause.as_secs());
                return Err(model.failure(format!("it answered {status} and asks to wait {seconds} s; try again then")));
            }
            tokio::time::sleep(pause).await;
        }
    }

    fn request(&self, model: &Model, path: &str, body: Option<&Value>) -> Result<Request, ModelError> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        for (name, value) in api::headers(self.provider, self.api_key.as_deref()) {
            headers
                .insert(name, value.try_into().map_err(|_| model.failure("its key holds a line break or the like"))?);
        }
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", api::root(self.provider, self.base_url.path())));
        Ok(match body {
            Some(body) => Request::new(Method::POST, url, headers, body.to_string().into_bytes()),
            None => Request::new(Method::GET, url, headers, Vec::new()),
        })
    }

    pub(crate) fn explain(&self, model: &Model, refusal: &ProviderError) -> ModelError {
        let hint = match (refusal.status, self.provider.key_variable()) {
            (401 | 403, Some(variable)) => format!("; check `api_key` under [model], or {variable}"),
            (401 | 403, None) => "; check `api_key` under [model]".into(),
            (402, _) => "; the account has no credit".into(),
            (404, _) => "; check the model's name and `base_url`".into(),
            _ if refusal.is_about_context() => "; lower `prompt_bytes` or `max_tokens` under [model]".into(),
            _ if refusal.mentions("max_tokens") => "; change `max_tokens` under [model]".into(),
            _ if refusal.mentions("temperature") => "; change `temperature` under [model]".into(),
            _ => String::new(),
        };
        let what = if refusal.status < 300 { "with an error".into() } else { refusal.status.to_string() };
        let mut error = model.failure(format!("it answered {what}{hint}: {}", refusal.message));
        error.is_bad_request = refusal.is_bad_request();
        error
    }
}

/// A gateway may take its key in the query under any name, so every value but an API's version counts as a secret.
pub fn secrets_in_query(url: &Url) -> impl Iterator<Item = String> {
    url.query_pairs().filter(|(name, _)| !name.contains("version")).map(|(_, value)| value.into_owned())
}

/// Seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    header.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}
