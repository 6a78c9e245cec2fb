//! Picks the few skills and saved plans that a model is shown.

use std::collections::HashSet;

use skillflow_registry::SkillSpec;

use crate::Example;
use crate::text::Label;
use crate::vocabulary::Vocabulary;

const SKILLS: usize = 15;
const PRODUCERS_PER_INPUT: usize = 4;
const EXAMPLES: usize = 3;

type Terms = HashSet<Vec<String>>;

fn terms(vocabulary: &Vocabulary, text: &str) -> Terms {
    let tokens = vocabulary.tokenizer.tokens(text);
    let labels = tokens.split(|token| token.role.is_joint()).filter_map(|clause| Label::new(clause, 0));
    labels.flat_map(|label| label.terms().map(<[String]>::to_vec).collect::<Vec<_>>()).collect()
}

/// The positions of `documents`, best first. Rare terms count most, and long documents are discounted.
fn ranked(query: &Terms, documents: &[Terms]) -> Vec<(usize, f64)> {
    let mut query: Vec<_> = query.iter().collect();
    query.sort();
    let rarity = |term: &Vec<String>| {
        (1.0 + documents.len() as f64 / documents.iter().filter(|one| one.contains(term)).count() as f64).ln()
    };
    let weights: Vec<_> = query.into_iter().map(|term| (term, rarity(term))).collect();
    let score = |document: &Terms| {
        let shared: f64 = weights.iter().filter(|(term, _)| document.contains(*term)).map(|(_, weight)| weight).sum();
        shared / (10.0 + document.len() as f64).ln()
    };
    let mut scored: Vec<_> = documents.iter().map(score).enumerate().collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    scored
}

/// The skills that the sentence may mean and the producers of their inputs, in the catalogue's order.
pub(crate) fn skills<'a>(vocabulary: &Vocabulary<'a>, sentence: &str) -> Vec<&'a SkillSpec> {
    let documents: Vec<Terms> = vocabulary
        .skills
        .iter()
        .map(|skill| skill.labels().flat_map(Label::terms).map(<[String]>::to_vec).collect())
        .collect();
    let order: Vec<_> = ranked(&terms(vocabulary, sentence), &documents).into_iter().map(|(at, _)| at).collect();
    let mut chosen: Vec<_> = order.iter().copied().take(SKILLS).collect();
    let inputs: Vec<_> = chosen.iter().flat_map(|&at| vocabulary.skills[at].spec.inputs()).collect();
    for entity in inputs.iter().filter_map(|input| input.shape.entity()) {
        chosen
            .extend(order.iter().filter(|&&at| vocabulary.skills[at].spec.produces(entity)).take(PRODUCERS_PER_INPUT));
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen.into_iter().map(|at| vocabulary.skills[at].spec).collect()
}

pub(crate) fn examples<'e>(vocabulary: &Vocabulary, sentence: &str, saved: &'e [Example]) -> Vec<&'e Example> {
    let documents: Vec<_> = saved.iter().map(|example| terms(vocabulary, &example.intent)).collect();
    let similar = ranked(&terms(vocabulary, sentence), &documents).into_iter().filter(|(_, score)| *score > 0.0);
    similar.take(EXAMPLES).map(|(at, _)| &saved[at]).collect()
}
