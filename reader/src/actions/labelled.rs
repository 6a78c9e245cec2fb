//! Values that the words place themselves: those beside the name of an input, and those that are one of its choices.

use std::ops::Range;

use serde_json::Value;

use super::Match;
use super::values::values_of;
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

impl Sketch<'_> {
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
}
