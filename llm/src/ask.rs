//! Asks a model, checks its reply, and sends a wrong reply back with the mistake.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::chat::{Chat, Correction, End};
use crate::object::without_thinking;
use crate::{Model, ModelError, Usage};

/// How often a wrong reply usually goes back to the model.
pub const REPAIRS: usize = 3;
/// A model that has made one mistake this often will not mend it.
const SAME_MISTAKES: usize = 3;
/// How often the token limit is doubled for a reply that was cut off.
const DOUBLINGS: usize = 2;
/// Several times a long plan. A reply beyond it has run away, and would crowd the prompt out of the context.
const ECHO_BYTES: usize = 32_000;

#[derive(Clone)]
pub struct Prompt {
    /// What stays the same from one request to the next, so that a provider can cache it.
    pub system: String,
    pub user: String,
    pub pictures: Vec<Picture>,
    /// A closed JSON Schema of the reply, for providers that enforce one. Without it, any JSON object will do.
    pub schema: Option<Value>,
    /// How often a wrong or cut-off reply may be asked for again, so the calls are at most one more than this.
    pub repairs: usize,
}

#[derive(Clone)]
pub struct Picture {
    pub caption: String,
    pub jpeg: Arc<[u8]>,
}

impl Prompt {
    pub fn new(system: impl Into<String>, user: impl Into<String>) -> Self {
        Self { system: system.into(), user: user.into(), pictures: Vec::new(), schema: None, repairs: REPAIRS }
    }
}

impl Model {
    /// Gives what `check` makes of the first reply that it accepts. The inner error is the last mistake of a model that
    /// never gave such a reply. Dropping the future stops the request.
    pub async fn ask<T>(
        &self,
        prompt: &Prompt,
        usage: &mut Usage,
        check: impl FnMut(&str) -> Result<T, String>,
    ) -> Result<Result<T, String>, ModelError> {
        self.ask_about(&prompt.user, prompt, usage, check).await
    }

    /// Like [`ask`](Self::ask), but the reply is cached by `topic` in place of the user's message. This suits a message
    /// with details that change from run to run.
    pub async fn ask_about<T>(
        &self,
        topic: &str,
        prompt: &Prompt,
        usage: &mut Usage,
        mut check: impl FnMut(&str) -> Result<T, String>,
    ) -> Result<Result<T, String>, ModelError> {
        let mut chat = self.chat(prompt);
        let key = self.cache_key(topic, &chat);
        if let Some(known) = self.cache.as_ref().and_then(|cache| check(&cache.get(&key)?).ok()) {
            return Ok(Ok(known));
        }
        let (mut mistakes, mut doublings, mut was_cut_off) = (Vec::new(), 0, false);
        for _ in 0..=prompt.repairs {
            let answer = match self.complete(&chat, usage).await {
                // The raised limit is more than the model allows, so the reply that was cut off is the real trouble.
                Err(error) if was_cut_off && error.is_bad_request => break,
                other => other?,
            };
            was_cut_off = matches!(answer.end, End::CutOff);
            let mistake = match answer.end {
                End::Refused(reason) => {
                    return Err(self.failure(format!("it refused to answer ({reason}); reword the sentence")));
                }
                End::ContextFull => {
                    return Err(self.failure("the prompt fills its context; lower `prompt_bytes` under [model]"));
                }
                End::CutOff => {
                    let limit = chat.max_tokens.unwrap_or_default();
                    mistakes
                        .push(format!("the answer was cut off at {limit} tokens; raise `max_tokens` under [model]"));
                    if doublings == DOUBLINGS {
                        break;
                    }
                    (chat.max_tokens, doublings) = (Some(limit.saturating_mul(2)), doublings + 1);
                    continue;
                }
                End::Complete if answer.text.trim().is_empty() => "the answer was blank".to_owned(),
                End::Complete => match check(&answer.text) {
                    Ok(accepted) => {
                        self.cache.iter().for_each(|cache| cache.put(&key, &answer.text));
                        return Ok(Ok(accepted));
                    }
                    Err(mistake) => mistake,
                },
            };
            if mistakes.iter().filter(|earlier| **earlier == mistake).count() + 1 == SAME_MISTAKES {
                return Ok(Err(mistake));
            }
            chat.correction = Some(correction(&answer.text, &mistake));
            mistakes.push(mistake);
        }
        Ok(Err(mistakes.pop().unwrap_or_default()))
    }

    fn chat<'p>(&self, prompt: &'p Prompt) -> Chat<'p> {
        let encoded = |picture: &Picture| (picture.caption.clone(), BASE64_STANDARD.encode(&picture.jpeg));
        Chat {
            system: &prompt.system,
            user: &prompt.user,
            pictures: prompt.pictures.iter().map(encoded).collect(),
            schema: prompt.schema.as_ref(),
            correction: None,
            max_tokens: self.max_tokens(),
        }
    }
}

fn correction(reply: &str, mistake: &str) -> Correction {
    let reply = match without_thinking(reply).trim() {
        // Some providers refuse an empty message.
        "" => "{}".to_owned(),
        long if long.len() > ECHO_BYTES => format!("{}…", &long[..long.floor_char_boundary(ECHO_BYTES)]),
        whole => whole.to_owned(),
    };
    Correction { reply, complaint: format!("That reply is wrong:\n{mistake}\nAnswer again, in full.") }
}
