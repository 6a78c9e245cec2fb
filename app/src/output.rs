//! Printing. Styles are dropped where there is no terminal. A failure to print never stops a run, which must go on to its
//! clean-up, and is reported when the command ends.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

static FAILURE: OnceLock<String> = OnceLock::new();

pub(crate) fn out(text: &str) {
    note(anstream::stdout().write_all(text.as_bytes()));
}

pub(crate) fn err(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

pub(crate) fn json(value: impl Display) {
    note(io::stdout().write_all(format!("{value}\n").as_bytes()));
}

/// A closed pipe is no failure: `head` has read all that it wants.
fn note(printed: io::Result<()>) {
    if let Some(cause) = printed.err().filter(|cause| cause.kind() != ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| format!("cannot write to standard output: {cause}"));
    }
}

/// Says why some of the output was lost, as on a full disk.
pub(crate) fn failure() -> Option<&'static String> {
    note(io::stdout().flush());
    FAILURE.get()
}
