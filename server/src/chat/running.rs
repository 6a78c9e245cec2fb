//! A run: started by one swap, stored event by event, and ended by another.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_generate::strength::{Passed, measure};
use skillflow_registry::Masker;
use skillflow_runner::{CaseId, Event, Recorder, RunOptions, Runner, Tape};
use skillflow_validator::ValidPlan;
use tokio::sync::mpsc;

use super::versions::{cases, graph};
use super::work::Claim;
use super::{Chat, Desk, Turn};
use crate::conversation::{Conversation, Said, State, new_id, now};
use crate::error::{Code, Result};
use crate::limits;
use crate::store::{NewResult, NewRun, RunChange};
use crate::vault::{Secrets, masked};

/// The cases of one matrix that run at once.
pub(super) const JOBS: usize = 4;
const EVENTS_AT_ONCE: usize = 100;
/// The most passing cases of one run that are kept for healing to learn from.
const PASSES_KEPT: usize = 20;

/// All that a run needs, once it has been stored as started.
pub(super) struct Job {
    pub id: String,
    pub runner: Runner,
    pub cases: Vec<ValidPlan>,
    pub options: RunOptions,
    /// Knows the secrets that were typed in the conversation, if there are any.
    pub typed_secrets: Option<Masker>,
    pub claim: Claim,
}

impl Chat {
    /// Returns as soon as the run is stored as started.
    pub(crate) async fn run(&self, turn: Turn, environment: Option<String>) -> Result<Conversation> {
        let mut desk = self.desk(turn).await?;
        let environment = self.0.projects.environment_name(environment);
        desk.project = self.0.projects.environment(&environment).await?;
        let prepare = |desk: &mut Desk| {
            let (runner, cases) = desk.runnable()?;
            Ok((desk.new_run(environment, &cases)?, runner, cases))
        };
        let (Desk { mut conversation, secrets, .. }, (run, runner, cases)) = desk.work(prepare).await?;
        let chat = self.clone();
        self.surely(async move {
            let (claim, id) = (chat.claim_run(&conversation.id, &cases)?, new_id());
            (conversation.is_running, conversation.is_used, conversation.run) = (true, true, Some(id.clone()));
            let started = chat.commit(conversation, Some(RunChange::Start(&run))).await?;
            let (mut masker, options) = (Masker::default(), RunOptions { jobs: JOBS, ..RunOptions::default() });
            let typed_secrets = secrets.teach(&mut masker).then_some(masker);
            let conversation = Conversation { is_running: false, ..started.clone() };
            chat.0.tasks.clone().spawn(async move {
                let ((sender, tapes), masker) = (std::sync::mpsc::channel(), typed_secrets.clone());
                let runner = runner.sending_tapes(sender);
                let last = chat
                    .carry_out(Job { id: id.clone(), runner, cases: cases.clone(), options, typed_secrets, claim })
                    .await;
                let measuring =
                    tokio::task::spawn_blocking(move || strength(cases, tapes.try_iter().collect(), masker));
                // It is only advice, so a run is not held up by a failure to measure or to store it.
                if let Ok(Some(strength)) = measuring.await {
                    let _ = chat.store().set_strength(&id, &strength).await;
                }
                chat.finish(conversation, Some(last.as_deref().map_or(RunChange::Cut, RunChange::End))).await;
            });
            Ok(started)
        })
        .await
    }

    /// Runs the cases, and stores their events as they come. Gives the last events, which are stored with the run's end, or
    /// `None` if the runner stopped without them.
    pub(super) async fn carry_out(&self, job: Job) -> Option<Vec<Value>> {
        let Job { id, runner, cases, options, typed_secrets, claim } = job;
        let ((sender, mut events), cancelled) = (mpsc::unbounded_channel(), claim.cancelled.clone());
        let project = self.project();
        let mut renamed = project.renamed_secrets();
        tokio::spawn(async move {
            let emit = move |mut event| {
                renamed.hide_in(&mut event);
                drop(sender.send(event));
            };
            runner.run(cases.into_iter(), None, options, &cancelled, emit).await
        });
        let (mut batch, mut unstored, mut has_finished) = (Vec::new(), Vec::new(), false);
        let (mut recorder, mut passed) = (Recorder::default(), Vec::new());
        while !has_finished && events.recv_many(&mut batch, EVENTS_AT_ONCE).await > 0 {
            has_finished = matches!(batch.last(), Some(Event::RunFinished(_)));
            unstored.extend(batch.iter().map(|event| shown(event, typed_secrets.as_ref())));
            let ended = batch.drain(..).filter_map(|event| recorder.add(event));
            passed.extend(ended.filter(|case| case.passed()).filter_map(|case| Some(case.last_attempt()?.1)));
            passed.truncate(PASSES_KEPT);
            // What cannot be stored now is tried again with the next events, as the run must go on to its clean-up.
            if !has_finished && self.store().append(&id, &unstored).await.is_ok() {
                unstored.clear();
                self.0.signals.send(&id);
            }
        }
        drop(claim);
        let _ = tokio::task::spawn_blocking(move || project.remember_passes(&passed)).await;
        has_finished.then_some(unstored)
    }
}

impl Desk {
    fn new_run(&self, environment: Option<String>, cases: &[ValidPlan]) -> Result<NewRun> {
        let (conversation, (version, plan)) = (&self.conversation, self.conversation.plan()?);
        let file = if conversation.is_saved { conversation.file.clone() } else { None };
        let outline = version.outline();
        let digest = digest(plan, &environment, &self.secrets);
        let result = NewResult {
            name: outline.name.or(outline.intent).map_or_else(|| conversation.title(), |name| masked(&name)),
            version: file.as_ref().and_then(|file| self.project.saved_version(file)).unwrap_or(digest.clone()),
            plan: file.clone().unwrap_or(digest),
            cases: cases.len(),
            file: file.clone(),
        };
        let (title, by) = (file.unwrap_or_else(|| conversation.title()), self.by.name.clone());
        Ok(NewRun { title, environment, by, started_at: now(), graph: graph(cases), plans: vec![result] })
    }

    pub(super) fn runnable(&self) -> Result<(Runner, Vec<ValidPlan>)> {
        let (conversation, (version, plan)) = (&self.conversation, self.conversation.plan()?);
        if conversation.state() != State::Ready {
            return Err(Code::WrongState.because("questions are open; answer them first"));
        }
        if conversation.is_saved && conversation.has_file_changed(&self.project) {
            return Err(Code::WrongState.because("the plan's file has changed; open it again, or save this plan first"));
        }
        // What an agent answered or wrote may run for it, as with `--yes`. What was saved as pending waits for a person.
        let first = conversation.entries.first().filter(|first| matches!(first.said, Said::Opened { .. }));
        let was_pending = first.and_then(|first| first.version.as_ref()).is_some_and(|opened| opened.is_pending());
        if version.is_pending() && (self.by.is_person || was_pending) {
            return Err(Code::WrongState.because("the plan awaits review; a person must approve it first"));
        }
        let mut plan = self.secrets.reveal_all(plan)?;
        plan["review"] = Value::Null;
        let cases = cases(&self.project, conversation.place(), &plan.to_string())?;
        if cases.len() > limits::CASES {
            let limit = limits::CASES;
            return Err(Code::TooLarge.because(format!(
                "a conversation runs up to {limit} cases; save the plan, and run it from Saved plans"
            )));
        }
        Ok((self.project.suite_of(cases.clone()).runner()?, cases))
    }
}

/// What the plan's checks would have missed, if every case has passed and so has a tape.
fn strength(cases: Vec<ValidPlan>, mut tapes: Vec<Tape>, typed_secrets: Option<Masker>) -> Option<Value> {
    if tapes.len() != cases.len() {
        return None;
    }
    let file = CaseId::of(cases.first()?, 0).file;
    tapes.sort_by_key(|tape| tape.run.number);
    let passed: Vec<_> = cases.into_iter().zip(tapes).map(|(plan, tape)| Passed { plan, tape }).collect();
    let mut strength = json!(measure(&passed)?);
    typed_secrets.iter().for_each(|masker| masker.mask(&mut strength["missed"]));
    strength["file"] = json!(file);
    Some(strength)
}

/// Stored runs are compared by it, so it is of the plan as it is written.
fn digest(plan: &Value, environment: &Option<String>, secrets: &Secrets) -> String {
    let parts = ["vars", "matrix", "plan", "asserts", "finally"].map(|key| &plan[key]);
    hex::encode(Sha256::digest(secrets.fingerprinted(&json!([parts, environment]).to_string())))
}

/// An event as it is stored, with a curl line for each request.
pub(super) fn shown(event: &Event, typed_secrets: Option<&Masker>) -> Value {
    let mut shown = json!(event);
    if let Event::StepFinished(step) = event {
        shown["curls"] = step.exchanges.iter().map(|exchange| skillflow_report::curl(exchange)).collect();
    }
    let is_a_name = |key: &str| ["event", "step", "reads", "skill", "outcome", "op"].contains(&key);
    for (_, member) in shown.as_object_mut().into_iter().flatten().filter(|(key, _)| !is_a_name(key)) {
        typed_secrets.iter().for_each(|masker| masker.mask(member));
    }
    shown
}
