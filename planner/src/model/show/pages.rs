//! The page library as a model reads it.

use std::fmt::Write;

use skillflow_llm::Picture;
use skillflow_registry::page::{Control, Page};

use crate::secrets::Redacted;

const CONTROLS_SHOWN: usize = 120;
const OPTIONS_SHOWN: usize = 20;

pub(in crate::model) fn index_line(page: &Page) -> String {
    let aliases = if page.aliases.is_empty() { String::new() } else { format!(" ({})", page.aliases.join(", ")) };
    let login = if page.needs_login { ", needs a login" } else { "" };
    format!("{}{aliases} at {}{login}: {}\n", page.name, page.path, page.description)
}

pub(in crate::model) fn in_full(pages: &[&Page], secrets: &Redacted) -> String {
    let page = |page: &&Page| format!("\n## {}{}", index_line(page), controls(&page.controls, secrets));
    format!("{}{}", include_str!("../prompts/pages.md"), pages.iter().map(page).collect::<String>())
}

pub(in crate::model) fn controls(controls: &[Control], secrets: &Redacted) -> String {
    let mut text = String::new();
    for control in controls.iter().take(CONTROLS_SHOWN) {
        let options = &control.options[..control.options.len().min(OPTIONS_SHOWN)];
        let facts = [
            ("leads to", control.link.clone()),
            ("options", options.join(" | ")),
            ("also called", control.aliases.join(", ")),
            (
                "correct value",
                control.default.as_deref().map(|value| secrets.hidden(value).to_owned()).unwrap_or_default(),
            ),
            ("takes each value", if control.unique { "once".into() } else { String::new() }),
        ];
        let facts = facts.iter().filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| format!("; {name} {fact}"));
        let _ = writeln!(text, "- {}{}", control.locator(), facts.collect::<String>());
    }
    text
}

pub(in crate::model) fn screenshots(pages: &[&Page]) -> Vec<Picture> {
    let picture =
        |page: &&Page| Some(Picture { caption: format!("The page `{}`:", page.name), jpeg: page.screenshot.clone()? });
    pages.iter().filter_map(picture).collect()
}
