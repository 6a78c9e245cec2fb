//! What a refusal says, whichever framework words it.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::{Captures, Regex};
use serde_json::Value;
use skillflow_registry::plain;

use crate::names::words;
use crate::pattern;

const SAID_CHARS: usize = 2_000;
const LACKS: &str = r"(?i:required|missing|mandatory|(?:is )?not (?:present|provided)|is empty|(?:must|should|may|can) ?(?:not |'t )?be (?:provided|present|specified|defined|set|blank|empty|null)|必填|必传|缺少|缺失|不能为空)";
const STRANGE: &str = "(?i:unknown|unexpected|unrecogni|unpermitted|unsupported (?:query )?(?:param|field)|invalid (?:query )?(?:param|field|key)|not allowed|not permitted|should not exist|未知)";
const NAME: &str = r"[A-Za-z_](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?(?:\[[A-Za-z_]+\])?";
/// Words of a refusal that name nothing.
const PROSE: &str = "a an the is are was in field fields parameter parameters param property header query body request \
    value key argument for or and not now e.g i.e one of default have has be must to when if but by on with";
/// A name with one of these words belongs to the error itself, and not to the request.
const FAULTS: &str = "missing required mandatory invalid error err validation null blank empty unknown";

pub(crate) static WANTS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{LACKS}|{STRANGE}|(?i)expected|不支持")));
pub(crate) static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| pattern(STRANGE));
pub(crate) static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r#"[`'"\[]/?({NAME})[`'"\]]"#)));
/// Without quotes, a name stands out by its spelling, or beside a word for lacking.
static BARE: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        pattern(r"(?-u:\b)([A-Za-z][A-Za-z0-9]*(?:[_.-][A-Za-z0-9]+)+|[a-z]+[A-Z][A-Za-z0-9]*)"),
        pattern(&format!(r"({NAME})(?: (?:field|header|parameter))?:? ?(?:is |are )?(?:a |now )?{LACKS}")),
        pattern(&format!(
            r"(?:{LACKS}|(?i:renamed to|is now|use))(?:[ :：]*(?i:required|request|query|field|header|parameter|param|property|参数|字段))*[ :：]*(?-u:\b)({NAME})"
        )),
    ]
});
static INDEX: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w)\[([0-9]+)\]"));
/// Matches a field's name in plain words, as in "Seat number can't be blank".
static SPELT_OUT: LazyLock<Regex> = LazyLock::new(|| pattern("^([A-Z][a-z]+(?: [a-z]+){0,3}) (can't be blank)"));
static DEFAULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)(?:defaults?(?: value)?(?: is| to| was)?|默认值?[为是]?)[ :=：]*(?:[`'"]([^`'"]+)|([\w.-]*\w))"#)
});

fn member(name: &str, value: &Value) -> String {
    let text = said(value);
    let is_of = |list: &str| words(name).iter().all(|own| list.split(' ').any(|word| word == own));
    let is_the_errors_own =
        is_of("message msg error detail code status") || value.is_string() && is_of("error title reason description");
    match name {
        "input" | "url" | "timestamp" | "rejectedValue" => String::new(),
        "field" | "param" | "parameter" | "property" | "header" | "pointer" if value.is_string() => {
            format!("`{}`", text.trim_start_matches(['#', '/']).replace('/', "."))
        }
        "loc" | "path" if value.is_array() => match text.split_once(' ') {
            Some((place @ ("body" | "query" | "header"), field)) => {
                format!("in the {place}: `{}`", field.replace(' ', "."))
            }
            _ => format!("`{}`", text.replace(' ', ".")),
        },
        "default" | "default_value" | "defaultValue" => format!("(default: {text})"),
        "type" | "defaultMessage" => text,
        _ if is_the_errors_own || value.is_object() || value[0].is_object() => text,
        // A message may be under its field.
        _ if WANTS.is_match(&text) => format!("`{name}` {text}"),
        _ => text,
    }
}

/// The words of a refusal's body, with each field that it is about in backticks.
pub(crate) fn said(body: &Value) -> String {
    let parts: Vec<_> = match body {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(said).collect(),
        Value::Object(members) => members.iter().map(|(name, value)| member(name, value)).collect(),
        Value::String(text) => {
            let field = |found: &Captures| format!("`{}` {}", found[1].to_snake_case(), &found[2]);
            vec![SPELT_OUT.replace(&INDEX.replace_all(text, "$1.$2"), field).into_owned()]
        }
        scalar => vec![plain(scalar)],
    };
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ").chars().take(SAID_CHARS).collect()
}

fn defaults(said: &str) -> impl Iterator<Item = &str> {
    DEFAULT.captures_iter(said).filter_map(|found| found.get(1).or(found.get(2))).map(|value| value.as_str())
}

/// Of several wanted names, each has the default that comes between it and the next.
pub(crate) fn stated_default<'s>(said: &'s str, name: &str, wanted: &[&str]) -> Option<&'s str> {
    let rest =
        if wanted.len() == 1 && defaults(said).count() == 1 { said } else { &said[said.find(name)? + name.len()..] };
    let next = wanted.iter().filter(|other| **other != name).filter_map(|other| rest.find(other)).min();
    defaults(&rest[..next.unwrap_or(rest.len())]).next()
}

/// The names that the refusal asks for and that pass `is_new`.
pub(crate) fn wanted(said: &str, is_new: impl Fn(&str) -> bool) -> Vec<&str> {
    let is_a_name = |name: &&str| {
        !PROSE.split_whitespace().any(|word| word.eq_ignore_ascii_case(name))
            && !words(name).iter().any(|own| FAULTS.split_whitespace().any(|word| word == own))
            && (name.contains(char::is_lowercase) || name.starts_with("X-"))
            && defaults(said).all(|value| value != *name)
    };
    let by = |forms: &[Regex]| {
        let found = forms.iter().flat_map(|form| form.captures_iter(said)).filter_map(|found| found.get(1));
        let mut names: Vec<_> = found.map(|name| name.as_str()).filter(is_a_name).filter(|name| is_new(name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    };
    let names = Some(by(std::slice::from_ref(&QUOTED))).filter(|names| !names.is_empty()).unwrap_or_else(|| by(&*BARE));
    // "Request.Amount" beside "Amount" is the same field, after its type's name.
    let is_repeated = |name: &str| {
        name.starts_with(char::is_uppercase) && name.rsplit_once('.').is_some_and(|(_, own)| names.contains(&own))
    };
    names.iter().copied().filter(|name| !is_repeated(name)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_wanted_name_is_found_among_a_frameworks_words() {
        for (body, name) in [
            (
                json!({"detail": [{"type": "missing", "loc": ["body", "lines", 0, "sku"], "msg": "Field required"}]}),
                "lines.0.sku",
            ),
            (json!({"title": ["This field is required."]}), "title"),
            (json!({"statusCode": 400, "error": "Bad Request", "message": ["seatId should not be empty"]}), "seatId"),
            (json!({"error": "param is missing or the value is empty: seat"}), "seat"),
            (json!("Failed to deserialize the JSON body into the target type: missing field `seat` at line 1"), "seat"),
            (
                json!({"errors": [{"field": "seat", "defaultMessage": "must not be null", "objectName": "booking"}]}),
                "seat",
            ),
            (
                json!({"error": "Key: 'Booking.SeatNo' Error:Field validation for 'SeatNo' failed on the 'required' tag"}),
                "SeatNo",
            ),
            (
                json!({"code": "MissingApiVersion", "message": "The Api-Version header is required. Default: v2"}),
                "Api-Version",
            ),
            (json!({"errors": ["Seat number can't be blank"]}), "seat_number"),
            (json!({"message": "\"legs[0].seat\" is required"}), "legs.0.seat"),
            (json!({"title": "Missing parameter", "source": {"parameter": "filter[seat]"}}), "filter[seat]"),
            (json!({"code": 40001, "msg": "参数seatNo不能为空"}), "seatNo"),
        ] {
            assert_eq!(wanted(&said(&body), |_| true), [name], "{body}");
        }
    }
}
