//! Many cases: which starts when, which is tried again, and when the run stops.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use skillflow_registry::light_thread;
use skillflow_validator::ValidPlan;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use crate::event::millis;
use crate::{CaseId, CaseReport, Event, Evidence, Outcome, RunInfo, RunReport, RunStart, Shard};

/// How many cases may wait for a lock while later ones overtake them.
const WAITING_CASES: usize = 1_000;
/// These and the first to call each skill give all their evidence, from which healing learns what passes.
const SAMPLED_CASES: usize = 50;
/// With more cases than this at once, sharing one thread would add to the times of their requests.
const LIGHT_JOBS: usize = 32;
/// Events are passed on when a case ends, or else this often. Waking for each one would cost more than reporting it.
const EVENT_DELAY: Duration = Duration::from_millis(20);
/// The length of `$run.id`.
const RUN_ID_CHARS: usize = 10;

/// Where cases are carried out.
pub trait Venue: Clone + Send + Sync + 'static {
    /// Emits every event of the case's `attempt`, from 1, but the last, whose report it gives.
    fn attempt(
        &self,
        plan: &ValidPlan,
        run: RunInfo,
        attempt: u32,
        interrupt: &CancellationToken,
        emit: &(impl Fn(Event) + Sync),
    ) -> impl Future<Output = Box<CaseReport>> + Send;

    /// Whether a case that wrote may be tried again.
    fn is_disposable(&self) -> bool;

    /// The numbers of the cases that were started before this process was. They wait for no turn and no lock.
    fn begun(&self) -> BTreeSet<usize> {
        BTreeSet::new()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// The most cases that run at once.
    pub jobs: usize,
    /// After a case that fails, no other starts.
    pub fail_fast: bool,
    pub keep_going: bool,
    pub retries: u32,
    pub evidence: Evidence,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { jobs: 1, fail_fast: false, keep_going: false, retries: 0, evidence: Evidence::All }
    }
}

/// The cases that have not started, with their numbers, and the locks of those that have.
struct Queue<I> {
    unseen: I,
    waiting: VecDeque<(usize, ValidPlan)>,
    held: Vec<(String, usize)>,
}

impl<I: Iterator<Item = (usize, ValidPlan)>> Queue<I> {
    /// The first case whose locks are free, which it takes.
    fn next_free(&mut self) -> Option<(usize, ValidPlan)> {
        let mut position = self.waiting.iter().position(|(_, plan)| self.is_free(plan));
        while position.is_none() && self.waiting.len() < WAITING_CASES {
            let (number, plan) = self.unseen.next()?;
            position = self.is_free(&plan).then_some(self.waiting.len());
            self.waiting.push_back((number, plan));
        }
        let case = self.waiting.remove(position?)?;
        Some(self.hold(case))
    }

    fn take_begun(&mut self, begun: &BTreeSet<usize>) -> Vec<(usize, ValidPlan)> {
        let passed = self.unseen.by_ref().take(begun.last().map_or(0, |last| last + 1));
        let (taken, others): (Vec<_>, Vec<_>) = passed.partition(|(number, _)| begun.contains(number));
        self.waiting.extend(others);
        taken.into_iter().map(|case| self.hold(case)).collect()
    }

    fn is_free(&self, plan: &ValidPlan) -> bool {
        self.held.iter().all(|(lock, _)| !plan.locks.contains(lock))
    }

    fn hold(&mut self, (number, plan): (usize, ValidPlan)) -> (usize, ValidPlan) {
        self.held.extend(plan.locks.iter().map(|lock| (lock.clone(), number)));
        (number, plan)
    }

    /// Frees the locks that the case of this number holds.
    fn release(&mut self, number: usize) {
        self.held.retain(|(_, holder)| *holder != number);
    }

    /// Counts and reports the cases that never started.
    fn skip_the_rest(self, run: &mut RunReport, emit: &mut impl FnMut(Event)) {
        for (number, plan) in self.waiting.into_iter().chain(self.unseen) {
            if plan.skip.is_some() {
                run.skipped += 1;
            } else {
                run.not_run += 1;
            }
            emit(Event::CaseSkipped(CaseId::of(&plan, number)));
        }
    }
}

/// Chooses the cases that give all their evidence even if they pass.
#[derive(Default)]
struct Sample {
    /// The skills of the cases so far, by the address of their spec.
    called: HashSet<usize>,
}

impl Sample {
    fn options_for(&mut self, plan: &ValidPlan, number: usize, options: RunOptions) -> RunOptions {
        let known = self.called.len();
        self.called.extend(plan.steps.iter().map(|step| std::ptr::from_ref(step.skill.spec()).addr()));
        let is_sampled = self.called.len() > known || number < SAMPLED_CASES;
        if is_sampled && options.evidence == Evidence::OfFailures {
            RunOptions { evidence: Evidence::All, ..options }
        } else {
            options
        }
    }
}

/// After `interrupt`, the cases under way clean up and no other starts. They run on other threads, so a
/// slow `emit` delays the next case and never a request.
pub async fn run_suite(
    venue: impl Venue,
    plans: impl ExactSizeIterator<Item = ValidPlan>,
    shard: Option<Shard>,
    options: RunOptions,
    interrupt: &CancellationToken,
    mut emit: impl FnMut(Event),
) -> Outcome {
    let (started, cases) = (Instant::now(), plans.len());
    let (is_a_shard, mut is_locked_out) = (shard.is_some(), false);
    let mut run = blank_report(cases, is_a_shard);
    emit(Event::RunStarted(RunStart { cases, shard }));

    let mut queue = Queue { unseen: plans.enumerate(), waiting: VecDeque::new(), held: Vec::new() };
    let ((sender, mut events), mut running) = (mpsc::unbounded_channel(), JoinSet::new());
    let (mut sample, mut begun) = (Sample::default(), queue.take_begun(&venue.begun()).into_iter());
    let mut ticks = tokio::time::interval(EVENT_DELAY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        let may_start =
            !(interrupt.is_cancelled() || is_locked_out || options.fail_fast && run.outcome > Outcome::NeedsReview);
        while let Some((number, plan)) =
            begun.next().or_else(|| (may_start && running.len() < options.jobs).then(|| queue.next_free()).flatten())
        {
            if plan.skip.is_some() {
                run.skipped += 1;
                emit(Event::CaseSkipped(CaseId::of(&plan, number)));
                queue.release(number);
                continue;
            }
            let options = sample.options_for(&plan, number, options);
            let (venue, interrupt, sender) = (venue.clone(), interrupt.clone(), sender.clone());
            let emit = move |event| drop(sender.send(event));
            let case = async move { case(&venue, &plan, number, options, &interrupt, emit).await };
            if options.jobs <= LIGHT_JOBS { light_thread::spawn(&mut running, case) } else { drop(running.spawn(case)) }
        }
        let ended = tokio::select! {
            biased;
            ended = running.join_next() => ended,
            _ = ticks.tick() => {
                std::iter::from_fn(|| events.try_recv().ok()).for_each(&mut emit);
                continue;
            }
        };
        let Some(report) = ended.map(|ended| ended.expect("a skill's panic ends in its call")) else {
            break;
        };
        std::iter::from_fn(|| events.try_recv().ok()).for_each(&mut emit);
        queue.release(report.case.number);
        count(&report, &mut run);
        is_locked_out |= report.stops_run;
        emit(Event::CaseFinished(report));
    }
    queue.skip_the_rest(&mut run, &mut emit);
    let run = if is_a_shard { run } else { run.unless_nothing_ran() };
    let outcome = if interrupt.is_cancelled() { Outcome::Interrupted } else { run.outcome };
    emit(Event::RunFinished(RunReport { outcome, duration_ms: millis(started.elapsed()), ..run }));
    outcome
}

fn blank_report(cases: usize, is_a_shard: bool) -> RunReport {
    // Running nothing is no pass, unless the other shards have the cases.
    let outcome = if cases > 0 || is_a_shard { Outcome::Passed } else { Outcome::Misconfigured };
    RunReport { outcome, cases, passed: 0, flaky: 0, not_run: 0, skipped: 0, duration_ms: 0.0 }
}

fn count(case: &CaseReport, run: &mut RunReport) {
    run.outcome = run.outcome.max(case.outcome);
    run.passed += usize::from(case.outcome == Outcome::Passed);
    run.flaky += usize::from(case.flaky);
}

/// Tries a case until it passes or may not be tried again.
async fn case(
    venue: &impl Venue,
    plan: &ValidPlan,
    number: usize,
    options: RunOptions,
    interrupt: &CancellationToken,
    emit: impl Fn(Event) + Sync,
) -> Box<CaseReport> {
    let mut attempt = 0;
    loop {
        attempt += 1;
        let mut report = venue.attempt(plan, new_run(number, options), attempt, interrupt, &emit).await;
        (report.attempt, report.flaky) = (attempt, attempt > 1 && report.outcome == Outcome::Passed);
        let may_pass_later = matches!(report.outcome, Outcome::Failed | Outcome::Unreachable | Outcome::Unknown);
        if !may_pass_later || attempt > options.retries || interrupt.is_cancelled() {
            return report;
        }
        report.not_retried = reason_not_to_retry(&report, venue.is_disposable()).map(str::to_owned);
        if report.not_retried.is_some() {
            return report;
        }
        emit(Event::AttemptFailed(report));
    }
}

fn reason_not_to_retry(report: &CaseReport, is_disposable: bool) -> Option<&'static str> {
    if !report.unknown_writes.is_empty() {
        return Some("a write's outcome is unknown");
    }
    (report.wrote && !is_disposable).then_some("it sent a write, and the environment is not `disposable`")
}

pub(crate) fn new_run(number: usize, RunOptions { evidence, keep_going, .. }: RunOptions) -> RunInfo {
    // Starts with a letter, so that it is a valid name in most services.
    let id = std::iter::once(fastrand::lowercase()).chain((1..RUN_ID_CHARS).map(|_| fastrand::digit(36))).collect();
    RunInfo { id, now: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true), number, evidence, keep_going }
}
