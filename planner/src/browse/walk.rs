//! The plan so far, and where in the site it has got to.

use std::ops::Range;

use serde_json::{Value, json};
use skillflow_registry::page::{Control, Locator, Page, WEB_ACTION, WEB_READ};
use skillflow_validator::{RESERVED_NAMES, Template};

use super::fragments::Quotes;
use super::naming::Phrase;
use crate::job::Job;
use crate::link::Document;
use crate::sketch::Place;
use crate::sources::{Origin, Source};

/// Why a fragment is not in the plan.
#[derive(Clone)]
pub(super) enum Doubt {
    /// It has no form that is known.
    Unread,
    /// With other words that would settle it.
    Asks(String, Vec<String>),
    /// The name of a field that it gives no value.
    Value(String),
}

pub(super) type Reading<T = ()> = Result<T, Doubt>;

pub(super) fn asks<T>(text: impl Into<String>) -> Reading<T> {
    Err(Doubt::Asks(text.into(), Vec::new()))
}

/// How far the last known page can be trusted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    Closed,
    There,
    /// A button was pressed, which may have led anywhere.
    MovedOn,
    /// A login leads to some page that the case does not name.
    LoggedIn,
}

/// A value that the case has used, and what it calls it.
#[derive(Clone)]
pub(super) struct Known {
    pub label: String,
    pub said: String,
    /// As a plan writes it.
    pub written: String,
}

#[derive(Clone)]
pub(super) struct Walk<'w, 'a> {
    pub job: &'w Job<'w, 'a>,
    pub library: &'w [Page],
    pub quotes: Quotes,
    pub document: Document,
    /// The words in hand.
    pub span: Range<usize>,
    pub service: String,
    pub page: Option<&'w Page>,
    pub position: Position,
    /// The path that was opened, until something is done there.
    pub opened: Option<Value>,
    /// The same for the path that a claim has checked.
    pub checked: Option<String>,
    pub last_field: Option<Control>,
    /// The row or the item that "it" means.
    pub last_item: Option<String>,
    pub known: Vec<Known>,
    /// Test data that no field has taken yet.
    pub data: Vec<(Known, Place)>,
    /// Whether the case is about a guest, and whether it has logged in on a page or means to.
    pub is_a_guest: bool,
    pub logs_in_itself: bool,
    pub is_logged_in: bool,
    pub expectations: usize,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(job: &'w Job<'w, 'a>, library: &'w [Page], service: &str) -> Self {
        let (quotes, document, span, page, opened, checked, last_field, last_item, known, data, expectations) =
            Default::default();
        let (service, position, [is_a_guest, logs_in_itself, is_logged_in]) =
            (service.into(), Position::Closed, [false; 3]);
        Self {
            job,
            library,
            quotes,
            document,
            span,
            service,
            page,
            position,
            opened,
            checked,
            last_field,
            last_item,
            known,
            data,
            is_a_guest,
            logs_in_itself,
            is_logged_in,
            expectations,
        }
    }

    /// Keeps what `read` does only if it succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Reading<T>) -> Reading<T> {
        let mut trial = self.clone();
        let result = read(&mut trial)?;
        *self = trial;
        Ok(result)
    }

    /// The first reading that succeeds, or else the first doubt that says anything.
    pub fn first_of(&mut self, text: &str, readers: &[fn(&mut Self, &str) -> Reading]) -> Reading {
        let mut doubt = Doubt::Unread;
        for read in readers {
            match self.attempt(|walk| read(walk, text)) {
                Ok(()) => return Ok(()),
                Err(other) if matches!(doubt, Doubt::Unread) => doubt = other,
                Err(_) => {}
            }
        }
        Err(doubt)
    }

    pub fn phrase(&self, text: &str) -> Phrase {
        Phrase::new(self.job.words, &self.quotes.unmarked(text))
    }

    pub fn skill(&self, name: &str) -> String {
        let catalogue = &self.job.validator.catalogue;
        catalogue.spec(&format!("{}.{name}", self.service)).map_or(name.into(), |spec| catalogue.canonical_name(spec))
    }

    fn source(&mut self, origin: Origin) -> Value {
        self.document.weights.push(origin.weight());
        let mut source = json!({"source": origin.source});
        origin.quote.iter().for_each(|quote| source["quote"] = self.job.text[quote.clone()].into());
        source["reason"] = origin.reason.into();
        source
    }

    pub fn said(&self) -> Origin {
        Origin::said(self.span.clone(), "the words say so")
    }

    pub fn seen(&self) -> Origin {
        Origin { source: Source::ScreenshotBased, ..Origin::said(self.span.clone(), "the captured page has it") }
    }

    /// The value is the words' own, or else the project's.
    pub fn origin_of(&self, value: &str) -> Origin {
        let said = value.replace("-${run.id}", "").to_lowercase();
        match self.job.text.to_lowercase().contains(&said) {
            true => self.said(),
            false => Origin::follows("the value that the case or the project has for it"),
        }
    }

    /// Gives the step's position.
    pub fn push(&mut self, skill: &str, inputs: Vec<(&str, Value, Origin)>, is_added: bool) -> usize {
        let origin = if is_added { Origin::follows("a later step needs it") } else { self.said() };
        let mut step = json!({"skill": self.skill(skill), "inputs": {}, "sources": {"skill": self.source(origin)}});
        for (name, value, origin) in inputs {
            (step["inputs"][name], step["sources"][format!("inputs.{name}")]) = (value, self.source(origin));
        }
        let at = self.document.steps.len();
        self.document.steps.push(step);
        self.document.places.push(Place { clause: 0, span: self.span.clone() });
        self.document.added.extend(is_added.then_some(at));
        at
    }

    fn located(&self, locator: &Locator) -> Vec<(&'static str, Value, Origin)> {
        let origin =
            |text: &str| if self.known.iter().any(|known| known.written == text) { self.said() } else { self.seen() };
        let written = |text: &String| {
            if self.known.iter().any(|known| known.written == *text) { text.clone() } else { Template::escape(text) }
        };
        let parts = [("role", &locator.role), ("name", &locator.name), ("within", &locator.within)];
        let parts = parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| (name, written(text).into(), origin(text)));
        let text = Some(&locator.text)
            .filter(|text| !text.is_empty())
            .map(|text| ("text", text.as_str().into(), self.origin_of(text)));
        parts.chain(text).collect()
    }

    /// `value` is as a plan writes it.
    pub fn act(&mut self, action: &str, locator: &Locator, value: Option<&str>) {
        let mut inputs = vec![("action", action.into(), self.said())];
        inputs.extend(self.located(locator));
        inputs.extend(value.map(|value| ("value", value.into(), self.origin_of(value))));
        self.push(WEB_ACTION, inputs, false);
        (self.opened, self.checked) = (None, None);
    }

    /// Reads with `locator`, whose `text` is as a plan writes it, and checks one field.
    pub fn expect(&mut self, locator: &Locator, field: &str, op: &str, expected: Value) {
        let (inputs, skill) = (self.located(locator), self.skill(WEB_READ));
        let is_the_same_read = |last: &Value| {
            last["skill"] == skill
                && last["inputs"] == inputs.iter().map(|(name, value, _)| (*name, value.clone())).collect::<Value>()
        };
        let at = match self.document.steps.last().is_some_and(is_the_same_read) {
            true => self.document.steps.len() - 1,
            false => self.push(WEB_READ, inputs, false),
        };
        let base = [&locator.name, &locator.text, &locator.role]
            .into_iter()
            .find(|text| !text.is_empty())
            .map_or("page", |text| text);
        let origin = expected.as_str().map_or(self.said(), |text| self.origin_of(text));
        self.check(at, base, field, op, expected, origin);
    }

    pub fn check(&mut self, step: usize, base: &str, field: &str, op: &str, expected: Value, origin: Origin) {
        let mut assert = json!({"step": self.name_of(step, base), "field": field});
        if op != "eq" {
            assert["op"] = op.into();
        }
        (assert["expected"], assert["sources"]) = (expected, json!({"expected": self.source(origin)}));
        self.document.asserts.push(assert);
    }

    /// Gives the step an `outputs_as` if it has none.
    pub fn name_of(&mut self, step: usize, base: &str) -> String {
        if let Some(name) = self.document.steps[step]["outputs_as"].as_str() {
            return name.to_owned();
        }
        let words = base.split("${").next().unwrap_or_default().split(|letter: char| !letter.is_ascii_alphanumeric());
        let words: Vec<_> = words
            .filter(|word| word.starts_with(char::is_alphabetic) && !word.contains(crate::secrets::PLACEHOLDER))
            .take(3)
            .collect();
        let base = Some(words.join("_").to_lowercase())
            .filter(|base| !base.is_empty() && !skillflow_registry::is_secret_name(base));
        let base = base.unwrap_or("shown".into());
        let is_free = |name: &String| {
            self.job.validator.catalogue.spec(name).is_none()
                && !RESERVED_NAMES.contains(&name.as_str())
                && !self.document.reserved.contains(name)
                && self.document.steps.iter().all(|other| other["outputs_as"] != *name)
        };
        let name = [base.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{base}_{number}")))
            .find(is_free)
            .unwrap_or(base);
        let step = &mut self.document.steps[step];
        let sources = step.as_object_mut().and_then(|members| members.shift_remove("sources"));
        (step["outputs_as"], step["sources"]) = (name.clone().into(), sources.unwrap_or_default());
        name
    }

    /// A literal as a plan writes it: under its name of this run, where an earlier step gave it one.
    pub fn written(&self, said: &str) -> String {
        let one = |part: &str| self.known.iter().rfind(|known| known.said == part).map(|known| known.written.clone());
        match said {
            _ if said.starts_with("$vars.") => said.into(),
            _ => one(said).unwrap_or_else(|| {
                said.split('/')
                    .map(|part| one(part).unwrap_or_else(|| Template::escape(part)))
                    .collect::<Vec<_>>()
                    .join("/")
            }),
        }
    }

    /// The latest value that these words describe, as "the title" does.
    pub fn recall(&self, text: &str) -> Option<String> {
        let phrase = self.phrase(text);
        let is_it = |known: &&Known| {
            let label = self.phrase(&known.label);
            let field = self.phrase(known.label.rsplit(" . ").next().unwrap_or_default());
            phrase.take(&field, true).is_some() && phrase.take(&label, true).is_some_and(|(_, left)| left.is_spent())
        };
        self.known.iter().rfind(is_it).map(|known| known.written.clone())
    }
}
