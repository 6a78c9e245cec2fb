//! The main loop of healing. It treats one cause after another, until each is fixed or handed over to a person.

use std::collections::HashMap;

use skillflow_project::{ProjectError, Selection};
use skillflow_registry::Adapter;
use skillflow_runner::{Recording, Runner};
use skillflow_validator::ValidPlan;

use crate::treatment::Treatment;
use crate::trial::{Case, Trial};
use crate::{Cause, FileChange, Fix, HealError, Healer, Healing, Kind, State, absence, renames};

/// The most fixes in one healing.
const FIXES: usize = 200;

/// The causes that got no fix, by the fingerprint of their failure.
type Unfixed = HashMap<String, Cause>;

impl Healer<'_> {
    /// Heals saved plans, using what `run` recorded of them.
    pub async fn heal(&self, selection: &Selection) -> Result<Healing, HealError> {
        let (mut renamed, suite) = renames::settle(self, selection)?;
        let plans: Vec<_> =
            suite.valid_plans().enumerate().map(|(number, plan)| (plan, suite.recording(number))).collect();
        let (mut healing, cases) = self.work(suite.runner()?, plans).await?;
        healing.files.extend(renamed.verify(&cases, healing.is_live)?);
        healing.causes.splice(0..0, renamed.causes());
        self.checked(healing)
    }

    /// Heals cases that are not saved in a file, such as those of a conversation.
    pub async fn heal_cases(
        &self,
        runner: Runner,
        plans: Vec<(ValidPlan, Option<Recording>)>,
    ) -> Result<Healing, HealError> {
        self.checked(self.work(runner, plans).await?.0)
    }

    /// Refuses an answer to a cause that did not come up, because the person would think that it had been followed.
    fn checked(&self, healing: Healing) -> Result<Healing, HealError> {
        match self.answers.keys().find(|id| healing.causes.iter().all(|cause| cause.id != **id)) {
            Some(id) => {
                Err(ProjectError::Usage(format!("no cause has the id `{id}`; heal again without that answer")).into())
            }
            None => Ok(healing),
        }
    }

    async fn work(
        &self,
        runner: Runner,
        plans: Vec<(ValidPlan, Option<Recording>)>,
    ) -> Result<(Healing, Vec<Case>), HealError> {
        let mut earlier: Vec<Adapter> =
            runner.services().values().flat_map(|service| service.adapters.clone()).collect();
        earlier.sort_by_key(Adapter::to_string);
        let mut trial = Trial::begin(runner, plans, self.project.is_disposable(), self.jobs, self.interrupt).await?;
        let (harmful, helped): (Vec<_>, Vec<_>) = trial.drop_harmful().await?.into_iter().unzip();
        earlier.retain(|adapter| !harmful.contains(adapter));

        let mut treatment = Treatment::new(self, trial)?;
        let (mut causes, unfixed) = treat_all(&mut treatment).await?;
        let trial = treatment.trial;
        causes.iter_mut().for_each(|cause| judge_fix(cause, &trial, &unfixed));
        let fixes = causes.iter().filter(|cause| cause.state.is_fixed()).filter_map(|cause| cause.fix.clone()?.adapter);
        let fixes: Vec<_> = fixes.collect();
        add_unfixed(&mut causes, &trial.cases, &unfixed);
        let removals = harmful.iter().zip(helped).map(|(adapter, helped)| removal(adapter, &helped, &trial.cases));
        causes.splice(0..0, removals);

        let mut files = Vec::new();
        if !fixes.is_empty() || !harmful.is_empty() {
            files.push(FileChange::new(self.project.adapters_file(), self.project.adapters_text(&fixes, &harmful)?)?);
        }
        let mut unneeded = if trial.is_live { trial.unneeded(&earlier).await? } else { Vec::new() };
        unneeded.extend(self.project.stray_adapters()?.iter().map(|own| format!("{own} (there is no such service)")));
        Ok((Healing { causes, files, unneeded, is_live: trial.is_live }, trial.cases))
    }
}

/// Treats failures until every case passes or stops at a cause that has no fix. Gives the fixed causes and the others.
async fn treat_all(treatment: &mut Treatment<'_>) -> Result<(Vec<Cause>, Unfixed), HealError> {
    let (mut fixed, mut unfixed) = (Vec::new(), Unfixed::new());
    loop {
        let cases = treatment.trial.cases.iter().enumerate();
        let mut failures = cases.filter_map(|(number, case)| Some((number, case.failure()?.fingerprint())));
        let Some((number, fingerprint)) = failures.find(|(_, fingerprint)| !unfixed.contains_key(fingerprint)) else {
            return Ok((fixed, unfixed));
        };
        let cause = treatment.treat(number, &fingerprint, fixed.len() < FIXES).await?;
        if cause.fix.is_some() {
            fixed.push(cause);
        } else {
            unfixed.insert(fingerprint, cause);
        }
    }
}

/// Sets the state of a fixed cause from how far the cases that use its adapter get, now that all the fixes are in.
fn judge_fix(cause: &mut Cause, trial: &Trial, unfixed: &Unfixed) {
    let adapter = cause.fix.as_ref().and_then(|fix| fix.adapter.as_ref());
    let users: Vec<_> = trial.cases.iter().filter(|case| adapter.is_some_and(|adapter| case.uses(adapter))).collect();
    let stops_at_other_drift = |case: &&Case| {
        let stop = case.failure().map(|failure| &unfixed[&failure.fingerprint()]);
        stop.is_some_and(|stop| stop.kind == Kind::Drift && stop.state == State::HandedOver)
    };
    cause.state = if let Some(doubt) = users.iter().find_map(|case| absence::in_doubt(&case.seen)) {
        cause.evidence.push(doubt);
        State::HeldBack
    } else if users.iter().any(|case| case.failure().is_none()) {
        if trial.is_live { State::Verified } else { State::VerifiedOffline }
    } else if users.iter().any(stops_at_other_drift) {
        State::VerifiedInPart
    } else {
        State::HeldBack
    };
}

/// Adds the causes at which cases still fail, each with the names of its cases.
fn add_unfixed(causes: &mut Vec<Cause>, cases: &[Case], unfixed: &Unfixed) {
    for (case, failure) in cases.iter().filter_map(|case| Some((case, case.failure()?))) {
        let cause = &unfixed[&failure.fingerprint()];
        let listed = causes.iter().position(|listed| listed.id == cause.id && listed.fix.is_none());
        let at = listed.unwrap_or_else(|| {
            causes.push(cause.clone());
            causes.len() - 1
        });
        causes[at].cases.push(case.name());
    }
}

/// The cause that reports the removal of a harmful adapter. `helped` has the positions of the cases that now get further.
fn removal(adapter: &Adapter, helped: &[usize], cases: &[Case]) -> Cause {
    let description = format!("remove the adapter {adapter}");
    Cause {
        state: State::Verified,
        cases: helped.iter().map(|at| cases[*at].name()).collect(),
        evidence: vec!["the service takes the request as the skill sends it".into()],
        fix: Some(Fix { description: description.clone(), adapter: None, confidence: 0.95, by: "rule".into() }),
        ..Cause::new(&description, Kind::Drift, format!("{} is refused with its adapter", adapter.route))
    }
}
