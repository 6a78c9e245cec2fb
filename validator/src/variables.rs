use std::collections::{BTreeMap, BTreeSet};

use std::sync::{Arc, PoisonError, RwLock};

use serde_json::{Map, Value};
use skillflow_registry::{Masker, is_secret_name, may_be_ordinary, plain};

/// What the name of a secret that a tester typed starts with.
pub const TYPED_SECRET: &str = "typed_secret_";

/// What `$vars` holds before a plan adds its own.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    /// The project's variables and secrets.
    pub values: Map<String, Value>,
    /// Which of them are secrets.
    pub secrets: BTreeSet<String>,
    /// The variables whose environment variables are not set here. A worker may have them, or no plan may need them.
    pub absent: BTreeSet<String>,
    /// Text from the command line. It wins over the project and the plan.
    pub overrides: BTreeMap<String, String>,
    /// Secrets that are no variables: the credentials of services.
    pub credentials: Masker,
    /// The secrets that testers have typed, which saved plans read as variables. Saving a plan can add one at any time.
    pub typed: Arc<RwLock<Map<String, Value>>>,
}

impl Variables {
    pub fn is_secret(&self, name: &str) -> bool {
        self.secrets.contains(name) || name.starts_with(TYPED_SECRET) || is_secret_name(name)
    }

    /// The values with the overrides applied.
    pub fn resolved(&self) -> Map<String, Value> {
        let mut values = self.values.clone();
        let typed = self.typed.read().unwrap_or_else(PoisonError::into_inner);
        values.extend(
            typed
                .iter()
                .filter(|(name, _)| !self.values.contains_key(*name))
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        values
            .extend(self.overrides.iter().map(|(name, text)| (name.clone(), typed_like(text, self.values.get(name)))));
        values
    }

    /// Knows every secret of the project.
    pub fn masker(&self) -> Masker {
        let mut masker = self.credentials.clone();
        for (name, value) in self.values.iter().chain(&self.resolved()) {
            if self.is_secret(name) {
                masker.add_field(name);
            }
            // A test of a wrong password must not hide the word "wrong" in every other test. A plan that reads it masks it.
            if name.starts_with(TYPED_SECRET) && may_be_ordinary(&plain(value)) {
                continue;
            }
            // A number under a name such as `tokens` is only a secret if it is declared as one.
            if value.is_string() && self.is_secret(name) || value.is_number() && self.secrets.contains(name) {
                masker.add_value(&plain(value));
            }
            masker.learn_field(name, value);
        }
        masker
    }
}

/// Text stays text, so "008727100" keeps its zeros, unless it replaces a value of another type.
pub(crate) fn typed_like(text: &str, replaced: Option<&Value>) -> Value {
    let parsed = replaced.filter(|replaced| !replaced.is_string()).and_then(|_| serde_json::from_str(text).ok());
    parsed.unwrap_or_else(|| text.into())
}
