//! A worker. It polls the team's queue, and a queue of its own for the cases and the large results that only it holds.

use std::sync::Arc;
use std::time::Duration;

use skillflow_project::Project;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio_util::sync::CancellationToken;

use crate::activities::Activities;
use crate::connection::Server;
use crate::error::root_cause;
use crate::limits::HEARTBEAT;
use crate::site::Site;
use crate::workflow::{CaseWorkflow, RunWorkflow};
use crate::{ClusterError, Target};

/// More than any `--jobs`, because a call that had to wait on the worker's own queue would look as if the worker had died.
const SLOTS: usize = 2_048;
/// How long a case waits for the worker that has it in memory, before another reads its history.
const STICKINESS: Duration = Duration::from_secs(3);
/// How long a worker that is stopping goes on with the cases whose browser it has.
const FAREWELL: Duration = Duration::from_secs(25);

/// Runs a worker that carries out at most `jobs` calls at once. After `stop`, it finishes the calls in progress and ends.
pub async fn work(
    project: Project,
    target: Target,
    jobs: usize,
    stop: &CancellationToken,
    say: fn(&str),
) -> Result<(), ClusterError> {
    let site = Arc::new(Site::new(project, say)?);
    let server = Server::connect(&site.project, target).await?;
    // Skills may block the threads that they run on, which must not stop the heartbeats.
    let skills = tokio::runtime::Runtime::new().map_err(|error| ClusterError::Usage(error.to_string()))?;
    let activities = Activities::new(site.clone(), &server.queue, skills.handle().clone());
    let ended = poll(&server, site, activities, jobs, stop).await;
    skills.shutdown_background();
    ended.map_err(|error| ClusterError::Usage(format!("cannot work for {}: {}", server.name, root_cause(&*error))))
}

async fn poll(
    server: &Server,
    site: Arc<Site>,
    activities: Activities,
    jobs: usize,
    stop: &CancellationToken,
) -> Result<(), Box<dyn std::error::Error>> {
    let options = |queue: &str, calls| {
        let slots = TunerHolder::builder()
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(calls))
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(SLOTS))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
        WorkerOptions::new(queue)
            .tuner(slots.build())
            .deployment_options(WorkerDeploymentOptions::from_build_id(env!("CARGO_PKG_VERSION").into()))
            .max_cached_workflows(SLOTS)
            .sticky_queue_schedule_to_start_timeout(STICKINESS)
            .max_heartbeat_throttle_interval(HEARTBEAT)
            .register_activities(activities.clone())
    };
    let [of_cases, of_runs] = [site.clone(), site.clone()];
    let shared = options(&server.queue, jobs)
        .register_workflow_with_factory(move || CaseWorkflow(of_cases.clone()))?
        .register_workflow_with_factory(move || RunWorkflow(of_runs.clone()))?;
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let mut shared = Worker::new(&runtime, server.client.clone(), shared.build())?;
    let mut own = Worker::new(&runtime, server.client.clone(), options(activities.own_queue(), SLOTS).build())?;
    let (stop_shared, stop_own) = (shared.shutdown_handle(), own.shutdown_handle());
    let Server { name, namespace, queue, .. } = server;
    (site.say)(&format!("Worker {} is polling `{queue}` in the namespace `{namespace}` of {name}", site.name));
    let stopping = async {
        stop.cancelled().await;
        stop_shared();
        Ok(())
    };
    let sharing = async {
        shared.run().await?;
        let _ = tokio::time::timeout(FAREWELL, activities.emptied()).await;
        stop_own();
        Ok(())
    };
    tokio::try_join!(sharing, own.run(), stopping)?;
    Ok(())
}
