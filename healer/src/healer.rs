//! What one healing is given, and how it can fail.

use std::collections::HashMap;

use skillflow_llm::ModelError;
use skillflow_project::{Project, ProjectError};
use tokio_util::sync::CancellationToken;

use crate::Cause;

pub struct Healer<'h> {
    pub project: &'h Project,
    /// The text of the service's changelog. It may be empty.
    pub changelog: String,
    /// A person's answers, by the id of the cause that asked.
    pub answers: HashMap<String, String>,
    /// How many cases run at once.
    pub jobs: usize,
    pub interrupt: &'h CancellationToken,
}

pub enum HealError {
    Project(ProjectError),
    Model(ModelError),
    Interrupted,
}

impl From<ProjectError> for HealError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

impl Healer<'_> {
    /// Gives the choice that a person has made for this cause. An answer that names none of the choices is an error.
    pub(crate) fn answer<'c, T>(
        &self,
        cause: &Cause,
        choices: &'c [(String, T)],
    ) -> Result<Option<&'c T>, ProjectError> {
        let Some(answer) = self.answers.get(&cause.id) else { return Ok(None) };
        let names: Vec<_> = choices.iter().map(|(name, _)| name.as_str()).collect();
        let unfit = || {
            ProjectError::Usage(format!("`{answer}` is no choice for {}, which has: {}", cause.id, names.join(", ")))
        };
        choices.iter().find(|(name, _)| name == answer).map(|(_, chosen)| Some(chosen)).ok_or_else(unfit)
    }
}
