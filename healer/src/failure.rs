//! The first thing that went wrong in a recording.

use std::sync::LazyLock;

use regex::Regex;
use skillflow_project::page_pattern;
use skillflow_registry::{Exchange, Reply, route_key};
use skillflow_runner::{AssertReport, Event, Outcome, Recording, StepReport, Verdict};

use crate::pattern;
use crate::refusal::said;

/// A position in a list or a text, which is removed because it says nothing about the cause.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^item \d+: | at line \d+ column \d+"));

pub(crate) struct Failure<'r> {
    pub recording: &'r Recording,
    /// The step that failed, or that the assert is about.
    pub step: Option<&'r StepReport>,
    pub assert: Option<&'r AssertReport>,
    /// The failure's message, which holds no expected value.
    pub text: String,
    /// How many steps and asserts passed before it.
    pub progress: usize,
}

impl<'r> Failure<'r> {
    pub fn of(recording: &'r Recording) -> Option<Self> {
        let mut failure = Self { recording, step: None, assert: None, text: String::new(), progress: 0 };
        for event in &recording.events {
            match event {
                Event::StepFinished(step) if step.outcome == Verdict::Failed && !step.judged => {
                    let text = PLACE.replace_all(step.message.as_deref().unwrap_or_default(), "").into_owned();
                    return Some(Self { step: Some(step), text, ..failure });
                }
                Event::Assert(assert) if assert.outcome == Verdict::Failed => {
                    let step = recording.steps().find(|step| Some(&step.id.step) == assert.step.as_ref());
                    let text = format!("{}: {}", assert.subject, assert.message.as_deref().unwrap_or_default());
                    return Some(Self { step, assert: Some(assert), text, ..failure });
                }
                Event::StepFinished(step) => failure.progress += usize::from(step.outcome == Verdict::Passed),
                Event::Assert(assert) => failure.progress += usize::from(assert.outcome == Verdict::Passed),
                _ => {}
            }
        }
        let report = recording.report().filter(|report| report.outcome != Outcome::Passed)?;
        Some(Self { text: report.cause.clone().unwrap_or_default(), ..failure })
    }

    pub fn service(&self) -> &'r str {
        self.step.and_then(|step| step.id.service.as_deref()).unwrap_or_default()
    }

    pub fn last_exchange(&self) -> Option<&'r Exchange> {
        self.step?.exchanges.last().map(|exchange| &**exchange)
    }

    /// A refusal that the plan does not expect.
    pub fn refusal(&self) -> Option<(&'r Exchange, &'r Reply)> {
        if self.step?.outcome != Verdict::Failed {
            return None;
        }
        let exchange = self.last_exchange()?;
        exchange.response.as_ref().filter(|reply| reply.status >= 300).map(|reply| (exchange, reply))
    }

    pub fn is_unanswered(&self) -> bool {
        let outcome = self.recording.report().map(|report| report.outcome);
        // A timeout can cut off the last request of a poll, so the request before it is looked at too.
        let was_never_answered =
            |step: &StepReport| step.exchanges.iter().rev().take(2).all(|one| one.response.is_none());
        matches!(outcome, Some(Outcome::Unreachable | Outcome::Unknown))
            || self.assert.is_none()
                && self.step.is_some_and(|step| !step.exchanges.is_empty() && was_never_answered(step))
    }

    pub fn summary(&self) -> String {
        let skill = self.step.map(|step| format!("{}: ", step.id.skill)).unwrap_or_default();
        match self.refusal() {
            Some((exchange, reply)) if !exchange.route.is_empty() => {
                format!("{} answers {}", exchange.route, reply.status)
            }
            _ => format!("{skill}{}", self.text),
        }
    }

    /// A text that is the same for all failures with one cause, whatever their plans and ids.
    pub fn fingerprint(&self) -> String {
        static VARYING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[0-9a-f-]*[0-9][0-9a-f-]*\b|\$\w+"));
        let run_id = self.recording.run_id().unwrap_or("\0");
        let steady = |text: &str| VARYING.replace_all(&text.replace(run_id, "0"), "0").into_owned();
        let route = self.last_exchange().map(|exchange| route_key(&exchange.route));
        if let Some(miss) =
            self.step.and_then(|step| step.element.as_ref()).filter(|own| own.matches == 0 && self.assert.is_none())
        {
            return format!(
                "{} {} has no {}",
                self.service(),
                page_pattern(&miss.path, run_id),
                steady(&miss.locator.to_string())
            );
        }
        let what = match self.refusal() {
            _ if self.is_unanswered() => return format!("{} gives no answer", self.service()),
            Some((_, reply)) => format!("{} {}", reply.status, steady(&said(&reply.body))),
            None => steady(&self.text),
        };
        format!("{} {} {what}", self.service(), route.unwrap_or_default())
    }
}
