//! What is stored about a run and its plans when the run starts.

use serde::Serialize;
use serde_json::Value;

#[derive(Default)]
pub(crate) struct NewRun {
    pub title: String,
    pub environment: Option<String>,
    pub by: String,
    pub started_at: String,
    pub graph: Vec<Value>,
    /// The plans of the run, in the order of their cases.
    pub plans: Vec<NewResult>,
}

/// A plan that a run is about to take. The table `results` says what the fields mean.
#[derive(Serialize)]
pub(crate) struct NewResult {
    pub name: String,
    pub file: Option<String>,
    pub plan: String,
    pub version: String,
    pub cases: usize,
}
