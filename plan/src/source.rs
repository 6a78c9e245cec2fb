//! Where each choice, value and expectation of a plan came from. Sources are only for readers, and never change a run.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The sources of a step or an assert. The key says what each explains: `skill`, `as`, `inputs.NAME`, `expect_error`, `until` or `expected`.
pub type Sources = BTreeMap<String, Source>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub source: SourceKind,
    /// The words of the sentence that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(default)]
    pub reason: String,
}

/// The kinds are ordered from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// Nothing gives it.
    Unknown,
    /// It is made up, such as a name for something new.
    CommonSense,
    /// It follows from other steps.
    ContextBased,
    /// A captured page has it.
    ScreenshotBased,
    /// The sentence or an answer says it.
    Extracted,
}
