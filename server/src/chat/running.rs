//! A run: started by one swap, stored event by event, and ended by another.

use std::sync::Arc;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillflow_project::{Options, Project};
use skillflow_registry::Masker;
use skillflow_runner::{Event, Recorder, RunOptions, Runner};
use skillflow_validator::ValidPlan;
use tokio::sync::mpsc;

use super::versions::{cases, graph};
use super::work::{Claim, Work};
use super::{Chat, Desk, Turn};
use crate::conversation::{Conversation, Said, State, new_id};
use crate::limits;
use crate::refusal::{Code, Result};
use crate::store::{NewRun, RunChange};
use crate::vault::Secrets;

/// The cases of one matrix that run at once.
pub(super) const JOBS: usize = 4;
const EVENTS_AT_ONCE: usize = 100;
/// Of one run, for healing to learn from.
const PASSES_KEPT: usize = 20;

impl Chat {
    /// Returns as soon as the run is stored as started.
    pub(crate) async fn run(&self, turn: Turn, environment: Option<String>) -> Result<Conversation> {
        let mut desk = self.desk(turn).await?;
        let environment = environment.or(self.0.options.env.clone());
        desk.project = self.environment(&environment).await?;
        let (Desk { mut conversation, by, secrets, .. }, (runner, cases)) = desk.work(|desk| desk.runnable()).await?;
        let chat = self.clone();
        self.surely(async move {
            let locks = cases.iter().flat_map(|case| case.locks.iter().cloned()).collect();
            let claim = chat.0.claims.take(&conversation.id, Work::Run { locks })?;
            let digest = digest(conversation.plan()?.1, &environment, &secrets);
            let run = NewRun { digest, environment, by: by.name, cases: cases.len(), graph: graph(&cases) };
            (conversation.is_running, conversation.is_used, conversation.run) = (true, true, Some(new_id()));
            let started = chat.commit(conversation, Some(RunChange::Start(run))).await?;
            let conversation = started.clone();
            chat.0.tasks.clone().spawn(async move { chat.carry_out(conversation, runner, cases, claim).await });
            Ok(started)
        })
        .await
    }

    /// Opened on first use, as another environment's variables may not be set.
    pub(super) async fn environment(&self, name: &Option<String>) -> Result<Arc<Project>> {
        let Some(name) = name.as_ref().filter(|_| *name != self.0.options.env) else {
            return Ok(Arc::clone(&self.0.project));
        };
        let mut opened = self.0.other_environments.lock().await;
        if !opened.contains_key(name) {
            let options = Options { env: Some(name.clone()), ..self.0.options.clone() };
            opened.insert(name.clone(), Arc::new(Project::open(options).await?));
        }
        Ok(Arc::clone(&opened[name]))
    }

    async fn carry_out(&self, mut conversation: Conversation, runner: Runner, cases: Vec<ValidPlan>, claim: Claim) {
        let (id, mut masker) = (conversation.run.clone().unwrap_or_default(), Masker::default());
        let has_secrets = self.0.vault.of(&conversation.id).teach(&mut masker);
        let ((sender, mut events), cancelled) = (mpsc::unbounded_channel(), claim.cancelled.clone());
        let mut renamed = self.0.project.renamed_secrets();
        tokio::spawn(async move {
            let options = RunOptions { jobs: JOBS, ..RunOptions::default() };
            let emit = move |mut event| {
                renamed.hide_in(&mut event);
                drop(sender.send(event));
            };
            runner.run(cases.into_iter(), None, options, &cancelled, emit).await
        });
        let (mut batch, mut unstored, mut report) = (Vec::new(), Vec::new(), None);
        let (mut recorder, mut passed) = (Recorder::default(), Vec::new());
        while report.is_none() && events.recv_many(&mut batch, EVENTS_AT_ONCE).await > 0 {
            if let Some(Event::RunFinished(last)) = batch.last() {
                report = Some(last.clone());
            }
            unstored.extend(batch.iter().map(|event| shown(event, has_secrets.then_some(&masker))));
            let ended = batch.drain(..).filter_map(|event| recorder.add(event));
            passed.extend(ended.filter(|case| case.passed()).filter_map(|case| Some(case.last_attempt()?.1)));
            passed.truncate(PASSES_KEPT);
            // What cannot be stored now is tried again with the next events, as the run must go on to its clean-up.
            if report.is_none() && self.store().append(&id, &unstored).await.is_ok() {
                unstored.clear();
                self.0.signals.send(&id);
            }
        }
        drop(claim);
        let project = Arc::clone(&self.0.project);
        let _ = tokio::task::spawn_blocking(move || project.remember_passes(&passed)).await;
        conversation.is_running = false;
        let end = report.as_ref().map_or(RunChange::Cut, |report| RunChange::End(report, &unstored));
        self.finish(conversation, Some(end)).await;
    }
}

impl Desk {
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
            return Err(Code::TooLarge
                .because(format!("the chat runs up to {limit} cases; save the plan, and use `skillflow run`")));
        }
        Ok((self.project.suite_of(cases.clone()).runner()?, cases))
    }
}

/// Stored runs are compared by it, so it is of the plan as it is written.
fn digest(plan: &Value, environment: &Option<String>, secrets: &Secrets) -> String {
    let parts = ["vars", "matrix", "plan", "asserts", "finally"].map(|key| &plan[key]);
    hex::encode(Sha256::digest(secrets.fingerprinted(&json!([parts, environment]).to_string())))
}

/// With a curl line for each request.
fn shown(event: &Event, typed_secrets: Option<&Masker>) -> Value {
    let mut shown = json!(event);
    if let Event::StepFinished(step) = event {
        shown["curls"] = step.exchanges.iter().map(|exchange| skillflow_report::curl(exchange)).collect();
    }
    let is_a_name = |key: &str| ["event", "step", "skill", "outcome", "op"].contains(&key);
    for (_, member) in shown.as_object_mut().into_iter().flatten().filter(|(key, _)| !is_a_name(key)) {
        typed_secrets.iter().for_each(|masker| masker.mask(member));
    }
    shown
}
