//! Entities in a schema. A value is one by its own `x-entity`, or by the `x-entities` of an object around it, which
//! lets a shared or nested value be a different entity in each place.

use serde_json::{Value, json};

use crate::{JsonType, Shape, SkillSpec};

/// Stands for every item of a list in the path of a [`Source`].
pub const EACH_ITEM: &str = "*";

/// Where an output holds an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Source<'a> {
    pub entity: &'a str,
    pub path: Vec<&'a str>,
}

impl Source<'_> {
    /// Whether the output holds any number of them, of which no rule can choose one.
    pub fn is_listed(&self) -> bool {
        self.path.contains(&EACH_ITEM)
    }
}

impl<'a> Shape<'a> {
    fn entity_note(self) -> Option<&'a Value> {
        self.own_keyword("x-entity").or(self.given_entity).or_else(|| self.keyword("x-entity"))
    }

    pub fn entity(self) -> Option<&'a str> {
        self.entity_note()?.get("name")?.as_str()
    }

    /// The entity's own doc comment, which a field's does not replace.
    pub fn entity_description(self) -> &'a str {
        self.entity_note().and_then(|entity| entity.get("description")?.as_str()).unwrap_or_default()
    }

    pub(crate) fn entity_notes(self) -> &'a [Value] {
        self.keyword("x-entities").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// The entities that a value of this shape is or holds.
    pub fn sources(self) -> Vec<Source<'a>> {
        let in_fields = self.fields().into_iter().map(|field| (field.shape.entity(), vec![field.name]));
        let noted = self.entity_notes().iter().map(|note| {
            let path = note["path"].as_array().into_iter().flatten().filter_map(Value::as_str);
            (note["name"].as_str(), path.collect::<Vec<_>>())
        });
        let mut sources = Vec::new();
        for (entity, path) in in_fields.chain(noted).chain([(self.entity(), Vec::new())]) {
            let source = entity.map(|entity| Source { entity, path }).filter(|source| !sources.contains(source));
            sources.extend(source);
        }
        sources
    }

    /// Whether `found` is of an entity that does not belong here. An entity that was inferred may be a wrong guess,
    /// so it is enforced only where a mix-up can pass by chance: between numbers, such as an `id` for a `number`.
    pub fn refuses_entity_of(self, found: Shape) -> bool {
        let Some((need, have)) = self.entity().zip(found.entity()).filter(|(need, have)| need != have) else {
            return false;
        };
        let is_guess = |shape: Shape| shape.entity_note().is_some_and(|note| note["inferred"] == true);
        let [need_key, have_key] = [need, have].map(|entity| entity.rsplit('.').next());
        let may_share_a_series = need_key == have_key && need_key != Some("id");
        !(is_guess(self) || is_guess(found)) || (found.types().contains(&JsonType::Integer) && !may_share_a_series)
    }
}

impl SkillSpec {
    /// Makes the output at `path` a source of `entity`, or else of the entity that it is already, or else of a new
    /// one. Gives the `x-entity` of an input that takes it, or `None` where the output has no such place.
    #[doc(hidden)]
    pub fn offer(&mut self, path: &[String], entity: Option<String>) -> Option<Value> {
        let (mut shape, mut way) = (self.output(), Vec::new());
        for key in path {
            let is_item = shape.keyword("items").is_some() && (key == EACH_ITEM || key.parse::<usize>().is_ok());
            shape = if is_item { shape.item() } else { shape.member(key) }?;
            way.push(if is_item { EACH_ITEM } else { key });
        }
        let here: Vec<_> = self.output().sources().into_iter().filter(|source| source.path == way).collect();
        let known = here.first().map(|source| source.entity).or(shape.entity()).map(str::to_owned);
        let name = entity.or(known).unwrap_or_else(|| format!("{}.{}", self.name, way.join(".")));
        if here.iter().all(|source| source.entity != name) {
            let note = json!({"name": name, "path": way, "inferred": true});
            let notes: Value = [note].iter().chain(self.output().entity_notes()).cloned().collect();
            self.outputs.as_object_mut()?.insert("x-entities".into(), notes);
        }
        Some(json!({"name": name, "inferred": true}))
    }
}

/// What an entity identifies: `Ticket` for `TicketId`, `Ticket.number` and `desk/Ticket.number`.
pub fn thing_of(entity: &str) -> &str {
    // A schema's name may start with a package, as `io.k8s.api.core.v1.Pod` does.
    let mut names = entity.rsplit('/').next().unwrap_or(entity).split('.');
    let thing = names.clone().find(|name| name.starts_with(char::is_uppercase)).or(names.next()).unwrap_or(entity);
    thing.strip_suffix("Id").unwrap_or(thing)
}

/// `Ticket` for `TicketResponse` and `TicketVO`.
pub fn bare_type_name(name: &str) -> &str {
    let wrappers =
        ["Response", "Resp", "Dto", "DTO", "VO", "Vo", "Model", "Entity", "Resource", "Schema", "Read", "Out"];
    wrappers
        .iter()
        .fold(name, |name, wrapper| name.strip_suffix(wrapper).filter(|rest| !rest.is_empty()).unwrap_or(name))
}
