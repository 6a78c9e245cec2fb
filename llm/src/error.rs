//! Why a model could not be used, with no secret in the words.

use crate::{Backend, Model, secrets_in_query};

const CAUSE_CHARS: usize = 500;

/// The model could not be reached, or it refused.
#[derive(Debug, thiserror::Error)]
#[error("the model `{name}` at {place} could not be used: {cause}")]
pub struct ModelError {
    name: String,
    place: String,
    cause: String,
    /// Whether the server found fault with the request itself.
    pub(crate) is_bad_request: bool,
}

impl Model {
    /// A long cause is cut, so it should give the fix before it quotes the server.
    pub(crate) fn failure(&self, cause: impl Into<String>) -> ModelError {
        let (mut cause, mut masker) = (cause.into(), self.masker.clone());
        if let Backend::Server(server) = &self.backend {
            let secrets = server.api_key.iter().cloned().chain(secrets_in_query(&server.base_url));
            secrets.for_each(|secret| masker.add_value(&secret));
        }
        masker.mask_text(&mut cause);
        let cause = cause.chars().take(CAUSE_CHARS).collect();
        ModelError { name: self.name.clone(), place: self.place(), cause, is_bad_request: false }
    }
}
