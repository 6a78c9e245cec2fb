//! Protocols other than one HTTP request and its response: server-sent events, WebSocket and gRPC.
//!
//! A skill in any of them is still an [`Endpoint`](crate::Endpoint), so its inputs, its identity and its corrections work as
//! usual. The endpoint builds the request and hands it to its [`Protocol`]. To add a protocol, add a module here that
//! implements that trait. If it streams, fill a [`stream::Stream`] and let [`listen::Listening`] do the rest.

#[cfg(feature = "grpc")]
pub mod grpc;
mod listen;
mod matching;
mod open_streams;
mod options;
mod protocol;
mod sse;
mod stream;
mod stream_skills;
#[cfg(feature = "websocket")]
mod websocket;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillflow_registry::Result;

pub use self::listen::Listening;
pub use self::open_streams::STREAM_ENTITY;
pub use self::options::StreamOptions;
pub use self::protocol::Protocol;
pub use self::stream_skills::StreamSkill;
use crate::Endpoint;

/// The protocols that turn an HTTP request into a stream.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StreamKind {
    /// Server-sent events.
    Sse,
    Websocket,
}

impl Endpoint {
    /// Makes it a skill that collects messages. `payload` is the schema of a WebSocket message, or of an event's data.
    pub fn stream_as(&mut self, kind: StreamKind, payload: Value) -> Result<(), String> {
        self.protocol = Some(match kind {
            StreamKind::Sse => Box::new(sse::ServerSentEvents::on(self, payload)),
            #[cfg(feature = "websocket")]
            StreamKind::Websocket => Box::new(websocket::WebSocket::on(self, payload)?),
            #[cfg(not(feature = "websocket"))]
            StreamKind::Websocket => return Err(crate::built_without("websocket")),
        });
        Ok(())
    }
}
