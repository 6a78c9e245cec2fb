//! Asks a question at the terminal.

use std::io::{self, IsTerminal};

use skillflow_planner::Question;
use skillflow_report as report;

use crate::output;

pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// A choice by its number, the recommendation for an empty line, or free text. `None` when the input ends.
pub(crate) async fn ask(question: &Question) -> Option<String> {
    output::out(&report::question_with_numbers(question));
    let (sender, typed) = tokio::sync::oneshot::channel();
    let is_secret = question.is_secret;
    // Not one of tokio's threads, which it would wait for after Ctrl-C.
    std::thread::spawn(move || {
        sender.send(if is_secret { Some(rpassword::read_password()) } else { io::stdin().lines().next() })
    });
    let line = typed.await.ok()??.ok()?;
    Some(meant(line.trim(), &question.choices, question.recommended.as_deref()).to_owned())
}

/// The answer that a typed line stands for.
fn meant<'a>(line: &'a str, choices: &'a [String], recommended: Option<&'a str>) -> &'a str {
    if line.is_empty() {
        return recommended.unwrap_or(line);
    }
    // Where the choices are numbers themselves, a number is that value and not a position in the list.
    if choices.iter().any(|choice| choice == line) {
        return line;
    }
    let numbered = line.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?));
    numbered.map_or(line, String::as_str)
}
