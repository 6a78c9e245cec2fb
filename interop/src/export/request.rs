//! Has a skill build its request, and takes that in place of sending it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::{Request, Response, Service, Session, Transport, TransportError};
use skillflow_validator::Step;
use url::Url;

#[derive(Default)]
struct Outbox(Mutex<Option<Request>>);

#[async_trait]
impl Transport for Outbox {
    async fn send(&self, request: &Request) -> Result<Response, TransportError> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(request.clone());
        // Of all the errors, this one is never tried again.
        Err(TransportError::Handshake("an export sends nothing".into()))
    }
}

/// The request has none of the service's headers or credentials.
pub(super) async fn built(
    step: &Step,
    base_url: &Url,
    inputs: Map<String, Value>,
    raw_body: Option<String>,
    vars: Map<String, Value>,
) -> Result<Request, String> {
    let (spec, outbox) = (step.skill.spec(), Arc::new(Outbox::default()));
    let services = HashMap::from_iter(spec.service.clone().map(|name| (name, Service::new(base_url.clone()))));
    let mut context =
        Session::new(Arc::clone(&outbox) as _, Arc::new(services), vars).context(spec, None, String::new());
    (context.terms.invalid, context.terms.raw_body) = (step.invalid.clone(), raw_body);
    let outcome = step.skill.call(&context, inputs).await;
    let request = outbox.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    request.ok_or_else(|| outcome.err().map_or("it sends no request".into(), |error| error.to_string()))
}
