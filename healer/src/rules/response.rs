//! A field or a header that is not where it was. Names, types and history decide, and no value is looked at.

use std::collections::BTreeSet;

use skillflow_project::{Outline, outline};
use skillflow_registry::{Change, Exchange, Move};
use skillflow_runner::StepReport;

use super::{Diagnosis, Proposal, Scene, envelope, mentions};
use crate::declared::{asserted, declared, pointer_of, pointers_read, shown};
use crate::names::{Likeness, Subject, counts, is_an_envelope_fact, is_qualified, last, parent, words};
use crate::{Kind, changelog};

/// One response, beside what is known of earlier ones.
pub(super) struct Comparison<'c> {
    pub service: &'c str,
    pub exchange: &'c Exchange,
    pub subject: Subject,
    pub now: Outline,
    pub passed: &'c [Outline],
    /// By the skill's schema and by what the plan reads.
    pub expected: Outline,
    /// Whether that schema is the response's own, so that it lists the fields beside the wanted one.
    is_documented: bool,
}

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
        let answered =
            step.exchanges.iter().rev().filter(|one| one.response.as_ref().is_some_and(|reply| reply.status < 300));
        for exchange in answered.filter(|one| !one.route.is_empty() && routes.insert(&one.route)) {
            let comparison = Comparison::new(scene, step, exchange);
            envelope::propose(&comparison, &mut diagnosis);
            comparison.header(scene, &mut diagnosis);
            comparison
                .vanished(&failure.text)
                .iter()
                .for_each(|wanted| comparison.propose(wanted, scene, &mut diagnosis));
        }
    }
    if diagnosis.proposals.is_empty() && diagnosis.choices.is_empty() {
        super::request::passed_over(scene, &mut diagnosis);
    }
    diagnosis
}

impl<'c> Comparison<'c> {
    fn new(scene: &'c Scene, step: &'c StepReport, exchange: &'c Exchange) -> Self {
        let (failure, own, service) =
            (scene.failure, &scene.plan.steps[step.id.index], step.id.service.as_deref().unwrap_or_default());
        let fields = declared(own.skill.spec().output());
        let mut expected: Outline =
            fields.iter().map(|(pointer, field)| (pointer.clone(), field.kind().into())).collect();
        let mut read: Vec<_> = own.outputs_as.iter().flat_map(|name| pointers_read(&failure.text, name)).collect();
        read.extend(failure.assert.filter(|assert| assert.step.as_ref() == Some(&step.id.step)).and_then(asserted));
        // What a Rust skill could not read: "…expects: [0]: missing field `price`".
        if let Some((place, name)) =
            failure.text.split_once("expects: ").and_then(|(_, rest)| rest.split_once("missing field `"))
        {
            read.push(format!("{}/{}", pointer_of(place), name.split('`').next().unwrap_or_default()));
        }
        for pointer in read {
            expected.entry(pointer).or_insert("null".into());
        }
        Self {
            service,
            exchange,
            subject: Subject::of_route(&exchange.route),
            now: outline(&exchange.adapted_body().unwrap_or_default()),
            passed: scene.history.of(service, &exchange.route).map_or(&[], |passed| &passed.responses),
            is_documented: own.skill.operation().is_some() && fields.len() > 1,
            expected,
        }
    }

    fn proposal(&self, change: Change, confidence: f64, reason: String) -> Proposal {
        Proposal::new(self.service, &self.exchange.route, change, confidence, reason)
    }

    /// `None` where it would move nothing. With false, a person must say whether the envelope's code means success.
    pub fn moving(&self, from: &str, to: &str, confidence: f64, mut reason: String) -> Option<(Proposal, bool)> {
        let (mut fields, mut body) = (Move::new(from, to), self.exchange.adapted_body()?);
        fields.success = fields.unclear_verdicts(&body);
        for (name, value) in &fields.success {
            reason += &format!("; choose it only if `{name}` = {value} means success");
        }
        let (is_clear, moves) = (fields.success.is_empty(), fields.apply_to_response(&mut body));
        moves.then(|| (self.proposal(Change::Response(fields), confidence, reason), is_clear))
    }

    /// The fields that are gone and that the failure names, the outermost first.
    fn vanished(&self, failure: &str) -> Vec<&String> {
        let known = self.passed.iter().chain([&self.expected]).flat_map(|outline| outline.keys());
        let gone: BTreeSet<_> =
            known.filter(|pointer| !self.now.contains_key(*pointer) && mentions(failure, last(pointer))).collect();
        // A field of that name elsewhere, inside something that is null or not there, is not the one.
        let is_meant = |pointer: &str| {
            let holders = std::iter::successors(Some(parent(pointer)), |own| (!own.is_empty()).then(|| parent(own)));
            holders.map(last).all(|name| ["", "*"].contains(&name) || mentions(failure, name))
                || self.now.get(parent(pointer)).is_some_and(|kind| kind == "object")
        };
        let mut gone: Vec<_> = gone.into_iter().filter(|pointer| last(pointer) != "*" && is_meant(pointer)).collect();
        gone.sort_by_key(|pointer| pointer.matches('/').count());
        gone
    }

    fn propose(&self, wanted: &str, scene: &Scene, diagnosis: &mut Diagnosis) {
        let with_it: Vec<_> = self.passed.iter().filter(|outline| outline.contains_key(wanted)).collect();
        let has_history = !with_it.is_empty();
        let known =
            || with_it.iter().copied().chain([&self.expected].into_iter().filter(|own| own.contains_key(wanted)));
        let kind = known().map(|outline| outline[wanted].as_str()).find(|kind| *kind != "null");
        // With no history, any other object of this run that has both names shows that they are two fields.
        let others: Vec<_> = scene
            .accepted
            .iter()
            .filter(|_| !has_history)
            .filter_map(|own| own.response.as_ref())
            .map(|reply| outline(&reply.body))
            .collect();
        let has_both = |outline: &Outline, name: &str| {
            outline
                .keys()
                .any(|own| last(own) == last(wanted) && outline.contains_key(&format!("{}/{name}", parent(own))))
        };
        let stood_beside = |pointer: &str| {
            known().any(|outline| outline.contains_key(pointer))
                || last(pointer) != last(wanted) && others.iter().any(|outline| has_both(outline, last(pointer)))
        };
        let lists = |pointer: &'_ str| pointer.rfind("/*").map(|end| pointer[..end].to_owned());
        let fits = |(pointer, own): &(&String, &String)| {
            kind.is_none_or(|kind| kind == *own)
                && lists(pointer) == lists(wanted)
                && !["", "*"].contains(&last(pointer))
                && !stood_beside(pointer)
                && !self
                    .exchange
                    .adapted
                    .iter()
                    .any(|change| matches!(change, Change::Response(own) if own.to == **pointer))
        };
        let others_gone: Vec<_> =
            known().flat_map(|own| own.keys()).filter(|own| *own != wanted && !self.now.contains_key(*own)).collect();
        let likeness = |pointer: &str| {
            // Fields that moved together name their new holder.
            let is_a_sibling = |other: &&String| {
                parent(other) == parent(wanted)
                    && self.now.contains_key(&format!("{}/{}", parent(pointer), last(other)))
            };
            let moved_together = last(pointer) == last(wanted)
                && has_history
                && (!stood_beside(parent(pointer)) || !self.now.contains_key(parent(wanted)))
                && others_gone.iter().any(is_a_sibling);
            let went_the_same_way = |change: &Change| matches!(change, Change::Response(own) if (parent(&own.from), parent(&own.to)) == (parent(pointer), parent(wanted)));
            let follows = last(pointer) == last(wanted) && self.exchange.adapted.iter().any(went_the_same_way);
            let is_borne_out = (moved_together || follows) && !is_qualified(pointer)
                || kind == Some("array") && self.subject.is_a_holder(wanted) && self.subject.is_a_holder(pointer)
                || kind == Some("number") && counts(pointer, wanted)
                || parent(pointer) == parent(wanted) && scene.is_renamed_elsewhere(last(wanted), last(pointer));
            self.subject.likeness(wanted, pointer).max(if is_borne_out { Likeness::Extended } else { Likeness::None })
        };
        let is_a_candidate = |(pointer, own): &(&String, Likeness)| {
            let has_its_name = |other: &str| words(last(other)) == words(last(pointer));
            let is_anothers = others_gone.iter().any(|other| {
                self.subject.likeness(other, pointer) > *own || has_its_name(other) && !has_its_name(wanted)
            });
            !is_anothers
                && (*own >= Likeness::Related
                    || (has_history || self.is_documented) && parent(pointer) == parent(wanted))
        };
        let mut candidates: Vec<_> = self
            .now
            .iter()
            .filter(fits)
            .map(|(pointer, _)| (pointer, likeness(pointer)))
            .filter(is_a_candidate)
            .collect();
        if candidates.iter().any(|(pointer, own)| own.is_enough() && parent(pointer) != parent(wanted)) {
            candidates.retain(|(pointer, own)| *own > Likeness::None || !is_an_envelope_fact(last(pointer)));
        }
        let entry = |pointer: &str| changelog::renaming(scene.changelog, last(wanted), last(pointer));
        let logged: Vec<_> = candidates
            .iter()
            .filter(|(pointer, _)| entry(pointer).is_some())
            .map(|(pointer, _)| (*pointer, Likeness::Same))
            .collect();
        if logged.len() == 1 {
            candidates = logged;
        } else if candidates.iter().any(|(_, own)| *own == Likeness::Same) {
            candidates.retain(|(_, own)| own.is_enough());
        }
        let (name, route) = (shown(wanted), &self.exchange.route);
        let proposal = |from: &str, confidence: f64| {
            let history = if has_history {
                ", which passing runs never had beside it"
            } else {
                "; no passing run shows whether that is new"
            };
            let logged = entry(from).map(|entry| format!("; the changelog says: {entry}")).unwrap_or_default();
            self.moving(
                from,
                wanted,
                confidence,
                format!("`{name}` is gone, and there is `{}`{history}{logged}", shown(from)),
            )
        };
        // With no passing run and no document, a field with another name may have been there all along.
        match candidates[..] {
            [(only, own)] if own == Likeness::Same || own.is_enough() && (has_history || self.is_documented) => {
                match proposal(only, own.confidence() - if has_history { 0.0 } else { 0.05 }) {
                    Some((proposal, true)) => diagnosis.proposals.push(proposal),
                    unclear => diagnosis.choices.extend(unclear.map(|(proposal, _)| (shown(only), proposal))),
                }
            }
            [] if parent(wanted).is_empty()
                && self.subject.is_a_holder(wanted)
                && matches!(kind, Some("object" | "array"))
                && kind == self.now.get("").map(String::as_str) =>
            {
                let reason = format!("the envelope `{name}` is gone");
                diagnosis.proposals.push(self.proposal(Change::Response(Move::new("", wanted)), 0.8, reason));
            }
            [] if self.now.contains_key(parent(wanted)) && (has_history || self.is_documented) => {
                diagnosis.kind = if diagnosis.kind == Kind::Undecided { Kind::Bug } else { diagnosis.kind };
                diagnosis
                    .evidence
                    .push(format!("{route} no longer gives `{name}`, and no new field of its type could stand for it"));
            }
            _ => {
                let choice = |(pointer, _): &(&String, _)| Some((shown(pointer), proposal(pointer, 0.5)?.0));
                diagnosis.choices.extend(candidates.iter().filter_map(choice));
            }
        }
    }

    fn header(&self, scene: &Scene, diagnosis: &mut Diagnosis) {
        let missing = scene
            .failure
            .assert
            .filter(|assert| assert.actual.is_none())
            .and_then(|assert| assert.subject.strip_prefix("headers"));
        let uncaptured =
            scene.failure.text.split_once("the reply has no header `").and_then(|(_, rest)| rest.split('`').next());
        let missing = missing.map(pointer_of).or(uncaptured.map(|name| format!("/{name}")));
        let Some((wanted, reply)) = missing.zip(self.exchange.response.as_ref()) else { return };
        let (wanted, passed) = (last(&wanted), scene.passed(self.exchange).map(|passed| &passed.response_headers));
        let is_new = |name: &&String| passed.is_none_or(|passed| !passed.contains(*name) || !passed.contains(wanted));
        let all = reply.headers.keys().filter(is_new).map(|name| (name, self.subject.likeness(wanted, name)));
        let candidates: Vec<_> = all.filter(|(_, own)| *own >= Likeness::Related).collect();
        for (name, own) in &candidates {
            let reason = format!("the header `{wanted}` is gone, and there is `{name}`");
            let proposal = self.proposal(Change::ResponseHeader(Move::new(*name, wanted)), own.confidence(), reason);
            match candidates.len() == 1 && own.is_enough() {
                true => diagnosis.proposals.push(proposal),
                false => diagnosis.choices.push((name.to_string(), proposal)),
            }
        }
    }
}
