//! Looks for the new name or place of a field that is gone from a response.

use skillflow_project::{Outline, outline};
use skillflow_registry::{Change, Move};

use super::comparison::Comparison;
use super::{Diagnosis, Proposal, Scene};
use crate::declared::shown;
use crate::names::{Likeness, counts, is_an_envelope_fact, is_qualified, last, parent, words};
use crate::{Kind, changelog};

struct Search<'s> {
    response: &'s Comparison<'s>,
    scene: &'s Scene<'s>,
    /// The JSON Pointer of the field that is gone.
    wanted: &'s str,
    /// Whether a passing run had the field.
    has_history: bool,
    /// The outlines that have the field, from passing runs and from the schema.
    known: Vec<&'s Outline>,
    /// The field's type, if any of those outlines gives it.
    kind: Option<&'s str>,
    /// The other fields of those outlines that are gone too.
    others_gone: Vec<&'s str>,
    /// The other responses of this run. They are used only if no passing run had the field.
    other_responses: Vec<Outline>,
}

pub(super) fn propose(response: &Comparison, wanted: &str, scene: &Scene, diagnosis: &mut Diagnosis) {
    let search = Search::new(response, wanted, scene);
    let (candidates, name) = (search.candidates(), shown(wanted));
    match candidates[..] {
        [(only, likeness)] if likeness == Likeness::Same || likeness.is_enough() && search.knows_the_old_fields() => {
            match search.proposal(only, likeness.confidence() - if search.has_history { 0.0 } else { 0.05 }) {
                Some((proposal, true)) => diagnosis.proposals.push(proposal),
                unclear => diagnosis.choices.extend(unclear.map(|(proposal, _)| (shown(only), proposal))),
            }
        }
        [] if search.was_an_envelope() => {
            let reason = format!("the envelope `{name}` is gone");
            diagnosis.proposals.push(response.proposal(Change::Response(Move::new("", wanted)), 0.8, reason));
        }
        [] if response.now.contains_key(parent(wanted)) && search.knows_the_old_fields() => {
            if diagnosis.kind == Kind::Undecided {
                diagnosis.kind = Kind::Bug;
            }
            let route = &response.exchange.route;
            diagnosis
                .evidence
                .push(format!("{route} no longer gives `{name}`, and no new field of its type could stand for it"));
        }
        _ => {
            let choice = |(pointer, _): &(&str, _)| Some((shown(pointer), search.proposal(pointer, 0.5)?.0));
            diagnosis.choices.extend(candidates.iter().filter_map(choice));
        }
    }
}

/// The pointer of the innermost list that holds this field.
fn enclosing_list(pointer: &str) -> Option<&str> {
    pointer.rfind("/*").map(|end| &pointer[..end])
}

impl<'s> Search<'s> {
    fn new(response: &'s Comparison<'s>, wanted: &'s str, scene: &'s Scene<'s>) -> Self {
        let has_it = |outline: &&Outline| outline.contains_key(wanted);
        let has_history = response.passed.iter().any(|outline| has_it(&outline));
        let known: Vec<_> = response.passed.iter().chain([&response.expected]).filter(has_it).collect();
        let kind = known.iter().map(|outline| outline[wanted].as_str()).find(|kind| *kind != "null");
        let pointers = known.iter().flat_map(|outline| outline.keys()).map(String::as_str);
        let others_gone = pointers.filter(|other| *other != wanted && !response.now.contains_key(*other)).collect();
        let accepted = if has_history { &[] } else { &scene.accepted[..] };
        let other_responses = accepted.iter().filter_map(|own| Some(outline(&own.response.as_ref()?.body))).collect();
        Self { response, scene, wanted, has_history, known, kind, others_gone, other_responses }
    }

    /// With no passing run and no document, a field with another name may have been there all along.
    fn knows_the_old_fields(&self) -> bool {
        self.has_history || self.response.is_documented
    }

    /// Whether the field only held the content that is now the whole response.
    fn was_an_envelope(&self) -> bool {
        parent(self.wanted).is_empty()
            && self.response.subject.is_a_holder(self.wanted)
            && matches!(self.kind, Some("object" | "array"))
            && self.kind == self.response.now.get("").map(String::as_str)
    }

    /// Whether some response had both this field and the wanted field, which shows that they are different fields.
    fn stood_beside(&self, pointer: &str) -> bool {
        let (name, wanted_name) = (last(pointer), last(self.wanted));
        let has_both = |outline: &Outline| {
            outline
                .keys()
                .any(|own| last(own) == wanted_name && outline.contains_key(&format!("{}/{name}", parent(own))))
        };
        self.known.iter().any(|outline| outline.contains_key(pointer))
            || name != wanted_name && self.other_responses.iter().any(has_both)
    }

    /// Whether this field of the response is new, has the right type, and is in the same list as the wanted field.
    fn could_be_it(&self, pointer: &str, kind: &str) -> bool {
        let is_made_by_an_adapter = |change: &Change| matches!(change, Change::Response(own) if own.to == pointer);
        self.kind.is_none_or(|wanted_kind| wanted_kind == kind)
            && enclosing_list(pointer) == enclosing_list(self.wanted)
            && !["", "*"].contains(&last(pointer))
            && !self.stood_beside(pointer)
            && !self.response.exchange.adapted.iter().any(is_made_by_an_adapter)
    }

    /// Whether the field has kept its name, and other fields have moved between the same two holders.
    fn has_moved_with_others(&self, pointer: &str) -> bool {
        let (now, old_holder, new_holder) = (&self.response.now, parent(self.wanted), parent(pointer));
        let is_a_moved_sibling =
            |other: &&str| parent(other) == old_holder && now.contains_key(&format!("{new_holder}/{}", last(other)));
        let has_moved_siblings = self.has_history
            && (!self.stood_beside(new_holder) || !now.contains_key(old_holder))
            && self.others_gone.iter().any(is_a_moved_sibling);
        let goes_the_same_way = |change: &Change| match change {
            Change::Response(own) => (parent(&own.from), parent(&own.to)) == (new_holder, old_holder),
            _ => false,
        };
        last(pointer) == last(self.wanted)
            && (has_moved_siblings || self.response.exchange.adapted.iter().any(goes_the_same_way))
    }

    /// How alike the two names are. Other evidence can raise that to [`Likeness::Extended`].
    fn likeness(&self, pointer: &str) -> Likeness {
        let (subject, wanted) = (&self.response.subject, self.wanted);
        let has_other_evidence = self.has_moved_with_others(pointer) && !is_qualified(pointer)
            || self.kind == Some("array") && subject.is_a_holder(wanted) && subject.is_a_holder(pointer)
            || self.kind == Some("number") && counts(pointer, wanted)
            || parent(pointer) == parent(wanted) && self.scene.is_renamed_elsewhere(last(wanted), last(pointer));
        subject.likeness(wanted, pointer).max(if has_other_evidence { Likeness::Extended } else { Likeness::None })
    }

    /// Whether the field is more likely to be the new name of another field that is gone.
    fn belongs_to_another(&self, pointer: &str, likeness: Likeness) -> bool {
        let has_its_name = |other: &str| words(last(other)) == words(last(pointer));
        self.others_gone.iter().any(|other| {
            self.response.subject.likeness(other, pointer) > likeness
                || has_its_name(other) && !has_its_name(self.wanted)
        })
    }

    fn changelog_entry(&self, pointer: &str) -> Option<&str> {
        changelog::renaming(self.scene.changelog, last(self.wanted), last(pointer))
    }

    /// The fields of the response that may be the wanted field.
    fn candidates(&self) -> Vec<(&'s str, Likeness)> {
        let is_in_its_place = |pointer: &str| parent(pointer) == parent(self.wanted);
        let possible = self.response.now.iter().filter(|(pointer, kind)| self.could_be_it(pointer, kind));
        let mut candidates: Vec<_> = possible.map(|(pointer, _)| (pointer.as_str(), self.likeness(pointer))).collect();
        candidates.retain(|&(pointer, likeness)| {
            !self.belongs_to_another(pointer, likeness)
                && (likeness >= Likeness::Related || self.knows_the_old_fields() && is_in_its_place(pointer))
        });
        // If the field seems to have moved into an envelope, the envelope's own fields are no rivals.
        if candidates.iter().any(|(pointer, likeness)| likeness.is_enough() && !is_in_its_place(pointer)) {
            candidates.retain(|(pointer, likeness)| *likeness > Likeness::None || !is_an_envelope_fact(last(pointer)));
        }
        let logged: Vec<_> = candidates.iter().filter(|(pointer, _)| self.changelog_entry(pointer).is_some()).collect();
        if let [(only, _)] = logged[..] {
            return vec![(only, Likeness::Same)];
        }
        if candidates.iter().any(|(_, likeness)| *likeness == Likeness::Same) {
            candidates.retain(|(_, likeness)| likeness.is_enough());
        }
        candidates
    }

    fn proposal(&self, from: &str, confidence: f64) -> Option<(Proposal, bool)> {
        let history = if self.has_history {
            ", which passing runs never had beside it"
        } else {
            "; no passing run shows whether that is new"
        };
        let logged =
            self.changelog_entry(from).map(|entry| format!("; the changelog says: {entry}")).unwrap_or_default();
        let reason = format!("`{}` is gone, and there is `{}`{history}{logged}", shown(self.wanted), shown(from));
        self.response.moving(from, self.wanted, confidence, reason)
    }
}
