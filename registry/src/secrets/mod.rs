//! Finds secrets and hides them: by the name of their field, and by search in whatever encoding they travel.

mod names;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::names::is_secret_name;
use self::search::Search;
use crate::Exchange;

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// Searching for anything shorter would mangle ordinary values.
const SEARCHABLE_CHARS: usize = 8;

/// Whether its `name` says that its `value` is a secret, as in a step that fills in a password.
pub fn is_secret_pair(fields: &Map<String, Value>) -> bool {
    let names = || ["name", "label", "test_id"].into_iter().filter_map(|key| fields.get(key)?.as_str());
    fields.contains_key("value") && names().any(is_secret_name)
}

/// Sorts the ranges, and joins those that overlap.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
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

/// The secrets known so far.
#[derive(Clone, Debug, Default)]
pub struct Masker {
    values: Search,
    fields: BTreeSet<String>,
}

/// What one masker knows beyond another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Learnt {
    spellings: Vec<String>,
    fields: Vec<String>,
}

impl Masker {
    pub fn beyond(&self, other: &Self) -> Learnt {
        Learnt {
            spellings: self.values.spellings.difference(&other.values.spellings).cloned().collect(),
            fields: self.fields.difference(&other.fields).cloned().collect(),
        }
    }

    pub fn with(mut self, learnt: Learnt) -> Self {
        self.values.add_spellings(learnt.spellings);
        self.fields.extend(learnt.fields);
        self
    }

    pub fn add_value(&mut self, secret: &str) {
        if secret.chars().count() >= SEARCHABLE_CHARS {
            self.values.add(secret);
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
            Value::Object(fields) => self.learn_fields(fields),
            _ => {}
        }
    }

    pub fn learn_fields(&mut self, fields: &Map<String, Value>) {
        fields.iter().for_each(|(name, field)| self.learn_field(name, field));
        if is_secret_pair(fields) {
            self.add_all(&fields["value"]);
        }
    }

    pub fn learn_field(&mut self, name: &str, value: &Value) {
        if self.is_secret_field(name) { self.add_all(value) } else { self.learn(value) }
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
                self.add_value(cookie.trim_matches('"'));
                self.add_value(&percent_decode_str(cookie).decode_utf8_lossy());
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
        // A secret stays one under its other name.
        for names in exchange.adapted.iter().filter_map(crate::Change::names) {
            if names.iter().any(|name| self.is_secret_field(name)) {
                names.iter().filter(|name| !name.is_empty()).for_each(|name| self.add_field(name));
            }
        }
        self.learn_text(&exchange.url);
        let reply = exchange.response.as_ref().map(|reply| (&reply.headers, &reply.body));
        for (headers, body) in std::iter::once((&exchange.headers, &exchange.body)).chain(reply) {
            headers.iter().for_each(|(name, value)| self.learn_header(name, value));
            self.learn(body);
        }
    }

    fn named_secrets(&self, text: &str) -> Vec<Range<usize>> {
        names::named_values(text).filter(|(name, _)| self.is_secret_field(name)).map(|(_, value)| value).collect()
    }

    /// The byte ranges of `text` that hold a secret, in order and not overlapping.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = self.named_secrets(text);
        ranges.extend(self.values.find(text));
        merged(ranges)
    }

    pub fn mask_text(&self, text: &mut String) {
        Self::mask_ranges(self.find(text), text);
    }

    /// Masks the secrets whose values are known, and leaves alone what only stands after a name such as `password`.
    pub fn mask_values(&self, text: &mut String) {
        Self::mask_ranges(merged(self.values.find(text).into_iter().collect()), text);
    }

    fn mask_ranges(ranges: Vec<Range<usize>>, text: &mut String) {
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
                let is_a_pair = is_secret_pair(fields);
                for (mut name, mut field) in std::mem::take(fields) {
                    if self.is_secret_field(&name) || is_a_pair && name == "value" {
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

    pub fn mask_exchange(&self, exchange: &mut Exchange, mask_body: impl Fn(&mut Value)) {
        self.mask_text(&mut exchange.url);
        self.mask_text(&mut exchange.route);
        self.mask_headers(&mut exchange.headers);
        mask_body(&mut exchange.body);
        exchange.error.iter_mut().for_each(|error| self.mask_text(error));
        if let Some(reply) = &mut exchange.response {
            self.mask_headers(&mut reply.headers);
            mask_body(&mut reply.body);
        }
    }

    fn mask_headers(&self, headers: &mut BTreeMap<String, String>) {
        for (name, value) in headers {
            if self.is_secret_field(name) { *value = MASK.into() } else { self.mask_text(value) }
        }
    }
}
