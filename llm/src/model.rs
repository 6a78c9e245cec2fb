//! A model with its limits, and one paced and counted call to it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use skillflow_connectors::Program;
use skillflow_registry::Masker;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::chat::{Chat, Completion};
use crate::{ModelError, Provider, Server, Usage, program};

/// A small local model on a CPU may take minutes.
const TIMEOUT: Duration = Duration::from_secs(300);

pub struct Model {
    pub name: String,
    pub backend: Backend,
    pub takes_images: bool,
    /// The most text that a planner may put into one prompt.
    pub prompt_bytes: usize,
    /// How long each request may take.
    pub timeout: Duration,
    /// The least time between the starts of two requests.
    pub interval: Duration,
    pub cache: Option<Box<dyn ReplyCache>>,
    /// Shared by the planners of one project.
    pub last_request: Arc<Mutex<Option<Instant>>>,
    /// Hides the project's secrets in errors, which quote what a server or a program said.
    pub masker: Masker,
}

/// What answers a prompt.
pub enum Backend {
    Server(Server),
    /// It reads the prompt on standard input and prints the reply.
    Program(Program),
}

/// Keeps usable replies, so that the same sentence gives the same questions when it comes back with answers.
pub trait ReplyCache: Send + Sync {
    fn get(&self, request: &str) -> Option<String>;
    fn put(&self, request: &str, reply: &str);
}

impl Model {
    /// A model with its provider's default limits, no cache, and no pause between requests.
    pub fn new(name: impl Into<String>, backend: Backend) -> Self {
        let provider = match &backend {
            Backend::Server(server) => server.provider,
            Backend::Program(_) => Provider::Command,
        };
        Self {
            name: name.into(),
            backend,
            takes_images: false,
            prompt_bytes: provider.prompt_bytes(),
            timeout: TIMEOUT,
            interval: Duration::ZERO,
            cache: None,
            last_request: Arc::default(),
            masker: Masker::default(),
        }
    }

    /// Where the model is, for messages. An address is shown without its query, which may hold a key.
    pub fn place(&self) -> String {
        match &self.backend {
            Backend::Server(server) => server.base_url[..url::Position::AfterPath].trim_end_matches('/').to_owned(),
            Backend::Program(program) => format!("`{}`", program.name),
        }
    }

    pub(crate) fn max_tokens(&self) -> Option<u32> {
        match &self.backend {
            Backend::Server(server) => Some(server.max_tokens),
            Backend::Program(_) => None,
        }
    }

    /// Holds all that decides the reply. `topic` stands for the user's message.
    pub(crate) fn cache_key(&self, topic: &str, chat: &Chat) -> String {
        let backend = match &self.backend {
            Backend::Server(server) => json!([server.provider.name(), server.base_url.as_str(), server.temperature]),
            Backend::Program(program) => json!([program.name, program.arguments]),
        };
        json!([backend, self.name, chat.system, topic, chat.pictures, chat.schema]).to_string()
    }

    pub(crate) async fn complete(&self, chat: &Chat<'_>, usage: &mut Usage) -> Result<Completion, ModelError> {
        let started = Instant::now();
        let answer = match &self.backend {
            Backend::Server(server) => server.complete(self, chat).await?,
            Backend::Program(own) => program::complete(own, self, chat).await?,
        };
        usage.add_call(answer.tokens, [chat.bytes(), answer.text.len()], started.elapsed());
        Ok(answer)
    }

    /// Starts `request` once the interval has passed, and gives it up at the timeout.
    pub(crate) async fn in_turn<T>(&self, request: impl Future<Output = T>) -> Result<T, ModelError> {
        let mut last = self.last_request.lock().await;
        if let Some(last) = *last {
            tokio::time::sleep_until(last + self.interval).await;
        }
        *last = Some(Instant::now());
        drop(last);
        let late =
            |_| self.failure(format!("it gave no answer within {:?}; raise `timeout` under [model]", self.timeout));
        tokio::time::timeout(self.timeout, request).await.map_err(late)
    }
}
