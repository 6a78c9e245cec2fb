//! The fields that a schema declares and that a plan reads, as JSON Pointers with `*` for a list's items.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::{JsonType, Shape};
use skillflow_runner::AssertReport;

use crate::pattern;

const LEVELS: usize = 5;
const FIELDS: usize = 5_000;

pub(crate) struct Declared<'s> {
    /// Whether its members are listed too, which the limits may prevent.
    pub is_whole: bool,
    pub shape: Shape<'s>,
    pub required: bool,
}

impl Declared<'_> {
    /// The field's type as an outline names it. There, "null" matches any type.
    pub fn kind(&self) -> &'static str {
        match self.shape.types().into_iter().filter(|kind| *kind != JsonType::Null).collect::<Vec<_>>()[..] {
            [JsonType::Integer] => "number",
            [only] => only.name(),
            _ => "null",
        }
    }
}

pub(crate) fn declared(shape: Shape<'_>) -> BTreeMap<String, Declared<'_>> {
    let (mut all, mut open) =
        (BTreeMap::new(), VecDeque::from([(String::new(), Declared { shape, required: true, is_whole: false }, 0)]));
    while let Some((pointer, mut own, level)) = open.pop_front() {
        own.is_whole = level < LEVELS && all.len() + open.len() < FIELDS;
        if own.is_whole {
            let fields = own.shape.fields().into_iter().map(|field| (field.name, field.shape, field.required));
            let item = own.shape.keyword("items").and(own.shape.item()).map(|item| ("*", item, false));
            open.extend(fields.chain(item).map(|(name, shape, required)| {
                (format!("{pointer}/{name}"), Declared { shape, required, is_whole: false }, level + 1)
            }));
        }
        all.insert(pointer, own);
    }
    all
}

/// Turns a path such as `items[0].id` into the pointer `/items/*/id`.
pub(crate) fn pointer_of(path: &str) -> String {
    static SEGMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\[['"]([^'"]*)['"]\]|\[[^\]]*\]|([\w-]+)"#));
    let segment =
        |found: regex::Captures| format!("/{}", found.get(1).or(found.get(2)).map_or("*", |name| name.as_str()));
    SEGMENT.captures_iter(path).map(segment).collect()
}

/// The field of an output that an assert is about, down to where it differs.
pub(crate) fn asserted(assert: &AssertReport) -> Option<String> {
    let of_the_whole = assert.subject.strip_prefix("output").filter(|rest| rest.is_empty() || rest.starts_with('['));
    let field = of_the_whole.unwrap_or(&assert.subject);
    let within = assert.difference.as_ref().map_or("", |found| &found.path);
    (!assert.subject.starts_with("headers")).then(|| pointer_of(&format!("{field}{within}")))
}

/// What the references and expressions in `text` read of the output `name`.
pub(crate) fn pointers_read(text: &str, name: &str) -> Vec<String> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"([A-Za-z_]\w*)((?:\.\w+|\[[^\]]*\])+\(?)"));
    // In `order.items.size()`, the last name is a function and not a field.
    let field = |path: &str| match path.rsplit_once('.') {
        Some((field, _)) if path.ends_with('(') => pointer_of(field),
        _ => pointer_of(path),
    };
    PATH.captures_iter(text).filter(|found| &found[1] == name).map(|found| field(&found[2])).collect()
}

/// Turns a pointer back into a path as a plan writes it.
pub(crate) fn shown(pointer: &str) -> String {
    pointer.replace("/*", "[*]").trim_start_matches('/').replace('/', ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_a_pointer_and_back() {
        assert_eq!(pointer_of("items[0]['unit-price']"), "/items/*/unit-price");
        assert_eq!(shown("/items/*/id"), "items[*].id");
    }

    #[test]
    fn an_expression_reads_the_fields_of_one_output_and_not_its_functions() {
        let text = "order.items.size() == cart.count && order.total > 0";
        assert_eq!(pointers_read(text, "order"), ["/items", "/total"]);
    }
}
