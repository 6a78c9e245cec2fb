//! A skill's values as the text of a path, a query, a header or a form.

use serde::Serialize;
use serde_json::Value;
use url::form_urlencoded;

use crate::Spellings;

/// The texts to send for a parameter. Null gives no text, and a list gives one for each item.
pub(crate) fn texts(name: &str, value: impl Serialize, spellings: &Spellings) -> Result<Vec<String>, String> {
    let items = match serde_json::to_value(value).map_err(|error| format!("`{name}` cannot be written: {error}"))? {
        Value::Array(items) => items,
        one => vec![one],
    };
    if items.iter().any(|item| item.is_array() || item.is_object()) {
        return Err(format!("`{name}` has fields of its own, which only a JSON body can hold"));
    }
    Ok(items.iter().filter(|item| !item.is_null()).map(|item| spellings.plain(item)).collect())
}

pub(crate) fn form(fields: impl Serialize, spellings: &Spellings) -> Result<String, String> {
    let fields: Vec<(String, Value)> = match serde_json::to_value(fields) {
        Ok(Value::Object(fields)) => fields.into_iter().collect(),
        other => other.and_then(serde_json::from_value).map_err(|_| "a form is a struct, a map or a list of pairs")?,
    };
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, value) in fields {
        form.extend_pairs(texts(&name, value, spellings)?.iter().map(|text| (&name, text)));
    }
    Ok(form.finish())
}
