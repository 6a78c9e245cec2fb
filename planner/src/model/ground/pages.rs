//! A browser step names only controls that a captured page has, or that the test itself brings about.

use serde_json::Value;
use skillflow_plan::Step;
use skillflow_registry::page::{Control, Locator, WEB_ACTION, WEB_READ};
use skillflow_registry::plain;

use super::items::{Item, Part};
use super::{Grounding, is_same};
use crate::model::Fault;

impl Grounding<'_, '_> {
    fn controls(&self) -> impl Iterator<Item = &Control> {
        self.ground.planner.pages.iter().flat_map(|page| &page.controls).chain(self.ground.seen_controls)
    }

    /// Whether a captured page has this text: as its path, or as a control's name, place or option.
    pub(super) fn is_on_a_page(&self, text: &str) -> bool {
        let is_of = |control: &Control| {
            [&control.name, &control.within, &control.link].into_iter().chain(&control.options).any(|own| own == text)
        };
        self.ground.planner.pages.iter().any(|page| page.is_at(text)) || self.controls().any(is_of)
    }

    pub(super) fn invented_controls(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (item, step) in self.new_items().filter_map(|item| Some((item, item.as_step()?))) {
            let Some(skill) = item.spec.filter(|spec| spec.abilities.drives_pages).map(|spec| spec.name.as_str())
            else {
                continue;
            };
            let text = |name: &str| step.input(name).map(plain).unwrap_or_default();
            let locator = Locator { role: text("role"), name: text("name") + &text("label"), ..Locator::default() };
            if ![WEB_ACTION, WEB_READ].contains(&skill) || locator.name.is_empty() || locator.name.contains('$') {
                continue;
            }
            let name = Value::from(locator.name.as_str());
            let is_made_here = self.items.iter().any(|other| {
                other.is_write() && other.pointer != item.pointer && other.values.iter().any(|own| is_same(own, &name))
            });
            // A control that the request names may be new, and the step fails if it is not there. A check that it is
            // not there would pass, whatever it is called.
            let is_said = self.request.says(&locator.name, &self.request.whole()).is_some();
            let would_fail = skill == WEB_READ && !self.expects_absence(step) || self.ground.planner.pages.is_empty();
            if !(self.controls().any(|control| locator.fits(control)) || is_made_here || is_said && would_fail) {
                let remedy = "name a control of the listed pages, look for a `text` of the request, or ask.";
                faults.push(self.fault(item, format!("No captured page has the {locator}."), remedy));
            }
        }
        faults
    }

    fn expects_absence(&self, step: &Step) -> bool {
        let is_absence = |item: &Item| match &item.part {
            Part::Check(check) => check.expected.as_ref().is_some_and(|expected| *expected == false || *expected == 0),
            _ => false,
        };
        self.items.iter().any(|item| item.step.is_some_and(|own| std::ptr::eq(own, step)) && is_absence(item))
    }
}
