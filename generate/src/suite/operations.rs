//! The catalogue as operations on things: what each makes, reads, changes or removes.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use skillflow_registry::{Catalogue, Effect, Skill, SkillSpec, Source, bare_type_name, thing_of};

use crate::fields::{has_word, is_of_the_thing_itself, words};

pub(super) const SLOT: &str = "{}";

pub(super) struct Operation<'c> {
    pub name: String,
    pub skill: &'c dyn Skill,
    pub spec: &'c SkillSpec,
    /// Empty for a skill that is not one request.
    pub method: String,
    /// The segments of its path, with `{}` for each slot.
    pub route: Vec<String>,
    /// The inputs that fill the slots, each with the position of its segment.
    pub slots: Vec<(usize, String)>,
    /// The entities in its output that are not in a list. For a write, only those of the thing that it makes or was given.
    pub gives: Vec<&'c str>,
    /// The entities of its required inputs.
    pub needs: Vec<&'c str>,
    /// Whether it makes a thing that other operations can take.
    pub is_maker: bool,
}

/// The operations on what one operation makes.
#[derive(Default)]
pub(super) struct Life<'o> {
    pub reader: Option<&'o Operation<'o>>,
    pub lister: Option<&'o Operation<'o>>,
    pub updaters: Vec<&'o Operation<'o>>,
    pub remover: Option<&'o Operation<'o>>,
}

pub(super) struct Operations<'c>(pub Vec<Operation<'c>>);

pub(super) fn noun_of(entity: &str) -> String {
    bare_type_name(thing_of(entity)).to_snake_case()
}

pub(super) fn is_a_person(entity: &str) -> bool {
    has_word(&noun_of(entity), "user account member person")
}

/// The response to a write may also name things that were there before, such as a new order's category. A plan must not take
/// those for its own, so they are left out.
fn given_by<'c>(skill: &'c dyn Skill, path: &str) -> Vec<&'c str> {
    let spec = skill.spec();
    let sources: Vec<_> = spec.output().sources().into_iter().filter(|source| !source.is_listed()).collect();
    let called = format!("{} {}", spec.name, path.rsplit('/').find(|last| !last.contains('{')).unwrap_or_default());
    // `id` is the thing's own key, and `category_id` is that of another thing.
    let is_its_own_key =
        |own: &&Source| is_of_the_thing_itself(&own.path) && own.path.last().is_none_or(|name| words(name).len() == 1);
    let is_called_so = |name: &str| words(name).first().is_some_and(|word| has_word(&called, word));
    let is_named =
        |own: &&Source| !is_a_person(own.entity) && (is_called_so(&noun_of(own.entity)) || is_called_so(own.path[0]));
    let made = sources.iter().find(is_its_own_key).or_else(|| sources.iter().find(is_named)).map(|own| own.entity);
    let given = spec.inputs().into_iter().filter(|input| input.required).filter_map(|input| input.shape.entity());
    let things: Vec<_> = given.chain(made).map(thing_of).collect();
    let counts = |entity: &&str| spec.effect == Effect::Read || skill.logs_in() || things.contains(&thing_of(entity));
    sources.iter().map(|source| source.entity).filter(counts).collect()
}

impl<'c> Operation<'c> {
    fn of(skill: &'c dyn Skill, catalogue: &Catalogue) -> Self {
        static NAMED_SLOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([^}]+)\}").expect("a valid pattern"));
        let (spec, operation) = (skill.spec(), skill.operation().unwrap_or_default());
        let (method, path) = operation.split('?').next().and_then(|own| own.split_once(' ')).unwrap_or_default();
        let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let slots = segments
            .iter()
            .enumerate()
            .flat_map(|(at, own)| NAMED_SLOT.captures_iter(own).map(move |slot| (at, slot[1].to_owned())));
        Self {
            name: catalogue.canonical_name(spec),
            method: method.to_owned(),
            route: segments.iter().map(|segment| NAMED_SLOT.replace_all(segment, SLOT).into_owned()).collect(),
            slots: slots.collect(),
            gives: given_by(skill, path),
            needs: spec
                .inputs()
                .iter()
                .filter(|input| input.required)
                .filter_map(|input| input.shape.entity())
                .collect(),
            is_maker: false,
            skill,
            spec,
        }
    }

    pub fn is_read(&self) -> bool {
        self.spec.effect == Effect::Read
    }

    /// Where the method does not say what a write does, the first word of its name does.
    fn is_named(&self, verbs: &str) -> bool {
        ["", "POST"].contains(&self.method.as_str())
            && has_word(self.spec.name.split('_').next().unwrap_or_default(), verbs)
    }

    pub fn is_removal(&self) -> bool {
        !self.is_read() && (self.method == "DELETE" || self.is_named("delete remove"))
    }

    pub fn is_update(&self) -> bool {
        !self.is_read() && (["PUT", "PATCH"].contains(&self.method.as_str()) || self.is_named("update edit"))
    }

    /// The entities that it gives of things which it was not given.
    pub fn produces(&self) -> impl Iterator<Item = &'c str> {
        self.gives.iter().copied().filter(|entity| self.needs.iter().all(|need| thing_of(need) != thing_of(entity)))
    }

    /// The entity by which it names the one thing that it is about.
    pub fn key(&self) -> Option<&'c str> {
        match self.slots.last() {
            Some((_, slot)) => self.spec.input(slot)?.shape.entity(),
            None => self
                .spec
                .inputs()
                .iter()
                .rev()
                .filter(|input| input.required && !input.is_secret())
                .find_map(|input| input.shape.entity()),
        }
    }

    /// How many segments the two routes begin with alike.
    pub fn shared_with(&self, other: &Self) -> usize {
        self.route.iter().zip(&other.route).take_while(|(own, other)| own == other).count()
    }

    pub fn is_beside(&self, other: &Self) -> bool {
        !self.route.is_empty() && self.route == other.route && self.spec.service == other.spec.service
    }

    /// Whether its route is that of one item of the other's collection.
    pub fn is_item_of(&self, collection: &Self) -> bool {
        self.spec.service == collection.spec.service
            && self.route.split_last().is_some_and(|(last, rest)| last == SLOT && rest == collection.route)
    }

    /// The first sentence of its description, or else its name.
    pub fn summary(&self) -> String {
        let first = self
            .spec
            .description
            .lines()
            .next()
            .and_then(|line| line.split(". ").next())
            .unwrap_or_default()
            .trim_end_matches('.');
        let mut letters = if first.is_empty() { self.spec.name.chars() } else { first.chars() };
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// What the thing that it gives is called.
    pub fn noun(&self) -> String {
        let of_route = || {
            self.route
                .iter()
                .rfind(|segment| !segment.contains(SLOT))
                .map(|own| own.trim_end_matches('s').to_snake_case())
        };
        let of_output = self.produces().next().or(self.gives.first().copied()).map(noun_of);
        of_output.or_else(of_route).unwrap_or_else(|| self.spec.name.clone())
    }
}

impl<'c> Operations<'c> {
    pub fn of(catalogue: &'c Catalogue) -> Self {
        let skills = catalogue.skills().iter().filter(|skill| !skill.spec().abilities.keeps_state);
        let mut all: Vec<_> = skills.map(|skill| Operation::of(skill.as_ref(), catalogue)).collect();
        let inputs = all.iter().flat_map(|own| own.spec.inputs()).filter_map(|input| input.shape.entity());
        let taken: std::collections::HashSet<_> = inputs.collect();
        let is_maker = |own: &Operation| {
            let may_make = !own.is_read() && !own.is_removal() && !own.is_update();
            // A copy, such as a fork, is of the same kind as the thing that it is made from.
            let makes_a_copy = own.key().is_some_and(|key| own.gives.contains(&key))
                && own.spec.input("name").is_some_and(|name| !name.goes_in("path"));
            let has_items = own.method == "POST" && all.iter().any(|other| other.is_item_of(own) && other.is_read());
            may_make
                && (own.produces().any(|entity| taken.contains(entity))
                    || makes_a_copy
                    || has_items
                    || own.spec.cleanup.is_some())
        };
        let makers: Vec<_> = all.iter().map(is_maker).collect();
        all.iter_mut().zip(makers).for_each(|(own, is_maker)| own.is_maker = is_maker);
        Self(all)
    }

    pub fn named(&self, name: &str) -> Option<&Operation<'c>> {
        self.0.iter().find(|own| own.name == name || own.spec.answers_to(name))
    }

    pub fn life_of(&'c self, maker: &Operation) -> Life<'c> {
        let ours = || self.0.iter().filter(|own| own.spec.service == maker.spec.service && own.name != maker.name);
        let ends_in_its_key = |own: &Operation| {
            own.route.last().is_none_or(|last| last == SLOT) && own.key().is_some_and(|key| maker.gives.contains(&key))
        };
        let takes_it = |own: &Operation| own.is_item_of(maker) || ends_in_its_key(own);
        // Many routes take a thing's key, as `/starred/{name}` does. Only its own address gives the thing too.
        let is_its_address = |own: &Operation| {
            own.is_item_of(maker)
                || own.is_beside(maker)
                || own.route.is_empty()
                || own.key().is_some_and(|key| own.gives.contains(&key))
        };
        let rank = |own: &&Operation| {
            let can_remove = ours().any(|other| other.is_beside(own) && other.is_removal());
            (
                own.is_item_of(maker),
                can_remove && own.slots.len() <= maker.slots.len() + 2,
                std::cmp::Reverse(own.route.len() - own.shared_with(maker)),
            )
        };
        let reader = ours().filter(|own| own.is_read() && takes_it(own) && is_its_address(own)).max_by_key(rank);
        let is_at_its_address = |own: &&Operation| {
            own.is_item_of(maker)
                || reader.is_some_and(|reader| own.is_beside(reader))
                || own.slots.is_empty() && takes_it(own)
        };
        let named_remover = maker.spec.cleanup.as_deref().and_then(|name| self.named(name));
        let lists = |own: &&Operation| {
            own.is_read() && own.is_beside(maker) && own.route.last().is_some_and(|last| last != SLOT)
        };
        Life {
            reader,
            lister: ours().find(lists),
            updaters: ours().filter(|own| own.is_update()).filter(is_at_its_address).collect(),
            remover: named_remover.or_else(|| {
                ours().filter(|own| own.is_removal()).filter(is_at_its_address).max_by_key(|own| own.is_item_of(maker))
            }),
        }
    }
}
