//! How well some words name a skill.

use crate::text::{Marks, Role, Said, Token, marks, positions, sense};
use crate::vocabulary::{Name, SkillId, SkillWords, Vocabulary};

const SHORTLIST: usize = 80;
/// A term that costs this much to leave unsaid tells the skill from others.
const TELLING: f32 = 0.25;
const PHRASE: f32 = 0.15;

#[derive(Clone, Copy, Default)]
pub(super) struct NameFit {
    /// Its cost includes that of the terms left unsaid.
    pub said: Said,
    /// The tokens that tell this skill from others; a thing that it acts on does not.
    pub telling: Marks,
    /// The token that says its verb.
    pub head: Marks,
    /// The dearest term that is not said.
    pub gap: f32,
    /// Whether a term that is neither its verb nor a thing that it acts on is not said.
    pub lacks_a_noun: bool,
}

fn fit(name: &Name, tokens: &[Token], free: Marks) -> NameFit {
    let mut fit = NameFit::default();
    for (term, unsaid) in name.label.terms.iter().zip(&name.unsaid) {
        let is_head = name.head().is_some_and(|head| std::ptr::eq(head, term));
        // "The order" is no verb, and a "new" that is not first belongs to what follows it.
        let head_clause = positions(fit.head).next().map(|at| tokens[at].clause);
        let unfit = |token: &Token| {
            token.role() == Role::Literal
                || token.takes_object && !is_head && *unsaid < TELLING && token.role() == Role::Word
                || token.role() == Role::Verb && head_clause.is_some_and(|clause| clause != token.clause)
                || is_head
                    && token.article == Some(crate::text::Article::The)
                    && token.role() == Role::Word
                    && name.label.terms.len() == 1
                    && (token.is_thing
                        || !tokens[0].takes_object
                        || tokens[0].role() == Role::Verb
                        || tokens[0].role() == Role::Check)
        };
        // In "a newly added book", nothing is added.
        let describes = (marks(tokens, |token| token.role() == Role::New) << 1)
            & marks(tokens, |token| token.role() == Role::Verb && token.text.ends_with("ed"));
        let free = free & !fit.said.marks & !marks(tokens, unfit) & !describes;
        let stated = term.find(tokens, free & !marks(tokens, |token| token.role() == Role::New));
        match stated.or(term
            .find(tokens, free & (1 << tokens.iter().take_while(|token| token.role() == Role::Soft).count().min(59))))
        {
            Some((at, cost)) => {
                fit.said = Said { marks: fit.said.marks | 1 << at, cost: fit.said.cost + cost };
                fit.said.cost -= if term.role == Role::Soft && cost == 0.0 { 0.2 } else { 0.0 };
                fit.telling |= Marks::from(*unsaid >= TELLING) << at;
                fit.head |= Marks::from(is_head) << at;
            }
            // "notes.txt" says "file", and is still a value.
            None if tokens.iter().any(|token| {
                token.role() == Role::Literal && token.meaning.hints.iter().any(|hint| term.is(*hint))
            }) =>
            {
                fit.said.cost += 0.1
            }
            None => {
                (fit.said.cost, fit.gap) = (fit.said.cost + unsaid, fit.gap.max(*unsaid));
                fit.lacks_a_noun |= *unsaid > 0.35 && !is_head;
            }
        }
    }
    if name.is_phrase && fit.gap == 0.0 {
        fit.said.cost -= PHRASE;
    }
    fit
}

/// By the name that the `free` tokens say best.
pub(super) fn name_fit(skill: &SkillWords, tokens: &[Token], free: Marks) -> NameFit {
    let worth = |fit: &NameFit| {
        fit.said.cost - 0.3 * fit.said.marks.count_ones() as f32 + if fit.said.marks == 0 { 0.5 } else { 0.0 }
    };
    let fits = skill.names.iter().map(|name| fit(name, tokens, free));
    fits.min_by(|left, right| worth(left).total_cmp(&worth(right))).unwrap_or_default()
}

/// The `count` skills that the `free` tokens are likeliest to mean, whatever came before them.
pub(crate) fn shortlist(words: &Vocabulary, tokens: &[Token], free: Marks, count: usize) -> Vec<SkillId> {
    let score = |(id, shared): (SkillId, Marks)| {
        let skill = &words[id];
        let fit = name_fit(skill, tokens, free);
        let things = skill.takes.iter().flat_map(|operand| &words[operand.thing].labels);
        let mentioned = things.fold(0, |all, label| all | label.parts(tokens));
        let gain = |marks: Marks| positions(marks & free).map(|at| super::costs::unexplained(&tokens[at])).sum::<f32>();
        let in_fields = shared
            & !fit.said.marks
            & !mentioned
            & !marks(tokens, |token| sense::VERBS.iter().any(|verb| token.meaning.is(*verb)));
        (
            id,
            fit.said.cost + 0.1 * skill.takes.len() as f32
                - gain(fit.said.marks)
                - 0.9 * gain(mentioned & !fit.said.marks)
                - 0.6 * gain(in_fields),
        )
    };
    let mut scored: Vec<_> = words.ranked(tokens).into_iter().take(SHORTLIST).map(score).collect();
    scored.sort_by(|left, right| left.1.total_cmp(&right.1));
    scored.into_iter().take(count).map(|(id, _)| id).collect()
}

/// Whether the tokens say all that tells the skill from others.
pub(crate) fn names_skill(skill: &SkillWords, tokens: &[Token]) -> bool {
    let fit = name_fit(skill, tokens, marks(tokens, |_| true));
    fit.telling != 0 && fit.gap <= 1.0
}
