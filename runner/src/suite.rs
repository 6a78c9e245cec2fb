//! Many cases: which starts when, which is tried again, and when the run stops.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use skillflow_registry::{Kept, Service, Transport};
use skillflow_validator::ValidPlan;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::driver::new_run;
use crate::event::millis;
use crate::{CaseId, CaseReport, Event, Evidence, Outcome, RunReport, RunStart, Shard};

/// How many cases may wait for a lock while later ones overtake them.
const WAITING_CASES: usize = 1_000;
/// These and the first to call each skill give all their evidence, from which healing learns what passes.
const SAMPLED_CASES: usize = 50;

#[derive(Clone)]
pub struct Runner {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) services: Arc<HashMap<String, Service>>,
    /// Whether a case that wrote may be tried again.
    disposable: bool,
    /// Of one run, so that its browser ends with it.
    pub(crate) kept: Arc<Kept>,
}

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    /// The most cases that run at once.
    pub jobs: usize,
    /// After a case that fails, no other starts.
    pub fail_fast: bool,
    pub retries: u32,
    pub evidence: Evidence,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { jobs: 1, fail_fast: false, retries: 0, evidence: Evidence::All }
    }
}

/// The cases that have not started, with their numbers, and the locks of those that have.
struct Queue<I> {
    unseen: I,
    waiting: VecDeque<(usize, ValidPlan)>,
    held: BTreeSet<String>,
}

impl<I: Iterator<Item = (usize, ValidPlan)>> Queue<I> {
    /// The first case whose locks are free, which it takes.
    fn next_free(&mut self) -> Option<(usize, ValidPlan)> {
        let mut position = self.waiting.iter().position(|(_, plan)| plan.locks.is_disjoint(&self.held));
        while position.is_none() && self.waiting.len() < WAITING_CASES {
            let (number, plan) = self.unseen.next()?;
            position = plan.locks.is_disjoint(&self.held).then_some(self.waiting.len());
            self.waiting.push_back((number, plan));
        }
        let case = self.waiting.remove(position?)?;
        self.held.extend(case.1.locks.iter().cloned());
        Some(case)
    }
}

impl Runner {
    pub fn new(transport: Arc<dyn Transport>, services: HashMap<String, Service>, disposable: bool) -> Self {
        Self { transport, services: Arc::new(services), disposable, kept: Arc::default() }
    }

    pub fn services(&self) -> &HashMap<String, Service> {
        &self.services
    }

    pub fn with_services(&self, services: HashMap<String, Service>) -> Self {
        Self { services: Arc::new(services), ..self.clone() }
    }

    /// After `interrupt`, the cases under way clean up and no other starts. They run on the runtime's workers, so a
    /// slow `emit` delays the next case and never a request.
    pub async fn run(
        &self,
        plans: impl ExactSizeIterator<Item = ValidPlan>,
        shard: Option<Shard>,
        options: RunOptions,
        interrupt: &CancellationToken,
        mut emit: impl FnMut(Event),
    ) -> Outcome {
        let (started, cases) = (Instant::now(), plans.len());
        // Running nothing is no pass, unless the other shards have the cases.
        let outcome = if cases > 0 || shard.is_some() { Outcome::Passed } else { Outcome::Misconfigured };
        let mut run = RunReport { outcome, cases, passed: 0, flaky: 0, not_run: 0, duration_ms: 0.0 };
        emit(Event::RunStarted(RunStart { cases, shard }));

        let mut queue = Queue { unseen: plans.enumerate(), waiting: VecDeque::new(), held: BTreeSet::new() };
        let ((sender, mut events), mut running) = (mpsc::unbounded_channel(), JoinSet::new());
        let (mut called, this_run) = (HashSet::new(), Self { kept: Arc::default(), ..self.clone() });
        loop {
            let may_start = !(interrupt.is_cancelled() || options.fail_fast && run.outcome > Outcome::NeedsReview);
            while let Some((number, plan)) =
                (may_start && running.len() < options.jobs).then(|| queue.next_free()).flatten()
            {
                let skills = plan.steps.iter().map(|step| std::ptr::from_ref(step.skill.spec()).addr());
                let is_sampled = skills.filter(|skill| called.insert(*skill)).count() > 0 || number < SAMPLED_CASES;
                let is_sampled = is_sampled && options.evidence == Evidence::OfFailures;
                let options = if is_sampled { RunOptions { evidence: Evidence::All, ..options } } else { options };
                let (runner, interrupt, sender) = (this_run.clone(), interrupt.clone(), sender.clone());
                let emit = move |event| drop(sender.send(event));
                running.spawn(async move { (runner.case(&plan, number, options, &interrupt, emit).await, plan) });
            }
            let ended = tokio::select! {
                biased;
                Some(event) = events.recv() => {
                    emit(event);
                    continue;
                }
                ended = running.join_next() => ended,
            };
            let Some((report, plan)) = ended.map(|ended| ended.expect("a skill's panic ends in its call")) else {
                break;
            };
            std::iter::from_fn(|| events.try_recv().ok()).for_each(&mut emit);
            queue.held.retain(|lock| !plan.locks.contains(lock));
            run.outcome = run.outcome.max(report.outcome);
            run.passed += usize::from(report.outcome == Outcome::Passed);
            run.flaky += usize::from(report.flaky);
            emit(Event::CaseFinished(report));
        }
        for (number, plan) in queue.waiting.into_iter().chain(queue.unseen) {
            run.not_run += 1;
            emit(Event::CaseSkipped(CaseId::of(&plan, number)));
        }
        let outcome = if interrupt.is_cancelled() { Outcome::Interrupted } else { run.outcome };
        emit(Event::RunFinished(RunReport { outcome, duration_ms: millis(started.elapsed()), ..run }));
        outcome
    }

    async fn case(
        &self,
        plan: &ValidPlan,
        number: usize,
        options: RunOptions,
        interrupt: &CancellationToken,
        emit: impl Fn(Event),
    ) -> Box<CaseReport> {
        let mut attempt = 0;
        loop {
            let mut report = self.attempt(plan, new_run(number, options.evidence), interrupt, &emit).await;
            attempt += 1;
            (report.attempt, report.flaky) = (attempt, attempt > 1 && report.outcome == Outcome::Passed);
            let may_pass_later = matches!(report.outcome, Outcome::Failed | Outcome::Unreachable | Outcome::Unknown);
            if !may_pass_later || attempt > options.retries || interrupt.is_cancelled() {
                return report;
            }
            report.not_retried = self.reason_not_to_retry(&report).map(str::to_owned);
            if report.not_retried.is_some() {
                return report;
            }
            emit(Event::AttemptFailed(report));
        }
    }

    fn reason_not_to_retry(&self, report: &CaseReport) -> Option<&'static str> {
        if !report.unknown_writes.is_empty() {
            return Some("a write's outcome is unknown");
        }
        (report.wrote && !self.disposable).then_some("it sent a write, and the environment is not `disposable`")
    }
}
