use async_trait::async_trait;
use http::{HeaderMap, Method};
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Error, Result};

/// Sends one request once. It follows no redirect, keeps no cookie and never retries: [`Context`](crate::Context)
/// decides those, the same way for every transport.
#[async_trait]
pub trait Transport: Send + Sync {
    async fn send(&self, request: &Request) -> Result<Response, TransportError>;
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
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TransportError {
    /// The request is known not to have arrived.
    #[error("could not connect: {0}")]
    NotSent(String),
    /// The request may have arrived.
    #[error("the connection was lost: {0}")]
    NoAnswer(String),
    #[error("the response is larger than the limit of {limit_mib} MiB")]
    TooLarge { status: u16, limit_mib: usize },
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
        Self { status, headers, body }
    }

    /// Whether the status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The first of that name, in any case, if it is ASCII.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as UTF-8, without a byte-order mark.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.unmarked_body()).into_owned()
    }

    /// The body as JSON. An empty body reads as null.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = if self.body.is_empty() { b"null" } else { self.unmarked_body() };
        if let Ok(value) = serde_json::from_slice(body) {
            return Ok(value);
        }
        // Read again, to say where.
        let mut reader = serde_json::Deserializer::from_slice(body);
        let unreadable = |cause: String| Error::msg(format!("the response is not what the skill expects: {cause}"));
        let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| unreadable(error.to_string()))?;
        reader.end().map_err(|error| unreadable(error.to_string()))?;
        Ok(value)
    }

    fn unmarked_body(&self) -> &[u8] {
        self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body)
    }
}
