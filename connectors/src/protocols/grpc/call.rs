//! One call of a gRPC method, over the service's own HTTP/2 connection.

use std::convert::Infallible;
use std::time::Duration;

use async_trait::async_trait;
use http::header::{CONTENT_TYPE, TE};
use http::{HeaderMap, HeaderValue};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use prost_reflect::prost::bytes::{Bytes, BytesMut};
use prost_reflect::{MessageDescriptor, MethodDescriptor};
use serde_json::{Map, Value, json};
use skillflow_registry::{
    Carrier, Context, Request, RequestBuilder, Response, Result, Transport, TransportError, light_thread,
};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout_at};

use super::wire;
use crate::HttpTransport;
use crate::http::{Version, classify, root_cause};
use crate::protocols::StreamOptions;
use crate::protocols::listen::{Listening, Opened, deadline_of_call};
use crate::protocols::protocol::Protocol;
use crate::protocols::stream::{End, ErrorStatus, Message, Outlet, Stream};

/// Many servers send their headers only with their first message. A stream counts as open once the server has had its
/// request for this long without refusing it.
const TIME_TO_REFUSE: Duration = Duration::from_millis(500);

pub(super) struct Method {
    pub descriptor: MethodDescriptor,
    /// It is `Some` if the server answers with a stream.
    pub listening: Option<Listening>,
}

#[async_trait]
impl Protocol for Method {
    async fn converse(&self, cx: &Context, request: RequestBuilder<'_>, inputs: &Map<String, Value>) -> Result<Value> {
        let began = Instant::now();
        let options = self.listening.as_ref().map(|listening| listening.options(cx, inputs)).transpose()?;
        let call = Call { method: &self.descriptor, cx, began, options, opened: Opened::default() };
        let response = request.over(&call).send().await?;
        match self.listening.as_ref().zip(call.options.as_ref()) {
            Some((listening, options)) => listening.listen(cx, (call.opened.take()?, options), inputs, began).await,
            None => response.value(),
        }
    }

    fn listening(&self) -> Option<&Listening> {
        self.listening.as_ref()
    }

    fn listening_mut(&mut self) -> Option<&mut Listening> {
        self.listening.as_mut()
    }
}

struct Call<'a> {
    method: &'a MethodDescriptor,
    cx: &'a Context,
    began: Instant,
    /// It is `Some` if the server answers with a stream.
    options: Option<StreamOptions>,
    opened: Opened,
}

#[async_trait]
impl Carrier for Call<'_> {
    fn protocol(&self) -> Option<&'static str> {
        Some("grpc")
    }

    async fn carry(&self, transport: &dyn Transport, request: &Request) -> Result<Response, TransportError> {
        light_thread::leave().await;
        let (queue, mut queued) = mpsc::unbounded_channel();
        let sender = Sender { kind: self.method.input(), queue };
        self.messages_in(request)
            .and_then(|all| all.iter().try_for_each(|one| sender.enqueue(one)))
            .map_err(TransportError::Unfit)?;
        // The body is first read when the connection has been made.
        let (connect, connected) = oneshot::channel();
        let mut connect = Some(connect);
        let frames = futures_util::stream::poll_fn(move |task| {
            connect.take().map(|connect| connect.send(()));
            queued.poll_recv(task).map(|bytes| bytes.map(|bytes| Ok::<_, Infallible>(Frame::data(bytes))))
        });
        let fixed = [(CONTENT_TYPE, "application/grpc"), (TE, "trailers")];
        let outgoing = HttpTransport::outgoing(transport, request, Version::Http2)?
            .headers(fixed.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value))).collect())
            .body(reqwest::Body::wrap(StreamBody::new(frames)));
        match &self.options {
            None => {
                drop(sender);
                self.single_reply(outgoing, connected).await
            }
            Some(options) => {
                // Dropping the sender tells the server that no more messages will come, at which many end their stream.
                let goes_on_sending = self.method.is_client_streaming() && !options.reads_to_the_end();
                self.open_stream(outgoing, connected, goes_on_sending.then_some(sender)).await
            }
        }
    }
}

impl Call<'_> {
    fn messages_in(&self, request: &Request) -> Result<Vec<Value>, String> {
        let body = if request.body.is_empty() { Ok(json!({})) } else { serde_json::from_slice(&request.body) };
        let body: Value = body.map_err(|error| format!("a gRPC request must be JSON: {error}"))?;
        Ok(if self.method.is_client_streaming() {
            body["messages"].as_array().cloned().unwrap_or_default()
        } else {
            vec![body]
        })
    }

    async fn single_reply(
        &self,
        outgoing: reqwest::RequestBuilder,
        mut connected: oneshot::Receiver<()>,
    ) -> Result<Response, TransportError> {
        let deadline = deadline_of_call(self.cx, self.began);
        // The header has room for eight digits.
        let millis = (deadline.saturating_duration_since(Instant::now()).as_millis() + 1).min(99_999_999);
        let (mut metadata, mut replies) = (HeaderMap::new(), Vec::new());
        let exchange = async {
            let incoming = grpc_reply(outgoing.header("grpc-timeout", format!("{millis}m")).send().await)?;
            let keep = |reply| {
                replies.push(reply);
                if replies.len() > 1 {
                    Err(End::Broken("the server sent more than one response".into()))
                } else {
                    Ok(())
                }
            };
            Ok(receive(incoming, &self.method.output(), &mut metadata, keep).await)
        };
        let Ok(ended) = timeout_at(deadline, exchange).await else {
            connected.try_recv().map_err(|_| TransportError::NotSent("time ran out".into()))?;
            return Ok(refused(wire::refusal(wire::DEADLINE_EXCEEDED, "the step's timeout passed"), metadata));
        };
        match (ended?, replies.pop()) {
            (Ok(()), Some(reply)) => Ok(response(200, "OK", metadata, &reply)),
            (Err(End::Refused(status)), _) => Ok(refused(status, metadata)),
            (Err(End::Broken(cause)), _) => Err(TransportError::NoAnswer(cause)),
            _ => Err(TransportError::Unreadable { status: 200, cause: "the server sent no response".into() }),
        }
    }

    async fn open_stream(
        &self,
        outgoing: reqwest::RequestBuilder,
        connected: oneshot::Receiver<()>,
        sender: Option<Sender>,
    ) -> Result<Response, TransportError> {
        let mut pending = Box::pin(outgoing.send());
        let is_open = async {
            match connected.await {
                Ok(()) => sleep(TIME_TO_REFUSE).await,
                Err(_) => std::future::pending().await,
            }
        };
        let early = tokio::select! { incoming = &mut pending => Some(grpc_reply(incoming)?), () = is_open => None };
        let headers = early.as_ref().map(|incoming| incoming.headers().clone()).unwrap_or_default();
        if let Some(Err(End::Refused(status))) = wire::outcome(&headers) {
            return Ok(refused(status, headers));
        }
        let (mut stream, inlet) = Stream::new(sender.map(|sender| Box::new(sender) as _));
        let (kind, of_patterns) = (self.method.output(), self.method.output());
        stream.check_fields = Some(Box::new(move |pattern| wire::encode(&of_patterns, pattern).err()));
        tokio::spawn(async move {
            let receiving = async {
                let incoming = match early {
                    Some(incoming) => incoming,
                    None => grpc_reply(pending.await).map_err(|error| End::Broken(error.to_string()))?,
                };
                let keep = |value: Value| inlet.push(Message { text: value.to_string(), value });
                receive(incoming, &kind, &mut HeaderMap::new(), keep).await
            };
            inlet.fill(receiving).await;
        });
        self.opened.put(stream);
        Ok(response(200, "OK", headers, &Value::Null))
    }
}

/// A response that is not gRPC comes from a proxy or another server, so it must not count as the method's refusal.
fn grpc_reply(incoming: reqwest::Result<reqwest::Response>) -> Result<reqwest::Response, TransportError> {
    let incoming = incoming.map_err(classify)?;
    let is_grpc =
        incoming.headers().get(CONTENT_TYPE).is_some_and(|own| own.as_bytes().starts_with(b"application/grpc"));
    if is_grpc || incoming.headers().contains_key("grpc-status") {
        return Ok(incoming);
    }
    let status = incoming.status().as_u16();
    Err(TransportError::Unreadable {
        status,
        cause: format!("the response is HTTP {status} and not gRPC; check `base_url`"),
    })
}

/// Hands each message to `keep` until the call ends, and gathers the headers and the trailers in `metadata`.
async fn receive(
    incoming: reqwest::Response,
    kind: &MessageDescriptor,
    metadata: &mut HeaderMap,
    mut keep: impl FnMut(Value) -> Result<(), End>,
) -> Result<(), End> {
    let (head, mut body) = http::Response::from(incoming).into_parts();
    let mut received = BytesMut::new();
    *metadata = head.headers;
    while let Some(frame) = body.frame().await {
        match frame.map_err(|error| End::Broken(root_cause(&error)))?.into_data() {
            Ok(bytes) => received.extend_from_slice(&bytes),
            Err(frame) => metadata.extend(frame.into_trailers().unwrap_or_default()),
        }
        while let Some(message) = wire::next_message(kind, &mut received)? {
            keep(message)?;
        }
    }
    match wire::outcome(metadata) {
        Some(Ok(())) if !received.is_empty() => Err(End::Broken("the last message is incomplete".into())),
        outcome => outcome.unwrap_or_else(|| Err(End::Broken("the call ended without a status".into()))),
    }
}

fn refused(ErrorStatus { name, status, body }: ErrorStatus, metadata: HeaderMap) -> Response {
    response(status, name, metadata, &body)
}

fn response(status: u16, name: &'static str, metadata: HeaderMap, body: &Value) -> Response {
    let mut response = Response::new(status, metadata, body.to_string().into_bytes());
    response.status_name = Some(name);
    response
}

struct Sender {
    kind: MessageDescriptor,
    queue: mpsc::UnboundedSender<Bytes>,
}

impl Sender {
    fn enqueue(&self, message: &Value) -> Result<(), String> {
        self.queue.send(wire::encode(&self.kind, message)?).map_err(|_| "the call has ended".into())
    }
}

#[async_trait]
impl Outlet for Sender {
    async fn send(&self, text: String) -> Result<(), String> {
        self.enqueue(&serde_json::from_str(&text).unwrap_or(Value::String(text)))
    }
}
