//! An identity's `login`: one step, which is checked and run as a plan of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillflow_plan::Capture;
use skillflow_runner::{LOGIN, Login};
use skillflow_validator::{Headers, Purpose, Template, ValidPlan};

use super::IdentitySettings;
use crate::formula::header_name;
use crate::suite::Library;
use crate::{Project, ProjectError};

/// The call that logs in. Its keys mean the same as in a plan's step.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LoginSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<String>,
    /// The file of a sub-plan, from the folder of skillflow.toml, in place of `skill`.
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    sub_plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    headers: Option<Map<String, Value>>,
    /// What it captures joins its output, so `${login.NAME}` reads that too.
    #[serde(skip_serializing_if = "Option::is_none")]
    capture: Option<BTreeMap<String, Capture>>,
    /// Another identity that makes the call, such as one with Basic authentication that asks for a token.
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    identity: Option<String>,
}

impl Project {
    /// Checks each identity's login against the catalogue, and gives it to that identity.
    pub(crate) fn add_logins(&mut self) -> Result<(), ProjectError> {
        let library = Library::new(self.config.folder(), &[]);
        for (service, settings) in &self.config.settings.services {
            for (name, settings) in &settings.identities {
                let Some(login) = &settings.login else { continue };
                let key = format!("services.{service}.identities.{name}");
                let login =
                    self.login(&key, login, settings, &library).map_err(|mistake| self.config.mistake(mistake))?;
                self.logins.push(login.plan.clone());
                // An identity whose variables are not set is not among the service's.
                if let Some(identity) = self.services.get_mut(service).and_then(|own| own.identities.get_mut(name)) {
                    identity.credentials = Some(Arc::new(login));
                }
            }
        }
        self.login_files = library;
        Ok(())
    }

    /// The plans by which the identities log in.
    pub fn logins(&self) -> &[ValidPlan] {
        &self.logins
    }

    /// The plan by which this identity logs in.
    pub fn login_of(&self, service: &str, identity: &str) -> Option<&ValidPlan> {
        let services = self.config.settings.services.iter();
        let all = services.flat_map(|(name, own)| own.identities.iter().map(move |identity| (name, identity)));
        let mut logging_in = all.filter(|(_, (_, settings))| settings.login.is_some());
        self.logins.get(logging_in.position(|(own, (name, _))| own == service && name == identity)?)
    }

    pub(crate) fn is_a_login_file(&self, real: &Path) -> bool {
        self.login_files.has(real)
    }

    fn login(
        &self,
        key: &str,
        login: &LoginSettings,
        identity: &IdentitySettings,
        library: &Library,
    ) -> Result<Login, String> {
        if login.skill.is_some() == login.sub_plan.is_some() {
            return Err(format!("`{key}.login` needs either a `skill`, or `use` with the file of a sub-plan"));
        }
        let mut step = json!(login);
        step["outputs_as"] = LOGIN.into();
        step["id"] = LOGIN.into();
        let success = login.skill.as_ref().and_then(|name| self.validator().catalogue.spec(name)?.success.as_ref());
        let asserts =
            Vec::from_iter(success.map(|own| json!({"step": LOGIN, "field": own.field, "expected": own.expected})));
        let (file, document) = (self.config.path.to_string_lossy(), json!({"plan": [step], "asserts": asserts}));
        let plan = self.validator().validate_call(Purpose::Login, &file, &document, library).map_err(|invalid| {
            let mistakes = invalid.diagnostics.iter().map(|one| match one.file == file {
                true => format!("{}; {}", one.message, one.help),
                false => format!("{}, line {}: {}; {}", one.file, one.line, one.message, one.help),
            });
            format!("in `{key}.login`: {}", Vec::from_iter(mistakes).join(". "))
        })?;
        if plan.has_cleanup() {
            return Err(format!(
                "`{key}.login` uses a sub-plan with `finally`, which would undo the login at once; remove that"
            ));
        }
        let [headers, query] = identity.written(key)?.map(|written| computed(key, written));
        let (headers, query) = (headers?, query?);
        headers.0.iter().try_for_each(|(name, _)| header_name(name, key).map(drop))?;
        Ok(Login { plan, headers, query })
    }
}

/// Compiles the `written` values that hold a reference, and leaves out the others.
fn computed(key: &str, written: Vec<(String, String)>) -> Result<Headers, String> {
    let mut computed = Headers::default();
    for (name, value) in written {
        let template = Template::parse(&value).map_err(|mistake| format!("in `{key}`, at `{name}`: {mistake}"))?;
        if template.reads().iter().any(|(read, _)| ![LOGIN, "vars"].contains(read)) {
            return Err(format!(
                "in `{key}`, `{name}` has a reference to something other than `login` and `vars`; write $$ for a plain $"
            ));
        }
        computed.0.extend((!matches!(template, Template::Literal(_))).then_some((name, template)));
    }
    Ok(computed)
}
