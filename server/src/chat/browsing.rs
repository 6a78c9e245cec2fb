//! What the project has: its skills, its saved plans, and sentences to try.

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_project::{Project, Waiting, read_json};
use skillflow_registry::{Catalogue, MASK, Masker, SkillSpec};

use super::Chat;
use crate::limits;
use crate::refusal::{Code, Result};

/// Of each origin.
const EXAMPLES: usize = 12;

/// A file under `plans/`, with its secrets masked.
#[derive(Serialize)]
struct Listed {
    file: String,
    name: Option<String>,
    intent: Option<String>,
    tags: Vec<String>,
    /// `None` where no step could be read.
    steps: Option<usize>,
    confidence: Option<f64>,
    pending_review: bool,
}

impl Chat {
    async fn look<T: Send + 'static>(&self, look: impl FnOnce(&Project) -> Result<T> + Send + 'static) -> Result<T> {
        let chat = self.clone();
        tokio::task::spawn_blocking(move || look(chat.project())).await?
    }

    pub(crate) async fn overview(&self) -> Result<Value> {
        let (environment, model) = (self.0.options.env.clone(), self.0.model_name.clone());
        let of_demo = if self.0.options.demo { Project::demo_sentences() } else { &[] };
        self.look(move |project| {
            Ok(json!({
                "name": project.folder().file_name().map(|name| name.to_string_lossy()),
                "env": environment,
                "envs": project.environments(),
                "model": model,
                "examples": examples(project, of_demo),
                "keep_days": project.chat_settings().keep_days,
            }))
        })
        .await
    }

    /// All of them with no query. Those that hold its text come first, and then those that its words may mean.
    pub(crate) async fn skills(&self, query: String) -> Result<Vec<Value>> {
        if query.chars().count() > limits::QUERY_CHARS {
            return Err(Code::BadRequest.because(format!("a query has at most {} characters", limits::QUERY_CHARS)));
        }
        self.look(move |project| {
            let (catalogue, text) = (&project.validator().catalogue, query.trim().to_lowercase());
            let holds = |spec: &SkillSpec| {
                let mut texts = spec.names().chain(spec.phrases.iter().chain([&spec.description]).map(String::as_str));
                texts.any(|own| own.to_lowercase().contains(&text))
            };
            let mut found: Vec<_> = catalogue.specs().filter(|spec| holds(spec)).collect();
            found.sort_by_key(|spec| !spec.name.contains(&text));
            let meant =
                if text.is_empty() { Vec::new() } else { skillflow_planner::Planner::of(project)?.search(&query) };
            found.extend(meant.iter().filter_map(|name| catalogue.spec(name)).filter(|spec| !holds(spec)));
            Ok(found.into_iter().map(|spec| summary(spec, catalogue)).collect())
        })
        .await
    }

    pub(crate) async fn skill(&self, name: String) -> Result<Value> {
        self.look(move |project| {
            let validator = project.validator();
            let spec =
                validator.catalogue.spec(&name).ok_or_else(|| Code::NotFound.because("there is no such skill"))?;
            let details = skillflow_report::skill_details(spec, &validator.catalogue, &validator.variables.masker());
            let mut skill = summary(spec, &validator.catalogue);
            skill["details"] = anstream::adapter::strip_str(&details).to_string().into();
            Ok(skill)
        })
        .await
    }

    pub(crate) async fn plans(&self) -> Result<Vec<Value>> {
        self.look(|project| {
            let entry = |plan: Listed| {
                let (file, mut entry) = (&plan.file, json!(plan));
                entry["valid"] =
                    project.saved_text(file).is_ok_and(|text| project.validate_as(file, &text).is_ok()).into();
                entry
            };
            Ok(saved_plans(project)?.into_iter().map(entry).collect())
        })
        .await
    }

    /// Saved plans, written cases and conversations, the least sure first.
    pub(crate) async fn review_queue(&self) -> Result<Vec<Value>> {
        let entry = |Listed { file, name, intent, confidence, .. }| json!({"file": file, "title": name.or(intent).as_ref().unwrap_or(&file), "confidence": confidence});
        let mut queue: Vec<_> =
            self.look(saved_plans).await?.into_iter().filter(|plan| plan.pending_review).map(entry).collect();
        queue.extend(self.look(waiting_cases).await?);
        queue.extend(self.store().awaiting_review().await?);
        let confidence = |entry: &Value| entry["confidence"].as_f64().unwrap_or_default();
        queue.sort_by(|left, right| confidence(left).total_cmp(&confidence(right)));
        Ok(queue)
    }
}

fn summary(spec: &SkillSpec, catalogue: &Catalogue) -> Value {
    let (name, SkillSpec { description, effect, service, group, .. }) = (catalogue.canonical_name(spec), spec);
    json!({"name": name, "description": description, "effect": effect, "service": service, "group": group})
}

/// A file that cannot be read is listed, so that opening it says why. Rows and sub-plans are not.
fn saved_plans(project: &Project) -> Result<Vec<Listed>> {
    let masker = project.validator().variables.masker();
    let entry = |file: String| {
        let document = read_json(&project.plans_folder().join(&file)).unwrap_or_default();
        let (plan, mut masker) = (Plan::salvage(&document), masker.clone());
        masker.learn(&document);
        (!document.is_array() && !plan.is_sub_plan()).then(|| listed(file, plan, &masker))
    };
    Ok(project.saved_names()?.into_iter().filter_map(entry).collect())
}

/// Those of which the chat has saved no plan yet.
fn waiting_cases(project: &Project) -> Result<Vec<Value>> {
    let plans = saved_plans(project)?;
    let intents: Vec<_> = plans.iter().filter_map(|plan| plan.intent.as_deref()).collect();
    let is_open =
        |case: &Waiting| case.sentence.as_ref().is_none_or(|own| !intents.iter().any(|intent| intent.starts_with(own)));
    let entry = |Waiting { title, file, sentence, confidence, .. }| json!({"title": title, "case_file": file, "sentence": sentence, "confidence": confidence});
    Ok(project.waiting_cases().into_iter().filter(is_open).map(entry).collect())
}

fn listed(file: String, plan: Plan, masker: &Masker) -> Listed {
    let (pending_review, steps) = (plan.is_pending(), Some(plan.steps.len()).filter(|count| *count > 0));
    let Plan { mut name, mut intent, mut tags, confidence, .. } = plan;
    name.iter_mut().chain(&mut intent).chain(&mut tags).for_each(|text| masker.mask_text(text));
    Listed { file, name, intent, tags, steps, confidence, pending_review }
}

/// The sentences of approved plans, and then descriptions: first of the skills that the project has phrases for.
fn examples(project: &Project, of_demo: &[&str]) -> Vec<String> {
    let saved = saved_plans(project).unwrap_or_default();
    let intents = saved.iter().filter(|plan| !plan.pending_review).filter_map(|plan| plan.intent.as_deref());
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
