//! A request as a command for bash or zsh. Its secrets are masked, and must be put back.

use serde_json::Value;
use skillflow_registry::Exchange;

use crate::text::is_unprintable;

/// The command is empty for an exchange that is not plain HTTP.
pub fn curl(exchange: &Exchange) -> String {
    if exchange.protocol.is_some() {
        return String::new();
    }
    let mut words = match exchange.method.as_str() {
        "HEAD" => vec!["curl --head".to_owned()],
        method => vec![format!("curl -X {}", shell_quoted(method))],
    };
    words.push(format!("--globoff --url {}", shell_quoted(&exchange.url)));
    for (name, value) in &exchange.headers {
        // With a colon and no value, curl would leave the header out.
        words.push(format!(
            "-H {}",
            shell_quoted(&if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") })
        ));
    }
    let is_json = exchange.headers.get("content-type").is_some_and(|media_type| media_type.contains("json"));
    match &*exchange.body {
        Value::Null => {}
        Value::String(text) if !is_json => words.push(format!("--data-raw {}", shell_quoted(text))),
        json => words.push(format!("--data-raw {}", shell_quoted(&json.to_string()))),
    }
    words.join(" ")
}

/// One word on one line, whatever it holds.
pub fn shell_quoted(text: &str) -> String {
    if !text.contains(is_unprintable) {
        return ["'", &text.replace('\'', r"'\''"), "'"].concat();
    }
    let escaped = |letter: char| match is_unprintable(letter) || matches!(letter, '\'' | '\\' | '!') {
        true => letter.to_string().bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
        false => letter.to_string(),
    };
    format!("$'{}'", text.chars().map(escaped).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_word_cannot_end_its_quotes_or_its_line() {
        assert_eq!(shell_quoted("$(id) it's"), r"'$(id) it'\''s'");
        assert_eq!(shell_quoted("a\n'!"), r"$'a\x0a\x27\x21'");
    }

    #[test]
    fn an_empty_header_is_still_sent() {
        let headers = [("x-empty".to_owned(), String::new())].into_iter().collect();
        let exchange =
            Exchange { method: "HEAD".into(), url: "http://a.test/[1]".into(), headers, ..Exchange::default() };
        assert_eq!(curl(&exchange), "curl --head --globoff --url 'http://a.test/[1]' -H 'x-empty;'");
    }
}
