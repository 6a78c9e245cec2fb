//! `eval`: how well the planner reads a file of intents.

use std::path::Path;
use std::time::Instant;

use serde_json::json;
use skillflow_planner::{Grade, Scored, Summary};
use skillflow_project::Project;
use skillflow_report as report;
use skillflow_runner::{Outcome, RunOptions};

use super::plan::runnable;
use super::run::replay;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn eval(project: &Project, file: &Path, run: bool, json: bool) -> Result<Exit, Stop> {
    let (planner, intents) =
        (skillflow_planner::Planner::of(project)?, skillflow_planner::read_intents(project, file)?);
    let (interrupt, mut results) = (interrupt::listen().map_err(Stop::usage)?, Vec::new());
    for intent in &intents {
        let started = Instant::now();
        let draft =
            interrupt.run_until_cancelled(planner.read(&intent.intent)).await.ok_or_else(Stop::interrupted)??;
        let planned = draft.planned();
        let mut scored = Scored::new(intent, &draft, &planned, started.elapsed());
        // A wrong plan could do anything, so only a right one runs.
        if let Some(plan) = planned.plan.as_ref().filter(|_| run && scored.grade == Grade::Right) {
            match replay(&runnable(project, plan, None)?, RunOptions::default(), &interrupt, |_| {}).await? {
                Outcome::Interrupted => return Err(Stop::interrupted()),
                Outcome::Unreachable => {
                    return Err(Stop {
                        exit: Exit::Unreachable,
                        message: "a service could not be reached; `skillflow doctor` says which".into(),
                    });
                }
                outcome => scored.passed = Some(outcome == Outcome::Passed),
            }
        }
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
    Ok(if summary.silently_wrong > 0 { Exit::Failed } else { Exit::Passed })
}
