//! What the reader of one file has found so far.

use crate::case::{Case, Problem};

#[derive(Default)]
pub(super) struct Found {
    pub cases: Vec<Case>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
}

impl Found {
    pub fn problem(&mut self, place: String, case: Option<String>, message: String) {
        self.problems.push(Problem {
            file: String::new(),
            place: Some(place),
            case: case.filter(|id| !id.is_empty()),
            message,
        });
    }
}
