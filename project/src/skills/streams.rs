//! Applies a skill's `stream` setting.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use skillflow_connectors::protocols::{StreamKind, StreamOptions};
use skillflow_connectors::{Endpoint, Place};
use skillflow_registry::Effect;

use super::SkillSettings;
use crate::formula::{Readable, formula, uses_input};
use crate::settings::Time;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct StreamSettings {
    /// A gRPC method that streams needs none.
    pub kind: Option<StreamKind>,
    /// The messages to send as soon as the stream is open.
    send: Option<Vec<Value>>,
    /// Stop after this many messages, or this many that match.
    count: Option<usize>,
    /// Stop at a message that has these fields and values, or that contains this text.
    #[serde(rename = "match")]
    pattern: Option<Value>,
    /// Fail if that takes longer than this.
    within: Option<Time>,
    /// Listen for exactly this long.
    #[serde(rename = "for")]
    period: Option<Time>,
    /// Leave the stream open for later steps.
    keep_open: Option<bool>,
    /// The JSON Schema of a WebSocket message, or of an event's data.
    schema: Option<Map<String, Value>>,
}

impl StreamSettings {
    pub(super) fn reads(&self, input: &str) -> bool {
        self.send.iter().flatten().chain(&self.pattern).any(|written| uses_input(written, input))
    }
}

pub(super) fn apply(endpoint: &mut Endpoint, settings: &SkillSettings, key: &str) -> Result<(), String> {
    let Some(stream) = &settings.stream else { return Ok(()) };
    let (key, is_new) = (format!("{key}.stream"), endpoint.protocol.is_none());
    match stream.kind {
        Some(_) if is_new && (settings.output.is_some() || !settings.outputs.is_empty()) => {
            return Err(format!(
                "`{key}` makes the output a list of messages; describe a message with `stream.schema`"
            ));
        }
        Some(kind) if is_new => {
            let payload =
                super::fields::usable(stream.schema.clone().unwrap_or_default().into(), &format!("{key}.schema"))?;
            endpoint.stream_as(kind, payload).map_err(|cause| format!("in `{key}`: {cause}"))?;
        }
        Some(_) => return Err(format!("`{key}.kind` is given for a skill that already has its protocol; remove it")),
        None => {}
    }
    if stream.send.is_some() {
        if stream.kind == Some(StreamKind::Sse) {
            return Err(format!(
                "`{key}.send` needs a WebSocket, because server-sent events only come from the server"
            ));
        }
        endpoint.spec.effect = settings.effect.unwrap_or(Effect::Write);
    }
    keep_out_of_the_query(endpoint, stream);
    let fields = endpoint.spec.inputs();
    let inputs: Vec<_> = fields.iter().map(|input| input.name).collect();
    let compile = |name: &str, written: &Value| {
        formula(written, &format!("{key}.{name}"), Readable { inputs: &inputs, request: false }, "")
    };
    let listening = endpoint.protocol.as_mut().and_then(|protocol| protocol.listening_mut());
    let listening = listening.ok_or_else(|| {
        format!(r#"`{key}` needs kind = "sse" or "websocket", or a gRPC method that streams its responses"#)
    })?;
    listening.pattern = stream.pattern.as_ref().map(|written| compile("match", written)).transpose()?;
    listening.send = stream.send.as_ref().map(|written| compile("send", &json!(written))).transpose()?;
    listening.usual = StreamOptions {
        count: stream.count,
        pattern: stream.pattern.clone(),
        within: stream.within.map(|time| time.0),
        period: stream.period.map(|time| time.0),
        keep_open: stream.keep_open,
        ..StreamOptions::default()
    };
    listening.usual.mistake().map_or(Ok(()), |mistake| Err(format!("in `{key}`: {mistake}")))
}

/// An input that `send` or `match` reads goes only there, unless it has an `in` of its own.
fn keep_out_of_the_query(endpoint: &mut Endpoint, stream: &StreamSettings) {
    let mut inputs = endpoint.spec.inputs();
    inputs.retain(|input| {
        stream.reads(input.name) && input.shape.own_keyword("x-in").is_none() && endpoint.place(input) == Place::Query
    });
    for name in Vec::from_iter(inputs.iter().map(|input| input.name.to_owned())) {
        endpoint.spec.inputs["properties"][name]["x-in"] = json!(Place::Template);
    }
}
