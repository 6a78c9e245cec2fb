//! What the submitter, workflows and activities tell each other.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_project::{Profile, Project};
use skillflow_registry::Cookies;
use skillflow_runner::{Call, CallReport};

use crate::ClusterError;
use crate::seal::{KEY_VARIABLE, Seal, Sealed, Unopened};

/// The submitter or a worker, as it reads and writes messages.
pub(crate) struct Party {
    pub seal: Seal,
    pub profile: Profile,
    /// The signature of `profile`. Two parties work together only if their signatures are equal.
    pub signature: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<T> {
    pub signature: String,
    pub body: T,
}

/// A worker that refuses a request has done nothing for it.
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
pub(crate) struct Errand {
    pub skill: String,
    pub call: Call,
    /// A wait before the call that is too short for one of Temporal's timers.
    pub pause: Duration,
    /// The variables whose values differ from those in the worker's project.
    pub vars: Map<String, Value>,
    pub cookies: Cookies,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Delivery {
    /// The result's size as JSON, which measures how long the workflow takes to process it.
    pub weight: usize,
    pub answer: CallResult,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum CallResult {
    Whole(Box<Performed>),
    Held(Ticket),
}

/// Stands for a result that is too large for one message. The worker of this queue gives the result in pieces.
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
    /// Both times are by the Temporal server's clock.
    pub began: SystemTime,
    pub ended: SystemTime,
}

impl Party {
    /// Each of `secrets` is replaced by a stand-in in the party's requests.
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
