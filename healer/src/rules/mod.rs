//! What a failure's evidence says, by rule.

mod control;
mod envelope;
mod path;
mod request;
mod response;

use std::sync::LazyLock;

use regex::Regex;
use skillflow_project::{History, Passed};
use skillflow_registry::page::Page;
use skillflow_registry::{Adapter, Change, Exchange, Reply, Service, route_pattern};
use skillflow_runner::{Outcome, StepReport};
use skillflow_validator::ValidPlan;

pub(crate) use self::request::sends;
use crate::Kind;
use crate::changelog::{self, RENAMING};
use crate::failure::Failure;
use crate::names::last;
use crate::pattern;
use crate::refusal::said;

static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)signature|\bsign\b|hmac|checksum|digest|签名"));

/// What the rules look at.
pub(crate) struct Scene<'s> {
    pub plan: &'s ValidPlan,
    pub failure: &'s Failure<'s>,
    pub history: &'s History,
    pub changelog: &'s str,
    pub pages: &'s [Page],
    /// Of the failing step, with the adapters so far.
    pub service: Option<&'s Service>,
    /// Those that the service accepted, over all the cases.
    pub accepted: Vec<&'s Exchange>,
}

pub(crate) struct Diagnosis {
    /// What it is where no fix holds.
    pub kind: Kind,
    pub evidence: Vec<String>,
    /// The likeliest first.
    pub proposals: Vec<Proposal>,
    /// Those that the evidence does not bear out, with the answer that chooses each.
    pub choices: Vec<(String, Proposal)>,
}

#[derive(Clone)]
pub(crate) struct Proposal {
    pub adapter: Adapter,
    pub confidence: f64,
    pub by: String,
    /// Whether nothing but a live run could bear it out.
    pub is_a_guess: bool,
    /// Whether the refusal asks for more, and so may read the same with it.
    pub is_one_of_several: bool,
}

impl Proposal {
    pub fn new(service: &str, route: &str, change: Change, confidence: f64, reason: impl Into<String>) -> Self {
        let adapter = Adapter { reason: reason.into(), ..Adapter::new(service, &route_pattern(route), change) };
        Self { adapter, confidence, by: "rule".into(), is_a_guess: false, is_one_of_several: false }
    }

    pub fn guessed(self) -> Self {
        Self { is_a_guess: true, ..self }
    }
}

impl Diagnosis {
    fn new(kind: Kind, evidence: impl IntoIterator<Item = String>) -> Self {
        Self { kind, evidence: evidence.into_iter().collect(), proposals: Vec::new(), choices: Vec::new() }
    }
}

impl Scene<'_> {
    pub fn is_on_a_page(&self, step: &StepReport) -> bool {
        self.plan.steps[step.id.index].skill.spec().abilities.drives_pages
    }

    pub fn passed(&self, exchange: &Exchange) -> Option<&Passed> {
        self.history.of(self.failure.service(), &exchange.route)
    }

    /// Whether an adapter of this service already has that, for a request or for another route.
    fn is_renamed_elsewhere(&self, old: &str, new: &str) -> bool {
        self.service.into_iter().flat_map(|service| &service.adapters).any(|adapter| match &adapter.change {
            Change::Body(own) => (last(&own.from), last(&own.to)) == (old, new) && old != new,
            Change::Response(own) => (last(&own.to), last(&own.from)) == (old, new) && old != new,
            _ => false,
        })
    }

    pub fn logged(&self, name: &str) -> impl Iterator<Item = &str> {
        changelog::about(self.changelog, name)
    }
}

pub(crate) fn mentions(text: &str, name: &str) -> bool {
    let is_a_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    !name.is_empty()
        && text
            .match_indices(name)
            .any(|(at, _)| !text[..at].ends_with(is_a_letter) && !text[at + name.len()..].starts_with(is_a_letter))
}

pub(crate) fn diagnose(scene: &Scene) -> Diagnosis {
    let failure = scene.failure;
    let is_misconfigured = failure.recording.report().is_some_and(|report| report.outcome == Outcome::Misconfigured);
    match (failure.refusal(), failure.assert) {
        _ if failure.is_unanswered() || is_misconfigured => Diagnosis::new(Kind::Environment, None),
        _ if let Some(step) = failure.step.filter(|step| scene.is_on_a_page(step)) => control::diagnose(scene, step),
        (Some((exchange, reply)), _) => refused(scene, exchange, reply),
        // Making a request bad enough to be refused would hide this.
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
