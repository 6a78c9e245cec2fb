//! Checks by rule that a model's plan says what the tester's words say. The rules know nothing of grammar: they compare
//! quotes, numbers, texts and names. The plan's sources follow from these checks.

mod changes;
mod coverage;
mod expectations;
mod identities;
mod items;
mod mentions;
mod pages;
mod request;
mod sources;
mod steps;

use serde_json::Value;
use skillflow_plan::Plan;

use self::items::Item;
pub(super) use self::request::{Request, words};
use self::request::{Span, overlap};
use super::Fault;
use super::reply::{Conversion, Written};
use crate::Planner;

/// What a reply is checked against.
#[derive(Clone, Copy)]
pub(super) struct Ground<'g, 'p> {
    pub planner: &'g Planner<'p>,
    pub request: &'g Request<'g>,
    /// The plan that the request changes.
    pub earlier: Option<&'g Plan>,
    /// The controls that trial runs saw, beyond those of the page library.
    pub seen_controls: &'g [skillflow_registry::page::Control],
}

pub(super) struct Grounded {
    /// The plan, with the source of each value filled in.
    pub plan: Plan,
    pub faults: Vec<Fault>,
    /// The pointers of the steps that a follow-up left as they were.
    pub kept: Vec<String>,
}

struct Grounding<'g, 'p> {
    ground: Ground<'g, 'p>,
    request: &'g Request<'g>,
    plan: &'g Plan,
    items: Vec<Item<'g>>,
    conversions: Vec<(Span, &'g Conversion)>,
    /// Where the remarks and the assumptions stand.
    remarks: Vec<Span>,
    /// Where a follow-up asks for a removal.
    removed: Vec<Span>,
    /// The values of the plan before a follow-up.
    earlier_values: Vec<Value>,
}

pub(super) fn ground(ground: Ground, written: &Written) -> Grounded {
    let (request, plan) = (ground.request, &written.plan);
    let items = items::items(plan, &ground.planner.validator.catalogue);
    let (conversions, remarks, removed, earlier_values) = Default::default();
    let mut grounding = Grounding { ground, request, plan, items, conversions, remarks, removed, earlier_values };
    let mut faults = grounding.place_quotes(written);
    faults.extend(grounding.compare_with_earlier());
    let rules = [
        Grounding::unexplained_items,
        Grounding::uncovered_words,
        Grounding::doubtful_remarks,
        Grounding::unused_mentions,
        Grounding::doubtful_conversions,
        Grounding::unfounded_expectations,
        Grounding::loose_checks,
        Grounding::contradicted_inputs,
        Grounding::doubtful_writes,
        Grounding::partial_matrix,
        Grounding::wrong_identities,
        Grounding::invented_controls,
    ];
    faults.extend(rules.iter().flat_map(|rule| rule(&grounding)));
    let kept = grounding.items.iter().filter(|item| item.is_kept).map(|item| item.pointer.clone()).collect();
    Grounded { plan: grounding.with_sources(), faults, kept }
}

impl Grounding<'_, '_> {
    fn words(&self, span: &Span) -> &str {
        &self.request.text[span.clone()]
    }

    /// A fault about the words that an item quotes.
    fn fault(&self, item: &Item, problem: String, remedy: &str) -> Fault {
        let quote = item.quotes.first().map(|span| self.words(span).to_owned());
        Fault { quote, problem, remedy: format!("At {}: {remedy}", item.name()) }
    }

    fn fault_at(&self, span: &Span, problem: String, remedy: &str) -> Fault {
        Fault { quote: Some(self.words(span).to_owned()), problem, remedy: remedy.to_owned() }
    }

    /// The items that the model wrote for this request.
    fn new_items(&self) -> impl Iterator<Item = &Item<'_>> {
        self.items.iter().filter(|item| !item.is_kept)
    }

    fn covering<'s>(&'s self, span: &'s Span) -> impl Iterator<Item = &'s Item<'s>> {
        self.items.iter().filter(move |item| item.covers(span))
    }

    /// The stated conversion that gives this value.
    fn conversion_to(&self, value: &Value) -> Option<&(Span, &Conversion)> {
        self.conversions.iter().find(|(_, conversion)| self.values_of(conversion).iter().any(|own| is_same(own, value)))
    }

    fn values_of(&self, conversion: &Conversion) -> Vec<Value> {
        crate::values::literals(&conversion.value, self.plan, None)
    }

    fn is_converted(&self, span: &Span) -> bool {
        self.conversions.iter().any(|(own, _)| overlap(own, span))
    }
}

/// 2 is 2.0 and "2", and case does not count.
fn is_same(one: &Value, other: &Value) -> bool {
    match (as_number(one), as_number(other)) {
        (Some(one), Some(other)) => one == other,
        _ => skillflow_registry::plain(one).eq_ignore_ascii_case(&skillflow_registry::plain(other)),
    }
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok().filter(|number: &f64| number.is_finite()))
}
