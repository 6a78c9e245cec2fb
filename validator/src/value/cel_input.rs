//! Gives an expression the parts of a value that it reads. CEL needs a copy of them, which takes much memory.

use std::collections::HashMap;
use std::sync::Arc;

use cel::Value as Cel;
use serde_json::Value;

use super::expression::EVERY_ITEM;
use crate::limits;

/// One place that an expression reads, from some value on.
#[derive(Clone, Copy)]
pub(super) struct Need<'e> {
    pub names: &'e [String],
    /// Whether it only counts the items there, or loops over them. What the loop reads of each item is another need.
    pub is_shallow: bool,
}

/// Counts the values that it copies.
#[derive(Default)]
pub(super) struct Copier {
    values: usize,
}

impl Copier {
    /// A field that nothing needs is left out, and such an item is null.
    pub fn copy(&mut self, value: &Value, needs: &[Need]) -> Result<Cel, String> {
        // A loop over an object goes through its keys, and may then look up any of them.
        let is_whole = |need: &Need| match need.names.first() {
            None => !need.is_shallow || !value.is_array(),
            Some(name) => (name == EVERY_ITEM) != value.is_array(),
        };
        match value {
            _ if needs.iter().any(is_whole) => self.copy_whole(value),
            Value::Array(items) => {
                let inner = within(needs, EVERY_ITEM);
                let copy = |item| if inner.is_empty() { Ok(Cel::Null) } else { self.copy(item, &inner) };
                Ok(Cel::List(Arc::new(items.iter().map(copy).collect::<Result<_, _>>()?)))
            }
            Value::Object(fields) => {
                let mut copied = HashMap::new();
                for (name, field) in fields {
                    let inner = within(needs, name);
                    if !inner.is_empty() {
                        copied.insert(name.clone(), self.copy(field, &inner)?);
                    }
                }
                self.count().map(|()| copied.into())
            }
            scalar => self.copy_whole(scalar),
        }
    }

    /// Through serde, positive integers would become `uint`, to which 1 cannot be added.
    fn copy_whole(&mut self, value: &Value) -> Result<Cel, String> {
        self.count()?;
        Ok(match value {
            Value::Null => Cel::Null,
            Value::Bool(flag) => Cel::Bool(*flag),
            Value::Number(number) => (number.as_i64().map(Cel::Int).or(number.as_u64().map(Cel::UInt)))
                .unwrap_or(Cel::Float(number.as_f64().unwrap_or(f64::NAN))),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => {
                Cel::List(Arc::new(items.iter().map(|item| self.copy_whole(item)).collect::<Result<_, _>>()?))
            }
            Value::Object(fields) => {
                let copy = |(name, field): (&String, _)| Ok((name.clone(), self.copy_whole(field)?));
                fields.iter().map(copy).collect::<Result<HashMap<_, _>, String>>()?.into()
            }
        })
    }

    fn count(&mut self) -> Result<(), String> {
        self.values += 1;
        if self.values > limits::EXPRESSION_VALUES {
            let limit = limits::EXPRESSION_VALUES;
            return Err(format!(
                "it reads more values than the limit of {limit}; check them with a `field` and an `op`"
            ));
        }
        Ok(())
    }
}

pub(super) fn to_cel(value: &Value) -> Result<Cel, String> {
    Copier::default().copy_whole(value)
}

/// The needs that go on through `name`.
fn within<'e>(needs: &[Need<'e>], name: &str) -> Vec<Need<'e>> {
    let rest = |need: &Need<'e>| match need.names {
        [first, names @ ..] if first == name => Some(Need { names, ..*need }),
        _ => None,
    };
    needs.iter().filter_map(rest).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Expression, Scope};

    struct Got(Value);

    impl Scope for Got {
        fn get(&self, _: &str) -> Result<&Value, String> {
            Ok(&self.0)
        }
    }

    #[test]
    fn an_expression_sees_all_that_it_reads() {
        let got = Got(
            json!({"items": [{"n": 2, "tags": ["a"]}, {"n": 1, "tags": []}], "by": {"x": 1, "y": 2}, "text": "ab"}),
        );
        for source in [
            "size(got.items) == 2 && got.items.size() == 2 && size(got.by) == 2 && size(got.text) == 2",
            "got.items.all(item, item.n > 0 && !has(item.m) && has(item.tags))",
            "got.items.map(item, size(item.tags)) == [1, 0]",
            "got.items.filter(item, item.n == 2)[0].tags == ['a']",
            "got.items.filter(item, item.n == 2).all(item, item.tags[0] == 'a')",
            "got.items.sortBy(item, item.n)[1].tags == ['a']",
            "got.items.exists(item, item.tags.exists(tag, tag == 'a'))",
            "got.items.exists(item, item['n'] == 1) && got.items[0].n == 2",
            "size(list.items) == 2 && 'text' in list && size(list) == 3",
            "got.by.all(key, got.by[key] > 0) && got.by.map(key, key) == ['x', 'y']",
            "got.items.all(item, size(item) == 2 && item.exists(key, key == 'tags'))",
        ] {
            assert_eq!(Expression::parse(source).unwrap().evaluate(&got), Ok(json!(true)), "{source}");
        }
    }

    #[test]
    fn only_what_is_read_counts_towards_the_limit() {
        let got = Got(json!({"items": vec![0; limits::EXPRESSION_VALUES]}));
        let evaluate = |source| Expression::parse(source).unwrap().evaluate(&got);
        assert_eq!(evaluate("size(got.items)"), Ok(json!(limits::EXPRESSION_VALUES)));
        assert!(evaluate("got.items == [0]").is_err_and(|cause| cause.contains("more values than the limit")));
    }
}
