//! Writes new JSON values in the manner of the file that they go into.

use serde_json::Value;

pub(super) struct Layout<'t> {
    newline: &'t str,
    /// One level of indentation.
    level: &'t str,
    /// What follows a colon, and a comma within a line.
    pub space: &'t str,
    /// What stands inside the braces of an object on one line.
    padding: &'t str,
}

#[derive(Clone, Copy)]
pub(super) enum Spread<'t> {
    OneLine,
    /// Each member takes a line. `indent` is that of the line on which the value starts.
    Lines {
        indent: &'t str,
    },
}

impl Default for Layout<'_> {
    fn default() -> Self {
        Self { newline: "\n", level: "  ", space: " ", padding: "" }
    }
}

impl<'t> Layout<'t> {
    pub fn of(text: &'t str) -> Self {
        Self {
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            level: text.lines().skip(1).map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  "),
            space: if text.contains("\": ") { " " } else { "" },
            padding: if text.contains("{ \"") { " " } else { "" },
        }
    }

    pub fn write(&self, value: &Value, spread: Spread) -> String {
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Array(items) if !items.is_empty() => ('[', ']', items.iter().map(|item| (None, item)).collect()),
            Value::Object(fields) if !fields.is_empty() => {
                ('{', '}', fields.iter().map(|(key, field)| (Some(key.as_str()), field)).collect())
            }
            _ => return value.to_string(),
        };
        let joined = |spread: Spread, separator: &str| {
            members.iter().map(|(key, member)| self.member(*key, member, spread)).collect::<Vec<_>>().join(separator)
        };
        let Self { newline, level, space, .. } = self;
        match spread {
            // Each source takes one line, so that the steps stay easy to read.
            Spread::Lines { indent } if !is_source(value) => {
                let inner = format!("{indent}{level}");
                let members = joined(Spread::Lines { indent: &inner }, &format!(",{newline}{inner}"));
                format!("{open}{newline}{inner}{members}{newline}{indent}{close}")
            }
            _ => {
                let padding = if value.is_object() { self.padding } else { "" };
                format!("{open}{padding}{}{padding}{close}", joined(Spread::OneLine, &format!(",{space}")))
            }
        }
    }

    /// What separates an item from the one before, when it goes on a new line under a line with this `indent`.
    pub fn line_break(&self, indent: &str) -> String {
        format!(",{}{indent}{}", self.newline, self.level)
    }

    /// An item of a list, or a key with its value.
    pub fn member(&self, key: Option<&str>, value: &Value, spread: Spread) -> String {
        let value = self.write(value, spread);
        match key {
            Some(key) => format!("{}:{}{value}", Value::from(key), self.space),
            None => value,
        }
    }
}

pub(super) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn is_source(value: &Value) -> bool {
    value["source"].is_string() && value["reason"].is_string()
}
