//! Finds secrets and hides them: by the name of their field, and by search in whatever encoding they travel.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use heck::ToSnakeCase;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

use crate::Exchange;

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// Searching for anything shorter would mangle ordinary values.
const SEARCHABLE_CHARS: usize = 8;

/// `name=value` as in a query or a form, and `"name": value` as in JSON, well-formed or not.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let query = r#"(?<name>[A-Za-z0-9_.-]+)=(?<value>[^=&?\s"';,，。；、][^&?\s"';,，。；、]*)"#;
    let json = r#""(?<key>[^"\n]{1,64})"\s*:\s*(?:"(?<text>(?:[^"\\\n]|\\.)+)|'?(?<bare>[^\s"'{\[,}\]]*[0-9A-Z][^\s"',}\]]*))"#;
    Regex::new(&format!("{query}|{json}")).expect("a valid pattern")
});

/// Whether a field or header of this name holds a password, a token or the like.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<_> = name.split('_').collect();
    let password = |word: &&str| word.contains("password") || matches!(*word, "passwd" | "pwd" | "passphrase");
    words.iter().any(password)
        || ["密码", "口令", "令牌", "token", "secret", "apikey"].iter().any(|ending| name.ends_with(ending))
        || matches!(
            words[..],
            [.., "authorization" | "cookie" | "jwt" | "credential" | "credentials" | "tokens" | "secrets"]
                | [.., "api" | "secret" | "private" | "access", "key"]
        )
}

/// The secrets known so far.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    values: BTreeSet<String>,
    fields: BTreeSet<String>,
}

impl Masker {
    pub fn add_value(&mut self, secret: &str) {
        if secret.chars().count() < SEARCHABLE_CHARS || !self.values.insert(secret.to_owned()) {
            return;
        }
        // Inside longer Base64 text a secret looks one of three ways, by where it starts in a group of three bytes.
        for offset in 0..3 {
            let Some(bytes) = secret.as_bytes().get(offset..) else { continue };
            self.values.insert(BASE64_STANDARD_NO_PAD.encode(&bytes[..bytes.len() / 3 * 3]));
        }
    }

    /// Treats fields of this name as secret too.
    pub fn add_field(&mut self, name: &str) {
        self.fields.insert(name.to_lowercase());
    }

    pub fn is_secret_field(&self, name: &str) -> bool {
        is_secret_name(name) || (!self.fields.is_empty() && self.fields.contains(&name.to_lowercase()))
    }

    /// Learns every value in `value` as a secret.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add_value(text),
            Value::Number(number) => self.add_value(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.add_all(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_all(field)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Learns the values of the secret fields in `value`.
    pub fn learn(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn_text(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    if self.is_secret_field(name) { self.add_all(field) } else { self.learn(field) }
                }
            }
            _ => {}
        }
    }

    fn learn_text(&mut self, text: &str) {
        for range in self.named_secrets(text) {
            self.add_value(&percent_decode_str(&text[range]).decode_utf8_lossy());
        }
    }

    pub fn learn_header(&mut self, name: &str, value: &str) {
        if !self.is_secret_field(name) {
            return self.learn_text(value);
        }
        if name.to_lowercase().ends_with("cookie") {
            let pairs = value.split([';', ',']).filter_map(|pair| pair.trim().split_once('='));
            let attributes = ["path", "domain", "expires", "max-age", "samesite"];
            for (_, cookie) in pairs.filter(|(name, _)| !attributes.contains(&name.to_lowercase().as_str())) {
                self.add_value(cookie);
            }
            return;
        }
        let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
        self.add_value(credential);
        if let (true, Ok(pair)) = (scheme.eq_ignore_ascii_case("basic"), BASE64_STANDARD.decode(credential))
            && let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':')
        {
            self.add_value(password);
        }
    }

    pub fn learn_exchange(&mut self, exchange: &Exchange) {
        self.learn_text(&exchange.url);
        let reply = exchange.response.as_ref().map(|reply| (&reply.headers, &reply.body));
        for (headers, body) in std::iter::once((&exchange.headers, &exchange.body)).chain(reply) {
            headers.iter().for_each(|(name, value)| self.learn_header(name, value));
            self.learn(body);
        }
    }

    fn named_secrets(&self, text: &str) -> Vec<Range<usize>> {
        if !text.contains(['=', '"']) {
            return Vec::new();
        }
        let secret = |found: regex::Captures| {
            let name = found.name("name").or(found.name("key"))?;
            let value = found.name("value").or(found.name("text")).or(found.name("bare"))?;
            self.is_secret_field(name.as_str()).then(|| value.range())
        };
        NAMED_VALUE.captures_iter(text).filter_map(secret).collect()
    }

    /// The byte ranges of `text` that hold a secret, in order and not overlapping.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = self.named_secrets(text);
        let may_be_encoded = text.contains(['%', '\\', '+']);
        for secret in self.values.iter().filter(|secret| secret.len() <= text.len()) {
            ranges.extend(text.match_indices(secret.as_str()).map(|(start, found)| start..start + found.len()));
            if may_be_encoded && !secret.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                let at = |start| Some(start..start + encoded_length(&text[start..], secret)?);
                ranges.extend(text.char_indices().filter_map(|(start, _)| at(start)));
            }
        }
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        ranges
    }

    pub fn mask_text(&self, text: &mut String) {
        let ranges = self.find(text);
        if ranges.is_empty() {
            return;
        }
        let (mut masked, mut copied) = (String::new(), 0);
        for range in ranges {
            masked.extend([&text[copied..range.start], MASK]);
            copied = range.end;
        }
        *text = masked + &text[copied..];
    }

    pub fn mask(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.mask_text(text),
            Value::Number(number) if self.values.contains(&number.to_string()) => *value = MASK.into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item)),
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    if self.is_secret_field(&name) {
                        Self::mask_all(&mut field)
                    } else {
                        self.mask(&mut field)
                    }
                    self.mask_text(&mut name);
                    while fields.contains_key(&name) {
                        name.push('*');
                    }
                    fields.insert(name, field);
                }
            }
            _ => {}
        }
    }

    /// Hides every text and number in `value`, and keeps its structure.
    pub fn mask_all(value: &mut Value) {
        match value {
            Value::String(_) | Value::Number(_) => *value = MASK.into(),
            Value::Array(items) => items.iter_mut().for_each(Self::mask_all),
            Value::Object(fields) => fields.values_mut().for_each(Self::mask_all),
            Value::Null | Value::Bool(_) => {}
        }
    }

    pub fn mask_exchange(&self, exchange: &mut Exchange) {
        self.mask_text(&mut exchange.url);
        self.mask_headers(&mut exchange.headers);
        self.mask(&mut exchange.body);
        exchange.error.iter_mut().for_each(|error| self.mask_text(error));
        if let Some(reply) = &mut exchange.response {
            self.mask_headers(&mut reply.headers);
            self.mask(&mut reply.body);
        }
    }

    fn mask_headers(&self, headers: &mut BTreeMap<String, String>) {
        for (name, value) in headers {
            if self.is_secret_field(name) { *value = MASK.into() } else { self.mask_text(value) }
        }
    }
}

/// The length of `secret` at the start of `text`, with each character raw or percent-, form- or JSON-encoded.
/// Encoders disagree on which characters they escape, so a list of whole spellings would miss some.
fn encoded_length(text: &str, secret: &str) -> Option<usize> {
    secret.chars().try_fold(0, |length, letter| Some(length + letter_length(&text[length..], letter)?))
}

fn letter_length(text: &str, letter: char) -> Option<usize> {
    let spelt =
        |spelling: String| text.get(..spelling.len())?.eq_ignore_ascii_case(&spelling).then_some(spelling.len());
    let escaped = match text.bytes().next()? {
        b'%' => spelt(letter.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect()),
        b'+' if letter == ' ' => Some(1),
        b'\\' => spelt(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect())
            .or_else(|| spelt(letter.escape_default().collect()))
            .or_else(|| spelt(format!("\\{letter}"))),
        _ => None,
    };
    escaped.or_else(|| text.starts_with(letter).then(|| letter.len_utf8()))
}
