//! The methods of arrays.

use std::rc::Rc;

use super::Script;
use super::calls::argument;
use super::value::{Cell, Data, Js};
use crate::term::{Kind, Term};

impl Script<'_> {
    pub(super) fn change_array(&mut self, cell: &Cell, name: &str, arguments: &[Js]) -> Js {
        if let ("sort", [order]) = (name, arguments)
            && self.is_ascending(order)
        {
            let before = self.read(cell);
            let sorted = self.term(&before).method("sort", Vec::new());
            self.write(cell, sorted.into());
            return Js::Array(cell.clone());
        }
        let result = self.opaque(name, arguments);
        match (name, arguments) {
            ("push", [item]) if self.note_change(cell, item, true) => {}
            ("push", _) => {
                let (before, added) = (self.read(cell), Js::Items(Rc::new(arguments.to_vec())));
                let after = match &before {
                    Js::Items(items) if self.spend(items.len()) => Js::Items(Rc::new([&items[..], arguments].concat())),
                    _ => self.term(&before).operate("+", self.term(&added)).into(),
                };
                self.write(cell, after);
            }
            _ => self.write(cell, result.clone()),
        }
        result
    }

    /// Whether the function is `(a, b) => a - b`.
    fn is_ascending(&mut self, order: &Js) -> bool {
        let [first, second] = [(); 2].map(|()| Term::leaf(Kind::Item(self.run.next_number())));
        let difference = self.call(order, vec![first.clone().into(), second.clone().into()]);
        self.term(&difference) == first.apply("to_number").operate("-", second.apply("to_number"))
    }

    /// `[...list]`, which the script can then sort.
    pub(super) fn copy_of(&mut self, list: &Js) -> Js {
        if let Some(items) = self.items(list) {
            return self.array(items);
        }
        let list = self.data(list);
        self.require(list.meets(|own| own.is_of_type("array")));
        Js::Array(self.cell(list.value.into()))
    }

    /// Gives `None` for a name that is not one of these methods.
    pub(super) fn array_method(&mut self, list: &Js, name: &str, arguments: &[Js]) -> Option<Js> {
        let first = argument(arguments, 0);
        Some(match name {
            "forEach" | "each" => {
                self.for_each_item(list, |script, item, at| drop(script.call(&first, vec![item, at, list.clone()])));
                Js::undefined()
            }
            "map" | "filter" | "some" | "every" | "find" => match self.items(list) {
                Some(items) => self.over_known_items(items, name, &first),
                None => self.over_a_reply(list, name, &first),
            },
            "reduce" if arguments.len() == 2 => self.reduce(list, &first, &arguments[1]),
            "join" => {
                let separator = if first.is_undefined() { ",".into() } else { self.term(&first) };
                let item = self.run.next_number();
                match self.items(list) {
                    Some(items) => {
                        let texts = Vec::from_iter(items.iter().map(|own| self.data(own).as_text()));
                        Term::text(texts.into_iter().flat_map(|own| [separator.clone(), own]).skip(1))
                    }
                    None => self
                        .term(list)
                        .each("map", item, Term::text([Term::leaf(Kind::Item(item))]))
                        .method("join", vec![separator]),
                }
                .into()
            }
            "concat" if self.items(list).is_some() => {
                let parts = [vec![list.clone()], arguments.to_vec()].concat();
                let parts =
                    Vec::from_iter(parts.iter().map(|own| self.items(own))).into_iter().collect::<Option<Vec<_>>>();
                match parts {
                    Some(parts) => self.array(parts.concat()),
                    None => self.opaque(name, arguments),
                }
            }
            _ => return None,
        })
    }

    fn over_known_items(&mut self, items: Vec<Js>, name: &str, function: &Js) -> Js {
        let result = |(at, item): (usize, &Js)| self.call(function, vec![item.clone(), Term::from(at).into()]);
        let results = Vec::from_iter(items.iter().enumerate().map(result));
        if name == "map" {
            return self.array(results);
        }
        let tests = Vec::from_iter(results.iter().map(|own| self.truthy(own)));
        match name {
            "some" => Term::any_of(tests).into(),
            "every" => Term::all(tests).into(),
            _ if tests.iter().any(|test| test.value().is_none()) => self.opaque(name, &[]),
            _ => {
                let mut kept = items.into_iter().zip(tests).filter(|(_, test)| test.is(true)).map(|(item, _)| item);
                if name == "find" { kept.next().unwrap_or(Js::undefined()) } else { self.array(kept.collect()) }
            }
        }
    }

    fn over_a_reply(&mut self, list: &Js, name: &str, function: &Js) -> Js {
        let (list, claims) = (self.data(list), self.claims.len());
        self.require(list.meets(|own| own.is_of_type("array")));
        let (item, body) = self.for_any_item(&list.value, |script, item| {
            let result = script.call(function, vec![item.clone().into(), Js::Position(list.value.clone(), item)]);
            if name == "map" {
                script.data(&result)
            } else {
                Data { value: script.truthy(&result), defined: true.into() }
            }
        });
        // These stop at the first item that decides, so a check in their function is not one on every item.
        if ["some", "every", "find"].contains(&name) {
            for claim in self.claims.iter_mut().skip(claims).filter(|own| own.role == crate::draft::Role::Written) {
                claim.condition = Term::unknown(format!("`{name}` stops before the end of its list"));
            }
        }
        let each = |name, body| list.value.clone().each(name, item, body);
        match name {
            // A missing field becomes null, which no more equals a value than `undefined` does.
            "map" => each("map", body.defined.choose(body.value, Term::null())).into(),
            "filter" => each("filter", body.value).into(),
            "some" => each("exists", body.value).into(),
            "every" => each("all", body.value).into(),
            _ => Js::Data(Data {
                value: each("filter", body.value.clone()).field(0),
                defined: each("exists", body.value),
            }),
        }
    }

    /// Only a sum can be followed over a response's list.
    fn reduce(&mut self, list: &Js, function: &Js, start: &Js) -> Js {
        if let Some(items) = self.items(list) {
            return items.into_iter().fold(start.clone(), |total, item| self.call(function, vec![total, item]));
        }
        let (list, total) = (self.data(list), Term::leaf(Kind::Item(self.run.next_number())));
        self.require(list.meets(|own| own.is_of_type("array")));
        let (item, step) = self.for_any_item(&list.value, |script, item| {
            let result = script.call(function, vec![total.clone().into(), item.into()]);
            script.term(&result)
        });
        match (step.kind(), step.parts(), self.term(start)) {
            (Kind::Operator("+"), [left, added], start)
                if *left == total && !added.any(&|part| *part == total) && start.known_type() == Some("number") =>
            {
                Term::list(vec![start])
                    .operate("+", list.value.each("map", item, added.clone()))
                    .method("sum", Vec::new())
                    .into()
            }
            _ => self.opaque("reduce", &[]),
        }
    }
}
