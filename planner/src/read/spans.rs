//! Where an action or a claim may end. A comma does not always end one, and a clause may hold two.

use super::costs::is_idle;
use super::names::shortlist;
use super::negation::Negation;
use super::outcome::status_of;
use super::parse::Span;
use crate::sketch::Place;
use crate::text::{Joint, MAX_SPAN_TOKENS, Role, Section, Token, marks};
use crate::vocabulary::Vocabulary;

const SKILLS_TRIED: usize = 7;
const MAX_CLAUSES: usize = 10;
/// A clause that is read whole at this cost is not cut.
const GOOD: f32 = 0.75;
/// A clause that adds this much to a span is no part of it, and neither is what follows.
const FOREIGN: f32 = 1.6;
const JOIN: f32 = 0.1;

impl<'s> Span<'s> {
    pub fn new(words: &Vocabulary, tokens: &'s [Token]) -> Self {
        let all = marks(tokens, |_| true);
        // Test data stands elsewhere in the text.
        let own = || tokens.iter().filter(|token| token.part == tokens[0].part).map(|token| &token.span);
        let span = own().map(|span| span.start).min().unwrap_or(0)..own().map(|span| span.end).max().unwrap_or(0);
        let place = Place { clause: tokens[0].clause, span };
        if tokens.len() > MAX_SPAN_TOKENS {
            return Self { tokens, place, negation: Negation::default(), skills: Vec::new() };
        }
        let negation = Negation::find(words, tokens);
        Self { tokens, place, skills: shortlist(words, tokens, all & !negation.marks, SKILLS_TRIED), negation }
    }
}

/// The ends of the spans that start at one token: first the clause's, then those inside it, then those of later clauses.
pub(super) struct Ends<'e> {
    tokens: &'e [Token],
    from: usize,
    clause_end: usize,
    /// Each with the cost of ending there; the next one last.
    ends: Vec<(usize, f32)>,
    last_cost: f32,
}

impl<'e> Ends<'e> {
    pub fn new(words: &Vocabulary, tokens: &'e [Token], from: usize) -> Self {
        // Test data is part of the clause that it was put behind.
        let may_start = |at: &usize| !tokens[*at].is_in(Section::Data);
        let end_of = |start: usize| {
            (start + 1..tokens.len()).filter(may_start).find(|at| tokens[*at].joint.is_some()).unwrap_or(tokens.len())
        };
        let cuts = |start: usize, end: usize| {
            (start + 1..end).filter(may_start).filter_map(|at| Some((at, cut(words, tokens, at)?)))
        };
        let clause_end = end_of(from);
        let mut ends = vec![(clause_end, 0.0)];
        if clause_end - from <= MAX_SPAN_TOKENS {
            ends.extend(cuts(from, clause_end));
        }
        // In "sizes 10 and 20, close the first", the 20 goes with what is before it.
        let is_a_lone_value = from > 0
            && tokens[from - 1].role().is_value()
            && tokens[from].joint == Some(Joint::And)
            && tokens[from..clause_end].iter().all(|token| token.role().is_value() || is_idle(token));
        let mut start = clause_end;
        for joined in (1..MAX_CLAUSES).filter(|_| !is_a_lone_value) {
            let may_join = |token: &Token| {
                matches!(token.joint, Some(Joint::Comma | Joint::Colon | Joint::And))
                    || token.joint == Some(Joint::Recalls) && token.is_chinese() && token.part.is_none()
            };
            // An answer's words, and those that are said twice over, stand elsewhere in the text.
            let is_next = |token: &Token| token.span.start >= tokens[start - 1].span.start || !may_start(&(start - 1));
            let is_next = |token: &Token| is_next(token) && token.part == tokens[from].part;
            if !tokens.get(start).is_some_and(|token| may_join(token) && is_next(token))
                || end_of(start) - from > MAX_SPAN_TOKENS
            {
                break;
            }
            let cost = JOIN * joined.min(3) as f32;
            ends.extend(cuts(start, end_of(start)).filter(|(_, cut)| *cut < 0.4).map(|(at, cut)| (at, cut + cost)));
            start = end_of(start);
            ends.push((start, cost));
        }
        ends.reverse();
        Self { tokens, from, clause_end, ends, last_cost: f32::MAX }
    }

    pub fn next(&mut self) -> Option<(usize, f32)> {
        self.ends.pop()
    }

    pub fn is_one_clause(&self, end: usize) -> bool {
        end <= self.clause_end
    }

    /// Drops the ends that the best reading up to `end` makes pointless.
    pub fn note(&mut self, end: usize, cost: f32, is_sure: bool) {
        if end == self.clause_end && cost < GOOD && is_sure {
            self.ends.retain(|(other, _)| *other > end);
        }
        if self.tokens.get(end).is_none_or(|token| token.joint.is_some()) {
            let has_verb = self.tokens[self.from..end].iter().any(|token| token.role() == Role::Verb);
            if end > self.clause_end && cost > self.last_cost + if has_verb { FOREIGN } else { 2.0 * FOREIGN } {
                self.ends.clear();
            }
            self.last_cost = cost;
        }
    }
}

/// The cost of starting something new at a token inside a clause, where that may be.
fn cut(words: &Vocabulary, tokens: &[Token], at: usize) -> Option<f32> {
    let (token, before) = (&tokens[at], &tokens[at - 1]);
    let foretells =
        |token: &Token| matches!(token.role(), Role::Check | Role::Modal | Role::Refused | Role::Gone | Role::Cannot);
    let leads_to_a_status = tokens[at..]
        .iter()
        .find(|next| !is_idle(next) && !next.meaning.is(crate::text::sense::READ))
        .is_some_and(|next| status_of(next).is_some() || foretells(next));
    match () {
        _ if foretells(before)
            || is_idle(before) && before.role() != Role::Again && before.joint.is_some()
            || matches!(before.role(), Role::Compare(_) | Role::Not | Role::Without | Role::Named) =>
        {
            None
        }
        // 取消退款 undoes a refund.
        _ if before.meaning.may_be(crate::text::sense::DELETE) && words.is_verb(token) && token.lead.is_none() => None,
        _ if foretells(token) || leads_to_a_status && !is_idle(before) => Some(0.2),
        _ if words.is_verb(token) || token.lead.is_some() || before.role().is_value() || token.role() == Role::Not => {
            Some(0.55)
        }
        _ => (token.article.is_some() || is_idle(before)).then_some(0.7),
    }
}
