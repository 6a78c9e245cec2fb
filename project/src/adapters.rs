//! `skillflow.adapters.json`, beside the configuration.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use skillflow_registry::{Adapter, Service};

use crate::config::{Config, typed};
use crate::{Project, ProjectError};

const FILE_NAME: &str = "skillflow.adapters.json";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    adapters: Vec<Adapter>,
}

/// Reads the adapters of every environment.
fn load(config: &Config) -> Result<Vec<Adapter>, ProjectError> {
    let path = config.path.with_file_name(FILE_NAME);
    if !fs::exists(&path).unwrap_or(true) {
        return Ok(Vec::new());
    }
    let (written, mistake) = (crate::read_json(&path)?, |message| ProjectError::Config { path: path.clone(), message });
    if written["version"] != VERSION {
        return Err(mistake(format!("this skillflow reads `\"version\": {VERSION}`; set that, or upgrade skillflow")));
    }
    let File { adapters, .. } = typed(&written, "").map_err(mistake)?;
    let fault = |adapter: &Adapter| {
        let unknown = adapter.envs.iter().find(|env| !config.environments.contains(env));
        unknown.map(|env| format!("the configuration has no [env.{env}]")).or(adapter.mistake().map(str::to_owned))
    };
    match (1..).zip(&adapters).find_map(|(number, adapter)| Some((number, fault(adapter)?))) {
        Some((number, cause)) => {
            Err(ProjectError::Read { path, cause: io::Error::other(format!("adapter {number}: {cause}")) })
        }
        None => Ok(adapters),
    }
}

impl Project {
    pub fn adapters_file(&self) -> PathBuf {
        self.config.path.with_file_name(FILE_NAME)
    }

    /// The adapters that name a service which the project does not have.
    pub fn stray_adapters(&self) -> Result<Vec<Adapter>, ProjectError> {
        Ok(load(&self.config)?
            .into_iter()
            .filter(|own| own.envs.is_empty() && !self.services.contains_key(&own.service))
            .collect())
    }

    /// What that file holds with `more`, and without `fewer`.
    pub fn adapters_text(&self, more: &[Adapter], fewer: &[Adapter]) -> Result<String, ProjectError> {
        let mut adapters = load(&self.config)?;
        adapters.retain(|own| !fewer.contains(own));
        adapters.extend_from_slice(more);
        Ok(format!("{:#}\n", serde_json::json!(File { version: VERSION, adapters })))
    }

    /// The project's services, with the adapters that the file has now.
    pub(crate) fn adapted_services(&self) -> Result<HashMap<String, Service>, ProjectError> {
        let mut services = self.services.clone();
        let applies = |adapter: &Adapter| {
            adapter.envs.is_empty() || self.config.env.as_ref().is_some_and(|env| adapter.envs.contains(env))
        };
        let history = std::cell::LazyCell::new(|| self.history());
        for adapter in load(&self.config)?.into_iter().filter(applies) {
            let adapter = Adapter { is_outdated: history.has_outdated(&adapter), ..adapter };
            services.get_mut(&adapter.service).into_iter().for_each(|service| service.adapters.push(adapter.clone()));
        }
        Ok(services)
    }
}
