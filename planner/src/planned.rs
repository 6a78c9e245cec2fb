//! What a session has made of a sentence so far.

use std::fmt;

use serde::Serialize;
use skillflow_llm::Usage;
use skillflow_plan::{Language, Line, Plan, ReadBack, Review, SourceKind};

use crate::secrets::Redacted;
use crate::{Planner, Question};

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
    /// Questions that are not asked, but that take an answer which is given in advance, such as one for a made-up name.
    #[serde(skip)]
    pub(crate) optional: Vec<Question>,
}

impl Planned {
    pub(crate) fn new(planned_by: PlannedBy) -> Self {
        let (plan, questions, read_back, remarks, completeness, confidence, added, usage) = Default::default();
        Self {
            plan,
            questions,
            read_back,
            remarks,
            completeness,
            confidence,
            planned_by,
            added,
            usage,
            optional: Vec::new(),
        }
    }

    /// The plan, once no question is open.
    pub fn settled(&self) -> Option<&Plan> {
        if self.questions.is_empty() { self.plan.as_ref() } else { None }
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

impl Planner<'_> {
    /// Gives `planned` its plan, with the figures, the read-back and the review that it needs. `is_unread` says that
    /// something other than a person has shaped the plan.
    pub(crate) fn conclude(
        &self,
        planned: &mut Planned,
        mut plan: Plan,
        gaps: usize,
        sentence: &str,
        is_reviewed: bool,
        is_unread: bool,
    ) {
        (planned.completeness, planned.confidence) = figures(&plan, gaps);
        (plan.completeness, plan.confidence) = (Some(planned.completeness), Some(planned.confidence));
        if planned.questions.is_empty() && !is_reviewed {
            planned.questions.extend(self.review_question(planned.confidence));
        }
        if !planned.questions.is_empty() || is_unread && !is_reviewed {
            plan.review = Some(Review::Pending);
        }
        planned.read_back = ReadBack::new(&plan, &self.validator.catalogue, Language::of(sentence)).lines();
        planned.plan = Some(plan);
    }

    /// The result as people see it. The plan's values hold the real secrets, which are masked everywhere else.
    pub(crate) fn shown(&self, mut planned: Planned, redacted: &Redacted) -> Planned {
        planned.plan = planned.plan.map(|plan| redacted.restored(&plan));
        let texts = planned.read_back.iter_mut().map(|line| &mut line.text).chain(&mut planned.remarks);
        texts.for_each(|text| *text = redacted.mask(text));
        planned.questions.iter_mut().chain(&mut planned.optional).for_each(|question| self.present(question, redacted));
        planned
    }
}

/// The completeness and the confidence. A made-up value has no part in them, since it does not change what is tested.
/// A guess of the built-in reader weighs a half, and each open gap weighs nothing.
fn figures(plan: &Plan, gaps: usize) -> (f64, f64) {
    let steps = plan.main_steps().flat_map(|(_, step)| &step.sources);
    let weight = |(key, source): (&String, &skillflow_plan::Source)| match source.source {
        SourceKind::CommonSense if key.starts_with("inputs.") => None,
        SourceKind::CommonSense => Some(0.5),
        SourceKind::Unknown => Some(0.0),
        // The model inferred it from the quoted words. A set-up step or a reference is checked by the validator and the run.
        SourceKind::ContextBased if source.quote.is_some() && key.starts_with("inputs.") => Some(0.75),
        _ => Some(1.0),
    };
    let mut weights: Vec<f64> =
        steps.chain(plan.all_asserts().flat_map(|assert| &assert.sources)).filter_map(weight).collect();
    weights.extend(std::iter::repeat_n(0.0, gaps));
    let share = |part: f64| (100.0 * part / weights.len().max(1) as f64).floor() / 100.0;
    (share(weights.iter().filter(|weight| **weight > 0.0).count() as f64), share(weights.iter().sum()))
}
