//! A first run of a new plan. A refused step goes back to the planner; a failed expectation never does.

use serde::Serialize;
use serde_json::Value;
use skillflow_project::{Project, ProjectError};
use skillflow_registry::page::{Locator, Snapshot};
use skillflow_runner::{Event, Outcome, RunOptions};
use tokio_util::sync::CancellationToken;

pub(crate) const ROUNDS: usize = 3;
const MESSAGE_CHARS: usize = 300;

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub verdict: Verdict,
    /// Why it did not pass.
    pub cause: Option<String>,
    pub rounds: Vec<Round>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// An expectation failed, or the service did.
    PossibleBug,
    /// A step was refused, and no change of the plan helped.
    Refused,
    Unreachable,
    Interrupted,
}

#[derive(Clone, Debug, Serialize)]
pub struct Round {
    pub change: String,
    pub because: String,
}

#[derive(Default)]
pub(crate) struct Refusal {
    pub step: usize,
    pub message: String,
    /// Of a browser step: the element that it did not find, and the page that it looked on.
    pub missed: Option<Locator>,
    pub page: Option<Snapshot>,
}

pub(crate) async fn run(
    project: &Project,
    plan: &Value,
    interrupt: &CancellationToken,
) -> Result<(Trial, Option<Refusal>), ProjectError> {
    let plan = skillflow_plan::Plan::from_json(plan).map_err(ProjectError::Usage)?;
    let suite = project.suite_of_draft(&plan, None).map_err(|invalid| {
        let first = invalid.diagnostics.first().map_or("", |one| &one.message);
        ProjectError::Usage(format!("a trial's plan is invalid: {first}"))
    })?;
    let (mut cause, mut refusal, mut has_failed) = (None, None, false);
    let watch = |event| match event {
        Event::StepFinished(step)
            if step.outcome == skillflow_runner::Verdict::Failed && !std::mem::replace(&mut has_failed, true) =>
        {
            let reply = step.exchanges.last().and_then(|exchange| exchange.response.as_ref());
            let reply = reply.filter(|reply| (400..500).contains(&reply.status) && !step.judged && !step.id.cleanup);
            refusal = reply.map(|reply| Refusal {
                step: step.id.index,
                message: words(&reply.body).chars().take(MESSAGE_CHARS).collect(),
                ..Refusal::default()
            });
            if let Some(miss) =
                step.element.filter(|own| own.matches == 0 && !own.locator.name.is_empty() && !step.id.cleanup)
            {
                refusal = Some(Refusal { step: step.id.index, missed: Some(miss.locator), ..Refusal::default() });
            }
        }
        Event::Assert(assert) => has_failed |= assert.outcome == skillflow_runner::Verdict::Failed,
        Event::CaseFinished(mut report) => {
            refusal.iter_mut().for_each(|refusal: &mut Refusal| refusal.page = report.pages.pop());
            cause = cause.take().or(report.cause);
        }
        _ => {}
    };
    let verdict = match suite.runner()?.run(suite.valid_plans(), None, RunOptions::default(), interrupt, watch).await {
        Outcome::Passed => Verdict::Passed,
        Outcome::Failed if refusal.is_some() => Verdict::Refused,
        Outcome::Failed => Verdict::PossibleBug,
        Outcome::Interrupted => Verdict::Interrupted,
        Outcome::Misconfigured => return Err(ProjectError::Usage(cause.unwrap_or_default())),
        _ => Verdict::Unreachable,
    };
    let said = refusal
        .iter()
        .filter(|own| !own.message.is_empty())
        .map(|own| format!(" (\"{}\")", own.message))
        .collect::<String>();
    let cause = cause.map(|cause| cause + &said);
    Ok((Trial { verdict, cause, rounds: Vec::new() }, refusal.filter(|_| verdict == Verdict::Refused)))
}

/// What a reply says, wherever in it. A list of messages is under the field that they are about.
fn words(body: &Value) -> String {
    let parts: Vec<_> = match body {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(members) => {
            let named = |(name, value): (&String, &Value)| {
                if value[0].is_string() { format!("{name} {}", words(value)) } else { words(value) }
            };
            members.iter().map(named).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().filter(|part| !part.is_empty() && !part.starts_with("http")).collect::<Vec<_>>().join("; ")
}

/// Whether `mended` still does and expects all that `plan` does.
pub(crate) fn keeps(plan: &Value, mended: &Value) -> bool {
    let claims = |plan: &Value| {
        let list = |key: &str| plan[key].as_array().cloned().unwrap_or_default();
        let skill_of = |name: &Value| {
            list("plan")
                .into_iter()
                .find(|step| step["outputs_as"] == *name)
                .map_or(name.clone(), |step| step["skill"].clone())
        };
        let asserts = list("asserts").into_iter().map(|one| {
            [
                skill_of(&one["step"]),
                one["field"].clone(),
                one["of"].clone(),
                one["op"].clone(),
                one["expected"].clone(),
                one["expr"].clone(),
            ]
            .to_vec()
        });
        let steps = list("plan")
            .into_iter()
            .map(|step| ["skill", "expect_error", "until"].map(|key| step[key].clone()).to_vec());
        asserts.chain(steps).collect::<Vec<_>>()
    };
    let mut left = claims(mended);
    claims(plan).iter().all(|claim| left.iter().position(|own| own == claim).map(|at| left.swap_remove(at)).is_some())
}
