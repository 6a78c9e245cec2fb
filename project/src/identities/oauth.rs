//! An identity's `oauth2`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use skillflow_registry::{Masker, OAuth};
use url::Url;

/// With `username` and `password` it is the password grant, and otherwise the client credentials grant.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OAuthSettings {
    token_url: String,
    client_id: Option<String>,
    client_secret: Option<String>,
    username: Option<String>,
    password: Option<String>,
    scope: Option<String>,
    /// Further parameters of the request for a token.
    #[serde(default)]
    params: BTreeMap<String, String>,
    /// Sends the client's id and secret in the form, in place of Basic authentication.
    #[serde(default)]
    secret_in_body: bool,
}

impl OAuthSettings {
    pub fn credentials(&self, key: &str, base_url: &Url, masker: &mut Masker) -> Result<OAuth, String> {
        let url = base_url
            .join(&self.token_url)
            .ok()
            .filter(|url| url.scheme().starts_with("http") && url.password().is_none());
        let url = url.ok_or_else(|| {
            format!("`{key}.oauth2.token_url` must be an http(s) URL, or a path on the service's host")
        })?;
        let grant = match (&self.username, &self.password, &self.client_id, &self.client_secret) {
            (.., None, Some(_)) => {
                return Err(format!("`{key}.oauth2` has a `client_secret`, so it needs a `client_id`"));
            }
            (Some(_), Some(_), ..) => "password",
            (None, None, Some(_), Some(_)) => "client_credentials",
            _ => {
                return Err(format!(
                    "`{key}.oauth2` needs `username` and `password`, or `client_id` and `client_secret`"
                ));
            }
        };
        self.client_secret.iter().chain(&self.password).for_each(|secret| masker.add_value(secret));
        let in_header =
            if self.secret_in_body { None } else { self.client_id.as_deref().zip(self.client_secret.as_deref()) };
        let client = [("client_id", &self.client_id), ("client_secret", &self.client_secret)];
        let grant = Some(grant.to_owned());
        let own = [
            ("grant_type", &grant),
            ("username", &self.username),
            ("password", &self.password),
            ("scope", &self.scope),
        ];
        let given = |(name, value): (&str, &Option<String>)| {
            if self.params.contains_key(name) { None } else { Some((name.to_owned(), value.clone()?)) }
        };
        let client = if in_header.is_none() { client.into_iter().filter_map(given).collect() } else { Vec::new() };
        let form = Vec::from_iter(own.into_iter().filter_map(given).chain(self.params.clone()).chain(client));
        Ok(OAuth::new(url, &form, in_header.map(Into::into)))
    }
}
