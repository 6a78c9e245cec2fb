//! What the project has: its saved plans with their last results, and sentences to try.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_project::{Project, read_json};
use skillflow_registry::{MASK, Masker};

use super::Chat;
use super::written::behind_their_cases;
use crate::error::Result;

/// The most example sentences from each source.
const EXAMPLES: usize = 12;

/// A file under `plans/`, with its secrets masked.
#[derive(Serialize)]
pub(super) struct Listed {
    pub file: String,
    name: Option<String>,
    intent: Option<String>,
    tags: Vec<String>,
    /// The id of the written case that it came from.
    pub case: Option<String>,
    /// Whether that case has changed since. Only the list of saved plans works it out.
    case_changed: bool,
    /// `None` where no step could be read.
    steps: Option<usize>,
    pub confidence: Option<f64>,
    pub pending_review: bool,
}

impl Listed {
    pub fn title(&self) -> String {
        self.name.as_ref().or(self.intent.as_ref()).unwrap_or(&self.file).clone()
    }
}

impl Chat {
    pub(crate) async fn overview(&self) -> Result<Value> {
        let (options, config_error) = (self.0.projects.options.clone(), self.refresh().await);
        let of_demo = if options.demo { Project::demo_sentences() } else { &[] };
        self.look(move |opened| {
            let project = &opened.project;
            Ok(json!({
                "name": project.folder().file_name().map(|name| name.to_string_lossy()),
                "env": options.env,
                "envs": project.environments(),
                "model": opened.model_name,
                "examples": examples(project, of_demo),
                "keep_days": project.chat_settings().keep_days,
                "config_error": config_error,
            }))
        })
        .await
    }

    /// Each saved plan, with its last result in the environment.
    pub(crate) async fn plans(&self, environment: Option<String>) -> Result<Vec<Value>> {
        let checked = self.look(|opened| {
            let project = &opened.project;
            let plans = saved_plans(project)?;
            let behind =
                if plans.iter().any(|plan| plan.case.is_some()) { behind_their_cases(opened)? } else { HashSet::new() };
            let check = |mut plan: Listed| {
                plan.case_changed = behind.contains(&plan.file);
                let text = project.saved_text(&plan.file).ok();
                let cases = text.and_then(|text| project.validate_as(&plan.file, &text).ok()).map(|cases| cases.len());
                (project.saved_version(&plan.file), cases, plan)
            };
            Ok(Vec::from_iter(plans.into_iter().map(check)))
        });
        let (plans, environment) = (checked.await?, self.0.projects.environment_name(environment));
        self.take_in_runs().await?;
        let files: Vec<_> = plans.iter().map(|(.., plan)| plan.file.as_str()).collect();
        let results = self.store().last_results(&files, environment.as_deref()).await?;
        let mut results: HashMap<_, _> =
            results.into_iter().map(|result| (result["file"].to_string(), result)).collect();
        let entry = |(version, cases, plan): (Option<String>, Option<usize>, Listed)| {
            let mut entry = json!(plan);
            let last = results.remove(&entry["file"].to_string()).map(|mut last| {
                // Neither a pass of another text nor one of a few rows of a matrix says that the plan passes.
                let ran = last.as_object_mut().and_then(|last| last.shift_remove("version"));
                last["outdated"] = (ran != Some(json!(version))).into();
                last["partial"] = (last["cases"].as_u64() < cases.map(|cases| cases as u64)).into();
                last
            });
            (entry["valid"], entry["last"]) = (cases.is_some().into(), json!(last));
            entry
        };
        Ok(plans.into_iter().map(entry).collect())
    }
}

pub(super) fn saved_plans(project: &Project) -> Result<Vec<Listed>> {
    let masker = project.validator().variables.masker();
    Ok(project.saved_names()?.into_iter().filter_map(|file| listed(project, file, &masker)).collect())
}

/// A file that cannot be read is listed, so that opening it says why. Rows and sub-plans are not.
pub(super) fn listed(project: &Project, file: String, masker: &Masker) -> Option<Listed> {
    let document = read_json(&project.plans_folder().join(&file)).unwrap_or_default();
    let (plan, mut masker) = (Plan::salvage(&document), masker.clone());
    if document.is_array() || plan.is_sub_plan() {
        return None;
    }
    masker.learn(&document);
    let (pending_review, steps) = (plan.is_pending(), Some(plan.steps.len()).filter(|count| *count > 0));
    let Plan { mut name, mut intent, mut tags, case, confidence, .. } = plan;
    name.iter_mut().chain(&mut intent).chain(&mut tags).for_each(|text| masker.mask_text(text));
    Some(Listed { file, name, intent, tags, case, case_changed: false, steps, confidence, pending_review })
}

/// The sentences of approved plans, and then descriptions: first of the skills that the project has phrases for.
fn examples(project: &Project, of_demo: &[&str]) -> Vec<String> {
    let saved = saved_plans(project).unwrap_or_default();
    let intents = saved
        .iter()
        .filter(|plan| !plan.pending_review && plan.case.is_none())
        .filter_map(|plan| plan.intent.as_deref());
    let mut specs: Vec<_> = project.validator().catalogue.specs().collect();
    specs.sort_by_cached_key(|spec| {
        (spec.phrases.is_empty(), spec.success.is_none(), spec.inputs().iter().filter(|input| input.required).count())
    });
    let described = specs.iter().flat_map(|spec| spec.description.lines().take(1)).flat_map(|line| line.split(". "));
    let described =
        described.map(|sentence| sentence.trim_end_matches(['.', '。'])).filter(|sentence| !sentence.is_empty());
    let intents = intents.filter(|intent| !intent.contains(MASK));
    let mut examples: Vec<_> = of_demo
        .iter()
        .copied()
        .chain(intents.take(EXAMPLES))
        .chain(described.take(EXAMPLES))
        .map(str::to_owned)
        .collect();
    let mut seen = std::collections::HashSet::new();
    examples.retain(|example| seen.insert(example.clone()));
    examples
}
