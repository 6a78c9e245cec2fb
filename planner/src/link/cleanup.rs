//! The `finally` steps: each deletes one thing that the plan made, the last made first.

use super::Linking;
use crate::sketch::{Step, Target};
use crate::sources::Origin;
use crate::vocabulary::{SkillId, ThingId};

impl Linking<'_, '_> {
    /// Each with the position of the step that made its thing.
    pub(super) fn cleanup(&self) -> Vec<(usize, Step)> {
        let mut finally: Vec<(usize, Step)> = Vec::new();
        for at in (self.kept..self.sketch.steps.len()).rev().filter(|at| !self.is_deleted(*at)) {
            let Some((remover, is_configured)) = self.remover(at) else { continue };
            // The service would refuse to delete what something else still uses.
            let stays = |other: usize| {
                self.job.words[self.sketch.steps[other].skill].creates()
                    && self.sketch.steps[other].refusal.is_none()
                    && !self.is_deleted(other)
                    && finally.iter().all(|(made, _)| *made != other)
            };
            let is_in_use = (at + 1..self.sketch.steps.len()).any(|other| {
                stays(other) && self.sketch.steps[other].operands.iter().any(|(_, parent)| *parent == Target::Step(at))
            });
            if is_configured || !(is_in_use && self.job.words[remover].spec.may_conflict()) {
                finally.extend(self.removal(at, remover).map(|step| (at, step)));
            }
        }
        finally
    }

    /// The skill, and whether the project names it.
    fn remover(&self, at: usize) -> Option<(SkillId, bool)> {
        let (words, step) = (self.job.words, &self.sketch.steps[at]);
        let skill = &words[step.skill];
        let configured = skill.spec.cleanup.as_ref().and_then(|name| words.find(name));
        // With an id of the caller's, a create may have replaced what was there.
        let may_replace =
            skill.spec.idempotent || step.values.iter().any(|(slot, _)| skill.slots[*slot].field.name == "id");
        let inferred = || {
            let thing = *skill.makes.first().filter(|_| skill.creates() && !may_replace)?;
            // The one that takes just what the thing was made in, and not one that takes it out of something else.
            let is_around = |other: ThingId| other == thing || self.sketch.ancestor(&Target::Step(at), other).is_some();
            let fitting = words[thing].removers.iter().filter(|remover| {
                words[**remover].takes.iter().all(|operand| !operand.is_required || is_around(operand.thing))
            });
            fitting.copied().rev().max_by_key(|remover| words[*remover].takes.len())
        };
        configured
            .map(|remover| (remover, true))
            .or_else(|| Some((inferred()?, false)))
            .filter(|_| step.refusal.is_none())
    }

    /// Whether the sentence deletes it, or something that it is in.
    fn is_deleted(&self, at: usize) -> bool {
        let words = self.job.words;
        let is_gone = |made: usize, thing: ThingId| {
            let remover = self.remover(made).map(|(remover, _)| remover);
            self.sketch.steps.iter().any(|step| {
                Some(step.skill) == remover
                    && step.refusal.is_none()
                    && step.operand(thing) == Some(&Target::Step(made))
            })
        };
        let own = words[self.sketch.steps[at].skill].makes.iter().any(|thing| is_gone(at, *thing));
        own || self.sketch.steps[at]
            .operands
            .iter()
            .any(|(_, parent)| matches!(parent, Target::Step(parent) if *parent < at && self.is_deleted(*parent)))
    }

    fn removal(&self, at: usize, remover: SkillId) -> Option<Step> {
        let (words, made, own) = (self.job.words, &self.sketch.steps[at], Target::Step(at));
        let origin = Origin::follows("it removes what the plan made");
        let mut step =
            Step { is_added: true, identity: made.identity.clone(), ..Step::new(remover, origin, made.place.clone()) };
        for (slot, input) in words[remover].slots.iter().enumerate().filter(|(_, input)| words[remover].needs(input)) {
            let thing = input.thing?;
            let at_hand = || self.sketch.touches(words).rfind(|(other, _)| *other == thing).map(|(_, target)| target);
            let target = if words[made.skill].makes.contains(&thing) {
                own.clone()
            } else {
                self.sketch.ancestor(&own, thing).cloned().or_else(at_hand)?
            };
            step.values.push((slot, self.key_of(&target, remover, slot, usize::MAX)?));
        }
        Some(step)
    }
}
