//! Fails a response that is of another kind than the skill declares, such as a web page in place of JSON.

use serde_json::{Value, json};
use skillflow_registry::formats::is_json;
use skillflow_registry::{Error, JsonType, Response, Result, Shape, foreign, formats};

use super::{Endpoint, Strictness};

impl Endpoint {
    /// A sign-in page, or the start page of a web application, also answers 200. That must not pass for the operation's response.
    pub(super) fn refuse_another_kind(&self, response: &Response) -> Result<()> {
        let (media_type, (text, _)) = (response.header("content-type").unwrap_or_default(), response.decoded());
        let is_corrected = || self.spec.outputs == json!({"type": "string"});
        if self.replies.are_documents()
            && !is_corrected()
            && (is_json(media_type) || media_type.contains("text/html"))
            && !text.is_empty()
        {
            return Err(self.of_another_kind(&format!("of the type {media_type}")));
        } else if text.trim_start().is_empty() || text.trim_start().starts_with(['{', '[']) {
            return Ok(());
        }
        let own = self.replies.declared(response.status).and_then(|(_, schema, _)| schema.as_ref());
        let shape = own.map_or(self.spec.output(), |schema| {
            Shape::within(self.spec.definitions.as_deref().unwrap_or(schema), schema)
        });
        let takes_text = [shape, self.spec.output()].iter().any(|shape| shape.types().contains(&JsonType::String))
            || shape.keyword("x-bytes").is_some();
        let is_structured = !shape.may_be(JsonType::String) || !shape.fields().is_empty();
        let kind = match foreign::is_web_page(media_type, &text) {
            _ if takes_text => return Ok(()),
            false if self.accept.is_none() && formats::holds_data(media_type, &text) => {
                return Ok(());
            }
            true if foreign::asks_for_a_password(&text) && !foreign::is_about_signing_in(&self.path) => {
                "a sign-in page"
            }
            true if is_structured || self.accept.is_some() => "a web page",
            false
                if is_structured && self.replies.strictness != Strictness::Ignore && text.parse::<Value>().is_err() =>
            {
                "not JSON"
            }
            _ => return Ok(()),
        };
        Err(self.of_another_kind(kind))
    }

    pub fn of_another_kind(&self, kind: &str) -> Error {
        Error::msg(format!(
            "the reply to {} {} is {kind}, and not what the skill declares; check the credentials and `base_url`, \
            or if this is the reply that it should give, set output = {{ type = \"string\" }} under [skills.{}]",
            self.method, self.path, self.spec.name
        ))
    }
}
