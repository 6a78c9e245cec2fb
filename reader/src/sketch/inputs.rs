//! Gives a step its values: those of its words, of the test data and of the answers, and those that it needs beside them.

use std::rc::Rc;

use serde_json::{Value, json};
use skillflow_plan::{FromMatrix, Source, Step};
use skillflow_registry::plain;

use super::{Sketch, follows, guessed, said};
use crate::actions::{Given, Match};
use crate::vocabulary::{Field, Form};
use crate::words::{Label, Role, Words};
use crate::{DoubtKind, Lesson};

/// The length of the `-${run.id}` at the end of a made-up name.
const RUN_ID_CHARS: u64 = 9;

pub(crate) fn set(step: &mut Step, field: &Field, value: Value, source: Source) {
    // A server may take plain text for base64, and store other bytes.
    let value = if field.schema.get("x-base64").is_some() { json!({"text": value}) } else { value };
    let value = if field.is_list && !value.is_array() && !value.is_null() { json!([value]) } else { value };
    let mut outer = step.input(&field.path[0]).filter(|outer| outer.is_object()).cloned().unwrap_or_default();
    *field.path[1..].iter().fold(&mut outer, |outer, name| &mut outer[name]) = value;
    step.set_input(&field.path[0], outer);
    step.sources.insert(format!("inputs.{}", field.path.join(".")), source);
}

impl Sketch<'_> {
    /// Returns the words by which the sentence can refer to those values later.
    pub(super) fn fill(&mut self, step: &mut Step, found: &Match, round: usize, things: &[usize]) -> Vec<Label> {
        let (skill, fields, mut marks) = (&self.words[found.skill], self.words.inputs(found.skill), Vec::new());
        for Given { input, values, quote } in found.given.iter().cloned().chain(self.test_data(found)) {
            let (field, value) = (&fields[input], values[round.min(values.len() - 1)].clone());
            let choice = field.choices.iter().find(|(own, _)| *own == value).map(|(_, labels)| labels.clone());
            let spelt = Label { terms: Vec::new(), ..self.words.dictionary.label(&plain(&value)) };
            marks.extend(choice.unwrap_or_else(|| if value == true { field.labels.clone() } else { vec![spelt] }));
            set(step, field, value, said(quote, "the words give this value"));
        }
        for (input, thing) in &found.keys {
            let sources = self.things[*thing]
                .giver
                .map(|call| self.words[self.calls[call].skill].spec.output().sources())
                .unwrap_or_default();
            let entity = sources.iter().find(|source| {
                (source.path.last() == Some(&"id")) != (fields[*input].form == Form::Text)
                    && self.words.is_of_kind(source.entity, self.things[*thing].kind)
            });
            match entity.and_then(|source| self.key(*thing, source.entity)) {
                Some(id) => set(step, &fields[*input], id, follows("the thing that an earlier step gives")),
                None => self.unplaced.push(self.clause.span()),
            }
        }
        for (at, field) in fields.iter().enumerate().filter(|(_, field)| !found.omitted.contains(&field.path.join(".")))
        {
            let id = format!("{}.{}", skill.name, field.name());

            let is_needed = field.is_required && !skill.spec.defaults.contains_key(&field.path[0])
                || self.request.lessons.contains(&Lesson::Needs(found.skill, at));
            if field.value_in(step).is_some() || skill.takes_a_thing_by(field) {
                continue;
            }
            let counted = things.iter().find(|thing| self.things[**thing].count.is_some() && field.is_a_quantity());
            let value =
                if let Some(count) = counted.and_then(|thing| Rc::make_mut(&mut self.things[*thing]).count.take()) {
                    Some((count.value, said(count.text, "the number of things that were picked")))
                } else if self.answers(&id).next().is_some() {
                    self.answered(&id, field)
                } else if is_needed {
                    self.supplied(found, field, things, &id, round)
                } else {
                    // A login after a registration is for that account.
                    let is_for_the_account = skill.verb == Role::LogIn && field.schema.get("default").is_none();
                    if is_for_the_account { self.earlier(found, field, things) } else { None }
                };
            value.into_iter().for_each(|(value, source)| set(step, field, value, source));
        }
        let missing: Vec<_> = fields
            .iter()
            .filter(|field| field.is_required)
            .map(|field| field.path.join("."))
            .filter(|own| found.omitted.contains(own))
            .collect();
        step.invalid = (!missing.is_empty()).then_some(FromMatrix::Written(missing));
        marks
    }

    /// The items of the test data that this step takes. An item goes to the first step that can take it.
    fn test_data(&mut self, found: &Match) -> Vec<Given> {
        let mut all = Vec::<Given>::new();
        for at in 0..self.data.len() {
            let (clause, takers) = self.data[at];
            let Some(datum) = self.values_only(found.skill, &clause.tokens) else { continue };
            let other = |given: &Given| {
                found
                    .given
                    .iter()
                    .chain(&all)
                    .find(|own| own.input == given.input)
                    .map(|own| own.values == given.values)
            };
            if datum.given.iter().any(|given| other(given) == Some(false)) {
                continue;
            }
            self.data[at].1 += 1;
            let new: Vec<_> = datum.given.iter().filter(|given| other(given).is_none()).cloned().collect();
            if takers == 0 {
                datum.words.guesses.iter().for_each(|guess| self.guess(guess));
                all.extend(new);
            } else if !new.is_empty() {
                self.guess(format!(
                    "\"{}\" goes only to the first step that takes it",
                    &self.request.text[clause.span()]
                ));
            }
        }
        all
    }

    fn answered(&mut self, id: &str, field: &Field) -> Option<(Value, Source)> {
        let (answer, text) = self.answers(id).next()?;
        let tokens = self.words.tokens(self.request.text, answer.span.clone());
        let is_whole =
            |labels: &[Label]| Words::new(&tokens).find(labels).is_some_and(|found| found.len() == tokens.len());
        let choice = field.choices.iter().find(|(_, labels)| is_whole(labels)).map(|(value, _)| value.clone());
        let value = match &tokens[..] {
            _ if choice.is_some() || !field.choices.is_empty() => choice,
            _ if field.is_list && text.starts_with('[') || field.form == Form::Object => text.parse().ok(),
            [only] => field.value_of(only),
            _ => field.value_of(&crate::Token { text: text.into(), ..Default::default() }),
        };
        if value.is_none() {
            self.ask_for(id, field, format!("`{}` cannot be \"{text}\". What should it be?", field.name()));
        }
        Some((value?, said(text, if answer.is_by_person { "a person's answer" } else { "an answer" })))
    }

    fn ask_for(&mut self, id: &str, field: &Field, text: String) {
        let doubt = self.ask(id.into(), DoubtKind::Value, text);
        (doubt.choices, doubt.is_secret) =
            (field.choices.iter().map(|(value, _)| plain(value)).collect(), field.form == Form::Secret);
    }

    /// The value that an earlier step gave the same input, if that step was about the same thing or about none.
    fn earlier(&self, found: &Match, field: &Field, things: &[usize]) -> Option<(Value, Source)> {
        let given = |(_, call): (usize, &super::Call)| {
            let is_alike =
                |own: &&Field| own.name() == field.name() || own.entity.is_some() && own.entity == field.entity;
            let is_related =
                things.last().is_none_or(|thing| call.made == Some(*thing) || call.things.last() == Some(thing));
            let value = self.words.inputs(call.skill).iter().find(is_alike)?.value_in(&call.step)?;
            (is_related
                && (field.form == Form::Text || things.is_empty() || self.words[found.skill].verb == Role::Update))
                .then(|| value.clone())
        };
        Some((self.latest_calls().find_map(given)?, follows("an earlier step gave it this value")))
    }

    /// A required value that nothing says: the variable of its name, an earlier value, or one that is made up for something new.
    fn supplied(
        &mut self,
        found: &Match,
        field: &Field,
        things: &[usize],
        id: &str,
        round: usize,
    ) -> Option<(Value, Source)> {
        let skill = &self.words[found.skill];
        if self.request.validator.variables.resolved().contains_key(field.name()) {
            return Some((format!("$vars.{}", field.name()).into(), follows("the variable of its name")));
        }
        if !skill.creates()
            && let Some(earlier) = self.earlier(found, field, things)
        {
            if skill.is_write() && !matches!(skill.verb, Role::Update | Role::Delete | Role::LogIn) {
                self.guess(format!("`{}` is given the `{}` of an earlier step", skill.name, field.name()));
            }
            return Some(earlier);
        }
        let number = 1 + self.calls.iter().filter(|call| call.skill == found.skill).count().max(round);
        let first_choice = match &field.choices[..] {
            [(first, _), others @ ..] if self.is_set_up || others.is_empty() => Some(first.clone()),
            _ => None,
        };
        let Some(value) = field
            .schema
            .get("default")
            .cloned()
            .or(first_choice)
            .or_else(|| if skill.creates() { made_up(field, number, !field.is_required) } else { None })
        else {
            self.ask_for(id, field, format!("What `{}` should `{}` use?", field.name(), skill.name));
            return None;
        };
        self.ask(id.into(), DoubtKind::Optional, "");
        Some((value, guessed("it is made up")))
    }
}

/// Text that only names or describes something new can be anything, as long as a second run does not find it taken.
/// So can any text that a trial run has shown to be required, since that plan is reviewed.
fn made_up(field: &Field, number: usize, is_from_a_trial: bool) -> Option<Value> {
    let name = field.name().to_lowercase();
    let names_or_describes = is_from_a_trial
        || ["name", "title", "subject", "body", "content", "text", "description", "message", "slug"]
            .iter()
            .any(|end| name.ends_with(end));
    let stem = if number > 1 { format!("test{number}") } else { "test".into() };
    let fits = |length: u64| {
        field.schema["maxLength"].as_u64().is_none_or(|most| length <= most)
            && field.schema["minLength"].as_u64().is_none_or(|least| length >= least)
    };
    match field.form {
        _ if field.schema.get("pattern").is_some() || !field.choices.is_empty() => None,
        Form::Email => Some(format!("{stem}-${{run.id}}@example.com").into()),
        Form::Text if names_or_describes && fits(stem.len() as u64 + RUN_ID_CHARS) => {
            Some(format!("{stem}-${{run.id}}").into())
        }
        Form::Text if names_or_describes && fits(RUN_ID_CHARS) && number == 1 => Some("t${run.id}".into()),
        _ => None,
    }
}
