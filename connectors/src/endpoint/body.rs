//! A request's body.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serializer;
use serde_json::Value;
use skillflow_registry::{Formula, Shape, plain};

use super::content::{Content, is_file};
use super::{Given, is_json, styles};

/// Of several that an operation takes, the first is used.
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
    /// Whether it is an object made of inputs, and so is sent even with none.
    pub of_fields: bool,
}

pub(super) fn object(fields: &[Given]) -> Value {
    fields.iter().map(|given| (given.name, given.value.clone())).collect()
}

/// As [`object`] would be written, without a copy of each value.
fn json_object(fields: &[Given]) -> String {
    let mut writer = serde_json::Serializer::new(Vec::with_capacity(128));
    writer.collect_map(fields.iter().map(|given| (given.name, given.value))).expect("JSON values with names");
    String::from_utf8(writer.into_inner()).expect("JSON is text")
}

impl Body {
    /// The content type and the bytes.
    pub(super) fn encode<'a>(
        &self,
        whole: Option<Given<'a>>,
        mut fields: Vec<Given<'a>>,
        folder: &Path,
    ) -> Result<Option<(String, Vec<u8>)>, String> {
        if let Some((whole, field)) =
            whole.filter(|whole| !whole.value.is_object() || is_file(whole.shape)).zip(fields.first())
        {
            return Err(format!("`{}` is the whole body, so `{}` has no place in it", whole.name, field.name));
        }
        let members = whole.iter().filter_map(|whole| whole.value.as_object()).flatten();
        fields.extend(members.map(|(name, value)| Given { name, shape: Shape::ANY, value }));
        let mut names = BTreeSet::new();
        if let Some(twice) = fields.iter().find(|field| !names.insert(field.name)) {
            return Err(format!("two inputs give the body's field `{}`; keep one", twice.name));
        }
        let bytes = match (Encoding::of(&self.media_type), whole) {
            (_, None) if !self.of_fields && fields.is_empty() => return Ok(None),
            (_, Some(whole)) if is_file(whole.shape) => {
                let content = Content::of(whole, folder)?;
                let is_open = self.media_type.contains('*') || whole.value.get("content_type").is_some();
                return Ok(Some((if is_open { content.media_type } else { self.media_type.clone() }, content.bytes)));
            }
            (Encoding::Json, Some(whole)) if !whole.value.is_object() => whole.value.to_string(),
            (Encoding::Json, _) => json_object(&fields),
            (_, Some(whole)) if whole.value.is_string() => plain(whole.value),
            (Encoding::Form, _) => fields.into_iter().flat_map(form_pairs).collect::<Vec<_>>().join("&"),
            (Encoding::Multipart, _) => return multipart(&fields, folder).map(Some),
            (Encoding::Raw, _) => return Err(format!("a body of type {} must be text", self.media_type)),
        };
        Ok(Some((self.media_type.clone(), bytes.into_bytes())))
    }
}

/// An object with no style of its own goes as JSON.
fn form_pairs(given: Given) -> Vec<String> {
    match given.value.is_object() && given.shape.schema().get("x-style").is_none() {
        true => styles::in_query(Given { value: &given.value.to_string().into(), ..given }),
        false => styles::in_query(given),
    }
}

/// Built in memory, where reqwest's forms are streams: a body is recorded, signed and may be sent again.
fn multipart(fields: &[Given], folder: &Path) -> Result<(String, Vec<u8>), String> {
    let boundary = format!("skillflow-{:032x}", fastrand::u128(..));
    let quoted = |name: &str| name.replace('"', "%22").replace('\\', "%5C").replace('\r', "%0D").replace('\n', "%0A");
    let mut body = Vec::new();
    for field in fields {
        let parts = match field.value.as_array() {
            Some(items) => {
                let shape = field.shape.item().unwrap_or(field.shape);
                items.iter().map(|value| Given { shape, value, ..*field }).collect()
            }
            None => vec![*field],
        };
        for part in parts.into_iter().filter(|part| !part.value.is_null()) {
            let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", quoted(part.name));
            let bytes = if is_file(part.shape) {
                let Content { name, media_type, bytes } = Content::of(part, folder)?;
                head += &format!("; filename=\"{}\"\r\nContent-Type: {media_type}", quoted(&name));
                bytes
            } else {
                head += if part.value.is_object() { "\r\nContent-Type: application/json" } else { "" };
                plain(part.value).into_bytes()
            };
            body.extend([head.as_bytes(), b"\r\n\r\n", &bytes, b"\r\n"].concat());
        }
    }
    body.extend(format!("--{boundary}--\r\n").into_bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), body))
}
