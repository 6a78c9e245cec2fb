//! What the selected cases need of the project, so that a lack is found before the first request.

use skillflow_runner::Runner;
use skillflow_validator::Plan;

use crate::{Project, ProjectError};

#[derive(Default)]
pub(super) struct Needs {
    lack: Option<String>,
    /// A step and its service, which is not configured.
    unconfigured: Option<(String, String)>,
    reaches_a_service: bool,
}

impl Needs {
    pub fn add(&mut self, plan: &Plan, project: &Project) {
        if plan.skip.is_none() && !plan.pending_review && self.lack.is_none() {
            self.lack = project.lack_among(&plan.variables_named);
        }
        let steps_to_run = if plan.skip.is_none() { &plan.steps[..] } else { &[] };
        for step in steps_to_run {
            self.lack = self.lack.take().or_else(|| project.lack(&*step.skill, step.identity.as_ref()));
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
        if self.reaches_a_service
            && let Some((skill, service)) = self.unconfigured.clone()
        {
            return Err(ProjectError::NoService { skill, service });
        }
        project.runner()
    }
}
