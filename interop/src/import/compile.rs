//! Turns drafts into plans and the settings that they need. Nothing is written yet.

use std::collections::HashSet;

use serde_json::{Value, json};
use skillflow_project::Project;
use url::Url;

use super::corrections::Corrections;
use super::grouping::groups;
use super::identities::Identities;
use super::plan::{PlanWriter, Prepared, WrittenPlan};
use super::routes::Routes;
use super::secrets::Secrets;
use super::services::{Services, Target};
use super::settings::Settings;
use super::skills::{Call, Skills};
use crate::draft::{Draft, Request, Step};
use crate::names::{Namer, file_stem};

pub(super) struct CompiledPlan {
    pub draft: usize,
    /// The plan's path under `plans/`.
    pub file: String,
    pub written: WrittenPlan,
    /// All the checks of its steps, whether or not they were carried over.
    pub checks: Vec<usize>,
    /// The positions of the steps that call a skill which the project had before the import.
    pub known_steps: HashSet<usize>,
}

pub(super) struct Compiled<'p> {
    pub plans: Vec<CompiledPlan>,
    pub settings: Settings<'p>,
    pub new_skills: usize,
    pub notes: Vec<String>,
}

pub(super) struct Compiler<'p> {
    pub project: &'p Project,
    pub existing: &'p Value,
    pub routes: &'p Routes,
    pub secrets: &'p Secrets,
    pub base_url: Option<&'p Url>,
}

impl<'p> Compiler<'p> {
    pub fn compile(&self, drafts: &[Draft], corrections: &[Corrections]) -> Compiled<'p> {
        let environments =
            drafts.iter().map(|own| &own.environments[..]).max_by_key(|own| own.len()).unwrap_or_default();
        let mut settings = Settings::new(self.project, self.existing, self.secrets, environments);
        let (mut services, mut skills) =
            (Services::new(self.project, self.routes, self.base_url), Skills::new(self.project, self.routes));
        let (mut identities, mut stems, mut plans) = (Identities::new(self.project), Namer::default(), Vec::new());
        for (number, (draft, corrections)) in drafts.iter().zip(corrections).enumerate() {
            let targets = services.targets(draft, &mut settings);
            let prepare = |(at, (step, target)): (usize, (&Step, &Target))| Prepared {
                call: self.call(step, target, corrections.declared.contains(&at), &mut skills),
                caller: identities.caller(&target.service, &step.request, &mut settings),
                removal: if corrections.not_removed.contains(&at) {
                    None
                } else {
                    self.removal(step, target, &mut skills)
                },
            };
            let prepared = Vec::from_iter(draft.steps.iter().zip(&targets).enumerate().map(prepare));
            let mut checks_of = vec![Vec::new(); draft.steps.len()];
            draft.checks.iter().enumerate().for_each(|(at, check)| checks_of[check.step].push(at));
            let (groups, stem) = (groups(draft), stems.take(&file_stem(&self.secrets.masked(&draft.name))));
            for (group, position) in groups.iter().zip(1..) {
                let checks = checks_of[group.own.clone()].concat();
                let is_carried = |at: &usize| {
                    !corrections.refused.contains_key(at) && draft.checks[*at].condition.obstacle().is_none()
                };
                let carried = Vec::from_iter(checks.iter().copied().filter(is_carried));
                let mut written =
                    PlanWriter::new(draft, &mut settings, self.secrets).write(group, &carried, &prepared, corrections);
                let (width, name) =
                    (groups.len().to_string().len().max(2), file_stem(&self.secrets.masked(&group.name)));
                let file = match (groups.len(), draft.is_in_sequence) {
                    (1, _) => format!("{stem}.json"),
                    (_, true) => format!("{stem}/{position:0width$}-{name}.json"),
                    (_, false) => format!("{}.json", stems.take(&format!("{stem}/{name}"))),
                };
                if groups.len() > 1 && draft.is_in_sequence {
                    written.document["locks"] = json!([stem]);
                }
                let known_steps = group.steps.iter().copied().filter(|at| prepared[*at].call.is_known).collect();
                plans.push(CompiledPlan { draft: number, file, written, checks, known_steps });
            }
        }
        let new_skills = skills.count();
        skills.add_to(&mut settings);
        Compiled { plans, settings, new_skills, notes: services.notes }
    }

    fn call(&self, step: &Step, target: &Target, needs_its_own: bool, skills: &mut Skills) -> Call {
        let request = &step.request;
        if !request.base.steps().is_empty() {
            let query = request
                .query
                .iter()
                .flat_map(|(name, value)| [format!("&{name}=").into(), value.clone().apply("url_encode")]);
            let url = crate::term::Term::text([request.base.clone()].into_iter().chain(query));
            let skill = format!("{}.follow_link", target.service);
            return Call {
                skill,
                inputs: vec![("url".into(), url)],
                headers: request.headers.clone(),
                ..Call::default()
            };
        }
        let path = target.path(&request.path);
        let known = if needs_its_own { None } else { skills.known(&target.service, &path, request) };
        known.unwrap_or_else(|| skills.declared(&target.service, &path, request, &self.secrets.masked(&step.name)))
    }

    fn removal(&self, step: &Step, target: &Target, skills: &mut Skills) -> Option<(Call, bool)> {
        step.removals.first()?;
        let mut request = Request::new("DELETE", step.request.base.clone());
        // A token against forged requests is needed here too.
        request.headers =
            step.request.headers.iter().filter(|(name, _)| skillflow_registry::is_secret_name(name)).cloned().collect();
        let paths = Vec::from_iter(step.removals.iter().map(|own| (target.path(&own.path), own.was_seen)));
        if let Some(call) = paths.iter().find_map(|(path, _)| skills.known(&target.service, path, &request)) {
            return Some((call, false));
        }
        // A service with an OpenAPI document has no route that the document lacks.
        let is_documented = self.existing["services"][&target.service]["openapi"].is_string();
        let guess = if is_documented { None } else { paths.first() };
        let (path, was_seen) = paths.iter().find(|(_, was_seen)| *was_seen).or(guess)?;
        Some((skills.declared(&target.service, path, &request, ""), !was_seen))
    }
}
