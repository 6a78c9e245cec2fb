//! Small helpers for the names in a document.

use serde_json::Value;

/// The first of `name`, `name_2`, `name_3`… that is free.
pub(super) fn unique(name: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let mut candidates = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
    candidates.find(|candidate| is_free(candidate)).expect("the numbers do not end")
}

pub(super) fn members(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(name, member)| (name.as_str(), member))
}

pub(super) fn singular(word: &str) -> String {
    let endings = [
        ("ies", "y"),
        ("sses", "ss"),
        ("ches", "ch"),
        ("uses", "us"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("s", ""),
    ];
    let replaced = endings.iter().find_map(|(plural, one)| Some(format!("{}{one}", word.strip_suffix(plural)?)));
    replaced.unwrap_or_else(|| word.to_owned())
}
