//! One step from its first call to its last: items, retries, polls and expected refusals.

mod capture;
mod done;
mod polling;
mod refusals;
mod sent;
mod slim;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Effect, ErrorKind, Exchange, JsonType, MASK, Notes, Reply, SharedValue, Spellings, Terms};
use skillflow_validator::{Check, Op, Pages, Plan, REDIRECTS, Scope, Step, Template, limits};

use self::sent::Sent;
use crate::bus::View;
use crate::call::acts_unseen;
use crate::step_result::{Source, StepResult};
use crate::{AssertReport, Call, CallError, CallReport, CaseId, Outcome, RunInfo, Verdict};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the last poll, sent as time runs out, may take.
const LAST_POLL: Duration = Duration::from_secs(1);
const EXCHANGES_KEPT: usize = 1_000;
const WARNINGS_KEPT: usize = 10;
/// A float holds every integer below this size exactly.
const EXACT_INTEGERS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What a step needs from its case.
pub(crate) struct Setting<'a> {
    pub case: &'a CaseId,
    pub step: &'a Step,
    pub run: &'a RunInfo,
    /// The case, and how far each of its other steps has got.
    pub plan: &'a Plan,
    pub others: &'a [StepRun],
    pub index: usize,
    pub bus: &'a View<'a>,
    pub now: Duration,
    /// For a clean-up step that begins: the items that need no call.
    pub passed_over: Vec<Value>,
    /// Whether this is the clean-up of an earlier run.
    pub is_resumed: bool,
    /// For a browser step: the asserts on its output, each with the bus as it reads it, if it is due when the step ends.
    pub checks: Vec<(&'a Check, Option<View<'a>>)>,
}

pub(crate) enum Next {
    Call(Box<Call>),
    Sleep(Duration),
    End(Ending),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Ending {
    Passed,
    Skipped(String),
    Cancelled,
    Failed(Outcome, String),
}

/// One of a `for_each`, which may be null.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub value: Value,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StepRun {
    /// One `None` for a step with no `for_each`.
    items: Vec<Option<Item>>,
    /// Whether `when` held, so that an empty `for_each` gives an empty list.
    listed: bool,
    /// The position of the item in hand.
    current: usize,
    item_started: Duration,
    /// The item's calls and pauses, without the time that the scheduler was busy elsewhere.
    item_spent: Duration,
    last_began: Option<Duration>,
    /// When the refusals to retry on began.
    refused_since: Option<Duration>,
    /// The first failure of a clean-up step, which goes on with its other items after a failure.
    first_failure: Option<Ending>,
    pauses: u32,
    pub started: Duration,
    pub calls: usize,
    pub inputs: Map<String, Value>,
    #[serde(default)]
    sent: Sent,
    /// How the numbers in `inputs` were written where they came from.
    spellings: Spellings,
    pub answers: Vec<StepResult>,
    pub exchanges: VecDeque<Arc<Exchange>>,
    pub exchanges_dropped: usize,
    /// Each warning once, and the log of the last call.
    pub notes: Notes,
    /// The latest verdict of its `until` or `expect_error`.
    pub own_assert: Option<AssertReport>,
    /// For how many of its items it did, or may have done, something to clean up after.
    pub made: usize,
    pub unknown_writes: Vec<String>,
    /// Whether it sent a write, accepted or not.
    pub wrote: bool,
    /// For a clean-up step: why the latest of its items needed nothing done.
    needless: Option<String>,
    /// For a clean-up step: whether one of its calls failed in a way that may pass, and is known to have had no effect.
    pub may_work_later: bool,
    /// Whether its identity could not log in.
    #[serde(default)]
    pub was_locked_out: bool,
}

impl Setting<'_> {
    /// Clean-up passes over each item of a written list whose step gave nothing.
    fn items_of(&self, list: &Template) -> Result<Value, String> {
        let is_there = |item: &&Template| item.reads().iter().all(|(name, _)| self.bus.get(name).is_ok());
        match list {
            Template::List(items) if self.step.cleanup => {
                items.iter().filter(is_there).map(|item| item.resolve(self.bus)).collect()
            }
            list => list.resolve(self.bus),
        }
    }

    fn terms(&self, timeout: Duration, spellings: Spellings, sent: Sent) -> Terms {
        let looks_again = self.step.skill.spec().abilities.looks_again_for.is_some();
        let until = if looks_again { self.step.until.as_ref().map(|until| &until.check) } else { None };
        let checks = self.checks.iter().map(|(check, _)| *check).chain(until);
        let field =
            |check: &Check| check.unprefixed.as_ref().unwrap_or(&check.field).first_name().unwrap_or_default().into();
        Terms {
            timeout,
            asserted: checks.clone().map(field).collect(),
            denies: checks.into_iter().any(|check| matches!(check.op, Op::Ne | Op::NotContains)),
            all_pages: (self.step.pages == Some(Pages::All)).then(|| self.step.skill.spec().paging_or_guess()),
            spellings,
            headers: sent.headers,
            identity_headers: sent.identity_headers,
            raw_body: sent.raw_body,
            invalid: self.step.invalid.clone(),
            wants_text: self.step.captures.iter().any(skillflow_validator::Capture::reads_the_text),
            expects_any_403: self
                .step
                .expect_error
                .iter()
                .any(|error| error.refusal.status.matches(403) && error.refusal.message.is_none()),
            expects_redirect: self.step.expect_error.iter().any(|error| error.refusal.status.matches_a_redirect())
                || self.step.tolerate.as_ref().is_some_and(|own| REDIRECTS.into_iter().any(|status| own.names(status))),
        }
    }

    /// For how long the step's skill is called again while it is not ready.
    fn time_to_look_again(&self) -> Option<Duration> {
        let usual = self.step.skill.spec().abilities.looks_again_for.filter(|wait| !wait.is_zero())?;
        Some(self.step.until.as_ref().map(|until| until.within).or(self.step.timeout).unwrap_or(usual))
    }
}

fn fail(message: impl Into<String>) -> Next {
    Next::End(Ending::Failed(Outcome::Failed, message.into()))
}

impl StepRun {
    pub fn begin(&mut self, at: &Setting) -> Next {
        self.started = at.now;
        match at.step.when.as_ref().map(|when| when.resolve(at.bus)) {
            None | Some(Ok(Value::Bool(true))) => {}
            Some(Ok(Value::Bool(false))) => return Next::End(Ending::Skipped("`when` is false".into())),
            Some(Ok(other)) => {
                return fail(format!("`when` is {}, not true or false", JsonType::of(&other).with_article()));
            }
            Some(Err(cause)) => return fail(format!("`when` cannot be decided: {cause}")),
        }
        self.listed = true;
        self.items = match at.step.for_each.as_ref().map(|list| at.items_of(list)) {
            None => vec![None],
            Some(Ok(Value::Array(items))) if items.is_empty() => {
                return Next::End(Ending::Skipped("`for_each` is empty".into()));
            }
            Some(Ok(Value::Array(items))) if items.len() > limits::FOR_EACH_ITEMS => {
                return fail(format!(
                    "`for_each` has {} items, more than the limit of {}",
                    items.len(),
                    limits::FOR_EACH_ITEMS
                ));
            }
            Some(Ok(Value::Array(items))) => items
                .into_iter()
                .filter(|item| !at.passed_over.contains(item))
                .map(|value| Some(Item { value }))
                .collect(),
            Some(Ok(other)) => {
                return fail(format!("`for_each` is {}, not a list", JsonType::of(&other).with_article()));
            }
            Some(Err(cause)) => return fail(format!("`for_each` has no list: {cause}")),
        };
        let next = self.start_item(at);
        self.past_failures(next, at)
    }

    /// A step of an earlier run, as far as clean-up needs it.
    pub fn as_it_ended(items: Vec<Option<Item>>, made: usize, answers: Vec<StepResult>) -> Self {
        Self { listed: !items.is_empty(), items, made, answers, ..Self::default() }
    }

    /// How many of its items have had a call, or have one under way.
    pub fn items_begun(&self) -> usize {
        self.items.len().min(self.current + 1)
    }

    pub fn items(&self) -> &[Option<Item>] {
        &self.items
    }

    pub fn unmade_items(&self) -> impl Iterator<Item = &Value> {
        let (made, others) = self.items.split_at(self.made);
        others.iter().filter(|item| !made.contains(item)).flatten().map(|item| &item.value)
    }

    fn item(&self) -> Option<&Value> {
        Some(&self.items.get(self.current)?.as_ref()?.value)
    }

    /// The position of the item in hand, for a step with `for_each`.
    fn item_index(&self) -> Option<usize> {
        self.item().map(|_| self.current)
    }

    /// Whether references have something to read. With `for_each`, that is a list of what the items so far gave.
    pub fn has_output(&self, step: &Step) -> bool {
        if step.for_each.is_some() { self.listed } else { !self.answers.is_empty() }
    }

    /// What references read as `name`, which is the step's `outputs_as` or one of its captures.
    pub fn value_of(&self, step: &Step, name: &str) -> Option<SharedValue> {
        let is_output = step.outputs_as.as_deref() == Some(name);
        let mut values = self.answers.iter().filter_map(|answer| match is_output {
            true => Some(answer.output.clone()),
            false => answer.captured.get(name).cloned().map(SharedValue::from),
        });
        if step.for_each.is_none() {
            return values.next();
        }
        self.listed.then(|| Value::from_iter(values.map(|value| value.to_value())).into())
    }

    /// Says which item failed. Clean-up attempts its other items all the same.
    fn past_failures(&mut self, mut next: Next, at: &Setting) -> Next {
        while let (Next::End(Ending::Failed(outcome, message)), Some(item)) = (&next, self.item_index()) {
            let failure = Ending::Failed(*outcome, format!("item {}: {message}", item + 1));
            if !at.step.cleanup {
                return Next::End(failure);
            }
            self.first_failure.get_or_insert(failure);
            next = self.next_item(at);
        }
        next
    }

    fn next_item(&mut self, at: &Setting) -> Next {
        self.current += 1;
        self.start_item(at)
    }

    fn start_item(&mut self, at: &Setting) -> Next {
        while self.current < self.items.len() {
            if let Err(cause) = self.resolve_inputs(at) {
                return fail(cause);
            }
            let Some(other) = at.step.cleanup.then(|| at.done_by(&self.inputs)).flatten() else {
                (self.item_started, self.item_spent, self.pauses, self.refused_since) =
                    (at.now, Duration::ZERO, 0, None);
                return self.call(at);
            };
            self.needless = Some(format!("`{}` has done that already", other.label));
            self.current += 1;
        }
        let ending = match self.needless.take() {
            Some(reason) if self.answers.is_empty() => Ending::Skipped(reason),
            _ => Ending::Passed,
        };
        Next::End(self.first_failure.take().unwrap_or(ending))
    }

    fn resolve_inputs(&mut self, at: &Setting) -> Result<(), String> {
        let (mut inputs, bus) = (Map::new(), at.bus.with_item(self.item()));
        let sent = Sent::of(at.step, &bus, at.is_resumed)?;
        for (name, template) in &at.step.inputs {
            let value = template.resolve(&bus).map_err(|cause| format!("the input `{name}` has no value: {cause}"))?;
            if at.is_resumed && !at.step.passes_on() && value.to_string().contains(MASK) {
                return Err(format!("the input `{name}` needs a secret, and the journal keeps none"));
            }
            inputs.insert(
                name.clone(),
                if at.step.invalid.contains(name) { value } else { as_declared(value, name, at.step) },
            );
        }
        if bus.has_spellings() {
            self.spellings = bus.spellings_for(&at.step.inputs, &inputs.clone().into())?;
        }
        (self.inputs, self.sent) = (inputs, sent);
        Ok(())
    }

    pub fn call(&self, at: &Setting) -> Next {
        let (skill, waiting) = (&at.step.skill, at.step.skill.time_to_wait(&self.inputs));
        let mut timeout = at.step.timeout.unwrap_or(skill.spec().timeout.unwrap_or(DEFAULT_TIMEOUT) + waiting);
        if let Some(until) = &at.step.until {
            timeout = timeout.min((self.item_started + until.within).saturating_sub(at.now) + LAST_POLL);
        }
        let idempotency_key = format!("{}-{}-{}", at.run.id, at.index, self.current);
        let (inputs, identity) = (self.inputs.clone(), at.step.identity.clone());
        Next::Call(Box::new(Call {
            inputs,
            identity,
            idempotency_key,
            terms: at.terms(timeout, self.spellings.clone(), self.sent.clone()),
        }))
    }

    pub fn call_ended(&mut self, report: CallReport, at: &Setting) -> Next {
        let next = self.judge(report, at);
        self.past_failures(next, at)
    }

    fn judge(&mut self, report: CallReport, at: &Setting) -> Next {
        let known = self.unknown_writes.len();
        self.record(&report, at.step);
        let CallReport { result, exchanges, notes, .. } = report;
        (self.notes.reply_text, self.notes.was_logged_in) = (notes.reply_text, notes.was_logged_in);
        if let Some(write) = self.unknown_writes.get(known) {
            // A later request's answer cannot show that the lost one did nothing.
            let cause = result.err().map(|error| format!(" ({})", error.describe().1)).unwrap_or_default();
            let message = format!("outcome unknown: {write} may have taken effect, and is not repeated{cause}");
            return Next::End(Ending::Failed(Outcome::Unknown, message));
        }
        let error = match result {
            Ok(output) => return self.answered(output, exchanges, at),
            Err(CallError::Aborted | CallError::Withheld(Outcome::Interrupted, _)) => {
                return Next::End(Ending::Cancelled);
            }
            Err(error) => error,
        };
        let (outcome, message) = error.describe();
        self.was_locked_out |= matches!(&error, CallError::Skill(error) if *error.kind() == ErrorKind::LoginRefused);
        if matches!(&error, CallError::Skill(error) if *error.kind() == ErrorKind::NotYet)
            && let Some(next) = self.look_again(at)
        {
            return next;
        }
        let last = if at.step.cleanup && at.step.expect_error.is_none() { exchanges.last() } else { None };
        if last.is_some_and(|last| at.is_gone(last)) {
            self.needless = Some("it is gone already".into());
            return self.next_item(at);
        }
        let status = last.and_then(|last| last.response.as_ref()).map(|reply| reply.status);
        // A request whose login had expired counts as a refused lookup, and may work with a new login.
        let is_of_a_lookup =
            matches!(&error, CallError::Skill(own) if matches!(own.kind(), ErrorKind::Refused { lookup: true, .. }));
        let is_passing = is_of_a_lookup
            || matches!(outcome, Outcome::Unreachable | Outcome::Misconfigured)
            || matches!(status, Some(401 | 429 | 503));
        self.may_work_later |= at.step.cleanup && is_passing;
        if let CallError::Skill(error) = &error
            && let ErrorKind::Refused { status, body, lookup, .. } = error.kind()
            && let Some(next) = self.refused((*status, body, *lookup), &message, exchanges, at)
        {
            return next;
        }
        // The last poll's verdict is not why the step failed.
        self.own_assert = None;
        Next::End(Ending::Failed(outcome, message))
    }

    fn record(&mut self, report: &CallReport, step: &Step) {
        let spec = step.skill.spec();
        if matches!(report.result, Err(CallError::Withheld(..))) && !report.repeated {
            return;
        }
        let is_lost = matches!(report.result, Err(CallError::Lost(_)));
        let cut_off = is_lost || matches!(report.result, Err(CallError::TimedOut(_) | CallError::Aborted));
        let never_began = matches!(&report.result, Err(CallError::Skill(error)) if matches!(error.kind(), ErrorKind::Misconfigured | ErrorKind::LoginRefused | ErrorKind::NotYet));
        let unseen = spec.effect == Effect::Write
            && (is_lost || report.repeated || acts_unseen(spec) && report.exchanges.is_empty());
        let crashed_on = |one: &Exchange| one.write && one.response.as_ref().is_some_and(|reply| reply.status >= 500);
        if report.result.is_ok()
            || (unseen && !never_began)
            || report.exchanges.iter().any(|one| one.may_have_had_effect() || crashed_on(one))
        {
            self.made = self.current + 1;
        }
        self.wrote |= spec.effect == Effect::Write
            && !(never_began && spec.abilities.acts_unseen)
            && (unseen || report.exchanges.is_empty() || report.exchanges.iter().any(|one| one.write && one.sent));
        self.item_spent += report.duration;
        self.last_began = report.began;
        if !spec.idempotent {
            // A plan that expects the gateway's very status is a test of the gateway.
            let is_expected =
                |reply: &Reply| step.expect_error.as_ref().is_some_and(|own| own.refusal.status.names(reply.status));
            let lost = report
                .exchanges
                .iter()
                .filter(|one| one.is_unanswered_write() && !one.response.as_ref().is_some_and(is_expected));
            self.unknown_writes.extend(lost.map(|one| format!("{} {}", one.method, one.url)));
            self.unknown_writes.extend((cut_off && unseen).then(|| format!("`{}`", step.label)));
        }
        self.calls += 1;
        self.notes.log.clone_from(&report.notes.log);
        self.notes.sighting.clone_from(&report.notes.sighting);
        for warning in &report.notes.warnings {
            if self.notes.warnings.len() < WARNINGS_KEPT && !self.notes.warnings.contains(warning) {
                self.notes.warnings.push(warning.clone());
            }
        }
        self.slim_earlier_exchanges();
        self.exchanges.extend(report.exchanges.iter().cloned());
        let excess = self.exchanges.len().saturating_sub(EXCHANGES_KEPT);
        self.exchanges_dropped += self.exchanges.drain(..excess).count();
    }

    fn answer(&self, output: Value, exchanges: Vec<Arc<Exchange>>, at: &Setting) -> StepResult {
        let inputs = if at.step.skill.spec().effect == Effect::Write { self.inputs.clone() } else { Map::new() };
        StepResult {
            item: self.item().cloned(),
            inputs,
            output: output.into(),
            captured: Map::new(),
            duration: self.item_spent,
            exchanges,
        }
    }

    /// Keeps the answer of the item in hand with what the step captures from it, and goes on to the next item.
    fn accept(&mut self, mut answer: StepResult, at: &Setting) -> Next {
        let captured = capture::capture_all(&at.step.captures, &mut answer, self.notes.reply_text.take().as_deref());
        self.keep_answer(answer, at);
        match captured {
            Ok(()) => self.next_item(at),
            Err(missing) => fail(missing),
        }
    }

    fn answered(&mut self, output: Value, exchanges: Vec<Arc<Exchange>>, at: &Setting) -> Next {
        let mut answer = self.answer(output, exchanges, at);
        if let Some(expected) = &at.step.expect_error {
            let message = "it should have been refused, and was accepted";
            let mut report = AssertReport::of_refusal(at.case, &at.step.label, &expected.refusal);
            let status = answer.exchanges.last().and_then(|last| Some(last.response.as_ref()?.status));
            report.actual = status.map(|status| serde_json::json!({"status": status}).into());
            self.keep_verdict(report.judged(Err(message.into()), &answer.exchanges));
            // Clean-up needs what was made, and any header that says where it is.
            drop(capture::capture_all(&at.step.captures, &mut answer, self.notes.reply_text.as_deref()));
            self.answers.push(answer);
            return fail(message);
        }
        if let Some(next) = at.step.until.as_ref().and_then(|until| self.polled(until, &answer, at)) {
            // Clean-up may need what the last poll saw.
            self.answers.extend(matches!(next, Next::End(_)).then_some(answer));
            return next;
        }
        let is_unmet = |(check, bus): &(&Check, Option<View>)| {
            let verdict = |bus| {
                AssertReport::of_check(at.case, "", check)
                    .evaluate_check(check, &[Source { step: at.step, answer: &answer }], bus)
                    .outcome
            };
            bus.as_ref().map(verdict) == Some(Verdict::Failed)
        };
        if at.step.skill.spec().effect == Effect::Read
            && at.checks.iter().any(is_unmet)
            && let Some(next) = self.look_again(at)
        {
            return next;
        }
        self.accept(answer, at)
    }

    /// Whether it passed.
    fn keep_verdict(&mut self, report: AssertReport) -> bool {
        let passed = report.outcome == Verdict::Passed;
        let item = if passed { None } else { self.item_index() };
        self.own_assert = Some(AssertReport { item, ..report });
        passed
    }
}

/// 2.0 is 2 to a tester, but not to serde.
fn as_declared(value: Value, name: &str, step: &Step) -> Value {
    let whole = value.as_f64().filter(|float| value.is_f64() && float.fract() == 0.0 && float.abs() < EXACT_INTEGERS);
    let wants_integer = || step.skill.spec().input(name).is_some_and(|input| !input.shape.may_be(JsonType::Number));
    match whole {
        Some(float) if wants_integer() => (float as i64).into(),
        _ => value,
    }
}
