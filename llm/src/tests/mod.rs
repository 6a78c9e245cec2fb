//! The client, against a transport that answers as a test tells it to.

mod asking;
mod requests;
mod trouble;

use std::sync::{Arc, Mutex};

use http::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use skillflow_registry::{Request, Response, Transport, TransportError};

use crate::{Backend, Model, ModelError, Prompt, Provider, Server, Usage, object_in};

const KEY: &str = "sk-a-key-for-tests";
const RIGHT: &str = r#"{"a": 1}"#;

/// Gives its answers in turn, and the last from then on.
struct Scripted {
    answers: Vec<(u16, Value)>,
    received: Mutex<Vec<Request>>,
}

#[async_trait::async_trait]
impl Transport for Scripted {
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        let mut received = self.received.lock().unwrap();
        let (status, body) = &self.answers[received.len().min(self.answers.len() - 1)];
        received.push(request.clone());
        let headers = HeaderMap::from_iter([(http::header::RETRY_AFTER, HeaderValue::from_static("0"))]);
        Ok(Response::new(*status, headers, body.to_string().into_bytes()))
    }
}

struct Rig {
    model: Model,
    transport: Arc<Scripted>,
    usage: Usage,
}

impl Rig {
    fn new(provider: Provider, answers: impl Into<Vec<(u16, Value)>>) -> Self {
        let transport = Arc::new(Scripted { answers: answers.into(), received: Mutex::default() });
        let url = provider.usual_url().unwrap_or("https://models.test").parse().unwrap();
        let mut server = Server::new(provider, url, transport.clone());
        server.api_key = Some(KEY.into());
        Self { model: Model::new("tiny", Backend::Server(server)), transport, usage: Usage::default() }
    }

    fn server(&mut self) -> &mut Server {
        let Backend::Server(server) = &mut self.model.backend else { unreachable!() };
        server
    }

    async fn ask(&mut self, prompt: &Prompt) -> Result<Result<Value, String>, ModelError> {
        self.model.ask(prompt, &mut self.usage, object_in).await
    }

    async fn succeeds(&mut self, prompt: &Prompt) {
        assert_eq!(self.ask(prompt).await.unwrap(), Ok(json!({"a": 1})));
    }

    fn requests(&self) -> Vec<Request> {
        self.transport.received.lock().unwrap().clone()
    }

    /// The value at `pointer` in each request's body, or `null`.
    fn sent(&self, pointer: &str) -> Vec<Value> {
        let bodies = self.requests().into_iter().map(|request| serde_json::from_slice::<Value>(&request.body).unwrap());
        bodies.map(|body| body.pointer(pointer).cloned().unwrap_or_default()).collect()
    }
}

fn prompt() -> Prompt {
    Prompt::new("Answer in JSON.", "Hello")
}

fn ends(reason: &str, text: &str) -> (u16, Value) {
    (200, json!({"choices": [{"finish_reason": reason, "message": {"content": text}}]}))
}

fn says(text: &str) -> (u16, Value) {
    ends("stop", text)
}

fn refuses(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"error": {"message": message}}))
}

/// The right reply in the provider's own form, which counts 70 tokens in and 8 out.
fn right(provider: Provider) -> (u16, Value) {
    let body = match provider {
        Provider::Anthropic => json!({
            "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": RIGHT}],
            "usage": {"input_tokens": 10, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 20, "output_tokens": 8},
        }),
        Provider::Ollama => json!({"message": {"content": RIGHT}, "prompt_eval_count": 70, "eval_count": 8}),
        _ => {
            json!({"choices": [{"message": {"content": RIGHT}}], "usage": {"prompt_tokens": 70, "completion_tokens": 8}})
        }
    };
    (200, body)
}
