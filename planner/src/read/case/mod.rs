//! Reads a written case. Preconditions become set-up, test data joins the steps that take it, and each expected
//! result is placed behind the step that it is about. The reader of sentences does the rest.

pub(super) mod beside_pages;
mod data;
mod placement;
mod preconditions;

use std::ops::Range;

use skillflow_validator::Op;

use super::change::without_baseline;
use super::names::shortlist;
use super::recall::{fronted, unfolded};
use super::search;
use crate::answers::EXPECT;
use crate::job::Job;
use crate::sketch::{Sketch, What};
use crate::text::{Lead, MAX_SPAN_TOKENS, Meaning, Part, Role, Section, Token, in_order, marks, sense};
use crate::vocabulary::{SkillId, Vocabulary};

pub(super) fn tokens(
    job: &Job,
    mut lines: Vec<(Part, Range<usize>)>,
    reword: &mut dyn FnMut(usize) -> Option<Vec<Token>>,
) -> Vec<Token> {
    for answer in job.answers.all(EXPECT).collect::<Vec<_>>().into_iter().rev() {
        lines.push((Part { section: Section::Expected, line: lines.len(), number: None, scope: 0 }, answer.span));
    }
    let (mut all, mut clauses) = (Vec::new(), 0);
    for (part, span) in lines {
        let tokens = job.words.tokens(job.text, span.clone());
        let tokens = match part.section {
            Section::Title => in_order(tokens, &mut 0, &mut |_| None),
            Section::Data => in_order(data::as_clauses(job, tokens), &mut clauses, reword),
            Section::Expected => {
                in_order(fronted(unfolded(stated(job, without_baseline(job.text, span, tokens)))), &mut clauses, reword)
            }
            _ => in_order(tokens, &mut clauses, reword),
        };
        all.extend(tokens.into_iter().map(|token| Token { part: Some(part), ..token }));
    }
    all
}

pub(super) fn read(job: &Job, tokens: &[Token]) -> Sketch {
    let of = |sections: &[Section]| -> Vec<Token> {
        tokens.iter().filter(|token| sections.iter().any(|section| token.is_in(*section))).cloned().collect()
    };
    let title = of(&[Section::Title]).into_iter().take(MAX_SPAN_TOKENS).collect();
    let mut given = preconditions::sort(job, &of(&[Section::Precondition]));
    let start = Sketch { title, assumed: std::mem::take(&mut given.assumed), ..Sketch::default() };
    let set_up = |tokens: &[Token]| preconditions::set_up(job, tokens, start.clone());

    let mut body = of(&[Section::Steps, Section::Expected]);
    given.facts.extend(clauses(&of(&[Section::Data])).map(|item| (item.to_vec(), true)));
    let unused = data::place(job, &given.facts, &mut given.actions, &mut body, &set_up);
    let start = set_up(&given.actions);
    let mut sketch = placement::read(job, &body, &|tokens| {
        let mut sketch = search(job, tokens, start.clone());
        settle_logins(job.words, &mut sketch);
        sketch
    });
    for place in unused {
        sketch.doubt(&place, What::Unsure("no step is given this test data".into()));
    }
    // What to check is said under the expected results.
    (0..sketch.steps.len()).for_each(|at| sketch.step_mut(at).to_check.clear());
    sketch
}

/// "Status: open" and "it moves to open" say that it is, and "it is called X" gives its name. "Step 2" is no value.
fn stated(job: &Job, mut tokens: Vec<Token>) -> Vec<Token> {
    for at in 0..tokens.len() {
        let next = tokens.get(at + 1).map(Token::role);
        if tokens[at].is_one_of("moves|moved|changes|changed|goes|turns")
            && next == Some(Role::Lead(Lead::To))
            && !tokens.iter().any(|token| token.role() == Role::Lead(Lead::From))
        {
            (tokens[at].meaning, tokens[at + 1].meaning) =
                (Meaning::new(Role::Soft, ""), Meaning::new(Role::Compare(Op::Eq), "="));
        } else if tokens[at].role() == Role::Named {
            tokens[at].meaning = job.words.tokens("name", 0..4).swap_remove(0).meaning;
        } else if tokens[at].is_one_of("step|步骤") && next == Some(Role::Number) {
            tokens[at + 1].turn_into(Role::Beyond);
        }
    }
    for at in 1..tokens.len().saturating_sub(1) {
        if tokens[at].is_one_of(":|：")
            && tokens[at - 1].role() == Role::Word
            && !tokens[at + 1..]
                .iter()
                .take_while(|next| !next.role().is_joint())
                .any(|next| matches!(next.role(), Role::Compare(_)))
        {
            tokens[at].meaning = Meaning::new(Role::Compare(Op::Eq), "=");
        }
    }
    tokens
}

fn clauses(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    tokens.chunk_by(|_, next| next.joint.is_none())
}

/// Of skills that would all do, the one that the title points to.
pub(crate) fn likeliest(words: &Vocabulary, sketch: &Sketch, rivals: &[SkillId]) -> SkillId {
    let named = shortlist(words, &sketch.title, marks(&sketch.title, |_| true), 2 * rivals.len());
    named.into_iter().find(|skill| rivals.contains(skill)).unwrap_or(rivals[0])
}

/// A login that only opens the way for later steps may be any.
fn settle_logins(words: &Vocabulary, sketch: &mut Sketch) {
    let last = sketch
        .steps
        .iter()
        .rposition(|step| !words[step.skill].is(sense::LOG_IN) && step.is_added <= words[step.skill].is_write());
    let is_free = |sketch: &Sketch, at: usize| {
        let step = &sketch.steps[at];
        words[step.skill].is(sense::LOG_IN) && (step.is_added || Some(at) < last) && step.refusal.is_none()
    };
    settle_choices(words, sketch, is_free);
}

/// Takes one of a group's skills wherever the case leaves that open for a step that `is_free`.
fn settle_choices(words: &Vocabulary, sketch: &mut Sketch, is_free: impl Fn(&Sketch, usize) -> bool) {
    let mut settled = Vec::new();
    for doubt in std::mem::take(&mut sketch.doubts) {
        let group = |skill: &SkillId| words[*skill].spec.group.as_ref();
        let rivals = match &doubt.what {
            What::Makers(thing) => &words[*thing].makers[..],
            What::Skills(all)
                if all.len() > 1 && all.iter().all(|one| group(one).is_some_and(|own| Some(own) == group(&all[0]))) =>
            {
                all
            }
            _ => &[],
        };
        let at = sketch.steps.iter().position(|step| step.place == doubt.place && rivals.contains(&step.skill));
        let Some(at) = at.filter(|at| is_free(sketch, *at)) else {
            sketch.doubts.push(doubt);
            continue;
        };
        settled.extend(matches!(doubt.what, What::Skills(_)).then(|| doubt.place.clone()));
        let skill = likeliest(words, sketch, rivals);
        let step = sketch.step_mut(at);
        if step.values.is_empty() && step.omitted.is_empty() && step.expectations.is_empty() {
            step.skill = skill;
        }
        step.origin = crate::sources::Origin {
            is_certain: true,
            ..crate::sources::Origin::guessed(step.origin.quote.clone(), "the case leaves the choice open")
        };
    }
    // Words that fit a whole group fit none of it closely.
    sketch.doubts.retain(|doubt| doubt.what != What::Strained || !settled.contains(&doubt.place));
}
