//! What the project tells a planner: its words, its limits, its identities and its saved plans.

use std::path::PathBuf;

use skillflow_plan::Plan;

use crate::{Project, ProjectError, files};

impl Project {
    /// Each list holds words that mean what the first of them means.
    pub fn aliases(&self) -> Vec<Vec<String>> {
        let aliases = self.config.settings.aliases.iter();
        aliases.map(|(word, others)| [std::slice::from_ref(word), others].concat()).collect()
    }

    /// A plan of less confidence needs review.
    pub fn min_confidence(&self) -> Result<f64, ProjectError> {
        Some(self.config.settings.planner.min_confidence)
            .filter(|limit| (0.0..=1.0).contains(limit))
            .ok_or_else(|| self.config.mistake("`planner.min_confidence` is a number from 0 to 1"))
    }

    /// The identity that a step with no `as` calls the service as.
    pub fn default_identity(&self, service: &str) -> Option<&str> {
        self.services.get(service)?.default_identity.as_deref()
    }

    /// The readable plans and sub-plans under `plans/` that are not pending review.
    pub fn approved_plans(&self) -> Vec<(PathBuf, Plan)> {
        let paths = files::select(&[self.plans_folder()]).unwrap_or_default();
        let read = |path: files::PlanPath| {
            let plan = files::read_plan(&path.given).ok()?;
            (!plan.is_pending()).then_some((path.given, plan))
        };
        paths.into_iter().filter_map(read).collect()
    }
}
