//! Finds skills by loose words, and the skills that no words could find.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Name, Vocabulary};
use crate::words::{Role, Token, Word};

/// The stems of words that fit any skill.
const EMPTY_WORDS: [&str; 9] = ["handl", "process", "run", "execut", "action", "oper", "thing", "stuff", "misc"];

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lint {
    /// `vague` or `alike`.
    pub kind: &'static str,
    pub skills: Vec<String>,
    pub message: String,
}

impl Vocabulary<'_> {
    /// Whether one of the skill's names, or the noun of a thing that it takes, has this word.
    pub(crate) fn has_word(&self, id: usize, word: &Word) -> bool {
        self[id].names.iter().flat_map(|name| &name.terms).any(|term| term.is(word))
            || self[id].operands.iter().any(|operand| !operand.is_login && self.kinds[operand.kind].is_called(word))
    }

    /// The skills that share words with the tokens. A word counts for more the fewer skills have it.
    pub(crate) fn ranked(&self, tokens: &[Token]) -> Vec<usize> {
        let mut scores = vec![0.0_f64; self.skills.len()];
        for token in tokens.iter().filter(|token| !token.role().is_glue() && !token.is_quoted) {
            let is_its_name = |id: usize| {
                self[id].spec.name.replace('_', "").starts_with(&token.spelling) && token.role() == Role::Text
            };
            let sharers: Vec<_> = self.ids().filter(|id| self.has_word(*id, &token.word) || is_its_name(*id)).collect();
            sharers.iter().for_each(|id| scores[*id] += (self.skills.len() as f64 / sharers.len() as f64).ln_1p());
        }
        let mut ranked: Vec<_> = self.ids().filter(|id| scores[*id] > 0.0).collect();
        ranked.sort_by(|a, b| {
            scores[*b].total_cmp(&scores[*a]).then(self[*a].shortest_name().cmp(&self[*b].shortest_name()))
        });
        ranked
    }

    /// The names of the skills that the text may mean: the best for each clause in turn, then the second best, and so on.
    pub fn search(&self, text: &str) -> Vec<&str> {
        let tokens = self.tokens(text, 0..text.len());
        let clauses = tokens.split(|token| token.role().is_joint());
        let mut ranked: Vec<_> = clauses.flat_map(|clause| self.ranked(clause).into_iter().enumerate()).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let mut seen = std::collections::HashSet::new();
        ranked.into_iter().filter(|(_, id)| seen.insert(*id)).map(|(_, id)| self[id].name.as_str()).collect()
    }

    /// The skills that a sentence could not name, or could not tell from others.
    pub fn lint(&self) -> Vec<Lint> {
        let (mut lints, mut sharers) = (Vec::new(), BTreeMap::<_, Vec<String>>::new());
        let lint = |kind, skills, message: &str| Lint { kind, skills, message: message.into() };
        for skill in self.skills.iter().filter(|skill| !skill.spec.abilities.drives_pages) {
            let group = skill.spec.group.as_ref().map(|group| self.dictionary.phrase(group).terms);
            let names = || skill.names.iter().filter(|name| !name.is_derived && Some(&name.terms) != group.as_ref());
            let is_telling = |term: &Word| {
                matches!(term.role, Role::Word | Role::LogIn) && !EMPTY_WORDS.contains(&term.stem.as_str())
            };
            let says_something = skill.subject().is_some() || names().any(|name| name.terms.iter().any(is_telling));
            let is_undescribed =
                skill.spec.description.trim().is_empty() && self.dictionary.label(&skill.spec.name).terms.len() < 2;
            if !says_something || is_undescribed {
                let message =
                    "its name and description do not say what it does to what; describe it, or give it `phrases`";
                lints.push(lint("vague", vec![skill.name.clone()], message));
                continue;
            }
            // Skills that act on different things are told apart by those.
            let things: Vec<_> =
                skill.operands.iter().filter(|operand| operand.is_required).map(|operand| operand.kind).collect();
            let stems =
                |name: &Name| std::collections::BTreeSet::from_iter(name.terms.iter().map(|term| term.stem.clone()));
            for name in names().map(stems) {
                let same = sharers.entry((name, things.clone(), skill.list.is_some())).or_default();
                same.extend((!same.contains(&skill.name)).then(|| skill.name.clone()));
            }
        }
        let groups = std::collections::BTreeSet::from_iter(sharers.into_values().filter(|skills| skills.len() > 1));
        let message = "the same words name each of them; describe what differs, or hide the ones that tests do not use";
        lints.extend(groups.into_iter().map(|skills| lint("alike", skills, message)));
        lints
    }
}

#[cfg(test)]
mod tests {
    use crate::Vocabulary;
    use crate::testing::TRACKER;

    #[test]
    fn a_search_gives_the_best_skill_of_each_clause_first() {
        let words = Vocabulary::new(&TRACKER.validator().catalogue, &[vec!["archive".into(), "mothball".into()]]);
        assert_eq!(words.search("mothball something, 完成任务")[..2], ["archive_project", "complete_task"]);
    }
}
