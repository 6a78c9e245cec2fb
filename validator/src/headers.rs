//! The headers that a plan adds to a call: a step's own, and those of an identity that the plan defines.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use skillflow_registry::JsonType;

use crate::{Scope, Template};

#[derive(Default)]
pub struct Headers(pub Vec<(String, Template)>);

impl Headers {
    pub fn resolve(&self, scope: &dyn Scope) -> Result<Vec<(String, String)>, String> {
        let header = |(name, value): &(String, Template)| {
            let text = text(value, scope).map_err(|cause| format!("the header `{name}` has no value: {cause}"))?;
            Ok((name.clone(), text))
        };
        self.0.iter().map(header).collect()
    }
}

pub struct PlanIdentity {
    pub headers: Headers,
    /// `bearer`, or `username` and `password`, under those names.
    pub authorization: Vec<(String, Template)>,
}

impl PlanIdentity {
    pub(crate) fn templates(&self) -> impl Iterator<Item = &(String, Template)> {
        self.headers.0.iter().chain(&self.authorization)
    }

    /// The headers of its requests. An empty credential is an error, as the call would be refused for the wrong reason.
    pub fn resolve(&self, scope: &dyn Scope) -> Result<Vec<(String, String)>, String> {
        let part = |(name, value): &(String, Template)| match text(value, scope) {
            Ok(text) if text.is_empty() && !matches!(value, Template::Literal(_)) => {
                Err(format!("its `{name}` is empty"))
            }
            other => other.map_err(|cause| format!("its `{name}` has no value: {cause}")),
        };
        let authorization = match &self.authorization.iter().map(part).collect::<Result<Vec<_>, _>>()?[..] {
            [] => None,
            [token] => Some(format!("Bearer {token}")),
            pair => Some(format!("Basic {}", BASE64_STANDARD.encode(pair.join(":")))),
        };
        let mut headers = self.headers.resolve(scope)?;
        headers.extend(authorization.map(|value| ("Authorization".into(), value)));
        Ok(headers)
    }
}

fn text(template: &Template, scope: &dyn Scope) -> Result<String, String> {
    match template.resolve(scope)? {
        Value::String(text) => Ok(text),
        Value::Number(number) => scope.spell(&number),
        Value::Bool(flag) => Ok(flag.to_string()),
        other => Err(format!("it is {}, not text", JsonType::of(&other).with_article())),
    }
}
