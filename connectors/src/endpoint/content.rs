//! Inputs that stand for bytes: a file to upload (`x-file`) and a base64 field (`x-base64`).

use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use skillflow_registry::{Shape, Spellings};

use super::placement::Given;

const MAX_FILE_MIB: u64 = 32;

/// The schema of an upload: a path in the project, `{"file": …}` or `{"text": …}`.
pub fn file_input() -> Value {
    bytes_input("x-file", &["file", "text", "name", "content_type"])
}

/// The schema of a base64 field: base64 itself, `{"file": …}` or `{"text": …}`.
pub fn base64_input() -> Value {
    bytes_input("x-base64", &["file", "text"])
}

fn bytes_input(mark: &str, keys: &[&str]) -> Value {
    let properties: Value = keys.iter().map(|key| (*key, json!({"type": "string"}))).collect();
    json!({"type": ["string", "object"], "properties": properties, "additionalProperties": false, mark: true})
}

pub(super) fn is_file(shape: Shape) -> bool {
    shape.keyword("x-file").is_some_and(|mark| mark == true)
}

/// The content types that the document lists for a part, between commas.
pub(super) fn declared_type(shape: Shape<'_>) -> Option<&str> {
    shape.own_keyword("x-content-type")?.as_str()
}

/// Takes the type that the file's name suggests if the document allows it, and otherwise the first one that it lists.
fn media_type_of(name: &str, shape: Shape) -> String {
    let guess = mime_guess::from_path(name).first_or_octet_stream().to_string();
    let mut listed = declared_type(shape).into_iter().flat_map(|all| all.split(',')).map(str::trim);
    let is_allowed = listed.clone().any(|one| guess.starts_with(one.trim_end_matches(['*', '/'])));
    listed.find(|one| !is_allowed && !one.contains('*')).map_or(guess, str::to_owned)
}

fn is_base64(shape: Shape) -> bool {
    shape.keyword("x-base64").is_some_and(|mark| mark == true)
}

pub(super) struct Content {
    pub name: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

enum Origin<'a> {
    File(&'a str),
    Text(&'a str),
}

impl<'a> Origin<'a> {
    fn of(given: Given<'a>) -> Result<Self, String> {
        match (given.value.as_str().or(given.value["file"].as_str()), given.value["text"].as_str()) {
            (Some(path), None) => may_send(Path::new(path), path).map(|()| Self::File(path)),
            (None, Some(text)) => Ok(Self::Text(text)),
            _ => Err(format!("`{}` needs a `file` or a `text`; give exactly one", given.name)),
        }
    }
}

impl Content {
    pub fn of(given: Given, folder: &Path) -> Result<Self, String> {
        let (own_name, bytes) = match Origin::of(given)? {
            Origin::File(path) => (path.rsplit(['/', '\\']).next().unwrap_or(path), read(path, folder)?),
            Origin::Text(text) => ("file.txt", text.as_bytes().to_vec()),
        };
        let name = given.value["name"].as_str().unwrap_or(own_name).to_owned();
        let guess = || media_type_of(&name, given.shape);
        let media_type = given.value["content_type"].as_str().map_or_else(guess, str::to_owned);
        if media_type.contains(char::is_control) {
            return Err(format!("the `content_type` of `{}` cannot hold a line break", given.name));
        }
        Ok(Self { name, media_type, bytes })
    }
}

/// Hidden files and the configuration are where a project keeps its secrets.
pub(crate) fn may_send(inside: &Path, written: &str) -> Result<(), String> {
    for part in inside.components().filter(|part| *part != Component::CurDir) {
        let Component::Normal(name) = part else { return Err(outside(written)) };
        if name.as_encoded_bytes().starts_with(b".") || name.eq_ignore_ascii_case("skillflow.toml") {
            return Err(format!("`{written}` is a hidden file or the configuration, which is never sent; use another"));
        }
    }
    Ok(())
}

fn outside(path: &str) -> String {
    format!("the file `{path}` is outside the project; give a path under the folder of skillflow.toml")
}

fn read(path: &str, folder: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(sendable(path, folder)?).map_err(|cause| format!("cannot read `{path}` in the project: {cause}"))
}

/// Where a file of the project really is, if it may be sent.
pub(crate) fn sendable(path: &str, folder: &Path) -> Result<PathBuf, String> {
    let unreadable = |cause| format!("cannot read `{path}` in the project: {cause}");
    // A link may lead anywhere.
    let real = folder.join(path).canonicalize().map_err(unreadable)?;
    may_send(real.strip_prefix(folder.canonicalize().map_err(unreadable)?).map_err(|_| outside(path))?, path)?;
    let facts = real.metadata().map_err(unreadable)?;
    if !facts.is_file() || facts.len() > MAX_FILE_MIB << 20 {
        return Err(format!("`{path}` must be a file of at most {MAX_FILE_MIB} MiB"));
    }
    Ok(real)
}

/// Many services store plain text as if it were base64, and the test then passes on garbage.
fn check_base64(name: &str, text: &str) -> Result<(), String> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let standard = text.replace(['\r', '\n'], "").replace('-', "+").replace('_', "/");
    let help = "to have it encoded, write {\"text\": …}, or {\"$expr\": \"base64(…)\"} inside another input";
    let decoded = GeneralPurpose::new(&STANDARD, LENIENT).decode(standard);
    decoded.map(drop).map_err(|_| format!("`{name}` takes base64, and this is not; {help}"))
}

/// What is wrong with a value before any file is read.
pub(super) fn objection(given: Given) -> Option<String> {
    match given.value {
        Value::Null => None,
        Value::String(text) if is_base64(given.shape) => check_base64(given.name, text).err(),
        _ if is_base64(given.shape) || is_file(given.shape) => Origin::of(given).err(),
        Value::Array(items) => {
            items.iter().find_map(|value| objection(Given { shape: given.shape.item()?, value, ..given }))
        }
        Value::Object(fields) => fields
            .iter()
            .find_map(|(name, value)| objection(Given { name, shape: given.shape.member(name)?, value, ..given })),
        _ => None,
    }
}

/// Leaves base64 in every base64 field of `value`.
pub(super) fn encode_base64(name: &str, shape: Shape, value: &mut Value, folder: &Path) -> Result<(), String> {
    match value {
        Value::String(text) if is_base64(shape) => check_base64(name, text)?,
        Value::Object(_) if is_base64(shape) => {
            *value = BASE64_STANDARD
                .encode(Content::of(Given { name, shape, value, spellings: &Spellings::default() }, folder)?.bytes)
                .into();
        }
        Value::Array(items) => {
            let shape = shape.item().unwrap_or(Shape::ANY);
            items.iter_mut().try_for_each(|item| encode_base64(name, shape, item, folder))?;
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                encode_base64(name, shape.member(name).unwrap_or(Shape::ANY), field, folder)?;
            }
        }
        _ => {}
    }
    Ok(())
}
