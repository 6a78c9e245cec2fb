//! Cases in this process: carries out the scheduler's commands on tokio.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::{Map, Value};
use skillflow_registry::{Grants, Kept, Service, Session, Transport, light_thread};
use skillflow_validator::ValidPlan;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::journal::Keeper;
use crate::suite::new_run;
use crate::{
    CallReport, CaseReport, Command, Entry, Event, Input, Journal, Leftovers, Outcome, RunInfo, RunOptions, Scheduler,
    Shard, Venue, call, run_suite,
};

#[derive(Clone)]
pub struct Runner {
    transport: Arc<dyn Transport>,
    services: Arc<HashMap<String, Service>>,
    disposable: bool,
    /// What the cases of one run share, such as the browser, which closes when the run ends.
    kept: Arc<Kept>,
    /// The logins and tokens of one run. A worker keeps them for as long as it lives.
    grants: Arc<Grants>,
    leftovers: Option<Sender<Leftovers>>,
    tapes: Option<Sender<Tape>>,
    journal: Option<Arc<dyn Journal>>,
}

/// What every call of a case that passed gave, with nothing masked. It is for use in memory, and must never be stored.
pub struct Tape {
    pub run: RunInfo,
    /// Each with the position of its step, in the order in which they ended.
    pub calls: Vec<(usize, CallReport)>,
}

impl Runner {
    pub fn new(transport: Arc<dyn Transport>, services: HashMap<String, Service>, disposable: bool) -> Self {
        Self {
            transport,
            services: Arc::new(services),
            disposable,
            kept: Arc::default(),
            grants: Arc::default(),
            leftovers: None,
            tapes: None,
            journal: None,
        }
    }

    pub fn with_journal(self, journal: Option<Arc<dyn Journal>>) -> Self {
        Self { journal, ..self }
    }

    /// Each case whose clean-up fails sends what it left behind, which [`clean`](Self::clean) can remove later.
    pub fn sending_leftovers(self, to: Sender<Leftovers>) -> Self {
        Self { leftovers: Some(to), ..self }
    }

    /// Each case that passes sends its tape.
    pub fn sending_tapes(self, to: Sender<Tape>) -> Self {
        Self { tapes: Some(to), ..self }
    }

    pub fn services(&self) -> &HashMap<String, Service> {
        &self.services
    }

    pub fn with_services(&self, services: HashMap<String, Service>) -> Self {
        Self { services: Arc::new(services), ..self.clone() }
    }

    /// [`run_suite`] in this process.
    pub async fn run(
        &self,
        plans: impl ExactSizeIterator<Item = ValidPlan>,
        shard: Option<Shard>,
        options: RunOptions,
        interrupt: &CancellationToken,
        emit: impl FnMut(Event),
    ) -> Outcome {
        run_suite(
            Self { kept: Arc::default(), grants: Arc::default(), ..self.clone() },
            plans,
            shard,
            options,
            interrupt,
            emit,
        )
        .await
    }

    /// What the steps of one case share. Its browser lives as long as `of_run`.
    pub fn session(&self, of_run: Arc<Kept>, vars: Map<String, Value>) -> Arc<Session> {
        Session::within(of_run, self.grants.clone(), self.transport.clone(), self.services.clone(), vars)
    }

    /// Finishes the clean-up of an earlier run of the case, and adds to that run's `entry` in the journal if there is one.
    pub async fn clean(
        &self,
        plan: &ValidPlan,
        leftovers: Leftovers,
        entry: Option<Box<dyn Entry>>,
        emit: &(impl Fn(Event) + Sync),
    ) -> Box<CaseReport> {
        let mut scheduler = Scheduler::cleaning(plan.clone(), leftovers);
        let keeper = Keeper::resuming(entry, &scheduler);
        self.drive(plan, &mut scheduler, keeper, &CancellationToken::new(), emit).await
    }

    /// Runs a plan that is no test, and gives its report and the output that it names `name`, as JSON that may be shown.
    pub async fn call(
        &self,
        plan: &ValidPlan,
        name: &str,
        interrupt: &CancellationToken,
        emit: &(impl Fn(Event) + Sync),
    ) -> (Box<CaseReport>, Option<String>) {
        let mut scheduler = Scheduler::new(plan.clone(), new_run(0, RunOptions::default()));
        let keeper = Keeper::resuming(None, &scheduler);
        let report = self.drive(plan, &mut scheduler, keeper, interrupt, emit).await;
        (report, scheduler.shown(name))
    }

    /// The future is boxed so that it is compiled once, here. An `async fn` is compiled anew in each crate that awaits it.
    fn drive<'a>(
        &'a self,
        plan: &'a ValidPlan,
        scheduler: &'a mut Scheduler,
        mut keeper: Keeper<'a>,
        interrupt: &'a CancellationToken,
        emit: &'a (dyn Fn(Event) + Sync),
    ) -> BoxFuture<'a, Box<CaseReport>> {
        Box::pin(async move {
            let session = self.session(self.kept.clone(), scheduler.vars());
            let record = |scheduler: &Scheduler, commands: &[Command]| keeper.record(plan, scheduler, commands);
            let mut tape = self.tapes.as_ref().map(|_| Vec::new());
            let report = drive(plan, scheduler, &session, record, tape.as_mut(), interrupt, emit).await;
            if report.outcome == Outcome::Passed
                && let Some((sender, calls)) = self.tapes.as_ref().zip(tape)
            {
                let _ = sender.send(Tape { run: scheduler.run_info().clone(), calls });
            }
            if let Some(sender) = &self.leftovers
                && let Some(leftovers) = scheduler.leftovers()
            {
                // Sending fails only when the receiver no longer wants them.
                let _ = sender.send(leftovers);
            }
            keeper.close(scheduler);
            report
        })
    }
}

/// Carries out the scheduler's commands until its case has ended. `record` sees them before they are carried out.
pub(crate) async fn drive(
    plan: &ValidPlan,
    scheduler: &mut Scheduler,
    session: &Arc<Session>,
    mut record: impl FnMut(&Scheduler, &[Command]),
    mut tape: Option<&mut Vec<(usize, CallReport)>>,
    interrupt: &CancellationToken,
    emit: &(dyn Fn(Event) + Sync),
) -> Box<CaseReport> {
    let aborts: Vec<_> = plan.steps.iter().map(|_| CancellationToken::new()).collect();
    let perform = async |command| match command {
        Command::Call { step, call } => Input::CallEnded {
            step,
            report: call::perform(&plan.steps[step].skill, session, *call, &aborts[step]).await,
        },
        Command::Sleep { step, duration } => {
            tokio::time::sleep(duration).await;
            Input::Woke { step }
        }
        Command::Look(masker) => Input::Looked(session.snapshots(&masker).await),
        Command::Abort { .. } | Command::Emit(_) => unreachable!("these take no time"),
    };
    let (started, mut pending, mut input) = (Instant::now(), FuturesUnordered::new(), Input::Start);
    let (mut signal, mut interrupted) = (std::pin::pin!(interrupt.cancelled()), false);
    loop {
        light_thread::take_turns().await;
        let commands = scheduler.handle(input, started.elapsed());
        record(scheduler, &commands);
        for command in commands {
            match command {
                Command::Abort { step } => aborts[step].cancel(),
                Command::Emit(Event::CaseFinished(report)) => return report,
                Command::Emit(event) => emit(event),
                slow => pending.push(perform(slow)),
            }
        }
        light_thread::take_turns().await;
        input = tokio::select! {
            biased;
            () = &mut signal, if !interrupted => Input::Interrupt,
            Some(ended) = pending.next() => ended,
        };
        if let (Some(tape), Input::CallEnded { step, report }) = (&mut tape, &input) {
            tape.push((*step, report.clone()));
        }
        interrupted |= matches!(input, Input::Interrupt);
    }
}

impl Venue for Runner {
    fn is_disposable(&self) -> bool {
        self.disposable
    }

    async fn attempt(
        &self,
        plan: &ValidPlan,
        run: RunInfo,
        _: u32,
        interrupt: &CancellationToken,
        emit: &(impl Fn(Event) + Sync),
    ) -> Box<CaseReport> {
        let keeper = Keeper::new(self.journal.as_deref(), plan, &run);
        self.drive(plan, &mut Scheduler::new(plan.clone(), run), keeper, interrupt, emit).await
    }
}
