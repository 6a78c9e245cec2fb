//! The `headers` of a step or of an identity that the plan defines.

use serde_json::Value;
use skillflow_registry::{frames_a_request, header_map, plain};

use super::Checker;
use super::kind::Kind;
use super::names::Head;
use super::object::Object;
use super::values::{Site, Want};
use crate::diagnostic::Place;
use crate::{Code, Headers, Template};

impl<'a> Checker<'a> {
    /// Refuses the keys that only mean something for an HTTP request, if the step's skill sends none.
    pub(super) fn refuse_request_keys(&mut self, head: &Head<'a>) {
        let sends_none = |_: &&str| head.skill.is_some_and(|skill| !skill.sends_requests());
        for key in ["headers", "raw_body", "invalid"].into_iter().filter(|key| head.has(key)).filter(sends_none) {
            let message = format!("`{}` sends no HTTP request, so `{key}` would have no effect", head.label());
            self.findings.add(Code::BadValue, &head.object.key(key), message, "remove it");
        }
    }

    pub(super) fn headers(&mut self, owner: &Object<'a>, site: &mut Site<'a>) -> Headers {
        let mut headers = Headers::default();
        for (name, value) in owner.entries("headers", self.findings) {
            let place = owner.place("headers").join(name);
            let template = self.header_value(name, value, &place, site);
            let text = if let Template::Literal(value) = &template { plain(value) } else { String::new() };
            let message = match header_map(&[(name.clone(), text)]) {
                _ if frames_a_request(name) => Some(format!("`{name}` would decide where the request goes or ends")),
                _ if headers.0.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)) => {
                    Some(format!("the header `{name}` is given twice"))
                }
                parsed => parsed.err(),
            };
            message.into_iter().for_each(|message| self.findings.add(Code::BadValue, &place, message, "remove it"));
            headers.0.push((name.clone(), template));
        }
        headers
    }

    /// What is sent as a credential is a secret from the start, also in the output of the step that gives it.
    pub(super) fn header_value(&mut self, name: &str, value: &Value, place: &Place, site: &mut Site<'a>) -> Template {
        let is_named_so = ["-auth", "-session"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        let is_a_credential = is_named_so || self.masker.is_secret_field(name);
        site.secret = is_a_credential;
        let template = self.value(value, place, &Want::new(Kind::named("scalar"), name), site);
        if std::mem::take(&mut site.secret) {
            self.masker.add_field(name);
        }
        for part in template.computed_parts() {
            if is_a_credential
                && let Template::Reference { name, path } = part
                && !["run", crate::RANDOM, crate::ROUND].contains(&name.as_str())
            {
                self.masker.add_field(path.names().last().unwrap_or(name));
            }
        }
        template
    }
}
