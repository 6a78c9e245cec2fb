//! Past runs: those of the command line, which are taken in from their logs, and the reports of all of them.

use std::fs;
use std::path::PathBuf;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Deserialize;
use serde_json::Value;
use skillflow_project::{ListedPlan, LoggedRun, Project};
use skillflow_report::html;
use skillflow_runner::{Event, Recorder};

use super::Chat;
use super::browsing::listed;
use super::running::shown;
use crate::error::{Code, Result};
use crate::store::{NewResult, NewRun, RunFilter};

/// What `by` says of a run of the command line.
const COMMAND_LINE: &str = "command line";

/// The plans of a run, with the names that people know them by.
pub(super) fn named(project: &Project, listing: Vec<ListedPlan>) -> Vec<NewResult> {
    let masker = project.validator().variables.masker();
    let result = |ListedPlan { file, is_saved, version, cases }| {
        let saved = is_saved.then(|| listed(project, file.clone(), &masker)).flatten();
        // A file from elsewhere must not pass for a saved plan of the same name.
        let plan = if is_saved { file.clone() } else { format!("./{file}") };
        NewResult {
            name: saved.map_or(file.clone(), |saved| saved.title()),
            file: is_saved.then_some(file),
            plan,
            version,
            cases,
        }
    };
    listing.into_iter().map(result).collect()
}

pub(super) fn title_of(listing: &[ListedPlan]) -> String {
    match listing {
        [only] => only.file.clone(),
        _ => format!("{} plans", listing.len()),
    }
}

impl Chat {
    pub(crate) async fn runs(&self, filter: &RunFilter) -> Result<Vec<Value>> {
        self.take_in_runs().await?;
        self.store().runs(filter).await
    }

    pub(crate) async fn figures(&self) -> Result<Value> {
        self.take_in_runs().await?;
        self.store().figures().await
    }

    /// Moves the runs that the command line has logged into the database.
    pub(super) async fn take_in_runs(&self) -> Result<()> {
        for path in self.look(|opened| Ok(opened.project.run_logs())).await? {
            let log = path.clone();
            if let Some((id, run, events)) = self.look(move |opened| Ok(read(&opened.project, log))).await? {
                self.store().add_ended_run(&id, &run, &events).await?;
                // If it stays, it is recognised by its id next time.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// Gives the same page as `skillflow run --html` writes.
    pub(crate) async fn report(&self, run: &str) -> Result<String> {
        let strength = Some(self.store().run(run).await?["strength"].take()).filter(Value::is_object);
        let (mut page, mut recorder, mut end) = (html::START.to_owned(), Recorder::default(), None);
        let add = |event| match event {
            Event::RunFinished(report) => end = Some(html::end(&report)),
            other => page.extend(recorder.add(other).map(|case| html::case(&case))),
        };
        self.store().replay(run, add).await?;
        let end =
            end.ok_or_else(|| Code::WrongState.because("the run has not reached its end, so it has no report"))?;
        Ok(page + &html::strength(&Vec::from_iter(strength)) + &end)
    }
}

fn read(project: &Project, log: PathBuf) -> Option<(String, NewRun, Vec<Value>)> {
    let LoggedRun { id, environment, started_at, plans, events, .. } = LoggedRun::read(&log)?;
    let events =
        events.iter().map(|event| Some(shown(&Event::deserialize(event).ok()?, None))).collect::<Option<_>>()?;
    let run = NewRun {
        title: title_of(&plans),
        environment,
        by: COMMAND_LINE.into(),
        started_at: DateTime::<Utc>::from(started_at).to_rfc3339_opts(SecondsFormat::Millis, true),
        graph: Vec::new(),
        plans: named(project, plans),
    };
    Some((id, run, events))
}
