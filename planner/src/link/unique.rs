//! Adds `$run.id` to the names that a second run would find taken, and to every later use of them.

use serde_json::Value;

use super::Linking;
use crate::sketch::{Datum, Target, Test};
use crate::text::sense;
use crate::vocabulary::{SkillWords, Slot};

const RUN_ID: &str = "${run.id}";
const RUN_ID_CHARS: u64 = 9;

impl Linking<'_, '_> {
    pub(super) fn make_names_unique(&mut self) {
        let words = self.job.words;
        for at in self.kept..self.sketch.steps.len() {
            let step = std::sync::Arc::clone(&self.sketch.steps[at]);
            let skill = &words[step.skill];
            // Inside something new, no name is taken. A name that must be refused is meant as it is.
            let is_in_something_new = step.operands.iter().any(
                |(_, parent)| matches!(parent, Target::Step(maker) if words[self.sketch.steps[*maker].skill].creates()),
            );
            if !skill.creates() || is_in_something_new || step.refusal.is_some() {
                continue;
            }
            for (slot, given) in &step.values {
                let Some(name) = given
                    .json()
                    .and_then(Value::as_str)
                    .filter(|name| !name.contains('$') && !name.contains(crate::secrets::PLACEHOLDER))
                else {
                    continue;
                };
                if must_differ(skill, *slot) && has_room(&skill.slots[*slot], name) {
                    let unique = name
                        .split_once('@')
                        .map_or(format!("{name}-{RUN_ID}"), |(user, host)| format!("{user}-{RUN_ID}@{host}"));
                    self.rename(at, *slot, name, &unique);
                    self.rename_later_names(at, &skill.slots[*slot]);
                }
            }
        }
    }

    /// A thing's new name must be as free as its first.
    fn rename_later_names(&mut self, made: usize, first: &Slot) {
        let (words, mut later) = (self.job.words, Vec::new());
        for (at, step) in self
            .sketch
            .writes_to(&Target::Step(made), words)
            .filter(|(at, step)| *at != made && !words[step.skill].is(sense::CREATE))
        {
            let slots = &words[step.skill].slots;
            let is_a_name = |slot: usize| {
                slots[slot].thing.is_none()
                    && [first.field.name, "new_name"].iter().any(|name| {
                        slots[slot].field.name.trim_start_matches("new_").trim_start_matches("body_") == *name
                            || slots[slot].field.name == *name
                    })
            };
            let names = step
                .values
                .iter()
                .filter(|(slot, _)| is_a_name(*slot))
                .filter_map(|(slot, given)| Some((at, *slot, given.json()?.as_str()?.to_owned())));
            later.extend(names.filter(|(.., name)| !name.contains('$')));
        }
        for (at, slot, name) in later {
            let unique = name
                .split_once('@')
                .map_or(format!("{name}-{RUN_ID}"), |(user, host)| format!("{user}-{RUN_ID}@{host}"));
            self.rename(at, slot, &name, &unique);
        }
    }

    /// From the step `from` on, wherever the name stands for that thing.
    fn rename(&mut self, from: usize, slot: usize, name: &str, unique: &str) {
        fn replace(datum: &mut Datum, name: &str, unique: &str) {
            match datum {
                // "ada/notes" holds the name "notes".
                Datum::Json(Value::String(text)) => {
                    *text = text
                        .split('/')
                        .map(|part| if part == name { unique } else { part })
                        .collect::<Vec<_>>()
                        .join("/")
                }
                Datum::List(items) => items.iter_mut().for_each(|item| replace(item, name, unique)),
                _ => {}
            }
        }
        let words = self.job.words;
        for at in from..self.sketch.steps.len() {
            let step = self.sketch.step_mut(at);
            let slots = &words[step.skill].slots;
            for (own, given) in &mut step.values {
                let is_prose = slots[*own].words.is(sense::CONTENT)
                    || !slots[*own].words.choices.is_empty()
                    || slots[*own].field.is_secret();
                if (at, *own) == (from, slot) || at > from && !is_prose {
                    replace(&mut given.datum, name, unique);
                }
            }
            for expectation in step.expectations.iter_mut().filter(|one| !matches!(one.test, Test::Status(_))) {
                replace(&mut expectation.expected.datum, name, unique);
            }
        }
    }
}

/// Whether the service is known to allow the value only once: it finds the thing by it, or its document says so.
fn must_differ(skill: &SkillWords, at: usize) -> bool {
    let slot = &skill.slots[at];
    let is_key = |key: &str| {
        slot.field.name == key
            || skill.handle == Some(at) && skillflow_registry::HANDLES.contains(&key) && key != "title"
    };
    let keys: Vec<_> = skill.spec.output().sources().iter().filter_map(|source| source.path.last().copied()).collect();
    let is_keyed_by_name = keys.iter().any(|key| skillflow_registry::HANDLES.contains(key));
    let may_conflict = skill.spec.may_conflict();
    let is_an_account =
        |slot: &Slot| slot.words.is(sense::EMAIL) || slot.words.is(sense::USERNAME) || slot.words.is(sense::PHONE);
    let has_an_account = skill.slots.iter().any(is_an_account);
    let description = slot.field.shape.description().to_lowercase();
    keys.iter().any(|key| *key != "id" && is_key(key))
        || ["unique", "唯一", "不能重复", "不可重复"].iter().any(|word| description.contains(word))
        || slot.words.is(sense::EMAIL) && (is_keyed_by_name || may_conflict)
        || may_conflict && skill.handle == Some(at) && (!has_an_account || slot.words.is(sense::USERNAME))
}

/// A number, or a value with a fixed form, would be spoilt.
fn has_room(slot: &Slot, name: &str) -> bool {
    let shape = slot.field.shape;
    let fits = shape
        .keyword("maxLength")
        .and_then(Value::as_u64)
        .is_none_or(|most| name.chars().count() as u64 + RUN_ID_CHARS <= most);
    fits && slot.is_free_text()
        && shape.keyword("pattern").is_none()
        && !name.bytes().all(|digit| digit.is_ascii_digit())
}
