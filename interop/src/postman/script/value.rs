//! The values of a script that is read and not run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::Script;
use super::chai::Assertion;
use super::syntax::Syntax;
use crate::term::{Facts, Kind, Term};

const MOST_LEVELS: usize = 48;

#[derive(Clone)]
pub(super) enum Js {
    Data(Data),
    /// A Postman variable that has no value in any of the files.
    Unset(String),
    /// An array that the script made. The cell holds `Items`, or `Data` once their number depends on a reply.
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
    /// The reply to a step, or a path in it, such as `headers.get`.
    Response(usize, Rc<str>),
    Assertion(Rc<Assertion>),
    /// A JSON Schema that Ajv has compiled.
    Validator(Term),
    /// The counter of a loop over a reply's list: the list, and the item that it stands at.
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
        if self.choices() > 12 { Self::unknown("it depends on too many conditions") } else { self }
    }
}

impl Script<'_> {
    pub(super) fn cell(&mut self, value: Js) -> Cell {
        Cell::new(self.run.next_number(), value)
    }

    pub(super) fn array(&mut self, items: Vec<Js>) -> Js {
        self.spend(items.len());
        Js::Array(self.cell(Js::Items(items.into())))
    }

    pub(super) fn object(&mut self, fields: Vec<(String, Js)>) -> Js {
        let born = self.run.next_number();
        let fields = fields.into_iter().map(|(name, value)| (name, Cell::new(born, value))).collect();
        Js::Object(Rc::new(Object { born, fields: RefCell::new(fields), is_unknown: false.into() }))
    }

    /// A value that the script can change, as `JSON.parse` gives one.
    pub(super) fn unpacked(&mut self, term: Term) -> Js {
        if let Some(items) = term.items() {
            let items = items.into_iter().map(|item| self.unpacked(item)).collect();
            self.array(items)
        } else if let Some(fields) = term.fields() {
            let fields = fields.into_iter().map(|(name, field)| (name, self.unpacked(field))).collect();
            self.object(fields)
        } else {
            term.into()
        }
    }

    /// The items, if their number is known.
    pub(super) fn items(&mut self, value: &Js) -> Option<Vec<Js>> {
        match value {
            Js::Array(cell) => {
                let content = self.read(cell);
                self.items(&content)
            }
            Js::Items(items) => Some(items.to_vec()),
            Js::Data(data) if data.defined.is(true) => Some(data.value.items()?.into_iter().map(Js::from).collect()),
            _ => None,
        }
    }

    /// The value as data. A variable that no file sets is one that the user has to give.
    pub(super) fn data(&mut self, value: &Js) -> Data {
        match value {
            Js::Unset(name) => Data { value: Term::unset_variable(name), defined: true.into() },
            _ => self.data_at(value, 0),
        }
    }

    /// The value as data, for asking whether there is one. A variable that no file sets is then `undefined`.
    pub(super) fn data_if_set(&mut self, value: &Js) -> Data {
        if let Js::Unset(name) = value {
            self.run.note_unset(name);
            return self.data(&Js::undefined());
        }
        self.data_at(value, 0)
    }

    pub(super) fn term(&mut self, value: &Js) -> Term {
        self.data(value).value
    }

    /// The text of a value that is known before the run.
    pub(super) fn known_text(&mut self, value: &Js) -> Option<String> {
        self.data(value).as_text().in_environment(0).as_str().map(str::to_owned)
    }

    fn data_at(&mut self, value: &Js, level: usize) -> Data {
        let value = match value {
            _ if level > MOST_LEVELS || !self.spend(1) => Term::unknown("it is too large"),
            Js::Data(_) if let Js::Data(data) = self.unless_changed(value.clone()) => return data,
            Js::Unset(_) => return self.data(value),
            Js::Array(cell) => {
                let content = self.read(cell);
                return self.data_at(&content, level + 1);
            }
            Js::Either(choice) => {
                let [yes, no] = [&choice.1, &choice.2].map(|own| match own {
                    Js::Unset(_) => self.data(&Js::undefined()),
                    _ => self.data_at(own, level + 1),
                });
                let test = Term::all(choice.0.clone());
                return Data {
                    value: test.clone().choose(yes.value, no.value),
                    defined: test.choose(yes.defined, no.defined),
                };
            }
            Js::Items(items) => {
                let items = Vec::from_iter(items.iter().map(|item| self.data_at(item, level + 1)));
                Term::list(items.into_iter().map(|item| item.value).map(or_null).collect())
            }
            Js::Object(object) if !object.is_unknown.get() => {
                let cells = object.fields.borrow().clone();
                let fields = cells.into_iter().filter_map(|(name, cell)| {
                    let field = self.read(&cell);
                    let field = self.data_at(&field, level + 1);
                    (!field.defined.is(false)).then_some((name, field.value))
                });
                Term::object(fields.collect())
            }
            Js::Host(path) | Js::Foreign(path) => Term::unknown(format!("it uses `{path}`")),
            Js::Response(_, path) => Term::unknown(format!("it uses `{path}` of a response")),
            Js::Position(..) => Term::unknown("it uses the position of an item in a list"),
            Js::Date(_) => Term::unknown("it uses a date as text"),
            _ => Term::unknown("it uses a value that is not JSON"),
        };
        let Js::Data(data) = Js::from(value) else { unreachable!("a term becomes data") };
        data
    }

    pub(super) fn truthy(&mut self, value: &Js) -> Term {
        match value {
            Js::Either(choice) => {
                let [yes, no] = [&choice.1, &choice.2].map(|own| match own {
                    Js::Unset(_) => false.into(),
                    _ => self.truthy(own),
                });
                Term::all(choice.0.clone()).choose(yes, no)
            }
            // What has no length gives null for it, which is false too.
            Js::Data(data) if *data.value.kind() == Kind::Function("length") => data.value.clone().truthy(),
            Js::Data(_) | Js::Unset(_) | Js::Host(_) | Js::Foreign(_) | Js::Position(..) => {
                self.data_if_set(value).meets(Term::truthy)
            }
            Js::Response(_, path) if !path.is_empty() && &**path != "headers" => self.term(value),
            _ => true.into(),
        }
    }
}

fn or_null(term: Term) -> Term {
    if *term.kind() == Kind::Missing { Term::null() } else { term }
}
