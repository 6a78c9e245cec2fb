//! Carries out the scheduler's commands with activities and timers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillflow_registry::{Cookies, Effect};
use skillflow_runner::{Allowance, Call, CallError, CallReport, Command, Event, Input, Outcome, Progress, Scheduler};
use skillflow_validator::ValidPlan;
use temporalio_sdk::{TimerOptions, WorkflowCancellationToken, WorkflowContext};

use super::CaseWorkflow;
use super::courier::{Courier, Route, host_is_gone, interrupted};
use crate::limits::{HISTORY_BYTES, HISTORY_EVENTS, MESSAGE_BYTES, PAYLOAD_BYTES, megabytes};
use crate::messages::{Case, Errand, Performed, Reply};
use crate::seal::Sealed;
use crate::worker::Site;

/// Temporal's timers take about a second at the least, which would stretch a short `within`.
const SHORTEST_TIMER: Duration = Duration::from_secs(1);
/// How much a history grows, in events or bytes, before a case that was too large to move is tried again.
const RENEWAL_GAP: (u32, usize) = (2_000, 4_000_000);

pub(super) enum End {
    Finished(Sealed),
    /// To go on in a new history.
    Renewed(Sealed),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Renewal {
    progress: Progress,
    state: State,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    started: SystemTime,
    events: Vec<Event>,
    cookies: Cookies,
    /// The queue of the worker that has its browser, while that lives.
    host: Option<String>,
    unsent: VecDeque<Job>,
    /// By step, as times since the start.
    alarms: BTreeMap<usize, Duration>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Job {
    step: usize,
    call: Call,
    pause: Duration,
    repeated: bool,
}

enum Done {
    Called { job: Job, was_hosted: bool, result: Result<Box<Performed>, CallError> },
    Other(Input),
}

pub(super) struct Drive {
    courier: Courier,
    plan: ValidPlan,
    case: Case,
    scheduler: Scheduler,
    vars: Map<String, Value>,
    state: State,
    /// For the scheduler, each with its time. Zero leaves its clock as it is.
    inputs: VecDeque<(Input, Duration)>,
    /// By step: the wait that goes with its next call.
    pauses: BTreeMap<usize, Duration>,
    pending: Vec<LocalBoxFuture<'static, Done>>,
    /// By step: how to stop its call, and the call's size.
    calling: BTreeMap<usize, (WorkflowCancellationToken, usize)>,
    is_looking: bool,
    /// The history's events and bytes before which no renewal is tried.
    next_renewal: (u32, usize),
}

impl Drive {
    pub async fn run(ctx: WorkflowContext<CaseWorkflow>, site: Arc<Site>, plan: ValidPlan, mut case: Case) -> End {
        let (courier, is_new) = (Courier { ctx, site, bytes: Default::default() }, case.renewal.is_none());
        let (scheduler, state) = match case.renewal.take() {
            Some(Renewal { progress, state }) => (Scheduler::resume(plan.clone(), case.run.clone(), progress), state),
            None => {
                let (events, cookies, host, unsent, alarms) = Default::default();
                let state = State { started: courier.time(), events, cookies, host, unsent, alarms };
                (Scheduler::new(plan.clone(), case.run.clone()), state)
            }
        };
        let (mut vars, own) = (scheduler.vars(), &courier.site.project.validator().variables.values);
        vars.retain(|name, value| own.get(name) != Some(value));
        let (inputs, pauses, pending, calling, is_looking, next_renewal) = Default::default();
        let mut drive = Self {
            courier,
            plan,
            case,
            scheduler,
            vars,
            state,
            inputs,
            pauses,
            pending,
            calling,
            is_looking,
            next_renewal,
        };
        if is_new && let Err(error) = drive.begin().await {
            let (outcome, cause) = error.describe();
            let report = drive.scheduler.unseen(outcome, cause);
            let started = Event::CaseStarted { case: report.case.clone(), run_id: drive.case.run.id };
            return End::Finished(sealed_events(&drive.courier.site, vec![started, Event::CaseFinished(report)]));
        }
        drive.go_on().await
    }

    async fn begin(&mut self) -> Result<(), CallError> {
        if self.plan.steps.iter().any(|step| step.skill.spec().is_in_browser()) {
            self.state.host = Some(self.courier.find_host(self.courier.site.party.request(&self.vars)).await?);
            self.state.started = self.courier.time();
        }
        self.inputs.push_back((Input::Start, Duration::ZERO));
        Ok(())
    }

    async fn go_on(mut self) -> End {
        let cancellation = self.courier.ctx.cancellation_token();
        if cancellation.is_cancelled() {
            self.tell(Input::Interrupt);
        }
        self.pending
            .push(async move { cancellation.cancelled().map(|()| Done::Other(Input::Interrupt)).await }.boxed_local());
        std::mem::take(&mut self.state.alarms).into_iter().for_each(|(step, due)| self.set_alarm(step, due));
        loop {
            while let Some((input, now)) = self.inputs.pop_front() {
                self.scheduler.handle(input, now).into_iter().for_each(|command| self.obey(command));
            }
            if let Some(Event::CaseFinished(_)) = self.state.events.last() {
                return End::Finished(sealed_events(&self.courier.site, self.state.events));
            }
            // A call cannot be handed to a new history, so the new ones wait until those under way have ended.
            if self.wants_renewal()
                && self.calling.is_empty()
                && !self.is_looking
                && let Some(case) = self.renewal()
            {
                return End::Renewed(case);
            }
            while !self.wants_renewal() && self.send_next() {}
            if self.inputs.is_empty() {
                let done = self.next_done().await;
                self.take(done);
            }
        }
    }

    /// In a fixed order, as a replay must make the same choice.
    async fn next_done(&mut self) -> Done {
        std::future::poll_fn(|cx| {
            let ready = self.pending.iter_mut().enumerate().find_map(|(at, one)| match one.poll_unpin(cx) {
                Poll::Ready(done) => Some((at, done)),
                Poll::Pending => None,
            });
            ready.map_or(Poll::Pending, |(at, done)| {
                drop(self.pending.remove(at));
                Poll::Ready(done)
            })
        })
        .await
    }

    fn since_start(&self, time: SystemTime) -> Duration {
        time.duration_since(self.state.started).unwrap_or_default()
    }

    fn now(&self) -> Duration {
        self.since_start(self.courier.time())
    }

    fn tell(&mut self, input: Input) {
        self.inputs.push_back((input, self.now()));
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Emit(event) => self.state.events.push(event),
            Command::Call { step, call } if self.plan.steps[step].only_passes_values() => {
                let report = CallReport::of(Ok(call.inputs.into()));
                self.inputs.push_back((Input::CallEnded { step, report }, Duration::ZERO));
            }
            Command::Call { step, call } => {
                let pause = self.pauses.remove(&step).unwrap_or_default();
                self.state.unsent.push_back(Job { step, call, pause, repeated: false });
            }
            Command::Sleep { step, duration } if duration < SHORTEST_TIMER => {
                self.pauses.insert(step, duration);
                self.inputs.push_back((Input::Woke { step }, Duration::ZERO));
            }
            Command::Sleep { step, duration } => self.set_alarm(step, self.now() + duration),
            Command::Abort { step } => {
                self.calling.get(&step).inspect(|(abort, _)| abort.cancel());
                let unsent = self.state.unsent.iter().position(|job| job.step == step);
                unsent.and_then(|at| self.state.unsent.remove(at)).inspect(|job| self.fail(job, interrupted()));
            }
            Command::Look(masker) => {
                let (courier, host) = (self.courier.clone(), self.state.host.clone());
                let Some(host) = host else { return self.tell(Input::Looked(Vec::new())) };
                let known = courier.site.project.validator().variables.masker();
                let secrets = courier.site.party.request(masker.beyond(&known));
                self.is_looking = true;
                self.pending
                    .push(async move { Done::Other(Input::Looked(courier.look(secrets, host).await)) }.boxed_local());
            }
        }
    }

    fn set_alarm(&mut self, step: usize, due: Duration) {
        self.state.alarms.insert(step, due);
        let left = due.saturating_sub(self.now()).max(Duration::from_millis(1));
        let timer = TimerOptions::builder(left).cancellation_token(WorkflowCancellationToken::new()).build();
        let ctx = self.courier.ctx.clone();
        self.pending
            .push(async move { ctx.timer(timer).map(|_| Done::Other(Input::Woke { step })).await }.boxed_local());
    }

    /// Whether there was a call that could be dealt with now.
    fn send_next(&mut self) -> bool {
        let in_flight: usize = self.calling.values().map(|(_, bytes)| bytes).sum();
        let Some(job) = self.state.unsent.pop_front_if(|_| in_flight + PAYLOAD_BYTES <= MESSAGE_BYTES) else {
            return false;
        };
        let step = &self.plan.steps[job.step];
        let (spec, courier, host) = (step.skill.spec(), self.courier.clone(), self.state.host.clone());
        let errand = courier.site.party.request(Errand {
            skill: spec.qualified_name(),
            call: job.call.clone(),
            pause: job.pause,
            vars: self.vars.clone(),
            cookies: self.state.cookies.clone(),
        });
        if let Some(error) = self.objection(job.step, errand.0.len()) {
            self.fail(&job, error);
            return true;
        }
        let may_repeat = host.is_none() && self.may_repeat(job.step);
        let route = Route { may_repeat, ..Route::to(host, &step.label) };
        self.calling.insert(job.step, (route.abort.clone(), errand.0.len()));
        let called = async move {
            let result = courier.call(errand, &route).await.map(Box::new);
            Done::Called { job, was_hosted: route.host.is_some(), result }
        };
        self.pending.push(called.boxed_local());
        true
    }

    fn may_repeat(&self, step: usize) -> bool {
        let spec = self.plan.steps[step].skill.spec();
        spec.effect == Effect::Read || spec.idempotent
    }

    fn objection(&self, step: usize, bytes: usize) -> Option<CallError> {
        let step = &self.plan.steps[step];
        let is_full = self.courier.ctx.history_length() > HISTORY_EVENTS || self.courier.bytes.get() > HISTORY_BYTES;
        let cause = if step.skill.spec().is_in_browser() && self.state.host.is_none() {
            return Some(host_is_gone());
        } else if bytes > PAYLOAD_BYTES {
            format!(
                "its inputs are {} when compressed, over the limit of {}",
                megabytes(bytes),
                megabytes(PAYLOAD_BYTES)
            )
        } else if is_full && !step.cleanup {
            "the case has filled its history, and holds too much data to go on in a new one".into()
        } else {
            return None;
        };
        Some(CallError::Withheld(Outcome::Misconfigured, format!("{cause}; run this plan without --temporal")))
    }

    fn fail(&mut self, job: &Job, error: CallError) {
        let report = CallReport { repeated: job.repeated, ..CallReport::of(Err(error)) };
        self.tell(Input::CallEnded { step: job.step, report });
    }

    fn take(&mut self, done: Done) {
        let (job, was_hosted, result) = match done {
            Done::Called { job, was_hosted, result } => (job, was_hosted, result),
            Done::Other(input) => {
                match &input {
                    Input::Woke { step } => drop(self.state.alarms.remove(step)),
                    Input::Looked(_) => self.is_looking = false,
                    _ => {}
                }
                return self.tell(input);
            }
        };
        let is_aborted = self.calling.remove(&job.step).is_some_and(|(abort, _)| abort.is_cancelled());
        match result {
            Ok(performed) => {
                let Performed { mut report, cookie_changes, began, ended } = *performed;
                self.state.cookies.apply(cookie_changes);
                (report.began, report.repeated) = (Some(self.since_start(began)), report.repeated || job.repeated);
                // When it ended, however long the news took.
                let now = self.since_start(ended).min(self.now());
                self.inputs.push_back((Input::CallEnded { step: job.step, report }, now));
            }
            Err(error @ (CallError::Lost(_) | CallError::Withheld(Outcome::Unreachable, _))) if was_hosted => {
                self.state.host = None;
                let may_have_begun = matches!(error, CallError::Lost(_));
                if is_aborted || may_have_begun && !self.may_repeat(job.step) {
                    return self.fail(&job, error);
                }
                self.state.unsent.push_back(Job { repeated: may_have_begun, ..job });
            }
            Err(error) => self.fail(&job, error),
        }
    }

    fn wants_renewal(&self) -> bool {
        let (Courier { ctx, bytes, .. }, (events, size)) = (&self.courier, self.next_renewal);
        ctx.continue_as_new_suggested() && (ctx.history_length() >= events || bytes.get() >= size)
    }

    /// The case as a new history begins with it, if that fits into a payload.
    fn renewal(&mut self) -> Option<Sealed> {
        let Courier { ctx, site, bytes } = &self.courier;
        self.next_renewal = (ctx.history_length() + RENEWAL_GAP.0, bytes.get() + RENEWAL_GAP.1);
        first_that_fits(|allowance| {
            let mut state = self.state.clone();
            state.events.iter_mut().for_each(|event| allowance.cut_event(event));
            let renewal = Some(Renewal { progress: self.scheduler.progress(allowance), state });
            site.party.request(Case { plan: self.case.plan.clone(), run: self.case.run.clone(), renewal })
        })
    }
}

fn first_that_fits(seal: impl FnMut(Allowance) -> Sealed) -> Option<Sealed> {
    Allowance::ALL.into_iter().map(seal).find(|sealed| sealed.0.len() <= PAYLOAD_BYTES)
}

fn sealed_events(site: &Site, mut events: Vec<Event>) -> Sealed {
    let cut = first_that_fits(|allowance| {
        events.iter_mut().for_each(|event| allowance.cut_event(event));
        site.party.seal.close_masked(&Reply::Ok(&events))
    });
    cut.unwrap_or_else(|| site.party.seal.close_masked(&Reply::Ok([events.first(), events.last()])))
}
