//! Healing of a conversation's failed run: a proposal first, and then its files as they were shown.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};
use skillflow_healer::{HealError, Healer, Healing};
use skillflow_runner::{CaseRecord, Recorder, Recording};
use tokio::sync::Mutex;

use super::running::JOBS;
use super::{Chat, Turn};
use crate::conversation::new_id;
use crate::error::{ChatError, Code, Result};
use crate::limits;

/// The latest ones, by their ids.
pub(super) type Proposals = Mutex<VecDeque<(String, Arc<Healing>)>>;

impl Chat {
    /// Heals the conversation's last run, in the environment that the run used.
    pub(crate) async fn heal(&self, turn: Turn, changelog: String, answers: HashMap<String, String>) -> Result<Value> {
        let mut desk = self.desk(turn).await?;
        let unfailed = || Code::WrongState.because("this plan's last run did not fail; run it first");
        let id = desk.conversation.run.clone().ok_or_else(unfailed)?;
        let run = Some(self.store().run(&id).await?).filter(|run| run["outcome"] != "passed").ok_or_else(unfailed)?;
        desk.project = self.0.projects.environment(&run["env"].as_str().map(str::to_owned)).await?;
        let (desk, (runner, cases)) = desk.work(|desk| desk.runnable()).await?;
        let (mut recordings, chat) = (self.recordings(&id).await?, self.clone());
        self.surely(async move {
            let claim = chat.claim_run(&desk.conversation.id, &cases)?;
            let healer = Healer { project: &desk.project, changelog, answers, jobs: JOBS, interrupt: &claim.cancelled };
            let cases = cases.into_iter().enumerate().map(|(number, case)| (case, recordings.remove(&number)));
            let healing = healer.heal_cases(runner, cases.collect()).await?;

            let (mut shown, mut masker) = (json!(healing), desk.project.validator().variables.masker());
            desk.secrets.teach(&mut masker);
            masker.mask(&mut shown);
            let (proposal, mut proposals) = (new_id(), chat.0.proposals.lock().await);
            shown["proposal"] = json!((!healing.files.is_empty()).then_some(&proposal));
            proposals.truncate(limits::PROPOSALS - 1);
            proposals.push_front((proposal, Arc::new(healing)));
            Ok(shown)
        })
        .await
    }

    pub(crate) async fn apply(&self, proposal: &str, commit: bool) -> Result<Value> {
        // Held to the end, so that two are never written at once.
        let mut proposals = self.0.proposals.lock().await;
        let at = proposals.iter().position(|(id, healing)| id == proposal && !healing.files.is_empty());
        let at = at.ok_or_else(|| Code::NotFound.because("that fix is applied already, or forgotten; heal again"))?;
        let (healing, folder) = (Arc::clone(&proposals[at].1), self.project().folder());
        let write = move || if commit { healing.commit(&folder).map(Some) } else { healing.apply().map(|()| None) };
        let branch = tokio::task::spawn_blocking(write).await??;
        proposals.remove(at);
        Ok(json!({"branch": branch}))
    }

    async fn recordings(&self, run: &str) -> Result<HashMap<usize, Recording>> {
        let (mut recorder, mut ended) = (Recorder::default(), HashMap::new());
        self.store().replay(run, |event| ended.extend(recorder.add(event).and_then(CaseRecord::last_attempt))).await?;
        Ok(ended)
    }
}

impl From<HealError> for ChatError {
    fn from(error: HealError) -> Self {
        match error {
            HealError::Project(error) => error.into(),
            HealError::Model(error) => Code::BadRequest.because(error),
            HealError::Interrupted => Code::WrongState.because("it was cancelled"),
        }
    }
}
