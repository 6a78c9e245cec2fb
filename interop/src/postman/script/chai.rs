//! Chai's assertions, as in `pm.expect(value).to.not.be.empty`.

use std::rc::Rc;

use skillflow_registry::is_in;

use super::Script;
use super::calls::argument;
use super::value::{Assertion, Data, Js};
use crate::term::{Kind, Term};

/// Words that only make a chain read well, and methods, which do nothing until they are called.
const FILLERS: &str = "to be been is that which and has have with at of same but does still also itself a an equal equals eq \
    eql eqls above below least most within property match oneOf keys members status header body jsonBody jsonSchema string";

fn member_at(data: &Data, path: &str) -> Data {
    let keys = path.split(['.', '[', ']']).filter(|key| !key.is_empty());
    keys.fold(data.clone(), |holder, key| {
        let member = holder.member(key.parse::<u32>().map_or(key.into(), Term::from));
        Data { defined: holder.is_present().and(member.defined), value: member.value }
    })
}

impl Script<'_> {
    pub(super) fn expect(&mut self, subject: Js) -> Js {
        let (is_negated, is_deep, is_nested, is_ordered, takes_any, takes_more, is_of_length) = Default::default();
        Js::Assertion(Rc::new(Assertion {
            subject,
            is_negated,
            is_deep,
            is_nested,
            is_ordered,
            takes_any,
            takes_more,
            is_of_length,
        }))
    }

    pub(super) fn conclude(&mut self, assertion: &Assertion, condition: Term) {
        self.check(if assertion.is_negated { condition.not() } else { condition });
    }

    pub(super) fn assertion_member(&mut self, assertion: &Rc<Assertion>, name: &str) -> Js {
        let mut next = Assertion::clone(assertion);
        match name {
            "not" => next.is_negated = true,
            "deep" => next.is_deep = true,
            "nested" => next.is_nested = true,
            "ordered" => next.is_ordered = true,
            "any" | "all" => next.takes_any = name == "any",
            "include" | "includes" | "contain" | "contains" => next.takes_more = true,
            "length" | "lengthOf" => next.is_of_length = true,
            "responseTime" => next.subject = self.member(&assertion.subject, &Term::from(name).into()),
            _ if name == "own" || is_in(FILLERS, name) => {}
            _ => {
                let condition = match &assertion.subject {
                    Js::Response(step, path) if path.is_empty() => self.response_property(*step, name),
                    subject => self.property_assertion(subject, name),
                };
                self.conclude(
                    assertion,
                    condition.unwrap_or(Term::unknown(format!("Chai's `{name}` is not translated"))),
                );
            }
        }
        Js::Assertion(Rc::new(next))
    }

    fn property_assertion(&mut self, subject: &Js, name: &str) -> Option<Term> {
        if name == "ok" {
            return Some(self.truthy(subject));
        }
        let data = self.data_if_set(subject);
        Some(match name {
            "true" | "false" => data.meets(|own| own.same(name == "true")),
            "null" => data.meets(|own| own.same(Term::null())),
            "undefined" => data.defined.not(),
            "exist" | "exists" => data.is_present(),
            "finite" => data.meets(|own| own.is_of_type("number")),
            "empty" => {
                // `size` fails on a value that has no size, as Chai does.
                self.require(data.defined.clone());
                data.value.apply("size").same(0)
            }
            _ => return None,
        })
    }

    pub(super) fn assertion_call(&mut self, assertion: &Rc<Assertion>, name: &str, arguments: &[Js]) -> Js {
        let first = argument(arguments, 0);
        if let Js::Response(step, path) = &assertion.subject
            && path.is_empty()
        {
            self.response_assertion(*step, assertion, name, arguments);
            return Js::Assertion(Rc::clone(assertion));
        }
        let condition = match name {
            "equal" | "equals" | "eq" if !assertion.is_deep => Some(self.strictly_equal(&assertion.subject, &first)),
            "equal" | "equals" | "eq" | "eql" | "eqls" => Some(self.equal_in(assertion, &first, true)),
            "property" | "ownProperty" | "haveOwnProperty" => return self.property(assertion, arguments),
            "oneOf" if !assertion.takes_more => Some(match self.items(&first) {
                Some(choices) => Term::any_of(Vec::from_iter(
                    choices.iter().map(|own| self.equal_in(assertion, own, assertion.is_deep)),
                )),
                None => self.data(&assertion.subject).meets(|own| Term::call("includes", vec![self.term(&first), own])),
            }),
            "match" | "matches" => {
                let is_matched = self.text_method(&first, "test", std::slice::from_ref(&assertion.subject));
                Some(self.truthy(&is_matched))
            }
            "satisfy" | "satisfies" => {
                let result = self.call(&first, vec![assertion.subject.clone()]);
                Some(self.truthy(&result))
            }
            "jsonSchema" if arguments.len() == 1 => {
                let schema = self.term(&first);
                Some(self.fits(&assertion.subject, &schema, true))
            }
            _ => {
                let data = self.data(&assertion.subject);
                self.value_assertion(assertion, &data, name, arguments)
            }
        };
        self.conclude(
            assertion,
            condition.unwrap_or(Term::unknown(format!("this use of Chai's `{name}` is not translated"))),
        );
        Js::Assertion(Rc::clone(assertion))
    }

    fn equal_in(&mut self, assertion: &Assertion, expected: &Js, is_deep: bool) -> Term {
        if !is_deep {
            return self.strictly_equal(&assertion.subject, expected);
        }
        let [left, right] = self.sides(&assertion.subject, expected);
        left.equals(&right)
    }

    fn value_assertion(&mut self, assertion: &Assertion, data: &Data, name: &str, arguments: &[Js]) -> Option<Term> {
        let first = argument(arguments, 0);
        let operator = match name {
            "above" | "gt" | "greaterThan" => ">",
            "below" | "lt" | "lessThan" => "<",
            "least" | "gte" | "greaterThanOrEqual" => ">=",
            "most" | "lte" | "lessThanOrEqual" => "<=",
            _ => "",
        };
        Some(match name {
            _ if !operator.is_empty() => self.measure(assertion, data).operate(operator, self.bound(&first)),
            "within" => {
                let (value, low, high) =
                    (self.measure(assertion, data), self.bound(&first), self.bound(&argument(arguments, 1)));
                value.clone().operate(">=", low).and(value.operate("<=", high))
            }
            "closeTo" | "approximately" => {
                let (value, middle, delta) =
                    (self.measure(assertion, data), self.bound(&first), self.bound(&argument(arguments, 1)));
                let low = value.clone().operate(">=", middle.clone().operate("-", delta.clone()));
                low.and(value.operate("<=", middle.operate("+", delta)))
            }
            "length" | "lengthOf" => {
                let length = data.value.clone().apply("length");
                self.require(data.meets(|_| length.is_not_null()));
                length.same(self.term(&first))
            }
            "a" | "an" => match self.known_text(&first)?.to_lowercase().as_str() {
                "undefined" => data.defined.clone().not(),
                name @ ("string" | "number" | "boolean" | "array" | "object" | "null") => {
                    data.meets(|own| own.is_of_type(name))
                }
                _ => data.meets(|own| own.obstacle().map_or(false.into(), Term::unknown)),
            },
            "instanceof" | "instanceOf" if matches!(&first, Js::Host(own) if &**own == "Array") => {
                data.meets(|own| own.is_of_type("array"))
            }
            "string" => {
                self.require(data.meets(|own| own.is_of_type("string")));
                Term::call("includes", vec![data.value.clone(), self.term(&first)])
            }
            "include" | "includes" | "contain" | "contains" => self.include(assertion, data, &first)?,
            "keys" | "key" => self.has_keys(assertion, data, arguments)?,
            "members" => self.has_members(assertion, data, &first)?,
            _ => return None,
        })
    }

    /// The number that a comparison is about. Unlike JavaScript's operators, Chai converts nothing.
    fn measure(&mut self, assertion: &Assertion, data: &Data) -> Term {
        if let Js::Date(milliseconds) = &assertion.subject {
            return milliseconds.clone();
        }
        let value = if assertion.is_of_length { data.value.clone().apply("length") } else { data.value.clone() };
        self.require(data.meets(|_| value.is_of_type("number")));
        value
    }

    fn bound(&mut self, value: &Js) -> Term {
        if let Js::Date(milliseconds) = value {
            return milliseconds.clone();
        }
        let data = self.data(value);
        self.require(data.meets(|own| own.is_of_type("number")));
        data.value
    }

    fn property(&mut self, assertion: &Rc<Assertion>, arguments: &[Js]) -> Js {
        let (holder, key) = (self.data(&assertion.subject), self.term(&argument(arguments, 0)));
        self.require(holder.is_present());
        let member = match key.as_str() {
            Some(path) if assertion.is_nested => member_at(&holder, path),
            Some("length") => Data {
                defined: holder.value.clone().apply("length").is_not_null(),
                value: holder.value.apply("length"),
            },
            _ => holder.member(key),
        };
        let next = Assertion { subject: Js::Data(member.clone()), ..Assertion::clone(assertion) };
        let has_value =
            arguments.get(1).map_or(true.into(), |expected| self.equal_in(&next, expected, assertion.is_deep));
        self.conclude(assertion, member.defined.and(has_value));
        Js::Assertion(Rc::new(next))
    }

    fn include(&mut self, assertion: &Assertion, data: &Data, part: &Js) -> Option<Term> {
        self.require(data.is_present());
        let Js::Object(_) = part else {
            let is_findable = assertion.is_deep || !matches!(part, Js::Array(_));
            return is_findable
                .then(|| self.data(part).meets(|own| Term::call("includes", vec![data.value.clone(), own])));
        };
        let (mut fields, whole) = (Vec::new(), self.term(part));
        for (name, expected) in self.entries(part)? {
            let member = if assertion.is_nested { member_at(data, &name) } else { data.member(name.into()) };
            let field = Assertion { subject: Js::Data(member.clone()), ..assertion.clone() };
            fields.push(member.defined.and(self.equal_in(&field, &expected, assertion.is_deep)));
        }
        // In a list, an object is an item to find. In an object, it is some of the fields.
        let as_an_item =
            if assertion.is_deep { Term::call("includes", vec![data.value.clone(), whole]) } else { false.into() };
        Some(match assertion.is_deep {
            true => data.value.is_of_type("array").choose(as_an_item, Term::all(fields)),
            false => Term::all(fields),
        })
    }

    fn has_keys(&mut self, assertion: &Assertion, data: &Data, arguments: &[Js]) -> Option<Term> {
        let keys = match arguments {
            [object @ Js::Object(_)] => self.keys(object),
            [list @ Js::Array(_)] => list.clone(),
            _ => Js::Items(Rc::new(arguments.to_vec())),
        };
        let keys = Vec::from_iter(self.items(&keys)?.iter().map(|own| self.known_text(own)))
            .into_iter()
            .collect::<Option<Vec<_>>>()?;
        self.require(data.is_present());
        let each = keys.iter().map(|key| data.value.clone().has(key.as_str()));
        Some(match (assertion.takes_any, assertion.takes_more) {
            (true, _) => Term::any_of(each),
            (false, true) => Term::all(each),
            (false, false) => Term::all(each).and(data.value.clone().apply("size").same(keys.len())),
        })
    }

    fn has_members(&mut self, assertion: &Assertion, data: &Data, expected: &Js) -> Option<Term> {
        let members = self.items(expected)?;
        if !assertion.is_deep && members.iter().any(|own| matches!(own, Js::Object(_) | Js::Array(_))) {
            return None;
        }
        self.require(data.meets(|own| own.is_of_type("array")));
        let members = Vec::from_iter(members.iter().map(|own| self.term(own)));
        let is_repeated = (0..members.len()).any(|at| members[..at].contains(&members[at]));
        let each = members.iter().map(|own| Term::call("includes", vec![data.value.clone(), own.clone()]));
        match (assertion.is_ordered, assertion.takes_more) {
            (true, false) => Some(data.value.clone().same(Term::list(members))),
            (false, true) => Some(Term::all(each)),
            (false, false) if !is_repeated && members.iter().all(|own| matches!(own.kind(), Kind::Const(_))) => {
                Some(Term::all(each).and(data.value.clone().apply("length").same(members.len())))
            }
            _ => None,
        }
    }
}

pub(super) fn json_at(output: Term, path: &str) -> Data {
    member_at(&Data { value: output, defined: true.into() }, path)
}
