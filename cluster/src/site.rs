//! A worker's project, and the checks that decide whether the worker accepts a request.

use serde::de::DeserializeOwned;
use skillflow_project::Project;
use skillflow_registry::Skill;
use skillflow_runner::Runner;
use skillflow_validator::{Portable, ValidPlan};

use crate::ClusterError;
use crate::connection::process_name;
use crate::messages::{Party, Reason, Reply, Request, WorkerRefusal};
use crate::seal::{KEY_VARIABLE, Sealed};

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

    /// Opens a request. If its sender has another project or key, the error is the sealed refusal to send back.
    pub fn admit<T: DeserializeOwned>(&self, request: Sealed) -> Result<T, Sealed> {
        self.read(request).inspect_err(|_| {
            (self.say)(&format!("Refused work from a run with another catalogue, environment or {KEY_VARIABLE}"));
        })
    }

    fn read<T: DeserializeOwned>(&self, request: Sealed) -> Result<T, Sealed> {
        match self.party.seal.open::<Request<T>>(request) {
            Ok(Request { signature, body }) if signature == self.party.signature => Ok(body),
            _ => Err(self.sealed_refusal(Reason::Differs(self.party.profile.clone()))),
        }
    }

    /// Tells the sender whether this worker would accept its work.
    pub fn greet(&self, request: Sealed) -> Sealed {
        self.read(request).map_or_else(|refusal| refusal, |()| self.party.seal.close_masked(&Reply::Ok(())))
    }

    pub fn refuse(&self, mut cause: String) -> Sealed {
        self.project.validator().variables.masker().mask_text(&mut cause);
        (self.say)(&format!("Refused work: {cause}"));
        self.sealed_refusal(Reason::Unfit(cause))
    }

    fn sealed_refusal(&self, reason: Reason) -> Sealed {
        self.party.seal.close_masked(&Reply::<()>::Err(WorkerRefusal { worker: self.name.clone(), reason }))
    }

    /// Validates the case with this worker's skills and secrets.
    pub fn check(&self, case: &Portable) -> Result<ValidPlan, Sealed> {
        self.project.validator().validate_portable(case).map_err(|invalid| {
            let first = invalid.diagnostics.first().map(|one| format!(", at line {}: {}", one.line, one.message));
            self.refuse(format!("the plan is invalid there{}", first.unwrap_or_default()))
        })
    }

    /// Refuses a step that needs a credential or a program which is not here.
    pub fn equip(&self, skill: &dyn Skill, identity: Option<&String>) -> Result<(), Sealed> {
        self.project.lack(skill, identity).map_or(Ok(()), |lack| Err(self.refuse(lack)))
    }
}
