//! Every expected value comes from the request, a variable or an earlier step, and no check is looser than its words.

use serde_json::{Value, json};
use skillflow_plan::{Assert, Of, Op, Source, SourceKind};
use skillflow_registry::page::WEB_READ;
use skillflow_registry::{JsonType, Shape, plain};

use super::items::{Item, Part};
use super::mentions::holds;
use super::{Grounding, as_number, is_same};
use crate::model::Fault;
use crate::values::{TOKEN, expression_literals, literals};

/// `approx` may absorb rounding, and no more, unless the request says so.
const ROUNDING: f64 = 0.005;

impl Grounding<'_, '_> {
    pub(super) fn unfounded_expectations(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for item in self.new_items() {
            for value in
                self.expected_values(item).iter().filter(|value| self.origin_of_expected(item, value).is_none())
            {
                let remedy = match item.part {
                    Part::Refusal(_) => {
                        "expect the status that the request gives, or \"4xx\" if it gives none, or state the conversion."
                    }
                    _ => {
                        "expect the value that the quoted words give, or a reference to an earlier output, or state the conversion."
                    }
                };
                faults.push(self.fault(
                    item,
                    format!("The plan expects {value}, which these words do not say."),
                    remedy,
                ));
            }
        }
        faults
    }

    pub(super) fn expected_values(&self, item: &Item) -> Vec<Value> {
        let of = |value: Value| literals(&value, self.plan, item.step);
        match &item.part {
            Part::Check(check) if check.is_of_success() => Vec::new(),
            // A pattern, a schema and the name of a type are the model's words by nature. Each needs a reason, as a loose check.
            Part::Check(check) if matches!(check.op, Some(Op::Matches | Op::Type | Op::Schema)) => Vec::new(),
            Part::Check(check) => {
                let tolerance = check.tolerance.filter(|tolerance| *tolerance > ROUNDING);
                let mut values =
                    of(json!([check.expected, tolerance, check.expr.as_ref().map(|text| json!({"$expr": text}))]));
                values.extend(
                    check.field.iter().filter(|field| field.contains('?')).flat_map(|field| expression_literals(field)),
                );
                values
            }
            Part::Refusal(refusal) => of(refusal.clone()).into_iter().filter(|value| value != "4xx").collect(),
            // The text that a read looks for on a page is what its assert expects to be shown.
            Part::Step(step) if item.spec.is_some_and(|spec| spec.name == WEB_READ) => of(json!(step.input("text"))),
            _ => Vec::new(),
        }
    }

    /// `None` where nothing bears the value out.
    pub(super) fn origin_of_expected(&self, item: &Item, value: &Value) -> Option<Source> {
        let follows = |reason: &str| Some(self.source(item, SourceKind::ContextBased, reason));
        if let Some(source) = self.said_by(item, value) {
            return Some(source);
        } else if value.is_boolean() || *value == "" {
            return Some(self.source(item, SourceKind::Extracted, "the model's reading of these words"));
        }
        // The rest holds only where the quote does not name another value.
        if self.has_rival(item, value) {
            return None;
        }
        let sent = || {
            self.items
                .iter()
                .filter(|other| !other.is_check() && other.pointer != item.pointer)
                .flat_map(|other| &other.values)
        };
        let is_sent =
            |sent: &Value| is_same(sent, value) || sent.as_str().is_some_and(|sent| holds(sent, &plain(value)));
        let is_a_count = |number: f64| {
            number == 0.0 || number == 1.0 || self.items.iter().any(|other| self.counts(other).contains(&number))
        };
        let is_declared =
            self.items.iter().filter_map(|other| other.spec?.success.as_ref()).any(|own| own.expected == *value);
        match (&item.part, value) {
            (Part::Refusal(_), Value::Number(_)) => None,
            (Part::Check(check), _) if check.of == Some(Of::Status) => None,
            _ if sent().any(is_sent) => follows("an earlier step sent it"),
            _ if self.earlier_values.iter().any(|own| is_same(own, value)) => follows("the plan had it before"),
            _ if is_declared => follows("the success that the skill declares"),
            _ if self.said_anywhere(value) => follows("the request says it elsewhere"),
            (_, Value::Number(number)) if number.as_f64().is_some_and(is_a_count) => {
                follows("it follows from the steps")
            }
            (_, Value::String(name)) if self.is_an_identity(name) => follows("it is the name of an identity"),
            (_, Value::String(text)) if self.is_on_a_page(text) => {
                Some(self.source(item, SourceKind::ScreenshotBased, "the captured page has it"))
            }
            _ => None,
        }
    }

    /// The value's source, if the item's own words say it or a conversion is stated for it.
    pub(super) fn said_by(&self, item: &Item, value: &Value) -> Option<Source> {
        let as_text = if value.is_number() { None } else { self.request.says(&plain(value), &item.quotes) };
        let as_number = || {
            self.request
                .numbers(&item.quotes)
                .find(|(_, number)| as_number(value).is_some_and(|own| own.abs() == number.abs()))
        };
        let said = |span, reason: String| Source {
            source: SourceKind::Extracted,
            quote: Some(self.words(span).to_owned()),
            reason,
        };
        if let Some(span) = as_text.as_ref().or_else(|| Some(as_number()?.0)) {
            return Some(said(span, "the request says it".into()));
        }
        let (span, conversion) = self.conversion_to(value)?;
        Some(said(span, format!("the model converts it: {}", conversion.why)))
    }

    fn said_anywhere(&self, value: &Value) -> bool {
        let whole = self.request.whole();
        match value.as_f64() {
            Some(own) => self.request.numbers(&whole).any(|(_, number)| number == own),
            None => self.request.says(&plain(value), &whole).is_some(),
        }
    }

    /// Whether the item's words name a value of the same sort, which no item with those words uses.
    fn has_rival(&self, item: &Item, value: &Value) -> bool {
        let is_free = |span: &_, rival: &Value| {
            !self.is_converted(span)
                && !self.covering(span).any(|other| {
                    other.values.iter().any(|own| is_same(own, rival))
                        || as_number(rival).is_some_and(|n| self.counts(other).contains(&n))
                })
        };
        if value.is_number() {
            // "One" and 一 are also an article and a pronoun.
            return self
                .request
                .numbers(&item.quotes)
                .any(|(span, number)| number != 1.0 && is_free(span, &number.into()));
        }
        let choices = self.checked_shape(item).map(Shape::choices).unwrap_or_default();
        let mut rivals = choices.iter().map(|choice| choice.value);
        rivals.any(|rival| self.request.says(&plain(rival), &item.quotes).is_some_and(|span| is_free(&span, rival)))
    }

    /// The shape of the field that a check looks at, where its path is plain.
    fn checked_shape<'i>(&self, item: &'i Item) -> Option<Shape<'i>> {
        let Part::Check(check) = &item.part else { return None };
        let mut hops = check.field.as_deref().unwrap_or_default().split(['.', '[']).filter(|hop| !hop.is_empty());
        hops.try_fold(
            item.spec?.output(),
            |shape, hop| if hop.ends_with(']') { shape.item() } else { shape.member(hop) },
        )
    }

    pub(super) fn loose_checks(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for item in self.new_items() {
            let looseness = match &item.part {
                Part::Check(check) if check.optional => Some("may be skipped".into()),
                Part::Check(check) => self.looseness(item, check),
                Part::Refusal(refusal) => (refusal["optional"] == true).then(|| "may be skipped".into()),
                Part::Step(step) => step.when.as_ref().map(|_| "may be skipped".into()),
                Part::Matrix => None,
            };
            if let Some(looseness) = looseness
                && item.why.is_none()
            {
                let remedy = "make it exact, or give it a `why` that says which words allow that.";
                faults.push(self.fault(
                    item,
                    format!("The plan's check {looseness}, which may be weaker than these words."),
                    remedy,
                ));
            }
        }
        faults
    }

    fn looseness(&self, item: &Item, check: &Assert) -> Option<String> {
        if let Some(source) = &check.expr {
            let operators = TOKEN.replace_all(source, "");
            return ["<", ">", "!=", "||"]
                .iter()
                .find(|sign| operators.contains(**sign))
                .map(|sign| format!("uses `{sign}`"));
        }
        let is_text = || self.checked_shape(item).is_some_and(|shape| !shape.may_be(JsonType::Array));
        let is_exact = match check.op.unwrap_or_default() {
            Op::Eq | Op::Approx | Op::Length | Op::Absent | Op::NotContains => true,
            Op::Contains => check.field.as_deref().is_some_and(|field| field.contains("[*]")) || !is_text(),
            _ => check.is_of_success(),
        };
        (!is_exact).then(|| format!("uses `{}`", check.op.unwrap_or_default().name()))
    }
}
