//! The values that say which thing is meant, as in "ticket 7" and "the shelf Poetry".

use skillflow_validator::Op;

use super::literals::{Form, Literal};
use super::parse::Parse;
use super::ties::{Goal, Tie};
use crate::sketch::{Given, What};
use crate::sources::Origin;
use crate::text::{Article, Lead, Role, positions, sense};
use crate::vocabulary::{FieldWords, Output};

impl Parse<'_, '_> {
    pub(super) fn tie_name(&self, number: usize, literals: &[Literal], ties: &mut Vec<Tie>) {
        let (found, tokens) = (&self.mentions[number], self.tokens);
        let thing = found.mention.thing;
        let is_first_of_its_kind = self.sketch.touches(self.job.words).all(|(own, _)| own != thing);
        for literal in literals.iter().filter(|literal| {
            !matches!(literal.form, Form::Keyword | Form::Date) && tokens[literal.at].role() != Role::Count
        }) {
            let token = &tokens[literal.at];
            let is_key_word = |at: usize| {
                tokens[at].meaning.is(sense::ID)
                    || tokens[at].meaning.is(sense::NUMBER)
                    || tokens[at].role() == Role::Named
                    || tokens[at].role() == Role::Compare(Op::Eq) && at > 0 && tokens[at - 1].meaning.is(sense::ID)
            };
            let from = (0..literal.at).rev().take(3).take_while(|at| is_key_word(*at)).last().unwrap_or(literal.at);
            let between = ((1 << literal.at) - 1) & !((1 << from) - 1);
            // In "suite 12", the kind stands for the thing.
            let maker = self.job.words[thing]
                .makers
                .first()
                .map(|maker| &self.job.words[*maker])
                .filter(|maker| maker.handle.is_some() && from > 0);
            let follows_its_kind = maker
                .iter()
                .flat_map(|maker| &maker.slots)
                .any(|slot| slot.field.required && slot.words.chosen(tokens, 1 << (from - 1)).next().is_some());
            let follows = (found.marks << 1 >> from & 1 == 1 || follows_its_kind)
                && token.lead.is_none()
                && (tokens[from].joint.is_none()
                    || literal.form == Form::Name
                        && tokens[from].joint == Some(crate::text::Joint::Comma)
                        && found.mention.is_new
                    || self.job.text[..token.span.start].ends_with(['(', '（']));
            let cost = match () {
                _ if self.named_thing(literal).is_some_and(|(own, _)| own == thing) => {
                    if follows {
                        -0.5
                    } else {
                        0.08 - literal.cost()
                    }
                }
                _ if follows && (literal.form != Form::Plain || token.article.is_none() && !token.is_chinese()) => {
                    if tokens[from - 1].article == Some(Article::The) && literal.form >= Form::Strange {
                        0.3
                    } else {
                        0.1
                    }
                }
                _ if found.marks >> literal.end() & 1 == 1
                    && literal.form <= Form::Code
                    && tokens[literal.end()].joint.is_none()
                    && tokens[literal.end()].lead.is_none() =>
                {
                    0.4
                }
                _ if found.marks == 0
                    && is_first_of_its_kind
                    && self.job.words[thing].parents.is_empty()
                    && token.lead == Some(Lead::In)
                    && literal.form != Form::Plain
                    && literal.form != Form::Number =>
                {
                    0.5
                }
                _ if is_first_of_its_kind
                    && self.job.words[thing].finder.is_some()
                    && self.job.words[thing].parents.is_empty()
                    && matches!(literal.form, Form::Quoted | Form::Name)
                    && !self.skill.is_write() =>
                {
                    0.6
                }
                _ => continue,
            };
            let given = Given::new(literal.text.as_str(), Origin::said(literal.span.clone(), "it names the thing"));
            ties.push(Tie {
                goal: Goal::Name(number),
                cost: cost + literal.cost(),
                value: literal.marks,
                name: if follows { between } else { 0 },
                given,
                is_guess: false,
            });
        }
    }

    /// Puts a reading in doubt that makes something else of the 7 in "ticket 7": a count, an amount, a new thing's name.
    /// `checked` is the field that a claim is about.
    pub(super) fn weigh_keys(&mut self, checked: Option<&Output>) {
        let (tokens, words) = (self.tokens, self.job.words);
        for at in positions(self.having(|token| token.role() == Role::Number) & self.used & !1) {
            let (noun, number) = (&tokens[at - 1], &tokens[at]);
            let is_bare = number.joint.is_none() && number.lead.is_none() && number.article.is_none();
            let has_a_unit = tokens.get(at + 1).is_some_and(|next| next.role() == Role::Currency);
            if !noun.is_thing || noun.is_plural() || words.is_verb(noun) || !is_bare || has_a_unit {
                continue;
            }
            let holds_it = |field: &FieldWords| {
                field.is(sense::ID)
                    || field.is(sense::NUMBER)
                    || field.names.iter().any(|name| name.parts(&tokens[at - 1..at]) != 0)
            };
            let names_one = self
                .mentions
                .iter()
                .any(|found| found.mention.name.as_ref().is_some_and(|(_, span)| *span == number.span));
            let given = self.values.iter().find(|(_, given)| given.origin.quote.as_ref() == Some(&number.span));
            let is_kept = match given {
                Some((slot, _)) => {
                    holds_it(&self.skill.slots[*slot].words) || Some(*slot) == self.skill.handle && self.fit.head != 0
                }
                None => checked.is_none_or(|output| !output.is_list && holds_it(&output.words)),
            };
            if !names_one && !is_kept {
                self.cost += 1.0;
                self.doubts.push(What::Unsure(format!("{} is not taken for the id of one that exists", number.text)));
            }
        }
    }
}
