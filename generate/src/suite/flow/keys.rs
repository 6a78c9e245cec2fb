//! Finds the key of each thing that a step needs, such as the id in its path. It adds the step that makes or reads that thing
//! if the plan has none yet.

use serde_json::{Map, Value};
use skillflow_registry::{Field, HANDLES, JsonType};

use super::{Flow, Unreachable, not_made};
use crate::suite::lessons::Lesson;
use crate::suite::operations::{Operation, is_a_person, noun_of};
use crate::suite::values::{is_a_name, made_up};

impl<'o> Flow<'o> {
    pub(super) fn made_by(&mut self, maker: &'o Operation<'o>) -> Result<usize, Unreachable> {
        let earlier = self.steps.iter().position(|added| added.operation.name == maker.name);
        let name = if maker.skill.logs_in() { "login".into() } else { maker.noun() };
        earlier.map_or_else(|| self.add(maker, &name, None), Ok)
    }

    pub(super) fn slot(
        &mut self,
        operation: &'o Operation<'o>,
        place: usize,
        field: &Field,
        lesson: &Lesson,
        thing: Option<usize>,
    ) -> Result<Value, Unreachable> {
        let way = &operation.route[..=operation.slots[place].0];
        // A write may only be about something that the plan made, and its first slot says whose the rest is.
        let must_be_own = place == 0 && !operation.is_read();
        // `POST /files/{path}` chooses the key of what it makes.
        let chooses_it = place > 0 && operation.method == "POST" && way.len() == operation.route.len();
        let entity = field.shape.entity().filter(|entity| !(chooses_it && operation.gives.contains(entity)));
        let by_entity = entity.map(|entity| self.entity(operation, entity, lesson, thing));
        match by_entity {
            Some(Ok((value, is_own))) if is_own || !must_be_own => return Ok(value),
            Some(Err(reason)) if place == 0 || !operation.is_maker && operation.method != "PUT" => return Err(reason),
            _ if must_be_own => return Err(not_made(field.name)),
            _ => {}
        }
        let is_its_collection = |own: &&Operation| {
            own.is_maker && own.spec.service == operation.spec.service && own.route == way[..way.len() - 1]
        };
        if field.shape.choices().is_empty()
            && let Some(maker) = self.context.operations.0.iter().find(is_its_collection)
        {
            let made = thing
                .filter(|at| self.steps[*at].operation.name == maker.name)
                .map_or_else(|| self.made_by(maker), Ok)?;
            let added = &self.steps[made];
            let sent = added
                .step
                .inputs()
                .find(|(name, _)| *name == field.name || is_a_name(name))
                .map(|(_, value)| value.clone());
            let given =
                || [field.name, "id"].into_iter().chain(HANDLES).find_map(|name| added.field(|own| own == name));
            return added.field(|own| own == field.name).or(sent).or_else(given).ok_or(not_made(field.name));
        }
        if field.shape.choices().is_empty()
            && let Some((_, value)) = self.slot_values.iter().find(|(own, _)| own == way)
        {
            return Ok(value.clone());
        }
        let is_set_here = |own: &Operation| own.route == way && ["PUT", "POST"].contains(&own.method.as_str());
        let is_free = self.context.operations.0.iter().any(is_set_here)
            || !field.shape.choices().is_empty()
            || !field.shape.may_be(JsonType::String);
        let about = format!("{} {}", field.name, field.shape.description());
        let value = if is_free { None } else { self.by_noun(operation, field, &about, &Map::new()) };
        let value = value
            .or_else(|| (is_free || place > 0).then(|| made_up(field, &field.name.replace('_', "-").to_lowercase())));
        let value = value.ok_or(format!("nothing gives its `{}`", field.name))?;
        self.slot_values.push((way.to_vec(), value.clone()));
        Ok(value)
    }

    /// A reference to the entity, and whether its thing is the plan's own.
    pub(super) fn entity(
        &mut self,
        operation: &'o Operation<'o>,
        entity: &str,
        lesson: &Lesson,
        thing: Option<usize>,
    ) -> Result<(Value, bool), Unreachable> {
        if !is_a_person(entity)
            && let Some(key) = thing.and_then(|at| self.steps[at].key(entity))
        {
            return Ok((key, true));
        } else if is_a_person(entity)
            && let Ok(person) = self.person(operation, Some(entity), lesson.is_about_the_caller)
        {
            return Ok((person, false));
        }
        let gives_it =
            |own: &Operation| own.spec.service == operation.spec.service && own.produces().any(|own| own == entity);
        let earlier = self
            .steps
            .iter()
            .rev()
            .filter(|added| gives_it(added.operation) && added.step.expect_error.is_none())
            .max_by_key(|added| added.operation.is_maker);
        if let Some(found) = earlier.and_then(|added| Some((added.key(entity)?, added.operation.is_maker))) {
            return Ok(found);
        }
        // The nearest maker comes first, and then the one that fits best into what the plan has already.
        let mut makers: Vec<_> = self.context.operations.0.iter().filter(|own| own.is_maker && gives_it(own)).collect();
        makers.sort_by_cached_key(|maker| {
            let met = maker
                .needs
                .iter()
                .filter(|need| self.steps.iter().any(|added| added.operation.gives.contains(need)))
                .count();
            (
                std::cmp::Reverse(maker.shared_with(operation)),
                maker.slots.len().max(maker.needs.len()) - met,
                std::cmp::Reverse(met),
                maker.route.len(),
            )
        });
        let mut reason = None;
        for maker in makers {
            match self.made_by(maker) {
                Ok(made) => return self.steps[made].key(entity).map(|key| (key, true)).ok_or_else(|| not_made(entity)),
                Err(_) => drop(reason.get_or_insert(format!("it needs `{}`, which is left out", maker.name))),
            }
        }
        self.read(operation, entity).ok_or(
            reason.unwrap_or_else(|| {
                format!("nothing that may be called gives its {}", noun_of(entity).replace('_', " "))
            }),
        )
    }

    /// Takes the entity from a read, such as the first item of a list.
    fn read(&mut self, operation: &'o Operation<'o>, entity: &str) -> Option<(Value, bool)> {
        let source = |own: &'o Operation<'o>| {
            own.spec.output().sources().into_iter().find(|source| source.entity == entity).map(|source| (own, source))
        };
        // A list of what others have made differs from run to run, so a list counts only inside the operation's own thing.
        let is_usable = |(own, source): &(&Operation, skillflow_registry::Source)| {
            own.is_read()
                && own.spec.service == operation.spec.service
                && !own.needs.contains(&entity)
                && (!source.is_listed()
                    || own.shared_with(operation) > 0 && (!own.slots.is_empty() || is_a_person(entity)))
        };
        let mut readers: Vec<_> = self.context.operations.0.iter().filter_map(source).filter(is_usable).collect();
        readers.sort_by_key(|(own, _)| (own.slots.len(), std::cmp::Reverse(own.shared_with(operation))));
        readers.into_iter().take(2).find_map(|(reader, source)| {
            let earlier = self.steps.iter().position(|added| added.operation.name == reader.name);
            let at = earlier.or_else(|| self.add(reader, &noun_of(entity), None).ok())?;
            Some((self.steps[at].reference(&source.path), false))
        })
    }

    /// Somebody whom a step names: the second identity if there is one, and otherwise the caller.
    pub(super) fn person(
        &mut self,
        operation: &'o Operation<'o>,
        entity: Option<&str>,
        is_the_caller: bool,
    ) -> Result<Value, Unreachable> {
        let key_of = |own: &'o Operation<'o>| {
            own.gives
                .iter()
                .copied()
                .filter(|own| entity.map_or(is_a_person(own), |entity| *own == entity))
                .min_by_key(|own| own.ends_with("id"))
        };
        let tells_who = |own: &&'o Operation<'o>| {
            own.is_read()
                && own.spec.service == operation.spec.service
                && own.spec.inputs().iter().all(|input| !input.required)
        };
        let found = self.context.operations.0.iter().filter(tells_who).find_map(|own| Some((own, key_of(own)?)));
        let (reader, entity) = found.ok_or("nothing says who the caller is")?;
        let identity = if is_the_caller { None } else { self.context.other_user(operation) };
        let earlier =
            self.steps.iter().position(|added| added.operation.name == reader.name && added.step.identity == identity);
        let at = earlier
            .map_or_else(|| self.add(reader, if identity.is_some() { "other_user" } else { "caller" }, None), Ok)?;
        self.steps[at].step.identity = identity;
        self.steps[at].key(entity).ok_or_else(|| not_made(entity))
    }
}
