//! What every streaming skill does once its connection is open: collect, record, and keep the stream or close it.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Error, Formula, Order, Result, SkillSpec};
use tokio::time::Instant;

use super::open_streams::{self, STREAM_ENTITY};
use super::options::{Shortfall, StreamOptions};
use super::stream::{End, ErrorStatus, Stream};

/// A wait ends this long before its step times out, so that it can report what has arrived.
const TIME_TO_REPORT: Duration = Duration::from_millis(100);

/// The settings of a skill that opens a stream.
pub struct Listening {
    /// The input by which a step changes the options.
    input: &'static str,
    pub usual: StreamOptions,
    /// The skill's own `match`, which may read its inputs.
    pub pattern: Option<Formula>,
    /// The list of messages to send as soon as the stream is open.
    pub send: Option<Formula>,
}

/// Where a carrier leaves the stream that it has opened.
#[derive(Default)]
pub(super) struct Opened(Mutex<Option<Stream>>);

impl Opened {
    pub fn put(&self, stream: Stream) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(stream);
    }

    pub fn take(&self) -> Result<Stream> {
        let stream = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        stream.ok_or_else(|| {
            Error::msg("the service answered without opening a stream; check the skill's `path` and `stream.kind`")
        })
    }
}

impl Listening {
    /// Adds the options to the skill's inputs, and makes its output the collected messages.
    pub(super) fn on(spec: &mut SkillSpec, message: Value) -> Self {
        let input = if spec.input("stream").is_some() { "stream_options" } else { "stream" };
        let mut options = StreamOptions::schema(&["count", "match", "within", "for", "keep_open"]);
        options["description"] = "When to stop collecting messages.".into();
        options["x-in"] = json!(crate::Place::Template);
        spec.inputs["properties"][input] = options;
        spec.outputs = output_schema(message);
        spec.outputs["properties"]["stream"] = json!({
            "type": "string",
            "description": "The open stream, if the step has `keep_open`.",
            "x-entity": {"name": STREAM_ENTITY},
        });
        // A later read may cause the message, so it must not start before the stream is open.
        (spec.abilities.keeps_state, spec.abilities.order) = (true, Order::Alone);
        Self { input, usual: StreamOptions::default(), pattern: None, send: None }
    }

    pub(super) fn options(&self, cx: &Context, inputs: &Map<String, Value>) -> Result<StreamOptions> {
        let pattern = self.pattern.as_ref().map(|formula| formula(&cx.scope(inputs), &cx.terms.spellings));
        let usual = StreamOptions { pattern: pattern.transpose().map_err(Error::msg)?, ..self.usual.clone() };
        let options = self.of_step(inputs).map_err(Error::msg)?.over(usual);
        options.mistake().map_or(Ok(options), |mistake| Err(Error::msg(mistake)))
    }

    fn of_step(&self, inputs: &Map<String, Value>) -> Result<StreamOptions, String> {
        inputs.get(self.input).filter(|own| !own.is_null()).map_or(Ok(StreamOptions::default()), StreamOptions::read)
    }

    pub(super) fn time_to_wait(&self, inputs: &Map<String, Value>) -> Duration {
        self.of_step(inputs).unwrap_or_default().over(self.usual.clone()).time_to_wait()
    }

    pub(super) fn objection(&self, inputs: &Map<String, Value>) -> Option<String> {
        StreamOptions::read(&without_references(inputs.get(self.input)?.as_object()?)).err()
    }

    /// Sends the skill's own messages and collects the answers. `began` is when the step's call began.
    pub(super) async fn listen(
        &self,
        cx: &Context,
        (stream, options): (Stream, &StreamOptions),
        inputs: &Map<String, Value>,
        began: Instant,
    ) -> Result<Value> {
        if let Some(send) = &self.send {
            let messages = send(&cx.scope(inputs), &cx.terms.spellings).map_err(Error::msg)?;
            cx.amend_last_exchange(|exchange| exchange.body = messages.clone().into());
            for message in messages.as_array().into_iter().flatten() {
                open_streams::send(cx, &stream, message).await?;
            }
        }
        let mut output = collect(cx, &stream, &StreamOptions { opens: true, ..options.clone() }, began).await?;
        if options.keeps_open() {
            output["stream"] = open_streams::keep(cx, stream)?.into();
        }
        Ok(output)
    }
}

pub(super) fn output_schema(message: Value) -> Value {
    let mut last = message.clone();
    last["description"] = "The last of the messages, which is the one that matched.".into();
    let messages = json!({"type": "array", "items": message, "description": "The messages, oldest first."});
    json!({"type": "object", "properties": {"messages": messages, "message": last}, "required": ["messages"]})
}

/// The options whose values are known before the run. A pattern counts even if it holds references.
pub(super) fn without_references(written: &Map<String, Value>) -> Value {
    let is_known = |(name, value): &(&String, &Value)| *name == "match" || !value.to_string().contains('$');
    written.iter().filter(is_known).map(|(name, value)| (name.as_str(), value.clone())).collect()
}

/// When a call that `began` then must have given its answer.
pub(super) fn deadline_of_call(cx: &Context, began: Instant) -> Instant {
    began + cx.queue_time() + cx.terms.timeout - TIME_TO_REPORT.min(cx.terms.timeout / 10)
}

/// Collects messages into an output, and records them as the response of the last exchange.
pub(super) async fn collect(cx: &Context, stream: &Stream, options: &StreamOptions, began: Instant) -> Result<Value> {
    let (now, latest) = (Instant::now(), deadline_of_call(cx, began));
    if options.period.is_some_and(|period| now + period > latest) {
        return Err(Error::msg(
            "the step's `timeout` is too short to listen for the whole of `for`; raise or remove it",
        ));
    }
    let deadline = options.period.or(options.within).map_or(latest, |time| latest.min(now + time));
    let collected = options.collect(stream, deadline).await;
    collected.texts.iter().filter(|text| text.starts_with(['{', '['])).for_each(|text| cx.note_numbers(text));
    let (arrived, last) = (collected.messages.len(), collected.messages.last().cloned());
    // A call that has delivered messages was accepted, however it ends. It must not be retried, or pass as refused.
    let may_be_refused = !options.opens || arrived == 0;
    let mut output = json!({"messages": collected.messages});
    cx.amend_last_exchange(|exchange| {
        let reply = exchange.response.get_or_insert_default();
        (reply.body, reply.is_cut_short) =
            (output.clone().into(), options.period.is_none() && !options.reads_to_the_end());
        if let Some(Shortfall::Ended(End::Refused(ErrorStatus { name, status, body }))) = &collected.shortfall
            && may_be_refused
        {
            let mut body = body.clone();
            body["messages"] = output["messages"].clone();
            (reply.status, reply.status_name, reply.body) = (*status, Some((*name).into()), body.into());
        }
    });
    let Some(shortfall) = collected.shortfall else {
        output
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.extend(last.clone().map(|last| ("message".into(), last))));
        return Ok(output);
    };
    let explanation = options.explain(&shortfall, arrived, now.elapsed());
    Err(match shortfall {
        Shortfall::Ended(End::Refused(ErrorStatus { status, body, .. })) if may_be_refused => {
            Error::refused(status, body.to_string(), explanation)
        }
        _ => Error::msg(explanation),
    })
}
