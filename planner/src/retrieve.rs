//! Finds the skills that some words may mean.

use skillflow_registry::SkillSpec;

use crate::read::shortlist;
use crate::text::{MAX_SPAN_TOKENS, Token, marks};
use crate::vocabulary::{SkillId, Vocabulary};

const SKILLS: usize = 15;

/// The skills that share words with a request, taking the best for each clause in turn.
pub(crate) fn for_request<'a>(words: &Vocabulary<'a>, request: &str) -> Vec<&'a SkillSpec> {
    let tokens = words.tokens(request, 0..request.len());
    let clauses = tokens.split(|token| token.role().is_joint()).flat_map(|clause| clause.chunks(MAX_SPAN_TOKENS));
    let mut ranked: Vec<_> = clauses.flat_map(|clause| words.ranked(clause).into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, (skill, _))| words[skill].spec).collect()
}

pub(crate) fn for_clause(words: &Vocabulary, tokens: &[Token]) -> Vec<SkillId> {
    let clause = &tokens[..tokens.len().min(MAX_SPAN_TOKENS)];
    shortlist(words, clause, marks(clause, |_| true), SKILLS)
}
