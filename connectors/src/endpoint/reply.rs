//! A response as an output, and against what was declared.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_registry::formats::is_json;
use skillflow_registry::{Conformance, Context, Error, JsonType, Response, Result, Shape, SkillSpec, foreign, formats};

/// What becomes of a response that breaks its schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strictness {
    #[default]
    Warn,
    Strict,
    Ignore,
}

/// The successful responses that are declared.
#[derive(Default)]
pub struct Replies {
    pub strictness: Strictness,
    /// The schema for each status, such as `201` or `2XX`. A status with no schema of its own uses the skill's output schema.
    statuses: Vec<(String, Option<Value>, Conformance)>,
    output: Conformance,
    /// The media types that the document gives for them.
    pub(crate) media_types: Vec<String>,
}

impl Replies {
    pub(crate) fn declare(&mut self, status: &str, own_schema: Option<Value>) {
        self.statuses.push((status.to_ascii_uppercase(), own_schema, Conformance::default()));
    }

    /// Whether every response is declared as a file of one kind, which neither a web page nor JSON could be.
    pub(super) fn are_documents(&self) -> bool {
        let kinds = ["application/pdf", "application/zip", "text/csv", "image/", "officedocument", "ms-excel"];
        !self.media_types.is_empty() && self.media_types.iter().all(|own| kinds.iter().any(|kind| own.contains(kind)))
    }

    pub(super) fn declared(&self, status: u16) -> Option<&(String, Option<Value>, Conformance)> {
        let find = |key: &str| self.statuses.iter().find(|(declared, ..)| declared == key);
        [&status.to_string(), "2XX", "DEFAULT"].into_iter().find_map(find)
    }

    pub(super) fn check(&self, spec: &SkillSpec, status: u16, output: &Value, cx: &Context) -> Result<()> {
        if self.strictness == Strictness::Ignore {
            return Ok(());
        }
        let (declared, checks_formats) = (self.declared(status), self.strictness == Strictness::Strict);
        let undeclared = (declared.is_none() && !self.statuses.is_empty()).then(|| {
            let known: Vec<_> = self.statuses.iter().map(|(declared, ..)| declared.as_str()).collect();
            format!("its status is {status}, not {}", known.join(" or "))
        });
        let in_body = match declared {
            Some((_, Some(schema), conformance)) => conformance.breaks(spec, schema, output, checks_formats),
            _ => self.output.breaks(spec, &spec.outputs, output, checks_formats),
        };
        let breaks: Vec<_> = undeclared.into_iter().chain(in_body).collect();
        let message = || format!("the response breaks its schema: {}", breaks.join("; "));
        match self.strictness {
            _ if breaks.is_empty() => {}
            Strictness::Strict => return Err(Error::msg(message())),
            _ => cx.warn(message()),
        }
        Ok(())
    }
}

/// Whether the response is not JSON because a step asked for that with `accept`. A web application answers any request with its
/// start page, so a web page only counts if the step asked for HTML.
pub(super) fn is_in_another_format(response: &Response, accept: &str) -> bool {
    let media_type = response.header("content-type").unwrap_or_default();
    !is_json(media_type)
        && !accept.split(',').all(is_json)
        && (accept.contains("html") || !foreign::is_web_page(media_type, &response.text()))
}

/// The schema of a response that is a file: its text, or what [`output`] says of its bytes.
pub(crate) fn binary_output() -> Value {
    let facts = json!({"size": {"type": "integer"}, "sha256": {"type": "string"}, "base64": {"type": "string"}});
    json!({"anyOf": [{"type": "object", "properties": facts}, {}], "x-bytes": true})
}

/// A skill whose `shape` is text keeps XML and forms as text.
pub(super) fn output(response: &Response, shape: Shape) -> Result<Value> {
    let (body, media_type) = (&response.body, response.header("content-type").unwrap_or_default());
    if body.is_empty() || is_json(media_type) {
        return response.value();
    }
    let (text, is_malformed) = response.decoded();
    // Services also declare a charset for files, and in some charsets any bytes are text.
    let is_a_file = ["image/", "audio/", "video/", "application/octet-stream", "application/pdf", "application/zip"]
        .iter()
        .any(|start| media_type.starts_with(start));
    if is_malformed || text.contains('\0') || is_a_file && str::from_utf8(body).is_err() {
        let (sha256, base64) = (hex::encode(Sha256::digest(body)), BASE64_STANDARD.encode(body));
        return Ok(json!({"size": body.len(), "sha256": sha256, "base64": base64}));
    }
    let is_kept_as_text = shape.types().contains(&JsonType::String) || shape.keyword("x-bytes").is_some();
    if let Some(data) = (!is_kept_as_text).then(|| formats::as_data(media_type, &text, shape)).flatten() {
        return data.map_err(|cause| Error::msg(format!("the response is not well-formed XML: {cause}")));
    }
    // Services do send JSON under other types. Text that merely reads as a number stays text.
    let structured = response.value().ok().filter(|value: &Value| value.is_object() || value.is_array());
    Ok(structured.unwrap_or_else(|| text.into()))
}

/// GraphQL refuses with status 200 and `errors`, which may stand beside partial data.
pub(crate) fn graphql_data(response: &Response) -> Result<Value> {
    let mut reply = response.value()?;
    if let Some(mut errors) =
        reply.get_mut("errors").map(Value::take).filter(|errors| !errors.is_null() && *errors != json!([]))
    {
        // An expected message must not be met by the name of a field.
        errors
            .as_array_mut()
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .for_each(|error| drop(error.shift_remove("path")));
        let first = errors[0]["message"].as_str().map_or_else(|| errors.to_string(), str::to_owned);
        return Err(Error::refused(response.status, errors.to_string(), format!("the response has errors: {first}")));
    }
    let data = reply.get_mut("data").map(Value::take).filter(|data| !data.is_null());
    data.ok_or_else(|| {
        Error::msg("the response has neither `data` nor `errors`; check that `path` is the GraphQL endpoint")
    })
}
