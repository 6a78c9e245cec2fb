//! The input of a case's workflow, and the state that the case takes along when it continues in a new history.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use skillflow_registry::Cookies;
use skillflow_runner::{Call, Event, Progress, RunInfo};
use skillflow_validator::Portable;

use crate::messages::Ticket;

#[derive(Serialize, Deserialize)]
pub(crate) struct Case {
    pub plan: Portable,
    pub run: RunInfo,
    /// Set if the case continues from an earlier history that had grown too long.
    pub renewal: Option<Renewal>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Renewal {
    pub progress: Progress,
    pub state: State,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub started: SystemTime,
    pub events: Vec<Event>,
    pub cookies: Cookies,
    /// The queue of the worker that holds the case's browser or streams, while that worker lives.
    pub host: Option<String>,
    pub unsent: VecDeque<Job>,
    /// When each sleeping step is to wake, as a time since the start.
    pub alarms: BTreeMap<usize, Duration>,
}

/// A step's call that is to be sent to a worker.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub step: usize,
    pub call: Call,
    pub pause: Duration,
    pub repeated: bool,
    /// Set once the call has been carried out, and only its large result is left to collect.
    pub ticket: Option<Ticket>,
}

impl Job {
    pub fn new(step: usize, call: Call, pause: Duration) -> Self {
        Self { step, call, pause, repeated: false, ticket: None }
    }
}
