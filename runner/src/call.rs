//! One call of a skill, kept from hanging or crashing the run.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use humantime::format_duration;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{
    Context, Effect, Error, ErrorKind, Exchange, Notes, Session, Skill, SkillSpec, Terms, light_thread,
};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::Outcome;

/// After Ctrl-C, how long a call that has begun to write may take to learn its outcome.
const WRITE_GRACE: Duration = Duration::from_secs(2);
/// How long a call that was cut off may take to let go of what it holds, such as a child process.
const DROP_GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub inputs: Map<String, Value>,
    pub identity: Option<String>,
    pub idempotency_key: String,
    pub terms: Terms,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallReport {
    pub result: Result<Value, CallError>,
    pub exchanges: Vec<Arc<Exchange>>,
    pub notes: Notes,
    pub duration: Duration,
    /// Of a call on another machine, which may begin late: the time since the case started.
    pub began: Option<Duration>,
    /// Whether it was begun before, by a worker that was lost.
    pub repeated: bool,
}

impl CallReport {
    /// A report that has only a result, with no exchanges or times.
    pub fn of(result: Result<Value, CallError>) -> Self {
        let (exchanges, notes, duration, began, repeated) = Default::default();
        Self { result, exchanges, notes, duration, began, repeated }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CallError {
    Skill(Error),
    TimedOut(Duration),
    Panicked(String),
    Aborted,
    /// The call is known not to have begun.
    Withheld(Outcome, String),
    /// The call may have begun, and nothing more is known about it.
    Lost(String),
}

impl CallError {
    /// What it means for the case, and in words.
    pub fn describe(&self) -> (Outcome, String) {
        match self {
            Self::Skill(error) => {
                let outcome = match error.kind() {
                    ErrorKind::Unreachable => Outcome::Unreachable,
                    ErrorKind::UnknownOutcome => Outcome::Unknown,
                    ErrorKind::Misconfigured | ErrorKind::LoginRefused => Outcome::Misconfigured,
                    _ => Outcome::Failed,
                };
                (outcome, error.to_string())
            }
            Self::TimedOut(limit) => (
                Outcome::Failed,
                format!("timed out after {}", format_duration(Duration::from_millis(limit.as_millis() as u64))),
            ),
            Self::Panicked(message) => (Outcome::Failed, format!("the skill panicked: {message}")),
            Self::Aborted => (Outcome::Interrupted, "interrupted".into()),
            Self::Withheld(outcome, cause) => (*outcome, cause.clone()),
            Self::Lost(cause) => (Outcome::Unreachable, cause.clone()),
        }
    }
}

tokio::task_local! {
    /// Where the panic hook leaves its message while a skill runs.
    static PANIC: Arc<OnceLock<String>>;
}

/// Whether a skill acts by other means than recorded requests, so that nothing shows how far it got.
pub(crate) fn acts_unseen(spec: &SkillSpec) -> bool {
    spec.service.is_none() || spec.abilities.acts_unseen
}

/// Calls a skill once. A timeout, a panic or `abort` ends the call with an error in its report.
pub async fn perform(
    skill: &Arc<dyn Skill>,
    session: &Arc<Session>,
    call: Call,
    abort: &CancellationToken,
) -> CallReport {
    capture_panics();
    // Only a plain request is known to be light. Users' code may block, and a query or a script may give megabytes.
    if skill.may_block() || !skill.sends_requests() {
        light_thread::leave().await;
    }
    let mut cx = session.context(skill.spec(), call.identity, call.idempotency_key);
    let timeout = call.terms.timeout;
    if let Err(mistake) = cx.set_terms(call.terms) {
        return CallReport::of(Err(CallError::Withheld(
            Outcome::Failed,
            format!("the request cannot be built: {mistake}"),
        )));
    }
    let cx = Arc::new(cx);
    let (panic, started) = (Arc::new(OnceLock::new()), Instant::now());
    let spent = || started.elapsed().saturating_sub(cx.queue_time());
    let work = PANIC.scope(Arc::clone(&panic), {
        let (skill, cx) = (Arc::clone(skill), Arc::clone(&cx));
        AssertUnwindSafe(async move { skill.call(&cx, call.inputs).await }).catch_unwind().map(Result::ok)
    });
    let timed_out = async {
        while let Some(left) = timeout.checked_sub(spent()).filter(|left| !left.is_zero()) {
            sleep(left).await;
        }
    };

    let mut task = None;
    let work = match skill.may_block() {
        true => task.insert(tokio::spawn(work)).map(|joined| joined.ok().flatten()).left_future(),
        false => work.right_future(),
    };
    let result = tokio::select! {
        biased;
        ended = work => match ended {
            // A skill that blocks its thread can end late without the timer ever being seen.
            Some(Ok(_)) if spent() > timeout => Err(CallError::TimedOut(timeout)),
            Some(result) => result.map_err(CallError::Skill),
            None => Err(CallError::Panicked(panic.get().cloned().unwrap_or_default())),
        },
        () = timed_out => Err(CallError::TimedOut(timeout)),
        () = aborted(abort, skill.spec(), &cx) => Err(CallError::Aborted),
    };
    let duration = spent();
    result.iter().for_each(|output| cx.note_secrets_of_logins(skill.spec(), output));
    if let Some(task) = task.filter(|task| !task.is_finished()) {
        task.abort();
        let _ = tokio::time::timeout(DROP_GRACE, task).await;
    }
    CallReport { exchanges: cx.exchanges(), notes: cx.take_notes(), duration, ..CallReport::of(result) }
}

/// Ends when a call must be given up after `abort`. A call that may have begun to write gets a little longer.
async fn aborted(abort: &CancellationToken, spec: &SkillSpec, cx: &Context) {
    abort.cancelled().await;
    if spec.effect == Effect::Write && (acts_unseen(spec) || cx.exchanges().iter().any(|exchange| exchange.write)) {
        sleep(WRITE_GRACE).await;
    }
}

/// The standard hook would print a skill's panic as it is, secrets and all.
fn capture_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let at = info.location().map(|at| format!(" at {}:{}", at.file(), at.line())).unwrap_or_default();
            let message = format!("{}{at}", info.payload_as_str().unwrap_or("no message"));
            if PANIC.try_with(|slot| slot.set(message)).is_err() {
                previous(info);
            }
        }));
    });
}
