//! What the rules conclude about a failure.

use skillflow_registry::{Adapter, Change, route_pattern};

use crate::Kind;

pub(crate) struct Diagnosis {
    /// The kind of cause to report if none of the fixes works.
    pub kind: Kind,
    pub evidence: Vec<String>,
    /// The fixes to try, the likeliest first.
    pub proposals: Vec<Proposal>,
    /// Fixes with too little evidence, which only a person can choose. Each comes with the answer that chooses it.
    pub choices: Vec<(String, Proposal)>,
}

#[derive(Clone)]
pub(crate) struct Proposal {
    pub adapter: Adapter,
    pub confidence: f64,
    /// `rule`, `answer`, or a model's name.
    pub by: String,
    /// Whether only a live run can confirm the fix.
    pub is_a_guess: bool,
    /// Whether the service asked for several things, so that it may give the same refusal after this fix.
    pub is_one_of_several: bool,
}

impl Proposal {
    pub fn new(service: &str, route: &str, change: Change, confidence: f64, reason: impl Into<String>) -> Self {
        let adapter = Adapter { reason: reason.into(), ..Adapter::new(service, &route_pattern(route), change) };
        Self { adapter, confidence, by: "rule".into(), is_a_guess: false, is_one_of_several: false }
    }

    pub fn guessed(self) -> Self {
        Self { is_a_guess: true, ..self }
    }
}

impl Diagnosis {
    pub fn new(kind: Kind, evidence: impl IntoIterator<Item = String>) -> Self {
        Self { kind, evidence: evidence.into_iter().collect(), proposals: Vec::new(), choices: Vec::new() }
    }

    pub fn has_no_fix(&self) -> bool {
        self.proposals.is_empty() && self.choices.is_empty()
    }
}
