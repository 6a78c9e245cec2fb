//! The `[temporal]` table.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::Time;
use crate::{Project, ProjectError, Suite};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TemporalSettings {
    pub namespace: Option<String>,
    pub task_queue: Option<String>,
    pub api_key: Option<String>,
    /// Unless it is set, on with an API key, a certificate or an https:// address.
    pub tls: Option<bool>,
    pub ca_cert: Option<PathBuf>,
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
    /// The name in the server's certificate, where it is not that of the address.
    pub server_name: Option<String>,
    /// How long `run` goes on while no worker answers.
    wait: Option<Time>,
}

impl TemporalSettings {
    pub fn wait(&self) -> Option<Duration> {
        self.wait.map(|time| time.0)
    }
}

impl Project {
    /// A warning for a project that uses Temporal, if some of these cases cannot move from one worker to another.
    pub fn temporal_warning(&self, suite: &Suite) -> Option<String> {
        self.config.temporal.as_ref()?;
        let mut tied =
            suite.valid_plans().filter(|plan| plan.steps.iter().any(|step| step.skill.spec().abilities.keeps_state));
        let first = skillflow_runner::CaseId::of(&*tied.next()?, 0).name;
        let others = match tied.count() {
            0 => String::new(),
            count => format!(" (and {count} more)"),
        };
        Some(format!(
            "Temporal cannot move an open stream or page between workers, so the case `{first}`{others} stays on one worker, and fails if that worker is lost"
        ))
    }

    pub fn temporal_settings(&self) -> Result<TemporalSettings, ProjectError> {
        let table = self.config.temporal.as_ref();
        table.map_or_else(|| Ok(TemporalSettings::default()), |table| self.config.parse(table, "temporal"))
    }
}
