//! Whether a message is the one that a step's `match` describes.

use serde_json::Value;
use skillflow_registry::plain;

/// A text matches a message that contains it. An object matches a message that has at least its fields and values.
pub(super) fn matches(pattern: &Value, message: &Value) -> bool {
    match pattern {
        Value::String(text) => leaves(message).iter().any(|leaf| leaf.contains(text)),
        _ => is_part_of(pattern, message),
    }
}

fn is_part_of(pattern: &Value, value: &Value) -> bool {
    match (pattern, value) {
        (Value::Object(wanted), Value::Object(fields)) => {
            wanted.iter().all(|(name, wanted)| fields.get(name).is_some_and(|field| is_part_of(wanted, field)))
        }
        (Value::Array(wanted), Value::Array(items)) => {
            wanted.is_empty() == items.is_empty()
                && wanted.iter().all(|wanted| items.iter().any(|item| is_part_of(wanted, item)))
        }
        // An event's id and a 64-bit integer in gRPC arrive as text, while the same id in a JSON response is a number.
        (Value::Number(number), Value::String(text)) | (Value::String(text), Value::Number(number)) => {
            number.to_string() == *text
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        _ => pattern == value,
    }
}

/// Whether a message that does not match has all the pattern's values, under other names or in other capitals. A
/// misspelt pattern would never match, and so "no such message came" would always pass.
pub(super) fn nearly_matches(pattern: &Value, message: &Value) -> bool {
    match pattern {
        Value::String(text) => leaves(message).iter().any(|leaf| leaf.to_lowercase().contains(&text.to_lowercase())),
        _ => is_nearly_part_of(pattern, Some(message), &leaves(message)),
    }
}

/// A field that the message has must agree but for its capitals. The value of a field that it lacks may be anywhere in it.
fn is_nearly_part_of(pattern: &Value, value: Option<&Value>, all: &[String]) -> bool {
    match (pattern, value) {
        (Value::Object(wanted), _) => {
            wanted.iter().all(|(name, wanted)| is_nearly_part_of(wanted, value.and_then(|own| own.get(name)), all))
        }
        (_, Some(value)) if !value.is_object() && !value.is_array() => {
            plain(pattern).eq_ignore_ascii_case(&plain(value))
        }
        _ => leaves(pattern)
            .iter()
            .all(|wanted| all.iter().any(|leaf| leaf.eq_ignore_ascii_case(wanted) || is_quoted_in(leaf, wanted))),
    }
}

/// JSON can also arrive inside a text, as it does in Socket.IO's `42["event", {…}]`.
fn is_quoted_in(text: &str, wanted: &str) -> bool {
    [format!("\"{wanted}\""), format!("\":{wanted}"), format!("\": {wanted}")].iter().any(|form| text.contains(form))
}

fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        scalar => vec![plain(scalar)],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_names_only_the_fields_that_matter() {
        let message = json!({"id": "7", "data": {"state": "PAID", "lines": [{"sku": 1}, {"sku": 2}]}});
        for pattern in [json!({"id": 7}), json!({"data": {"lines": [{"sku": 2}]}}), json!("PAI")] {
            assert!(matches(&pattern, &message), "{pattern}");
        }
        for pattern in
            [json!({"id": 70}), json!({"data": {"state": "PAI"}}), json!({"data": {"lines": []}}), json!("state")]
        {
            assert!(!matches(&pattern, &message), "{pattern}");
        }
    }

    #[test]
    fn a_misspelt_or_misplaced_field_nearly_matches() {
        let message = json!({"data": {"state": "PAID", "was": "NEW"}});
        for pattern in
            [json!({"data": {"status": "PAID"}}), json!({"state": "PAID"}), json!({"data": {"state": "paid"}})]
        {
            assert!(!matches(&pattern, &message) && nearly_matches(&pattern, &message), "{pattern}");
        }
        assert!(nearly_matches(&json!({"type": "error"}), &json!(r#"42["auth",{"type":"error"}]"#)));
        assert!(!nearly_matches(&json!({"data": {"state": "NEW"}}), &message));
    }
}
