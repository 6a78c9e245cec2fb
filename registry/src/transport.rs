use std::any::Any;
use std::borrow::Cow;

use async_trait::async_trait;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Error, Result, charset};

/// Sends one request once. It follows no redirect, keeps no cookie and never retries: [`Context`](crate::Context)
/// decides those, the same way for every transport.
#[async_trait]
pub trait Transport: Any + Send + Sync {
    async fn send(&self, request: &Request) -> Result<Response, TransportError>;

    /// The same as [`send`](Self::send). It may call `explain` with the reason why the response has not ended yet, which is
    /// reported if the step times out.
    #[doc(hidden)]
    async fn send_explaining(
        &self,
        request: &Request,
        _explain: &(dyn Fn(String) + Sync),
    ) -> Result<Response, TransportError> {
        self.send(request).await
    }
}

/// Sends a request once in a protocol other than plain HTTP. The request already has its address, its credentials and a
/// JSON body. The carrier translates it, and translates the answer into a [`Response`].
#[async_trait]
pub trait Carrier: Send + Sync {
    /// The name under which its exchanges are recorded. It is `None` if the request goes out as ordinary HTTP.
    fn protocol(&self) -> Option<&'static str>;

    /// `transport` is the service's own, with its certificates and its proxy.
    async fn carry(&self, transport: &dyn Transport, request: &Request) -> Result<Response, TransportError>;
}

/// A request as it is sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// A service's answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// The status in the words of a protocol that has its own, such as gRPC's `NOT_FOUND`.
    #[doc(hidden)]
    pub status_name: Option<&'static str>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TransportError {
    /// The request is known not to have arrived.
    #[error("could not connect: {0}")]
    NotSent(String),
    /// The request may have arrived.
    #[error("the connection was lost: {0}")]
    NoAnswer(String),
    /// The TLS handshake failed, and would fail in the same way again.
    #[error("could not connect: {0}")]
    Handshake(String),
    /// The request does not fit the protocol, so nothing was sent.
    #[error("the request cannot be built: {0}")]
    Unfit(String),
    /// An answer came, but its body is too large or cannot be decoded.
    #[error("{cause}")]
    Unreadable { status: u16, cause: String },
}

impl Request {
    #[doc(hidden)]
    pub fn new(method: Method, url: Url, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { method, url, headers, body }
    }
}

impl Response {
    #[doc(hidden)]
    pub fn new(status: u16, headers: HeaderMap, body: Vec<u8>) -> Self {
        Self { status, headers, body, status_name: None }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The first of that name, in any case, if it is UTF-8.
    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// The body as text, in the charset that `Content-Type` declares or else in UTF-8, without a byte-order mark.
    pub fn text(&self) -> String {
        self.decoded().0.into_owned()
    }

    /// The body as text, and whether some of its bytes are not valid in its charset.
    #[doc(hidden)]
    pub fn decoded(&self) -> (Cow<'_, str>, bool) {
        charset::decode(&self.headers, &self.body)
    }

    pub(crate) fn set_json(&mut self, body: &serde_json::Value) {
        self.body = body.to_string().into_bytes();
        // The new body is UTF-8, whatever charset the old one had.
        self.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }

    /// The same as [`json`](Self::json) for any value, in less memory if the body is large.
    #[doc(hidden)]
    pub fn value(&self) -> Result<serde_json::Value> {
        match self.decoded() {
            (text, false) => crate::json::parse(&text).or_else(|_| self.json()),
            _ => self.json(),
        }
    }

    /// The body as JSON. An empty body reads as null.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let unreadable = |cause: String| Error::msg(format!("the response is not what the skill expects: {cause}"));
        let (text, is_malformed) = self.decoded();
        if is_malformed {
            return Err(unreadable(
                "it is not valid text in its declared charset, or in UTF-8 if it declares none".into(),
            ));
        }
        let body = if text.is_empty() { b"null" } else { text.as_bytes() };
        if let Ok(value) = serde_json::from_slice(body) {
            return Ok(value);
        }
        // Read again, to say where.
        let mut reader = serde_json::Deserializer::from_slice(body);
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| unreadable(error.to_string()))?;
        reader.end().map_err(|error| unreadable(error.to_string()))?;
        Ok(value)
    }
}
