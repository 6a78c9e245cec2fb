//! One cause after another, until each is fixed or handed over.

use std::collections::{BTreeSet, HashMap, VecDeque};

use skillflow_planner::{Model, PlanError, Usage};
use skillflow_project::{History, Project, ProjectError, Recording, Selection};
use skillflow_registry::Adapter;
use skillflow_registry::page::Page;
use skillflow_runner::Runner;
use skillflow_validator::ValidPlan;
use tokio_util::sync::CancellationToken;

use crate::failure::Failure;
use crate::rules::{self, Diagnosis, Proposal, Scene};
use crate::trial::{Case, Trial};
use crate::{Cause, FileChange, Fix, Healing, Kind, Round, State, absence, model, renames};

const ROUNDS: usize = 3;
/// In one healing.
const FIXES: usize = 200;
const MODEL_CALLS: u64 = 20;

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
    Model(PlanError),
    Interrupted,
}

impl From<ProjectError> for HealError {
    fn from(error: ProjectError) -> Self {
        Self::Project(error)
    }
}

struct Work<'w> {
    healer: &'w Healer<'w>,
    trial: Trial<'w>,
    history: History,
    pages: Vec<Page>,
    changelog: String,
    /// Read when the first is needed, so that the rules need no key.
    models: Option<Vec<Model>>,
    usage: Usage,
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
        let mut changelog = self.changelog.clone();
        self.project.validator().variables.masker().mask_text(&mut changelog);
        let mut work = Work {
            healer: self,
            trial,
            history: self.project.history(),
            pages: self.project.pages()?,
            changelog,
            models: None,
            usage: Usage::default(),
        };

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
            let stops: Vec<_> = users.map(|case| case.failure().map(|failure| &open[&failure.fingerprint()])).collect();
            cause.state = match stops.iter().any(Option::is_none) {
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

impl Work<'_> {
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

    /// With only those fixes that would get the recorded case past its failure.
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
                None => assert.expected.as_ref().zip(assert.actual.as_ref()),
            };
            cause.evidence.extend(values.map(|(expected, actual)| format!("expected {expected}, and got {actual}")));
        }
        let spec = failure
            .step
            .map(|step| case.plan.steps[step.id.index].skill.spec())
            .filter(|spec| diagnosis.kind != Kind::Environment && !spec.is_in_browser());
        cause.source = spec.map(|spec| match spec.source {
            Some(source) => format!("`{}` at {}:{}", spec.name, source.file, source.line),
            None => {
                format!("`{}`, from {} or its OpenAPI document", spec.name, self.healer.project.config_file().display())
            }
        });
        (cause, diagnosis)
    }

    async fn treat(&mut self, number: usize, fingerprint: &str, may_fix: bool) -> Result<Cause, HealError> {
        let (mut cause, diagnosis) = self.diagnose(number, fingerprint).await;
        // The answer may be for what is left once an envelope is off.
        let is_settled = diagnosis.proposals.iter().any(|one| !one.is_a_guess);
        let answered = self.healer.answer(&cause, &diagnosis.choices);
        let answered = if is_settled { answered.unwrap_or(None) } else { answered? };
        let answered = answered.map(|chosen| Proposal { by: "answer".into(), confidence: 1.0, ..chosen.clone() });
        let (mut sure, mut guesses): (VecDeque<_>, VecDeque<_>) =
            answered.into_iter().chain(diagnosis.proposals.clone()).partition(|one| !one.is_a_guess);
        sure.extend(guesses.pop_front());
        let (mut asked, is_unsettled) =
            (0, diagnosis.kind == Kind::Undecided || !diagnosis.choices.is_empty() || !sure.is_empty());
        // A model is shown exchanges, of which a browser step has none.
        let is_unsettled = is_unsettled
            && self.trial.cases[number].failure().is_some_and(|failure| {
                failure.step.is_none_or(|step| !self.scene(number, &failure).is_in_browser(step))
            });
        while may_fix && cause.rounds.len() < ROUNDS {
            let mut next = sure.pop_front();
            while next.is_none() && is_unsettled && asked < self.models()?.len() && self.usage.calls < MODEL_CALLS {
                next = self.consult(asked, number, &diagnosis, &mut cause).await?;
                asked += if cause.kind == diagnosis.kind { 1 } else { ROUNDS };
            }
            let Some(proposal) = next.or_else(|| guesses.pop_front()) else { break };
            match self.trial.attempt(number, &proposal).await? {
                Ok(helped) => {
                    let Proposal { adapter, confidence, by, .. } = proposal;
                    let cases = helped.into_iter().map(|own| name(&self.trial.cases[own])).collect();
                    let (mut evidence, description) = (vec![adapter.reason.clone()], adapter.to_string());
                    evidence.extend(
                        self.trial
                            .cases
                            .iter()
                            .flat_map(|case| absence::to_check(&case.seen, &adapter))
                            .collect::<BTreeSet<_>>(),
                    );
                    let fix = Some(Fix {
                        description,
                        adapter: Some(adapter),
                        confidence: (confidence * 100.0).round() / 100.0,
                        by,
                    });
                    return Ok(Cause { kind: Kind::Drift, fix, cases, evidence, source: None, ..cause });
                }
                Err(result) => cause.rounds.push(Round { tried: proposal.adapter.change.to_string(), result }),
            }
        }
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
            cause.evidence.retain(|own| !own.contains("no new field of its type"));
            let all = cause.evidence.clone();
            cause.evidence.retain(|own| {
                own.strip_prefix("it says: ")
                    .is_none_or(|said| all.iter().filter(|one| one.ends_with(said)).count() == 1)
            });
        }
        Ok(cause)
    }

    fn models(&mut self) -> Result<&[Model], ProjectError> {
        if self.models.is_none() {
            self.models = Some(self.healer.project.models()?);
        }
        Ok(self.models.as_deref().unwrap_or_default())
    }

    /// Adds what it says to the cause's evidence.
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
