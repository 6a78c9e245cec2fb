//! Writes a condition as an assert: with a field and an operator where that means the same, and otherwise as an expression.

use serde_json::{Value, json};
use skillflow_plan::ReplyPart;

use super::print::Use;
use super::{Kind, Printer, Term};

impl Printer<'_> {
    pub fn assert(&mut self, condition: &Term) -> Value {
        let by_operator = comparison(condition).and_then(|(subject, op, expected)| {
            let mut assert = self.subject(&subject)?;
            if op != "eq" {
                assert["op"] = op.into();
            }
            if let Some(expected) = expected {
                assert["expected"] = self.value(&expected);
            }
            Some(assert)
        });
        by_operator.unwrap_or_else(|| json!({"expr": self.expression(condition, Use::Asserted)}))
    }

    /// The keys of an assert that say what it looks at.
    fn subject(&mut self, term: &Term) -> Option<Value> {
        if let Some((step, name)) = term.as_header() {
            return Some(json!({"step": self.names.step(step), "of": "headers", "field": name}));
        }
        let (root, path) = term.selection()?;
        match root.kind() {
            Kind::Reply(step, part @ (ReplyPart::Status | ReplyPart::DurationMs)) if path.is_empty() => {
                Some(json!({"step": self.names.step(*step), "of": part.name()}))
            }
            Kind::Output(step) if path.is_empty() => Some(json!({"step": self.names.step(*step)})),
            Kind::Output(step) => {
                let (step, field) =
                    (self.names.step(*step), path.strip_prefix('.').filter(|own| !own.starts_with('.')));
                Some(json!({"step": step, "field": field.unwrap_or(&path)}))
            }
            _ => None,
        }
    }
}

/// The subject, the operator and the expected value of an assert that means the same as the condition.
fn comparison(condition: &Term) -> Option<(Term, &'static str, Option<Term>)> {
    let with = |subject: &Term, op, expected: &Term| Some((subject.clone(), op, Some(expected.clone())));
    match (condition.kind(), condition.parts()) {
        (Kind::Has, [holder, key]) => Some((holder.clone().field(key.clone()), "exists", None)),
        (Kind::Not, [inner]) if *inner.kind() == Kind::Has => comparison(inner).map(|(own, ..)| (own, "absent", None)),
        (Kind::Function("same"), [left, right]) => match left.kind() {
            Kind::Function("type_of") => with(&left.parts()[0], "type", right),
            _ => with(left, "eq", right),
        },
        (Kind::Function("truthy"), [found]) if *found.kind() == Kind::Query => Some((found.clone(), "exists", None)),
        (Kind::Function("fits"), [value, schema]) => with(value, "schema", schema),
        (Kind::Function("includes"), [text, part])
            if text.as_header().is_some() && part.known_type() == Some("string") =>
        {
            with(text, "contains", part)
        }
        (Kind::Method("matches"), [text, pattern]) => with(text, "matches", pattern),
        (Kind::Method("startsWith"), [text, part]) => with(text, "starts_with", part),
        (Kind::Method("endsWith"), [text, part]) => with(text, "ends_with", part),
        (Kind::Operator(operator), [left, right]) => {
            let operators = [("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge")];
            with(left, operators.into_iter().find(|(own, _)| own == operator)?.1, right)
        }
        (Kind::Or, choices) => {
            let subject = choices[0].parts().first()?;
            let value = |choice: &Term| match (choice.kind(), choice.parts()) {
                (Kind::Function("same"), [own, value]) if own == subject => value.value().cloned(),
                _ => None,
            };
            with(subject, "one_of", &choices.iter().map(value).collect::<Option<Vec<_>>>()?.into())
        }
        _ => None,
    }
}

impl Term {
    /// The condition as a step's `until`, if it compares a field of that step's output with a constant.
    pub fn as_until(&self, step: usize) -> Option<Value> {
        let (mut subject, mut op, expected) = comparison(self)?;
        let mut expected = expected.map_or(Some(None), |own| own.value().map(|own| Some(super::escaped(own))))?;
        if *subject.kind() == Kind::Method("lowerAscii") && op == "eq" {
            (op, expected) = ("matches", Some(format!("(?i)^{}$", regex::escape(expected?.as_str()?)).into()));
            subject = subject.parts()[0].clone();
        }
        let pieces = subject.pieces();
        let [only] = &pieces[..] else { return None };
        let (root, path) = only.selection().filter(|(_, path)| !path.is_empty())?;
        let mut until = json!({"field": path.trim_start_matches('.'), "op": op});
        expected.into_iter().for_each(|own| until["expected"] = own);
        (*root == Self::output(step)).then_some(until)
    }
}
