//! Which input each value of a clause goes to. A value has one place if it follows the input's name, if only one input has
//! its form or has it as a choice, or if it is the name of what the step makes.

use std::ops::Range;
use std::sync::LazyLock;

use regex::RegexSet;
use serde_json::Value;

use super::{Given, Match};
use crate::sketch::Sketch;
use crate::vocabulary::{Field, Form};
use crate::words::{Role, Token, Words};

/// What may stand between the name of an input and its value. "By" may not, because "raise it by 2" does not set 2.
const LINKS: [Role; 11] = [
    Role::Is,
    Role::Equals,
    Role::Colon,
    Role::To,
    Role::Of,
    Role::As,
    Role::Named,
    Role::Filler,
    Role::Update,
    Role::Currency,
    Role::A,
];
/// The inputs that take text with no label before it, the likeliest first.
const MAIN_TEXTS: [&str; 10] =
    ["name", "title", "username", "subject", "q", "query", "keyword", "body", "content", "text"];
const FORMS: [&[Form]; 5] = [&[Form::Email], &[Form::Url], &[Form::Date, Form::Time], &[Form::Secret], &[Form::Phone]];
static FORM_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new([r"^\S+@\S+\.\S+$", "^https?://", r"^\d{4}-\d\d-\d\d", "^SECRET[0-9]+X$", r"^\+?\d[\d-]{6,}$"])
        .expect("valid patterns")
});

/// The names of files and the codes of colours, which go to the inputs whose names end so.
static NAMED_PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new([r"^[\w/-]+\.[a-z]{1,4}$", "^#[[:xdigit:]]{6}$"]).expect("valid patterns"));
const NAME_ENDINGS: [&[&str]; 2] = [&["path", "filename", "file_name"], &["color", "colour"]];
/// The most characters of a Chinese name that has words of the grammar in it, as 乔一帆 has a number.
const LONGEST_CHINESE_NAME: usize = 3;

pub(crate) fn is_a_quantity(field: &Field) -> bool {
    field.form == Form::Number && ["quantity", "qty", "count"].contains(&field.name())
}

impl<'t> Match<'t> {
    fn lacks(&self, input: usize) -> bool {
        self.given.iter().all(|given| given.input != input) && self.keys.iter().all(|(own, _)| *own != input)
    }

    fn give(&mut self, input: usize, range: Range<usize>, values: Vec<Value>) {
        self.given.push(Given { input, values, quote: self.words.text(range.clone()) });
        self.words.take(range);
    }
}

/// The values of a token, which may be a list. A list input takes them all at once.
fn values_of(field: &Field, token: &Token) -> Option<Vec<Value>> {
    let values: Vec<_> =
        [token].into_iter().chain(&token.others).map(|one| field.value_of(one)).collect::<Option<_>>()?;
    Some(if field.is_list && values.len() > 1 { vec![values.into()] } else { values })
}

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

    fn is_given_before(&self, token: &Token) -> bool {
        self.things
            .iter()
            .flat_map(|thing| &thing.marks)
            .any(|mark| mark.terms.is_empty() && mark.spelling == token.spelling)
    }

    /// Takes each value that stands beside the name of its input. The words of the skill's `name` may be such a name too.
    pub(super) fn take_labelled(&self, found: &mut Match, name: &[usize]) {
        let fields = self.words.inputs(found.skill);
        for is_a_hint in [false, true] {
            // A choice such as 家庭房 comes before the loose use of one of its words.
            if is_a_hint {
                self.take_choices(found, name);
            }
            let said = |(input, field): (usize, &Field)| {
                found
                    .words
                    .find_all(if is_a_hint { &field.hints } else { &field.labels })
                    .into_iter()
                    .map(move |range| (range, input))
            };
            let mut labels: Vec<_> = fields.iter().enumerate().flat_map(said).collect();
            let is_spelt_out = |(range, input): &(Range<usize>, usize)| {
                found.words.label_at(range.start, &fields[*input].labels[0]).is_some()
            };
            labels.sort_by_cached_key(|own| {
                (std::cmp::Reverse(own.0.len()), own.0.start, !is_spelt_out(own), !fields[own.1].is_required)
            });
            let rivalled: Vec<_> = labels
                .iter()
                .map(|own| {
                    labels
                        .iter()
                        .any(|other| other.0 == own.0 && other.1 != own.1 && is_spelt_out(other) >= is_spelt_out(own))
                })
                .collect();
            for ((label, input), is_rivalled) in labels.into_iter().zip(rivalled) {
                let (field, is_of_the_name) = (&fields[input], name.contains(&label.start));
                let is_explicit = found.words.role(label.end) == Role::Equals;
                let is_a_thing = self.words[found.skill].operands.iter().any(|operand| {
                    operand.inputs.iter().any(|(own, _)| field.path == [own.as_str()])
                        || is_a_hint && self.words.kinds[operand.kind].is_called(&found.words.tokens[label.start].word)
                });
                if !found.lacks(input)
                    || label.clone().any(|at| found.words.free(at).is_none())
                    || is_a_thing && !is_explicit
                    || is_a_hint && is_of_the_name
                {
                    continue;
                }
                if self.take_beside(found, input, label.clone(), name).is_some() {
                    found.words.take(label.clone());
                    if is_a_hint || is_rivalled {
                        found.words.guess(label, format!("`{}`", field.name()));
                    }
                }
            }
        }
    }

    fn take_beside(&self, found: &mut Match, input: usize, label: Range<usize>, name: &[usize]) -> Option<()> {
        let (field, words) = (&self.words.inputs(found.skill)[input], found.words.clone());
        let before = (0..label.start)
            .rfind(|at| !matches!(words.role(*at), Role::A | Role::The | Role::Of))
            .filter(|at| words.free(*at).is_some());
        let is_an_edit = self.words[found.skill].verb == Role::Update;
        // "Change the title of the task to X".
        let far = (label.end..words.tokens.len())
            .find(|at| is_an_edit && words.role(*at) == Role::To && words.role(label.end) == Role::Of);
        let after = if words.role(label.end) == Role::Equals {
            label.end + 1
        } else {
            words.skip(far.unwrap_or(label.end), &LINKS)
        };
        // 正文写"…" has a verb between the name and the value, and `signedBy` has "by" in its name.
        let is_a_link = |token: &Token| {
            ["写", "选"].contains(&token.text.as_str())
                || token.role() == Role::By && field.name().to_lowercase().ends_with("by")
        };
        let after = after + usize::from(words.free(after).is_some_and(is_a_link));
        let links = far.unwrap_or(label.end)..after;
        let choice = |at: usize| {
            field
                .choices
                .iter()
                .flat_map(|(value, labels)| labels.iter().map(move |own| (own, value)))
                .filter_map(|(own, value)| Some((words.label_at(at, own)?, value.clone())))
                .max_by_key(|(range, _)| range.len())
        };
        let is_a_label = |at: usize| {
            self.words.inputs(found.skill).iter().any(|other| words.label_at(at, &other.labels[0]).is_some())
        };
        let is_a_day = matches!(field.form, Form::Date | Form::Time);
        let variable = format!("$vars.{}", field.name());
        let (range, values) = match before.map(|at| (at, words.role(at))) {
            Some((at, Role::Without | Role::Not)) if field.form == Form::Flag => (at..at + 1, vec![false.into()]),
            Some((at, Role::Without | Role::Not))
                if self.words[found.skill].creates() && field.schema.get("default").is_none() =>
            {
                found.omitted.push(field.path.join("."));
                found.words.take([at]);
                return Some(());
            }
            Some((at, Role::Every)) if !field.choices.is_empty() => {
                (at..at + 1, vec![format!("$matrix.{}", field.name()).into()])
            }
            Some((at, Role::Wrong)) if words.free(after).is_some_and(|token| token.role().is_value()) => {
                found.words.take([at]);
                (after..after + 1, values_of(field, &words.tokens[after])?)
            }
            Some((at, Role::Wrong)) if field.form == Form::Secret || field.is_free_text() => {
                (at..at + 1, vec!["wrong-${run.id}".into()])
            }
            Some((at, Role::Correct)) if self.request.validator.variables.resolved().contains_key(field.name()) => {
                (at..at + 1, vec![variable.into()])
            }
            Some((at, Role::Correct)) if !field.is_required && self.words[found.skill].verb == Role::LogIn => {
                found.words.take([at]);
                return Some(());
            }
            _ if let Some((range, thing)) = self.thing_beside(&words, field, &label, after) => {
                found.words.guess(
                    label.clone(),
                    format!(
                        "`{}`, with the key of the {}",
                        field.name(),
                        self.words.kinds[self.things[thing].kind].name
                    ),
                );
                found.words.take(links.chain(range));
                found.keys.push((input, thing));
                return Some(());
            }
            // In 今天入住明天离店, each day stands before its name.
            Some((at, Role::Date))
                if is_a_day
                    && words.tokens[label.start].is_han()
                    && after == label.end
                    && words.role(after) == Role::Date =>
            {
                found.words.guess(at..at + 1, format!("the value of `{}`", field.name()));
                (at..at + 1, values_of(field, &words.tokens[at])?)
            }
            _ if let Some((range, value)) = choice(after) => (range, vec![value]),
            _ if let Some((range, value)) =
                (0..label.start).filter_map(choice).find(|(range, _)| range.end == label.start) =>
            {
                (range, vec![value])
            }
            _ if let Some((range, token, is_sure)) =
                self.text_after(&words, after, field).filter(|(range, _, is_sure)| {
                    !name.contains(&range.start) && (*is_sure || !is_a_label(range.start))
                })
                && let Some(values) = values_of(field, &token) =>
            {
                if !is_sure && field.schema["default"] != token.text && !self.comes_again(&token) {
                    found.words.guess(range.clone(), format!("the value of `{}`", field.name()));
                }
                (range, values)
            }
            Some((at, Role::Date | Role::Text))
                if (is_a_day || words.role_before(at) == Role::As) && words.tokens[label.start].is_han() =>
            {
                (at..at + 1, values_of(field, &words.tokens[at])?)
            }
            Some((at, Role::Number)) if field.form == Form::Number => {
                (at..at + 1, values_of(field, &words.tokens[at])?)
            }
            Some((at, Role::As))
                if let Some(values) = words
                    .free(at.wrapping_sub(1))
                    .filter(|token| token.role().is_value())
                    .and_then(|token| values_of(field, token)) =>
            {
                (at - 1..at, values)
            }
            _ if field.form == Form::Flag
                && !self.describes_the_subject(found, label.end)
                && !name.contains(&label.start) =>
            {
                (label.clone(), vec![true.into()])
            }
            // "Log in with email and password" names inputs that have their defaults.
            _ => {
                return (self.words[found.skill].verb == Role::LogIn && !field.is_required).then_some(());
            }
        };
        found.words.take(links.filter(|_| range.start == after));
        // The unit of "estimate 6 hours" has a place only if the field's description has it.
        let unit =
            field.hints.iter().find_map(|hint| words.label_at(range.end, hint)).filter(|_| field.form == Form::Number);
        found.words.take(unit.unwrap_or_default());
        found.give(input, range, values);
        Some(())
    }

    /// An input that takes an id may not say of what: "assigned to her", "in that milestone".
    fn thing_beside(
        &self,
        words: &Words,
        field: &Field,
        label: &Range<usize>,
        after: usize,
    ) -> Option<(Range<usize>, usize)> {
        let made = || (0..self.things.len()).rev().filter(|thing| self.things[*thing].giver.is_some());
        let is_its_noun = |thing: &usize| {
            words.find(&self.words.kinds[self.things[*thing].kind].nouns).as_ref() == Some(label)
                && (words.role_before(label.start) == Role::The
                    || words.tokens[label.start].is_han() && words.role_before(label.start) == Role::In)
        };
        let has_an_email = |thing: &usize| {
            self.things[*thing].giver.is_some_and(|call| {
                self.words.inputs(self.calls[call].skill).iter().any(|field| field.form == Form::Email)
            })
        };
        let by_name = self
            .text_at(words, after)
            .filter(|(_, name, _)| name.role() != Role::Number)
            .and_then(|(range, name, _)| Some((range, made().find(|thing| self.is_marked(&[*thing], &name))?)));
        let by_pronoun =
            || Some((after..after + 1, made().find(has_an_email).filter(|_| words.role(after) == Role::Person)?));
        let by_noun = || Some((after..after, made().find(is_its_noun)?));
        match field.form {
            Form::Number => by_name.or_else(by_pronoun).or_else(by_noun),
            Form::Text | Form::Any
                if field.is_list
                    || words.role_before(
                        words.tokens[..label.start].iter().rposition(|token| token.role() != Role::The)? + 1,
                    ) == Role::In =>
            {
                by_noun()
            }
            _ => None,
        }
    }

    fn text_after(&self, words: &Words, at: usize, field: &Field) -> Option<(Range<usize>, Token, bool)> {
        let token = words.free(at)?;
        match token.role() {
            Role::Truth | Role::Null => Some((at..at + 1, token.clone(), true)),
            Role::Empty if field.is_free_text() => {
                Some((at..at + 1, Token { text: String::new(), ..token.clone() }, true))
            }
            Role::Word
                if !field.choices.is_empty()
                    && words.role_before(at) != Role::Equals
                    && !token.text.starts_with(char::is_uppercase) =>
            {
                None
            }
            _ if field.form == Form::Object => {
                Some((at..at + 1, token.clone(), true)).filter(|_| token.value.is_object() || token.value.is_array())
            }
            Role::Word if field.is_free_text() && !token.is_han() && self.text_at(words, at).is_none() => {
                Some((at..at + 1, token.clone(), false))
            }
            _ => self.text_at(words, at),
        }
    }

    /// A word that the sentence uses again later is a name, and no word that the reader lacks.
    fn comes_again(&self, token: &Token) -> bool {
        !token.is_han()
            && self.ahead.iter().flat_map(|clause| &clause.tokens).any(|later| later.spelling == token.spelling)
    }

    /// In "rename the private repo", "private" says which thing it is, and is no value to write.
    fn describes_the_subject(&self, found: &Match, next: usize) -> bool {
        let skill = &self.words[found.skill];
        let is_a_noun =
            |token: &Token| skill.operands.iter().any(|operand| self.words.kinds[operand.kind].is_called(&token.word));
        let is_the_verb = found.words.tokens[..next - 1].iter().all(|token| token.role() == Role::Filler);
        !is_the_verb && found.words.tokens.get(next).is_some_and(is_a_noun)
    }

    /// Takes the words that are a choice of an input, or the opposite of a flag.
    pub(super) fn take_choices(&self, found: &mut Match, name: &[usize]) {
        let (fields, mut said) = (self.words.inputs(found.skill), Vec::new());
        for (input, field) in fields
            .iter()
            .enumerate()
            .filter(|(_, field)| !self.words[found.skill].spec.one_of.iter().any(|own| own == field.name()))
        {
            let flags = field.opposite.iter().map(|label| (Value::from(false), std::slice::from_ref(label)));
            for (value, labels) in field.choices.iter().map(|(value, labels)| (value.clone(), &labels[..])).chain(flags)
            {
                said.extend(
                    found
                        .words
                        .find(labels)
                        .filter(|range| {
                            !value.is_number()
                                && (!range.clone().all(|at| name.contains(&at))
                                    || self.words[found.skill].verb == Role::Update)
                        })
                        .map(|range| (range, input, value)),
                );
            }
        }
        said.sort_by_key(|(range, input, _)| (std::cmp::Reverse(range.len()), !fields[*input].is_required));
        for (range, input, value) in said.clone() {
            let is_denied = matches!(found.words.role_before(range.start), Role::Not | Role::Without);
            if found.lacks(input)
                && found.words.free(range.start).is_some()
                && !is_denied
                && !self.describes_the_subject(found, range.end)
            {
                if said.iter().any(|(own, other, _)| *own == range && *other != input && found.lacks(*other)) {
                    found.words.guess(range.clone(), format!("the value of `{}`", fields[input].name()));
                }
                let links = (0..range.start).rev().take_while(|at| {
                    found.words.role(*at) == Role::Is
                        && self.words[found.skill].verb == Role::Update
                        && found.words.tokens[*at].is_han()
                });
                found.words.take(links.collect::<Vec<_>>());
                found.give(input, range, vec![value]);
            }
        }
    }

    /// Takes the values whose form shows their input, such as an email address or a date.
    pub(super) fn take_by_form(&self, found: &mut Match) {
        let fields = self.words.inputs(found.skill);
        for (at, token) in found.words.all_free() {
            let pattern =
                if token.role() == Role::Date { Some(2) } else { FORM_PATTERNS.matches(&token.text).iter().next() };
            let endings: Vec<_> =
                NAMED_PATTERNS.matches(&token.text).iter().flat_map(|own| NAME_ENDINGS[own]).collect();
            let is_its_form = |field: &Field| {
                endings.iter().any(|end| field.name().to_lowercase().ends_with(**end))
                    || pattern.is_some_and(|own| FORMS[own].contains(&field.form))
                    || field.schema["default"] == token.text && field.choices.is_empty()
            };
            let mut open: Vec<_> = (0..fields.len())
                .filter(|input| {
                    found.lacks(*input)
                        && is_its_form(&fields[*input])
                        && !self.words[found.skill].takes_a_thing_by(&fields[*input])
                })
                .collect();
            open.sort_by_key(|input| !fields[*input].is_required);
            let Some((&input, values)) =
                open.first().and_then(|input| Some((input, values_of(&fields[*input], token)?)))
            else {
                continue;
            };
            let is_a_period = found.words.role_before(at) == Role::From && fields[input].is_required;
            if open.len() > 1 && !is_a_period && fields[open[1]].is_required == fields[input].is_required
                || pattern == Some(2) && !fields[input].is_required
            {
                found.words.guess(at..at + 1, format!("the value of `{}`", fields[input].name()));
            }
            found.give(input, at..at + 1, values);
        }
    }

    /// A number of things is the step's quantity, or says how many things it makes. Any other number goes to the only
    /// number that the skill requires.
    pub(super) fn take_count(&self, found: &mut Match) {
        let (skill, fields) = (&self.words[found.skill], self.words.inputs(found.skill));
        for (at, token) in found.words.all_free().filter(|(_, token)| token.role() == Role::Number) {
            let words = &found.words;
            // The 一 of 乔一帆 is part of a name.
            if token.is_han()
                && !token.is_count
                && words.free(at + 1).is_some_and(|next| next.role() == Role::Word && !self.words.knows(next))
            {
                continue;
            }
            let phrase = words.tokens[at + 1..]
                .iter()
                .take_while(|own| !own.role().is_preposition() && own.role() != Role::Comma);
            let made_noun = phrase.clone().find(|own| {
                skill.creates()
                    && self.words.has_word(found.skill, &own.word)
                    && !skill.operands.iter().any(|operand| self.words.kinds[operand.kind].is_called(&own.word))
                    && (own.is_plural() || own.is_han() || token.value == 1)
            });
            let follows_a_noun = words.role_before(at) == Role::Word
                && words.tokens[..at - 1].iter().any(|token| token.role() != Role::Filler);
            let counts = token.value.as_u64().filter(|_| {
                token.others.is_empty()
                    && words.role_before(at) != Role::Currency
                    && words.role(at + 1) != Role::Currency
            });
            let counts = counts.filter(|_| {
                token.is_count
                    || words.free(at + 1).is_none() && at + 1 < words.tokens.len() && !follows_a_noun
                    || words.role(at + 1) == Role::Of
            });
            let quantity = (0..fields.len()).find(|input| found.lacks(*input) && is_a_quantity(&fields[*input]));
            let mut numbers: Vec<_> = (0..fields.len())
                .filter(|input| {
                    found.lacks(*input)
                        && fields[*input].form == Form::Number
                        && fields[*input].entity.is_none()
                        && !fields[*input].name().to_lowercase().ends_with("id")
                })
                .collect();
            numbers.sort_by_key(|input| !fields[*input].is_required);
            match (counts, quantity) {
                (Some(count @ 1..), _)
                    if let Some(noun) = made_noun
                        && (quantity.is_none() || noun.is_plural()) =>
                {
                    found.rounds = count as usize;
                    found.words.take([at]);
                }
                (Some(_), Some(input)) => {
                    if made_noun.is_some_and(|noun| noun.text != "下单")
                        && token.value != 1
                        && !words.tokens[at + 1..].iter().any(|own| own.role() == Role::Create)
                    {
                        found.words.guess(at..at + 1, format!("the `{}`", fields[input].name()));
                    }
                    found.give(input, at..at + 1, vec![token.value.clone()]);
                }
                (Some(1), None)
                    if skill.makes
                        || skill.creates()
                        || found.mentions.iter().any(|own| matches!(own, Some(super::Which::New(..)))) =>
                {
                    found.words.take([at])
                }
                (Some(_), None) if skill.makes && !skill.is_write() => {
                    found.count = Some(token.clone());
                    found.words.take([at]);
                }
                _ if let Some(&input) = numbers.first().filter(|_| {
                    skill.is_write() && words.role_before(at) != Role::By && !self.is_a_main_text(found, at)
                }) =>
                {
                    if !fields[input].is_required
                        || numbers.get(1).is_some_and(|other| fields[*other].is_required)
                        || counts.is_some() && token.is_count
                    {
                        found.words.guess(at..at + 1, format!("the value of `{}`", fields[input].name()));
                    }
                    found.give(input, at..at + 1, values_of(&fields[input], token).unwrap_or_default());
                }
                _ => {}
            }
        }
    }

    /// The 801 of "a room 801" names the room, if the skill needs text for that and no number.
    fn is_a_main_text(&self, found: &Match, at: usize) -> bool {
        let open = self
            .words
            .inputs(found.skill)
            .iter()
            .enumerate()
            .filter(|(input, field)| found.lacks(*input) && field.is_required && field.entity.is_none());
        open.clone().any(|(_, field)| field.is_free_text())
            && open.clone().all(|(_, field)| field.form != Form::Number)
            && !found.words.role_before(at).is_preposition()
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

    /// Finds the words that have a place, but may mean more than the step does.
    pub(super) fn doubt_loose_ends(&self, found: &mut Match, name: &[usize]) {
        let (skill, words) = (&self.words[found.skill], found.words.clone());
        // "Extend it to 5 days" may well add 5.
        let is_a_target = |at: &usize| words.role(*at) == Role::Number && words.role_before(*at) == Role::To;
        if let Some(at) = (0..words.tokens.len()).find(is_a_target).filter(|_| skill.verb != Role::Update) {
            found.words.guess(at - 1..at + 1, format!("a value that `{}` is given as it stands", skill.name));
        }
        // "Add the label" names a thing, which a skill that has only the word in its name is not given.
        for &at in name.iter().filter(|at| words.role_before(**at) == Role::The && skill.is_write() && !skill.makes) {
            let is_passed = |thing: usize| {
                found.keys.iter().any(|(_, own)| *own == thing)
                    || skill.operands.iter().any(|own| own.kind == self.things[thing].kind)
            };
            let is_named = |thing: &usize| {
                words.role(at) == Role::Word
                    && self.words.kinds[self.things[*thing].kind].is_called(&words.tokens[at].word)
            };
            let mut named = (0..self.things.len()).filter(is_named).peekable();
            if named.peek().is_some() && !named.any(is_passed) && found.given.is_empty() {
                found.words.guess(
                    at - 1..at + 1,
                    format!("a part of the name of `{}`, which is not given that thing", skill.name),
                );
            }
        }
    }

    /// Takes what needs no name of the skill beside it.
    pub(super) fn take_values(&self, found: &mut Match) {
        self.take_labelled(found, &[]);
        self.take_by_form(found);
    }

    /// Reads words that only give values to the skill, as test data and a follow-up do. `None` unless all have a place.
    pub fn values_only<'t>(&self, skill: usize, tokens: &'t [Token]) -> Option<Match<'t>> {
        let mut found = Match::of(self.words, skill, Words::new(tokens));
        self.take_values(&mut found);
        let name: Vec<_> = found
            .words
            .all_free()
            .filter(|(_, token)| token.role() == Role::Word && self.words.has_word(skill, &token.word))
            .map(|(at, _)| at)
            .collect();
        found.words.take(name.iter().copied());
        if let Some(last) = name.last() {
            let colon = found.words.skip(last + 1, &[Role::Colon]) - 1;
            self.take_text(&mut found, &[*last, colon]);
        }
        if found.words.all_free().all(|(_, token)| token.role() != Role::Number || token.is_count) {
            self.take_count(&mut found);
        }
        (found.words.unplaced().is_empty() && !found.given.is_empty()).then_some(found)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{after_a_task, is_exact};

    #[test]
    fn a_value_goes_beside_its_name_or_to_its_choices() {
        assert_eq!(
            after_a_task(r#"add an urgent task "b" with estimate 2"#),
            "create_task(estimate=2 priority=urgent title=b)"
        );
        assert_eq!(
            after_a_task(r#"update_task title="x, y" estimate=3"#),
            "update_task(taskId=$task.id title=x, y estimate=3)"
        );
    }

    #[test]
    fn a_value_with_no_certain_place_is_not_exact() {
        assert!(!is_exact(r#"add a task "b" "c" 7"#));
        assert!(!is_exact("update the estimate by 2"));
        assert!(!is_exact("add a task with a long title"));
        assert!(!is_exact(r#"change it to "b""#));
    }
}
