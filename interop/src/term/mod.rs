//! A value that is worked out while a plan runs, such as "the field `id` of step 3's response".
//!
//! Every importer describes requests and checks with terms. The constructors simplify as they build, so a term that
//! reads nothing is a constant. [`Printer`] then writes a term as a reference, an expression or an assert.

mod asserts;
mod functions;
mod json_text;
mod logic;
mod print;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use skillflow_plan::{Capture, ReplyPart};

pub(crate) use self::logic::Facts;
pub(crate) use self::print::{Names, Printer, escaped, is_plain_name};

/// A larger term would not fit into an expression.
const MOST_NODES: usize = 1_000;
/// A list, an object or a text is written out as JSON, so it may be larger.
const MOST_NODES_OF_DATA: usize = 200_000;
const MOST_TEXT_BYTES: usize = 2 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term(Arc<Node>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Node {
    kind: Kind,
    parts: Vec<Term>,
    weight: usize,
}

/// What a term does with its parts. Steps are named by their position in the draft.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Const(Value),
    /// A value that a plan cannot work out, and the reason.
    Unknown(String),
    /// The value of a field that is not there. It is only read where a condition has ruled that out.
    Missing,
    Output(usize),
    Reply(usize, ReplyPart),
    Captured(usize, Capture),
    Variable(Variable),
    /// A column of the data file, with the type of its cells if they have one type.
    Column(String, Option<&'static str>),
    /// A value that differs in each run, such as `random.uuid2`, and the step that first needs it.
    Fresh(usize, &'static str, String),
    /// The variable of a loop.
    Item(usize),
    /// The parts are a holder and a key, here and in `Has`.
    Field,
    Has,
    /// The parts are a holder and the text of a JSONPath.
    Query,
    Not,
    And,
    Or,
    If,
    Operator(&'static str),
    Function(&'static str),
    /// The first part is the receiver.
    Method(&'static str),
    /// `all`, `exists`, `filter` or `map`, with its variable. The parts are the list and the body.
    Loop(&'static str, usize),
    /// The parts joined as text.
    Text,
    List,
    Object(Vec<String>),
}

/// A value that the project's configuration holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    pub name: String,
    /// One for each environment, and `None` where the user has to give it. The first is the default. A
    /// variable that is the same in all of them has only one.
    pub values: Vec<Option<Value>>,
    pub is_secret: bool,
}

impl Variable {
    pub fn value(&self) -> Option<&Value> {
        self.values.first()?.as_ref()
    }
}

impl<T: Into<Value>> From<T> for Term {
    fn from(value: T) -> Self {
        Self::leaf(Kind::Const(value.into()))
    }
}

impl Term {
    pub fn leaf(kind: Kind) -> Self {
        Self(Arc::new(Node { kind, parts: Vec::new(), weight: 1 }))
    }

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::leaf(Kind::Unknown(reason.into()))
    }

    pub fn null() -> Self {
        Value::Null.into()
    }

    pub fn status(step: usize) -> Self {
        Self::leaf(Kind::Reply(step, ReplyPart::Status))
    }

    pub fn output(step: usize) -> Self {
        Self::leaf(Kind::Output(step))
    }

    pub fn header(step: usize, name: &str) -> Self {
        Self::leaf(Kind::Reply(step, ReplyPart::Headers)).field(name.to_ascii_lowercase())
    }

    /// A variable that no file gives a value.
    pub fn unset_variable(name: &str) -> Self {
        Self::leaf(Kind::Variable(Variable { name: name.into(), values: vec![None], is_secret: false }))
    }

    /// Makes the term read its value from the project's secrets. `name` is used for a constant, which has no name yet.
    pub fn into_secret(self, name: &str) -> Self {
        let variable = match self.kind() {
            Kind::Const(value) => Variable { name: name.into(), values: vec![Some(value.clone())], is_secret: true },
            Kind::Variable(variable) => Variable { is_secret: true, ..variable.clone() },
            _ => return self,
        };
        Self::leaf(Kind::Variable(variable))
    }

    fn new(kind: Kind, parts: Vec<Self>) -> Self {
        let weight = 1 + parts.iter().map(|part| part.0.weight).sum::<usize>();
        let is_data = matches!(kind, Kind::Text | Kind::List | Kind::Object(_));
        if weight > if is_data { MOST_NODES_OF_DATA } else { MOST_NODES } {
            return Self::unknown("it is too long for an expression");
        }
        Self(Arc::new(Node { kind, parts, weight }))
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn parts(&self) -> &[Self] {
        &self.0.parts
    }

    pub fn value(&self) -> Option<&Value> {
        if let Kind::Const(value) = self.kind() { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.value()?.as_str()
    }

    pub fn is(&self, truth: bool) -> bool {
        self.value().is_some_and(|value| *value == truth)
    }

    /// Calls `visit` for the term and for everything in it.
    pub fn walk<'t>(&'t self, visit: &mut impl FnMut(&'t Self)) {
        visit(self);
        self.parts().iter().for_each(|part| part.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    /// Why no plan can work the term out.
    pub fn obstacle(&self) -> Option<String> {
        match self.kind() {
            Kind::Unknown(reason) => Some(reason.clone()),
            Kind::Function(functions::TO_JSON) => Some("it depends on the exact text of `JSON.stringify`".into()),
            Kind::Function(functions::REASON) => Some("a plan cannot read the reason phrase of a status".into()),
            _ => self.parts().iter().find_map(Self::obstacle),
        }
    }

    /// The steps that must be in the same plan as the term.
    pub fn steps(&self) -> BTreeSet<usize> {
        let mut steps = BTreeSet::new();
        self.walk(&mut |term| {
            if let Kind::Output(step) | Kind::Reply(step, _) | Kind::Captured(step, _) | Kind::Fresh(step, ..) =
                term.kind()
            {
                steps.insert(*step);
            }
        });
        steps
    }

    /// The term with each part replaced for which `replacement` gives another, and simplified again.
    pub fn replace(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        if let Some(other) = replacement(self) {
            return other;
        }
        let parts: Vec<_> = self.parts().iter().map(|part| part.replace(replacement)).collect();
        if parts.iter().zip(self.parts()).all(|(new, old)| Arc::ptr_eq(&new.0, &old.0)) {
            return self.clone();
        }
        let part = |at: usize| parts[at].clone();
        match self.kind() {
            Kind::Field => part(0).field(part(1)),
            Kind::Has => part(0).has(part(1)),
            Kind::Not => part(0).not(),
            Kind::And => Self::all(parts),
            Kind::Or => Self::any_of(parts),
            Kind::If => part(0).choose(part(1), part(2)),
            Kind::Operator(operator) => part(0).operate(operator, part(1)),
            Kind::Function(name) => Self::call(name, parts),
            Kind::Method(name) => part(0).method(name, parts[1..].to_vec()),
            Kind::Loop(name, item) => part(0).each(name, *item, part(1)),
            Kind::Text => Self::text(parts),
            Kind::List => Self::list(parts),
            Kind::Object(names) => Self::object(names.iter().cloned().zip(parts).collect()),
            other => Self::new(other.clone(), parts),
        }
    }

    /// The term with the values that its variables have in one environment.
    pub fn in_environment(&self, environment: usize) -> Self {
        self.replace(&mut |term| match term.kind() {
            Kind::Variable(Variable { values, .. }) => {
                values.get(environment).or(values.first())?.clone().map(Self::from)
            }
            _ => None,
        })
    }

    pub fn field(self, key: impl Into<Self>) -> Self {
        let key = key.into();
        match (self.kind(), self.parts()) {
            (Kind::Unknown(_) | Kind::Missing, _) => self,
            (Kind::If, [test, yes, no]) => test.clone().choose(yes.clone().field(key.clone()), no.clone().field(key)),
            _ => match self.known_member(&key) {
                Some(member) => member.unwrap_or(Self::leaf(Kind::Missing)),
                None => Self::new(Kind::Field, vec![self, key]),
            },
        }
    }

    pub fn has(self, key: impl Into<Self>) -> Self {
        let key = key.into();
        match (self.kind(), self.parts()) {
            (Kind::Unknown(_), _) => self,
            (Kind::Missing, _) => false.into(),
            (Kind::If, [test, yes, no]) => test.clone().choose(yes.clone().has(key.clone()), no.clone().has(key)),
            _ => match self.known_member(&key) {
                Some(member) => member.is_some().into(),
                None => Self::new(Kind::Has, vec![self, key]),
            },
        }
    }

    /// The outer `None` means that the member is not known before the run, and the inner one that there is none.
    fn known_member(&self, key: &Self) -> Option<Option<Self>> {
        let name = skillflow_validator::to_text(key.value()?);
        let position = name.parse::<usize>().ok();
        Some(match self.kind() {
            Kind::Const(Value::Array(items)) => position.and_then(|at| items.get(at)).cloned().map(Self::from),
            Kind::Const(value) => value.get(name).cloned().map(Self::from),
            Kind::List => position.and_then(|at| self.parts().get(at)).cloned(),
            Kind::Object(names) => names.iter().position(|own| *own == name).map(|at| self.parts()[at].clone()),
            _ => return None,
        })
    }

    /// The list of what a JSONPath such as `[?@.price > 10]` finds. It can only be written as a reference.
    pub fn query(self, path: &str) -> Self {
        Self::new(Kind::Query, vec![self, path.into()])
    }

    pub fn list(items: Vec<Self>) -> Self {
        match items.iter().map(|item| item.value().cloned()).collect::<Option<Vec<_>>>() {
            Some(values) => values.into(),
            None => Self::new(Kind::List, items),
        }
    }

    pub fn object(fields: Vec<(String, Self)>) -> Self {
        if fields.iter().all(|(_, field)| field.value().is_some()) {
            return Value::from_iter(fields.into_iter().map(|(name, field)| (name, field.value().cloned()))).into();
        }
        let (names, parts) = fields.into_iter().unzip();
        Self::new(Kind::Object(names), parts)
    }

    /// The items, if their number is known before the run.
    pub fn items(&self) -> Option<Vec<Self>> {
        match self.kind() {
            Kind::Const(Value::Array(items)) => Some(items.iter().cloned().map(Self::from).collect()),
            Kind::List => Some(self.parts().to_vec()),
            _ => None,
        }
    }

    /// The fields, if their names are known before the run.
    pub fn fields(&self) -> Option<Vec<(String, Self)>> {
        match self.kind() {
            Kind::Const(Value::Object(fields)) => {
                Some(fields.iter().map(|(name, field)| (name.clone(), field.clone().into())).collect())
            }
            Kind::Object(names) => Some(names.iter().cloned().zip(self.parts().iter().cloned()).collect()),
            _ => None,
        }
    }

    pub fn text(pieces: impl IntoIterator<Item = Self>) -> Self {
        let (mut joined, mut plain) = (Vec::new(), String::new());
        for piece in pieces.into_iter().flat_map(|piece| piece.pieces()) {
            match piece.value() {
                Some(value) => plain += &skillflow_validator::to_text(value),
                None => {
                    joined.extend((!plain.is_empty()).then(|| std::mem::take(&mut plain).into()));
                    joined.push(piece);
                }
            }
        }
        joined.extend((!plain.is_empty() || joined.is_empty()).then(|| Self::from(plain)));
        match &joined[..] {
            _ if joined.iter().filter_map(Self::as_str).map(str::len).sum::<usize>() > MOST_TEXT_BYTES => {
                Self::unknown("its text is longer than 2 MiB")
            }
            [one] if one.known_type() == Some("string") => one.clone(),
            _ => Self::new(Kind::Text, joined),
        }
    }

    /// The pieces of a text. Any other term is one piece.
    pub fn pieces(&self) -> Vec<Self> {
        if *self.kind() == Kind::Text { self.parts().to_vec() } else { vec![self.clone()] }
    }

    /// Cuts a text at each `separator` in its plain pieces, into at most `most` texts.
    pub fn split(&self, separator: char, most: usize) -> Vec<Self> {
        let mut texts = vec![Vec::new()];
        for piece in self.pieces() {
            let cut = |plain: &str| plain.splitn(most + 1 - texts.len(), separator).map(Self::from).collect();
            let cuts: Vec<_> = piece.as_str().map_or(vec![piece.clone()], cut);
            for (at, own) in cuts.into_iter().enumerate() {
                texts.extend((at > 0).then(Vec::new));
                texts.last_mut().expect("it starts with one").push(own);
            }
        }
        texts.into_iter().map(Self::text).collect()
    }
}
