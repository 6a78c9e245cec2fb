//! `ask` and `plan`.

use std::path::Path;

use serde_json::{Value, json};
use skillflow_planner::{Planned, QuestionKind};
use skillflow_project::{Project, save_plan};
use skillflow_report as report;
use tokio_util::sync::CancellationToken;

use super::run::replay;
use crate::exit::{Exit, Stop};
use crate::{interrupt, output};

pub(super) async fn plan(project: &Project, sentence: &str, file: Option<&Path>, json: bool) -> Result<Exit, Stop> {
    let planned = draft(project, sentence, &interrupt::listen().map_err(Stop::usage)?).await?;
    if json {
        output::json(format_args!("{:#}", json!(planned)));
    } else {
        show(project, &planned);
    }
    match planned.plan.as_ref().filter(|_| planned.questions.is_empty()) {
        Some(plan) => save(plan, file).map(|()| Exit::Passed),
        None => Ok(needs_answers(if file.is_some() { "Nothing was saved. " } else { "" })),
    }
}

pub(super) async fn ask(project: &Project, sentence: &str, file: Option<&Path>, yes: bool) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let planned = draft(project, sentence, &interrupt).await?;
    show(project, &planned);
    let only_confirms = planned.questions.iter().all(|question| question.kind == QuestionKind::Confirm);
    let Some(mut plan) = planned.plan.filter(|_| planned.questions.is_empty() || (only_confirms && yes)) else {
        return Ok(needs_answers(if only_confirms {
            "Nothing ran. If the draft is right, pass --yes. "
        } else {
            "Nothing ran. "
        }));
    };
    // What --yes lets run once is still saved as pending, so that CI does not replay it unread.
    save(&plan, file)?;
    plan["review"] = Value::Null;
    plan["name"] = "Run".into();
    let plan = project.validator().validate("", plan.to_string()).map_err(|invalid| {
        output::err(&report::diagnostics(&invalid));
        Stop { exit: Exit::Invalid, message: "the plan is invalid, so nothing ran".into() }
    })?;
    replay(project, &[plan], &interrupt, false).await
}

async fn draft(project: &Project, sentence: &str, interrupt: &CancellationToken) -> Result<Planned, Stop> {
    let planner = project.planner()?;
    if let Some(model) = &planner.model {
        output::err(&format!("Asking {}…\n", model.name.escape_debug()));
    }
    let planned = interrupt.run_until_cancelled(planner.plan(sentence)).await;
    Ok(planned.ok_or(Stop { exit: Exit::Interrupted, message: "interrupted".into() })??)
}

fn show(project: &Project, planned: &Planned) {
    output::out(&report::plan(planned, &project.validator().catalogue));
    output::out(&report::questions(&planned.questions));
}

fn save(plan: &Value, file: Option<&Path>) -> Result<(), Stop> {
    if let Some(file) = file {
        save_plan(file, plan)?;
        output::err(&format!("Saved {}\n", file.display()));
    }
    Ok(())
}

fn needs_answers(consequence: &str) -> Exit {
    output::err(&format!("\n{consequence}To answer, say the sentence again with the answers in it.\n"));
    Exit::NeedsPerson
}
