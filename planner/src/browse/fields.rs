//! What goes into a field: a value that the words give or describe, test data, or the project's own.

use heck::ToSnakeCase;
use skillflow_registry::page::{Control, Wording};

use super::controls::{Bound, FILLED, spelt};
use super::naming::best;
use super::phrases::*;
use super::walk::{Doubt, Known, Reading, Walk, asks};
use crate::text::{is_han, sense};

const RUN_ID: &str = "${run.id}";
const VALUE_WORDS: usize = 6;
/// After these, words describe a value and are none.
const DETERMINERS: [&str; 16] = [
    "a",
    "an",
    "the",
    "some",
    "any",
    "my",
    "its",
    "that",
    "this",
    "something",
    "anything",
    "nothing",
    "no",
    "more",
    "too",
    "very",
];

/// The id of the question about a field's value.
pub(super) fn value_id(field: &str) -> String {
    format!("web_action.{}", field.to_snake_case())
}

impl<'w> Walk<'w, '_> {
    /// A quotation, or one word that is plainly a value: PAID, 25, qa-demo.
    pub fn literal(&self, text: &str) -> Option<String> {
        let text = text.trim();
        let is_a_value =
            !text.contains(' ') && !text.contains(is_han) && text.contains(|letter: char| !letter.is_lowercase());
        let is_known = || self.known.iter().any(|known| known.said == text);
        self.quotes
            .only(text)
            .cloned()
            .or_else(|| (is_a_value && !self.quotes.are_in(text) || is_known()).then(|| text.into()))
    }

    /// Where the grammar leaves no doubt that a value stands.
    pub fn plain_words(&self, text: &str) -> Option<String> {
        let words: Vec<_> = text.split_whitespace().collect();
        let is_described = DETERMINERS.contains(&words.first()?.to_lowercase().as_str()) && words[0] != "A"
            || ["一个", "一些", "任意", "超过", "该"].iter().any(|lead| text.starts_with(lead));
        let is_plain = words.len() <= VALUE_WORDS
            && !is_described
            && !NO_VALUE.is_match(text.trim())
            && !self.quotes.are_in(text)
            && DESCRIBED.captures(text).is_none_or(|found| found["field"].is_empty());
        self.literal(text).or_else(|| is_plain.then(|| text.trim().into()))
    }

    pub fn empty(&mut self, text: &str) -> Reading {
        let found = EMPTIES.captures(text).ok_or(Doubt::Unread)?;
        let field = self.field_called(group(&found, &["field", "cleared", "left"]).unwrap_or_default(), "clear {}")?;
        self.reach(&field).and_then(|()| self.enter(&field, ""))
    }

    fn field_called(&self, text: &str, verb: &str) -> Reading<Bound<'w>> {
        let found = self.control_called(text, FILLED, true, verb);
        let is_the_search = || {
            self.phrase(&without(&KIND, text))
                .take(&self.phrase("search"), false)
                .is_some_and(|(_, left)| left.is_spent())
        };
        found.or_else(|doubt| if is_the_search() { self.search_field() } else { Err(doubt) })
    }

    pub fn fill(&mut self, text: &str) -> Reading {
        let found = FILL.captures(text).ok_or(Doubt::Unread)?;
        let rest = group(&found, &["rest", "value"]).unwrap_or_default();
        if let Some((first, second)) =
            rest.split_once(" and ").filter(|(first, second)| first.contains(" in ") && !second.contains(" in "))
        {
            let value = first.split(" in ").next().unwrap_or_default();
            return self
                .fill(&format!("enter {first}"))
                .and_then(|()| self.fill(&format!("enter {value} in {second}")));
        }
        // "The name X and password Y" was kept whole in case it was a login's.
        if let Some((first, second)) = rest.split_once(" and ") {
            let described = DESCRIBED
                .captures(first)
                .and_then(|found| found.name("right").or(found.name("wrong")))
                .filter(|_| !second.contains(' '));
            let second = format!("enter {} {second}", described.map_or("", |word| word.as_str()));
            return self.fill(&format!("enter {first}")).and_then(|()| self.fill(&second));
        }
        let mut splits = self.splits(rest);
        if let Some(field) = group(&found, &["field"]).filter(|field| !field.is_empty()) {
            splits = vec![(field.to_owned(), self.plain_words(rest))];
            if splits[0].1.is_none() {
                splits[0].0 = DESCRIBED
                    .captures(rest)
                    .map_or(rest.into(), |found| format!("{} {field}", found[0].trim_end_matches(&found["field"])));
            }
        }
        let (mut scored, mut doubt) = (Vec::new(), Doubt::Unread);
        for (words, value) in splits {
            let described = DESCRIBED.captures(&words);
            let verb = format!("enter \"{}\" in {{}}", value.as_deref().unwrap_or("…"));
            let bare = described.as_ref().map(|found| self.field_called(&found["field"], &verb)).filter(Result::is_ok);
            match self
                .field_called(&words, &verb)
                .map(|field| (field, false))
                .or_else(|doubt| bare.map_or(Err(doubt), |field| field.map(|field| (field, true))))
            {
                // The more of the words that the field's name takes, the likelier.
                Ok((field, is_described)) => scored.push((
                    field.cost + value.as_ref().map_or(0.0, |value| 0.05 * (1 + value.matches(' ').count()) as f32),
                    (field, words.clone(), value, is_described),
                )),
                Err(other) if matches!(doubt, Doubt::Unread) => doubt = other,
                Err(_) => {}
            }
        }
        let Some((field, words, value, is_described)) = best(scored).into_iter().next() else {
            return self.attempt(|walk| walk.choose(rest)).map_err(|_| self.unfound(doubt, FILLED, ""));
        };
        self.reach(&field)?;
        match value {
            Some(value) => self.enter(&field, &value),
            None => {
                let written = self.value_for(field.control, if is_described { &words } else { "" })?;
                self.enter_written(&field, "", written)
            }
        }
    }

    /// Each way to read the words as a field and a value, or as a field alone.
    fn splits(&self, text: &str) -> Vec<(String, Option<String>)> {
        let mut splits = vec![(text.to_owned(), None)];
        let gaps = text
            .char_indices()
            .skip(1)
            .filter(|(at, letter)| *letter == ' ' || is_han(*letter) != text[..*at].ends_with(is_han));
        for (left, right) in gaps.map(|(at, _)| text.split_at(at)).map(|(left, right)| (left.trim(), right.trim())) {
            let led = |leads: &[&str]| leads.iter().find_map(|lead| right.strip_prefix(lead)).map(str::trim);
            if let Some(field) = led(&["in ", "into ", "as ", "for ", "on ", "作为", "到"]) {
                splits.extend(self.plain_words(left).map(|value| (field.into(), Some(value))));
                // In "a unique name in the title", the noun says nothing more.
                let described = DESCRIBED.captures(left).filter(|found| !found["field"].contains(' '));
                splits.extend(
                    described.map(|found| (format!("{} {field}", found[0].trim_end_matches(&found["field"])), None)),
                );
            }
            let field = left.trim_end_matches([':', '：', '=', '为']);
            let value = led(&["with ", "to ", "as ", "= "])
                .or((field != left).then_some(right))
                .and_then(|value| self.plain_words(value));
            let one_word = || {
                self.plain_words(right)
                    .filter(|_| !right.contains(' ') && !right.contains(is_han) && !KIND.is_match(right))
            };
            let one_word = || one_word().filter(|_| ![" in ", " into "].iter().any(|lead| left.contains(lead)));
            splits.extend(value.or_else(one_word).map(|value| (field.into(), Some(value))));
        }
        splits
    }

    /// As a plan writes it. `words` may call it correct, wrong, the same as before, or new.
    pub fn value_for(&mut self, control: &Control, words: &str) -> Reading<String> {
        let (name, described) = (self.phrase(&control.name), DESCRIBED.captures(words));
        let is = |kind: &str| described.as_ref().is_some_and(|found| found.name(kind).is_some());
        let is_for_it = |label: &str| name.take(&self.phrase(label), false).is_some();
        if let Some(at) = self.data.iter().position(|(given, _)| is_for_it(&given.label)) {
            return Ok(self.data.remove(at).0.written);
        } else if let Some(answer) = self.job.answers.get(&value_id(&control.name)) {
            return Ok(self.written(answer.text));
        }
        let host = if name.has(|token| token.meaning.is(sense::EMAIL))
            && !name.has(|token| token.meaning.is(sense::USERNAME))
        {
            "@example.com"
        } else {
            ""
        };
        let value = match () {
            _ if is("wrong") => Some(format!("wrong-{RUN_ID}{host}")),
            _ if is("same") => self.recall(&control.name),
            _ if described.is_some() && !is("right") => Some(format!("test-{RUN_ID}{host}")),
            _ => self.usual_value(control),
        };
        value.ok_or_else(|| Doubt::Value(control.name.clone()))
    }

    /// The field's `default`, or the project's variable of its name.
    pub fn usual_value(&self, control: &Control) -> Option<String> {
        let (name, variables) = (self.phrase(&control.name), &self.job.validator.variables);
        let named = variables.values.keys().chain(variables.overrides.keys()).filter_map(|variable| {
            let (cost, left) = name.take(&self.phrase(variable), false)?;
            (left.is_spent() || name.starts_like(&self.phrase(variable))).then(|| (cost, format!("$vars.{variable}")))
        });
        control.default.clone().or_else(|| best(named.collect()).into_iter().next())
    }

    pub fn enter(&mut self, field: &Bound<'w>, said: &str) -> Reading {
        let is_new = self.known.iter().all(|known| known.said != said) && !said.is_empty() && !said.starts_with('$');
        let written = match said.split_once('@') {
            _ if !(field.control.unique && is_new) => self.written(said),
            Some((user, host)) => format!("{}-{RUN_ID}@{host}", self.written(user)),
            None => format!("{}-{RUN_ID}", self.written(said)),
        };
        self.enter_written(field, said, written)
    }

    pub fn enter_written(&mut self, field: &Bound<'w>, said: &str, written: String) -> Reading {
        let Control { name, options, .. } = field.control;
        if options.is_empty() {
            self.act("fill", &field.locator, Some(&written));
        } else {
            let is_it = |option: &&String| {
                Wording::of(option).is(said)
                    || self.phrase(said).take(&self.phrase(option), false).is_some_and(|(_, left)| left.is_spent())
            };
            let Some(option) = options.iter().find(is_it) else {
                return asks(format!("{} has no such option; it has {}.", spelt(&field.locator), options.join(", ")));
            };
            self.act("select", &field.locator, Some(&skillflow_validator::Template::escape(option)));
        }
        let label = format!("{} . {name} {}", field.page.name, field.control.aliases.join(" "));
        self.known.extend((!written.is_empty()).then(|| Known {
            label,
            said: if said.is_empty() { written.clone() } else { said.into() },
            written,
        }));
        self.last_field = Some(field.control.clone());
        Ok(())
    }
}
