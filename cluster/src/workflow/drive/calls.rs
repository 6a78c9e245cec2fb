//! A step's call as an activity: where it goes, whether it may be repeated, and what comes of it.

use futures::FutureExt;
use skillflow_registry::Effect;
use skillflow_runner::{CallError, CallReport, Input, Outcome};
use temporalio_sdk::WorkflowCancellationToken;

use super::{Done, Drive};
use crate::case::Job;
use crate::limits::{ANSWER_BYTES, HISTORY_BYTES, HISTORY_EVENTS, MESSAGE_BYTES, PAYLOAD_BYTES, megabytes};
use crate::messages::{CallResult, Delivery, Errand, Performed, Ticket};
use crate::workflow::courier::{Route, host_is_gone, interrupted};

impl Drive {
    /// Sends the next call that is waiting. Gives false if there is none, or no room for one.
    pub(super) fn send_next(&mut self) -> bool {
        let in_flight: usize = self.calling.values().map(|(_, bytes)| bytes).sum();
        let Some(job) = self.state.unsent.pop_front_if(|_| in_flight + PAYLOAD_BYTES <= MESSAGE_BYTES) else {
            return false;
        };
        match job.ticket.clone() {
            Some(ticket) => self.collect(job, ticket),
            None => self.send(job),
        }
        true
    }

    fn collect(&mut self, job: Job, ticket: Ticket) {
        let room = ANSWER_BYTES.min(HISTORY_BYTES.saturating_sub(self.courier.bytes.get()));
        if ticket.bytes > room {
            let [bytes, room] = [ticket.bytes, room].map(megabytes);
            let cause = format!("its answer is {bytes} when compressed, and Temporal's history has room for {room}");
            return self
                .fail(&job, CallError::Lost(format!("{cause}; ask for less, or run this plan without --temporal")));
        }
        self.calling.insert(job.step, (WorkflowCancellationToken::new(), 0));
        let courier = self.courier.clone();
        let collected =
            async move { Done::Called { job: job.into(), was_hosted: false, result: courier.collect(ticket).await } };
        self.pending.push(collected.boxed_local());
    }

    fn send(&mut self, job: Job) {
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
            return self.fail(&job, error);
        }
        let may_repeat = host.is_none() && self.may_repeat(job.step);
        let route = Route { may_repeat, ..Route::to(host, &step.label) };
        self.calling.insert(job.step, (route.abort.clone(), errand.0.len()));
        let called = async move {
            let result = courier.call(errand, &route).await;
            Done::Called { job: job.into(), was_hosted: route.host.is_some(), result }
        };
        self.pending.push(called.boxed_local());
    }

    fn may_repeat(&self, step: usize) -> bool {
        let spec = self.plan.steps[step].skill.spec();
        spec.effect == Effect::Read || spec.idempotent
    }

    fn objection(&self, step: usize, bytes: usize) -> Option<CallError> {
        let step = &self.plan.steps[step];
        let is_full = self.courier.ctx.history_length() > HISTORY_EVENTS || self.courier.bytes.get() > HISTORY_BYTES;
        let cause = if step.skill.spec().abilities.keeps_state && self.state.host.is_none() {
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

    pub(super) fn abort(&mut self, step: usize) {
        self.calling.get(&step).inspect(|(abort, _)| abort.cancel());
        let unsent = self.state.unsent.iter().position(|job| job.step == step && job.ticket.is_none());
        unsent.and_then(|at| self.state.unsent.remove(at)).inspect(|job| self.fail(job, interrupted()));
    }

    pub(super) fn call_ended(&mut self, job: Job, was_hosted: bool, result: Result<Delivery, CallError>) {
        let is_aborted = self.calling.remove(&job.step).is_some_and(|(abort, _)| abort.is_cancelled());
        self.weight += result.as_ref().map_or(0, |delivery| delivery.weight);
        match result.map(|delivery| delivery.answer) {
            Ok(CallResult::Held(ticket)) => self.state.unsent.push_front(Job { ticket: Some(ticket), ..job }),
            Ok(CallResult::Whole(performed)) => {
                let Performed { mut report, cookie_changes, began, ended } = *performed;
                self.state.cookies.apply(cookie_changes);
                (report.began, report.repeated) = (Some(self.since_start(began)), report.repeated || job.repeated);
                // The scheduler gets the time at which the call ended, however long its result took to arrive.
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
            Err(CallError::Lost(_)) if job.ticket.is_some() && !job.repeated && self.may_repeat(job.step) => {
                self.state.unsent.push_back(Job { repeated: true, ticket: None, ..job });
            }
            Err(error) => self.fail(&job, error),
        }
    }
}
