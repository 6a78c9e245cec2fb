//! Whether some words name a page or a control, in either language and by any synonym.

use crate::text::{Role, Token};
use crate::vocabulary::Vocabulary;

const INFLECTED: f32 = 0.05;
/// A name that is said in part costs this, and a little for each word left out.
pub(super) const PARTIAL: f32 = 0.5;
/// Two readings nearer than this are a question.
pub(super) const TIE: f32 = 0.04;
const FILLERS: &str = "s|its|own|now|current|corresponding|next|beside|row|item|card|there|here|的|该|此|其|个|上|中|里|内|下|旁|边|行|项|件|各|了";

/// The words of a phrase that no name has taken yet.
#[derive(Clone)]
pub(super) struct Phrase(Vec<Token>);

impl Phrase {
    pub fn new(words: &Vocabulary, text: &str) -> Self {
        let spaced = text.replace("'s ", " ").replace("’s ", " ").replace(['_', '…'], " ");
        let mut tokens = words.tokens(&spaced, 0..spaced.len());
        tokens.retain(|token| {
            !token.role().is_glue() && !token.role().is_joint() && token.text.contains(char::is_alphanumeric)
        });
        Self(tokens)
    }

    /// Whether nothing is left that could change the meaning.
    pub fn is_spent(&self) -> bool {
        self.0.iter().all(|token| {
            token.role() == Role::Soft && !token.is_one_of("only|out|up|all|back|more|any|some")
                || token.is_one_of(FILLERS)
        })
    }

    /// The cost, and what is left. With `may_be_partial`, one word of the name will do.
    pub fn take(&self, name: &Self, may_be_partial: bool) -> Option<(f32, Self)> {
        let (mut left, mut cost, mut missed) = (self.clone(), 0.0, 0);
        for term in &name.0 {
            let said = |token: &Token| match token.text.to_lowercase() == term.text.to_lowercase() {
                true => Some(0.0),
                // What an English word only hints at is another control: Reopen is not Open. A Chinese noun has no number.
                false => term
                    .meaning
                    .said_by(token)
                    .filter(|_| token.is_chinese() || token.meaning.keys().any(|key| term.meaning.is(key)))
                    .map(|loosely| {
                        loosely + INFLECTED * if token.is_chinese() && term.is_plural() { 2.0 } else { 1.0 }
                    }),
            };
            let closest = left
                .0
                .iter()
                .enumerate()
                .filter_map(|(at, token)| Some((at, said(token)?)))
                .min_by(|one, other| one.1.total_cmp(&other.1));
            match closest {
                Some((at, loosely)) => {
                    left.0.remove(at);
                    cost += loosely;
                }
                None => missed += 1,
            }
        }
        match missed {
            _ if missed == name.0.len() => None,
            0 => Some((cost, left)),
            _ => may_be_partial.then_some((cost + PARTIAL + 0.05 * missed.min(4) as f32, left)),
        }
    }

    /// Without the words of `other`, as far as it has them.
    pub fn less(&self, other: &Self) -> Self {
        self.take(other, true).map_or_else(|| self.clone(), |(_, left)| left)
    }

    pub fn starts_like(&self, name: &Self) -> bool {
        name.0.first().is_some_and(|first| self.take(&Self(vec![first.clone()]), false).is_some())
    }

    /// Takes out a count, as in "two pens".
    pub fn take_count(&mut self) -> Option<String> {
        let at = self.0.iter().position(|token| token.role().is_number())?;
        Some(self.0.remove(at).text)
    }

    pub fn drop(&mut self, test: impl Fn(&Token) -> bool) {
        self.0.retain(|token| !test(token));
    }

    pub fn has(&self, test: impl Fn(&Token) -> bool) -> bool {
        self.0.iter().any(test)
    }
}

/// The cheapest, and those that tie with it.
pub(super) fn best<T>(mut scored: Vec<(f32, T)>) -> Vec<T> {
    scored.sort_by(|one, other| one.0.total_cmp(&other.0));
    let least = scored.first().map_or(0.0, |(cost, _)| *cost);
    scored.into_iter().take_while(|(cost, _)| *cost < least + TIE).map(|(_, one)| one).collect()
}
