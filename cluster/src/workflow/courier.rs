//! Gets a workflow's requests to a worker, and says what is known when no answer comes.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use skillflow_registry::page::Snapshot;
use skillflow_runner::{CallError, Outcome};
use temporalio_common::data_converters::RawValue;
use temporalio_common::{ActivityDefinition, RetryPolicy};
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, TimeoutType, WorkflowCancellationToken,
    WorkflowContext,
};

use super::definitions::CaseWorkflow;
use crate::activities::Activities;
use crate::limits::{ATTEMPTS, SILENCE};
use crate::messages::{CallResult, Delivery, NoReply, Ticket};
use crate::seal::Sealed;
use crate::site::Site;

/// A call keeps its own time limit, which leaves out its wait for `requests_per_second`. This only backs that up.
const LONGEST_CALL: Duration = Duration::from_secs(31 * 24 * 3600);
/// How often a request is offered while workers refuse it. A case that is under way should get to clean up.
const OFFERS: usize = 8;

#[derive(Clone)]
pub(super) struct Courier {
    pub ctx: WorkflowContext<CaseWorkflow>,
    pub site: Arc<Site>,
    /// The size of all the payloads in this history.
    pub bytes: Rc<Cell<usize>>,
}

pub(super) struct Route {
    /// The worker's own queue, if only one worker can take the request.
    pub host: Option<String>,
    pub may_repeat: bool,
    /// The label that Temporal's web interface shows for the activity.
    pub summary: String,
    /// Each request has its own token, because clean-up must go on after the workflow is cancelled.
    pub abort: WorkflowCancellationToken,
}

impl Route {
    pub fn to(host: Option<String>, summary: &str) -> Self {
        Self { may_repeat: host.is_none(), host, summary: summary.into(), abort: WorkflowCancellationToken::new() }
    }

    fn options(&self) -> ActivityOptions {
        let attempts = if self.may_repeat { ATTEMPTS } else { 1 };
        ActivityOptions::with_start_to_close_timeout(LONGEST_CALL)
            .heartbeat_timeout(SILENCE)
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).backoff_coefficient(1.0).build())
            .maybe_task_queue(self.host.clone())
            .maybe_schedule_to_start_timeout(self.host.as_ref().map(|_| SILENCE))
            .cancellation_token(self.abort.clone())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .summary(&self.summary)
            .build()
    }
}

impl Courier {
    pub async fn call(&self, errand: Sealed, route: &Route) -> Result<Delivery, CallError> {
        self.offer(|| Activities::call, errand, route).await
    }

    pub async fn collect(&self, Ticket { queue, number, bytes, weight }: Ticket) -> Result<Delivery, CallError> {
        self.count(bytes);
        let (route, mut whole) = (Route::to(Some(queue), "a piece of the answer"), Vec::with_capacity(bytes));
        while whole.len() < bytes {
            let piece = self.ctx.execute_activity(Activities::piece, (number, whole.len()), route.options()).await;
            whole.extend(
                piece.ok().map(|piece| Sealed::from(piece).0).filter(|piece| !piece.is_empty()).ok_or_else(lost)?,
            );
        }
        let performed = self.site.party.seal.open(Sealed(whole)).map_err(|_| lost())?;
        Ok(Delivery { weight, answer: CallResult::Whole(performed) })
    }

    /// The queue of the worker that keeps the case.
    pub async fn find_host(&self, vars: Sealed) -> Result<String, CallError> {
        self.offer(|| Activities::host, vars, &Route::to(None, "find a browser")).await
    }

    pub async fn look(&self, secrets: Sealed, host: String) -> Vec<Snapshot> {
        self.offer(|| Activities::look, secrets, &Route::to(Some(host), "look at the pages")).await.unwrap_or_default()
    }

    async fn offer<T: DeserializeOwned, A: ActivityDefinition<Input = RawValue, Output = RawValue>>(
        &self,
        activity: impl Fn() -> A,
        request: Sealed,
        route: &Route,
    ) -> Result<T, CallError> {
        let mut refusal = String::new();
        for _ in 0..OFFERS {
            self.count(request.0.len());
            let reply = self.ctx.execute_activity(activity(), request.clone(), route.options()).await;
            let reply = Sealed::from(reply.map_err(what_is_known)?);
            self.count(reply.0.len());
            match self.site.party.reply(reply) {
                Ok(body) => return Ok(body),
                Err(NoReply::Refused(latest)) => refusal = latest,
                Err(unreadable) => return Err(CallError::Lost(unreadable.message())),
            }
        }
        Err(CallError::Withheld(Outcome::Misconfigured, refusal))
    }

    pub fn time(&self) -> SystemTime {
        self.ctx.workflow_time().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    fn count(&self, bytes: usize) {
        self.bytes.update(|before| before + bytes);
    }
}

fn what_is_known(error: ActivityExecutionError) -> CallError {
    match (&error, error.as_timeout().map(|timeout| timeout.timeout_type())) {
        // An activity that has begun returns a result even if it is cancelled, so this one never began.
        (ActivityExecutionError::Cancelled(_), _) => interrupted(),
        (_, Some(TimeoutType::ScheduleToStart)) => host_is_gone(),
        _ => lost(),
    }
}

pub(super) fn interrupted() -> CallError {
    CallError::Withheld(Outcome::Interrupted, "interrupted".into())
}

pub(super) fn host_is_gone() -> CallError {
    CallError::Withheld(Outcome::Unreachable, "the worker that had its browser or its streams is gone".into())
}

fn lost() -> CallError {
    CallError::Lost("Temporal stopped hearing from its worker".into())
}
