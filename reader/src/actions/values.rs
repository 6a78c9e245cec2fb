//! Gives values to a step's inputs. This file has the values that their form places, such as an email address or a number of
//! things. `labelled` has those beside an input's name, and `text` has names and titles.

use std::sync::LazyLock;

use regex::RegexSet;
use serde_json::Value;

use super::{Match, Which};
use crate::sketch::Sketch;
use crate::vocabulary::{Field, Form};
use crate::words::{Role, Token, Words};

/// For each of `FORM_PATTERNS`, the forms of the inputs that take such a value.
const FORMS: [&[Form]; 5] = [&[Form::Email], &[Form::Url], &[Form::Date, Form::Time], &[Form::Secret], &[Form::Phone]];
pub(super) static FORM_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new([r"^\S+@\S+\.\S+$", "^https?://", r"^\d{4}-\d\d-\d\d", "^SECRET[0-9]+X$", r"^\+?\d[\d-]{6,}$"])
        .expect("valid patterns")
});

/// The positions of two of `FORM_PATTERNS`.
const DATE_PATTERN: usize = 2;
pub(super) const SECRET_PATTERN: usize = 3;

/// The names of files and the codes of colours, which go to the inputs whose names end so.
static NAMED_PATTERNS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new([r"^[\w/-]+\.[a-z]{1,4}$", "^#[[:xdigit:]]{6}$"]).expect("valid patterns"));
const NAME_ENDINGS: [&[&str]; 2] = [&["path", "filename", "file_name"], &["color", "colour"]];

/// The values of a token, which may be a list. A list input takes them all at once.
pub(super) fn values_of(field: &Field, token: &Token) -> Option<Vec<Value>> {
    let values: Vec<_> =
        [token].into_iter().chain(&token.others).map(|one| field.value_of(one)).collect::<Option<_>>()?;
    Some(if field.is_list && values.len() > 1 { vec![values.into()] } else { values })
}

impl Sketch<'_> {
    /// Takes the values whose form shows their input, such as an email address or a date.
    pub(super) fn take_by_form(&self, found: &mut Match) {
        let fields = self.words.inputs(found.skill);
        for (at, token) in found.words.all_free() {
            let pattern = if token.role() == Role::Date {
                Some(DATE_PATTERN)
            } else {
                FORM_PATTERNS.matches(&token.text).iter().next()
            };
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
                || pattern == Some(DATE_PATTERN) && !fields[input].is_required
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
            let (count, made_noun) = (count_at(words, at), self.made_noun(found, at));
            let quantity = (0..fields.len()).find(|input| found.lacks(*input) && fields[*input].is_a_quantity());
            match (count, quantity) {
                (Some(count @ 1..), _) if made_noun.is_some_and(|noun| quantity.is_none() || noun.is_plural()) => {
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
                        || found.mentions.iter().any(|own| matches!(own, Some(Which::New(..)))) =>
                {
                    found.words.take([at])
                }
                (Some(_), None) if skill.makes && !skill.is_write() => {
                    found.count = Some(token.clone());
                    found.words.take([at]);
                }
                _ => self.take_bare_number(found, at, count.is_some() && token.is_count),
            }
        }
    }

    /// The noun after the number at `at` that names what the skill makes, as "tasks" does in "add two urgent tasks".
    fn made_noun<'t>(&self, found: &Match<'t>, at: usize) -> Option<&'t Token> {
        let (skill, tokens) = (&self.words[found.skill], found.words.tokens);
        let mut phrase =
            tokens[at + 1..].iter().take_while(|own| !own.role().is_preposition() && own.role() != Role::Comma);
        phrase.find(|own| {
            skill.creates()
                && self.words.has_word(found.skill, &own.word)
                && !skill.operands.iter().any(|operand| self.words.kinds[operand.kind].is_called(&own.word))
                && (own.is_plural() || own.is_han() || tokens[at].value == 1)
        })
    }

    /// Gives the number at `at` to a write's first open input that takes a number. That is exact only if no other is required.
    fn take_bare_number(&self, found: &mut Match, at: usize, counts_things: bool) {
        let (skill, fields) = (&self.words[found.skill], self.words.inputs(found.skill));
        if !skill.is_write() || found.words.role_before(at) == Role::By || self.is_a_main_text(found, at) {
            return;
        }
        let takes_a_number = |field: &Field| {
            field.form == Form::Number && field.entity.is_none() && !field.name().to_lowercase().ends_with("id")
        };
        let mut open: Vec<_> =
            (0..fields.len()).filter(|input| found.lacks(*input) && takes_a_number(&fields[*input])).collect();
        open.sort_by_key(|input| !fields[*input].is_required);
        let Some(&input) = open.first() else { return };
        if !fields[input].is_required || open.get(1).is_some_and(|other| fields[*other].is_required) || counts_things {
            found.words.guess(at..at + 1, format!("the value of `{}`", fields[input].name()));
        }
        found.give(input, at..at + 1, values_of(&fields[input], &found.words.tokens[at]).unwrap_or_default());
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

    /// Finds the words that have a place, but may mean more than the step does.
    pub(super) fn doubt_loose_ends(&self, found: &mut Match, name: &[usize]) {
        let (skill, words) = (&self.words[found.skill], found.words.clone());
        // "Extend it to 5 days" may well add 5.
        let is_a_target = |at: &usize| words.role(*at) == Role::Number && words.role_before(*at) == Role::To;
        if skill.verb != Role::Update
            && let Some(at) = (0..words.tokens.len()).find(is_a_target)
        {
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

/// The number at `at`, if it counts things and is neither an amount of money nor the first of a list.
fn count_at(words: &Words, at: usize) -> Option<u64> {
    let token = &words.tokens[at];
    let is_money = words.role_before(at) == Role::Currency || words.role(at + 1) == Role::Currency;
    if is_money || !token.others.is_empty() {
        return None;
    }
    let follows_a_noun =
        words.role_before(at) == Role::Word && words.tokens[..at - 1].iter().any(|token| token.role() != Role::Filler);
    let leads_a_placed_word = words.free(at + 1).is_none() && at + 1 < words.tokens.len();
    let counts = token.is_count || leads_a_placed_word && !follows_a_noun || words.role(at + 1) == Role::Of;
    if counts { token.value.as_u64() } else { None }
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
