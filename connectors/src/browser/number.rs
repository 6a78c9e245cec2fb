//! The number in a page's text.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let (sign, whole) = (r"(^[-−–] ?|(?-u:\B)[-−–])?", r"([1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)");
    Regex::new(&format!(r"^([^0-9]*?){sign}(\p{{Sc}} ?)?{whole}(\.[0-9]+)?(?:[^0-9A-Za-z][^0-9]*)?$"))
        .expect("a valid pattern")
});

/// The one number in a text such as "$1,299.00". A decimal comma makes two, and a sign that is in doubt makes none.
pub(super) fn number(text: &str) -> Option<Value> {
    let parts = NUMBER.captures(text)?;
    let [lead, sign, currency, whole, fraction] =
        [1, 2, 3, 4, 5].map(|at| parts.get(at).map_or("", |part| part.as_str()));
    let is_an_accountants = lead.ends_with('(') && !(currency.is_empty() && fraction.is_empty());
    if lead.trim_end().ends_with(['-', '−', '–']) || lead.ends_with('.') || is_an_accountants {
        return None;
    }
    let digits = format!("{}{}{fraction}", if sign.is_empty() { "" } else { "-" }, whole.replace(',', ""));
    Some(digits.parse::<i64>().map_or(json!(digits.parse::<f64>().ok()?), Value::from))
}
