//! OpenAPI's parameter styles: how a list or an object is spelt in a path, a query or a header.

use serde_json::Value;
use skillflow_registry::{path_value, percent_encode};

use super::placement::Given;

impl Given<'_> {
    fn style(&self) -> Option<&str> {
        self.shape.own_keyword("x-style")?.as_str()
    }

    pub(super) fn has_a_style(&self) -> bool {
        self.style().is_some() || self.shape.own_keyword("x-explode").is_some()
    }

    fn explodes(&self, by_default: bool) -> bool {
        self.shape.own_keyword("x-explode").and_then(Value::as_bool).unwrap_or(by_default)
    }

    /// The texts of the value, with an object's keys. Null has none.
    fn members(&self) -> Vec<(Option<&str>, String)> {
        match self.value {
            Value::Null => Vec::new(),
            whole if self.style() == Some("json") => {
                vec![(None, self.spellings.restore(&whole.to_string()).into_owned())]
            }
            Value::Array(items) => items.iter().map(|item| (None, self.plain(item))).collect(),
            Value::Object(fields) => {
                let repeated = fields.iter().flat_map(|(key, field)| {
                    let items = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
                    items.iter().filter(|item| !item.is_null()).map(|item| (Some(key.as_str()), self.plain(item)))
                });
                repeated.collect()
            }
            scalar => vec![(None, self.plain(scalar))],
        }
    }

    /// Exploded, an object's member is `key=value` and any other has `prefix` before it.
    fn pieces(&self, explode: bool, prefix: &str, encode: impl Fn(&str) -> String) -> Vec<String> {
        let piece = |(key, text): (Option<&str>, String)| match key {
            Some(key) => format!("{}{}{}", encode(key), if explode { '=' } else { ',' }, encode(&text)),
            None if explode => format!("{prefix}{}", encode(&text)),
            None => encode(&text),
        };
        self.members().into_iter().map(piece).collect()
    }

    fn delimiter(&self) -> &'static str {
        match self.style() {
            Some("spaceDelimited") => "%20",
            Some("pipeDelimited") => "%7C",
            Some("tabDelimited") => "%09",
            _ => ",",
        }
    }
}

pub(super) fn in_path(given: Given) -> Result<String, String> {
    let members = given.members();
    if members.is_empty() {
        return Err(format!("{{{}}} cannot be {}", given.name, given.value));
    }
    for text in members.iter().flat_map(|(key, text)| key.iter().copied().chain([text.as_str()])) {
        path_value(given.name, text)?;
    }
    let (explode, name) = (given.explodes(false), percent_encode(given.name));
    let joined = |prefix: &str, delimiter| given.pieces(explode, prefix, percent_encode).join(delimiter);
    Ok(match (given.style(), explode) {
        (Some("label"), _) => format!(".{}", joined("", if explode { "." } else { "," })),
        (Some("matrix"), true) => format!(";{}", joined(&format!("{name}="), ";")),
        (Some("matrix"), false) => format!(";{name}={}", joined("", ",")),
        _ => joined("", given.delimiter()),
    })
}

/// The `name=value` pairs of a query, a form or a cookie, encoded.
pub(super) fn in_query(given: Given) -> Vec<String> {
    if given.style() == Some("deepObject") {
        return bracketed(given);
    }
    let explode = given.explodes(matches!(given.style(), None | Some("form" | "cookie")));
    let prefix = format!("{}=", percent_encode(given.name));
    match given.pieces(explode, &prefix, percent_encode) {
        pieces if explode || given.value.is_null() => pieces,
        pieces if given.value.is_object() => vec![prefix + &pieces.join(",").replace(',', given.delimiter())],
        pieces => vec![prefix + &pieces.join(given.delimiter())],
    }
}

fn bracketed(given: Given) -> Vec<String> {
    let Given { name, value, .. } = given;
    let under =
        |key: &dyn ToString, value| bracketed(Given { name: &format!("{name}[{}]", key.to_string()), value, ..given });
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| under(&index, item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| under(key, field)).collect(),
        scalar => vec![format!("{}={}", percent_encode(name), percent_encode(&given.plain(scalar)))],
    }
}

pub(super) fn in_header(given: Given) -> Option<String> {
    (!given.value.is_null()).then(|| given.pieces(given.explodes(false), "", str::to_owned).join(","))
}
