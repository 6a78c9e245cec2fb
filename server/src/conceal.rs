//! Finds the secrets that are written out in a plan, and gives each a stand-in. It walks the JSON and not a `Plan`, so that
//! it also finds a secret in a part of a draft that does not fit the format.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use skillflow_plan::only_refers;
use skillflow_planner::STAND_IN;
use skillflow_registry::{Catalogue, MASK, Masker};

use crate::vault::Secrets;

/// The keys of a step or an assert whose values are names, whatever a password happens to be.
const NAMES: [&str; 11] =
    ["skill", "use", "id", "outputs_as", "after", "step", "field", "op", "of", "capture", "invalid"];

struct Concealer<'c> {
    secrets: &'c Secrets,
    masker: Masker,
    catalogue: &'c Catalogue,
}

pub(crate) fn conceal(plan: &mut Value, secrets: &Secrets, masker: Masker, catalogue: &Catalogue) {
    let mut concealer = Concealer { secrets, masker, catalogue };
    // The second pass finds the first one's secrets elsewhere, and the variables that feed them.
    for _ in 0..2 {
        secrets.teach(&mut concealer.masker);
        for (key, member) in plan.as_object_mut().into_iter().flatten() {
            match (key.as_str(), member) {
                ("plan" | "asserts" | "finally", Value::Array(items)) => {
                    items.iter_mut().for_each(|item| concealer.item(item))
                }
                (_, member) => concealer.value(member, false),
            }
        }
    }
}

/// The same for the text of a file that may not even be JSON. Its lines stay as they are, so that its errors keep their places.
pub(crate) fn conceal_text(text: &str, secrets: &Secrets, mut masker: Masker, catalogue: &Catalogue) -> String {
    let mut spans = match text.parse() {
        Ok(mut plan) => {
            conceal(&mut plan, secrets, masker.clone(), catalogue);
            secrets.teach(&mut masker);
            Vec::new()
        }
        Err(_) => possible_secrets(text, catalogue),
    };
    let found = masker.find(text).into_iter();
    spans.extend(Vec::from_iter(
        found.filter(|own| spans.iter().all(|other| own.end <= other.start || other.end <= own.start)),
    ));
    spans.sort_by_key(|span| std::cmp::Reverse(span.start));
    let mut concealed = text.to_owned();
    for span in spans {
        let (found, is_in_quotes) =
            (&text[span.clone()], text[..span.start].rsplit('\n').next().is_some_and(opens_a_text));
        let stand_in = match found.parse() {
            Ok(number @ Value::Number(_)) if !is_in_quotes => format!("\"{}\"", secrets.stand_in(number)),
            _ if found == MASK || only_refers(&found.into()) => continue,
            _ => secrets.stand_in(format!("\"{found}\"").parse().unwrap_or(found.into())),
        };
        concealed.replace_range(span, &stand_in);
    }
    concealed
}

fn opens_a_text(line: &str) -> bool {
    line.replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1
}

/// Without the document's structure, nobody can tell which variable feeds a password. So every value that could be one is
/// given: those of variables, rows and identities, expected values, and secret inputs.
fn possible_secrets(text: &str, catalogue: &Catalogue) -> Vec<Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?<text>(?:[^"\\\n]|\\.)*)"?(?<is_key>\s*:)?|(?<number>\b\d{4,}\b)"#).expect("a valid pattern")
    });
    let (mut spans, mut is_in_table, mut is_after_secret_key) = (Vec::new(), false, false);
    for token in TOKEN.captures_iter(text) {
        let Some(value) = token.name("text").or(token.name("number")).filter(|value| !value.is_empty()) else {
            continue;
        };
        match value.as_str() {
            _ if token.name("is_key").is_none() => {
                spans.extend((is_in_table || is_after_secret_key).then(|| value.range()))
            }
            "vars" | "matrix" | "identities" => is_in_table = true,
            "plan" | "asserts" | "finally" => (is_in_table, is_after_secret_key) = (false, false),
            key => is_after_secret_key = key == "expected" || catalogue.specs().any(|spec| spec.is_secret_input(key)),
        }
    }
    spans
}

impl Concealer<'_> {
    /// A step, an assert or an `until`.
    fn item(&mut self, item: &mut Value) {
        let spec = item["skill"].as_str().and_then(|skill| self.catalogue.spec(skill));
        let is_a_pair = item["inputs"].as_object().is_some_and(skillflow_registry::is_secret_pair);
        let is_secret_input =
            |name: &str| is_a_pair && name == "value" || spec.is_some_and(|spec| spec.is_secret_input(name));
        let mut path = item["field"].as_str().unwrap_or_default().split(['.', '[', ']', '"', '\'']);
        let expects_a_secret =
            path.any(|name| self.masker.is_secret_field(name)) && item["op"] != "type" && item["op"] != "length";
        let has_a_schema = item["op"] == "schema";
        for (key, member) in item.as_object_mut().into_iter().flatten() {
            match (key.as_str(), member) {
                (key, _) if NAMES.contains(&key) => {}
                ("expected", _) if has_a_schema => {}
                ("until", until) => self.item(until),
                ("steps" | "asserts" | "finally", Value::Array(items)) => {
                    items.iter_mut().for_each(|one| self.item(one))
                }
                ("sources", Value::Object(sources)) => {
                    sources
                        .values_mut()
                        .filter_map(|source| source.get_mut("quote"))
                        .for_each(|quote| self.value(quote, false));
                }
                ("inputs", Value::Object(inputs)) => {
                    for (name, input) in inputs {
                        self.value(input, is_secret_input(name) || self.masker.is_secret_field(name));
                    }
                }
                (key, member) => self.value(member, key == "expected" && expects_a_secret),
            }
        }
    }

    fn value(&mut self, value: &mut Value, is_secret: bool) {
        let shows_no_secret = !is_secret || only_refers(value);
        if is_secret && let Some(text) = value.as_str() {
            self.learn_variables(text);
        }
        match value {
            Value::String(text) if shows_no_secret || text.is_empty() || STAND_IN.is_match(text) => self.text(text),
            Value::String(_) | Value::Number(_) if is_secret => *value = self.secrets.stand_in(value.take()).into(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item, is_secret)),
            Value::Object(members) => {
                for (name, member) in members {
                    self.value(member, is_secret || self.masker.is_secret_field(name));
                }
            }
            _ => {}
        }
    }

    fn learn_variables(&mut self, text: &str) {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b(?:vars|matrix)(?:\.(\w+))+").expect("a valid pattern"));
        VARIABLE.captures_iter(text).for_each(|found| self.masker.add_field(&found[1]));
    }

    fn text(&self, text: &mut String) {
        for span in self.masker.find(text).into_iter().rev() {
            let found = &text[span.clone()];
            if found != MASK && !found.starts_with("${") && !STAND_IN.is_match(found) {
                let stand_in = self.secrets.stand_in(found.into());
                text.replace_range(span, &stand_in);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::vault::Vault;

    #[test]
    fn secrets_inside_a_group_are_concealed_and_names_there_are_not() {
        let original = json!({"plan": [{
            "repeat": 2,
            "steps": [{"skill": "login", "id": "first-secret", "inputs": {"password": "first-secret"}}],
            "asserts": [{"step": "login", "field": "token", "expected": "second-secret"}],
            "finally": [{"skill": "logout", "inputs": {"password": "third-secret"}}],
        }]});
        let (mut plan, secrets) = (original.clone(), Vault::default().of("a"));
        conceal(&mut plan, &secrets, Masker::default(), &Catalogue::default());
        assert_eq!(plan["plan"][0]["steps"][0]["id"], "first-secret");
        assert_eq!(plan.to_string().matches("-secret").count(), 1, "{plan}");
        assert_eq!(secrets.reveal_all(&plan).ok(), Some(original));
    }
}
