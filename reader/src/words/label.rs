//! A name from the catalogue, and the search for it among the words of a clause.

use std::ops::Range;

use heck::ToSnakeCase;

use super::tokens::spelling;
use super::{Dictionary, Role, Token, Word};

/// The most tokens of one clause. Each has a bit in [`Words`].
pub(crate) const MOST_TOKENS: usize = 64;

/// Words that stand together in any order, such as "comment count" and "count of comments".
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Label {
    pub terms: Vec<Word>,
    /// The whole label typed as one word, such as `commentCount`.
    pub spelling: String,
}

impl Dictionary {
    /// The label for the name of a thing, a field or a value, in which "list" and "note" are no verbs.
    pub fn label(&self, text: &str) -> Label {
        let mut label = self.phrase(text);
        label
            .terms
            .iter_mut()
            .filter(|term| term.role.is_verb() && term.role != Role::LogIn)
            .for_each(|term| term.role = Role::Word);
        label
    }

    /// The words of an identifier or a short phrase. It keeps "from" and "to", which tell some inputs apart.
    pub fn phrase(&self, text: &str) -> Label {
        let spaced = if text.contains(' ') || !text.is_ascii() { text.to_owned() } else { text.to_snake_case() };
        let spaced = spaced.replace(['_', '.'], " ");
        let mut terms: Vec<_> = self.tokens(&spaced, 0..spaced.len()).into_iter().map(|token| token.word).collect();
        let is_idle = |term: &Word| {
            let role = term.role;
            role.is_glue() && !matches!(role, Role::From | Role::To)
                || matches!(role, Role::Already | Role::Is | Role::Has)
        };
        if !terms.iter().all(is_idle) {
            terms.retain(|term| !is_idle(term));
        }
        Label { terms, spelling: spelling(text) }
    }
}

/// The tokens of a clause while a rule gives each a place. A reading is exact when none is left and nothing was guessed.
#[derive(Clone)]
pub(crate) struct Words<'t> {
    pub tokens: &'t [Token],
    taken: u64,
    /// What the reading assumes beyond the grammar, for a person to confirm.
    pub guesses: Vec<String>,
}

impl<'t> Words<'t> {
    pub fn new(tokens: &'t [Token]) -> Self {
        Self { tokens: &tokens[..tokens.len().min(MOST_TOKENS)], taken: 0, guesses: Vec::new() }
    }

    /// The token at `at`, unless it has a place already.
    pub fn free(&self, at: usize) -> Option<&'t Token> {
        let token = self.tokens.get(at)?;
        (self.taken >> at & 1 == 0).then_some(token)
    }

    pub fn all_free(&self) -> impl Iterator<Item = (usize, &'t Token)> + use<'t> {
        let taken = self.taken;
        self.tokens.iter().enumerate().filter(move |(at, _)| taken >> at & 1 == 0)
    }

    pub fn role(&self, at: usize) -> Role {
        self.tokens.get(at).map_or(Role::End, Token::role)
    }

    pub fn role_before(&self, at: usize) -> Role {
        self.role(at.wrapping_sub(1))
    }

    /// The first position from `at` on whose token is taken or has none of these roles.
    pub fn skip(&self, at: usize, roles: &[Role]) -> usize {
        (at..).find(|at| self.free(*at).is_none_or(|token| !roles.contains(&token.role()))).unwrap_or(at)
    }

    pub fn position(&self, roles: &[Role]) -> Option<usize> {
        self.all_free().find(|(_, token)| roles.contains(&token.role())).map(|(at, _)| at)
    }

    pub fn has(&self, roles: &[Role]) -> bool {
        self.tokens.iter().any(|token| roles.contains(&token.role()))
    }

    pub fn take(&mut self, range: impl IntoIterator<Item = usize>) {
        range.into_iter().filter(|at| *at < MOST_TOKENS).for_each(|at| self.taken |= 1 << at);
    }

    pub fn take_one(&mut self, roles: &[Role]) -> Option<usize> {
        self.position(roles).inspect(|at| self.take([*at]))
    }

    pub fn take_all(&mut self, test: impl Fn(&Token) -> bool) {
        self.take(self.all_free().filter(|(_, token)| test(token)).map(|(at, _)| at));
    }

    /// A copy in which only these tokens can be free.
    pub fn only(&self, range: Range<usize>) -> Self {
        let mut part = Self { guesses: Vec::new(), ..self.clone() };
        part.take((0..self.tokens.len()).filter(|at| !range.contains(at)));
        part
    }

    /// Takes over what a copy from [`only`](Self::only) has placed.
    pub fn adopt(&mut self, part: &Self, range: Range<usize>) {
        self.take(range.filter(|at| part.free(*at).is_none()));
        self.guesses.extend(part.guesses.iter().cloned());
    }

    pub fn unplaced(&self) -> Vec<Range<usize>> {
        self.all_free().filter(|(_, token)| !token.role().is_glue()).map(|(_, token)| token.span.clone()).collect()
    }

    pub fn text(&self, range: Range<usize>) -> String {
        let tokens = &self.tokens[range];
        let gap = |at: usize| if at > 0 && tokens[at - 1].span.end < tokens[at].span.start { " " } else { "" };
        tokens.iter().enumerate().flat_map(|(at, token)| [gap(at), &token.text]).collect()
    }

    /// Records that the words in `range` are read in a way that the grammar does not fix.
    pub fn guess(&mut self, range: Range<usize>, meaning: impl std::fmt::Display) {
        self.guesses.push(format!("\"{}\" is taken as {meaning}", self.text(range)));
    }

    /// The free tokens from `start` on that say the whole label.
    pub fn label_at(&self, start: usize, label: &Label) -> Option<Range<usize>> {
        let first = self.free(start).filter(|token| !token.is_quoted)?;
        if first.spelling == label.spelling && !label.spelling.is_empty() {
            return Some(start..start + 1);
        }
        let (mut said, mut at) = (0_u64, start);
        while (said.count_ones() as usize) < label.terms.len() {
            let token = self.free(at).filter(|token| !token.is_quoted)?;
            let mut open = label.terms.iter().take(MOST_TOKENS).enumerate().filter(|(term, _)| said >> term & 1 == 0);
            match open.find(|(_, term)| term.is(&token.word)) {
                Some((term, _)) => said |= 1 << term,
                None if at > start
                    && (matches!(token.role(), Role::Of | Role::The)
                        || token.is_han() && token.role() == Role::With) => {}
                None => return None,
            }
            at += 1;
        }
        (at > start).then_some(start..at)
    }

    /// Every place at which one of the labels is said, the longest first.
    pub fn find_all<'l>(&self, labels: impl IntoIterator<Item = &'l Label>) -> Vec<Range<usize>> {
        let of = |label| self.all_free().filter_map(move |(at, _)| self.label_at(at, label));
        let mut found: Vec<_> = labels.into_iter().flat_map(of).collect();
        found.sort_by_key(|range| (std::cmp::Reverse(range.len()), range.start));
        found
    }

    pub fn find<'l>(&self, labels: impl IntoIterator<Item = &'l Label>) -> Option<Range<usize>> {
        self.find_all(labels).into_iter().next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_found_in_any_order_by_synonyms_and_as_one_word() {
        let dictionary = Dictionary::new(&[vec!["comment".into(), "remark".into()]]);
        let label = dictionary.label("comment_count");
        let found = |text: &str| Words::new(&dictionary.tokens(text, 0..text.len())).find([&label]);
        assert_eq!(found("the count of the comments"), Some(1..5));
        assert_eq!(
            [found("commentCount"), found("评论数"), found("remark count")],
            [Some(0..1), Some(0..2), Some(0..2)]
        );
        assert_eq!([found("comment and count"), found("\"comment count\"")], [None, None]);
    }
}
