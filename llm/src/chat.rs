//! One request and its answer, in a form that belongs to no provider.

use serde_json::Value;

pub(crate) struct Chat<'p> {
    pub system: &'p str,
    pub user: &'p str,
    /// Each is a caption and a JPEG in base64.
    pub pictures: Vec<(String, String)>,
    pub schema: Option<&'p Value>,
    /// Only the latest is kept, so that repairs do not fill the model's context.
    pub correction: Option<Correction>,
    /// The limit on the reply, which a program does not have.
    pub max_tokens: Option<u32>,
}

/// A wrong reply, and the message that says what is wrong with it.
pub(crate) struct Correction {
    pub reply: String,
    pub complaint: String,
}

pub(crate) struct Completion {
    pub text: String,
    pub end: End,
    /// The tokens of the prompt and of the reply, where the provider counted them.
    pub tokens: [Option<u64>; 2],
}

pub(crate) enum End {
    Complete,
    /// The reply reached `max_tokens`.
    CutOff,
    /// The prompt left too little of the context for the reply.
    ContextFull,
    Refused(String),
}

impl Chat<'_> {
    /// The size of its text.
    pub fn bytes(&self) -> usize {
        let correction = self.correction.as_ref().map_or(0, |last| last.reply.len() + last.complaint.len());
        self.system.len() + self.user.len() + correction
    }
}
