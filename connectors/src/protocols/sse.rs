//! Server-sent events, read as the HTML standard describes. A stream that breaks off is not reconnected, because events
//! could be missed in between.

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use skillflow_registry::{
    Carrier, Context, Request, RequestBuilder, Response, Result, Transport, TransportError, light_thread,
};
use tokio::time::Instant;

use super::listen::{Listening, Opened};
use super::protocol::Protocol;
use super::stream::{End, Inlet, MAX_BYTES, Message, Stream, over_the_limit, parse_payload};
use crate::http::{Version, classify, is_an_event_stream, read_whole, root_cause};
use crate::{Endpoint, HttpTransport};

pub(super) struct ServerSentEvents(Listening);

impl ServerSentEvents {
    pub fn on(endpoint: &mut Endpoint, data: Value) -> Self {
        endpoint.accept = Some("text/event-stream".into());
        let fields = json!({
            "event": {"type": "string", "description": "The type of the event."},
            "id": {"type": ["string", "null"]},
            "data": data,
        });
        let event = json!({"type": "object", "properties": fields, "required": ["event", "id", "data"], "additionalProperties": false});
        Self(Listening::on(&mut endpoint.spec, event))
    }
}

#[async_trait]
impl Protocol for ServerSentEvents {
    async fn converse(&self, cx: &Context, request: RequestBuilder<'_>, inputs: &Map<String, Value>) -> Result<Value> {
        let (began, options, carrier) = (Instant::now(), self.0.options(cx, inputs)?, Subscription::default());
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
struct Subscription(Opened);

#[async_trait]
impl Carrier for Subscription {
    fn protocol(&self) -> Option<&'static str> {
        None
    }

    async fn carry(&self, transport: &dyn Transport, request: &Request) -> Result<Response, TransportError> {
        light_thread::leave().await;
        let mut outgoing = HttpTransport::outgoing(transport, request, Version::Any)?;
        if !request.body.is_empty() {
            outgoing = outgoing.body(request.body.clone());
        }
        let incoming = outgoing.send().await.map_err(classify)?;
        if !incoming.status().is_success() || !is_an_event_stream(incoming.headers()) {
            return read_whole(incoming).await;
        }
        let response = Response::new(incoming.status().as_u16(), incoming.headers().clone(), Vec::new());
        let (mut stream, inlet) = Stream::new(None);
        stream.check_fields = Some(Box::new(|pattern| {
            let name = pattern.as_object()?.keys().find(|name| !["event", "id", "data"].contains(&name.as_str()))?;
            Some(format!("an event has only `event`, `id` and `data`, so put `{name}` under `data`"))
        }));
        tokio::spawn(async move { inlet.fill(receive(incoming, &inlet)).await });
        self.0.put(stream);
        Ok(response)
    }
}

async fn receive(mut incoming: reqwest::Response, inlet: &Inlet) -> Result<(), End> {
    let mut parser = EventParser::default();
    while let Some(chunk) = incoming.chunk().await.map_err(|error| End::Broken(root_cause(&error)))? {
        parser.feed(&chunk).into_iter().try_for_each(|event| inlet.push(event))?;
        if parser.line.len() + parser.data.len() > MAX_BYTES {
            return Err(over_the_limit());
        }
    }
    Ok(())
}

#[derive(Default)]
struct EventParser {
    line: Vec<u8>,
    /// Whether the last byte was a carriage return. A line feed after it belongs to the same line break.
    is_after_return: bool,
    event: String,
    /// Each `data` line so far, with a line feed after it.
    data: String,
    /// An id also holds for the events that follow.
    id: Option<String>,
}

impl EventParser {
    fn feed(&mut self, bytes: &[u8]) -> Vec<Message> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.is_after_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.is_after_return = byte == b'\r';
        }
        events
    }

    /// An empty line completes an event.
    fn end_line(&mut self) -> Option<Message> {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}');
        if line.is_empty() {
            let (event, mut text) = (std::mem::take(&mut self.event), std::mem::take(&mut self.data));
            text.pop()?;
            let event = if event.is_empty() { "message" } else { &event };
            return Some(Message { value: json!({"event": event, "id": self.id, "data": parse_payload(&text)}), text });
        }
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match name {
            "event" => self.event = value.into(),
            "data" => self.data.extend([value, "\n"]),
            "id" if !value.contains('\0') => self.id = Some(value.into()),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_bytes_are_split() {
        let text = "\u{feff}id: 1\r\nevent: paid\r\ndata: {\"a\":\r\ndata: 1}\r\n\r\n: a comment\n\nevent: idle\n\ndata:你好\r\rdata: cut off";
        let expected = [
            json!({"event": "paid", "id": "1", "data": {"a": 1}}),
            json!({"event": "message", "id": "1", "data": "你好"}),
        ];
        for size in [1, 2, 7, text.len()] {
            let mut parser = EventParser::default();
            let events: Vec<_> =
                text.as_bytes().chunks(size).flat_map(|chunk| parser.feed(chunk)).map(|own| own.value).collect();
            assert_eq!(events, expected);
        }
    }
}
