//! In an expected result, "after the discount" and 退款后 only say which step it is about, and "from A to B" is
//! about two.

use super::Reading;
use super::negation::Negation;
use super::parse::{Parse, Span};
use crate::job::Job;
use crate::sketch::Sketch;
use crate::text::lexicon::{FALLS, RISES};
use crate::text::{Joint, Lead, Meaning, Role, Token, marks, sense};
use skillflow_validator::Op;

/// "The total after the discount is 5" as "after the discount, the total is 5".
pub(super) fn fronted(mut tokens: Vec<Token>) -> Vec<Token> {
    let Some(after) = tokens.iter().position(|token| token.role() == Role::After) else { return tokens };
    let ends_it = |token: &Token| token.role().is_joint() || matches!(token.role(), Role::Compare(_) | Role::Modal);
    let start = tokens[..after].iter().rposition(|token| token.role().is_joint()).map_or(0, |joint| joint + 1);
    let end = (after + 1..tokens.len()).find(|at| ends_it(&tokens[*at])).filter(|end| !tokens[*end].role().is_joint());
    if let Some(end) = end.filter(|_| start < after && !tokens[start..after].iter().any(ends_it)) {
        tokens.insert(end, Token { meaning: Meaning::new(Role::Comma, ","), ..tokens[after].clone() });
        tokens[start..=end].rotate_left(after - start);
    }
    tokens
}

/// Marks a claim about the time before a step.
pub(super) const FORMERLY: &str = "formerly";

/// "The state changes from A to B" as "the state was A; the state is B".
pub(super) fn unfolded(tokens: Vec<Token>) -> Vec<Token> {
    let is_from = |token: &Token| token.role() == Role::Lead(Lead::From) || token.text == "由";
    let is_a_change = |token: &Token| {
        token.meaning.is(sense::UPDATE)
            || token.is_one_of(RISES)
            || token.is_one_of(FALLS)
            || token.is_one_of("goes|moves|turns|变|降|升|转")
    };
    let is_to = |token: &Token| matches!(token.role(), Role::Lead(Lead::To) | Role::Compare(Op::Eq));
    let Some(from) = tokens.iter().position(is_from) else { return tokens };
    let start = tokens[..from].iter().rposition(|token| token.role().is_joint()).map_or(0, |joint| joint + 1);
    let to = (from + 2..tokens.len()).take_while(|at| !tokens[*at].role().is_joint()).find(|at| is_to(&tokens[*at]));
    let Some(to) = to.filter(|_| start < from) else { return tokens };
    let word =
        |role, text: &str| Token { meaning: Meaning::new(role, text), text: text.into(), ..tokens[from].clone() };
    let plain = |part: &[Token]| part.iter().filter(|token| !is_a_change(token)).cloned().collect::<Vec<_>>();
    let (subject, is) = (plain(&tokens[start..from]), vec![word(Role::Compare(Op::Eq), "is")]);
    let end = vec![word(Role::Soft, FORMERLY), word(Role::Then, ";")];
    [
        tokens[..start].to_vec(),
        subject.clone(),
        is.clone(),
        plain(&tokens[from + 1..to]),
        end,
        subject,
        is,
        tokens[to + 1..].to_vec(),
    ]
    .concat()
}

/// Only where the words name the latest write.
pub(super) fn read(job: &Job, sketch: &Sketch, span: &Span) -> Option<Reading> {
    let is_alone = span.tokens[1..].iter().all(|token| token.joint.is_none());
    let write = sketch.steps.iter().rfind(|step| job.words[step.skill].is_write());
    let write = write.filter(|_| span.tokens[0].joint == Some(Joint::Recalls) && is_alone)?;
    let (skill, none) = (&job.words[write.skill], Negation::default());
    let is_part_of_a_phrase = |token: &Token| {
        token.text.chars().count() > 1
            && token.is_chinese()
            && skill.spec.phrases.iter().any(|phrase| phrase.contains(&token.text))
    };
    let named = skill
        .names
        .iter()
        .fold(marks(span.tokens, is_part_of_a_phrase), |all, name| all | name.label.parts(span.tokens));
    let mut parse = Parse::new(job, sketch, span, &none, write.skill, named);
    parse.take_small_words();
    parse.finish_words();
    let is_telling = named & marks(span.tokens, |token| !token.is_thing || skill.originates()) != 0;
    (is_telling && parse.doubts.is_empty()).then(|| Reading {
        cost: 0.1,
        sketch: sketch.clone(),
        skill: None,
        is_claim: true,
    })
}
