//! What an export could not carry over.

/// What the export of one case lacks.
#[derive(Default)]
pub(super) struct Losses {
    pub checks: Vec<String>,
    pub notes: Vec<String>,
}

impl Losses {
    pub fn check(&mut self, what: &str, why: &str) {
        let line = format!("{what}, because {why}");
        self.checks.extend((!self.checks.contains(&line)).then_some(line));
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
