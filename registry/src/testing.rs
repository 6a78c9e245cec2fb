//! Calls a skill's function in a unit test, with no runner and no network.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Map, Value};

pub use crate::Request;
use crate::{Context, Response, Service, Session, SkillSpec, Transport, TransportError, lock};

/// A service that gives prepared responses in order and keeps the requests it got.
#[derive(Clone, Default)]
pub struct FakeService {
    replies: Arc<Mutex<VecDeque<Result<Response, TransportError>>>>,
    requests: Arc<Mutex<Vec<Request>>>,
    vars: Map<String, Value>,
}

impl FakeService {
    pub fn new() -> Self {
        Self::default()
    }

    /// Queues a JSON response.
    pub fn reply(self, status: u16, body: Value) -> Self {
        self.reply_with(status, &[], body)
    }

    /// Queues a JSON response with headers. Panics on a malformed header.
    pub fn reply_with(self, status: u16, headers: &[(&str, &str)], body: Value) -> Self {
        let parse = |(name, value): &(&str, &str)| {
            (name.parse().expect("a header name"), value.parse().expect("a header value"))
        };
        let headers = headers.iter().map(parse).collect();
        lock(&self.replies).push_back(Ok(Response::new(status, headers, body.to_string().into_bytes())));
        self
    }

    /// Takes the next request and closes the connection without an answer.
    pub fn hang_up(self) -> Self {
        lock(&self.replies).push_back(Err(TransportError::NoAnswer("closed by the fake service".into())));
        self
    }

    /// Sets what [`Context::var`] reads.
    pub fn var(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.vars.insert(name.to_owned(), value.into());
        self
    }

    /// A context whose requests come here, treated as those of a write.
    pub fn context(&self) -> Context {
        let base_url = "http://service.test".parse().expect("a URL");
        let services = HashMap::from([("fake".to_owned(), Service::new(base_url))]);
        let spec = SkillSpec { service: Some("fake".into()), ..SkillSpec::default() };
        Session::new(Arc::new(self.clone()), Arc::new(services), self.vars.clone()).context(
            &spec,
            None,
            "test-key".into(),
        )
    }

    /// The requests that the service got, in order.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.requests).clone()
    }
}

#[doc(hidden)]
#[async_trait]
impl Transport for FakeService {
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        lock(&self.requests).push(request.clone());
        let none_left = || Err(TransportError::NotSent("the fake service has no response left".into()));
        lock(&self.replies).pop_front().unwrap_or_else(none_left)
    }
}

/// Runs an async skill from a plain `#[test]`.
pub fn block_on<F: Future>(future: F) -> F::Output {
    tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime").block_on(future)
}
