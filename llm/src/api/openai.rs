//! OpenAI's chat completions, and how the providers that copy it differ.

use serde_json::{Value, json};

use super::{ProviderError, cached, correction, message, text_of, user_message};
use crate::chat::{Chat, Completion, End};
use crate::{Model, Provider, Server};

pub(super) fn body(server: &Server, model: &Model, chat: &Chat) -> Value {
    let reaches_anthropic = server.provider == Provider::Openrouter && model.name.starts_with("anthropic/");
    let system = message("system", if reaches_anthropic { cached(chat.system) } else { chat.system.into() });
    let picture =
        |data: &str| json!({"type": "image_url", "image_url": {"url": format!("data:image/jpeg;base64,{data}")}});
    let messages: Value = [system, user_message(chat, picture)].into_iter().chain(correction(chat)).collect();
    let mut body = json!({"model": model.name, "messages": messages});
    // OpenAI's reasoning models refuse `max_tokens`, and many other servers know only that name.
    let is_openai = matches!(server.provider, Provider::Openai | Provider::Azure);
    body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = chat.max_tokens.into();
    if let Some(temperature) = server.temperature {
        body["temperature"] = temperature.into();
    }
    if let Some(format) = response_format(server.provider, chat.schema) {
        body["response_format"] = format;
    }
    match server.provider {
        // Thinking is on by default, and can use up the limit.
        Provider::Deepseek => body["thinking"] = json!({"type": "disabled"}),
        // Its thinking models refuse a call that does not stream.
        Provider::Qwen => body["enable_thinking"] = false.into(),
        // By default it cuts the middle out of a prompt that is too long for a small model.
        Provider::Openrouter => body["transforms"] = json!([]),
        _ => {}
    }
    body
}

fn response_format(provider: Provider, schema: Option<&Value>) -> Option<Value> {
    match (provider, schema) {
        // Any server may stand behind these two, and some refuse JSON mode.
        (Provider::Compatible | Provider::Openrouter, None) => None,
        // DeepSeek takes no schema, and only some of Qwen's models do.
        (Provider::Deepseek | Provider::Qwen, _) | (_, None) => Some(json!({"type": "json_object"})),
        (_, Some(schema)) => {
            Some(json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}}))
        }
    }
}

pub(super) fn simplify(body: &mut Value, refusal: &ProviderError) -> bool {
    let Some(fields) = body.as_object_mut() else { return false };
    if refusal.mentions("max_completion_tokens")
        && let Some(limit) = fields.shift_remove("max_tokens")
    {
        fields.insert("max_completion_tokens".into(), limit);
        return true;
    }
    // Servers word this refusal in many ways. Every reply is checked here anyway, so the format is only a help.
    (refusal.is_bad_request() || refusal.mentions("response_format"))
        && fields.shift_remove("response_format").is_some()
}

pub(super) fn answer(body: &Value) -> Option<Completion> {
    let choice = &body["choices"][0];
    let reason = choice["finish_reason"].as_str();
    // A reply that a filter stopped may have no message.
    if reason.is_none() && choice["message"].is_null() {
        return None;
    }
    let refusal = choice["message"]["refusal"].as_str().filter(|words| !words.is_empty());
    let end = match (refusal, reason.unwrap_or_default()) {
        (Some(words), _) => End::Refused(words.to_owned()),
        (_, reason) if reason.starts_with("content_filter") => End::Refused(reason.to_owned()),
        (_, "length") => End::CutOff,
        _ => End::Complete,
    };
    let tokens = ["prompt_tokens", "completion_tokens"].map(|count| body["usage"][count].as_u64());
    Some(Completion { text: text_of(&choice["message"]["content"]), end, tokens })
}
