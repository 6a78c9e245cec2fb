//! A JSON value that is cheap to clone, and that is parsed when it is first read.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{LARGE_BYTES, Pieces, least_size, parse, size, start_of};

/// It dereferences to a [`Value`], and then keeps that value. To look at a large one once, use
/// [`unpacked`](Self::unpacked) or [`start`](Self::start).
#[derive(Clone)]
pub struct SharedValue(Arc<Held>);

#[derive(Clone, Default)]
struct Held {
    /// What `value` is read from, unless it was given.
    text: Option<Box<str>>,
    value: OnceLock<Value>,
    /// How many bytes of JSON were dropped to save memory.
    left_out: usize,
}

fn read(text: &str) -> Value {
    if text.is_empty() { Value::Null } else { parse(text).unwrap_or_else(|_| text.into()) }
}

impl SharedValue {
    /// The value is JSON where the text is JSON, null where the text is empty, and otherwise the text itself.
    pub fn from_text(text: impl Into<Box<str>>) -> Self {
        Self(Arc::new(Held { text: Some(text.into()), ..Held::default() }))
    }

    /// A copy, which is kept as text if it is large.
    pub fn copy_of(value: &Value) -> Self {
        if least_size(value) > LARGE_BYTES { Self::packing(value) } else { value.clone().into() }
    }

    /// A copy as text.
    pub fn packing(value: &impl Serialize) -> Self {
        let mut json = Vec::with_capacity(size(value));
        serde_json::to_writer(&mut json, value).expect("plain data");
        Self::from_text(String::from_utf8(json).expect("JSON is UTF-8"))
    }

    /// Notes that this is a part of a value whose JSON had `bytes`.
    pub fn as_part_of(mut self, bytes: usize) -> Self {
        let left_out = bytes.saturating_sub(self.bytes() - self.0.left_out);
        Arc::make_mut(&mut self.0).left_out = left_out;
        self
    }

    pub fn is_whole(&self) -> bool {
        self.0.left_out == 0
    }

    /// The length of its JSON, with any part that was left out.
    pub fn bytes(&self) -> usize {
        self.0.text.as_ref().map_or_else(|| size(&**self), |text| text.len()) + self.0.left_out
    }

    /// Whether it has more than `bytes` for certain. This is quicker than counting them.
    pub fn is_over(&self, bytes: usize) -> bool {
        self.0.text.as_ref().map_or_else(|| least_size(self), |text| text.len()) > bytes
    }

    /// The value's JSON text, if it is large and has not been parsed.
    fn packed(&self) -> Option<&str> {
        self.0.text.as_deref().filter(|text| text.len() > LARGE_BYTES && self.0.value.get().is_none())
    }

    pub(crate) fn pieces(&self) -> Option<Pieces<'_>> {
        self.packed().map(|text| Pieces::of(text).unwrap_or_else(|_| Pieces::Whole(text.into())))
    }

    /// A copy for reading. If the value is large, the memory for its parsed form is freed when the copy is dropped.
    pub fn unpacked(&self) -> Self {
        self.packed().map_or_else(|| self.clone(), |text| read(text).into())
    }

    /// Gives the same result as [`start_of`], without parsing the whole value.
    pub fn start(&self, bytes: usize) -> Value {
        self.pieces().map_or_else(|| start_of(self, bytes), |pieces| pieces.start(bytes))
    }

    /// A value that has only the [`start`](Self::start) of this one, and remembers the size of the whole.
    pub fn abridged(&self, bytes: usize) -> Self {
        let start = self.start(bytes);
        // A text or a list that was cut fills `bytes` by itself.
        let is_whole = self.is_whole() && least_size(&start) < bytes - 1;
        if is_whole { start.into() } else { Self::copy_of(&start).as_part_of(self.bytes()) }
    }

    pub fn to_value(&self) -> Value {
        self.packed().map_or_else(|| Value::clone(self), read)
    }
}

impl Deref for SharedValue {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.value.get_or_init(|| read(self.0.text.as_deref().unwrap_or_default()))
    }
}

/// The other holders of the value do not see the change.
impl DerefMut for SharedValue {
    fn deref_mut(&mut self) -> &mut Value {
        let held = Arc::make_mut(&mut self.0);
        let text = held.text.take();
        held.value.get_or_init(|| read(text.as_deref().unwrap_or_default()));
        held.value.get_mut().expect("it was set just now")
    }
}

impl From<Value> for SharedValue {
    fn from(value: Value) -> Self {
        Self(Arc::new(Held { value: value.into(), ..Held::default() }))
    }
}

impl Default for SharedValue {
    fn default() -> Self {
        Value::Null.into()
    }
}

impl PartialEq for SharedValue {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl fmt::Display for SharedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

impl fmt::Debug for SharedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl Serialize for SharedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::serialize(&self.unpacked(), serializer)
    }
}

impl<'de> Deserialize<'de> for SharedValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_is_json_if_it_can_be() {
        assert_eq!(json!(["", "[1]", "[1"].map(SharedValue::from_text)), json!([null, [1], "[1"]));
    }

    #[test]
    fn a_change_reaches_only_its_own_holder() {
        let first = SharedValue::from_text(r#"{"token": "abc"}"#);
        let mut second = first.clone();
        second["token"] = "***".into();
        assert_eq!(json!([first, second]), json!([{"token": "abc"}, {"token": "***"}]));
    }

    #[test]
    fn a_large_value_stays_text_when_it_is_looked_at_once() {
        let value = json!(vec!["item"; LARGE_BYTES]);
        let copy = SharedValue::copy_of(&value);
        assert_eq!([&*copy.unpacked(), &copy.to_value(), &json!(copy)], [&value; 3]);
        assert_eq!(copy.start(7), json!(["item", "item"]));
        assert!(copy.packed().is_some());
    }
}
