//! What an import works with, what a person can tell it, and how it can fail.

use serde::Serialize;
use skillflow_planner::{PlanError, Planner, Question, QuestionKind};
use skillflow_project::{Project, ProjectError};
use tokio_util::sync::CancellationToken;

use crate::case::Case;
use crate::ledger::Ledger;

pub enum ImportError {
    Project(ProjectError),
    Plan(PlanError),
    Interrupted,
}

impl From<ProjectError> for ImportError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

impl From<PlanError> for ImportError {
    fn from(error: PlanError) -> Self {
        if let PlanError::Project(error) = error { Self::Project(error) } else { Self::Plan(error) }
    }
}

/// A person's answers and decisions about one case.
#[derive(Clone, Default)]
pub struct Choices {
    /// Answers by the ids of their questions. They win over the answers that are kept with the case.
    pub answers: Vec<(String, String)>,
    /// Answers to the questions that are still open once the kept answers are given. One clause may be asked about twice
    /// under one id, so a reply to the second question must not go to the first.
    pub replies: Vec<(String, String)>,
    /// Confirms that the edited plan is right for the case as it is now.
    pub keep: bool,
    /// Plans the case again, even if its plan was edited.
    pub overwrite: bool,
}

#[derive(Serialize)]
pub struct Asked {
    #[serde(flatten)]
    pub question: Question,
    /// The cell or the line.
    pub place: String,
    /// Whether it is an expected result that cannot be checked.
    #[serde(rename = "vague")]
    pub is_vague: bool,
}

impl Asked {
    /// `places` has the cell or the line of each line of the case's text.
    pub(crate) fn new(question: &Question, places: &[Option<&str>], case: &Case) -> Self {
        let place = question.line.and_then(|line| *places.get(line)?).unwrap_or(&case.place).to_owned();
        let is_vague = question.kind == QuestionKind::Expectation && question.id.starts_with("clause");
        Self { question: question.clone(), place, is_vague }
    }
}

pub struct Importer<'i> {
    pub project: &'i Project,
    /// The planner must know the passwords of the whole file, through [`Planner::with_known_secrets`].
    pub planner: &'i Planner<'i>,
    pub ledger: &'i Ledger,
    /// Whether a new plan gets a trial run.
    pub verifies: bool,
    pub interrupt: &'i CancellationToken,
}
