//! What a step does with a refusal: try again, take it as the expected one, or go on polling.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use skillflow_registry::{Exchange, Reply, Shape, formats, is_secret_name, says_caller_is_unknown};
use skillflow_validator::{ExpectedRefusal, Of, Op, Retry, Step};

use super::{Next, Setting, StepRun, fail};
use crate::AssertReport;
use crate::asserts::refusal_met;

impl StepRun {
    /// Gives `None` where the plan says nothing of this refusal. If `lookup` is set, only `retry` applies to it.
    pub(super) fn refused(
        &mut self,
        (status, body, lookup): (u16, &str, bool),
        message: &str,
        exchanges: Vec<Arc<Exchange>>,
        at: &Setting,
    ) -> Option<Next> {
        let item = self.item().cloned();
        let name = exchanges.last().and_then(|last| last.response.as_ref()?.status_name.clone());
        let met = |refusal| refusal_met(refusal, (status, name.as_deref()), body, &at.bus.with_item(item.as_ref()));
        let expected = match &at.step.expect_error {
            Some(expected) if !lookup => Some((&expected.refusal, met(&expected.refusal))),
            _ => None,
        };
        // A refusal to retry on, such as a 429, is not the one that a bare "4xx" is about.
        let is_expected = expected.as_ref().is_some_and(|(refusal, verdict)| {
            verdict.is_ok() && (refusal.status.names(status) || refusal.message.is_some())
        });
        if let Some(retry) = at.step.retry.as_ref().filter(|retry| !is_expected && met(&retry.on).is_ok()) {
            return Some(self.retry(retry, message, &exchanges, at));
        }
        if lookup {
            return None;
        }
        if let Some((refusal, verdict)) = expected {
            let verdict = verdict.and_then(|()| {
                let stranger =
                    if refusal.message.is_none() { note_on_a_stranger(status, &exchanges, at) } else { None };
                let doubt = stranger.or_else(|| self.unrelated((status, body), refusal, exchanges.last(), at.step));
                doubt.map_or(Ok(()), |why| Err(why.into()))
            });
            let output = as_output(body, &exchanges);
            let mut report = AssertReport::of_refusal(at.case, &at.step.label, refusal);
            report.actual =
                Some(json!({"status": name.as_ref().map_or(json!(status), |name| json!(name)), "body": output}).into());
            if !self.keep_verdict(report.judged(verdict, &exchanges)) {
                return Some(fail("it was refused, but not as expected"));
            }
            return Some(self.accept(self.answer(output, exchanges, at), at));
        }
        if at.step.tolerate.as_ref().is_some_and(|tolerated| tolerated.is_met_by(status, name.as_deref())) {
            return Some(self.accept(self.answer(as_output(body, &exchanges), exchanges, at), at));
        }
        self.refused_while_polling((status, body), message, exchanges, at)
    }

    /// Gives `None` if the step has no `until`, or if its `until` cannot wait out this refusal.
    fn refused_while_polling(
        &mut self,
        (status, body): (u16, &str),
        message: &str,
        exchanges: Vec<Arc<Exchange>>,
        at: &Setting,
    ) -> Option<Next> {
        let until = at.step.until.as_ref()?;
        let stranger = note_on_a_stranger(status, &exchanges, at);
        if until.check.of == Of::Status && until.check.op == Op::Eq && stranger.is_none() {
            return Some(self.answered(as_output(body, &exchanges), exchanges, at));
        }
        // What is polled for may not exist yet.
        if status != 404 {
            return None;
        }
        let report = AssertReport::of_check(at.case, &at.step.label, &until.check);
        self.keep_verdict(report.judged(Err(stranger.as_deref().unwrap_or(message).into()), &exchanges));
        Some(self.poll_again(until.within, at))
    }

    /// Says why a refusal with the expected status may be about something else than the step tests, such as a login that
    /// did not hold. A step that expects a `message` has ruled that out.
    fn unrelated(
        &self,
        (status, body): (u16, &str),
        expected: &ExpectedRefusal,
        refused: Option<&Arc<Exchange>>,
        step: &Step,
    ) -> Option<String> {
        if expected.message.is_some() {
            return None;
        }
        let is_unimplemented =
            refused.and_then(|own| own.response.as_ref()?.status_name.as_deref()) == Some("UNIMPLEMENTED");
        if is_unimplemented && !expected.status.names(status) {
            return Some(
                "the server does not have this method; if that is what the step tests, expect UNIMPLEMENTED itself"
                    .into(),
            );
        }
        let acts_as_a_user = self.notes.was_logged_in || step.plan_identity.is_some();
        let has_no_credentials = self.sent.identity_headers.as_ref().is_some_and(Vec::is_empty)
            && step.headers.0.is_empty()
            && refused.is_some_and(|own| !own.headers.contains_key("cookie"));
        if has_no_credentials && matches!(status, 403 | 404) {
            let name = step.identity.as_deref().unwrap_or_default();
            return Some(format!(
                "`{name}` has no credentials and no cookie, so this {status} refuses a guest; give the step that signs in \
                \"as\": \"{name}\", or expect the text of the refusal with `message`"
            ));
        } else if acts_as_a_user && status == 403 && says_caller_is_unknown(body) {
            return Some("this 403 seems to say that the login is not accepted; if it is the refusal that is meant, expect its text with `message`".into());
        }
        // A service checks who calls before it checks the request.
        let is_a_credential = |input: &String| is_secret_name(input) || step.skill.spec().is_secret_input(input);
        let tests_the_request =
            (step.raw_body.is_some() || !step.invalid.is_empty()) && !step.invalid.iter().any(is_a_credential);
        let is_of_the_caller =
            tests_the_request && matches!(status, 401 | 403 | 429) || acts_as_a_user && status == 401;
        (is_of_the_caller && !expected.status.names(status)).then(|| {
            format!("a {status} refuses the caller before the request is examined; if that is what the step tests, expect {status} itself")
        })
    }

    fn retry(&mut self, retry: &Retry, message: &str, exchanges: &[Arc<Exchange>], at: &Setting) -> Next {
        if !at.step.skill.spec().idempotent && exchanges.iter().any(|one| one.may_have_had_effect()) {
            return fail(format!("{message}; it is not retried, because one of its writes may have been accepted"));
        }
        let since = *self.refused_since.get_or_insert(at.now);
        let asked = exchanges.last().and_then(|last| retry_after(last.response.as_ref()?, at));
        self.pause(since, retry.within, asked.unwrap_or_default(), at).unwrap_or_else(|| match asked {
            Some(wait) if !wait.is_zero() => {
                fail(format!("{message}, and its Retry-After of {} s is more than is left of `within`", wait.as_secs()))
            }
            _ => fail(format!("{message} until time ran out")),
        })
    }
}

/// Reads a refusal's body as JSON, or else in the format that its response names, or else as text.
fn as_output(body: &str, exchanges: &[Arc<Exchange>]) -> Value {
    let media_type = exchanges.last().and_then(|last| last.response.as_ref()?.headers.get("content-type"));
    let as_data = || formats::as_data(media_type?, body, Shape::ANY)?.ok();
    serde_json::from_str(body).ok().or_else(as_data).unwrap_or_else(|| Value::from(body))
}

/// Gives the message for a refusal that may not come from the API at all.
fn note_on_a_stranger(status: u16, exchanges: &[Arc<Exchange>], at: &Setting) -> Option<String> {
    is_from_a_stranger(exchanges.last()?, at).then(|| {
        format!(
            "this {status} is a general error page, as a proxy or a wrong `base_url` gives for any request; \
            if it is the API's own, expect its text with `message`"
        )
    })
}

/// Whether the refusal says only that no route matched. Some frameworks answer so for a missing thing too, so it counts as
/// the API's own once the same address or route has answered well in this case.
fn is_from_a_stranger(refused: &Exchange, at: &Setting) -> bool {
    let address = |exchange: &'_ Exchange| exchange.url.split('?').next().map(str::to_owned);
    let mut earlier = at.others.iter().flat_map(|run| &run.answers).flat_map(|answer| &answer.exchanges);
    refused.response.as_ref().is_some_and(Reply::is_for_no_route)
        && !earlier.any(|one| {
            one.response.as_ref().is_some_and(|reply| reply.status < 300)
                && (one.route == refused.route || address(one) == address(refused))
        })
}

/// `Retry-After` is a number of seconds or a date. A date counts from the server's own clock where the response gives that.
fn retry_after(reply: &Reply, at: &Setting) -> Option<Duration> {
    let value = reply.headers.get("retry-after")?.trim();
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let own_clock = || Some(SystemTime::from(chrono::DateTime::parse_from_rfc3339(&at.run.now).ok()?) + at.now);
    let now = reply.headers.get("date").and_then(|date| httpdate::parse_http_date(date).ok()).or_else(own_clock)?;
    httpdate::parse_http_date(value).ok()?.duration_since(now).ok()
}
