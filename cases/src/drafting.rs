//! Plans a case without saving anything. An import and a conversation in the chat both start from here.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_planner::{Brief, Planned, Progress, QuestionKind, STAND_IN, Session};
use skillflow_project::ProjectError;

use crate::answering::KnownAnswers;
use crate::case::Case;
use crate::importer::{Asked, Choices, ImportError, Importer};
use crate::ledger::{Stamp, StoredAnswer};
use crate::outline;

const ROWS_DIFFER: &str = "the rows of its examples need different steps or checks; make an outline for each kind";

/// What the planning of a case goes on from.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    /// The fingerprint of the case that the model's replies are about.
    pub case: String,
    pub answers: Vec<StoredAnswer>,
    /// What the model said about each of the case's variants.
    pub opinions: Vec<Value>,
}

/// The drafts of a case, one for each of its variants.
pub(crate) struct Reading<'i> {
    pub drafts: Vec<(Session<'i>, Planned)>,
    /// The answers that were used.
    pub answers: Vec<StoredAnswer>,
    pub questions: Vec<Asked>,
}

/// A case on its way to a plan, for a conversation.
pub struct Draft {
    /// The questions of all of an outline's rows, and one plan for them all once nothing but a review is open.
    pub planned: Planned,
    /// The state that the caller must pass back with the next answer. It holds no secret.
    pub memory: Value,
}

impl Reading<'_> {
    pub fn memory(&self, case: &Case) -> Memory {
        let opinions = self.drafts.iter().map(|(draft, _)| draft.memory().unwrap_or_default()).collect();
        Memory { case: case.fingerprint(), answers: self.answers.clone(), opinions }
    }

    /// Gives each password of the case a variable, whose value the project keeps out of git.
    pub fn keep_typed_secrets(&mut self) -> Result<(), ProjectError> {
        for (session, planned) in &mut self.drafts {
            planned.plan = planned.plan.as_ref().map(|plan| session.without_typed_secrets(plan)).transpose()?;
        }
        Ok(())
    }
}

impl<'i> Importer<'i> {
    /// Plans the case. A conversation starts with no `memory`, and then has the answers of earlier imports.
    pub async fn draft(
        &self,
        case: &Case,
        memory: Option<&Value>,
        reply: Option<(String, String)>,
        progress: Progress<'_>,
    ) -> Result<Draft, ImportError> {
        let unusable = |message: &str| ImportError::Project(ProjectError::Usage(format!("{}: {message}", case.id)));
        if let Some(gap) = case.gap() {
            return Err(unusable(gap));
        }
        let memory = memory.and_then(|own| Memory::deserialize(own).ok()).unwrap_or_else(|| self.memory(case));
        let choices = Choices { replies: Vec::from_iter(reply), ..Choices::default() };
        let mut reading = self.read(case, &memory, &choices, progress).await?;
        reading.keep_typed_secrets()?;
        let mut planned = reading.drafts[0].1.clone();
        planned.questions = reading.questions.iter().map(|asked| asked.question.clone()).collect();
        if planned.questions.iter().all(|question| question.kind == QuestionKind::Review) {
            let plans: Vec<_> = reading.drafts.iter().filter_map(|(_, planned)| planned.plan.clone()).collect();
            planned.plan = Some(self.merged(&plans).map_err(|message| unusable(&message))?);
        }
        Ok(Draft { planned, memory: json!(reading.memory(case)) })
    }

    /// Makes a conversation's plan the case's own. `is_edited` says that a person changed it other than by answering, so
    /// that a later import does not replace it unasked.
    pub fn stamped(&self, plan: Plan, case: &Case, memory: Option<&Value>, is_edited: bool) -> Plan {
        let mut answers = memory.and_then(|own| Memory::deserialize(own).ok()).unwrap_or_default().answers;
        answers.retain(|own| !STAND_IN.is_match(&own.answer));
        self.ledger.stamped(
            plan,
            case,
            self.planner.known_secrets(),
            Stamp { answers, edited: is_edited, ..Stamp::default() },
        )
    }

    /// What earlier imports have kept, in the waiting record and in the plan's stamp.
    pub(crate) fn memory(&self, case: &Case) -> Memory {
        let waiting = self.project.waiting_case(&case.id);
        let mut memory = waiting.and_then(|waiting| Memory::deserialize(waiting.kept).ok()).unwrap_or_default();
        memory.answers.extend(self.ledger.saved(case).into_iter().flat_map(|saved| saved.stamp.answers.clone()));
        memory
    }

    pub(crate) async fn read(
        &self,
        case: &Case,
        memory: &Memory,
        choices: &Choices,
        progress: Progress<'_>,
    ) -> Result<Reading<'i>, ImportError> {
        let mut answers = KnownAnswers::new(self.planner, &case.id, choices, memory.answers.clone());
        let (mut drafts, mut questions) = (Vec::<(Session, Planned)>::new(), Vec::<Asked>::new());
        let is_current = memory.case == case.fingerprint() && self.planner.model().is_some();
        for (at, variant) in case.variants.iter().enumerate() {
            let (text, places) = variant.text();
            let brief = Brief { like: drafts.first().and_then(|(_, first)| first.plan.clone()), ..Brief::new(&text) };
            let opinion = memory.opinions.get(at).filter(|opinion| is_current && !opinion.is_null());
            let resumed = opinion.and_then(|opinion| self.planner.resume(brief.clone(), Some(opinion)).ok());
            let mut session = resumed.map_or_else(|| self.planner.begin(brief), Ok)?;
            answers.begin(text);
            let settling = self.interrupt.run_until_cancelled(session.settle(&mut answers, progress));
            let planned = settling.await.ok_or(ImportError::Interrupted)??;
            for asked in planned.questions.iter().map(|question| Asked::new(question, &places, case)) {
                questions.extend(questions.iter().all(|other| other.question != asked.question).then_some(asked));
            }
            drafts.push((session, planned));
        }
        Ok(Reading { drafts, answers: answers.finish()?, questions })
    }

    /// Gives `None` while a question is open.
    pub(crate) fn settled(&self, reading: &Reading) -> Result<Option<Plan>, String> {
        let plans: Option<Vec<_>> = reading.drafts.iter().map(|(_, planned)| planned.settled().cloned()).collect();
        plans.map(|plans| self.merged(&plans)).transpose()
    }

    fn merged(&self, plans: &[Plan]) -> Result<Plan, String> {
        // The review of any row is the review of the whole outline.
        let review = plans.iter().find_map(|plan| plan.review);
        let plans: Vec<_> = plans.iter().map(|plan| Plan { review, ..plan.clone() }).collect();
        let is_valid = |plan: &Plan| plans.len() == 1 || self.project.validate_draft(plan, None).is_ok();
        (!plans.is_empty()).then(|| outline::merge(&plans)).flatten().filter(is_valid).ok_or(ROWS_DIFFER.into())
    }
}
