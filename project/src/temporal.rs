//! The `[temporal]` table.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::settings::Time;
use crate::{Project, ProjectError};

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
    pub fn temporal_settings(&self) -> Result<TemporalSettings, ProjectError> {
        let table = self.config.temporal.as_ref();
        table.map_or_else(|| Ok(TemporalSettings::default()), |table| self.config.parse(table, "temporal"))
    }
}
