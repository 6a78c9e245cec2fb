//! One attempt at one case, as the submitter sees it.

use std::collections::BTreeSet;

use skillflow_runner::{CaseId, CaseReport, Event, Evidence, Outcome, RunInfo, Scheduler, Venue};
use skillflow_validator::ValidPlan;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{WorkflowIdReusePolicy, WorkflowStartOptions};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{RETRY_PAUSE, Submitter};
use crate::case::Case;
use crate::connection::may_pass;
use crate::error::root_cause;
use crate::limits::{PAYLOAD_BYTES, megabytes};
use crate::messages::NoReply;
use crate::seal::Sealed;
use crate::workflow::CaseWorkflow;

type Failure = (Outcome, String);

impl Venue for Submitter {
    async fn attempt(
        &self,
        plan: &ValidPlan,
        run: RunInfo,
        attempt: u32,
        interrupt: &CancellationToken,
        emit: &(impl Fn(Event) + Sync),
    ) -> Box<CaseReport> {
        // Whoever attaches later may ask for other reports.
        let (id, run) = (self.case_id(run.number, attempt), RunInfo { evidence: Evidence::All, ..run });
        let events = async {
            self.start(&id, plan, &run).await?;
            tokio::select! {
                events = self.events(&id) => events,
                never = self.cancel_after(interrupt, &id) => never,
                never = self.watch_case(&id) => never,
            }
        };
        let (outcome, cause) = match events.await {
            Ok((events, report)) => {
                events.into_iter().for_each(emit);
                return report;
            }
            Err(failure) => failure,
        };
        emit(Event::CaseStarted { case: CaseId::of(plan, run.number), run_id: run.id.clone() });
        Scheduler::new(plan.clone(), run).unseen(outcome, cause)
    }

    fn is_disposable(&self) -> bool {
        self.is_disposable
    }

    fn begun(&self) -> BTreeSet<usize> {
        (*self.begun).clone()
    }
}

impl Submitter {
    /// Temporal starts a workflow once for its id, however often it is asked.
    async fn start(&self, id: &str, plan: &ValidPlan, run: &RunInfo) -> Result<(), Failure> {
        let case = Case { plan: plan.portable(self.overrides.clone()), run: run.clone(), renewal: None };
        let request = self.party.request(case);
        if request.0.len() > PAYLOAD_BYTES {
            let [size, limit] = [request.0.len(), PAYLOAD_BYTES].map(megabytes);
            let cause =
                format!("the plan is {size} when compressed, over the limit of {limit}; run it without --temporal");
            return Err((Outcome::Misconfigured, cause));
        }
        let options = WorkflowStartOptions::new(&self.server.queue, id)
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .static_summary(plan.file())
            .build();
        loop {
            match self.server.client.start_workflow(CaseWorkflow::run, request.clone().into(), options.clone()).await {
                Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => return Ok(()),
                Err(WorkflowStartError::Rpc(status)) if may_pass(&status) => sleep(RETRY_PAUSE).await,
                Err(error) => return Err(self.lost_sight_of(id, &error)),
            }
        }
    }

    async fn events(&self, id: &str) -> Result<(Vec<Event>, Box<CaseReport>), Failure> {
        let (_turn, case) =
            (self.long_polls.acquire().await, self.server.client.get_workflow_handle::<CaseWorkflow>(id));
        let reply = loop {
            match case.get_result(Default::default()).await {
                Ok(reply) => break Sealed::from(reply),
                Err(WorkflowGetResultError::Rpc(status)) if may_pass(&status) => sleep(RETRY_PAUSE).await,
                Err(error) => return Err(self.lost_sight_of(id, &error)),
            }
        };
        match self.party.reply::<Vec<Event>>(reply).map(|mut events| (events.pop(), events)) {
            Ok((Some(Event::CaseFinished(report)), events)) => Ok((events, report)),
            Err(NoReply::Refused(refusal)) => Err((Outcome::Misconfigured, refusal)),
            _ => Err((Outcome::Unknown, NoReply::Unreadable.message())),
        }
    }

    /// It never ends: the workflow cleans up, and then gives its events.
    async fn cancel_after<T>(&self, interrupt: &CancellationToken, id: &str) -> T {
        interrupt.cancelled().await;
        let case = self.server.client.get_workflow_handle::<CaseWorkflow>(id);
        while let Err(WorkflowInteractionError::Rpc(_)) = case.cancel(Default::default()).await {
            sleep(RETRY_PAUSE).await;
        }
        std::future::pending().await
    }

    fn lost_sight_of(&self, id: &str, error: &(dyn std::error::Error + 'static)) -> Failure {
        let cause = root_cause(error);
        (
            Outcome::Unknown,
            format!("{} gave no result for {id} ({cause}), so it may not have cleaned up", self.server.name),
        )
    }
}
