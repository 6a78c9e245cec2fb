//! One response beside what is known of the earlier responses of its route. Only names and types are compared, never values.

use std::collections::BTreeSet;

use skillflow_project::{Outline, outline};
use skillflow_registry::{Change, Exchange, Move};
use skillflow_runner::StepReport;

use super::{Proposal, Scene};
use crate::declared::{asserted, declared, pointer_of, pointers_read};
use crate::names::{Subject, last, mentions, parent};

pub(super) struct Comparison<'c> {
    pub service: &'c str,
    pub exchange: &'c Exchange,
    pub subject: Subject,
    /// The fields of this response.
    pub now: Outline,
    /// The fields that the route's responses had in passing runs.
    pub passed: &'c [Outline],
    /// The fields that the skill's schema declares, or that the plan reads.
    pub expected: Outline,
    /// Whether the skill's schema describes the response itself, and so lists the fields that it used to have.
    pub is_documented: bool,
}

impl<'c> Comparison<'c> {
    pub fn new(scene: &'c Scene, step: &'c StepReport, exchange: &'c Exchange) -> Self {
        let (failure, own, service) =
            (scene.failure, &scene.plan.steps[step.id.index], step.id.service.as_deref().unwrap_or_default());
        let fields = declared(own.skill.spec().output());
        let mut expected: Outline =
            fields.iter().map(|(pointer, field)| (pointer.clone(), field.kind().into())).collect();
        let mut read: Vec<_> = own.outputs_as.iter().flat_map(|name| pointers_read(&failure.text, name)).collect();
        read.extend(failure.assert.filter(|assert| assert.step.as_ref() == Some(&step.id.step)).and_then(asserted));
        // A Rust skill names the field that it could not read, as in "…expects: [0]: missing field `price`".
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

    pub fn proposal(&self, change: Change, confidence: f64, reason: String) -> Proposal {
        Proposal::new(self.service, &self.exchange.route, change, confidence, reason)
    }

    /// Proposes to move a field, or gives `None` if that would move nothing. The flag is false if a person must first say
    /// whether a code in the response's envelope means success.
    pub fn moving(&self, from: &str, to: &str, confidence: f64, mut reason: String) -> Option<(Proposal, bool)> {
        let (mut fields, mut body) = (Move::new(from, to), self.exchange.adapted_body()?);
        fields.success = fields.unclear_verdicts(&body);
        for (name, value) in &fields.success {
            reason += &format!("; choose it only if `{name}` = {value} means success");
        }
        let (is_clear, moves) = (fields.success.is_empty(), fields.apply_to_response(&mut body));
        moves.then(|| (self.proposal(Change::Response(fields), confidence, reason), is_clear))
    }

    /// The fields that are gone and that the failure's message names, the outermost first.
    pub fn vanished(&self, failure: &str) -> Vec<&String> {
        let known = self.passed.iter().chain([&self.expected]).flat_map(|outline| outline.keys());
        let gone: BTreeSet<_> =
            known.filter(|pointer| !self.now.contains_key(*pointer) && mentions(failure, last(pointer))).collect();
        // Another field may have the same name, and be missing only because its holder is null or left out.
        let is_meant = |pointer: &str| {
            let holders = std::iter::successors(Some(parent(pointer)), |own| (!own.is_empty()).then(|| parent(own)));
            holders.map(last).all(|name| ["", "*"].contains(&name) || mentions(failure, name))
                || self.now.get(parent(pointer)).is_some_and(|kind| kind == "object")
        };
        let mut gone: Vec<_> = gone.into_iter().filter(|pointer| last(pointer) != "*" && is_meant(pointer)).collect();
        gone.sort_by_key(|pointer| pointer.matches('/').count());
        gone
    }
}
