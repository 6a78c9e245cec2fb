//! Decides what a case does next. It reads no clock, does no I/O and spawns nothing, so the same inputs always give
//! the same commands.

mod cleanup;
mod going_on;
mod leftovers;
mod outbox;
mod pages;
mod progress;
mod rounds;
mod verdicts;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillflow_registry::Masker;
use skillflow_registry::page::Snapshot;
use skillflow_validator::{Origin, Purpose, RANDOM, Scope, Step, ValidPlan, random_value};

pub use self::cleanup::IS_LEFT;
use self::going_on::GoingOn;
pub(crate) use self::leftovers::Journaled;
pub use self::leftovers::{Leftovers, Trace};
pub use self::outbox::{Evidence, known_secrets};
pub use self::progress::Progress;
use crate::bus::{Bus, SHARED};
use crate::event::millis;
use crate::step::{Ending, Next, Setting, StepRun};
use crate::{AssertReport, Call, CallReport, CaseId, CaseReport, Event, Outcome, StepId, StepReport, Verdict};

/// One attempt at a case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunInfo {
    /// `$run.id`.
    pub id: String,
    /// `$run.now`, as RFC 3339.
    pub now: String,
    /// The case's position in the run.
    pub number: usize,
    pub evidence: Evidence,
    /// Makes the case behave as if its plan had `keep_going`.
    #[serde(default)]
    pub keep_going: bool,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "an input is handled at once and never stored")]
pub enum Input {
    Start,
    CallEnded { step: usize, report: CallReport },
    Woke { step: usize },
    Looked(Vec<Snapshot>),
    Interrupt,
}

#[derive(Debug)]
pub enum Command {
    /// Answer with [`Input::CallEnded`].
    Call { step: usize, call: Box<Call> },
    /// Answer with [`Input::Woke`].
    Sleep { step: usize, duration: Duration },
    /// End the step's call early. It is still answered.
    Abort { step: usize },
    /// Answer with [`Input::Looked`]: the pages that the case has open, with these secrets hidden.
    Look(Box<Masker>),
    /// Reports an event. No command follows [`Event::CaseFinished`].
    Emit(Event),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum State {
    Waiting,
    Calling,
    Sleeping,
    Ended(Verdict),
}

pub struct Scheduler {
    plan: ValidPlan,
    case: CaseId,
    run: RunInfo,
    bus: Bus,
    masker: Masker,
    states: Vec<State>,
    runs: Vec<StepRun>,
    /// The asserts not yet reported.
    open_asserts: Vec<usize>,
    asserts_passed: usize,
    /// What went wrong. Once it is set, nothing starts but clean-up, unless the case is `going_on`.
    cause: Option<(Outcome, String)>,
    going_on: Option<GoingOn>,
    blamed: Option<Origin>,
    interrupted: bool,
    finished: bool,
    now: Duration,
    commands: Vec<Command>,
    /// Unmasked events that wait for the outcome.
    held: Option<Vec<Event>>,
    pages: pages::Pages,
    /// The steps of `plan` that were started after the case had stopped, because clean-up needs them.
    revived: Vec<usize>,
    /// Whether it only finishes the clean-up of an earlier run.
    is_resumed: bool,
    /// The items of each clean-up step that the earlier run has removed.
    removed_earlier: Vec<(usize, Value)>,
}

impl Scheduler {
    pub fn new(plan: ValidPlan, run: RunInfo) -> Self {
        let (mut bus, mut masker, mut vars) = (Bus::default(), outbox::known_secrets(&plan), plan.project_vars.clone());
        let mut cause = plan.pending_review.then(|| {
            (Outcome::NeedsReview, r#"the plan awaits review; read it, then remove "review": "pending""#.to_owned())
        });
        bus.publish(SHARED, "run", json!({"id": run.id, "now": run.now}));
        bus.publish(SHARED, "matrix", plan.matrix.clone());
        bus.publish(SHARED, "vars", Value::from(vars.clone()));
        bus.spellings_of_plan.clone_from(&plan.spellings);
        rounds::open_rounds(&plan, &mut bus);
        for names in Vec::from_iter(&plan.random).chunk_by(|one, next| one.0 == next.0) {
            let values: Value =
                names.iter().filter_map(|(_, name)| Some((name.as_str(), random_value(&run.id, name)?))).collect();
            masker.learn(&values);
            bus.publish(names[0].0, RANDOM, values);
        }
        for (name, template) in &plan.vars {
            match template.resolve(&bus.view(0)) {
                Ok(value) => drop(vars.insert(name.clone(), value)),
                Err(why) => {
                    cause = cause.or(Some((Outcome::Failed, format!("the variable `{name}` has no value: {why}"))))
                }
            }
            bus.publish(SHARED, "vars", Value::from(vars.clone()));
        }
        masker.learn(&vars.into());
        // A screenshot needs every secret before the case ends.
        let has_pages = plan.steps.iter().any(|step| step.skill.spec().abilities.drives_pages);
        Self {
            case: CaseId::masked(&plan, run.number, &masker),
            held: (run.evidence == Evidence::OfFailures && !has_pages).then(Vec::new),
            going_on: ((plan.keep_going || run.keep_going) && cause.is_none()).then(GoingOn::default),
            run,
            bus,
            masker,
            states: vec![State::Waiting; plan.steps.len()],
            runs: plan.steps.iter().map(|_| StepRun::default()).collect(),
            open_asserts: (0..plan.asserts.len()).collect(),
            asserts_passed: 0,
            cause,
            blamed: None,
            interrupted: false,
            finished: false,
            now: Duration::ZERO,
            commands: Vec::new(),
            pages: pages::Pages::Unseen,
            revived: Vec::new(),
            is_resumed: false,
            removed_earlier: Vec::new(),
            plan,
        }
    }

    pub(crate) fn run_info(&self) -> &RunInfo {
        &self.run
    }

    /// The variables that skills read with `cx.var`.
    pub fn vars(&self) -> Map<String, Value> {
        self.bus.view(0).get("vars").ok().and_then(Value::as_object).cloned().unwrap_or_default()
    }

    /// The value that the plan's own steps give `name`. It is not masked.
    pub fn value(&self, name: &str) -> Option<Value> {
        self.bus.view(0).get(name).ok().cloned()
    }

    /// The same as JSON that may be shown: its secrets are masked, and its numbers are written as they came.
    pub fn shown(&self, name: &str) -> Option<String> {
        let mut value = self.value(name)?;
        let is_secret = self
            .plan
            .steps
            .iter()
            .zip(&self.runs)
            .any(|(step, run)| step.gives(name) && gives_bare_secret(step, run, &self.masker));
        if is_secret {
            Masker::mask_all(&mut value)
        } else {
            self.masker.mask(&mut value)
        }
        Some(self.bus.spellings_of_replies.restore(&format!("{value:#}")).into_owned())
    }

    /// `now` is the time since the case started.
    pub fn handle(&mut self, input: Input, now: Duration) -> Vec<Command> {
        self.now = self.now.max(now);
        match input {
            _ if self.finished => {}
            Input::Start => self.emit(Event::CaseStarted { case: self.case.clone(), run_id: self.run.id.clone() }),
            Input::CallEnded { step, report } if self.states[step] == State::Calling => {
                self.learn(step, &report);
                self.note_spellings(&report);
                self.drive(step, |run, at| run.call_ended(report, at));
            }
            Input::Woke { step } if self.states[step] == State::Sleeping => self.drive(step, |run, at| run.call(at)),
            Input::Looked(snapshots) => self.pages = pages::Pages::Seen(snapshots),
            Input::Interrupt if !self.interrupted => {
                (self.interrupted, self.going_on) = (true, None);
                self.cause.get_or_insert((Outcome::Interrupted, "the run was stopped".into()));
                let calling =
                    self.main_steps().filter(|&step| self.states[step] == State::Calling && !self.serves_cleanup(step));
                self.commands.extend(calling.map(|step| Command::Abort { step }).collect::<Vec<_>>());
            }
            _ => {}
        }
        while !self.finished && self.advance() {}
        std::mem::take(&mut self.commands)
    }

    /// Two responses may have numbers that differ and are the same as an `f64`, so each is also looked for in the others.
    fn note_spellings(&mut self, report: &CallReport) {
        let (known, new) = (&mut self.bus.spellings_of_replies, &report.notes.spellings);
        let before = new.has_lost_digits().then(|| known.clone());
        known.merge(new);
        if let Some(before) = before {
            self.runs
                .iter()
                .flat_map(|run| &run.answers)
                .for_each(|answer| known.note_value(&answer.output.unpacked(), &before));
        }
        if let (true, Ok(output)) = (known.has_lost_digits(), &report.result) {
            known.note_value(output, new);
        }
    }

    fn main_steps(&self) -> std::ops::Range<usize> {
        0..self.plan.steps.partition_point(|step| !step.cleanup)
    }

    fn has_ended(&self, step: usize) -> bool {
        matches!(self.states[step], State::Ended(_))
    }

    /// Takes one decision, and says whether there was one to take.
    fn advance(&mut self) -> bool {
        let plan = self.plan.clone();
        let is_due = |assert: &usize| plan.asserts[*assert].needs.iter().all(|&step| self.has_ended(step));
        if let Some(position) = self.open_asserts.iter().position(is_due) {
            let assert = self.open_asserts.remove(position);
            let report = self.evaluate(&plan.asserts[assert]);
            if report.outcome == Verdict::Failed {
                self.note_failed_assert(&plan.asserts[assert].needs);
            }
            self.report_assert(report, plan.asserts[assert].origin);
            return true;
        }
        let main = self.main_steps();
        if !main.clone().all(|step| self.has_ended(step)) {
            return if self.has_stopped() { self.wind_down() } else { self.start_ready_step() };
        }
        if self.asserts_passed == 0 && plan.purpose == Purpose::Test {
            self.cause.get_or_insert((Outcome::Failed, "no assert was evaluated, so the case shows nothing".into()));
        }
        if self.is_looking() {
            return false;
        }
        match (main.end..plan.steps.len()).find(|&step| !self.has_ended(step)) {
            Some(step) if self.states[step] != State::Waiting => return false,
            Some(step) => match self.reason_not_to_clean(&plan.steps[step]) {
                Some(reason) => self.end(step, Ending::Skipped(reason)),
                None => {
                    self.list_for_cleanup(step);
                    self.drive(step, StepRun::begin);
                }
            },
            None => self.finish(),
        }
        true
    }

    fn start_ready_step(&mut self) -> bool {
        let is_ready = |&step: &usize| {
            self.states[step] == State::Waiting
                && self.plan.steps[step].waits_for.iter().all(|&other| self.has_ended(other))
        };
        let Some(step) = self.main_steps().find(is_ready) else { return false };
        match self.hindrance(step) {
            Some(reason) => self.end(step, Ending::Skipped(reason)),
            None => self.drive(step, StepRun::begin),
        }
        true
    }

    /// Whether the step is clean-up or is needed by it, and so goes on after the case has stopped.
    fn serves_cleanup(&self, step: usize) -> bool {
        self.plan.steps[step].cleanup || self.revived.contains(&step)
    }

    fn wind_down(&mut self) -> bool {
        let first_in = |state| self.main_steps().find(|&step| self.states[step] == state);
        let (step, ending) = match (first_in(State::Sleeping), first_in(State::Calling), first_in(State::Waiting)) {
            (Some(step), ..) if !self.serves_cleanup(step) => (step, Ending::Cancelled),
            (None, None, Some(step)) if self.helpers_needed().contains(&step) && self.has_its_inputs(step) => {
                self.revived.push(step);
                self.drive(step, StepRun::begin);
                return true;
            }
            (None, None, Some(step)) => (step, Ending::Skipped("the case had stopped".into())),
            _ => return false,
        };
        self.end(step, ending);
        true
    }

    fn drive(&mut self, index: usize, act: impl FnOnce(&mut StepRun, &Setting) -> Next) {
        let step = &self.plan.steps[index];
        let passed_over = if step.cleanup && self.states[index] == State::Waiting {
            self.items_to_pass_over(index)
        } else {
            Vec::new()
        };
        let bus = &self.bus.view(step.part);
        let checks = pages::checks(&self.plan, index, &self.states, &self.bus);
        let mut run = std::mem::take(&mut self.runs[index]);
        let at = Setting {
            case: &self.case,
            step,
            run: &self.run,
            plan: &self.plan,
            others: &self.runs,
            index,
            bus,
            now: self.now,
            passed_over,
            is_resumed: self.is_resumed,
            checks,
        };
        let next = act(&mut run, &at);
        self.runs[index] = run;
        self.learn_captures(index);
        let next = match next {
            Next::Call(_) | Next::Sleep(_) if self.has_stopped() && !self.serves_cleanup(index) => {
                Next::End(Ending::Cancelled)
            }
            next => next,
        };
        if self.states[index] == State::Waiting && !matches!(next, Next::End(Ending::Skipped(_))) {
            self.states[index] = State::Calling;
            self.emit(Event::StepStarted(self.step_id(index)));
        }
        match next {
            Next::Call(call) => {
                self.states[index] = State::Calling;
                self.commands.push(Command::Call { step: index, call });
            }
            Next::Sleep(duration) => {
                self.states[index] = State::Sleeping;
                self.commands.push(Command::Sleep { step: index, duration });
            }
            Next::End(ending) => self.end(index, ending),
        }
    }

    fn end(&mut self, index: usize, ending: Ending) {
        let (plan, id) = (self.plan.clone(), self.step_id(index));
        let step = &plan.steps[index];
        let (outcome, message) = match ending {
            Ending::Passed => (Verdict::Passed, None),
            Ending::Skipped(reason) => (Verdict::Skipped, Some(reason)),
            Ending::Cancelled => (Verdict::Cancelled, Some("the case had stopped".into())),
            Ending::Failed(outcome, message) => {
                self.blame(outcome, format!("{}: {message}", step.label), step.origin);
                self.note_failed_step(index);
                (Verdict::Failed, Some(message))
            }
        };
        self.publish(index);
        let run = &mut self.runs[index];
        let (mut output, is_secret) = (run.shown_output(step), gives_bare_secret(step, run, &self.masker));
        let captured = step
            .captures
            .iter()
            .filter_map(|own| Some((own.name.clone(), run.value_of(step, &own.name)?.to_value())))
            .collect();
        if is_secret && let Some(secret) = output.as_mut() {
            self.masker.add_all(secret);
            Masker::mask_all(secret);
        }
        let own_assert = run.own_assert.take().filter(|last| last.outcome == outcome);
        let own_assert = own_assert.map(|last| AssertReport { secret: last.secret || is_secret, ..last });
        let report = StepReport {
            id,
            outcome,
            message,
            waits_for: step.waits_for.clone(),
            start_ms: millis(if outcome == Verdict::Skipped { self.now } else { run.started }),
            duration_ms: if outcome == Verdict::Skipped { 0.0 } else { millis(self.now - run.started) },
            calls: run.calls,
            inputs: std::mem::take(&mut run.inputs).into(),
            output,
            captured,
            description: step.description.clone(),
            exchanges: std::mem::take(&mut run.exchanges).into(),
            exchanges_dropped: run.exchanges_dropped,
            warnings: std::mem::take(&mut run.notes.warnings),
            log: std::mem::take(&mut run.notes.log),
            element: run.notes.sighting.take(),
            judged: own_assert.is_some(),
        };
        self.states[index] = State::Ended(outcome);
        self.list_if_whole(index);
        self.emit(Event::StepFinished(Box::new(report)));
        self.report_own_assert(index, own_assert);
    }

    /// Puts the step's output and its captured values on the bus.
    fn publish(&mut self, index: usize) {
        let (step, run) = (&self.plan.steps[index], &self.runs[index]);
        // The list of a `for_each` is a copy of all its outputs, so it is only made if something reads it.
        let is_unread = |name: &str| {
            step.for_each.is_some()
                && step.outputs_as.as_deref() == Some(name)
                && self.plan.purpose == Purpose::Test
                && self.plan.list_reads.iter().all(|(read, _)| *read != index)
        };
        let names = step.names().filter(|name| !is_unread(name));
        for (name, value) in names.filter_map(|name| Some((name, run.value_of(step, name)?))) {
            self.bus.publish(step.home, name, value);
        }
    }

    /// Of things that go wrong at once the worst counts, whichever ends first. Clean-up stays behind an earlier cause.
    fn blame(&mut self, outcome: Outcome, message: String, origin: Origin) {
        self.going_on.take_if(|_| outcome != Outcome::Failed);
        let is_cleaning = !self.revived.is_empty()
            || self.states[self.main_steps().end..].iter().any(|state| *state != State::Waiting);
        if self.cause.as_ref().is_none_or(|(earlier, _)| outcome > *earlier && !is_cleaning) {
            (self.cause, self.blamed) = (Some((outcome, message)), Some(origin));
        }
    }

    fn finish(&mut self) {
        self.finished = true;
        let report = self.report();
        self.emit(Event::CaseFinished(report));
    }

    /// For a case that ran elsewhere or nowhere, and gave no events. With [`Outcome::Unknown`], it may have written.
    pub fn unseen(mut self, outcome: Outcome, mut cause: String) -> Box<CaseReport> {
        self.masker.mask_text(&mut cause);
        self.cause = Some((outcome, cause));
        let mut report = self.report();
        report.wrote = outcome == Outcome::Unknown;
        report.unknown_writes.extend(report.wrote.then(|| "any write of the case".into()));
        report
    }

    fn report(&mut self) -> Box<CaseReport> {
        let (outcome, cause) = self.cause.clone().unzip();
        Box::new(CaseReport {
            case: self.case.clone(),
            outcome: if self.interrupted { Outcome::Interrupted } else { outcome.unwrap_or(Outcome::Passed) },
            cause,
            line: self.blamed.map(|origin| self.plan.line(origin)),
            description: self.plan.description.clone(),
            stops_run: self.runs.iter().any(|run| run.was_locked_out),
            tags: self.plan.tags.clone(),
            started_at: self.run.now.clone(),
            duration_ms: millis(self.now),
            attempt: 1,
            flaky: false,
            not_retried: None,
            wrote: self.runs.iter().any(|run| run.wrote),
            steps_passed: self.states.iter().filter(|state| **state == State::Ended(Verdict::Passed)).count(),
            asserts_passed: self.asserts_passed,
            unknown_writes: self.runs.iter().flat_map(|run| run.unknown_writes.clone()).collect(),
            pages: self.pages.take(),
        })
    }

    fn step_id(&self, index: usize) -> StepId {
        let step = &self.plan.steps[index];
        StepId {
            case: self.case.clone(),
            index,
            step: step.label.clone(),
            skill: step.skill.spec().name.clone(),
            service: step.skill.spec().service.clone(),
            identity: step.identity.clone(),
            cleanup: step.cleanup,
        }
    }
}

/// A token that is a step's whole output has no field to be known by.
fn gives_bare_secret(step: &Step, run: &StepRun, masker: &Masker) -> bool {
    let Some(text) = run.answers.first().and_then(|answer| answer.output.as_str()) else { return false };
    let mut names = step.outputs_as.as_deref().into_iter().chain(step.skill.spec().output().entity());
    names.any(|name| masker.is_secret_field(name)) || text.len() >= 16 && !text.contains(' ') && step.skill.logs_in()
}
