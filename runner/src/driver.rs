//! Carries out the scheduler's commands on tokio.

use std::collections::HashMap;
use std::sync::Arc;

use chrono::{SecondsFormat, Utc};
use skillflow_registry::{Service, Session, Transport};
use skillflow_validator::ValidPlan;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::event::millis;
use crate::{Command, Event, Input, Outcome, RunInfo, RunReport, Scheduler, call};

pub struct Runner {
    transport: Arc<dyn Transport>,
    services: Arc<HashMap<String, Service>>,
}

impl Runner {
    pub fn new(transport: Arc<dyn Transport>, services: HashMap<String, Service>) -> Self {
        Self { transport, services: Arc::new(services) }
    }

    /// Runs the plans one after another. After `interrupt`, the case in hand cleans up and no other starts.
    pub async fn run(
        &self,
        plans: &[ValidPlan],
        interrupt: &CancellationToken,
        mut emit: impl FnMut(Event),
    ) -> Outcome {
        let (started, mut outcomes) = (Instant::now(), Vec::new());
        for plan in plans.iter().take_while(|_| !interrupt.is_cancelled()) {
            outcomes.push(self.run_case(plan, interrupt, &mut emit).await);
        }
        let not_run = plans.len() - outcomes.len();
        // Running nothing is no pass.
        let worst = outcomes.iter().copied().max().unwrap_or(Outcome::Misconfigured);
        let outcome = if interrupt.is_cancelled() { Outcome::Interrupted } else { worst };
        let passed = outcomes.iter().filter(|outcome| **outcome == Outcome::Passed).count();
        emit(Event::RunFinished(RunReport {
            outcome,
            cases: plans.len(),
            passed,
            not_run,
            duration_ms: millis(started.elapsed()),
        }));
        outcome
    }

    async fn run_case(&self, plan: &ValidPlan, interrupt: &CancellationToken, emit: &mut impl FnMut(Event)) -> Outcome {
        let mut scheduler = Scheduler::new(plan.clone(), new_run());
        let session = Session::new(Arc::clone(&self.transport), Arc::clone(&self.services), scheduler.vars());
        let aborts: Vec<_> = plan.steps.iter().map(|_| CancellationToken::new()).collect();
        let (started, mut pending, mut input) = (Instant::now(), JoinSet::new(), Input::Start);
        let mut interrupted = false;
        loop {
            for command in scheduler.handle(input, started.elapsed()) {
                match command {
                    Command::Call { step, call } => {
                        let call = call::perform(
                            Arc::clone(&plan.steps[step].skill),
                            Arc::clone(&session),
                            call,
                            aborts[step].clone(),
                        );
                        pending.spawn(async move { Input::CallEnded { step, report: call.await } });
                    }
                    Command::Sleep { step, duration } => {
                        pending.spawn(async move {
                            tokio::time::sleep(duration).await;
                            Input::Woke { step }
                        });
                    }
                    Command::Abort { step } => aborts[step].cancel(),
                    Command::Emit(Event::CaseFinished(report)) => {
                        let outcome = report.outcome;
                        emit(Event::CaseFinished(report));
                        return outcome;
                    }
                    Command::Emit(event) => emit(event),
                }
            }
            input = tokio::select! {
                biased;
                () = interrupt.cancelled(), if !interrupted => Input::Interrupt,
                Some(ended) = pending.join_next() => ended.expect("a skill's panic ends in its own task"),
            };
            interrupted |= matches!(input, Input::Interrupt);
        }
    }
}

fn new_run() -> RunInfo {
    // Starts with a letter, so that it is a valid name in most services.
    let id = std::iter::once(fastrand::lowercase()).chain((0..9).map(|_| fastrand::digit(36))).collect();
    RunInfo { id, now: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true) }
}
