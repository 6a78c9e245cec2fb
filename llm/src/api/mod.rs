//! The three chat APIs that the providers speak.

mod anthropic;
mod ollama;
mod openai;
mod provider_error;

use serde_json::{Value, json};

pub(crate) use self::provider_error::ProviderError;
use crate::chat::{Chat, Completion};
use crate::{Model, Provider, Server};

#[derive(Clone, Copy)]
pub(crate) enum Api {
    Openai,
    /// Anthropic's own API is used, because its OpenAI-compatible endpoint ignores a schema and caches no prompt.
    Anthropic,
    /// Its OpenAI-compatible endpoint cannot set the size of the context, and silently cuts a prompt that is too long.
    Ollama,
}

impl Api {
    pub fn of(provider: Provider) -> Self {
        match provider {
            Provider::Anthropic => Self::Anthropic,
            Provider::Ollama => Self::Ollama,
            _ => Self::Openai,
        }
    }

    pub fn chat_path(self) -> &'static str {
        match self {
            Self::Openai => "chat/completions",
            Self::Anthropic => "messages",
            Self::Ollama => "api/chat",
        }
    }

    pub fn body(self, server: &Server, model: &Model, chat: &Chat) -> Value {
        match self {
            Self::Openai => openai::body(server, model, chat),
            Self::Anthropic => anthropic::body(server, model, chat),
            Self::Ollama => ollama::body(server, model, chat),
        }
    }

    /// Takes out of a refused body one field that the server may not know, and says whether there was one.
    pub fn simplify(self, body: &mut Value, refusal: &ProviderError) -> bool {
        matches!(self, Self::Openai) && openai::simplify(body, refusal)
    }

    /// `None` where the body is no answer of this API.
    pub fn answer(self, body: &Value) -> Option<Completion> {
        match self {
            Self::Openai => openai::answer(body),
            Self::Anthropic => anthropic::answer(body),
            Self::Ollama => ollama::answer(body),
        }
    }
}

/// The path that the API's own paths follow. Users write a bare host, or paste the whole address of the chat endpoint.
pub(crate) fn root(provider: Provider, path: &str) -> &str {
    match (provider, path.trim_end_matches('/').trim_end_matches("/chat/completions")) {
        (Provider::Anthropic, "") => "/v1",
        (Provider::Azure, "" | "/openai") => "/openai/v1",
        (Provider::Ollama, path) => path.trim_end_matches("/v1"),
        (_, path) => path,
    }
}

pub(crate) fn headers(provider: Provider, key: Option<&str>) -> Vec<(&'static str, String)> {
    let key = key.map(|key| match provider {
        Provider::Anthropic => ("x-api-key", key.to_owned()),
        Provider::Azure => ("api-key", key.to_owned()),
        _ => ("authorization", format!("Bearer {key}")),
    });
    let version = (provider == Provider::Anthropic).then(|| ("anthropic-version", "2023-06-01".to_owned()));
    key.into_iter().chain(version).collect()
}

fn message(role: &str, content: impl Into<Value>) -> Value {
    json!({"role": role, "content": content.into()})
}

fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The system text, marked so that Anthropic's models cache it. Other models cache a repeated start unasked.
fn cached(system: &str) -> Value {
    json!([{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}])
}

/// The user's message, in which each picture follows its caption. `picture` makes a part from a JPEG in base64.
fn user_message(chat: &Chat, picture: impl Fn(&str) -> Value) -> Value {
    if chat.pictures.is_empty() {
        return message("user", chat.user);
    }
    let parts = chat.pictures.iter().flat_map(|(caption, data)| [text_part(caption), picture(data)]);
    message("user", parts.chain([text_part(chat.user)]).collect::<Value>())
}

/// The messages that follow the user's in a repair.
fn correction(chat: &Chat) -> impl Iterator<Item = Value> {
    chat.correction.iter().flat_map(|last| [message("assistant", &*last.reply), message("user", &*last.complaint)])
}

/// Content is either text, or a list of parts of which some are text.
fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}
