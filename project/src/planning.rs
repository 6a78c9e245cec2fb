//! The project's planner, with its aliases, examples, past answers and pages.

use skillflow_planner::{Lint, Planner, Settings};

use crate::{Project, ProjectError, files, model};

impl Project {
    pub fn planner(&self) -> Result<Planner<'_>, ProjectError> {
        if self.validator().catalogue.is_empty() {
            return Err(ProjectError::NoSkills);
        }
        let min_confidence = self.config.settings.planner.min_confidence;
        if !(0.0..=1.0).contains(&min_confidence) {
            return Err(self.config.mistake("`planner.min_confidence` is a number from 0 to 1"));
        }
        let model = model::model(self)?;
        let examples = model.iter().flat_map(|_| files::examples(self.plans_folder())).collect();
        Ok(Planner::new(
            self.validator(),
            Settings {
                model,
                examples,
                aliases: self.aliases(),
                past_answers: self.past_answers()?,
                min_confidence,
                pages: self.pages()?,
            },
        ))
    }

    pub fn lint(&self) -> Vec<Lint> {
        skillflow_planner::lint(&self.validator().catalogue, &self.aliases())
    }

    fn aliases(&self) -> Vec<Vec<String>> {
        self.config
            .settings
            .aliases
            .iter()
            .map(|(word, others)| [std::slice::from_ref(word), others].concat())
            .collect()
    }
}
