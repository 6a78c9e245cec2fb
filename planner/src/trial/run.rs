//! One run of a trial, and the refusals that it met.

use std::fmt;
use std::path::Path;
use std::sync::mpsc;

use serde_json::Value;
use skillflow_plan::{Plan, Step};
use skillflow_project::{Project, ProjectError, Suite};
use skillflow_registry::page::{Locator, Snapshot};
use skillflow_runner::{self as runner, Event, Leftovers, Outcome, RunOptions, StepReport};
use skillflow_validator::{Origin, ValidPlan};
use tokio_util::sync::CancellationToken;

use super::Verdict;

const MESSAGE_CHARS: usize = 300;

pub(crate) struct Run {
    pub verdict: Verdict,
    pub outcome: Outcome,
    pub cause: Option<String>,
    /// The refusal that failed the run, if that is how it failed.
    pub refusal: Option<RefusedStep>,
    /// Whether the first thing to fail was something that the plan expects, and not its set-up or its clean-up.
    pub has_failed_an_expectation: bool,
    /// The refusals that steps expected and got.
    pub expected_refusals: Vec<RefusedStep>,
    /// The refusals of clean-up steps, each skill's first.
    pub clean_up_refusals: Vec<RefusedStep>,
    pub leftovers: Vec<Leftovers>,
    pub events: Vec<Event>,
}

#[derive(Clone, Default)]
pub(crate) struct RefusedStep {
    /// The position, in the plan's list, of the refused step or of the group or sub-plan that holds it.
    pub position: usize,
    pub skill: String,
    pub status: u16,
    pub message: String,
    /// Whether the step has an `expect_error` that it met.
    pub is_expected: bool,
    /// The element that a browser step did not find. `page` is the page that it looked on.
    pub missed: Option<Locator>,
    pub page: Option<Snapshot>,
}

impl RefusedStep {
    /// The step as the plan writes it. Inside a group, that is the one with the refused skill.
    pub fn step_in<'p>(&self, plan: &'p Plan) -> Option<&'p Step> {
        let item = plan.steps.get(self.position).filter(|step| step.sub_plan.is_none())?;
        let is_it = |step: &&Step| step.answers_to(&self.skill) && step.expect_error.is_some() == self.is_expected;
        if item.repeat.is_some() { item.steps.iter().find(is_it) } else { Some(item) }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.skill, self.status) == (&other.skill, other.status)
    }

    fn of(step: &StepReport, cases: &[ValidPlan]) -> Option<Self> {
        let own = cases.get(step.id.case.number)?.steps.get(step.id.index)?;
        let (Origin::Step(position) | Origin::Cleanup(position)) = own.origin else { return None };
        let refusal =
            Self { position, skill: step.id.skill.clone(), is_expected: own.expect_error.is_some(), ..Self::default() };
        if let Some(miss) = step.element.as_ref().filter(|own| own.matches == 0 && !own.locator.name.is_empty()) {
            let has_failed = step.outcome == runner::Verdict::Failed;
            return has_failed.then(|| Self { missed: Some(miss.locator.clone()), ..refusal });
        }
        let reply = step.exchanges.last()?.response.as_ref().filter(|reply| (400..500).contains(&reply.status))?;
        let message = words(&reply.body).chars().take(MESSAGE_CHARS).collect();
        Some(Self { status: reply.status, message, ..refusal })
    }
}

impl fmt::Display for RefusedStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` was refused with {} (\"{}\")", self.skill, self.status, self.message)
    }
}

pub(super) fn suite<'p>(project: &'p Project, plan: &Plan, file: Option<&Path>) -> Result<Suite<'p>, ProjectError> {
    project.suite_of_draft(plan, file).map_err(|invalid| {
        let first = invalid.diagnostics.first().map_or("", |one| &one.message);
        ProjectError::Usage(format!("a trial's plan is invalid: {first}"))
    })
}

pub(crate) async fn run(
    project: &Project,
    plan: &Plan,
    file: Option<&Path>,
    interrupt: &CancellationToken,
) -> Result<Run, ProjectError> {
    let suite = suite(project, plan, file)?;
    let (sender, leftovers) = mpsc::channel();
    let (cases, mut events): (Vec<_>, _) = (suite.valid_plans().collect(), Vec::new());
    let runner = suite.runner()?.sending_leftovers(sender);
    let outcome =
        runner.run(suite.valid_plans(), None, RunOptions::default(), interrupt, |event| events.push(event)).await;

    let Observed { cause, refusal, has_failed_an_expectation, expected_refusals, clean_up_refusals } =
        Observed::of(&events, plan, &cases);
    let verdict = match outcome {
        Outcome::Passed => Verdict::Passed,
        Outcome::Failed if refusal.is_some() => Verdict::Refused,
        Outcome::Failed => Verdict::PossibleBug,
        Outcome::Interrupted => Verdict::Interrupted,
        Outcome::Misconfigured => return Err(ProjectError::Usage(cause.unwrap_or_default())),
        _ => Verdict::Unreachable,
    };
    let said = refusal.as_ref().filter(|own| !own.message.is_empty()).map(|own| format!(" (\"{}\")", own.message));
    let cause = cause.map(|cause| cause + &said.unwrap_or_default());
    Ok(Run {
        verdict,
        outcome,
        cause,
        refusal: if outcome == Outcome::Failed { refusal } else { None },
        has_failed_an_expectation,
        expected_refusals,
        clean_up_refusals,
        leftovers: leftovers.try_iter().collect(),
        events,
    })
}

/// What the events of a run show. Each field becomes the field of the same name in [`Run`].
#[derive(Default)]
struct Observed {
    cause: Option<String>,
    refusal: Option<RefusedStep>,
    has_failed_an_expectation: bool,
    expected_refusals: Vec<RefusedStep>,
    clean_up_refusals: Vec<RefusedStep>,
}

impl Observed {
    fn of(events: &[Event], plan: &Plan, cases: &[ValidPlan]) -> Self {
        let (mut seen, mut has_failed) = (Self::default(), false);
        for event in events {
            match event {
                Event::StepFinished(step) if step.id.cleanup => seen.note_clean_up(step, cases),
                Event::StepFinished(step) if step.outcome == runner::Verdict::Failed && !has_failed => {
                    has_failed = true;
                    seen.refusal = RefusedStep::of(step, cases).filter(|own| own.missed.is_some() || !step.judged);
                    seen.has_failed_an_expectation =
                        step.judged || seen.refusal.as_ref().is_some_and(|own| !own.is_of_set_up(plan));
                }
                Event::StepFinished(step) if step.outcome == runner::Verdict::Passed => {
                    seen.expected_refusals.extend(RefusedStep::of(step, cases).filter(|own| own.is_expected));
                }
                Event::Assert(assert) if assert.outcome == runner::Verdict::Failed && !has_failed => {
                    (has_failed, seen.has_failed_an_expectation) = (true, true);
                }
                Event::CaseFinished(report) if seen.cause.is_none() && report.cause.is_some() => {
                    seen.refusal.iter_mut().for_each(|refusal| refusal.page = report.pages.last().cloned());
                    seen.cause.clone_from(&report.cause);
                }
                _ => {}
            }
        }
        seen
    }

    fn note_clean_up(&mut self, step: &StepReport, cases: &[ValidPlan]) {
        let is_first_of_its_skill = self.clean_up_refusals.iter().all(|own| own.skill != step.id.skill);
        if step.outcome == runner::Verdict::Failed && is_first_of_its_skill {
            self.clean_up_refusals.extend(RefusedStep::of(step, cases));
        }
    }
}

/// Joins all the texts in a reply's body, apart from links. A list of messages follows the name of the field that they are about.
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
