//! Reads the fixed keys of one JSON object. A key that is null counts as left out.

use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use skillflow_registry::{JsonType, nearest};

use crate::diagnostic::{Findings, Place, either, suggest};
use crate::{Code, limits};

#[derive(Clone, Default)]
pub(super) struct Object<'a> {
    pub at: Place,
    /// The key meant, the key written and its value. A misspelt key stands for the near one, so it is one mistake.
    entries: Rc<[(&'a str, &'a str, &'a Value)]>,
}

impl<'a> Object<'a> {
    pub fn open(value: &'a Value, at: Place, what: &str, keys: &[&'a str], findings: &mut Findings) -> Option<Self> {
        let Value::Object(fields) = value else {
            let message = format!("{what} is an object, not {}", JsonType::of(value).with_article());
            findings.add(Code::BadValue, &at, message, format!("its keys are {}", either(keys)));
            return None;
        };
        let mut entries = Vec::with_capacity(fields.len());
        for (key, value) in fields {
            let meant = keys.iter().copied().find(|known| known == key).or_else(|| {
                findings.add(Code::UnknownKey, &at.key(key), format!("{what} has no key `{key}`"), suggest(key, keys));
                nearest(key, keys.iter().copied()).filter(|near| !fields.contains_key(*near))
            });
            entries.extend(meant.map(|meant| (meant, key.as_str(), value)));
        }
        Some(Self { at, entries: entries.into() })
    }

    fn entry(&self, key: &str) -> Option<(&'a str, &'a Value)> {
        self.entries.iter().find(|(meant, ..)| *meant == key).map(|&(_, written, value)| (written, value))
    }

    /// The key's value, even if it is null.
    pub fn raw(&self, key: &str) -> Option<&'a Value> {
        Some(self.entry(key)?.1)
    }

    pub fn get(&self, key: &str) -> Option<&'a Value> {
        self.raw(key).filter(|value| !value.is_null())
    }

    /// The place of the key's value, or of the object where the key is left out.
    pub fn place(&self, key: &str) -> Place {
        self.entry(key).map_or_else(|| self.at.clone(), |(written, _)| self.at.join(written))
    }

    pub fn key(&self, key: &str) -> Place {
        self.entry(key).map_or_else(|| self.at.clone(), |(written, _)| self.at.key(written))
    }

    pub fn require(&self, key: &str, example: &str, findings: &mut Findings) -> Option<&'a Value> {
        if self.get(key).is_none() {
            findings.add(
                Code::MissingKey,
                &self.at,
                format!("`{key}` is missing"),
                format!("add \"{key}\": {example}"),
            );
        }
        self.get(key)
    }

    pub fn replace(&mut self, key: &str, value: &'a Value) {
        Rc::make_mut(&mut self.entries)
            .iter_mut()
            .filter(|(meant, ..)| *meant == key)
            .for_each(|entry| entry.2 = value);
    }

    /// The key's value as `read` takes it; `form` describes what it takes.
    pub fn read<T>(
        &self,
        key: &str,
        form: &str,
        read: impl Fn(&'a Value) -> Option<T>,
        findings: &mut Findings,
    ) -> Option<T> {
        let value = read(self.get(key)?);
        if value.is_none() {
            findings.add(Code::BadValue, &self.place(key), format!("`{key}` cannot be this"), format!("write {form}"));
        }
        value
    }

    pub fn text(&self, key: &str, findings: &mut Findings) -> Option<&'a str> {
        self.read(key, "text in quotes", Value::as_str, findings)
    }

    pub fn flag(&self, key: &str, findings: &mut Findings) -> bool {
        self.read(key, "true or false", Value::as_bool, findings).unwrap_or(false)
    }

    pub fn choice(&self, key: &str, choices: &[&str], findings: &mut Findings) -> Option<&'a str> {
        let text = self.text(key, findings)?;
        if !choices.contains(&text) {
            findings.add(
                Code::BadValue,
                &self.place(key),
                format!("`{key}` cannot be `{text}`"),
                suggest(text, choices),
            );
        }
        choices.contains(&text).then_some(text)
    }

    pub fn duration(&self, key: &str, findings: &mut Findings) -> Option<Duration> {
        let read = |value: &Value| {
            humantime::parse_duration(value.as_str()?).ok().filter(|time| !time.is_zero() && *time <= limits::DURATION)
        };
        self.read(key, r#"a time with its unit, such as "500ms", "10s" or "2m", up to 30 days"#, read, findings)
    }

    pub fn items(&self, key: &str, findings: &mut Findings) -> Vec<(&'a Value, Place)> {
        let items = self.read(key, "a list in square brackets", Value::as_array, findings).into_iter().flatten();
        items.enumerate().map(|(index, item)| (item, self.place(key).join(index))).collect()
    }

    pub fn texts(&self, key: &str, findings: &mut Findings) -> Vec<(&'a str, Place)> {
        let mut texts = Vec::new();
        for (item, place) in self.items(key, findings) {
            match item.as_str() {
                Some(text) => texts.push((text, place)),
                None => findings.add(Code::BadValue, &place, format!("`{key}` lists names"), "write text in quotes"),
            }
        }
        texts
    }

    pub fn entries(&self, key: &str, findings: &mut Findings) -> Vec<(&'a String, &'a Value)> {
        self.read(key, r#"an object, as in {"name": "value"}"#, Value::as_object, findings)
            .into_iter()
            .flatten()
            .collect()
    }
}
