//! Reads some tokens as what becomes of the last step: it succeeds, it is refused, or its thing is gone.

use std::sync::Arc;

use serde_json::Value;
use skillflow_validator::{Op, Template};

use super::Reading;
use super::negation::Negation;
use super::parse::{Parse, Span};
use crate::job::Job;
use crate::link::succeeds;
use crate::sketch::{Expectation, Given, Sketch, Step, Target, Test};
use crate::sources::Origin;
use crate::text::lexicon::MESSAGE;
use crate::text::{Article, Joint, Lead, Marks, Role, Section, Token, marks, positions, sense};

const NOT_FOUND: u16 = 404;

pub(super) fn status_of(token: &Token) -> Option<u16> {
    token
        .text
        .parse()
        .ok()
        .filter(|status| token.role() == Role::Number && matches!(status, 200..=206 | 400..=431 | 500..=504))
}

pub(super) fn read(job: &Job, sketch: &Sketch, span: &Span) -> Option<Reading> {
    let (words, tokens) = (job.words, span.tokens);
    let having = |role: Role| marks(tokens, |token| token.role() == role);
    let stated = positions(marks(tokens, |token| {
        status_of(token).is_some() && !matches!(token.lead, Some(Lead::For | Lead::To))
    }))
    .next_back();
    let status = stated.and_then(|at| status_of(&tokens[at]));
    let denial = having(Role::Cannot) | if having(Role::Modal) != 0 { having(Role::Not) } else { 0 };
    let (gone, mut success) = (having(Role::Gone), having(Role::Success));
    // Of the step that makes one, "a ticket is created" says that it works.
    let is_made = success == 0
        && status.is_none()
        && tokens[0].is_in(Section::Expected)
        && sketch.steps.last().is_some_and(|last| words[last.skill].creates());
    let making = marks(tokens, |token| is_made && token.meaning.is(sense::CREATE));
    success |= making;
    let saying = marks(tokens, |token| token.is_one_of(MESSAGE));
    let message = positions(marks(tokens, |token| token.is_quoted)).next_back().filter(|at| {
        let is_refused = sketch.steps.last().is_some_and(|last| last.refusal.is_some());
        let signs = saying | having(Role::Refused) | stated.map_or(0, |at| 1 << at);
        let is_alone = tokens[..*at]
            .iter()
            .all(|token| super::costs::is_idle(token) || matches!(token.role(), Role::Wrong | Role::Compare(_)));
        is_refused && is_alone || signs.trailing_zeros() < *at as u32 && (is_refused || signs != saying)
    });
    let is_refused = message.is_some() && status.is_none() && success == 0
        || status
            .map_or(having(Role::Refused) | gone != 0 || success != 0 && denial | having(Role::Not) != 0, |status| {
                status >= 400
            });
    // "It should not fail" is a success, which a status would contradict.
    let is_turned =
        denial | having(Role::Not) != 0 && success == 0 && (having(Role::Refused) | gone != 0 || status.is_some());
    if !is_refused && success == 0 && status.is_none() || is_turned {
        return None;
    }
    let (mut at, last) = (sketch.steps.len().checked_sub(1)?, sketch.steps.last()?);
    let group = &words[last.skill].spec.group;
    let is_alike = |earlier: &Arc<Step>| group.is_some() && words[earlier.skill].spec.group == *group;
    let is_a_repeat = sketch.steps[..at].iter().any(|earlier| earlier.skill == last.skill);
    let is_a_second = is_a_repeat || sketch.steps[..at].iter().any(is_alike);
    let is_expected = tokens[0].is_in(Section::Expected);
    let signals = marks(tokens, |token| {
        matches!(token.role(), Role::Check | Role::Modal | Role::Compare(Op::Eq) | Role::Wrong)
            || token.meaning.is(sense::STATUS)
            || token.meaning.is(sense::CODE)
    });
    let taken: Marks = signals
        | gone
        | success
        | having(Role::Refused)
        | if success != 0 { denial | having(Role::Not) } else { 0 }
        | stated.map_or(0, |at| 1 << at)
        | message.filter(|_| is_refused).map_or(0, |at| 1 << at | saying | having(Role::Compare(Op::Contains)));
    let none = Negation::default();
    let mut parse = Parse::new(job, sketch, span, &none, last.skill, taken);
    parse.cost += if taken & !stated.map_or(0, |at| 1 << at) == 0
        && tokens.len() > 1
        && !tokens.iter().any(|token| token.role() == Role::Soft)
    {
        0.5
    } else {
        0.15
    };
    if let Some(head) = positions(parse.fit.head | parse.fit.telling & marks(tokens, |token| words.is_verb(token)))
        .next()
        .filter(|_| !is_a_repeat && !is_expected)
    {
        // "Paying again fails" is a second try, which reading it as a claim about the first would drop.
        let is_a_try = tokens[0].joint == Some(Joint::Then) && tokens[head].article != Some(Article::The)
            || tokens[head].text.ends_with("ing")
            || tokens[head].has_pronoun;
        parse.cost += if is_a_try { 1.5 } else { 0.15 };
    }
    // Where a skill confirms, "confirming it fails" is a try of that.
    let is_a_skills_verb = |at: usize| {
        let writes = words.skills().filter(|skill| *skill != last.skill && words[*skill].is_write());
        let mut heads = writes.flat_map(|skill| &words[skill].names).filter_map(|name| name.head());
        (tokens[at].text.ends_with("ing") || tokens.get(at + 1).is_some_and(|next| next.role() == Role::Modal))
            && heads.any(|head| head.key == tokens[at].meaning.key)
    };
    if positions(having(Role::Check)).any(is_a_skills_verb) {
        parse.cost += 1.5;
        parse.doubts.push(crate::sketch::What::Strained);
    }
    parse.cost += if making == 0 { 0.0 } else { 0.8 };
    // "Reject it" is an action.
    parse.cost += positions(having(Role::Refused))
        .filter(|at| {
            tokens[*at].is_known
                && super::values::commands(tokens, *at)
                && denial == 0
                && signals == 0
                && status.is_none()
                && !is_expected
        })
        .count() as f32;
    parse.explain(marks(tokens, |token| token.meaning.hints.contains(&sense::USUAL)), 0.05);
    let repeats = marks(tokens, |token| matches!(token.role(), Role::Again | Role::Ordinal(_)));
    parse.explain(repeats, if is_a_repeat || is_a_second && is_expected { 0.0 } else { 1.5 });
    parse.explain(
        marks(tokens, |token| {
            token.meaning.is(sense::READ)
                && (token.role() == Role::Verb && gone == 0 || !parse.skill.is_write())
                && (token.text.starts_with("get") || token.text.ends_with('到') || !parse.skill.is_write())
        }),
        0.1,
    );
    let nouns = (parse.used | marks(tokens, |token| token.role() != Role::Verb))
        & !(marks(tokens, |token| token.takes_object && token.role() == Role::Word) & !parse.fit.head);
    parse.take_small_words();
    parse.used &= nouns;
    // "The order's status is SUCCESS" is about a field, which this skill's success is not.
    if status.is_none()
        && tokens.iter().any(|token| token.meaning.is(sense::STATUS))
        && parse.mentions.iter().any(|found| found.marks != 0)
    {
        parse.doubts.push(crate::sketch::What::Strained);
    }
    // "Cancel it, it is gone" does not say that the cancelling is refused.
    if gone != 0
        && status.is_none()
        && parse.skill.is_write()
        && last.operands.iter().any(|(_, target)| matches!(target, Target::Step(_)))
        && !sketch.steps.iter().any(|step| words[step.skill].is(sense::DELETE))
    {
        parse.doubts.push(crate::sketch::What::Strained);
    }
    // "The second is gone" need not be about the last step's thing.
    let is_of_another = !is_a_second && parse.mentions.iter().any(|found| found.mention.ordinal.is_some());
    if is_of_another && gone == 0
        || gone != 0
            && parse.mentions.iter().any(|found| {
                found.marks != 0 && Some(found.mention.thing) != parse.skill.subject() && parse.mentions[0].marks == 0
            })
    {
        parse.doubts.push(crate::sketch::What::Strained);
    }
    parse.finish_words();

    let mut sketch = sketch.clone();
    parse.doubts.drain(..).for_each(|what| sketch.doubt(&span.place, what));
    let origin = Origin::said(span.place.span.clone(), "the sentence expects it");
    if !is_refused {
        let exact = status.map(|status| Expectation {
            field: String::new(),
            test: Test::Status(Op::Eq),
            expected: Given::new(status, origin.clone()),
        });
        // A read that was only added to show a field is not the call whose status is meant.
        let called = sketch.steps.iter().rposition(|step| !step.is_added).filter(|called| {
            exact.is_some() && !words[last.skill].is_write() && sketch.steps[*called].refusal.is_none()
        });
        sketch.step_mut(called.unwrap_or(at)).expectations.push(exact.unwrap_or_else(|| succeeds(parse.skill, origin)));
        return Some(Reading {
            cost: parse.cost
                + if status.is_some() || tokens.iter().any(|token| token.meaning.is(sense::STATUS) || token.is_name) {
                    0.5
                } else {
                    0.0
                },
            sketch,
            skill: None,
            is_claim: true,
        });
    }
    if gone != 0 && parse.skill.is(sense::DELETE) && !is_a_repeat && last.refusal.is_none() {
        let thing = parse.skill.subject()?;
        let reader = *words[thing].readers.iter().find(|reader| {
            words[**reader].subject() == Some(thing)
                && words[**reader].takes.iter().all(|operand| last.operand(operand.thing).is_some())
        })?;
        let origin =
            Origin { is_certain: true, ..Origin::likely(origin.quote.clone(), "it shows that the thing is gone") };
        let mut step =
            Step { operands: last.operands.clone(), is_added: true, ..Step::new(reader, origin, span.place.clone()) };
        if is_of_another {
            sketch = Parse::new(job, &sketch, span, &none, reader, taken).link(&mut step);
        }
        sketch.steps.push(Arc::new(step));
        at = sketch.steps.len() - 1;
    }
    let step = sketch.step_mut(at);
    let status = status.or((gone != 0).then_some(NOT_FOUND));
    let known = step.refusal.as_ref().and_then(Given::json).and_then(Value::as_u64);
    let is_judged = step.expectations.iter().any(|one| !matches!(one.test, Test::Duration(_)));
    if is_judged
        || message.is_some() && step.message.is_some()
        || known.zip(status).is_some_and(|(known, status)| known != u64::from(status))
    {
        return None;
    }
    if let Some(at) = message {
        step.message = Some(Given::new(Template::escape(&tokens[at].text), origin.clone()));
    }
    if known.is_none() {
        step.refusal =
            Some(status.map_or(Given::new(Value::Null, Origin::unknown("the sentence gives no status")), |status| {
                Given::new(status, origin)
            }));
    }
    step.to_check.clear();
    Some(Reading { cost: parse.cost + if status.is_none() { 0.3 } else { 0.0 }, sketch, skill: None, is_claim: true })
}
