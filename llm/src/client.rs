//! Requests to a model: paced, tried again while it is busy, and counted.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_registry::{Masker, Request, Response, Transport};
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::provider::{Provider, Reply};

const BUSY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const QUOTED_CHARS: usize = 300;

/// The model could not be reached, or it refused.
#[derive(Debug, thiserror::Error)]
#[error("the model `{name}` at {at} could not be used: {cause}")]
pub struct ModelError {
    name: String,
    at: String,
    cause: String,
}

pub struct Model {
    pub provider: Provider,
    pub name: String,
    /// All that comes before `/chat/completions`.
    pub base_url: Url,
    pub api_key: Option<String>,
    pub takes_images: bool,
    /// The most text that a planner may put into one prompt.
    pub prompt_bytes: usize,
    /// For each request.
    pub timeout: Duration,
    /// The least time between the starts of two requests.
    pub interval: Duration,
    pub transport: Arc<dyn Transport>,
    pub cache: Option<Box<dyn ReplyCache>>,
    /// Shared by the planners of one project.
    pub last_request: Arc<Mutex<Option<Instant>>>,
}

/// Keeps usable replies, so that the same sentence gives the same questions when it comes back with answers.
pub trait ReplyCache: Send + Sync {
    fn get(&self, request: &str) -> Option<String>;
    fn put(&self, request: &str, reply: &str);
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// 0 where the reply came from the cache.
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub duration_ms: u64,
}

impl Model {
    /// Whether the server lists this model, which costs no tokens. `None` where it has no list.
    pub async fn is_offered(&self) -> Result<Option<bool>, ModelError> {
        let response = self.send(&self.request(Method::GET, "models", Vec::new())?).await?;
        if !response.is_success() && response.status != 404 {
            return Err(self.refusal(&response));
        }
        let is_it = |model: &Value| {
            model["id"].as_str().is_some_and(|id| id == self.name || id.strip_suffix(":latest") == Some(&self.name))
        };
        let body: Value = response.json().unwrap_or_default();
        // Ollama's empty list is `null`, and Anthropic's comes in pages.
        let is_listed = body.get("data").map(|models| models.as_array().is_some_and(|models| models.iter().any(is_it)));
        Ok(is_listed.filter(|is_listed| *is_listed || body["has_more"] != true))
    }

    /// All that decides the reply.
    pub(crate) fn cache_key(&self, messages: &[Value], schema: Option<&Value>) -> String {
        format!("{} {}", self.base_url, self.provider.chat(&self.name, messages, schema).1)
    }

    /// The inner error is a reply that asking again may mend.
    pub(crate) async fn complete(
        &self,
        messages: &[Value],
        schema: Option<&Value>,
        usage: &mut Usage,
    ) -> Result<Result<String, &'static str>, ModelError> {
        let ((path, body), started) = (self.provider.chat(&self.name, messages, schema), Instant::now());
        let response = self.send(&self.request(Method::POST, path, body.to_string().into_bytes())?).await?;
        if !response.is_success() {
            return Err(self.refusal(&response));
        }
        let foreign = || {
            self.failure(format!(
                "its answer is not a chat completion; check `base_url` under [model]: {}",
                response.text()
            ))
        };
        let (reply, [input, output]) = self.provider.reply(&response.json().unwrap_or_default()).ok_or_else(foreign)?;
        let duration_ms = usage.duration_ms + started.elapsed().as_millis() as u64;
        *usage = Usage {
            calls: usage.calls + 1,
            input_tokens: usage.input_tokens.saturating_add(input),
            output_tokens: usage.output_tokens.saturating_add(output),
            duration_ms,
        };
        match reply {
            Reply::Text(text) => Ok(Ok(text)),
            Reply::Blank => Ok(Err("the answer was blank")),
            Reply::CutShort => Ok(Err("the answer was cut off at the token limit")),
            Reply::Refused(reason) => {
                Err(self.failure(format!("it refused to answer ({reason}); reword the sentence")))
            }
        }
    }

    fn request(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Request, ModelError> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        for (name, value) in self.provider.headers(self.api_key.as_deref()) {
            headers.insert(
                name,
                value.try_into().map_err(|_| self.failure("its key holds a line break or the like".into()))?,
            );
        }
        let mut url = self.base_url.clone();
        let base = Some(self.base_url.path().trim_end_matches('/'))
            .filter(|base| !base.is_empty() || self.provider != Provider::Anthropic);
        url.set_path(&format!("{}/{path}", base.unwrap_or("/v1")));
        Ok(Request::new(method, url, headers, body))
    }

    async fn send(&self, request: &Request) -> Result<Response, ModelError> {
        let mut pauses = BUSY_PAUSES.iter();
        loop {
            self.wait_for_turn().await;
            let late =
                |_| self.failure(format!("it gave no answer within {:?}; raise `timeout` under [model]", self.timeout));
            let sent = tokio::time::timeout(self.timeout, self.transport.send(request)).await.map_err(late)?;
            let response = sent.map_err(|error| {
                self.failure(format!("{error}; start it, or remove [model] to use the built-in reader"))
            })?;
            let Some(pause) = pauses.next().filter(|_| self.provider.is_busy(response.status, &response.text())) else {
                return Ok(response);
            };
            let pause = response.header("retry-after").and_then(retry_after).unwrap_or(*pause);
            if pause > LONGEST_PAUSE {
                return Err(self.failure(format!(
                    "it answered {} and asks to wait {} s; try again then",
                    response.status,
                    pause.as_secs()
                )));
            }
            tokio::time::sleep(pause).await;
        }
    }

    async fn wait_for_turn(&self) {
        let mut last = self.last_request.lock().await;
        if let Some(last) = *last {
            tokio::time::sleep_until(last + self.interval).await;
        }
        *last = Some(Instant::now());
    }

    fn refusal(&self, response: &Response) -> ModelError {
        let hint = match response.status {
            401 | 403 => "; check `api_key` under [model]",
            402 => "; the account has no credit",
            404 => "; check `name` and `base_url` under [model]",
            _ => "",
        };
        let body: Value = response.json().unwrap_or_default();
        let said = body["error"]["message"].as_str().map_or_else(|| response.text(), str::to_owned);
        self.failure(format!("it answered {}{hint}: {said}", response.status))
    }

    fn failure(&self, mut cause: String) -> ModelError {
        let mut masker = Masker::default();
        self.api_key.iter().for_each(|key| masker.add_value(key));
        masker.mask_text(&mut cause);
        let at = self.base_url.origin().ascii_serialization();
        ModelError { name: self.name.clone(), at, cause: cause.chars().take(QUOTED_CHARS).collect() }
    }
}

/// Seconds, or a date.
fn retry_after(header: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    header.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}
