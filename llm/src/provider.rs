//! The providers, with their addresses, their environment variables and their default limits.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Provider {
    Anthropic,
    Azure,
    Deepseek,
    Gemini,
    Openai,
    Openrouter,
    Qwen,
    Ollama,
    Compatible,
    Command,
}

impl Provider {
    pub const ALL: [Self; 10] = [
        Self::Anthropic,
        Self::Azure,
        Self::Deepseek,
        Self::Gemini,
        Self::Openai,
        Self::Openrouter,
        Self::Qwen,
        Self::Ollama,
        Self::Compatible,
        Self::Command,
    ];

    /// The name that a user writes.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn usual_url(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Deepseek => Some("https://api.deepseek.com"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta/openai"),
            Self::Openai => Some("https://api.openai.com/v1"),
            Self::Openrouter => Some("https://openrouter.ai/api/v1"),
            Self::Qwen => Some("https://dashscope.aliyuncs.com/compatible-mode/v1"),
            Self::Ollama => Some("http://127.0.0.1:11434"),
            Self::Azure | Self::Compatible | Self::Command => None,
        }
    }

    /// The environment variable for the address of a provider that has no fixed one. No two providers share a variable,
    /// so that a key never goes to an address that was meant for another provider.
    pub fn url_variable(self) -> Option<&'static str> {
        match self {
            Self::Azure => Some("AZURE_OPENAI_ENDPOINT"),
            Self::Compatible => Some("SKILLFLOW_MODEL_URL"),
            _ => None,
        }
    }

    /// The environment variable for its key. A hosted provider's own tools read the same one.
    pub fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Azure => Some("AZURE_OPENAI_API_KEY"),
            Self::Deepseek => Some("DEEPSEEK_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Openai => Some("OPENAI_API_KEY"),
            Self::Openrouter => Some("OPENROUTER_API_KEY"),
            Self::Qwen => Some("DASHSCOPE_API_KEY"),
            Self::Compatible => Some("SKILLFLOW_MODEL_KEY"),
            Self::Ollama | Self::Command => None,
        }
    }

    pub fn needs_key(self) -> bool {
        !matches!(self, Self::Ollama | Self::Compatible | Self::Command)
    }

    /// A plan takes a few thousand tokens. Where reasoning cannot be turned off, it counts against the limit too.
    pub(crate) fn max_tokens(self) -> u32 {
        match self {
            Self::Anthropic | Self::Azure | Self::Gemini | Self::Openai | Self::Openrouter => 16_384,
            _ => 8_192,
        }
    }

    /// Reasoning models refuse a temperature or go round in circles at 0, so it is sent only where reasoning is off.
    pub(crate) fn temperature(self) -> Option<f64> {
        matches!(self, Self::Deepseek | Self::Qwen | Self::Ollama).then_some(0.0)
    }

    /// For Ollama, a prompt and its reply then fit in 32,768 tokens, which is the context of many local models.
    pub(crate) fn prompt_bytes(self) -> usize {
        if self == Self::Ollama { 60_000 } else { 100_000 }
    }
}
