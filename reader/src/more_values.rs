//! Reads a clause as more values for the step before it, as in "log in, password 123" and "add a task, due tomorrow".

use crate::DoubtKind;
use crate::sketch::{Call, Sketch};
use crate::split::Clause;
use crate::words::{Role, Token};

impl Sketch<'_> {
    /// Reads `step` again with `clause` joined to it. `before` is the sketch before that step, and `alone` is the reading
    /// of `clause` by itself. Returns `None` where `alone` should stand.
    pub(crate) fn amended(
        &self,
        before: &Self,
        step: &Clause,
        clause: &Clause,
        alone: &Self,
    ) -> Option<(Self, Clause)> {
        if !self.may_give_values(step, clause, alone) {
            return None;
        }
        let joined = step.joined(clause)?;
        let mut amended = Self { ahead: self.ahead, ..before.at(&joined) }.action()?;
        let (old, new) = (&self.calls[self.last_said()?], amended.calls[amended.last_said()?].clone());
        if !self.may_replace(before, old, &new) {
            return None;
        }
        let is_denied = clause.tokens.iter().any(|token| matches!(token.role(), Role::Not | Role::Without));
        if (is_denied || alone.is_checking) && old.step.inputs == new.step.inputs && self.places_every_word(alone) {
            return None;
        }
        let (quote, name) = (&self.request.text[clause.span()], &self.words[new.skill].name);
        if clause.tokens.iter().any(|token| token.role() == Role::Update) {
            amended.guess(format!("\"{quote}\" is an input of `{name}`, and no later change"));
        }
        // "Create a task, priority high" could as well expect that priority.
        if alone.is_checking && self.places_every_word(alone) && !self.is_surely_an_input(step, clause, old, &new) {
            if self.ahead.is_empty() {
                if clause.tokens.iter().any(is_a_chinese_is) {
                    return None;
                }
                let mut check = alone.clone();
                check.guess(format!("\"{}\" is a check, and no input of `{name}`", alone.quote()));
                return Some((check, joined));
            }
            amended.guess(format!("\"{quote}\" is an input of `{name}`, and no check"));
        }
        if let Some(edit) = self.edit_in_one_word(clause, alone) {
            let inputs = self.words.inputs(edit.skill);
            if inputs.iter().any(|field| field.is_a_state() && edit.step.input(field.name()).is_some()) {
                return None;
            }
            amended.guess(format!("\"{}\" is an input of `{name}`, and no step", alone.quote()));
        }
        Some((self.unless_worse(amended, alone, clause, old, &new)?, joined))
    }

    /// Whether the clause could be values at all, and is not plainly a check, a step or the name of who acts.
    fn may_give_values(&self, step: &Clause, clause: &Clause, alone: &Self) -> bool {
        let without_is: Vec<_> = clause.tokens.iter().filter(|token| !is_a_chinese_is(token)).cloned().collect();
        let is_a_check = clause.with_tokens(&without_is).has_words_of_a_check();
        // "Change her number" and "buy another one" are steps, however loosely they are read.
        let is_of_a_step =
            |token: &Token| token.role() == Role::New || token.role() == Role::Update && token.text != "设";
        let is_a_step = !alone.is_checking
            && (alone.flaws() == self.flaws()
                || self.places_every_word(alone) && clause.tokens.iter().any(is_of_a_step));
        // "As bob," is about the step after it.
        let names_an_actor =
            matches!(&clause.tokens[..], [word, name] if word.role() == Role::As && self.is_an_identity(name));
        clause.section == step.section && !is_a_check && !is_a_step && !names_an_actor
    }

    /// More values may change a step's skill only if that skill was in doubt. They never change who acts.
    fn may_replace(&self, before: &Self, old: &Call, new: &Call) -> bool {
        let has_an_input = old.step.sources.len() > 1;
        old.step.identity == new.step.identity
            && (old.skill == new.skill
                || self.doubts[before.doubts.len()..].iter().any(|doubt| doubt.kind == DoubtKind::Skill)
                || !has_an_input && self.flaws().0 > before.flaws().0)
    }

    /// Words that also read as a check are an input if the step lacked that input, if they carry on the step's "with …",
    /// or if a later clause names the same field.
    fn is_surely_an_input(&self, step: &Clause, clause: &Clause, old: &Call, new: &Call) -> bool {
        let is_required = |name: &String| self.words[new.skill].spec.input(name).is_some_and(|input| input.required);
        let fills_a_gap =
            new.step.inputs().all(|(name, value)| old.step.input(name) == Some(value) || is_required(name));
        let goes_on_a_list = clause.joint_role() == Role::And
            && step.tokens.iter().any(|token| token.role() == Role::With)
            && !clause.tokens.iter().any(is_a_chinese_is);
        let is_named_later = |token: &Token| {
            token.role() == Role::Word
                && self.ahead.iter().flat_map(|later| &later.tokens).any(|later| later.word.is(&token.word))
        };
        fills_a_gap || goes_on_a_list || clause.tokens.iter().any(is_named_later)
    }

    /// The edit that a clause of one word makes by itself. 关闭 alone is as likely a step as an input of the step before it.
    fn edit_in_one_word<'a>(&self, clause: &Clause, alone: &'a Self) -> Option<&'a Call> {
        let at = alone.last_said()?;
        let call = &*alone.calls[at];
        let is_a_new_edit = at >= self.calls.len() && self.words[call.skill].verb == Role::Update;
        (is_a_new_edit && is_one_word(clause) && self.places_every_word(alone)).then_some(call)
    }

    /// Returns the amended reading, unless the clause reads better alone.
    fn unless_worse(&self, mut amended: Self, alone: &Self, clause: &Clause, old: &Call, new: &Call) -> Option<Self> {
        let is_better = amended.badness().0 <= alone.badness().0 + usize::from(alone.is_checking)
            && amended.flaws().0 <= alone.flaws().0
            && amended.flaws().0 < self.unread(clause).flaws().0;
        let names_a_credential = self.words[new.skill].verb == Role::LogIn
            && is_one_word(clause)
            && clause.joint_role() == Role::And
            && !alone.is_checking;
        // Words that change nothing have not been read, though each may pass for a part of the skill's name.
        let has_an_effect = (old.skill, &old.step.inputs) != (new.skill, &new.step.inputs)
            || amended.calls.len() != self.calls.len()
            || amended.flaws() < self.flaws()
            || names_a_credential;
        if !has_an_effect {
            amended.clause = clause.clone().into();
            amended.doubt(
                DoubtKind::Unplaced,
                "This is no value for the step before it, and no whole check. Give each check its own field and value.",
            );
        }
        (is_better && (has_an_effect || amended.badness() < alone.badness())).then_some(amended)
    }
}

/// Chinese puts "is" between an input and its value too, as in 密码是123, so that word does not prove a check.
fn is_a_chinese_is(token: &Token) -> bool {
    token.is_han() && token.role() == Role::Is
}

fn is_one_word(clause: &Clause) -> bool {
    clause.tokens.iter().filter(|token| !token.role().is_glue()).map(Token::role).eq([Role::Word])
}
