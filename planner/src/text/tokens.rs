//! Cuts text into tokens. Chinese has no spaces, so there each character is a token, unless the lexicon joins some.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};

use super::lexicon::{LEXICON, NUMERALS, Role, chinese_numeral};

const LONGEST_ENTRY: usize = 4;

static ATOM: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?<line> \n )
      | (?<quoted> "[^"]*" | “[^”]*” | 「[^」]*」 | ‘[^’]*’ | '[^']*' | `[^`]*` )
      | (?<count> [0-9]+ | [零一二两三四五六七八九十百千]+ ) \s* [件个份台本张条只瓶双套]
      | [x×] (?<times> [0-9]+ ) (?-u:\b)
      | -> | => | [<>!=]=
      | (?<chunk> (?:[\p{Latin}0-9\#]|\$[A-Za-z_]|-[0-9]) (?:[\p{Latin}’[!-~&&[^,;:=<>"()]]]* [\p{Latin}0-9])? )
      | \S"#;
    Regex::new(pattern).expect("a valid pattern")
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^-?[0-9]+(\.[0-9]+)?$").expect("a valid pattern"));

/// The keys of each spelling's atoms, to its role and key.
static ENTRIES: LazyLock<HashMap<Vec<String>, (Role, String)>> = LazyLock::new(|| {
    let mut entries = HashMap::new();
    for (role, key, spellings) in LEXICON {
        for spelling in spellings.split('|') {
            let atoms: Vec<_> = atoms(spelling).into_iter().map(|atom| atom.key).collect();
            let key = if key.is_empty() { atoms.concat() } else { stem(key) };
            entries.insert(atoms, (*role, key));
        }
    }
    entries
});

#[derive(Clone, Debug)]
pub(crate) struct Token {
    /// What is compared: a stem, a character, or a value as it is written.
    pub key: String,
    pub role: Role,
    pub span: Range<usize>,
    /// The word as it is written.
    pub text: String,
    /// Whether a filler stands before it, as in "for 200".
    pub detached: bool,
    /// Whether those fillers start with "as", as in "X as the name".
    pub after_as: bool,
}

impl Token {
    pub fn new(key: String, role: Role, span: Range<usize>, text: &str) -> Self {
        Self { key, role, span, text: text.to_owned(), detached: false, after_as: false }
    }

    /// Whether an English noun is written as more than one.
    pub fn is_plural(&self) -> bool {
        let text = self.text.to_lowercase();
        text.strip_suffix('s')
            .is_some_and(|singular| !singular.ends_with(['s', 'u', '\'', '’']) && stem(singular) == self.key)
    }
    /// Such as `WELCOME`: a value, where the catalogue does not know the word.
    pub fn is_capitals(&self) -> bool {
        self.text.len() > 1 && self.text.bytes().all(|letter| letter.is_ascii_uppercase())
    }
}

pub(crate) fn is_han(letter: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&letter)
}

#[derive(Default)]
pub(crate) struct Tokenizer {
    /// Neighbouring characters in the catalogue's own words, which a conjunction or a negation must not cut.
    pairs: HashSet<(char, char)>,
}

impl Tokenizer {
    pub fn learn(&mut self, text: &str) {
        self.pairs
            .extend(text.chars().zip(text.chars().skip(1)).filter(|(left, right)| is_han(*left) && is_han(*right)));
    }

    /// Fillers are left out.
    pub fn tokens(&self, text: &str) -> Vec<Token> {
        let atoms = atoms(text);
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < atoms.len() {
            let words = atoms[at..].iter().take(LONGEST_ENTRY).take_while(|atom| atom.role == Role::Word);
            let keys: Vec<_> = words.map(|atom| atom.key.clone()).collect();
            let entry = (1..=keys.len()).rev().find_map(|length| Some((length, ENTRIES.get(&keys[..length])?)));
            match entry.filter(|(length, (role, _))| *length > 1 || !self.is_inside_a_word(text, &atoms[at], *role)) {
                Some((length, (role, key))) => {
                    let span = atoms[at].span.start..atoms[at + length - 1].span.end;
                    tokens.push(Token::new(key.clone(), *role, span.clone(), &text[span]));
                    at += length;
                }
                None => {
                    tokens.push(atoms[at].clone());
                    at += 1;
                }
            }
        }
        without_fillers(numbering_as_joints(tokens, text), text)
    }

    fn is_inside_a_word(&self, text: &str, atom: &Token, role: Role) -> bool {
        let cuts = role.is_joint() || matches!(role, Role::Not | Role::Beyond | Role::Compare(_));
        let (before, own) = (text[..atom.span.start].chars().next_back(), atom.text.chars().next());
        let pairs = [before.zip(own), own.zip(text[atom.span.end..].chars().next())];
        cuts && pairs.iter().flatten().any(|pair| self.pairs.contains(pair))
    }
}

/// In "1. do this 2. do that" the numbers only count the steps.
fn numbering_as_joints(mut tokens: Vec<Token>, text: &str) -> Vec<Token> {
    let is_marker =
        |token: &Token| token.role == Role::Number && text[token.span.end..].starts_with(['.', ')', '）', '、']);
    for number in 1.. {
        let markers: Vec<_> =
            (0..tokens.len()).filter(|&at| is_marker(&tokens[at]) && tokens[at].key == number.to_string()).collect();
        match markers[..] {
            [0, ..] => tokens[0].role = Role::Then,
            [only] if number > 1 => tokens[only].role = Role::Then,
            _ => break,
        }
    }
    tokens
}

/// Between Chinese characters a space is no filler: it does a comma's work.
fn without_fillers(tokens: Vec<Token>, text: &str) -> Vec<Token> {
    let (mut kept, mut fillers) = (Vec::new(), Vec::new());
    for token in tokens {
        let before = &text[..token.span.start];
        if before.ends_with(char::is_whitespace)
            && before.trim_end().ends_with(is_han)
            && token.text.starts_with(is_han)
        {
            kept.push(Token::new(String::new(), Role::Comma, token.span.start..token.span.start, ""));
        }
        // At the end of a clause, 了 makes a command a claim about the past.
        let is_past = token.text == "了" && !text[token.span.end..].starts_with(char::is_alphanumeric);
        if token.role == Role::Filler && !is_past {
            fillers.extend((!"的:：".contains(&token.text)).then_some(token.key));
            continue;
        }
        let (detached, after_as) = (!fillers.is_empty(), fillers.first().is_some_and(|first| first == "as"));
        kept.push(Token { role: if is_past { Role::Beyond } else { token.role }, detached, after_as, ..token });
        fillers.clear();
    }
    kept
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(&word.to_lowercase()).into_owned()
}

fn atoms(text: &str) -> Vec<Token> {
    let mut atoms = Vec::new();
    for found in ATOM.captures_iter(text) {
        let (span, whole) = (found.get_match().range(), &found[0]);
        let count = found.name("count").or(found.name("times")).and_then(|count| {
            count.as_str().parse().ok().or(chinese_numeral(count.as_str()).filter(|_| !count.as_str().is_ascii()))
        });
        let (role, key) = match count {
            Some(count) => (Role::Count, count.to_string()),
            None if found.name("line").is_some() => (Role::Then, String::new()),
            None if found.name("quoted").is_some() => {
                (Role::Literal, whole.chars().skip(1).take(whole.chars().count() - 2).collect())
            }
            None if found.name("chunk").is_none() => (Role::Word, whole.to_owned()),
            None if NUMBER.is_match(whole) => (Role::Number, whole.to_owned()),
            None if whole.chars().all(|letter| letter.is_alphabetic() || "-_'’".contains(letter)) => {
                atoms.extend(words(whole, span.start));
                continue;
            }
            None => (Role::Literal, whole.to_owned()),
        };
        atoms.push(Token::new(key, role, span, whole));
    }
    atoms
}

fn words(chunk: &str, start: usize) -> Vec<Token> {
    let mut words = Vec::new();
    let mut at = start;
    for text in chunk.split(['-', '_']) {
        let plain = text.to_lowercase().replace('’', "'");
        let spelt_out = match (plain.as_str(), plain.strip_suffix("n't")) {
            ("can't" | "won't", _) => "cannot".to_owned(),
            ("it's" | "that's", _) => "is".to_owned(),
            ("let's", _) => "please".to_owned(),
            (_, Some(verb)) => format!("{verb} not"),
            _ => plain.clone(),
        };
        for word in spelt_out.split_whitespace() {
            let (role, key) = NUMERALS
                .iter()
                .position(|one| *one == word)
                .map_or((Role::Word, stem(word)), |count| (Role::Count, count.to_string()));
            words.push(Token::new(key, role, at..at + text.len(), text));
        }
        at += text.len() + 1;
    }
    words
}
