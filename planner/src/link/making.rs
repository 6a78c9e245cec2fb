//! Gets a thing that no earlier step gives: one that exists already, or one that an added step makes.

use super::operands::{Linker, MADE_AS_SAID, Mention, NOT_NEW};
use crate::job::Job;
use crate::sketch::{Given, Sketch, Step, Target, What};
use crate::sources::Origin;
use crate::text::sense;
use crate::vocabulary::{Kind, SkillId, Vocabulary};
use std::sync::Arc;

/// Bounds the search where makers need each other.
const DEPTH: usize = 5;
const MADE_UNASKED: f32 = 0.9;

impl Linker<'_, '_> {
    /// "Ticket 7" is one that the service has.
    pub(super) fn existing(&mut self, mention: &Mention, user: SkillId) -> Option<Target> {
        let words = self.job.words;
        let (name, _) = mention.name.as_ref().filter(|_| !mention.is_new && !mention.is_indefinite)?;
        let thing = &words[mention.thing];
        let key = words[user].slots.iter().rfind(|slot| slot.thing == Some(mention.thing));
        let is_id = mention.is_by_id || name.bytes().all(|digit| digit.is_ascii_digit());
        let is_by_name = key.is_some_and(|slot| {
            !slot.kind.is_numeric() && slot.entity.is_some_and(|entity| !entity.to_lowercase().ends_with("id"))
        });
        let looks_like_id = key.is_some_and(|slot| !slot.kind.is_numeric())
            && !is_by_name
            && name.contains(|digit: char| digit.is_ascii_digit())
            && !name.contains(' ');
        let is_in_something_new = thing.parents.iter().any(|parent| {
            self.candidates(*parent).iter().any(|target| matches!(target, Target::Step(_)))
                && !words[words[*parent].makers.first().copied().unwrap_or(user)].is(sense::LOG_IN)
        });
        let can_be_made =
            thing.makers.first().is_some_and(|maker| words[*maker].originates() && words[*maker].handle.is_some())
                || thing.finder.is_some();
        let is_chosen = self.job.answers.says(self.place.clause, crate::answers::EXISTS);
        let parts = words[user].slots.iter().filter(|slot| slot.thing == Some(mention.thing)).count();
        if key.is_some_and(|slot| slot.value(name).is_none())
            || name.split('/').count() < parts && can_be_made && !is_chosen
        {
            return None;
        }
        if !mention.values.is_empty() && can_be_made && !mention.is_by_id {
            return None;
        } else if !mention.values.is_empty() && is_id {
            self.sketch.doubt(self.place, What::Strained);
        }
        let is_only_read = is_by_name && (!words[user].is_write() || parts > 1) && !is_in_something_new;
        (is_id || is_chosen || !can_be_made || is_only_read || looks_like_id && mention.values.is_empty())
            .then(|| Target::Key(name.clone()))
    }

    /// Some things are numbered in one series with others, and stand in for them.
    pub(super) fn stand_in(&mut self, mention: &Mention, user: SkillId) -> Option<Target> {
        let words = self.job.words;
        let key = words[user].slots.iter().find(|slot| slot.thing == Some(mention.thing))?.entity?;
        let (thing, target) = self
            .sketch
            .in_play(words)
            .into_iter()
            .find(|(_, target)| {
                let Target::Step(at) = target else { return false };
                key.ends_with(".number")
                    && words[self.sketch.steps[*at].skill]
                        .spec
                        .output()
                        .sources()
                        .iter()
                        .any(|source| source.entity.ends_with(".number"))
            })
            .filter(|_| !mention.is_said())?;
        self.cost += MADE_AS_SAID;
        self.sketch
            .doubt(self.place, What::Confirm(format!("`{}` is given the {}", words.name(user), words[thing].name)));
        Some(target)
    }

    pub(super) fn make(&mut self, mention: Mention, user: SkillId, depth: usize) -> Option<Target> {
        let (words, thing) = (self.job.words, &self.job.words[mention.thing]);
        let mut makers: Vec<_> = thing
            .makers
            .iter()
            .copied()
            .filter(|maker| *maker != user && !self.sketch.ruled_out.contains(maker))
            .collect();
        let can_be_named = |maker: &SkillId| words[*maker].handle.is_some();
        if mention.name.is_some() && !makers.iter().any(can_be_named) {
            makers = thing.finder.into_iter().filter(|finder| *finder != user).collect();
        }
        let answer = self.job.answers.get(&crate::answers::maker_id(thing));
        let chosen = answer.as_ref().and_then(|answer| words.find(answer.text));
        let maker = chosen
            .filter(|chosen| words[*chosen].makes.contains(&mention.thing))
            .or(makers.first().copied())
            .filter(|_| depth < DEPTH)?;
        let is_asked_for = mention.is_new && mention.span.is_some();
        let origin = match (&mention.span, &mention.name) {
            _ if chosen.is_some() && answer.as_ref().is_some_and(|answer| answer.is_by_person) => {
                Origin::follows("a person chose it")
            }
            _ if makers.len() > 1 => Origin::guessed(None, "one of several ways to get what a later step needs"),
            (Some(span), _) if is_asked_for => Origin::said(span.clone(), "the sentence asks for a new one"),
            (_, Some((_, span))) => {
                Origin { is_certain: true, ..Origin::likely(Some(span.clone()), "it gives what these words name") }
            }
            _ if !mention.values.is_empty() => Origin {
                is_certain: true,
                ..Origin::likely(mention.values[0].1.origin.quote.clone(), "it gives what these words describe")
            },
            _ => Origin::likely(mention.span.clone(), "a later step needs what it gives"),
        };
        let mut step = Step { is_added: !is_asked_for, ..Step::new(maker, origin, self.place.clone()) };
        if thing.makers.first() == Some(&maker) {
            step.values = mention.values.clone();
        }
        if let Some((name, span)) = &mention.name {
            let slot = words[maker].handle.or(words[maker].slots.iter().position(|slot| slot.field.required))?;
            step.values.push((
                slot,
                Given::new(words[maker].slots[slot].value(name)?, Origin::said(span.clone(), "it names the thing")),
            ));
        }
        self.cost += if mention.is_said() { MADE_AS_SAID } else { MADE_UNASKED } + missing(self.job, &step);
        // "Delete it" means something that the sentence has, or it means nothing.
        if depth == 0
            && !mention.is_said()
            && words[maker].originates()
            && [sense::UPDATE, sense::DELETE, sense::READ].iter().any(|verb| words[user].is(*verb))
        {
            self.cost += NOT_NEW;
            self.sketch.doubt(self.place, What::Unsure(format!("this is about a new {}", thing.name)));
        }
        let has_one = self.sketch.touches(words).any(|(own, _)| own == mention.thing);
        let is_an_id = mention.name.as_ref().is_some_and(|(name, _)| name.bytes().all(|digit| digit.is_ascii_digit()))
            && words[maker].handle.is_some_and(|handle| !words[maker].slots[handle].words.is(sense::NUMBER));
        if is_an_id
            || depth == 0
                && has_one
                && !mention.is_said()
                && words[maker].is_write()
                && words[user].subject() == Some(mention.thing)
                && words[user].makes.is_empty()
        {
            self.sketch.doubt(self.place, What::Unsure(format!("another {} is made for this", thing.name)));
        }
        self.connect_at(&mut step, depth + 1);
        if makers.len() > 1 && chosen.is_none() {
            self.sketch.doubt(self.place, What::Makers(mention.thing));
        }
        let is_in_something_new = step.operands.iter().any(|(_, parent)| matches!(parent, Target::Step(_)));
        let is_keyed_by_name = words[maker]
            .spec
            .output()
            .sources()
            .iter()
            .any(|source| !source.entity.to_lowercase().ends_with("id") && !source.entity.ends_with("number"));
        if let Some((name, _)) = mention
            .name
            .as_ref()
            .filter(|_| !mention.is_new && !is_in_something_new && words[maker].is_write() && is_keyed_by_name)
        {
            let text = format!(
                "\"{name}\" is made first, with `{}`; if the service has it, answer `{}`",
                words.name(maker),
                crate::answers::EXISTS
            );
            self.sketch.doubt(self.place, What::Confirm(text));
        }
        if words[maker].lists {
            self.sketch
                .doubt(self.place, What::Confirm(format!("the first result of `{}` is meant", words.name(maker))));
        }
        self.sketch.pass_count(words, &mut step);
        let is_filled_in = mention.name.is_some() && self.sketch.fill_in(words, &step);
        self.sketch.steps.extend((!is_filled_in).then(|| Arc::new(step.clone())));
        let target =
            Target::Step(self.sketch.steps.iter().rposition(|own| own.skill == maker && own.has(&step.values))?);
        self.mentions
            .iter_mut()
            .filter(|own| own.thing == mention.thing)
            .for_each(|own| own.target = Some(target.clone()));
        Some(target)
    }
}

/// What the required inputs that have no value add to the cost of a reading.
pub(crate) fn missing(job: &Job, step: &Step) -> f32 {
    let skill = &job.words[step.skill];
    let lacking = (0..)
        .zip(&skill.slots)
        .filter(|(at, slot)| slot.thing.is_none() && skill.needs(slot) && step.value(*at).is_none());
    // An update keeps the values that it is not given.
    (if skill.is(sense::UPDATE) { 0.1 } else { 0.4 }) * lacking.count().min(2) as f32
}

impl Sketch {
    /// In "pay for it; use a phone login", the later words say which step the earlier ones needed.
    pub fn fill_in(&mut self, words: &Vocabulary, step: &Step) -> bool {
        let is_a_stand_in = |earlier: &Arc<Step>| {
            earlier.is_added
                && !earlier.origin.is_certain
                && earlier.values.is_empty()
                && !words[step.skill].makes.is_empty()
                && words[earlier.skill].makes == words[step.skill].makes
        };
        let says_more = |at: &usize| {
            !step.values.is_empty() || self.steps[*at].skill != step.skill || words[step.skill].is(sense::LOG_IN)
        };
        let is_in_time =
            |at: &usize| step.operands.iter().all(|(_, target)| !matches!(target, Target::Step(made) if made >= at));
        let Some(at) = self.steps.iter().position(is_a_stand_in).filter(says_more).filter(is_in_time) else {
            return false;
        };
        self.steps[at] = Arc::new(step.clone());
        self.doubts
            .retain(|doubt| !matches!(doubt.what, What::Makers(thing) if words[step.skill].makes.contains(&thing)));
        true
    }

    /// Gives a waiting count to a step that takes a quantity.
    pub fn pass_count(&mut self, words: &Vocabulary, step: &mut Step) {
        let quantity = words[step.skill]
            .slots
            .iter()
            .position(|slot| slot.kind == Kind::Integer && slot.words.is(sense::QUANTITY));
        if let Some(slot) = quantity.filter(|slot| step.value(*slot).is_none()) {
            step.values.extend(self.count.take().map(|(given, _)| (slot, given)));
        }
    }
}
