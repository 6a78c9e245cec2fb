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

/// What the words beside the name of an input say.
enum Beside {
    /// The input's values, and where the words say them.
    Values(Range<usize>, Vec<Value>),
    /// The input takes the key of this thing.
    Key(usize),
    /// The input is left out, or keeps its default.
    NoValue,
    /// The words give a value that the input cannot take.
    Unfit,
}

/// The place where a clause names an input.
struct Site<'s> {
    words: &'s Words<'s>,
    field: &'s Field,
    label: Range<usize>,
    /// The position and the role of the free word before the name, not counting articles.
    before: Option<(usize, Role)>,
    /// The words such as "is" that lead to a value after the name. That value starts at their end.
    links: Range<usize>,
}

impl<'s> Site<'s> {
    fn new(words: &'s Words<'s>, field: &'s Field, label: Range<usize>, is_an_edit: bool) -> Self {
        let before = (0..label.start)
            .rfind(|at| !matches!(words.role(*at), Role::A | Role::The | Role::Of))
            .and_then(|at| Some((at, words.free(at)?.role())));
        // In "change the title of the task to X", the value is far from the name.
        let start = (label.end..words.tokens.len())
            .find(|at| is_an_edit && words.role(*at) == Role::To && words.role(label.end) == Role::Of)
            .unwrap_or(label.end);
        let end = if words.role(label.end) == Role::Equals { label.end + 1 } else { words.skip(start, &LINKS) };
        // 正文写"…" has a verb between the name and the value, and `signedBy` has "by" in its name.
        let is_a_link = |token: &Token| {
            ["写", "选"].contains(&token.text.as_str())
                || token.role() == Role::By && field.name().to_lowercase().ends_with("by")
        };
        let end = end + usize::from(words.free(end).is_some_and(is_a_link));
        Self { words, field, label, before, links: start..end }
    }

    fn takes_a_day(&self) -> bool {
        matches!(self.field.form, Form::Date | Form::Time)
    }

    fn token_at(&self, at: usize) -> Beside {
        values_of(self.field, &self.words.tokens[at]).map_or(Beside::Unfit, |values| Beside::Values(at..at + 1, values))
    }

    /// One of the input's choices, after the name or else straight before it.
    fn choice(&self) -> Option<Beside> {
        let choice_at = |at: usize| {
            self.field
                .choices
                .iter()
                .flat_map(|(value, labels)| labels.iter().map(move |own| (own, value)))
                .filter_map(|(own, value)| Some((self.words.label_at(at, own)?, value.clone())))
                .max_by_key(|(range, _)| range.len())
        };
        let before = || (0..self.label.start).filter_map(choice_at).find(|(range, _)| range.end == self.label.start);
        let (range, value) = choice_at(self.links.end).or_else(before)?;
        Some(Beside::Values(range, vec![value]))
    }

    /// A value before the name, as in 明天入住, "3 nights" and "ada@example.com as the email".
    fn value_before(&self) -> Option<Beside> {
        let (words, (at, role)) = (self.words, self.before?);
        match role {
            Role::Date | Role::Text
                if (self.takes_a_day() || words.role_before(at) == Role::As)
                    && words.tokens[self.label.start].is_han() =>
            {
                Some(self.token_at(at))
            }
            Role::Number if self.field.form == Form::Number => Some(self.token_at(at)),
            Role::As => {
                let token = words.free(at.wrapping_sub(1)).filter(|token| token.role().is_value())?;
                Some(Beside::Values(at - 1..at, values_of(self.field, token)?))
            }
            _ => None,
        }
    }
}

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

    /// Takes the value that stands beside the input's name at `label`.
    fn take_beside(&self, found: &mut Match, input: usize, label: Range<usize>, name: &[usize]) -> Option<()> {
        let (skill, field) = (&self.words[found.skill], &self.words.inputs(found.skill)[input]);
        let words = found.words.clone();
        let site = Site::new(&words, field, label, skill.verb == Role::Update);
        let reading = self
            .read_modifier(found, &site)
            .or_else(|| self.read_key(found, &site))
            .or_else(|| self.read_value(found, &site, name));
        match reading {
            Some(Beside::Values(range, values)) => {
                if range.start == site.links.end {
                    found.words.take(site.links);
                }
                found.words.take(field.unit_at(&words, range.end).unwrap_or_default());
                found.give(input, range, values);
            }
            Some(Beside::Key(thing)) => found.keys.push((input, thing)),
            Some(Beside::NoValue) => {}
            // "Log in with email and password" names inputs that have their defaults.
            None if skill.verb == Role::LogIn && !field.is_required => {}
            Some(Beside::Unfit) | None => return None,
        }
        Some(())
    }

    /// Reads a word before the name that decides the value: "without", "every", "wrong" or "correct".
    fn read_modifier(&self, found: &mut Match, site: &Site) -> Option<Beside> {
        let (skill, field, after) = (&self.words[found.skill], site.field, site.links.end);
        let (at, role) = site.before?;
        let stands_for = |value: Value| Beside::Values(at..at + 1, vec![value]);
        Some(match role {
            Role::Without | Role::Not if field.form == Form::Flag => stands_for(false.into()),
            Role::Without | Role::Not if skill.creates() && field.schema.get("default").is_none() => {
                found.omitted.push(field.path.join("."));
                found.words.take([at]);
                Beside::NoValue
            }
            Role::Every if !field.choices.is_empty() => stands_for(format!("$matrix.{}", field.name()).into()),
            Role::Wrong if site.words.free(after).is_some_and(|token| token.role().is_value()) => {
                found.words.take([at]);
                site.token_at(after)
            }
            Role::Wrong if field.form == Form::Secret || field.is_free_text() => stands_for("wrong-${run.id}".into()),
            Role::Correct if self.request.validator.variables.resolved().contains_key(field.name()) => {
                stands_for(format!("$vars.{}", field.name()).into())
            }
            Role::Correct if !field.is_required && skill.verb == Role::LogIn => {
                found.words.take([at]);
                Beside::NoValue
            }
            _ => return None,
        })
    }

    /// Reads the words beside the name as a thing whose key the input takes. That is always a guess.
    fn read_key(&self, found: &mut Match, site: &Site) -> Option<Beside> {
        let (range, thing) = self.thing_beside(site.words, site.field, &site.label, site.links.end)?;
        let kind = &self.words.kinds[self.things[thing].kind].name;
        found.words.guess(site.label.clone(), format!("`{}`, with the key of the {kind}", site.field.name()));
        found.words.take(site.links.clone().chain(range));
        Some(Beside::Key(thing))
    }

    /// Reads a choice, a text or a number beside the name. A flag needs no value but its name.
    fn read_value(&self, found: &mut Match, site: &Site, name: &[usize]) -> Option<Beside> {
        let (words, field, label) = (site.words, site.field, &site.label);
        // In 今天入住明天离店, each day stands before its name.
        if let Some((at, Role::Date)) = site.before
            && site.takes_a_day()
            && words.tokens[label.start].is_han()
            && site.links.end == label.end
            && words.role(label.end) == Role::Date
        {
            found.words.guess(at..at + 1, format!("the value of `{}`", field.name()));
            return Some(site.token_at(at));
        }
        let value = site.choice().or_else(|| self.read_text_after(found, site, name)).or_else(|| site.value_before());
        if value.is_none()
            && field.form == Form::Flag
            && !self.describes_the_subject(found, label.end)
            && !name.contains(&label.start)
        {
            return Some(Beside::Values(label.clone(), vec![true.into()]));
        }
        value
    }

    fn read_text_after(&self, found: &mut Match, site: &Site, name: &[usize]) -> Option<Beside> {
        let (words, field) = (site.words, site.field);
        let (range, token, is_sure) = self.text_after(words, site.links.end, field)?;
        let is_its_label = |other: &Field| words.label_at(range.start, &other.labels[0]).is_some();
        if name.contains(&range.start) || !is_sure && self.words.inputs(found.skill).iter().any(is_its_label) {
            return None;
        }
        let values = values_of(field, &token)?;
        if !is_sure && field.schema["default"] != token.text && !self.comes_again(&token) {
            found.words.guess(range.clone(), format!("the value of `{}`", field.name()));
        }
        Some(Beside::Values(range, values))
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
        let by_pronoun = || match words.role(after) {
            Role::Person => Some((after..after + 1, made().find(has_an_email)?)),
            _ => None,
        };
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
                (token.value.is_object() || token.value.is_array()).then(|| (at..at + 1, token.clone(), true))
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
