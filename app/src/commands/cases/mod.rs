//! `cases`: written cases in, plans kept in step, results out.

mod results;
mod show;

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use serde_json::json;
use skillflow_cases::{
    Case, CaseFile, Choices, ImportError, Imported, Importer, Ledger, ReadOptions, Standing, State, Verdict,
};
use skillflow_project::{KnownSheet, Project};
use skillflow_report as report;

use self::results::Outputs;
use self::show::Screen;
use crate::arguments::Cases;
use crate::exit::{Exit, Stop};
use crate::reports::progress_bar;
use crate::{interrupt, output, prompt};

pub(super) async fn cases(project: &Project, arguments: &Cases) -> Result<Exit, Stop> {
    if arguments.verify && !project.is_disposable() {
        return Err(Stop::usage("--verify writes to the services; choose an environment that has `disposable = true`"));
    } else if arguments.review && !prompt::is_possible() {
        return Err(Stop::usage("--review needs a terminal; elsewhere, use --answer CASE:ID=VALUE"));
    }
    let options = ReadOptions::new(arguments.encoding.as_deref(), &arguments.columns).map_err(Stop::usage)?;
    let files = skillflow_cases::read(&arguments.files, &options);
    let texts: Vec<_> = files.iter().flat_map(|file| &file.cases).flat_map(Case::texts).collect();
    let masker = skillflow_planner::masker_for(project, texts.iter().map(String::as_str));
    let screen = Screen::new(&masker, arguments);
    screen.reading(&files);
    let problems: Vec<_> = files.iter().flat_map(|file| &file.problems).collect();
    let cases: Vec<_> = files.iter().flat_map(|file| &file.cases).collect();
    let mut exit = if problems.is_empty() { Exit::Passed } else { Exit::Usage };
    if arguments.list || cases.is_empty() {
        screen.list(&cases);
        screen.json(json!({"cases": cases, "problems": problems}));
        return Ok(exit);
    }
    // Two imports at once would each find a case unplanned, and both save a plan for it.
    let waits = || output::err("Another import is at work in this project. Waiting for it to end…\n");
    let importing = (!arguments.check).then(|| project.lock("import", waits)).transpose()?;
    let ledger = Ledger::open(project)?;
    ledger.warnings(&cases).iter().for_each(|warning| output::err(&report::warning(warning)));
    if arguments.check {
        return Ok(exit.or(check(&files, &cases, &ledger, &screen)));
    }
    for path in files.iter().filter(|file| !file.cases.is_empty()).map(|file| file.path.clone()) {
        // Without this note, the chat only knows less about the file.
        let _ = project.remember_sheet(KnownSheet {
            path,
            encoding: arguments.encoding.clone(),
            columns: arguments.columns.clone(),
        });
    }
    let choices = choices(&cases, arguments)?;
    let (outputs, interrupt) = (Outputs::open(arguments, &files)?, interrupt::listen().map_err(Stop::usage)?);
    let planner = skillflow_planner::Planner::of(project)?.with_known_secrets(masker.clone());
    let importer =
        Importer { project, planner: &planner, ledger: &ledger, verifies: arguments.verify, interrupt: &interrupt };
    let imported = import(&importer, &cases, &choices, arguments, &screen).await?;
    drop(importing);
    let orphans = ledger.orphans(&files);
    screen.summary(&imported, &orphans, problems.len());
    if arguments.verify && outputs.is_none() && imported.iter().any(|case| case.state == State::Unchanged) {
        output::err(&report::warning("--verify tries only new plans; --run also runs the unchanged ones"));
    }
    exit = imported.iter().map(exit_for).fold(exit, Exit::or);
    let mut whole =
        json!({"cases": imported, "problems": problems, "orphans": orphans, "summary": show::counts(&imported)});
    if let Some(outputs) = outputs {
        let (ended, results) = outputs.run(project, &masker, &files, &imported, &interrupt).await?;
        (exit, whole["results"]) = (exit.or(ended), results);
    }
    screen.json(whole);
    Ok(exit)
}

fn check(files: &[CaseFile], cases: &[&Case], ledger: &Ledger, screen: &Screen) -> Exit {
    let standings: Vec<_> =
        cases.iter().filter(|case| !case.is_manual()).map(|case| (*case, ledger.standing(case))).collect();
    let orphans = ledger.orphans(files);
    screen.drift(&standings, &orphans);
    let entries: Vec<_> = standings
        .iter()
        .map(|(case, standing)| json!({"id": case.id, "standing": standing, "plan_file": ledger.plan_of(case)}))
        .collect();
    let problems: Vec<_> = files.iter().flat_map(|file| &file.problems).collect();
    screen.json(json!({"cases": entries, "problems": problems, "orphans": orphans}));
    let agree = orphans.is_empty() && standings.iter().all(|(_, standing)| *standing == Standing::InStep);
    if agree { Exit::Passed } else { Exit::Failed }
}

async fn import(
    importer: &Importer<'_>,
    cases: &[&Case],
    choices: &HashMap<String, Choices>,
    arguments: &Cases,
    screen: &Screen,
) -> Result<Vec<Imported>, Stop> {
    let none = Choices::default();
    let choices_for = |case: &Case| choices.get(&case.id).unwrap_or(&none);
    let bar = if arguments.reports.json || arguments.review { None } else { progress_bar(cases.len()) };
    // After an error no case starts, and those under way end, with their clean-up.
    let has_failed = std::cell::Cell::new(false);
    let due =
        stream::iter(cases).take_while(|_| std::future::ready(!has_failed.get() && !importer.interrupt.is_cancelled()));
    let work = due.map(async |case| (*case, importer.import(case, choices_for(case)).await));
    let mut work = std::pin::pin!(work.buffered(if arguments.review { 1 } else { arguments.jobs.into() }));
    let (mut all, mut failure) = (Vec::new(), None);
    while let Some((case, mut result)) = work.next().await {
        if arguments.review {
            result = review(importer, case, choices_for(case).clone(), result, screen).await;
        }
        match result {
            Ok(imported) => {
                bar.iter().for_each(|bar| bar.inc(1));
                match &bar {
                    Some(bar) => bar.suspend(|| screen.case(case, &imported)),
                    None => screen.case(case, &imported),
                }
                all.push(imported);
            }
            Err(error) => {
                has_failed.set(true);
                failure.get_or_insert(error);
            }
        }
    }
    bar.iter().for_each(|bar| bar.finish_and_clear());
    let stop = match failure {
        None if all.len() == cases.len() => return Ok(all),
        Some(ImportError::Project(error)) => error.into(),
        Some(ImportError::Plan(error)) => error.into(),
        _ => Stop::interrupted(),
    };
    let message = format!(
        "{}; {} of {} cases are done, and the next import goes on from there",
        stop.message,
        all.len(),
        cases.len()
    );
    Err(Stop { message, ..stop })
}

/// An empty answer leaves the case for later.
async fn review(
    importer: &Importer<'_>,
    case: &Case,
    mut choices: Choices,
    result: Result<Imported, ImportError>,
    screen: &Screen,
) -> Result<Imported, ImportError> {
    let mut imported = result?;
    // Other answers are kept with the case as they are given.
    choices.answers.clear();
    while let Some(asked) = imported.questions.first() {
        screen.heading(case, &asked.place);
        let typed = importer
            .interrupt
            .run_until_cancelled(prompt::ask(&asked.question))
            .await
            .ok_or(ImportError::Interrupted)?;
        let Some(answer) = typed.filter(|answer| !answer.is_empty()) else { break };
        let mut next = choices.clone();
        next.replies.push((asked.question.id.clone(), answer));
        let is_secret = asked.question.is_secret;
        match importer.import(case, &next).await {
            Ok(answered) => (imported, choices) = (answered, if is_secret { next } else { choices }),
            Err(ImportError::Project(error)) => output::err(&report::error(error)),
            other => return other,
        }
    }
    Ok(imported)
}

fn choices(cases: &[&Case], arguments: &Cases) -> Result<HashMap<String, Choices>, Stop> {
    let mut all = HashMap::<_, Choices>::new();
    let known = |id: &str| {
        let case = cases.iter().find(|case| case.id.eq_ignore_ascii_case(id));
        case.map(|case| case.id.clone()).ok_or_else(|| Stop::usage(format!("these files have no case {id}")))
    };
    for text in &arguments.answers {
        let parts = text.split_once('=').and_then(|(about, value)| Some((about.rsplit_once(':')?, value)));
        let ((case, id), value) = parts.ok_or(Stop::usage("--answer takes CASE:ID=VALUE"))?;
        all.entry(known(case)?).or_default().answers.push((id.into(), value.into()));
    }
    for id in &arguments.keep {
        all.entry(known(id)?).or_default().keep = true;
    }
    for id in &arguments.overwrite {
        all.entry(known(id)?).or_default().overwrite = true;
    }
    match all.iter().find(|(_, own)| own.keep && own.overwrite) {
        Some((id, _)) => Err(Stop::usage(format!("choose one of --keep and --overwrite for {id}"))),
        None => Ok(all),
    }
}

fn exit_for(imported: &Imported) -> Exit {
    match (imported.state, imported.trial.as_ref().map(|trial| trial.verdict)) {
        (State::Manual, _) => Exit::Passed,
        (State::Unusable, _) => Exit::Usage,
        (_, Some(Verdict::PossibleBug | Verdict::Refused)) => Exit::Failed,
        (_, Some(Verdict::Unreachable)) => Exit::Unreachable,
        (State::Waiting | State::Conflict | State::Edited, _) => Exit::NeedsPerson,
        _ if imported.is_pending => Exit::NeedsPerson,
        _ => Exit::Passed,
    }
}
