//! WebSocket. The handshake is an ordinary request of the service, so it has the identity's headers and cookies, and goes
//! through the service's proxy and certificates.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use http::StatusCode;
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use serde_json::{Map, Value, json};
use skillflow_registry::{
    Carrier, Context, Request, RequestBuilder, Response, Result, Transport, TransportError, light_thread,
};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message as Frame;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use super::listen::{Listening, Opened};
use super::protocol::Protocol;
use super::stream::{End, Inlet, MAX_BYTES, Message, Outlet, Stream, parse_payload};
use crate::http::{Version, classify, read_whole};
use crate::{Endpoint, HttpTransport};

/// How long a server that has stopped reading may hold up the closing frame.
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

type Socket = WebSocketStream<reqwest::Upgraded>;

pub(super) struct WebSocket(Listening);

impl WebSocket {
    pub fn on(endpoint: &mut Endpoint, message: Value) -> Result<Self, String> {
        if endpoint.method != "GET" || endpoint.body.is_some() {
            return Err("a WebSocket is opened by a GET with no body; put the messages to send in `stream.send`".into());
        }
        Ok(Self(Listening::on(&mut endpoint.spec, message)))
    }
}

#[async_trait]
impl Protocol for WebSocket {
    async fn converse(&self, cx: &Context, request: RequestBuilder<'_>, inputs: &Map<String, Value>) -> Result<Value> {
        let (began, options, carrier) = (Instant::now(), self.0.options(cx, inputs)?, Handshake::default());
        request.over(&carrier).send().await?;
        self.0.listen(cx, (carrier.0.take()?, &options), inputs, began).await
    }

    fn listening(&self) -> Option<&Listening> {
        Some(&self.0)
    }

    fn listening_mut(&mut self) -> Option<&mut Listening> {
        Some(&mut self.0)
    }
}

#[derive(Default)]
struct Handshake(Opened);

#[async_trait]
impl Carrier for Handshake {
    fn protocol(&self) -> Option<&'static str> {
        Some("websocket")
    }

    async fn carry(&self, transport: &dyn Transport, request: &Request) -> Result<Response, TransportError> {
        light_thread::leave().await;
        let key = generate_key();
        let outgoing = HttpTransport::outgoing(transport, request, Version::Http1)?
            .header(CONNECTION, "Upgrade")
            .header(UPGRADE, "websocket")
            .header(SEC_WEBSOCKET_VERSION, "13")
            .header(SEC_WEBSOCKET_KEY, &key);
        let incoming = outgoing.send().await.map_err(classify)?;
        let (status, headers) = (incoming.status(), incoming.headers().clone());
        if status != StatusCode::SWITCHING_PROTOCOLS {
            return read_whole(incoming).await;
        } else if headers.get(SEC_WEBSOCKET_ACCEPT).is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
            let cause = "the server switched to a protocol other than WebSocket".into();
            return Err(TransportError::Unreadable { status: status.as_u16(), cause });
        }
        let limits = WebSocketConfig::default().max_message_size(Some(MAX_BYTES)).max_frame_size(Some(MAX_BYTES));
        let socket =
            Socket::from_raw_socket(incoming.upgrade().await.map_err(classify)?, Role::Client, Some(limits)).await;
        let (sink, frames) = socket.split();
        let sender = Sender(Arc::new(Mutex::new(sink)));
        let (stream, inlet) = Stream::new(Some(Box::new(sender.clone())));
        tokio::spawn(async move {
            inlet.fill(receive(frames, &inlet)).await;
            timeout(TIME_TO_CLOSE, async { sender.0.lock().await.close().await }).await
        });
        self.0.put(stream);
        Ok(Response::new(status.as_u16(), headers, Vec::new()))
    }
}

async fn receive(mut frames: SplitStream<Socket>, inlet: &Inlet) -> Result<(), End> {
    while let Some(frame) = frames.next().await {
        match frame.map_err(|error| End::Broken(error.to_string()))? {
            Frame::Text(text) => inlet.push(Message { value: parse_payload(&text), text: text.to_string() })?,
            Frame::Binary(bytes) => {
                let text = BASE64_STANDARD.encode(&bytes);
                let value = json!({"size": bytes.len(), "base64": text, "text": str::from_utf8(&bytes).ok()});
                inlet.push(Message { value, text })?;
            }
            Frame::Close(Some(close)) if close.code != CloseCode::Normal => {
                return Err(End::Broken(
                    format!("the server closed it with code {} {}", close.code, close.reason).trim().into(),
                ));
            }
            Frame::Close(_) => break,
            // The library answers a ping by itself.
            Frame::Ping(_) | Frame::Pong(_) | Frame::Frame(_) => {}
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Sender(Arc<Mutex<SplitSink<Socket, Frame>>>);

#[async_trait]
impl Outlet for Sender {
    async fn send(&self, text: String) -> Result<(), String> {
        self.0.lock().await.send(Frame::text(text)).await.map_err(|error| error.to_string())
    }
}
