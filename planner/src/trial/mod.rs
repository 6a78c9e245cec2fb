//! A first run of a new plan, where the environment is disposable. A refused set-up step goes back to the planner, and a
//! failed expectation never does.

mod changes;
mod run;
mod sweep;

use serde::Serialize;
use skillflow_runner::{Event, Outcome};
use tokio_util::sync::CancellationToken;

pub(crate) use self::changes::keeps;
pub(crate) use self::run::{RefusedStep, Run, run as run_once};
use crate::session::Author;
use crate::{PlanError, Progress, Session, Stage};

/// How often the model may mend the set-up. The clean-up gets as many rounds of its own.
const ROUNDS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub verdict: Verdict,
    /// Why it did not pass.
    pub cause: Option<String>,
    /// The changes that refusals led to.
    pub rounds: Vec<Round>,
    /// Whether those changes were undone, because they got the plan no further.
    #[serde(skip)]
    pub is_undone: bool,
    /// Lines for `skillflow.toml` that say what the API's document had wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<String>,
    /// Why things that its runs made are still there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<String>,
    /// The events from running the session's final plan. They let a caller show the run without repeating it.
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

/// The rounds of mending that have been used.
#[derive(Default)]
struct Budget {
    set_up: usize,
    clean_up: usize,
}

impl<'p> Session<'p> {
    /// Whether a plan of this session gets a trial run without being asked for one: the model wrote it, and the
    /// environment is disposable.
    pub fn wants_trial(&self) -> bool {
        matches!(self.author, Author::Model(_)) && self.planner.project.is_disposable()
    }

    /// Runs the plan, and mends it until the service takes all its steps. If no change gets it any further, the plan stays
    /// as it was. `None` while a question is open. The caller makes sure that the environment is disposable.
    pub async fn try_out(&mut self, options: TrialOptions<'_>) -> Result<Option<Trial>, PlanError> {
        Ok(self.try_and_mend(options).await?.map(|(trial, _)| trial))
    }

    /// Does what [`try_out`](Self::try_out) does, and also gives the last run.
    pub(crate) async fn try_and_mend(&mut self, options: TrialOptions<'_>) -> Result<Option<(Trial, Run)>, PlanError> {
        let Some(original) = self.planned().settled().cloned() else { return Ok(None) };
        let (project, file) = (self.planner.project, self.file.clone());
        let (untried, mut plan, mut first_run) = (self.author.clone(), original.clone(), None::<Run>);
        let (mut rounds, mut corrections, mut leftovers, mut budget) =
            (Vec::new(), Vec::new(), Vec::new(), Budget::default());
        let (mut run, mut is_interrupted) = loop {
            (options.progress)(Stage::Trying);
            let mut run = run::run(project, &plan, file.as_deref(), options.interrupt).await?;
            let learning = self.learn(&run, &mut budget, options.progress);
            let lesson = match options.interrupt.run_until_cancelled(learning).await.transpose() {
                Ok(lesson) => lesson,
                Err(error) => {
                    // The model has failed, but what the earlier runs left can still be removed.
                    sweep::sweep(project, &plan, file.as_deref(), leftovers).await?;
                    return Err(error);
                }
            };
            let mended = self.planned().settled().filter(|mended| keeps(&original, mended)).cloned();
            let is_interrupted = lesson.is_none();
            let Some(((refusal, change), mended)) = lesson.flatten().zip(mended) else { break (run, is_interrupted) };
            corrections.extend(changes::corrections(&self.planner.validator.catalogue, &plan, &mended, &refusal));
            let change = change.unwrap_or_else(|| changes::describe(&plan, &mended));
            let because = match (&run.cause, &run.refusal) {
                (Some(cause), Some(own)) if own.is_like(&refusal) => cause.clone(),
                _ => refusal.to_string(),
            };
            rounds.push(Round { change, because });
            leftovers.append(&mut run.leftovers);
            first_run.get_or_insert(run);
            plan = mended;
        };
        let mut left_behind = sweep::sweep(project, &plan, file.as_deref(), leftovers).await?;
        left_behind.extend(run.events.iter().filter_map(sweep::left_by));
        // The model's plan is kept if it got further, because its last refusal may be what the test is there to find.
        let first = first_run.as_ref().and_then(|first| first.refusal.as_ref());
        let is_no_further = first.zip(run.refusal.as_ref()).is_some_and(|(first, last)| first.is_like(last));
        let is_undone = run.verdict == Verdict::Refused && (is_no_further || matches!(self.author, Author::BuiltIn(_)));
        if is_undone {
            self.go_back_to(untried);
            corrections.clear();
            if let Some(first) = first_run {
                // The plan as it was has yet to have its "any 4xx" judged. With no rounds left, nothing else happens.
                let mut spent = Budget { set_up: ROUNDS, clean_up: ROUNDS };
                let judging = self.learn(&first, &mut spent, options.progress);
                is_interrupted |= options.interrupt.run_until_cancelled(judging).await.transpose()?.is_none();
                run.events = first.events;
            }
        }
        if is_interrupted {
            (run.verdict, run.outcome) = (Verdict::Interrupted, Outcome::Interrupted);
        }
        let (verdict, outcome, cause, events) =
            (run.verdict, run.outcome, run.cause.clone(), std::mem::take(&mut run.events));
        Ok(Some((Trial { verdict, cause, rounds, is_undone, corrections, left_behind, events, outcome }, run)))
    }

    /// Takes in what a run showed. Where that changes the plan, it gives the refusal that led to it, and the built-in
    /// reader's words for the change.
    async fn learn(
        &mut self,
        run: &Run,
        budget: &mut Budget,
        progress: Progress<'_>,
    ) -> Result<Option<(RefusedStep, Option<String>)>, PlanError> {
        let may_mend = budget.set_up < ROUNDS;
        let refusal = if may_mend { run.refusal.as_ref() } else { None };
        let draft = match &mut self.author {
            Author::Model(draft) => draft,
            Author::BuiltIn(draft) => {
                budget.set_up += 1;
                let change = refusal.and_then(|refusal| draft.learn(refusal));
                while change.is_some() && draft.accept_recommended(&draft.planned()) {}
                return Ok(refusal.cloned().zip(change).map(|(refusal, change)| (refusal, Some(change))));
            }
        };
        let of_clean_up = &run.clean_up_refusals;
        if let Some(refusal) = refusal
            && draft.learn(refusal, of_clean_up, progress).await?
        {
            budget.set_up += 1;
            return Ok(Some((refusal.clone(), None)));
        }
        // A plan that fails elsewhere is judged too, because it will pass once that other failure is fixed.
        let has_finished = !matches!(run.verdict, Verdict::Unreachable | Verdict::Interrupted);
        let expected = if has_finished { run.expected_refusals.as_slice() } else { &[] };
        let doubt = draft.doubted(expected, progress).await?;
        if may_mend
            && let Some(&(refusal, _)) = doubt.as_ref()
            && draft.learn(refusal, of_clean_up, progress).await?
        {
            budget.set_up += 1;
            return Ok(Some((refusal.clone(), None)));
        }
        if budget.clean_up < ROUNDS
            && let Some(first) = of_clean_up.first()
            && draft.learn_of_clean_up(of_clean_up, progress).await?
        {
            budget.clean_up += 1;
            return Ok(Some((first.clone(), None)));
        }
        match doubt {
            Some((refusal, why)) => draft.doubt(refusal, &why),
            None => draft.narrow(expected),
        }
        Ok(None)
    }

    /// Returns to an earlier draft. The calls to the model since then still count towards its usage.
    fn go_back_to(&mut self, mut earlier: Author<'p>) {
        if let (Author::Model(earlier), Author::Model(now)) = (&mut earlier, &self.author) {
            earlier.take_usage_of(now);
        }
        self.author = earlier;
    }
}
