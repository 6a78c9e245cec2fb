//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{cached, correction, text_of, user_message};
use crate::chat::{Chat, Completion, End};
use crate::{Model, Server};

pub(super) fn body(server: &Server, model: &Model, chat: &Chat) -> Value {
    let picture =
        |data: &str| json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}});
    let messages: Value = [user_message(chat, picture)].into_iter().chain(correction(chat)).collect();
    let mut body = json!({"model": model.name, "system": cached(chat.system), "messages": messages, "max_tokens": chat.max_tokens});
    if let Some(temperature) = server.temperature {
        body["temperature"] = temperature.into();
    }
    // It has no JSON mode without a schema.
    if let Some(schema) = chat.schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
    }
    body
}

pub(super) fn answer(body: &Value) -> Option<Completion> {
    let text = text_of(body.get("content").filter(|content| content.is_array())?);
    let end = match body["stop_reason"].as_str().unwrap_or_default() {
        "refusal" => End::Refused("refusal".into()),
        "max_tokens" => End::CutOff,
        "model_context_window_exceeded" => End::ContextFull,
        _ => End::Complete,
    };
    let count = |name: &str| body["usage"][name].as_u64();
    // `input_tokens` leaves out the part of the prompt that went into the cache or came from it.
    let parts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = parts.into_iter().filter_map(count).reduce(u64::saturating_add);
    Some(Completion { text, end, tokens: [input, count("output_tokens")] })
}
