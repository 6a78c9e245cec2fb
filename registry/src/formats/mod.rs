//! Responses in XML or as a form, read into JSON values so that paths and expressions work on them.

mod xml;

use serde_json::{Map, Value};

use crate::{JsonType, Shape};

pub(crate) const FORM: &str = "application/x-www-form-urlencoded";

fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// Web pages and pictures may be XML too, but they are not data.
pub fn is_xml(media_type: &str) -> bool {
    let essence = essence(media_type);
    (essence.ends_with("/xml") || essence.ends_with("+xml"))
        && !essence.contains("html")
        && !essence.starts_with("image/")
}

/// Whether a response of this type is read by [`as_data`].
pub fn is_data(media_type: &str) -> bool {
    is_xml(media_type) || essence(media_type) == FORM
}

/// Whether the text is XML or a form, as its media type says. Services also send JSON and plain text under those types.
pub fn holds_data(media_type: &str, text: &str) -> bool {
    if is_xml(media_type) {
        text.trim_start().starts_with('<')
    } else {
        essence(media_type) == FORM && text.contains('=') && !text.starts_with(['{', '['])
    }
}

/// Gives `None` if the text is neither XML nor a form. `shape` is what the skill declares: these formats have only text, and
/// cannot tell a list of one item from the item. The error says why the text cannot be read.
pub fn as_data(media_type: &str, text: &str, shape: Shape) -> Option<Result<Value, String>> {
    let read = || if is_xml(media_type) { xml::read(text) } else { Ok(read_form(text)) };
    holds_data(media_type, text).then(|| read().map(|value| as_declared(value, shape)))
}

fn read_form(text: &str) -> Value {
    let mut fields = Map::new();
    url::form_urlencoded::parse(text.trim().as_bytes()).for_each(|(name, value)| add(&mut fields, &name, value.into()));
    fields.into()
}

/// A name that comes again makes a list.
fn add(fields: &mut Map<String, Value>, name: &str, value: Value) {
    match fields.get_mut(name) {
        Some(Value::Array(items)) => items.push(value),
        Some(first) => *first = vec![first.take(), value].into(),
        None => drop(fields.insert(name.to_owned(), value)),
    }
}

fn as_declared(value: Value, shape: Shape) -> Value {
    let item = || shape.item().unwrap_or(Shape::ANY);
    match value {
        Value::Array(items) => items.into_iter().map(|one| as_declared(one, item())).collect(),
        only if shape.types().contains(&JsonType::Array) => vec![as_declared(
            only,
            Some(item()).filter(|own| !own.types().contains(&JsonType::Array)).unwrap_or(Shape::ANY),
        )]
        .into(),
        Value::Object(fields) => {
            let field = |(name, field): (String, Value)| {
                let field = as_declared(field, shape.member(&name).unwrap_or(Shape::ANY));
                (name, field)
            };
            fields.into_iter().map(field).collect()
        }
        Value::String(text) if !shape.may_be(JsonType::String) => match text.trim() {
            "" if shape.may_be(JsonType::Object) => Map::new().into(),
            bare => bare.parse().ok().filter(|own: &Value| own.is_number() || own.is_boolean()).unwrap_or(text.into()),
        },
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn xml(text: &str) -> Result<Value, String> {
        as_data("application/xml; charset=utf-8", text, Shape::ANY).unwrap()
    }

    #[test]
    fn xml_becomes_objects_lists_and_text() {
        let text = r#"<?xml version="1.0"?><s:Order xmlns:s="urn:shop" id="007">
            <tag>a &amp; b</tag><tag><![CDATA[<c>]]>&#33;</tag><note/><price unit="EUR">1.50</price>
            <items><item><sku>x</sku></item></items></s:Order>"#;
        let order = json!({"@id": "007", "tag": ["a & b", "<c>!"], "note": "", "price": {"@unit": "EUR", "#text": "1.50"}, "items": {"item": [{"sku": "x"}]}});
        assert_eq!(xml(text), Ok(json!({"Order": order})));
    }

    #[test]
    fn xml_that_is_broken_or_hostile_is_refused() {
        let entity = r#"<!DOCTYPE a [<!ENTITY x SYSTEM "file:///secret">]><a>&x;</a>"#;
        for text in ["<a><b></a>", "<a>", "<a/><b/>", entity, &"<a>".repeat(100_000)] {
            assert!(xml(text).is_err(), "{text:.40}");
        }
    }

    #[test]
    fn a_declared_shape_gives_numbers_and_lists() {
        let schema =
            json!({"properties": {"n": {"type": "integer"}, "tag": {"type": "array"}, "code": {"type": "string"}}});
        let read = as_data("application/x-www-form-urlencoded", "n=3&tag=a+b&code=007&x=1&x=2", Shape::new(&schema));
        assert_eq!(read, Some(Ok(json!({"n": 3, "tag": ["a b"], "code": "007", "x": ["1", "2"]}))));
    }
}
