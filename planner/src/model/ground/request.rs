//! The tester's words: where a quote stands in them, and which numbers, codes and quoted texts they hold.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use skillflow_reader::{Section, is_han, labels, leading_number};

pub(super) type Span = Range<usize>;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{Han}|[[\p{L}\p{N}_]--\p{Han}]+").expect("a valid pattern"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""([^"\n]+)"|“([^”\n]+)”|‘([^’\n]+)’|「([^」\n]+)」|`([^`\n]+)`|(?-u:\B)'([^'\n]+)'(?-u:\B)"#)
        .expect("a valid pattern")
});
/// A number with thousands separators, or a run of letters and digits with the marks that join them in a code.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{1,3}(?:,[0-9]{3})+(?-u:\b)(?:\.[0-9]+)?|\$?[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*")
        .expect("a valid pattern")
});
/// A number, perhaps with a unit or a sign for "times", as in "30s" and "x3".
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^x?([0-9][0-9,]*(?:\.[0-9]+)?)(?:-?[A-Za-z]+)?$").expect("a valid pattern"));
/// Numbers that only count the steps or name a position.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im)^\s*[(（]?[0-9]{1,2}(?:[)）、．]|\.(?:[^0-9]|$))|[;；。]\s*[0-9]{1,2}(?:[)）、．]|\.\s)|\bsteps? ?[0-9]{1,2}\b|(?:第|步骤)[0-9]+步?|\b[0-9]+(?:st|nd|rd|th)\b|[①-⑳]")
        .expect("a valid pattern")
});
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[;；，。！？!?\n→]|[,.]\s|[-=]>|\s>\s").expect("a valid pattern"));
const TIMES: [(&str, f64); 5] = [("once", 1.0), ("twice", 2.0), ("thrice", 3.0), ("couple", 2.0), ("both", 2.0)];

/// The words of a text. Each Chinese character counts as one.
pub(in crate::model) fn words(text: &str) -> impl Iterator<Item = Span> {
    WORD.find_iter(text).map(|word| word.range())
}

/// Something in the tester's words that a plan must use.
#[derive(Debug)]
pub(super) struct Mention {
    pub span: Span,
    pub number: Option<f64>,
    pub is_quoted: bool,
}

/// The sentence and the answers to its questions.
pub(in crate::model) struct Request<'t> {
    pub text: &'t str,
    /// The words that need no step: labels, numbering, a case's title, and words that an answer has replaced.
    pub(super) exempt: Vec<Span>,
    pub(super) mentions: Vec<Mention>,
    /// The numbers that are written in words. A plan may use them, but "the first one" shows that it need not.
    spelt_numbers: Vec<(Span, f64)>,
    sections: Vec<(Section, Span)>,
    /// The letters and digits in lower case, each with its place. Quotes are compared by these alone.
    letters: Vec<(char, Span)>,
}

impl<'t> Request<'t> {
    pub fn new(text: &'t str, replaced: &[&str]) -> Self {
        let labels = labels(text);
        let ends = labels.iter().skip(1).map(|(_, label)| label.start).chain([text.len()]);
        let sections: Vec<_> =
            labels.iter().zip(ends).map(|((section, label), end)| (*section, label.start..end)).collect();
        let titles = sections
            .iter()
            .filter(|(section, _)| *section == Section::Title)
            .map(|(_, span)| span.start..text[span.clone()].find('\n').map_or(span.end, |end| span.start + end));
        let numbering = NUMBERING.find_iter(text).map(|found| {
            found.start()
                ..found.start()
                    + found
                        .as_str()
                        .trim_end_matches(|last: char| last.is_alphabetic() && found.as_str().contains('.'))
                        .len()
        });
        let exempt = labels.iter().map(|(_, label)| label.clone()).chain(titles).chain(numbering).collect();
        let (mentions, spelt_numbers, letters) = (Vec::new(), spelt_numbers(text), letters(text));
        let mut request = Self { text, exempt, mentions, spelt_numbers, sections, letters };
        let replaced: Vec<_> = replaced.iter().filter_map(|quote| request.places(quote).into_iter().next()).collect();
        request.exempt.extend(replaced);
        request.mentions = mentions_in(text);
        request.mentions.retain(|mention| !request.exempt.iter().any(|span| overlap(span, &mention.span)));
        request
    }

    /// Every place where the quote stands, whatever its case, spaces and punctuation. It never starts or ends inside a word.
    pub fn places(&self, quote: &str) -> Vec<Span> {
        let wanted: Vec<_> = letters(quote).into_iter().map(|(letter, _)| letter).collect();
        let is_it = |window: &&[(char, Span)]| window.iter().map(|(letter, _)| letter).eq(&wanted);
        let spans = self
            .letters
            .windows(wanted.len().max(1))
            .filter(is_it)
            .map(|window| window[0].1.start..window[window.len() - 1].1.end);
        spans.filter(|span| stands_alone(self.text, span)).collect()
    }

    /// The clause that a place is in, from 1.
    pub fn clause_number(&self, at: usize) -> usize {
        self.clauses(&(0..at)).len() + usize::from(self.starts_a_clause(at))
    }

    fn starts_a_clause(&self, at: usize) -> bool {
        let last_end = CLAUSE_END.find_iter(&self.text[..at]).last().map_or(0, |end| end.end());
        words(&self.text[last_end..at]).next().is_none()
    }

    /// The pieces of a span between punctuation that ends a clause.
    pub(super) fn clauses(&self, span: &Span) -> Vec<Span> {
        let is_in_quotes = |at: usize| self.mentions.iter().any(|one| one.is_quoted && one.span.contains(&at));
        let ends =
            CLAUSE_END.find_iter(&self.text[span.clone()]).map(|end| span.start + end.start()..span.start + end.end());
        let (mut clauses, mut start) = (Vec::new(), span.start);
        for end in ends.filter(|end| !is_in_quotes(end.start)).chain(std::iter::once(span.end..span.end)) {
            clauses.push(start..end.start);
            start = end.end;
        }
        clauses.retain(|clause| words(&self.text[clause.clone()]).next().is_some());
        clauses
    }

    pub(super) fn section(&self, span: &Span) -> Option<Section> {
        self.sections.iter().find(|(_, own)| own.contains(&span.start)).map(|(section, _)| *section)
    }

    /// The numbers within these spans, in digits or in words.
    pub(super) fn numbers(&self, within: &[Span]) -> impl Iterator<Item = (&Span, f64)> {
        let in_digits = self.mentions.iter().filter_map(|mention| Some((&mention.span, mention.number?)));
        let all = in_digits.chain(self.spelt_numbers.iter().map(|(span, number)| (span, *number)));
        all.filter(|(span, _)| within.iter().any(|own| overlap(own, span)))
    }

    /// Where these spans say exactly this text, case aside.
    pub(super) fn says(&self, text: &str, within: &[Span]) -> Option<Span> {
        let with_marks =
            |span: &Span| self.text[..span.start].trim_end_matches(|mark: char| mark.is_ascii_punctuation()).len();
        let places = find_all(self.text, text).into_iter();
        places.into_iter().find(|place| within.iter().any(|span| overlap(&(with_marks(span)..span.end + 1), place)))
    }

    pub(super) fn whole(&self) -> [Span; 1] {
        std::array::from_fn(|_| 0..self.text.len())
    }
}

pub(super) fn overlap(one: &Span, other: &Span) -> bool {
    one.start < other.end && other.start < one.end
}

/// The places where `text` has `part` as whole words, case aside.
pub(super) fn find_all(text: &str, part: &str) -> Vec<Span> {
    let (folded, part) = (text.to_ascii_lowercase(), part.trim().to_ascii_lowercase());
    let places = folded.match_indices(&part).map(|(at, found)| at..at + found.len());
    places.filter(|span| !span.is_empty() && stands_alone(text, span)).collect()
}

fn stands_alone(text: &str, span: &Span) -> bool {
    let joins = |at: usize| {
        let [before, after] = [text[..at].chars().next_back(), text[at..].chars().next()];
        [before, after].iter().all(|letter| letter.is_some_and(|letter| letter.is_ascii_alphanumeric()))
    };
    !joins(span.start) && !joins(span.end)
}

fn letters(text: &str) -> Vec<(char, Span)> {
    let letters = text.char_indices().filter(|(_, letter)| letter.is_alphanumeric());
    letters.map(|(at, letter)| (letter.to_lowercase().next().unwrap_or(letter), at..at + letter.len_utf8())).collect()
}

fn mentions_in(text: &str) -> Vec<Mention> {
    let quoted = QUOTED.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    let quoted = quoted.filter(|inner| words(inner.as_str()).next().is_some());
    let mut mentions: Vec<_> =
        quoted.map(|inner| Mention { span: inner.range(), number: number(inner.as_str()), is_quoted: true }).collect();
    for term in TERM.find_iter(text) {
        let is_a_value = term.as_str().contains(|letter: char| letter.is_ascii_digit() || letter == '@')
            || term.as_str().starts_with("$vars.")
            || ["true", "false"].contains(&term.as_str().to_lowercase().as_str());
        if is_a_value && !mentions.iter().any(|quoted| quoted.is_quoted && overlap(&quoted.span, &term.range())) {
            let start = term.start() + usize::from(term.as_str().starts_with('$'));
            let sign = if is_a_minus(text, start) { -1.0 } else { 1.0 };
            mentions.push(Mention {
                span: start..term.end(),
                number: number(&text[start..term.end()]).map(|own| sign * own),
                is_quoted: false,
            });
        }
    }
    mentions
}

/// Whether the character before `at` is a minus sign, and not a dash between two words.
fn is_a_minus(text: &str, at: usize) -> bool {
    text[..at].strip_suffix('-').is_some_and(|before| {
        before.ends_with(|last: char| last.is_whitespace() || is_han(last) || "=:：(（".contains(last))
    })
}

fn number(term: &str) -> Option<f64> {
    NUMBER.captures(term)?[1].replace(',', "").parse().ok()
}

fn spelt_numbers(text: &str) -> Vec<(Span, f64)> {
    let spans: Vec<_> = words(text).collect();
    let lower: Vec<_> = spans.iter().map(|span| text[span.clone()].to_lowercase()).collect();
    let (mut numbers, mut at) = (Vec::new(), 0);
    while at < spans.len() {
        // A number in words does not go on past a comma.
        let is_joined =
            |next: &usize| text[spans[next - 1].end..spans[*next].start].trim_matches([' ', '-']).is_empty();
        let end = (at + 1..spans.len()).take(12).take_while(is_joined).last().map_or(at + 1, |last| last + 1);
        let times = TIMES.iter().find(|(word, _)| *word == lower[at]).map(|(_, times)| (1, *times));
        let found = leading_number(&lower[at..end]).map(|(length, number)| (length, number as f64)).or(times);
        numbers.extend(found.map(|(length, number)| (spans[at].start..spans[at + length - 1].end, number)));
        at += found.map_or(1, |(length, _)| length);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentioned(text: &str) -> Vec<(&str, Option<f64>)> {
        Request::new(text, &[]).mentions.iter().map(|one| (&text[one.span.clone()], one.number)).collect()
    }

    #[test]
    fn numbers_codes_and_quoted_texts_are_mentions() {
        assert_eq!(
            mentioned("it's \"a 1\", tag v1.0.0 3x for 1,200.50 and -5, 余额为36元, bob's x@y.io"),
            [
                ("a 1", None),
                ("v1.0.0", None),
                ("3x", Some(3.0)),
                ("1,200.50", Some(1200.5)),
                ("5", Some(-5.0)),
                ("36", Some(36.0)),
                ("x@y.io", None)
            ]
        );
    }

    #[test]
    fn numbering_positions_and_a_title_are_no_mentions() {
        assert_eq!(
            mentioned("Title: TC-7\nSteps:\n1. pay\n2.5 is left\n3.付款\nExpected:\nStep 2: the 2nd gives 409"),
            [("2.5", Some(2.5)), ("409", Some(409.0))]
        );
    }

    #[test]
    fn a_quote_is_found_despite_case_and_punctuation_but_not_inside_a_word() {
        let request = Request::new("Build it; then delete \"ui\".", &[]);
        assert_eq!(request.places("UI"), vec![23..25; 1]);
        assert_eq!(request.places("build it, then"), vec![0..14; 1]);
        assert!(request.places("").is_empty() && request.places("remove ui").is_empty());
    }

    #[test]
    fn numbers_in_words_stop_at_a_comma() {
        let request = Request::new("twenty-five, one twice, 一百二", &[]);
        assert_eq!(
            request.numbers(&request.whole()).map(|(_, number)| number).collect::<Vec<_>>(),
            [25.0, 1.0, 2.0, 120.0]
        );
    }

    #[test]
    fn clauses_count_from_one() {
        let request = Request::new("\nlog in, pay by card，看状态", &[]);
        let number = |quote| request.clause_number(request.places(quote)[0].start);
        assert_eq!([number("log"), number("in"), number("pay"), number("card"), number("状态")], [1, 1, 2, 2, 3]);
    }
}
