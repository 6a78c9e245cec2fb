//! Whether anyone is there to do the work, before a run and during it.

use std::time::Duration;

use humantime::format_duration;
use temporalio_client::WorkflowStartOptions;
use temporalio_client::errors::{
    WorkflowGetResultError, WorkflowInteractionError, WorkflowQueryError, WorkflowStartError,
};
use tokio::time::{Instant, sleep, timeout};

use super::Submitter;
use crate::ClusterError;
use crate::connection::{may_pass, refusal};
use crate::error::root_cause;
use crate::workflow::{CaseWorkflow, RunWorkflow};

const WAIT_TO_BEGIN: Duration = Duration::from_secs(20);
/// Long enough for the workers to be deployed anew.
const WAIT_TO_GO_ON: Duration = Duration::from_secs(600);
/// How long a worker has to answer before the submitter speaks up, and the time between two questions.
const PATIENCE: Duration = Duration::from_secs(5);
const QUESTIONS: usize = 10;

impl Submitter {
    /// Makes the run's record. A case that waited in the queue could start long after its submitter had given up.
    pub(super) async fn greet(&self) -> Result<(), ClusterError> {
        let wait = self.server.wait.unwrap_or(WAIT_TO_BEGIN);
        let options = WorkflowStartOptions::new(&self.server.queue, self.record_id()).execution_timeout(wait).build();
        let record =
            match self.server.client.start_workflow(RunWorkflow::run, self.party.request(()).into(), options).await {
                Ok(record) => record,
                Err(WorkflowStartError::Rpc(status)) if !may_pass(&status) => {
                    return Err(refusal(&self.server.name, &status));
                }
                Err(error) => return Err(self.out_of_reach(&error)),
            };
        let speak_up = async {
            sleep(PATIENCE).await;
            (self.say)(&format!("Waiting for up to {}: {}", format_duration(wait), self.no_worker()));
            std::future::pending().await
        };
        match tokio::select! { reply = record.get_result(Default::default()) => reply, never = speak_up => never } {
            Ok(reply) => self
                .party
                .reply(reply.into())
                .map_err(|no| ClusterError::Usage(format!("nothing ran, because {}", no.message()))),
            Err(WorkflowGetResultError::TimedOut) => Err(ClusterError::Unreachable(format!(
                "{}, so nothing ran; start one with `skillflow worker --temporal ADDRESS`",
                self.no_worker()
            ))),
            Err(error) => Err(self.out_of_reach(&error)),
        }
    }

    /// The record ends before any case does, so while Temporal keeps it, it has forgotten no case.
    pub(super) async fn find_record(&self) -> Result<(), ClusterError> {
        match self.server.client.get_workflow_handle::<RunWorkflow>(self.record_id()).describe(Default::default()).await
        {
            Ok(_) => Ok(()),
            Err(WorkflowInteractionError::NotFound(_)) => Err(ClusterError::Usage(format!(
                "{} has no run `{}` in the namespace `{}`, or no longer keeps it",
                self.server.name, self.id, self.server.namespace
            ))),
            Err(error) => Err(self.out_of_reach(&error)),
        }
    }

    /// Ends when no worker has answered for too long.
    pub(super) async fn watch(&self) -> ClusterError {
        let (wait, mut absent_since) = (self.server.wait.unwrap_or(WAIT_TO_GO_ON), None);
        loop {
            sleep(PATIENCE).await;
            let asked = Instant::now();
            match (self.absence().await, absent_since) {
                (None, None) => {}
                (None, Some(_)) => {
                    (self.say)("A worker answers again");
                    absent_since = None;
                }
                (Some(cause), since) if since.unwrap_or(asked).elapsed() >= wait => {
                    return ClusterError::Unreachable(format!(
                        "{cause}. The cases that have begun go on when a worker is back; repeat this command with --attach {}",
                        self.id
                    ));
                }
                (Some(cause), None) => {
                    (self.say)(&format!("Waiting for up to {}: {cause}", format_duration(wait)));
                    absent_since = Some(asked);
                }
                (Some(_), Some(_)) => {}
            }
        }
    }

    /// Temporal's own list of pollers keeps a dead one for minutes, so a worker is asked.
    async fn absence(&self) -> Option<String> {
        let record = self.server.client.get_workflow_handle::<RunWorkflow>(self.record_id());
        let (mut refusal, mut silences) = (None, 0);
        // One question may go to a worker that has just died, and some to one that differs among others that agree.
        for _ in 0..QUESTIONS {
            let question = record.query(RunWorkflow::greet, self.party.request(()).into(), Default::default());
            match timeout(PATIENCE, question).await {
                Ok(Ok(reply)) => refusal = Some(self.party.reply::<()>(reply.into()).err()?.message()),
                // The run has outlasted its record.
                Ok(Err(WorkflowQueryError::NotFound(_))) => return None,
                _ if silences > 0 => break,
                _ => silences += 1,
            }
        }
        let is_up = async || matches!(timeout(PATIENCE, record.describe(Default::default())).await, Ok(Ok(_)));
        Some(match refusal {
            Some(refusal) => refusal,
            None if is_up().await => self.no_worker(),
            None => format!("{} does not answer", self.server.name),
        })
    }

    /// Speaks up for a case that every worker hands back. It never ends.
    pub(super) async fn watch_case<T>(&self, id: &str) -> T {
        let case = self.server.client.get_workflow_handle::<CaseWorkflow>(id);
        let attempts =
            async || Some(case.describe(Default::default()).await.ok()?.raw().pending_workflow_task.as_ref()?.attempt);
        sleep(WAIT_TO_BEGIN).await;
        while attempts().await.is_none_or(|attempts| attempts < 3) {
            sleep(WAIT_TO_BEGIN).await;
        }
        (self.say)(&format!("Waiting: no worker has been able to go on with {id}. Their logs say why"));
        std::future::pending().await
    }

    fn no_worker(&self) -> String {
        format!("no worker is polling the task queue `{}` of {}", self.server.queue, self.server.name)
    }

    pub(super) fn out_of_reach(&self, error: &(dyn std::error::Error + 'static)) -> ClusterError {
        ClusterError::Unreachable(format!("{} does not answer: {}", self.server.name, root_cause(error)))
    }
}
