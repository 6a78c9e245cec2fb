//! Tells another platform of a run. The URL may hold a key, so no message shows more than its host.

use std::time::Duration;

use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;
use skillflow_connectors::HttpTransport;
use skillflow_registry::{Request, Transport, TransportError};

use crate::ProjectError;
use crate::services::http_url;

const PATIENCE: Duration = Duration::from_secs(30);
const TOKEN: &str = "SKILLFLOW_WEBHOOK_TOKEN";

pub struct Webhook(Request);

impl Webhook {
    pub fn new(url: &str) -> Result<Self, ProjectError> {
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some(token) = std::env::var(TOKEN).ok().filter(|token| !token.is_empty()) {
            let unfit = |_| ProjectError::Usage(format!("{TOKEN} holds a character that no header can"));
            headers.insert(AUTHORIZATION, format!("Bearer {token}").try_into().map_err(unfit)?);
        }
        let url = http_url(url, "--webhook").map_err(ProjectError::Usage)?;
        Ok(Self(Request::new(Method::POST, url, headers, Vec::new())))
    }

    /// Sends the body once and never retries, because the receiver may count each call.
    pub async fn send(self, body: &Value) -> Result<(), String> {
        let mut request = self.0;
        request.body = body.to_string().into_bytes();
        let cause = match tokio::time::timeout(PATIENCE, HttpTransport::default().send(&request)).await {
            Ok(Ok(response)) if response.is_success() => return Ok(()),
            Ok(Ok(response)) => format!("answered with status {}", response.status),
            Ok(Err(TransportError::NotSent(_))) => "could not be reached".into(),
            _ => "gave no answer".into(),
        };
        Err(format!("the webhook at {} {cause}", request.url.host_str().unwrap_or_default()))
    }
}
