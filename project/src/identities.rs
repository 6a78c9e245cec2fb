//! `[services.NAME.identities]`: who a step can call as.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use schemars::JsonSchema;
use serde::Deserialize;
use skillflow_registry::{ClientCredentials, Identity, Masker};
use url::Url;

use crate::formula::{forbidden, header_name};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IdentitySettings {
    bearer: Option<String>,
    basic: Option<Basic>,
    api_key: Option<ApiKey>,
    oauth2: Option<OAuth>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Basic {
    username: String,
    password: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApiKey {
    header: Option<String>,
    query: Option<String>,
    cookie: Option<String>,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OAuth {
    token_url: String,
    client_id: String,
    client_secret: String,
    scope: Option<String>,
    #[serde(default)]
    params: BTreeMap<String, String>,
    #[serde(default)]
    secret_in_body: bool,
}

impl IdentitySettings {
    pub fn is_guest(&self) -> bool {
        self.bearer.is_none()
            && self.basic.is_none()
            && self.api_key.is_none()
            && self.oauth2.is_none()
            && self.headers.is_empty()
    }

    /// The headers that it sets by name.
    pub fn headers(&self) -> impl Iterator<Item = &String> {
        self.headers.keys().chain(self.api_key.iter().flat_map(|key| &key.header))
    }

    /// The headers, query parameters and cookies that it sets by name.
    pub fn supplies(&self) -> impl Iterator<Item = &String> {
        self.headers().chain(self.api_key.iter().flat_map(|key| [&key.query, &key.cookie]).flatten())
    }

    pub fn identity(&self, key: &str, base_url: &Url, masker: &mut Masker) -> Result<Identity, String> {
        let mut identity = Identity::default();
        let mut headers: Vec<_> = self.headers.iter().map(|(name, value)| (name.as_str(), value.clone())).collect();
        if let Some(token) = &self.bearer {
            masker.add_value(token);
            headers.push(("authorization", format!("Bearer {token}")));
        }
        if let Some(Basic { username, password }) = &self.basic {
            masker.add_value(password);
            headers
                .push(("authorization", format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))));
        }
        if let Some(ApiKey { header, query, cookie, value }) = &self.api_key {
            masker.add_value(value);
            match (header, query, cookie) {
                (Some(name), None, None) => headers.push((name, value.clone())),
                (None, Some(name), None) => identity.query.push((name.clone(), value.clone())),
                (None, None, Some(name)) => headers.push(("cookie", format!("{name}={value}"))),
                _ => return Err(format!("`{key}.api_key` needs exactly one of `header`, `query` and `cookie`")),
            }
        }
        for (name, value) in headers {
            masker.learn_header(name, &value);
            let value = HeaderValue::try_from(value).map_err(|_| forbidden(key))?;
            if identity.headers.insert(header_name(name, key)?, value).is_some() {
                return Err(format!("`{key}` sets the header `{name}` in two ways; keep one"));
            }
        }
        if let Some(oauth) = &self.oauth2 {
            if identity.headers.contains_key("authorization") {
                return Err(format!("`{key}` sets the header `authorization` in two ways; keep one"));
            }
            masker.add_value(&oauth.client_secret);
            identity.oauth = Some(Arc::new(oauth.credentials(key, base_url)?));
        }
        Ok(identity)
    }
}

impl OAuth {
    fn credentials(&self, key: &str, base_url: &Url) -> Result<ClientCredentials, String> {
        let url = base_url
            .join(&self.token_url)
            .ok()
            .filter(|url| url.scheme().starts_with("http") && url.password().is_none());
        let url = url.ok_or_else(|| {
            format!("`{key}.oauth2.token_url` must be an http(s) URL, or a path on the service's host")
        })?;
        let scope = self.scope.iter().filter(|_| !self.params.contains_key("scope"));
        let form: Vec<_> = scope.map(|scope| ("scope".to_owned(), scope.clone())).chain(self.params.clone()).collect();
        Ok(ClientCredentials::new(url, &self.client_id, &self.client_secret, self.secret_in_body, &form))
    }
}
