//! How often a step is added: once, several times, or not at all where the words only recall it.

use super::parse::Parse;
use crate::link::missing;
use crate::sketch::{Doubt, Given, Sketch, Step, What};
use crate::sources::Origin;
use crate::text::{Joint, Role, positions, sense};
use std::sync::Arc;

const MAX_COPIES: usize = 10;

impl Parse<'_, '_> {
    /// "Twice", and "two issues".
    pub(super) fn take_copies(&mut self) {
        let tokens = self.tokens;
        let twice = self.having(|token| token.role() == Role::Twice);
        let counts_own = |at: &usize| {
            let is_plural = |own: usize| {
                tokens[own].is_plural()
                    || self.job.text[tokens[*at].span.clone()].ends_with(['个', '笔', '张'])
                        && self.fit.head >> own & 1 == 0
                        && self.fit.head != 0
            };
            let mut phrase = (at + 1..tokens.len())
                .take(3)
                .take_while(|next| tokens[*next].lead.is_none() && tokens[*next].joint.is_none());
            phrase.any(|next| {
                self.own >> next & 1 == 1 && (next == at + 1 || is_plural(next) || tokens[at + 1].role() == Role::New)
            })
        };
        let count = positions(self.having(|token| token.role().is_number())).find(counts_own).filter(|at| {
            self.skill.is_write()
                && !self.job.text[tokens[*at].span.clone()].starts_with(['x', 'X'])
                && (tokens[*at].role() == Role::Count || positions(self.own).any(|own| tokens[own].is_plural()))
        });
        let copies =
            count.and_then(|at| tokens[at].text.parse().ok()).filter(|copies| (1..=MAX_COPIES).contains(copies));
        self.copies = copies.unwrap_or(1 + usize::from(twice != 0));
        self.explain(twice | count.filter(|_| copies.is_some()).map_or(0, |at| 1 << at), 0.05);
    }

    /// An input's values from the second time on.
    pub(super) fn others_of(&self, slot: usize) -> impl Iterator<Item = &Given> {
        self.others.iter().filter(move |(own, _)| *own == slot).map(|(_, given)| given)
    }

    /// Adds the step as many times as it is asked for, unless it only recalls an earlier one.
    pub(super) fn push(&mut self, sketch: &mut Sketch, mut step: Step, count: Option<Given>) {
        let (tokens, words, place) = (self.tokens, self.job.words, self.place);
        let is_again = tokens
            .iter()
            .any(|token| matches!(token.role(), Role::Again | Role::Same | Role::New | Role::Ordinal(2..)));
        let earlier = sketch.steps.iter().rposition(|earlier| {
            earlier.skill == step.skill && earlier.operands == step.operands && earlier.has(&step.values)
        });
        if let Some(at) = earlier.filter(|_| self.skill.is_write() && self.copies == 1) {
            let was_implied = sketch.steps[at].is_added && sketch.steps[at].place.clause + 1 >= place.clause;
            if !is_again && (tokens[0].joint == Some(Joint::Recalls) && self.fit.head != 0 || was_implied) {
                if was_implied {
                    (sketch.step_mut(at).is_added, sketch.step_mut(at).origin) = (false, step.origin);
                    let made_at = sketch.steps[at].place.clone();
                    sketch.doubts.retain(|doubt| {
                        doubt.place != made_at
                            || !matches!(&doubt.what, What::Confirm(text) if text.contains("is made first"))
                    });
                } else if sketch.steps[at + 1..].iter().any(|later| words[later.skill].is_write()) {
                    sketch.doubt(
                        place,
                        What::Reword("This goes back to an earlier step. Can you say the steps in their order?".into()),
                    );
                }
                return;
            }
            let is_meant = is_again || tokens[0].joint == Some(Joint::Then);
            self.cost += if is_meant { 0.1 } else { 0.7 };
            if !is_meant && at + 1 == sketch.steps.len() && step.values.is_empty() {
                sketch.doubt(place, What::Unsure("this is done a second time".into()));
            }
        }
        if self.copies == 1 && self.others.is_empty() && sketch.fill_in(words, &step) {
            return sketch.doubt(place, What::Confirm("this is done earlier, for the steps that need it".into()));
        }
        let last = sketch.steps.last().map(|last| (&words[last.skill], last.place.clause));
        if last.is_some_and(|(last, _)| last.is(sense::LOG_IN) && self.skill.is(sense::LOG_IN)) && !is_again {
            self.cost += 1.2;
            sketch.doubt(place, What::Unsure("this is a second login".into()));
        }
        if let Some(at) = sketch.copies.clone().next().filter(|at| {
            sketch.copies.end == sketch.steps.len()
                && sketch.steps[*at].skill == step.skill
                && self.fit.head == 0
                && !step.values.is_empty()
        }) {
            let copy = sketch.step_mut(at);
            copy.values.retain(|(slot, _)| step.value(*slot).is_none());
            copy.values.extend(step.values);
            sketch.copies.start += 1;
            self.cost -= 0.5;
            return self.settle_its_name(sketch);
        }
        if let Some(earlier) = sketch.steps.iter().rfind(|earlier| {
            earlier.skill == step.skill && tokens.iter().any(|token| matches!(token.role(), Role::Again | Role::Same))
        }) {
            let says_all = tokens.iter().any(|token| token.role() == Role::Again) && step.values.is_empty();
            let is_kept = |slot: usize| {
                step.value(slot).is_none()
                    && (says_all
                        || self.skill.needs(&self.skill.slots[slot])
                        || self.skill.slots[slot].words.named(tokens, self.free()).is_some())
            };
            let kept = earlier.values.iter().filter(|(slot, _)| is_kept(*slot));
            step.values.extend(
                kept.map(|(slot, given)| {
                    (*slot, Given { origin: Origin::follows("as the last time"), ..given.clone() })
                })
                .collect::<Vec<_>>(),
            );
        }
        if tokens[0].joint == Some(Joint::Foresees) {
            sketch.doubt(place, What::Confirm("this is done too, afterwards".into()));
        }
        if sketch.ruled_out.contains(&step.skill) {
            self.cost +=
                if self.negation.skills.contains(&step.skill) && self.negation.skills.len() == 1 { 1.0 } else { 0.15 };
            let group = &self.skill.spec.group;
            sketch.ruled_out.retain(|out| *out != step.skill && (group.is_none() || words[*out].spec.group != *group));
        }
        sketch.pass_count(words, &mut step);
        if let Some(count) = count {
            sketch.leave_count();
            sketch.count = Some((count, place.clone()));
        }
        self.cost += missing(self.job, &step);
        let named = 1 + self.others.iter().map(|(slot, _)| self.others_of(*slot).count()).max().unwrap_or(0);
        if self.copies > 1 && self.copies != named && named > 1 {
            self.cost += 1.0;
            sketch.doubt(place, What::Confirm(format!("this is done {} times", self.copies.max(named))));
        }
        for copy in 0..self.copies.max(named) {
            let mut step = step.clone();
            for (slot, own) in &mut step.values {
                if let Some(given) = copy.checked_sub(1).and_then(|other| self.others_of(*slot).nth(other)) {
                    *own = given.clone();
                }
            }
            sketch.steps.push(Arc::new(step));
        }
        let first = sketch.steps.len() - self.copies.max(named);
        sketch.copies = first + named - usize::from(step.values.is_empty())..sketch.steps.len();
        if self.copies == 1 {
            sketch.copies = 0..0;
        }
    }

    /// A clause that describes one of several things needs no name for the skill.
    pub(super) fn settle_its_name(&self, sketch: &mut Sketch) {
        let is_settled =
            |doubt: &Doubt| matches!(&doubt.what, What::Skills(_) | What::Strained) && doubt.place == *self.place;
        sketch.doubts.retain(|doubt| !is_settled(doubt));
    }
}
