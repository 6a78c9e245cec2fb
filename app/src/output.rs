//! Printing. Styles are dropped where there is no terminal, and a closed pipe is not an error: a run must go on to
//! its clean-up and its exit code.

use std::fmt::Display;
use std::io::Write;

pub(crate) fn out(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes());
}

pub(crate) fn err(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn json(value: impl Display) {
    let _ = std::io::stdout().write_all(format!("{value}\n").as_bytes());
}
