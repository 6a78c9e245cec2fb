//! `check`, `run` and `coverage`: the commands on saved plans.

use std::path::PathBuf;

use serde_json::json;
use skillflow_project::{Project, Selection, Suite};
use skillflow_report::{self as report, Unrun};
use skillflow_runner::{CaseId, Event, Outcome, RunOptions};
use tokio_util::sync::CancellationToken;

use super::warnings::check_variables;
use crate::arguments::Run;
use crate::exit::{Exit, Stop};
use crate::reports::Reports;
use crate::{interrupt, output};

pub(super) fn check(project: &Project, selection: &Selection, json: bool) -> Result<Exit, Stop> {
    let suite = open(project, selection)?;
    project.temporal_warning(&suite).iter().for_each(|warning| output::err(&report::warning(warning)));
    if json {
        let diagnostics: Vec<_> = suite.invalid.iter().flat_map(|invalid| &invalid.diagnostics).collect();
        output::json(format_args!("{:#}", json!(diagnostics)));
        return refuse_invalid(&suite, "").map(|()| Exit::Passed);
    }
    show_invalid(&suite, "")?;
    let (plans, pending) = (suite.plans(), suite.cases.iter().filter(|case| case.pending_review).count());
    let cases = if suite.cases.len() > plans { format!(", with {} cases", suite.cases.len()) } else { String::new() };
    let pending = if pending > 0 { format!(", {pending} awaiting review") } else { String::new() };
    output::out(&format!("{plans} {} valid{cases}{pending}\n", if plans == 1 { "plan is" } else { "plans are" }));
    Ok(Exit::Passed)
}

pub(super) fn coverage(project: &Project, paths: Vec<PathBuf>, json: bool) -> Result<Exit, Stop> {
    let paths = if paths.is_empty() { vec![project.plans_folder()] } else { paths };
    let suite = open(project, &Selection { paths, ..Selection::default() })?;
    show_invalid(&suite, "")?;
    let coverage = project.coverage(&suite);
    if json {
        output::json(format_args!("{:#}", json!(coverage)))
    } else {
        output::out(&report::coverage(&coverage))
    }
    Ok(Exit::Passed)
}

pub(super) async fn run(project: &Project, run: &Run) -> Result<Exit, Stop> {
    let suite = open(project, &run.selection())?;
    if run.list {
        return list(&suite, run.reports.json);
    }
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let reports = Reports::open(&run.reports, suite.cases.len())?;
    let options = RunOptions {
        jobs: run.jobs.into(),
        fail_fast: run.fail_fast,
        keep_going: run.keep_going,
        retries: run.retries,
        evidence: reports.evidence(),
    };
    recorded(project, &suite, reports, &interrupt, ", so nothing ran", async |emit| match run.temporal.address {
        #[cfg(feature = "temporal")]
        Some(_) => super::temporal::submit(project, &suite, run, options, &interrupt, emit).await,
        _ => replay(&suite, options, &interrupt, emit).await,
    })
    .await
}

/// Has `go` run a valid suite, and keeps its events for the reports, `--rerun-failed`, `heal` and the chat's history.
pub(super) async fn recorded(
    project: &Project,
    suite: &Suite<'_>,
    mut reports: Reports,
    interrupt: &CancellationToken,
    if_invalid: &str,
    go: impl AsyncFnOnce(&mut dyn FnMut(Event)) -> Result<Outcome, Stop>,
) -> Result<Exit, Stop> {
    if let Err(stop) = refuse_invalid(suite, if_invalid) {
        suite.invalid.iter().for_each(|invalid| reports.invalid(invalid));
        for (number, plan) in suite.valid_plans().enumerate() {
            let id = CaseId::of(&plan, number);
            reports.unrun(Unrun {
                name: &id.name,
                file: &id.file,
                written: id.written.as_deref(),
                error: None,
                message: "another plan is invalid",
            });
        }
        return reports.finish().and(Err(stop));
    }
    if suite.cases.is_empty() {
        output::err(&report::warning("the selected cases all belong to other shards"));
    }
    let (mut passed, mut notebook, mut renamed) =
        (vec![false; suite.cases.len()], suite.notebook(), project.renamed_secrets());
    let (mut log, mut ended) = (suite.log(), None);
    let mut emit = |mut event| {
        renamed.hide_in(&mut event);
        if let Event::RunFinished(report) = &event {
            ended = Some(report.clone());
        }
        if let Some(record) = reports.add(event) {
            log.add(&record);
            // A skipped case has no failure to run again.
            passed[record.id.number] = record.passed() || record.id.skip.is_some();
            notebook.add(record);
        }
    };
    let exit = Exit::from(go(&mut emit).await?);
    notebook.finish();
    if let Some(report) = ended {
        log.finish(report);
    }
    super::clean::remind(project);
    if let Err(error) = suite.remember(&passed) {
        output::err(&report::warning(format!("--rerun-failed will not know of this run: {error}")));
    }
    reports.finish().map_err(|stop| if interrupt.is_cancelled() { Stop { exit, ..stop } } else { stop })?;
    Ok(exit)
}

pub(super) async fn replay(
    suite: &Suite<'_>,
    options: RunOptions,
    interrupt: &CancellationToken,
    emit: impl FnMut(Event),
) -> Result<Outcome, Stop> {
    check_variables(suite)?;
    Ok(suite.runner()?.run(suite.valid_plans(), suite.shard.clone(), options, interrupt, emit).await)
}

fn list(suite: &Suite, json: bool) -> Result<Exit, Stop> {
    show_invalid(suite, "")?;
    for (number, plan) in suite.valid_plans().enumerate() {
        let id = CaseId::of(&plan, number);
        if json {
            output::json(
                json!({"case": id.name, "case_id": id.written, "file": id.file, "tags": plan.tags, "pending_review": plan.pending_review, "skip": id.skip}),
            );
        } else {
            output::out(&format!(
                "{}{}\n",
                report::listed(&id),
                if id.skip.is_some() {
                    "  (skipped)"
                } else if plan.pending_review {
                    "  (awaits review)"
                } else {
                    ""
                }
            ));
        }
    }
    Ok(Exit::Passed)
}

pub(super) fn open<'p>(project: &'p Project, selection: &Selection) -> Result<Suite<'p>, Stop> {
    let suite = project.suite(selection)?;
    for path in &suite.unused_sub_plans {
        output::err(&report::warning(format!("{} is a sub-plan that none of these plans uses", path.display())));
    }
    Ok(suite)
}

pub(super) fn show_invalid(suite: &Suite, consequence: &str) -> Result<(), Stop> {
    suite.invalid.iter().for_each(|invalid| output::err(&report::diagnostics(invalid)));
    refuse_invalid(suite, consequence)
}

fn refuse_invalid(suite: &Suite, consequence: &str) -> Result<(), Stop> {
    let message = match (suite.invalid.len(), suite.plans()) {
        (0, _) => return Ok(()),
        (1, 0) => format!("the plan is invalid{consequence}"),
        (invalid, valid) => format!(
            "{invalid} of {} plans {} invalid{consequence}",
            invalid + valid,
            if invalid == 1 { "is" } else { "are" }
        ),
    };
    Err(Stop { exit: Exit::Invalid, message })
}
