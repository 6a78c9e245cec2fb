//! Why a written case waits for a person. It is worked out from the case, its plan and the last import, so it is never out
//! of date.

use serde::Serialize;
use serde_json::Value;
use skillflow_project::Project;
use skillflow_registry::Masker;

use crate::case::Case;
use crate::ledger::{Ledger, Standing};
use crate::shelf::Shelved;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The planner has questions about it.
    Questions,
    /// It has not been imported yet.
    Unplanned,
    /// It has changed since its plan was made.
    Changed,
    /// A person has edited its plan.
    Edited,
    /// It has changed, and a person has edited its plan.
    Conflict,
    /// A case in another file has its id.
    Clash,
    /// Its plan awaits approval.
    Pending,
    /// It cannot be planned as it is written.
    Unusable,
}

/// A case that needs a person.
#[derive(Serialize)]
pub struct Wait {
    pub reason: Reason,
    pub problem: Option<String>,
    pub questions: Vec<Value>,
    /// How its text differs from the one that its plan was made from.
    pub changes: Option<Changes>,
    pub sentence: Option<String>,
    pub confidence: Option<f64>,
}

#[derive(Serialize)]
pub struct Changes {
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

impl Ledger {
    /// Gives `None` for a manual case, and for one whose plan is in step with it and approved.
    pub fn wait_of(&self, project: &Project, sheet: &Shelved, case: &Case) -> Option<Wait> {
        let (saved, standing) = (self.saved(case), self.standing(case));
        if case.is_manual() || standing == Standing::InStep && saved.is_some_and(|saved| !saved.is_pending) {
            return None;
        }
        let waiting = project.waiting_case(&case.id).filter(|waiting| waiting.kept["case"] == case.fingerprint());
        let has_changed = matches!(standing, Standing::CaseChanged | Standing::Both);
        let other_file =
            saved.map(|saved| &saved.stamp).filter(|stamp| has_changed && self.is_of_another_file(case, stamp));
        let gap = if has_changed || saved.is_none() { case.gap() } else { None };
        let unusable = self.trouble(case).or(gap);
        let (reason, problem) = match (standing, unusable, other_file) {
            (_, Some(problem), _) => (Reason::Unusable, Some(problem.to_owned())),
            (_, _, Some(stamp)) => (Reason::Clash, Some(format!("{} has this id too", stamp.file))),
            (Standing::InStep, ..) => (Reason::Pending, None),
            (Standing::PlanEdited, ..) => (Reason::Edited, None),
            _ if waiting.is_some() => (Reason::Questions, None),
            (Standing::NoPlan, ..) => (Reason::Unplanned, None),
            (Standing::CaseChanged, ..) => (Reason::Changed, None),
            (Standing::Both, ..) => (Reason::Conflict, None),
        };
        let earlier = if has_changed { saved.and_then(|saved| saved.intent.as_deref()) } else { None };
        let changes = earlier.map(|earlier| Changes::between(earlier, &case.masked_text(sheet.masker(project))));
        let waiting = if reason == Reason::Questions { waiting } else { None };
        let (questions, sentence, confidence) =
            waiting.map(|own| (own.questions, own.sentence, Some(own.confidence))).unwrap_or_default();
        Some(Wait { reason, problem, questions, changes, sentence, confidence })
    }
}

impl Changes {
    fn between(earlier: &str, now: &str) -> Self {
        // The planner puts spaces around a masked password, which is no change.
        let bare = |line: &str| line.split_whitespace().collect::<String>();
        let only_in = |text: &str, other: &str| {
            let is_new = |line: &&str| other.lines().all(|own| bare(own) != bare(line));
            text.lines().filter(is_new).map(str::to_owned).collect()
        };
        Self { removed: only_in(earlier, now), added: only_in(now, earlier) }
    }
}

impl Case {
    /// The text that people may see. Of an outline, it is that of the first example.
    pub fn masked_text(&self, masker: &Masker) -> String {
        let mut text = self.texts().next().unwrap_or_default();
        masker.mask_text(&mut text);
        text
    }
}
