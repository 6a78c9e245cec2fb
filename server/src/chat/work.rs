//! What this process is at work on, and who waits for news of it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skillflow_planner::Stage;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::error::{Code, Result};
use crate::limits;
use crate::store::stale;

/// Another process sends no signal.
const LOOK_AGAIN: Duration = Duration::from_secs(2);

pub(super) enum Work {
    Reading(Option<Stage>),
    /// `most` is the limit of runs at once.
    Run {
        locks: BTreeSet<String>,
        most: usize,
    },
}

type Held = Arc<Mutex<HashMap<String, (Work, CancellationToken)>>>;

pub(super) struct Claims {
    held: Held,
    stopping: CancellationToken,
}

/// A place among the limited readings or runs, until it is dropped.
pub(super) struct Claim {
    held: Held,
    id: String,
    pub cancelled: CancellationToken,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Claims {
    pub fn new(stopping: CancellationToken) -> Self {
        Self { held: Held::default(), stopping }
    }

    /// `id` is that of the conversation, or of other work that can be cancelled.
    pub fn take(&self, id: &str, work: Work) -> Result<Claim> {
        let mut held = lock(&self.held);
        if held.contains_key(id) {
            return Err(stale());
        }
        let runs: Vec<_> = held
            .values()
            .filter_map(|(work, _)| if let Work::Run { locks, .. } = work { Some(locks) } else { None })
            .collect();
        let objection = match &work {
            _ if self.stopping.is_cancelled() => Some("skillflow is stopping".to_owned()),
            Work::Reading(_) => (held.len() - runs.len() >= limits::READINGS).then(|| {
                format!("{} sentences are being read, which is the limit; try again shortly", limits::READINGS)
            }),
            Work::Run { most, .. } if runs.len() >= *most => Some(format!(
                "the limit of runs at once, {most}, is reached; try again shortly, or raise `max_runs` under [chat]"
            )),
            Work::Run { locks, .. } => (runs.iter().find_map(|others| others.intersection(locks).next()))
                .map(|name| format!("another run holds the lock `{name}`; try again when it has ended")),
        };
        if let Some(objection) = objection {
            return Err(Code::Busy.because(objection));
        }
        let cancelled = self.stopping.child_token();
        held.insert(id.to_owned(), (work, cancelled.clone()));
        Ok(Claim { held: Arc::clone(&self.held), id: id.to_owned(), cancelled })
    }

    /// What the reading of this conversation is waiting for.
    pub fn stage(&self, conversation: &str) -> Option<Stage> {
        if let (Work::Reading(stage), _) = lock(&self.held).get(conversation)? { *stage } else { None }
    }

    pub fn set_stage(&self, conversation: &str, stage: Stage) {
        if let Some((Work::Reading(own), _)) = lock(&self.held).get_mut(conversation) {
            *own = Some(stage);
        }
    }

    /// Whether there was anything to cancel.
    pub fn cancel(&self, id: &str) -> bool {
        lock(&self.held).get(id).inspect(|(_, cancelled)| cancelled.cancel()).is_some()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        lock(&self.held).remove(&self.id);
    }
}

/// A signal carries nothing: whoever wakes reads the database, so none can miss an event.
#[derive(Default)]
pub(super) struct Signals(Mutex<HashMap<String, watch::Sender<()>>>);

pub(crate) struct Watch(watch::Receiver<()>);

impl Signals {
    pub fn watch(&self, id: &str) -> Watch {
        let mut senders = lock(&self.0);
        senders.retain(|_, sender| !sender.is_closed());
        Watch(senders.entry(id.to_owned()).or_default().subscribe())
    }

    pub fn send(&self, id: &str) {
        lock(&self.0).get(id).into_iter().for_each(|sender| sender.send_replace(()));
    }
}

impl Watch {
    pub async fn changed(&mut self) {
        let _ = tokio::time::timeout(LOOK_AGAIN, self.0.changed()).await;
    }
}
