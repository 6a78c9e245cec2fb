//! The words for one skill, and what it takes and makes.

use std::sync::OnceLock;

use skillflow_registry::{Effect, SkillSpec};

use super::fields::{Cache, Kind, Output, Slot};
use super::things::Table;
use super::{ThingId, segments};
use crate::text::{Dictionary, Key, Label, Meaning, Role, is_han, sense};

/// Past this many terms, a summary only explains.
const NAMING_TERMS: usize = 4;

pub(crate) struct SkillWords<'a> {
    pub spec: &'a SkillSpec,
    /// Which of the common verbs it is, if any.
    pub verb: Option<Key>,
    pub names: Vec<Name>,
    /// Words that fit the skill and do not point to it.
    pub context: Vec<Label>,
    pub slots: Vec<Slot<'a>>,
    /// The things that it acts on, in the order of its inputs.
    pub takes: Vec<Operand>,
    /// The things that it gives without being given one.
    pub makes: Vec<ThingId>,
    /// The things that it searches for by text. Its first result stands for one.
    pub finds: Vec<ThingId>,
    /// The thing that its output is, or is a list of.
    pub returns: Option<ThingId>,
    pub lists: bool,
    /// The slot for what people call the thing that it makes.
    pub handle: Option<usize>,
    pub(super) outputs: OnceLock<Vec<Output<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub thing: ThingId,
    pub is_required: bool,
    /// A member of the skill's `one_of`.
    pub is_alternative: bool,
}

/// One way to name a skill.
pub(crate) struct Name {
    pub label: Label,
    /// What it costs to leave each term unsaid.
    pub unsaid: Vec<f32>,
    /// Whether the project says that testers call it so.
    pub is_phrase: bool,
    /// Whether the planner made it, and not the catalogue.
    pub is_derived: bool,
    /// The position of its verb.
    head: Option<usize>,
}

impl Name {
    /// A verb and a thing.
    pub(super) fn plain(verb: Meaning, unsaid: f32, thing: &Label) -> Self {
        let label = Label { terms: [verb].into_iter().chain(thing.terms.iter().cloned()).collect() };
        Self {
            unsaid: [unsaid].into_iter().chain(thing.terms.iter().map(|_| 1.2)).collect(),
            label,
            is_phrase: false,
            is_derived: true,
            head: Some(0),
        }
    }

    pub fn head(&self) -> Option<&Meaning> {
        self.label.terms.get(self.head?)
    }
}

impl<'a> SkillWords<'a> {
    pub(super) fn new(
        spec: &'a SkillSpec,
        dictionary: &Dictionary,
        things: &mut Table<'a>,
        cache: &mut Cache<'a>,
    ) -> Self {
        let summaries = [false, true].map(|han| segments(&spec.description).find(|one| one.contains(is_han) == han));
        let mut names = Vec::<Name>::new();
        let mut add = |text: &str, starts_with_verb: bool, is_phrase| {
            let mut label = Label::of_text(text, dictionary);
            // In `issue_create_label`, the first word only says where the skill is filed.
            if let Some(verb) = label.terms.iter().position(|term| term.role == Role::Verb).filter(|verb| {
                !starts_with_verb
                    && text.is_ascii()
                    && label.terms[verb + 1..].iter().any(|term| term.role == Role::Word && !term.is(sense::ID))
            }) {
                label.terms.drain(..verb);
            }
            // After its verb, "list" and "view" are nouns.
            let later = label.terms.iter_mut().skip_while(|term| term.role != Role::Verb).skip(1);
            later
                .filter(|term| {
                    term.is(sense::READ)
                        || term.is(sense::UPDATE)
                        || term.is(sense::LIST) && spec.effect == Effect::Write
                })
                .for_each(|term| term.senses.retain(|key| !sense::VERBS.contains(key)));
            for term in label.terms.iter_mut().filter(|term| term.role == Role::Check && spec.effect == Effect::Read) {
                (term.role, term.senses) = (Role::Verb, vec![sense::READ]);
            }
            let head = label
                .terms
                .iter()
                .position(|term| if starts_with_verb { term.role != Role::Light } else { term.role == Role::Verb });
            names.extend((!label.terms.is_empty()).then_some(Name {
                label,
                unsaid: Vec::new(),
                is_phrase,
                is_derived: false,
                head,
            }));
        };
        spec.names().for_each(|name| add(name, false, false));
        summaries.iter().flatten().for_each(|summary| add(summary, !summary.contains(is_han), false));
        spec.phrases
            .iter()
            .for_each(|phrase| add(phrase, !phrase.contains(is_han) || phrase.chars().count() < 3, true));
        // Where the order of the words does not show the verb, the summary does.
        if names.iter().all(|name| name.head.is_none()) {
            names.iter_mut().take(1).for_each(|name| name.head = Some(0));
        }
        let heads: Vec<_> =
            names.iter().filter(|name| !name.is_phrase).filter_map(Name::head).flat_map(Meaning::keys).collect();
        for name in names.iter_mut().filter(|name| name.head.is_none()) {
            name.head = name.label.terms.iter().position(|term| term.keys().any(|key| heads.contains(&key)));
        }
        let common = |term: &Meaning| sense::VERBS.into_iter().chain([sense::LOG_IN]).find(|verb| term.is(*verb));
        let verb = names.iter().filter(|name| !name.is_phrase).find_map(|name| common(name.head()?));
        names.extend(spec.names().map(|name| Name {
            label: Label::of_identifier(name),
            unsaid: Vec::new(),
            is_phrase: false,
            is_derived: true,
            head: None,
        }));

        let mut slots = Slot::all(spec.inputs(), dictionary, cache);
        let sources = spec.output().sources();
        // An update that is given its key in the body takes that thing, and makes none.
        for slot in slots
            .iter_mut()
            .filter(|slot| slot.entity.is_none() && slot.field.name == "id" && verb == Some(sense::UPDATE))
        {
            if let Some(source) = sources.iter().find(|source| source.path == ["id"]) {
                (slot.entity, slot.field.required) = (Some(source.entity), true);
            }
        }
        slots.iter_mut().for_each(|slot| {
            slot.thing = slot.entity.map(|entity| things.id(entity, slot.field.shape.entity_description()))
        });
        let given: Vec<_> = sources.iter().map(|source| (things.id(source.entity, ""), source.is_listed())).collect();
        let is_needed = |thing| slots.iter().any(|slot| slot.thing == Some(thing) && slot.field.required);
        let mut makes: Vec<_> = given
            .iter()
            .filter(|(thing, is_listed)| !is_listed && !is_needed(*thing))
            .map(|(thing, _)| *thing)
            .collect();
        makes.dedup();
        Self {
            spec,
            verb,
            names,
            context: segments(&spec.description).take(6).skip(1).map(|part| Label::of_text(part, dictionary)).collect(),
            slots,
            takes: Vec::new(),
            finds: Vec::new(),
            makes,
            returns: given.first().map(|(thing, _)| *thing),
            lists: given.first().is_some_and(|(_, is_listed)| *is_listed) || spec.output().keyword("items").is_some(),
            handle: None,
            outputs: OnceLock::new(),
        }
    }

    pub fn is_write(&self) -> bool {
        self.spec.effect == Effect::Write
    }

    pub fn is_deprecated(&self) -> bool {
        self.spec.name.contains("deprecated")
    }

    pub fn is(&self, verb: Key) -> bool {
        self.verb == Some(verb)
    }

    /// Whether it brings something into being, and does not find or replace what may have been there.
    pub fn creates(&self) -> bool {
        let says = |verb| {
            self.names.iter().filter(|name| !name.is_derived).filter_map(Name::head).any(|head| head.may_be(verb))
        };
        let may_replace = self.names.iter().any(|name| name.label.has(sense::UPDATE));
        self.is_write()
            && !self.makes.is_empty()
            && !may_replace
            && (self.is(sense::CREATE) || self.verb.is_none() && says(sense::CREATE))
    }

    /// Whether what it gives is new, as far as a sentence can tell: `borrow_book` gives a loan.
    pub fn originates(&self) -> bool {
        self.creates() || self.is_write() && !self.makes.is_empty() && self.verb.is_none() && self.spec.group.is_none()
    }

    /// A read that gives later steps nothing to act on.
    pub fn only_shows(&self) -> bool {
        !self.is_write() && self.makes.is_empty()
    }

    /// The thing that it acts on most directly.
    pub fn subject(&self) -> Option<ThingId> {
        self.takes.iter().rfind(|operand| operand.is_required).map(|operand| operand.thing)
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        let is_it =
            |slot: &Slot| slot.field.name == name || slot.name() == name || slot.field.shape.aliases().contains(&name);
        self.slots.iter().position(is_it)
    }

    /// Whether a step must give the slot a value.
    pub fn needs(&self, slot: &Slot) -> bool {
        slot.field.required && !self.spec.defaults.contains_key(slot.within.unwrap_or(slot.field.name))
    }

    /// Once it is known which things steps can make.
    pub(super) fn settle_operands(&mut self, can_be_had: impl Fn(ThingId) -> bool) {
        for at in 0..self.slots.len() {
            self.slots[at].thing = self.slots[at].thing.filter(|thing| can_be_had(*thing));
            let slot = &self.slots[at];
            if let Some(thing) = slot.thing.filter(|thing| self.takes.iter().all(|operand| operand.thing != *thing)) {
                let is_alternative = self.spec.one_of.iter().any(|member| member == slot.field.name);
                self.takes.push(Operand { thing, is_required: self.needs(slot), is_alternative });
            }
        }
        let rank = |slot: &Slot| {
            let is_name = [sense::USERNAME, sense::NAME, sense::TITLE].iter().position(|key| slot.words.is(*key));
            let is_other = [sense::EMAIL, sense::PHONE, sense::DATE, sense::URL].iter().any(|key| slot.words.is(*key))
                || slot.field.is_secret();
            let is_whole_name = slot.words.names[0].terms.len() == 1;
            match (slot.field.required, is_name, slot.words.is(sense::CONTENT)) {
                _ if !slot.is_free_text()
                    || slot.is_list
                    || is_other
                    || slot.field.name.to_lowercase().ends_with("id") =>
                {
                    None
                }
                (true, Some(order), _) => Some(order),
                (true, None, false) => Some(3),
                (false, Some(order), _) if is_whole_name => Some(4 + order),
                (true, _, true) => Some(7),
                (false, _, true) => Some(8),
                _ => None,
            }
        };
        self.handle =
            self.slots.iter().enumerate().filter_map(|(at, slot)| Some((rank(slot)?, at))).min().map(|(_, at)| at);
    }

    /// `is_operand` says whether a term names a thing that the skill acts on.
    pub(super) fn weigh_names(&mut self, is_operand: impl Fn(&Meaning) -> bool, dictionary: &Dictionary) {
        let group = self.spec.group.as_deref().map(|group| Label::of_text(group, dictionary)).unwrap_or_default();
        let is_input = |term: &Meaning| {
            self.slots
                .iter()
                .any(|slot| slot.kind != Kind::Flag && slot.words.names[0].terms.iter().any(|own| own.key == term.key))
        };
        let weigh = |name: &Name, at: usize, term: &Meaning| match term.role {
            Role::Soft | Role::Light | Role::New | Role::Past => 0.02,
            _ if term.is(sense::ID) => 0.02,
            _ if term.is(sense::DELETE) => 4.0,
            _ if term.is(sense::CREATE) => 0.3,
            Role::Verb if sense::VERBS.iter().any(|verb| term.is(*verb)) => 0.5,
            _ if group.terms.iter().any(|own| own.keys().any(|key| term.is(key))) => 0.3,
            _ if name.head().is_some_and(|head| std::ptr::eq(head, term)) => 2.0,
            _ if is_operand(term) => 0.1,
            _ if term.is(sense::USER) && !self.creates() => 0.3,
            _ if at >= NAMING_TERMS => 0.25,
            _ if at > 1 && is_input(term) => 0.4,
            _ => 1.2,
        };
        let weights: Vec<Vec<f32>> = self
            .names
            .iter()
            .map(|name| name.label.terms.iter().enumerate().map(|(at, term)| weigh(name, at, term)).collect())
            .collect();
        self.names.iter_mut().zip(weights).for_each(|(name, unsaid)| name.unsaid = unsaid);
    }
}
