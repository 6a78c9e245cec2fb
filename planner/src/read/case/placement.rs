//! Finds the step that each expected result is about. A result holds after the last step above it, unless its number
//! says otherwise, or it cannot be read there. No run has a say in this, so a result never moves to where it passes.

use crate::job::Job;
use crate::link::{brought_by, status_of};
use crate::read::recall::FORMERLY;
use crate::sketch::{Expectation, Place, Sketch, Step, Test, What};
use crate::text::{Joint, Number, Part, Role, Section, Token, marks};
use crate::vocabulary::Vocabulary;
use skillflow_validator::Op;

/// Bounds the readings of one case.
const TRIES: usize = 150;
const DOUBT: usize = 10;

struct Layout<'t> {
    /// Their clauses.
    steps: Vec<&'t [Token]>,
    results: Vec<Outcome<'t>>,
}

/// One clause of an expected result.
struct Outcome<'t> {
    tokens: &'t [Token],
    /// The steps written since the results before it, counted from 1. It is about one of them.
    first: usize,
    last: usize,
    /// The step that has its number.
    numbered: Option<usize>,
    /// Whether that number can only be a step's.
    is_pinned: bool,
}

pub(super) fn read(job: &Job, body: &[Token], read: &dyn Fn(&[Token]) -> Sketch) -> Sketch {
    let layout = Layout::new(body);
    let results = &layout.results;
    let judge = |places: &[usize], is_by_number| {
        let sketch = read(&layout.woven(places, is_by_number));
        (DOUBT * sketch.doubts.len() + misfits(job.words, &sketch), sketch)
    };
    let usual: Vec<_> = results.iter().map(|one| one.numbered.filter(|_| one.is_pinned).unwrap_or(one.last)).collect();
    let (mut places, mut best) = (usual.clone(), judge(&usual, false));
    let (mut guessed, at_the_end) = (std::collections::BTreeSet::new(), best.0);
    let moves = (0..results.len()).filter(|at| !results[*at].is_pinned);
    let moves = moves.flat_map(|at| (results[at].first..results[at].last).rev().map(move |step| (at, step)));
    for (at, step) in moves.take(TRIES) {
        if best.0 == 0 || step >= places[at] {
            continue;
        }
        // Results mostly come in the order of their steps, so the earlier ones go along.
        let goes_along =
            |other: usize| other == at || other < at && !results[other].is_pinned && results[other].first <= step;
        let moved: Vec<_> = places
            .iter()
            .enumerate()
            .map(|(other, own)| if goes_along(other) { step.min(*own) } else { *own })
            .collect();
        let judged = judge(&moved, false);
        // The last result describes the end, however unlikely that seems, unless it cannot be read there.
        let is_last = results.get(at + 1).is_none_or(|next| next.first > results[at].last.max(results[at].first + 1));
        let is_free = results[at]
            .tokens
            .iter()
            .any(|token| token.text == FORMERLY || crate::read::outcome::status_of(token).is_some());
        if judged.0 < best.0 && (!is_last || is_free || judged.0 / DOUBT < best.0 / DOUBT) {
            guessed.extend((!is_free && judged.0 / DOUBT == best.0 / DOUBT).then_some(at));
            (places, best) = (moved, judged);
        }
    }
    // As many results as steps may be one for each, or a list for the end. "1. OK 2. OK" can only be the first.
    let is_bare = |one: &Outcome| {
        one.numbered.is_some_and(|step| step < one.last) && one.tokens.iter().all(|token| token.role() != Role::Word)
    };
    let by_number: Vec<_> = results.iter().zip(&places).map(|(one, own)| one.numbered.unwrap_or(*own)).collect();
    if by_number != usual && (places != usual || best.0 > 0 || results.iter().any(is_bare)) {
        let judged = judge(&by_number, true);
        if judged.0 <= best.0 {
            guessed.extend((0..results.len()).filter(|at| {
                by_number[*at] < usual[*at] && !is_bare(&results[*at]) && judged.0 / DOUBT >= at_the_end / DOUBT
            }));
            (places, best) = (by_number, judged);
        }
    }
    // A result that only looks unlikely at the end may be the very one that should fail there.
    for tokens in guessed.into_iter().filter(|at| places[*at] != usual[*at]).map(|at| results[at].tokens) {
        let place =
            Place { clause: tokens[0].clause, span: crate::read::parse::span_of(tokens, marks(tokens, |_| true)) };
        best.1.doubt(&place, What::Unsure("this is checked after an earlier step, and not at the end".into()));
    }
    best.1
}

impl<'t> Layout<'t> {
    fn new(body: &'t [Token]) -> Self {
        let is_result = |token: &Token| token.is_in(Section::Expected);
        let (mut steps, mut results, mut first) = (Vec::<&[Token]>::new(), Vec::new(), 1);
        let mut listed_steps = 0;
        for run in body.chunk_by(|one, next| is_result(one) == is_result(next)) {
            let starts_a_line = |one: &Token, next: &Token| !next.is_in(Section::Data) && one.part != next.part;
            let lines: Vec<_> = run.chunk_by(|one, next| !starts_a_line(one, next)).collect();
            if !is_result(&run[0]) {
                first = steps.len() + 1;
                listed_steps = lines.len();
                steps.extend(run.chunk_by(|_, next| next.joint.is_none() || next.is_in(Section::Data)));
                continue;
            }
            let number = |line: &[Token]| line[0].part?.number;
            let listed =
                |line: &[Token]| if let Some(Number::Listed(number)) = number(line) { Some(number) } else { None };
            let numbers: Vec<_> = lines.iter().filter_map(|line| listed(line)).collect();
            let skips = numbers.iter().zip(1..).any(|(number, count)| *number != count);
            let is_one_each = numbers.len() == listed_steps;
            let step_of = |wanted: usize| {
                let own = steps.iter().rposition(
                    |line| matches!(number(line), Some(Number::Listed(own) | Number::OfStep(own)) if own == wanted),
                );
                let ends = (1..=steps.len())
                    .filter(|end| steps.get(*end).is_none_or(|next| next[0].part != steps[end - 1][0].part));
                own.map(|at| at + 1).or_else(|| ends.into_iter().nth(wanted.checked_sub(1)?))
            };
            for line in lines {
                let (numbered, is_pinned) = match number(line) {
                    Some(Number::OfStep(step)) => (step_of(step), true),
                    Some(Number::Listed(step)) if skips || is_one_each => {
                        (step_of(step).filter(|step| *step >= first), skips)
                    }
                    _ => (None, false),
                };
                let (last, is_pinned) = (steps.len(), is_pinned && numbered.is_some());
                results.extend(parts(line).map(|tokens| match tokens.iter().any(|token| token.text == FORMERLY) {
                    true => {
                        let last = numbered.unwrap_or(last).saturating_sub(1);
                        Outcome { tokens, first: first - 1, last, numbered: None, is_pinned: false }
                    }
                    false => Outcome { tokens, first, last, numbered, is_pinned },
                }));
            }
        }
        Self { steps, results }
    }

    /// The steps, with each result behind the one that `places` gives for it.
    fn woven(&self, places: &[usize], is_by_number: bool) -> Vec<Token> {
        let mut woven = Vec::new();
        for step in 0..=self.steps.len() {
            let start = woven.len();
            woven.extend(step.checked_sub(1).into_iter().flat_map(|at| self.steps[at]).cloned());
            if step > 0 && places.contains(&(step - 1)) && woven[start].joint != Some(Joint::Recalls) {
                woven[start].joint = Some(Joint::Then);
            }
            for (at, one) in self.results.iter().enumerate().filter(|(at, _)| places[*at] == step) {
                let from = if one.is_pinned || is_by_number || step < one.last { step } else { one.first };
                let part = self.steps.get(from.saturating_sub(1)).and_then(|clause| clause[0].part);
                let line = self.steps.iter().copied().flatten().filter(|token| token.part == part);
                let scope = line.map(|token| token.span.start).min().unwrap_or(0);
                let start = woven.len();
                woven.extend(
                    one.tokens
                        .iter()
                        .map(|token| Token { part: token.part.map(|part| Part { scope, ..part }), ..token.clone() }),
                );
                if (at == 0 || places[at - 1] != step) && woven[start].joint != Some(Joint::Recalls) {
                    woven[start].joint = Some(Joint::Then);
                }
            }
        }
        woven
    }
}

/// The clauses of a line. One that recalls a step stays with the next.
fn parts(line: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut is_recalled = line[0].joint == Some(Joint::Recalls);
    line.chunk_by(move |_, next| match next.joint {
        Some(joint) => std::mem::replace(&mut is_recalled, joint == Joint::Recalls),
        None => true,
    })
}

/// How many expectations the plan's own steps make unlikely.
fn misfits(words: &Vocabulary, sketch: &Sketch) -> usize {
    let misfit = |at: &usize| {
        let (step, earlier) = (&sketch.steps[*at], &sketch.steps[..*at]);
        let skill = &words[step.skill];
        if let Some(status) = step.refusal.as_ref().filter(|_| !skill.is_write()) {
            let is_a_reads = status
                .json()
                .and_then(|status| status.as_u64())
                .is_some_and(|status| [401, 403, 404].contains(&status));
            let is_read_again = sketch.steps.get(at + 1).is_some_and(|next| next.is_added && next.skill == step.skill);
            return Some(!is_a_reads || is_read_again);
        }
        // What a step has picked is checked on that step.
        if step.is_added
            && !skill.makes.is_empty()
            && !step.expectations.is_empty()
            && earlier.iter().any(|other| other.skill == step.skill)
        {
            return Some(true);
        }
        let is_contradicted = |other: &std::sync::Arc<Step>| {
            let differs = |own: &Expectation| {
                other.expectations.iter().any(|one| {
                    (&one.field, one.test) == (&own.field, own.test)
                        && own.test == Test::Value(Op::Eq)
                        && one.expected.datum != own.expected.datum
                })
            };
            (other.skill, &other.operands) == (step.skill, &step.operands) && step.expectations.iter().any(differs)
        };
        if !skill.is_write()
            && earlier.iter().rev().take_while(|other| !words[other.skill].is_write()).any(is_contradicted)
        {
            return Some(true);
        }
        let thing = skill.subject()?;
        let (status, target) = (status_of(words, thing)?, step.operand(thing)?);
        let concerns =
            |own: usize| *target == crate::sketch::Target::Step(own) || earlier[own].operand(thing) == Some(target);
        let done = (0..*at).rev().filter(|own| concerns(*own) && earlier[*own].refusal.is_none());
        let state = done.into_iter().find_map(|own| brought_by(words, earlier[own].skill, status))?;
        let expected = step.expectations.iter().filter(|one| one.test == Test::Value(Op::Eq));
        let mut states = expected
            .filter_map(|one| one.expected.json())
            .filter(|value| status.choices.iter().any(|(own, _)| own == *value));
        Some(!skill.is_write() && states.any(|value| value != state))
    };
    (0..sketch.steps.len()).filter(|at| misfit(at) == Some(true)).count().min(DOUBT - 1)
}
