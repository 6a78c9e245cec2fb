//! The activities that a workflow can ask a worker to run. An activity returns its failures as ordinary results, so that
//! Temporal retries it only if it was lost.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Map, Value};
use skillflow_registry::page::Snapshot;
use skillflow_registry::{Effect, Kept, Learnt, Lookup, Session};
use skillflow_runner::{CallError, CallReport, Outcome, perform};
use temporalio_client::errors::{AsyncActivityError, WorkflowGetResultError};
use temporalio_client::{ActivityIdentifier, UntypedWorkflow};
use temporalio_common::data_converters::RawValue;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::runtime::Handle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::limits::{ANSWER_BYTES, HEARTBEAT, LIGHT_BYTES, PAYLOAD_BYTES};
use crate::messages::{CallResult, Delivery, Errand, Performed, Reply, Ticket};
use crate::seal::{Sealed, json};
use crate::site::Site;

/// How long a large answer waits to be fetched.
const HELD_FOR: Duration = Duration::from_secs(3_600);

#[derive(Clone)]
pub struct Activities {
    site: Arc<Site>,
    own_queue: String,
    skills: Handle,
    held: Arc<Mutex<Held>>,
}

#[derive(Default)]
struct Held {
    /// The sessions of the cases that stay on this worker, by workflow id.
    sessions: HashMap<String, Arc<Session>>,
    /// The browser that those sessions share. It closes when the last of them ends.
    browser: Weak<Kept>,
    answers: HashMap<u64, Sealed>,
}

#[activities]
impl Activities {
    #[activity(name = "skillflow.call")]
    pub async fn call(self: Arc<Self>, ctx: ActivityContext, request: RawValue) -> Result<RawValue, ActivityError> {
        Ok(self.with_heartbeats(&ctx, Self::carry_out(self.clone(), ctx.clone(), request.into())).await?.into())
    }

    /// Keeps a session for the case until it ends, and gives the queue that leads to it.
    #[activity(name = "skillflow.host")]
    pub async fn host(self: Arc<Self>, ctx: ActivityContext, request: RawValue) -> Result<RawValue, ActivityError> {
        let hosted = self.site.admit(request.into()).map(|vars| {
            self.keep_session(ctx, vars);
            self.site.party.seal.close(&Reply::Ok(&self.own_queue))
        });
        Ok(hosted.unwrap_or_else(|refusal| refusal).into())
    }

    #[activity(name = "skillflow.look")]
    pub async fn look(self: Arc<Self>, ctx: ActivityContext, request: RawValue) -> Result<RawValue, ActivityError> {
        Ok(self.with_heartbeats(&ctx, Self::snapshots(self.clone(), ctx.clone(), request.into())).await?.into())
    }

    #[activity(name = "skillflow.piece")]
    pub async fn piece(self: Arc<Self>, _ctx: ActivityContext, place: (u64, usize)) -> Result<RawValue, ActivityError> {
        let ((ticket, from), mut held) = (place, self.held());
        let rest = held.answers.get(&ticket).and_then(|Sealed(bytes)| bytes.get(from..)).unwrap_or_default();
        let piece = Sealed(rest[..rest.len().min(PAYLOAD_BYTES)].to_vec());
        if rest.len() <= PAYLOAD_BYTES {
            held.answers.remove(&ticket);
        }
        Ok(piece.into())
    }
}

impl Activities {
    pub(super) fn new(site: Arc<Site>, queue: &str, skills: Handle) -> Self {
        let own_queue = format!("{queue} {} {:08x}", site.name, fastrand::u32(..));
        Self { site, own_queue, skills, held: Arc::default() }
    }

    pub fn own_queue(&self) -> &str {
        &self.own_queue
    }

    /// Waits until this worker holds no case and no large result.
    pub async fn emptied(&self) {
        let is_empty = |held: MutexGuard<Held>| held.sessions.is_empty() && held.answers.is_empty();
        while !is_empty(self.held()) {
            sleep(HEARTBEAT).await;
        }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hosted(&self, ctx: &ActivityContext) -> Option<Arc<Session>> {
        self.held().sessions.get(ctx.info().workflow_id.as_ref()?).cloned()
    }

    /// Runs `work`, which gives a result or a refusal, and sends heartbeats meanwhile.
    async fn with_heartbeats(
        &self,
        ctx: &ActivityContext,
        work: impl Future<Output = Result<Sealed, Sealed>> + Send + 'static,
    ) -> Result<Sealed, ActivityError> {
        let mut task = self.skills.spawn(work);
        loop {
            match tokio::time::timeout(HEARTBEAT, &mut task).await {
                Ok(ended) => return Ok(ended?.unwrap_or_else(|refusal| refusal)),
                Err(_) => ctx.record_heartbeat(()).await?,
            }
        }
    }

    fn session(&self, browser: Arc<Kept>, changed: Map<String, Value>) -> Arc<Session> {
        let mut vars = self.site.project.validator().variables.values.clone();
        vars.extend(changed);
        self.site.runner.session(browser, vars)
    }

    fn keep_session(self: &Arc<Self>, ctx: ActivityContext, vars: Map<String, Value>) {
        let (id, mut held) = (ctx.info().workflow_id.clone().unwrap_or_default(), self.held());
        let browser = held.browser.upgrade().unwrap_or_default();
        held.browser = Arc::downgrade(&browser);
        held.sessions.insert(id.clone(), self.session(browser, vars));
        let (this, case) = (self.clone(), ctx.client().get_workflow_handle::<UntypedWorkflow>(&id));
        self.skills.spawn(async move {
            while let Err(WorkflowGetResultError::Rpc(_)) = case.get_result(Default::default()).await {
                sleep(HEARTBEAT).await;
            }
            this.held().sessions.remove(&id);
        });
    }

    async fn carry_out(self: Arc<Self>, ctx: ActivityContext, request: Sealed) -> Result<Sealed, Sealed> {
        let (arrived, site) = (Instant::now(), &self.site);
        let Errand { skill, call, pause, vars, cookies } = site.admit(request)?;
        let Lookup::Found(skill) = site.project.validator().catalogue.find(&skill) else {
            return Err(site.refuse(format!("it has no skill `{skill}`")));
        };
        site.equip(&**skill, call.identity.as_ref())?;
        let hosted = if ctx.info().task_queue == self.own_queue { self.hosted(&ctx) } else { None };
        let session = hosted.unwrap_or_else(|| {
            let session = self.session(Arc::default(), vars);
            session.set_cookies(&cookies);
            session
        });
        let (before, abort) = (session.cookies(), CancellationToken::new());
        let now = || ctx.info().started_time.unwrap_or(SystemTime::UNIX_EPOCH) + arrived.elapsed();
        let is_stopped = !pause.is_zero() && tokio::time::timeout(pause, ctx.cancelled()).await.is_ok();
        let is_stopped = is_stopped || skill.spec().effect == Effect::Write && !is_still_wanted(&ctx).await;
        let began = now();
        let mut report = if is_stopped {
            CallReport::of(Err(CallError::Withheld(Outcome::Interrupted, "interrupted".into())))
        } else {
            let relay = async {
                ctx.cancelled().await;
                abort.cancel();
                std::future::pending().await
            };
            tokio::select! { report = perform(skill, &session, call, &abort) => report, never = relay => never }
        };
        report.repeated = ctx.info().attempt > 1;
        let cookie_changes = session.cookies().changes_since(&before);
        Ok(self.deliver(Performed { report, cookie_changes, began, ended: now() }))
    }

    fn deliver(self: &Arc<Self>, performed: Performed) -> Sealed {
        let (seal, weight) = (&self.site.party.seal, json(&performed).len());
        if weight <= LIGHT_BYTES {
            return seal.close(&Reply::Ok(Delivery { weight, answer: CallResult::Whole(performed.into()) }));
        }
        let (whole, number, this) = (seal.close(&performed), fastrand::u64(..), self.clone());
        let ticket = Ticket { queue: self.own_queue.clone(), number, bytes: whole.0.len(), weight };
        if ticket.bytes <= ANSWER_BYTES {
            self.held().answers.insert(number, whole);
        }
        tokio::spawn(async move {
            sleep(HELD_FOR).await;
            this.held().answers.remove(&number);
        });
        seal.close(&Reply::Ok(Delivery { weight, answer: CallResult::Held(ticket) }))
    }

    async fn snapshots(self: Arc<Self>, ctx: ActivityContext, request: Sealed) -> Result<Sealed, Sealed> {
        let learnt: Learnt = self.site.admit(request)?;
        let masker = self.site.project.validator().variables.masker().with(learnt);
        let mut pages: Vec<Snapshot> = Vec::new();
        if let Some(session) = self.hosted(&ctx) {
            pages = session.snapshots(&masker).await;
        }
        loop {
            let sealed = self.site.party.seal.close(&Reply::Ok(&pages));
            if sealed.0.len() <= PAYLOAD_BYTES / 2 || pages.pop().is_none() {
                return Ok(sealed);
            }
        }
    }
}

/// Asks the server whether the case still waits for this write. If the worker was frozen or cut off, the case may have given
/// up on the write and already run its clean-up.
async fn is_still_wanted(ctx: &ActivityContext) -> bool {
    let task = ActivityIdentifier::from_task_token(ctx.info().task_token.clone().into());
    let task = ctx.client().get_async_activity_handle(task);
    loop {
        match task.heartbeat(None::<()>, Default::default()).await {
            Ok(answer) => return !answer.cancel_requested,
            Err(AsyncActivityError::NotFound(_)) => return false,
            Err(_) if ctx.is_cancelled() => return false,
            Err(_) => sleep(HEARTBEAT).await,
        }
    }
}
