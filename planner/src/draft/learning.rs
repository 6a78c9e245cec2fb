//! What a trial run teaches a draft.

use serde_json::json;
use skillflow_plan::Step;

use super::Draft;
use crate::lessons::Lesson;
use crate::trial::Refusal;

impl Draft<'_, '_> {
    fn steps(&self) -> Vec<Step> {
        self.planned().plan.map(|plan| plan.steps).unwrap_or_default()
    }

    /// Takes in a refusal, and says what that changes, if anything. A plan changed so is pending review.
    pub fn learn(&mut self, refusal: &Refusal) -> Option<String> {
        let (words, mut latest, mut changes) = (&self.planner.words, self.steps(), Vec::new());
        let lessons = match (&refusal.missed, &refusal.page) {
            (Some(missed), Some(page)) => vec![Lesson::Page(page.path.clone(), missed.clone(), page.controls.clone())],
            _ => {
                let step = latest.get(refusal.position)?;
                Lesson::all(words, words.find(step.skill.as_deref()?)?, &json!(step.inputs), &refusal.message)
            }
        };
        for lesson in lessons {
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
        (!changes.is_empty()).then(|| changes.join(", and "))
    }
}
