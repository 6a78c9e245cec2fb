//! An open stream. A background task receives its messages and buffers them, so none is missed while other steps run.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::Value;
use tokio::sync::watch;

use crate::http::MAX_RESPONSE_MIB;

/// How many messages may wait in the buffer.
pub(super) const MAX_MESSAGES: usize = 10_000;
/// The most that the buffered messages may hold together. It is also the limit of one message.
pub(super) const MAX_BYTES: usize = MAX_RESPONSE_MIB << 20;

pub(super) struct Message {
    pub value: Value,
    /// The payload as it arrived, which shows how its numbers were written.
    pub text: String,
}

/// The payload as JSON if it is an object or a list, and otherwise as text.
pub(super) fn parse_payload(text: &str) -> Value {
    let structured = serde_json::from_str::<Value>(text).ok().filter(|value| value.is_object() || value.is_array());
    structured.unwrap_or_else(|| text.into())
}

/// Why no more messages will come.
#[derive(Clone, Debug)]
pub(super) enum End {
    /// The server ended the stream in the regular way.
    Closed,
    /// The connection was lost, a limit was passed, or the server broke the protocol.
    Broken(String),
    /// The server ended it with an error status.
    #[cfg_attr(not(feature = "grpc"), expect(dead_code))]
    Refused(ErrorStatus),
}

#[derive(Clone, Debug)]
pub(super) struct ErrorStatus {
    pub name: &'static str,
    /// The HTTP status that stands for it.
    pub status: u16,
    pub body: Value,
}

#[derive(Default)]
pub(super) struct Buffer {
    /// The messages that no step has taken, oldest first.
    pub messages: VecDeque<Message>,
    bytes: usize,
    pub end: Option<End>,
}

impl Buffer {
    /// Removes the messages at these positions, which are in ascending order.
    pub fn take(&mut self, positions: &[usize]) {
        for position in positions.iter().rev() {
            self.bytes -= self.messages.remove(*position).map_or(0, |message| message.text.len());
        }
    }
}

/// Sends one message to the server, or says why it cannot.
#[async_trait::async_trait]
pub(super) trait Outlet: Send + Sync {
    async fn send(&self, text: String) -> Result<(), String>;
}

type FieldCheck = Box<dyn Fn(&Value) -> Option<String> + Send + Sync>;

/// Dropping it closes the connection.
pub(super) struct Stream {
    pub buffer: Arc<watch::Sender<Buffer>>,
    /// It is `None` if messages only come from the server.
    pub outlet: Option<Box<dyn Outlet>>,
    /// Says why no message could have the fields of a pattern, if the protocol fixes what a message has.
    pub check_fields: Option<FieldCheck>,
    /// The background task runs for as long as this receiver exists.
    _alive: watch::Receiver<Buffer>,
}

/// The background task's end of a [`Stream`].
#[derive(Clone)]
pub(super) struct Inlet(Arc<watch::Sender<Buffer>>);

impl Stream {
    pub fn new(outlet: Option<Box<dyn Outlet>>) -> (Self, Inlet) {
        let (sender, alive) = watch::channel(Buffer::default());
        let buffer = Arc::new(sender);
        (Self { buffer: Arc::clone(&buffer), outlet, check_fields: None, _alive: alive }, Inlet(buffer))
    }

    pub fn objection_to(&self, pattern: &Value) -> Option<String> {
        if pattern.is_string() { None } else { self.check_fields.as_ref()?(pattern) }
    }
}

impl Inlet {
    /// Buffers a message. A full buffer ends the stream, because dropping messages could hide the one that a test rules out.
    pub fn push(&self, message: Message) -> Result<(), End> {
        let has_room = self.0.send_if_modified(|buffer| {
            let has_room = buffer.messages.len() < MAX_MESSAGES && buffer.bytes + message.text.len() <= MAX_BYTES;
            if has_room {
                buffer.bytes += message.text.len();
                buffer.messages.push_back(message);
            }
            has_room
        });
        if has_room { Ok(()) } else { Err(over_the_limit()) }
    }

    /// Runs `receive` until it fails or ends, or until the stream is dropped.
    pub async fn fill(&self, receive: impl Future<Output = Result<(), End>>) {
        tokio::select! {
            ended = receive => self.0.send_modify(|buffer| buffer.end = Some(ended.err().unwrap_or(End::Closed))),
            () = self.0.closed() => {}
        }
    }
}

pub(super) fn over_the_limit() -> End {
    End::Broken(format!(
        "its unread messages passed the limit of {MAX_MESSAGES} messages or {MAX_RESPONSE_MIB} MiB; subscribe to less, or wait for them sooner"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_buffer_refuses_more_until_a_message_is_taken() {
        let (stream, inlet) = Stream::new(None);
        let push = |bytes| inlet.push(Message { value: Value::Null, text: "x".repeat(bytes) });
        assert!(push(MAX_BYTES).is_ok() && push(1).is_err());
        stream.buffer.send_modify(|buffer| buffer.take(&[0]));
        assert!((0..MAX_MESSAGES).all(|_| push(1).is_ok()) && push(1).is_err());
    }
}
