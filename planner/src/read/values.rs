//! Gives a clause's values to the inputs and the things that they are for. Each tie has a cost; the cheapest go first.

use serde_json::{Value, json};
use skillflow_validator::Op;

use super::literals::{self, Form, Literal};
use super::parse::Parse;
use super::ties::{BY_FORM, BY_ITS_WORD, Goal, Tie};
use crate::sketch::{Datum, Given, What};
use crate::sources::Origin;
use crate::text::{Joint, Lead, Marks, Role, Token, positions, sense};
use crate::vocabulary::{Kind, Slot};

/// A value is likelier the skill's own than that of a step which makes something for it.
const FOR_A_MAKER: f32 = 0.2;

/// Whether the token tells someone to do it, as "close" does and "closed" does not.
pub(super) fn commands(tokens: &[Token], at: usize) -> bool {
    let token = &tokens[at];
    let is_past = token.text.ends_with("ed")
        || token.text.bytes().all(|letter| letter.is_ascii_uppercase())
        || at > 0 && tokens[at - 1].role() == Role::Past;
    let takes_object = token.takes_object
        || tokens.get(at + 1).is_some_and(|next| next.joint.is_none() && next.lead.is_none() && next.is_quoted);
    let is_first = tokens[..at]
        .iter()
        .rev()
        .take_while(|before| before.clause == token.clause)
        .all(|before| super::costs::is_idle(before) || before.lead == Some(Lead::Object));
    !is_past && token.article.is_none() && !token.is_name && (takes_object || is_first)
}

impl<'a> Parse<'_, 'a> {
    pub fn take_values(&mut self) {
        let (words, tokens) = (self.job.words, self.tokens);
        let mut literals = literals::find(tokens, self.free() & !self.used, self.job.text);
        // In "a wrong password", the name of one input is no value for another.
        literals.retain(|literal| {
            let is_judged = literal.at > 0 && matches!(tokens[literal.at - 1].role(), Role::Correct | Role::Wrong);
            !(is_judged && literal.form != Form::Quoted && self.input_named_at(literal.at).is_some())
        });
        let mut ties = Vec::new();
        for (at, slot) in self.skill.slots.iter().enumerate().filter(|(_, slot)| slot.thing.is_none()) {
            self.tie_slot(self.skill, at, slot, Goal::Own(at), &literals, &mut ties);
        }
        for (number, found) in self.mentions.iter().enumerate() {
            self.tie_name(number, &literals, &mut ties);
            let Some(maker) = words[found.mention.thing].makers.first().map(|maker| &words[*maker]) else { continue };
            for (at, slot) in
                maker.slots.iter().enumerate().filter(|(at, slot)| slot.thing.is_none() && Some(*at) != maker.handle)
            {
                let (from, may_be_unsaid) = (ties.len(), !slot.words.choices.is_empty() && maker.needs(slot));
                if found.marks != 0 || may_be_unsaid {
                    self.tie_slot(maker, at, slot, Goal::Maker(number, at), &literals, &mut ties);
                }
                let is_far = |tie: &Tie| {
                    found.marks != 0 && tie.value.trailing_zeros().abs_diff(found.marks.trailing_zeros()) > 3
                };
                ties[from..].iter_mut().for_each(|tie| {
                    tie.cost += FOR_A_MAKER
                        + if is_far(tie) { 0.2 } else { 0.0 }
                        + if found.mention.is_new || may_be_unsaid { 0.0 } else { 0.3 }
                });
                ties.retain(|tie| !tie.is_guess || !matches!(tie.goal, Goal::Maker(..)));
            }
        }
        ties.sort_by(|left, right| left.cost.total_cmp(&right.cost));
        let (mut taken, mut values, mut filled) = (0, 0, Vec::new());
        for (at, tie) in ties.iter().enumerate() {
            // An enum's word may also be part of another input's name: 5 days of "annual leave".
            let is_a_word = tie.given.origin.reason == BY_ITS_WORD && tie.value & self.used != 0;
            if (tie.value | tie.name) & if is_a_word { values } else { taken } != 0 || filled.contains(&tie.goal) {
                continue;
            }
            let is_open = |other: &&Tie| {
                other.value == tie.value
                    && other.goal != tie.goal
                    && other.name & taken == 0
                    && !filled.contains(&other.goal)
            };
            let has_rival =
                ties[at + 1..].iter().take_while(|other| other.cost - tie.cost < 0.015).any(|other| is_open(&other));
            (taken, values) = (taken | tie.value | tie.name, values | tie.value);
            filled.push(tie.goal);
            self.cost += tie.cost * 0.5
                + if tie.is_guess && self.tokens[tie.value.trailing_zeros() as usize].role() != Role::Soft {
                    0.4
                } else {
                    0.0
                };
            self.keep(tie, has_rival);
            taken |= self.take_siblings(tie, &literals, taken);
        }
        self.used |= taken;
        // "A credit card and a debit card" are two, though either word may pass for "card".
        let is_a_second_kind = |tie: &&Tie| {
            let first = tie.value.trailing_zeros() as usize;
            let is_passed_over =
                matches!(tie.goal, Goal::Own(_)) && filled.contains(&tie.goal) && tie.value & taken == 0;
            let is_beside = |at: usize| tokens[at].clause.abs_diff(tokens[first].clause) == 1;
            tie.given.origin.reason == BY_ITS_WORD
                && is_passed_over
                && positions(self.given).any(|at| is_beside(at) && tokens[at.max(first)].joint == Some(Joint::And))
        };
        if let Some(tie) = ties.iter().find(is_a_second_kind) {
            self.doubts.push(What::Words(vec![self.span_of(tie.value)]));
        }
    }

    fn keep(&mut self, tie: &Tie, has_rival: bool) {
        let mut given = tie.given.clone();
        let listed = |slot: &Slot, given: Given| {
            if slot.is_list { Given { datum: Datum::List(vec![given.datum]), ..given } } else { given }
        };
        match tie.goal {
            Goal::Own(at) => {
                let slot = &self.skill.slots[at];
                if tie.is_guess || has_rival {
                    let quote = given.origin.quote.clone().unwrap_or_default();
                    self.doubts.push(What::Confirm(format!("`{}` is {}", slot.name(), &self.job.text[quote.clone()])));
                    given.origin = Origin::guessed(Some(quote), "nothing says which input it is for");
                }
                let first = tie.value.trailing_zeros() as usize;
                let is_led = self.tokens[first].lead == Some(Lead::To) && tie.name != 0;
                let is_a_word = !slot.words.choices.is_empty() || slot.kind == Kind::Flag;
                self.named |= if tie.name != 0 || is_a_word || tie.given.origin.reason == BY_FORM && tie.cost < 0.5 {
                    tie.value
                } else {
                    0
                };
                let is_told = is_a_word
                    && self.tokens[0].joint == Some(Joint::Recalls)
                    && first > 0
                    && self.tokens[first - 1].role() == Role::Compare(Op::Eq);
                self.is_command |= is_told
                    || is_led
                    || tie.name == 0 && is_a_word && commands(self.tokens, first)
                    || positions(tie.name).any(|at| self.tokens[at].has_pronoun);
                self.given |= tie.value;
                self.values.push((at, listed(slot, given)));
            }
            Goal::Maker(mention, at) => {
                let (words, mention) = (self.job.words, &mut self.mentions[mention].mention);
                mention.values.push((at, listed(&words[words[mention.thing].makers[0]].slots[at], given)));
            }
            Goal::Name(mention) => {
                let (mention, first) = (&mut self.mentions[mention].mention, tie.value.trailing_zeros() as usize);
                mention.name = given.json().map(skillflow_validator::plain).zip(given.origin.quote);
                mention.is_by_id = positions(tie.name).any(|at| at < first && self.tokens[at].meaning.is(sense::ID));
            }
        }
    }

    /// In `tags "a" and "b"`, b is a tag too. In `two issues "a" and "b"`, b is the title of another.
    fn take_siblings(&mut self, tie: &Tie, literals: &[Literal], taken: Marks) -> Marks {
        let (Goal::Own(at), Some(first)) = (tie.goal, literals.iter().find(|literal| literal.marks == tie.value))
        else {
            return 0;
        };
        let slot = &self.skill.slots[at];
        let is_several = self.copies > 1 || positions(self.own).any(|at| self.tokens[at].is_plural());
        let (mut last, mut siblings) = (first, 0);
        while let Some(next) = literals
            .iter()
            .find(|next| next.at >= last.end() && self.tokens[last.end()..next.at].iter().all(super::costs::is_idle))
        {
            let is_alike = next.form == first.form
                || slot.is_list
                    && first.form != Form::Quoted
                    && first.form != Form::Code
                    && (next.form >= Form::Name || next.form == Form::Code)
                    && (next.form != Form::Plain || self.tokens[next.at].joint.is_some());
            // "Two tickets with sizes 10 and 20".
            let is_for_a_copy = self.others_of(at).count() + 1 < self.copies
                && self.tokens[next.at].joint == Some(Joint::And)
                && self.tokens.get(next.end()).is_none_or(|after| after.joint.is_some());
            let is_listed = slot.is_list
                || is_for_a_copy
                || Some(at) == self.skill.handle
                    && (is_several || first.form == Form::Quoted && self.tokens[next.at].joint == Some(Joint::And));
            // In "tag a, title b" the word after the comma names a field.
            let starts_a_field = next.form >= Form::Strange
                && self.tokens.get(next.end()).is_some_and(|after| {
                    after.joint.is_none() && after.role() != Role::Count && after.role() != Role::Soft
                });
            let Some(given) = self
                .given_for(slot, next, "it is one of a list")
                .filter(|_| is_alike && is_listed && !starts_a_field && next.marks & taken == 0)
            else {
                break;
            };
            match self.values.last_mut().map(|(_, own)| &mut own.datum) {
                Some(Datum::List(items)) => items.push(given.datum),
                _ => self.others.push((at, given)),
            }
            (last, siblings) = (next, siblings | next.marks);
        }
        self.given |= siblings;
        siblings
    }

    pub(super) fn given_for(&self, slot: &Slot, literal: &Literal, reason: &'static str) -> Option<Given> {
        let origin = Origin::said(literal.span.clone(), reason);
        let is_dated = slot.has_format("date") || slot.words.is(sense::DATE);
        let value = match literal.form {
            Form::Date if !is_dated => return None,
            Form::Date if slot.has_format("date-time") => json!({"$expr": literal.text}),
            Form::Date => json!({"$expr": format!("date({})", literal.text)}),
            Form::Keyword if self.tokens[literal.at].role() == Role::Null => Value::Null,
            Form::Keyword if slot.kind != Kind::Flag => return None,
            Form::Number if self.tokens[literal.at].role() == Role::Count && !slot.kind.is_numeric() => return None,
            _ if is_dated && !literal.is_day() && literal.form != Form::Quoted && literal.form != Form::Code => {
                return None;
            }
            _ if literal.is_day() && literal.text.len() == 10 && slot.has_format("date-time") => {
                format!("{}T00:00:00Z", literal.text).into()
            }
            _ => match self
                .named_thing(literal)
                .and_then(|(_, target)| self.sketch.key_for(slot, &target, self.job.words))
                .filter(|_| slot.kind != Kind::Text || slot.field.name.to_lowercase().ends_with("id"))
            {
                Some(datum) => return Some(Given { datum, origin }),
                None => slot.value(&literal.text)?,
            },
        };
        Some(Given::new(value, origin))
    }
}
