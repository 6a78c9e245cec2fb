//! `run --temporal`: it chooses the cases as a local run does, and starts a workflow for each.

mod case;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use skillflow_project::{Project, Suite};
use skillflow_runner::{Event, Outcome, RunOptions, Venue, run_suite};
use temporalio_client::errors::WorkflowInteractionError;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::connection::Server;
use crate::messages::Party;
use crate::seal::KEY_VARIABLE;
use crate::workflow::CaseWorkflow;
use crate::{ClusterError, Target};

/// Temporal allows a namespace 1,200 long polls by default.
const LONG_POLLS: usize = 1_024;
const LOOKUPS_AT_ONCE: usize = 32;
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// Of a run's id, the end: it changes with the plans and options, so that one run cannot pass for another.
const SIGNATURE_CHARS: usize = 8;

#[derive(Clone)]
pub struct Submitter {
    server: Server,
    party: Arc<Party>,
    id: String,
    overrides: BTreeMap<String, String>,
    options: RunOptions,
    is_disposable: bool,
    begun: Arc<BTreeSet<usize>>,
    long_polls: Arc<Semaphore>,
    say: fn(&str),
}

impl Submitter {
    /// Begins a run, or with `attach` finds one again. No case starts yet.
    pub async fn open(
        project: &Project,
        suite: &Suite<'_>,
        target: Target,
        attach: Option<&str>,
        options: RunOptions,
        say: fn(&str),
    ) -> Result<Self, ClusterError> {
        let (party, is_disposable) =
            (Party::new(project, &BTreeMap::new())?, suite.runner_of_services()?.is_disposable());
        let overrides = project.validator().variables.overrides.clone();
        let cases: Vec<_> =
            suite.valid_plans().map(|plan| party.seal.sign(&plan.portable(overrides.clone()))).collect();
        let signature = &party.seal.sign(&(&party.signature, &cases, options.retries))[..SIGNATURE_CHARS];
        if let Some(id) = attach.filter(|id| !id.ends_with(signature)) {
            return Err(ClusterError::Usage(format!(
                "`{id}` is no run of these cases; check the id, and keep its plans, selection, --var, --retries, \
                 configuration and {KEY_VARIABLE} as they were"
            )));
        }
        let mut submitter = Self {
            server: Server::connect(project, target).await?,
            id: attach.map_or_else(|| format!("{:012x}{signature}", fastrand::u64(..1 << 48)), str::to_owned),
            party: party.into(),
            overrides,
            options,
            is_disposable,
            begun: Arc::default(),
            long_polls: Semaphore::new(LONG_POLLS).into(),
            say,
        };
        if attach.is_some() {
            submitter.find_record().await?;
            submitter.begun = submitter.find_begun(cases.len()).await?.into();
            say(&format!(
                "Attached to the run {}: {} of {} cases had begun",
                submitter.id,
                submitter.begun.len(),
                cases.len()
            ));
        } else {
            submitter.greet().await?;
            say(&format!(
                "The run has begun on {}. If this command dies, repeat it with --attach {}",
                submitter.server.name, submitter.id
            ));
        }
        Ok(submitter)
    }

    /// Fails only when the server or the workers stay away, and the run can then be attached to.
    pub async fn run(
        &self,
        suite: &Suite<'_>,
        interrupt: &CancellationToken,
        emit: impl FnMut(Event),
    ) -> Result<Outcome, ClusterError> {
        tokio::select! {
            outcome = run_suite(self.clone(), suite.valid_plans(), suite.shard.clone(), self.options, interrupt, emit) => Ok(outcome),
            absence = self.watch() => Err(absence),
        }
    }

    fn record_id(&self) -> String {
        format!("skillflow-{}", self.id)
    }

    fn case_id(&self, number: usize, attempt: u32) -> String {
        format!("{}-{}-{attempt}", self.record_id(), number + 1)
    }

    async fn find_begun(&self, cases: usize) -> Result<BTreeSet<usize>, ClusterError> {
        let look_up = async |number| {
            let case = self.server.client.get_workflow_handle::<CaseWorkflow>(self.case_id(number, 1));
            match case.describe(Default::default()).await {
                Ok(_) => Ok(Some(number)),
                Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
                Err(error) => Err(self.out_of_reach(&error)),
            }
        };
        let found = stream::iter(0..cases).map(&look_up).buffer_unordered(LOOKUPS_AT_ONCE);
        Ok(found.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }
}
