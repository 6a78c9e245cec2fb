//! The plan so far, with the things that its steps have made and the doubts about it. A sketch is cheap to copy, so
//! each way to read a clause is tried on a copy.

mod finish;
mod inputs;
mod wiring;

use std::ops::Range;
use std::rc::Rc;

use heck::ToSnakeCase;
use serde_json::{Map, Value};
use skillflow_plan::{Assert, Source, SourceKind, Step};
use skillflow_validator::{Path, RESERVED_NAMES};

pub(crate) use self::inputs::set;
pub(crate) use self::wiring::Why;
use crate::pages::Browser;
use crate::split::{Clause, Section, labels};
use crate::vocabulary::Vocabulary;
use crate::words::{Label, Token, Words};
use crate::{Doubt, DoubtAnswer, DoubtKind, Request};

/// Among inexact readings, a word with no place counts as much as this many guesses.
pub(crate) const UNPLACED_WEIGHT: usize = 2;

#[derive(Clone, Default)]
pub(crate) struct Call {
    pub skill: usize,
    pub step: Step,
    pub clause: Rc<Clause>,
    pub is_added: bool,
    /// The things that it was given, outermost first and without a login.
    pub things: Vec<usize>,
    pub made: Option<usize>,
}

impl Call {
    /// The thing that it made, or else the one that it acted on.
    pub fn topic(&self) -> Option<usize> {
        self.made.or(self.things.last().copied())
    }
}

/// Something that a step made or that the sentence names by its key.
#[derive(Clone, Default)]
pub(crate) struct Thing {
    pub kind: usize,
    /// The call whose output has its keys.
    pub giver: Option<usize>,
    /// The keys that the sentence gives, by their entities.
    pub keys: Vec<(String, Value)>,
    /// The values and the actions by which the sentence can tell it from others: "the VIP order", "the closed issue".
    pub marks: Vec<Label>,
    pub parents: Vec<usize>,
    /// The 3 of "pick 3 items", until a step takes it as its quantity.
    pub count: Option<Token>,
    /// Whether the sentence names it by a key that the service is expected not to know.
    pub is_missing: bool,
}

/// How badly a skill fits the place of a thing. A repository's hook is not read by the skill for a user's hooks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Misfit {
    /// Whether it needs a thing that this one is not in.
    pub needs_others: bool,
    pub takes_no_parent: bool,
    /// Whether its name lacks the prefix of the skill that made the thing, such as `admin_`.
    pub is_of_another_family: bool,
}

#[derive(Clone)]
pub(crate) struct Sketch<'r> {
    pub request: &'r Request<'r>,
    pub words: &'r Vocabulary<'r>,
    /// The clause in hand, and the clauses after it.
    pub clause: Rc<Clause>,
    pub ahead: &'r [Clause],
    /// Calls keep their positions here. `order` says in which order they run.
    pub calls: Vec<Rc<Call>>,
    pub order: Vec<usize>,
    /// Each assert, with the call that it is on unless it is an expression.
    pub checks: Vec<Rc<(Option<usize>, Assert)>>,
    pub things: Vec<Rc<Thing>>,
    /// What "it" may mean, the likeliest first: what the last step made, and then what it acted on.
    pub focus: Vec<usize>,
    pub doubts: Vec<Rc<Doubt>>,
    pub unplaced: Vec<Range<usize>>,
    /// The skills that the sentence says not to call.
    pub left_out: Vec<usize>,
    /// Each item of a case's test data, and how many steps could take it.
    pub data: Vec<(&'r Clause, usize)>,
    pub matrix: Map<String, Value>,
    pub assumes: Vec<String>,
    /// Whether the clause only sets the test up, so that any choice which it leaves open will do.
    pub is_set_up: bool,
    /// Whether the last clause was a check.
    pub is_checking: bool,
    /// Whether a check has read another thing than the last step was about, so that "it" could be either.
    pub has_two_topics: bool,
    /// The output field that the last clause was about, with its call.
    pub noted: Option<(usize, Vec<String>)>,
    pub browser: Browser<'r>,
}

pub(crate) fn said(quote: impl Into<String>, reason: &str) -> Source {
    Source { source: SourceKind::Extracted, quote: Some(quote.into()), reason: reason.into() }
}

pub(crate) fn follows(reason: &str) -> Source {
    Source { source: SourceKind::ContextBased, quote: None, reason: reason.into() }
}

pub(crate) fn guessed(reason: &str) -> Source {
    Source { source: SourceKind::CommonSense, quote: None, reason: reason.into() }
}

pub(crate) fn path_of(names: &[String]) -> String {
    Path::of(&names.iter().map(String::as_str).collect::<Vec<_>>()).to_string()
}

impl<'r> Sketch<'r> {
    #[rustfmt::skip]
    pub fn new(request: &'r Request<'r>) -> Self {
        let (clause, ahead, calls, order, checks, things, focus, doubts, unplaced) = Default::default();
        let (left_out, data, matrix, assumes, is_set_up, is_checking, has_two_topics, noted, browser) = Default::default();
        Self {
            request, words: request.vocabulary, clause, ahead, calls, order, checks, things, focus, doubts, unplaced,
            left_out, data, matrix, assumes, is_set_up, is_checking, has_two_topics, noted, browser,
        }
    }

    /// A copy with this clause in hand.
    pub fn at(&self, clause: &Clause) -> Self {
        Self { clause: Rc::new(clause.clone()), ..self.clone() }
    }

    /// Whether the text lists its expected results apart from its steps.
    pub fn is_a_case(&self) -> bool {
        labels(&self.request.text[self.request.sentence.clone()])
            .iter()
            .any(|(section, _)| *section == Section::Expected)
    }

    pub fn quote(&self) -> &'r str {
        &self.request.text[self.clause.span()]
    }

    /// How far the reading is from exact: the words with no place, and then the doubts. Less is better.
    pub fn flaws(&self) -> (usize, usize) {
        (self.unplaced.len(), self.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Optional).count())
    }

    /// By what inexact readings are compared. A run of Chinese characters that are no word counts as one word,
    /// and a missing value or step counts only between equals.
    pub fn badness(&self) -> (usize, usize, usize) {
        let is_in_a_run = |pair: &&[Range<usize>]| {
            pair[0].end == pair[1].start && pair.iter().all(|span| self.request.text[span.clone()].chars().count() == 1)
        };
        let about_words = self
            .doubts
            .iter()
            .filter(|doubt| !matches!(doubt.kind, DoubtKind::Optional | DoubtKind::Value | DoubtKind::SetUp))
            .count();
        let words = self.unplaced.len() - self.unplaced.windows(2).filter(is_in_a_run).count();
        (UNPLACED_WEIGHT * words + about_words, self.unplaced.len(), self.flaws().1)
    }

    /// The answers to a question with their texts, the latest first.
    pub fn answers(&self, id: &str) -> impl Iterator<Item = (&'r DoubtAnswer, &'r str)> {
        let own = self.request.answers.iter().rev().filter(move |answer| answer.id == id);
        own.map(|answer| (answer, &self.request.text[answer.span.clone()]))
    }

    pub fn ask(&mut self, id: String, kind: DoubtKind, text: impl Into<String>) -> &mut Doubt {
        self.doubts.push(Rc::new(Doubt { id, kind, text: text.into(), span: self.clause.span(), ..Doubt::default() }));
        Rc::make_mut(self.doubts.last_mut().expect("it was just added"))
    }

    /// A doubt about the clause in hand.
    pub fn doubt(&mut self, kind: DoubtKind, text: impl Into<String>) -> &mut Doubt {
        self.ask(self.clause.id(), kind, text)
    }

    pub fn guess(&mut self, text: impl Into<String>) {
        self.doubt(DoubtKind::Guess, text);
    }

    /// Takes over what a rule has left unplaced and what it has guessed.
    pub fn settle(&mut self, words: &Words) {
        self.unplaced.extend(words.unplaced());
        words.guesses.iter().for_each(|guess| self.guess(guess));
    }

    pub fn push(&mut self, call: Call) -> usize {
        self.calls.push(Rc::new(Call { clause: self.clause.clone(), ..call }));
        self.order.push(self.calls.len() - 1);
        self.calls.len() - 1
    }

    pub fn step_mut(&mut self, call: usize) -> &mut Step {
        &mut Rc::make_mut(&mut self.calls[call]).step
    }

    /// The calls in their order, the latest first.
    pub fn latest_calls(&self) -> impl Iterator<Item = (usize, &Call)> {
        self.order.iter().rev().map(|at| (*at, &*self.calls[*at]))
    }

    /// The latest call that the sentence asks for.
    pub fn last_said(&self) -> Option<usize> {
        self.latest_calls().find(|(_, call)| !call.is_added).map(|(at, _)| at)
    }

    pub fn is_an_identity(&self, token: &Token) -> bool {
        self.request.validator.identities.values().any(|own| own.contains_key(&token.text))
    }

    pub fn follows_a_list(&self) -> bool {
        self.last_said().is_some_and(|call| self.words[self.calls[call].skill].list.is_some())
    }

    /// The name of the call's output. It gets one when it is first read.
    pub fn output_name(&mut self, call: usize) -> String {
        if let Some(name) = &self.calls[call].step.outputs_as {
            return name.clone();
        }
        let skill = &self.words[self.calls[call].skill];
        let is_named_by_kind = skill.list.is_none() && (skill.makes || !skill.is_write());
        let kind = if is_named_by_kind { skill.returns } else { None };
        let of_kind = kind.map(|kind| self.words.kinds[kind].name.to_snake_case());
        // `cancel_order` gives `$cancel`, and `get_balance` gives `$balance`.
        let of_skill = skill
            .spec
            .name
            .split_once('_')
            .map_or("", |(verb, rest)| if skill.verb == crate::Role::Word { verb } else { rest })
            .to_snake_case();
        let base = if skill.verb == crate::Role::LogIn { "login".into() } else { of_kind.unwrap_or(of_skill) };
        let is_plain = base.starts_with(|first: char| first.is_ascii_alphabetic())
            && base.is_ascii()
            && !skillflow_registry::is_secret_name(&base);
        let base = if is_plain { base } else { "result".into() };
        // An expression could not read an output that is named like one of its types.
        let is_free = |name: &String| {
            !RESERVED_NAMES
                .iter()
                .chain(&["list", "map", "type", "string", "int", "double", "bytes", "bool"])
                .any(|own| own == name)
                && self.words.find(name).is_none()
                && self
                    .calls
                    .iter()
                    .map(|call| &call.step)
                    .chain(self.request.earlier.iter().flat_map(|plan| plan.all_steps()))
                    .all(|step| !step.answers_to(name))
        };
        let name = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_{number}"))).find(is_free);
        self.step_mut(call).outputs_as.insert(name.unwrap_or(base)).clone()
    }

    /// The things of a kind, in the order in which they came up.
    pub fn known(&self, kind: usize) -> Vec<usize> {
        (0..self.things.len())
            .filter(|thing| self.things[*thing].kind == kind && !self.things[*thing].is_missing)
            .collect()
    }

    pub fn misfit(&self, skill: usize, thing: usize) -> Misfit {
        let own = &self.things[thing];
        let Some(giver) = own.giver else { return Misfit::default() };
        let parents: Vec<_> = own.parents.iter().map(|parent| self.things[*parent].kind).collect();
        let outer = self.words[skill]
            .operands
            .iter()
            .filter(|other| other.is_required && !other.is_login && other.kind != own.kind);
        let outer: Vec<_> = outer.map(|other| other.kind).collect();
        let family = |id: usize| self.words[id].spec.name.split('_').next().unwrap_or_default();
        let maker = self.calls[giver].skill;
        let has_a_prefix = self.words[maker].verb == crate::Role::Create
            && self.words.dictionary.phrase(family(maker)).terms.iter().all(|term| term.role == crate::Role::Word);
        Misfit {
            needs_others: outer.iter().any(|kind| !parents.contains(kind)),
            takes_no_parent: !parents.is_empty() && !parents.iter().any(|kind| outer.contains(kind)),
            is_of_another_family: has_a_prefix && family(skill) != family(maker),
        }
    }

    /// The latest of these things to be used, and whether the words leave no doubt that it is the one meant. They do if
    /// it is the only one, or if the last step was about it alone and no other one is still waiting for a step.
    pub fn latest(&self, among: &[usize], is_pronoun: bool) -> Option<(usize, bool)> {
        let in_focus: Vec<_> = self.focus.iter().filter(|thing| among.contains(thing)).collect();
        let thing = **in_focus.first().unwrap_or(&among.last()?);
        let is_used = |other: &usize| *other == thing || self.calls.iter().any(|call| call.things.contains(other));
        Some((thing, among.len() == 1 || in_focus.len() == 1 && (is_pronoun || among.iter().all(is_used))))
    }

    /// The thing's key as a plan writes it.
    pub fn key(&mut self, thing: usize, entity: &str) -> Option<Value> {
        let own = self.things[thing].clone();
        let given = own.keys.iter().find(|(own, _)| own == entity).map(|(_, value)| value.clone());
        let has_it = |call: &usize| {
            self.words[self.calls[*call].skill].spec.path_to(entity).is_some()
                && self.calls[*call].step.expect_error.is_none()
        };
        let users = self.latest_calls().filter(|(_, call)| call.things.contains(&thing)).map(|(at, _)| at);
        let (Some(call), None) = (own.giver.into_iter().chain(users).find(has_it), &given) else {
            return given;
        };
        let path = Path::of(&self.words[self.calls[call].skill].spec.path_to(entity)?);
        Some(format!("${}{path}", self.output_name(call)).into())
    }

    pub fn add_check(&mut self, call: Option<usize>, mut assert: Assert) {
        let is_a_guess = self.doubts.iter().any(|doubt| doubt.kind == DoubtKind::Guess && doubt.id == self.clause.id());
        let source = said(self.quote(), "the words say so");
        assert.sources.entry("expected".into()).or_insert(if is_a_guess {
            Source { quote: source.quote, ..guessed("a loose reading") }
        } else {
            source
        });
        assert.op = assert.op.filter(|op| *op != skillflow_plan::Op::Eq);
        self.checks.push(Rc::new((call, assert)));
    }
}
