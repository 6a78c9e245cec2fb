use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use skillflow_validator::Invalid;

use crate::text::{count, inert};

const SHOWN: usize = 100;

/// Each mistake with its source underlined.
pub fn diagnostics(invalid: &Invalid) -> String {
    let mut text = String::new();
    for one in invalid.diagnostics.iter().take(SHOWN) {
        let snippet = Snippet::source(&*one.source)
            .path(inert(&one.file))
            .annotation(AnnotationKind::Primary.span(one.span.clone()));
        let title = Level::ERROR.primary_title(inert(&one.message)).id(one.code.to_string());
        text += &Renderer::styled().render(&[title.element(snippet).element(Level::HELP.message(inert(&one.help)))]);
        text += "\n\n";
    }
    if invalid.diagnostics.len() > SHOWN {
        text += &format!(
            "and {}; `check --json` lists them all\n\n",
            count(invalid.diagnostics.len() - SHOWN, "more error")
        );
    }
    text
}
