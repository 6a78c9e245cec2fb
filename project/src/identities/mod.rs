//! `[services.NAME.identities]`: who a step can call as.

mod login;
mod oauth;

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use schemars::JsonSchema;
use serde::Deserialize;
use skillflow_registry::{Identity, Masker, plain};
use skillflow_validator::Template;
use url::Url;

use self::login::LoginSettings;
use self::oauth::OAuthSettings;
use crate::formula::{forbidden, header_name};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct IdentitySettings {
    bearer: Option<String>,
    basic: Option<Basic>,
    api_key: Option<ApiKey>,
    oauth2: Option<OAuthSettings>,
    /// Logs in once for the run. `bearer`, `api_key` and `headers` can read its output, as in `${login.token}`.
    login: Option<LoginSettings>,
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

impl IdentitySettings {
    pub fn is_guest(&self) -> bool {
        self.bearer.is_none()
            && self.basic.is_none()
            && self.api_key.is_none()
            && self.oauth2.is_none()
            && self.login.is_none()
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

    /// The identity's headers and its query parameters, as the configuration writes them.
    fn written(&self, key: &str) -> Result<[Vec<(String, String)>; 2], String> {
        let (mut headers, mut query) = (Vec::from_iter(self.headers.clone()), Vec::new());
        // In an identity that logs in, the value may be a reference, which must stay one inside a longer text.
        let after = |start: &str, value: &str| match Template::parse(value) {
            Ok(reference @ Template::Reference { .. }) if self.login.is_some() => {
                format!("{start}{}", Template::Text(vec![reference]))
            }
            Ok(Template::Literal(text)) if self.login.is_some() => {
                Template::escape(&format!("{start}{}", plain(&text)))
            }
            _ => format!("{start}{value}"),
        };
        headers.extend(self.bearer.iter().map(|token| ("authorization".into(), after("Bearer ", token))));
        if let Some(Basic { username, password }) = &self.basic {
            let pair = BASE64_STANDARD.encode(format!("{username}:{password}"));
            headers.push(("authorization".into(), format!("Basic {pair}")));
        }
        if let Some(ApiKey { header, query: parameter, cookie, value }) = &self.api_key {
            match (header, parameter, cookie) {
                (Some(name), None, None) => headers.push((name.clone(), value.clone())),
                (None, Some(name), None) => query.push((name.clone(), value.clone())),
                (None, None, Some(name)) => headers.push(("cookie".into(), after(&format!("{name}="), value))),
                _ => return Err(format!("`{key}.api_key` needs exactly one of `header`, `query` and `cookie`")),
            }
        }
        Ok([headers, query])
    }

    /// The identity with its fixed credentials and its OAuth grant. A login is added once the catalogue is known.
    pub fn identity(&self, key: &str, base_url: &Url, masker: &mut Masker) -> Result<Identity, String> {
        let fixed = |text: &String| match Template::parse(text) {
            _ if self.login.is_none() => Some(text.clone()),
            Ok(Template::Literal(value)) => Some(plain(&value)),
            _ => None,
        };
        let secrets = self.bearer.iter().chain(self.api_key.iter().map(|key| &key.value)).filter_map(fixed);
        secrets.chain(self.basic.iter().map(|own| own.password.clone())).for_each(|secret| masker.add_value(&secret));
        let [headers, query] = self
            .written(key)?
            .map(|all| Vec::from_iter(all.into_iter().filter_map(|(name, value)| Some((name, fixed(&value)?)))));
        let mut identity = Identity::default();
        identity.query = query;
        for (name, value) in headers {
            masker.learn_header(&name, &value);
            let value = HeaderValue::try_from(value).map_err(|_| forbidden(key))?;
            if identity.headers.insert(header_name(&name, key)?, value).is_some() {
                return Err(format!("`{key}` sets the header `{name}` in two ways; keep one"));
            }
        }
        if let Some(oauth) = &self.oauth2 {
            if identity.headers.contains_key("authorization") {
                return Err(format!("`{key}` sets the header `authorization` in two ways; keep one"));
            }
            if self.login.is_some() {
                return Err(format!("`{key}` has both `oauth2` and `login`; keep one"));
            }
            identity.credentials = Some(Arc::new(oauth.credentials(key, base_url, masker)?));
        }
        Ok(identity)
    }
}
