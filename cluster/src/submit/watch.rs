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
use crate::workflow::RunWorkflow;

const WAIT_TO_BEGIN: Duration = Duration::from_secs(20);
/// Long enough for the workers to be deployed anew.
const WAIT_TO_GO_ON: Duration = Duration::from_secs(600);
/// How long a worker has to answer before the submitter speaks up, and the time between two questions.
const PATIENCE: Duration = Duration::from_secs(5);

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
        let ask = async || timeout(PATIENCE, record.query(RunWorkflow::signature, (), Default::default())).await;
        // The first question may go to the one worker that has just died.
        let answer = match ask().await {
            Err(_) => ask().await,
            answer => answer,
        };
        match answer {
            Ok(Ok(signature)) if signature == self.party.signature => None,
            Ok(Ok(_)) => Some("the worker that answers has another catalogue, environment or key".into()),
            // The run has outlasted its record.
            Ok(Err(WorkflowQueryError::NotFound(_))) => None,
            _ => Some(match timeout(PATIENCE, record.describe(Default::default())).await {
                Ok(Ok(_)) => self.no_worker(),
                _ => format!("{} does not answer", self.server.name),
            }),
        }
    }

    fn no_worker(&self) -> String {
        format!("no worker is polling the task queue `{}` of {}", self.server.queue, self.server.name)
    }

    pub(super) fn out_of_reach(&self, error: &(dyn std::error::Error + 'static)) -> ClusterError {
        ClusterError::Unreachable(format!("{} does not answer: {}", self.server.name, root_cause(error)))
    }
}
