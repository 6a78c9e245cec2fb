//! The values of a script that is read and not run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::syntax::Syntax;
use crate::term::{Facts, Kind, Term};

/// A value that depends on more conditions than this becomes unknown.
const MOST_CHOICES: usize = 12;

#[derive(Clone)]
pub(super) enum Js {
    Data(Data),
    /// A Postman variable that has no value in any of the files.
    Unset(String),
    /// An array that the script made. The cell holds `Items`, or `Data` once their number depends on a response.
    Array(Cell),
    Items(Rc<Vec<Js>>),
    Object(Rc<Object>),
    Function(Rc<Syntax>, Rc<Scope>),
    /// The pattern and the flags.
    Regex(Rc<str>, Rc<str>),
    /// The milliseconds since 1970.
    Date(Term),
    /// Something that the sandbox provides, by its path, such as `pm.environment.get`.
    Host(Rc<str>),
    /// A name that nothing here defines. Calling it may make checks that cannot be seen.
    Foreign(Rc<str>),
    /// The response to a step, or a path in it, such as `headers.get`.
    Response(usize, Rc<str>),
    Assertion(Rc<Assertion>),
    /// A JSON Schema that Ajv has compiled.
    Validator(Term),
    /// The counter of a loop over a response's list: the list, and the item that it stands at.
    Position(Term, Term),
    /// The first value if all the conditions are true, and otherwise the second.
    Either(Rc<(Vec<Term>, Js, Js)>),
}

/// A JSON value, or `undefined`.
#[derive(Clone)]
pub(super) struct Data {
    pub value: Term,
    /// Where this is false, the value is `undefined`, and `value` cannot be evaluated.
    pub defined: Term,
}

/// A chain of Chai's that is being read: its subject, and what the words so far have said.
#[derive(Clone)]
pub(super) struct Assertion {
    pub subject: Js,
    pub is_negated: bool,
    pub is_deep: bool,
    pub is_nested: bool,
    pub is_ordered: bool,
    /// After `any`, one of the keys is enough.
    pub takes_any: bool,
    /// After `include`, there may be more keys or members.
    pub takes_more: bool,
    /// After `length`, a comparison is about the length.
    pub is_of_length: bool,
}

/// A variable or a property.
#[derive(Clone)]
pub(super) struct Cell {
    /// Tells whether it is older than a loop.
    pub born: usize,
    pub value: Rc<RefCell<Js>>,
}

pub(super) struct Object {
    pub born: usize,
    pub fields: RefCell<IndexMap<String, Cell>>,
    /// Set once it has a key that is not known.
    pub is_unknown: std::cell::Cell<bool>,
}

#[derive(Default)]
pub(super) struct Scope {
    pub names: RefCell<HashMap<String, Cell>>,
    pub outer: Option<Rc<Scope>>,
}

impl Scope {
    pub fn inside(outer: &Rc<Self>) -> Rc<Self> {
        Rc::new(Self { outer: Some(Rc::clone(outer)), ..Self::default() })
    }

    pub fn find(&self, name: &str) -> Option<Cell> {
        self.names.borrow().get(name).cloned().or_else(|| self.outer.as_ref()?.find(name))
    }
}

impl Cell {
    pub fn new(born: usize, value: Js) -> Self {
        Self { born, value: Rc::new(RefCell::new(value)) }
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.value, &other.value)
    }
}

impl Data {
    pub fn is_present(&self) -> Term {
        self.defined.clone().and(self.value.is_not_null())
    }

    /// True if it is defined and `test` is true of it.
    pub fn meets(&self, test: impl FnOnce(Term) -> Term) -> Term {
        if self.defined.is(false) { false.into() } else { self.defined.clone().and(test(self.value.clone())) }
    }

    /// Whether the two are equal in content, or both `undefined`.
    pub fn equals(&self, other: &Self) -> Term {
        let both = self.meets(|left| other.meets(|right| left.same(right)));
        both.or(self.defined.clone().not().and(other.defined.clone().not()))
    }

    pub fn member(&self, key: Term) -> Self {
        Self { value: self.value.clone().field(key.clone()), defined: self.value.clone().has(key) }
    }

    pub fn as_text(&self) -> Term {
        if self.defined.is(false) { "undefined".into() } else { Term::text([self.value.clone()]) }
    }
}

impl From<Term> for Js {
    fn from(value: Term) -> Self {
        // Whether an unknown value is defined is not known either.
        let defined = if matches!(value.kind(), Kind::Unknown(_)) { value.clone() } else { true.into() };
        Self::Data(Data { value, defined })
    }
}

impl Js {
    pub fn undefined() -> Self {
        Self::Data(Data { value: Term::leaf(Kind::Missing), defined: false.into() })
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Term::unknown(reason).into()
    }

    pub fn is_callable(&self) -> bool {
        matches!(self, Self::Function(..))
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self, Self::Data(data) if data.defined.is(false))
    }

    pub fn either(conditions: Vec<Term>, yes: Self, no: Self) -> Self {
        if conditions.is_empty() { yes } else { Self::Either(Rc::new((conditions, yes, no))) }
    }

    /// Takes the choices that the facts decide.
    pub fn decided(self, facts: &Facts, guards: &[Term]) -> Self {
        let Self::Either(choice) = &self else { return self };
        let open = choice.0.iter().filter(|own| !guards.contains(own)).map(|own| facts.simplify(own));
        let open: Vec<_> = open.filter(|own| !own.is(true)).collect();
        if open.iter().any(|own| own.is(false)) || facts.has(&Term::all(open.clone()).not()) {
            return choice.2.clone().decided(facts, guards);
        }
        // In `if (a) x = 1; else x = 2;`, the value that `x` had before is gone.
        let other = match (&choice.2, &open[..]) {
            (Self::Either(earlier), [only])
                if earlier.0.last() == Some(&only.clone().not())
                    && earlier.0.len() == choice.0.len()
                    && earlier.0[..earlier.0.len() - 1] == choice.0[..choice.0.len() - 1]
                    && choice.0.last() == Some(only) =>
            {
                earlier.1.clone()
            }
            (other, _) => other.clone(),
        };
        Self::either(open, choice.1.clone().decided(facts, guards), other)
    }

    fn choices(&self) -> usize {
        if let Self::Either(choice) = self { 1 + choice.1.choices() + choice.2.choices() } else { 0 }
    }

    /// Keeps a value that is set under one condition after another from growing without end.
    pub fn bounded(self) -> Self {
        if self.choices() > MOST_CHOICES { Self::unknown("it depends on too many conditions") } else { self }
    }
}
