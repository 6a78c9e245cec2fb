//! The built-in skills that use an open stream: `wait_for_message`, `expect_no_message` and `send_message`.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Effect, Error, Order, Result, Skill, SkillSpec};
use tokio::time::Instant;

use super::listen::{collect, output_schema, without_references};
use super::matching::{matches, nearly_matches};
use super::open_streams::{STREAM_ENTITY, find, send};
use super::options::StreamOptions;

/// `wait_for_message`, `expect_no_message` or `send_message`.
pub struct StreamSkill {
    spec: SkillSpec,
    action: Action,
}

impl StreamSkill {
    pub fn all() -> [Self; 3] {
        let description = "Check that no message, or no matching message, comes on an open stream. 确认没有收到消息。";
        let mut none = Self::new(Action::ExpectNone, "expect_no_message", description, &["match", "for"]);
        none.spec.inputs["required"] = json!(["stream", "for"]);
        let mut send = Self::new(Action::Send, "send_message", "Send a message on an open stream. 发送消息。", &[]);
        send.spec.inputs["properties"]["message"] =
            json!({"description": "Text is sent as it is, and anything else as JSON."});
        send.spec.inputs["required"] = json!(["stream", "message"]);
        (send.spec.effect, send.spec.outputs) = (Effect::Write, json!({"type": "object", "properties": {}}));
        [Self::wait(), none, send]
    }

    pub fn wait() -> Self {
        let description = "Wait for the next message, or a matching message, on an open stream. 等待消息。";
        Self::new(Action::Wait, "wait_for_message", description, &["match", "count", "within"])
    }

    fn new(action: Action, name: &str, description: &str, options: &[&str]) -> Self {
        let mut spec = SkillSpec::default();
        (spec.name, spec.description, spec.effect) = (name.into(), description.into(), Effect::Read);
        (spec.inputs, spec.outputs) = (StreamOptions::schema(options), output_schema(json!({})));
        spec.inputs["properties"]["stream"] = json!({
            "type": "string",
            "description": "The `stream` of an earlier step that has `keep_open`.",
            "x-entity": {"name": STREAM_ENTITY},
        });
        spec.inputs["required"] = json!(["stream"]);
        (spec.abilities.keeps_state, spec.abilities.order) = (true, Order::Alone);
        (spec.abilities.names_statuses, spec.abilities.is_a_check) = (true, !matches!(action, Action::Send));
        Self { spec, action }
    }

    /// For `expect_no_message`, the pattern comes apart from the options, because it does not end the listening.
    pub(super) fn options(&self, mut inputs: Value) -> Result<(StreamOptions, Option<Value>), String> {
        inputs
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| !["stream", "message"].contains(&name.as_str())));
        if let Action::ExpectNone = self.action {
            let pattern = inputs.as_object_mut().and_then(|fields| fields.shift_remove("match"));
            return Ok((StreamOptions::read(&inputs)?, StreamOptions::read(&json!({"match": pattern}))?.pattern));
        }
        let options = StreamOptions::read(&inputs)?;
        Ok((StreamOptions { count: options.wanted().or(Some(1)), ..options }, None))
    }
}

#[async_trait]
impl Skill for StreamSkill {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    fn time_to_wait(&self, inputs: &Map<String, Value>) -> Duration {
        self.options(inputs.clone().into()).unwrap_or_default().0.time_to_wait()
    }

    fn objection_to_all(&self, inputs: &Map<String, Value>) -> Option<String> {
        self.options(without_references(inputs)).err()
    }

    async fn call(&self, cx: &Context, mut inputs: Map<String, Value>) -> Result<Value> {
        let (began, open) = (Instant::now(), find(cx, &inputs.shift_remove("stream").unwrap_or_default())?);
        if let Action::Send = self.action {
            let message = inputs.shift_remove("message").unwrap_or_default();
            open.record(cx, "SEND", message.clone());
            send(cx, &open.stream, &message).await?;
            cx.amend_last_exchange(|exchange| (exchange.write, exchange.sent) = (true, true));
            return Ok(json!({}));
        }
        let (options, ruled_out) = self.options(inputs.clone().into()).map_err(Error::msg)?;
        if let Some(objection) = ruled_out.as_ref().and_then(|pattern| open.stream.objection_to(pattern)) {
            return Err(Error::msg(format!("no message of this stream could match: {objection}")));
        }
        open.record(cx, "WAIT", inputs.into());
        if let Action::Wait = self.action {
            return collect(cx, &open.stream, &options, began).await;
        }
        if options.period.is_none() {
            return Err(Error::msg("`for` must say how long to listen"));
        }
        let options = StreamOptions { only_looks: true, ..options };
        let output = collect(cx, &open.stream, &options, began).await?;
        let messages = output["messages"].as_array().map_or(&[][..], Vec::as_slice);
        unwanted(messages, ruled_out.as_ref()).map_or(Ok(output.clone()), |why| Err(Error::msg(why)))
    }
}

/// Why these messages do not show that no such message came.
pub(super) fn unwanted(messages: &[Value], pattern: Option<&Value>) -> Option<String> {
    let first = |is_it: &dyn Fn(&Value) -> bool| messages.iter().position(is_it).map(|position| position + 1);
    let Some(pattern) = pattern else {
        return first(&|_| true).map(|_| format!("no message should have come, and {} did", messages.len()));
    };
    let found = first(&|message| matches(pattern, message));
    found.map(|number| format!("no matching message should have come, and message {number} matches")).or_else(|| {
        let number = first(&|message| nearly_matches(pattern, message))?;
        Some(format!(
            "message {number} has the values of `match` under other names, in other capitals or inside a text; correct `match`"
        ))
    })
}

#[derive(Clone, Copy)]
enum Action {
    Wait,
    ExpectNone,
    Send,
}
