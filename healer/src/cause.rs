//! The result of a healing: the causes of the failures, and their fixes.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skillflow_registry::Adapter;

use crate::FileChange;

#[derive(Default, Serialize)]
pub struct Healing {
    pub causes: Vec<Cause>,
    /// The files that the fixes change.
    pub files: Vec<FileChange>,
    /// The adapters that the plans pass without.
    pub unneeded: Vec<String>,
    /// Whether the plans were run, and not only replayed against their recordings.
    #[serde(rename = "live")]
    pub is_live: bool,
}

#[derive(Clone, Serialize)]
pub struct Cause {
    /// A short hash, which is the same each time that this cause comes up.
    pub id: String,
    pub kind: Kind,
    pub state: State,
    pub summary: String,
    pub cases: Vec<String>,
    pub evidence: Vec<String>,
    pub fix: Option<Fix>,
    /// The answers that a person can choose from.
    pub choices: Vec<String>,
    /// Where the skill is written.
    pub source: Option<String>,
    /// The fixes that were tried and did not work.
    pub rounds: Vec<Round>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Environment,
    Drift,
    Bug,
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Plans pass against the live service with the fix.
    Verified,
    /// The fix works on the recordings, and was not tried live.
    VerifiedOffline,
    /// The fix works, but the plans then stop at other drift that a person must fix.
    VerifiedInPart,
    /// No plan passes with the fix, so it is not written.
    HeldBack,
    Question,
    HandedOver,
}

#[derive(Clone, Serialize)]
pub struct Fix {
    pub description: String,
    /// `None` if the fix renames something in plans, or removes an adapter.
    pub adapter: Option<Adapter>,
    pub confidence: f64,
    /// `rule`, `answer`, or a model's name.
    pub by: String,
}

#[derive(Clone, Serialize)]
pub struct Round {
    pub tried: String,
    pub result: String,
}

impl State {
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Verified | Self::VerifiedOffline | Self::VerifiedInPart)
    }
}

impl Cause {
    pub(crate) fn new(fingerprint: &str, kind: Kind, summary: String) -> Self {
        let (id, state) = (hex::encode(&Sha256::digest(fingerprint)[..4]), State::HandedOver);
        let (cases, evidence, fix, choices, source, rounds) = Default::default();
        Self { id, kind, state, summary, cases, evidence, fix, choices, source, rounds }
    }
}
