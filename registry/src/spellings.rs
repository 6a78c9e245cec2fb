//! Remembers how numbers were written, where a JSON value cannot.
//!
//! A JSON value holds a decimal as an `f64`, so `123.00` becomes `123.0`, and `1234.56789012345678901` loses its last
//! digits. serde_json's `arbitrary_precision` would keep them, but it breaks floats in the tagged and flattened types of
//! users' own crates. So the spellings are kept beside the values, and put back when a number is sent on.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// For each `f64` that was written in an unusual way, every way in which it was written, the first unusual one first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spellings(BTreeMap<String, Vec<String>>);

impl Spellings {
    /// Finds the numbers outside double quotes in JSON, an expression or a path.
    pub fn of(text: &str) -> Self {
        let mut spellings = Self::default();
        let unusual = numbers(text).map(|range| &text[range]).filter(|written| is_unusual(written));
        unusual.for_each(|written| spellings.add(written));
        spellings.note_text(text);
        spellings
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, written: &str) {
        let Some(key) = key_of(written) else { return };
        let known = self.0.entry(key).or_default();
        if !known.iter().any(|own| own == written) {
            known.push(written.to_owned());
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.values().flatten().for_each(|written| self.add(written));
    }

    /// Does the same as [`merge`](Self::merge), but avoids copying the first response of a case, which may be large.
    pub fn absorb(&mut self, other: Self) {
        if self.is_empty() { *self = other } else { self.merge(&other) }
    }

    /// Adds the spellings in `text` of the numbers that are known here already.
    pub fn note_text(&mut self, text: &str) {
        if self.is_empty() {
            return;
        }
        for written in numbers(text).map(|range| &text[range]) {
            if key_of(written).is_some_and(|key| self.0.contains_key(&key)) {
                self.add(written);
            }
        }
    }

    /// Adds the usual spelling of each number in `value` that is known here, and that `own` has no spelling for.
    pub fn note_value(&mut self, value: &Value, own: &Self) {
        each_number(value, &mut |number| {
            let written = number.to_string();
            if key_of(&written).is_some_and(|key| self.0.contains_key(&key) && !own.0.contains_key(&key)) {
                self.add(&written);
            }
        });
    }

    /// Keeps only the spellings of the numbers in `value`.
    pub fn within(&self, value: &Value) -> Self {
        let mut kept = Self::default();
        if !self.is_empty() {
            each_number(value, &mut |number| {
                let entry = key_of(&number.to_string()).and_then(|key| self.0.get_key_value(&key));
                kept.0.extend(entry.map(|(key, known)| (key.clone(), known.clone())));
            });
        }
        kept
    }

    /// Whether any number has more digits than its `f64` holds.
    pub fn has_lost_digits(&self) -> bool {
        self.0.iter().any(|(key, known)| known.iter().any(|written| exact(written) != exact(key)))
    }

    /// Finds two different numbers that became the same `f64`.
    pub fn clash(&self) -> Option<[&str; 2]> {
        self.0.values().find_map(|known| {
            let other = known.iter().find(|other| exact(other) != exact(&known[0]))?;
            Some([known[0].as_str(), other])
        })
    }

    /// Gives a decimal as it was written, if that was unusual.
    pub fn of_number(&self, number: &Number) -> Option<&str> {
        let key = Some(number).filter(|number| number.is_f64() && !self.is_empty())?.to_string();
        self.0.get(&key).map(|known| known[0].as_str())
    }

    /// Gives a value as text, as [`plain`](crate::plain) does, with its numbers as they were written.
    pub fn plain(&self, value: &Value) -> String {
        value.as_str().map_or_else(|| self.restore(&value.to_string()).into_owned(), str::to_owned)
    }

    /// Puts the spellings back into JSON that serde_json has written.
    pub fn restore<'j>(&self, json: &'j str) -> Cow<'j, str> {
        if self.is_empty() {
            return json.into();
        }
        let (mut restored, mut copied) = (String::new(), 0);
        for range in numbers(json) {
            if let Some(known) = self.0.get(&json[range.clone()]) {
                restored.extend([&json[copied..range.start], &known[0]]);
                copied = range.end;
            }
        }
        (restored + &json[copied..]).into()
    }
}

/// The key of a number is its `f64` as serde_json writes it.
fn key_of(written: &str) -> Option<String> {
    Number::from_f64(written.parse().ok()?).map(|number| number.to_string())
}

/// An integer of up to 64 bits keeps every digit, so it is never unusual.
fn is_unusual(written: &str) -> bool {
    written.parse::<i64>().is_err()
        && written.parse::<u64>().is_err()
        && key_of(written).is_some_and(|key| key != written)
}

/// Gives the significant digits and the exponent, which are the same for all spellings of one number.
fn exact(written: &str) -> (String, i64) {
    let (mantissa, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let (whole, fraction) =
        mantissa.trim_start_matches('-').split_once('.').unwrap_or((mantissa.trim_start_matches('-'), ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_start_matches('0');
    let point = digits.len() as i64 - fraction.len() as i64;
    let exponent = if digits.is_empty() { 0 } else { exponent.parse().unwrap_or(0_i64).saturating_add(point) };
    (digits.trim_end_matches('0').to_owned(), exponent)
}

fn numbers(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at += 1;
            match *bytes.get(start)? {
                b'"' => {
                    while bytes.get(at).is_some_and(|byte| *byte != b'"') {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    at += 1;
                }
                b'-' | b'0'..=b'9' => {
                    let goes_on = |at: usize| match bytes.get(at) {
                        Some(b'+' | b'-') => matches!(bytes[at - 1], b'e' | b'E'),
                        other => matches!(other, Some(b'0'..=b'9' | b'.' | b'e' | b'E')),
                    };
                    while goes_on(at) {
                        at += 1;
                    }
                    return Some(start..at);
                }
                _ => {}
            }
        }
    })
}

fn each_number(value: &Value, take: &mut impl FnMut(&Number)) {
    match value {
        Value::Number(number) => take(number),
        Value::Array(items) => items.iter().for_each(|item| each_number(item, take)),
        Value::Object(fields) => fields.values().for_each(|field| each_number(field, take)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_go_on_as_they_came() {
        let came = r#"{"a":[123.00,1234.56789012345678901,1e3,-0.50,2.5,123],"1.10":"\"7.70"}"#;
        let value: Value = came.parse().unwrap();
        assert_ne!(value.to_string(), came);
        assert_eq!(Spellings::of(came).restore(&value.to_string()), came);
        assert!(Spellings::of(r#"[2.5, 7, "1.10"]"#).is_empty());
    }

    #[test]
    fn only_different_numbers_clash() {
        assert_eq!(Spellings::of("[1.50, 1.5, 15e-1, 0.00, 0, 100.00, 1e2]").clash(), None);
        for pair in [["12345678901234567.89", "12345678901234567.01"], ["5.0000000000000000001", "5"]] {
            let spellings = Spellings::of(&pair.join(","));
            assert_eq!(spellings.clash(), Some(pair));
            assert!(spellings.has_lost_digits());
        }
    }
}
