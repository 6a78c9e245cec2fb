//! Reads a large JSON text one piece at a time, so that only the pieces that are kept take memory.

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{LARGE_BYTES, first_items};

/// Each level reads its text once more, so what lies deeper is read as one piece.
const LEVELS: usize = 8;

/// A JSON text, with the number of lists and objects around it.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'t> {
    text: &'t str,
    level: usize,
}

/// What a piece consists of.
pub(crate) enum Pieces<'t> {
    List(Box<dyn ExactSizeIterator<Item = Piece<'t>> + 't>),
    Object(Vec<(String, Piece<'t>)>),
    /// A piece that is small, or is neither a list nor an object.
    Whole(Value),
}

impl<'t> Pieces<'t> {
    pub fn of(text: &'t str) -> serde_json::Result<Self> {
        Piece { text, level: 0 }.open()
    }

    pub fn value(self) -> serde_json::Result<Value> {
        Ok(match self {
            Self::List(pieces) => {
                let mut items = Vec::with_capacity(pieces.len());
                for piece in pieces {
                    items.push(piece.open()?.value()?);
                }
                items.into()
            }
            Self::Object(pieces) => {
                let field = |(name, piece): (String, Piece)| Ok((name, piece.open()?.value()?));
                pieces.into_iter().map(field).collect::<serde_json::Result<Map<_, _>>>()?.into()
            }
            Self::Whole(value) => without_spare_room(value),
        })
    }

    /// Gives the same result as [`start_of`](super::start_of) would for the parsed value.
    pub fn start(self, bytes: usize) -> Value {
        let start = |piece: Piece| piece.open_or_quote().start(bytes);
        match self {
            Self::List(pieces) => first_items(pieces.map(start), bytes),
            Self::Object(pieces) => pieces.into_iter().map(|(name, piece)| (name, start(piece))).collect(),
            Self::Whole(value) => super::start_of(&value, bytes),
        }
    }
}

impl<'t> Piece<'t> {
    fn open(self) -> serde_json::Result<Pieces<'t>> {
        let piece = move |raw: &'t RawValue| Self { text: raw.get(), level: self.level + 1 };
        let is_divided = self.text.len() > LARGE_BYTES && self.level < LEVELS;
        Ok(match self.text.trim_start().bytes().next() {
            Some(b'[') if is_divided => {
                Pieces::List(Box::new(serde_json::from_str::<Vec<_>>(self.text)?.into_iter().map(piece)))
            }
            Some(b'{') if is_divided => {
                let fields: IndexMap<String, _> = serde_json::from_str(self.text)?;
                Pieces::Object(fields.into_iter().map(|(name, raw)| (name, piece(raw))).collect())
            }
            _ => Pieces::Whole(serde_json::from_str(self.text)?),
        })
    }

    /// A piece that no value can hold, such as `1e999`, is given as a string.
    pub fn open_or_quote(self) -> Pieces<'t> {
        self.open().unwrap_or_else(|_| Pieces::Whole(self.text.into()))
    }

    pub fn value_or_quote(self) -> Value {
        self.open().and_then(Pieces::value).unwrap_or_else(|_| self.text.into())
    }
}

/// Gives the same value as serde_json does. For a large text, that value takes about half the memory.
pub(crate) fn parse(text: &str) -> serde_json::Result<Value> {
    if text.len() > LARGE_BYTES { Pieces::of(text)?.value() } else { serde_json::from_str(text) }
}

/// serde_json leaves room for more items in each list and object.
fn without_spare_room(value: Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut exact = Vec::with_capacity(items.len());
            exact.extend(items.into_iter().map(without_spare_room));
            exact.into()
        }
        Value::Object(fields) => {
            let mut exact = Map::with_capacity(fields.len());
            for (name, field) in fields {
                exact.insert(name, without_spare_room(field));
            }
            exact.into()
        }
        other => other,
    }
}

/// About how many values a JSON text has, or how many tags and attributes an XML text has. Any other text counts as one.
pub fn count_values(text: &[u8]) -> usize {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
    match text.first() {
        Some(b'<') => text.iter().filter(|byte| matches!(byte, b'<' | b'=')).count(),
        Some(b'[' | b'{') => {
            let (mut bytes, mut is_quoted, mut values) = (text.iter(), false, 1);
            while let Some(byte) = bytes.next() {
                match byte {
                    b'"' => is_quoted = !is_quoted,
                    b'\\' => drop(bytes.next()),
                    b',' | b'[' | b'{' if !is_quoted => values += 1,
                    _ => {}
                }
            }
            values
        }
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn large() -> Value {
        let rows = (0..3_000).map(|id| json!({"id": id, "tags": ["a,\"[", 1.5, null], "owner": {"z": 1, "a": {}}}));
        let rows = Value::from_iter(rows);
        let deep = (0..2 * LEVELS).fold(rows.clone(), |inner, _| json!([{"in": inner}]));
        json!({"rows": rows, "deep": deep, "text": "é".repeat(LARGE_BYTES), "total": u64::MAX})
    }

    #[test]
    fn a_large_text_reads_as_serde_json_reads_it() {
        let text = format!(" {:#}", large());
        assert_eq!(parse(&text).unwrap().to_string(), large().to_string());
        assert_eq!(Pieces::of(&text).unwrap().start(1_001), super::super::start_of(&large(), 1_001));
        for broken in [&text[..text.len() - 1], &format!("{text} 1"), &text.replace("2999", "1e999")] {
            assert!(parse(broken).is_err());
        }
    }

    #[test]
    fn values_are_counted_outside_of_strings() {
        assert_eq!(count_values(br#" {"a": [1, 2], "b": "x,\",[y"}"#), 5);
        assert_eq!(count_values(b"a,b,c"), 1);
    }
}
