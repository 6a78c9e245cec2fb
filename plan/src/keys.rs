//! The keys that each object of a plan may have, taken from its type.

use serde::de::value::Error;
use serde::de::{DeserializeOwned, Error as _, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

/// The keys of a struct such as [`Step`](crate::Step), as a plan writes them. Any other type has none.
pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    drop(T::deserialize(Listener(&mut keys)));
    keys
}

/// A derived `Deserialize` starts by telling its input which keys it takes. Listening to that costs far less than
/// building the JSON Schema.
struct Listener<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for Listener<'_> {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = keys;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there is no value to read"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use schemars::{JsonSchema, schema_for};

    use super::*;
    use crate::{Assert, ExpectError, Plan, Refusal, Retry, Step, Until};

    fn has_its_schemas_keys<T: DeserializeOwned + JsonSchema>() {
        let schema = schema_for!(T).to_value();
        assert_eq!(keys_of::<T>(), schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>());
    }

    #[test]
    fn the_keys_are_those_of_the_schema() {
        has_its_schemas_keys::<Plan>();
        has_its_schemas_keys::<Step>();
        has_its_schemas_keys::<Assert>();
        has_its_schemas_keys::<Until>();
        has_its_schemas_keys::<Retry>();
        has_its_schemas_keys::<Refusal>();
        has_its_schemas_keys::<ExpectError>();
    }
}
