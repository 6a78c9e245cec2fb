//! `pm.response`, and the assertions that Postman adds to Chai for it.

use skillflow_plan::{Capture, ReplyPart};

use super::Script;
use super::calls::argument;
use super::chai::json_at;
use super::value::{Assertion, Data, Js};
use crate::term::{Kind, Term};

pub(super) fn part(step: usize, part: ReplyPart) -> Term {
    Term::leaf(Kind::Reply(step, part))
}

fn is_between(step: usize, first: u16, last: u16) -> Term {
    Term::status(step).operate(">=", first).and(Term::status(step).operate("<=", last))
}

impl Script<'_> {
    pub(super) fn header(&mut self, step: usize, name: &Js) -> Data {
        let name = self
            .known_text(name)
            .map_or(Term::unknown("the name of its header is not known"), |own| own.to_lowercase().into());
        Data { value: part(step, ReplyPart::Headers), defined: true.into() }.member(name)
    }

    pub(super) fn cookie(&mut self, step: usize, name: &Js) -> Term {
        let capture = |name| Term::leaf(Kind::Captured(step, Capture { cookie: Some(name), ..Capture::default() }));
        self.known_text(name).map_or(Term::unknown("the name of its cookie is not known"), capture)
    }

    pub(super) fn parse_json(&mut self, text: Term) -> Js {
        self.require(text.clone().apply("is_json"));
        // A schema or a list in a variable is taken as it is now, so that a script can go through it.
        let is_structured = |own: &Term| own.as_str().is_some_and(|own| own.trim_start().starts_with(['{', '[']));
        let is_plain = !text.any(
            &|own| matches!(own.kind(), Kind::Variable(variable) if variable.is_secret || variable.values.len() > 1),
        );
        let known = Some(text.in_environment(0)).filter(|own| is_plain && is_structured(own));
        self.unpacked(known.unwrap_or(text).apply("from_json"))
    }

    pub(super) fn response_member(&mut self, step: usize, path: &str, name: &str) -> Js {
        match (path, name) {
            ("" | "responseCode", "code") => Term::status(step).into(),
            ("", "status") | ("responseCode", "name") => Term::reason_phrase(step).into(),
            ("", "responseTime") => part(step, ReplyPart::DurationMs).into(),
            ("", "to") => self.expect(Js::Response(step, "".into())),
            ("", _) => Js::Response(step, name.into()),
            ("responseHeaders", _) => Js::Data(self.header(step, &Term::from(name).into())),
            _ => Js::Response(step, format!("{path}.{name}").into()),
        }
    }

    pub(super) fn response_call(&mut self, step: usize, path: &str, name: &str, arguments: &[Js]) -> Js {
        match (path, name, arguments) {
            ("", "json", []) => self.parse_json(part(step, ReplyPart::Text)),
            ("", "text", []) | ("stream", "toString", []) => part(step, ReplyPart::Text).into(),
            ("", "reason", []) => Term::reason_phrase(step).into(),
            ("", "then", [function, ..]) => self.call(function, vec![Js::Response(step, "".into())]),
            ("headers", "get", [name]) => Js::Data(self.header(step, name)),
            ("headers", "has", [name]) | ("responseHeaders", "hasOwnProperty", [name]) => {
                self.header(step, name).defined.into()
            }
            ("headers", "has", [name, value]) => self.header(step, name).equals(&self.data(value)).into(),
            _ => self.opaque(name, arguments),
        }
    }

    /// Translates an assertion that is a property, such as `pm.response.to.be.success`.
    pub(super) fn response_property(&mut self, step: usize, name: &str) -> Option<Term> {
        let codes = [
            ("ok", 200),
            ("accepted", 202),
            ("withoutContent", 204),
            ("badRequest", 400),
            ("unauthorized", 401),
            ("unauthorised", 401),
            ("forbidden", 403),
            ("notFound", 404),
            ("notAcceptable", 406),
            ("rateLimited", 429),
        ];
        Some(match name {
            "info" => is_between(step, 100, 199),
            "success" => is_between(step, 200, 299),
            "redirection" => is_between(step, 300, 399),
            "clientError" => is_between(step, 400, 499),
            "serverError" => is_between(step, 500, 599),
            "error" => is_between(step, 400, 599),
            "json" => part(step, ReplyPart::Text).apply("is_json"),
            "withBody" => part(step, ReplyPart::Text).same("").not(),
            _ => Term::status(step).same(codes.into_iter().find(|(own, _)| *own == name)?.1),
        })
    }

    /// Translates an assertion that is a call, such as `pm.response.to.have.status(200)`.
    pub(super) fn response_assertion(&mut self, step: usize, assertion: &Assertion, name: &str, arguments: &[Js]) {
        let (first, text) = (argument(arguments, 0), part(step, ReplyPart::Text));
        let is_json = text.clone().apply("is_json");
        let condition = match (name, arguments) {
            ("status" | "statusCode" | "statusReason", [_, ..]) => match self.term(&first) {
                own if own.known_type() == Some("string") && name != "statusCode" => {
                    Term::reason_phrase(step).same(own)
                }
                own if name == "statusCode" => Term::status(step).same(own.apply("to_number")),
                own => Term::status(step).same(own),
            },
            ("header", [_]) => self.header(step, &first).defined,
            // With `not`, Postman wants the header to be absent, and then fails to read its value.
            ("header", [_, value]) if !assertion.is_negated => self.header(step, &first).equals(&self.data(value)),
            ("body", []) => text.same("").not(),
            ("body", [Js::Regex(..)]) => self.matches(text, &first),
            ("body", [Js::Object(_)]) => is_json.and(Term::output(step).same(self.term(&first))),
            ("body", [_]) => text.same(self.term(&first)),
            ("jsonBody", []) => is_json,
            ("jsonBody", [path, rest @ ..])
                if let Some(path) = self.term(path).as_str()
                    && (rest.is_empty() || !assertion.is_negated) =>
            {
                let found = json_at(Term::output(step), path);
                is_json
                    .and(found.defined.clone())
                    .and(rest.first().map_or(true.into(), |value| found.equals(&self.data(value))))
            }
            ("jsonSchema", [_]) => {
                let (body, schema) = (self.parse_json(text), self.term(&first));
                self.fits(&body, &schema, true)
            }
            _ => Term::unknown(format!("this use of `{name}` on a response is not translated")),
        };
        self.conclude(assertion, condition);
    }
}
