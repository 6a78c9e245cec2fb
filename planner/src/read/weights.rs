//! What makes a reading as one skill likelier or less likely, beyond the words that it explains.

use super::costs::is_idle;
use super::parse::Parse;
use crate::sketch::What;
use crate::text::{Article, Lead, Marks, Role, marks, positions, sense};

/// An unsaid term of this cost makes the skill a guess.
const GAP: f32 = 1.0;

impl Parse<'_, '_> {
    /// `None` where the words do not ask for this skill at all.
    pub(super) fn weigh_name(&mut self, is_pinned: bool) -> Option<()> {
        let (fit, skill, tokens) = (self.fit, self.skill, self.tokens);
        if is_pinned {
            return Some(());
        }
        self.cost += fit.said.cost;
        let is_repeated = self.having(|token| token.role() == Role::Again || token.role() == Role::Twice) != 0
            && self.sketch.steps.iter().any(|step| step.skill == self.id);
        // "A suite" is a room, and "do it again" needs no noun.
        let says_its_kind = skill.originates()
            && self.values.iter().any(|(slot, _)| {
                skill.slots[*slot].words.is(sense::TYPE)
                    || skill.needs(&skill.slots[*slot]) && !skill.slots[*slot].words.choices.is_empty()
            });
        let needed: Vec<_> = (0..skill.slots.len())
            .filter(|at| skill.slots[*at].thing.is_none() && skill.needs(&skill.slots[*at]))
            .collect();
        let has_all_it_needs = needed.len() > 1 && needed.iter().all(|at| self.values.iter().any(|(own, _)| own == at));
        let is_excused = (says_its_kind || is_repeated && fit.head != 0 || has_all_it_needs && skill.originates())
            && fit.gap > GAP
            && fit.gap < 2.0;
        self.cost -= if is_excused { fit.gap - 0.3 } else { 0.0 };
        // Where only "add" or "delete" is said, what is added or deleted is a guess.
        let is_specific = (fit.telling | self.own)
            & !self.having(|token| {
                sense::VERBS.iter().any(|verb| token.meaning.may_be(*verb))
                    && (token.role() == Role::Verb
                        || !skill
                            .names
                            .iter()
                            .filter_map(|name| name.head())
                            .any(|head| head.role == Role::Word && head.keys().any(|key| token.meaning.is(key))))
            })
            != 0
            || self.own != 0;
        let is_only_a_verb = fit.lacks_a_noun && !is_specific && self.named == 0;
        let lacks_its_verb = fit.gap >= 2.0
            && (self.named == 0 && self.given == 0
                || skill.is_write() && !needed.iter().any(|at| self.values.iter().any(|(own, _)| own == at)));
        let things = skill.makes.iter().copied().chain(skill.subject()).map(|thing| &self.job.words[thing]);
        let is_plainest = things.into_iter().any(|thing| {
            thing.makers == [self.id]
                || thing.editors.first() == Some(&self.id)
                || thing.readers.contains(&self.id)
                || thing.removers.contains(&self.id)
        });
        if (is_only_a_verb && (skill.originates() || !is_plainest) || lacks_its_verb) && !(is_repeated && fit.head != 0)
        {
            self.cost += 0.2;
            self.doubts.push(What::Skills(vec![self.id]));
        }
        let is_plural = positions(fit.said.marks | self.own).any(|at| tokens[at].is_plural())
            || self.having(|token| token.meaning.is(sense::LIST)) != 0;
        let is_of_something = skill.lists
            && self.mentions.first().is_some_and(|found| {
                found.marks != 0 && tokens[found.marks.trailing_zeros() as usize].is_chinese() | tokens[0].is_chinese()
            });
        if !skill.is_write() && skill.returns.is_some() && is_plural != skill.lists && !is_of_something {
            self.cost += if is_plural { 0.5 } else { 0.25 };
        }
        // In "set up room 5 and book it", the room is what is set up.
        let object = positions(fit.head)
            .next()
            .filter(|head| tokens[*head].meaning.may_be(sense::CREATE) && skill.is_write())
            .map(|head| {
                (head + 1..tokens.len())
                    .take_while(|at| tokens[*at].joint.is_none() && tokens[*at].lead.is_none())
                    .fold(0, |all: Marks, at| all | 1 << at)
            });
        let is_apart = (self.own != 0 || skill.originates())
            && positions(self.own).all(|own| positions(fit.head).all(|head| tokens[own].clause != tokens[head].clause));
        if object.is_some_and(|object| is_apart && self.mentions.iter().any(|found| found.marks & object != 0)) {
            self.cost += 1.2;
        }
        // Of skills that the same words name, the plainest is meant.
        self.cost += if is_plainest { -0.15 } else { 0.0 } + if skill.is_deprecated() { 0.4 } else { 0.0 };
        // In "add it to a new shelf", the shelf is not what is added.
        if skill.originates()
            && skill.handle.is_some()
            && positions(self.own).next().is_some_and(|at| {
                at > 0
                    && tokens[at].joint.is_none()
                    && !tokens[at].is_chinese()
                    && matches!(tokens[at].lead, Some(Lead::In | Lead::To | Lead::Of | Lead::From))
                    && tokens[..at].iter().any(|token| !is_idle(token) && token.role() != Role::New)
            })
        {
            self.cost += 1.0;
            self.doubts.push(What::Strained);
        }
        let is_edit = skill.is(sense::UPDATE);
        let has_verb =
            fit.head != 0 || self.having(|token| skill.verb.is_some_and(|verb| token.meaning.may_be(verb))) != 0;
        // A claim that is taken for an action would make itself true.
        if is_edit && !has_verb && !self.is_command
            || fit.telling == 0 && self.given == 0 && (skill.is_write() || fit.said.marks == 0)
            || skill.only_shows()
                && !has_verb
                && fit.telling == 0
                && self.having(|token| token.role() == Role::Check) == 0
            || skill.is(sense::DELETE) && fit.gap >= 4.0
        {
            return None;
        }
        if is_edit && self.values.is_empty() && skill.slots.iter().any(|slot| slot.thing.is_none()) {
            self.cost += 0.5;
            self.doubts.push(What::Reword(format!("What should `{}` change?", skill.spec.name)));
        }
        let is_old =
            |at: usize| tokens[at].article == Some(Article::The) && (at == 0 || tokens[at - 1].role() != Role::New);
        if skill.is_write() && !has_verb && fit.head == 0 && positions(self.own).any(is_old) {
            self.cost += if self.values.is_empty() { 1.2 } else { 0.5 };
        }
        // "Open the ticket" shows the one that is there.
        let is_there = || self.sketch.touches(self.job.words).any(|(thing, _)| skill.makes.contains(&thing));
        let is_plainly_made = self.having(|token| token.meaning.is(sense::CREATE) || token.role() == Role::Again) != 0;
        if skill.is_write()
            && skill.originates()
            && positions(self.own).any(is_old)
            && tokens[0].takes_object
            && !is_plainly_made
            && self.values.is_empty()
            && is_there()
        {
            self.cost += 3.0;
            self.doubts.push(What::Strained);
        }
        // A bare "the order" asks for nothing.
        if !has_verb && (self.given == 0 && fit.telling == 0 || skill.only_shows()) {
            self.cost += 0.8;
        }
        Some(())
    }

    /// What makes this skill less likely than another, without putting the reading in doubt.
    pub(super) fn weigh_object(&mut self) {
        let (skill, tokens) = (self.skill, self.tokens);
        let subject = self
            .mentions
            .iter()
            .find(|found| Some(found.mention.thing) == skill.subject())
            .map_or(0, |found| found.marks);
        if positions(subject).any(|at| tokens[at].is_plural())
            && skill.is_write()
            && !tokens.iter().any(|token| token.role().is_number())
        {
            self.doubts.push(What::Unsure("this is done to one of them".into()));
        }
        // "Delete him" is about a person, and nothing says which things are people.
        let is_personal = subject == 0 && tokens.iter().any(|token| token.has_person);
        if let Some(thing) = skill.subject().filter(|_| is_personal && skill.is(sense::DELETE))
            && self.sketch.touches(self.job.words).any(|(other, _)| other != thing)
            && !self.job.words[thing].labels[0].has(sense::USER)
        {
            self.doubts.push(What::Unsure(format!("the {} is deleted", self.job.words[thing].name)));
        }
        // At the end of a clause, 了 tells of the past.
        if skill.is_write() && tokens[tokens.len() - 1].text == "了" && subject & 1 == 1 && tokens[0].lead.is_none() {
            self.doubts.push(What::Strained);
        }
        // In "cancel a shipped order", the shipping does not follow the cancelling.
        let describes = |at: usize| {
            let is_a_participle = tokens[at].text.ends_with("ed")
                || at > 0 && tokens[at - 1].role() == Role::Past
                || tokens[at].article.is_some() && subject >> at == 2
                || tokens.get(at + 1).is_some_and(|next| next.text == "的");
            is_a_participle && subject >> at != 0
        };
        if skill.is_write()
            && (tokens[0].joint.is_none() || tokens[0].lead == Some(Lead::From))
            && positions(self.fit.head | self.fit.telling).any(describes)
        {
            self.doubts
                .push(What::Reword("This says what state a thing is in. Can you say the steps in their order?".into()));
        }
        // "Delete the shelf" does not delete a book on it.
        let is_object = |marks: Marks| {
            positions(marks).next().is_some_and(|at| matches!(tokens[at].lead, None | Some(Lead::Object)))
        };
        let is_subject = |found: &&super::mentions::Found| Some(found.mention.thing) == skill.subject();
        if skill.makes.is_empty()
            && skill.verb.is_some()
            && self
                .mentions
                .iter()
                .find(is_subject)
                .is_some_and(|found| found.marks == 0 && found.mention.name.is_none())
            && self.mentions.iter().any(|found| is_object(found.marks))
        {
            self.cost += 0.7;
        }
        // 任务没删就删项目 deletes the project.
        let object = positions(self.fit.head)
            .next()
            .filter(|head| tokens.get(head + 1).is_some_and(|next| next.lead.is_none() && next.joint.is_none()))
            .map_or(0, |head| 2 << head);
        if subject != 0
            && subject < object
            && skill.makes.is_empty()
            && skill.verb.is_some()
            && self.mentions.iter().any(|found| found.marks & object != 0)
        {
            self.cost += 1.0;
            self.doubts.push(What::Strained);
        }
        // A skill of its own does it more surely than a field does.
        self.cost += if skill.is(sense::UPDATE) && self.having(|token| token.meaning.is(sense::UPDATE)) == 0 {
            0.15
        } else {
            0.0
        };
        // "Cancel" may mean "delete", but nothing is deleted on a maybe.
        if skill.is(sense::DELETE)
            && self.fit.head != 0
            && positions(self.fit.head)
                .all(|at| tokens[at].meaning.hints.contains(&sense::DELETE) && tokens[at].role() != Role::Verb)
            && self.fit.telling == self.fit.head
            && self.fit.said.cost > 0.2
        {
            self.cost += 0.3;
            self.doubts.push(What::Strained);
        }
        // One character of a word, or a synonym of its noun with nothing else, is little to write on.
        let is_faint = |at: usize| {
            tokens[at].text.chars().count() == 1
                && tokens[at].meaning.senses.is_empty()
                && tokens[at].role() == Role::Word
                && self.fit.said.cost > 0.2
        };
        let is_again = tokens.iter().any(|token| token.role() == Role::Again);
        let is_bare = skill.handle.is_some()
            && skill.originates()
            && self.fit.head == 0
            && self.values.is_empty()
            && self.sketch.steps.iter().any(|step| step.skill == self.id);
        if skill.is_write()
            && (is_bare
                || self.given == 0 && !is_again && self.fit.telling != 0 && positions(self.fit.telling).all(is_faint))
        {
            self.cost += 0.3;
            self.doubts.push(What::Strained);
        }
        let is_roundabout = skill.originates()
            && skill.takes.is_empty()
            && self.job.words[skill.makes[0]].makers.iter().all(|maker| *maker != self.id);
        self.cost += if is_roundabout
            && self.fit.telling
                & !self.fit.head
                & !self.mentions.iter().fold(self.having(|token| token.is_thing), |all, found| all | found.marks)
                == 0
        {
            0.8
        } else {
            0.0
        };
    }

    /// A clause that is joined to the action must add to it, or it is an action of its own.
    pub(super) fn weigh_clauses(&mut self) {
        let starts: Vec<_> = (0..self.tokens.len())
            .filter(|at| *at == 0 || self.tokens[*at].joint.is_some())
            .chain([self.tokens.len()])
            .collect();
        let acts = |at: &usize| {
            let token = &self.tokens[*at];
            token.role() == Role::Verb
                || super::values::commands(self.tokens, *at)
                    && (token.has_pronoun
                        || self.fit.head >> at & 1 == 1
                        || token.meaning.may_be(sense::CREATE) && token.role() == Role::Word
                        || self.job.words.is_verb(token)
                            && self.fit.telling >> at & 1 == 1
                            && token.lead.is_none()
                            && self.own >> at & 1 == 0)
        };
        let (verbs, mut has_acted) =
            (positions(self.free() & !self.given).filter(acts).fold(0, |all: Marks, at| all | 1 << at), false);
        for ends in starts.windows(2).filter(|_| starts.len() > 2) {
            let clause: Marks = ((1 << ends[1]) - 1) & !((1 << ends[0]) - 1);
            self.cost += if has_acted && verbs & clause != 0 { 0.7 } else { 0.0 };
            has_acted |= verbs & clause != 0;
            let adds = clause & (self.given | self.fit.telling | self.own | self.negation.marks) != 0
                || self.tokens[ends[0]..ends[1]].iter().all(is_idle);
            let only_describes = clause & self.mentions.iter().fold(0, |all, found| all | found.marks) == 0
                && clause & !self.used & !marks(self.tokens, is_idle) == 0;
            // Details follow their action far more often than they lead up to it.
            let comes_first = self.fit.head >> ends[1] != 0 && clause & self.own == 0 && clause & self.fit.telling == 0;
            let brings_a_thing = self.tokens[ends[0]].article == Some(Article::A)
                || self.job.words.is_verb(&self.tokens[ends[0]])
                    && self.tokens[ends[0]].lead.is_none()
                    && self.tokens[ends[0]].role() == Role::Verb;
            // After a step of the same skill, they are likelier that one's.
            let follows_its_like =
                self.sketch.steps.last().is_some_and(|last| last.skill == self.id) && clause & self.given != 0;
            self.cost += if comes_first && (brings_a_thing || follows_its_like) {
                1.0
            } else if comes_first {
                0.3
            } else {
                0.0
            } + if adds {
                0.05
            } else if only_describes {
                0.25
            } else {
                0.9
            };
        }
    }
}
