//! The demo's two skills for order updates, which the shop sends as server-sent events.

use std::sync::Arc;

use async_trait::async_trait;
use http::header::AUTHORIZATION;
use serde_json::{Map, Value, json};
use skillflow_connectors::protocols::{StreamKind, StreamSkill};
use skillflow_connectors::{Endpoint, Place};
use skillflow_registry::{Context, FunctionSkill, Result, Skill, SkillSpec, plain};

/// An update is about an order and holds its state, so both skills take their schemas from `check_order_status`.
pub(super) fn skills(shop: &[FunctionSkill]) -> Vec<Arc<dyn Skill>> {
    let Some(read) = shop.iter().find(|skill| skill.spec.name == "check_order_status") else { return Vec::new() };
    vec![Arc::new(watch_order(&read.spec)), Arc::new(WaitForUpdate::new(&read.spec))]
}

fn watch_order(read: &SkillSpec) -> Endpoint {
    let mut endpoint =
        Endpoint { method: "GET".into(), path: "/orders/{order_id}/events".into(), ..Endpoint::default() };
    let spec = &mut endpoint.spec;
    (spec.name, spec.service, spec.effect) = ("watch_order".into(), read.service.clone(), read.effect);
    spec.description = "Watch an order. 订阅订单。".into();
    spec.phrases = ["subscribe to the order", "监听订单"].map(String::from).into();
    spec.inputs = read.inputs.clone();
    spec.inputs["properties"]["token"]["x-in"] = json!(Place::Template);
    endpoint.headers =
        vec![(AUTHORIZATION, Arc::new(|scope, _| Ok(format!("Bearer {}", plain(&scope["inputs"]["token"])).into())))];
    endpoint.stream_as(StreamKind::Sse, json!({})).expect("server-sent events are always built in");
    if let Some(listening) = endpoint.protocol.as_mut().and_then(|protocol| protocol.listening_mut()) {
        listening.usual.keep_open = Some(true);
    }
    endpoint
}

/// `wait_for_message` with the event's data as its output.
struct WaitForUpdate {
    spec: SkillSpec,
    wait: StreamSkill,
}

impl WaitForUpdate {
    fn new(read: &SkillSpec) -> Self {
        let wait = StreamSkill::wait();
        let mut spec = wait.spec().clone();
        (spec.name, spec.service) = ("wait_for_update".into(), read.service.clone());
        spec.description = "Wait for the next update. 等待更新。".into();
        spec.phrases = ["wait for the update", "等待推送"].map(String::from).into();
        spec.inputs["properties"] = json!({"stream": spec.inputs["properties"]["stream"]});
        (spec.outputs, spec.abilities.is_a_check) = (read.outputs.clone(), false);
        Self { spec, wait }
    }
}

#[async_trait]
impl Skill for WaitForUpdate {
    fn spec(&self) -> &SkillSpec {
        &self.spec
    }

    async fn call(&self, cx: &Context, mut inputs: Map<String, Value>) -> Result<Value> {
        inputs.insert("within".into(), "5s".into());
        Ok(self.wait.call(cx, inputs).await?["message"]["data"].take())
    }
}
