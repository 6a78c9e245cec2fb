//! Runs a case against its recording. Nothing is sent, no program or query runs, and no time passes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use skillflow_registry::{Exchange, Gate, Notes, Request, Response, Service, Session, Transport, TransportError};
use skillflow_runner::{
    CallReport, Command, Event, Input, Recording, RunInfo, Scheduler, StepReport, Verdict, perform,
};
use skillflow_validator::ValidPlan;
use tokio_util::sync::CancellationToken;

/// A transport that gives one step its recorded responses in order.
struct Tape {
    left: Mutex<VecDeque<Arc<Exchange>>>,
    /// Whether the last response is repeated, which a polling step needs.
    repeats: bool,
    /// Cancelled when the step sends more requests than were recorded.
    ended: CancellationToken,
}

#[async_trait]
impl Transport for Tape {
    async fn send(&self, _: &Request) -> Result<Response, TransportError> {
        let next = {
            let mut left = self.left.lock().unwrap_or_else(PoisonError::into_inner);
            if self.repeats && left.len() == 1 { left.front().cloned() } else { left.pop_front() }
        };
        let Some(reply) = next.and_then(|exchange| exchange.response.clone()) else {
            self.ended.cancel();
            return std::future::pending().await;
        };
        let headers = reply
            .headers
            .iter()
            // A recorded body is text already, whatever charset it came in.
            .map(|(name, value)| {
                (name, if name == "content-type" { value.split(';').next().unwrap_or(value) } else { value })
            })
            .filter_map(|(name, value)| Some((name.parse::<http::HeaderName>().ok()?, value.parse().ok()?)));
        let body = match reply.body.to_value() {
            Value::Null => String::new(),
            Value::String(text) if !reply.headers.get("content-type").is_some_and(|kind| kind.contains("json")) => text,
            other => other.to_string(),
        };
        Ok(Response::new(reply.status, headers.collect(), body.into_bytes()))
    }
}

impl Tape {
    fn of(was: &StepReport, repeats: bool) -> Arc<Self> {
        let left = was.exchanges.iter().filter(|exchange| !exchange.route.is_empty()).cloned().collect();
        Arc::new(Self { left: Mutex::new(left), repeats, ended: CancellationToken::new() })
    }
}

/// Replays the case with these services' adapters. The result has no final report if the case gets further than the recording.
pub(crate) async fn replay(
    plan: &ValidPlan,
    recorded: &Recording,
    mut services: HashMap<String, Service>,
) -> Recording {
    services.values_mut().for_each(disconnect);
    let (id, now) =
        (recorded.run_id().unwrap_or_default().into(), recorded.report().map(|report| report.started_at.clone()));
    let mut scheduler =
        Scheduler::new(plan.clone(), RunInfo { id, now: now.unwrap_or_default(), ..RunInfo::default() });
    let (services, mut tapes, mut replayed) = (Arc::new(services), HashMap::new(), Recording::default());
    let (mut commands, mut now) = (VecDeque::from(scheduler.handle(Input::Start, Duration::ZERO)), Duration::ZERO);
    while let Some(command) = take_next(&mut commands, recorded) {
        let input = match command {
            Command::Emit(Event::StepStarted(_)) | Command::Abort { .. } => continue,
            Command::Emit(event) => {
                replayed.events.push(event);
                continue;
            }
            Command::Look(_) => Input::Looked(recorded.report().map(|report| report.pages.clone()).unwrap_or_default()),
            Command::Sleep { step, duration } => {
                now += duration;
                Input::Woke { step }
            }
            Command::Call { step, call } => {
                let own = &plan.steps[step];
                let Some(was) = recorded.steps().find(|was| was.id.index == step && was.calls > 0) else { break };
                let abilities = own.skill.spec().abilities;
                if abilities.drives_pages && was.outcome == Verdict::Failed {
                    replayed.events.push(Event::StepFinished(retargeted(was, recorded, &services).into()));
                    return replayed;
                }
                // Only plain HTTP can be replayed from its responses. Any other step gives its recorded output again.
                let is_plain_http = !abilities.keeps_state && was.exchanges.iter().all(|one| one.protocol.is_none());
                let report = if was.exchanges.is_empty() || !is_plain_http {
                    let Some(report) = recorded_call(was, own.for_each.is_some()) else { break };
                    report
                } else {
                    let tape = tapes.entry(step).or_insert_with(|| Tape::of(was, own.until.is_some()));
                    let session = Session::new(tape.clone(), services.clone(), scheduler.vars());
                    let report = perform(&own.skill, &session, *call, &tape.ended).await;
                    if tape.ended.is_cancelled() {
                        let commands = scheduler.handle(Input::CallEnded { step, report }, now);
                        replayed.events.extend(as_far_as_it_got(commands));
                        return replayed;
                    }
                    report
                };
                let duration = Duration::from_secs_f64(was.duration_ms / 1e3 / was.calls as f64);
                Input::CallEnded { step, report: CallReport { duration, ..report } }
            }
        };
        commands.extend(scheduler.handle(input, now));
    }
    replayed.events.extend(
        commands.into_iter().filter_map(|command| if let Command::Emit(event) = command { Some(event) } else { None }),
    );
    replayed
}

/// A replay reaches no server, so it needs no rate limit and no login.
fn disconnect(service: &mut Service) {
    (service.transport, service.gate) = (None, Arc::new(Gate::new(None)));
    service.identities.values_mut().for_each(|identity| identity.credentials = None);
}

/// Takes the next command. Calls come last and in their recorded order, so that the same step fails first.
fn take_next(commands: &mut VecDeque<Command>, recorded: &Recording) -> Option<Command> {
    let turn = |command: &Command| match command {
        Command::Call { step, .. } => Some(recorded.steps().take_while(|was| was.id.index != *step).count()),
        _ => None,
    };
    commands.remove((0..commands.len()).min_by_key(|at| turn(&commands[*at]))?)
}

/// Makes a call's report from the step's recorded output. A failed step has none, and a `for_each` has one for all its calls.
fn recorded_call(was: &StepReport, is_for_each: bool) -> Option<CallReport> {
    if was.outcome != Verdict::Passed || is_for_each {
        return None;
    }
    let notes = Notes { sighting: was.element.clone(), ..Notes::default() };
    Some(CallReport { notes, ..CallReport::of(Ok(was.output.as_deref()?.clone())) })
}

/// Marks a failed browser step as passed if an adapter finds exactly one control on the recorded page. A recording cannot
/// show what would happen after that.
fn retargeted(was: &StepReport, recorded: &Recording, services: &HashMap<String, Service>) -> StepReport {
    let (mut step, service) = (was.clone(), was.id.service.as_deref().unwrap_or_default());
    let pages = recorded.report().into_iter().flat_map(|report| &report.pages).filter(|page| page.service == service);
    let controls: Vec<_> = pages.flat_map(|page| &page.controls).collect();
    if let Some(sighting) = step.element.as_mut().filter(|sighting| sighting.matches == 0) {
        let adapters = services.get(service).into_iter().flat_map(|service| &service.adapters);
        let mut retargets = adapters.filter_map(|adapter| adapter.retarget(&sighting.path, &sighting.locator));
        sighting.adapted =
            retargets.find(|own| controls.iter().filter(|control| own.to.fits(control)).count() == 1).cloned();
        step.outcome = if sighting.adapted.is_some() { Verdict::Passed } else { step.outcome };
    }
    step
}

/// A step that asked for more than was recorded has not failed, and its exchanges show what the adapters did.
fn as_far_as_it_got(commands: Vec<Command>) -> Option<Event> {
    commands.into_iter().find_map(|command| match command {
        Command::Emit(Event::StepFinished(mut step)) => {
            step.outcome = Verdict::Passed;
            Some(Event::StepFinished(step))
        }
        _ => None,
    })
}
