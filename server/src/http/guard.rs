//! Who may call: the right host, no other site's page, and the access token where there is one.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::extract::{Body, too_large};
use crate::error::{ChatError, Code, Result};
use crate::{Chat, limits};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) struct Guard {
    /// What the cookie holds. The token cannot be had from it.
    session: Option<String>,
    chat: Chat,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignIn {
    token: String,
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(format!("skillflow chat {text}")))
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn unauthorized() -> ChatError {
    Code::Unauthorized.because("the access token is missing or wrong; send it as `Authorization: Bearer TOKEN`")
}

impl Guard {
    pub fn new(token: Option<String>, chat: Chat) -> Self {
        Self { session: token.as_deref().map(digest), chat }
    }

    /// Digests are compared, so the time taken tells nothing.
    fn admits(&self, shown: &str) -> bool {
        self.session.as_deref().is_none_or(|session| digest(session) == digest(shown))
    }

    /// Browsers share cookies between the ports of a host, so each token has a cookie of its own.
    fn cookie_name(&self) -> String {
        format!("skillflow-{}", &digest(self.session.as_deref().unwrap_or_default())[..8])
    }

    fn check(&self, request: &Request) -> Result<()> {
        let (headers, project) = (request.headers(), self.chat.project());
        let hosts = &project.chat_settings().hosts;
        let authority = text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok());
        // Another site can point its own name at this machine, and an address at nothing else.
        let is_known = |authority: &Authority| {
            let host = authority.host();
            host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || hosts.iter().map(String::as_str).chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(host))
        };
        let Some(authority) = authority.filter(is_known) else {
            return Err(
                Code::Forbidden.because("the chat is not served under this host name; add it to `hosts` under [chat]")
            );
        };
        let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, from)| authority == from);
        let is_for_api = request.uri().path().starts_with("/api");
        if text(headers, header::ORIGIN).is_some_and(|origin| !is_own(origin))
            || is_for_api
                && text(headers, "sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site))
        {
            return Err(Code::Forbidden.because("another site's page may not use the chat"));
        }
        let length = text(headers, header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
        let limit = if request.uri().path() == "/api/sheets" { limits::UPLOAD_BYTES } else { limits::BODY_BYTES };
        if length.is_some_and(|length| length > limit as u64) { Err(too_large(limit)) } else { Ok(()) }
    }
}

pub(super) async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    guard.chat.refresh().await;
    let mut response = match guard.check(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub(super) async fn authorize(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Result<Response> {
    let (headers, cookie) = (request.headers(), guard.cookie_name() + "=");
    let by_header =
        text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' ')).map(|(_, token)| digest(token));
    let by_cookie = || text(headers, header::COOKIE)?.split(';').find_map(|pair| pair.trim().strip_prefix(&cookie));
    let is_admitted = guard.admits(by_header.as_deref().or_else(by_cookie).unwrap_or_default());
    if is_admitted { Ok(next.run(request).await) } else { Err(unauthorized()) }
}

/// Exchanges the access token for a cookie. The page needs that because its event streams cannot send a header.
pub(super) async fn sign_in(
    State(guard): State<Arc<Guard>>,
    headers: HeaderMap,
    Body(SignIn { token }): Body<SignIn>,
) -> Result<Response> {
    let session = Some(digest(token.trim())).filter(|session| guard.admits(session)).ok_or_else(unauthorized)?;
    let secure =
        if text(&headers, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:")) { "; Secure" } else { "" };
    let cookie = format!("{}={session}; Path=/; HttpOnly; SameSite=Strict{secure}", guard.cookie_name());
    Ok((StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]).into_response())
}

/// Takes the cookie away from this browser.
pub(super) async fn sign_out(State(guard): State<Arc<Guard>>) -> Response {
    let cookie = format!("{}=; Path=/; HttpOnly; SameSite=Strict; Max-Age=0", guard.cookie_name());
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie)]).into_response()
}

/// Tells the page whether there is anything to sign in to.
pub(super) async fn describe(State(guard): State<Arc<Guard>>) -> Json<Value> {
    Json(json!({"needs_token": guard.session.is_some()}))
}
