//! Test data: "quantity: 2" joins the first step that can take it.

use skillflow_validator::{Op, plain};

use crate::job::Job;
use crate::read::parse::Span;
use crate::read::{is_idle, search};
use crate::sketch::{Place, Sketch, What};
use crate::text::{Joint, Meaning, Part, Role, Section, Token, marks};

/// Each item as one clause of a name and a value. A value of words that the catalogue lacks is text.
pub(super) fn as_clauses(job: &Job, written: Vec<Token>) -> Vec<Token> {
    let is_sign = |token: &Token| token.is_one_of(":|：|=");
    // In JSON, names are in quotes too.
    let mut tokens = Vec::new();
    for (at, token) in written.iter().enumerate().filter(|(_, token)| !token.is_one_of("{|}")) {
        match job.text[token.span.clone()]
            .strip_prefix('"')
            .filter(|_| token.is_quoted && written.get(at + 1).is_some_and(is_sign))
        {
            Some(_) => tokens.extend(job.words.tokens(job.text, token.span.start + 1..token.span.end - 1)),
            None => tokens.push(token.clone()),
        }
    }
    let (mut clauses, mut start) = (Vec::new(), 0);
    while start < tokens.len() {
        let sign = (start..tokens.len()).find(|at| is_sign(&tokens[*at])).unwrap_or(tokens.len());
        let next_sign = (sign + 1..tokens.len()).find(|at| is_sign(&tokens[*at]));
        let parts = |at: &usize| tokens[*at].is_one_of(",|，|;|；|、|&|/");
        // With no mark between two items, the second one's name is the word before its sign.
        let end =
            next_sign.map_or(tokens.len(), |next| (sign + 2..next).rfind(parts).unwrap_or((next - 1).max(sign + 1)));
        clauses.extend_from_slice(&tokens[start..sign]);
        let mut value = tokens.get(sign + 1..end).unwrap_or_default();
        while let Some((_, rest)) = value.split_last().filter(|(last, _)| last.role().is_joint()) {
            value = rest;
        }
        if let Some((first, last)) = value.first().zip(value.last()) {
            let is_understood =
                |token: &Token| token.is_known || token.role() == Role::Currency || token.role().is_value();
            if value.iter().all(is_understood) && !value[1..].iter().any(|token| token.role().is_value())
                || value.len() == 1 && matches!(first.role(), Role::Truth(_) | Role::Null)
            {
                clauses.extend_from_slice(value);
            } else {
                let (span, text) = (first.span.start..last.span.end, &job.text[first.span.start..last.span.end]);
                let meaning = Meaning::new(Role::Literal, &format!("\"{text}"));
                clauses.push(Token { meaning, span, text: text.into(), is_quoted: true, ..first.clone() });
            }
            clauses.push(Token { meaning: Meaning::new(Role::Comma, ","), ..last.clone() });
        }
        start = end;
    }
    clauses
}

/// Puts each item behind a clause of the steps, or else of the set-up, and gives the needed ones that fit nowhere.
pub(super) fn place(
    job: &Job,
    items: &[(Vec<Token>, bool)],
    actions: &mut Vec<Token>,
    body: &mut Vec<Token>,
    set_up: &dyn Fn(&[Token]) -> Sketch,
) -> Vec<Place> {
    let read = |actions: &[Token], body: &[Token]| {
        let steps: Vec<_> = body.iter().filter(|token| !token.is_in(Section::Expected)).cloned().collect();
        search(job, &steps, set_up(actions))
    };
    let mut unused = Vec::new();
    for (item, is_needed) in items.iter().filter(|(item, _)| !item.is_empty()) {
        let (place, before) = (Span::new(job.words, item).place, read(actions, body));
        if is_repeated(job, &before, item) {
            continue;
        }
        let is_taken = |sketch: &Sketch, clause: usize| {
            let leaves_it = |doubt: &std::sync::Arc<crate::sketch::Doubt>| match &doubt.what {
                What::Words(spans) => spans.iter().any(|span| place.span.contains(&span.start)),
                What::Skills(_) | What::Makers(_) => false,
                _ => doubt.place.clause == clause,
            };
            let asked = |sketch: &Sketch| sketch.steps.iter().filter(|step| !step.is_added).count();
            let is_given = |value: &Token| {
                let mut values = sketch.steps.iter().flat_map(|step| &step.values);
                values.any(|(_, given)| {
                    given.origin.quote.as_ref().is_some_and(|quote| quote.contains(&value.span.start))
                }) || has_value(sketch, value)
            };
            !sketch.doubts.iter().any(leaves_it)
                && sketch.doubts.len() <= before.doubts.len()
                && asked(sketch) <= asked(&before)
                && item.iter().filter(|token| token.role().is_value()).all(is_given)
        };
        let in_body = joined(body, item).find(|(clause, tokens)| is_taken(&read(actions, tokens), *clause));
        if let Some((_, tokens)) = in_body {
            *body = tokens;
            continue;
        }
        let in_set_up = joined(actions, item).find(|(clause, tokens)| is_taken(&read(tokens, body), *clause));
        let is_said = |value: &Token| match value.role() {
            role if role.is_value() => has_value(&before, value),
            _ => actions
                .iter()
                .chain(&*body)
                .any(|token| !token.is_in(Section::Expected) && value.meaning.said_by(token).is_some()),
        };
        match in_set_up {
            Some((_, tokens)) => *actions = tokens,
            None if !is_needed || item.iter().rfind(|token| !is_idle(token)).is_some_and(is_said) => {}
            None => unused.push(place),
        }
    }
    unused
}

/// Whether a step gives this value under this name already.
fn is_repeated(job: &Job, sketch: &Sketch, item: &[Token]) -> bool {
    let all = marks(item, |_| true);
    sketch.steps.iter().flat_map(|step| step.values.iter().map(move |value| (step, value))).any(
        |(step, (slot, given))| {
            let words = &job.words[step.skill].slots[*slot].words;
            let is_it = |value| {
                item.last().is_some_and(|last| last.text == plain(value))
                    || words.chosen(item, all).any(|(own, _)| own == value)
            };
            words.named(item, all).is_some() && given.json().is_some_and(is_it)
        },
    )
}

fn has_value(sketch: &Sketch, value: &Token) -> bool {
    let is_key = |(_, target): &(_, crate::sketch::Target)| *target == crate::sketch::Target::Key(value.text.clone());
    sketch.steps.iter().any(|step| {
        step.values.iter().any(|(_, given)| given.json().is_some_and(|own| plain(own) == value.text))
            || step.operands.iter().any(is_key)
    })
}

/// The tokens with the item behind each clause in turn, first those written above it, and that clause's number.
fn joined<'t>(tokens: &'t [Token], item: &'t [Token]) -> impl Iterator<Item = (usize, Vec<Token>)> + 't {
    let ends_a_clause = move |end: &usize| {
        !tokens[end - 1].is_in(Section::Expected)
            && tokens.get(*end).is_none_or(|next| next.joint.is_some() && !next.is_in(Section::Data))
    };
    let above = item[0].part.map_or(0, |part| part.scope)..item[0].span.start;
    let mut ends: Vec<_> = (1..=tokens.len()).filter(ends_a_clause).collect();
    ends.sort_by_key(|end| {
        !tokens[..*end]
            .iter()
            .rfind(|token| !token.is_in(Section::Data))
            .is_some_and(|last| above.contains(&last.span.start))
    });
    ends.into_iter().map(move |end| {
        let clause = tokens[end - 1].clause;
        let data =
            item.iter().filter(|token| token.role() != Role::Compare(Op::Eq)).enumerate().map(|(at, token)| Token {
                joint: (at == 0).then_some(Joint::Comma),
                part: token.part.map(|part| Part { section: Section::Data, ..part }),
                clause,
                ..token.clone()
            });
        (clause, tokens[..end].iter().cloned().chain(data).chain(tokens[end..].iter().cloned()).collect())
    })
}
