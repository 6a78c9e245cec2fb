use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use skillflow_connectors::HttpTransport;
use skillflow_planner::Planner;
use skillflow_registry::{
    Catalogue, FunctionSkill, Masker, Service, Skill, Transport, registered_rules, registered_skills,
};
use skillflow_runner::Runner;
use skillflow_validator::{Invalid, ValidPlan, Validator, Variables};

use crate::config::Config;
use crate::{ProjectError, files, model, services};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The nearest `skillflow.toml` when `None`.
    pub config: Option<PathBuf>,
    pub env: Option<String>,
    pub vars: BTreeMap<String, String>,
    pub demo: bool,
}

pub struct Project {
    config: Config,
    validator: Validator,
    services: HashMap<String, Service>,
    transport: Arc<dyn Transport>,
}

#[derive(Default)]
pub struct Checked {
    pub valid: Vec<ValidPlan>,
    pub invalid: Vec<Invalid>,
}

impl Project {
    pub async fn open(options: Options) -> Result<Self, ProjectError> {
        let config = Config::load(options.config.as_deref(), options.env.as_deref())?;
        let mut credentials = Masker::default();
        let mut services = services::services(&config, &mut credentials)?;
        let catalogue = catalogue(options.demo, &mut services).await?;
        let validator = Validator {
            variables: variables(&config, options.vars, credentials)?,
            group_limits: group_limits(&config, &catalogue)?,
            rules: registered_rules(),
            read_only: config.settings.read_only,
            catalogue,
        };
        Ok(Self { config, validator, services, transport: Arc::new(HttpTransport::default()) })
    }

    pub fn validator(&self) -> &Validator {
        &self.validator
    }

    pub fn planner(&self) -> Result<Planner<'_>, ProjectError> {
        if self.validator.catalogue.is_empty() {
            return Err(ProjectError::NoSkills);
        }
        let model = model::model(&self.config, Arc::clone(&self.transport))?;
        let examples = model.iter().flat_map(|_| files::examples(self.config.path.with_file_name("plans"))).collect();
        Ok(Planner { validator: &self.validator, model, examples })
    }

    /// Validates every plan that `paths` name. A folder means every plan under it.
    pub fn check(&self, paths: &[PathBuf]) -> Result<Checked, ProjectError> {
        let mut checked = Checked::default();
        for path in files::select(paths)? {
            match self.validator.validate(&path.to_string_lossy(), files::read(&path)?) {
                Ok(plan) => checked.valid.push(plan),
                Err(invalid) => checked.invalid.push(invalid),
            }
        }
        Ok(checked)
    }

    /// The names given with `--var` that neither the project nor any of `plans` knows. A skill may still read one.
    pub fn unknown_overrides(&self, plans: &[ValidPlan]) -> Vec<&String> {
        let Variables { values, overrides, .. } = &self.validator.variables;
        overrides
            .keys()
            .filter(|name| {
                !values.contains_key(*name) && !plans.iter().any(|plan| plan.variables_named.contains(*name))
            })
            .collect()
    }

    /// Refuses plans that could write to one service and then find another missing. Where none is configured,
    /// nothing can be half done, and a skill that sends no request still runs.
    pub fn runner(&self, plans: &[ValidPlan]) -> Result<Runner, ProjectError> {
        let used = plans
            .iter()
            .flat_map(|plan| &plan.steps)
            .filter_map(|step| Some((&step.label, step.skill.spec().service.as_ref()?)));
        let (reachable, missing): (Vec<_>, Vec<_>) =
            used.partition(|(_, service)| self.services.contains_key(*service));
        match missing.first().filter(|_| !reachable.is_empty()) {
            Some((skill, service)) => {
                Err(ProjectError::NoService { skill: skill.to_string(), service: service.to_string() })
            }
            None => Ok(Runner::new(Arc::clone(&self.transport), self.services.clone())),
        }
    }
}

fn shared(skills: Vec<FunctionSkill>) -> Vec<Arc<dyn Skill>> {
    skills.into_iter().map(|skill| Arc::new(skill) as _).collect()
}

#[cfg(feature = "demo")]
async fn catalogue(demo: bool, services: &mut HashMap<String, Service>) -> Result<Catalogue, ProjectError> {
    let (mut guests, own): (Vec<_>, Vec<_>) = registered_skills().into_iter().partition(crate::demo::is_demo_skill);
    if demo {
        crate::demo::start(&mut guests, &own, services).await?;
    } else {
        guests.clear();
    }
    Ok(Catalogue::with_guests(shared(own), shared(guests))?)
}

#[cfg(not(feature = "demo"))]
async fn catalogue(demo: bool, _: &mut HashMap<String, Service>) -> Result<Catalogue, ProjectError> {
    if demo {
        return Err(ProjectError::Demo("this program was built without skillflow's `demo` feature".into()));
    }
    Ok(Catalogue::new(shared(registered_skills()))?)
}

fn variables(
    config: &Config,
    overrides: BTreeMap<String, String>,
    mut credentials: Masker,
) -> Result<Variables, ProjectError> {
    let (mut values, secrets) = (config.settings.vars.clone(), &config.settings.secrets);
    if let Some(name) = secrets.keys().find(|name| values.contains_key(*name)) {
        return Err(config.mistake(format!("`{name}` is under both [vars] and [secrets]; keep one")));
    }
    values.extend(secrets.clone());
    // "Bearer ${TOKEN}" hides the token where it stands alone, too.
    let in_secrets = config.from_environment.iter().filter(|(key, _)| key.starts_with("secrets."));
    in_secrets.for_each(|(_, taken)| credentials.add_value(taken));
    Ok(Variables { values, secrets: secrets.keys().cloned().collect(), overrides, credentials })
}

/// A limit on a misspelt group would guard nothing.
fn group_limits(config: &Config, catalogue: &Catalogue) -> Result<BTreeMap<String, usize>, ProjectError> {
    let known: Vec<_> = catalogue.specs().filter_map(|spec| spec.group.as_deref()).collect();
    for group in config.settings.groups.keys() {
        if group == "payment" {
            return Err(
                config.mistake(r#"the limit on `payment` is fixed; a plan waives it with "allow": ["single-payment"]"#)
            );
        }
        if !known.contains(&group.as_str()) {
            let near = skillflow_registry::nearest(group, known).map(|near| format!("; did you mean `{near}`?"));
            return Err(config.mistake(format!("no skill is in the group `{group}`{}", near.unwrap_or_default())));
        }
    }
    Ok(config.settings.groups.iter().map(|(group, settings)| (group.clone(), settings.max)).collect())
}
