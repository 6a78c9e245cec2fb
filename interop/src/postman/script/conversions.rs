//! Makes a script's arrays and objects, and converts its values to data, to terms and to conditions.

use std::cell::RefCell;
use std::rc::Rc;

use super::Script;
use super::value::{Cell, Data, Js, Object};
use crate::term::{Kind, Term};

/// A value that is nested more deeply becomes unknown. This also ends the reading of an object that holds itself.
const MOST_LEVELS: usize = 48;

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
