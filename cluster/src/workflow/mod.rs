//! The workflows. They are replayed from their history on any worker, so they read no clock and do no I/O.

mod courier;
mod drive;

use std::sync::Arc;

use serde::de::IgnoredAny;
use temporalio_common::data_converters::RawValue;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowContextView, WorkflowResult};

pub(crate) use self::drive::Renewal;
use self::drive::{Drive, End};
use crate::messages::{Case, Reply};
use crate::worker::Site;

/// The record of a run. It ends at once, which shows that a worker is there and agrees.
#[workflow]
pub(crate) struct RunWorkflow(pub Arc<Site>);

#[workflow_methods(factory_only)]
impl RunWorkflow {
    #[run(name = "skillflow.run")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, request: RawValue) -> WorkflowResult<RawValue> {
        let site = ctx.state(|this| this.0.clone());
        let agreed = site.admit(request.into()).map(|IgnoredAny| site.party.seal.close_masked(&Reply::Ok(())));
        Ok(agreed.unwrap_or_else(|refusal| refusal).into())
    }

    /// Any worker answers it, also once the workflow has ended, and it adds nothing to the history.
    #[query(name = "signature")]
    pub fn signature(&self, _ctx: &WorkflowContextView) -> String {
        self.0.party.signature.clone()
    }
}

/// One attempt at one case. Its result is the case's events, masked.
#[workflow]
pub(crate) struct CaseWorkflow(pub Arc<Site>);

#[workflow_methods(factory_only)]
impl CaseWorkflow {
    #[run(name = "skillflow.case")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, request: RawValue) -> WorkflowResult<RawValue> {
        let site = ctx.state(|this| this.0.clone());
        let admitted = site.admit(request.into()).and_then(|case: Case| Ok((site.check(&case.plan)?, case)));
        let (plan, case) = match admitted {
            Ok(admitted) => admitted,
            // It is under way and may have something to clean up, so it waits for a worker that agrees.
            Err(_) if ctx.is_replaying() || ctx.info().continued_from_run_id().is_some() => {
                ctx.force_task_fail(format!("the worker {} differs from the one that began this case", site.name));
                std::future::pending().await
            }
            Err(refusal) => return Ok(refusal.into()),
        };
        match Drive::run(ctx.clone(), site, plan, case).await {
            End::Finished(events) => Ok(events.into()),
            End::Renewed(case) => match ctx.continue_as_new(case.into(), Default::default())? {},
        }
    }
}
