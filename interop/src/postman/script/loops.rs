//! Loops. One with a known number of rounds is read round by round. One over a response's list is read once, for any item.

use std::rc::Rc;

use super::Script;
use super::claims::{self, is_about_a_null_item};
use super::guards::Exit;
use super::syntax::Syntax;
use super::value::{Cell, Data, Js, Scope};
use crate::draft::Role;
use crate::term::{Facts, Kind, Term};

const MOST_ROUNDS: usize = 500;

/// A loop over a response's list that is being read, and what it does to the variables from before it.
pub(super) struct OpenLoop {
    pub list: Term,
    item: usize,
    guards: usize,
    read: Vec<Cell>,
    changes: Vec<Change>,
    /// Whether a round depends on the rounds before it.
    is_chained: bool,
}

struct Change {
    cell: Cell,
    before: Js,
    /// The guards inside the loop.
    when: Term,
    value: Js,
    /// Whether the value is added to the number or the list that the cell holds.
    is_added: bool,
}

impl Script<'_> {
    pub(super) fn note_read(&mut self, cell: &Cell) {
        for open in self.loops.iter_mut().filter(|open| cell.born < open.item) {
            match open.changes.iter().find(|change| change.cell.is(cell)) {
                Some(change) => open.is_chained |= change.is_added,
                None if !open.read.iter().any(|own| own.is(cell)) => open.read.push(cell.clone()),
                None => {}
            }
        }
    }

    pub(super) fn note_write(&mut self, cell: &Cell, value: &Js) {
        if self.note_change(cell, value, false) {
            *cell.value.borrow_mut() = Js::unknown("it uses a value from an earlier round of a loop");
        }
    }

    /// Gives false unless the innermost loop is newer than the cell.
    pub(super) fn note_change(&mut self, cell: &Cell, value: &Js, is_added: bool) -> bool {
        let Some(open) = self.loops.last_mut().filter(|open| cell.born < open.item) else { return false };
        open.is_chained |= open.read.iter().any(|own| own.is(cell));
        let (before, when) = (cell.value.borrow().clone(), Term::all(self.guards.iter().skip(open.guards).cloned()));
        open.changes.push(Change { cell: cell.clone(), before, when, value: value.clone(), is_added });
        true
    }

    /// Reads `body` once for any item of the list. Gives the number of the loop's variable, and what `body` gave.
    pub(super) fn for_any_item<T>(&mut self, list: &Term, body: impl FnOnce(&mut Self, Term) -> T) -> (usize, T) {
        let (item, guards, first_claim, first_exit) =
            (self.run.next_number(), self.guards.len(), self.claims.len(), self.exits.len());
        self.loops.push(OpenLoop {
            list: list.clone(),
            item,
            guards,
            read: Vec::new(),
            changes: Vec::new(),
            is_chained: false,
        });
        let result = self.within(&[Exit::Continue], |script| body(script, Term::leaf(Kind::Item(item))));
        self.guards.truncate(guards);
        let open = self.loops.pop().expect("pushed above");
        let exits = self.exits.split_off(first_exit);
        let stops = Term::any_of(exits.iter().map(|(_, taken)| Term::all(taken.iter().skip(guards).cloned())));
        let fault = match () {
            _ if open.is_chained => Some("a round of its loop depends on the earlier rounds"),
            _ if !exits.is_empty() => Some("its loop can end early"),
            _ => None,
        };
        self.close_claims(list, &open, first_claim, fault);
        self.close_changes(list, open, &stops);
        for (exit, _) in exits.into_iter().filter(|(exit, _)| *exit != Exit::Break) {
            let is_taken = list.clone().each("exists", item, stops.clone());
            if exit == Exit::Return {
                self.returned = Js::unknown("it returns from inside a loop");
            }
            self.branches(is_taken, |script, is_taken| {
                if is_taken {
                    script.exit(exit);
                }
            });
        }
        (item, result)
    }

    /// Turns each claim about the item into one about all the items.
    fn close_claims(&mut self, list: &Term, open: &OpenLoop, first: usize, fault: Option<&str>) {
        let mut inner = self.claims.split_off(first);
        inner.retain(|claim| !is_about_a_null_item(claim) && (fault.is_none() || claim.role != Role::Implied));
        inner.iter_mut().for_each(|claim| drop(claim.guards.drain(..open.guards)));
        let names: Vec<_> = inner.iter().map(|claim| claim.name.clone()).collect();
        if names.iter().all(Option::is_none) {
            claims::simplify(&mut inner, &mut Facts::default());
        }
        for mut claim in inner {
            let when = Term::all(std::mem::replace(&mut claim.guards, self.guards.clone()));
            let is_named_twice = names.iter().filter(|name| **name == claim.name).count() > 1;
            claim.condition = match (fault, &claim.name) {
                (Some(fault), _) => Term::unknown(fault),
                (None, Some(_)) if is_named_twice => Term::unknown("its loop gives several checks one name"),
                // Each round replaces the entry of `tests`, so only the last one counts.
                (None, Some(_)) => {
                    let matching = list.clone().each("filter", open.item, when);
                    let last = of_item(&claim.condition, open.item, &last_of(&matching));
                    matching.apply("length").operate(">", 0).implies(last)
                }
                (None, None) => list.clone().each("all", open.item, when.implies(claim.condition)),
            };
            self.claims.push(claim);
        }
    }

    /// Gives each variable that the loop changed the value that it has after the last round.
    fn close_changes(&mut self, list: &Term, open: OpenLoop, stops: &Term) {
        for change in open.changes.iter().rev() {
            *change.cell.value.borrow_mut() = change.before.clone();
        }
        for Change { cell, when, value, is_added, .. } in &open.changes {
            let is_alone = open.changes.iter().filter(|other| other.cell.is(cell)).count() == 1;
            let (matching, data) = (list.clone().each("filter", open.item, when.clone()), self.data(value));
            if open.is_chained || !is_alone || !stops.is(false) && (stops != when || *is_added) {
                self.write(cell, Js::unknown("it uses a value that a loop works out"));
            } else if *is_added {
                self.add_all(cell, matching.each("map", open.item, data.value));
            } else {
                let chosen = if stops.is(false) { last_of(&matching) } else { matching.field(0) };
                let [value, defined] = [data.value, data.defined].map(|own| of_item(&own, open.item, &chosen));
                self.branches(list.clone().each("exists", open.item, when.clone()), |script, is_found| {
                    if is_found {
                        script.write(cell, Js::Data(Data { value: value.clone(), defined: defined.clone() }));
                    }
                });
            }
        }
    }

    /// Appends the values to the list in the cell, or adds them to the number in it.
    fn add_all(&mut self, cell: &Cell, values: Term) {
        let before = self.read(cell);
        let before = self.term(&before);
        let after = match before.known_type() {
            Some("array") if before.items().is_some_and(|items| items.is_empty()) => values,
            Some("array") => before.operate("+", values),
            Some("number") => {
                before.operate("+", Term::list(vec![0.into()]).operate("+", values).method("sum", Vec::new()))
            }
            _ => Term::unknown("it uses a text that a loop puts together"),
        };
        self.write(cell, after.into());
    }

    /// Calls `round` with each item and its position.
    pub(super) fn for_each_item(&mut self, list: &Js, mut round: impl FnMut(&mut Self, Js, Js)) {
        let Some(items) = self.items(list) else {
            let list = self.data(list);
            self.require(list.meets(|own| own.is_of_type("array")));
            let position = |item: &Term| Js::Position(list.value.clone(), item.clone());
            self.for_any_item(&list.value, |script, item| round(script, item.clone().into(), position(&item)));
            return;
        };
        self.within(&[Exit::Break], |script| {
            for (at, item) in items.into_iter().enumerate() {
                script.within(&[Exit::Continue], |script| round(script, item, Term::from(at).into()));
            }
        });
    }

    /// `for (const item of list)` and `for (const key in object)`.
    pub(super) fn loop_over(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        let (Some(name), subject) = (node.field("left"), self.optional(node.field("right"), scope)) else { return };
        let round = |script: &mut Self, value: Js| {
            let scope = Scope::inside(scope);
            script.bind(name, value, &scope);
            script.optional_statement(node.field("body"), &scope);
        };
        match (node.field_text("operator"), &subject) {
            ("of", _) => self.for_each_item(&subject, |script, item, _| round(script, item)),
            (_, Js::Object(_)) => {
                let keys = self.keys(&subject);
                self.for_each_item(&keys, |script, key, _| round(script, key));
            }
            // On a response, `in` is nearly always used for a list. On an object, the plan then fails and says so.
            _ => self.for_each_item(&subject, |script, _, position| round(script, position)),
        }
    }

    /// `for (…; …; …)`, `while` and `do`.
    pub(super) fn counting_loop(&mut self, node: &Syntax, scope: &Rc<Scope>) {
        match node.field("initializer") {
            Some(start) if start.kind.ends_with("declaration") || start.kind.ends_with("statement") => {
                self.statement(start, scope)
            }
            start => drop(self.optional(start, scope)),
        }
        if let Some((counter, list)) = self.counted_list(node, scope) {
            self.for_any_item(&list, |script, item| {
                let scope = Scope::inside(scope);
                script.declare(&counter, Js::Position(list.clone(), item), &scope);
                script.optional_statement(node.field("body"), &scope);
            });
            let counter = self.variable_cell(&counter, scope);
            return self.write(&counter, Js::unknown("it uses a counter after its loop"));
        }
        let round = |script: &mut Self| {
            script.within(&[Exit::Continue], |script| script.optional_statement(node.field("body"), scope));
            script.optional(node.field("increment"), scope);
        };
        let test = node.field("condition").filter(|own| own.kind != "empty_statement");
        self.within(&[Exit::Break], |script| {
            for count in 0.. {
                let is_first_of_do = count == 0 && node.kind == "do_statement";
                let goes_on =
                    if test.is_none() || is_first_of_do { true.into() } else { script.condition(test, scope) };
                if goes_on.is(false) || script.is_dead() {
                    break;
                } else if !goes_on.is(true) || count == MOST_ROUNDS {
                    // Twice, so that a value which one round passes to the next is unknown too.
                    return (0..2)
                        .for_each(|_| script.unfollowed("the number of rounds of its loop is not known", round));
                }
                round(script);
            }
        });
    }

    /// For `for (i = 0; i < list.length; i++)` on a response's list: the counter's name, and the list.
    fn counted_list(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Option<(String, Term)> {
        let test = node.field("condition").filter(|own| own.field_text("operator") == "<")?;
        let (counter, step) = (test.field_text("left"), node.field_text("increment").replace(' ', ""));
        let steps =
            [format!("{counter}++"), format!("++{counter}"), format!("{counter}+=1"), format!("{counter}={counter}+1")];
        if !steps.contains(&step) {
            return None;
        }
        let [start, end] = ["left", "right"].map(|side| {
            let value = self.optional(test.field(side), scope);
            self.term(&value)
        });
        let is_whole_list = start.value()? == 0 && *end.kind() == Kind::Function("length");
        is_whole_list.then(|| (counter.to_owned(), end.parts()[0].clone()))
    }
}

fn last_of(list: &Term) -> Term {
    list.clone().field(list.clone().apply("length").operate("-", 1))
}

/// What a term about a loop's variable is for one item.
fn of_item(term: &Term, variable: usize, item: &Term) -> Term {
    term.replace(&mut |part| (*part.kind() == Kind::Item(variable)).then(|| item.clone()))
}
