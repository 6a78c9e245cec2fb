//! A worker's project, and which work it takes.

use serde::de::DeserializeOwned;
use skillflow_project::Project;
use skillflow_runner::Runner;
use skillflow_validator::{Portable, ValidPlan};

use crate::ClusterError;
use crate::connection::process_name;
use crate::messages::{Party, Reason, Refusal, Reply, Request};
use crate::seal::{KEY_VARIABLE, Sealed, Unopened};

pub(crate) struct Site {
    pub project: Project,
    pub runner: Runner,
    pub party: Party,
    pub name: String,
    pub say: fn(&str),
}

impl Site {
    pub fn new(project: Project, say: fn(&str)) -> Result<Self, ClusterError> {
        Ok(Self {
            party: Party::new(&project, &project.secrets())?,
            runner: project.runner()?,
            name: process_name(),
            project,
            say,
        })
    }

    /// The request's body, or the sealed refusal.
    pub fn admit<T: DeserializeOwned>(&self, request: Sealed) -> Result<T, Sealed> {
        let what = match self.party.seal.open::<Request<T>>(request) {
            Ok(Request { signature, body }) if signature == self.party.signature => return Ok(body),
            Err(Unopened::OtherKey) => KEY_VARIABLE,
            _ => "catalogue or environment; that run says how they differ",
        };
        (self.say)(&format!("Refused work from a run with another {what}"));
        Err(self.sealed_refusal(Reason::Differs(self.party.profile.clone())))
    }

    pub fn refuse(&self, mut cause: String) -> Sealed {
        self.project.validator().variables.masker().mask_text(&mut cause);
        (self.say)(&format!("Refused work: {cause}"));
        self.sealed_refusal(Reason::Unfit(cause))
    }

    fn sealed_refusal(&self, reason: Reason) -> Sealed {
        self.party.seal.close_masked(&Reply::<()>::Err(Refusal { worker: self.name.clone(), reason }))
    }

    /// The case with this worker's skills and secrets, if it has all that the steps need.
    pub fn check(&self, case: &Portable) -> Result<ValidPlan, Sealed> {
        let plan = self.project.validator().validate_portable(case).map_err(|invalid| {
            let first = invalid.diagnostics.first().map(|one| format!(", at line {}: {}", one.line, one.message));
            self.refuse(format!("the plan is invalid there{}", first.unwrap_or_default()))
        })?;
        let lack = plan.steps.iter().find_map(|step| self.project.lack(step.skill.spec(), step.identity.as_ref()));
        lack.map_or(Ok(plan), |lack| Err(self.refuse(lack)))
    }
}
