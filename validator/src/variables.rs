use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use skillflow_registry::{Masker, is_secret_name};

/// What `$vars` holds before a plan adds its own.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// The project's variables and secrets.
    pub values: Map<String, Value>,
    /// Which of them are secrets.
    pub secrets: BTreeSet<String>,
    /// The secrets whose values only the workers have.
    pub absent: BTreeSet<String>,
    /// Text from the command line. It wins over the project and the plan.
    pub overrides: BTreeMap<String, String>,
    /// Secrets that are no variables: the credentials of services.
    pub credentials: Masker,
}

impl Variables {
    pub fn is_secret(&self, name: &str) -> bool {
        self.secrets.contains(name) || is_secret_name(name)
    }

    /// The values with the overrides applied.
    pub fn resolved(&self) -> Map<String, Value> {
        let mut values = self.values.clone();
        values
            .extend(self.overrides.iter().map(|(name, text)| (name.clone(), typed_like(text, self.values.get(name)))));
        values
    }

    /// Knows every secret of the project.
    pub fn masker(&self) -> Masker {
        let mut masker = self.credentials.clone();
        self.secrets.iter().for_each(|name| masker.add_field(name));
        masker.learn(&self.values.clone().into());
        masker.learn(&self.resolved().into());
        masker
    }
}

/// Text stays text, so "008727100" keeps its zeros, unless it replaces a value of another type.
pub(crate) fn typed_like(text: &str, replaced: Option<&Value>) -> Value {
    let parsed = replaced.filter(|replaced| !replaced.is_string()).and_then(|_| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| text.into())
}
