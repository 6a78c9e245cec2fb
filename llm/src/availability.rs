//! Finds out whether a model is there, without spending tokens.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Backend, Model, ModelError, Provider, Server};

#[derive(Debug, PartialEq, Eq)]
pub enum Availability {
    Listed,
    NotListed,
    /// The server answers, but has no complete list of its models.
    NoList,
    /// Azure lists the models that could be deployed, and not the deployments that a request names.
    KeyAccepted,
    /// The program is at this path. It was not run.
    Installed(PathBuf),
}

impl Model {
    pub async fn availability(&self) -> Result<Availability, ModelError> {
        let server = match &self.backend {
            Backend::Server(server) => server,
            Backend::Program(program) => {
                return program.locate().map(Availability::Installed).map_err(|cause| self.failure(cause));
            }
        };
        // OpenRouter shows its list to anyone, so the list says nothing about the key.
        if server.provider == Provider::Openrouter {
            self.get(server, "key").await?;
        }
        let list = self.get(server, if server.provider == Provider::Ollama { "v1/models" } else { "models" }).await?;
        // Ollama's empty list is `null`.
        let Some(models) = list.get("data") else { return Ok(Availability::NoList) };
        let mut listed = models.as_array().into_iter().flatten().filter_map(|model| model["id"].as_str());
        let name = match server.provider {
            Provider::Azure => return Ok(Availability::KeyAccepted),
            // A suffix such as `:nitro` chooses a route to the same model.
            Provider::Openrouter => self.name.split(':').next().unwrap_or_default(),
            _ => &self.name,
        };
        Ok(match listed.any(|id| id == self.name || is_same_model(id, name)) {
            true => Availability::Listed,
            // Anthropic's list comes in pages.
            false if list["has_more"] == true => Availability::NoList,
            false => Availability::NotListed,
        })
    }

    /// Gives `null` where the server does not have the path.
    async fn get(&self, server: &Server, path: &str) -> Result<Value, ModelError> {
        match server.send(self, path, None).await? {
            Ok(response) => Ok(response.json().unwrap_or_default()),
            Err(refusal) if matches!(refusal.status, 404 | 405 | 501) => Ok(Value::Null),
            Err(refusal) => Err(server.explain(self, &refusal)),
        }
    }
}

/// Providers accept a short name for a model that they list with a prefix, a tag or a date.
fn is_same_model(listed: &str, name: &str) -> bool {
    let [listed, name] = [listed, name].map(|id| {
        let id = id.strip_prefix("models/").unwrap_or(id);
        id.strip_suffix(":latest").or(id.strip_suffix("-latest")).unwrap_or(id)
    });
    let is_date = |text: &str| {
        let shape = text.replace(|letter: char| letter.is_ascii_digit(), "0");
        ["00000000", "0000-00-00", "0000"].contains(&shape.as_str())
    };
    listed.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.strip_prefix(['-', '@']).is_some_and(is_date))
}

#[cfg(test)]
mod tests {
    use super::is_same_model;

    #[test]
    fn a_prefix_a_tag_or_a_date_names_the_same_model_and_a_version_does_not() {
        for listed in ["big-4", "models/big-4", "big-4:latest", "big-4-20250929", "big-4-2024-08-06", "big-4-0613"] {
            assert!(is_same_model(listed, "big-4") && is_same_model(listed, "big-4-latest"), "{listed}");
        }
        for listed in ["big-4-5", "big-4-5-20250929", "big-4-mini", "big-40", "big-4:8b", "big"] {
            assert!(!is_same_model(listed, "big-4"), "{listed}");
        }
    }
}
