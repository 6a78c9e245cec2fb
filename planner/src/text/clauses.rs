//! Cuts a sentence into clauses, in the order in which they happen.

use std::ops::Range;

use super::{Role, Token};

/// How a clause follows the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Joint {
    Then,
    Comma,
    And,
}

#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub tokens: Vec<Token>,
    /// With its fillers.
    pub span: Range<usize>,
    pub joint: Joint,
    /// "After X" may recall what an earlier clause did.
    pub recalls: bool,
}

impl Clause {
    pub fn has(&self, test: impl Fn(Role) -> bool) -> bool {
        self.tokens.iter().any(|token| test(token.role))
    }

    pub fn joined(&self, next: &Self) -> Self {
        Self {
            tokens: [self.tokens.as_slice(), &next.tokens].concat(),
            span: self.span.start..next.span.end,
            ..self.clone()
        }
    }
}

pub(crate) fn clauses(tokens: &[Token], sentence_length: usize) -> Vec<Clause> {
    let starting = |start: usize, joint, recalls| Clause { tokens: Vec::new(), span: start..start, joint, recalls };
    let (mut clauses, mut open) = (Vec::new(), starting(0, Joint::Then, false));
    // In "X after Y and Z", the place of X, before which Y and Z go.
    let mut postponed = None;
    let end = Token::new(String::new(), Role::Then, sentence_length..sentence_length, "");
    for token in tokens.iter().chain([&end]) {
        let at_start = open.tokens.is_empty();
        if token.role == Role::First && at_start {
            continue;
        }
        // "Before X, Y", "X once" and "X and Y after Z" stay in the clause, where no skill will account for them.
        let is_stray = match token.role {
            Role::Before => at_start,
            Role::After => !at_start && (open.joint == Joint::And || token.text.eq_ignore_ascii_case("once")),
            _ => false,
        };
        if !token.role.is_joint() || is_stray {
            open.tokens.push(Token { role: if is_stray { Role::Beyond } else { token.role }, ..token.clone() });
            continue;
        }
        let joint = match token.role {
            Role::And => Joint::And,
            Role::Comma => Joint::Comma,
            _ => Joint::Then,
        };
        let joint = if at_start && open.joint == Joint::Then { Joint::Then } else { joint };
        let mut closed = std::mem::replace(&mut open, starting(token.span.end, joint, token.role == Role::After));
        if !at_start {
            closed.span.end = token.span.start;
            closed.recalls |= token.role == Role::Afterwards;
            clauses.insert(postponed.unwrap_or(clauses.len()), closed);
            postponed = match token.role {
                Role::After => Some(postponed.unwrap_or(clauses.len() - 1)),
                Role::And => postponed.map(|place| place + 1),
                _ => None,
            };
        }
    }
    clauses
}
