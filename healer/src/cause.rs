//! What healing finds.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skillflow_registry::Adapter;

use crate::FileChange;

#[derive(Default, Serialize)]
pub struct Healing {
    pub causes: Vec<Cause>,
    /// What the fixes change.
    pub files: Vec<FileChange>,
    /// The adapters that the plans pass without.
    pub unneeded: Vec<String>,
    /// Whether the plans were run, and not only replayed against their recordings.
    #[serde(rename = "live")]
    pub is_live: bool,
}

#[derive(Clone, Serialize)]
pub struct Cause {
    /// The same whenever it comes up again.
    pub id: String,
    pub kind: Kind,
    pub state: State,
    pub summary: String,
    pub cases: Vec<String>,
    pub evidence: Vec<String>,
    pub fix: Option<Fix>,
    /// What a person may answer.
    pub choices: Vec<String>,
    /// Where the skill is written.
    pub source: Option<String>,
    /// The fixes that did not hold.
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
    /// With its fix, plans pass live.
    Verified,
    /// Its fix holds against the recordings, and was not tried live.
    VerifiedOffline,
    /// Its fix works, and the plans then stop at drift that is handed over.
    VerifiedInPart,
    /// No plan passes with its fix, so it is not written.
    HeldBack,
    Question,
    HandedOver,
}

#[derive(Clone, Serialize)]
pub struct Fix {
    pub description: String,
    /// `None` where it renames something in plans, or removes an adapter.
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
