//! What a refusal teaches: an input that the document did not mark as required, or an action that must come first.

use std::collections::BTreeSet;

use skillflow_registry::{Field, JsonType};

use super::Context;
use super::flow::Flow;
use super::operations::{Operation, SLOT};
use super::scope::ADDRESSES;
use super::values::example;
use crate::fields::{has_word, words};

/// How many other actions are tried before one that is refused.
const ACTIONS_TRIED: usize = 3;
/// The most attempts at one operation, however many different refusals it gets.
const GUESSES: usize = 7;

/// How an operation is called, beyond what its document says.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Lesson {
    /// The optional inputs that it is given.
    pub inputs: BTreeSet<String>,
    /// The operations that run before it.
    pub before: Vec<String>,
    /// Whether the person that it names is the caller, and not the second identity.
    pub is_about_the_caller: bool,
    /// Whether an update leaves the thing's name and numbers as they are.
    pub changes_only_texts: bool,
}

/// The search for a way to call one operation.
#[derive(Default)]
pub(super) struct Search {
    pub lesson: Lesson,
    /// The inputs that refusals have asked for by name. They stay in every later guess.
    pub named: BTreeSet<String>,
    tried: Vec<Lesson>,
}

impl Search {
    /// A link, such as a membership, is read or removed only after the write at the same route has set it.
    pub fn begin(operation: &Operation, context: &Context) -> Self {
        let sets_it = |own: &&Operation| {
            own.is_beside(operation) && !own.is_read() && !own.is_removal() && !own.is_maker && context.may_call(own)
        };
        let is_an_item = context.operations.0.iter().any(|own| {
            own.is_maker && context.operations.life_of(own).reader.is_some_and(|reader| reader.is_beside(operation))
        });
        let needs_it =
            operation.is_removal() || operation.is_read() && operation.route.last().is_some_and(|last| last == SLOT);
        let setter = if needs_it && !is_an_item { context.operations.0.iter().find(sets_it) } else { None };
        Self {
            lesson: Lesson { before: Vec::from_iter(setter.map(|own| own.name.clone())), ..Lesson::default() },
            ..Self::default()
        }
    }

    /// Moves on to the next guess, after a refusal with this message of the flow's step at `at`. Gives false when none is
    /// left.
    pub fn guess(&mut self, operation: &Operation, context: &Context, message: &str, flow: &Flow, at: usize) -> bool {
        let sent: Vec<_> = flow.steps[at].step.inputs().map(|(name, _)| name.as_str()).collect();
        self.tried.push(self.lesson.clone());
        let is_unsent = |field: &Field| {
            !sent.contains(&field.name) && !field.goes_in("header") && !field.goes_in("path") && !is_an_address(field)
        };
        let unsent: Vec<_> = operation.spec.inputs().into_iter().filter(is_unsent).collect();
        let named: Vec<_> =
            unsent.iter().filter(|field| mentions(message, field.name)).map(|field| field.name.to_owned()).collect();
        self.named.extend(named);
        let base = Lesson { inputs: self.named.clone(), ..self.tried[0].clone() };
        let with = |is_wanted: &dyn Fn(&Field) -> bool| {
            let more = operation.spec.inputs().into_iter().filter(|field| {
                !field.required
                    && !operation.is_read()
                    && field.goes_in("body")
                    && !is_an_address(field)
                    && is_wanted(field)
            });
            Lesson {
                inputs: more.map(|field| field.name.to_owned()).chain(base.inputs.clone()).collect(),
                ..base.clone()
            }
        };
        let is_suggested = |field: &Field| !field.shape.choices().is_empty() || example(field.shape).is_some();
        let is_plain = |field: &Field| {
            field.shape.types().iter().any(|kind| ![JsonType::Boolean, JsonType::Object, JsonType::Null].contains(kind))
        };
        let fuller = [with(&is_suggested), with(&|field| field.shape.types() == [JsonType::String]), with(&is_plain)];
        // A step that waits for this one cannot also come before it.
        let can_be_first = |first: &String| flow.steps[at..].iter().all(|later| later.operation.name != *first);
        let firsts = firsts(operation, context, message).into_iter().filter(can_be_first);
        let prepared = firsts.map(|first| Lesson { before: vec![first], ..base.clone() });
        let as_caller = flow.names_a_person().then(|| Lesson { is_about_the_caller: true, ..base.clone() });
        let milder = operation.is_update().then(|| Lesson { changes_only_texts: true, ..base.clone() });
        let mut guesses = [base.clone()].into_iter().chain(milder).chain(as_caller).chain(fuller).chain(prepared);
        let next = if self.tried.len() < GUESSES { guesses.find(|guess| !self.tried.contains(guess)) } else { None };
        next.map(|next| self.lesson = next).is_some()
    }
}

/// A made-up address would send the server to another host.
fn is_an_address(field: &Field) -> bool {
    has_word(field.name, ADDRESSES) || has_word(field.name, "website")
}

/// Whether the message has the name, however it is spelt there: `tag_name` is in "TagName is required".
fn mentions(message: &str, name: &str) -> bool {
    let (said, name) = (words(message), words(name).concat());
    (1..=3)
        .any(|length| said.windows(length).any(|own| own.concat().trim_end_matches('s') == name.trim_end_matches('s')))
}

/// The other actions on the same thing, the likeliest first. Of a group such as `payment`, one stands for all.
fn firsts(operation: &Operation, context: &Context, message: &str) -> Vec<String> {
    let of_its_thing =
        operation.slots.iter().map(|(at, _)| at + 1).rfind(|end| *end < operation.route.len()).unwrap_or_default();
    let is_near = |own: &Operation| match operation.route.is_empty() {
        true => own.key().is_some() && own.key() == operation.key(),
        false => {
            let is_a_verb = |one: &Operation| one.method == "POST" && one.route.len() == of_its_thing + 1;
            let is_a_sibling = own.shared_with(operation) == of_its_thing && is_a_verb(own) && is_a_verb(operation);
            of_its_thing > 0
                && own.slots.len() <= operation.slots.len()
                && (own.shared_with(operation) > of_its_thing || is_a_sibling && !own.is_maker)
        }
    };
    let is_an_action = |own: &&Operation| {
        own.name != operation.name && !own.is_read() && !own.is_removal() && own.spec.service == operation.spec.service
    };
    let mut near: Vec<_> = context
        .operations
        .0
        .iter()
        .filter(is_an_action)
        .filter(|own| is_near(own) && context.objection(own).is_none())
        .collect();
    let said = words(message);
    // "The order is not paid" points at `pay_order`.
    let is_hinted = |own: &Operation| {
        words(&own.spec.name)
            .first()
            .is_some_and(|verb| said.iter().any(|word| verb.get(..2).is_some_and(|stem| word.starts_with(stem))))
    };
    near.sort_by_key(|own| (std::cmp::Reverse(own.shared_with(operation)), !is_hinted(own), own.spec.group.is_none()));
    near.dedup_by(|later, earlier| later.spec.group.is_some() && later.spec.group == earlier.spec.group);
    near.into_iter().take(if operation.is_read() { 1 } else { ACTIONS_TRIED }).map(|own| own.name.clone()).collect()
}
