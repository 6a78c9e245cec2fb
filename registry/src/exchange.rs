use std::collections::BTreeMap;

use http::HeaderMap;
use serde::{Deserialize, Serialize};

use crate::{Change, Request, Response, SharedValue, TransportError, charset};

pub(crate) const UNDER_WAY: &str = "no answer came in time";

/// One request and what came of it, as reports show them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exchange {
    /// The protocol, such as `grpc` or `websocket`. It is `None` for a request that a plain HTTP client could repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<String>,
    pub method: String,
    pub url: String,
    pub headers: BTreeMap<String, String>,
    /// JSON where the body is JSON, otherwise its text; null when there is none.
    pub body: SharedValue,
    /// Whether the request can have an effect.
    pub write: bool,
    /// Whether it only supports the skill's own request.
    pub lookup: bool,
    /// False when the request is known not to have arrived.
    pub sent: bool,
    pub response: Option<Reply>,
    /// Why there is no whole response.
    pub error: Option<String>,
    /// The route as the skill called it, such as `GET /orders/{id}`. It is empty for a request that fetches a token.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub route: String,
    /// What adapters did. The request is as it was sent, and the response as it came.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adapted: Vec<Change>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    /// The status in the words of a protocol that has its own, such as gRPC's `NOT_FOUND`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_name: Option<String>,
    /// Whether the step stopped reading a stream as soon as it had enough, so that more messages may have followed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cut_short: bool,
    pub headers: BTreeMap<String, String>,
    pub body: SharedValue,
}

impl Reply {
    /// The status as reports show it: `404`, or `NOT_FOUND`.
    pub fn shown_status(&self) -> String {
        self.status_name.clone().unwrap_or_else(|| self.status.to_string())
    }
}

impl Exchange {
    /// A request on its way. It is recorded first, so that a step cut off mid-request still lists it.
    pub(crate) fn begin(request: &Request, write: bool, lookup: bool) -> Self {
        Self {
            protocol: None,
            method: request.method.as_str().into(),
            url: request.url.as_str().into(),
            headers: header_texts(&request.headers),
            body: body_value(&request.headers, &request.body),
            write,
            lookup,
            sent: true,
            response: None,
            error: Some(UNDER_WAY.into()),
            route: String::new(),
            adapted: Vec::new(),
        }
    }

    pub(crate) fn end(&mut self, result: &Result<Response, TransportError>) {
        self.error = result.as_ref().err().map(ToString::to_string);
        self.sent = !matches!(
            result,
            Err(TransportError::NotSent(_) | TransportError::Handshake(_) | TransportError::Unfit(_))
        );
        self.response = match result {
            Ok(Response { status, headers, body, status_name }) => Some(Reply {
                status: *status,
                status_name: status_name.map(str::to_owned),
                is_cut_short: false,
                headers: header_texts(headers),
                body: body_value(headers, body),
            }),
            Err(TransportError::Unreadable { status, .. }) => Some(Reply { status: *status, ..Reply::default() }),
            Err(_) => None,
        };
    }

    /// The response's body as the skill got it.
    pub fn adapted_body(&self) -> Option<SharedValue> {
        let mut body = self.response.as_ref()?.body.clone();
        for change in &self.adapted {
            if let Change::Response(fields) = change {
                fields.apply(&mut body);
            }
        }
        Some(body)
    }

    /// The response's headers as the skill got them.
    pub fn adapted_headers(&self) -> Option<BTreeMap<String, String>> {
        let mut headers = self.response.as_ref()?.headers.clone();
        for change in &self.adapted {
            if let Change::ResponseHeader(names) = change {
                let value = headers.remove(&names.from.to_lowercase());
                headers.extend(value.map(|value| (names.to.to_lowercase(), value)));
            }
        }
        Some(headers)
    }

    /// Whether it is a write that may have arrived, and that the service itself did not answer. A gateway's 502 or 504
    /// does not tell what the service behind it did.
    pub fn is_unanswered_write(&self) -> bool {
        self.write && self.sent && self.response.as_ref().is_none_or(|reply| matches!(reply.status, 502 | 504))
    }

    /// A write that was, or may have been, accepted.
    pub fn may_have_had_effect(&self) -> bool {
        let is_declined = self.response.as_ref().is_some_and(|reply| matches!(reply.status, 307 | 308 | 400..));
        self.write && self.sent && !is_declined || self.is_unanswered_write()
    }
}

pub(crate) fn header_texts(headers: &HeaderMap) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::new();
    for (name, value) in headers {
        let value = String::from_utf8_lossy(value.as_bytes());
        let joined =
            texts.entry(name.as_str().to_owned()).and_modify(|joined: &mut String| joined.extend([", ", &value]));
        joined.or_insert_with(|| value.into_owned());
    }
    texts
}

fn body_value(headers: &HeaderMap, body: &[u8]) -> SharedValue {
    SharedValue::from_text(charset::decode(headers, body).0)
}
