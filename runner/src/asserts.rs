//! Evaluates asserts, `until` and `expect_error` on what steps gave.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillflow_registry::Exchange;
use skillflow_validator::{Check, Expression, Of, Op, Path, Refusal, Scope, Template, even_null};

use crate::bus::View;
use crate::event::millis;
use crate::operators::{self, Mismatch};
use crate::{AssertReport, CaseId, Verdict};

/// What a step gave for one item, or for its only call.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Answer {
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub item: Option<Value>,
    pub output: Value,
    pub duration: Duration,
    pub exchanges: Vec<Arc<Exchange>>,
}

impl Answer {
    fn had_before_adapters(&self, of: Of, path: &Path) -> bool {
        let mut raw =
            self.exchanges.iter().filter(|one| !one.adapted.is_empty()).filter_map(|one| one.response.as_ref());
        raw.any(|reply| {
            let root = if of == Of::Headers { &json!(reply.headers) } else { &reply.body };
            presence(Op::Exists, path, Some(root), path.select(root).as_ref()).is_ok()
        })
    }

    fn part(&self, of: Of) -> Option<Cow<'_, Value>> {
        let answered = || self.exchanges.iter().rev().find(|one| !one.lookup && one.response.is_some());
        Some(match of {
            Of::Output => Cow::Borrowed(&self.output),
            Of::Status => Cow::Owned(answered()?.response.as_ref()?.status.into()),
            Of::Headers => Cow::Owned(json!(answered()?.adapted_headers())),
            Of::DurationMs => Cow::Owned(millis(self.duration).into()),
        })
    }
}

/// Each starts as a skipped assert, and gets its verdict from being evaluated.
impl AssertReport {
    fn new(case: &CaseId, step: Option<&str>, subject: String, op: &str, expected: Option<Value>) -> Self {
        Self {
            case: case.clone(),
            outcome: Verdict::Skipped,
            index: None,
            step: step.map(str::to_owned),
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

    pub(crate) fn of_refusal(case: &CaseId, step: &str, refusal: &Refusal) -> Self {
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

    pub(crate) fn evaluate_check(mut self, check: &Check, answer: &Answer, bus: &View) -> Self {
        let root = answer.part(check.of);
        let has_own_field =
            || root.as_ref().zip(check.field.first_name()).is_some_and(|(root, name)| root.get(name).is_some());
        let path = check.unprefixed.as_ref().filter(|_| !has_own_field()).unwrap_or(&check.field);
        self.actual = root.as_ref().and_then(|root| path.select(root));
        let expected = check.expected.as_ref().map(|expected| expected.resolve(&bus.with_item(answer.item.as_ref())));
        let verdict = match (expected, &self.actual) {
            (None, _) if check.op == Op::Absent && answer.had_before_adapters(check.of, path) => {
                Err("the value is there in the response, before an adapter moves it".into())
            }
            (None, actual) => presence(check.op, path, root.as_deref(), actual.as_ref()),
            (_, Some(Value::Array(found))) if check.op == Op::Ne && found.is_empty() && !path.is_singular() => {
                Err("the path matches nothing, so there is nothing to differ".into())
            }
            (_, Some(Value::Array(found)))
                if check.op == Op::NotContains
                    && found.is_empty()
                    && !path.is_singular()
                    && !root.as_ref().is_some_and(|root| path.ends_for_lack_of_items(root)) =>
            {
                Err("the path leads to no list, or no item has that field, so the absence shows nothing".into())
            }
            (Some(Err(cause)), _) => Err(format!("there is no expected value: {cause}").into()),
            (Some(Ok(expected)), actual) => {
                let expected = self.expected.insert(expected);
                actual.as_ref().map_or(Err("the value is missing".into()), |actual| {
                    operators::apply(check.op, actual, expected, check.tolerance)
                })
            }
        };
        self.judged(verdict, &answer.exchanges)
    }

    pub(crate) fn evaluate_expression<'a>(
        mut self,
        expression: &Expression,
        bus: &View,
        behind: impl Iterator<Item = &'a Arc<Exchange>>,
    ) -> Self {
        let read = |chain: &Vec<String>| {
            let value = chain[1..].iter().try_fold(bus.get(&chain[0]).ok()?, |value, name| value.get(name))?;
            Some((chain.join("."), value.clone()))
        };
        self.actual = Some(expression.reads().iter().filter_map(read).collect::<Map<_, _>>().into());
        let verdict = match expression.evaluate(bus) {
            Ok(Value::Bool(true)) => Ok(()),
            Ok(Value::Bool(false)) => Err("the expression is false".into()),
            Ok(_) => Err("the expression gives something other than true or false".into()),
            Err(cause) => Err(cause.into()),
        };
        self.judged(verdict, behind)
    }
}

fn presence(op: Op, path: &Path, root: Option<&Value>, actual: Option<&Value>) -> Result<(), Mismatch> {
    let present = actual.is_some_and(|actual| path.is_singular() || actual.get(0).is_some());
    match (op, present) {
        (Op::Absent, true) => Err("the value is there".into()),
        (Op::Absent, false) if !root.is_some_and(|root| path.parent_exists(root)) => {
            Err("what should hold it is missing too, so its absence shows nothing".into())
        }
        (Op::Exists, false) => Err("the value is missing".into()),
        _ => Ok(()),
    }
}

/// Whether a response is the refusal that the plan names.
pub(crate) fn refusal_met(refusal: &Refusal, status: u16, body: &str, scope: &dyn Scope) -> Result<(), Mismatch> {
    if !refusal.status.matches(status) {
        return Err(format!("it was refused with status {status}").into());
    }
    let Some(message) = &refusal.message else { return Ok(()) };
    let message = message.resolve(scope)?;
    let message =
        message.as_str().filter(|text| !text.is_empty()).ok_or("the expected message is empty or not text")?;
    // In JSON only the values count, unescaped: a key such as "error" is in every refusal.
    let found = serde_json::from_str(body).map_or_else(|_| body.contains(message), |body| says(&body, message));
    if found { Ok(()) } else { Err("the refusal gives another reason".into()) }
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
