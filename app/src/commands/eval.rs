//! `eval`: how well the planner reads a file of intents.

use std::path::Path;

use serde_json::json;
use skillflow_planner::{Intent, Planner, Summary, TrialOptions, read_intents};
use skillflow_project::Project;
use skillflow_report as report;

use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn eval(project: &Project, file: &Path, run: bool, json: bool) -> Result<Exit, Stop> {
    let (planner, intents) = (Planner::of(project)?, read_intents(project, file)?);
    if !run && intents.iter().any(|intent: &Intent| intent.is_judged_by_running() && intent.skills.is_empty()) {
        return Err(Stop::usage(
            "an intent with no `skills` is judged by running its plan, which writes to the services; pass --run",
        ));
    }
    let (interrupt, mut results) = (interrupt::listen().map_err(Stop::usage)?, Vec::new());
    if !run && intents.iter().any(|intent| intent.twin.is_some()) {
        output::err(&report::warning("without --run, the twins are not tried and only the outlines are compared"));
    }
    for intent in &intents {
        let scored = planner.score(intent, run, TrialOptions { interrupt: &interrupt, progress: &|_| {} }).await?;
        if !json {
            output::out(&report::scored(&scored));
        }
        results.push(scored);
    }
    let summary = Summary::of(&results);
    if json {
        output::json(format_args!("{:#}", json!({"summary": summary, "results": results})));
    } else {
        output::out(&report::summary(&summary));
    }
    Ok(if summary.silently_wrong + summary.twins_passed > 0 { Exit::Failed } else { Exit::Passed })
}
