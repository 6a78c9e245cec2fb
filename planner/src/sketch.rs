//! What a reader makes of a sentence: steps, the things that each acts on, and what is in doubt.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use skillflow_validator::{Op, plain};

use crate::sources::Origin;
use crate::text::Token;
use crate::vocabulary::{Kind, SkillId, Slot, ThingId, Vocabulary};

#[derive(Clone, Default)]
pub(crate) struct Sketch {
    /// Shared, as the reader keeps many sketches that differ in their last steps.
    pub steps: Vec<Arc<Step>>,
    pub doubts: Vec<Arc<Doubt>>,
    /// Negated skills, until the sentence asks for one.
    pub ruled_out: Vec<SkillId>,
    /// Who acts from here on, and whether a clause of its own said so.
    pub identity: Option<(Given, bool)>,
    /// In "pick two of them", the count that a later step takes.
    pub count: Option<(Given, Place)>,
    /// After "two tickets", the steps that the next clauses may describe.
    pub copies: Range<usize>,
    /// Of a written case. It settles what the case leaves open.
    pub title: Arc<[Token]>,
    /// The preconditions that no step can bring about, and that only say that all is in order.
    pub assumed: Vec<Range<usize>>,
}

/// Some words of the sentence, and the number of the clause that they start in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub clause: usize,
    pub span: Range<usize>,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub skill: SkillId,
    pub origin: Origin,
    pub place: Place,
    /// Whether the sentence does not ask for it.
    pub is_added: bool,
    /// Whether a precondition asks for it, so that any choice that is left open will do.
    pub is_set_up: bool,
    /// By slot.
    pub values: Vec<(usize, Given)>,
    pub operands: Vec<(ThingId, Target)>,
    /// The slots that the sentence leaves out.
    pub omitted: Vec<usize>,
    pub ruled_out: Vec<SkillId>,
    pub identity: Option<Given>,
    pub expectations: Vec<Expectation>,
    /// The outputs that the sentence says to check. `None` stands for any.
    pub to_check: Vec<Option<usize>>,
    /// The status that it must be refused with; null until that is known.
    pub refusal: Option<Given>,
    /// What the refusal must say.
    pub message: Option<Given>,
}

/// Which thing is meant.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    /// The one that this step gives.
    Step(usize),
    /// One that exists already, as in "ticket 7".
    Key(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Given {
    pub datum: Datum,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Datum {
    /// As a plan writes it.
    Json(Value),
    /// In the output of a step.
    Of {
        step: usize,
        path: String,
    },
    /// The same, and so much more.
    Shifted {
        step: usize,
        path: String,
        by: f64,
    },
    List(Vec<Datum>),
    Object(Vec<(String, Datum)>),
}

#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    /// A path, as it follows a name.
    pub field: String,
    pub test: Test,
    pub expected: Given,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Test {
    Value(Op),
    /// Of the number of items.
    Size(Op),
    /// No item is the value.
    Lacks,
    /// There are items, and each is the value.
    Every,
    /// Of the HTTP status.
    Status(Op),
    /// Of the milliseconds that the step takes.
    Duration(Op),
    /// The value is reached within so many milliseconds.
    Until(Op, u64),
}

pub(crate) struct Doubt {
    pub place: Place,
    pub what: What,
}

#[derive(Clone, PartialEq)]
pub(crate) enum What {
    /// No skill does it.
    Unread,
    /// An expectation that names no value.
    Vague,
    /// Words that the reading leaves out.
    Words(Vec<Range<usize>>),
    /// Every word has a place in the reading, but only loosely.
    Strained,
    /// Skills that fit equally; the first is in the draft.
    Skills(Vec<SkillId>),
    /// Ways to get a thing that the sentence does not choose among.
    Makers(ThingId),
    /// A likely reading, in words.
    Confirm(String),
    /// A reading that nothing makes likelier than another.
    Unsure(String),
    /// Something that only other words can settle.
    Reword(String),
}

impl Given {
    pub fn new(value: impl Into<Value>, origin: Origin) -> Self {
        Self { datum: Datum::Json(value.into()), origin }
    }

    pub fn json(&self) -> Option<&Value> {
        if let Datum::Json(value) = &self.datum { Some(value) } else { None }
    }

    /// "Ada" also means "Ada King".
    fn is_called(&self, name: &str) -> bool {
        let own = self.json().map(plain).unwrap_or_default();
        own.eq_ignore_ascii_case(name)
            || name.starts_with(char::is_uppercase) && own.split_once(' ').is_some_and(|(first, _)| first == name)
    }
}

impl Step {
    pub fn new(skill: SkillId, origin: Origin, place: Place) -> Self {
        let (values, operands, omitted, ruled_out, identity, expectations, to_check, refusal) = Default::default();
        Self {
            skill,
            origin,
            place,
            is_added: false,
            is_set_up: false,
            message: None,
            values,
            operands,
            omitted,
            ruled_out,
            identity,
            expectations,
            to_check,
            refusal,
        }
    }

    pub fn value(&self, slot: usize) -> Option<&Given> {
        self.values.iter().find(|(own, _)| *own == slot).map(|(_, given)| given)
    }

    pub fn operand(&self, thing: ThingId) -> Option<&Target> {
        self.operands.iter().find(|(own, _)| *own == thing).map(|(_, target)| target)
    }

    /// Whether it has each of `values` too.
    pub fn has(&self, values: &[(usize, Given)]) -> bool {
        values.iter().all(|(slot, given)| self.value(*slot).is_some_and(|own| own.datum == given.datum))
    }
}

impl Sketch {
    pub fn step_mut(&mut self, at: usize) -> &mut Step {
        Arc::make_mut(&mut self.steps[at])
    }

    pub fn doubt(&mut self, place: &Place, what: What) {
        self.doubts.push(Arc::new(Doubt { place: place.clone(), what }));
    }

    /// The step that has an expectation more than it has in `before`.
    pub fn newly_expecting(&self, before: &Self) -> Option<usize> {
        let count = |sketch: &Self, at: usize| sketch.steps.get(at).map_or(0, |step| step.expectations.len());
        (0..self.steps.len()).rfind(|at| count(self, *at) > count(before, *at))
    }

    /// Each thing as a step acts on it or makes it, from first to last.
    pub fn touches<'s>(&'s self, words: &'s Vocabulary) -> impl DoubleEndedIterator<Item = (ThingId, Target)> + 's {
        self.steps.iter().enumerate().flat_map(move |(at, step)| {
            let skill = &words[step.skill];
            let made = skill.makes.iter().chain(&skill.finds).copied().filter(move |_| step.refusal.is_none());
            step.operands.iter().cloned().chain(made.map(move |thing| (thing, Target::Step(at))))
        })
    }

    /// The things of each kind, the latest first.
    pub fn in_play(&self, words: &Vocabulary) -> Vec<(ThingId, Target)> {
        let mut found = Vec::new();
        for touch in self.touches(words).rev() {
            found.extend((!found.contains(&touch)).then_some(touch));
        }
        found
    }

    /// The thing of this kind that `target` belongs to, however remotely.
    pub fn ancestor(&self, target: &Target, thing: ThingId) -> Option<&Target> {
        let step = match target {
            Target::Step(at) => &self.steps[*at],
            Target::Key(_) => {
                return self
                    .steps
                    .iter()
                    .rfind(|step| step.operands.last().is_some_and(|(_, own)| own == target))?
                    .operand(thing);
            }
        };
        step.operand(thing).or_else(|| step.operands.iter().find_map(|(_, parent)| self.ancestor(parent, thing)))
    }

    /// The steps that made or changed `target`, the latest first.
    pub fn writes_to<'s>(
        &'s self,
        target: &'s Target,
        words: &'s Vocabulary,
    ) -> impl Iterator<Item = (usize, &'s Step)> + 's {
        let steps = self.steps.iter().map(Arc::as_ref).enumerate().rev().filter(|(_, step)| step.refusal.is_none());
        steps.filter(move |(at, step)| {
            let skill = &words[step.skill];
            let is_subject = skill.subject().and_then(|thing| step.operand(thing)) == Some(target);
            *target == Target::Step(*at) || is_subject && skill.is_write() && skill.makes.is_empty()
        })
    }

    /// Whether `target` was given this name, when it was made or later.
    pub fn is_called(&self, target: &Target, name: &str, words: &Vocabulary) -> bool {
        let names_it = |step: &Step| {
            let skill = &words[step.skill];
            let is_a_name = |slot: usize| {
                Some(slot) == skill.handle
                    || skill.slots[slot].field.name == "id"
                    || skill.slots[slot].words.is(crate::text::sense::NAME)
            };
            step.values.iter().any(|(slot, given)| is_a_name(*slot) && given.is_called(name))
        };
        let gives_names =
            |at: usize, step: &Step| *target == Target::Step(at) || !words[step.skill].is(crate::text::sense::CREATE);
        matches!(target, Target::Key(key) if key == name)
            || self.writes_to(target, words).any(|(at, step)| gives_names(at, step) && names_it(step))
    }

    /// How a slot that is no entity refers to a thing: by its id if it takes a number, or else by its name.
    pub fn key_for(&self, slot: &Slot, target: &Target, words: &Vocabulary) -> Option<Datum> {
        let at = match target {
            Target::Step(at) => *at,
            Target::Key(key) => return slot.value(key).map(Datum::Json),
        };
        let (step, name) = (&self.steps[at], slot.field.name.to_lowercase());
        let maker = &words[step.skill];
        match slot.kind {
            Kind::Flag | Kind::Object | Kind::Decimal => None,
            Kind::Text if !name.ends_with("id") && !name.ends_with("ids") => {
                step.value(maker.handle?).map(|given| given.datum.clone())
            }
            _ => {
                let mut outputs = words.outputs(step.skill).iter().filter(|output| output.within.is_none());
                let key = outputs.rfind(|output| {
                    output.field.name == "id" || name.ends_with("index") && output.field.name == "number"
                })?;
                Some(Datum::Of { step: at, path: key.path.to_string() })
            }
        }
    }

    /// Whether two sketches would make the same plan.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Arc<Step>, &Arc<Step>)| {
            let expected = |step: &Step| {
                step.expectations
                    .iter()
                    .map(|one| (one.field.clone(), one.test, one.expected.datum.clone()))
                    .collect::<Vec<_>>()
            };
            let datum = |given: &Option<Given>| given.as_ref().map(|given| given.datum.clone());
            Arc::ptr_eq(one, other)
                || (one.skill, one.values.len()) == (other.skill, other.values.len())
                    && one.has(&other.values)
                    && one.operands == other.operands
                    && (datum(&one.refusal), datum(&one.identity)) == (datum(&other.refusal), datum(&other.identity))
                    && expected(one) == expected(other)
        };
        self.steps.len() == other.steps.len() && self.steps.iter().zip(&other.steps).all(is_same)
    }
}
