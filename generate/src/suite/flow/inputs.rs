//! Chooses which inputs a step gets, and the value of each one that is not the key of a thing.

use serde_json::{Map, Value, json};
use skillflow_registry::{Field, JsonType};

use super::{Added, Flow, Unreachable, not_made};
use crate::fields::{ENVELOPES, has_word, is_generated, is_noun, words};
use crate::suite::lessons::Lesson;
use crate::suite::operations::{Operation, noun_of};
use crate::suite::values::{is_a_name, is_free_text, is_open, made_up};

impl<'o> Flow<'o> {
    pub fn inputs(
        &mut self,
        operation: &'o Operation<'o>,
        lesson: &Lesson,
        thing: Option<usize>,
        name: &str,
    ) -> Result<Map<String, Value>, Unreachable> {
        let (spec, mut inputs) = (operation.spec, Map::new());
        for (place, (_, slot)) in operation.slots.iter().enumerate() {
            let field = spec.input(slot).ok_or(format!("its slot `{slot}` is no input"))?;
            let value = self.slot(operation, place, &field, lesson, thing)?;
            inputs.insert(field.name.into(), value);
        }
        let word = match operation.key() {
            _ if operation.is_update() => "changed",
            Some(key) if operation.is_maker && operation.gives.contains(&key) && operation.noun() == noun_of(key) => {
                "copy"
            }
            _ => &name.replace('_', "-"),
        };
        // Of inputs that exclude each other, one that needs no other thing makes the shortest plan.
        let chosen =
            spec.one_of.iter().min_by_key(|name| spec.input(name).is_some_and(|input| input.shape.entity().is_some()));
        let needs_a_thing = operation.slots.is_empty() && !operation.is_read() && !operation.is_maker;
        for field in
            spec.inputs().into_iter().filter(|field| !operation.slots.iter().any(|(_, slot)| slot == field.name))
        {
            let is_needed = field.required
                || chosen.is_some_and(|chosen| chosen == field.name)
                || lesson.inputs.contains(field.name);
            let value = match field.shape.entity() {
                _ if spec.defaults.contains_key(field.name) => None,
                Some(entity) if is_needed || field.is_secret() => {
                    let (value, is_own) = self.entity(operation, entity, lesson, thing)?;
                    if needs_a_thing && operation.key() == Some(entity) && !is_own {
                        return Err(not_made(field.name));
                    }
                    Some(value)
                }
                _ if is_needed => {
                    Some(self.plain_input(operation, &field, &inputs, thing).unwrap_or_else(|| made_up(&field, word)))
                }
                _ if operation.is_read()
                    || operation.skill.logs_in()
                    || ["header", "query", "cookie"].iter().any(|place| field.goes_in(place)) =>
                {
                    None
                }
                _ if operation.is_update() && !lesson.changes_only_texts && self.can_be_changed(operation, &field) => {
                    Some(made_up(&field, word))
                }
                _ => self.optional_input(operation, &field, &inputs, word),
            };
            inputs.extend(value.map(|value| (field.name.to_owned(), value)));
        }
        Ok(inputs)
    }

    /// An optional input is sent if it gives the checks something to compare, or gives an action something to do.
    fn optional_input(
        &mut self,
        operation: &'o Operation<'o>,
        field: &Field,
        inputs: &Map<String, Value>,
        word: &str,
    ) -> Option<Value> {
        let is_text = is_free_text(field) && !(operation.is_update() && self.is_a_key(operation, field.name))
            || is_open(field.shape) && field.name == "data";
        // A thing that starts with content has more to act on.
        let is_a_file = field.shape.keyword("x-file").is_some();
        let fills_it = field.shape.types() == [JsonType::Boolean] && has_word(field.name, "init initialize");
        match () {
            _ if operation.is_removal() => None,
            _ if is_text || is_a_file || operation.is_maker && (field.name == "name" || fills_it) => {
                Some(made_up(field, word))
            }
            _ if !operation.is_maker && operation.route.last().is_some_and(|last| last == field.name) => {
                self.by_noun(operation, field, field.name, inputs).or_else(|| Some(made_up(field, word)))
            }
            _ => None,
        }
    }

    /// A name or a plain number that the response shows. Another value of a flag, a state or a key could stop the steps after it.
    fn can_be_changed(&self, update: &Operation, field: &Field) -> bool {
        let is_a_number = [JsonType::Integer, JsonType::Number].iter().any(|kind| field.shape.types() == [*kind]);
        let is_plain = field.name == "name" || is_a_number && !is_generated(field.name, &Value::Null);
        let output = update.spec.output();
        let shown =
            ENVELOPES.iter().filter_map(|name| output.member(name)).chain([output]).flat_map(|own| own.fields());
        is_plain
            && field.shape.entity().is_none()
            && !self.is_a_key(update, field.name)
            && shown.into_iter().any(|own| own.name == field.name && own.shape.types() == field.shape.types())
    }

    /// Whether the thing that the operation is about is found by this field.
    pub fn is_a_key(&self, operation: &Operation, field: &str) -> bool {
        operation.key().is_some_and(|key| key.ends_with(&format!(".{field}")))
    }

    /// A value for a needed input with no entity, where the plan has a better one than a made-up one.
    fn plain_input(
        &mut self,
        operation: &'o Operation<'o>,
        field: &Field,
        inputs: &Map<String, Value>,
        thing: Option<usize>,
    ) -> Option<Value> {
        if let Some(known) = self.context.known_value(operation, field.name) {
            return Some(known);
        } else if is_free_text(field) || is_a_name(field.name) || !field.shape.choices().is_empty() {
            return None;
        }
        let is_of_the_thing = |added: &&Added| {
            added.operation.is_beside(operation) || thing.is_some_and(|at| std::ptr::eq(*added, &self.steps[at]))
        };
        let given =
            self.steps.iter().rev().filter(is_of_the_thing).find_map(|added| added.field(|name| name == field.name));
        let whose = || {
            has_word(field.name, "owner user username assignee reviewer")
                .then(|| self.person(operation, None, has_word(field.name, "owner")).ok())
        };
        let person = given
            .map(Some)
            .or_else(whose)
            .flatten()
            .map(|one| if field.shape.types() == [JsonType::Array] { json!([one]) } else { one });
        person.or_else(|| {
            self.by_noun(operation, field, &format!("{} {}", field.name, field.shape.description()), inputs)
        })
    }

    /// For an input that names a kind of thing, as `labels` does: the parent's default of that kind, or the key of a new one.
    pub(super) fn by_noun(
        &mut self,
        operation: &'o Operation<'o>,
        field: &Field,
        text: &str,
        inputs: &Map<String, Value>,
    ) -> Option<Value> {
        let (said, is_a_list) = (words(text), field.shape.types() == [JsonType::Array]);
        let is_default =
            |name: &str| name.strip_prefix("default_").is_some_and(|noun| said.iter().any(|word| is_noun(word, noun)));
        let default = if is_a_list { None } else { self.steps.iter().find_map(|added| added.field(is_default)) };
        if default.as_ref().is_some_and(|own| inputs.values().all(|used| used != own)) {
            return default;
        }
        let wanted = if is_a_list { field.shape.item()? } else { field.shape };
        let makers = self
            .context
            .operations
            .0
            .iter()
            .filter(|maker| maker.is_maker && maker.shared_with(operation) > 1 && maker.name != operation.name);
        let named =
            makers.filter_map(|maker| Some((said.iter().position(|word| is_noun(word, &maker.noun()))?, maker)));
        let (_, maker) = named.min_by_key(|(place, maker)| (*place, maker.route.len()))?;
        let fits = |entity: &&str| {
            let shape = maker
                .spec
                .path_to(entity)
                .and_then(|path| path.iter().try_fold(maker.spec.output(), |own, name| own.member(name)));
            shape.is_some_and(|own| own.types().iter().any(|kind| wanted.may_be(*kind)))
        };
        let (entity, made) = (maker.produces().find(fits)?, self.made_by(maker).ok()?);
        self.steps[made].key(entity).map(|key| if is_a_list { json!([key]) } else { key })
    }
}
