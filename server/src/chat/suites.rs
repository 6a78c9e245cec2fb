//! A run of saved plans: all of them, those with a tag, or a selection. It runs them as `skillflow run` does.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use skillflow_project::{Project, Selection};
use skillflow_runner::{Evidence, RunOptions, Runner};
use skillflow_validator::{Invalid, ValidPlan};

use super::Chat;
use super::history::{named, title_of};
use super::running::Job;
use crate::conversation::{Actor, checked_id, now};
use crate::error::{Code, Result};
use crate::limits;
use crate::store::{NewRun, RunChange};

/// A request to run saved plans. With neither `tag` nor `files`, it runs them all.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SuiteRun {
    /// A caller that chooses it may send the request again, and gets the run that it began.
    id: Option<String>,
    tag: Option<String>,
    files: Option<Vec<String>>,
    env: Option<String>,
}

impl Chat {
    /// Returns as soon as the run is stored as started.
    pub(crate) async fn run_suite(&self, asked: SuiteRun, by: Actor) -> Result<Value> {
        let id = checked_id(asked.id.clone())?;
        if let Ok(begun) = self.store().run(&id).await {
            return Ok(begun);
        }
        let environment = self.0.projects.environment_name(asked.env.clone());
        let project = self.0.projects.environment(&environment).await?;
        let (run, runner, cases) = tokio::task::spawn_blocking(move || prepare(&project, asked)).await??;
        let (run, chat) = (NewRun { environment, by: by.name, started_at: now(), ..run }, self.clone());
        self.surely(async move {
            let claim = chat.claim_run(&id, &cases)?;
            chat.store().change_run(&id, RunChange::Start(&run)).await?;
            let started = chat.store().run(&id).await;
            let evidence = if cases.len() > limits::CASES { Evidence::OfFailures } else { Evidence::All };
            let options = RunOptions { evidence, ..RunOptions::default() };
            chat.0.tasks.clone().spawn(async move {
                let last =
                    chat.carry_out(Job { id: id.clone(), runner, cases, options, typed_secrets: None, claim }).await;
                // Nobody else would store the end, so a failure such as a full disk is waited out.
                while let Err(refusal) =
                    chat.store().change_run(&id, last.as_deref().map_or(RunChange::Cut, RunChange::End)).await
                {
                    (chat.0.warn)(&refusal.message);
                    if !chat.pause().await {
                        break;
                    }
                }
                chat.0.signals.send(&id);
            });
            started
        })
        .await
    }

    /// No further case starts, and the one under way cleans up.
    pub(crate) async fn cancel_run(&self, id: &str) -> Result<Value> {
        let run = self.store().run(id).await?;
        let is_here = run["outcome"] == "running" && self.0.claims.cancel(run["conversation"].as_str().unwrap_or(id));
        match self.store().run(id).await? {
            run if run["outcome"] == "running" && !is_here => {
                Err(Code::WrongState.because("another skillflow process is at work on it; stop that one"))
            }
            run => Ok(run),
        }
    }
}

/// Checks every plan first. If one is invalid, nothing runs, so that its absence cannot pass for a success.
fn prepare(project: &Project, SuiteRun { tag, files, .. }: SuiteRun) -> Result<(NewRun, Runner, Vec<ValidPlan>)> {
    let (folder, saved) = (project.plans_folder(), HashSet::<_>::from_iter(project.saved_names()?));
    if let Some(unknown) = files.iter().flatten().find(|file| !saved.contains(*file)) {
        let message = format!("there is no {unknown} under plans/; give its path from there, with `.json`");
        return Err(Code::NotFound.because(message));
    } else if saved.is_empty() || files.as_ref().is_some_and(Vec::is_empty) {
        return Err(Code::BadRequest.because("there is no plan to run; save or select one first"));
    }
    let paths =
        files.as_ref().map_or(vec![folder.clone()], |files| files.iter().map(|file| folder.join(file)).collect());
    let suite = project.suite(&Selection { paths, tags: Vec::from_iter(tag.clone()), ..Selection::default() })?;
    if !suite.invalid.is_empty() {
        let diagnostics =
            suite.invalid.iter().flat_map(|invalid| invalid.diagnostics.iter().take(1).cloned()).collect();
        return Err(Invalid { diagnostics }.into());
    } else if suite.cases.len() > limits::SUITE_CASES {
        let limit = limits::SUITE_CASES;
        return Err(Code::TooLarge
            .because(format!("the chat runs up to {limit} cases at once; select fewer, or use `skillflow run`")));
    }
    suite.check_variables()?;
    let listing = suite.listing();
    let title = match (tag, files) {
        (Some(tag), None) => format!("plans tagged {tag}"),
        (None, None) => "all saved plans".to_owned(),
        _ => title_of(&listing),
    };
    let run = NewRun { title, plans: named(project, listing), ..NewRun::default() };
    Ok((run, suite.runner()?, suite.valid_plans().collect()))
}
