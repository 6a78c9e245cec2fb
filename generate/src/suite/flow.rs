//! A plan as it is put together. Adding an operation first adds the steps that make what it needs, and then the clean-up of
//! what it makes.

use serde_json::{Map, Value, json};
use skillflow_plan::{Assert, FromMatrix, Plan, Step};
use skillflow_registry::{Field, HANDLES, JsonType};

use super::Context;
use super::lessons::Lesson;
use super::operations::{Operation, is_a_person, noun_of};
use super::values::{is_a_name, is_free_text, is_open, made_up};
use crate::fields::{has_word, is_generated, is_noun, words, written_path};

/// How long a chain of things may be in which each needs the one before.
const DEPTH: usize = 6;
/// Names that mean something else in a reference or an expression.
const RESERVED: &str = "run vars matrix inputs item random round list map type string int bool null in as if for var let package import namespace";

/// Why an operation cannot be reached.
pub(super) type Unreachable = String;

#[derive(Clone)]
pub(super) struct Added<'o> {
    pub operation: &'o Operation<'o>,
    pub step: Step,
}

#[derive(Clone)]
pub(super) struct Flow<'o> {
    pub context: &'o Context<'o>,
    pub steps: Vec<Added<'o>>,
    pub asserts: Vec<Assert>,
    finally: Vec<Step>,
    /// The operations whose needs are being met.
    open: Vec<&'o str>,
    /// The values that were made up for slots, by the part of the route that leads to each.
    slot_values: Vec<(Vec<String>, Value)>,
}

impl Added<'_> {
    pub fn name(&self) -> &str {
        self.step.outputs_as.as_deref().unwrap_or_default()
    }

    pub fn reference(&self, path: &[&str]) -> Value {
        format!("${}{}", self.name(), written_path(path).replace("[*]", "[0]")).into()
    }

    fn key(&self, entity: &str) -> Option<Value> {
        let path = self.operation.spec.path_to(entity).filter(|_| self.operation.gives.contains(&entity))?;
        Some(self.reference(&path))
    }

    /// The field of this name in its output, at the top or one object down.
    fn field(&self, is_it: impl Fn(&str) -> bool) -> Option<Value> {
        let fields = self.operation.spec.output().fields();
        let inner =
            fields.iter().flat_map(|outer| outer.shape.fields().into_iter().map(|own| vec![outer.name, own.name]));
        let mut paths = fields.iter().map(|own| vec![own.name]).chain(inner);
        paths.find(|path| path.last().is_some_and(|last| is_it(last))).map(|path| self.reference(&path))
    }
}

impl<'o> Flow<'o> {
    pub fn new(context: &'o Context<'o>) -> Self {
        let (steps, asserts, finally, open, slot_values) = Default::default();
        Self { context, steps, asserts, finally, open, slot_values }
    }

    /// Adds the operation, and gives its position. `thing` is the position of the step that made what it is about. Nothing is
    /// added if the operation cannot be reached.
    pub fn add(
        &mut self,
        operation: &'o Operation<'o>,
        name: &str,
        thing: Option<usize>,
    ) -> Result<usize, Unreachable> {
        let before = self.clone();
        self.try_to_add(operation, name, thing).inspect_err(|_| *self = before)
    }

    fn try_to_add(
        &mut self,
        operation: &'o Operation<'o>,
        name: &str,
        thing: Option<usize>,
    ) -> Result<usize, Unreachable> {
        if let Some(reason) = self.context.objection(operation) {
            return Err(reason);
        } else if self.open.len() > DEPTH || self.open.contains(&operation.name.as_str()) {
            return Err("what it needs cannot be made without it".into());
        }
        self.open.push(&operation.name);
        let lesson = self.context.lesson(operation);
        let inputs = self.inputs(operation, &lesson, thing, name)?;
        for first in lesson.before.iter().filter_map(|name| self.context.operations.named(name)) {
            if self.steps.iter().all(|added| added.operation.name != first.name) {
                self.try_to_add(first, &first.spec.name, None)?;
            }
        }
        self.open.pop();
        let step = Step { outputs_as: Some(self.free_name(name)), ..call(operation, inputs) };
        self.steps.push(Added { operation, step });
        let position = self.steps.len() - 1;
        if operation.is_maker {
            self.clean_up(position)?;
        }
        Ok(position)
    }

    fn free_name(&self, wanted: &str) -> String {
        let wanted = words(wanted).join("_");
        let is_plain = wanted.starts_with(|first: char| first.is_ascii_alphabetic())
            && !RESERVED.split(' ').any(|own| own == wanted);
        let wanted = if is_plain { wanted } else { format!("the_{wanted}") };
        let mut names = std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}_{number}")));
        names.find(|name| self.steps.iter().all(|added| !added.step.answers_to(name))).unwrap_or_default()
    }

    /// A thing inside another goes with that one, so it needs no clean-up of its own.
    fn clean_up(&mut self, made: usize) -> Result<(), Unreachable> {
        let maker = self.steps[made].operation;
        let Some(remover) = self.context.operations.life_of(maker).remover else { return Ok(()) };
        let removers = self.finally.iter().filter_map(|step| self.context.operations.named(step.skill.as_deref()?));
        let is_around = |outer: &Operation| {
            !outer.route.is_empty()
                && outer.route.len() < remover.route.len()
                && remover.route.starts_with(&outer.route)
                && !outer.spec.may_conflict()
        };
        if !removers.into_iter().any(is_around) {
            let count = self.steps.len();
            let inputs = self.inputs(remover, &Lesson::default(), Some(made), "removed")?;
            if self.steps.len() > count {
                return Err(format!("`{}` needs more than the thing itself to remove it", remover.name));
            }
            self.finally.insert(0, Step { after: Some(vec![self.steps[made].name().into()]), ..call(remover, inputs) });
        }
        Ok(())
    }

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

    /// A name or a plain number that the reply shows. Another value of a flag, a state or a key could stop the steps after it.
    fn can_be_changed(&self, update: &Operation, field: &Field) -> bool {
        let is_a_number = [JsonType::Integer, JsonType::Number].iter().any(|kind| field.shape.types() == [*kind]);
        let is_plain = field.name == "name" || is_a_number && !is_generated(field.name, &Value::Null);
        let output = update.spec.output();
        let shown = [Some(output), output.member("data")].into_iter().flatten().flat_map(|own| own.fields());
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
    fn by_noun(
        &mut self,
        operation: &'o Operation<'o>,
        field: &Field,
        text: &str,
        inputs: &Map<String, Value>,
    ) -> Option<Value> {
        let (said, is_a_list) = (words(text), field.shape.types() == [JsonType::Array]);
        let is_default =
            |name: &str| name.strip_prefix("default_").is_some_and(|noun| said.iter().any(|word| is_noun(word, noun)));
        let default = self.steps.iter().filter(|_| !is_a_list).find_map(|added| added.field(is_default));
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

    fn made_by(&mut self, maker: &'o Operation<'o>) -> Result<usize, Unreachable> {
        let earlier = self.steps.iter().position(|added| added.operation.name == maker.name);
        let name = if maker.skill.logs_in() { "login".into() } else { maker.noun() };
        earlier.map_or_else(|| self.add(maker, &name, None), Ok)
    }

    fn slot(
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
        if let Some(maker) =
            self.context.operations.0.iter().find(is_its_collection).filter(|_| field.shape.choices().is_empty())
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
        if let Some((_, value)) =
            self.slot_values.iter().find(|(own, _)| own == way).filter(|_| field.shape.choices().is_empty())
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
    fn entity(
        &mut self,
        operation: &'o Operation<'o>,
        entity: &str,
        lesson: &Lesson,
        thing: Option<usize>,
    ) -> Result<(Value, bool), Unreachable> {
        if let Some(key) = thing.and_then(|at| self.steps[at].key(entity)).filter(|_| !is_a_person(entity)) {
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
    fn person(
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
        let identity = self.context.other_user(operation).filter(|_| !is_the_caller);
        let earlier =
            self.steps.iter().position(|added| added.operation.name == reader.name && added.step.identity == identity);
        let at = earlier
            .map_or_else(|| self.add(reader, if identity.is_some() { "other_user" } else { "caller" }, None), Ok)?;
        self.steps[at].step.identity = identity;
        self.steps[at].key(entity).ok_or_else(|| not_made(entity))
    }

    pub fn names_a_person(&self) -> bool {
        self.steps.iter().any(|added| added.name() == "other_user")
    }

    pub fn plan(&self, name: String) -> Plan {
        let steps: Vec<_> = self.steps.iter().map(|added| added.step.clone()).collect();
        // A clean-up step names the step that it is for only where none of its inputs does.
        let tidy = |step: &Step| {
            let is_named = |made: &String| json!(step.inputs).to_string().contains(&format!("${made}"));
            Step { after: step.after.clone().filter(|after| !after.iter().all(is_named)), ..step.clone() }
        };
        Plan {
            name: Some(name),
            steps,
            asserts: self.asserts.clone(),
            finally: self.finally.iter().map(tidy).collect(),
            ..Plan::default()
        }
    }
}

fn call(operation: &Operation, inputs: Map<String, Value>) -> Step {
    Step {
        skill: Some(operation.name.clone()),
        inputs: (!inputs.is_empty()).then_some(FromMatrix::Written(inputs)),
        ..Step::default()
    }
}

fn not_made(what: &str) -> Unreachable {
    format!("no plan can make its `{what}`, and it must not act on what others have made")
}
