//! Reads a request's body from its text.

use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::formats::is_json;

use crate::address;
use crate::draft::{Body, Request};
use crate::term::Term;

/// How many fields are looked at to tell whether a text is a form.
const MOST_FORM_FIELDS: usize = 10_000;

impl Request {
    /// Reads the text as JSON or as a form, if the request's `Content-Type` says so and the text is that.
    pub fn set_text_body(&mut self, text: Term) {
        static LONG_NUMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[:,\[]\s*-?[0-9.]{20}").expect("a valid pattern"));
        let media_type = self.header("content-type").map(|own| own.in_environment(0));
        let media_type = media_type.as_ref().and_then(Term::as_str).unwrap_or_default().to_ascii_lowercase();
        let would_lose_digits = text.pieces().iter().filter_map(Term::as_str).any(|own| LONG_NUMBER.is_match(own));
        let is_a_form = media_type.starts_with("application/x-www-form-urlencoded")
            && text.split('&', MOST_FORM_FIELDS).iter().all(|pair| pair.split('=', 2).len() == 2);
        self.body = match () {
            _ if is_json(&media_type) && !would_lose_digits && text.clone().apply("is_json").is(true) => {
                Body::Json(text.apply("from_json"))
            }
            _ if is_a_form => Body::Form(address::pairs(&text)),
            _ => Body::Text(text),
        };
    }
}
