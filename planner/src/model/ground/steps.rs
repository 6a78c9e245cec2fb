//! A step does not contradict its words, and nothing is written that nobody asked for.

use serde_json::Value;
use skillflow_registry::{Lookup, SkillSpec, plain};

use super::items::{Item, Part};
use super::{Grounding, is_same};
use crate::model::Fault;
use crate::values::literals;

impl Grounding<'_, '_> {
    /// An input or a skill differs from one that its words name, as `normal` does for "a vip product".
    pub(super) fn contradicted_inputs(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (item, spec) in
            self.new_items().filter(|item| item.as_step().is_some()).filter_map(|item| Some((item, item.spec?)))
        {
            for (name, written) in item.step.iter().flat_map(|step| step.inputs()) {
                let choices: Vec<_> = spec
                    .input(name)
                    .iter()
                    .flat_map(|input| input.shape.choices())
                    .map(|choice| choice.value)
                    .collect();
                let values = literals(written, self.plan, item.step);
                for value in values.iter().filter(|value| self.said_by(item, value).is_none()) {
                    if let Some(rival) = self.unused_rival(item, value, &choices) {
                        let remedy = "use the value that the words give, or state the conversion.";
                        faults.push(self.fault(
                            item,
                            format!("The plan sets `{name}` to {value}, where the request says \"{rival}\"."),
                            remedy,
                        ));
                    }
                }
            }
            if let Some(other) = self.named_sibling(item, spec) {
                let problem = format!("The plan calls `{}`, where these words name `{}`.", spec.name, other.name);
                faults.push(self.fault(
                    item,
                    problem,
                    "call the skill that the words name, or quote only this step's own words.",
                ));
            }
        }
        faults
    }

    /// A number in words, or another of the input's choices, that the item's words say and that nothing uses.
    fn unused_rival(&self, item: &Item, value: &Value, choices: &[&Value]) -> Option<&str> {
        let numbers = self.request.numbers(&item.quotes).filter(|(_, number)| value.is_number() && *number != 1.0);
        let numbers = numbers.map(|(span, number)| (span.clone(), Value::from(number)));
        let choices = choices
            .iter()
            .filter_map(|choice| Some((self.request.says(&plain(choice), &item.quotes)?, (*choice).clone())));
        let is_unused = |(span, rival): &(_, Value)| {
            let uses = |other: &Item| {
                other.values.iter().any(|own| is_same(own, rival))
                    || rival.as_f64().is_some_and(|n| self.counts(other).contains(&n))
            };
            !self.is_converted(span)
                && !self.covering(span).any(uses)
                && !self.earlier_values.iter().any(|own| is_same(own, rival))
        };
        numbers.chain(choices).find(is_unused).map(|(span, _)| self.words(&span))
    }

    /// Another skill of the same group, if the words name it and do not name this one.
    fn named_sibling<'s>(&'s self, item: &Item, spec: &'s SkillSpec) -> Option<&'s SkillSpec> {
        let is_named = |own: &SkillSpec, other: &SkillSpec| {
            let particular = own.name.split('_').filter(|word| !other.name.split('_').any(|shared| shared == *word));
            particular
                .chain(own.phrases.iter().map(String::as_str))
                .any(|word| self.request.says(word, &item.quotes).is_some())
        };
        let is_called =
            |other: &SkillSpec| self.items.iter().any(|item| item.spec.is_some_and(|own| std::ptr::eq(own, other)));
        let mut siblings = self
            .ground
            .planner
            .validator
            .catalogue
            .specs()
            .filter(|other| other.group.is_some() && other.group == spec.group);
        // A follow-up may name only the skill that it replaces.
        siblings.find(|other| {
            self.ground.earlier.is_none() && !is_called(other) && is_named(other, spec) && !is_named(spec, other)
        })
    }

    pub(super) fn doubtful_writes(&self) -> Vec<Fault> {
        let writes: Vec<_> = self.new_items().filter(|item| item.is_write()).collect();
        let call = |item: &Item| {
            item.step.map(|step| {
                serde_json::json!([
                    step.skill,
                    step.inputs,
                    step.identity,
                    step.headers,
                    step.raw_body,
                    step.expect_error.is_some()
                ])
            })
        };
        let mut faults = Vec::new();
        for (at, item) in writes.iter().enumerate() {
            let skill = item.spec.map_or("", |spec| &spec.name);
            let is_a_copy = |earlier: &&Item| {
                call(earlier) == call(item) && earlier.quotes == item.quotes && !item.quotes.is_empty()
            };
            let says_how_often = self
                .request
                .numbers(&item.quotes)
                .any(|(_, number)| number > 1.0 && self.counts(item).contains(&number));
            if writes[..at].iter().any(is_a_copy) && !says_how_often && item.why.is_none() {
                let remedy = "remove the copy, or use `repeat` if the request asks for it several times.";
                faults.push(self.fault(item, format!("The plan calls `{skill}` twice for the same words."), remedy));
            } else if item.quotes.is_empty() && self.deletes_wholesale(item) {
                let remedy = "delete only what the plan made, one thing at a time.";
                faults.push(self.fault(
                    item,
                    format!("The plan adds `{skill}`, which deletes more than the test made."),
                    remedy,
                ));
            }
        }
        faults
    }

    fn deletes_wholesale(&self, item: &Item) -> bool {
        let skill = item.step.and_then(|step| step.skill.as_deref()).unwrap_or_default();
        let Lookup::Found(skill) = self.ground.planner.validator.catalogue.find(skill) else { return false };
        skill.operation().is_some_and(|operation| operation.starts_with("DELETE ") && operation.ends_with('s'))
            && item.step.is_some_and(|step| step.inputs().next().is_none())
    }

    /// "Every payment method" means all the skills of the group, and "each type" all the values of the enum.
    pub(super) fn partial_matrix(&self) -> Vec<Fault> {
        let Some(item) = self.new_items().find(|item| matches!(item.part, Part::Matrix) && item.why.is_none()) else {
            return Vec::new();
        };
        let catalogue = &self.ground.planner.validator.catalogue;
        let mut faults = Vec::new();
        for (axis, values) in
            self.plan.matrix.iter().filter_map(|(axis, values)| Some((format!("$matrix.{axis}"), values.as_array()?)))
        {
            let group = values.first().and_then(|name| catalogue.spec(name.as_str()?)?.group.as_ref());
            let siblings = catalogue.specs().filter(|spec| group.is_some() && spec.group.as_ref() == group);
            let mut all: Vec<Value> = siblings.map(|spec| catalogue.canonical_name(spec).into()).collect();
            for (step, spec) in self.items.iter().filter_map(|item| item.as_step().zip(item.spec)) {
                let inputs =
                    step.inputs().filter(|(_, value)| **value == axis).filter_map(|(name, _)| spec.input(name));
                all.extend(inputs.flat_map(|input| input.shape.choices()).map(|choice| choice.value.clone()));
            }
            let is_said = |value: &Value| self.said_by(item, value).is_some();
            let missing: Vec<_> = all.iter().filter(|one| !values.contains(one) && !is_said(one)).map(plain).collect();
            if !missing.is_empty() && !values.iter().all(is_said) {
                let remedy = "add what is missing, or give the matrix a `why` that says which words leave it out.";
                faults.push(self.fault(item, format!("The plan's matrix leaves out {}.", missing.join(", ")), remedy));
            }
        }
        faults
    }
}
