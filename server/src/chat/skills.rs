//! The catalogue: searching it, describing a skill, and trying one as `skillflow call` does.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::{Value, json};
use skillflow_planner::Planner;
use skillflow_project::{CALL_OUTPUT, Project};
use skillflow_registry::{Catalogue, Field, SkillSpec};
use skillflow_runner::Event;

use super::Chat;
use super::running::shown;
use crate::conversation::new_id;
use crate::error::{Code, Result};
use crate::limits;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Call {
    /// Each value is text, and is read as on the command line.
    #[serde(default)]
    inputs: BTreeMap<String, String>,
    #[serde(rename = "as")]
    identity: Option<String>,
    env: Option<String>,
}

impl Chat {
    /// All of them with no query. Those that hold its text come first, and then those that its words may mean.
    pub(crate) async fn skills(&self, query: String) -> Result<Vec<Value>> {
        limits::check_query(&query)?;
        self.look(move |opened| {
            let (catalogue, text) = (&opened.project.validator().catalogue, query.trim().to_lowercase());
            let holds = |spec: &SkillSpec| {
                let mut texts = spec.names().chain(spec.phrases.iter().chain([&spec.description]).map(String::as_str));
                texts.any(|own| own.to_lowercase().contains(&text))
            };
            let mut found: Vec<_> = catalogue.specs().filter(|spec| holds(spec)).collect();
            found.sort_by_key(|spec| !spec.name.contains(&text));
            let meant = if text.is_empty() { Vec::new() } else { Planner::of(&opened.project)?.search(&query) };
            found.extend(meant.iter().filter_map(|name| catalogue.spec(name)).filter(|spec| !holds(spec)));
            Ok(found.into_iter().map(|spec| summary(spec, catalogue)).collect())
        })
        .await
    }

    pub(crate) async fn skill(&self, name: String) -> Result<Value> {
        self.look(move |opened| {
            let (validator, spec) = (opened.project.validator(), spec_of(&opened.project, &name)?);
            let details = skillflow_report::skill_details(spec, &validator.catalogue, &validator.variables.masker());
            let identities = spec.service.as_ref().and_then(|service| validator.identities.get(service));
            let mut skill = summary(spec, &validator.catalogue);
            skill["details"] = anstream::adapter::strip_str(&details).to_string().into();
            skill["inputs"] = spec.inputs().iter().map(|field| input(spec, field)).collect();
            skill["identities"] = identities.into_iter().flat_map(|all| all.keys().cloned()).collect();
            Ok(skill)
        })
        .await
    }

    /// Calls the skill once, and gives its step with the requests behind it. Nothing is stored.
    pub(crate) async fn call(&self, name: String, Call { inputs, identity, env }: Call) -> Result<Value> {
        let project = self.0.projects.environment(&self.0.projects.environment_name(env)).await?;
        spec_of(&project, &name)?;
        let inputs: Vec<_> = inputs.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let plan = project.validate_call(&name, &inputs, identity.as_deref())?;
        let runner = project.suite_of(vec![plan.clone()]).runner()?;
        let claim = self.claim_run(&new_id(), &[])?;
        self.surely(async move {
            let step = OnceLock::new();
            let keep = |event| {
                if let Event::StepFinished(_) = event {
                    step.get_or_init(|| shown(&event, None));
                }
            };
            let (report, _) = runner.call(&plan, CALL_OUTPUT, &claim.cancelled, &keep).await;
            Ok(json!({"report": report, "step": step.get()}))
        })
        .await
    }
}

fn spec_of<'p>(project: &'p Project, name: &str) -> Result<&'p SkillSpec> {
    project.validator().catalogue.spec(name).ok_or_else(|| Code::NotFound.because("there is no such skill"))
}

fn summary(spec: &SkillSpec, catalogue: &Catalogue) -> Value {
    let (name, SkillSpec { description, effect, service, group, phrases, .. }) = (catalogue.canonical_name(spec), spec);
    json!({"name": name, "description": description, "effect": effect, "service": service, "group": group, "phrases": phrases})
}

fn input(spec: &SkillSpec, field: &Field) -> Value {
    let choices =
        field.shape.choices().into_iter().map(|one| json!({"value": one.value, "description": one.description}));
    json!({
        "name": field.name,
        "description": field.shape.description(),
        "types": Vec::from_iter(field.shape.types().into_iter().map(|kind| kind.name())),
        "required": field.required && !spec.defaults.contains_key(field.name),
        "secret": spec.is_secret_input(field.name),
        "choices": Vec::from_iter(choices),
    })
}
