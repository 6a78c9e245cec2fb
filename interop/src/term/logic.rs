//! Conditions, and what follows from one that is true.

use std::collections::{HashMap, HashSet};

use skillflow_plan::ReplyPart;

use super::{Kind, Term};

impl Term {
    pub fn not(self) -> Self {
        match (self.kind(), self.parts()) {
            (Kind::Const(value), _) => (*value == false).into(),
            (Kind::Not, [inner]) => inner.clone(),
            (Kind::Or, parts) => Self::all(parts.iter().cloned().map(Self::not)),
            _ => Self::new(Kind::Not, vec![self]),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self::all([self, other])
    }

    pub fn or(self, other: Self) -> Self {
        Self::any_of([self, other])
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(Kind::And, conditions)
    }

    pub fn any_of(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(Kind::Or, conditions)
    }

    fn joined(kind: Kind, conditions: impl IntoIterator<Item = Self>) -> Self {
        let (neutral, mut parts, mut seen) = (kind == Kind::And, Vec::new(), HashSet::new());
        for condition in conditions {
            let flat = if *condition.kind() == kind { condition.parts().to_vec() } else { vec![condition] };
            for part in flat.into_iter().filter(|part| !part.is(neutral)) {
                // Two unknown conditions may have one reason and still differ.
                let is_opposed = seen.contains(&part.clone().not()) && part.obstacle().is_none();
                if part.is(!neutral) || is_opposed {
                    return (!neutral).into();
                }
                parts.extend(seen.insert(part.clone()).then_some(part));
            }
        }
        match parts.len() {
            0 => neutral.into(),
            1 => parts.remove(0),
            _ => Self::new(kind, parts),
        }
    }

    /// `yes` if this condition is true, and otherwise `no`.
    pub fn choose(self, yes: Self, no: Self) -> Self {
        match self.kind() {
            _ if self.is(true) || yes == no || *no.kind() == Kind::Missing => yes,
            _ if self.is(false) || *yes.kind() == Kind::Missing => no,
            _ if no.is(true) && self.conjuncts().contains(&yes) => no,
            _ if no.is(false) && yes.known_type() == Some("boolean") => self.and(yes),
            _ if yes.is(true) && no.known_type() == Some("boolean") => self.or(no),
            _ if yes.is(false) && no.known_type() == Some("boolean") => self.not().and(no),
            Kind::Not => self.not().choose(no, yes),
            _ => Self::new(Kind::If, vec![self, yes, no]),
        }
    }

    /// True unless this condition is true and `then` is not.
    pub fn implies(self, then: Self) -> Self {
        if then.is(true) || self.is(false) {
            true.into()
        } else if self.is(true) {
            then
        } else if then.is(false) {
            self.not()
        } else {
            Self::new(Kind::If, vec![self, then, true.into()])
        }
    }

    pub(super) fn map_branches(&self, change: impl Fn(&Self) -> Self) -> Self {
        self.parts()[0].clone().choose(change(&self.parts()[1]), change(&self.parts()[2]))
    }

    /// The conditions that must all be true for this one to be.
    pub fn conjuncts(&self) -> Vec<Self> {
        match self.kind() {
            Kind::And => self.parts().to_vec(),
            _ if self.is(true) => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    /// The same condition without the conjuncts that the others imply. If the left-out ones are false, it fails to
    /// evaluate, so it only suits a place where failing and being false come to the same.
    pub fn without_implied(&self) -> Self {
        let (conjuncts, mut implied) = (self.conjuncts(), Facts::default());
        conjuncts.iter().for_each(|own| implied.add_consequences(own));
        Self::all(conjuncts.into_iter().filter(|own| !implied.has(own)))
    }
}

/// Conditions that are known to be true.
#[derive(Clone, Default)]
pub(crate) struct Facts {
    conditions: HashSet<Term>,
    /// The status of each step that must have one certain status.
    statuses: HashMap<usize, Term>,
}

impl Facts {
    pub fn add(&mut self, condition: &Term) {
        for conjunct in condition.conjuncts().into_iter().filter(|own| own.obstacle().is_none()) {
            self.add_consequences(&conjunct);
            if let (Kind::Function("same"), [left, status]) = (conjunct.kind(), conjunct.parts())
                && let (Kind::Reply(step, ReplyPart::Status), Some(_)) = (left.kind(), status.value())
            {
                self.statuses.insert(*step, status.clone());
            }
            self.conditions.insert(conjunct);
        }
    }

    pub fn has(&self, condition: &Term) -> bool {
        self.conditions.contains(condition)
    }

    /// Replaces each condition in the term that the facts decide.
    pub fn simplify(&self, term: &Term) -> Term {
        term.replace(&mut |part| match part.kind() {
            Kind::Reply(step, ReplyPart::Status) => self.statuses.get(step).cloned(),
            Kind::Const(_) => None,
            _ if part.known_type() == Some("boolean") => self.decide(part).map(Term::from),
            _ => None,
        })
    }

    fn decide(&self, condition: &Term) -> Option<bool> {
        let is_true = self.has(condition);
        (is_true || self.has(&condition.clone().not())).then_some(is_true)
    }

    fn add_consequences(&mut self, condition: &Term) {
        self.add_evaluated(condition);
        let is_a_number = |term: &Term| term.known_type() == Some("number");
        match (condition.kind(), condition.parts()) {
            (Kind::Has, [holder, _]) => self.add_holder(holder),
            (Kind::Function("truthy"), [value]) => self.add_present(value),
            (Kind::Function("is_integer"), [value]) => self.add_type(value, "number"),
            (Kind::Function("same"), [left, right]) => match (left.kind(), right.as_str(), right.known_type()) {
                (Kind::Function("type_of"), Some(name), _) if name != "null" => self.add_present(&left.parts()[0]),
                (Kind::Function("type_of"), ..) | (_, _, None | Some("null")) => {}
                (_, _, Some(name)) => self.add_type(left, name),
            },
            (Kind::Operator(_), [left, right]) if is_a_number(right) => self.add_type(left, "number"),
            (Kind::Function("fits"), [value, schema]) => {
                if let Some(name @ ("array" | "object")) = schema.value().and_then(|own| own["type"].as_str()) {
                    self.add_type(value, name);
                }
            }
            _ => {}
        }
    }

    /// Adds what must be true for `term` to be evaluated without an error.
    fn add_evaluated(&mut self, term: &Term) {
        let parts = term.parts();
        match term.kind() {
            Kind::And | Kind::Or => return,
            Kind::If | Kind::Loop(..) => return self.add_evaluated(&parts[0]),
            Kind::Field => {
                self.conditions.insert(parts[0].clone().has(parts[1].clone()));
                self.add_holder(&parts[0]);
            }
            Kind::Method("matches" | "startsWith" | "endsWith" | "lowerAscii" | "upperAscii" | "trim" | "split") => {
                self.add_type(&parts[0], "string");
            }
            Kind::Function("includes" | "index_of") => self.add_present(&parts[0]),
            _ => {}
        }
        parts.iter().for_each(|part| self.add_evaluated(part));
    }

    fn add_holder(&mut self, holder: &Term) {
        self.add_present(holder);
        self.conditions.insert(holder.clone().truthy());
        if let Kind::Output(step) = holder.kind() {
            self.conditions.insert(Term::leaf(Kind::Reply(*step, ReplyPart::Text)).apply("is_json"));
        }
    }

    fn add_type(&mut self, value: &Term, name: &str) {
        self.conditions.insert(value.is_of_type(name));
        if ["array", "object"].contains(&name) { self.add_holder(value) } else { self.add_present(value) }
    }

    fn add_present(&mut self, value: &Term) {
        self.conditions.insert(value.is_not_null());
        if *value.kind() == Kind::Function("length") {
            self.add_present(&value.parts()[0]);
        }
    }
}
