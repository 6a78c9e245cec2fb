//! Postman's variables, and `{{name}}` in a text.

use std::sync::LazyLock;

use regex::Regex;

use super::value::{Cell, Js};
use super::{Run, Script};
use crate::term::{Facts, Kind, Term};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{([^{}]+)\}\}").expect("a valid pattern"));
/// Postman gives up on variables inside variables at about this depth.
const MOST_LEVELS: usize = 19;

/// Where a variable is kept. An earlier level hides the later ones.
#[derive(Clone, Copy)]
pub(crate) enum Level {
    Local,
    Data,
    Environment,
    Collection,
    Global,
}

pub(super) const LEVELS: [Level; 5] = [Level::Local, Level::Data, Level::Environment, Level::Collection, Level::Global];

impl Run {
    pub fn define(&mut self, level: Level, name: &str, value: Term) {
        self.variables[level as usize].insert(name.to_owned(), Cell::new(0, value.into()));
    }

    pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
        VARIABLE.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
    }
}

impl Script<'_> {
    pub(super) fn variable(&mut self, levels: &[Level], name: &str) -> Js {
        let Some((level, later)) = levels.split_first() else {
            return if self.run.needed.contains(name) {
                Term::unset_variable(name).into()
            } else {
                Js::Unset(name.into())
            };
        };
        let cell = self.run.variables[*level as usize].get(name).cloned();
        let value = cell.map_or(Js::Unset(name.into()), |cell| self.read(&cell));
        let value = value.decided(&self.run.facts, &self.guards);
        self.or_later(value, later, name)
    }

    fn or_later(&mut self, value: Js, later: &[Level], name: &str) -> Js {
        match value {
            Js::Unset(_) => self.variable(later, name),
            Js::Either(choice) => {
                let [yes, no] = [&choice.1, &choice.2].map(|own| self.or_later(own.clone(), later, name));
                Js::either(choice.0.clone(), yes, no)
            }
            value => value,
        }
    }

    /// `None` unsets the variable.
    pub(super) fn set_variable(&mut self, level: Level, name: &Js, value: Option<Js>) {
        let Some(name) = self.known_text(name) else { return self.obstacle("the name of a variable is not known") };
        let unset = Js::Unset(name.clone());
        let cell = self.run.variables[level as usize].entry(name).or_insert(Cell::new(0, unset.clone())).clone();
        self.write(&cell, value.unwrap_or(unset));
    }

    pub(super) fn clear_variables(&mut self, level: Level) {
        for name in Vec::from_iter(self.run.variables[level as usize].keys().cloned()) {
            self.set_variable(level, &Term::from(name).into(), None);
        }
    }

    /// The text with each `{{name}}` replaced by its value.
    pub fn expand(&mut self, text: &Term) -> Term {
        self.expand_at(text, 0)
    }

    fn expand_at(&mut self, text: &Term, level: usize) -> Term {
        if level > MOST_LEVELS || !self.spend(1) {
            return Term::unknown("its variables refer to each other without end");
        }
        let mut pieces = Vec::new();
        for piece in text.pieces() {
            let Some(plain) = piece.as_str() else {
                pieces.push(piece);
                continue;
            };
            let mut copied = 0;
            for found in VARIABLE.find_iter(plain) {
                pieces.push(plain[copied..found.start()].into());
                pieces.push(self.value_in_text(&plain[found.start() + 2..found.end() - 2], level));
                copied = found.end();
            }
            pieces.push(plain[copied..].into());
        }
        let expanded = Term::text(pieces);
        if expanded != *text && expanded.as_str().is_some_and(|own| VARIABLE.is_match(own)) {
            self.expand_at(&expanded, level + 1)
        } else {
            expanded
        }
    }

    fn value_in_text(&mut self, name: &str, level: usize) -> Term {
        let variable = self.variable(&LEVELS, name);
        if let (Js::Unset(_), Some(kind)) = (&variable, name.strip_prefix('$')) {
            return self.dynamic_variable(kind);
        }
        let data = self.data(&variable);
        let value = self.run.facts.simplify(&data.value);
        let obstacle = if value.is_json_text() { None } else { value.obstacle() };
        if let Some(reason) = obstacle.or(data.defined.obstacle()) {
            self.obstacle(format!(
                "the value of {{{{{name}}}}} is not known, because {reason}; the plan reads it from the configuration"
            ));
            return Term::unset_variable(name);
        } else if data.defined.is(false) {
            return "null".into();
        }
        // Where the variable is not set, Postman sends its name. The plan fails instead.
        let mut known = Facts::default();
        known.add(&value.is_not_null());
        self.require(known.simplify(&data.defined));
        let is_nested = |own: &Term| own.as_str().is_some_and(|own| VARIABLE.is_match(own));
        match value.in_environment(0) {
            inner if is_nested(&inner) => self.expand_at(&inner, level + 1),
            _ if value.pieces().iter().any(is_nested) => self.expand_at(&value, level + 1),
            _ => value,
        }
    }

    /// `{{$guid}}` and its like, without the `$`.
    fn dynamic_variable(&mut self, name: &str) -> Term {
        let kind = match name {
            "timestamp" => return self.now().operate("/", 1000).apply("floor"),
            "isoTimestamp" => return self.now().apply("iso_time"),
            "randomInt" => return self.random("int").operate("%", 1001),
            "randomBoolean" => return self.random("int").operate("%", 2).same(0),
            "randomPrice" => return self.random("int").operate("%", 100_000).operate("/", 100),
            "randomAlphaNumeric" => return self.random("hex").method("substring", vec![0.into(), 1.into()]),
            "randomUrl" => return Term::text(["https://".into(), self.random("string"), ".example.com".into()]),
            "guid" | "randomUUID" => "uuid",
            "randomEmail" | "randomExampleEmail" => "email",
            "randomUserName" => "username",
            "randomPassword" => "password",
            "randomPhoneNumber" => "phone",
            "randomFullName" => "name",
            _ if is_random_wording(name) => "string",
            _ => {
                self.obstacle(format!(
                    "{{{{${name}}}}} has no counterpart in $random, so the plan sends random letters"
                ));
                "string"
            }
        };
        self.random(kind)
    }

    pub(super) fn random(&mut self, kind: &'static str) -> Term {
        self.run.random(kind, self.home())
    }

    /// The milliseconds since 1970. A plan only knows when its run began, so each step adds one to tell it from the others.
    pub(super) fn now(&self) -> Term {
        Term::leaf(Kind::Fresh(self.home(), "run", "now".into())).apply("epoch_ms").operate("+", self.home())
    }
}

/// Whether a dynamic variable gives some words, such as `randomCity`, for which random letters can stand in.
fn is_random_wording(name: &str) -> bool {
    let kinds = "Name Word Words Lorem Noun Verb Adjective City Product Title Phrase Street Department";
    name.starts_with("random") && !name.contains("Domain") && kinds.split(' ').any(|kind| name.contains(kind))
}
