//! What a field's name and value say about it, and how a plan writes the way to it.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::Value;

/// The names under which an envelope holds the thing itself.
pub(crate) const ENVELOPES: [&str; 4] = ["data", "result", "item", "payload"];

/// The words of a name or a text, in lower case: `dueDate` has `due` and `date`.
pub(crate) fn words(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether the text has one of the `wanted` words, which are separated by spaces. A plural counts too.
pub(crate) fn has_word(text: &str, wanted: &str) -> bool {
    words(text).iter().any(|word| wanted.split(' ').any(|one| is_noun(word, one)))
}

pub(crate) fn is_noun(word: &str, noun: &str) -> bool {
    word.strip_prefix(noun).is_some_and(|rest| ["", "s", "es"].contains(&rest))
}

/// Whether a service makes the value up anew each time, as it does with ids, times and links.
pub(crate) fn is_generated(name: &str, value: &Value) -> bool {
    static TIME_OR_LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(\d{4}-\d\d-\d\d[T ]|\w+://)").expect("a valid pattern"));
    let last = words(name).pop().unwrap_or_default();
    has_word(
        &last,
        "id uuid guid number no index at time timestamp date created updated modified version revision etag sha hash url",
    ) || value.as_str().is_some_and(|text| TIME_OR_LINK.is_match(text))
}

/// Whether the service only wrote the value in its own way, as it may with a colour, a time or the case of a name.
pub(crate) fn is_respelt(sent: &Value, got: &Value) -> bool {
    let bare = |value: &Value| value.to_string().to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    match sent.as_f64().zip(got.as_f64()) {
        Some((sent, got)) => sent == got,
        None => bare(sent) == bare(got) || is_generated("", sent) && is_generated("", got),
    }
}

/// Whether the path leads to a field of the thing that a response is about, which may stand in an envelope.
pub(crate) fn is_of_the_thing_itself<Key: AsRef<str>>(path: &[Key]) -> bool {
    path.len() <= 1 || path.len() == 2 && ENVELOPES.contains(&path[0].as_ref())
}

pub(crate) fn is_a_state(name: &str) -> bool {
    has_word(&words(name).pop().unwrap_or_default(), "state status phase stage")
}

/// The path as a reference or an assert writes it, such as `.items[0].name`. The key `*` stands for every item.
pub(crate) fn written_path<Key: AsRef<str>>(path: &[Key]) -> String {
    let part = |key: &Key| match key.as_ref() {
        key if key == "*" || key.parse::<usize>().is_ok() => format!("[{key}]"),
        key if key.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && !key.starts_with(char::is_numeric) =>
        {
            format!(".{key}")
        }
        key => format!("[{}]", Value::from(key)),
    };
    path.iter().map(part).collect()
}

/// The path as an assert's `field`, or `None` for the whole output.
pub(crate) fn field_of<Key: AsRef<str>>(path: &[Key]) -> Option<String> {
    Some(written_path(path).trim_start_matches('.').to_owned()).filter(|field| !field.is_empty())
}

pub(crate) fn at<'v, Key: AsRef<str>>(value: &'v Value, path: &[Key]) -> Option<&'v Value> {
    path.iter().try_fold(value, |holder, key| match holder {
        Value::Array(items) => items.get(key.as_ref().parse::<usize>().ok()?),
        other => other.get(key.as_ref()),
    })
}

/// Every value that is not an object, with its path, down to `depth` objects. A list counts as one value.
pub(crate) fn leaves(value: &Value, depth: usize) -> Vec<(Vec<String>, &Value)> {
    match value {
        Value::Object(_) if depth == 0 => Vec::new(),
        Value::Object(members) => {
            let inner = |(name, member): (&String, _)| {
                let name = name.clone();
                leaves(member, depth - 1)
                    .into_iter()
                    .map(move |(path, leaf)| ([vec![name.clone()], path].concat(), leaf))
            };
            members.iter().flat_map(inner).collect()
        }
        leaf => vec![(Vec::new(), leaf)],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_word_matches_whole_and_in_the_plural() {
        assert!(has_word("listWebhooks", "hook webhook"));
        assert!(!has_word("payload", "pay"));
    }

    #[test]
    fn ids_times_and_links_count_as_generated() {
        assert!(is_generated("createdAt", &json!(1)) && is_generated("home", &json!("https://a.test")));
        assert!(!is_generated("id_card_name", &json!("Ada")));
    }

    #[test]
    fn another_spelling_is_the_same_value_and_another_number_is_not() {
        assert!(is_respelt(&json!("#AABBCC"), &json!("aabbcc")) && is_respelt(&json!(2), &json!(2.0)));
        assert!(!is_respelt(&json!(1.5), &json!(15)));
    }

    #[test]
    fn a_path_is_written_as_a_plan_reads_it() {
        assert_eq!(written_path(&["items", "0", "unit-price", "*"]), r#".items[0]["unit-price"][*]"#);
        assert_eq!(field_of::<&str>(&[]), None);
    }
}
