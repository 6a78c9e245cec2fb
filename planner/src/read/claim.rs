//! Reads some tokens as an expectation, and finds the step that can bear witness to it.

use std::sync::Arc;

use serde_json::Value;
use skillflow_validator::{Op, plain};

use super::Reading;
use super::literals;
use super::names::name_fit;
use super::negation::Negation;
use super::parse::{Parse, Span};
use super::statement::{Finder, Statement};
use crate::job::Job;
use crate::sketch::{Datum, Expectation, Given, Sketch, Step, Target, Test, What};
use crate::sources::Origin;
use crate::text::lexicon::{CAN, STILL};
use crate::text::{Role, Token, marks, sense};
use crate::vocabulary::{Output, SkillId};

// A fresh read is the best witness: what a write answers is no proof of what was stored.
const NEW_READ: f32 = 0.2;
const LAST_WRITE: f32 = 0.5;
const EARLIER_WRITE: f32 = 1.2;
/// With no "is", "should" or "check".
const UNSIGNALLED: f32 = 0.55;
const STATEMENTS_TRIED: usize = 3;

pub(super) fn readings(job: &Job, sketch: &Sketch, span: &Span) -> Vec<Reading> {
    let (words, tokens) = (job.words, span.tokens);
    let contrast = if span.negation.is_contrast {
        Negation { skills: Vec::new(), ..span.negation.clone() }
    } else {
        Negation::default()
    };
    let free = marks(tokens, |_| true) & !contrast.marks;
    let finder = Finder { words, tokens, free, literals: &literals::find(tokens, free, job.text) };
    let goes_on =
        sketch.steps.last().is_some_and(|last| !last.expectations.is_empty() || words[last.skill].only_shows());
    let signal = if finder.is_claimed() || tokens[0].is_in(crate::text::Section::Expected) {
        0.0
    } else if goes_on {
        0.1
    } else {
        UNSIGNALLED
    };

    let plain: Vec<_> =
        sketch.in_play(words).iter().take(4).flat_map(|(thing, _)| &words[*thing].readers).copied().collect();
    let done = sketch.steps.iter().rev().take(4).map(|step| step.skill);
    let mut witnesses: Vec<_> = done
        .chain(plain.iter().copied())
        .chain(span.skills.iter().copied().filter(|skill| !words[*skill].is_write()))
        .collect();
    witnesses.sort_unstable();
    witnesses.dedup();
    let mut readings = Vec::new();
    for witness in witnesses {
        let mut statements = finder.all(words.outputs(witness));
        let was_written = |statement: &Statement| {
            sketch.steps.iter().rfind(|step| words[step.skill].is_write()).is_some_and(|write| {
                write.values.iter().any(|(slot, _)| {
                    words[write.skill].slots[*slot].field.name == words.outputs(witness)[statement.output].field.name
                })
            })
        };
        statements.retain(|statement| statement.expected.is_some() || was_written(statement));
        let worth =
            |statement: &Statement| statement.said.cost + super::costs::leftover(tokens, statement.said.marks).0;
        statements.sort_by(|left, right| worth(left).total_cmp(&worth(right)));
        for statement in statements.iter().take(STATEMENTS_TRIED) {
            let parse = Parse::new(job, sketch, span, &contrast, witness, statement.said.marks);
            readings.extend(
                parse
                    .bear_witness(statement, plain.contains(&witness))
                    .map(|reading| Reading { cost: reading.cost + signal, ..reading }),
            );
        }
    }
    readings
}

/// That a thing is not closed does not show that it "cannot be closed", or "is not closable".
fn is_about_ability(text: &str, tokens: &[Token], statement: &Statement) -> bool {
    let is_can = |token: &Token| {
        let written = text.get(token.span.clone()).unwrap_or_default().to_lowercase().replace('’', "'");
        CAN.split('|').any(|word| word == written)
    };
    let is_denied = tokens.iter().any(|token| token.role() == Role::Not);
    let value = statement.expected.as_ref().and_then(Given::json).and_then(Value::as_str).map(str::to_lowercase);
    let is_only_derived = |at: usize| {
        let word = tokens[at].text.to_lowercase();
        ["able", "ible"].iter().any(|ending| {
            word.len() > 6 && word.ends_with(ending) && value.as_ref().is_some_and(|value| !value.contains(ending))
        })
    };
    tokens.iter().any(|token| token.role() == Role::Cannot || is_denied && is_can(token))
        || crate::text::positions(statement.said.marks).next_back().is_some_and(is_only_derived)
}

impl Parse<'_, '_> {
    fn bear_witness(mut self, statement: &Statement, is_plain: bool) -> Option<Reading> {
        let (words, tokens, skill) = (self.job.words, self.tokens, self.skill);
        let output = &words.outputs(self.id)[statement.output];
        let reads = |token: &Token| {
            !skill.is_write() && (token.meaning.is(sense::READ) || skill.lists && token.meaning.may_be(sense::LIST))
        };
        // Right after a write that could take the value, "the title is X" may as well give it.
        let last = self.sketch.steps.last().filter(|last| words[last.skill].is_write() && last.expectations.is_empty());
        let lacks_it = |last: &&Arc<Step>| {
            let differs =
                |given: &Given| statement.expected.as_ref().is_some_and(|expected| expected.datum != given.datum);
            words[last.skill].slot(output.field.name).is_some_and(|slot| last.value(slot).is_none_or(differs))
        };
        let is_expected =
            |token: &Token| matches!(token.role(), Role::Check | Role::Modal) && token.text != "要" || reads(token);
        if last.filter(lacks_it).is_some()
            && tokens[0].joint != Some(crate::text::Joint::Then)
            && !tokens.iter().any(is_expected)
        {
            let is_stated = tokens
                .iter()
                .any(|token| matches!(token.role(), Role::Compare(op) if op != Op::Contains && token.text != "="));
            self.cost += if is_stated { 0.4 } else { 1.2 };
            self.doubts.extend(
                (!is_stated)
                    .then(|| What::Unsure(format!("`{}` is expected, and not given as an input", output.field.name))),
            );
        }
        // 把 always starts an action.
        if tokens.iter().any(|token| token.lead == Some(crate::text::Lead::Object)) {
            return None;
        }
        self.cost += statement.said.cost;
        self.explain(
            marks(tokens, |token| matches!(token.role(), Role::Check | Role::Modal | Role::Same) || reads(token)),
            0.02,
        );
        self.explain(marks(tokens, |token| token.meaning.hints.contains(&sense::USUAL)) & !self.used, 0.2);
        // With nothing to announce it, the end of a clause is likelier part of the action.
        let is_announced = tokens
            .iter()
            .any(|token| matches!(token.role(), Role::Check | Role::Modal | Role::Compare(_) | Role::Soft));
        let is_exclusive = matches!(statement.test, Test::Value(Op::Contains))
            && tokens.iter().any(|token| ["only", "exactly", "只", "只剩"].contains(&token.text.as_str()));
        // "Only ticket 7 is open" also says that the others are not.
        let alone = marks(tokens, |token| token.is_one_of("only|只|只有"));
        let is_exclusive = is_exclusive
            || self.mentions.iter().any(|found| found.marks & (alone << 1 | alone << 2) != 0 && alone & 1 == 1);
        // "Open rather than closed" says one thing twice, and "open rather than urgent" says two.
        let is_contrast_lost = self.negation.marks != 0
            && marks(tokens, |token| token.role().is_value()) & self.negation.marks == 0
            && output.words.chosen(tokens, self.negation.marks).next().is_none();
        if is_contrast_lost {
            self.doubts.push(What::Words(vec![self.span_of(self.negation.marks)]));
        }
        if is_exclusive
            || !is_announced
                && tokens[0].joint.is_none()
                && self
                    .sketch
                    .steps
                    .last()
                    .is_some_and(|last| words[last.skill].is_write() && last.expectations.is_empty())
        {
            self.doubts.push(What::Strained);
        }
        if matches!(statement.test, Test::Value(Op::Contains)) {
            self.explain(marks(tokens, |token| token.role() == Role::Count && token.text == "1"), 0.1);
        }
        let test = self.take_quantifier(statement);
        if !skill.is_write() {
            self.take_values();
        }
        if let Some(thing) = skill.returns {
            self.explain(words[thing].labels.iter().fold(0, |all, label| all | label.parts(tokens)), 0.05);
        }
        self.take_small_words();
        // "Add the title X" is no claim about what the last "add" answered.
        if let Some(head) = crate::text::positions(self.fit.head).next().filter(|_| skill.is_write()) {
            let is_a_noun = tokens.get(head + 1).is_some_and(super::costs::is_idle)
                || tokens[head].role() == Role::Word && !tokens[head].meaning.may_be(sense::CREATE)
                || tokens[head].article.is_some();
            // "It is closed with 1 comment" claims two things, and does not name the step that closed it.
            let is_claimed = head > 0
                && statement.said.marks >> head & 1 == 0
                && matches!(tokens[head - 1].role(), Role::Compare(_));
            self.used &= !(u64::from(!is_a_noun || is_claimed) << head);
        }
        let is_only_like_a_read = |at: &usize| {
            !skill.is_write()
                && !reads(&tokens[*at])
                && tokens[*at].role() == Role::Word
                && !tokens[*at].takes_object
                && !tokens[*at].is_chinese()
        };
        crate::text::positions(self.fit.head).filter(is_only_like_a_read).for_each(|at| self.used &= !(1 << at));
        self.used &= !(marks(tokens, |token| token.takes_object && token.role() == Role::Word)
            & !statement.said.marks
            & !self.fit.head);
        // "The order's status" is not the status of its payment.
        let is_anothers = |found: &super::mentions::Found| {
            found.marks << 1 & statement.said.marks != 0 && Some(found.mention.thing) != skill.returns
        };
        self.doubts.extend(
            (skill.is_write() && !skill.makes.is_empty() && self.mentions.iter().any(is_anothers))
                .then_some(What::Strained),
        );
        let names_the_step = self.fit.telling | self.own != 0;
        self.weigh_keys(Some(output));
        self.finish_words();

        let last_write =
            self.sketch.steps.iter().rposition(|step| words[step.skill].is_write() && step.refusal.is_none());
        let (mut sketch, at) = if skill.is_write() {
            let at = self.sketch.steps.iter().rposition(|step| step.skill == self.id && step.refusal.is_none())?;
            let is_last = at + 1 == self.sketch.steps.len();
            self.cost += if is_last || names_the_step { LAST_WRITE } else { EARLIER_WRITE }
                + if self.mentions.iter().any(|found| found.mention.ordinal.is_some()) { 2.0 } else { 0.0 };
            let changes_it = |later: &Arc<Step>| {
                words[later.skill].is_write()
                    && later.refusal.is_none()
                    && skill.returns.is_some_and(|thing| later.operand(thing) == Some(&Target::Step(at)))
                    && words.outputs(later.skill).iter().any(|own| own.field.name == output.field.name)
            };
            let has_lasted = !is_last && tokens.iter().any(|token| token.is_one_of(STILL));
            if has_lasted || self.sketch.steps[at + 1..].iter().any(changes_it) {
                self.cost += EARLIER_WRITE;
                self.doubts.push(What::Unsure("this is checked before a later step changes it".into()));
            }
            let mut sketch = self.sketch.clone();
            self.doubts.drain(..).for_each(|what| sketch.doubt(self.place, what));
            (sketch, at)
        } else {
            self.read_back(last_write, is_plain)?
        };
        let expected = match &statement.expected {
            Some(expected) => expected.clone(),
            None => just_written(&self, &sketch, last_write?, at, output.field.name)?,
        };
        let subject = skill.subject().and_then(|thing| sketch.steps[at].operand(thing));
        let deletes = |(_, step): (usize, &Step)| {
            skill.subject().is_some_and(|thing| words[thing].removers.contains(&step.skill))
        };
        if subject.is_some_and(|target| sketch.writes_to(target, words).any(deletes)) {
            sketch.doubt(self.place, What::Unsure("this is expected of something that was deleted".into()));
        }
        let successes = || sketch.steps.iter().filter_map(|step| words[step.skill].spec.success.as_ref());
        let is_declared = |value: &str| successes().any(|success| success.expected == value);
        let was_given = |value: &str| {
            sketch.steps.iter().flat_map(|step| &step.values).any(|(_, given)| is_or_has(&given.datum, value))
        };
        if let Some(value) =
            expected.json().map(plain).filter(|value| statement.is_bare && !was_given(value) && !is_declared(value))
        {
            self.cost += 0.7;
            sketch.doubt(
                self.place,
                What::Unsure(format!("`{}` is compared with the text \"{value}\"", output.field.name)),
            );
        }
        // "When it is rejected" tells of a step, where none has done that yet.
        let state = expected
            .json()
            .filter(|_| statement.test == Test::Value(Op::Eq) && tokens[0].joint == Some(crate::text::Joint::Recalls));
        if let Some(skill) = state.and_then(|value| self.undone(&sketch, output, value)) {
            self.cost += 1.0;
            sketch.doubt(
                self.place,
                What::Unsure(format!("this is expected, though no step does `{}`", words.name(skill))),
            );
        }
        if is_about_ability(self.job.text, tokens, statement) && !output.kind.is_numeric() {
            let text =
                "What can or cannot be done must be tried. Can you say the step, and any status that refuses it?";
            sketch.doubt(self.place, What::Reword(text.into()));
        }
        if self.means_certain_items(statement, &sketch, at) {
            let text = format!("this is checked on the whole list of `{}`, whichever item it is", words.name(self.id));
            sketch.doubt(self.place, What::Unsure(text));
        }
        let mut expectation = Expectation { field: output.path.to_string(), test, expected };
        // "Not false" says more than "not equal".
        if let (Test::Value(Op::Ne), Some(truth)) =
            (expectation.test, expectation.expected.json().and_then(|value| value.as_bool()))
        {
            (expectation.test, expectation.expected.datum) = (Test::Value(Op::Eq), Datum::Json((!truth).into()));
        }
        let is_equal = |one: &Expectation| {
            matches!(one.test, Test::Value(Op::Eq) | Test::Size(Op::Eq))
                && (one.test, &one.field) == (expectation.test, &expectation.field)
        };
        if is_equal(&expectation)
            && sketch.steps[at]
                .expectations
                .iter()
                .any(|one| is_equal(one) && one.expected.datum != expectation.expected.datum)
        {
            let field =
                if output.field.name.is_empty() { "The list".into() } else { format!("`{}`", output.field.name) };
            sketch.doubt(self.place, What::Reword(format!("{field} cannot have two values at once. Which is meant?")));
        }
        let step = sketch.step_mut(at);
        step.to_check.retain(|output| output.is_some_and(|output| output != statement.output));
        step.expectations.push(expectation);
        Some(Reading { cost: self.cost, sketch, skill: None, is_claim: true })
    }

    /// The skill that brings a state about, if the sketch has no such step.
    fn undone(&self, sketch: &Sketch, output: &Output, value: &Value) -> Option<SkillId> {
        let words = self.job.words;
        let (_, labels) =
            output.words.choices.iter().find(|(choice, _)| choice == value && output.words.is(sense::STATUS))?;
        let state = labels.iter().rev().nth(1)?.terms.last()?;
        let brings_it = |skill: &SkillId| {
            words[*skill].is_write()
                && words[*skill]
                    .names
                    .iter()
                    .filter_map(|name| name.head())
                    .any(|head| head.keys().any(|key| state.is(key)))
        };
        let is_done = sketch
            .steps
            .iter()
            .any(|step| brings_it(&step.skill) || step.values.iter().any(|(_, given)| given.json() == Some(value)));
        let is_ours = matches!(sketch.in_play(words).first(), Some((_, Target::Step(_))));
        words
            .skills()
            .find(|skill| {
                words[*skill].subject().is_some() && words[*skill].subject() == self.skill.subject() && brings_it(skill)
            })
            .filter(|_| !is_done && is_ours)
    }

    /// The read that has shown the thing since the last write, or else a new one.
    fn read_back(&mut self, last_write: Option<usize>, is_plain: bool) -> Option<(Sketch, usize)> {
        let (words, tokens) = (self.job.words, self.tokens);
        let is_asked_for = tokens
            .iter()
            .any(|token| token.meaning.is(sense::READ) || token.meaning.is(sense::LIST) || token.role() == Role::Check);
        let origin = Origin {
            is_certain: true,
            ..Origin::likely(Some(self.place.span.clone()), "it shows what the sentence expects")
        };
        let mut step = Step {
            values: std::mem::take(&mut self.values),
            is_added: !is_asked_for,
            ..Step::new(self.id, origin, self.place.clone())
        };
        let tells_which = self.mentions.iter().any(|found| {
            found.mention.ordinal.is_some() || found.mention.name.is_some() || !found.mention.values.is_empty()
        });
        let is_just_read = self
            .sketch
            .steps
            .last()
            .filter(|last| last.skill == self.id && !tells_which && last.has(&step.values) && last.refusal.is_none())
            .is_some();
        if is_just_read {
            let mut sketch = self.sketch.clone();
            self.doubts.drain(..).for_each(|what| sketch.doubt(self.place, what));
            return Some((sketch, self.sketch.steps.len() - 1));
        }
        let mut sketch = self.link(&mut step);
        let is_fresh = |at: &usize| {
            sketch.steps[*at].skill == self.id
                && sketch.steps[*at].operands == step.operands
                && sketch.steps[*at].has(&step.values)
                && sketch.steps[*at].refusal.is_none()
        };
        if let Some(at) = (last_write.map_or(0, |at| at + 1)..sketch.steps.len()).rfind(is_fresh) {
            self.cost += 0.1;
            return Some((sketch, at));
        }
        // A claim that makes its own subject checks nothing that the sentence did.
        let made =
            sketch.steps[self.sketch.steps.len()..].iter().filter(|added| words[added.skill].originates()).count();
        let last_is_a_read = sketch.steps.last().is_some_and(|last| {
            words[last.skill].only_shows() && last.expectations.is_empty() && last.refusal.is_none()
        });
        self.cost += NEW_READ
            + crate::link::missing(self.job, &step) * 2.0
            + made as f32 * 0.6
            + if last_is_a_read { 0.7 } else { 0.0 };
        let is_signalled =
            tokens.iter().any(|token| matches!(token.role(), Role::Check | Role::Modal | Role::Compare(_)));
        if !is_asked_for && (!step.values.is_empty() || !is_signalled && !is_plain) || made > 0 {
            self.cost += 0.3;
            sketch.doubt(self.place, What::Strained);
        }
        if !is_signalled && !is_plain && !is_asked_for {
            self.cost += 0.6;
        }
        // "The current user" is a witness only where no other user is meant.
        if self.skill.takes.is_empty()
            && is_plain
            && last_write.is_some_and(|at| {
                words[sketch.steps[at].skill].originates() || !words[sketch.steps[at].skill].takes.is_empty()
            })
        {
            self.cost += 0.3;
        }
        // In "list the topics", the topics are what is read.
        let reads_the_field = tokens
            .windows(2)
            .any(|pair| (pair[0].meaning.is(sense::READ) || pair[0].meaning.is(sense::LIST)) && pair[1].is_plural());
        self.cost += if is_plain && reads_the_field { 0.5 } else { 0.0 };
        if !is_plain {
            let fit = name_fit(self.skill, tokens, self.free());
            self.cost += (fit.said.cost - if fit.head == 0 { 0.4 } else { 0.0 }).max(0.05) + 0.1;
            if fit.gap > 1.0 {
                sketch.doubt(self.place, What::Unsure(format!("`{}` shows this", words.name(self.id))));
            }
        }
        step.identity = sketch.identity.clone().filter(|(_, is_lasting)| *is_lasting).map(|(given, _)| given);
        sketch.steps.push(Arc::new(step));
        let at = sketch.steps.len() - 1;
        Some((sketch, at))
    }
}

fn is_or_has(datum: &Datum, text: &str) -> bool {
    match datum {
        Datum::Json(value) => plain(value) == text,
        Datum::List(items) => items.iter().any(|item| is_or_has(item, text)),
        _ => false,
    }
}

/// "Check its state" after a step that set a state expects that one, from a read of the same thing.
fn just_written(parse: &Parse, sketch: &Sketch, write: usize, witness: usize, field: &str) -> Option<Given> {
    let (words, step) = (parse.job.words, &sketch.steps[write]);
    let slot = words[step.skill].slots.iter().position(|slot| slot.field.name == field && slot.thing.is_none())?;
    let given = step
        .value(slot)
        .filter(|given| given.json().is_some_and(|value| !value.is_object() || value.get("$expr").is_some()))?;
    let shown = parse.skill.subject().and_then(|thing| sketch.steps[witness].operand(thing));
    let is_same = match shown {
        Some(target) => sketch.writes_to(target, words).any(|(at, _)| at == write),
        None => witness == write || parse.skill.returns.is_some() && parse.skill.returns == words[step.skill].returns,
    };
    is_same.then(|| Given {
        datum: given.datum.clone(),
        origin: Origin { quote: Some(parse.place.span.clone()), ..Origin::follows("the value that was just written") },
    })
}
