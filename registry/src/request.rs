use std::fmt::Display;
use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::method::InvalidMethod;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::{Url, form_urlencoded};

use crate::redirect::{self, MAX_REDIRECTS};
use crate::{Context, Effect, Error, ErrorKind, Request, Response, Result, TransportError};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const READ_BACKOFF: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(800)];

/// A request being put together. A mistake in any part is reported when it is sent.
#[must_use = "a request does nothing until it is sent"]
pub struct RequestBuilder<'a> {
    cx: &'a Context,
    method: Method,
    path: String,
    query: Vec<(String, String)>,
    headers: HeaderMap,
    body: Vec<u8>,
    lookup: bool,
    follow_redirects: bool,
    mistake: Option<String>,
}

impl<'a> RequestBuilder<'a> {
    pub(crate) fn new(cx: &'a Context, method: Result<Method, InvalidMethod>, path: &str) -> Self {
        Self {
            cx,
            mistake: method.as_ref().err().map(ToString::to_string),
            method: method.unwrap_or_default(),
            path: path.to_owned(),
            query: Vec::new(),
            headers: HeaderMap::new(),
            body: Vec::new(),
            lookup: false,
            follow_redirects: false,
        }
    }

    fn mistaken(mut self, message: String) -> Self {
        self.mistake.get_or_insert(message);
        self
    }

    /// Fills `{name}` in the path, percent-encoded.
    pub fn path(mut self, name: &str, value: impl Display) -> Self {
        let (slot, value) = (format!("{{{name}}}"), value.to_string());
        if !self.path.contains(&slot) {
            return self.mistaken(format!("the path has no {slot}"));
        }
        // No encoding keeps these from changing which resource the URL names.
        if matches!(value.as_str(), "" | "." | "..") {
            return self.mistaken(format!("{slot} cannot be \"{value}\""));
        }
        self.path = self.path.replace(&slot, &utf8_percent_encode(&value, RESERVED).to_string());
        self
    }

    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    /// Sets a header, in place of the service's own of that name.
    pub fn header(mut self, name: &str, value: impl Display) -> Self {
        match (HeaderName::try_from(name), HeaderValue::try_from(value.to_string())) {
            (Ok(name), Ok(value)) => {
                self.headers.insert(name, value);
                self
            }
            _ => self.mistaken(format!("the header `{name}` holds a line break or another forbidden character")),
        }
    }

    pub fn bearer(self, token: impl Display) -> Self {
        self.header(AUTHORIZATION.as_str(), format_args!("Bearer {token}"))
    }

    pub fn body(mut self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.body = body.into();
        self.header(CONTENT_TYPE.as_str(), content_type)
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        match serde_json::to_vec(body) {
            Ok(bytes) => self.body("application/json", bytes),
            Err(error) => self.mistaken(format!("the body cannot be written as JSON: {error}")),
        }
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", body)
    }

    /// Marks a request that has no effect and only supports the skill's own: a token fetch, a search, a poll.
    /// It is sent again after a lost connection, and its refusal never meets a step's `expect_error`.
    pub fn lookup(mut self) -> Self {
        self.lookup = true;
        self
    }

    /// Lets a write follow redirects within its origin. Reads always follow them.
    pub fn follow_redirects(mut self) -> Self {
        self.follow_redirects = true;
        self
    }

    /// Sends the request and reads the response as JSON.
    pub async fn fetch<T: DeserializeOwned>(self) -> Result<T> {
        self.send().await?.json()
    }

    /// Sends the request. A status outside 2xx is an error, which a plan can expect or retry on.
    pub async fn send(self) -> Result<Response> {
        let mut request = self.build()?;
        let mut write = self.cx.effect == Effect::Write && !self.lookup;
        let origin = request.url.origin();
        for _ in 0..=MAX_REDIRECTS {
            let response = self.deliver(&request, write).await?;
            match redirect::follow(&request, &response, write).filter(|_| !write || self.follow_redirects) {
                Some(next) => {
                    write &= next.method == request.method;
                    request = next;
                }
                None if response.is_success() => return Ok(response),
                None => {
                    let status = response.status;
                    // Another origin got no credentials, so its refusal says nothing of the service.
                    let lookup = self.lookup || request.url.origin() != origin;
                    let kind = ErrorKind::Refused { status, body: response.text(), lookup };
                    return Err(Error::new(kind, format!("{} was refused with status {status}", label(&request))));
                }
            }
        }
        Err(Error::msg(format!("{} was redirected more than {MAX_REDIRECTS} times", label(&request))))
    }

    fn build(&self) -> Result<Request> {
        let unfilled = self.path.contains('{').then(|| format!("`{}` needs a call to .path()", self.path));
        if let Some(mistake) = self.mistake.as_ref().or(unfilled.as_ref()) {
            return Err(Error::msg(format!("the request cannot be built: {mistake}")));
        }
        let service = self.cx.service()?;
        // Appending, where joining would let a path name another host or drop the base path.
        let base = service.base_url.as_str().trim_end_matches('/');
        let mut url = Url::parse(&format!("{base}/{}", self.path.trim_start_matches('/')))?;
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        let mut headers = service.headers.clone();
        headers.extend(self.headers.clone());
        Ok(Request { method: self.method.clone(), url, headers, body: self.body.clone() })
    }

    async fn deliver(&self, request: &Request, write: bool) -> Result<Response> {
        let at_risk = write && !self.cx.idempotent;
        if at_risk && self.cx.lost_before(request) {
            let message = format!("{} got no answer before, so it is not sent again", label(request));
            return Err(Error::new(ErrorKind::UnknownOutcome, message));
        }
        let mut pauses = READ_BACKOFF.iter().filter(|_| !write);
        loop {
            let error = match self.cx.exchange(request, write, self.lookup).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let kind = match error {
                TransportError::TooLarge { .. } => ErrorKind::Other,
                TransportError::NoAnswer(_) if at_risk => ErrorKind::UnknownOutcome,
                _ => ErrorKind::Unreachable,
            };
            match pauses.next() {
                Some(pause) if kind == ErrorKind::Unreachable => tokio::time::sleep(*pause).await,
                _ => return Err(Error::new(kind, format!("{} {}: {error}", request.method, request.url))),
            }
        }
    }
}

fn label(request: &Request) -> String {
    format!("{} {}", request.method, request.url.path())
}
