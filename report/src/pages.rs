//! Pages in the terminal: of the library, and of a case that failed.

use skillflow_registry::page::{Page, PageRequest, Snapshot};

use crate::detail::detail;
use crate::text::{STRONG, count, inert, paint};

const LINES_SHOWN: usize = 5;

pub fn page(page: &Page) -> String {
    let facts = format!("{}, {}: {}", page.path, count(page.controls.len(), "control"), page.description);
    format!("{} {}\n", paint(STRONG, &page.name), inert(facts))
}

/// The end of its console, and the requests that went wrong.
pub(crate) fn snapshot_lines(page: &Snapshot) -> Vec<String> {
    let went_wrong = |one: &&PageRequest| one.error.is_some() || one.status.is_none_or(|status| status >= 400);
    let answer = |one: &PageRequest| {
        one.status.map(|status| status.to_string()).or(one.error.clone()).unwrap_or("no answer".into())
    };
    let requests =
        page.requests.iter().filter(went_wrong).map(|one| format!("{} {}: {}", one.method, one.url, answer(one)));
    let last = |name, all: Vec<String>| {
        all.iter().skip(all.len().saturating_sub(LINES_SHOWN)).map(|line| detail(name, line)).collect()
    };
    let title = detail("page", format!("{} \"{}\"; --html shows its screenshot", page.url, page.title));
    [vec![title], last("console", page.console.clone()), last("request", requests.collect())].concat()
}
