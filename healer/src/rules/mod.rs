//! The rules that diagnose a failure. This file chooses which of them apply.

mod comparison;
mod control;
mod diagnosis;
mod envelope;
mod field;
mod path;
mod request;
mod response;
mod scene;

use std::sync::LazyLock;

use regex::Regex;
use skillflow_registry::{Exchange, Reply};
use skillflow_runner::Outcome;

pub(crate) use self::diagnosis::{Diagnosis, Proposal};
pub(crate) use self::request::sends;
pub(crate) use self::scene::Scene;
use crate::refusal::said;
use crate::{Kind, pattern};

static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)signature|\bsign\b|hmac|checksum|digest|签名"));

pub(crate) fn diagnose(scene: &Scene) -> Diagnosis {
    let failure = scene.failure;
    let is_misconfigured = failure.recording.report().is_some_and(|report| report.outcome == Outcome::Misconfigured);
    match (failure.refusal(), failure.assert) {
        _ if failure.is_unanswered() || is_misconfigured => Diagnosis::new(Kind::Environment, None),
        _ if let Some(step) = failure.step.filter(|step| scene.is_on_a_page(step)) => control::diagnose(scene, step),
        (Some((exchange, reply)), _) => refused(scene, exchange, reply),
        // The service accepted what it should refuse. A fix that made the request worse would only hide that bug.
        (None, Some(assert)) if assert.op == "expect_error" => Diagnosis::new(Kind::Bug, None),
        _ => response::diagnose(scene),
    }
}

fn refused(scene: &Scene, exchange: &Exchange, reply: &Reply) -> Diagnosis {
    let (words, was_accepted) = (said(&reply.body), scene.passed(exchange).is_some());
    let kind = match reply.status {
        400..500 if SIGNATURE.is_match(&words) => Kind::Drift,
        401 | 407 | 408 | 429 | 502..=504 => Kind::Environment,
        500.. => Kind::Bug,
        300..400 | 410 => Kind::Drift,
        402 | 409 if was_accepted => Kind::Bug,
        _ if scene.failure.assert.is_some_and(|assert| assert.op == "expect_error")
            && scene.failure.text.ends_with("another reason") =>
        {
            Kind::Bug
        }
        _ => Kind::Undecided,
    };
    let mut diagnosis = Diagnosis::new(kind, (!words.is_empty()).then(|| format!("it says: {words}")));
    diagnosis.evidence.extend(was_accepted.then(|| "the route was accepted in a passing run".into()));
    match reply.status {
        _ if exchange.route.is_empty() => {}
        300..400 | 404 | 405 | 410 => path::diagnose(scene, exchange, reply, &mut diagnosis),
        400 | 401 | 403 | 406 | 412 | 415 | 422 | 428 => request::diagnose(scene, exchange, reply, &mut diagnosis),
        _ => {}
    }
    if kind == Kind::Drift && SIGNATURE.is_match(&words) && diagnosis.proposals.is_empty() {
        diagnosis.evidence.push(
            "the signature is no longer accepted, and no adapter can work one out; change it in the skill".into(),
        );
    }
    diagnosis
}
