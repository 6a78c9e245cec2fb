//! What can be done in a conversation. Every change is one compare-and-swap on its revision, and a model is called or
//! a run started only by whoever made the swap.

mod browsing;
mod choices;
mod editing;
mod healing;
mod history;
mod planning;
mod projects;
mod reviews;
mod running;
mod saving;
mod sheets;
mod skills;
mod start;
mod suites;
mod versions;
mod work;
mod written;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use skillflow_planner::Stage;
use skillflow_project::{Options, Project};
use skillflow_validator::ValidPlan;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::projects::{Opened, Projects};
pub(crate) use self::reviews::Decision;
pub(crate) use self::sheets::Upload;
pub(crate) use self::start::Start;
pub(crate) use self::work::Watch;
use self::work::{Claim, Claims, Signals, Work};
use crate::conversation::{Actor, Conversation, Entry, Said, Version};
use crate::error::{ChatError, Code, Result};
use crate::limits;
use crate::store::{RunChange, Store, stale};
use crate::vault::{Secrets, Vault};

const TIDY_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Chat(Arc<Shared>);

struct Shared {
    projects: Projects,
    store: Store,
    vault: Vault,
    claims: Claims,
    signals: Signals,
    proposals: healing::Proposals,
    imports: sheets::Imports,
    tasks: TaskTracker,
    stopping: CancellationToken,
    warn: fn(&str),
}

/// A change that somebody asks for.
pub(crate) struct Turn {
    pub id: String,
    pub revision: u32,
    pub by: Actor,
}

/// What making a plan's next version looks at.
struct Desk {
    opened: Arc<Opened>,
    /// In the environment that plans, unless the work is a run in another.
    project: Arc<Project>,
    secrets: Secrets,
    conversation: Conversation,
    by: Actor,
}

impl Chat {
    /// `warn` is told of failures that no request waits for.
    pub async fn open(project: Project, options: Options, warn: fn(&str)) -> Result<Self, ChatError> {
        let projects = Projects::new(project, options, warn)?;
        let (store, stopping) =
            (Store::open(&projects.latest().project.chat_folder()?).await?, CancellationToken::new());
        let claims = Claims::new(stopping.clone());
        let (vault, signals, proposals, imports, tasks) = Default::default();
        let chat = Self(Arc::new(Shared {
            projects,
            store,
            vault,
            claims,
            signals,
            proposals,
            imports,
            tasks,
            stopping,
            warn,
        }));
        chat.tidy().await?;
        let tidier = chat.clone();
        tokio::spawn(async move {
            while tidier.pause().await {
                tidier.tidy().await.unwrap_or_else(|refusal| warn(&refusal.message));
            }
        });
        Ok(chat)
    }

    /// Cancels all work, and waits for its clean-up.
    pub(crate) async fn stop(&self) {
        self.0.stopping.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }

    pub(crate) fn store(&self) -> &Store {
        &self.0.store
    }

    pub(crate) fn project(&self) -> Arc<Project> {
        Arc::clone(&self.0.projects.latest().project)
    }

    /// Takes in any change to the configuration. Gives the reason if it cannot be used as it now is.
    pub(crate) async fn refresh(&self) -> Option<String> {
        self.0.projects.refresh().await
    }

    /// Reads the project's files, off the runtime's workers.
    async fn look<T: Send + 'static>(&self, look: impl FnOnce(&Opened) -> Result<T> + Send + 'static) -> Result<T> {
        self.refresh().await;
        let opened = self.0.projects.latest();
        tokio::task::spawn_blocking(move || look(&opened)).await?
    }

    /// Takes one of the places for a run.
    fn claim_run(&self, id: &str, cases: &[ValidPlan]) -> Result<Claim> {
        let locks = cases.iter().flat_map(|case| case.locks.iter().cloned()).collect();
        self.0.claims.take(id, Work::Run { locks, most: self.project().chat_settings().max_runs.get().into() })
    }

    pub(crate) fn view(&self, conversation: &Conversation) -> Value {
        let project = self.project();
        let mut view = conversation.view(&self.0.vault.of(&conversation.id), &project);
        choices::describe(&mut view, conversation, &project.validator().catalogue);
        view["stage"] = json!(self.stage(conversation));
        view
    }

    /// What the planner is waiting for. It is not stored, so another process that shares the database does not know it.
    pub(crate) fn stage(&self, conversation: &Conversation) -> Option<Stage> {
        if conversation.is_busy() { self.0.claims.stage(&conversation.id) } else { None }
    }

    /// Wakes when the conversation or the run of this id may have changed.
    pub(crate) fn watch(&self, id: &str) -> Watch {
        self.0.signals.watch(id)
    }

    /// The conversation, once it is neither planning nor running.
    pub(crate) async fn at_rest(&self, id: &str) -> Result<Conversation> {
        let mut watch = self.watch(id);
        loop {
            match self.store().conversation(id).await? {
                conversation if conversation.is_busy() => watch.changed().await,
                conversation => return Ok(conversation),
            }
        }
    }

    /// Stops its reading or its run. A run cleans up first.
    pub(crate) async fn cancel(&self, id: &str) -> Result<Conversation> {
        let (is_here, conversation) = (self.0.claims.cancel(id), self.store().conversation(id).await?);
        if conversation.is_busy() && !is_here && !self.store().is_own(id).await? {
            return Err(Code::WrongState.because("another skillflow process is at work on it; stop that one"));
        }
        Ok(conversation)
    }

    pub(crate) async fn delete(&self, turn: Turn) -> Result<()> {
        let conversation = self.desk(turn).await?.conversation;
        self.store().delete(&conversation).await?;
        self.0.vault.forget(&conversation.id);
        self.0.signals.send(&conversation.id);
        Ok(())
    }

    /// Ends what dead processes left under way, and forgets what is too old. A cut run is never taken up again.
    async fn tidy(&self) -> Result<()> {
        for mut conversation in self.store().orphans().await? {
            let was_running = std::mem::take(&mut conversation.is_running);
            if !was_running && let Some(entry) = conversation.entries.last_mut() {
                entry.error = Some("skillflow stopped while it read this; send it again".into());
            }
            match self.commit(conversation, was_running.then_some(RunChange::Cut)).await {
                Err(refusal) if refusal.code != Code::Stale => return Err(refusal),
                _ => {}
            }
        }
        for run in self.store().orphaned_runs().await? {
            self.store().change_run(&run, RunChange::Cut).await?;
        }
        self.take_in_runs().await?;
        let expired = self.store().expire(self.project().chat_settings().keep_days.get()).await?;
        expired.iter().for_each(|id| self.0.vault.forget(id));
        Ok(())
    }

    /// Stores the end of a reading or a run. Nobody else would, so a failure such as a full disk is waited out.
    async fn finish(&self, conversation: Conversation, run: Option<RunChange<'_>>) {
        while let Err(refusal) = self.commit(conversation.clone(), run).await {
            (self.0.warn)(&refusal.message);
            if refusal.code == Code::Stale || !self.pause().await {
                break;
            }
        }
    }

    /// False once it is stopping.
    async fn pause(&self) -> bool {
        self.0.stopping.run_until_cancelled(tokio::time::sleep(TIDY_EVERY)).await.is_some()
    }

    async fn commit(&self, conversation: Conversation, run: Option<RunChange<'_>>) -> Result<Conversation> {
        let conversation = self.store().swap(conversation, run).await?;
        std::iter::once(&conversation.id).chain(&conversation.run).for_each(|id| self.0.signals.send(id));
        Ok(conversation)
    }

    fn desk_for(&self, conversation: Conversation, by: Actor) -> Desk {
        let (opened, secrets) = (self.0.projects.latest(), self.0.vault.of(&conversation.id));
        Desk { project: Arc::clone(&opened.project), opened, secrets, conversation, by }
    }

    /// Refuses a turn that comes too late, or while the conversation is at work.
    async fn desk(&self, Turn { id, revision, by }: Turn) -> Result<Desk> {
        self.refresh().await;
        match self.store().conversation(&id).await? {
            conversation if conversation.revision != revision => Err(stale()),
            conversation if conversation.is_busy() => {
                Err(Code::WrongState.because("the conversation is at work; wait for it, or cancel it"))
            }
            conversation => Ok(self.desk_for(conversation, by)),
        }
    }

    /// Makes a change that is done when it returns.
    async fn change(
        &self,
        turn: Turn,
        work: impl FnOnce(&mut Desk) -> Result<()> + Send + 'static,
    ) -> Result<Conversation> {
        let (desk, ()) = self.desk(turn).await?.work(work).await?;
        self.commit(desk.conversation, None).await
    }

    /// Goes on when the caller hangs up, so that no swap is left without the work that it announces.
    async fn surely<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        self.0.tasks.spawn(work).await?
    }
}

impl Desk {
    /// Off the runtime's workers: planning and validating may take seconds.
    async fn work<T: Send + 'static>(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<T> + Send + 'static,
    ) -> Result<(Self, T)> {
        tokio::task::spawn_blocking(move || work(&mut self).map(|result| (self, result))).await?
    }

    fn add(&mut self, said: Said, version: Option<Version>) -> Result<()> {
        let entries = &self.conversation.entries;
        if entries.len() >= limits::ENTRIES || json!(entries).to_string().len() > limits::CONVERSATION_BYTES {
            let (entries, mebibytes) = (limits::ENTRIES, limits::CONVERSATION_BYTES >> 20);
            return Err(Code::TooLarge.because(format!(
                "a conversation holds {entries} entries or {mebibytes} MiB; save its plan and open that"
            )));
        }
        let has_changed = version.is_some();
        self.conversation.entries.push(Entry::new(said, self.by.clone(), version));
        if has_changed {
            self.conversation.unsettle();
        }
        Ok(())
    }
}
