//! Makes the next version of a conversation's plan: checked, with its secrets concealed and its fields followed.

use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_planner::{Planned, Question};
use skillflow_project::Project;
use skillflow_validator::{Origin, Step, ValidPlan};

use super::Desk;
use crate::conceal::conceal;
use crate::conversation::{Said, Version};
use crate::error::{Code, Result};
use crate::fields::{self, Change, Field};
use crate::vault::masked;

/// A sub-plan has no case, and is checked only where it is used.
pub(super) fn cases(project: &Project, file: &str, text: &str) -> Result<Vec<ValidPlan>> {
    let cases = Some(project.validate_as(file, text)?).filter(|cases| !cases.is_empty());
    cases.ok_or_else(|| {
        Code::InvalidPlan.because("a file with `inputs` or `outputs` is a sub-plan; open a plan that uses it")
    })
}

pub(super) fn graph(cases: &[ValidPlan]) -> Vec<Value> {
    let node = |(index, step): (usize, &Step)| {
        let pointer = match step.origin {
            Origin::Step(at) => format!("/plan/{at}"),
            Origin::Assert(at) => format!("/asserts/{at}"),
            Origin::Cleanup(at) => format!("/finally/{at}"),
        };
        json!({"index": index, "step": step.label, "waits_for": step.waits_for, "cleanup": step.cleanup, "pointer": pointer})
    };
    cases.iter().take(1).flat_map(|case| case.steps.iter().enumerate().map(node)).collect()
}

impl Desk {
    /// Validates a plan's text, which may hold stand-ins for secrets, and gives its cases.
    pub(super) fn cases(&self, text: &str) -> Result<Vec<ValidPlan>> {
        cases(&self.project, self.conversation.place(), &self.secrets.reveal(text))
    }

    /// The planner's work for the entry at `entry`. The edits from `edits_from` on stand over it.
    pub(super) fn drafted(&self, planned: Planned, memory: Option<Value>, entry: usize, edits_from: usize) -> Version {
        let mut plan = planned.plan.map(|plan| self.secrets.with_references(&plan.to_json()));
        let reading = &self.conversation.entries[edits_from];
        let is_follow_up = matches!(reading.said, Said::FollowUp { .. });
        // An agent could otherwise weaken a plan that a person approved.
        if is_follow_up
            && !reading.by.is_person
            && let Some(plan) = &mut plan
        {
            plan["review"] = "pending".into();
        }
        let change = Change { by: self.by.name.clone(), entry, is_edit: false };
        let fields = plan.as_mut().map(|plan| self.follow(plan, &change, edits_from));
        let cases = plan.as_ref().and_then(|plan| self.cases(&plan.to_string()).ok()).unwrap_or_default();
        let mut added = if is_follow_up { self.still_added(plan.as_ref().unwrap_or(&Value::Null)) } else { Vec::new() };
        added.extend(planned.added);
        let question = |question: &Question| {
            let mut shown = json!(question);
            shown["secret"] = question.is_secret.into();
            shown
        };
        Version {
            fields: fields.unwrap_or_default(),
            plan,
            questions: planned.questions.iter().map(question).collect(),
            graph: graph(&cases),
            cases: cases.len(),
            added,
            planned_by: Some(json!(planned.planned_by)),
            usage: planned.usage.map(|usage| json!(usage)),
            remarks: planned.remarks.iter().map(|remark| masked(remark)).collect(),
            memory,
        }
    }

    /// A plan as somebody wrote it. With no `cases`, it is a draft that its questions keep from being valid.
    pub(super) fn written(&self, mut plan: Value, cases: &[ValidPlan], questions: Vec<Value>) -> Version {
        let validator = self.project.validator();
        let masker = cases.first().map_or_else(|| validator.variables.masker(), |case| case.masker.clone());
        conceal(&mut plan, &self.secrets, masker, &validator.catalogue);
        let change = Change { by: self.by.name.clone(), entry: self.conversation.entries.len(), is_edit: true };
        let fields = self.follow(&mut plan, &change, usize::MAX);
        let earlier = self.conversation.version().cloned().unwrap_or_default();
        Version {
            added: self.still_added(&plan),
            plan: Some(plan),
            questions,
            fields,
            graph: graph(cases),
            cases: cases.len(),
            ..earlier
        }
    }

    /// Where the steps that were added before are in `plan`.
    fn still_added(&self, plan: &Value) -> Vec<usize> {
        let Ok((version, old_plan)) = self.conversation.plan() else { return Vec::new() };
        let forerunners = fields::forerunners(old_plan, plan);
        let was_added = |old: &String| version.added.iter().any(|at| *old == format!("/plan/{at}"));
        let steps = 0..Plan::salvage(plan).steps.len();
        steps.filter(|at| forerunners.get(&format!("/plan/{at}")).is_some_and(was_added)).collect()
    }

    fn follow(&self, plan: &mut Value, change: &Change, edits_from: usize) -> Vec<Field> {
        let mut versions = self.conversation.entries.iter().rev().filter_map(|entry| entry.version.as_ref());
        match versions.find_map(|version| Some((&version.fields, version.plan.as_ref()?))) {
            Some((fields, old_plan)) => fields::of_next(fields, old_plan, plan, change, edits_from),
            None => fields::of_first(plan),
        }
    }
}
