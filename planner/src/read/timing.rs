//! Reads a limit on time: "it answers within 2 seconds", 响应时间小于1秒, "it is DONE within 5 s".

use skillflow_validator::Op;

use super::costs::is_idle;
use super::negation::Negation;
use super::parse::{Parse, Span};
use super::{Reading, claim, outcome};
use crate::job::Job;
use crate::sketch::{Expectation, Given, Sketch, Test};
use crate::sources::Origin;
use crate::text::lexicon::TIME_TAKEN;
use crate::text::{Lead, Marks, Role, Token, marks, positions};

const UNITS: [(&str, f64); 3] = [
    ("ms|msec|millisecond|milliseconds|毫秒", 1.0),
    ("s|sec|secs|second|seconds|秒|秒钟", 1e3),
    ("min|mins|minute|minutes|分钟", 6e4),
];

struct Limit {
    op: Op,
    millis: u64,
    said: Marks,
}

fn limit(tokens: &[Token]) -> Option<Limit> {
    let millis = |number: &str, unit: &str| {
        let (_, factor) =
            UNITS.iter().find(|(names, _)| names.split('|').any(|name| name.eq_ignore_ascii_case(unit)))?;
        Some((number.parse::<f64>().ok()? * factor).round() as u64).filter(|millis| *millis > 0)
    };
    let (millis, amount) =
        positions(marks(tokens, |token| token.role().is_value() && !token.is_quoted)).find_map(|at| {
            let text = &tokens[at].text;
            match text.find(char::is_alphabetic) {
                Some(unit) => Some((millis(&text[..unit], &text[unit..])?, 1 << at)),
                None => Some((millis(text, &tokens.get(at + 1)?.text)?, 3 << at)),
            }
        })?;
    let having = |op| marks(tokens, |token| token.role() == Role::Compare(op));
    let (denial, inside) = (
        marks(tokens, |token| matches!(token.role(), Role::Not | Role::Cannot)),
        marks(tokens, |token| token.is_one_of("within|内")),
    );
    let (op, bound) = match () {
        _ if denial != 0 && having(Op::Gt) != 0 => (Op::Le, denial | having(Op::Gt)),
        _ if having(Op::Lt) != 0 => (Op::Lt, having(Op::Lt)),
        _ if having(Op::Le) | inside != 0 => (Op::Le, having(Op::Le) | inside),
        _ if positions(amount).any(|at| tokens[at].lead == Some(Lead::In)) => (Op::Le, 0),
        _ => return None,
    };
    Some(Limit { op, millis, said: amount | bound })
}

pub(super) fn readings(job: &Job, sketch: &Sketch, span: &Span) -> Vec<Reading> {
    let Some(Limit { op, millis, said }) = limit(span.tokens) else { return Vec::new() };
    let origin = Origin::said(span.place.span.clone(), "the sentence limits the time");
    let expectation =
        Expectation { field: String::new(), test: Test::Duration(op), expected: Given::new(millis, origin) };
    let timed = |mut sketch: Sketch, steps: &[usize], cost| {
        steps.iter().for_each(|at| sketch.step_mut(*at).expectations.push(expectation.clone()));
        Reading { cost, sketch, skill: None, is_claim: true }
    };
    let is_about_time = |token: &Token| {
        token.is_one_of(TIME_TAKEN) || matches!(token.role(), Role::Check | Role::Modal | Role::Compare(Op::Eq))
    };
    let taken = said | marks(span.tokens, is_about_time);
    let asked = || (0..sketch.steps.len()).filter(|at| !sketch.steps[*at].is_added && !sketch.steps[*at].is_set_up);

    if marks(span.tokens, |token| !is_idle(token) && !token.is_one_of("each|every|每|各")) & !taken == 0 {
        // A limit that names no step holds for all that the result is about.
        let steps: Vec<_> = match span.tokens[0].part {
            Some(part) => asked().filter(|at| sketch.steps[*at].place.span.start >= part.scope).collect(),
            None => asked().next_back().into_iter().collect(),
        };
        return (!steps.is_empty()).then(|| timed(sketch.clone(), &steps, 0.1)).into_iter().collect();
    }
    let none = Negation::default();
    let named = asked().rev().filter_map(|at| {
        let mut parse = Parse::new(job, sketch, span, &none, sketch.steps[at].skill, taken);
        parse.take_small_words();
        parse.finish_words();
        (parse.doubts.is_empty() && parse.fit.said.marks != 0).then_some((at, parse.fit.said.cost))
    });
    if let Some((at, _)) = named.min_by(|left, right| left.1.total_cmp(&right.1)) {
        return vec![timed(sketch.clone(), &[at], 0.2)];
    }

    let mut rest: Vec<_> = positions(marks(span.tokens, |_| true) & !said).map(|at| span.tokens[at].clone()).collect();
    let Some(first) = rest.first_mut() else { return Vec::new() };
    first.joint = span.tokens[0].joint;
    let rest = Span { place: span.place.clone(), ..Span::new(job.words, &rest) };
    let of_outcome = outcome::read(job, sketch, &rest).map(|reading| {
        let last = reading.sketch.steps.len() - 1;
        timed(reading.sketch, &[last], reading.cost)
    });
    let of_value = claim::readings(job, sketch, &rest).into_iter().filter_map(|mut reading| {
        let at = reading.sketch.newly_expecting(sketch)?;
        if job.words[reading.sketch.steps[at].skill].is_write() {
            return Some(timed(reading.sketch, &[at], reading.cost));
        }
        let expectations = &mut reading.sketch.step_mut(at).expectations;
        let is_polled = expectations.iter().any(|one| matches!(one.test, Test::Until(..)));
        let last = expectations.last_mut().filter(|_| !is_polled)?;
        let Test::Value(op) = last.test else { return None };
        last.test = Test::Until(op, millis);
        Some(reading)
    });
    of_value.chain(of_outcome).collect()
}
