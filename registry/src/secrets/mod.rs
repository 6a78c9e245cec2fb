//! Finds secrets and hides them: by the name of their field, and by search in whatever encoding they travel.

mod cookies;
mod names;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::names::{is_secret_name, says_who_logs_in};
pub use self::search::FOUND_ANYWHERE_CHARS;
use self::search::Search;
use crate::json::Pieces;
use crate::{Exchange, SharedValue};

/// What stands in place of a secret.
pub const MASK: &str = "***";

/// The shortest declared secret that is searched for in text. A shorter one would mask many ordinary words and numbers.
const DECLARED_CHARS: usize = 3;
/// The shortest value that is searched for when only the name of its field makes it a secret.
const LEARNT_CHARS: usize = 4;

/// Whether a secret is a short number or a short word, such as `123` or `admin`, which a text may also hold by chance.
pub fn may_be_ordinary(secret: &str) -> bool {
    secret.chars().count() < FOUND_ANYWHERE_CHARS
        && (secret.chars().all(char::is_numeric) || secret.chars().all(char::is_alphabetic))
}

/// The fields that may name what an object's `value` is.
const NAMING_FIELDS: [&str; 3] = ["name", "label", "test_id"];

/// Whether its `name` says that its `value` is a secret, as in a step that fills in a password.
pub fn is_secret_pair(fields: &Map<String, Value>) -> bool {
    let names = || NAMING_FIELDS.into_iter().filter_map(|key| fields.get(key)?.as_str());
    fields.keys().any(|key| key == "value") && names().any(is_secret_name)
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

    /// Adds a secret that the project or a person has declared as one.
    pub fn add_value(&mut self, secret: &str) {
        self.add_if_at_least(DECLARED_CHARS, secret);
    }

    fn add_if_at_least(&mut self, chars: usize, secret: &str) {
        if secret.trim().chars().count() >= chars && secret != MASK {
            // A secret from CI often ends in a line break, and a service may echo it without that, or without its scheme.
            let bare = ["Bearer ", "Basic ", "Token ", "token "].iter().find_map(|scheme| secret.strip_prefix(scheme));
            self.values.add(secret.trim());
            bare.map(str::trim)
                .filter(|bare| bare.len() >= FOUND_ANYWHERE_CHARS)
                .into_iter()
                .for_each(|bare| self.values.add(bare));
        }
    }

    /// Adds the value of a cookie. Many cookies hold a setting such as `dark`, so only a long one is searched for.
    pub fn add_cookie(&mut self, value: &str) {
        self.add_if_at_least(FOUND_ANYWHERE_CHARS, value);
    }

    /// Treats fields of this name as secret too.
    pub fn add_field(&mut self, name: &str) {
        self.fields.insert(name.to_lowercase());
    }

    pub fn is_secret_field(&self, name: &str) -> bool {
        let is_plain = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        let is_added = if is_plain { self.fields.contains(name) } else { self.fields.contains(&name.to_lowercase()) };
        is_added || is_secret_name(name)
    }

    /// Learns every value in `value` as a secret.
    pub fn add_all(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add_if_at_least(LEARNT_CHARS, text),
            // A short number under a name such as `tokens` is more likely a count.
            Value::Number(number) => self.add_if_at_least(LEARNT_CHARS + 2, &number.to_string()),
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

    /// Does the same as [`learn`](Self::learn), but reads a large value that is still text one piece at a time.
    pub fn learn_shared(&mut self, value: &SharedValue) {
        match value.pieces() {
            Some(pieces) => self.learn_pieces(pieces),
            None => self.learn(value),
        }
    }

    fn learn_pieces(&mut self, pieces: Pieces) {
        match pieces {
            Pieces::Whole(value) => self.learn(&value),
            Pieces::List(items) => items.for_each(|item| self.learn_pieces(item.open_or_quote())),
            Pieces::Object(fields) => {
                let is_named_as_a_secret = fields.iter().any(|(name, field)| {
                    NAMING_FIELDS.contains(&name.as_str())
                        && field.value_or_quote().as_str().is_some_and(is_secret_name)
                });
                for (name, field) in fields {
                    if self.is_secret_field(&name) || is_named_as_a_secret && name == "value" {
                        self.add_all(&field.value_or_quote());
                    } else {
                        self.learn_pieces(field.open_or_quote());
                    }
                }
            }
        }
    }

    /// Every input of a login is a secret, whatever the API calls it, unless it only says who logs in.
    pub fn learn_login(&mut self, inputs: &Map<String, Value>) {
        for (name, value) in inputs {
            match value {
                Value::Object(fields) => self.learn_login(fields),
                _ if says_who_logs_in(name) => {}
                _ => self.add_all(value),
            }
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
            self.add_if_at_least(LEARNT_CHARS, &percent_decode_str(&text[range]).decode_utf8_lossy());
        }
    }

    pub fn learn_header(&mut self, name: &str, value: &str) {
        if !self.is_secret_field(name) {
            return self.learn_text(value);
        }
        if is_of_cookies(name) {
            for cookie in cookies::values(value).into_iter().map(|range| &value[range]) {
                self.add_cookie(cookie.trim_matches('"'));
                self.add_cookie(&percent_decode_str(cookie).decode_utf8_lossy());
            }
            return;
        }
        let (scheme, credential) = value.split_once(' ').unwrap_or(("", value));
        self.add_if_at_least(LEARNT_CHARS, credential);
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
            self.learn_shared(body);
        }
    }

    fn named_secrets(&self, text: &str) -> Vec<Range<usize>> {
        let mut ranges = Vec::from_iter(names::known_by_form(text));
        if self.may_name_a_secret(text) {
            let named = names::named_values(text).filter(|(name, _)| self.is_secret_field(name));
            ranges.extend(named.map(|(_, value)| value));
        }
        ranges
    }

    /// A quick test that spares most URLs, dates and media types the search for names. A `%` may hide any letter.
    fn may_name_a_secret(&self, text: &str) -> bool {
        let has_an_added_field = || {
            let lower = text.to_ascii_lowercase();
            self.fields.iter().any(|field| lower.contains(field))
        };
        text.bytes().any(|byte| matches!(byte, b'=' | b':' | b'<'))
            && (text.contains('%') || names::may_hold_a_secret_name(text) || has_an_added_field())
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
            Value::Object(fields) => self.mask_fields(fields),
            _ => {}
        }
    }

    pub fn mask_fields(&self, fields: &mut Map<String, Value>) {
        let is_a_pair = is_secret_pair(fields);
        for (name, field) in fields.iter_mut() {
            if let Some(header) = field.as_str()
                && is_of_cookies(name)
            {
                *field = self.masked_cookies(header).into()
            } else if self.is_secret_field(name) || is_a_pair && name == "value" {
                Self::mask_all(field)
            } else {
                self.mask(field)
            }
        }
        if fields.keys().all(|name| self.find(name).is_empty()) {
            return;
        }
        for (mut name, field) in std::mem::take(fields) {
            self.mask_text(&mut name);
            while fields.contains_key(&name) {
                name.push('*');
            }
            fields.insert(name, field);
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

    pub fn mask_exchange(&self, exchange: &mut Exchange, mask_body: impl Fn(&mut SharedValue)) {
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
            match () {
                _ if is_of_cookies(name) => *value = self.masked_cookies(value),
                _ if self.is_secret_field(name) => *value = MASK.into(),
                _ => self.mask_text(value),
            }
        }
    }

    /// Hides the values of a header's cookies, and keeps their names and attributes.
    pub fn masked_cookies(&self, header: &str) -> String {
        let mut masked = header.to_owned();
        Self::mask_ranges(cookies::values(header), &mut masked);
        self.mask_values(&mut masked);
        masked
    }
}

fn is_of_cookies(header: &str) -> bool {
    ["cookie", "set-cookie"].iter().any(|name| header.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(secret: &str, text: &str) -> String {
        let (mut masker, mut text) = (Masker::default(), text.to_owned());
        masker.add_value(secret);
        masker.mask_text(&mut text);
        text
    }

    #[test]
    fn a_short_secret_is_masked_as_a_whole_word() {
        assert_eq!(
            masked("123", "123: order 41237, 1.123, 123.50, x123 and (123)."),
            "***: order 41237, 1.123, 123.50, x123 and (***)."
        );
        assert_eq!(masked("p@ss-1", r"密码p@ss-1错误 /a/p%40ss-1 \np@ss-1"), r"密码***错误 /a/*** \n***");
    }

    #[test]
    fn a_secret_is_found_without_its_line_break_or_its_scheme_and_by_its_form() {
        assert_eq!(masked("Bearer abcd-1234\n", "bad key abcd-1234"), "bad key ***");
        assert_eq!(masked("", "postgres://ada:pass-1@db/x eyJhbGciOiJI.eyJzdWIi.c2ln"), "postgres://ada:***@db/x ***");
    }

    #[test]
    fn a_large_text_teaches_what_its_value_does() {
        let filler = "x".repeat(crate::json::LARGE_BYTES);
        let value = serde_json::json!({
            "rows": [{"id": 1, "token": "first-secret"}, filler, "a=b&password=second-secret"],
            "credentials": {"filler": filler, "any": "third-secret"},
            "field": {"value": "fourth-secret", "label": "Password", "filler": filler},
            "plain": "no-secret",
        });
        let (mut by_pieces, mut at_once) = (Masker::default(), Masker::default());
        by_pieces.learn_shared(&SharedValue::copy_of(&value));
        at_once.learn(&value);
        assert_eq!(by_pieces.values.spellings, at_once.values.spellings);
        assert_eq!(by_pieces.find("first-secret second-secret third-secret fourth-secret no-secret").len(), 4);
    }

    #[test]
    fn a_name_is_found_in_any_case_and_encoding() {
        let mut masker = Masker::default();
        masker.add_field("Iban");
        for text in ["?IBAN=1234", "?%70assword=1234", "?API_KEY=1234", "?密码=x&pin=1234", "<iban>1234</iban>"] {
            assert_eq!(masker.find(text).into_iter().map(|range| &text[range]).collect::<Vec<_>>(), ["1234"], "{text}");
        }
    }

    #[test]
    fn a_cookie_shows_its_name_and_attributes() {
        let header = "sid=a=b; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly, old=; Max-Age=0, odd=x,y";
        let shown = "sid=***; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; HttpOnly, old=; Max-Age=0, odd=***,***";
        assert_eq!(Masker::default().masked_cookies(header), shown);
    }
}
