//! Reads a claim that fields have some value: "a token is returned", 返回订单号, "the id is not empty".

use skillflow_validator::Op;

use super::Reading;
use super::negation::Negation;
use super::parse::{Parse, Span};
use crate::job::Job;
use crate::sketch::{Expectation, Given, Sketch, Test};
use crate::sources::Origin;
use crate::text::lexicon::PRESENT;
use crate::text::{Role, Section, marks, positions, sense};
use crate::vocabulary::Kind;

pub(super) fn read(job: &Job, sketch: &Sketch, span: &Span) -> Option<Reading> {
    let (words, tokens) = (job.words, span.tokens);
    let denial = marks(tokens, |token| matches!(token.role(), Role::Not | Role::Cannot));
    let empty = marks(tokens, |token| matches!(token.role(), Role::Empty | Role::Null));
    let signs = marks(tokens, |token| token.is_one_of(PRESENT) || token.role() == Role::Compare(Op::Contains));
    // Elsewhere, "get the id" asks for a step.
    let is_claimed = if empty == 0 { signs != 0 && tokens[0].is_in(Section::Expected) } else { denial != 0 };
    // "The note is null and the size is not 0" denies no emptiness.
    let clauses = |marks| positions(marks).map(|at| tokens[at].clause);
    if !is_claimed || !clauses(denial).eq(clauses(empty)) {
        return None;
    }
    let small = marks(tokens, |token| {
        matches!(token.role(), Role::Check | Role::Modal | Role::Compare(Op::Eq) | Role::New | Role::Success)
    });
    let (none, signs) = (Negation::default(), signs | denial | empty | small);
    let steps = (0..sketch.steps.len()).rev().filter(|at| sketch.steps[*at].refusal.is_none());
    steps.take(4).find_map(|at| {
        let (skill, mut taken, mut expectations) = (sketch.steps[at].skill, signs, Vec::new());
        for output in words.outputs(skill).iter().filter(|output| output.within.is_none()) {
            let free = marks(tokens, |_| true) & !taken;
            let Some(said) = output.named(tokens, free) else { continue };
            // "The status is returned" is too little to ask of something that can be right or wrong.
            let is_opaque = output.field.is_secret()
                || output.kind.is_numeric()
                || [sense::ID, sense::NUMBER, sense::URL, sense::DATE].iter().any(|key| output.words.is(*key));
            let (op, expected) = match output.kind {
                _ if output.is_list || empty == 0 && !is_opaque => return None,
                Kind::Text => (Op::Matches, "."),
                Kind::Integer => (Op::Type, "integer"),
                Kind::Decimal => (Op::Type, "number"),
                _ => return None,
            };
            let expected = Given::new(expected, Origin::said(span.place.span.clone(), "the sentence expects a value"));
            expectations.push(Expectation { field: output.path.to_string(), test: Test::Value(op), expected });
            taken |= said.marks;
        }
        let mut parse = Parse::new(job, sketch, span, &none, skill, taken);
        let made = words[skill].makes.iter().flat_map(|thing| &words[*thing].labels);
        parse.explain(made.fold(0, |all, label| all | label.parts(tokens)), 0.0);
        parse.finish_words();
        // "The cart's id" is not the id of an order that was made from it.
        let is_anothers = parse
            .mentions
            .iter()
            .any(|found| found.marks != 0 && words[skill].is_write() && !words[skill].makes.is_empty());
        (!expectations.is_empty() && parse.doubts.is_empty() && !is_anothers).then(|| {
            let mut sketch = sketch.clone();
            sketch.step_mut(at).expectations.append(&mut expectations);
            Reading { cost: 0.3, sketch, skill: None, is_claim: true }
        })
    })
}
