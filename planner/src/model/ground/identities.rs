//! A step acts as an identity only where the request says so, and an identity that the request names takes part.

use skillflow_registry::plain;

use skillflow_validator::Identities;

use super::Grounding;
use super::items::Item;
use super::mentions::holds;
use super::request::{find_all, overlap};
use crate::model::Fault;
use crate::values::names_read;

impl Grounding<'_, '_> {
    pub(super) fn is_an_identity(&self, name: &str) -> bool {
        self.ground.planner.validator.identities.values().flat_map(Identities::keys).any(|own| own == name)
    }

    pub(super) fn wrong_identities(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for item in self.new_items().filter(|item| item.as_step().is_some() && !item.is_clean_up()) {
            let Some(name) =
                self.actor(item).filter(|name| self.is_an_identity(name) && Some(*name) != self.default_actor(item))
            else {
                continue;
            };
            let acted_before = self
                .ground
                .earlier
                .is_some_and(|plan| plan.all_steps().any(|step| step.identity.as_deref() == Some(name)));
            if find_all(self.request.text, name).is_empty()
                && self.conversion_to(&name.into()).is_none()
                && !acted_before
            {
                let remedy = "act as the person whom the request means, or state in `conversions` which words mean this identity.";
                faults.push(self.fault(
                    item,
                    format!("The plan acts as {name}, whom the request does not name."),
                    remedy,
                ));
            }
        }
        for name in self.ground.planner.validator.identities.values().flat_map(Identities::keys) {
            for span in find_all(self.request.text, name) {
                let is_exempt =
                    self.request.exempt.iter().chain(&self.remarks).chain(&self.removed).any(|own| overlap(own, &span));
                let mut covering = self.covering(&span).peekable();
                if covering.peek().is_some()
                    && !is_exempt
                    && !self.is_converted(&span)
                    && !covering.any(|item| self.involves(item, name))
                {
                    let words = self
                        .covering(&span)
                        .flat_map(|item| &item.quotes)
                        .find(|quote| overlap(quote, &span))
                        .unwrap_or(&span);
                    let remedy = "Give the step its `as`, or the name as a value. Words that only say what is not done go into `remarks`.";
                    faults.push(self.fault_at(
                        words,
                        format!("The request names {name} here, but the plan does this without {name}."),
                        remedy,
                    ));
                }
            }
        }
        faults
    }

    fn actor<'i>(&'i self, item: &'i Item) -> Option<&'i str> {
        item.step?.identity.as_deref().or_else(|| self.default_actor(item))
    }

    fn default_actor(&self, item: &Item) -> Option<&str> {
        self.ground.planner.project.default_identity(item.spec?.service.as_deref()?)
    }

    /// Whether the item acts as the identity, has its name as a value, or reads the output of a step that does.
    fn involves(&self, item: &Item, name: &str) -> bool {
        let directly = |item: &Item| {
            let in_a_value = item.values.iter().any(|value| holds(&plain(value), name));
            let by_the_matrix = self.actor(item).is_some_and(|actor| actor.starts_with("$matrix"));
            // A browser step says who is not logged in by an input.
            let as_an_input = item.step.is_some_and(|step| step.input(name).is_some());
            self.actor(item) == Some(name) || in_a_value || by_the_matrix || as_an_input
        };
        let read = names_read(&item.content(self.plan));
        let is_read = |other: &&Item| other.as_step().is_some_and(|step| read.iter().any(|name| step.gives(name)));
        let is_inside = |other: &&Item| other.pointer.starts_with(&format!("{}/", item.pointer));
        directly(item) || self.items.iter().filter(|other| is_read(other) || is_inside(other)).any(directly)
    }
}
