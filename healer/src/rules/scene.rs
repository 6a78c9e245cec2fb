//! The evidence that the rules look at.

use skillflow_project::{History, Passed};
use skillflow_registry::page::Page;
use skillflow_registry::{Change, Exchange, Service};
use skillflow_runner::StepReport;
use skillflow_validator::ValidPlan;

use crate::changelog;
use crate::failure::Failure;
use crate::names::last;

/// One failure, with all that is known about its service.
pub(crate) struct Scene<'s> {
    pub plan: &'s ValidPlan,
    pub failure: &'s Failure<'s>,
    pub history: &'s History,
    pub changelog: &'s str,
    pub pages: &'s [Page],
    /// The service of the failing step, with the adapters that it has so far.
    pub service: Option<&'s Service>,
    /// The exchanges that this service accepted, in any case of the run.
    pub accepted: Vec<&'s Exchange>,
}

impl Scene<'_> {
    pub fn is_on_a_page(&self, step: &StepReport) -> bool {
        self.plan.steps[step.id.index].skill.spec().abilities.drives_pages
    }

    /// What passing runs recorded about the exchange's route.
    pub fn passed(&self, exchange: &Exchange) -> Option<&Passed> {
        self.history.of(self.failure.service(), &exchange.route)
    }

    /// Whether an adapter of this service already makes this rename, in a request or on another route.
    pub fn is_renamed_elsewhere(&self, old: &str, new: &str) -> bool {
        self.service.into_iter().flat_map(|service| &service.adapters).any(|adapter| match &adapter.change {
            Change::Body(own) => (last(&own.from), last(&own.to)) == (old, new) && old != new,
            Change::Response(own) => (last(&own.to), last(&own.from)) == (old, new) && old != new,
            _ => false,
        })
    }

    /// The sentences of the changelog that may say what became of this name.
    pub fn logged(&self, name: &str) -> impl Iterator<Item = &str> {
        changelog::about(self.changelog, name)
    }
}
