//! The way out for a case's events: it learns the secrets that pass, and masks them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Exchange, Masker};
use skillflow_validator::{Plan, Purpose, Step, Template};

use super::Scheduler;
use crate::redact::redact;
use crate::{CallReport, CaseId, Command, Event, Outcome};

/// Which cases' steps and asserts are reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// The events of every case are emitted as they happen.
    #[default]
    All,
    /// Only a case that does not pass, or has a warning, emits its events, and only when it ends. This saves masking them,
    /// which is most of the work of a quick case.
    OfFailures,
    /// The events of every case are emitted, with its pages even if it passes.
    WithPages,
}

impl CaseId {
    pub fn of(plan: &Plan, number: usize) -> Self {
        Self::masked(plan, number, &known_secrets(plan))
    }

    pub(super) fn masked(plan: &Plan, number: usize, masker: &Masker) -> Self {
        let mut name = plan.name.clone();
        let mut skip = plan.skip.clone();
        skip.iter_mut().chain([&mut name]).for_each(|text| masker.mask_text(text));
        Self { name: name.into(), file: plan.file().into(), written: plan.case.as_deref().map(Arc::from), number, skip }
    }
}

/// The secrets of a case that are known before it runs.
pub fn known_secrets(plan: &Plan) -> Masker {
    let mut masker = plan.masker.clone();
    masker.learn(&plan.matrix);
    for (name, input) in plan.steps.iter().flat_map(Step::sent_values).chain(&plan.vars) {
        if let Template::Literal(value) = input {
            masker.learn_field(name, value);
            value.as_str().inspect(|text| masker.learn_header(name, text));
        }
    }
    masker
}

fn learn(
    masker: &mut Masker,
    inputs: Option<&Map<String, Value>>,
    exchanges: &[Arc<Exchange>],
    output: Option<&Value>,
) {
    inputs.into_iter().for_each(|inputs| masker.learn_fields(inputs));
    exchanges.iter().for_each(|exchange| masker.learn_exchange(exchange));
    output.into_iter().for_each(|output| masker.learn(output));
}

impl Scheduler {
    /// The event of a step with one call holds all of it, so its secrets can be learnt if the event is ever shown.
    pub(super) fn learn(&mut self, index: usize, report: &CallReport) {
        let Step { for_each, until, retry, .. } = &self.plan.steps[index];
        // The journal is written as the case goes, so a plan with clean-up must learn its secrets at once.
        let has_cleanup = self.plan.has_cleanup();
        if self.held.is_none() || has_cleanup || for_each.is_some() || until.is_some() || retry.is_some() {
            learn(&mut self.masker, Some(&self.runs[index].inputs), &report.exchanges, report.result.as_ref().ok());
        }
        if self.plan.purpose == Purpose::Login {
            self.masker.learn_login(&self.runs[index].inputs);
        }
        for (field, secret) in &report.notes.secrets {
            field.iter().for_each(|field| self.masker.add_field(field));
            if field.is_some() { self.masker.add_value(secret) } else { self.masker.add_cookie(secret) }
        }
    }

    pub(super) fn learn_captures(&mut self, index: usize) {
        self.runs[index].answers.last().inspect(|last| self.masker.learn_fields(&last.captured));
    }

    pub(super) fn emit(&mut self, event: Event) {
        match (&mut self.held, &event) {
            (Some(_), Event::StepStarted(_)) => {}
            (Some(_), Event::CaseFinished(case)) => {
                let held = self.held.take().unwrap_or_default();
                let steps = || {
                    held.iter()
                        .filter_map(|event| if let Event::StepFinished(step) = event { Some(step) } else { None })
                };
                if case.outcome != Outcome::Passed || steps().any(|step| !step.warnings.is_empty()) {
                    steps().for_each(|step| {
                        learn(&mut self.masker, step.inputs.as_object(), &step.exchanges, step.output.as_deref())
                    });
                    held.into_iter().for_each(|earlier| self.emit(earlier));
                }
                self.emit(event);
            }
            (Some(held), _) => held.push(event),
            (None, _) => {
                let mut event = event;
                redact(&mut event, &self.masker);
                self.commands.push(Command::Emit(event));
            }
        }
    }
}
