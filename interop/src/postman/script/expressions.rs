//! Expressions, and the members of values.

use std::rc::Rc;

use serde_json::Value;

use super::Script;
use super::syntax::Syntax;
use super::value::{Data, Js, Scope};
use crate::term::{Kind, Term};

impl Script<'_> {
    pub(super) fn optional(&mut self, node: Option<&Rc<Syntax>>, scope: &Rc<Scope>) -> Js {
        node.map_or(Js::undefined(), |node| self.expression(node, scope))
    }

    pub(super) fn expression(&mut self, node: &Rc<Syntax>, scope: &Rc<Scope>) -> Js {
        if self.is_dead() || !self.spend(1) {
            return Js::undefined();
        }
        let value = self.evaluate(node, scope);
        self.unless_changed(value)
    }

    fn evaluate(&mut self, node: &Rc<Syntax>, scope: &Rc<Scope>) -> Js {
        match node.kind.as_str() {
            "number" => number(node.text()).into(),
            "true" | "false" => Term::from(node.kind == "true").into(),
            "null" => Term::null().into(),
            "undefined" => Js::undefined(),
            "string" | "template_string" => self.string(node, scope).into(),
            "regex" => Js::Regex(node.field_text("pattern").into(), node.field_text("flags").into()),
            "identifier" | "shorthand_property_identifier" | "this" => match scope.find(node.text()) {
                Some(cell) => self.read(&cell),
                None => self.global(node.text()),
            },
            "array"
                if let [only] = &node.children[..]
                    && only.kind == "spread_element" =>
            {
                let list = self.optional(only.children.first(), scope);
                self.copy_of(&list)
            }
            "array" => match self.list(&node.children, scope) {
                Some(items) => self.array(items),
                None => Js::unknown("it spreads a response's list"),
            },
            "object" => self.object_literal(node, scope),
            _ if node.is_a_function() => Js::Function(Rc::clone(node), Rc::clone(scope)),
            "parenthesized_expression" | "sequence_expression" | "await_expression" | "expression_statement" => {
                node.children.iter().fold(Js::undefined(), |_, part| self.expression(part, scope))
            }
            "member_expression" | "subscript_expression" => self.in_chain(node, scope, &mut |script, holder| {
                let key = script.key_of(node, scope);
                script.member(&holder, &key)
            }),
            "call_expression" | "new_expression" => self.call_expression(node, scope),
            "unary_expression" => self.unary(node, scope),
            "binary_expression" => self.binary(node, scope),
            "ternary_expression" => {
                let condition = self.condition(node.field("condition"), scope);
                self.choose(condition, |script, is_true| {
                    script.optional(node.field(if is_true { "consequence" } else { "alternative" }), scope)
                })
            }
            "assignment_expression" => {
                let value = self.optional(node.field("right"), scope);
                node.field("left").into_iter().for_each(|target| self.assign(target, value.clone(), scope));
                value
            }
            "augmented_assignment_expression" | "update_expression" => self.update(node, scope),
            other => {
                let reason = format!("a {} is not translated", other.replace('_', " "));
                self.leave_all(node.text(), &reason);
                Js::unknown(reason)
            }
        }
    }

    fn string(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Term {
        let pieces = node.children.iter().map(|piece| match piece.kind.as_str() {
            "template_substitution" => {
                let value = self.optional(piece.children.first(), scope);
                self.data(&value).as_text()
            }
            _ => piece.unescaped().into(),
        });
        let text = Term::text(Vec::from_iter(pieces));
        match node.text().contains("\\ud") || node.text().contains("\\uD") {
            true => Term::unknown("it writes a character as two `\\u` codes"),
            false => text,
        }
    }

    /// The items of an array or the arguments of a call. Gives `None` if their number is not known.
    pub(super) fn list(&mut self, nodes: &[Rc<Syntax>], scope: &Rc<Scope>) -> Option<Vec<Js>> {
        let mut items = Vec::new();
        for node in nodes {
            if node.kind == "spread_element" {
                let spread = self.optional(node.children.first(), scope);
                items.extend(self.items(&spread)?);
            } else {
                items.push(self.expression(node, scope));
            }
        }
        Some(items)
    }

    pub(super) fn property_name(&mut self, node: &Rc<Syntax>, scope: &Rc<Scope>) -> Term {
        let value = match node.kind.as_str() {
            "string" | "number" => self.expression(node, scope),
            "computed_property_name" => self.optional(node.children.first(), scope),
            _ => return node.text().into(),
        };
        self.data(&value).as_text()
    }

    fn object_literal(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        let mut fields = Vec::new();
        for part in &node.children {
            let entries = if part.kind == "spread_element" {
                let spread = self.optional(part.children.first(), scope);
                self.entries(&spread)
            } else {
                let name = self.property_name(part.field("key").or(part.field("name")).unwrap_or(part), scope);
                let value = self.expression(part.field("value").unwrap_or(part), scope);
                name.as_str().map(|name| vec![(name.to_owned(), value)])
            };
            let Some(entries) = entries else { return Js::unknown("the keys of an object in it are not known") };
            fields.extend(entries);
        }
        self.object(fields)
    }

    /// The fields of an object, if their names are known.
    pub(super) fn entries(&mut self, value: &Js) -> Option<Vec<(String, Js)>> {
        match value {
            Js::Object(object) if !object.is_unknown.get() => {
                let cells = object.fields.borrow().clone();
                let entries = Vec::from_iter(cells.into_iter().map(|(name, cell)| (name, self.read(&cell))));
                let may_be_absent = |value: &Js| matches!(value, Js::Either(choice) if choice.2.is_undefined());
                Some(entries).filter(|entries| !entries.iter().any(|(_, value)| may_be_absent(value)))
            }
            _ => Some(self.term(value).fields()?.into_iter().map(|(name, field)| (name, field.into())).collect()),
        }
    }

    pub(super) fn keys(&mut self, value: &Js) -> Js {
        if let Some(entries) = self.entries(value) {
            return self.array(entries.into_iter().map(|(name, _)| Term::from(name).into()).collect());
        }
        let (object, key) = (self.data(value), self.run.next_number());
        self.require(object.meets(|own| own.is_of_type("object")));
        object.value.each("map", key, Term::text([Term::leaf(Kind::Item(key))])).into()
    }

    /// The key of `holder.key` or `holder[key]`.
    pub(super) fn key_of(&mut self, node: &Syntax, scope: &Rc<Scope>) -> Js {
        match node.field("index") {
            Some(index) => self.expression(index, scope),
            None => Term::from(node.field_text("property")).into(),
        }
    }

    /// Evaluates the holder of a member, and passes it to `then`. If a `?.` on the way meets null, it gives `undefined`.
    pub(super) fn in_chain(
        &mut self,
        node: &Syntax,
        scope: &Rc<Scope>,
        then: &mut dyn FnMut(&mut Self, Js) -> Js,
    ) -> Js {
        let mut onward = |script: &mut Self, holder: Js| match (node.field("optional_chain"), &holder) {
            (Some(_), Js::Data(_) | Js::Either(_) | Js::Unset(_)) => {
                let is_present = script.data_if_set(&holder).is_present();
                script.choose(
                    is_present,
                    |script, is_present| if is_present { then(script, holder.clone()) } else { Js::undefined() },
                )
            }
            _ => then(script, holder),
        };
        match node.field("object") {
            Some(inner) if ["member_expression", "subscript_expression"].contains(&&*inner.kind) => {
                self.in_chain(inner, scope, &mut |script, holder| {
                    let key = script.key_of(inner, scope);
                    let member = script.member(&holder, &key);
                    onward(script, member)
                })
            }
            inner => {
                let holder = self.optional(inner, scope);
                onward(self, holder)
            }
        }
    }

    pub(super) fn member(&mut self, holder: &Js, key: &Js) -> Js {
        if let Js::Position(list, item) = key {
            return if self.term(holder) == *list { item.clone().into() } else { self.term(key).into() };
        }
        let key = self.term(key);
        let name = key.value().map(skillflow_validator::to_text);
        match (holder, name.as_deref()) {
            (Js::Host(path), Some(name)) => self.host_member(path, name),
            (Js::Foreign(path), Some(name)) => Js::Foreign(format!("{path}.{name}").into()),
            (Js::Response(step, path), Some(name)) => self.response_member(*step, path, name),
            (Js::Assertion(assertion), Some(name)) => self.assertion_member(assertion, name),
            (Js::Object(object), Some(name)) if !object.is_unknown.get() => {
                let cell = object.fields.borrow().get(name).cloned();
                cell.map_or(Js::undefined(), |cell| self.read(&cell))
            }
            (Js::Either(choice), _)
                if [&choice.1, &choice.2].iter().any(|own| matches!(own, Js::Object(_) | Js::Response(..))) =>
            {
                self.choose(Term::all(choice.0.clone()), |script, is_first| {
                    let own = if is_first { &choice.1 } else { &choice.2 };
                    script.member(own, &key.clone().into())
                })
            }
            (_, Some("should")) => self.expect(holder.clone()),
            (Js::Unset(variable), _) => Js::Foreign(variable.as_str().into()),
            (_, name) => match (self.items(holder), name) {
                (Some(items), Some("length")) => Term::from(items.len()).into(),
                (Some(items), Some(name)) => {
                    name.parse().ok().and_then(|at: usize| items.get(at).cloned()).unwrap_or(Js::undefined())
                }
                _ => {
                    let holder = self.data(holder);
                    self.data_member(&holder, key)
                }
            },
        }
    }

    fn data_member(&mut self, holder: &Data, key: Term) -> Js {
        self.require(holder.is_present());
        if key.as_str() == Some("length") {
            let value = holder.value.clone().apply("length");
            return Js::Data(Data { defined: value.is_not_null(), value });
        } else if holder.value.known_type() == Some("string") && key.known_type() == Some("number") {
            return Js::unknown("it takes a character of a text");
        }
        // `list["0"]` is `list[0]`.
        let is_a_list = holder.value.known_type() == Some("array");
        let position = if is_a_list { key.as_str().and_then(|name| name.parse::<u32>().ok()) } else { None };
        Js::Data(holder.member(position.map_or(key, Term::from)))
    }
}

fn number(text: &str) -> Term {
    let digits = text.replace('_', "");
    let whole = digits.strip_prefix("0x").map_or(digits.parse().ok(), |hex| i64::from_str_radix(hex, 16).ok());
    let is_octal = digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|digit| digit.is_ascii_digit());
    let value =
        whole.map(Value::from).or_else(|| digits.parse::<f64>().ok().filter(|own| own.is_finite()).map(Value::from));
    match value {
        Some(value) if !is_octal => value.into(),
        _ => Term::unknown(format!("the number {text} is not translated")),
    }
}
