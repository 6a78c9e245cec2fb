//! Runs the cases' plans, and sends the results where they are asked for.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillflow_cases::{CaseFile, Imported, Results, State, Status};
use skillflow_project::{OutputFile, Project, Selection, Webhook};
use skillflow_registry::Masker;
use skillflow_report::{self as report, Unrun};
use skillflow_runner::{Event, RunOptions};
use tokio_util::sync::CancellationToken;

use crate::arguments::Cases;
use crate::commands::run::{recorded, replay};
use crate::exit::{Exit, Stop};
use crate::output;
use crate::reports::Reports;

pub(super) struct Outputs<'o> {
    arguments: &'o Cases,
    /// One for each file, or none.
    copies: Vec<(PathBuf, OutputFile)>,
    webhook: Option<Webhook>,
}

impl<'o> Outputs<'o> {
    /// `None` where no run is asked for. Fails now for what would fail after it.
    pub fn open(arguments: &'o Cases, files: &[CaseFile]) -> Result<Option<Self>, Stop> {
        let reports = arguments.reports.files();
        let paths: Vec<_> = match (&arguments.results, files) {
            (None, _) => Vec::new(),
            (Some(path), [file]) if path.extension().is_some() && !path.is_dir() => {
                let ending = Results::ending(file);
                if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending)) {
                    return Err(Stop::usage(format!(
                        "the results of {} are a .{ending} file; name it so",
                        file.path.display()
                    )));
                }
                vec![path.clone()]
            }
            (Some(folder), _) => files
                .iter()
                .map(|file| {
                    folder.join(file.path.file_name().unwrap_or_default()).with_extension(Results::ending(file))
                })
                .collect(),
        };
        let mut taken: Vec<_> = files.iter().filter_map(|file| file.path.canonicalize().ok()).collect();
        for path in paths.iter().chain(reports.into_iter().flatten()) {
            let real = path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
            if taken.contains(&real) {
                return Err(Stop::usage(format!(
                    "results would overwrite {}; give them a file of their own",
                    path.display()
                )));
            }
            taken.push(real);
        }
        let webhook = arguments.webhook.as_deref().map(Webhook::new).transpose()?;
        let copies = paths
            .into_iter()
            .map(|path| OutputFile::replace(&path).map(|file| (path, file)))
            .collect::<Result<Vec<_>, _>>()?;
        let is_asked =
            arguments.run || webhook.is_some() || !copies.is_empty() || reports.iter().any(|path| path.is_some());
        Ok(is_asked.then_some(Self { arguments, copies, webhook }))
    }

    pub async fn run(
        self,
        project: &Project,
        masker: &Masker,
        files: &[CaseFile],
        imported: &[Imported],
        interrupt: &CancellationToken,
    ) -> Result<(Exit, Value), Stop> {
        let options = &self.arguments.reports;
        let page = options.html.as_ref().and_then(|path| url_of(path));
        let mut results = Results::new(self.arguments.report_url.clone().or(page));
        let paths = runnable_plans(files, imported, &mut results);
        let mut exit = Exit::Passed;
        if paths.is_empty() {
            with_unrun(Reports::open(options, 0)?, &results.json(files), masker).finish()?;
            output::err(&report::warning("no case has a plan that can run"));
            exit = if imported.iter().all(|case| case.state == State::Manual) { Exit::Usage } else { exit };
        } else {
            let suite = project.suite(&Selection { paths, ..Selection::default() })?;
            let reports = with_unrun(Reports::open(options, suite.cases.len().max(2))?, &results.json(files), masker);
            let reports = if options.json { reports.silent() } else { reports };
            let run =
                RunOptions { jobs: self.arguments.jobs.into(), evidence: reports.evidence(), ..RunOptions::default() };
            let go = async |emit: &mut dyn FnMut(Event)| {
                let note = |event: Event| {
                    match &event {
                        Event::CaseFinished(report) => results.add(report),
                        Event::CaseSkipped(case) => results.skip(case.written.as_deref(), case.skip.as_deref()),
                        _ => {}
                    }
                    emit(event);
                };
                replay(&suite, run, interrupt, note).await
            };
            exit =
                recorded(project, &suite, reports, interrupt, ", so nothing ran; --overwrite CASE plans one anew", go)
                    .await?;
        }
        for (file, (path, mut copy)) in files.iter().zip(self.copies) {
            copy.write(
                results.copy(file).map_err(|cause| Stop::usage(format!("cannot write {}: {cause}", path.display())))?,
            );
            copy.finish()?;
            output::err(&format!("Wrote {}\n", path.display()));
        }
        let mut cases = results.json(files);
        masker.mask(&mut cases);
        if let Some(webhook) = self.webhook
            && let Err(cause) = webhook.send(&json!({"version": 1, "cases": cases})).await
        {
            output::err(&report::error(cause));
            exit = exit.or(Exit::Unreachable);
        }
        Ok((exit, cases))
    }
}

/// Gives the plans that can run, and sets the result of every case that has no such plan.
fn runnable_plans(files: &[CaseFile], imported: &[Imported], results: &mut Results) -> Vec<PathBuf> {
    for problem in files.iter().flat_map(|file| &file.problems) {
        results.set(problem.case.as_deref().unwrap_or_default(), Status::Error, Some(problem.message.clone()));
    }
    let mut paths = Vec::new();
    for case in imported {
        let asked = case.questions.first().map(|asked| format!("{}: {}", asked.place, asked.question.text));
        match case.state {
            State::Manual => results.set(&case.id, Status::Manual, None),
            State::Unusable => {
                results.set(&case.id, Status::Error, case.problem.as_ref().map(|own| own.message.clone()))
            }
            State::Waiting => results.set(&case.id, Status::NeedsReview, asked),
            // Its plan may no longer check what the case says.
            State::Conflict | State::Edited => {
                results.set(&case.id, Status::NeedsReview, Some("the case and its edited plan may differ".into()))
            }
            _ => paths.extend(case.plan.clone()),
        }
    }
    paths
}

/// Adds the cases that have their result before the run, because they have no plan that can run.
fn with_unrun(mut reports: Reports, results: &Value, masker: &Masker) -> Reports {
    for mut result in results.as_array().cloned().unwrap_or_default() {
        masker.mask(&mut result);
        let [id, title, file, status, message] =
            ["id", "title", "file", "status", "message"].map(|key| result[key].as_str().unwrap_or_default());
        let (error, message) = match status {
            "manual" => (None, "it is a manual case"),
            "error" | "needs_review" => (Some(status), message),
            _ => continue,
        };
        reports.unrun(Unrun {
            name: format!("{id} {title}").trim(),
            file,
            written: Some(id).filter(|id| !id.is_empty()),
            error,
            message,
        });
    }
    reports
}

fn url_of(path: &std::path::Path) -> Option<String> {
    Some(url::Url::from_file_path(std::path::absolute(path).ok()?).ok()?.into())
}
