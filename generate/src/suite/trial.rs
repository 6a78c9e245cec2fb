//! Runs a generated plan once, and sorts out what happened.

use serde_json::Value;
use skillflow_plan::Plan;
use skillflow_project::ProjectError;
use skillflow_runner::{AssertReport, Event, Outcome, Recorder, RunOptions, StepReport, Verdict};

use super::{Context, GenerateError};

const MESSAGE_CHARS: usize = 200;

/// One case of a trial run.
pub(super) struct Tried {
    pub has_passed: bool,
    pub run_id: String,
    /// The reports of the steps, in the order of `plan` and then `finally`.
    pub steps: Vec<StepReport>,
    pub failed_asserts: Vec<AssertReport>,
}

/// The status of the step's own request.
pub(super) fn status(step: &StepReport) -> Option<u16> {
    Some(step.exchanges.iter().rfind(|exchange| !exchange.lookup)?.response.as_ref()?.status)
}

/// What the service said, or else why the step failed.
pub(super) fn said(step: &StepReport) -> String {
    let reply = step.exchanges.last().and_then(|last| last.response.as_ref()).filter(|reply| reply.status >= 400);
    let text = reply.map_or_else(|| step.message.clone().unwrap_or_default(), |reply| texts(&reply.body).join("; "));
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MESSAGE_CHARS).collect()
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.values().flat_map(texts).collect(),
        other => Vec::from_iter(other.as_str().filter(|text| !text.is_empty() && !text.starts_with("http"))),
    }
}

impl Tried {
    pub fn failed_steps(&self) -> impl Iterator<Item = &StepReport> {
        self.steps.iter().filter(|step| step.outcome == Verdict::Failed && !step.id.cleanup)
    }
}

impl Context<'_> {
    /// The plan has been validated. A failed clean-up is noted, because it leaves something behind.
    pub async fn try_out(&self, plan: &Plan) -> Result<Vec<Tried>, GenerateError> {
        let invalid = |_| ProjectError::Usage("a generated plan is invalid".into());
        let suite = self.project.suite_of_draft(plan, None).map_err(invalid)?;
        let (mut recorder, mut recordings) = (Recorder::default(), Vec::new());
        let keep = |event| recordings.extend(recorder.add(event).and_then(|case| case.last_attempt()));
        suite.runner()?.run(suite.valid_plans(), None, RunOptions::default(), self.interrupt, keep).await;
        let mut cases = Vec::new();
        for (_, recording) in recordings {
            let (outcome, cause) = recording
                .report()
                .map(|report| (report.outcome, report.cause.clone().unwrap_or_default()))
                .unwrap_or((Outcome::Interrupted, String::new()));
            let mut steps: Vec<_> = recording.steps().cloned().collect();
            steps.sort_by_key(|step| step.id.index);
            let mut report = self.report.borrow_mut();
            report.requests += steps.iter().map(|step| step.exchanges.len() + step.exchanges_dropped).sum::<usize>();
            let is_left = |step: &&StepReport| {
                step.id.cleanup && step.outcome == Verdict::Failed && !matches!(status(step), Some(404 | 410))
            };
            let left = steps
                .iter()
                .filter(is_left)
                .map(|step| format!("`{}` with {}: {}", step.id.skill, step.inputs, said(step)));
            report.left_behind.extend(left);
            match outcome {
                Outcome::Misconfigured => return Err(ProjectError::Usage(cause).into()),
                Outcome::Unreachable => return Err(ProjectError::Unreachable(cause).into()),
                _ => {}
            }
            let failed = |event: &Event| {
                if let Event::Assert(own) = event {
                    Some((**own).clone()).filter(|own| own.outcome == Verdict::Failed)
                } else {
                    None
                }
            };
            let (run_id, failed_asserts) =
                (recording.run_id().unwrap_or_default().into(), recording.events.iter().filter_map(failed).collect());
            cases.push(Tried { has_passed: outcome == Outcome::Passed, run_id, steps, failed_asserts });
        }
        if self.interrupt.is_cancelled() { Err(GenerateError::Interrupted) } else { Ok(cases) }
    }
}
