//! Writes a term as a plan writes values: as a reference where it can, and otherwise as a CEL expression.

use serde_json::{Value, json};
use skillflow_plan::{Capture, ReplyPart};
use skillflow_registry::is_in;
use skillflow_validator::Template;

use super::{Kind, Term};

/// A longer list or object, such as a schema, becomes a variable of the plan.
const LONGEST_LITERAL: usize = 160;
const KEYWORDS: &str = "true false null in as break const continue else for function if import let loop package namespace \
    return var void while";

/// What the plan that is being written calls things.
pub(crate) trait Names {
    fn step(&mut self, step: usize) -> String;
    /// The name of a value that the step captures. The step gets that capture.
    fn capture(&mut self, step: usize, capture: Capture) -> String;
    /// The path to a variable, a column or a large constant, such as `vars.token`.
    fn stored(&mut self, term: &Term) -> String;
}

pub(crate) struct Printer<'n> {
    pub names: &'n mut dyn Names,
    /// The variables of the loops around the part that is being written.
    items: Vec<usize>,
}

/// How tightly a piece of CEL binds, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Whole,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// The term must be true, so an error comes to the same as false.
    Asserted,
    /// Its value matters either way.
    Exact,
}

/// Writes a term whose parts are all constants as an expression.
pub(super) fn constant_expression(term: &Term) -> String {
    struct Constants;
    impl Names for Constants {
        fn step(&mut self, _: usize) -> String {
            String::new()
        }
        fn capture(&mut self, _: usize, _: Capture) -> String {
            String::new()
        }
        fn stored(&mut self, term: &Term) -> String {
            term.value().map(literal).unwrap_or_default()
        }
    }
    Printer::new(&mut Constants).expression(term, Use::Exact)
}

pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !is_in(KEYWORDS, name)
}

/// Quotes text in a form that both CEL and JSONPath read.
fn quoted(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '\'' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.into(),
    };
    format!("'{}'", text.chars().map(escaped).collect::<String>())
}

fn literal(value: &Value) -> String {
    match value {
        // Between quotes, an expression refuses what looks like a reference.
        Value::String(text) => match quoted(text) {
            own if own.starts_with("'$") || own.contains("${") => own.replace('$', "\\u0024"),
            own => own,
        },
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", ")),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(name, field)| format!("{}: {}", quoted(name), literal(field)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// The value with its texts written so that none is read as a reference.
pub(crate) fn escaped(value: &Value) -> Value {
    match value {
        Value::String(text) => Template::escape(text).into(),
        Value::Array(items) => items.iter().map(escaped).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), escaped(field))).collect(),
        scalar => scalar.clone(),
    }
}

impl Term {
    /// For a term that only selects: what it selects from, and the JSONPath that follows that.
    pub(super) fn selection(&self) -> Option<(&Self, String)> {
        let step = match (self.kind(), self.parts()) {
            (Kind::Query, [_, path]) => path.as_str()?.to_owned(),
            (Kind::Field, [_, key]) => match key.value()? {
                Value::String(name) if is_plain_name(name) => format!(".{name}"),
                Value::String(name) if !name.contains('$') => format!("[{}]", quoted(name)),
                other => format!("[{}]", other.as_u64()?),
            },
            (Kind::Const(_) | Kind::Item(_) | Kind::Missing | Kind::Unknown(_), _) | (_, [_, ..]) => return None,
            _ => return Some((self, String::new())),
        };
        self.parts()[0].selection().map(|(root, path)| (root, path + &step))
    }

    /// The step and the name, if the term is a header of a response.
    pub(super) fn as_header(&self) -> Option<(usize, &str)> {
        match (self.kind(), self.parts()) {
            (Kind::Field, [holder, name]) => match holder.kind() {
                Kind::Reply(step, ReplyPart::Headers) => Some((*step, name.as_str()?)),
                _ => None,
            },
            _ => None,
        }
    }
}

impl<'n> Printer<'n> {
    pub fn new(names: &'n mut dyn Names) -> Self {
        Self { names, items: Vec::new() }
    }

    pub fn value(&mut self, term: &Term) -> Value {
        match term.kind() {
            Kind::Const(value) => escaped(value),
            Kind::List => term.parts().iter().map(|item| self.value(item)).collect(),
            Kind::Object(names) => {
                names.iter().zip(term.parts()).map(|(name, own)| (name.clone(), self.value(own))).collect()
            }
            _ => match self.text(term).or_else(|| Some(format!("${}", self.reference(term)?))) {
                Some(text) => text.into(),
                None => json!({"$expr": self.expression(term, Use::Exact)}),
            },
        }
    }

    /// Text with references in it, as in `Bearer ${login.token}`.
    fn text(&mut self, term: &Term) -> Option<String> {
        let fits = |piece: &Term| piece.as_str().map_or(piece.selection().is_some(), |own| !own.contains('$'));
        if *term.kind() != Kind::Text || !term.parts().iter().all(fits) {
            return None;
        }
        let piece = |piece: &Term| match piece.as_str() {
            Some(plain) => Some(plain.to_owned()),
            None => Some(format!("${{{}}}", self.reference(piece)?)),
        };
        term.parts().iter().map(piece).collect()
    }

    fn reference(&mut self, term: &Term) -> Option<String> {
        if let Some((step, name)) = term.as_header() {
            return Some(self.names.capture(step, Capture { header: Some(name.into()), ..Capture::default() }));
        }
        let (root, path) = term.selection()?;
        // Only an expression can read a secret that is a number, or one in a column of the matrix.
        Some(self.expression(root, Use::Exact)).filter(|name| !name.ends_with([']', ')'])).map(|name| name + &path)
    }

    pub(super) fn expression(&mut self, term: &Term, role: Use) -> String {
        self.written(term, role).0
    }

    /// Writes the term, in brackets if it binds less tightly than `least`.
    fn operand(&mut self, term: &Term, role: Use, least: Binding) -> String {
        let (text, binding) = self.written(term, role);
        if binding < least { format!("({text})") } else { text }
    }

    fn listed(&mut self, terms: &[Term]) -> String {
        Vec::from_iter(terms.iter().map(|term| self.expression(term, Use::Exact))).join(", ")
    }

    fn joined(&mut self, terms: &[Term], operator: &str, role: Use, least: Binding) -> String {
        Vec::from_iter(terms.iter().map(|term| self.operand(term, role, least))).join(&format!(" {operator} "))
    }

    fn written(&mut self, term: &Term, role: Use) -> (String, Binding) {
        let term = &if role == Use::Asserted { term.without_implied() } else { term.clone() };
        match (term.kind(), term.parts()) {
            (Kind::And, parts) => (self.joined(parts, "&&", role, Binding::Comparison), Binding::And),
            (Kind::Or, parts) => (self.joined(parts, "||", role, Binding::Comparison), Binding::Or),
            (Kind::If, [test, yes, no]) => {
                let test = self.operand(test, Use::Exact, Binding::Or);
                let (yes, no) = (self.operand(yes, role, Binding::Or), self.operand(no, role, Binding::Or));
                (format!("{test} ? {yes} : {no}"), Binding::Choice)
            }
            (Kind::Not, [inner]) if is_plain_equation(inner, Use::Exact) => {
                (self.joined(inner.parts(), "!=", Use::Exact, Binding::Sum), Binding::Comparison)
            }
            (Kind::Not, [inner]) => (format!("!{}", self.operand(inner, Use::Exact, Binding::Whole)), Binding::Prefix),
            (_, parts) if is_plain_equation(term, role) => {
                (self.joined(parts, "==", Use::Exact, Binding::Sum), Binding::Comparison)
            }
            (Kind::Operator(operator), parts) => match *operator {
                "+" | "-" => (self.joined(parts, operator, Use::Exact, Binding::Product), Binding::Sum),
                "*" | "/" | "%" => (self.joined(parts, operator, Use::Exact, Binding::Prefix), Binding::Product),
                _ => (self.joined(parts, operator, Use::Exact, Binding::Sum), Binding::Comparison),
            },
            (Kind::Has, [holder, key]) => self.has(holder, key, role),
            (Kind::Loop(name, item), [list, body]) => self.each(name, *item, list, body, role),
            (Kind::Text, pieces) => {
                let as_text = |piece: &Term| match piece.known_type() {
                    Some("string") => piece.clone(),
                    _ => Term::new(Kind::Function("to_text"), vec![piece.clone()]),
                };
                let text = self.joined(&Vec::from_iter(pieces.iter().map(as_text)), "+", Use::Exact, Binding::Product);
                (text, if pieces.len() == 1 { Binding::Whole } else { Binding::Sum })
            }
            _ => (self.whole(term), Binding::Whole),
        }
    }

    /// CEL's own `has` fails on anything but an object.
    fn has(&mut self, holder: &Term, key: &Term, role: Use) -> (String, Binding) {
        let holder = self.operand(holder, Use::Exact, Binding::Whole);
        match key.as_str().filter(|name| is_plain_name(name) && role == Use::Asserted) {
            Some(name) => (format!("has({holder}.{name})"), Binding::Whole),
            None => (format!("has_key({holder}, {})", self.expression(key, Use::Exact)), Binding::Whole),
        }
    }

    fn each(&mut self, name: &str, item: usize, list: &Term, body: &Term, role: Use) -> (String, Binding) {
        let list = self.operand(list, Use::Exact, Binding::Whole);
        self.items.push(item);
        let variable = self.whole(&Term::leaf(Kind::Item(item)));
        let body = self.expression(body, if ["all", "exists"].contains(&name) { role } else { Use::Exact });
        self.items.pop();
        match format!("{list}.{name}({variable}, {body})") {
            call if name == "all" => (format!("size({list}) == 0 || {call}"), Binding::Or),
            call => (call, Binding::Whole),
        }
    }

    fn whole(&mut self, term: &Term) -> String {
        match (term.kind(), term.parts()) {
            (Kind::Const(value), _) => match literal(value) {
                own if own.len() > LONGEST_LITERAL => self.names.stored(term),
                own => own,
            },
            (Kind::Output(step), _) => self.names.step(*step),
            (Kind::Reply(step, part), _) => {
                self.names.capture(*step, Capture { of: Some(*part), ..Capture::default() })
            }
            (Kind::Captured(step, capture), _) => self.names.capture(*step, capture.clone()),
            (Kind::Variable(_) | Kind::Column(..), _) => self.names.stored(term),
            (Kind::Fresh(_, root, name), _) => format!("{root}.{name}"),
            (Kind::Item(item), _) => match self.items.iter().rposition(|own| own == item) {
                None | Some(0) => "x".into(),
                Some(depth) => format!("x{}", depth + 1),
            },
            (Kind::Field, [holder, key]) => {
                let holder = self.operand(holder, Use::Exact, Binding::Whole);
                match key.as_str().filter(|name| is_plain_name(name)) {
                    Some(name) => format!("{holder}.{name}"),
                    None => format!("{holder}[{}]", self.expression(key, Use::Exact)),
                }
            }
            (Kind::Function(name), arguments) => format!("{name}({})", self.listed(arguments)),
            (Kind::Method(name), [receiver, arguments @ ..]) => {
                format!("{}.{name}({})", self.operand(receiver, Use::Exact, Binding::Whole), self.listed(arguments))
            }
            (Kind::List, items) => format!("[{}]", self.listed(items)),
            (Kind::Object(names), fields) => {
                let entry =
                    |(name, field): (&String, _)| format!("{}: {}", quoted(name), self.expression(field, Use::Exact));
                format!("{{{}}}", Vec::from_iter(names.iter().zip(fields).map(entry)).join(", "))
            }
            // The validator refuses this name, so a term that has no expression is reported and never runs.
            _ => "inexpressible".into(),
        }
    }
}

/// Whether `==` can stand for `same`. It fails where its two sides have different types, unless one is null.
fn is_plain_equation(term: &Term, role: Use) -> bool {
    let (Kind::Function("same"), [left, right]) = (term.kind(), term.parts()) else { return false };
    let is_of_one_scalar_type =
        left.known_type() == right.known_type() && matches!(left.known_type(), Some("string" | "number" | "boolean"));
    role == Use::Asserted || is_of_one_scalar_type || right.known_type() == Some("null")
}
