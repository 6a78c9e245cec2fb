//! A step's `capture`: the values that it takes from a header, a cookie or the text of its response.

use regex::Regex;
use serde_json::Value;
use skillflow_plan::keys_of;
use skillflow_registry::header_map;

use super::Checker;
use super::kind::Kind;
use super::names::Head;
use super::object::Object;
use crate::diagnostic::Place;
use crate::{Capture, Code, ReplyPart};

impl<'a> Checker<'a> {
    pub(super) fn captures(&mut self, head: &Head<'a>) -> Vec<Capture> {
        let entries = head.object.entries("capture", self.findings);
        let capture = |(name, written): (&'a String, _)| {
            self.capture(head, name, written, head.object.place("capture").join(name))
        };
        entries.into_iter().filter_map(capture).collect()
    }

    fn capture(&mut self, head: &Head<'a>, name: &str, written: &'a Value, place: Place) -> Option<Capture> {
        let capture = Object::open(written, place, "a capture", keys_of::<skillflow_plan::Capture>(), self.findings)?;
        let [header, cookie, regex] = ["header", "cookie", "regex"].map(|key| capture.text(key, self.findings));
        let pattern = regex.map(Regex::new).transpose();
        let part = match capture.get("of") {
            Some(_) => Some(part_named(capture.choice("of", &ReplyPart::ALL.map(ReplyPart::name), self.findings)?)?),
            None => None,
        };
        let (message, help) = match (header, cookie, pattern) {
            _ if part.is_some() && !head.skill?.sends_requests() => {
                (format!("`{}` sends no request, so it gets no response", head.label()), "read its output")
            }
            (None, None, Ok(None)) if part.is_some() => {
                return Some(Capture { name: name.to_owned(), header: None, cookie: None, pattern: None, part });
            }
            _ if part.is_some() => ("`of` takes a whole part of the response".into(), "remove the other keys"),
            (None, None, Ok(None)) | (Some(_), Some(_), _) => (
                "a capture takes its value from one place".into(),
                r#"write {"header": "ETag"}, {"cookie": "session"} or {"regex": "code=(\\w+)"}"#,
            ),
            (.., Err(_)) => (
                "`regex` is not a regular expression".into(),
                r"escape special characters with \\; there is no look-around",
            ),
            (Some(header), ..) if header_map(&[(header.into(), String::new())]).is_err() => {
                ("no header can have this name".into(), "write a name such as `ETag`")
            }
            _ if header.or(cookie).is_some() && !head.skill?.sends_requests() => (
                format!("`{}` sends no request, so it gets no header and no cookie", head.label()),
                "use `regex`, or read its output",
            ),
            (.., Ok(pattern)) => {
                if cookie.is_some() || header.is_some_and(|header| self.masker.is_secret_field(header)) {
                    self.masker.add_field(name);
                }
                let (header, cookie) = (header.map(str::to_lowercase), cookie.map(str::to_owned));
                return Some(Capture { name: name.to_owned(), header, cookie, pattern, part });
            }
        };
        self.findings.add(Code::BadValue, &capture.at, message, help);
        None
    }
}

fn part_named(name: &str) -> Option<ReplyPart> {
    ReplyPart::ALL.into_iter().find(|part| part.name() == name)
}

/// What is known of the value that the step captures as `name`.
pub(super) fn kind_of_capture<'a>(head: &Head<'a>, name: &str) -> Kind<'a> {
    let part = head.object.get("capture").and_then(|all| part_named(all[name]["of"].as_str()?));
    match part {
        Some(ReplyPart::Status) => Kind::named("integer"),
        Some(ReplyPart::DurationMs) => Kind::named("number"),
        Some(ReplyPart::Headers) => Kind::named("headers"),
        Some(ReplyPart::Text) | None => Kind::named("string"),
    }
}
