//! The words that fit a skill and change nothing in its step.

use super::costs::is_idle;
use super::parse::Parse;
use crate::link::{brought_by, status_of};
use crate::sketch::{Datum, What};
use crate::text::lexicon::ACTORS;
use crate::text::{Article, Joint, Key, Label, Lead, Marks, Role, Section, Token, positions, sense};
use crate::vocabulary::SkillWords;
use skillflow_validator::Op;

impl Parse<'_, '_> {
    /// The words that fit the skill and change nothing.
    pub fn take_small_words(&mut self) {
        let (skill, tokens, words) = (self.skill, self.tokens, self.job.words);
        // "The payment succeeds" is about the step that pays, and not one whose description mentions that.
        let is_anothers = |token: &Token| {
            let does_it = |skill: &SkillWords| {
                skill.names.iter().filter_map(|name| name.head()).any(|head| head.said_by(token).is_some())
            };
            let is_its_thing = skill.subject().is_some_and(|thing| words[thing].is_called(&token.meaning));
            token.is_in(Section::Expected)
                && !does_it(skill)
                && !is_its_thing
                && self.sketch.steps.iter().any(|step| does_it(&words[step.skill]))
        };
        let anothers = self.having(is_anothers);
        let nouns = self.having(|token| token.role() == Role::Word && !token.takes_object) & !anothers;
        self.used &= !(anothers & self.fit.said.marks);
        let said =
            |labels: &mut dyn Iterator<Item = &Label>| labels.fold(0, |all, label| all | label.parts(tokens)) & nouns;
        let is_filled = |at: usize| {
            self.values.iter().any(|(own, _)| *own == at)
                || skill.slots[at].thing.is_some()
                || skill.slots[at].field.required
                || skill.slots[at].field.is_secret() && skill.is(sense::LOG_IN)
                || skill.slots[at].field.shape.keyword("default").is_some()
        };
        let filled = (0..skill.slots.len()).filter(|at| is_filled(*at)).map(|at| &skill.slots[at].words);
        let makers = self
            .mentions
            .iter()
            .filter_map(|found| Some((&words[*words[found.mention.thing].makers.first()?], &found.mention.values)));
        let of_makers =
            makers.flat_map(|(maker, values)| values.iter().map(move |(slot, _)| &maker.slots[*slot].words));
        let fields = said(&mut filled.chain(of_makers).flat_map(|words| words.names.iter().chain(&words.description)));
        let things = said(&mut self.mentions.iter().flat_map(|found| &words[found.mention.thing].labels));
        // A second verb is a second action, so only nouns may be said in another name.
        let in_names = said(&mut skill.names.iter().map(|name| &name.label));
        let makers = skill.subject().and_then(|thing| words[thing].makers.first()).map(|maker| &words[*maker]);
        let places = said(&mut makers.iter().flat_map(|maker| &maker.names).map(|name| &name.label))
            & self.having(|token| token.lead.is_some());
        let in_context = said(&mut skill.context.iter()) | places;
        let has_a_verb = self.used & self.having(|token| token.role() == Role::Verb) != 0;
        let own_verb = skill
            .names
            .iter()
            .filter_map(|name| name.head()?.find(tokens, self.having(|token| token.role() == Role::Verb)))
            .next()
            .filter(|_| !has_a_verb);
        self.explain(in_names | own_verb.map_or(0, |(at, _)| 1 << at), 0.1);
        // "Two photos", before the list of them; "each", after a number of things.
        let listed = self.values.iter().filter_map(|(_, given)| {
            if let Datum::List(items) = &given.datum { Some(items.len().to_string()) } else { None }
        });
        let counts: Marks =
            listed.fold(0, |all, count| all | self.having(|token| token.role() == Role::Count && token.text == count));
        self.explain(
            counts
                | if self.copies > 1 {
                    self.having(|token| ["each", "both", "都"].contains(&token.text.as_str()))
                } else {
                    0
                },
            0.05,
        );
        // Another skill's verb is never just a word about this one.
        let verbs = self.having(|token| words.is_verb(token) && !token.is_thing);
        let of_given = said(&mut self.values.iter().flat_map(|(slot, _)| &skill.slots[*slot].words.names));
        self.explain(fields & !verbs | of_given | things, 0.15);
        self.explain(in_context & !verbs, 0.4);

        // "The closed ticket", where a step has closed it.
        if let Some(status) = skill.subject().and_then(|thing| status_of(words, thing)) {
            let reached = self.sketch.steps.iter().rev().find_map(|step| brought_by(words, step.skill, status));
            let described = status.chosen(tokens, self.free() & !self.used).filter(|(state, said)| {
                Some(*state) == reached
                    && tokens[0].is_in(Section::Steps)
                    && self.mentions.iter().any(|found| found.marks & (said.marks << 1 | said.marks << 2) != 0)
            });
            self.explain(described.fold(0, |all, (_, said)| all | said.marks), 0.1);
        }
        // 完成支付 is to pay.
        let finishes =
            self.having(|token| token.is_one_of("complete|completes|completed|finish|完成") && !token.is_known);
        self.explain(finishes & (self.fit.said.marks << 1 | self.fit.said.marks >> 1), 0.1);

        // "Make a payment", 申请退款, "mark it complete".
        let leads_in = |at: &usize| {
            let is_light = [sense::CREATE, sense::UPDATE].iter().any(|verb| tokens[*at].meaning.may_be(*verb))
                // "Choose to pay by card".
                || tokens[*at].meaning.is(Key::of("@select")) && skill.spec.group.is_some()
                || tokens[*at].meaning.is(sense::READ)
                    && tokens
                        .get(at + 1)
                        .is_some_and(|next| next.article == Some(Article::A) || next.role() == Role::Count);
            let next = (at + 1..tokens.len())
                .find(|next| !is_idle(&tokens[*next]) && tokens[*next].role() != Role::Count)
                .filter(|next| tokens[*next].clause == tokens[*at].clause);
            is_light
                && next.is_some_and(|next| (self.fit.telling | self.given | self.own) >> next & 1 == 1)
                && (skill.verb.is_none()
                    || skill.is(sense::CREATE) && !tokens[*at].meaning.is(sense::UPDATE)
                    || !skill.is_write() && !skill.makes.is_empty())
        };
        let light = positions(self.free() & !self.used).filter(leads_in).fold(0, |all, at| all | 1 << at);
        self.explain(light, 0.25);
        let is_new = |at: &usize| {
            (tokens[*at].role() == Role::New
                || *at > 0 && tokens[at - 1].role() == Role::New && tokens[*at].meaning.is(sense::CREATE))
                && skill.originates()
                || matches!(tokens[*at].role(), Role::Ordinal(_)) && tokens[*at].article == Some(Article::A)
        };
        let has_identities = self.job.validator.identities.values().any(|names| !names.is_empty());
        let is_staff = |token: &Token| {
            !has_identities
                && (["admin", "manag"].iter().any(|role| token.meaning.is(Key::of(role)))
                    || !token.is_known && (token.is_one_of(ACTORS) || token.meaning.is(Key::of("custom"))))
        };
        let is_actor = |at: &usize| {
            tokens[*at].joint.is_some()
                && (tokens[*at].meaning.is(sense::USER) || is_staff(&tokens[*at]))
                && *at + 1 < tokens.len()
        };
        let is_same = |at: &usize| tokens[*at].role() == Role::Same && !self.sketch.steps.is_empty();
        let is_by_id = |at: &usize| {
            tokens[*at].lead == Some(Lead::With)
                && (tokens[*at].meaning.is(sense::ID) || tokens[*at].meaning.is(sense::NAME))
                && !skill.is_write()
                && !skill.lists
        };
        let small = positions(self.free())
            .filter(|at| {
                is_by_id(at) || is_new(at) || is_actor(at) || is_same(at) || tokens[*at].role() == Role::Success
            })
            .fold(0, |all, at| all | 1 << at);
        self.explain(small, 0.1);
        // In English, "the status is open" after a comma is likelier a claim than an input.
        let states = |at: &usize| {
            tokens[*at].role() == Role::Compare(Op::Eq)
                && tokens[*at].text.starts_with(char::is_alphabetic)
                && !tokens[at.saturating_sub(1)].meaning.is(sense::UPDATE)
        };
        self.cost +=
            positions(self.used).filter(states).map(|at| if tokens[at].is_chinese() { 0.15 } else { 0.6 }).sum::<f32>();
    }

    /// "When it is rejected" tells of a step. Elsewhere, "it is rejected" is a claim, which the step would make true.
    pub(super) fn take_passive(&mut self) {
        let is_passive = |at: &usize| {
            self.tokens[*at].role() == Role::Compare(Op::Eq)
                && (self.fit.telling | self.own | self.given) >> (at + 1) & 1 == 1
                && !self.tokens[*at].is_chinese()
        };
        if let Some(at) = positions(self.free() & !self.used).find(is_passive).filter(|_| self.skill.is_write()) {
            let is_told = self.tokens[0].joint == Some(Joint::Recalls) || self.tokens[at].meaning.is(sense::READ);
            self.explain(1 << at, if is_told { 0.0 } else { 0.9 });
            self.doubts.extend((!is_told).then_some(What::Strained));
        }
    }
}
