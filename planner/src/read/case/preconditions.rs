//! A precondition tells of a state. It becomes the steps that bring that about, a check, test data, or an assumption.

use std::ops::Range;

use skillflow_validator::Op;

use super::{clauses, settle_choices};
use crate::job::Job;
use crate::link::{brought_by, status_of};
use crate::read::parse::Span;
use crate::read::{is_idle, search};
use crate::sketch::Sketch;
use crate::text::lexicon::{ACTORS, EXISTS, IS_READY, SURROUNDINGS};
use crate::text::{
    Article, Joint, Lead, MAX_SPAN_TOKENS, Marks, Meaning, Part, Role, Section, Token, marks, positions, sense,
};
use crate::vocabulary::{SkillId, ThingId, Vocabulary};

#[derive(Default)]
pub(super) struct Given {
    /// Worded as commands.
    pub actions: Vec<Token>,
    /// Test data, and whether a step must take it.
    pub facts: Vec<(Vec<Token>, bool)>,
    pub assumed: Vec<Range<usize>>,
}

pub(super) fn sort(job: &Job, tokens: &[Token]) -> Given {
    let (words, mut given) = (job.words, Given::default());
    let (mut made, mut change) = (Vec::new(), Vec::new());
    // "Rooms 1 and 2 are available" is one clause.
    let is_one = |line: &[Token]| {
        line.len() < MAX_SPAN_TOKENS
            && is_assumable(line, !makeable(words, &Span::new(words, line)).is_empty())
            && !is_a_session(line)
            && line.iter().all(|token| token.role() != Role::Literal)
    };
    let lines = tokens.chunk_by(|one, next| one.part == next.part);
    for clause in lines
        .flat_map(|line| if is_one(line) { vec![line] } else { clauses(line).collect() })
        .flat_map(apart_from_login)
    {
        if clause.len() > MAX_SPAN_TOKENS - 2 {
            given.actions.extend_from_slice(clause);
            continue;
        }
        let as_said = |token: &Token| match token.is_one_of("nobody") {
            true => Token { meaning: Meaning::new(Role::Not, ""), ..token.clone() },
            false => token.clone(),
        };
        let clause = &clause.iter().map(as_said).collect::<Vec<_>>()[..];
        let span = Span::new(words, clause);
        let mut things = makeable(words, &span);
        // "… and it is closed".
        if things.is_empty()
            && state(words, clause, &made.iter().map(|thing| (*thing, 0)).collect::<Vec<_>>()).is_some()
        {
            things.extend(made.last().map(|thing| (*thing, 0)));
        }
        let compared = clause.windows(2).find_map(|pair| match pair[0].role() {
            Role::Compare(op) if op != Op::Contains && pair[1].role().is_value() => Some(op),
            _ => None,
        });
        let without = |test: &dyn Fn(&Token) -> bool| clause.iter().filter(|token| !test(token)).cloned().collect();
        match compared {
            Some(Op::Eq) if things.is_empty() => given.facts.push((without(&is_copula), true)),
            Some(op) if op != Op::Eq => {
                let part = clause[0].part.map(|part| Part { section: Section::Expected, ..part });
                given.actions.append(&mut change);
                given.actions.extend(clause.iter().map(|token| Token {
                    part,
                    joint: token.joint.and(Some(Joint::Then)),
                    ..token.clone()
                }));
            }
            _ if is_assumable(clause, !things.is_empty()) && is_a_session(clause) => {
                let meaning = words.tokens("login", 0..5).swap_remove(0).meaning;
                given.actions.push(Token {
                    meaning,
                    span: span.place.span,
                    joint: Some(Joint::Then),
                    article: None,
                    ..clause[0].clone()
                });
            }
            _ if is_assumable(clause, !things.is_empty()) => {
                given.assumed.push(span.place.span);
                if clause.iter().any(|token| token.role() == Role::Literal) {
                    let says_so =
                        |token: &Token| is_copula(token) || token.is_one_of(EXISTS) || token.is_one_of(IS_READY);
                    given.facts.push((without(&says_so), false));
                }
            }
            _ => {
                let is_known = things.iter().any(|(thing, _)| made.contains(thing));
                // In "a closed ticket (urgent)", the details are of its making.
                if !things.is_empty()
                    || clause[0].joint != Some(Joint::Comma)
                    || !clause.iter().any(|token| token.role().is_value())
                    || clause.iter().any(|token| matches!(token.role(), Role::Verb | Role::Past | Role::Not))
                {
                    given.actions.append(&mut change);
                }
                let (making, changing) = as_commands(words, clause, &things, is_known);
                given.actions.extend(making);
                change.extend(changing);
                made.extend(things.iter().map(|(thing, _)| *thing));
            }
        }
    }
    given.actions.append(&mut change);
    given
}

/// "A signed-in user with a ticket" is two preconditions.
fn apart_from_login(clause: &[Token]) -> impl Iterator<Item = &[Token]> {
    let login = clause.iter().position(|token| token.meaning.is(sense::LOG_IN)).unwrap_or(clause.len());
    let starts = |at: &usize| {
        let has = clause[*at].is_one_of(EXISTS) && !clause[*at].text.starts_with("exist");
        has || clause[*at].lead == Some(Lead::With)
            && clause[*at].article == Some(Article::A)
            && clause[*at..].iter().any(|token| token.is_thing)
    };
    let (first, second) = clause.split_at((login + 1..clause.len()).find(starts).unwrap_or(clause.len()));
    [first, second].into_iter().filter(|part| !part.is_empty())
}

/// "A valid token" takes a login, without which a step might act as a guest.
fn is_a_session(clause: &[Token]) -> bool {
    clause
        .iter()
        .any(|token| token.meaning.is(sense::LOG_IN) || token.is_known && token.is_one_of("token|session|令牌|会话"))
}

fn is_copula(token: &Token) -> bool {
    matches!(token.role(), Role::Compare(Op::Eq) | Role::Past) || token.is_one_of("处于")
}

/// The things that the clause names and that a write makes, with the tokens that name each.
fn makeable(words: &Vocabulary, span: &Span) -> Vec<(ThingId, Marks)> {
    let skills = span.skills.iter().map(|skill| &words[*skill]);
    let mut things: Vec<_> = skills.flat_map(|skill| skill.makes.iter().copied().chain(skill.subject())).collect();
    things.sort_unstable();
    things.dedup();
    let named = |thing: ThingId| {
        let maker = &words[*words[thing].makers.first()?];
        let said =
            words[thing].labels.iter().find_map(|label| label.whole(span.tokens, marks(span.tokens, |_| true)))?;
        (maker.is_write() && maker.originates() && !maker.is(sense::LOG_IN)).then_some((thing, said.marks))
    };
    things.into_iter().filter_map(named).collect()
}

/// Whether it only says that something is there and in order. One word more, as in "an expired code exists", and the
/// test could pass without what it is about.
fn is_assumable(clause: &[Token], can_be_made: bool) -> bool {
    let has_none = can_be_made && !clause.iter().any(|token| token.is_one_of(IS_READY));
    let is_empty = |token: &Token| token.role() == Role::Empty || has_none && token.is_one_of("no|没有|无");
    let says_so = |token: &Token| {
        token.is_one_of(EXISTS) || token.is_one_of(IS_READY) || is_empty(token) || token.role() == Role::Gone
    };
    let is_plain = |(at, token): (usize, &Token)| {
        let is_done = token.text.ends_with("ed") || at > 0 && clause[at - 1].role() == Role::Past;
        let is_a_name =
            at > 0 && token.text.is_ascii() && (clause[at - 1].meaning.may_be(sense::USER) || token.is_name);
        let is_a_noun =
            token.is_known || token.meaning.may_be(sense::USER) || token.is_one_of(SURROUNDINGS) || is_a_name;
        says_so(token)
            || is_idle(token)
            || token.meaning.is(sense::LOG_IN) && !is_done
            || token.role() == Role::Not
                && !can_be_made
                && !is_a_session(clause)
                && clause.get(at + 1).is_some_and(|next| next.is_one_of("exist|registered|注册"))
            || is_copula(token)
            || token.role().is_value()
            || token.role() == Role::Word && is_a_noun && !is_done
    };
    clause.iter().any(says_so)
        && clause.iter().enumerate().all(is_plain)
        && (!can_be_made || clause.iter().any(is_empty))
}

/// The tokens that name a state of one of the things, and the verb that brings it about unless it is the first state.
fn state<'w>(
    words: &'w Vocabulary,
    clause: &[Token],
    things: &[(ThingId, Marks)],
) -> Option<(Marks, Option<&'w Meaning>)> {
    things.iter().find_map(|(thing, _)| {
        let status = status_of(words, *thing)?;
        let (state, said) =
            status.chosen(clause, marks(clause, |_| true)).max_by_key(|(_, said)| said.marks.count_ones())?;
        if state == brought_by(words, words[*thing].makers[0], status).unwrap_or(&status.choices[0].0) {
            return Some((said.marks, None));
        }
        let brings_it = |skill: &SkillId| {
            words[*skill].subject() == Some(*thing) && brought_by(words, *skill, status) == Some(state)
        };
        let verb = words
            .skills()
            .filter(brings_it)
            .find_map(|skill| words[skill].names.iter().find_map(|name| name.head()))?;
        Some((said.marks, Some(verb)))
    })
}

/// "A closed ticket exists" is "add a ticket, then close it". `is_known` where an earlier precondition has the thing.
fn as_commands(
    words: &Vocabulary,
    clause: &[Token],
    things: &[(ThingId, Marks)],
    is_known: bool,
) -> (Vec<Token>, Vec<Token>) {
    let (all, named) = (marks(clause, |_| true), things.iter().fold(0, |all, (_, said)| all | said));
    let (stated, verb) = state(words, clause, things).unwrap_or_default();
    let exists = marks(clause, |token| token.is_one_of(EXISTS) || token.role() == Role::Compare(Op::Contains));
    let is_indefinite = marks(clause, |token| token.article == Some(Article::A) || token.role() == Role::Count) != 0;
    // What is denied is never made.
    if marks(clause, |token| matches!(token.role(), Role::Not | Role::Without)) & !stated != 0 && named != 0 {
        return (
            clause.iter().map(|token| Token { meaning: Meaning::new(Role::Beyond, ""), ..token.clone() }).collect(),
            Vec::new(),
        );
    }
    let is_about_a_thing =
        named != 0 && (exists | stated != 0 || clause[0].article == Some(Article::A) || clause[0].role().is_number());
    // In "the user has a ticket", the user is who acts.
    let tells_of_it = |next: &Token| {
        is_copula(next) || next.is_one_of(EXISTS) || next.role() == Role::Not || next.meaning.is(sense::LOG_IN)
    };
    let is_an_actor = |token: &Token| (token.meaning.may_be(sense::USER) || token.is_one_of(ACTORS)) && !token.is_thing;
    let actor = Marks::from(
        is_an_actor(&clause[0])
            && clause[1..].iter().find(|next| tells_of_it(next) || !is_idle(next)).is_some_and(tells_of_it),
    ) | marks(clause, |token| token.meaning.is(sense::LOG_IN)) << 1
        & marks(clause, |token| is_an_actor(token) && token.lead.is_none());
    let status = marks(clause, |token| stated != 0 && token.meaning.is(sense::STATUS));
    let rest =
        all & !actor & !stated & !status & !marks(clause, is_copula) & !if is_about_a_thing { exists } else { 0 };
    // "Paid by card" and 用卡支付的 say how the state came about.
    let led =
        positions(rest & marks(clause, |token| token.lead == Some(Lead::With) && token.article.is_none()) & !named)
            .next_back();
    let how = led.filter(|_| verb.is_some()).map_or(0, |start| {
        (start..clause.len()).take_while(|at| (rest & !named) >> at & 1 == 1).fold(0, |all: Marks, at| all | 1 << at)
    });
    let part = |marks: Marks, head: Option<Token>| {
        let own = positions(marks).map(|at| Token { takes_object: false, ..clause[at].clone() });
        let mut part: Vec<_> = head.into_iter().chain(own).map(|token| Token { joint: None, ..token }).collect();
        part.iter_mut()
            .take(1)
            .for_each(|first| first.joint = Some(clause[0].joint.filter(|_| !is_about_a_thing).unwrap_or(Joint::Then)));
        part
    };
    let head = |meaning: &Meaning, text: &str, like: &Token| Token {
        meaning: meaning.clone(),
        text: text.into(),
        article: None,
        lead: None,
        is_name: false,
        is_thing: false,
        ..like.clone()
    };
    let has_verb = positions(rest & !named & !how).any(|at| {
        words.is_verb(&clause[at]) && (clause[at].text.ends_with("ed") || at > 0 && clause[at - 1].role() == Role::Past)
    });
    let add = head(&words.tokens("add", 0..3)[0].meaning, "add", &clause[0]);
    let making = match () {
        _ if is_known
            && !is_indefinite
            && exists == 0
            && stated != 0
            && positions(rest & !named & !how).all(|at| is_idle(&clause[at])) =>
        {
            Vec::new()
        }
        _ if rest == 0 => clause.to_vec(),
        _ => part(rest & !how, (is_about_a_thing && !has_verb).then_some(add)),
    };
    let changing = verb.zip(positions(stated).next_back());
    (
        making,
        changing
            .map(|(verb, at)| part(how, Some(Token { has_pronoun: true, ..head(verb, "do", &clause[at]) })))
            .unwrap_or_default(),
    )
}

pub(super) fn set_up(job: &Job, actions: &[Token], start: Sketch) -> Sketch {
    let mut sketch = search(job, actions, start);
    settle_choices(job.words, &mut sketch, |_, _| true);
    for at in 0..sketch.steps.len() {
        let is_sure = sketch.doubts.iter().all(|doubt| doubt.place != sketch.steps[at].place);
        let step = sketch.step_mut(at);
        (step.is_set_up, step.origin.is_certain) = (true, step.origin.is_certain || is_sure);
    }
    sketch
}
