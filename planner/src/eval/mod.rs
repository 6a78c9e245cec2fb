//! Measures the planner on a file of sentences: by running each plan and that of its twin, or by the plan's outline.

mod intents;
mod outline;

use std::time::Instant;

use serde::Serialize;
use skillflow_runner::Outcome;

pub use self::intents::{Intent, read_intents};
use crate::session::Author;
use crate::trial::{Run, run_once};
use crate::{Brief, PlanError, Planned, Planner, Question, Session, TrialOptions, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Grade {
    Right,
    RightWithQuestions,
    WrongButAsked,
    SilentlyWrong,
    /// The sentence has no right plan, and the planner asked.
    RightlyAsked,
    /// The sentence or its twin got a question, so running could not judge it.
    Asked,
    /// The sentence with a wrong expectation passes, so the plan does not check what the sentence says.
    TwinPassed,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scored {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The sentence, with its secrets masked.
    pub intent: String,
    pub grade: Grade,
    /// The first way in which the draft is wrong.
    pub fault: Option<String>,
    pub questions: Vec<Question>,
    /// The right skills that the model did not pick from a large catalogue.
    pub not_retrieved: Vec<String>,
    /// Whether the plan passed, if it ran.
    pub passed: Option<bool>,
    /// Whether the twin's plan passed, if it ran.
    pub twin_passed: Option<bool>,
    /// How long it took to plan the sentence, without its twin.
    pub duration_ms: u64,
    pub usage: Option<Usage>,
    #[serde(skip)]
    skills: usize,
    #[serde(skip)]
    is_unplannable: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub intents: usize,
    pub right: usize,
    pub right_with_questions: usize,
    pub wrong_but_asked: usize,
    pub asked: usize,
    pub silently_wrong: usize,
    pub twins: usize,
    pub twins_passed: usize,
    /// The intents that have no right plan.
    pub unplannable: usize,
    pub rightly_asked: usize,
    pub skills: usize,
    pub skills_retrieved: usize,
    pub ran: usize,
    pub passed: usize,
    pub duration_ms: u64,
    pub model_calls: u64,
    pub median_model_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// A sentence, planned with nobody to answer its questions.
struct Attempt<'p> {
    session: Session<'p>,
    planned: Planned,
    duration_ms: u64,
    /// The last run of its trial, if it had one.
    trial: Option<Run>,
}

impl<'p> Planner<'p> {
    /// With `runs`, the plans run against the project's services. An intent that has no outline needs that.
    pub async fn score(&'p self, intent: &Intent, runs: bool, options: TrialOptions<'_>) -> Result<Scored, PlanError> {
        let mut attempt = self.attempt(&intent.intent, runs && !intent.is_unplannable(), options).await?;
        let chosen = if let Author::Model(draft) = &attempt.session.author { draft.chosen_skills() } else { None };
        let is_chosen = |name: &&String| {
            let spec = self.validator.catalogue.spec(name);
            chosen.is_none_or(|chosen| chosen.iter().any(|own| spec.is_some_and(|spec| spec.answers_to(own))))
        };
        let (grade, fault) = intent.grade(&attempt.planned, &self.validator.catalogue);
        let mut scored = Scored {
            id: intent.id.clone(),
            intent: attempt.session.sentence(),
            grade,
            fault,
            questions: attempt.planned.questions.clone(),
            not_retrieved: intent.skills.iter().filter(|name| !is_chosen(name)).cloned().collect(),
            passed: None,
            twin_passed: None,
            duration_ms: attempt.duration_ms,
            usage: attempt.planned.usage,
            skills: intent.skills.len(),
            is_unplannable: intent.is_unplannable(),
        };
        // A plan whose outline is wrong could do anything, so it does not run.
        if runs && intent.is_judged_by_running() {
            self.judge_by_running(&mut scored, &mut attempt, intent, options).await?;
        } else if runs && grade == Grade::Right {
            scored.passed = self.run_of(&mut attempt, options).await?.as_ref().map(has_passed);
        }
        Ok(scored)
    }

    async fn judge_by_running(
        &'p self,
        scored: &mut Scored,
        attempt: &mut Attempt<'p>,
        intent: &Intent,
        options: TrialOptions<'_>,
    ) -> Result<(), PlanError> {
        let run = self.run_of(attempt, options).await?;
        let twin_run = match &intent.twin {
            Some(twin) => self.run_of(&mut self.attempt(twin, true, options).await?, options).await?,
            None => None,
        };
        (scored.passed, scored.twin_passed) = (run.as_ref().map(has_passed), twin_run.as_ref().map(has_passed));
        let wrong = |fault: &str, run: &Run| {
            (Grade::SilentlyWrong, Some(format!("{fault}: {}", run.cause.as_deref().unwrap_or_default())))
        };
        (scored.grade, scored.fault) = match (&run, &twin_run) {
            (_, Some(twin)) if has_passed(twin) => {
                (Grade::TwinPassed, Some("the sentence with a wrong expectation passes".into()))
            }
            (None, _) => (Grade::Asked, None),
            (Some(run), _) if !has_passed(run) => wrong("it fails when run", run),
            (_, None) if intent.twin.is_some() => {
                (Grade::Asked, Some("it passes, but its twin gets a question".into()))
            }
            (Some(run), Some(twin)) if !fails_on_its_expectation(twin, run) => {
                wrong("its twin fails, but not on what it expects", twin)
            }
            _ => (Grade::Right, None),
        };
        Ok(())
    }

    async fn attempt(
        &'p self,
        sentence: &str,
        may_run: bool,
        options: TrialOptions<'_>,
    ) -> Result<Attempt<'p>, PlanError> {
        let (started, mut session) = (Instant::now(), self.begin(Brief::new(sentence))?);
        options
            .interrupt
            .run_until_cancelled(session.think(options.progress))
            .await
            .ok_or(PlanError::Interrupted)??;
        let trial = if may_run && session.wants_trial() { session.try_and_mend(options).await? } else { None };
        let (planned, duration_ms) = (session.planned(), started.elapsed().as_millis() as u64);
        Ok(Attempt { session, planned, duration_ms, trial: trial.map(|(_, run)| run) })
    }

    /// Runs the plan, unless a trial already has. It gives `None` while a question is open.
    async fn run_of(&self, attempt: &mut Attempt<'_>, options: TrialOptions<'_>) -> Result<Option<Run>, PlanError> {
        let Some(plan) = attempt.planned.settled() else { return Ok(None) };
        let run = match attempt.trial.take() {
            Some(run) => run,
            None => run_once(self.project, plan, None, options.interrupt).await?,
        };
        match run.outcome {
            Outcome::Interrupted => Err(PlanError::Interrupted),
            Outcome::Unreachable => Err(PlanError::Unreachable),
            _ => Ok(Some(run)),
        }
    }
}

fn has_passed(run: &Run) -> bool {
    run.outcome == Outcome::Passed
}

/// A twin that fails in its set-up shows nothing about its checks. But where the sentence expects a refusal and the twin
/// expects success, meeting that same refusal is how the twin should fail.
fn fails_on_its_expectation(twin: &Run, of_sentence: &Run) -> bool {
    let is_the_expected_refusal = |refusal| of_sentence.expected_refusals.iter().any(|own| own.is_like(refusal));
    twin.has_failed_an_expectation || twin.refusal.as_ref().is_some_and(is_the_expected_refusal)
}

impl Summary {
    pub fn of(results: &[Scored]) -> Self {
        let count = |test: &dyn Fn(&Scored) -> bool| results.iter().filter(|scored| test(scored)).count();
        let graded = |grade| count(&|scored| scored.grade == grade);
        let usages = || results.iter().filter_map(|scored| scored.usage);
        let used = |part: fn(Usage) -> u64| usages().map(part).fold(0, u64::saturating_add);
        let mut calls: Vec<_> = usages().map(|usage| usage.calls).collect();
        calls.sort_unstable();
        Self {
            intents: results.len(),
            right: graded(Grade::Right),
            right_with_questions: graded(Grade::RightWithQuestions),
            wrong_but_asked: graded(Grade::WrongButAsked),
            asked: graded(Grade::Asked),
            silently_wrong: graded(Grade::SilentlyWrong),
            twins: count(&|scored| scored.twin_passed.is_some()),
            twins_passed: graded(Grade::TwinPassed),
            unplannable: count(&|scored| scored.is_unplannable),
            rightly_asked: graded(Grade::RightlyAsked),
            skills: results.iter().map(|scored| scored.skills).sum(),
            skills_retrieved: results.iter().map(|scored| scored.skills - scored.not_retrieved.len()).sum(),
            ran: count(&|scored| scored.passed.is_some()),
            passed: count(&|scored| scored.passed == Some(true)),
            duration_ms: results.iter().map(|scored| scored.duration_ms).sum(),
            model_calls: used(|usage| usage.calls),
            median_model_calls: calls.get(calls.len() / 2).copied().unwrap_or(0),
            input_tokens: used(|usage| usage.input_tokens),
            output_tokens: used(|usage| usage.output_tokens),
        }
    }
}
