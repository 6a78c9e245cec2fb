//! A few words from the catalogue, and where a clause says them.

use super::{Role, Token, is_han};

/// One bit for each token of a clause.
pub(crate) type Marks = u128;
pub(crate) const MAX_CLAUSE_TOKENS: usize = 127;

pub(crate) fn marks(tokens: &[Token], test: impl Fn(&Token) -> bool) -> Marks {
    (0..)
        .zip(tokens.iter().take(MAX_CLAUSE_TOKENS))
        .filter(|(_, token)| test(token))
        .fold(0, |marks, (at, _)| marks | 1 << at)
}

/// Runs that may come in any order: each one word, or Chinese characters that stand together.
#[derive(Clone, Debug)]
pub(crate) struct Label(Vec<Vec<String>>);

impl Label {
    /// Of the tokens that are not `left_out`; `None` when there are none.
    pub fn new(tokens: &[Token], left_out: Marks) -> Option<Self> {
        let mut runs: Vec<Vec<String>> = Vec::new();
        let mut open = false;
        for (at, token) in tokens.iter().take(MAX_CLAUSE_TOKENS).enumerate() {
            let kept = left_out >> at & 1 == 0 && !token.role.is_joint();
            let joins = kept && token.role == Role::Word && token.key.starts_with(is_han);
            match runs.last_mut().filter(|_| open && joins) {
                Some(run) => run.push(token.key.clone()),
                None if kept => runs.push(vec![token.key.to_lowercase()]),
                None => {}
            }
            open = joins;
        }
        (!runs.is_empty()).then_some(Self(runs))
    }

    /// Its words, and each two neighbouring Chinese characters.
    pub fn terms(&self) -> impl Iterator<Item = &[String]> {
        self.0
            .iter()
            .flat_map(|run| run.windows(if run[0].starts_with(is_han) && run[0].chars().count() == 1 { 2 } else { 1 }))
    }

    /// The tokens that say it, if the clause says all of it.
    fn whole(&self, tokens: &[Token]) -> Option<Marks> {
        self.0.iter().try_fold(0, |marks, run| Some(marks | Some(find(run, tokens)).filter(|found| *found != 0)?))
    }
}

/// The tokens that say any of `labels` in full.
pub(crate) fn whole_of(labels: &[Label], tokens: &[Token]) -> Marks {
    labels.iter().filter_map(|label| label.whole(tokens)).fold(0, |all, found| all | found)
}

/// The tokens that say some part of `labels`. A word that turns the meaning is never just a part.
pub(crate) fn parts_of(labels: &[Label], tokens: &[Token]) -> Marks {
    let plain = marks(tokens, |token| token.role == Role::Word || token.role.is_verb());
    labels.iter().flat_map(Label::terms).fold(0, |all, term| all | find(term, tokens)) & plain
}

fn find(run: &[String], tokens: &[Token]) -> Marks {
    let windows = tokens[..tokens.len().min(MAX_CLAUSE_TOKENS)].windows(run.len()).enumerate();
    let said =
        windows.filter(|(_, window)| window.iter().zip(run).all(|(token, key)| token.key.eq_ignore_ascii_case(key)));
    said.fold(0, |marks, (at, _)| marks | ((1 << run.len()) - 1) << at)
}
