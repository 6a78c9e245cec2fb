//! Removes what earlier runs of a trial left behind, with the clean-up as it has been mended since.

use std::path::Path;

use skillflow_plan::Plan;
use skillflow_project::{Project, ProjectError};
use skillflow_runner::{Event, Leftovers, StepReport, Verdict};

/// The statuses by which a service says that the thing is not there.
const GONE: [u16; 2] = [404, 410];

/// Why a clean-up step left its thing behind. `None` for any other step.
pub(super) fn left_by(event: &Event) -> Option<String> {
    let Event::StepFinished(step) = event else { return None };
    let StepReport { id, outcome, message, exchanges, .. } = &**step;
    let is_gone =
        exchanges.last().and_then(|last| last.response.as_ref()).is_some_and(|own| GONE.contains(&own.status));
    if id.cleanup && *outcome == Verdict::Failed && !is_gone { message.clone() } else { None }
}

/// Gives the reasons why things are still left.
pub(super) async fn sweep(
    project: &Project,
    plan: &Plan,
    file: Option<&Path>,
    leftovers: Vec<Leftovers>,
) -> Result<Vec<String>, ProjectError> {
    if leftovers.is_empty() {
        return Ok(Vec::new());
    }
    let (suite, left) = (super::run::suite(project, plan, file)?, std::sync::Mutex::new(Vec::new()));
    let (runner, cases): (_, Vec<_>) = (suite.runner()?, suite.valid_plans().collect());
    for leftovers in leftovers {
        let Some(case) = cases.get(leftovers.case_number()) else { continue };
        runner.clean(case, leftovers, None, &|event| left.lock().expect("no panic").extend(left_by(&event))).await;
    }
    Ok(left.into_inner().expect("no panic"))
}
