//! The error in a server's answer, which some servers send with the status 200.

use serde_json::Value;
use skillflow_registry::Response;

use crate::Provider;

pub(crate) struct ProviderError {
    /// For an error inside a 200, this is the status that the error names, if it names one.
    pub status: u16,
    pub message: String,
    /// The whole body, in lower case.
    body: String,
}

impl ProviderError {
    pub fn of(response: &Response) -> Option<Self> {
        let json: Value = response.json().unwrap_or_default();
        // Gemini puts its error in a list, and OpenRouter may put one in the choice.
        let (choice, is_error) = (&json["choices"][0], |error: &&Value| error.is_object() || text(error).is_some());
        let error = [&json["error"], &json[0]["error"], &choice["error"]].into_iter().find(is_error);
        let broke_off =
            text(&choice["finish_reason"]).filter(|why| ["error", "insufficient_system_resource"].contains(why));
        let status = match (error, broke_off) {
            _ if !response.is_success() => response.status,
            (Some(error), _) => error["code"]
                .as_u64()
                .filter(|code| (400..600).contains(code))
                .map_or(response.status, |code| code as u16),
            (None, Some(_)) => 503,
            (None, None) => return None,
        };
        let said = error.and_then(|error| text(&error["message"]).or(text(error))).or(broke_off);
        Some(Self {
            status,
            message: said.map_or_else(|| response.text(), str::to_owned),
            body: response.text().to_lowercase(),
        })
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.body.contains(words)
    }

    pub fn is_bad_request(&self) -> bool {
        matches!(self.status, 400 | 422)
    }

    pub fn is_about_context(&self) -> bool {
        let phrases = ["context length", "context_length", "context size", "context window", "prompt is too long"];
        self.status == 413 || phrases.iter().any(|phrase| self.mentions(phrase))
    }

    /// Whether the same request may succeed a moment later. A 429 for spent credit never does.
    pub fn is_passing(&self, provider: Provider) -> bool {
        // Qwen also says "insufficient_quota" of its tokens per minute.
        let is_spent = self.mentions("insufficient_quota") && provider != Provider::Qwen
            || ["spend_limit", "credit_balance", "usage_limit"].iter().any(|code| self.mentions(code));
        matches!(self.status, 429 | 500 | 502..=504 | 529) && !is_spent && !self.is_about_context()
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
