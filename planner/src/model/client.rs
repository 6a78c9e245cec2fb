//! The OpenAI-compatible chat API, with output held to a JSON Schema.

use std::sync::Arc;
use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde::Deserialize;
use serde_json::{Value, json};
use skillflow_registry::{Masker, Request, Response, Transport};
use url::Url;

use crate::PlanError;

const REPLY_TOKENS: u32 = 1_024;
/// Reasoning counts against OpenAI's limit.
const OPENAI_REPLY_TOKENS: u32 = 8_192;
const BUSY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Provider {
    Ollama,
    Openai,
    Compatible,
}

#[derive(Clone)]
pub struct Model {
    pub provider: Provider,
    pub name: String,
    /// Up to and including `/v1`.
    pub base_url: Url,
    pub api_key: Option<String>,
    /// For each request.
    pub timeout: Duration,
    pub transport: Arc<dyn Transport>,
}

pub(super) struct Completion {
    pub content: String,
    pub cut_short: bool,
}

impl Model {
    /// Whether the server lists this model, which costs no tokens. `None` where it has no list.
    pub async fn is_offered(&self) -> Result<Option<bool>, PlanError> {
        let response = self.send(&self.request(Method::GET, "models", Vec::new())?).await?;
        if !response.is_success() && response.status != 404 {
            return Err(self.refusal(&response));
        }
        let is_it = |model: &Value| {
            model["id"].as_str().is_some_and(|id| id == self.name || id.strip_suffix(":latest") == Some(&self.name))
        };
        let body: Value = response.json().unwrap_or_default();
        // Ollama's empty list is `null`.
        Ok(body.get("data").map(|models| models.as_array().is_some_and(|models| models.iter().any(is_it))))
    }

    pub(super) async fn complete(&self, messages: &[Value], schema: &Value) -> Result<Completion, PlanError> {
        let body = self.chat(messages, schema).to_string().into_bytes();
        let response = self.send(&self.request(Method::POST, "chat/completions", body)?).await?;
        if !response.is_success() {
            return Err(self.refusal(&response));
        }
        let body: Value = response.json().unwrap_or_default();
        let choice = &body["choices"][0];
        if !choice["message"].is_object() {
            return Err(self.failure(format!(
                "its answer is not a chat completion; check `base_url` under [model]: {}",
                response.text()
            )));
        }
        let content = choice["message"]["content"].as_str().unwrap_or_default().to_owned();
        Ok(Completion { content, cut_short: choice["finish_reason"] == "length" })
    }

    fn chat(&self, messages: &[Value], schema: &Value) -> Value {
        let format =
            json!({"type": "json_schema", "json_schema": {"name": "sketch", "strict": true, "schema": schema}});
        let mut body = json!({"model": self.name, "messages": messages, "response_format": format});
        if self.provider == Provider::Openai {
            // Its reasoning models refuse both `max_tokens` and a temperature.
            body["max_completion_tokens"] = OPENAI_REPLY_TOKENS.into();
        } else {
            (body["max_tokens"], body["temperature"]) = (REPLY_TOKENS.into(), 0.into());
        }
        body
    }

    fn request(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Request, PlanError> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some(key) = &self.api_key {
            let value = HeaderValue::try_from(format!("Bearer {key}"));
            headers.insert(
                AUTHORIZATION,
                value.map_err(|_| self.failure("its key holds a line break or the like".into()))?,
            );
        }
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        Ok(Request { method, url, headers, body })
    }

    async fn send(&self, request: &Request) -> Result<Response, PlanError> {
        let mut pauses = BUSY_PAUSES.iter();
        loop {
            let late =
                |_| self.failure(format!("it gave no answer within {:?}; raise `timeout` under [model]", self.timeout));
            let sent = tokio::time::timeout(self.timeout, self.transport.send(request)).await.map_err(late)?;
            let response = sent.map_err(|error| {
                self.failure(format!("{error}; start it, or remove [model] to use the built-in reader"))
            })?;
            let is_busy =
                matches!(response.status, 429 | 502 | 503 | 529) && !response.text().contains("insufficient_quota");
            let asked =
                response.header("retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
            match pauses.next().filter(|_| is_busy) {
                Some(pause) => tokio::time::sleep(asked.unwrap_or(*pause).min(LONGEST_PAUSE)).await,
                None => return Ok(response),
            }
        }
    }

    fn refusal(&self, response: &Response) -> PlanError {
        let hint = match response.status {
            401 | 403 => "; check `api_key` under [model]",
            404 => "; check `name` and `base_url` under [model]",
            _ => "",
        };
        let body: Value = response.json().unwrap_or_default();
        let said = body["error"]["message"].as_str().map_or_else(|| response.text(), str::to_owned);
        self.failure(format!("it answered {}{hint}: {said}", response.status))
    }

    fn failure(&self, mut cause: String) -> PlanError {
        let mut masker = Masker::default();
        self.api_key.iter().for_each(|key| masker.add_value(key));
        masker.mask_text(&mut cause);
        let at = self.base_url.origin().ascii_serialization();
        PlanError::Model { name: self.name.clone(), at, cause: cause.chars().take(QUOTED_CHARS).collect() }
    }
}
