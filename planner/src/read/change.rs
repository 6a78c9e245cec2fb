//! Reads a claim about how a number has changed since an earlier step read it: "the stock falls by 2", 库存不变.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use skillflow_validator::Op;

use super::parse::Span;
use super::{Reading, claim};
use crate::job::Job;
use crate::sketch::{Datum, Sketch, Test};
use crate::text::lexicon::{FALLS, RISES, STAYS};
use crate::text::{Role, Token};

static BASELINE: LazyLock<Regex> = LazyLock::new(|| {
    let english = r"\b(?:(?:than|as|from|to|compared (?:to|with))(?: it was)? (?:(?:in |at )?step ?[0-9]+|before(?: [a-z]+){0,3}|earlier|the (?:initial|original|starting|previous|recorded) [a-z]+)|before and after)";
    let chinese =
        r"(?:相?比|较|与|和|跟)(?:第[0-9]+步|步骤[0-9]+|\p{Han}{0,4}?前|原来|最初|初始)(?:的?结果|时|相比)?|前后";
    Regex::new(&format!("(?i){english}|{chinese}")).expect("a valid pattern")
});

/// "It is 5 lower than in step 1" as "it is 5 decreased". Only one earlier step can be meant, or none is read.
pub(super) fn without_baseline(text: &str, line: Range<usize>, mut tokens: Vec<Token>) -> Vec<Token> {
    for found in BASELINE.find_iter(&text[line.clone()]) {
        let baseline = line.start + found.start()..line.start + found.end();
        let mut rest = tokens.clone();
        rest.retain(|token| token.span.start < baseline.start || token.span.end > baseline.end);
        let at = rest.iter().position(|token| token.span.end > baseline.start).unwrap_or(rest.len());
        let start = rest[..at].iter().rposition(|token| token.role().is_joint()).map_or(0, |joint| joint + 1);
        let end = (at..rest.len()).find(|at| rest[*at].role().is_joint()).unwrap_or(rest.len());
        let direction = |token: &Token| match token.role() {
            _ if token.is_one_of(FALLS) || token.is_one_of("less|少") => Some("decreased"),
            _ if token.is_one_of(RISES) || token.is_one_of("more|多") => Some("increased"),
            Role::Compare(Op::Lt) => Some("decreased"),
            Role::Compare(Op::Gt) => Some("increased"),
            role => (role == Role::Same || token.is_one_of(STAYS) || token.is_one_of("equal|equals|equal to|相等"))
                .then_some("unchanged"),
        };
        if let Some((token, word)) =
            rest[start..end].iter_mut().find_map(|token| direction(token).map(|word| (token, word)))
        {
            (token.meaning, token.text) = (crate::text::Meaning::new(Role::Beyond, word), word.into());
            tokens = rest;
        }
    }
    tokens
}

pub(super) fn readings(job: &Job, sketch: &Sketch, span: &Span) -> Vec<Reading> {
    let words = job.words;
    let signs = [(RISES, 1.0), (FALLS, -1.0), (STAYS, 0.0)];
    let sign_of = |token: &Token| signs.iter().find(|(words, _)| token.is_one_of(words)).map(|(_, sign)| *sign);
    let Some((at, sign)) = span.tokens.iter().enumerate().find_map(|(at, token)| Some((at, sign_of(token)?))) else {
        return Vec::new();
    };
    // It is read as "the stock is 2", which finds the field and its witness.
    let mut tokens = span.tokens.to_vec();
    tokens[at].meaning = crate::text::Meaning::new(Role::Compare(Op::Eq), "=");
    tokens[at].text = "=".into();
    if sign == 0.0 {
        let meaning = crate::text::Meaning::new(Role::Number, "0");
        tokens.insert(at + 1, Token { meaning, text: "0".into(), joint: None, ..tokens[at].clone() });
    }
    // "It falls to 2" gives the value itself.
    if tokens[at..].iter().any(|token| token.lead == Some(crate::text::Lead::To)) {
        tokens[at..].iter_mut().for_each(|token| token.lead = None);
        return claim::readings(job, sketch, &Span { place: span.place.clone(), ..Span::new(words, &tokens) });
    }
    tokens[at..].iter_mut().for_each(|token| token.lead = None);
    let as_change = |mut reading: Reading| {
        let now = reading.sketch.newly_expecting(sketch)?;
        let steps = &reading.sketch.steps;
        let write = (0..now).rfind(|at| words[steps[*at].skill].is_write())?;
        let is_same_read = |at: &usize| {
            steps[*at].skill == steps[now].skill
                && steps[*at].operands == steps[now].operands
                && steps[*at].has(&steps[now].values)
        };
        let earlier: Vec<_> = (0..write).filter(is_same_read).filter(|at| !steps[*at].is_added).collect();
        let ([before], false) = (<[usize; 1]>::try_from(earlier).ok()?, words[steps[now].skill].is_write()) else {
            return None;
        };
        let expectation = reading.sketch.step_mut(now).expectations.last_mut()?;
        let by = sign * expectation.expected.json()?.as_f64().filter(|_| expectation.test == Test::Value(Op::Eq))?;
        expectation.expected.datum = Datum::Shifted { step: before, path: expectation.field.clone(), by };
        Some(reading)
    };
    let span = Span { place: span.place.clone(), ..Span::new(words, &tokens) };
    claim::readings(job, sketch, &span).into_iter().filter_map(as_change).collect()
}
