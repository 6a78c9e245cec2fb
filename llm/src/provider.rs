//! What each provider's chat API wants, and where its answer is.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const REPLY_TOKENS: u32 = 1_024;
/// For models whose reasoning counts against the limit, and cannot always be turned off.
const REASONING_REPLY_TOKENS: u32 = 8_192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Provider {
    Deepseek,
    Openai,
    Qwen,
    Anthropic,
    Ollama,
    Compatible,
}

pub(crate) enum Reply {
    Text(String),
    Blank,
    CutShort,
    Refused(String),
}

impl Provider {
    pub fn usual_url(self) -> Option<&'static str> {
        match self {
            Self::Deepseek => Some("https://api.deepseek.com"),
            Self::Openai => Some("https://api.openai.com/v1"),
            Self::Qwen => Some("https://dashscope.aliyuncs.com/compatible-mode/v1"),
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Ollama => Some("http://127.0.0.1:11434/v1"),
            Self::Compatible => None,
        }
    }

    /// The environment variable that its own tools read the key from.
    pub fn usual_key(self) -> Option<&'static str> {
        match self {
            Self::Deepseek => Some("DEEPSEEK_API_KEY"),
            Self::Openai => Some("OPENAI_API_KEY"),
            Self::Qwen => Some("DASHSCOPE_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Ollama | Self::Compatible => None,
        }
    }

    pub(crate) fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        match self {
            Self::Anthropic => key
                .map(|key| ("x-api-key", key.to_owned()))
                .into_iter()
                .chain([("anthropic-version", "2023-06-01".into())])
                .collect(),
            _ => key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect(),
        }
    }

    /// A user's message, with a caption and a JPEG in base64 for each picture.
    pub(crate) fn with_pictures(self, text: &str, pictures: &[(String, String)]) -> Value {
        let words = |text: &str| json!({"type": "text", "text": text});
        let picture = |data: &str| match self {
            Self::Anthropic => {
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}})
            }
            _ => json!({"type": "image_url", "image_url": {"url": format!("data:image/jpeg;base64,{data}")}}),
        };
        let parts = pictures.iter().flat_map(|(caption, data)| [words(caption), picture(data)]).chain([words(text)]);
        json!({"role": "user", "content": if pictures.is_empty() { text.into() } else { parts.collect::<Value>() }})
    }

    /// The path and the body of a request. The first message is the system's.
    pub(crate) fn chat(self, model: &str, messages: &[Value], schema: Option<&Value>) -> (&'static str, Value) {
        let any_object = json!({"type": "json_object"});
        let by_schema = schema.map_or(
            any_object.clone(),
            |schema| json!({"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}}),
        );
        let mut body = match self {
            // Its OpenAI-compatible endpoint ignores a schema, and its newer models refuse a temperature.
            Self::Anthropic => {
                let format = json!({"format": {"type": "json_schema", "schema": schema}});
                let body = json!({"model": model, "system": messages[0]["content"], "messages": messages[1..], "max_tokens": REASONING_REPLY_TOKENS, "output_config": format});
                return ("messages", body);
            }
            // Its reasoning models refuse both `max_tokens` and a temperature.
            Self::Openai => json!({"response_format": by_schema, "max_completion_tokens": REASONING_REPLY_TOKENS}),
            // Thinking is on by default, and can use up the limit.
            Self::Deepseek => json!({"response_format": any_object, "thinking": {"type": "disabled"}}),
            // Only some of its models take a schema, and thinking ones refuse a call that does not stream.
            Self::Qwen => json!({"response_format": any_object, "enable_thinking": false}),
            Self::Ollama => json!({"response_format": by_schema, "reasoning_effort": "none"}),
            Self::Compatible => json!({"response_format": by_schema}),
        };
        (body["model"], body["messages"]) = (model.into(), messages.into());
        if self != Self::Openai {
            (body["max_tokens"], body["temperature"]) = (REPLY_TOKENS.into(), 0.into());
        }
        ("chat/completions", body)
    }

    /// The reply, and the tokens in and out. `None` where the body is no answer of this API.
    pub(crate) fn reply(self, body: &Value) -> Option<(Reply, [u64; 2])> {
        let (text, end, refusal, counts) = if self == Self::Anthropic {
            let text =
                body["content"].as_array()?.iter().filter_map(|block| block["text"].as_str()).collect::<String>();
            (text, &body["stop_reason"], None, ["input_tokens", "output_tokens"])
        } else {
            let (choice, message) = (&body["choices"][0], body["choices"][0].get("message")?);
            let text = message["content"].as_str().unwrap_or_default().to_owned();
            (text, &choice["finish_reason"], message["refusal"].as_str(), ["prompt_tokens", "completion_tokens"])
        };
        let reply = match (end.as_str().unwrap_or_default(), refusal.filter(|reason| !reason.is_empty())) {
            (_, Some(reason)) | (reason @ ("refusal" | "content_filter"), _) => Reply::Refused(reason.to_owned()),
            ("length" | "max_tokens" | "model_context_window_exceeded" | "insufficient_system_resource", _) => {
                Reply::CutShort
            }
            _ if text.trim().is_empty() => Reply::Blank,
            _ => Reply::Text(text),
        };
        Some((reply, counts.map(|count| body["usage"][count].as_u64().unwrap_or(0))))
    }

    /// Whether the same request may succeed a moment later. A 429 for spent credit never does.
    pub(crate) fn is_busy(self, status: u16, body: &str) -> bool {
        // Qwen also says "insufficient_quota" of its tokens per minute.
        let is_spent = body.contains("insufficient_quota") && self != Self::Qwen
            || ["spend_limit", "credit_balance", "usage_limit"].iter().any(|code| body.contains(code));
        matches!(status, 429 | 500 | 502..=504 | 529) && !is_spent
    }
}
