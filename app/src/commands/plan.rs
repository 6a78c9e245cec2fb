//! `ask` and `plan`.

use std::path::Path;

use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_planner::{Draft, PlanError, Planned, Planner, Question};
use skillflow_project::{Project, Selection, Suite, read_json, save_plan_from};
use skillflow_report as report;
use skillflow_runner::RunOptions;
use tokio_util::sync::CancellationToken;

use super::run::{replay, show_invalid};
use crate::arguments::{ReportOptions, Sentence};
use crate::exit::{Exit, Stop};
use crate::reports::Reports;
use crate::{interrupt, output, prompt};

pub(super) async fn plan(project: &Project, sentence: &Sentence, json: bool) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let planned = settle(project, sentence, !json, &interrupt).await?;
    if json {
        output::json(format_args!("{:#}", json!(planned)));
    }
    let file = sentence.file();
    match planned.plan.as_ref().filter(|_| planned.questions.is_empty()) {
        Some(plan) => save(plan, sentence).map(|()| Exit::Passed),
        None => Ok(needs_answers(&planned, if file.is_some() { "Nothing was saved. " } else { "" })),
    }
}

pub(super) async fn ask(project: &Project, sentence: &Sentence) -> Result<Exit, Stop> {
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let planned = settle(project, sentence, true, &interrupt).await?;
    let Some(plan) = planned.plan.as_ref().filter(|_| planned.questions.is_empty()) else {
        return Ok(needs_answers(&planned, "Nothing ran. "));
    };
    save(plan, sentence)?;
    let suite = runnable(project, plan, sentence.file())?;
    let mut reports = Reports::open(&ReportOptions::default(), suite.cases.len())?;
    Ok(replay(&suite, RunOptions::default(), &interrupt, |event| drop(reports.add(event))).await?.into())
}

pub(super) fn runnable<'p>(project: &'p Project, plan: &Value, file: Option<&Path>) -> Result<Suite<'p>, Stop> {
    project.suite_of_draft(&Plan::from_json(plan).map_err(Stop::usage)?, file).map_err(|invalid| {
        output::err(&report::diagnostics(&invalid));
        Stop { exit: Exit::Invalid, message: "the plan is invalid, so nothing ran".into() }
    })
}

/// Reads the sentence, and answers its questions from the command line, by `--yes`, and then at the terminal.
async fn settle(
    project: &Project,
    sentence: &Sentence,
    is_shown: bool,
    interrupt: &CancellationToken,
) -> Result<Planned, Stop> {
    sentence.check_file()?;
    let planner = skillflow_planner::Planner::of(project)?;
    let mut draft = read(project, &planner, sentence, interrupt).await?;
    let mut given = sentence.answers()?;
    let mut planned = draft.planned();
    loop {
        let open = |(at, (id, _)): (usize, &(&str, &str))| {
            Some((at, planned.questions.iter().find(|question| question.id == *id)?))
        };
        if let Some((at, question)) = given.iter().enumerate().find_map(open) {
            planned = answer(project, &mut draft, question, given.remove(at).1)?;
        } else if sentence.yes && draft.accept_recommended(&planned) {
            planned = draft.planned();
        } else {
            break;
        }
    }
    if let Some((id, _)) = given.first() {
        let open: Vec<_> = planned.questions.iter().map(|question| question.id.as_str()).collect();
        let open =
            if open.is_empty() { "nothing is asked".into() } else { format!("the open ones are {}", open.join(", ")) };
        return Err(Stop::usage(format!("no question has the id `{}`; {open}", id.escape_debug())));
    }
    let show =
        |planned: &Planned| is_shown.then(|| output::out(&report::plan(planned, &project.validator().catalogue)));
    show(&planned);
    while let Some(question) = planned.questions.first().filter(|_| is_shown && prompt::is_possible()) {
        let Some(reply) = interrupt.run_until_cancelled(prompt::ask(question)).await.ok_or_else(Stop::interrupted)?
        else {
            return Ok(planned);
        };
        match answer(project, &mut draft, question, &reply) {
            Ok(now) => {
                planned = now;
                show(&planned);
            }
            Err(error) => output::err(&report::error(error)),
        }
    }
    if is_shown {
        output::out(&report::questions(&planned.questions));
    }
    Ok(planned)
}

async fn read<'p, 'a>(
    project: &Project,
    planner: &'p Planner<'a>,
    sentence: &Sentence,
    interrupt: &CancellationToken,
) -> Result<Draft<'p, 'a>, Stop> {
    if let Some(file) = &sentence.edit {
        let selection = Selection { paths: vec![file.clone()], ..Selection::default() };
        show_invalid(&project.suite(&selection)?, ", so it cannot be edited")?;
        return Ok(planner.follow_up(read_json(file)?, &sentence.sentence)?);
    }
    if let Some(model) = planner.model() {
        output::err(&format!("Asking {}…\n", model.name.escape_debug()));
    }
    Ok(interrupt.run_until_cancelled(planner.read(&sentence.sentence)).await.ok_or_else(Stop::interrupted)??)
}

fn answer(project: &Project, draft: &mut Draft, question: &Question, answer: &str) -> Result<Planned, PlanError> {
    draft.answer(question, answer, true)?;
    let planned = draft.planned();
    if let Some((topic, answer)) = draft.lasting_answer(question, &planned)
        && let Err(error) = project.remember(&topic, answer)
    {
        output::err(&report::warning(format!("the answer is not kept for next time: {error}")));
    }
    Ok(planned)
}

fn save(plan: &Value, sentence: &Sentence) -> Result<(), Stop> {
    if let Some(file) = sentence.file() {
        let plan = Plan::from_json(plan).map_err(Stop::usage)?;
        save_plan_from(sentence.edit.as_deref(), file, &plan)?;
        let pending =
            if plan.is_pending() { ", pending review: read it, then remove its \"review\" to approve it" } else { "" };
        output::err(&format!("Saved {}{pending}\n", file.display()));
    }
    Ok(())
}

fn needs_answers(planned: &Planned, consequence: &str) -> Exit {
    let by_yes = if planned.questions.iter().all(|question| question.may_be_assumed) {
        ", or pass --yes to accept the recommended ones"
    } else {
        ""
    };
    output::err(&format!("\n{consequence}Answer with --answer ID=VALUE{by_yes}.\n"));
    Exit::NeedsPerson
}
