//! The built-in reader. Each clause becomes an action, an expectation or a question; none is passed over.

mod action;
mod expectation;
mod neighbours;
mod values;

use std::ops::Range;

use serde_json::Value;
use skillflow_registry::SkillSpec;

use self::action::{Reading, best_readings, take_negation};
use self::expectation::{Claim, best_claims};
pub(crate) use self::values::typed;
use crate::sketch::{Action, Question, QuestionKind, Sketch, choice_names};
use crate::text::{Clause, Joint, MAX_CLAUSE_TOKENS, Marks, Role, Token, clauses, marks, parts_of, whole_of};
use crate::vocabulary::Vocabulary;

/// Reads a clause that the built-in reader cannot into the sketch, and says whether it did.
pub(crate) type FillGap<'a, 'f> = &'f dyn Fn(&Clause, &mut Sketch<'a>) -> bool;

pub(crate) fn read<'a>(vocabulary: &Vocabulary<'a>, sentence: &str, fill_gap: FillGap<'a, '_>) -> Sketch<'a> {
    let mut reader = Reader { vocabulary, sentence, sketch: Sketch::default(), ruled_out: Vec::new(), count: None };
    let mut clauses = clauses(&vocabulary.tokenizer.tokens(sentence), sentence.len()).into_iter().peekable();
    let mut previous = None;
    while let Some(mut clause) = clauses.next() {
        while let Some(next) = clauses.next_if(|next| reader.belong_together(&clause, next)) {
            clause = clause.joined(&next);
        }
        if previous.as_ref().is_some_and(|previous| reader.may_share_negation(previous, &clause)) {
            let text = "Does the \"not\" before this cover it too? Say it with \"then\", or with its own \"not\".";
            reader.ask(Question::new(QuestionKind::NotUnderstood, text), &clause.span);
        }
        reader.clause(&clause, fill_gap);
        previous = Some(clause);
    }
    reader.replace_count(None);
    reader.sketch
}

struct Reader<'a, 'v> {
    vocabulary: &'v Vocabulary<'a>,
    sentence: &'v str,
    sketch: Sketch<'a>,
    /// Negated skills, until the sentence asks for one.
    ruled_out: Vec<&'a SkillSpec>,
    /// A count that waits for a step to take it, and its clause.
    count: Option<(Token, Range<usize>)>,
}

impl<'a> Reader<'a, '_> {
    fn ask(&mut self, question: Question, span: &Range<usize>) {
        self.sketch.questions.push(question.about(self.sentence, Some(span)));
    }

    fn standing(&self, clause: &Clause) -> Vec<Reading<'a>> {
        best_readings(self.vocabulary, clause, &[]).into_iter().filter(|reading| reading.leftover == 0).collect()
    }

    fn clause(&mut self, clause: &Clause, fill_gap: FillGap<'a, '_>) {
        if clause.tokens.len() > MAX_CLAUSE_TOKENS {
            return self.ask(
                Question::new(QuestionKind::NotUnderstood, "This is too long for one step. Can you split it?"),
                &clause.span,
            );
        }
        if self.may_ask_again(clause) {
            let text = "Does this do it a second time, or check the first? To check, say it after a comma.";
            return self.ask(Question::new(QuestionKind::NotUnderstood, text), &clause.span);
        }
        let claims = best_claims(self.vocabulary, clause, &self.sketch.actions);
        let sounds_like_claim = clause.has(|role| matches!(role, Role::Compare(_) | Role::Check | Role::Success));
        // A claim that is taken for an action would make itself true.
        if claims.first().is_some_and(Claim::stands) && !self.is_action(clause, sounds_like_claim) {
            return self.expect(&claims, clause);
        }
        if self.names_last_result(clause) {
            return;
        }
        let mut affirmed = clause.clone();
        let negated = take_negation(self.vocabulary, &mut affirmed);
        let readings =
            if affirmed.tokens.is_empty() { Vec::new() } else { best_readings(self.vocabulary, &affirmed, &negated) };
        let subject = readings.first().map(|reading| &reading.action).or(self.sketch.actions.last());
        if let Some(input) = subject.and_then(|action| self.negated_input(action, clause, &affirmed)) {
            let text = format!("Left out, `{input}` may still get its default. What should it be?");
            return self.ask(Question::new(QuestionKind::NotUnderstood, text), &clause.span);
        }
        if affirmed.tokens.is_empty() || readings.first().is_some_and(|reading| reading.leftover == 0) {
            self.ruled_out.extend(negated);
            return self.act(readings, clause);
        }

        if !fill_gap(clause, &mut self.sketch) {
            let question = self.not_understood(&affirmed, &readings, claims.first().filter(|_| sounds_like_claim));
            self.ask(question, &clause.span);
        }
    }

    /// In "open one titled X", X is an input, though the last step's output may have a title too. "Open a ticket" is
    /// an action where a skill has that phrase, though a ticket's state may be "open".
    fn is_action(&self, clause: &Clause, sounds_like_claim: bool) -> bool {
        !sounds_like_claim
            && self.standing(clause).iter().any(|reading| reading.is_phrase || !reading.action.values.is_empty())
    }

    /// In "log in without a password", the negation is about a value, not about another skill.
    fn negated_input(&self, action: &Action, clause: &Clause, affirmed: &Clause) -> Option<&'a str> {
        let negated = marks(&clause.tokens, |token| affirmed.tokens.iter().all(|kept| kept.span != token.span));
        let mut inputs =
            self.vocabulary.words_of(action.skill)?.inputs.iter().filter(|input| input.field.shape.entity().is_none());
        inputs.find(|input| whole_of(&input.names, &clause.tokens) & negated != 0).map(|input| input.field.name)
    }

    /// "Get its id" asks for nothing that the last step has not given.
    fn names_last_result(&self, clause: &Clause) -> bool {
        let last = self.sketch.actions.last().and_then(|action| self.vocabulary.words_of(action.skill));
        let (tokens, verb) = (&clause.tokens, marks(&clause.tokens, |token| token.role == Role::Get));
        last.iter().flat_map(|skill| &skill.outputs).any(|output| {
            let is_all_said = verb | output.mentioned(tokens) == marks(tokens, |_| true);
            verb != 0 && output.field.shape.entity().is_some() && whole_of(&output.names, tokens) != 0 && is_all_said
        })
    }

    fn act(&mut self, mut readings: Vec<Reading<'a>>, clause: &Clause) {
        let done = &self.sketch.actions;
        let repeats = |reading: &Reading, earlier: &Action| {
            let recalls =
                clause.recalls || (clause.has(|role| role == Role::Success) && reading.action.values.is_empty());
            recalls
                && earlier.is(reading.action.skill)
                && reading.action.values.iter().all(|(name, value)| earlier.values.get(name) == Some(value))
        };
        if let Some(recalled) =
            done.iter().rposition(|earlier| readings.iter().any(|reading| repeats(reading, earlier)))
        {
            if done[recalled + 1..].iter().any(Action::is_write) {
                let text =
                    "This goes back to an earlier step. Can you say the steps in the order in which they happen?";
                self.ask(Question::new(QuestionKind::NotUnderstood, text), &clause.span);
            }
            return;
        }
        // In "do it with A and with B", B is the same kind of action.
        let group = done.last().and_then(|last| last.skill.group.as_ref()).filter(|_| clause.joint == Joint::And);
        if readings.iter().any(|reading| group.is_some() && reading.action.skill.group.as_ref() == group) {
            readings.retain(|reading| reading.action.skill.group.as_ref() == group);
        }
        let is_ruled_out = |reading: &Reading| self.ruled_out.iter().any(|out| reading.action.is(out));
        if !readings.iter().all(is_ruled_out) {
            readings.retain(|reading| !is_ruled_out(reading));
        }
        if readings.len() > 1 {
            let names = readings.iter().map(|reading| self.vocabulary.catalogue.canonical_name(reading.action.skill));
            self.ask(Question::new(QuestionKind::Skill, "Which skill is meant?").offering(names), &clause.span);
        }
        let Some(Reading { mut action, implied, count, .. }) = readings.into_iter().next() else { return };
        if self.ruled_out.iter().any(|out| action.is(out)) {
            self.ruled_out.retain(|out| !action.is(out) && (out.group.is_none() || out.group != action.skill.group));
        }
        if self.changes_nothing(&action) {
            self.ask(
                Question::new(QuestionKind::Value, format!("What should `{}` change?", action.skill.name)),
                &clause.span,
            );
        }
        action.ruled_out = self.ruled_out.clone();
        self.pass_count(&mut action, count.map(|count| (count, clause.span.clone())));
        implied.into_iter().for_each(|implied| self.imply(implied, clause));
        self.sketch.actions.push(action);
    }

    /// An edit with no new value succeeds, and tests nothing.
    fn changes_nothing(&self, action: &Action) -> bool {
        let Some(skill) = self.vocabulary.words_of(action.skill) else { return false };
        let is_edit = action.is_write() && parts_of(&skill.names, &self.vocabulary.tokenizer.tokens("update")) != 0;
        let free: Vec<_> =
            skill.inputs.iter().map(|input| input.field).filter(|input| input.shape.entity().is_none()).collect();
        is_edit && !free.is_empty() && !free.iter().any(|input| input.required || action.has_value(input.name))
    }

    /// Adds the step that makes a described thing, unless the latest one fits the description.
    fn imply(&mut self, implied: Action<'a>, clause: &Clause) {
        let done = &self.sketch.actions;
        let made: Vec<_> = (0..done.len()).filter(|&at| done[at].is(implied.skill)).collect();
        let Some(&latest) = made.last() else { return self.sketch.actions.push(implied) };
        // The only one of its kind may have got the value through an earlier step.
        let sources = &done[if made.len() == 1 { 0 } else { latest }..=latest];
        let given: Vec<_> = sources.iter().flat_map(|action| action.values.values()).collect();
        let is_rival = |value: &&Value| {
            let mut enums =
                implied.values.iter().filter_map(|(name, own)| Some((implied.skill.input(name)?.shape.choices(), own)));
            enums.any(|(choices, own)| *value != own && choices.iter().any(|choice| choice.value == *value))
        };
        if implied.values.values().all(|value| given.contains(&value)) && !given.iter().any(is_rival) {
            return;
        }
        if implied.is_write() {
            let text = format!(
                "This is not what the latest `{}` made, and a sentence can only go on with that. Which is meant?",
                implied.skill.name
            );
            return self.ask(Question::new(QuestionKind::NotUnderstood, text), &clause.span);
        }
        self.sketch.actions.push(implied);
    }

    fn pass_count(&mut self, action: &mut Action<'a>, own: Option<(Token, Range<usize>)>) {
        let inputs = self.vocabulary.words_of(action.skill).into_iter().flat_map(|skill| &skill.inputs);
        if let ([input], Some((count, _))) =
            (&inputs.filter(|input| values::counts(input)).collect::<Vec<_>>()[..], &self.count)
            && let Some(value) = typed(&count.key, input.field.shape)
            && *action.values.entry(input.field.name).or_insert(value.clone()) == value
        {
            self.count = None;
        }
        if own.is_some() {
            self.replace_count(own);
        }
    }

    fn replace_count(&mut self, next: Option<(Token, Range<usize>)>) {
        if let Some((count, span)) = std::mem::replace(&mut self.count, next) {
            self.ask(
                Question::new(QuestionKind::Value, format!("No step takes the number {}. What is it for?", count.key)),
                &span,
            );
        }
    }

    fn expect(&mut self, claims: &[Claim<'a, '_>], clause: &Clause) {
        if claims.len() > 1 {
            let name = |claim: &Claim| {
                format!("{}.{}", self.vocabulary.catalogue.canonical_name(claim.skill), claim.field.path)
            };
            let question =
                Question::new(QuestionKind::Expectation, "Which field is meant?").offering(claims.iter().map(name));
            self.ask(question, &clause.span);
        }
        let (claim, actions) = (&claims[0], &mut self.sketch.actions);
        let at = claim.action.unwrap_or_else(|| {
            actions.push(Action {
                ruled_out: self.ruled_out.clone(),
                ..Action::new(claim.skill, Some(clause.span.clone()))
            });
            actions.len() - 1
        });
        actions[at].expectations.extend(claim.expectation.clone());
    }

    fn not_understood(&self, clause: &Clause, readings: &[Reading], claim: Option<&Claim>) -> Question {
        if let Some(claim) = claim.filter(|claim| claim.expectation.is_none()) {
            let field = claim.field.field;
            let text = format!("What exactly should `{}` of `{}` be?", field.name, claim.skill.name);
            return Question::new(QuestionKind::Expectation, text).offering(choice_names(field.shape));
        }
        let names = readings.iter().map(|reading| self.vocabulary.catalogue.canonical_name(reading.action.skill));
        match claim.map(|claim| claim.leftover).or(readings.first().map(|reading| reading.leftover)) {
            Some(leftover) => {
                let text =
                    format!("No skill accounts for {}. Can you say it another way?", self.quote(clause, leftover));
                Question::new(QuestionKind::NotUnderstood, text).offering(names.filter(|_| claim.is_none()))
            }
            None => Question::new(QuestionKind::NotUnderstood, "No skill does this. Can you say it another way?"),
        }
    }

    /// Each stretch of the marked tokens, in quotes.
    fn quote(&self, clause: &Clause, marked: Marks) -> String {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (at, token) in clause.tokens.iter().enumerate().filter(|(at, _)| marked >> at & 1 == 1) {
            match spans.last_mut().filter(|_| at > 0 && marked >> (at - 1) & 1 == 1) {
                Some(span) => span.end = token.span.end,
                None => spans.push(token.span.clone()),
            }
        }
        spans.into_iter().map(|span| format!("\"{}\"", &self.sentence[span])).collect::<Vec<_>>().join(" or ")
    }
}
