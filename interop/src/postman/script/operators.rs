//! JavaScript's operators, with its conversions between types.

use std::rc::Rc;

use super::Script;
use super::syntax::Syntax;
use super::value::{Data, Js, Scope};
use crate::term::{Kind, Term};

/// JavaScript's `typeof`, for a value that is defined.
fn is_of_js_type(value: Term, name: &str) -> Term {
    match name {
        "object" => Term::any_of(["object", "array", "null"].map(|own| value.is_of_type(own))),
        "string" | "number" | "boolean" => value.is_of_type(name),
        _ => false.into(),
    }
}

impl Script<'_> {
    pub(super) fn unary(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        let (operator, argument) = (node.field_text("operator"), node.field("argument"));
        if let ("delete", Some(target)) = (operator, argument) {
            self.assign(target, Js::undefined(), scope);
            return Term::from(true).into();
        }
        let value = self.optional(argument, scope);
        match operator {
            "!" => self.truthy(&value).not().into(),
            "+" => self.number(&value).into(),
            "-" => Term::from(0).operate("-", self.number(&value)).into(),
            "void" => Js::undefined(),
            "typeof" if value.is_callable() => Term::from("function").into(),
            "typeof" => {
                let data = self.data_if_set(&value);
                let is_object = is_of_js_type(data.value.clone(), "object");
                data.defined
                    .choose(is_object.choose("object".into(), data.value.apply("type_of")), "undefined".into())
                    .into()
            }
            _ => Js::unknown(format!("the operator `{operator}` is not translated")),
        }
    }

    pub(super) fn number(&mut self, value: &Js) -> Term {
        if let Js::Date(milliseconds) = value { milliseconds.clone() } else { self.term(value).apply("to_number") }
    }

    pub(super) fn binary(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        let operator = node.field_text("operator");
        if let Some(test) = self.type_test(node, scope) {
            return test.into();
        }
        let left = self.optional(node.field("left"), scope);
        let keeps_left = match (operator, &left) {
            ("&&", _) => self.truthy(&left).not(),
            ("||", _) => self.truthy(&left),
            ("??", Js::Data(_) | Js::Either(_) | Js::Unset(_)) => self.data_if_set(&left).is_present(),
            ("??", _) => true.into(),
            _ => {
                let right = self.optional(node.field("right"), scope);
                return self.operate(&left, operator, &right);
            }
        };
        let is_boolean =
            matches!(&left, Js::Data(own) if own.defined.is(true) && own.value.known_type() == Some("boolean"));
        let kept = if is_boolean && operator != "??" { Term::from(operator == "||").into() } else { left };
        self.choose(
            keeps_left,
            |script, keeps| if keeps { kept.clone() } else { script.optional(node.field("right"), scope) },
        )
    }

    /// `typeof value === "name"`, which reads better as one test than as a comparison of texts.
    fn type_test(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Option<Term> {
        let (left, right, operator) = (node.field("left")?, node.field("right")?, node.field_text("operator"));
        if left.field_text("operator") != "typeof"
            || right.kind != "string"
            || !operator.ends_with("==") && operator != "!="
        {
            return None;
        }
        let (value, name) = (self.optional(left.field("argument"), scope), right.text().trim_matches(['"', '\'']));
        let test = match (&value, name) {
            (Js::Function(..), _) => (name == "function").into(),
            (_, "undefined") => self.data_if_set(&value).defined.not(),
            _ => self.data_if_set(&value).meets(|own| is_of_js_type(own, name)),
        };
        Some(if operator.starts_with('!') { test.not() } else { test })
    }

    /// The two sides of an equation. A variable that is compared with nothing is being asked whether it is set.
    pub(super) fn sides(&mut self, left: &Js, right: &Js) -> [Data; 2] {
        let is_nothing = |value: &Js| match value {
            Js::Data(own) => own.defined.is(false) || own.value.value().is_some_and(|own| own.is_null() || own == ""),
            _ => false,
        };
        let asks_if_set = is_nothing(left) || is_nothing(right);
        [left, right].map(|own| if asks_if_set { self.data_if_set(own) } else { self.data(own) })
    }

    pub(super) fn strictly_equal(&mut self, left: &Js, right: &Js) -> Term {
        let is_made_here = |value: &Js| matches!(value, Js::Array(_) | Js::Object(_));
        match (left, right) {
            _ if is_made_here(left) && is_made_here(right) => Term::unknown("it compares two objects by identity"),
            _ if is_made_here(left) || is_made_here(right) => false.into(),
            _ => {
                let [left, right] = self.sides(left, right);
                left.equals(&right)
            }
        }
    }

    pub(super) fn loosely_equal(&mut self, left: &Js, right: &Js) -> Term {
        let [left, right] = self.sides(left, right);
        let neither = left.is_present().not().and(right.is_present().not());
        match neither.is(false) || !left.is_present().is(false) && !right.is_present().is(false) {
            true => left.meets(|own| right.meets(|other| Term::call("loosely_equal", vec![own, other]))).or(neither),
            false => neither,
        }
    }

    pub(super) fn operate(&mut self, left: &Js, operator: &str, right: &Js) -> Js {
        let known = ["<", "<=", ">", ">=", "+", "-", "*", "/", "%"].into_iter().find(|own| *own == operator);
        let term = match (operator, known) {
            ("===", _) => self.strictly_equal(left, right),
            ("!==", _) => self.strictly_equal(left, right).not(),
            ("==", _) => self.loosely_equal(left, right),
            ("!=", _) => self.loosely_equal(left, right).not(),
            ("in", _) => {
                let (key, holder) = (self.term(left), self.data(right));
                self.require(holder.meets(|own| own.is_of_type("object").or(own.is_of_type("array"))));
                holder.value.has(key)
            }
            ("instanceof", _) if matches!(right, Js::Host(name) if &**name == "Array") => {
                self.data(left).meets(|own| own.is_of_type("array"))
            }
            ("+", _) => self.add(left, right),
            (_, Some(operator)) if operator.starts_with(['<', '>']) => self.compare(left, operator, right),
            (_, Some(operator)) => self.number(left).operate(operator, self.number(right)),
            _ => Term::unknown(format!("the operator `{operator}` is not translated")),
        };
        term.into()
    }

    fn add(&mut self, left: &Js, right: &Js) -> Term {
        let [left, right] = [left, right].map(|own| self.data(own));
        let types = [&left, &right].map(|own| own.value.known_type());
        if types.contains(&Some("string")) {
            return Term::text([left.as_text(), right.as_text()]);
        }
        // An expression adds two numbers or two texts, and fails on one of each.
        left.value.operate("+", right.value)
    }

    fn compare(&mut self, left: &Js, operator: &'static str, right: &Js) -> Term {
        let [left, right] = [left, right].map(|own| match own {
            Js::Date(milliseconds) => Data { value: milliseconds.clone(), defined: true.into() },
            _ => self.data(own),
        });
        let is_numeric = [&left, &right].iter().any(|own| own.value.known_type() == Some("number"));
        let converted = |own: Term| if is_numeric { own.apply("to_number") } else { own };
        left.meets(|own| right.meets(|other| converted(own).operate(operator, converted(other))))
    }

    /// `total += price` and `count++`.
    pub(super) fn update(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        let Some(target) = node.field("left").or(node.field("argument")) else { return Js::undefined() };
        let written = node.field_text("operator");
        let operator = written.strip_suffix('=').unwrap_or(&written[..1]);
        let amount = node.field("right").map_or(Term::from(1).into(), |own| self.expression(own, scope));
        if operator == "+"
            && let Some(cell) = scope.find(target.text())
            && self.note_change(&cell, &amount, true)
        {
            return Js::unknown("it uses a running total");
        }
        let before = self.expression(target, scope);
        let after = match (&before, node.field("right")) {
            (Js::Data(own), None) if *own.value.kind() != Kind::Missing => {
                let number = self.number(&before);
                self.operate(&number.into(), operator, &amount)
            }
            _ => self.operate(&before, operator, &amount),
        };
        self.assign(target, after.clone(), scope);
        if node.text().ends_with(written) { before } else { after }
    }
}
