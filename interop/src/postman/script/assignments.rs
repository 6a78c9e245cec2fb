//! Reading and writing variables and properties.

use std::rc::Rc;

use super::Script;
use super::syntax::Syntax;
use super::value::{Cell, Data, Js, Scope};
use crate::term::{Kind, Term};

const CHANGED: &str = "the script changes that value";

impl Script<'_> {
    pub(super) fn read(&mut self, cell: &Cell) -> Js {
        self.note_read(cell);
        match cell.value.borrow().clone() {
            either @ Js::Either(_) => either.decided(&self.guard_facts(), &self.guards),
            value => value,
        }
    }

    pub(super) fn write(&mut self, cell: &Cell, value: Js) {
        if !self.is_dead() {
            self.note_write(cell, &value);
            let earlier = cell.value.borrow().clone();
            *cell.value.borrow_mut() = Js::either(self.guards.clone(), value, earlier).bounded();
        }
    }

    pub(super) fn declare(&mut self, name: &str, value: Js, scope: &Scope) {
        let cell = self.cell(value);
        scope.names.borrow_mut().insert(name.to_owned(), cell);
    }

    /// Declares the names of a parameter, or of the left side of `const`.
    pub(super) fn bind(&mut self, pattern: &Rc<Syntax>, value: Js, scope: &Rc<Scope>) {
        match (pattern.kind.as_str(), pattern.field("left")) {
            ("identifier" | "shorthand_property_identifier_pattern", _) => self.declare(pattern.text(), value, scope),
            ("assignment_pattern" | "object_assignment_pattern", Some(left)) => {
                let is_given = if let Js::Data(data) = &value { data.defined.clone() } else { true.into() };
                let value = self.choose(is_given, |script, is_given| match is_given {
                    true => value.clone(),
                    false => script.optional(pattern.field("right"), scope),
                });
                self.bind(left, value, scope);
            }
            ("object_pattern", _) => {
                for part in &pattern.children {
                    let name = part.field("key").or(part.field("left")).unwrap_or(part);
                    let key = self.property_name(name, scope);
                    let member = self.member(&value, &key.into());
                    self.bind(part.field("value").unwrap_or(part), member, scope);
                }
            }
            ("array_pattern", _) => {
                let mut position = 0;
                for part in pattern.children.iter().filter(|own| !["[", "]"].contains(&&*own.kind)) {
                    if part.kind == "," {
                        position += 1;
                    } else {
                        let member = self.member(&value, &Term::from(position).into());
                        self.bind(part, member, scope);
                    }
                }
            }
            _ => pattern
                .children
                .iter()
                .for_each(|name| self.bind(name, Js::unknown("it uses `...` in a declaration"), scope)),
        }
    }

    /// The cell of a variable. Assigning to a name that was never declared makes it a global one.
    pub(super) fn variable_cell(&mut self, name: &str, scope: &Scope) -> Cell {
        scope.find(name).unwrap_or_else(|| {
            let cell = Cell::new(0, Js::undefined());
            self.run.globals.names.borrow_mut().insert(name.to_owned(), cell.clone());
            cell
        })
    }

    pub(super) fn assign(&mut self, target: &Rc<Syntax>, value: Js, scope: &Rc<Scope>) {
        let (Some(holder_node), true) = (target.field("object"), target.kind.ends_with("_expression")) else {
            if target.kind.contains("identifier") {
                let cell = self.variable_cell(target.text(), scope);
                return self.write(&cell, value);
            }
            let names =
                target.children.iter().filter(|own| own.kind.len() > 1).map(|own| own.field("value").unwrap_or(own));
            return Vec::from_iter(names)
                .into_iter()
                .for_each(|name| self.assign(name, Js::unknown("it assigns to several names at once"), scope));
        };
        let holder = self.expression(holder_node, scope);
        let key = self.key_of(target, scope);
        let name = self.data(&key).as_text().as_str().map(str::to_owned);
        match (&holder, name) {
            (Js::Host(path), name) if &**path == "tests" => {
                let condition = self.truthy(&value);
                if let Some(name) = &name {
                    let cell = self.test_cell(name);
                    self.write(&cell, value);
                }
                self.old_style_check(name, condition);
            }
            (Js::Object(object), Some(name)) => {
                let cell =
                    object.fields.borrow_mut().entry(name).or_insert(Cell::new(object.born, Js::undefined())).clone();
                self.write(&cell, value);
            }
            (Js::Object(object), None) => object.is_unknown.set(true),
            (Js::Array(cell), _) => self.write(cell, Js::unknown("it replaces an item of a list")),
            (Js::Host(path), _) if path.starts_with("pm.request") => self.obstacle("a script changes the request"),
            _ => self.forget(&holder, holder_node, scope),
        }
    }

    /// The script changes a value in place, such as a part of a response or a date. Whatever holds it is no longer known.
    pub(super) fn forget(&mut self, changed: &Js, written: &Syntax, scope: &Scope) {
        let term = self.term(changed);
        let mut affected = vec![term.clone()];
        // Changing an item also changes the list that it is in.
        if term.any(&|own| matches!(own.kind(), Kind::Item(_))) {
            affected.extend(self.loops.iter().map(|open| open.list.clone()));
        }
        self.changed.push(Term::list(affected));
        if let Some(cell) = scope.find(written.text()) {
            self.write(&cell, Js::unknown(CHANGED));
        }
    }

    /// Another name for a changed value, or for one around it, must not give what the response had.
    pub(super) fn unless_changed(&self, value: Js) -> Js {
        let Js::Data(Data { value: term, .. }) = &value else { return value };
        let is_picked = |own: &Term| own.any(&|part| matches!(part.kind(), Kind::Loop(..) | Kind::If | Kind::Item(_)));
        let may_hold = |changed: &Term| {
            changed.any(&|part| part == term) || is_picked(term) && !term.steps().is_disjoint(&changed.steps())
        };
        let may_be_an_object = matches!(term.known_type(), None | Some("array" | "object"));
        if may_be_an_object && self.changed.iter().any(may_hold) { Js::unknown(CHANGED) } else { value }
    }

    /// The entry of `tests`, which a script can read back.
    pub(super) fn test_cell(&mut self, name: &str) -> Cell {
        let key = format!("tests of step {}: {name}", self.home());
        self.variable_cell(&key, &Rc::clone(&self.run.globals))
    }
}
