//! What a session has made of a sentence so far.

use std::fmt;

use serde::Serialize;
use skillflow_llm::Usage;
use skillflow_plan::{Line, Plan};

use crate::Question;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planned {
    /// The best draft. With no questions it is valid; with any it is pending review.
    pub plan: Option<Plan>,
    pub questions: Vec<Question>,
    /// The plan in words, in the sentence's language.
    pub read_back: Vec<Line>,
    /// What the tester should know beside the plan, such as words that no step stands for.
    pub remarks: Vec<String>,
    /// The share of what the plan needs that is known.
    pub completeness: f64,
    /// The mean weight of its sources.
    pub confidence: f64,
    pub planned_by: PlannedBy,
    /// The positions, from 0, of the steps that the sentence does not ask for.
    pub added: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Planned {
    pub(crate) fn new(planned_by: PlannedBy) -> Self {
        let (plan, questions, read_back, remarks, completeness, confidence, added, usage) = Default::default();
        Self { plan, questions, read_back, remarks, completeness, confidence, planned_by, added, usage }
    }

    /// The plan, once no question is open.
    pub fn settled(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|_| self.questions.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "reader", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlannedBy {
    BuiltIn,
    Model { name: String },
}

impl fmt::Display for PlannedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("the built-in reader"),
            Self::Model { name } => write!(f, "the model `{name}`"),
        }
    }
}
