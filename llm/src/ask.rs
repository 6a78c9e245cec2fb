//! Asks a model, checks its reply, and sends a wrong reply back with the mistake.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Model, ModelError, Usage};

/// How often a wrong reply usually goes back to the model.
pub const REPAIRS: usize = 3;

#[derive(Clone)]
pub struct Prompt {
    /// What stays the same from one request to the next, so that a provider can cache it.
    pub system: String,
    pub user: String,
    pub pictures: Vec<Picture>,
    /// A closed JSON Schema of the reply, for providers that enforce one. Without it, any JSON object will do.
    pub schema: Option<Value>,
    /// How often a wrong reply may go back.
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
        mut check: impl FnMut(&str) -> Result<T, String>,
    ) -> Result<Result<T, String>, ModelError> {
        let encoded = |picture: &Picture| (picture.caption.clone(), BASE64_STANDARD.encode(&picture.jpeg));
        let pictures: Vec<_> = prompt.pictures.iter().map(encoded).collect();
        let mut messages =
            vec![message("system", &prompt.system), self.provider.with_pictures(&prompt.user, &pictures)];
        let key = self.cache_key(&messages, prompt.schema.as_ref());
        if let Some(known) = self.cache.as_ref().and_then(|cache| check(&cache.get(&key)?).ok()) {
            return Ok(Ok(known));
        }
        let mut mistake = String::new();
        for _ in 0..=prompt.repairs {
            let reply = self.complete(&messages, prompt.schema.as_ref(), usage).await?;
            match reply.as_deref().map_err(|cause| cause.to_string()).and_then(|text| Ok((check(text)?, text))) {
                Ok((accepted, text)) => {
                    self.cache.iter().for_each(|cache| cache.put(&key, text));
                    return Ok(Ok(accepted));
                }
                Err(found) => mistake = found,
            }
            // Only the latest attempt is kept, because a small context would drop the instructions first.
            messages.truncate(2);
            messages.push(message("assistant", reply.as_deref().unwrap_or("{}")));
            messages.push(message("user", &format!("That reply is wrong:\n{mistake}\nAnswer again, in full.")));
        }
        Ok(Err(mistake))
    }
}

fn message(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

/// The JSON object of a reply. Thinking, code fences and a closing remark may surround it.
pub fn object_in<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    let content = content.rsplit("</think>").next().unwrap_or_default();
    let mut objects =
        serde_json::Deserializer::from_str(&content[content.find('{').unwrap_or(content.len())..]).into_iter();
    let object = objects.next().ok_or("the answer holds no JSON object")?;
    object.map_err(|error| format!("the answer is not the JSON asked for: {error}"))
}
