//! Cuts a sentence into tokens. Chinese has no spaces, so there the longest known word is taken.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use skillflow_validator::Op;

use super::dictionary::LONGEST_ENTRY;
use super::neighbours::{join_chinese, number_steps, settle_by_neighbours};
use super::numerals::{self, MEASURES};
use super::{Article, Dictionary, Joint, Label, Lead, Meaning, Part, Role, Section, dates, is_han, sense};

static ATOM: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        \n | "[^"]*" | “[^”]*” | 「[^」]*」 | 《[^》]*》 | ‘[^’]*’ | '[^']*' | `[^`]*`
      | [0-9]{4}年[0-9]{1,2}月[0-9]{1,2}[日号] | [0-9]{4}-[0-9]{2}-[0-9]{2}(?:\.\.|~) | -> | => | [<>!=]= | w/ (?-u:\B)
      | https?://[[!-~]&&[^,;"()]]*[A-Za-z0-9/]
      | (?:[A-Za-zÀ-ÖØ-ɏ0-9\#]|\$[A-Za-z_]|-[0-9]) (?:(?:[À-ÖØ-ɏ’[!-~&&[^,;:=<>"()]]]|:[0-9]{2})* [A-Za-zÀ-ÖØ-ɏ0-9*%])?
      | \S"#;
    Regex::new(pattern).expect("a valid pattern")
});
const QUOTES: [char; 7] = ['"', '“', '「', '《', '‘', '\'', '`'];

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub meaning: Meaning,
    pub span: Range<usize>,
    /// A word as it is written; a value without its quotes, in digits or as an expression.
    pub text: String,
    pub is_quoted: bool,
    /// Whether it has a capital that its place does not explain.
    pub is_name: bool,
    /// Whether the catalogue has the word.
    pub is_known: bool,
    /// Whether it is the word for a kind of thing.
    pub is_thing: bool,
    pub lead: Option<Lead>,
    pub article: Option<Article>,
    /// Whether a pronoun stands beside it, as in "close it".
    pub has_pronoun: bool,
    /// Whether "it" or "the …" follows it directly, which makes a verb of it.
    pub takes_object: bool,
    /// Whether the pronoun is "him" or "her".
    pub has_person: bool,
    /// On the first token of a clause, how that follows the one before.
    pub joint: Option<Joint>,
    /// The number of its clause, from 1.
    pub clause: usize,
    /// In a written case.
    pub part: Option<Part>,
}

impl Token {
    pub(super) fn new(meaning: Meaning, span: Range<usize>, text: &str) -> Self {
        let (is_quoted, is_name, is_known, is_thing, lead, article, has_pronoun, has_person, joint, clause) =
            Default::default();
        Self {
            meaning,
            span,
            text: text.to_owned(),
            is_quoted,
            is_name,
            is_known,
            is_thing,
            lead,
            article,
            has_pronoun,
            takes_object: false,
            has_person,
            joint,
            clause,
            part: None,
        }
    }

    pub fn role(&self) -> Role {
        self.meaning.role
    }

    pub fn is_in(&self, section: Section) -> bool {
        self.part.is_some_and(|part| part.section == section)
    }

    pub fn is_one_of(&self, words: &str) -> bool {
        !self.is_quoted && words.split('|').any(|word| word.eq_ignore_ascii_case(&self.text))
    }

    pub fn turn_into(&mut self, role: Role) {
        self.meaning.role = role;
    }

    /// Whether an English noun is written as more than one.
    pub fn is_plural(&self) -> bool {
        self.role() == Role::Word && self.text.strip_suffix('s').is_some_and(|one| !one.ends_with(['s', 'u', 'i']))
    }

    pub fn is_chinese(&self) -> bool {
        self.text.starts_with(is_han)
    }
}

/// A word, a character, a value or a mark.
struct Atom {
    span: Range<usize>,
    lower: String,
    /// Where its form alone says what it is.
    fixed: Option<Meaning>,
}

impl Dictionary {
    /// The tokens of `text[within]`, joints and prepositions included.
    pub fn tokens(&self, text: &str, within: Range<usize>) -> Vec<Token> {
        let mut atoms = Vec::new();
        for found in ATOM.find_iter(&text[within.clone()]) {
            self.push_atoms(found.as_str(), within.start + found.start(), &mut atoms);
        }
        let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
        while at < atoms.len() {
            // A name follows a word for what the person is or has.
            let may_be_a_name = tokens.last().is_none_or(|last: &Token| {
                last.role().is_joint()
                    || matches!(last.role(), Role::Named | Role::Lead(_) | Role::Verb | Role::Compare(Op::Eq))
                    || last.role() == Role::Word && last.text.chars().count() > 1 && !last.is_name
            });
            let ahead: Vec<_> = atoms[at..]
                .iter()
                .take(3 + LONGEST_ENTRY)
                .map(|atom| if atom.fixed.is_some() { "\"".into() } else { atom.lower.clone() })
                .collect();
            let name = self.name_length(&ahead).filter(|_| {
                may_be_a_name
                    && atoms[at].fixed.is_none()
                    && tokens.last().is_some_and(|last| last.role() == Role::Word || last.role() == Role::Named)
                        | (self.next_word(&ahead[..1]).1.senses.is_empty()
                            && self.next_word(&ahead[..1]).1.role == Role::Word
                            && !self.is_an_abbreviation(&ahead[0]))
            });
            let (length, meaning, value) = name.map_or_else(
                || self.next_token(&atoms[at..]),
                |length| (length, Meaning::new(Role::Word, &ahead[..length].concat()), None),
            );
            let span = atoms[at].span.start..atoms[at + length - 1].span.end;
            let written = &text[span.clone()];
            let is_quoted = meaning.role == Role::Literal && written.starts_with(QUOTES);
            tokens.push(Token {
                is_quoted,
                is_name: name.is_some(),
                ..Token::new(meaning, span, value.as_deref().unwrap_or(written))
            });
            at += length;
        }
        number_steps(&mut tokens, text);
        settle_by_neighbours(&mut tokens);
        self.rejoin_phrasal_verbs(&mut tokens);
        self.rejoin_split_words(&mut tokens);
        let mut tokens = join_chinese(tokens, text);
        // Alone, 还 is no "still" where the catalogue has 还书.
        for clause in tokens.split_mut(|token| token.role().is_joint()) {
            let is_bare = clause.iter().all(|token| matches!(token.role(), Role::Soft | Role::Again | Role::Count));
            let verb =
                clause.iter_mut().find(|token| token.role() == Role::Soft && self.is_an_abbreviation(&token.text));
            verb.into_iter().filter(|_| is_bare).for_each(|token| token.turn_into(Role::Word));
        }
        for token in tokens.iter_mut().filter(|token| token.role() == Role::Word && token.meaning.senses.is_empty()) {
            token.meaning.hints.extend(self.abbreviated_by(&token.text));
        }
        tokens
    }

    fn push_atoms(&self, chunk: &str, start: usize, atoms: &mut Vec<Atom>) {
        let atom = |span: Range<usize>, lower: &str, fixed| Atom {
            span: start + span.start..start + span.end,
            lower: lower.into(),
            fixed,
        };
        let (lower, whole) = (chunk.to_lowercase().replace('’', "'"), 0..chunk.len());
        let literal =
            |value: &str| atom(whole.clone(), value, Some(Meaning::new(Role::Literal, &format!("\"{value}"))));
        let parts: Vec<_> = lower.split(['-', '_']).map(str::to_owned).collect();
        let is_words = lower.chars().all(|letter| letter.is_alphabetic() || "-_'".contains(letter));
        let is_camel = chunk.chars().skip(1).any(char::is_uppercase) && chunk.contains(char::is_lowercase);
        let times = lower.strip_prefix(['x', '×']).filter(|count| count.parse::<u32>().is_ok());

        if chunk.starts_with(QUOTES) && chunk.chars().count() > 1 {
            atoms.push(literal(&chunk.chars().skip(1).take(chunk.chars().count() - 2).collect::<String>()));
        } else if let [year, month, day, ""] = chunk.split(['年', '月', '日', '号']).collect::<Vec<_>>()[..] {
            atoms.push(literal(&format!("{year}-{month:0>2}-{day:0>2}")));
        } else if let Some(day) = chunk.strip_suffix("..").or(chunk.strip_suffix('~')).filter(|day| day.len() == 10) {
            atoms.extend([literal(day), atom(day.len()..chunk.len(), "to", None)]);
        } else if let Some(count) = times {
            atoms.push(atom(whole, count, Some(Meaning::new(Role::Count, count))));
        } else if let Some(owner) = lower.strip_suffix("'s").filter(|owner| is_number(owner)) {
            atoms.push(atom(0..owner.len(), owner, None));
        } else if chunk == "\n" {
            atoms.push(atom(whole, ";", None));
        } else if is_number(chunk)
            || !chunk.contains(char::is_alphanumeric)
            || self.longest(std::slice::from_ref(&lower)).is_some() && !is_camel && !lower.contains('\'')
        {
            atoms.push(atom(whole, &lower, None));
        } else if (parts.len() > 1 || is_camel)
            && self.is_identifier(chunk)
            && (!chunk.contains('-') || self.longest(&parts).is_none_or(|(length, _)| length < parts.len()))
        {
            atoms.push(atom(whole, &lower, Label::of_identifier(chunk).terms.pop()));
        } else if is_words && parts.len() == 1 {
            let spelt_out = match (lower.as_str(), lower.strip_suffix("n't"), lower.split_once('\'')) {
                ("can't" | "won't" | "cannot", ..) => "must not".to_owned(),
                (_, Some(verb), _) => format!("{verb} not"),
                (.., Some((pronoun @ ("it" | "that" | "he" | "she" | "there"), "s"))) => format!("{pronoun} is"),
                (.., Some(("i" | "we", "d"))) => "would".to_owned(),
                (.., Some(("let" | "i" | "we", _))) => "please".to_owned(),
                (.., Some((owner, "s"))) => owner.to_owned(),
                _ => lower.clone(),
            };
            let end =
                if lower.ends_with("'s") { chunk.rfind(['\'', '’']).unwrap_or(chunk.len()) } else { chunk.len() };
            atoms.extend(spelt_out.split_whitespace().map(|word| atom(0..end, word, None)));
        } else if !chunk.contains('_') && self.is_compound(&parts) {
            let mut at = 0;
            for (written, part) in chunk.split('-').zip(&parts) {
                atoms.push(atom(at..at + written.len(), part, None));
                at += written.len() + 1;
            }
        } else {
            let mut literal = literal(chunk);
            let has_extension = chunk.rsplit_once('.').is_some_and(|(_, end)| {
                (2..=4).contains(&end.len()) && end.bytes().all(|letter| letter.is_ascii_lowercase())
            });
            literal
                .fixed
                .iter_mut()
                .filter(|_| has_extension && !chunk.contains(['@', ':', '$']))
                .for_each(|meaning| meaning.hints.push(sense::FILE));
            atoms.push(literal);
        }
    }

    /// "Sign-in", "non-smoking" and "five-star" are words, where "web-app" is a name.
    fn is_compound(&self, parts: &[String]) -> bool {
        let is_entry = self.longest(parts).is_some_and(|(length, _)| length == parts.len());
        let is_counted =
            numerals::leading(parts).is_some_and(|(length, number)| length == 2 || number > 1) || is_number(&parts[0]);
        parts.len() == 2
            && parts[1].chars().all(char::is_alphabetic)
            && (is_counted || ["re", "non"].contains(&parts[0].as_str()))
            || is_entry
    }

    /// How many atoms it takes, what it means, and its value where that is not its text.
    fn next_token(&self, atoms: &[Atom]) -> (usize, Meaning, Option<String>) {
        if let Some(meaning) = &atoms[0].fixed {
            return (1, meaning.clone(), meaning.role.is_value().then(|| atoms[0].lower.clone()));
        }
        let free = atoms.iter().take(2 * LONGEST_ENTRY).take_while(|atom| atom.fixed.is_none());
        let words: Vec<_> = free.map(|atom| atom.lower.clone()).collect();
        if let Some((length, time)) = dates::leading(&words) {
            return (length, Meaning::new(Role::Date, &time), Some(time));
        }
        let (mut length, mut meaning) = self.next_word(&words);
        // 加购物车 is 加 and 购物车, though 加购 is a word.
        if length == 2 && words[0].starts_with(is_han) && self.longest(&words[1..]).is_some_and(|(other, _)| other > 2)
        {
            (length, meaning) = self.next_word(&words[..1]);
        }
        let is_ordinal = words[0] == "第";
        let from = usize::from(is_ordinal);
        let digits = words.get(from).filter(|word| is_number(word)).map(|word| (1, word.clone()));
        let number =
            digits.or_else(|| numerals::leading(&words[from..]).map(|(length, number)| (length, number.to_string())));
        // A measure word may also start a word of its own.
        let measure = |at: usize| {
            usize::from(
                words.get(at).is_some_and(|word| MEASURES.contains(word.as_str()))
                    && (self.next_word(&words[at..]).0 == 1
                        || self.longest(&words[at + 1..]).is_some_and(|(length, _)| length > 1)),
            )
        };
        match number.filter(|(taken, _)| from + taken >= length) {
            Some((taken, number)) => {
                let end = from + taken + measure(from + taken);
                let role = match number.parse() {
                    Ok(place) if is_ordinal => Role::Ordinal(place),
                    _ if end > taken || words[0].starts_with(|first: char| first.is_ascii_alphabetic()) => Role::Count,
                    _ => Role::Number,
                };
                (end, Meaning::new(role, &number), Some(number))
            }
            None if ["这", "那", "该"].contains(&words[0].as_str()) && length == 1 => {
                (1 + measure(1), meaning, None)
            }
            None => (length, meaning, None),
        }
    }
}

fn is_number(text: &str) -> bool {
    text.strip_prefix('-')
        .unwrap_or(text)
        .splitn(2, '.')
        .all(|part| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit()))
}
