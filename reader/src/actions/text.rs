//! Free text in a clause: where it starts and ends, and whether it is the name or the title of what the step makes.

use std::ops::Range;

use super::Match;
use super::values::{FORM_PATTERNS, values_of};
use crate::sketch::Sketch;
use crate::vocabulary::Field;
use crate::words::{Role, Token, Words};

/// The inputs that take text with no label before it, the likeliest first.
const MAIN_TEXTS: [&str; 10] =
    ["name", "title", "username", "subject", "q", "query", "keyword", "body", "content", "text"];
/// The most characters of a Chinese name that has words of the grammar in it, as 乔一帆 has a number.
const LONGEST_CHINESE_NAME: usize = 3;

impl Sketch<'_> {
    /// The value that starts at `at`, and whether it is certain to be one. Quoted text, numbers, codes and capitalised names
    /// are. An unknown word in lower case may be a word that the reader lacks, and Chinese shows no end to a name.
    pub fn text_at(&self, words: &Words, at: usize) -> Option<(Range<usize>, Token, bool)> {
        let first = words.free(at)?;
        let is_capitalised = |token: &Token| {
            at > 0 && token.text.starts_with(char::is_uppercase) && !token.is_quoted && token.text != "I"
        };
        let is_announced = matches!(words.role_before(at), Role::Named | Role::Equals);
        let goes_on = |end: &usize| {
            words.free(*end).is_some_and(|next| match first.is_han() {
                true => {
                    next.is_han()
                        && (matches!(next.role(), Role::Word | Role::Number | Role::A)
                            || is_announced && next.role() != Role::Of)
                        && !next.is_count
                        && words.tokens[end - 1].span.end == next.span.start
                }
                false => is_capitalised(first) && is_capitalised(next) && words.role(end + 1) != Role::Equals,
            })
        };
        let is_a_letter = |at: &usize| {
            words
                .free(*at)
                .is_some_and(|token| token.is_han() && token.role() != Role::Text && token.role() != Role::Of)
        };
        let tail = (at..).find(|end| !is_a_letter(end))?;
        let is_a_short_tail = tail > at + 1
            && words.text(at..tail).chars().count() <= LONGEST_CHINESE_NAME
            && words.tokens.get(tail).is_none_or(|next| !next.is_han() || next.role().is_joint())
            && words.tokens[at..tail].iter().any(|token| token.role() == Role::Word && !self.words.knows(token))
            && !first.role().is_glue()
            && !first.role().is_verb()
            && first.role() != Role::Named
            && words.role(tail - 1) != Role::Opens
            && (at > 0 && words.free(at - 1).is_none() || words.role_before(at) == Role::Is);
        if is_a_short_tail {
            let (text, word) = (words.text(at..tail), Default::default());
            let token = Token { spelling: text.clone(), text, word, ..Token::default() };
            return Some((at..tail, token.clone(), self.is_given_before(&token)));
        }
        let end = if first.role().is_value() { at + 1 } else { (at + 1..).find(|end| !goes_on(end))? };
        // 张 counts things, and is a surname too.
        let is_a_name = match first.role() {
            Role::Word => first.is_han() || !self.words.knows(first) || self.is_given_before(first),
            role => {
                role == Role::A
                    && first.is_han()
                    && end > at + 1
                    && words.free(at.wrapping_sub(1)).is_none()
                    && words.free(at + 1).is_some_and(|next| !self.words.knows(next))
            }
        };
        if !(first.role().is_value() || is_capitalised(first) || is_announced || is_a_name) {
            return None;
        }
        let text = if end > at + 1 { words.text(at..end) } else { first.text.clone() };
        let token = Token { spelling: self.words.dictionary.label(&text).spelling, text, ..first.clone() };
        let is_sure = first.role().is_value()
            || is_capitalised(first)
            || is_announced && !first.is_han()
            || self.is_given_before(&token);
        Some((at..end, token, is_sure))
    }

    pub(super) fn is_given_before(&self, token: &Token) -> bool {
        self.things
            .iter()
            .flat_map(|thing| &thing.marks)
            .any(|mark| mark.terms.is_empty() && mark.spelling == token.spelling)
    }

    /// A word that the sentence uses again later is a name, and no word that the reader lacks.
    pub(super) fn comes_again(&self, token: &Token) -> bool {
        !token.is_han()
            && self.ahead.iter().flat_map(|clause| &clause.tokens).any(|later| later.spelling == token.spelling)
    }

    /// Text with no label is the name or the title. That is exact straight after the words of the skill's `name`, or after "named".
    pub(super) fn take_text(&self, found: &mut Match, name: &[usize]) {
        let (skill, fields) = (&self.words[found.skill], self.words.inputs(found.skill));
        let is_an_operand = |field: &Field| skill.takes_a_thing_by(field);
        let rank = |field: &Field| {
            MAIN_TEXTS.iter().position(|own| {
                field.name().to_lowercase().ends_with(own) && (field.is_required || field.name() == *own)
            })
        };
        let mut texts: Vec<_> = (0..fields.len())
            .filter(|input| {
                fields[*input].is_free_text() && (fields[*input].is_required || rank(&fields[*input]).is_some())
            })
            .collect();
        texts.sort_by_key(|input| {
            (
                !fields[*input].is_required,
                is_an_operand(&fields[*input]),
                fields[*input].entity.is_none(),
                rank(&fields[*input]).unwrap_or(usize::MAX),
            )
        });
        texts.retain(|input| !is_an_operand(&fields[*input]));
        // Straight after the noun, even a word that the reader knows may be a name.
        let any_word = |at: usize, token: &Token| {
            (token.role() == Role::Word && name.contains(&at.wrapping_sub(1)) && skill.creates())
                .then(|| (at..at + 1, token.clone(), false))
        };
        let mut said: Vec<_> = found
            .words
            .all_free()
            .filter_map(|(at, token)| self.text_at(&found.words, at).or_else(|| any_word(at, token)))
            .collect();
        said.retain(|(range, token, _)| {
            (range.start > 0 || token.role().is_value())
                && token.role() != Role::Date
                && !token.is_count
                && !FORM_PATTERNS.matches(&token.text).matched(3)
        });
        let follows_the_name =
            |at: usize| name.contains(&at.wrapping_sub(1)) || found.words.role_before(at) == Role::Named;
        let spans: Vec<_> = said.iter().map(|(range, ..)| range.clone()).collect();
        said.retain(|(range, ..)| !spans.iter().any(|other| other.start < range.start && range.end <= other.end));
        said.sort_by_key(|(range, _, is_sure)| (!is_sure, !follows_the_name(range.start)));
        let Some(((range, token, is_sure), &input)) = said.into_iter().next().zip(texts.iter().find(|input| {
            found.lacks(**input) && (fields[**input].is_required || **input == texts[0] || skill.verb == Role::Update)
        })) else {
            return;
        };
        let is_in_place = match (found.words.role_before(range.start), skill.verb) {
            (Role::To | Role::Is, Role::Update) => name.iter().any(|at| found.words.tokens[*at].word.number == 1),
            (Role::As | Role::With, Role::LogIn) | (Role::For, Role::List) => true,
            (_, Role::Update) => false,
            _ => {
                follows_the_name(range.start)
                    || token.is_quoted && !found.words.role_before(range.start).is_preposition() && skill.creates()
            }
        };
        let has_a_rival = texts[0] != input
            || rank(&fields[input]).is_none() && texts.iter().filter(|own| fields[**own].is_required).count() > 1;
        let is_unsure = !is_sure && !self.comes_again(&token)
            || token.role() == Role::Number && found.words.role_before(range.start) != Role::Named;
        if !is_in_place || has_a_rival || is_unsure {
            found.words.guess(range.clone(), format!("the value of `{}`", fields[input].name()));
        }
        let lead = range.start.checked_sub(1).filter(|at| matches!(found.words.role(*at), Role::Named | Role::Is));
        found.words.take(lead);
        found.give(input, range, values_of(&fields[input], &token).unwrap_or_default());
    }
}
