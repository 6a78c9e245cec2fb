//! A value that a step takes from its response.

use regex::Regex;
use skillflow_plan::ReplyPart;

pub struct Capture {
    /// The name by which references read the captured value.
    pub name: String,
    /// At most one of `header` and `cookie` is set. With neither, the value is in the body.
    pub header: Option<String>,
    pub cookie: Option<String>,
    /// Picks the value out of that text.
    pub pattern: Option<Regex>,
    /// Set where it takes a whole part of the response, and then the others are not.
    pub part: Option<ReplyPart>,
}

impl Capture {
    pub fn reads_the_text(&self) -> bool {
        self.header.is_none() && self.cookie.is_none() && self.part.is_none_or(|part| part == ReplyPart::Text)
    }
}
