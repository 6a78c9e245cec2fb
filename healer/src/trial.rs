//! Tries fixes on the cases, against the live service or against their recordings.

use std::collections::HashMap;
use std::slice;

use skillflow_registry::page::Sighting;
use skillflow_registry::{Adapter, Change, Exchange, Service};
use skillflow_runner::{CaseRecord, Event, Outcome, Recorder, Recording, RunOptions, Runner, Verdict};
use skillflow_validator::ValidPlan;
use tokio_util::sync::CancellationToken;

use crate::HealError;
use crate::failure::Failure;
use crate::offline::replay;
use crate::rules::Proposal;

/// The lowest confidence at which a fix is tried.
pub(crate) const CONFIDENCE: f64 = 0.75;

pub(crate) struct Case {
    pub plan: ValidPlan,
    /// The last real run.
    tape: Recording,
    /// How that run goes with the fixes so far.
    pub seen: Recording,
}

pub(crate) struct Trial<'t> {
    runner: Runner,
    /// The services, with the fixes so far among their adapters.
    pub services: HashMap<String, Service>,
    pub cases: Vec<Case>,
    pub is_live: bool,
    jobs: usize,
    interrupt: &'t CancellationToken,
}

impl Case {
    pub fn name(&self) -> String {
        skillflow_runner::CaseId::of(&self.plan, 0).name.to_string()
    }

    /// Replays the last real run with other adapters. If they change a request that was refused, the recorded refusal no
    /// longer applies, so the result counts as having passed up to there.
    async fn replay_with(&self, services: &HashMap<String, Service>) -> Recording {
        let mut replayed = replay(&self.plan, &self.tape, services.clone()).await;
        let changes_before = Failure::of(&self.tape).and_then(|was| Some(was.last_exchange()?.adapted.len()));
        let refusal = Failure::of(&replayed).and_then(|failure| failure.refusal());
        if refusal.is_some_and(|(exchange, _)| Some(exchange.adapted.len()) != changes_before) {
            replayed.events.retain(|event| matches!(event, Event::StepFinished(_)));
            for event in &mut replayed.events {
                if let Event::StepFinished(step) = event {
                    step.outcome = Verdict::Passed;
                }
            }
        }
        replayed
    }

    /// Says why a run with a new adapter speaks against that adapter. With `must_advance`, the same failure as before does.
    fn objection(&self, recording: &Recording, adapter: &Adapter, must_advance: bool) -> Option<String> {
        let Some(after) = Failure::of(recording) else {
            // Only a case that passes is checked here. One that still fails may get more fixes, and is checked at the end.
            return if is_used(recording, adapter) { crate::absence::in_doubt(recording) } else { None };
        };
        let Some(before) = self.failure() else {
            return Some(format!("{} passed, and then fails: {}", self.plan.name, after.summary()));
        };
        let is_new_path_missing = after.refusal().is_some_and(|(exchange, reply)| {
            matches!(adapter.change, Change::Path(_) | Change::BasePath(_))
                && exchange.adapted.contains(&adapter.change)
                && matches!(reply.status, 404 | 405 | 410)
        });
        let is_stuck =
            before.fingerprint() == after.fingerprint() || is_new_path_missing && after.progress <= before.progress;
        (must_advance && is_stuck).then(|| after.summary())
    }
    pub fn failure(&self) -> Option<Failure<'_>> {
        Failure::of(&self.seen)
    }

    pub fn exchanges(&self, service: &str) -> impl Iterator<Item = &Exchange> {
        exchanges(&self.seen, service)
    }

    fn calls(&self, adapter: &Adapter) -> bool {
        exchanges(&self.tape, &adapter.service).any(|exchange| adapter.is_for(&exchange.route))
            || sightings(&self.tape, &adapter.service).any(|one| adapter.retarget(&one.path, &one.locator).is_some())
    }

    pub fn uses(&self, adapter: &Adapter) -> bool {
        is_used(&self.seen, adapter)
    }
}

fn exchanges<'r>(recording: &'r Recording, service: &str) -> impl Iterator<Item = &'r Exchange> {
    let steps = recording.steps().filter(move |step| step.id.service.as_deref() == Some(service));
    steps.flat_map(|step| &step.exchanges).map(|exchange| &**exchange)
}

fn sightings<'r>(recording: &'r Recording, service: &str) -> impl Iterator<Item = &'r Sighting> {
    recording
        .steps()
        .filter(move |step| step.id.service.as_deref() == Some(service))
        .filter_map(|step| step.element.as_deref())
}

fn is_used(recording: &Recording, adapter: &Adapter) -> bool {
    let is_retargeted =
        |one: &Sighting| one.adapted.is_some() && adapter.retarget(&one.path, &one.locator) == one.adapted.as_ref();
    exchanges(recording, &adapter.service).any(|exchange| adapter.was_used_in(exchange))
        || sightings(recording, &adapter.service).any(is_retargeted)
}

/// Whether the adapter takes off an envelope. The same field may still be missing afterwards, if it also has a new name.
fn unwraps(adapter: &Adapter) -> bool {
    matches!(&adapter.change, Change::Response(fields) if fields.to.is_empty())
}

fn fingerprint(recording: &Recording) -> Option<String> {
    Failure::of(recording).map(|failure| failure.fingerprint())
}

fn progress(recording: &Recording) -> usize {
    Failure::of(recording).map_or(usize::MAX, |failure| failure.progress)
}

impl<'t> Trial<'t> {
    /// A live trial runs every case first. Otherwise it takes only the cases that have a recording.
    pub async fn begin(
        runner: Runner,
        plans: Vec<(ValidPlan, Option<Recording>)>,
        is_live: bool,
        jobs: usize,
        interrupt: &'t CancellationToken,
    ) -> Result<Self, HealError> {
        let mut trial =
            Self { services: runner.services().clone(), runner, cases: Vec::new(), is_live, jobs, interrupt };
        let fits = |plan: &ValidPlan, recording: &Recording| {
            recording
                .steps()
                .all(|step| plan.steps.get(step.id.index).is_some_and(|own| own.skill.spec().name == step.id.skill))
        };
        for (plan, recording) in plans.into_iter().filter(|(plan, _)| !plan.pending_review && plan.skip.is_none()) {
            let tape = recording.filter(|recording| fits(&plan, recording)).or(is_live.then(Recording::default));
            trial.cases.extend(tape.map(|tape| Case { plan, seen: tape.clone(), tape }));
        }
        if is_live {
            let all: Vec<_> = (0..trial.cases.len()).collect();
            let recordings = trial.run(&all, &trial.services).await?;
            trial.keep(recordings);
        }
        Ok(trial)
    }

    async fn run(
        &self,
        numbers: &[usize],
        services: &HashMap<String, Service>,
    ) -> Result<Vec<(usize, Recording)>, HealError> {
        let (mut recorder, mut ended) = (Recorder::default(), Vec::new());
        let plans: Vec<_> = numbers.iter().map(|number| self.cases[*number].plan.clone()).collect();
        let keep = |event| {
            let last = recorder.add(event).and_then(CaseRecord::last_attempt);
            ended.extend(last.map(|(at, recording)| (numbers[at], recording)));
        };
        let options = RunOptions { jobs: self.jobs, ..RunOptions::default() };
        match self
            .runner
            .with_services(services.clone())
            .run(plans.into_iter(), None, options, self.interrupt, keep)
            .await
        {
            Outcome::Interrupted => Err(HealError::Interrupted),
            _ => Ok(ended),
        }
    }

    fn keep(&mut self, recordings: Vec<(usize, Recording)>) {
        for (number, recording) in recordings {
            if self.is_live {
                self.cases[number].tape = recording.clone();
            }
            self.cases[number].seen = recording;
        }
    }

    fn with(&self, adapter: &Adapter) -> HashMap<String, Service> {
        let mut services = self.services.clone();
        services.get_mut(&adapter.service).into_iter().for_each(|service| service.adapters.push(adapter.clone()));
        services
    }

    fn without(&self, adapters: &[Adapter]) -> HashMap<String, Service> {
        let mut services = self.services.clone();
        services.values_mut().for_each(|service| service.adapters.retain(|own| !adapters.contains(own)));
        services
    }

    /// The positions of the cases that call the route of one of these adapters.
    fn callers(&self, adapters: &[Adapter]) -> Vec<usize> {
        (0..self.cases.len()).filter(|own| adapters.iter().any(|adapter| self.cases[*own].calls(adapter))).collect()
    }

    /// Whether the recorded case gets past its failure with this adapter. For an adapter that changes a request, a recording
    /// can only show that the request is now different.
    pub async fn holds_offline(&self, number: usize, adapter: &Adapter) -> bool {
        let Case { plan, tape, .. } = &self.cases[number];
        if adapter.mistake().is_some()
            || self.services.get(&adapter.service).is_none_or(|service| {
                service.adapters.iter().any(|own| own.change == adapter.change && own.route == adapter.route)
            })
        {
            return false;
        }
        let after = replay(plan, tape, self.with(adapter)).await;
        if !adapter.change.is_of_the_response() || unwraps(adapter) {
            return is_used(&after, adapter);
        }
        let before = replay(plan, tape, self.services.clone()).await;
        fingerprint(&before).is_some()
            && (progress(&after) > progress(&before)
                || progress(&after) == progress(&before) && fingerprint(&after) != fingerprint(&before))
    }

    /// Tries a fix for the case at `number`. If it works, it is kept, and the result has the positions of the cases that it
    /// helps. Otherwise the inner error says why it was rejected.
    pub async fn attempt(
        &mut self,
        number: usize,
        proposal: &Proposal,
    ) -> Result<Result<Vec<usize>, String>, HealError> {
        let (adapter, services) = (&proposal.adapter, self.with(&proposal.adapter));
        if proposal.confidence < CONFIDENCE {
            return Ok(Err(format!("its confidence is under {CONFIDENCE}")));
        } else if proposal.is_a_guess && !self.is_live {
            return Ok(Err("only a live run could show that, which needs a `disposable` environment".into()));
        }
        let may_fail_alike = proposal.is_one_of_several || unwraps(adapter);
        let affected = self.callers(slice::from_ref(adapter));
        let mut recordings = Vec::new();
        if self.is_live {
            recordings = self.run(&affected, &services).await?;
        } else {
            for own in affected {
                recordings.push((own, self.cases[own].replay_with(&services).await));
            }
        }
        for (own, recording) in &recordings {
            if let Some(objection) = self.cases[*own].objection(recording, adapter, *own == number && !may_fail_alike) {
                return Ok(Err(objection));
            }
        }
        let is_helped = |(own, recording): &&(usize, Recording)| {
            is_used(recording, adapter)
                && (may_fail_alike || fingerprint(recording) != fingerprint(&self.cases[*own].seen))
        };
        let helped: Vec<_> = recordings.iter().filter(is_helped).map(|(own, _)| *own).collect();
        if !helped.contains(&number) {
            return Ok(Err("the case went another way, and did not use it".into()));
        }
        self.services = services;
        self.keep(recordings);
        Ok(Ok(helped))
    }

    /// Removes an adapter whose request is refused, if some case gets further without it and no case gets less far. Otherwise a
    /// service that has undone a change would get a second adapter to undo the first.
    pub async fn drop_harmful(&mut self) -> Result<Vec<(Adapter, Vec<usize>)>, HealError> {
        let (mut dropped, mut tried) = (Vec::new(), Vec::new());
        if !self.is_live {
            return Ok(dropped);
        }
        for number in 0..self.cases.len() {
            let Some(failure) = self.cases[number].failure() else { continue };
            let Some((exchange, _)) = failure.refusal().filter(|(_, reply)| reply.status < 500) else { continue };
            let all = self.services.get(failure.service()).into_iter().flat_map(|service| &service.adapters);
            let used: Vec<_> = all.filter(|own| own.was_used_in(exchange)).cloned().collect();
            for suspects in used.chunks(1).chain(used.chunks(used.len().max(1))) {
                if tried.iter().any(|own: &Vec<_>| own == suspects) {
                    continue;
                }
                tried.push(suspects.to_vec());
                let services = self.without(suspects);
                let recordings = self.run(&self.callers(suspects), &services).await?;
                let change = |(own, after): &(usize, Recording)| progress(after).cmp(&progress(&self.cases[*own].seen));
                let helped: Vec<_> = recordings.iter().filter(|one| change(one).is_gt()).map(|(own, _)| *own).collect();
                if !helped.is_empty() && recordings.iter().all(|one| change(one).is_ge()) {
                    dropped.extend(suspects.iter().map(|adapter| (adapter.clone(), helped.clone())));
                    self.services = services;
                    self.keep(recordings);
                    break;
                }
            }
        }
        Ok(dropped)
    }

    /// Lists the adapters that can be removed, because the cases that call their routes also pass without them.
    pub async fn unneeded(&self, adapters: &[Adapter]) -> Result<Vec<String>, HealError> {
        let mut unneeded = Vec::new();
        for adapter in adapters {
            let callers = self.callers(slice::from_ref(adapter));
            if callers.is_empty() || callers.iter().any(|own| self.cases[*own].failure().is_some()) {
                continue;
            }
            let services = self.without(slice::from_ref(adapter));
            let users: Vec<_> = callers.into_iter().filter(|own| self.cases[*own].uses(adapter)).collect();
            // An adapter moves a field of a response only if the field is missing, so if it was used, it is needed.
            if users.is_empty()
                || !adapter.change.is_of_the_response()
                    && !matches!(adapter.change, Change::Control(_))
                    && self.run(&users, &services).await?.iter().all(|(_, own)| Failure::of(own).is_none())
            {
                unneeded.push(adapter.to_string());
            }
        }
        Ok(unneeded)
    }
}
