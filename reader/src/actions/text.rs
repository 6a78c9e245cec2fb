//! Free text in a clause: where it starts and ends, and whether it is the name or the title of what the step makes.

use std::ops::Range;

use super::Match;
use super::values::{FORM_PATTERNS, SECRET_PATTERN, values_of};
use crate::sketch::Sketch;
use crate::vocabulary::{Field, Skill};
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
        if let Some(range) = self.short_chinese_name(words, at) {
            let text = words.text(range.clone());
            let token = Token { spelling: text.clone(), text, ..Token::default() };
            let is_sure = self.is_given_before(&token);
            return Some((range, token, is_sure));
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

    /// The few Chinese characters from `at` to the end of their run, if they may be a name with words of the grammar in it.
    fn short_chinese_name(&self, words: &Words, at: usize) -> Option<Range<usize>> {
        let first = words.free(at)?;
        let is_a_letter = |at: &usize| {
            words
                .free(*at)
                .is_some_and(|token| token.is_han() && token.role() != Role::Text && token.role() != Role::Of)
        };
        let end = (at..).find(|end| !is_a_letter(end))?;
        let is_a_name = end > at + 1
            && words.text(at..end).chars().count() <= LONGEST_CHINESE_NAME
            && words.tokens.get(end).is_none_or(|next| !next.is_han() || next.role().is_joint())
            && words.tokens[at..end].iter().any(|token| token.role() == Role::Word && !self.words.knows(token))
            && !first.role().is_glue()
            && !first.role().is_verb()
            && first.role() != Role::Named
            && words.role(end - 1) != Role::Opens
            && (at > 0 && words.free(at - 1).is_none() || words.role_before(at) == Role::Is);
        is_a_name.then_some(at..end)
    }

    /// Whether an earlier step gave this text to a thing, so that it is a name.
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
        let texts = text_inputs(skill, fields);
        let is_open = |input: &usize| {
            found.lacks(*input) && (fields[*input].is_required || *input == texts[0] || skill.verb == Role::Update)
        };
        let Some(input) = texts.iter().copied().find(is_open) else { return };
        let Some((range, token, is_sure)) = self.likeliest_text(found, name) else { return };
        let is_in_place = match (found.words.role_before(range.start), skill.verb) {
            (Role::To | Role::Is, Role::Update) => name.iter().any(|at| found.words.tokens[*at].word.number == 1),
            (Role::As | Role::With, Role::LogIn) | (Role::For, Role::List) => true,
            (_, Role::Update) => false,
            _ => {
                follows_the_name(&found.words, name, range.start)
                    || token.is_quoted && !found.words.role_before(range.start).is_preposition() && skill.creates()
            }
        };
        let has_a_rival = texts[0] != input
            || main_text_rank(&fields[input]).is_none()
                && texts.iter().filter(|own| fields[**own].is_required).count() > 1;
        let is_unsure = !is_sure && !self.comes_again(&token)
            || token.role() == Role::Number && found.words.role_before(range.start) != Role::Named;
        if !is_in_place || has_a_rival || is_unsure {
            found.words.guess(range.clone(), format!("the value of `{}`", fields[input].name()));
        }
        let lead = range.start.checked_sub(1).filter(|at| matches!(found.words.role(*at), Role::Named | Role::Is));
        found.words.take(lead);
        found.give(input, range, values_of(&fields[input], &token).unwrap_or_default());
    }

    /// Of the free texts in the clause, the one that is most likely a name or a title.
    fn likeliest_text(&self, found: &Match, name: &[usize]) -> Option<(Range<usize>, Token, bool)> {
        let skill = &self.words[found.skill];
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
                && !FORM_PATTERNS.matches(&token.text).matched(SECRET_PATTERN)
        });
        let spans: Vec<_> = said.iter().map(|(range, ..)| range.clone()).collect();
        said.retain(|(range, ..)| !spans.iter().any(|other| other.start < range.start && range.end <= other.end));
        said.sort_by_key(|(range, _, is_sure)| (!is_sure, !follows_the_name(&found.words, name, range.start)));
        said.into_iter().next()
    }
}

fn follows_the_name(words: &Words, name: &[usize], at: usize) -> bool {
    name.contains(&at.wrapping_sub(1)) || words.role_before(at) == Role::Named
}

/// The field's position in `MAIN_TEXTS`. A required field needs only to end in such a name.
fn main_text_rank(field: &Field) -> Option<usize> {
    MAIN_TEXTS
        .iter()
        .position(|own| field.name().to_lowercase().ends_with(own) && (field.is_required || field.name() == *own))
}

/// The positions of the inputs that may take text with no label, the likeliest first.
fn text_inputs(skill: &Skill, fields: &[Field]) -> Vec<usize> {
    let takes_text = |field: &Field| {
        field.is_free_text() && (field.is_required || main_text_rank(field).is_some()) && !skill.takes_a_thing_by(field)
    };
    let mut texts: Vec<_> = (0..fields.len()).filter(|input| takes_text(&fields[*input])).collect();
    texts.sort_by_key(|input| {
        let field = &fields[*input];
        (!field.is_required, field.entity.is_none(), main_text_rank(field).unwrap_or(usize::MAX))
    });
    texts
}
