//! Diagnoses a step or an assert that failed although the service accepted the request.

use std::collections::BTreeSet;

use skillflow_registry::{Change, Move};
use skillflow_runner::StepReport;

use super::comparison::Comparison;
use super::{Diagnosis, Scene, envelope, field, request};
use crate::Kind;
use crate::declared::pointer_of;
use crate::names::{Likeness, last, mentions};

/// Examines the responses of the failing step, and of each earlier step whose output the failure names.
pub(super) fn diagnose(scene: &Scene) -> Diagnosis {
    let failure = scene.failure;
    let has_a_wrong_value = failure.assert.is_some_and(|assert| assert.actual.is_some());
    let is_endless = failure.text.starts_with("timed out") && failure.last_exchange().is_some();
    let mut diagnosis = Diagnosis::new(if has_a_wrong_value || is_endless { Kind::Bug } else { Kind::Undecided }, None);
    let earlier =
        failure.recording.steps().rev().filter(|step| Some(step.id.index) != failure.step.map(|own| own.id.index));
    let is_read = |step: &&StepReport| {
        let name = scene.plan.steps[step.id.index].outputs_as.as_ref();
        name.is_some_and(|name| mentions(&failure.text, name))
    };
    for step in failure.step.into_iter().chain(earlier.filter(is_read)) {
        let mut routes = BTreeSet::new();
        let accepted =
            step.exchanges.iter().rev().filter(|one| one.response.as_ref().is_some_and(|reply| reply.status < 300));
        for exchange in accepted.filter(|one| !one.route.is_empty() && routes.insert(&one.route)) {
            let response = Comparison::new(scene, step, exchange);
            envelope::propose(&response, &mut diagnosis);
            propose_header(&response, scene, &mut diagnosis);
            for wanted in response.vanished(&failure.text) {
                field::propose(&response, wanted, scene, &mut diagnosis);
            }
        }
    }
    if diagnosis.has_no_fix() {
        request::offer_ignored_names(scene, &mut diagnosis);
    }
    diagnosis
}

/// Looks for the new name of a header that an assert or a `capture` did not find.
fn propose_header(response: &Comparison, scene: &Scene, diagnosis: &mut Diagnosis) {
    let missing = scene
        .failure
        .assert
        .filter(|assert| assert.actual.is_none())
        .and_then(|assert| assert.subject.strip_prefix("headers"));
    let uncaptured =
        scene.failure.text.split_once("the response has no header `").and_then(|(_, rest)| rest.split('`').next());
    let missing = missing.map(pointer_of).or(uncaptured.map(|name| format!("/{name}")));
    let Some((wanted, reply)) = missing.zip(response.exchange.response.as_ref()) else { return };
    let (wanted, passed) = (last(&wanted), scene.passed(response.exchange).map(|passed| &passed.response_headers));
    let is_new = |name: &&String| passed.is_none_or(|passed| !passed.contains(*name) || !passed.contains(wanted));
    let all = reply.headers.keys().filter(is_new).map(|name| (name, response.subject.likeness(wanted, name)));
    let candidates: Vec<_> = all.filter(|(_, likeness)| *likeness >= Likeness::Related).collect();
    for (name, likeness) in &candidates {
        let reason = format!("the header `{wanted}` is gone, and there is `{name}`");
        let proposal =
            response.proposal(Change::ResponseHeader(Move::new(*name, wanted)), likeness.confidence(), reason);
        if candidates.len() == 1 && likeness.is_enough() {
            diagnosis.proposals.push(proposal);
        } else {
            diagnosis.choices.push((name.to_string(), proposal));
        }
    }
}
