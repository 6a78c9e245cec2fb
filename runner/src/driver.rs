//! One attempt at one case: carries out the scheduler's commands on tokio.

use chrono::{SecondsFormat, Utc};
use futures_util::stream::{FuturesUnordered, StreamExt};
use skillflow_registry::Session;
use skillflow_validator::ValidPlan;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{CaseReport, Command, Event, Evidence, Input, RunInfo, Runner, Scheduler, call};

impl Runner {
    /// Emits every event but the last, whose report it gives.
    pub(crate) async fn attempt(
        &self,
        plan: &ValidPlan,
        run: RunInfo,
        interrupt: &CancellationToken,
        emit: &impl Fn(Event),
    ) -> Box<CaseReport> {
        let mut scheduler = Scheduler::new(plan.clone(), run);
        let session =
            Session::within(self.kept.clone(), self.transport.clone(), self.services.clone(), scheduler.vars());
        let aborts: Vec<_> = plan.steps.iter().map(|_| CancellationToken::new()).collect();
        let perform = async |command| match command {
            Command::Call { step, call } => Input::CallEnded {
                step,
                report: call::perform(&plan.steps[step].skill, &session, call, &aborts[step]).await,
            },
            Command::Sleep { step, duration } => {
                tokio::time::sleep(duration).await;
                Input::Woke { step }
            }
            Command::Look(masker) => Input::Looked(session.snapshots(&masker).await),
            Command::Abort { .. } | Command::Emit(_) => unreachable!("these take no time"),
        };
        let (started, mut pending, mut input) = (Instant::now(), FuturesUnordered::new(), Input::Start);
        let (mut signal, mut interrupted) = (std::pin::pin!(interrupt.cancelled()), false);
        loop {
            for command in scheduler.handle(input, started.elapsed()) {
                match command {
                    Command::Abort { step } => aborts[step].cancel(),
                    Command::Emit(Event::CaseFinished(report)) => return report,
                    Command::Emit(event) => emit(event),
                    slow => pending.push(perform(slow)),
                }
            }
            input = tokio::select! {
                biased;
                () = &mut signal, if !interrupted => Input::Interrupt,
                Some(ended) = pending.next() => ended,
            };
            interrupted |= matches!(input, Input::Interrupt);
        }
    }
}

pub(crate) fn new_run(number: usize, evidence: Evidence) -> RunInfo {
    // Starts with a letter, so that it is a valid name in most services.
    let id = std::iter::once(fastrand::lowercase()).chain((0..9).map(|_| fastrand::digit(36))).collect();
    RunInfo { id, now: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true), number, evidence }
}
