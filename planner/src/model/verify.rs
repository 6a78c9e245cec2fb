//! Decides how far a model's reading is believed. A small model's wrong plans mostly look valid, so it never overrides
//! what the words themselves say, and a person confirms whatever only the model could read.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use skillflow_validator::plain;

use super::reply::Reading;
use crate::describe::describe;
use crate::job::Job;
use crate::read::{is_idle, names_skill};
use crate::sketch::{Datum, Doubt, Given, Place, Sketch, Step, Target, What};
use crate::text::{Role, Token};
use crate::vocabulary::SkillId;

pub(super) struct Comparison<'c, 'a> {
    pub job: &'c Job<'c, 'a>,
    pub tokens: &'c [Token],
    pub ours: &'c Sketch,
    pub theirs: &'c Reading,
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

fn givens(step: &Step) -> impl Iterator<Item = &Given> {
    let expected = step.expectations.iter().map(|one| &one.expected);
    step.values.iter().map(|(_, given)| given).chain(expected).chain(&step.refusal)
}

impl Comparison<'_, '_> {
    fn within(&self, span: &Range<usize>) -> Vec<Token> {
        self.tokens.iter().filter(|token| span.contains(&token.span.start)).cloned().collect()
    }

    fn doubts_at<'s>(&'s self, span: &'s Range<usize>) -> impl Iterator<Item = &'s What> {
        self.ours.doubts.iter().filter(move |doubt| overlap(&doubt.place.span, span)).map(|doubt| &doubt.what)
    }

    /// Whether the built-in reader took the step from words that plainly say it.
    fn is_firm(&self, step: &Step) -> bool {
        let words = self.within(&step.place.span);
        let is_weak = |what: &What| match what {
            What::Words(spans) => {
                words.iter().find(|token| !is_idle(token)).is_some_and(|first| spans.contains(&first.span))
                    || 2 * spans.len() >= words.len()
            }
            What::Skills(_) | What::Unsure(_) | What::Strained | What::Reword(_) | What::Vague => true,
            _ => false,
        };
        !self.doubts_at(&step.place.span).any(is_weak)
    }

    fn quote(&self, span: &Range<usize>) -> String {
        format!("\"{}\"", &self.job.text[span.clone()])
    }

    fn their_givens(&self) -> impl Iterator<Item = &Given> {
        self.theirs.sketch.steps.iter().flat_map(|step| givens(step))
    }

    fn we_have(&self, skill: SkillId) -> bool {
        self.ours.steps.iter().any(|own| own.skill == skill)
    }

    /// What the words say against the model's reading.
    pub fn objection(&self) -> Option<String> {
        let (words, theirs) = (self.job.words, &self.theirs.sketch.steps);
        let mut unmatched: Vec<_> = theirs.iter().collect();
        for step in self.ours.steps.iter().filter(|step| self.is_firm(step)) {
            if let Some(lost) = self.left_out(step) {
                return Some(format!("the model's reading leaves out {}", self.quote(lost)));
            }
            let is_rival = |other: &&Arc<Step>| {
                overlap(&other.place.span, &step.place.span)
                    && names_skill(&words[other.skill], &self.within(&step.place.span))
                    && !self.we_have(other.skill)
            };
            match unmatched.iter().position(|other| other.skill == step.skill).or(unmatched.iter().position(is_rival)) {
                Some(at) => drop(unmatched.remove(at)),
                None if step.is_added || !step.expectations.is_empty() => {}
                None => return Some(format!("the model's reading has no step for {}", self.quote(&step.place.span))),
            }
        }
        let is_extra = |step| unmatched.iter().any(|other| Arc::ptr_eq(other, step));
        let step = theirs.iter().find(|step| !step.is_added && self.is_baseless(step, is_extra(step)))?;
        Some(format!("{} does not bear out the model's `{}`", self.quote(&step.place.span), words.name(step.skill)))
    }

    /// The words of a value that `step` plainly has and no step of the model's does.
    fn left_out<'s>(&self, step: &'s Step) -> Option<&'s Range<usize>> {
        givens(step)
            .filter(|given| given.origin.is_certain && given.json().is_some() && !is_default(self.job, step, given))
            .filter(|given| self.their_givens().all(|other| other.datum != given.datum))
            .find_map(|given| given.origin.quote.as_ref())
    }

    /// Whether words that leave no doubt rule out a step of the model's. An extra one matches none of ours.
    fn is_baseless(&self, step: &Step, is_extra: bool) -> bool {
        let span = &step.place.span;
        if self.ours.ruled_out.contains(&step.skill) && !self.we_have(step.skill) {
            return true;
        }
        let is_settled = self.doubts_at(span).all(|what| matches!(what, What::Makers(_) | What::Confirm(_)));
        let invents = givens(step).any(|given| !given.origin.is_certain && given.json().is_some());
        let is_same = |other: &&Arc<Step>| other.skill == step.skill && overlap(&other.place.span, span);
        let is_a_repeat = self.we_have(step.skill) && self.theirs.sketch.steps.iter().filter(is_same).count() > 1;
        let is_named = names_skill(&self.job.words[step.skill], &self.within(span));
        is_settled && (invents || is_extra && (is_a_repeat || !is_named))
    }

    /// The model's sketch with the doubts that it does not settle, and what it makes of the other doubtful words.
    pub fn confirmed(&self) -> (Sketch, Vec<String>) {
        let (mut sketch, mut readings) = (self.theirs.sketch.clone(), Vec::new());
        for doubt in self.ours.doubts.iter().filter(|doubt| !matches!(doubt.what, What::Makers(_))) {
            match self.about(doubt) {
                Ok(reading) => readings.extend((!readings.contains(&reading)).then_some(reading)),
                Err(what) => sketch.doubt(&doubt.place, what),
            }
        }
        for span in &self.theirs.unclear {
            let clause =
                self.within(span).first().map(|token| token.clause).filter(|_| self.doubts_at(span).next().is_some());
            clause.into_iter().for_each(|clause| sketch.doubt(&Place { clause, span: span.clone() }, What::Unread));
        }
        (sketch, readings)
    }

    /// The model's reading of the doubtful words, or the doubt that stays.
    fn about(&self, doubt: &Doubt) -> Result<String, What> {
        let (span, tokens) = (&doubt.place.span, self.within(&doubt.place.span));
        let is_here = |step: &&Arc<Step>| {
            overlap(&step.place.span, span)
                || step
                    .expectations
                    .iter()
                    .filter_map(|one| one.expected.origin.quote.as_ref())
                    .any(|quote| overlap(quote, span))
        };
        let own =
            Sketch { steps: self.theirs.sketch.steps.iter().filter(is_here).cloned().collect(), ..Sketch::default() };
        let dropped = tokens.iter().filter(|token| self.drops(&own, token));
        let dropped: Vec<_> = dropped.map(|token| token.span.clone()).collect();
        // Where nothing but a name that no skill has could decide, the model's pick is a coin's.
        let has_free_words = |what: &What| match what {
            What::Words(spans) => tokens.iter().any(|token| !token.is_name && spans.contains(&token.span)),
            _ => false,
        };
        let is_undecided = matches!(&doubt.what, What::Skills(skills) if skills.len() > 1)
            && !self.doubts_at(span).any(has_free_words);
        match &doubt.what {
            What::Vague if !expects(&own) || !dropped.is_empty() => Err(What::Vague),
            what if own.steps.is_empty() || is_undecided || matches!(what, What::Reword(_)) => Err(what.clone()),
            _ if !dropped.is_empty() => Err(What::Words(dropped)),
            _ => Ok(format!("for {}, {}", self.quote(span), describe(self.job.words, &own, &Sketch::default()))),
        }
    }

    /// Whether the model's reading does nothing with a word of the clause that its steps `own` stand for.
    fn drops(&self, own: &Sketch, token: &Token) -> bool {
        let is_literal = token.is_quoted || !token.text.chars().all(|letter| letter.is_alphabetic() || letter == '-');
        match token.role() {
            _ if is_idle(token) => false,
            Role::Beyond | Role::Vague => true,
            Role::Twice => own.steps.len() < 2,
            Role::Refused | Role::Cannot => !expects(own),
            Role::Count if token.text == "1" || token.text == own.steps.len().to_string() => false,
            role if role.is_value() && is_literal => {
                let mut targets = own.steps.iter().flat_map(|step| &step.operands);
                !self.their_givens().any(|given| holds(&given.datum, &token.text))
                    && !targets.any(|(_, target)| matches!(target, Target::Key(key) if *key == token.text))
            }
            _ => !self.theirs.quotes.iter().any(|quote| quote.contains(&token.span.start)),
        }
    }
}

fn expects(sketch: &Sketch) -> bool {
    sketch.steps.iter().any(|step| !step.expectations.is_empty() || step.refusal.is_some())
}

/// Whether `text` is the value, or whole words of it: "2" is in "room 2" and not in "20".
fn holds(datum: &Datum, text: &str) -> bool {
    match datum {
        Datum::Json(Value::Number(number)) => text.parse().ok() == number.as_f64(),
        Datum::Json(value) => {
            let value = plain(value);
            let goes_on = |letter: char| letter.is_ascii_alphanumeric();
            value
                .match_indices(text)
                .any(|(at, _)| !value[..at].ends_with(goes_on) && !value[at + text.len()..].starts_with(goes_on))
        }
        Datum::List(items) => items.iter().any(|item| holds(item, text)),
        Datum::Object(members) => members.iter().any(|(_, member)| holds(member, text)),
        Datum::Of { .. } | Datum::Shifted { .. } => false,
    }
}

fn is_default(job: &Job, step: &Step, given: &Given) -> bool {
    let slot = step
        .values
        .iter()
        .find(|(_, own)| std::ptr::eq(own, given))
        .map(|(slot, _)| &job.words[step.skill].slots[*slot]);
    slot.and_then(|slot| slot.field.shape.keyword("default")) == given.json()
}
