//! `strength`: what the checks of passing plans would miss.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;

use serde::Serialize;
use serde_json::json;
use skillflow_generate::strength::{Passed, Strength, measure, strengthen};
use skillflow_project::{Project, Suite, read_plan, save_plan};
use skillflow_report::{self as report, inert};
use skillflow_runner::{CaseId, Event, Outcome, RunOptions};
use tokio_util::sync::CancellationToken;

use super::run::{open, show_invalid};
use super::warnings::check_variables;
use crate::arguments::{self, ReportOptions};
use crate::exit::{Exit, Stop};
use crate::reports::Reports;
use crate::{interrupt, output};

const MISSES_SHOWN: usize = 5;
/// Keeps a score such as 0.29, which a float holds as slightly less, from being rounded down to 28%.
const ROUNDING_SLACK: f64 = 1e-6;

#[derive(Serialize)]
struct Measured {
    file: String,
    #[serde(flatten)]
    strength: Strength,
    /// The asserts that `--apply` has added. The score is that of the plan with them.
    added: usize,
    /// Why it could not be measured. Its score is then 0.
    error: Option<String>,
}

/// By file, its cases if they all passed, and otherwise the first cause.
type Runs = BTreeMap<String, Result<Vec<Passed>, String>>;

pub(super) async fn strength(project: &Project, arguments: &arguments::Strength) -> Result<Exit, Stop> {
    let suite = open(project, &arguments.plans.selection())?;
    show_invalid(&suite, ", so nothing ran")?;
    check_variables(&suite)?;
    let interrupt = interrupt::listen().map_err(Stop::usage)?;
    let options =
        ReportOptions { junit: None, html: arguments.html.clone(), events: None, json: false, verbose: false };
    let (mut reports, mut renamed) = (Reports::open(&options, suite.cases.len())?.silent(), project.renamed_secrets());
    let note = |mut event| {
        renamed.hide_in(&mut event);
        reports.add(event);
    };
    let (first, mut exit) = run(&suite, arguments.jobs, &interrupt, note).await?;
    let mut second = Runs::new();
    if arguments.apply {
        let again;
        (second, again) = run(&suite, arguments.jobs, &interrupt, drop).await?;
        exit = exit.or(again);
    }
    let mut plans = Vec::new();
    for (file, first) in first {
        let (strength, added, error) = match first.and_then(|first| assess(project, &file, first, second.remove(&file)))
        {
            Ok((strength, added)) => (strength, added, None),
            Err(error) => (Strength { score: 0.0, changes: 0, missed: Vec::new() }, 0, Some(error)),
        };
        plans.push(Measured { file, strength, added, error });
    }
    if plans.is_empty() {
        return Err(Stop::usage("every plan is skipped or awaits review, so there is nothing to measure"));
    }
    let score = mean_score(&plans);
    reports.add_strength(&json!(Vec::from_iter(plans.iter().filter(|plan| plan.error.is_none()))));
    reports.finish()?;
    if arguments.json {
        output::json(format_args!("{:#}", json!({"score": score, "plans": plans})));
    } else {
        show(&mut plans, score, arguments.apply);
    }
    if let Some(least) = arguments.min.filter(|least| 100.0 * score + ROUNDING_SLACK < *least) {
        output::err(&report::error(format!("the score, {}, is under the minimum of {least}%", percent(score))));
        exit = exit.or(Exit::Failed);
    }
    Ok(exit)
}

async fn run(
    suite: &Suite<'_>,
    jobs: u16,
    interrupt: &CancellationToken,
    mut emit: impl FnMut(Event),
) -> Result<(Runs, Exit), Stop> {
    let ((sender, tapes), mut causes) = (mpsc::channel(), BTreeMap::new());
    let cases: Vec<_> = suite.valid_plans().filter(|case| !case.pending_review && case.skip.is_none()).collect();
    let note = |event: Event| {
        if let Event::CaseFinished(report) = &event {
            causes.extend(report.cause.clone().map(|cause| (report.case.number, cause)));
        }
        emit(event);
    };
    let options = RunOptions { jobs: jobs.into(), ..RunOptions::default() };
    let outcome =
        suite.runner()?.sending_tapes(sender).run(cases.iter().cloned(), None, options, interrupt, note).await;
    if outcome == Outcome::Interrupted {
        return Err(Stop::interrupted());
    }
    let (mut tapes, mut runs): (BTreeMap<_, _>, _) =
        (tapes.try_iter().map(|tape| (tape.run.number, tape)).collect(), Runs::new());
    for (number, plan) in cases.into_iter().enumerate() {
        let entry = runs.entry(CaseId::of(&plan, number).file.to_string()).or_insert(Ok(Vec::new()));
        match (tapes.remove(&number), entry) {
            (Some(tape), Ok(passed)) => passed.push(Passed { plan, tape }),
            (None, entry @ Ok(_)) => {
                *entry = Err(format!("it does not pass: {}", causes.remove(&number).unwrap_or("it was not run".into())))
            }
            (_, Err(_)) => {}
        }
    }
    Ok((runs, outcome.into()))
}

/// With a `second` run, it also adds the asserts that hold on both, and gives how many those are.
fn assess(
    project: &Project,
    file: &str,
    first: Vec<Passed>,
    second: Option<Result<Vec<Passed>, String>>,
) -> Result<(Strength, usize), String> {
    const UNREPEATABLE: &str =
        "it does not pass again on the responses that it got, so no change could be told from that";
    let (path, second) = (Path::new(file), second.transpose()?);
    let (mut strength, plan) =
        (measure(&first).ok_or(UNREPEATABLE)?, read_plan(path).map_err(|error| error.to_string())?);
    let runs: Vec<_> = std::iter::once(&first[..]).chain(second.as_deref()).collect();
    let better = strengthen(project, Some(path), &plan, &runs, &mut strength.missed);
    let Some(better) = better.filter(|better| better.added > 0 && second.is_some()) else { return Ok((strength, 0)) };
    save_plan(path, &better.plan).map_err(|error| error.to_string())?;
    let again: Vec<_> =
        better.cases.into_iter().zip(first).map(|(plan, Passed { tape, .. })| Passed { plan, tape }).collect();
    Ok((measure(&again).ok_or(UNREPEATABLE)?, better.added))
}

/// The mean of the plans' scores, rounded down to three decimals.
fn mean_score(plans: &[Measured]) -> f64 {
    let total: f64 = plans.iter().map(|plan| plan.strength.score).sum();
    (1000.0 * total / plans.len() as f64 + ROUNDING_SLACK).floor() / 1000.0
}

fn percent(score: f64) -> String {
    format!("{}%", (100.0 * score + ROUNDING_SLACK).floor())
}

/// The weakest plan comes last, where it is seen first.
fn show(plans: &mut [Measured], score: f64, has_applied: bool) {
    plans.sort_by(|left, right| right.strength.score.total_cmp(&left.strength.score));
    let mut lines = Vec::new();
    for Measured { file, strength, added, error } in &*plans {
        let added =
            if *added > 0 { format!(", with {} added", report::count(*added, "assert")) } else { String::new() };
        lines.push(format!("{:>4}  {file}{added}", if error.is_some() { "✗".into() } else { percent(strength.score) }));
        lines.extend(error.iter().map(|error| format!("      {error}")));
        lines.extend(
            (error.is_none() && strength.changes == 0)
                .then(|| "      Its responses have nothing that could be changed.".into()),
        );
        for miss in strength.missed.iter().take(MISSES_SHOWN) {
            lines.push(format!("      It would still pass if {}.", miss.change));
            let bare =
                miss.suggestion.clone().map(|assert| skillflow_plan::Assert { sources: Default::default(), ..assert });
            lines.extend(bare.map(|assert| format!("        {}", json!(assert))));
        }
        let more = strength.missed.len().saturating_sub(MISSES_SHOWN);
        lines.extend((more > 0).then(|| format!("      {more} more went unnoticed; --json lists them all.")));
    }
    lines.extend([String::new(), format!("Strength: {} over {}", percent(score), report::count(plans.len(), "plan"))]);
    let can_apply =
        !has_applied && plans.iter().flat_map(|plan| &plan.strength.missed).any(|miss| miss.suggestion.is_some());
    lines.extend(can_apply.then(|| "--apply adds the suggested asserts that hold on two runs.".into()));
    output::out(&lines.iter().map(|line| inert(line) + "\n").collect::<String>());
}
