//! What `init` and `doctor` say.

use std::path::PathBuf;

use crate::text::{BAD, GOOD, OPEN, STRONG, inert, lines, paint};

pub enum Mark {
    Fine,
    Doubtful,
    Broken,
}

pub fn finding(mark: Mark, subject: &str, message: &str) -> String {
    let mark = match mark {
        Mark::Fine => paint(GOOD, "ok  "),
        Mark::Doubtful => paint(OPEN, "note"),
        Mark::Broken => paint(BAD, "FIX "),
    };
    format!("{mark} {}: {}\n", paint(STRONG, subject), inert(message))
}

pub fn started(written: &[PathBuf], notes: &[String], next: &[String]) -> String {
    let mut shown: Vec<_> =
        written.iter().map(|path| format!("{} {}", paint(GOOD, "Wrote"), inert(path.display()))).collect();
    shown.extend(notes.iter().map(inert));
    shown.extend([String::new(), paint(STRONG, "Next")]);
    shown.extend(next.iter().zip(1..).map(|(step, number)| format!("  {number}. {}", inert(step))));
    lines(shown)
}
