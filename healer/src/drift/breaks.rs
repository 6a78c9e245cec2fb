//! One breaking change, and the steps that it breaks.

use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub struct Break {
    /// The skill's name in the old document. It is empty, like `route`, for a change to the whole service.
    pub skill: String,
    pub route: String,
    pub change: String,
    pub fix: String,
    pub hits: Vec<Hit>,
    #[serde(skip)]
    pub(super) reach: Reach,
}

#[derive(Serialize)]
pub struct Hit {
    pub file: String,
    /// The JSON Pointer to the step.
    pub pointer: String,
    pub skill: String,
}

/// Which of a skill's steps a change breaks.
pub(super) enum Reach {
    All,
    /// The steps that give this input. If values are listed, only the steps that give one of them.
    Giving(String, Vec<Value>),
    /// The steps that give this input's parent object, but not the input.
    Lacking(String),
    /// The steps whose output is read at this pointer.
    Reading(String),
}

impl Break {
    pub(super) fn new(skill: String, route: String, change: String, fix: String, reach: Reach) -> Self {
        Self { skill, route, change, fix, hits: Vec::new(), reach }
    }
}
