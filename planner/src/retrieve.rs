//! Finds the skills that some words may mean.

use crate::read::shortlist;
use crate::text::{MAX_SPAN_TOKENS, Token, marks};
use crate::vocabulary::{SkillId, Vocabulary};

const SKILLS: usize = 15;

pub(crate) fn for_clause(words: &Vocabulary, tokens: &[Token]) -> Vec<SkillId> {
    let clause = &tokens[..tokens.len().min(MAX_SPAN_TOKENS)];
    shortlist(words, clause, marks(clause, |_| true), SKILLS)
}
