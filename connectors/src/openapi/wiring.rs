//! Infers which field of which response each parameter takes, from the paths and the schemas alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heck::ToSnakeCase;
use serde_json::{Value, json};
use skillflow_registry::{EACH_ITEM, Field, JsonType, bare_type_name, naming_metadata};

use super::names::singular;
use super::rpc::Procedure;
use super::schema::Definitions;
use super::things::{self, Returned, Thing, Wanted};
use crate::{Endpoint, Place, slots};

/// Shorter than this, the start of a name says nothing.
const SHORTEST_ABBREVIATION: usize = 3;
/// Parameters of these names mean something else in each path.
const VAGUE: [&str; 7] = ["id", "name", "key", "index", "number", "type", "slug"];

/// A thing, by its position, and the path to its field.
type Key<'a> = (usize, Vec<&'a str>);

struct Wiring<'a> {
    endpoints: &'a [Endpoint],
    things: Vec<Thing<'a>>,
    returned: Vec<Option<Returned<'a>>>,
    /// Each endpoint's path with its parameters unnamed.
    routes: Vec<String>,
    by_route: HashMap<(&'a str, String), usize>,
    /// Things that a POST returns, by their names in snake case.
    creatable: BTreeMap<String, usize>,
    /// Things that a procedure creates or reads, by the noun in its path.
    by_noun: HashMap<String, usize>,
}

/// Marks inputs with `x-entity`, and outputs and definitions with `x-entities`.
pub(super) fn infer(endpoints: &mut [Endpoint], definitions: &mut Definitions, namespace: &str) {
    let wiring = Wiring::new(endpoints, definitions);
    let wired = wiring.inputs(definitions);
    let entity = |(thing, path): &Key| format!("{namespace}{}.{}", wiring.things[*thing].name, path.join("."));
    let mut keys = vec![BTreeSet::new(); wiring.things.len()];
    for (.., key) in &wired {
        keys[key.0].insert(key.clone());
    }
    for (position, thing) in wiring.things.iter().enumerate() {
        // Even where nothing takes it: so it cannot be passed for a `number`.
        let has_id =
            thing.fields.iter().any(|field| field.name == "id" && field.shape.types().contains(&JsonType::Integer));
        keys[position].extend(has_id.then(|| (position, vec!["id"])));
    }
    let notes = |thing: usize, way: &[&str]| {
        let note = |key: &Key| json!({"name": entity(key), "path": ([way, &key.1].concat()), "inferred": true});
        (!keys[thing].is_empty()).then(|| keys[thing].iter().map(note).collect::<Value>())
    };

    let on_inputs: Vec<_> = wired.iter().map(|(at, input, key)| (*at, input.to_string(), entity(key))).collect();
    let on_outputs: Vec<_> =
        wiring.returned.iter().map(|one| one.as_ref().and_then(|one| notes(one.thing, &one.path))).collect();
    let things = wiring.things.iter().enumerate();
    let on_definitions: Vec<_> =
        things.filter_map(|(at, thing)| Some((thing.definition?.to_owned(), notes(at, &[])?))).collect();
    for (at, input, name) in on_inputs {
        endpoints[at].spec.inputs["properties"][input]["x-entity"] = json!({"name": name, "inferred": true});
    }
    for (endpoint, notes) in endpoints.iter_mut().zip(on_outputs).filter_map(|(one, notes)| Some((one, notes?))) {
        endpoint.spec.outputs["x-entities"] = notes;
    }
    for (key, notes) in on_definitions {
        definitions.root["$defs"][key]["x-entities"] = notes;
    }
}

fn route(segments: &[&str]) -> String {
    skillflow_registry::without_slot_names(&String::from_iter(segments.iter().flat_map(|segment| ["/", segment])))
}

fn segments(path: &str) -> Vec<&str> {
    path.split('/').filter(|segment| !segment.is_empty()).collect()
}

impl<'a> Wiring<'a> {
    fn new(endpoints: &'a [Endpoint], definitions: &'a Definitions) -> Self {
        let (things, returned) = things::find(endpoints, definitions);
        let routes: Vec<_> = endpoints.iter().map(|endpoint| route(&segments(&endpoint.path))).collect();
        let by_route = endpoints
            .iter()
            .zip(&routes)
            .enumerate()
            .map(|(at, (one, route))| ((one.method.as_str(), route.clone()), at));
        let is_created = |thing: &Thing| thing.returned_by.iter().any(|&at| endpoints[at].method == "POST");
        let creatable = things.iter().enumerate().filter(|(_, thing)| is_created(thing));
        let creatable = creatable.map(|(at, thing)| (bare_type_name(&thing.name).to_snake_case(), at)).collect();
        let mut procedures: Vec<_> = endpoints
            .iter()
            .zip(&returned)
            .filter_map(|(one, given)| Some((Procedure::of(&one.path)?, given.as_ref()?)))
            .collect();
        procedures.retain(|(own, given)| {
            (own.creates() || own.acts_on_its_noun())
                && !given.path.contains(&EACH_ITEM)
                && things[given.thing].has_an_id()
        });
        // `by_noun` keeps the last procedure of each noun, so the one that plainly creates the thing is sorted last.
        procedures.sort_by_key(|(own, _)| (own.noun.is_empty(), own.creates()));
        let by_noun = procedures.iter().filter_map(|(own, given)| Some((own.sole_noun()?, given.thing))).collect();
        Self { endpoints, by_route: by_route.collect(), creatable, by_noun, things, returned, routes }
    }

    /// The endpoint, the input and its key, for each input that has one.
    fn inputs(&self, definitions: &'a Definitions) -> Vec<(usize, &'a str, Key<'a>)> {
        let (mut wired, mut unwired, mut decided) = (Vec::new(), Vec::new(), HashMap::new());
        let mut uses: HashMap<&str, BTreeMap<Key, usize>> = HashMap::new();
        for (at, endpoint) in self.endpoints.iter().enumerate() {
            let segments = segments(&endpoint.path);
            for input in definitions.shape(&endpoint.spec.inputs).fields() {
                let place = endpoint.place(&input);
                let position = segments.iter().position(|segment| slots(segment).next() == Some(input.name));
                let position = if place == Place::Path { position } else { None };
                let key = match position {
                    _ if input.shape.keyword("enum").is_some() => continue,
                    Some(position) => {
                        let end = (position..segments.len()).find(|&next| !segments[next].contains('{'));
                        let item = &segments[..end.unwrap_or(segments.len())];
                        let question = (item.to_vec(), input.name, input.shape.types() == [JsonType::Integer]);
                        decided.entry(question).or_insert_with(|| self.in_path(item, position, &input)).clone()
                    }
                    None if matches!(place, Place::Query | Place::Body) => {
                        self.by_id_name(&input).or_else(|| self.by_procedure(endpoint, &input))
                    }
                    None => None,
                };
                match key {
                    Some(key) => {
                        *uses.entry(input.name).or_default().entry(key.clone()).or_default() += 1;
                        wired.push((at, input.name, key));
                    }
                    None if place == Place::Path && !VAGUE.contains(&input.name) => unwired.push((at, input.name)),
                    None => {}
                }
            }
        }
        let borrowed = unwired.into_iter().filter_map(|(at, name)| {
            let (key, _) = uses.get(name)?.iter().max_by_key(|(_, count)| **count)?;
            Some((at, name, key.clone()))
        });
        wired.extend(borrowed);
        wired
    }

    /// `item` ends with the adjacent parameters among which `input` stands, at `position`.
    fn in_path(&self, item: &[&str], position: usize, input: &Field) -> Option<Key<'a>> {
        let wanted = Wanted::of(input);
        let first = (0..position).rev().find(|&before| !item[before].contains('{')).map_or(0, |before| before + 1);
        let (item_route, collection) = (route(item), route(&item[..first]));
        let behind = [("GET", &item_route), ("POST", &collection), ("GET", &collection)].into_iter().filter_map(
            |(method, route)| {
                let returned = self.returned[*self.by_route.get(&(method, route.clone()))?].as_ref()?;
                // A list at the item's path is of things that belong to the item.
                let is_of_others = route == &item_route && returned.path.contains(&EACH_ITEM);
                (!is_of_others).then_some(returned.thing)
            },
        );
        let can_be_had = |thing: &usize| {
            self.things[*thing]
                .returned_by
                .iter()
                .any(|&at| !self.routes[at].starts_with(&item_route) || self.creates_at(at, &item_route))
        };
        let mut behind = behind.filter(can_be_had);
        let is_last = position + 1 == item.len();
        let of_collection = behind.find_map(|thing| {
            let fields = &self.things[thing].fields;
            Some((thing, if is_last { wanted.key(fields) } else { wanted.same_named(fields) }?))
        });
        of_collection.or_else(|| if is_last { self.in_like_collection(&item[..first], &wanted) } else { None }).or_else(
            || {
                let stem = ["_id", "_name", "_slug", "_key", "name"]
                    .iter()
                    .find_map(|ending| wanted.name.strip_suffix(ending));
                let own = Some(stem.unwrap_or(&wanted.name))
                    .filter(|stem| !VAGUE.contains(stem))
                    .and_then(|stem| self.named(stem));
                let collection = if is_last { item[..first].last() } else { None };
                let thing = own.or_else(|| self.named(&singular(&collection?.to_snake_case())))?;
                Some((thing, wanted.key(&self.things[thing].fields)?))
            },
        )
    }

    /// `/watch/pods/{name}` takes what `/pods` creates. Of several collections with one name, the nearest in the paths counts.
    fn in_like_collection(&self, collection: &[&str], wanted: &Wanted) -> Option<Key<'a>> {
        let (own, ending) = (route(collection), format!("/{}", collection.last()?));
        let alike = (0..self.endpoints.len())
            .filter(|&at| self.endpoints[at].method == "POST" && self.routes[at].ends_with(&ending));
        let things = alike.filter_map(|at| Some((at, self.returned[at].as_ref()?.thing)));
        let named = things.filter(|(_, thing)| !naming_metadata(&self.things[*thing].fields).is_empty());
        let (_, thing) = named.max_by_key(|(at, _)| {
            own.bytes().zip(self.routes[*at].bytes()).take_while(|(one, other)| one == other).count()
        })?;
        Some((thing, wanted.key(&self.things[thing].fields)?))
    }

    /// A bare `id` in the query or the body is that of the thing which the procedure's path names.
    fn by_procedure(&self, endpoint: &Endpoint, input: &Field) -> Option<Key<'a>> {
        if !input.name.eq_ignore_ascii_case("id") {
            return None;
        }
        let procedure = Procedure::of(&endpoint.path)?;
        let names_the_noun = |other: &String| other.to_snake_case() == format!("{}_id", procedure.noun);
        let has_its_own_input =
            endpoint.spec.inputs["properties"].as_object().is_some_and(|all| all.keys().any(names_the_noun));
        let noun = match procedure.noun.as_str() {
            // The caller chooses the id of a new thing.
            _ if procedure.creates() && !has_its_own_input => return None,
            noun if !has_its_own_input && self.by_noun.contains_key(noun) => noun,
            noun if !has_its_own_input && !noun.is_empty() && procedure.acts_on_its_noun() => return None,
            _ => &procedure.group,
        };
        let thing = *self.by_noun.get(noun)?;
        Some((thing, Wanted::of(input).key(&self.things[thing].fields)?))
    }

    /// Whether the endpoint makes the item whose name the caller chooses, as `PUT /files/{name}` does.
    fn creates_at(&self, at: usize, route: &str) -> bool {
        self.routes[at] == route && self.endpoints[at].method == "POST"
    }

    /// The creatable thing with the shortest name that starts with `stem`.
    fn named(&self, stem: &str) -> Option<usize> {
        let alike = self.creatable.range(stem.to_owned()..).take_while(|(name, _)| name.starts_with(stem));
        let one_word =
            alike.filter(|(name, _)| stem.len() >= SHORTEST_ABBREVIATION && !name[stem.len()..].contains('_'));
        one_word.min_by_key(|(name, _)| name.len()).map(|(_, thing)| *thing)
    }

    /// Outside the path, only `ticket_id` is taken to mean a ticket's id.
    fn by_id_name(&self, input: &Field) -> Option<Key<'a>> {
        if !["_id", "Id", "ID"].iter().any(|ending| input.name.ends_with(ending)) {
            return None;
        }
        let wanted = Wanted::of(input);
        let stem = wanted.name.strip_suffix("_id")?;
        let thing = self.by_noun.get(stem).copied().or_else(|| self.named(stem))?;
        Some((thing, wanted.key(&self.things[thing].fields)?))
    }
}
