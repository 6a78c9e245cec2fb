//! Treats one failure: diagnoses it, and then tries fixes from a person's answer, the rules and a model, in that order.

use std::collections::{BTreeSet, VecDeque};

use skillflow_llm::{Model, Usage};
use skillflow_project::{History, ProjectError};
use skillflow_registry::page::Page;

use crate::failure::Failure;

use crate::model::MODEL_CALLS;
use crate::rules::{self, Diagnosis, Proposal, Scene};
use crate::trial::Trial;
use crate::{Cause, Fix, HealError, Healer, Kind, Round, State, absence, model};

/// The most fixes that are tried for one failure.
const ROUNDS: usize = 3;

pub(crate) struct Treatment<'w> {
    healer: &'w Healer<'w>,
    pub trial: Trial<'w>,
    history: History,
    pages: Vec<Page>,
    changelog: String,
    /// The models are loaded on first use, so that healing by rules needs no key.
    models: Option<Vec<Model>>,
    usage: Usage,
}

impl<'w> Treatment<'w> {
    pub fn new(healer: &'w Healer<'w>, trial: Trial<'w>) -> Result<Self, ProjectError> {
        let (project, mut changelog) = (healer.project, healer.changelog.clone());
        project.validator().variables.masker().mask_text(&mut changelog);
        let (history, pages) = (project.history(), project.pages()?);
        Ok(Self { healer, trial, history, pages, changelog, models: None, usage: Usage::default() })
    }

    fn scene<'s>(&'s self, number: usize, failure: &'s Failure<'s>) -> Scene<'s> {
        let all = self.trial.cases.iter().flat_map(|case| case.exchanges(failure.service()));
        Scene {
            plan: &self.trial.cases[number].plan,
            failure,
            history: &self.history,
            pages: &self.pages,
            changelog: &self.changelog,
            service: self.trial.services.get(failure.service()),
            accepted: all
                .filter(|exchange| exchange.response.as_ref().is_some_and(|reply| reply.status < 300))
                .collect(),
        }
    }

    /// Diagnoses a case's failure, and keeps only the fixes that would get its recording past that failure.
    async fn diagnose(&self, number: usize, fingerprint: &str) -> (Cause, Diagnosis) {
        let case = &self.trial.cases[number];
        let failure = case.failure().expect("only a failed case is treated");
        let mut diagnosis = rules::diagnose(&self.scene(number, &failure));
        for proposal in std::mem::take(&mut diagnosis.proposals) {
            let is_new = diagnosis.proposals.iter().all(|own| own.adapter.to_string() != proposal.adapter.to_string());
            if is_new && self.trial.holds_offline(number, &proposal.adapter).await {
                diagnosis.proposals.push(proposal);
            }
        }
        for choice in std::mem::take(&mut diagnosis.choices) {
            let is_new = diagnosis.choices.iter().all(|(name, _)| *name != choice.0);
            if is_new && self.trial.holds_offline(number, &choice.1.adapter).await {
                diagnosis.choices.push(choice);
            }
        }
        let mut cause = Cause::new(fingerprint, diagnosis.kind, failure.summary());
        cause.evidence.clone_from(&diagnosis.evidence);
        if let Some(assert) = failure.assert.filter(|assert| assert.op != "expr" && diagnosis.proposals.is_empty()) {
            let values = match &assert.difference {
                Some(found) => found.expected.as_ref().zip(found.actual.as_ref()),
                None => assert.expected.as_ref().zip(assert.actual.as_deref()),
            };
            cause.evidence.extend(values.map(|(expected, actual)| format!("expected {expected}, and got {actual}")));
        }
        let spec = failure
            .step
            .map(|step| case.plan.steps[step.id.index].skill.spec())
            .filter(|spec| diagnosis.kind != Kind::Environment && !spec.abilities.drives_pages);
        cause.source = spec.map(|spec| match spec.source {
            Some(source) => format!("`{}` at {}:{}", spec.name, source.file, source.line),
            None => {
                format!("`{}`, from {} or its OpenAPI document", spec.name, self.healer.project.config_file().display())
            }
        });
        (cause, diagnosis)
    }

    pub async fn treat(&mut self, number: usize, fingerprint: &str, may_fix: bool) -> Result<Cause, HealError> {
        let (mut cause, diagnosis) = self.diagnose(number, fingerprint).await;
        // If the rules have a fix, an answer that fits no choice may be meant for the failure that remains after it.
        let is_settled = diagnosis.proposals.iter().any(|one| !one.is_a_guess);
        let answered = self.healer.answer(&cause, &diagnosis.choices);
        let answered = if is_settled { answered.unwrap_or(None) } else { answered? };
        let answered = answered.map(|chosen| Proposal { by: "answer".into(), confidence: 1.0, ..chosen.clone() });
        let (mut before_model, mut after_model): (VecDeque<_>, VecDeque<_>) =
            answered.into_iter().chain(diagnosis.proposals.clone()).partition(|one| !one.is_a_guess);
        before_model.extend(after_model.pop_front());
        let is_unclear = diagnosis.kind == Kind::Undecided || !diagnosis.choices.is_empty() || !before_model.is_empty();
        let (may_ask, mut asked) = (is_unclear && self.has_exchanges_to_show(number), 0);
        while may_fix && cause.rounds.len() < ROUNDS {
            let mut next = before_model.pop_front();
            while next.is_none() && may_ask && asked < self.models()?.len() && self.usage.calls < MODEL_CALLS {
                next = self.consult(asked, number, &diagnosis, &mut cause).await?;
                // Once a model has given a verdict, the stronger model is not asked.
                asked += if cause.kind == diagnosis.kind { 1 } else { ROUNDS };
            }
            let Some(proposal) = next.or_else(|| after_model.pop_front()) else { break };
            match self.trial.attempt(number, &proposal).await? {
                Ok(helped) => return Ok(self.fixed(cause, proposal, &helped)),
                Err(result) => cause.rounds.push(Round { tried: proposal.adapter.change.to_string(), result }),
            }
        }
        hand_over(&mut cause, &diagnosis);
        Ok(cause)
    }

    /// A model is shown requests and responses, and a browser step has none.
    fn has_exchanges_to_show(&self, number: usize) -> bool {
        let failure = self.trial.cases[number].failure();
        failure.is_some_and(|failure| failure.step.is_none_or(|step| !self.scene(number, &failure).is_on_a_page(step)))
    }

    /// The cause with the fix that worked. `helped` has the positions of the cases that got further.
    fn fixed(&self, cause: Cause, proposal: Proposal, helped: &[usize]) -> Cause {
        let (Proposal { adapter, confidence, by, .. }, all) = (proposal, &self.trial.cases);
        let to_check: BTreeSet<_> = all.iter().flat_map(|case| absence::to_check(&case.seen, &adapter)).collect();
        let evidence = [adapter.reason.clone()].into_iter().chain(to_check).collect();
        let (description, confidence) = (adapter.to_string(), (confidence * 100.0).round() / 100.0);
        let fix = Some(Fix { description, adapter: Some(adapter), confidence, by });
        let cases = helped.iter().map(|at| all[*at].name()).collect();
        Cause { kind: Kind::Drift, fix, cases, evidence, source: None, ..cause }
    }

    fn models(&mut self) -> Result<&[Model], ProjectError> {
        if self.models.is_none() {
            self.models = Some(self.healer.project.models()?);
        }
        Ok(self.models.as_deref().unwrap_or_default())
    }

    /// Asks one of the models for a fix, and adds its opinion to the cause's evidence.
    async fn consult(
        &mut self,
        which: usize,
        number: usize,
        diagnosis: &Diagnosis,
        cause: &mut Cause,
    ) -> Result<Option<Proposal>, HealError> {
        let (model, mut usage) = (&self.models.as_deref().unwrap_or_default()[which], self.usage);
        let failure = self.trial.cases[number].failure().expect("only a failed case is treated");
        let scene = self.scene(number, &failure);
        let asked =
            self.healer.interrupt.run_until_cancelled(model::ask(model, &scene, diagnosis, cause, &mut usage)).await;
        let proposal = asked.ok_or(HealError::Interrupted)?.map_err(HealError::Model)?.and_then(|opinion| {
            cause.evidence.push(opinion.summary(model));
            cause.kind = opinion.verdict().unwrap_or(cause.kind);
            Ok(opinion.proposal(model, &scene, diagnosis)?)
        });
        let proposal = match proposal {
            Ok(one) if !self.trial.holds_offline(number, &one.adapter).await => {
                Err(one.adapter.mistake().unwrap_or("it changes nothing in the recorded case").into())
            }
            other => other,
        };
        cause.evidence.extend(
            proposal.as_ref().err().map(|why: &String| format!("nothing is taken from `{}`: {why}", model.name)),
        );
        self.usage = usage;
        Ok(proposal.ok())
    }
}

/// Completes a cause that got no fix, either with the reason for giving up or with a question.
fn hand_over(cause: &mut Cause, diagnosis: &Diagnosis) {
    if cause.rounds.len() == ROUNDS {
        let is_stuck = cause.rounds.iter().all(|round| round.result == cause.rounds[0].result);
        cause.evidence.push(if is_stuck {
            format!("the same error came back {ROUNDS} times")
        } else {
            format!("{ROUNDS} rounds found no fix")
        });
    } else if !diagnosis.choices.is_empty() {
        (cause.kind, cause.state) = (Kind::Undecided, State::Question);
        cause.choices = diagnosis.choices.iter().map(|(name, _)| name.clone()).collect();
        cause.evidence.extend(diagnosis.choices.iter().map(|(_, one)| one.adapter.reason.clone()));
        cause.evidence.dedup();
        cause.evidence.retain(|line| !line.contains("no new field of its type"));
        // A choice's reason may quote the refusal, which then needs no line of its own.
        let all = cause.evidence.clone();
        cause.evidence.retain(|line| {
            line.strip_prefix("it says: ").is_none_or(|said| all.iter().filter(|one| one.ends_with(said)).count() == 1)
        });
    }
}
