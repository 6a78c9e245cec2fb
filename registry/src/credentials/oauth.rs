//! The OAuth 2.0 grants that need no browser: client credentials and password (RFC 6749, sections 4.4 and 4.3).

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Credentials, Grant, stated_lifetime};
use crate::formats::FORM;
use crate::{Context, Error, ErrorKind, Request, Result};

pub struct OAuth {
    request: Request,
}

impl OAuth {
    /// `form` holds the parameters of the request for a token. A `client` is an id and a secret, which go in Basic
    /// authentication.
    pub fn new(url: Url, form: &[(String, String)], client: Option<[&str; 2]>) -> Self {
        let mut headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static(FORM)),
            (ACCEPT, HeaderValue::from_static("application/json")),
        ]);
        if let Some(client) = client {
            let pair = client.map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>());
            let basic = format!("Basic {}", BASE64_STANDARD.encode(pair.join(":")));
            headers.insert(AUTHORIZATION, basic.try_into().expect("base64 is a valid header"));
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish().into_bytes();
        Self { request: Request { method: Method::POST, url, headers, body } }
    }
}

#[async_trait]
impl Credentials for OAuth {
    fn headers(&self) -> Vec<HeaderName> {
        vec![AUTHORIZATION]
    }

    async fn obtain(&self, cx: &Context) -> Result<Grant> {
        let failed =
            |kind, cause: String| Error::new(kind, format!("no token came from {}: {cause}", self.request.url));
        let response =
            cx.exchange_bare(&self.request).await.map_err(|error| failed(ErrorKind::Unreachable, error.to_string()))?;
        let reply: Value = response.json().unwrap_or_default();
        let token = reply["access_token"].as_str().filter(|token| response.is_success() && !token.is_empty());
        let Some((token, Ok(header))) = token.map(|token| (token, HeaderValue::try_from(format!("Bearer {token}"))))
        else {
            let status = response.status;
            let reason = reply["error"].as_str().map(|reason| format!(" ({reason:.100})")).unwrap_or_default();
            return Err(match status {
                429 | 500.. => failed(ErrorKind::Unreachable, format!("it answered {status}")),
                _ => failed(
                    ErrorKind::LoginRefused,
                    format!("it answered {status}{reason}; check the identity's `oauth2`"),
                ),
            });
        };
        Ok(Grant {
            headers: HeaderMap::from_iter([(AUTHORIZATION, header)]),
            secrets: vec![token.to_owned()],
            lifetime: stated_lifetime(&reply),
            ..Grant::default()
        })
    }
}
