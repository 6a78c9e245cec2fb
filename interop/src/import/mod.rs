//! `import`: from files to plans, skills and variables in the project.

mod compile;
mod corrections;
mod grouping;
mod identities;
mod plan;
mod proposals;
mod read;
mod review;
mod routes;
mod secrets;
mod services;
mod settings;
mod skills;
mod statuses;
mod verify;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use skillflow_project::init::{UNKNOWN_HOST, relative};
use skillflow_project::{Options, Project, ProjectError, read_text, with_env_file_ignored};
use skillflow_validator::Diagnostic;
use url::Url;

use self::compile::{Compiled, Compiler};
use self::corrections::Corrections;
use self::proposals::Proposer;
pub use self::review::Omission;
use self::routes::Routes;
use self::secrets::Secrets;
use crate::draft::{ApiDocument, Draft};
use crate::files::{NewFile, write_all};

/// A script's syntax tree is read recursively, and so are the calls in it.
const STACK_BYTES: usize = 1 << 30;
const CONFIG_BYTES: usize = 4 << 20;
/// How often the plans are written and validated before the remaining mistakes are left to a person.
const MOST_ATTEMPTS: usize = 6;
/// How many of the new secrets the note about `.env` names.
const SECRETS_NAMED: usize = 8;

#[derive(Default)]
pub struct Choices {
    pub base_url: Option<Url>,
    pub overwrite: bool,
    /// Where to put the plan, if there is to be one and it does not belong under `plans/`.
    pub save: Option<PathBuf>,
}

#[derive(Default, Serialize)]
pub struct Imported {
    pub plans: Vec<String>,
    pub requests: usize,
    pub checks: CheckCounts,
    /// The plans that wait for review.
    pub pending: Vec<String>,
    pub not_carried: Vec<Omission>,
    pub new_skills: usize,
    /// The environment variables that the plans need, each with the name that the source has for it.
    pub to_set: BTreeMap<String, String>,
    pub notes: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct CheckCounts {
    pub carried: usize,
    pub left: usize,
}

pub async fn import(options: Options, files: &[PathBuf], choices: &Choices) -> Result<Imported, ProjectError> {
    let project = Project::open(options.clone()).await?;
    let settings = project.written_settings();
    let documents = settings["services"].as_object().into_iter().flatten().filter_map(|(service, own)| {
        Some(ApiDocument {
            service: service.clone(),
            file: project.folder().join(own["openapi"].as_str()?),
            server: String::new(),
        })
    });
    let hosts =
        Vec::from_iter(choices.base_url.iter().chain(project.services().values().map(|own| &own.base_url)).cloned());
    let drafts = stacker::grow(STACK_BYTES, || read::drafts(files, &hosts, &Vec::from_iter(documents)))?;
    add_to_project(project, options, drafts, choices).await
}

fn text_or_empty(path: &Path) -> Result<String, ProjectError> {
    if path.exists() { read_text(path, CONFIG_BYTES) } else { Ok(String::new()) }
}

pub(crate) async fn add_to_project(
    mut project: Project,
    options: Options,
    mut drafts: Vec<Draft>,
    choices: &Choices,
) -> Result<Imported, ProjectError> {
    let config = project.config_file().to_owned();
    let mistake = |message| ProjectError::Config { path: config.clone(), message };
    let open = |text: &str| Project::open(Options { config_text: Some(text.to_owned()), ..options.clone() });
    let (mut imported, mut text) = (Imported::default(), text_or_empty(&config)?);
    let documents = document_services(&project, &drafts, choices, &mut imported.notes);
    if !documents.is_empty() {
        text = settings::with_additions(&text, &documents).map_err(mistake)?;
        project = open(&text).await?;
    }
    let secrets = Secrets::take_from(&mut drafts, project.validator().variables.masker());
    let (existing, routes) = (project.written_settings(), Routes::of(&project));
    let compiler = Compiler {
        project: &project,
        existing: &existing,
        routes: &routes,
        secrets: &secrets,
        base_url: choices.base_url.as_ref(),
    };
    let mut corrections = Vec::from_iter(drafts.iter().map(|_| Corrections::default()));
    for attempt in 1.. {
        let compiled = compiler.compile(&drafts, &corrections);
        let text = compiled.settings.applied_to(&text).map_err(mistake)?;
        if text.len() > CONFIG_BYTES {
            return Err(mistake(
                "with the new skills, it would be larger than the limit of 4 MiB; import fewer routes".into(),
            ));
        }
        let next = open(&text).await?;
        let mistakes = Vec::from_iter(compiled.plans.iter().map(|plan| verify::mistakes(&next, plan)));
        let learn = |(plan, own): (&compile::CompiledPlan, &Vec<Diagnostic>)| {
            verify::learn(own, plan, &drafts[plan.draft], &mut corrections[plan.draft])
        };
        if attempt < MOST_ATTEMPTS
            && compiled.plans.iter().zip(&mistakes).map(learn).filter(|has_learnt| *has_learnt).count() > 0
        {
            continue;
        }
        let finished = Finished {
            project: &next,
            drafts: &drafts,
            corrections: &corrections,
            secrets: &secrets,
            compiled,
            mistakes,
        };
        let mut files = finished.plan_files(choices, &mut imported).await?;
        files.extend(finished.setting_files(text, &mut imported)?);
        write_all(&files, choices.overwrite)?;
        break;
    }
    Ok(imported)
}

/// The settings of a service for each OpenAPI document that the project does not have yet.
fn document_services(
    project: &Project,
    drafts: &[Draft],
    choices: &Choices,
    notes: &mut Vec<String>,
) -> Vec<(Vec<String>, serde_json::Value)> {
    let new =
        drafts.iter().flat_map(|draft| &draft.documents).filter(|own| !project.services().contains_key(&own.service));
    let service = |ApiDocument { service, file, server }: &ApiDocument| {
        let declared = Url::parse(&format!("https://{UNKNOWN_HOST}")).and_then(|unknown| unknown.join(server)).ok();
        let address = services::written(
            choices.base_url.as_ref().map(|own| services::moved(declared.as_ref(), own)).or(declared).as_ref(),
        );
        notes.push(format!("The new service `{service}` is at {address}."));
        (
            vec!["services".into(), service.clone()],
            json!({"base_url": address, "openapi": settings::literal(&relative(file, project.config_file()))}),
        )
    };
    new.map(service).collect()
}

/// An import whose plans have been validated for the last time.
struct Finished<'f> {
    /// The project as it will be after the import.
    project: &'f Project,
    drafts: &'f [Draft],
    corrections: &'f [Corrections],
    secrets: &'f Secrets,
    compiled: Compiled<'f>,
    mistakes: Vec<Vec<Diagnostic>>,
}

impl Finished<'_> {
    async fn plan_files(&self, choices: &Choices, imported: &mut Imported) -> Result<Vec<NewFile>, ProjectError> {
        let (mut files, mut proposer) = (Vec::new(), None);
        for (plan, mistakes) in self.compiled.plans.iter().zip(&self.mistakes) {
            let (carried, mut omissions) =
                review::account(plan, &self.drafts[plan.draft], &self.corrections[plan.draft], mistakes, self.secrets);
            let path = match (&choices.save, self.compiled.plans.len()) {
                (Some(path), 1) => path.clone(),
                (Some(path), _) => path.with_extension(format!("{}.json", imported.plans.len() + 1)),
                (None, _) => self.project.plans_folder().join(&plan.file),
            };
            let (shown, mut document) =
                (path.strip_prefix(".").unwrap_or(&path).display().to_string(), plan.written.document.clone());
            let left = omissions.iter().filter(|own| own.is_a_check).count();
            if left > 0 {
                let proposer = proposer.get_or_insert_with(|| self.proposer(&mut imported.notes));
                if let Some(own) = proposer
                    && let Err(error) = own.propose(plan, &mut omissions).await
                {
                    imported.notes.push(format!("The model proposed no further asserts: {error}"));
                    *proposer = None;
                }
            }
            if !omissions.is_empty() {
                let listing = path.with_extension("not-carried.txt");
                let name = listing.file_name().unwrap_or_default().display();
                document["description"] =
                    format!("The import could not carry everything over. {name} lists what this plan lacks.").into();
                document["review"] = "pending".into();
                files.push(NewFile::new(listing, review::listing(&omissions)));
                imported.pending.push(shown.clone());
            }
            let text =
                skillflow_plan::Plan::from_json(&document).map_or(format!("{document:#}\n"), |own| own.to_text());
            files.push(NewFile::new(path, text));
            imported.checks =
                CheckCounts { carried: imported.checks.carried + carried, left: imported.checks.left + left };
            imported.not_carried.extend(omissions.into_iter().map(|own| Omission { plan: shown.clone(), ..own }));
            imported.plans.push(shown);
        }
        if proposer.flatten().is_some_and(|own| own.is_spent()) {
            imported.notes.push("The model was only asked about the first checks that were left.".into());
        }
        Ok(files)
    }

    fn proposer(&self, notes: &mut Vec<String>) -> Option<Proposer<'_>> {
        let model = self
            .project
            .model()
            .inspect_err(|error| notes.push(format!("No model proposed asserts: {error}")))
            .ok()??;
        Some(Proposer { model, project: self.project, requests: 0 })
    }

    fn setting_files(&self, config_text: String, imported: &mut Imported) -> Result<Vec<NewFile>, ProjectError> {
        let (config, settings, mut files) = (self.project.config_file(), &self.compiled.settings, Vec::new());
        imported.requests =
            self.drafts.iter().map(|draft| draft.steps.iter().filter(|step| !step.is_from_a_script).count()).sum();
        (imported.new_skills, imported.to_set) = (self.compiled.new_skills, settings.to_set.clone());
        let notes = self.compiled.notes.iter().chain(self.drafts.iter().flat_map(|draft| &draft.notes));
        imported.notes.extend(notes.map(|note| self.secrets.masked(note)));
        if let [first, others @ ..] = &settings.environments[..]
            && !others.is_empty()
        {
            imported.notes.push(format!(
                "The environment `{first}` is the default. Choose another with --env: {}.",
                others.join(", ")
            ));
        }
        if !settings.env_file.is_empty() || !settings.to_set.is_empty() {
            let ignore = config.with_file_name(".gitignore");
            files.extend(with_env_file_ignored(text_or_empty(&ignore)?).map(|text| NewFile::addition(ignore, text)));
        }
        if !settings.env_file.is_empty() {
            let path = config.with_file_name(".env");
            files.push(NewFile {
                is_private: true,
                ..NewFile::addition(path.clone(), settings.env_file_after(text_or_empty(&path)?))
            });
            let names = Vec::from_iter(settings.env_file.keys().take(SECRETS_NAMED).map(String::as_str)).join(", ");
            let more = if settings.env_file.len() > SECRETS_NAMED { " and more" } else { "" };
            imported.notes.push(format!(
                "The credentials are in .env, which git ignores. In CI, set them as secrets: {names}{more}."
            ));
        }
        files.push(NewFile::addition(config.to_owned(), config_text));
        Ok(files)
    }
}
