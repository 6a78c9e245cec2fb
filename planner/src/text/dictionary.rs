//! What a word may mean: the lexicon, the glossary, the project's aliases and the catalogue's own words.

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use super::lexicon::{HINTS, LEXICON, MAY_NAME, OPPOSITES, PHRASES, Role};

const GLOSSARY: &str = include_str!("glossary.txt");
/// In English words or Chinese characters.
pub(super) const LONGEST_ENTRY: usize = 6;

/// A word or a sense, as it is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key(u64);

impl Key {
    /// FNV-1a, which can run at compile time.
    pub const fn of(text: &str) -> Self {
        let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while at < text.len() {
            hash = (hash ^ text.as_bytes()[at] as u64).wrapping_mul(0x100_0000_01b3);
            at += 1;
        }
        Self(hash)
    }
}

/// The senses that the rules name. A glossary line's sense is the stem of its first word.
pub(crate) mod sense {
    use super::Key;

    pub const CREATE: Key = Key::of("@create");
    pub const READ: Key = Key::of("@read");
    pub const LIST: Key = Key::of("@list");
    pub const UPDATE: Key = Key::of("@update");
    pub const DELETE: Key = Key::of("@delete");
    pub const LOG_IN: Key = Key::of("@login");
    /// Of a word that would be idle, had the catalogue not named a skill with it.
    pub const USUAL: Key = Key::of("@usual");
    pub const VERBS: [Key; 5] = [CREATE, READ, LIST, UPDATE, DELETE];

    pub const NAME: Key = Key::of("name");
    pub const TITLE: Key = Key::of("titl");
    pub const USERNAME: Key = Key::of("usernam");
    pub const CONTENT: Key = Key::of("content");
    pub const ID: Key = Key::of("id");
    pub const NUMBER: Key = Key::of("number");
    pub const CODE: Key = Key::of("code");
    pub const COUNT: Key = Key::of("count");
    pub const TOTAL: Key = Key::of("total");
    pub const LENGTH: Key = Key::of("length");
    pub const QUANTITY: Key = Key::of("quantiti");
    pub const STATUS: Key = Key::of("status");
    pub const TYPE: Key = Key::of("type");
    pub const EMAIL: Key = Key::of("email");
    pub const PHONE: Key = Key::of("phone");
    pub const URL: Key = Key::of("url");
    pub const IMAGE: Key = Key::of("imag");
    pub const FILE: Key = Key::of("file");
    pub const COLOR: Key = Key::of("color");
    pub const DATE: Key = Key::of("date");
    pub const PRICE: Key = Key::of("price");
    pub const AMOUNT: Key = Key::of("amount");
    pub const USER: Key = Key::of("user");
    pub const MEMBER: Key = Key::of("member");
}

#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    pub role: Role,
    pub key: Key,
    /// Shared with its synonyms and translations.
    pub senses: Vec<Key>,
    /// What it may mean in a sentence, and never in the catalogue.
    pub hints: Vec<Key>,
    /// The senses that it denies, as "unlock" and "public" do.
    pub denies: Vec<Key>,
}

impl Meaning {
    pub fn new(role: Role, key: &str) -> Self {
        Self { role, key: Key::of(key), senses: Vec::new(), hints: Vec::new(), denies: Vec::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        std::iter::once(self.key).chain(self.senses.iter().copied())
    }

    pub fn is(&self, sense: Key) -> bool {
        self.key == sense || self.senses.contains(&sense)
    }

    pub fn may_be(&self, sense: Key) -> bool {
        self.is(sense) || self.hints.contains(&sense)
    }
}

pub(crate) fn is_han(letter: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&letter)
}

pub(super) fn stem(word: &str) -> String {
    // The stemmer makes "ad" of these.
    if ["added", "adding"].contains(&word) {
        return "add".into();
    }
    if word.is_ascii() { Stemmer::create(Algorithm::English).stem(word).into_owned() } else { word.to_owned() }
}

/// An identifier without its case and its separators.
pub(super) fn squeezed(identifier: &str) -> String {
    identifier.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[derive(Default)]
pub(crate) struct Dictionary {
    /// By the stems of their words.
    stemmed: HashMap<String, Meaning>,
    /// The roles of words that count only as they are spelt: "normally" is not "normal".
    exact: HashMap<String, Role>,
    /// The catalogue's names, as they may be typed in one word.
    identifiers: HashSet<String>,
    abbreviations: HashMap<String, Vec<Key>>,
    /// The first words of English entries that have more.
    openers: HashSet<String>,
}

impl Dictionary {
    /// Each of `aliases` lists words of one meaning.
    pub fn new(aliases: &[Vec<String>]) -> Self {
        let mut dictionary = Self::default();
        for (role, sense, spellings) in LEXICON {
            for spelling in spellings.split('|') {
                if role.inflects() {
                    let meaning = dictionary.entry(spelling);
                    meaning.role = *role;
                    meaning.senses.extend(sense);
                } else {
                    dictionary.openers.extend(spelling.split_once(' ').map(|(first, _)| stem(first)));
                    dictionary.exact.insert(spelling.to_owned(), *role);
                }
            }
        }
        GLOSSARY.lines().filter(|line| !line.starts_with('#')).for_each(|line| dictionary.unite(line.split('|')));
        for word in PHRASES.iter().flat_map(|list| list.split('|')).filter(|word| word.starts_with(is_han)) {
            if !dictionary.exact.contains_key(word) {
                dictionary.entry(word);
            }
        }
        for (sense, spellings) in HINTS {
            spellings.split('|').for_each(|spelling| dictionary.entry(spelling).hints.push(*sense));
        }
        for (one, other) in OPPOSITES.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]) {
            let (sense, denied) = (Key::of(&stem(one)), Key::of(&stem(other)));
            dictionary.stemmed.values_mut().filter(|word| word.is(sense)).for_each(|word| word.denies.push(denied));
        }
        for words in aliases {
            dictionary.adopt(&words.iter().map(|word| word.to_lowercase()).collect::<Vec<_>>());
        }
        dictionary
    }

    fn entry(&mut self, spelling: &str) -> &mut Meaning {
        let key = spelling.split([' ', '-', '_']).map(stem).collect::<Vec<_>>().join(" ");
        self.openers.extend(key.split_once(' ').map(|(first, _)| first.to_owned()));
        self.stemmed.entry(key).or_insert_with_key(|key| Meaning::new(Role::Word, key))
    }

    fn unite<'w>(&mut self, words: impl Iterator<Item = &'w str> + Clone) {
        let Some(head) = words.clone().next() else { return };
        let sense = self.entry(head).key;
        // A credit card is a card.
        let is_a_noun = head.contains(' ') && head.split(' ').all(|part| !self.exact.contains_key(part));
        let parts: Vec<_> = head.split(' ').filter(|_| is_a_noun).map(|part| Key::of(&stem(part))).collect();
        for word in words {
            let meaning = self.entry(word);
            meaning.senses.push(sense);
            meaning.hints.extend(&parts);
        }
    }

    /// The project's words mean all that the first of them means, whatever the lexicon says of them.
    fn adopt(&mut self, words: &[String]) {
        let Some(head) = words.first().map(|head| self.entry(head).clone()) else { return };
        for word in &words[1..] {
            self.exact.remove(word);
            let meaning = self.entry(word);
            meaning.role = head.role;
            meaning.senses.extend(head.keys());
            meaning.hints.extend(&head.hints);
        }
    }

    pub fn learn_identifier(&mut self, identifier: &str) {
        self.identifiers.insert(squeezed(identifier));
        // "Check in" is one word, and not "check".
        let mut words = identifier.split('_');
        if let (Some(verb), Some(particle @ ("in" | "out" | "up" | "down" | "on" | "off"))) =
            (words.next(), words.next())
        {
            self.entry(&format!("{verb} {particle}"));
        }
    }

    /// "Return" and "report" are idle in most sentences, but not where they name a skill.
    pub fn learn_skill_name(&mut self, name: &str) {
        for word in name.split(['_', ' ']) {
            if matches!(self.exact.get(word), Some(Role::Vague | Role::Beyond | Role::Same | Role::Correct)) {
                self.exact.remove(word);
            }
        }
        for word in name
            .split(['_', ' '])
            .filter(|word| MAY_NAME.split('|').any(|usual| word.strip_suffix('s').unwrap_or(word) == usual))
            .map(stem)
        {
            let senses: Vec<_> = self.entry(&word).keys().collect();
            let is_it = |spelling: &&String| {
                stem(spelling) == word
                    || self.stemmed.get(*spelling).is_some_and(|known| known.keys().any(|key| senses.contains(&key)))
            };
            let idle: Vec<_> = self
                .exact
                .iter()
                .filter(|(_, role)| **role == Role::Soft)
                .map(|(spelling, _)| spelling)
                .filter(is_it)
                .cloned()
                .collect();
            for spelling in idle {
                self.exact.remove(&spelling);
                self.entry(&spelling).hints.push(sense::USUAL);
            }
        }
    }

    pub(super) fn is_identifier(&self, text: &str) -> bool {
        self.identifiers.contains(&squeezed(text))
    }

    /// Makes words of the Chinese in `text` that no longer word holds, so that a sentence is not cut inside them.
    pub fn learn_chinese(&mut self, text: &str) {
        const NEVER_INSIDE: &str = "的了用把将给和或与及已未待按";
        for run in text.split(|letter| !is_han(letter) || NEVER_INSIDE.contains(letter)) {
            let letters: Vec<_> = run.chars().map(String::from).collect();
            let (mut at, mut from) = (0, 0);
            while from < letters.len() {
                let length = self.longest(&letters[at..]).map_or(1, |(length, _)| length);
                if length > 1 {
                    self.abbreviate(&letters[at..at + length]);
                }
                if length > 1 || at == letters.len() {
                    self.learn_word(&letters[from..at]);
                    from = at + length;
                }
                at = (at + length).min(letters.len());
            }
        }
    }

    /// In speech, a word's first or last character may stand for it.
    fn abbreviate(&mut self, letters: &[String]) {
        let Some(word) =
            self.stemmed.get(&letters.concat()).filter(|word| word.role == Role::Word).map(|word| word.key)
        else {
            return;
        };
        for letter in [&letters[0], &letters[letters.len() - 1]] {
            self.abbreviations.entry(letter.clone()).or_default().push(word);
        }
    }

    /// Whether some word of the catalogue starts or ends with the character.
    pub(super) fn is_an_abbreviation(&self, letter: &str) -> bool {
        self.abbreviations.contains_key(letter)
    }

    pub(super) fn abbreviated_by(&self, letter: &str) -> &[Key] {
        self.abbreviations.get(letter).map_or(&[], Vec::as_slice)
    }

    fn learn_word(&mut self, letters: &[String]) {
        if letters.len() > 1 {
            let word = self.entry(&letters.concat()).key;
            letters.windows(2).for_each(|pair| self.entry(&pair.concat()).senses.push(word));
        }
    }

    /// The longest entry that `words`, in lower case, start with.
    pub(super) fn longest(&self, words: &[String]) -> Option<(usize, Meaning)> {
        let (mut spelt, mut stems, mut found) = (String::new(), String::new(), None);
        let gap = if words.first()?.starts_with(is_han) { "" } else { " " };
        for (at, word) in words.iter().take(if gap.is_empty() { LONGEST_ENTRY } else { 3 }).enumerate() {
            spelt.extend([if at > 0 { gap } else { "" }, word]);
            stems.extend([if at > 0 { gap } else { "" }, &stem(word)]);
            let (role, known) = (self.exact.get(&spelt), self.stemmed.get(&stems));
            if role.is_some() || known.is_some() {
                let meaning = known.cloned().unwrap_or_else(|| Meaning::new(Role::Word, &stems));
                found = Some((at + 1, Meaning { role: role.copied().unwrap_or(meaning.role), ..meaning }));
            }
            if at == 0 && !gap.is_empty() && !self.openers.contains(&stems) {
                break;
            }
        }
        found
    }

    /// As `longest`, and a word that is in no list means itself.
    pub(super) fn next_word(&self, words: &[String]) -> (usize, Meaning) {
        let (length, mut meaning) =
            self.longest(words).unwrap_or_else(|| (1, Meaning::new(Role::Word, &stem(&words[0]))));
        if let Some(base) = words[0].strip_prefix("un").filter(|base| base.len() > 3).map(stem) {
            meaning.denies.extend(self.stemmed.get(&base).map_or(vec![Key::of(&base)], |base| base.keys().collect()));
        }
        (length, meaning)
    }
}
