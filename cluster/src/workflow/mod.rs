//! The workflows. They are replayed from their history on any worker, so they read no clock and do no I/O.

mod courier;
mod definitions;
mod drive;
mod fit;

use temporalio_common::data_converters::RawValue;
use temporalio_macros::workflow_methods;
use temporalio_sdk::{ContinueAsNewOptions, WorkflowContext, WorkflowContextView, WorkflowResult};

pub(crate) use self::definitions::{CaseWorkflow, RunWorkflow};
use self::drive::{Drive, End};
use crate::case::Case;
use crate::limits::LONG_TASK;

#[workflow_methods(factory_only)]
impl RunWorkflow {
    #[run(name = "skillflow.run")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, request: RawValue) -> WorkflowResult<RawValue> {
        Ok(ctx.state(|this| this.0.greet(request.into())).into())
    }

    /// Any worker answers it, also once the workflow has ended, and it adds nothing to the history.
    #[query(name = "greet")]
    pub fn greet(&self, _ctx: &WorkflowContextView, request: RawValue) -> RawValue {
        self.0.greet(request.into()).into()
    }
}

#[workflow_methods(factory_only)]
impl CaseWorkflow {
    #[run(name = "skillflow.case")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, request: RawValue) -> WorkflowResult<RawValue> {
        let site = ctx.state(|this| this.0.clone());
        let is_under_way = ctx.is_replaying() || ctx.info().continued_from_run_id().is_some();
        let admitted = site.admit(request.into()).and_then(|case: Case| {
            let plan = site.check(&case.plan)?;
            if !is_under_way {
                plan.steps.iter().try_for_each(|step| site.equip(&*step.skill, step.identity.as_ref()))?;
            }
            Ok((plan, case))
        });
        let (plan, case) = match admitted {
            Ok(admitted) => admitted,
            // The case may have something to clean up, so it waits for a worker that has the right project.
            Err(_) if is_under_way => {
                ctx.force_task_fail(format!("the worker {} differs from the one that began this case", site.name));
                std::future::pending().await
            }
            Err(refusal) => return Ok(refusal.into()),
        };
        match Drive::run(ctx.clone(), site, plan, case).await {
            End::Finished(events) => Ok(events.into()),
            End::Renewed(case) => {
                let options = ContinueAsNewOptions::builder().task_timeout(LONG_TASK).build();
                match ctx.continue_as_new(case.into(), options)? {}
            }
        }
    }
}
