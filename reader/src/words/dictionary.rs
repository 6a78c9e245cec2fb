//! Looks up words and phrases in the grammar, the glossary and the project's aliases.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::{Role, is_han};

/// The most words or Chinese characters of one phrase.
const LONGEST: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    pub stem: String,
    /// The lines of the glossary and of the aliases that have it.
    pub senses: Vec<usize>,
    pub role: Role,
    /// What the role stands for, such as 2 for "second".
    pub number: i64,
    /// Whether it only stands for this word by a loose sense of the glossary.
    pub is_loose: bool,
}

impl Word {
    /// Whether the two are one word or synonyms.
    pub fn is(&self, other: &Self) -> bool {
        self.stem == other.stem
            || self.role == other.role && self.role.is_verb()
            || self.senses.iter().any(|sense| other.senses.contains(sense))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Dictionary {
    roles: HashMap<String, (Role, i64)>,
    verbs: HashMap<String, Role>,
    senses: HashMap<String, Vec<usize>>,
    lines: usize,
    /// For a word with loose senses, the words that it may stand for.
    loose: HashMap<String, Vec<&'static str>>,
    /// The stems and the senses that the catalogue uses, once it has been read.
    pub in_use: Option<(HashSet<String>, HashSet<usize>)>,
}

static BUILT_IN: LazyLock<Dictionary> = LazyLock::new(|| {
    let lines = |text: &'static str| text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut dictionary = Dictionary::default();
    for (head, spellings) in lines(include_str!("grammar.txt")).filter_map(|line| line.split_once(": ")) {
        let (name, number) = head.split_once(' ').unwrap_or((head, "0"));
        let role: Role = serde_json::from_value(name.into()).expect("grammar.txt names only roles");
        for pieces in spellings.split('|').map(pieces) {
            dictionary.roles.insert(pieces.join(" "), (role, number.parse().expect("a number follows the role")));
            dictionary.verbs.extend((role.is_verb() || role == Role::Opens).then(|| (stems(&pieces).join(" "), role)));
        }
    }
    for line in lines(include_str!("glossary.txt")) {
        match line.strip_prefix('~').and_then(|line| line.split_once('|')) {
            Some((meant, others)) => others
                .split('|')
                .for_each(|other| dictionary.loose.entry(stems(&pieces(other)).join(" ")).or_default().push(meant)),
            None => dictionary.add_synonyms(line.split('|')),
        }
    }
    dictionary
});

/// The words of a phrase in lower case. Each Chinese character is a piece of its own.
fn pieces(phrase: &str) -> Vec<String> {
    let spaced: String = phrase.chars().map(|one| if is_han(one) { format!(" {one} ") } else { one.into() }).collect();
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// "Refunded" is a form of "refund", and "refundable" is another word.
pub(super) fn stems(pieces: &[String]) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let stem = |piece: &String| piece.split('-').map(|word| stemmer.stem(word)).collect::<Vec<_>>().join(" ");
    pieces
        .iter()
        .map(
            |piece| {
                if piece.len() > 2 && piece.is_ascii() && !piece.ends_with("able") {
                    stem(piece)
                } else {
                    piece.clone()
                }
            },
        )
        .collect()
}

impl Dictionary {
    pub fn new(aliases: &[Vec<String>]) -> Self {
        let mut dictionary = BUILT_IN.clone();
        aliases.iter().for_each(|line| dictionary.add_synonyms(line.iter().map(String::as_str)));
        dictionary
    }

    fn add_synonyms<'s>(&mut self, spellings: impl Iterator<Item = &'s str>) {
        spellings.for_each(|one| self.senses.entry(stems(&pieces(one)).join(" ")).or_default().push(self.lines));
        self.lines += 1;
    }

    fn word(&self, pieces: &[String], stems: &[String]) -> Word {
        let (spelt, stem) = (pieces.join(" "), stems.join(" "));
        let verb = || Some((*self.verbs.get(&stem)?, 0));
        let (role, number) = self.roles.get(&spelt).copied().or_else(verb).unwrap_or_default();
        Word { senses: self.senses.get(&stem).cloned().unwrap_or_default(), stem, role, number, is_loose: false }
    }

    pub fn is_in_use(&self, word: &Word) -> bool {
        self.in_use.as_ref().is_none_or(|(stems, senses)| {
            stems.contains(&word.stem) || word.senses.iter().any(|own| senses.contains(own))
        })
    }

    /// The longest word that `pieces` start with, and how many of them it takes. "Credit card" is one word only where
    /// the catalogue has that sense, and a loose sense counts only for a word that the catalogue lacks.
    pub(super) fn leading(&self, pieces: &[String], stems: &[String]) -> (usize, Word) {
        let loosely = |word: &Word| {
            let meant = self.loose.get(&word.stem)?;
            if self.is_in_use(word) || word.role != Role::Word {
                return None;
            }
            let meant = meant.iter().map(|own| [(*own).to_owned()]).map(|own| self.word(&own, &self::stems(&own)));
            meant
                .filter(|own| own.role.is_verb() || self.is_in_use(own))
                .min_by_key(|own| own.role.is_verb())
                .map(|own| Word { is_loose: true, ..own })
        };
        let of_length = |length: usize| {
            let word = self.word(&pieces[..length], &stems[..length]);
            let is_a_phrase =
                word.role != Role::Word || !word.senses.is_empty() && (!word.stem.is_ascii() || self.is_in_use(&word));
            Some((length, loosely(&word).or((length == 1 || is_a_phrase).then_some(word))?))
        };
        (1..=pieces.len().min(LONGEST)).rev().find_map(of_length).unwrap_or_default()
    }
}
