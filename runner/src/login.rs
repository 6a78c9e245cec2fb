//! An identity that logs in by calling a skill or a sub-plan. The login is a small plan of its own, with cookies of its own.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use http::HeaderName;
use serde_json::{Map, Value};
use skillflow_registry::{
    Context, Credentials, Error, ErrorKind, Exchange, Grant, MASK, Masker, Result, Skill, SkillSpec, foreign,
    header_map, is_secret_name, plain, stated_lifetime,
};
use skillflow_validator::{Headers, Scope, Template, ValidPlan};
use tokio_util::sync::CancellationToken;

use crate::suite::new_run;
use crate::{Event, Outcome, RunOptions, Scheduler, driver};

/// The `outputs_as` of the login's step, and what the identity's settings read.
pub const LOGIN: &str = "login";
/// How much of a refusal's body its message quotes.
const REASON_CHARS: usize = 200;

pub struct Login {
    pub plan: ValidPlan,
    /// The identity's headers and query parameters that read the login's output.
    pub headers: Headers,
    pub query: Headers,
}

struct Values(Map<String, Value>);

impl Scope for Values {
    fn get(&self, name: &str) -> Result<&Value, String> {
        self.0.get(name).ok_or_else(|| format!("there is no `{name}`"))
    }
}

#[async_trait]
impl Credentials for Login {
    fn headers(&self) -> Vec<HeaderName> {
        self.headers.0.iter().filter_map(|(name, _)| name.parse().ok()).collect()
    }

    fn runs_steps(&self) -> bool {
        true
    }

    fn is_obtained_by(&self, skill: &SkillSpec) -> bool {
        let steps = &self.plan.steps;
        let is_it = |own: &SkillSpec| own.name == skill.name && own.service == skill.service;
        // A general skill, such as one that posts any RPC call, may log in too. Its other calls need the credentials.
        let takes_a_secret = || skill.inputs().iter().any(|input| input.is_secret() || is_secret_name(input.name));
        let is_for_logins =
            |own: &dyn Skill| own.logs_in() || steps.len() == 1 && (own.is_for_a_token() || takes_a_secret());
        steps.iter().any(|step| is_it(step.skill.spec()) && is_for_logins(&*step.skill))
    }

    fn secrets_in(&self, output: &Value) -> Vec<(Option<String>, String)> {
        let values = Values(Map::from_iter([(LOGIN.into(), output.clone())]));
        let in_output = self.computed_parts().filter_map(|part| Some((None, plain(&part.resolve(&values).ok()?))));
        let headers = self.plan.steps.iter().flat_map(|step| &step.captures).filter_map(|own| own.header.clone());
        in_output.chain(headers.map(|name| (Some(name), String::new()))).collect()
    }

    async fn obtain(&self, cx: &Context) -> Result<Grant> {
        let mut scheduler = Scheduler::new(self.plan.clone(), new_run(0, RunOptions::default()));
        let (session, exchanges) = (cx.session_for_login(scheduler.vars()), Mutex::new(Vec::new()));
        let keep = |event| {
            if let Event::StepFinished(step) = event {
                exchanges
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .extend(step.exchanges.iter().map(|one| Exchange::clone(one)));
            }
        };
        let report =
            driver::drive(&self.plan, &mut scheduler, &session, |_, _| {}, None, &CancellationToken::new(), &keep)
                .await;
        let mut exchanges = exchanges.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut grant = Grant::default();
        let has_cookies = grant.keep_cookies_of(&session);
        let failure = match (report.outcome, exchanges.last()) {
            (Outcome::Passed, Some(last)) if is_the_form_again(last) => {
                Some("it led back to the sign-in form".to_owned())
            }
            (Outcome::Passed, _) => self.fill(&mut grant, &scheduler, has_cookies).err(),
            _ => report.cause,
        };
        let error = failure.map(|cause| {
            let reply = exchanges.last().map(|last| last.response.as_ref());
            let may_pass = matches!(report.outcome, Outcome::Unreachable | Outcome::Unknown)
                || reply.is_some_and(|reply| reply.is_none_or(|reply| matches!(reply.status, 429 | 500..)));
            let said =
                reply.flatten().filter(|reply| reply.status >= 400 && !reply.body.is_null() && !reply.is_a_web_page());
            let said = said.map(|reply| format!(": {:.REASON_CHARS$}", plain(&reply.body))).unwrap_or_default();
            let name = cx.identity_name().map_or("", String::as_str);
            let message = format!("`{name}` could not log in: {}{said}", cause.trim_start_matches("login: "));
            Error::new(if may_pass { ErrorKind::Unreachable } else { ErrorKind::LoginRefused }, message)
        });
        if error.is_some() {
            // A response that was accepted may hold a live token, under a name that nothing knows to be secret.
            let accepted = exchanges
                .iter_mut()
                .filter_map(|one| one.response.as_mut())
                .filter(|reply| reply.status < 400 && !reply.is_a_web_page());
            for reply in accepted {
                Masker::mask_all(&mut reply.body);
                reply
                    .headers
                    .iter_mut()
                    .filter(|(name, _)| !name.starts_with("content-"))
                    .for_each(|(_, value)| *value = MASK.into());
            }
        }
        cx.record_lookups(exchanges);
        error.map_or(Ok(grant), Err)
    }
}

impl Login {
    /// The references in the identity's headers and parameters.
    fn computed_parts(&self) -> impl Iterator<Item = &Template> {
        self.headers.0.iter().chain(&self.query.0).flat_map(|(_, value)| value.computed_parts())
    }

    /// Works the identity's headers and parameters out from what the login gave.
    fn fill(&self, grant: &mut Grant, ended: &Scheduler, has_cookies: bool) -> Result<(), String> {
        let mut login = ended.value(LOGIN).unwrap_or_default();
        for capture in self.plan.steps.iter().filter(|step| step.home == 0).flat_map(|step| &step.captures) {
            if !login.is_object() {
                login = Map::new().into();
            }
            login[&capture.name] = ended.value(&capture.name).unwrap_or_default();
        }
        if let Some(sign) =
            sign_of_refusal(&ended.shown(LOGIN).and_then(|masked| masked.parse().ok()).unwrap_or_default())
        {
            return Err(format!("its response has {sign:.REASON_CHARS$}"));
        }
        grant.lifetime = stated_lifetime(&login).filter(|life| !life.is_zero());
        let values = Values(Map::from_iter([(LOGIN.into(), login), ("vars".into(), ended.vars().into())]));
        for part in self.computed_parts() {
            let value = Some(part.resolve(&values)?).filter(|value| !value.is_null() && *value != "");
            grant.secrets.push(plain(&value.ok_or_else(|| format!("`{part}` is empty"))?));
        }
        (grant.headers, grant.query) = (header_map(&self.headers.resolve(&values)?)?, self.query.resolve(&values)?);
        grant.resends_writes = true;
        match has_cookies || !grant.secrets.is_empty() {
            true => Ok(()),
            false => {
                Err(r#"it set no cookie, and no header reads its output; add one such as bearer = "${login.token}""#
                    .into())
            }
        }
    }
}

/// Some services answer a wrong password with 200, and set a guest's cookie.
fn sign_of_refusal(reply: &Value) -> Option<String> {
    let denies = |(name, value): &(&String, &Value)| match name.to_lowercase().as_str() {
        "ok" | "success" | "authenticated" => *value == false,
        "error" | "errors" => {
            !["null", "false", "0", "", "[]", "{}", "ok"].contains(&plain(value).to_lowercase().as_str())
        }
        _ => false,
    };
    reply.as_object()?.iter().find(denies).map(|(name, value)| format!("`{name}`: {value}"))
}

/// A web form answers a wrong password with 200 and the same form.
fn is_the_form_again(last: &Exchange) -> bool {
    let page = last.response.as_ref().filter(|reply| reply.is_a_web_page()).and_then(|reply| reply.body.as_str());
    let is_at_the_form = last.write
        || last.url.split_once("//").is_some_and(|(_, rest)| {
            foreign::is_sign_in(rest.trim_start_matches(|letter| letter != '/').split('?').next().unwrap_or_default())
        });
    is_at_the_form && page.is_some_and(foreign::asks_for_a_password)
}
