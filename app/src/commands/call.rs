//! `call`: one skill, to see what it returns.

use std::sync::OnceLock;

use skillflow_project::{CALL_OUTPUT, Project};
use skillflow_report as report;
use skillflow_runner::{Event, Outcome};

use crate::arguments::pairs;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn call(
    project: &Project,
    skill: &str,
    inputs: &[String],
    identity: Option<&str>,
    json: bool,
) -> Result<Exit, Stop> {
    let inputs = pairs(inputs, "call takes its inputs as NAME=VALUE")?;
    let plan = project.validate_call(skill, &inputs, identity).map_err(|invalid| {
        invalid
            .diagnostics
            .iter()
            .for_each(|one| output::err(&report::error(format!("{}; {}", one.message, one.help))));
        Stop { exit: Exit::Invalid, message: format!("nothing was sent; `skillflow skills {skill}` shows the inputs") }
    })?;
    let (runner, interrupt) =
        (project.suite_of(vec![plan.clone()]).runner()?, interrupt::listen().map_err(Stop::usage)?);
    let step = OnceLock::new();
    let keep = |event| {
        if let Event::StepFinished(own) = event {
            step.get_or_init(|| own);
        }
    };
    let (ended, shown) = runner.call(&plan, CALL_OUTPUT, &interrupt, &keep).await;
    let print = if json { output::err } else { output::out };
    if let Some(step) = step.get() {
        step.warnings.iter().for_each(|warning| output::err(&report::warning(warning)));
        if !json || ended.outcome != Outcome::Passed {
            print(&report::call(step));
        }
    }
    let (Some(shown), Outcome::Passed) = (shown, ended.outcome) else {
        return Err(Stop { exit: ended.outcome.into(), message: ended.cause.unwrap_or_default() });
    };
    if json {
        output::json(shown);
    } else {
        output::out(&report::called_output(&shown));
    }
    Ok(Exit::Passed)
}
