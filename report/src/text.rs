use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const OPEN: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();

const LINE_CHARS: usize = 1_000;

/// Control characters, those that reorder a line, and those that XML cannot hold.
pub(crate) fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// The outcome's name as JSON events spell it.
pub(crate) fn name_of(outcome: skillflow_runner::Outcome) -> String {
    skillflow_registry::plain(&serde_json::json!(outcome))
}

/// Text from a plan or a service, on one line and unable to command the terminal.
pub fn inert(text: impl Display) -> String {
    let (text, mut line) = (text.to_string(), String::new());
    for (count, letter) in text.chars().enumerate() {
        match letter {
            _ if count == LINE_CHARS => return format!("{line}… ({} characters in all)", text.chars().count()),
            _ if is_unprintable(letter) => line.extend(letter.escape_default()),
            _ => line.push(letter),
        }
    }
    line
}

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", inert(text))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn lines(lines: Vec<String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

pub fn error(message: impl Display) -> String {
    format!("{}: {}\n", paint(BAD, "error"), inert(message))
}

pub fn warning(message: impl Display) -> String {
    format!("{}: {}\n", paint(OPEN, "warning"), inert(message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_service_cannot_command_the_terminal_or_reorder_a_line() {
        assert_eq!(inert("a\u{1b}[2J\n\u{202e}订单"), r"a\u{1b}[2J\n\u{202e}订单");
    }

    #[test]
    fn a_long_line_is_cut_and_says_how_long_it_was() {
        assert_eq!(inert("é".repeat(1_001)), "é".repeat(1_000) + "… (1001 characters in all)");
        assert_eq!(inert("é".repeat(1_000)).chars().count(), 1_000);
    }
}
