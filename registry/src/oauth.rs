//! OAuth 2.0 client credentials (RFC 6749, section 4.4). One token serves every plan until it is about to expire.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;
use tokio::sync::Mutex;
use url::{Url, form_urlencoded};

use crate::{Context, Error, ErrorKind, Request, Result};

/// How long before its end a token is replaced, unless that is over half its life.
const MARGIN: Duration = Duration::from_secs(30);

pub struct ClientCredentials {
    request: Request,
    token: Mutex<Option<(HeaderValue, Option<Instant>)>>,
}

/// An `Authorization` header, and whether it was fetched for the request in hand.
pub(crate) struct Token {
    pub header: HeaderValue,
    pub fresh: bool,
}

impl ClientCredentials {
    /// `form` holds further parameters, such as `scope`. The client's id and secret go there too if `in_body`.
    pub fn new(url: Url, id: &str, secret: &str, in_body: bool, form: &[(String, String)]) -> Self {
        let mut body = form_urlencoded::Serializer::new(String::new());
        if form.iter().all(|(name, _)| name != "grant_type") {
            body.append_pair("grant_type", "client_credentials");
        }
        body.extend_pairs(form);
        let mut headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded")),
            (ACCEPT, HeaderValue::from_static("application/json")),
        ]);
        if in_body {
            let own = [("client_id", id), ("client_secret", secret)];
            body.extend_pairs(own.into_iter().filter(|(own, _)| form.iter().all(|(name, _)| name != own)));
        } else {
            let pair = [id, secret].map(|part| form_urlencoded::byte_serialize(part.as_bytes()).collect::<String>());
            let basic = format!("Basic {}", BASE64_STANDARD.encode(pair.join(":")));
            headers.insert(AUTHORIZATION, basic.try_into().expect("base64 is a valid header"));
        }
        let request = Request { method: Method::POST, url, headers, body: body.finish().into_bytes() };
        Self { request, token: Mutex::default() }
    }

    pub(crate) async fn token(&self, cx: &Context) -> Result<Token> {
        // Held over the fetch, so that steps that start together share one.
        let mut kept = self.token.lock().await;
        if let Some((header, _)) = kept.as_ref().filter(|(_, ends)| ends.is_none_or(|ends| Instant::now() < ends)) {
            return Ok(Token { header: header.clone(), fresh: false });
        }
        Ok(Token { header: kept.insert(self.fetch(cx).await?).0.clone(), fresh: true })
    }

    /// Forgets a token that the service no longer takes.
    pub(crate) async fn discard(&self, token: &Token) {
        self.token.lock().await.take_if(|(header, _)| *header == token.header);
    }

    async fn fetch(&self, cx: &Context) -> Result<(HeaderValue, Option<Instant>)> {
        let failed =
            |kind, cause: String| Error::new(kind, format!("no token came from {}: {cause}", self.request.url));
        let asked = Instant::now();
        let response =
            cx.exchange_bare(&self.request).await.map_err(|error| failed(ErrorKind::Unreachable, error.to_string()))?;
        let grant: Value = response.json().unwrap_or_default();
        let token = grant["access_token"].as_str().filter(|token| response.is_success() && !token.is_empty());
        let Some(Ok(header)) = token.map(|token| HeaderValue::try_from(format!("Bearer {token}"))) else {
            let status = response.status;
            return Err(match status {
                429 | 500.. => failed(ErrorKind::Unreachable, format!("it answered {status}")),
                _ => failed(ErrorKind::Misconfigured, format!("it answered {status}; check the identity's `oauth2`")),
            });
        };
        // Some servers give the number as text.
        let seconds = grant["expires_in"].as_f64().or_else(|| grant["expires_in"].as_str()?.parse().ok());
        let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok((header, life.and_then(|life| asked.checked_add(life - MARGIN.min(life / 2)))))
    }
}
