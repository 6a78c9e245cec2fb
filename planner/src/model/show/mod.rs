//! What a model is shown of the project.

mod choice;
pub(super) mod examples;
pub(super) mod pages;
mod skills;

use std::fmt::Write;

use skillflow_validator::TYPED_SECRET;

pub(super) use self::choice::{Chosen, index, whole_catalogue};
use crate::Planner;

/// The identities, the variables' names and the testers' own words. No variable's value is shown.
pub(super) fn project(planner: &Planner) -> String {
    let mut text = identities(planner);
    let variables = &planner.validator.variables;
    // A typed secret belongs to the one sentence that it was typed in.
    let names: Vec<_> = variables
        .resolved()
        .keys()
        .chain(&variables.absent)
        .filter(|name| !name.starts_with(TYPED_SECRET))
        .cloned()
        .collect();
    if !names.is_empty() {
        let _ = writeln!(text, "Variables: {}", names.join(", "));
    }
    for words in planner.project.aliases().iter().filter(|words| words.len() > 1) {
        let _ = writeln!(text, "Testers say {} for \"{}\".", words[1..].join(", "), words[0]);
    }
    text
}

pub(super) fn identities(planner: &Planner) -> String {
    let mut text = String::new();
    for (service, names) in planner.validator.identities.iter().filter(|(_, names)| !names.is_empty()) {
        let _ = write!(
            text,
            "Identities of the service {service}: {}.",
            Vec::from_iter(names.keys().map(String::as_str)).join(", ")
        );
        let _ = match planner.project.default_identity(service) {
            Some(name) => writeln!(text, " A step that names none acts as {name}, who is the tester's \"I\"."),
            None => writeln!(text, " A step that names none uses the service's own credentials."),
        };
    }
    text
}

/// The start of a description, on one line.
fn shortened(text: &str, most_chars: usize) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
