//! A request's body.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serializer;
use serde_json::Value;
use skillflow_registry::formats::is_json;
use skillflow_registry::{Formula, Shape};

use super::content::{Content, declared_type, is_file};
use super::placement::Given;
use super::styles;

/// How a body is encoded. If an operation takes several encodings, the first in this list is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Json,
    Form,
    Multipart,
    /// Text, or a file's bytes.
    Raw,
}

impl Encoding {
    pub fn of(media_type: &str) -> Self {
        match media_type.to_ascii_lowercase() {
            name if is_json(&name) => Self::Json,
            name if name.starts_with("application/x-www-form-urlencoded") => Self::Form,
            name if name.starts_with("multipart/form-data") => Self::Multipart,
            _ => Self::Raw,
        }
    }
}

#[derive(Clone)]
pub struct Body {
    pub media_type: String,
    /// Makes the whole body.
    pub template: Option<Formula>,
    /// Whether a step that gives none of its fields still sends an empty object.
    pub is_always_sent: bool,
}

pub(super) enum Encoded {
    Nothing,
    /// It is still to be encoded in the charset of the body's type.
    Text(String),
    /// A content type, and the bytes.
    Bytes(String, Vec<u8>),
}

pub(super) fn object(fields: &[Given]) -> Value {
    fields.iter().map(|given| (given.name, given.value.clone())).collect()
}

/// Gives the JSON text of [`object`], without copying each value first.
fn json_object(fields: &[Given]) -> String {
    let mut writer = serde_json::Serializer::new(Vec::with_capacity(128));
    writer.collect_map(fields.iter().map(|given| (given.name, given.value))).expect("JSON values with names");
    String::from_utf8(writer.into_inner()).expect("JSON is text")
}

impl Body {
    pub(super) fn encode<'a>(
        &self,
        whole: Option<Given<'a>>,
        mut fields: Vec<Given<'a>>,
        is_needed: bool,
        folder: &Path,
    ) -> Result<Encoded, String> {
        if let Some((whole, field)) =
            whole.filter(|whole| !whole.value.is_object() || is_file(whole.shape)).zip(fields.first())
        {
            return Err(format!("`{}` is the whole body, so `{}` has no place in it", whole.name, field.name));
        }
        for whole in whole.iter() {
            let members = whole.value.as_object().into_iter().flatten();
            fields.extend(members.map(|(name, value)| Given { name, shape: Shape::ANY, value, ..*whole }));
        }
        let mut names = BTreeSet::new();
        if let Some(twice) = fields.iter().find(|field| !names.insert(field.name)) {
            return Err(format!("two inputs give the body's field `{}`; keep one", twice.name));
        }
        let text = match (Encoding::of(&self.media_type), whole) {
            (_, None) if !self.is_always_sent && !is_needed && fields.is_empty() => return Ok(Encoded::Nothing),
            (_, Some(whole)) if is_file(whole.shape) => {
                let content = Content::of(whole, folder)?;
                let is_open = self.media_type.contains('*') || whole.value.get("content_type").is_some();
                return Ok(Encoded::Bytes(
                    if is_open { content.media_type } else { self.media_type.clone() },
                    content.bytes,
                ));
            }
            (Encoding::Json, Some(whole)) if !whole.value.is_object() => whole.value.to_string(),
            (Encoding::Json, _) => json_object(&fields),
            (_, Some(whole)) if whole.value.is_string() => whole.plain(whole.value),
            (Encoding::Form, _) => fields.into_iter().flat_map(form_pairs).collect::<Vec<_>>().join("&"),
            (Encoding::Multipart, _) => return multipart(&fields, folder),
            (Encoding::Raw, _) => return Err(format!("a body of type {} must be text", self.media_type)),
        };
        Ok(Encoded::Text(text))
    }
}

/// In a form, a value goes as JSON if its part is declared so, or if it is an object with no style of its own.
fn goes_as_json(given: Given) -> bool {
    let is_declared_so = declared_type(given.shape).is_some_and(is_json) && !given.value.is_string();
    is_declared_so || given.value.is_object() && !given.has_a_style()
}

fn form_pairs(given: Given) -> Vec<String> {
    match goes_as_json(given) {
        true => styles::in_query(Given { value: &given.plain(given.value).into(), ..given }),
        false => styles::in_query(given),
    }
}

/// The parts that one field of a multipart body becomes: one for each item of a list, unless its style joins them.
fn parts(field: Given) -> Vec<(String, Shape, Value)> {
    let item = if field.value.is_array() { field.shape.item().unwrap_or(field.shape) } else { field.shape };
    let mut parts: Vec<_> = match field.value {
        whole if goes_as_json(field) && !is_file(item) => vec![(field.name.to_owned(), field.shape, whole.clone())],
        _ if field.has_a_style() && !is_file(item) => {
            let pairs = styles::in_query(field).join("&");
            url::form_urlencoded::parse(pairs.as_bytes())
                .map(|(name, text)| (name.into(), Shape::ANY, text.into()))
                .collect()
        }
        Value::Array(items) => items.iter().map(|value| (field.name.to_owned(), item, value.clone())).collect(),
        one => vec![(field.name.to_owned(), field.shape, one.clone())],
    };
    parts.retain(|(.., value)| !value.is_null());
    parts
}

/// Built in memory, where reqwest's forms are streams: a body is recorded, signed and may be sent again.
fn multipart(fields: &[Given], folder: &Path) -> Result<Encoded, String> {
    let boundary = format!("skillflow-{:032x}", fastrand::u128(..));
    let quoted = |name: &str| name.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    for field in fields {
        for (name, shape, value) in parts(*field) {
            let part = Given { name: &name, shape, value: &value, ..*field };
            let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", quoted(part.name));
            let bytes = if is_file(part.shape) {
                let Content { name, media_type, bytes } = Content::of(part, folder)?;
                head += &format!("; filename=\"{}\"\r\nContent-Type: {media_type}", quoted(&name));
                bytes
            } else {
                let declared = declared_type(field.shape).filter(|one| !one.contains(['*', ',']));
                let media_type = declared.or(value.is_object().then_some("application/json"));
                head.extend(media_type.map(|media_type| format!("\r\nContent-Type: {media_type}")));
                part.plain(&value).into_bytes()
            };
            body.extend([head.as_bytes(), b"\r\n\r\n", &bytes, b"\r\n"].concat());
        }
    }
    body.extend(format!("--{boundary}--\r\n").into_bytes());
    Ok(Encoded::Bytes(format!("multipart/form-data; boundary={boundary}"), body))
}
