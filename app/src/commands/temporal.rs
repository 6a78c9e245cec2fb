//! `run --temporal` and `worker`.

use skillflow_cluster::{ClusterError, Submitter, Target, work};
use skillflow_project::{Project, Suite};
use skillflow_runner::{Event, Outcome, RunOptions};
use tokio_util::sync::CancellationToken;

use crate::arguments::{Run, Temporal};
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn submit(
    project: &Project,
    suite: &Suite<'_>,
    run: &Run,
    options: RunOptions,
    interrupt: &CancellationToken,
    emit: impl FnMut(Event),
) -> Result<Outcome, Stop> {
    super::warnings::check_variables(suite)?;
    let overrides = &project.validator().variables.overrides;
    let of_logins = project.logins().iter().flat_map(|login| &login.variables_named);
    if let Some(name) = of_logins.into_iter().find(|name| overrides.contains_key(*name)) {
        return Err(Stop::usage(format!(
            "a login reads `{name}`, and workers log in with their own variables; set it under [vars]"
        )));
    }
    let opening = Submitter::open(project, suite, target(&run.temporal), run.attach.as_deref(), options, say);
    // The cases of a run that is attached to must still be cancelled.
    let stop = if run.attach.is_some() { &CancellationToken::new() } else { interrupt };
    let submitter = stop.run_until_cancelled(opening).await.ok_or_else(Stop::interrupted)??;
    Ok(submitter.run(suite, interrupt, emit).await?)
}

pub(super) async fn worker(project: Project, temporal: &Temporal, jobs: u16) -> Result<Exit, Stop> {
    work(project, target(temporal), jobs.into(), &interrupt::listen().map_err(Stop::usage)?, say).await?;
    Ok(Exit::Passed)
}

fn target(Temporal { address, namespace, task_queue }: &Temporal) -> Target {
    Target {
        address: address.clone().unwrap_or_default(),
        namespace: namespace.clone(),
        task_queue: task_queue.clone(),
    }
}

fn say(line: &str) {
    output::err(&format!("{line}\n"));
}

impl From<ClusterError> for Stop {
    fn from(error: ClusterError) -> Self {
        match error {
            ClusterError::Usage(message) => Self::usage(message),
            ClusterError::Unreachable(message) => Self { exit: Exit::Unreachable, message },
            ClusterError::Project(error) => error.into(),
        }
    }
}
