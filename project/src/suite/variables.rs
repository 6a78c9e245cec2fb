//! A variable of `--var` or of an environment that nothing uses. It is probably misspelt, and then the run would go on with
//! the default that it was meant to replace.

use skillflow_registry::nearest;

use super::Suite;
use crate::formula::reads_variable;
use crate::{Project, ProjectError, files};

impl Suite<'_> {
    /// Fails for a name that nothing in the project uses. A Rust skill may read a variable that no file names, so in a program
    /// with such skills a name that resembles no other gets only one of the warnings that this returns.
    pub fn check_variables(&self) -> Result<Vec<String>, ProjectError> {
        let (project, config) = (self.project, &self.project.config);
        let variables = &project.validator().variables;
        let given = variables
            .overrides
            .keys()
            .filter(|name| !variables.values.contains_key(*name) && !variables.absent.contains(*name))
            .map(|name| (name, "--var".into()));
        let added = config
            .added_variables
            .iter()
            .map(|name| (name, format!("[env.{}]", config.env.as_deref().unwrap_or_default())));
        let mut warnings = Vec::new();
        for (name, place) in
            given.chain(added).filter(|(name, _)| !self.variables.contains(*name) && !project.mentions_variable(name))
        {
            let shared = variables.values.keys().filter(|own| !config.added_variables.contains(own));
            let near = nearest(name, shared.chain(&self.variables).map(String::as_str));
            let help = near.map_or("correct it, or remove it".into(), |near| format!("did you mean `{near}`?"));
            let message = format!("{place} sets `{name}`, which nothing in the project uses; {help}");
            match near {
                // Being masked is a use of a secret.
                None if variables.secrets.contains(name) => {}
                None if project.has_rust_skills => warnings.push(message),
                _ => return Err(ProjectError::Usage(message)),
            }
        }
        Ok(warnings)
    }
}

impl Project {
    /// Whether the configuration, a captured page or any plan under `plans/` names the variable.
    fn mentions_variable(&self, name: &str) -> bool {
        let in_plans = || {
            let mut paths = files::select(&[self.plans_folder()]).into_iter().flatten();
            paths.any(|path| {
                crate::read_json(&path.given)
                    .is_ok_and(|plan| plan["vars"].get(name).is_some() || reads_variable(&plan.to_string(), name))
            })
        };
        let settings = serde_json::json!([self.config.written, self.pages().unwrap_or_default()]);
        reads_variable(&settings.to_string(), name) || in_plans()
    }
}
