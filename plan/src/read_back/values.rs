//! Values, references and expressions in words.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use skillflow_registry::{MASK, is_secret_name};

use super::ReadBack;
use crate::only_refers;

/// One token of an expression: a text, a name with the fields that it selects, or an operator.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(\.?[^\W\d]\w*)((?:\.\w+|\[-?\d+\])*)(\()?| (?:[=!<>]=|&&|\|\||[<>+-]) "#,
    )
    .expect("a valid pattern")
});
static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\$?)\$\{(\w+)([^}]*)\}").expect("a valid pattern"));

impl ReadBack<'_> {
    /// `name` is that of the input or field, by which a secret is known.
    pub(super) fn value(&self, name: &str, value: &Value) -> String {
        match value {
            _ if is_secret_name(name) && self.must_mask(value) => MASK.into(),
            Value::String(text) if reference(text).is_some() => self.text(text),
            Value::String(text) => Value::from(self.text(text)).to_string(),
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.value(name, item)).collect::<Vec<_>>().join(", "))
            }
            Value::Object(members) => match members.get("$expr").and_then(Value::as_str) {
                Some(source) => self.expression(source),
                None => {
                    let member = |(name, value): (&String, &Value)| format!("{name}: {}", self.value(name, value));
                    format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))
                }
            },
            scalar => scalar.to_string(),
        }
    }

    /// Whether a value in a secret's place must be hidden.
    pub(super) fn must_mask(&self, value: &Value) -> bool {
        self.masks_secrets && !value.is_boolean() && value != "" && !only_refers(value)
    }

    /// A text of the plan, with its references in words.
    pub(super) fn text(&self, text: &str) -> String {
        if let Some((name, path)) = reference(text) {
            return self.referenced(name, path).unwrap_or_else(|| text.to_owned());
        }
        let inside = |found: &Captures| match self.referenced(&found[2], &found[3]) {
            Some(words) if found[1].is_empty() => format!("<{}>", words.trim_matches(['<', '>'])),
            _ => found[0].to_owned(),
        };
        IN_TEXT.replace_all(text, inside).into_owned()
    }

    fn referenced(&self, name: &str, path: &str) -> Option<String> {
        let field = path.trim_start_matches('.');
        if let Some(position) = self.position_of_output(name) {
            let is_captured = self.numbered[position].2.capture.contains_key(name);
            return Some(self.part_of(
                &self.step_name(position),
                &if is_captured { format!("{name}{path}") } else { field.into() },
            ));
        }
        match name {
            "vars" => Some(self.say(format!("the variable {field}"), format!("变量 {field}"))),
            "run" if field == "id" => Some(self.say("<run id>", "<运行编号>").into()),
            "run" => Some(self.say("<start of the run>", "<运行开始时间>").into()),
            "random" => Some(self.say(format!("<random {field}>"), format!("<随机 {field}>"))),
            "matrix" => Some(format!("<{field}>")),
            "item" | "round" => Some(format!("<{name}{path}>")),
            _ => None,
        }
    }

    pub(super) fn part_of(&self, step: &str, field: &str) -> String {
        match field.strip_prefix("[*].") {
            _ if field.is_empty() => self.say(format!("the result of {step}"), format!("{step}的结果")),
            Some(each) => {
                self.say(format!("the list of every {each} in {step}"), format!("{step}中所有 {each} 的列表"))
            }
            None => self.say(format!("the {field} of {step}"), format!("{step}的 {field}")),
        }
    }

    pub(super) fn expression(&self, source: &str) -> String {
        let token = |found: &Captures| {
            let Some(name) = found.get(1) else { return self.operator(&found[0]).to_owned() };
            // In `list.all(`, the last name is a function and no field.
            let (path, call) = match found.get(3) {
                Some(_) => found[2].split_at(found[2].rfind('.').unwrap_or(0)),
                None => (&found[2], ""),
            };
            match self.referenced(name.as_str(), path) {
                Some(words) if found.get(3).is_none() => words,
                Some(words) if !call.is_empty() => format!("({words}){call}("),
                _ => found[0].to_owned(),
            }
        };
        TOKEN.replace_all(source, token).into_owned()
    }

    fn operator<'t>(&self, written: &'t str) -> &'t str {
        match written {
            " == " => self.say(" equals ", " 等于 "),
            " != " => self.say(" differs from ", " 不等于 "),
            " < " => self.say(" is less than ", " 小于 "),
            " <= " => self.say(" is at most ", " 不大于 "),
            " > " => self.say(" is more than ", " 大于 "),
            " >= " => self.say(" is at least ", " 不小于 "),
            " + " => self.say(" plus ", " 加 "),
            " - " => self.say(" minus ", " 减 "),
            " && " => self.say(" and ", " 且 "),
            " || " => self.say(" or ", " 或 "),
            other => other,
        }
    }
}

/// The name and the path of a text such as `$order.id`.
pub(super) fn reference(text: &str) -> Option<(&str, &str)> {
    let rest =
        text.strip_prefix('$').filter(|rest| rest.starts_with(|first: char| first.is_alphabetic() || first == '_'))?;
    let (name, path) = rest.split_at(rest.find(|letter| !is_name_letter(letter)).unwrap_or(rest.len()));
    (path.is_empty() || path.starts_with(['.', '['])).then_some((name, path))
}

/// The words of a text that could be the name of an output, because no dot comes before them.
pub(super) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_name_letter(letter) && letter != '.').filter_map(|chain| chain.split('.').next())
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// An abbreviation such as "API" keeps its capitals.
pub(super) fn uncapitalised(text: &str) -> String {
    let mut letters = text.chars();
    match letters.next() {
        Some(first) if !letters.as_str().starts_with(char::is_uppercase) => {
            first.to_lowercase().chain(letters).collect()
        }
        _ => text.to_owned(),
    }
}
