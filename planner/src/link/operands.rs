//! Decides which thing each step acts on, and adds the steps that make the missing ones.

use std::ops::Range;

use crate::job::Job;
use crate::sketch::{Given, Place, Sketch, Step, Target, What};
use crate::text::sense;
use crate::vocabulary::{SkillId, ThingId};

// What each choice adds to the cost of a reading.
pub(super) const MADE_AS_SAID: f32 = 0.45;
const OUT_OF_REACH: f32 = 1.5;
const FOR_EACH_LATER_THING: f32 = 0.28;
pub(super) const NOT_NEW: f32 = 0.6;
const AT_HAND: f32 = 0.14;

/// What a clause says of a thing that its step acts on.
#[derive(Clone)]
pub(crate) struct Mention {
    pub thing: ThingId,
    /// Of the word for the thing.
    pub span: Option<Range<usize>>,
    pub is_new: bool,
    pub is_indefinite: bool,
    /// Whether its name is said to be its id.
    pub is_by_id: bool,
    pub ordinal: Option<i8>,
    pub name: Option<(String, Range<usize>)>,
    /// For the slots of the thing's plainest maker.
    pub values: Vec<(usize, Given)>,
    pub target: Option<Target>,
}

impl Mention {
    pub fn of(thing: ThingId) -> Self {
        let (span, is_new, is_indefinite, is_by_id, ordinal, name, values, target) = Default::default();
        Self { thing, span, is_new, is_indefinite, is_by_id, ordinal, name, values, target }
    }

    fn tells_which(&self) -> bool {
        self.is_new || self.name.is_some() || !self.values.is_empty() || self.ordinal.is_some() || self.target.is_some()
    }

    pub(super) fn is_said(&self) -> bool {
        self.span.is_some() || self.tells_which()
    }
}

pub(crate) struct Linker<'l, 'a> {
    pub job: &'l Job<'l, 'a>,
    pub sketch: &'l mut Sketch,
    pub mentions: Vec<Mention>,
    pub place: &'l Place,
    pub cost: f32,
}

impl Linker<'_, '_> {
    fn mention(&self, thing: ThingId) -> Option<&Mention> {
        self.mentions.iter().find(|mention| mention.thing == thing)
    }

    /// Gives the step its operands. What has to be made for it comes before it.
    pub fn connect(&mut self, step: &mut Step) {
        self.connect_at(step, 0);
        let words = self.job.words;
        // A thing that was described and then not used would be dropped.
        let is_dropped = |mention: &&Mention| mention.target.is_none() && mention.tells_which();
        if let Some(thing) = self.mentions.iter().find(is_dropped).map(|mention| mention.thing) {
            let is_met = step.operands.iter().any(|(_, target)| self.sketch.ancestor(target, thing).is_some());
            if !is_met {
                self.cost += OUT_OF_REACH;
                self.sketch.doubt(
                    self.place,
                    What::Confirm(format!("`{}` does not use the {}", words.name(step.skill), words[thing].name)),
                );
            }
        }
    }

    pub(super) fn connect_at(&mut self, step: &mut Step, depth: usize) {
        let (words, mut operands) = (self.job.words, Vec::new());
        let skill = &words[step.skill];
        let (alternative, lists) = (self.alternative(step), skill.lists || skill.is(sense::LIST));
        let is_wanted = |linker: &Self, operand: &crate::vocabulary::Operand| {
            let slots = || (0..).zip(&skill.slots).filter(|(_, slot)| slot.thing == Some(operand.thing));
            let is_declared = || {
                slots().any(|(_, slot)| {
                    slot.field.shape.keyword("x-entity").is_some_and(|entity| entity["inferred"] != true)
                })
            };
            let is_in_its_name = || {
                skill.names.iter().any(|name| name.label.terms.iter().any(|term| words[operand.thing].is_called(term)))
                    && !skill.makes.contains(&operand.thing)
            };
            match () {
                _ if slots().all(|(at, _)| step.omitted.contains(&at) || step.value(at).is_some()) => false,
                _ if operand.is_alternative => alternative == Some(operand.thing),
                _ => {
                    operand.is_required
                        || linker.mention(operand.thing).is_some_and(Mention::is_said)
                        || !linker.candidates(operand.thing).is_empty()
                            && (is_declared() || is_in_its_name() || lists && linker.says_whose())
                            && !linker.is_ruled_out(operand.thing)
                }
            }
        };
        let mut wanted: Vec<_> =
            skill.takes.iter().filter(|operand| is_wanted(self, operand)).map(|operand| operand.thing).collect();
        let is_a_filter = |thing: &&ThingId| {
            skill.takes.iter().any(|operand| operand.thing == **thing && !operand.is_required)
                && !self.mention(**thing).is_some_and(Mention::is_said)
        };
        if lists && wanted.iter().filter(is_a_filter).count() > 1 && self.says_whose() {
            let owners: Vec<_> = wanted.iter().filter(is_a_filter).map(|thing| words[*thing].name).collect();
            self.sketch.doubt(self.place, What::Unsure(format!("the list is of the {}", owners.join(" and of the "))));
        }
        // A ticket is in one desk, so that follows from the ticket. Who is logged in does not.
        let all = wanted.clone();
        wanted.sort_by_key(|thing| {
            !self.is_session(*thing) && all.iter().any(|other| words[*other].parents.contains(thing))
        });
        for thing in wanted {
            let inherited = operands
                .iter()
                .find_map(|(_, target)| self.sketch.ancestor(target, thing))
                .filter(|_| !self.is_session(thing))
                .cloned();
            let target = inherited.or_else(|| self.resolve(thing, step.skill, depth));
            if let Some(target) = target {
                self.mentions
                    .iter_mut()
                    .filter(|mention| mention.thing == thing)
                    .for_each(|mention| mention.target = Some(target.clone()));
                operands.push((thing, target));
            } else {
                self.cost += OUT_OF_REACH;
            }
        }
        operands.sort_by_key(|(thing, _)| all.iter().position(|own| own == thing));
        step.operands = operands;
        step.ruled_out = self.sketch.ruled_out.clone();
    }

    /// The thing among a skill's `one_of` to use, unless the step has a value for another member.
    fn alternative(&self, step: &Step) -> Option<ThingId> {
        let words = self.job.words;
        let skill = &words[step.skill];
        if step
            .values
            .iter()
            .any(|(slot, _)| skill.spec.one_of.iter().any(|member| member == skill.slots[*slot].field.name))
        {
            return None;
        }
        let members = || skill.takes.iter().filter(|operand| operand.is_alternative).map(|operand| operand.thing);
        let at_hand = self
            .sketch
            .in_play(words)
            .into_iter()
            .find(|(thing, target)| members().any(|member| member == *thing) && self.fits(*thing, target));
        let plainest = |thing: &ThingId| (words[*thing].parents.len(), self.is_ruled_out(*thing));
        let said = members().filter(|thing| self.mention(*thing).is_some_and(Mention::is_said)).max_by_key(plainest);
        let is_beyond = |thing: &ThingId| {
            at_hand.as_ref().is_none_or(|(own, target)| own != thing && self.sketch.ancestor(target, *thing).is_none())
        };
        said.filter(is_beyond).or(at_hand.as_ref().map(|(thing, _)| *thing)).or(members().min_by_key(plainest))
    }

    /// "List her tickets".
    fn says_whose(&self) -> bool {
        let tokens = self.job.words.tokens(self.job.text, self.place.span.clone());
        tokens.iter().any(|token| token.is_one_of("her|his|its|their|他的|她的|它的"))
    }

    fn is_session(&self, thing: ThingId) -> bool {
        let words = self.job.words;
        words[thing].makers.first().is_some_and(|maker| words[*maker].is(sense::LOG_IN))
    }

    fn is_ruled_out(&self, thing: ThingId) -> bool {
        let makers = &self.job.words[thing].makers;
        !makers.is_empty() && makers.iter().all(|maker| self.sketch.ruled_out.contains(maker))
    }

    /// Whether it, and all that it belongs to, is as the clause describes.
    fn fits(&self, thing: ThingId, target: &Target) -> bool {
        self.mentions.iter().filter(|mention| mention.tells_which()).all(|mention| {
            let Some(own) = (if mention.thing == thing { Some(target) } else { self.sketch.ancestor(target, mention.thing) }) else { return true };
            if let Some(meant) = &mention.target {
                // What was made before another login is still there.
                return meant == own || mention.thing != thing && self.is_session(mention.thing);
            }
            let has_values = mention.values.is_empty() || matches!(own, Target::Step(at) if self.job.words[mention.thing].makers.first() == Some(&self.sketch.steps[*at].skill) && self.sketch.steps[*at].has(&mention.values));
            let is_called = mention.name.as_ref().map(|(name, _)| self.sketch.is_called(own, name, self.job.words));
            // "The new shelf" is the one just made.
            let may_be_old = !mention.is_new || is_called == Some(true) || !mention.is_indefinite && is_called.is_none() && matches!(own, Target::Step(_)) && !self.job.text[self.place.span.clone()].to_lowercase().contains("another");
            has_values && is_called != Some(false) && may_be_old
        })
    }

    /// The latest first.
    pub(super) fn candidates(&self, thing: ThingId) -> Vec<Target> {
        let of_kind = self
            .sketch
            .in_play(self.job.words)
            .into_iter()
            .filter(|(own, target)| *own == thing && self.fits(thing, target));
        of_kind.map(|(_, target)| target).collect()
    }

    fn resolve(&mut self, thing: ThingId, user: SkillId, depth: usize) -> Option<Target> {
        let (words, mut candidates) = (self.job.words, self.candidates(thing));
        let mention = self.mention(thing).cloned().unwrap_or(Mention::of(thing));
        if let Some(ordinal) = mention.ordinal.filter(|_| mention.target.is_none()) {
            let order: Vec<_> = self.sketch.touches(words).map(|(_, target)| target).collect();
            candidates.sort_by_key(|target| order.iter().position(|own| own == target));
            let at = usize::try_from(ordinal - 1).ok().or(candidates.len().checked_sub(1));
            self.cost += if candidates.len() < 2 { NOT_NEW } else { 0.0 };
            return candidates.get(at?).cloned();
        }
        // After "two tickets", "close it" could mean either.
        if let [Target::Step(one), Target::Step(other), ..] = candidates[..]
            && (self.sketch.steps[one].place == self.sketch.steps[other].place
                || mention.span.is_some()
                    && !mention.is_indefinite
                    && one == other + 1
                    && words[self.sketch.steps[one].skill].is_write())
            && !mention.tells_which()
            // What is added to twice is one thing.
            && !words[self.sketch.steps[one].skill].spec.name.contains("_to_")
            && self.sketch.steps.iter().all(|step| step.operand(thing) != Some(&Target::Step(one)))
        {
            self.sketch.doubt(self.place, What::Unsure(format!("the last {} is meant", words[thing].name)));
        }
        if let Some(target) = candidates.into_iter().next() {
            self.cost -= if depth == 0
                && words[user].subject() == Some(thing)
                && (words[user].makes.is_empty() || !words[thing].labels[0].has(sense::USER))
            {
                AT_HAND
            } else {
                0.0
            };
            if !mention.is_said() && depth == 0 && words[user].subject() == Some(thing) {
                let later = self.sketch.in_play(words).into_iter().take_while(|(_, own)| *own != target).count();
                self.cost += FOR_EACH_LATER_THING * later.min(3) as f32;
            }
            let was_made = matches!(target, Target::Step(at) if words[self.sketch.steps[at].skill].is_write());
            self.cost += if mention.is_indefinite && was_made && mention.name.is_none() { NOT_NEW } else { 0.0 };
            return Some(target);
        }
        self.existing(&mention, user)
            .or_else(|| self.stand_in(&mention, user))
            .or_else(|| self.make(mention, user, depth))
    }
}
