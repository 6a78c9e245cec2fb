//! The refusals that a step expects or retries on.

use std::time::Duration;

use serde_json::Value;
use skillflow_plan::keys_of;
use skillflow_registry::{NAMED_STATUSES, RetryRule, nearest, refusal_named};

use super::Checker;
use super::kind::Kind;
use super::object::Object;
use super::values::{Site, Want};
use crate::diagnostic::Place;
use crate::matrix::rows;
use crate::{Code, ExpectError, ExpectedRefusal, Retry, Status, Template};

const RETRY_WITHIN: Duration = Duration::from_secs(10);
const STATUS_HELP: &str = r#"write an HTTP status from 300 to 599, a class ("3xx", "4xx" or "5xx"), a list of these, or 200 with a GraphQL error's `message`"#;

impl<'a> Checker<'a> {
    pub(super) fn retry(&mut self, step: &Object<'a>, site: &mut Site<'a>) -> Option<Retry> {
        let retry = Object::open(
            step.get("retry")?,
            step.place("retry"),
            "`retry`",
            keys_of::<skillflow_plan::Retry>(),
            self.findings,
        )?;
        let within = retry.duration("within", self.findings).unwrap_or(RETRY_WITHIN);
        let on = retry.require("on", r#"{"status": 503}"#, self.findings)?;
        let on = Object::open(on, retry.place("on"), "`on`", keys_of::<skillflow_plan::Refusal>(), self.findings)?;
        Some(Retry { on: self.refusal(on, step, site)?, within })
    }

    pub(super) fn expect_error(&mut self, step: &Object<'a>, site: &mut Site<'a>) -> Option<ExpectError> {
        let (value, keys) = (step.get("expect_error")?, keys_of::<skillflow_plan::ExpectError>());
        let expected = Object::open(value, step.place("expect_error"), "`expect_error`", keys, self.findings)?;
        let optional = expected.flag("optional", self.findings);
        Some(ExpectError { refusal: self.refusal(expected, step, site)?, optional })
    }

    pub(super) fn tolerate(&mut self, step: &Object<'a>) -> Option<Status> {
        let status = self.status(step.get("tolerate")?, &step.place("tolerate"), false);
        status.iter().for_each(|status| self.check_status_names(status, step, &step.place("tolerate")));
        if let Some(other) = ["expect_error", "until"].into_iter().find(|key| step.get(key).is_some()) {
            let message = format!("`{other}` already says what a refusal means for this step");
            self.findings.add(Code::BadValue, &step.key("tolerate"), message, "keep one of the two");
        }
        status
    }

    fn refusal(&mut self, mut refusal: Object<'a>, step: &Object<'a>, site: &mut Site<'a>) -> Option<ExpectedRefusal> {
        self.fill_from_matrix(&mut refusal, &["status"]);
        let want = Want::new(Kind::named("string"), "message");
        let message = refusal.get("message").map(|message| self.value(message, &refusal.place("message"), &want, site));
        if refusal.get("message").is_some_and(|message| message == "") {
            let help = "write the text, or leave `message` out";
            self.findings.add(Code::AssertOnNothing, &refusal.place("message"), "every response contains \"\"", help);
        }
        let status = refusal.require("status", "404", self.findings)?;
        let status = self.status(status, &refusal.place("status"), message.is_some())?;
        self.check_status_names(&status, step, &refusal.place("status"));
        Some(ExpectedRefusal { status, message })
    }

    fn status(&mut self, written: &Value, place: &Place, has_message: bool) -> Option<Status> {
        let of_cell = self.as_cell(written);
        let Some(choices) = of_cell.as_ref().unwrap_or(written).as_array().filter(|list| !list.is_empty()) else {
            return self.status_or_class(written, place, has_message);
        };
        let choice = |(at, choice)| {
            let choice = self.pick_written(choice).map_or(choice, |(picked, _)| picked);
            self.status_or_class(choice, &place.join(at), has_message)
        };
        let choices: Vec<_> = choices.iter().enumerate().map(choice).collect();
        choices.into_iter().collect::<Option<_>>().map(Status::AnyOf)
    }

    fn status_or_class(&mut self, written: &Value, place: &Place, has_message: bool) -> Option<Status> {
        // GraphQL refuses with 200, so there only the message says anything.
        let refuses = |status: &u16| (300..600).contains(status) || (*status == 200 && has_message);
        let number = written.as_u64().or_else(|| self.as_cell(written)?.as_u64());
        let code = number.and_then(|number| u16::try_from(number).ok()).filter(refuses).map(Status::Code);
        let class = || Some(Status::Text(written.as_str()?.trim().to_lowercase())).filter(|one| one.class().is_some());
        let name = written.as_str().map(|text| text.trim().to_uppercase()).unwrap_or_default();
        let status = code.or_else(class).or_else(|| refusal_named(&name).map(|_| Status::Text(name.clone())));
        if status.is_none() {
            let near = nearest(&name, NAMED_STATUSES[1..].iter().map(|(own, _)| *own));
            let help = near.map_or(STATUS_HELP.into(), |near| format!("did you mean the gRPC status `{near}`?"));
            self.findings.add(Code::BadValue, place, "`status` cannot be this", help);
        }
        status
    }

    /// Only a skill whose protocol names its statuses can be refused with a name.
    fn check_status_names(&mut self, status: &Status, step: &Object<'a>, place: &Place) {
        let skill = step.get("skill").and_then(|name| self.validator.catalogue.spec(name.as_str()?));
        match (status, skill) {
            (Status::AnyOf(choices), _) => choices.iter().for_each(|one| self.check_status_names(one, step, place)),
            (Status::Text(name), Some(skill)) if !skill.abilities.names_statuses => {
                if let Some(code) = refusal_named(name) {
                    let message = format!("{name} is a gRPC status, and `{}` does not use gRPC", skill.name);
                    self.findings.add(Code::BadValue, place, message, format!("write an HTTP status, such as {code}"));
                }
            }
            _ => {}
        }
    }

    /// The cells of a table are all text, so there "404" and "[404, 410]" stand for a number and a list.
    fn as_cell(&self, written: &Value) -> Option<Value> {
        if self.documents.rows.is_empty() { None } else { rows::typed(written.as_str()?) }
    }
}

pub(super) fn by_rule(rule: &RetryRule) -> Retry {
    let message = rule.message.as_deref().map(|text| Template::Literal(text.into()));
    Retry {
        on: ExpectedRefusal { status: Status::Code(rule.status), message },
        within: rule.within.unwrap_or(RETRY_WITHIN),
    }
}
