//! What the selected cases need of the project, so that a lack is found before the first request.

use std::collections::BTreeSet;

use skillflow_runner::Runner;
use skillflow_validator::{Plan, Variables};

use crate::{Project, ProjectError};

#[derive(Default)]
pub(super) struct Needs {
    lack: Option<String>,
    /// A step and its service, which is not configured.
    unconfigured: Option<(String, String)>,
    reaches_a_service: bool,
    variables: BTreeSet<String>,
}

impl Needs {
    pub fn add(&mut self, plan: &Plan, project: &Project) {
        self.variables.extend(plan.variables_named.iter().cloned());
        for step in &plan.steps {
            self.lack = self.lack.take().or_else(|| project.lack(step.skill.spec(), step.identity.as_ref()));
            match &step.skill.spec().service {
                Some(service) if project.has_service(service) => self.reaches_a_service = true,
                Some(service) => drop(self.unconfigured.get_or_insert((step.label.clone(), service.clone()))),
                None => {}
            }
        }
    }

    /// Refuses plans that could write and then find a credential, a program or a service missing. Where no service
    /// is configured, nothing can be half done, and a skill that sends no request still runs.
    pub fn runner(&self, project: &Project) -> Result<Runner, ProjectError> {
        if let Some(lack) = &self.lack {
            return Err(project.config.mistake(lack));
        }
        self.runner_of_services(project)
    }

    /// Leaves credentials and programs to whoever runs the steps.
    pub fn runner_of_services(&self, project: &Project) -> Result<Runner, ProjectError> {
        if let Some((skill, service)) = self.unconfigured.clone().filter(|_| self.reaches_a_service) {
            return Err(ProjectError::NoService { skill, service });
        }
        project.runner()
    }

    /// Only warnings, since a skill may read a variable that no plan names.
    pub fn misspelt_variables(&self, project: &Project) -> Vec<String> {
        let Variables { values, overrides, .. } = &project.validator().variables;
        let is_unused = |name: &String| !self.variables.contains(name);
        let unknown = overrides.keys().filter(|name| !values.contains_key(*name) && is_unused(name));
        let env = project.config.env.as_deref().unwrap_or_default();
        let lookalikes = project.config.lookalikes.iter().filter(|(name, _)| is_unused(name));
        unknown
            .map(|name| format!("--var sets `{name}`, which no plan uses; is it spelt right?"))
            .chain(lookalikes.map(|(name, meant)| {
                format!("[env.{env}] sets `{name}`, which none of these plans uses; did you mean `{meant}`?")
            }))
            .collect()
    }
}
