//! A first run of a new plan, where the environment is disposable. A refused set-up step goes back to the planner, and a
//! failed expectation never does.

mod changes;
mod run;

use serde::Serialize;
use skillflow_plan::Plan;
use skillflow_project::{Project, ProjectError};
use skillflow_runner::{Event, Outcome};
use tokio_util::sync::CancellationToken;

pub(crate) use self::changes::keeps;
pub(crate) use self::run::Refusal;
use self::run::Run;
use crate::session::Author;
use crate::{PlanError, Progress, Session, Stage};

const ROUNDS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub verdict: Verdict,
    /// Why it did not pass.
    pub cause: Option<String>,
    /// The changes that refusals led to.
    pub rounds: Vec<Round>,
    /// Lines for `skillflow.toml` that say what the API's document had wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<String>,
    /// Of the run of the plan that the session now has, so that it need not run again to be shown.
    #[serde(skip)]
    pub events: Vec<Event>,
    #[serde(skip)]
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// An expectation failed, or the service did.
    PossibleBug,
    /// A step was refused, and no change of the plan helped.
    Refused,
    Unreachable,
    Interrupted,
}

#[derive(Clone, Debug, Serialize)]
pub struct Round {
    pub change: String,
    pub because: String,
}

#[derive(Clone, Copy)]
pub struct TrialOptions<'o> {
    /// Stops a run after its clean-up, and a request to the model at once.
    pub interrupt: &'o CancellationToken,
    pub progress: Progress<'o>,
}

/// Runs a plan as it is, and gives how it ended and why.
pub(crate) async fn run_once(
    project: &Project,
    plan: &Plan,
    interrupt: &CancellationToken,
) -> Result<(Outcome, Option<String>), ProjectError> {
    run::run(project, plan, None, interrupt).await.map(|run| (run.outcome, run.cause))
}

impl<'p> Session<'p> {
    /// Whether a plan of this session gets a trial run without being asked for one: the model wrote it, and the
    /// environment is disposable.
    pub fn wants_trial(&self) -> bool {
        matches!(self.author, Author::Model(_)) && self.planner.project.is_disposable()
    }

    /// Runs the plan, and mends it until the service takes all its steps. If it never does, the plan stays as it was.
    /// `None` while a question is open. The caller makes sure that the environment is disposable.
    pub async fn try_out(&mut self, options: TrialOptions<'_>) -> Result<Option<Trial>, PlanError> {
        let Some(original) = self.planned().settled().cloned() else { return Ok(None) };
        let (untried, mut plan, mut first_events) = (self.author.clone(), original.clone(), None);
        let (mut rounds, mut corrections) = (Vec::new(), Vec::new());
        loop {
            (options.progress)(Stage::Trying);
            let run = run::run(self.planner.project, &plan, self.file.as_deref(), options.interrupt).await?;
            let learning = self.learn(&run, rounds.len() < ROUNDS, options.progress);
            let lesson = options.interrupt.run_until_cancelled(learning).await.transpose()?;
            let Run { mut verdict, cause, mut events, mut outcome, .. } = run;
            let mended = self.planned().settled().filter(|mended| keeps(&original, mended)).cloned();
            match (lesson, mended) {
                (None, _) => (verdict, outcome) = (Verdict::Interrupted, Outcome::Interrupted),
                (Some(Some((refusal, change))), Some(mended)) => {
                    corrections.extend(changes::corrections(
                        &self.planner.validator.catalogue,
                        &plan,
                        &mended,
                        &refusal,
                    ));
                    let change = change.unwrap_or_else(|| changes::describe(&plan, &mended));
                    rounds.push(Round { change, because: cause.unwrap_or_else(|| refusal.to_string()) });
                    first_events.get_or_insert(events);
                    plan = mended;
                    continue;
                }
                _ if verdict == Verdict::Refused => {
                    self.go_back_to(untried);
                    (events, corrections) = (first_events.unwrap_or(events), Vec::new());
                }
                _ => {}
            }
            return Ok(Some(Trial { verdict, cause, rounds, corrections, events, outcome }));
        }
    }

    /// Takes in what a run showed. Where that changes the plan, it gives the refusal that led to it, and the built-in
    /// reader's words for the change.
    async fn learn(
        &mut self,
        run: &Run,
        may_mend: bool,
        progress: Progress<'_>,
    ) -> Result<Option<(Refusal, Option<String>)>, PlanError> {
        let refusal = run.refusal.as_ref().filter(|_| may_mend);
        match &mut self.author {
            Author::BuiltIn(draft) => {
                let change = refusal.filter(|own| !own.is_clean_up).and_then(|refusal| draft.learn(refusal));
                while change.is_some() && draft.accept_recommended(&draft.planned()) {}
                Ok(refusal.cloned().zip(change).map(|(refusal, change)| (refusal, Some(change))))
            }
            Author::Model(draft) if run.verdict == Verdict::Passed => {
                let Some((refusal, why)) = draft.doubted(&run.expected_refusals, progress).await? else {
                    draft.narrow(&run.expected_refusals);
                    return Ok(None);
                };
                let is_mended = may_mend && draft.learn(refusal, progress).await?;
                if !is_mended {
                    draft.doubt(refusal, &why);
                }
                Ok(is_mended.then(|| (refusal.clone(), None)))
            }
            Author::Model(draft) => match refusal {
                Some(refusal) => Ok(draft.learn(refusal, progress).await?.then(|| (refusal.clone(), None))),
                None => Ok(None),
            },
        }
    }

    /// The calls to the model since then still count.
    fn go_back_to(&mut self, mut earlier: Author<'p>) {
        if let (Author::Model(earlier), Author::Model(now)) = (&mut earlier, &self.author) {
            earlier.take_usage_of(now);
        }
        self.author = earlier;
    }
}
