//! A run as it happens: one line for each step and assert, and the evidence under each failure.

use std::sync::Arc;

use skillflow_registry::Exchange;
use skillflow_registry::page::WEB_OPEN;
use skillflow_runner::{AssertReport, CaseId, CaseReport, Event, Outcome, StepReport, Verdict};

use crate::detail::detail;
use crate::text::{BAD, FAINT, GOOD, OPEN, STRONG, count, inert, lines, paint};

const EXCHANGES_SHOWN: usize = 3;
const LOG_LINES_SHOWN: usize = 30;

pub fn event(event: &Event) -> String {
    lines(match event {
        Event::CaseStarted { case, .. } if case.name == case.file || case.file.is_empty() => {
            vec![paint(STRONG, &case.name)]
        }
        Event::CaseStarted { case, .. } => vec![format!("{} {}", paint(STRONG, &case.name), paint(FAINT, &case.file))],
        Event::StepFinished(step) => step_lines(step),
        Event::Assert(assert) => assert_lines(assert),
        Event::AttemptFailed(case) | Event::CaseFinished(case) => case_lines(case),
        Event::CaseSkipped(CaseId { name, skip: Some(why), .. }) => {
            vec![paint(STRONG, name), format!("{} {}", paint(OPEN, "SKIPPED"), inert(why)), String::new()]
        }
        _ => Vec::new(),
    })
}

fn mark(verdict: Verdict) -> String {
    match verdict {
        Verdict::Passed => paint(GOOD, "✓"),
        Verdict::Failed => paint(BAD, "✗"),
        Verdict::Skipped | Verdict::Cancelled => paint(FAINT, "-"),
    }
}

pub(crate) fn time(millis: f64) -> String {
    if millis < 1000.0 { format!("{millis:.0} ms") } else { format!("{:.1} s", millis / 1000.0) }
}

/// Browser steps have three names between them, so each says what it is about.
fn in_browser(step: &StepReport) -> String {
    let element = step.element.as_ref().map(|element| &element.locator).filter(|locator| !locator.is_empty());
    let path = if step.id.skill == WEB_OPEN { step.inputs["path"].as_str() } else { None };
    let action = if step.element.is_some() { step.inputs["action"].as_str() } else { None };
    let parts = [path.or(action).map(str::to_owned), element.map(ToString::to_string)];
    parts.into_iter().flatten().map(|part| format!(" {part}")).collect()
}

fn step_lines(step: &StepReport) -> Vec<String> {
    let skill = if step.id.step.ends_with(&step.id.skill) { String::new() } else { format!(" ({})", step.id.skill) };
    let identity = step.id.identity.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
    let skill = skill + &in_browser(step);
    let name = format!("{}{}{skill}{identity}", if step.id.cleanup { "finally " } else { "" }, step.id.step);
    let title = format!("  {} {}", mark(step.outcome), inert(name));
    let message = step.message.as_deref().unwrap_or_default();
    let note = match step.outcome {
        Verdict::Skipped => format!("skipped: {message}"),
        Verdict::Cancelled => format!("cancelled: {message}"),
        _ if step.calls > 1 => format!("{}, {} calls", time(step.duration_ms), step.calls),
        _ => time(step.duration_ms),
    };
    let mut lines = vec![format!("{title}  {}", paint(FAINT, note))];
    if step.outcome == Verdict::Failed {
        lines.push(format!("      {}", inert(message)));
        lines.extend(step.description.iter().map(|text| detail("about", text)));
        // Earlier calls were other items, or the same request again.
        let shown = if step.calls > 1 { 1 } else { EXCHANGES_SHOWN };
        if !step.judged {
            lines.extend(step.exchanges.iter().rev().take(shown).rev().flat_map(exchange_lines));
        }
        let log: Vec<_> = step.log.lines().collect();
        lines.extend(log[log.len().saturating_sub(LOG_LINES_SHOWN)..].iter().map(|line| detail("log", line)));
    }
    lines.extend(step.warnings.iter().map(|warning| format!("      {}: {}", paint(OPEN, "warning"), inert(warning))));
    lines
}

fn assert_lines(assert: &AssertReport) -> Vec<String> {
    let owner = assert.step.as_ref().map(|step| format!("{step}: ")).unwrap_or_default();
    let claim = match (assert.op.as_str(), &assert.expected) {
        ("expr", _) => assert.subject.clone(),
        ("expect_error", Some(expected)) => format!("is refused with {expected}"),
        (op, Some(expected)) => format!("{} {op} {expected}", assert.subject),
        (op, None) => format!("{} {op}", assert.subject),
    };
    let title = format!("  {} assert {}", mark(assert.outcome), inert(owner + &claim));
    let message = assert.message.as_deref().unwrap_or_default();
    match assert.outcome {
        Verdict::Passed => return vec![title],
        Verdict::Skipped | Verdict::Cancelled => {
            return vec![format!("{title}  {}", paint(FAINT, format!("skipped: {message}")))];
        }
        Verdict::Failed => {}
    }
    let item = assert.item.map(|item| format!("item {}: ", item + 1)).unwrap_or_default();
    let mut lines = vec![title, format!("      {item}{}", inert(message))];
    let (expected, actual) = match &assert.difference {
        Some(difference) => (difference.expected.as_ref(), difference.actual.as_ref()),
        None => (assert.expected.as_ref(), assert.actual.as_deref()),
    };
    lines.extend(expected.iter().map(|expected| detail("expected", expected)));
    lines.extend(actual.iter().map(|actual| detail(if assert.op == "expr" { "where" } else { "actual" }, actual)));
    lines.extend(assert.exchanges.iter().rev().take(EXCHANGES_SHOWN).rev().flat_map(exchange_lines));
    lines
}

fn exchange_lines(exchange: &Arc<Exchange>) -> Vec<String> {
    let body = |body: &serde_json::Value| if body.is_null() { String::new() } else { format!(" {body}") };
    let mut lines = vec![detail("request", format!("{} {}{}", exchange.method, exchange.url, body(&exchange.body)))];
    lines.push(match &exchange.response {
        Some(reply) => detail("response", format!("{}{}", reply.shown_status(), body(&reply.body))),
        None => detail("response", format!("none; {}", exchange.error.as_deref().unwrap_or_default())),
    });
    lines
}

pub(crate) fn outcome(outcome: Outcome) -> String {
    match outcome {
        Outcome::Passed => paint(GOOD.bold(), "PASSED"),
        Outcome::Failed => paint(BAD, "FAILED"),
        Outcome::Unreachable => paint(BAD, "UNREACHABLE"),
        Outcome::Unknown => paint(BAD, "OUTCOME UNKNOWN"),
        Outcome::Misconfigured => paint(BAD, "MISCONFIGURED"),
        Outcome::NeedsReview => paint(OPEN, "NEEDS REVIEW"),
        Outcome::Interrupted => paint(OPEN, "INTERRUPTED"),
    }
}

fn case_lines(case: &CaseReport) -> Vec<String> {
    let passed = || {
        format!(
            "{}, {}, {}",
            count(case.steps_passed, "step"),
            count(case.asserts_passed, "assert"),
            time(case.duration_ms)
        )
    };
    let title = if case.flaky { paint(OPEN, "FLAKY") } else { outcome(case.outcome) };
    let attempt = if case.attempt > 1 { format!(" on attempt {}:", case.attempt) } else { String::new() };
    let mut lines = vec![format!("{title}{attempt} {}", inert(case.cause.clone().unwrap_or_else(passed)))];
    if case.outcome != Outcome::Passed
        && let Some(text) = &case.description
    {
        lines.push(format!("  about this test: {}", inert(text)));
    }
    lines.extend(case.not_retried.iter().map(|reason| format!("  not retried: {}", inert(reason))));
    lines.extend(
        case.unknown_writes.iter().map(|write| format!("  check by hand whether this took effect: {}", inert(write))),
    );
    lines.extend(case.pages.iter().flat_map(crate::pages::snapshot_lines));
    lines.push(String::new());
    lines
}

/// The steps and asserts as a terminal shows them.
pub(crate) fn story(events: &[Event]) -> String {
    events.iter().map(event).collect()
}
