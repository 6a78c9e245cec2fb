//! Picks the few skills and saved plans that a model is shown.

use std::collections::HashSet;

use crate::Example;
use crate::read::shortlist;
use crate::sketch::Sketch;
use crate::text::{Key, MAX_SPAN_TOKENS, Role, Token, marks};
use crate::vocabulary::{SkillId, Vocabulary};

const SKILLS: usize = 15;
/// With those that make, show and edit the things concerned.
const MOST_SKILLS: usize = 26;
const EXAMPLES: usize = 3;

/// The likeliest first: those of the built-in reader's `draft`, the best for each clause, and those of their things.
pub(crate) fn skills(words: &Vocabulary, tokens: &[Token], draft: &Sketch) -> Vec<SkillId> {
    let clauses = tokens.chunk_by(|_, next| next.joint.is_none());
    let lists: Vec<_> = clauses.map(|clause| for_clause(words, clause)).collect();
    let by_rank = (0..SKILLS).flat_map(|rank| lists.iter().filter_map(move |list| list.get(rank).copied()));
    let mut seen = HashSet::new();
    let mut chosen: Vec<_> = draft
        .steps
        .iter()
        .map(|step| step.skill)
        .chain(by_rank)
        .filter(|skill| seen.insert(*skill))
        .take(SKILLS)
        .collect();

    let things: Vec<_> = chosen
        .iter()
        .flat_map(|skill| {
            words[*skill].makes.iter().copied().chain(words[*skill].takes.iter().map(|operand| operand.thing))
        })
        .collect();
    let of_things = things.iter().map(|thing| &words[*thing]).flat_map(|thing| {
        thing
            .makers
            .iter()
            .take(4)
            .chain(thing.readers.first())
            .chain(thing.editors.first())
            .chain(thing.removers.first())
    });
    // A small catalogue is shown whole, as free wording shares no words with it.
    let rest = words.skills().filter(|_| words.skills().nth(MOST_SKILLS).is_none());
    chosen.extend(of_things.copied().chain(rest).filter(|skill| seen.insert(*skill)));
    chosen.truncate(MOST_SKILLS);
    chosen
}

pub(crate) fn for_clause(words: &Vocabulary, tokens: &[Token]) -> Vec<SkillId> {
    let clause = &tokens[..tokens.len().min(MAX_SPAN_TOKENS)];
    shortlist(words, clause, marks(clause, |_| true), SKILLS)
}

/// Those that share the most words with the sentence.
pub(crate) fn examples<'e>(words: &Vocabulary, tokens: &[Token], saved: &'e [Example]) -> Vec<&'e Example> {
    let keys = |tokens: &[Token]| -> HashSet<Key> {
        tokens
            .iter()
            .filter(|token| token.is_known && matches!(token.role(), Role::Word | Role::Verb))
            .map(|token| token.meaning.senses.first().copied().unwrap_or(token.meaning.key))
            .collect()
    };
    let asked = keys(tokens);
    let likeness = |example: &'e Example| {
        let own = keys(&words.tokens(&example.intent, 0..example.intent.len()));
        (example, asked.intersection(&own).count() as f32 / asked.union(&own).count().max(1) as f32)
    };
    let mut scored: Vec<_> = saved
        .iter()
        .filter(|example| example.intent.chars().count() <= crate::SENTENCE_CHARS)
        .map(likeness)
        .filter(|(_, likeness)| *likeness > 0.0)
        .collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    scored.into_iter().take(EXAMPLES).map(|(example, _)| example).collect()
}
