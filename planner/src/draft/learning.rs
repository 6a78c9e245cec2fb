//! What a trial run teaches a draft.

use serde_json::Value;
use skillflow_registry::page::{Locator, Snapshot};

use super::Draft;
use crate::PlanError;
use crate::lessons::Lesson;

impl Draft<'_, '_> {
    fn steps(&self) -> Value {
        self.planned().plan.unwrap_or_default()["plan"].take()
    }

    /// Takes in that a service refused the step at `position` of the plan with `message`, and says what that changes.
    /// `None` where neither the rules nor the model see anything to change. A plan changed so is pending review.
    pub async fn learn(&mut self, position: usize, message: &str) -> Result<Option<String>, PlanError> {
        let (words, before) = (&self.planner.words, self.planned().plan.unwrap_or_default());
        let step = &before["plan"][position];
        let Some(skill) = step["skill"].as_str().and_then(|name| words.find(name)) else { return Ok(None) };
        let (mut changes, mut latest) = (Vec::new(), before["plan"].clone());
        for lesson in Lesson::all(words, skill, &step["inputs"], message) {
            let change = lesson.describe(words);
            self.lessons.push(lesson);
            match self.steps() {
                same if same == latest => drop(self.lessons.pop()),
                other => {
                    latest = other;
                    changes.push(change);
                }
            }
        }
        Ok((!changes.is_empty()).then(|| changes.join(", and ")))
    }

    /// The same for a browser step that found no element on `page`.
    pub async fn learn_page(&mut self, missed: &Locator, page: &Snapshot) -> Result<Option<String>, PlanError> {
        let (before, lesson) = (self.steps(), Lesson::Page(page.path.clone(), missed.clone(), page.controls.clone()));
        let change = lesson.describe(&self.planner.words);
        self.lessons.push(lesson);
        Ok((self.steps() != before).then_some(change))
    }
}
