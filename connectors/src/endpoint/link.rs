//! `follow_link`: a built-in read of a link that the service has returned, such as its `Location` header.

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use skillflow_registry::{Context, Effect, Error, Response, Result, Shape, Skill, SkillSpec, foreign};

pub struct FollowLink(SkillSpec);

impl FollowLink {
    pub fn new(service: &str) -> Self {
        let mut spec = SkillSpec::default();
        (spec.name, spec.service, spec.effect) = ("follow_link".into(), Some(service.into()), Effect::Read);
        spec.description = "Follow a link that the service returned. 访问服务返回的链接。".into();
        let url = json!({"type": "string", "description": "A reference to the link."});
        spec.inputs = json!({"type": "object", "properties": {"url": url}, "required": ["url"]});
        spec.outputs = json!({});
        Self(spec)
    }
}

#[async_trait]
impl Skill for FollowLink {
    fn spec(&self) -> &SkillSpec {
        &self.0
    }

    fn sends_requests(&self) -> bool {
        true
    }

    /// A path that is written out would get round the catalogue, with its hidden skills and its reads that really write.
    fn objection(&self, _: &str, _: &Value) -> Option<String> {
        Some("`url` takes a link that an earlier step got; for a fixed path, declare a skill in skillflow.toml".into())
    }

    async fn call(&self, cx: &Context, inputs: Map<String, Value>) -> Result<Value> {
        let link = inputs.get("url").and_then(Value::as_str).ok_or_else(|| Error::msg("the link is not text"))?;
        undeclared_output(&cx.get("").template("{link}").link(link).send().await?, link)
    }
}

/// The output for a response that no schema describes. It can be anything but a sign-in page that `target` did not ask for.
pub(super) fn undeclared_output(response: &Response, target: &str) -> Result<Value> {
    let (media_type, (text, _)) = (response.header("content-type").unwrap_or_default(), response.decoded());
    if foreign::is_web_page(media_type, &text)
        && foreign::asks_for_a_password(&text)
        && !foreign::is_about_signing_in(target)
    {
        return Err(Error::msg("the response is a sign-in page; check the credentials"));
    }
    super::reply::output(response, Shape::ANY)
}
