//! The built-in reader. It cuts the sentence into spans, reads each as an action, a claim or nothing, and searches for
//! the cheapest sequence that links. No word is passed over: what it cannot explain becomes a doubt.

mod action;
mod case;
mod change;
mod claim;
mod costs;
mod items;
mod keys;
mod literals;
mod mentions;
mod names;
mod negation;
mod outcome;
mod parse;
mod presence;
mod recall;
mod repeats;
mod review;
mod small_words;
mod spans;
mod statement;
mod ties;
mod timing;
mod values;
mod weights;

use std::collections::BTreeMap;

pub(crate) use self::case::beside_pages::{Stretch, beside_pages};
pub(crate) use self::case::likeliest;
use self::costs::TIE;
pub(crate) use self::costs::is_idle;
pub(crate) use self::names::{names_skill, shortlist};
use self::parse::Span;
use crate::answers::{EXISTS, EXPECT, SKIP, YES};
use crate::describe::describe;
use crate::job::Job;
use crate::sketch::{Place, Sketch, What};
use crate::text::lexicon::MESSAGE;
use crate::text::{Joint, Role, Section, Token, in_order, marks, positions, sense};
use crate::vocabulary::{Output, SkillId};

/// How many sketches are kept at each place in the sentence, and how much dearer than the best they may be.
const BEAM: usize = 3;
const BEAM_WIDTH: f32 = 0.9;

#[derive(Clone)]
struct Reading {
    cost: f32,
    sketch: Sketch,
    /// Of an action.
    skill: Option<SkillId>,
    is_claim: bool,
}

/// The other words that an answer has for a clause.
fn rewording<'j>(job: &'j Job) -> impl FnMut(usize) -> Option<Vec<Token>> + 'j {
    |clause| {
        let is_wording = |text: &str| {
            ![YES, EXISTS].iter().any(|word| text.eq_ignore_ascii_case(word)) && job.words.find(text).is_none()
        };
        let answer = job.answers.find(clause, is_wording)?;
        Some(if answer.text.eq_ignore_ascii_case(SKIP) { Vec::new() } else { job.words.tokens(job.text, answer.span) })
    }
}

/// The sentence as its answers have reworded it, in the order in which things happen.
pub(crate) fn tokens(job: &Job) -> Vec<Token> {
    let mut reword = rewording(job);
    if let Some(lines) = crate::text::lines(job.text, job.sentence.clone()) {
        return case::tokens(job, lines, &mut reword);
    }
    let mut tokens = job.words.tokens(job.text, job.sentence.clone());
    for answer in job.answers.all(EXPECT).collect::<Vec<_>>().into_iter().rev() {
        // With the line break before it, which starts a clause.
        tokens.extend(job.words.tokens(job.text, answer.span.start - 1..answer.span.end));
    }
    in_order(tokens, &mut 0, &mut reword)
}

/// Reads `tokens` as what follows the steps of `start`.
pub(crate) fn read(job: &Job, tokens: &[Token], start: Sketch) -> Sketch {
    if tokens.first().is_some_and(|token| token.part.is_some()) && start.steps.is_empty() {
        return case::read(job, tokens);
    }
    search(job, tokens, start)
}

fn search(job: &Job, tokens: &[Token], start: Sketch) -> Sketch {
    let mut beams = BTreeMap::from([(0, vec![Reading { cost: 0.0, sketch: start, skill: None, is_claim: false }])]);
    while let Some((from, mut beam)) = beams.pop_first() {
        if from == tokens.len() {
            let mut sketch = conclude(job, beam);
            review::doubt_lost_words(job, &mut sketch, tokens);
            return sketch;
        }
        narrow(&mut beam);
        let mut ends = spans::Ends::new(job.words, tokens, from);
        while let Some((to, cost)) = ends.next() {
            let span = Span::new(job.words, &tokens[from..to]);
            let is_whole = ends.is_one_clause(to);
            let mut best = (f32::MAX, false);
            for earlier in &beam {
                let mut readings = readings(job, &earlier.sketch, &span, is_whole);
                readings.extend(
                    heading(&earlier.sketch, tokens, to, &span).filter(|_| from == 0 && tokens[0].part.is_none()),
                );
                for reading in choose(job, readings, &earlier.sketch, &span.place) {
                    best = if reading.cost < best.0 {
                        (reading.cost, reading.sketch.doubts.len() <= earlier.sketch.doubts.len())
                    } else {
                        best
                    };
                    beams.entry(to).or_default().push(Reading { cost: earlier.cost + cost + reading.cost, ..reading });
                }
            }
            ends.note(to, best.0, best.1);
        }
    }
    Sketch::default()
}

/// The tokens as one step of `skill` after `start`, and the cost. With `is_known`, they need not name it.
pub(crate) fn as_step(
    job: &Job,
    tokens: &[Token],
    start: &Sketch,
    skill: SkillId,
    is_known: bool,
) -> Option<(f32, Sketch)> {
    let span = (1..=crate::text::MAX_SPAN_TOKENS).contains(&tokens.len()).then(|| Span::new(job.words, tokens))?;
    action::read(job, start, &span, skill, is_known).map(|reading| (reading.cost, reading.sketch))
}

fn narrow(beam: &mut Vec<Reading>) {
    beam.sort_by(|left, right| {
        left.cost.total_cmp(&right.cost).then(left.sketch.doubts.len().cmp(&right.sketch.doubts.len()))
    });
    let (limit, mut kept) = (beam[0].cost + BEAM_WIDTH, Vec::<Reading>::new());
    for reading in beam.drain(..).filter(|reading| reading.cost <= limit) {
        if kept.len() < BEAM
            && kept.iter().all(|other| {
                !other.sketch.is_like(&reading.sketch) || other.sketch.doubts.len() > reading.sketch.doubts.len()
            })
        {
            kept.push(reading);
        }
    }
    *beam = kept;
}

fn readings(job: &Job, sketch: &Sketch, span: &Span, is_one_clause: bool) -> Vec<Reading> {
    let (words, tokens) = (job.words, span.tokens);
    if tokens[0].is_in(Section::Expected) {
        return expected(job, sketch, span, is_one_clause);
    }
    let mut readings: Vec<_> = is_one_clause.then(|| no_step(job, sketch, span)).into_iter().collect();
    if tokens.len() > crate::text::MAX_SPAN_TOKENS
        || tokens.iter().all(costs::is_idle) && !tokens.iter().any(|token| token.role() == Role::Again)
    {
        return readings;
    }
    let pinned = job
        .answers
        .find(span.place.clause, |text| words.find(text).is_some())
        .and_then(|answer| words.find(answer.text));
    let pinned = pinned.filter(|skill| {
        !sketch.steps.iter().any(|step| step.skill == *skill && step.place.clause == span.place.clause)
    });
    let editors = sketch.in_play(words).into_iter().take(3).flat_map(|(thing, _)| {
        words[thing].editors.iter().chain(&words[thing].readers).chain(&words[thing].removers).copied()
    });
    let mut skills: Vec<_> = span
        .skills
        .iter()
        .copied()
        .chain(editors)
        .chain(sketch.steps.last().map(|last| last.skill))
        .chain(pinned)
        .collect();
    skills.sort_unstable();
    skills.dedup();
    readings
        .extend(skills.into_iter().filter_map(|skill| action::read(job, sketch, span, skill, Some(skill) == pinned)));
    if tokens.iter().any(|token| token.is_in(Section::Precondition) || token.is_in(Section::Data)) {
        return readings;
    }
    // "The total, it should be 5" is one claim, but an action before a claim is no part of it.
    let joints = tokens[1..].iter().filter(|token| token.joint.is_some()).count();
    let first_clause = tokens.iter().enumerate().take_while(|(at, token)| *at == 0 || token.joint.is_none());
    if joints == 0
        || joints == 1
            && !first_clause.into_iter().any(|(_, token)| words.is_verb(token) && !token.meaning.is(sense::READ))
    {
        readings.extend(claims(job, sketch, span));
    }
    readings
}

fn claims(job: &Job, sketch: &Sketch, span: &Span) -> impl Iterator<Item = Reading> {
    let joints = span.tokens[1..].iter().filter(|token| token.joint.is_some()).count();
    // "It succeeds, the total is 5" expects two things.
    let succeeds = span.tokens.iter().any(|token| token.role() == Role::Success && token.is_in(Section::Expected));
    let mut readings =
        if joints > 1 || joints == 1 && succeeds { Vec::new() } else { claim::readings(job, sketch, span) };
    let is_one = joints == 0 || !span.tokens[0].is_in(Section::Expected) || span.tokens[0].is_one_of(MESSAGE);
    readings.extend(outcome::read(job, sketch, span).filter(|_| is_one));
    readings.extend(timing::readings(job, sketch, span));
    readings.extend(presence::read(job, sketch, span));
    readings.extend(change::readings(job, sketch, span));
    readings.into_iter().map(move |reading| Reading { cost: reading.cost + 0.3 * joints as f32, ..reading })
}

/// An expected result is a claim or a question. Taken for an action it would make itself true.
fn expected(job: &Job, sketch: &Sketch, span: &Span, is_one_clause: bool) -> Vec<Reading> {
    let mut readings = Vec::new();
    let is_vague =
        span.tokens.iter().any(|token| matches!(token.role(), Role::Vague | Role::Correct) && !token.is_known);
    if span.tokens.len() <= crate::text::MAX_SPAN_TOKENS && !is_vague {
        readings.extend(claims(job, sketch, span).chain(recall::read(job, sketch, span)));
    }
    if is_one_clause {
        let mut sketch = sketch.clone();
        sketch.doubt(&span.place, What::Vague);
        readings.push(Reading { cost: costs::unread(span.tokens).max(1.3), sketch, skill: None, is_claim: true });
    }
    readings
}

/// A clause that only rules something out, says who acts, says nothing, or is not understood.
fn no_step(job: &Job, sketch: &Sketch, span: &Span) -> Reading {
    let (tokens, mut sketch) = (span.tokens, sketch.clone());
    let doubtful =
        |explained| if tokens.len() > crate::text::MAX_SPAN_TOKENS { 1 } else { costs::leftover(tokens, explained).1 };
    let identity = action::identity(job, span, None).filter(|(said, _)| {
        *said != 0
            && doubtful(
                *said
                    | marks(tokens, |token| {
                        token.meaning.is(sense::LOG_IN)
                            && job.validator.identities.values().any(|names| !names.is_empty())
                    }),
            ) == 0
    });
    let cost = match () {
        _ if names_last_result(job, &sketch, tokens) => 0.1,
        _ if identity.is_some() => {
            sketch.identity = identity.map(|(_, given)| (given, true));
            0.1
        }
        _ if span.negation.marks != 0
            && doubtful(span.negation.marks) == 0
            && (!span.negation.skills.is_empty()
                || tokens.iter().any(|token| token.role() == Role::Word && token.is_known)) =>
        {
            sketch.ruled_out.extend(&span.negation.skills);
            if is_expected_absent(job, &sketch, span) {
                sketch.doubt(&span.place, What::Vague);
            }
            // "Log in, without a password."
            if let Some(last) = sketch
                .steps
                .len()
                .checked_sub(1)
                .filter(|_| tokens[0].role() == Role::Without && !span.negation.is_contrast)
            {
                let slots = job.words[sketch.steps[last].skill].slots.iter().enumerate();
                let named = slots.filter(|(_, slot)| {
                    slot.thing.is_none()
                        && slot.words.named(tokens, span.negation.marks).is_some_and(|said| said.cost < 0.2)
                });
                let omitted: Vec<_> =
                    named.map(|(at, _)| at).filter(|at| sketch.steps[last].value(*at).is_none()).collect();
                omitted.into_iter().for_each(|slot| sketch.step_mut(last).omitted.push(slot));
            }
            0.4
        }
        _ => {
            let is_a_claim = tokens
                .iter()
                .any(|token| matches!(token.role(), Role::Vague | Role::Modal | Role::Check | Role::Compare(_)));
            // "Check it" leaves something to say, and "thanks" does not.
            if doubtful(0) != 0 {
                sketch.doubt(&span.place, if is_a_claim { What::Vague } else { What::Unread });
            }
            costs::unread(tokens)
        }
    };
    Reading { cost, sketch, skill: None, is_claim: false }
}

/// After a claim, "not shipped" expects something, and so does "no note" after a read. Neither leaves a step out.
fn is_expected_absent(job: &Job, sketch: &Sketch, span: &Span) -> bool {
    let Some(last) = sketch.steps.last() else { return false };
    let is_named = |output: &Output| output.named(span.tokens, span.negation.marks).is_some();
    !last.expectations.is_empty()
        || job.words[last.skill].only_shows()
            && (span.negation.skills.is_empty() || job.words.outputs(last.skill).iter().any(is_named))
}

/// "Get its id" asks for nothing that the last step has not given.
fn names_last_result(job: &Job, sketch: &Sketch, tokens: &[Token]) -> bool {
    let made = sketch
        .steps
        .last()
        .iter()
        .flat_map(|last| &job.words[last.skill].makes)
        .map(|thing| &job.words[*thing])
        .collect::<Vec<_>>();
    let is_a_key = |token: &Token| {
        [sense::ID, sense::NUMBER, crate::text::Key::of("token")].iter().any(|key| token.meaning.is(*key))
    };
    let is_of_it = |token: &Token| {
        is_a_key(token) || costs::is_idle(token) || made.iter().any(|thing| thing.is_called(&token.meaning))
    };
    !made.is_empty()
        && tokens[0].meaning.is(sense::READ)
        && tokens[0].lead.is_none()
        && tokens.iter().any(is_a_key)
        && tokens[1..].iter().all(|token| is_of_it(token) && token.lead != Some(crate::text::Lead::With))
}

/// "Refund test: …" only names what follows.
fn heading(sketch: &Sketch, tokens: &[Token], end: usize, span: &Span) -> Option<Reading> {
    let is_a_case_id = matches!(span.tokens, [id] if id.role() == Role::Literal && !id.is_quoted);
    if tokens.get(end)?.joint != Some(Joint::Colon)
        || end > crate::text::MAX_SPAN_TOKENS
        || !is_a_case_id && span.tokens.iter().any(|token| token.role().is_value())
    {
        return None;
    }
    let recurs = marks(span.tokens, |token| {
        matches!(token.role(), Role::Word | Role::Verb)
            && tokens[end..].iter().any(|later| token.meaning.said_by(later).is_some())
    });
    let (mut sketch, (cost, doubtful)) = (
        sketch.clone(),
        costs::leftover(
            span.tokens,
            u64::from(is_a_case_id) | recurs | marks(span.tokens, |token| token.role() == Role::Check),
        ),
    );
    if doubtful != 0 {
        sketch.doubt(&span.place, What::Words(positions(doubtful).map(|at| tokens[at].span.clone()).collect()));
    }
    Some(Reading { cost: (0.1 + 0.6 * cost).min(1.1), sketch, skill: None, is_claim: false })
}

/// The best few readings of one span. Where the words do not decide between them, each says so.
fn choose(job: &Job, mut readings: Vec<Reading>, before: &Sketch, place: &Place) -> Vec<Reading> {
    readings.sort_by(|left, right| left.cost.total_cmp(&right.cost));
    let Some(best) = readings.first().map(|reading| reading.cost) else { return readings };
    let mut distinct = Vec::<Reading>::new();
    for reading in readings.into_iter().take_while(|reading| reading.cost <= best + BEAM_WIDTH) {
        if distinct.iter().all(|other| !other.sketch.is_like(&reading.sketch)) {
            distinct.push(reading);
        }
    }
    let tied = distinct.iter().take_while(|reading| reading.cost < best + TIE).count();
    let skills: Option<Vec<_>> = distinct[..tied].iter().map(|reading| reading.skill).collect();
    for (at, reading) in distinct.iter_mut().enumerate().take(tied).filter(|_| tied > 1) {
        let what = match skills.clone() {
            Some(mut skills) => {
                skills[..=at].rotate_right(1);
                // Words that fit two of a group do not rule out the rest of it.
                let group = job.words[skills[0]]
                    .spec
                    .group
                    .as_ref()
                    .filter(|group| job.words[skills[1]].spec.group.as_ref() == Some(*group));
                let rest: Vec<_> = job
                    .words
                    .skills()
                    .filter(|other| {
                        group.is_some() && job.words[*other].spec.group.as_ref() == group && !skills.contains(other)
                    })
                    .collect();
                What::Skills([skills, rest].concat())
            }
            None => What::Unsure(describe(job.words, &reading.sketch, before)),
        };
        reading.sketch.doubt(place, what);
        reading.cost += 0.001 * at as f32;
    }
    distinct.truncate(BEAM);
    distinct
}

fn conclude(job: &Job, mut beam: Vec<Reading>) -> Sketch {
    for reading in &mut beam {
        reading.sketch.leave_count();
        let steps = &reading.sketch.steps;
        let expects = steps.iter().any(|step| !step.expectations.is_empty() || step.refusal.is_some());
        let unchecked = steps.iter().filter(|step| !step.to_check.is_empty()).count();
        reading.cost +=
            if expects { 0.0 } else { 0.7 } + if reading.is_claim { 0.0 } else { 0.2 } + 0.5 * unchecked as f32;
    }
    narrow(&mut beam);
    let mut sketch = beam[0].sketch.clone();
    // "Add "Emma"" adds a book if a later step borrows it.
    let steps = sketch.steps.clone();
    sketch.doubts.retain(|doubt| {
        let What::Skills(skills) = &doubt.what else { return true };
        let (own, made) =
            (&job.words[skills[0]], steps.iter().position(|step| step.place == doubt.place && step.skill == skills[0]));
        let is_used = |made| {
            steps.iter().any(|step| {
                step.origin.is_certain
                    && step.operands.iter().any(|(_, target)| *target == crate::sketch::Target::Step(made))
            })
        };
        !(own.originates()
            && made.is_some_and(is_used)
            && skills[1..].iter().all(|rival| job.words[*rival].makes != own.makes))
    });
    if let Some(rival) = beam.get(1).filter(|rival| {
        rival.cost < beam[0].cost + TIE / 2.0 && sketch.doubts.is_empty() && !rival.sketch.is_like(&sketch)
    }) {
        let shared = sketch
            .steps
            .iter()
            .zip(&rival.sketch.steps)
            .take_while(|(one, other)| std::sync::Arc::ptr_eq(one, other))
            .count();
        let before = Sketch { steps: sketch.steps[..shared].to_vec(), ..Sketch::default() };
        if let Some(place) = sketch.steps.get(shared).or(sketch.steps.last()).map(|step| step.place.clone()) {
            sketch.doubt(&place, What::Unsure(describe(job.words, &sketch, &before)));
        }
    }
    sketch
}
