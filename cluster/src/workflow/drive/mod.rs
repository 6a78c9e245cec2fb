//! Carries out the scheduler's commands with activities and timers.

mod calls;
mod renewal;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use serde_json::{Map, Value};

use skillflow_registry::page::Snapshot;
use skillflow_runner::{CallError, CallReport, Command, Event, Input, Scheduler};
use skillflow_validator::ValidPlan;
use temporalio_sdk::{TimerOptions, WorkflowCancellationToken, WorkflowContext};

use super::courier::Courier;
use super::definitions::CaseWorkflow;
use super::fit::sealed_events;
use crate::case::{Case, Job, Renewal, State};
use crate::messages::Delivery;
use crate::seal::Sealed;
use crate::site::Site;

/// Temporal's timers take about a second at the least, which would stretch a short `within`.
const SHORTEST_TIMER: Duration = Duration::from_secs(1);

pub(super) enum End {
    Finished(Sealed),
    /// The case continues in a new history, with this input.
    Renewed(Sealed),
}

enum Done {
    Called { job: Box<Job>, was_hosted: bool, result: Result<Delivery, CallError> },
    Woke { step: usize },
    Looked(Vec<Snapshot>),
    Cancelled,
}

pub(super) struct Drive {
    courier: Courier,
    plan: ValidPlan,
    case: Case,
    scheduler: Scheduler,
    vars: Map<String, Value>,
    state: State,
    /// The inputs that wait for the scheduler, each with its time. A time of zero leaves the scheduler's clock as it is.
    inputs: VecDeque<(Input, Duration)>,
    /// For each step, a short wait that the worker makes before the step's next call.
    pauses: BTreeMap<usize, Duration>,
    pending: Vec<LocalBoxFuture<'static, Done>>,
    /// For each step with a call in progress, the token that stops the call and the call's size.
    calling: BTreeMap<usize, (WorkflowCancellationToken, usize)>,
    is_looking: bool,
    /// The size as JSON of all the results in this history.
    weight: usize,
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
        let (inputs, pauses, pending, calling, is_looking, weight, next_renewal) = Default::default();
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
            weight,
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
        if self.plan.steps.iter().any(|step| step.skill.spec().abilities.keeps_state) {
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
        self.pending.push(async move { cancellation.cancelled().map(|()| Done::Cancelled).await }.boxed_local());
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
                match self.next_done().await {
                    Done::Called { job, was_hosted, result } => self.call_ended(*job, was_hosted, result),
                    Done::Woke { step } => {
                        self.state.alarms.remove(&step);
                        self.tell(Input::Woke { step });
                    }
                    Done::Looked(pages) => {
                        self.is_looking = false;
                        self.tell(Input::Looked(pages));
                    }
                    Done::Cancelled => self.tell(Input::Interrupt),
                }
            }
        }
    }

    /// Waits for the next thing to finish. They are polled in a fixed order, because a replay must make the same choice.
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
                self.state.unsent.push_back(Job::new(step, *call, pause));
            }
            Command::Sleep { step, duration } if duration < SHORTEST_TIMER => {
                self.pauses.insert(step, duration);
                self.inputs.push_back((Input::Woke { step }, Duration::ZERO));
            }
            Command::Sleep { step, duration } => self.set_alarm(step, self.now() + duration),
            Command::Abort { step } => self.abort(step),
            Command::Look(masker) => {
                let (courier, host) = (self.courier.clone(), self.state.host.clone());
                let Some(host) = host else { return self.tell(Input::Looked(Vec::new())) };
                let known = courier.site.project.validator().variables.masker();
                let secrets = courier.site.party.request(masker.beyond(&known));
                self.is_looking = true;
                self.pending.push(async move { Done::Looked(courier.look(secrets, host).await) }.boxed_local());
            }
        }
    }

    fn set_alarm(&mut self, step: usize, due: Duration) {
        self.state.alarms.insert(step, due);
        let left = due.saturating_sub(self.now()).max(Duration::from_millis(1));
        let timer = TimerOptions::builder(left).cancellation_token(WorkflowCancellationToken::new()).build();
        let ctx = self.courier.ctx.clone();
        self.pending.push(async move { ctx.timer(timer).map(|_| Done::Woke { step }).await }.boxed_local());
    }
}
