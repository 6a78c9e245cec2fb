//! JSON that may be large. A parsed value takes more than ten times the memory of its text, so a value is shared and not
//! copied, and it stays text for as long as nothing reads it.

mod pieces;
mod shared;

use std::io;

use serde::Serialize;
use serde_json::Value;

pub use self::pieces::count_values;
pub(crate) use self::pieces::{Pieces, parse};
pub use self::shared::SharedValue;

/// A text that is longer than this is read piece by piece.
pub const LARGE_BYTES: usize = 64 << 10;

/// The length of the value's JSON, which is counted without being kept.
fn size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).expect("plain data");
    counter.0
}

/// A quick estimate of the length of the value's JSON that is never too high.
pub fn least_size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(least_size).sum::<usize>() + 2,
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| name.len() + 3 + least_size(field)).sum::<usize>() + 2
        }
        _ => 1,
    }
}

/// A copy in which each text and list ends after about `bytes`. An object keeps every field, as one may say that another
/// is secret.
pub fn start_of(value: &Value, bytes: usize) -> Value {
    match value {
        Value::String(text) => text[..text.floor_char_boundary(bytes)].into(),
        Value::Array(items) => first_items(items.iter().map(|item| start_of(item, bytes)), bytes),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), start_of(field, bytes))).collect(),
        other => other.clone(),
    }
}

/// Takes items until they fill `bytes`.
pub fn first_items(mut items: impl Iterator<Item = Value>, bytes: usize) -> Value {
    let (mut first, mut taken) = (Vec::new(), 0);
    while taken < bytes
        && let Some(item) = items.next()
    {
        taken += least_size(&item);
        first.push(item);
    }
    first.into()
}
