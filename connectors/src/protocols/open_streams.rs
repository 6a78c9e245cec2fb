//! The streams that a case keeps open between its steps.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;
use skillflow_registry::{Context, Error, Exchange, Reply, Result, plain};

use super::stream::Stream;

/// The entity of the handle by which later steps name an open stream.
pub const STREAM_ENTITY: &str = "Stream";
const MAX_OPEN_STREAMS: usize = 64;

/// A case's open streams. They close when the case ends and drops this.
#[derive(Default)]
struct OpenStreams(Mutex<Vec<Arc<OpenStream>>>);

pub(super) struct OpenStream {
    handle: String,
    pub stream: Stream,
    /// The request that opened it.
    opening: Arc<Exchange>,
}

/// Keeps the stream that the last exchange opened, and gives its handle.
pub(super) fn keep(cx: &Context, stream: Stream) -> Result<String> {
    let [of_case, _] = cx.kept();
    let streams = of_case.get::<OpenStreams>();
    let mut streams = streams.0.lock().unwrap_or_else(PoisonError::into_inner);
    if streams.len() == MAX_OPEN_STREAMS {
        return Err(Error::msg(format!("a case can keep at most {MAX_OPEN_STREAMS} streams open")));
    }
    let handle = format!("stream-{}", streams.len() + 1);
    streams
        .push(OpenStream { handle: handle.clone(), stream, opening: cx.exchanges().pop().unwrap_or_default() }.into());
    Ok(handle)
}

pub(super) fn find(cx: &Context, handle: &Value) -> Result<Arc<OpenStream>> {
    let [of_case, _] = cx.kept();
    let streams = of_case.get::<OpenStreams>();
    let found =
        streams.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find(|own| *handle == own.handle).cloned();
    found.ok_or_else(|| {
        Error::msg("this case has no such open stream; pass the `stream` of a step that has `keep_open`")
    })
}

pub(super) async fn send(cx: &Context, stream: &Stream, message: &Value) -> Result<()> {
    let outlet =
        stream.outlet.as_ref().ok_or_else(|| Error::msg("this stream only carries messages from the server"))?;
    if stream.buffer.borrow().end.is_some() {
        return Err(Error::msg("the stream has ended, so the message was not sent"));
    }
    let text = if message.is_string() {
        plain(message)
    } else {
        cx.terms.spellings.restore(&message.to_string()).into_owned()
    };
    outlet.send(text).await.map_err(|cause| Error::msg(format!("the message cannot be sent: {cause}")))
}

impl OpenStream {
    /// Records what a step does with the stream, so that reports show it like a request.
    pub fn record(&self, cx: &Context, action: &str, body: Value) {
        let status = self.opening.response.as_ref().map_or(200, |reply| reply.status);
        cx.record(Exchange {
            protocol: Some(self.opening.protocol.clone().unwrap_or_else(|| "sse".into())),
            method: action.into(),
            url: self.opening.url.clone(),
            body: body.into(),
            response: Some(Reply { status, ..Reply::default() }),
            ..Exchange::default()
        });
    }
}
