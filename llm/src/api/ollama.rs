//! Ollama's own chat API.

use serde_json::{Value, json};

use super::{correction, message, text_of};
use crate::chat::{Chat, Completion, End};
use crate::{Model, Server};

/// Fewer than is usual, so that the context is too large rather than too small.
const BYTES_PER_TOKEN: usize = 3;
const CONTEXT_STEP: usize = 8_192;

pub(super) fn body(server: &Server, model: &Model, chat: &Chat) -> Value {
    let pictures =
        chat.pictures.iter().map(|(caption, data)| json!({"role": "user", "content": caption, "images": [data]}));
    let opening = [message("system", chat.system)].into_iter().chain(pictures).chain([message("user", chat.user)]);
    let mut options = json!({"num_ctx": context_tokens(model, chat), "num_predict": chat.max_tokens});
    if let Some(temperature) = server.temperature {
        options["temperature"] = temperature.into();
    }
    json!({
        "model": model.name,
        "messages": opening.chain(correction(chat)).collect::<Value>(),
        "format": chat.schema.cloned().unwrap_or("json".into()),
        "options": options,
        "stream": false,
        "think": false,
        // With these two, a prompt that still does not fit is an error, and is not cut.
        "truncate": false,
        "shift": false,
    })
}

/// Ollama loads the model again whenever this changes, so it is sized for the largest prompt and grows in steps.
fn context_tokens(model: &Model, chat: &Chat) -> usize {
    let prompt = model.prompt_bytes.max(chat.bytes()) / BYTES_PER_TOKEN;
    (prompt + chat.max_tokens.unwrap_or_default() as usize).next_multiple_of(CONTEXT_STEP)
}

pub(super) fn answer(body: &Value) -> Option<Completion> {
    let text = text_of(body.get("message")?.get("content")?);
    let end = if body["done_reason"] == "length" { End::CutOff } else { End::Complete };
    Some(Completion { text, end, tokens: ["prompt_eval_count", "eval_count"].map(|count| body[count].as_u64()) })
}
