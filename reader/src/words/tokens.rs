//! Cuts text into words, values and punctuation.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::dictionary::stems;
use super::numerals::{self, MEASURES};
use super::{Dictionary, Role, Word, dates};

static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        "[^"\n]*" | “[^”\n]*” | 「[^」\n]*」 | 《[^》\n]*》 | ‘[^’\n]*’ | `[^`\n]*` | (?-u:\B)'[^'\n]+'(?-u:\B)
      | https?://[!-+\--:<-~]*[\w/&&[:ascii:]] | \$vars\.[\w&&[:ascii:]]+ | (?-u:\b)(?i:non-|w/)
      | [0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?(?-u:\b)
      | (?:(?-u:\B)[-\#+/])? [\w--\p{Han}]+ (?:[-@\#+./:'’][\w--\p{Han}]+)* %?
      | -> | => | [=!<>]= | \S"#;
    Regex::new(pattern).expect("a valid pattern")
});
static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^([0-9]+|one|two|three|four|five)-(?:star|day|night|hour|week|month|year)$").expect("a valid pattern")
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([x\#])?(-?(?:0|[1-9][0-9,]{0,18})(?:\.[0-9]+)?)(ms|s)?$").expect("a valid pattern")
});

#[derive(Clone, Debug, Default)]
pub struct Token {
    pub span: Range<usize>,
    /// The text as it was typed, without any quotation marks.
    pub text: String,
    pub is_quoted: bool,
    pub(crate) word: Word,
    /// Its letters and digits in lower case, so that `due_date` and `dueDate` are spelt alike.
    pub(crate) spelling: String,
    /// A number, the expression of a date, or the JSON after `=`.
    pub(crate) value: Value,
    /// Whether it is a number of things, as `x2` and 两件 are.
    pub(crate) is_count: bool,
    /// The further values of a list such as `"a" and "b"`.
    pub(crate) others: Vec<Token>,
}

pub(super) fn spelling(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Token {
    pub fn role(&self) -> Role {
        self.word.role
    }

    pub(crate) fn is_plural(&self) -> bool {
        let text = self.text.to_lowercase();
        self.role() != Role::Text
            && text.ends_with('s')
            && !["ss", "us", "is", "'s"].iter().any(|end| text.ends_with(end))
    }

    /// Whether it is a pronoun for several things.
    pub(crate) fn is_them(&self) -> bool {
        ["them", "they", "它们"].contains(&self.spelling.as_str())
    }

    pub(crate) fn is_han(&self) -> bool {
        self.text.contains(super::is_han)
    }
}

impl Dictionary {
    /// The tokens of one part of `text`.
    pub fn tokens(&self, text: &str, within: Range<usize>) -> Vec<Token> {
        let spans = spans(&text[..within.end], within.start);
        let lower = |span: &Range<usize>| {
            let piece = text[span.clone()].to_lowercase().replace('’', "'");
            piece
                .strip_suffix("'s")
                .or(piece.strip_suffix('-').filter(|rest| *rest == "non"))
                .unwrap_or(&piece)
                .to_owned()
        };
        let pieces: Vec<_> = spans.iter().map(lower).collect();
        let (stems, mut tokens, mut at) = (stems(&pieces), Vec::<Token>::new(), 0);
        while at < pieces.len() {
            let (length, mut token) = self.next(&pieces[at..], &stems[at..]);
            token.span = spans[at].start..spans[at + length - 1].end;
            let typed = &text[token.span.clone()];
            let inner = typed.char_indices().nth(1).zip(typed.char_indices().last());
            let inner = inner.map_or("", |((start, _), (end, _))| &typed[start..end]);
            token.is_quoted = typed.chars().count() > 1 && typed.starts_with(['"', '“', '「', '《', '‘', '`', '\'']);
            token.text = if token.is_quoted { inner } else { typed.strip_suffix("'s").unwrap_or(typed) }.to_owned();
            token.spelling = spelling(&token.text);
            if token.is_quoted || typed.len() > 1 && typed.starts_with(['[', '{']) {
                token.word = Word { role: Role::Text, ..Word::default() };
                token.value =
                    if token.is_quoted { Value::Null } else { serde_json::from_str(typed).unwrap_or_default() };
            }
            let follows_a_number = tokens.last().is_some_and(|last| last.role() == Role::Number);
            if follows_a_number && token.spelling == "second" {
                (token.word.role, token.word.number) = (Role::Unit, 1_000);
            }
            tokens.push(token);
            at += length;
        }
        self.join_particles(&mut tokens);
        tokens
    }

    /// "Check him in" and "look the user up" are "check in" and "look up".
    fn join_particles(&self, tokens: &mut [Token]) {
        for at in 2..tokens.len() {
            let ends_a_phrase =
                tokens.get(at + 1).is_none_or(|next| next.role().is_joint() || next.role().is_preposition());
            let verb = match tokens[at - 1].role() {
                _ if !["in", "out", "up", "off", "down", "back", "away"].contains(&tokens[at].spelling.as_str()) => {
                    continue;
                }
                Role::It | Role::Person if ends_a_phrase || tokens[at].spelling != "in" => at - 2,
                _ if at > 2 && tokens[at - 2].role() == Role::The && ends_a_phrase => at - 3,
                _ => continue,
            };
            let pieces = [verb, at].map(|own| tokens[own].text.to_lowercase());
            if let (2, word) = self.leading(&pieces, &stems(&pieces)) {
                (tokens[verb].word, tokens[at].word) = (word, Word { role: Role::Filler, ..Word::default() });
            }
        }
    }

    fn next(&self, pieces: &[String], stems: &[String]) -> (usize, Token) {
        let (length, word) = self.leading(pieces, stems);
        let with = |role, value| Token { word: Word { role, ..word.clone() }, value, ..Token::default() };
        let from_first = usize::from(pieces[0] == "第");
        let digits = pieces
            .get(from_first)
            .and_then(|piece| NUMBER.captures(piece))
            .filter(|found| found.get(3).is_none() && !found[0].starts_with("x-"));
        let in_digits = digits.as_ref().and_then(|found| Some((1, found[2].replace(',', "").parse::<Value>().ok()?)));
        // 10万 is one number.
        let scale = ["千", "万"].iter().position(|own| pieces.get(from_first + 1).is_some_and(|next| next == own));
        let in_digits = match in_digits.as_ref().and_then(|(_, number)| number.as_f64()).zip(scale) {
            Some((number, scale)) => Some((2, json!((number * [1e3, 1e4][scale]).round() as i64))),
            None => in_digits,
        };
        let spelt = || numerals::leading(&pieces[from_first..]).map(|(length, number)| (length, json!(number)));
        if let Some((length, expression)) = dates::leading(pieces) {
            return (length, with(Role::Date, expression.into()));
        }
        let Some((end, number)) = in_digits
            .or_else(spelt)
            .map(|(end, number)| (from_first + end, number))
            .filter(|(end, _)| length == 1 || *end > length)
        else {
            let is_a_word = |letter: char| letter.is_alphabetic() || letter == '\'';
            let is_a_code = pieces[0].chars().count() > 1 && !pieces[0].chars().all(is_a_word);
            let is_listed = word.role != Role::Word || !word.senses.is_empty();
            return (length, with(if is_a_code && !is_listed { Role::Text } else { word.role }, Value::Null));
        };
        let is_alone = |piece: &&String| self.leading(&pieces[end..], &stems[end..]).0 == 1 && !piece.is_empty();
        let measure = pieces
            .get(end)
            .filter(is_alone)
            .filter(|piece| MEASURES.contains(piece.as_str()) || from_first == 1 && *piece == "步");
        let mut token = with(Role::Number, number);
        (token.word.stem, token.word.senses) = (token.value.to_string(), Vec::new());
        token.is_count = measure.is_some() || pieces[0].starts_with('x');
        if from_first == 1 {
            token.word.role = if measure.is_some_and(|piece| piece == "步") { Role::Then } else { Role::Ordinal };
            token.word.number = token.value.as_i64().unwrap_or_default();
        }
        (end + usize::from(measure.is_some()), token)
    }
}

/// Where the pieces are. A JSON list or object is one piece, and `2s` and `5-day` are two.
fn spans(text: &str, mut at: usize) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    while let Some(mut span) = PIECE.find_at(text, at).map(|found| found.range()) {
        let rest = &text[span.start..];
        if rest.starts_with(['[', '{']) && (text[..span.start].ends_with('=') || rest[1..].starts_with('"')) {
            let mut values = serde_json::Deserializer::from_str(&text[span.start..]).into_iter::<Value>();
            span.end = if matches!(values.next(), Some(Ok(_))) { span.start + values.byte_offset() } else { span.end };
        } else if let Some(number) = COUNTED.captures(&text[span.clone()]).and_then(|found| found.get(1)) {
            spans.push(span.start..span.start + number.len());
            span.start += number.len() + 1;
        } else if let Some(unit) = NUMBER.captures(&text[span.clone()]).and_then(|found| found.get(3)) {
            span.end -= unit.len();
        }
        at = span.end;
        spans.push(span);
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let tokens = Dictionary::new(&[]).tokens(text, 0..text.len());
        let show = |token: &Token| match token.role() {
            Role::Word => token.text.clone(),
            Role::Number | Role::Date => format!("{:?}({})", token.role(), token.value),
            Role::Text => format!("<{}>", token.text),
            role => format!("{role:?}"),
        };
        tokens.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn values_stay_whole() {
        assert_eq!(read("mail a.b@c.org, code 0042, x2"), "mail <a.b@c.org> Comma code <0042> Comma Number(2)");
        assert_eq!(read(r#"tags=["a", "b"] titled 'x, y'."#), r#"tags Equals <["a", "b"]> Named <x, y> Then"#);
        assert_eq!(read("-4 or 1,250.5 in 2s"), "Number(-4) or Number(1250.5) In Number(2) Unit");
    }

    #[test]
    fn phrases_and_inflections_get_their_roles() {
        assert_eq!(read("Signed in, it isn't at least two"), "LogIn Comma It Not Ge Number(2)");
        assert_eq!(read("sign-in within 1 second"), "LogIn Within Number(1) Unit");
    }

    #[test]
    fn chinese_is_cut_by_the_longest_word() {
        assert_eq!(read("买十二件商品后取消第二单"), "买 Number(12) 商品 Afterwards 取消 Ordinal");
        assert_eq!(read("三天后查一下"), r#"Date("add_days(run.now, 3)") Read Filler"#);
    }
}
