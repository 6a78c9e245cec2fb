//! A value that a step takes from its reply.

use regex::Regex;

pub struct Capture {
    /// What references call it.
    pub name: String,
    /// At most one of `header` and `cookie` is set. With neither, the value is in the body.
    pub header: Option<String>,
    pub cookie: Option<String>,
    /// Picks the value out of that text.
    pub pattern: Option<Regex>,
}
