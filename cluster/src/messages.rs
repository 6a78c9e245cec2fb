//! What the submitter, workflows and activities tell each other.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_project::{Profile, Project};
use skillflow_registry::Cookies;
use skillflow_runner::{Call, CallReport, RunInfo};
use skillflow_validator::Portable;

use crate::ClusterError;
use crate::seal::{KEY_VARIABLE, Seal, Sealed, Unopened};
use crate::workflow::Renewal;

/// The submitter or a worker, as it reads and writes messages.
pub(crate) struct Party {
    pub seal: Seal,
    pub profile: Profile,
    /// Of the profile.
    pub signature: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<T> {
    pub signature: String,
    pub body: T,
}

/// A refusal is given before anything is done.
pub(crate) type Reply<T> = Result<T, WorkerRefusal>;

#[derive(Serialize, Deserialize)]
pub(crate) struct WorkerRefusal {
    pub worker: String,
    pub reason: Reason,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reason {
    Differs(Profile),
    Unfit(String),
}

pub(crate) enum NoReply {
    Refused(String),
    Unreadable,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    pub plan: Portable,
    pub run: RunInfo,
    /// Where it goes on from a history that had grown long.
    pub renewal: Option<Renewal>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Errand {
    pub skill: String,
    pub call: Call,
    /// A wait too short for a timer.
    pub pause: Duration,
    /// Those that the worker's project does not give it.
    pub vars: Map<String, Value>,
    pub cookies: Cookies,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Delivery {
    /// The answer's size as JSON, by which it costs the workflow time.
    pub weight: usize,
    pub answer: CallResult,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum CallResult {
    Whole(Box<Performed>),
    Held(Ticket),
}

/// For a large answer, which the worker of this queue gives in pieces.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub queue: String,
    pub number: u64,
    pub bytes: usize,
    pub weight: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Performed {
    pub report: CallReport,
    pub cookie_changes: Cookies,
    /// By the server's clock.
    pub began: SystemTime,
    pub ended: SystemTime,
}

impl Party {
    /// Its requests carry stand-ins for the `secrets`.
    pub fn new(project: &Project, secrets: &BTreeMap<String, String>) -> Result<Self, ClusterError> {
        let (seal, profile) = (Seal::from_environment(secrets)?, project.profile()?);
        Ok(Self { signature: seal.sign(&profile), seal, profile })
    }

    pub fn request(&self, body: impl Serialize) -> Sealed {
        self.seal.close(&Request { signature: self.signature.clone(), body })
    }

    pub fn reply<T: DeserializeOwned>(&self, sealed: Sealed) -> Result<T, NoReply> {
        let refusal = match self.seal.open::<Reply<T>>(sealed) {
            Ok(Ok(body)) => return Ok(body),
            Err(Unopened::OtherShape) => return Err(NoReply::Unreadable),
            Err(Unopened::OtherKey) => format!("a worker refuses: it has another {KEY_VARIABLE}"),
            Ok(Err(WorkerRefusal { worker, reason })) => {
                let how = match reason {
                    Reason::Differs(theirs) if theirs == self.profile => "it is another build of skillflow".into(),
                    Reason::Differs(theirs) => self.profile.differences(&theirs),
                    Reason::Unfit(cause) => cause,
                };
                format!("the worker {worker} refuses: {how}")
            }
        };
        Err(NoReply::Refused(refusal))
    }
}

impl NoReply {
    pub fn message(self) -> String {
        match self {
            Self::Refused(refusal) => refusal,
            Self::Unreadable => "a worker's answer cannot be read; use one build of skillflow everywhere".into(),
        }
    }
}
