//! Evaluates asserts, `until` and `expect_error` on what steps gave.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value, json};
use skillflow_registry::{Exchange, SharedValue, plain};
use skillflow_validator::{Check, ExpectedRefusal, Expression, Of, Op, Scope, Template};

use crate::bus::View;
use crate::doubts::{self, Held};
use crate::operators::{self, Mismatch};
use crate::step_result::Source;
use crate::{AssertReport, CaseId, Verdict};

/// Each starts as a skipped assert, and gets its verdict from being evaluated.
impl AssertReport {
    fn new(case: &CaseId, step: Option<&str>, subject: String, op: &str, expected: Option<Value>) -> Self {
        Self {
            case: case.clone(),
            outcome: Verdict::Skipped,
            index: None,
            step: step.map(str::to_owned),
            reads: Vec::new(),
            item: None,
            subject,
            op: op.into(),
            expected,
            actual: None,
            difference: None,
            message: None,
            exchanges: Vec::new(),
            secret: false,
        }
    }

    pub(crate) fn of_check(case: &CaseId, step: &str, check: &Check) -> Self {
        let field = check.field.to_string();
        let subject = match check.of {
            Of::Output if field.starts_with('.') && !field.starts_with("..") => field[1..].to_owned(),
            Of::Status => "HTTP status".into(),
            of => format!("{}{field}", of.name()),
        };
        let expected = check.expected.as_ref().map(Template::written);
        Self { secret: check.secret, ..Self::new(case, Some(step), subject, check.op.name(), expected) }
    }

    pub(crate) fn of_expression(case: &CaseId, expression: &Expression) -> Self {
        Self::new(case, None, expression.source().to_owned(), "expr", None)
    }

    pub(crate) fn of_refusal(case: &CaseId, step: &str, refusal: &ExpectedRefusal) -> Self {
        let mut expected = json!({"status": refusal.status});
        if let Some(message) = &refusal.message {
            expected["message"] = message.written();
        }
        Self::new(case, Some(step), "refusal".into(), "expect_error", Some(expected))
    }

    pub(crate) fn ended(self, outcome: Verdict, message: impl Into<String>) -> Self {
        Self { outcome, message: Some(message.into()), ..self }
    }

    pub(crate) fn judged<'a>(
        self,
        verdict: Result<(), Mismatch>,
        behind: impl IntoIterator<Item = &'a Arc<Exchange>>,
    ) -> Self {
        match verdict {
            Ok(()) => Self { outcome: Verdict::Passed, ..self },
            Err(Mismatch { message, difference }) => Self {
                difference: difference.map(|found| *found),
                exchanges: behind.into_iter().cloned().collect(),
                ..self.ended(Verdict::Failed, message)
            },
        }
    }

    /// The step that it looks at comes first in `sources`, and then any steps whose outputs that one only passes on.
    pub(crate) fn evaluate_check(mut self, check: &Check, sources: &[Source], bus: &View) -> Self {
        let answer = sources[0].answer;
        let verdict = self.compare(check, sources, &bus.with_item(answer.item.as_ref()));
        self.judged(verdict, &answer.exchanges)
    }

    fn compare(&mut self, check: &Check, sources: &[Source], bus: &View) -> Result<(), Mismatch> {
        // A check of the whole response against a text is about the XML or the form as it was written.
        let is_of_text = || {
            check.of == Of::Output
                && check.field.is_root()
                && !matches!(check.op, Op::Type | Op::Schema)
                && check
                    .expected
                    .as_ref()
                    .is_some_and(|expected| expected.resolve(bus).is_ok_and(|own| own.is_string()))
        };
        let text = match sources[0].answer.text_behind_output() {
            Some(text) if is_of_text() => Some(match check.op {
                // The text may be there in its encoded form, or as it reads.
                Op::Contains | Op::NotContains => {
                    Cow::Owned(format!("{}\n{}", plain(text), texts_in(&sources[0].answer.output).join("\n")).into())
                }
                _ => Cow::Borrowed(text),
            }),
            _ => None,
        };
        let root = text.or_else(|| sources[0].answer.part(check.of)).unwrap_or_default();
        let has_own_field = || check.field.first_name().is_some_and(|name| root.get(name).is_some());
        let path = match &check.unprefixed {
            Some(unprefixed) if !has_own_field() => unprefixed,
            _ => &check.field,
        };
        let path = path.bind(bus).map_err(|cause| format!("its path cannot be filled in: {cause}"))?;
        let is_of_presence = check.of == Of::Output && !check.op.takes_expected();
        let is_filled_in = |found: &Value| is_of_presence && sources[0].has_filled_in(&path, found);
        let is_answered = check.of == Of::Output || !root.is_null();
        let mut actual = path.find(&root).filter(|found| is_answered && !is_filled_in(found));
        self.actual = actual.as_deref().map(SharedValue::copy_of);
        let expected = check.expected.as_ref().map(|expected| expected.resolve(bus)).transpose();
        self.expected = expected.map_err(|cause| format!("there is no expected value: {cause}"))?;
        if check.of == Of::Headers && self.expected.as_ref().is_some_and(Value::is_number) && check.op.orders() {
            let number = actual.as_ref().and_then(|header| header.as_str()?.parse().ok()).map(Value::Number);
            actual = number.map(Cow::Owned).or(actual);
            self.actual = actual.as_deref().map(SharedValue::copy_of);
        }
        let (actual, expected) = (actual.as_deref(), self.expected.as_ref());
        let is_there = actual.is_some_and(|actual| path.has_a_match(actual));
        let held = Held { check, path: &path, root: &root, actual, expected, sources, bus };
        let explained = |mismatch: Mismatch| match doubts::of_short_list(&held) {
            Some(reason) => Mismatch { message: format!("{}; {reason}", mismatch.message), ..mismatch },
            None => mismatch,
        };
        match (actual, expected) {
            (Some(actual), Some(expected)) => operators::apply(check, actual, expected).map_err(explained)?,
            _ if check.op == Op::Absent && is_there => return Err("the value is there".into()),
            _ if check.op != Op::Absent && !is_there => return Err("the value is missing".into()),
            _ => {}
        }
        held.doubt().map_or(Ok(()), |doubt| Err(doubt.into()))
    }

    pub(crate) fn evaluate_expression(mut self, expression: &Expression, sources: &[Source], bus: &View) -> Self {
        let read = |chain: &Vec<String>| {
            let value = chain[1..].iter().try_fold(bus.get(&chain[0]).ok()?, |value, name| value.get(name))?;
            Some((chain.join("."), value))
        };
        let values: IndexMap<_, _> = expression.reads().iter().filter_map(read).collect();
        self.actual = Some(SharedValue::packing(&values));
        let verdict = match expression.evaluate(bus) {
            Ok(Value::Bool(true)) => {
                doubts::of_expression(expression, sources, bus).map_or(Ok(()), |doubt| Err(doubt.into()))
            }
            Ok(Value::Bool(false)) => Err("the expression is false".into()),
            Ok(_) => Err("the expression gives something other than true or false".into()),
            Err(cause) => Err(cause.into()),
        };
        let of_each_step = sources.chunk_by(|one, next| std::ptr::eq(one.step, next.step));
        self.judged(verdict, of_each_step.filter_map(|sources| sources.last()?.answer.exchanges.last()))
    }
}

/// Whether a response is the refusal that the plan names.
pub(crate) fn refusal_met(
    refusal: &ExpectedRefusal,
    (status, name): (u16, Option<&str>),
    body: &str,
    scope: &dyn Scope,
) -> Result<(), Mismatch> {
    if !refusal.status.is_met_by(status, name) {
        return Err(format!("it was refused with status {}", name.map_or(status.to_string(), str::to_owned)).into());
    }
    let Some(message) = &refusal.message else { return Ok(()) };
    let message = message.resolve(scope)?;
    let message =
        message.as_str().filter(|text| !text.is_empty()).ok_or("the expected message is empty or not text")?;
    // In JSON only the values count, unescaped: a key such as "error" is in every refusal.
    let found = serde_json::from_str(body).map_or_else(|_| body.contains(message), |body| says(&body, message));
    if found { Ok(()) } else { Err("the refusal gives another reason".into()) }
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

fn says(value: &Value, message: &str) -> bool {
    match value {
        Value::String(text) => text.contains(message),
        Value::Array(items) => items.iter().any(|item| says(item, message)),
        Value::Object(fields) => fields.values().any(|field| says(field, message)),
        Value::Number(number) => number.to_string() == message,
        Value::Null | Value::Bool(_) => false,
    }
}
