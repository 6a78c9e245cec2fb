//! Waiting between the calls of one step: for `until`, for a retry, and for a page.

use std::time::Duration;

use humantime::format_duration;
use serde_json::Value;
use skillflow_registry::plain;
use skillflow_validator::{Until, difference};

use super::{Ending, LAST_POLL, Next, Setting, StepRun, fail};
use crate::step_result::{Source, StepResult};
use crate::{AssertReport, Outcome};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

impl StepRun {
    /// Judges one poll. Gives `None` if `until` is met.
    pub(super) fn polled(&mut self, until: &Until, answer: &StepResult, at: &Setting) -> Option<Next> {
        let report = AssertReport::of_check(at.case, &at.step.label, &until.check);
        let mut report = report.evaluate_check(&until.check, &[Source { step: at.step, answer }], at.bus);
        let stop = self.reason_to_stop(until, report.actual.as_deref(), at);
        if let Some(reason) = &stop {
            report = report.judged(Err(reason.into()), &answer.exchanges);
        }
        match self.keep_verdict(report) {
            true => self.polled_too_late(until.within),
            false => Some(stop.map_or_else(|| self.poll_again(until.within, at), fail)),
        }
    }

    /// Gives `None` once `within` has passed `since`, or the step's `until` has expired, or would within `least`.
    pub(super) fn pause(&mut self, since: Duration, within: Duration, least: Duration, at: &Setting) -> Option<Next> {
        let deadline =
            at.step.until.iter().map(|until| self.item_started + until.within).fold(since + within, Duration::min);
        let growing = (FIRST_PAUSE * 2_u32.pow(self.pauses.min(20))).min(LONGEST_PAUSE.max(within / 100));
        let interval = at.step.until.as_ref().and_then(|until| until.interval);
        let pause = interval.unwrap_or(growing).max(least).min(deadline.saturating_sub(at.now));
        self.pauses += 1;
        self.item_spent += pause;
        (!pause.is_zero() && pause >= least).then_some(Next::Sleep(pause))
    }

    /// Says so if a poll saw a value of `fail_on`. Its capitals and its type do not matter, as stopping never makes a test pass.
    fn reason_to_stop(&self, until: &Until, seen: Option<&Value>, at: &Setting) -> Option<String> {
        let (values, seen) = until.fail_on.as_ref().zip(seen)?;
        let values = match values.resolve(&at.bus.with_item(self.item())) {
            Ok(Value::Array(values)) => values,
            Ok(value) => vec![value],
            Err(cause) => return Some(format!("`fail_on` has no value: {cause}")),
        };
        let seen = seen.as_array().map_or(std::slice::from_ref(seen), Vec::as_slice);
        let is_final = |value: &Value| {
            seen.iter().any(|own| difference(own, value).is_none() || plain(own).eq_ignore_ascii_case(&plain(value)))
        };
        values.iter().any(is_final).then(|| "`until` stopped early, because the value is one of `fail_on`".into())
    }

    /// What a poll sees after an outage may have come about at any time in it.
    fn polled_too_late(&mut self, within: Duration) -> Option<Next> {
        let after = self.last_began?.saturating_sub(self.item_started);
        (after > within + LAST_POLL).then(|| {
            self.own_assert = None;
            let [after, within] = [Duration::from_secs(after.as_secs()), within].map(format_duration);
            let message = format!("no worker was free to poll until {after} had passed, so nothing shows that `until` was met within {within}");
            Next::End(Ending::Failed(Outcome::Unreachable, message))
        })
    }

    pub(super) fn look_again(&mut self, at: &Setting) -> Option<Next> {
        self.pause(self.item_started, at.time_to_look_again()?, Duration::ZERO, at)
    }

    pub(super) fn poll_again(&mut self, within: Duration, at: &Setting) -> Next {
        self.refused_since = None;
        self.pause(self.item_started, within, Duration::ZERO, at)
            .unwrap_or_else(|| fail(format!("`until` was not met within {}", format_duration(within))))
    }
}
