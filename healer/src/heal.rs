//! One cause after another, until each is fixed or handed over.

use std::collections::HashMap;

use skillflow_llm::ModelError;
use skillflow_project::{Project, ProjectError, Selection};
use skillflow_registry::Adapter;
use skillflow_runner::{Recording, Runner};
use skillflow_validator::ValidPlan;
use tokio_util::sync::CancellationToken;

use crate::treatment::Treatment;
use crate::trial::{Case, Trial};
use crate::{Cause, FileChange, Fix, Healing, Kind, State, renames};

/// In one healing.
const FIXES: usize = 200;

pub struct Healer<'h> {
    pub project: &'h Project,
    /// The service's own account of what changed. It may be empty.
    pub changelog: String,
    /// By the ids of their causes.
    pub answers: HashMap<String, String>,
    /// How many cases run at once.
    pub jobs: usize,
    pub interrupt: &'h CancellationToken,
}

pub enum HealError {
    Project(ProjectError),
    Model(ModelError),
    Interrupted,
}

impl From<ProjectError> for HealError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

impl Healer<'_> {
    /// Of saved plans, with what `run` recorded of them.
    pub async fn heal(&self, selection: &Selection) -> Result<Healing, HealError> {
        let (mut renamed, suite) = renames::settle(self, selection)?;
        let plans: Vec<_> =
            suite.valid_plans().enumerate().map(|(number, plan)| (plan, suite.recording(number))).collect();
        let (mut healing, cases) = self.work(suite.runner()?, plans).await?;
        healing.files.extend(renamed.verify(&cases, healing.is_live)?);
        healing.causes.splice(0..0, renamed.causes());
        self.checked(healing)
    }

    /// Of cases that are in no file.
    pub async fn heal_cases(
        &self,
        runner: Runner,
        plans: Vec<(ValidPlan, Option<Recording>)>,
    ) -> Result<Healing, HealError> {
        self.checked(self.work(runner, plans).await?.0)
    }

    /// An answer that nothing took would pass for one that was followed.
    fn checked(&self, healing: Healing) -> Result<Healing, HealError> {
        match self.answers.keys().find(|id| healing.causes.iter().all(|cause| cause.id != **id)) {
            Some(id) => {
                Err(ProjectError::Usage(format!("no cause has the id `{id}`; heal again without that answer")).into())
            }
            None => Ok(healing),
        }
    }

    pub(crate) fn answer<'c, T>(
        &self,
        cause: &Cause,
        choices: &'c [(String, T)],
    ) -> Result<Option<&'c T>, ProjectError> {
        let Some(answer) = self.answers.get(&cause.id) else { return Ok(None) };
        let names: Vec<_> = choices.iter().map(|(name, _)| name.as_str()).collect();
        let unfit = || {
            ProjectError::Usage(format!("`{answer}` is no choice for {}, which has: {}", cause.id, names.join(", ")))
        };
        choices.iter().find(|(name, _)| name == answer).map(|(_, chosen)| Some(chosen)).ok_or_else(unfit)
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
        earlier.retain(|own| !harmful.contains(own));
        let mut work = Treatment::new(self, trial)?;

        let (mut causes, mut open) = (Vec::new(), HashMap::<String, Cause>::new());
        let is_new = |case: &Case, open: &HashMap<_, _>| {
            case.failure().is_some_and(|failure| !open.contains_key(&failure.fingerprint()))
        };
        while let Some(number) = work.trial.cases.iter().position(|case| is_new(case, &open)) {
            let fingerprint =
                work.trial.cases[number].failure().map(|failure| failure.fingerprint()).unwrap_or_default();
            match work.treat(number, &fingerprint, causes.len() < FIXES).await? {
                cause if cause.fix.is_some() => causes.push(cause),
                cause => drop(open.insert(fingerprint, cause)),
            }
        }
        let Trial { cases, is_live, .. } = &work.trial;
        for cause in &mut causes {
            let users = cases
                .iter()
                .filter(|case| cause.fix.iter().flat_map(|fix| &fix.adapter).any(|adapter| case.uses(adapter)));
            let doubt = users.clone().find_map(|case| crate::absence::in_doubt(&case.seen));
            let stops: Vec<_> = users.map(|case| case.failure().map(|failure| &open[&failure.fingerprint()])).collect();
            cause.evidence.extend(doubt.clone());
            cause.state = match stops.iter().any(Option::is_none) {
                _ if doubt.is_some() => State::HeldBack,
                true if *is_live => State::Verified,
                true => State::VerifiedOffline,
                false
                    if stops
                        .iter()
                        .flatten()
                        .any(|stop| (stop.kind, stop.state) == (Kind::Drift, State::HandedOver)) =>
                {
                    State::VerifiedInPart
                }
                false => State::HeldBack,
            };
        }
        let fixes = causes.iter().filter(|cause| cause.state.is_fixed()).filter_map(|cause| cause.fix.clone()?.adapter);
        let fixes: Vec<_> = fixes.collect();
        for (case, failure) in cases.iter().filter_map(|case| Some((case, case.failure()?))) {
            let cause = &open[&failure.fingerprint()];
            let at = causes.iter().position(|own| own.id == cause.id && own.fix.is_none()).unwrap_or(causes.len());
            causes.extend((at == causes.len()).then(|| cause.clone()));
            causes[at].cases.push(name(case));
        }
        causes.splice(
            0..0,
            harmful.iter().zip(helped).map(|(adapter, own)| removal(adapter, own.iter().map(|at| &cases[*at]))),
        );
        let file = (!fixes.is_empty() || !harmful.is_empty())
            .then(|| FileChange::new(self.project.adapters_file(), self.project.adapters_text(&fixes, &harmful)?));
        let mut unneeded = if *is_live { work.trial.unneeded(&earlier).await? } else { Vec::new() };
        unneeded.extend(self.project.stray_adapters()?.iter().map(|own| format!("{own} (there is no such service)")));
        Ok((
            Healing { causes, files: file.transpose()?.into_iter().collect(), unneeded, is_live: *is_live },
            work.trial.cases,
        ))
    }
}

fn removal<'c>(adapter: &Adapter, helped: impl Iterator<Item = &'c Case>) -> Cause {
    let description = format!("remove the adapter {adapter}");
    Cause {
        state: State::Verified,
        cases: helped.map(name).collect(),
        evidence: vec!["the service takes the request as the skill sends it".into()],
        fix: Some(Fix { description: description.clone(), adapter: None, confidence: 0.95, by: "rule".into() }),
        ..Cause::new(&description, Kind::Drift, format!("{} is refused with its adapter", adapter.route))
    }
}

pub(crate) fn name(case: &Case) -> String {
    skillflow_runner::CaseId::of(&case.plan, 0).name.to_string()
}
