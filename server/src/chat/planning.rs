//! Sentences, follow-ups and answers.

use std::sync::Arc;

use serde_json::{Value, json};
use skillflow_plan::Plan;
use skillflow_planner::{
    Brief, PlanError, Planned, Planner, Progress, STAND_IN, Session, Trial, TrialOptions, Verdict,
};
use tokio_util::sync::CancellationToken;

use super::start::Start;
use super::work::Work;
use super::written::conversation_id;
use super::{Chat, Desk, Turn, choices};
use crate::conversation::{Actor, Conversation, Entry, Said, Version, checked_id, new_id};
use crate::error::{Code, Result};
use crate::vault::{Vault, masked};

impl Chat {
    /// A caller that chooses the id may send this again, and gets the conversation that it began.
    pub(crate) async fn start(&self, id: Option<String>, start: Start, by: Actor) -> Result<Conversation> {
        self.refresh().await;
        let case = if by.is_person { self.case_for(&start).await? } else { None };
        // Only a request that names the case gives up its own id, because a caller that chose an id will ask for it by that.
        let id = match (id, &case) {
            (Some(id), _) if !matches!(start, Start::Case(_)) => checked_id(Some(id))?,
            (_, Some(case)) => conversation_id(&case.0),
            _ => new_id(),
        };
        let mut watch = self.watch(&id);
        loop {
            if let Some(begun) = self.store().find(&id).await? {
                let is_this_case =
                    case.as_ref().zip(begun.case.as_ref()).is_some_and(|((wanted, _), own)| wanted.id == own.id);
                return if is_this_case { Ok(begun) } else { self.repeated(begun, start, by).await };
            }
            let desk = self.desk_for(Conversation { id: id.clone(), ..Conversation::default() }, by.clone());
            let begun = match (&start, case.clone()) {
                (_, Some((case, text))) => self.read(desk, move |desk| desk.take_up(case, text)).await,
                (Start::Sentence(text) | Start::Case(text), _) => {
                    let text = text.clone();
                    self.read(desk, move |desk| desk.take_down(&text)).await
                }
                (Start::File(name), _) => self.begin(desk, name.clone(), Desk::open).await,
                (Start::Repair(name), _) => self.begin(desk, name.clone(), Desk::open_to_repair).await,
                (Start::Json(text), _) => self.begin(desk, text.clone(), |desk, text| desk.replace(text, false)).await,
            };
            match begun {
                Err(refusal) if refusal.code == Code::Stale => watch.changed().await,
                other => return other,
            }
        }
    }

    /// A caller that sent other words under a taken id must not get an earlier plan for its own.
    async fn repeated(&self, begun: Conversation, start: Start, by: Actor) -> Result<Conversation> {
        let own = self.0.vault.of(&begun.id);
        let scratch = Desk { secrets: Vault::default().of(""), ..self.desk_for(Conversation::default(), by) };
        let begin = move |desk: &mut Desk| match start {
            Start::Sentence(text) | Start::Case(text) => desk.take_down(&text),
            Start::File(file) | Start::Repair(file) => desk.add(Said::Opened { file }, None),
            Start::Json(text) => desk.replace(&text, false),
        };
        let (scratch, ()) = scratch.work(begin).await?;
        let [earlier, wanted] = [&begun, &scratch.conversation].map(beginning);
        // Typed secrets can be compared only until a restart.
        let is_same = match own.forgotten(&earlier).is_empty() {
            true => own.reveal(&earlier) == scratch.secrets.reveal(&wanted),
            false => masked(&earlier) == masked(&wanted),
        };
        match is_same {
            true => Ok(begun),
            false => Err(Code::Exists.because("a conversation that began otherwise has this `id`; choose another")),
        }
    }

    async fn begin(&self, desk: Desk, text: String, work: fn(&mut Desk, &str) -> Result<()>) -> Result<Conversation> {
        self.commit(desk.work(move |desk| work(desk, &text)).await?.0.conversation, None).await
    }

    /// Changes the last whole plan; where there was none, it is read as a new sentence.
    pub(crate) async fn say(&self, turn: Turn, text: String) -> Result<Conversation> {
        self.read(self.desk(turn).await?, move |desk| desk.take_down(&text)).await
    }

    pub(crate) async fn answer(&self, turn: Turn, question: Option<String>, text: String) -> Result<Conversation> {
        self.read(self.desk(turn).await?, move |desk| desk.answer(question.as_deref(), &text)).await
    }

    /// Returns as soon as the entry that `add` makes is stored. If it has no plan yet, it is planned in the background.
    async fn read(
        &self,
        desk: Desk,
        add: impl FnOnce(&mut Desk) -> Result<()> + Send + 'static,
    ) -> Result<Conversation> {
        self.0.projects.current().await?;
        let chat = self.clone();
        self.surely(async move {
            let claim = chat.0.claims.take(&desk.conversation.id, Work::Reading(None))?;
            let (desk, ()) = desk.work(add).await?;
            let stored = chat.commit(desk.conversation, None).await?;
            if !stored.is_busy() {
                return Ok(stored);
            }
            let (desk, mut conversation) = (chat.desk_for(stored.clone(), desk.by), stored.clone());
            chat.0.tasks.clone().spawn(async move {
                let (cancelled, shared, id) = (claim.cancelled.clone(), Arc::clone(&chat.0), conversation.id.clone());
                let progress = move |stage| {
                    shared.claims.set_stage(&id, stage);
                    shared.signals.send(&id);
                };
                match desk.work(move |desk| desk.read(&cancelled, &progress)).await {
                    Ok((desk, ())) => conversation = desk.conversation,
                    Err(refusal) => conversation
                        .entries
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.error = Some(refusal.message.clone())),
                }
                drop(claim);
                chat.finish(conversation, None).await;
            });
            Ok(stored)
        })
        .await
    }
}

/// What the conversation began with, as JSON text.
fn beginning(conversation: &Conversation) -> String {
    let said = conversation.entries.first().map(|first| match &first.said {
        Said::Sentence { text, .. } | Said::Opened { file: text } => json!(text),
        _ => json!(first.version.as_ref().map(|version| &version.plan)),
    });
    json!(said).to_string()
}

/// What a follow-up changes. One that is still asked about is passed over.
fn last_whole_plan(entries: &[Entry]) -> Option<&Value> {
    entries.iter().rev().filter_map(|entry| entry.version.as_ref()).find(|version| version.is_whole())?.plan.as_ref()
}

impl Desk {
    fn conceal(&self, planner: &Planner, text: &str, is_secret: bool) -> Result<String> {
        Ok(planner.conceal(text, is_secret, |secret| self.secrets.stand_in(secret.into()))?)
    }

    fn take_down(&mut self, text: &str) -> Result<()> {
        let text = self.conceal(&Planner::of(&self.project)?, text, false)?;
        match last_whole_plan(&self.conversation.entries) {
            Some(plan) => {
                self.refuse_waiver(plan)?;
                self.add(Said::FollowUp { text }, None)
            }
            None => self.add(Said::Sentence { text }, None),
        }
    }

    /// Plans the last entry. This is the only place that may call a model.
    fn read(&mut self, cancelled: &CancellationToken, progress: Progress) -> Result<()> {
        let (project, last) = (self.project.clone(), self.conversation.entries.len() - 1);
        let at = self.latest_reading();
        if self.is_on_its_case() {
            let draft = self.draft_case(cancelled, progress)?;
            self.conversation.entries[last].version =
                Some(self.next_version(draft.planned, Some(draft.memory), last, at)?);
            self.conversation.unsettle();
            return Ok(());
        }
        let planner = Planner::of(&project)?;
        let mut session = if at == last { planner.begin(self.brief(at)?)? } else { self.session(&planner, at)? };
        let trial = tokio::runtime::Handle::current().block_on(async {
            cancelled.run_until_cancelled(session.think(progress)).await.ok_or(PlanError::Interrupted)??;
            self.try_out(&mut session, at, TrialOptions { interrupt: cancelled, progress }).await
        });
        let trial = trial.map_err(|error| match error {
            PlanError::Interrupted => Code::WrongState.because("it was cancelled"),
            other => other.into(),
        })?;
        let mut version = self.next_version(session.planned(), session.memory(), last, at)?;
        version.remarks.extend(trial.iter().flat_map(skillflow_report::trial_remarks));
        self.conversation.entries[last].version = Some(version);
        self.conversation.unsettle();
        Ok(())
    }

    /// Gives the plan a trial run, if that needs nothing that only a real run has: an approval, a lock, a typed secret or
    /// an edit. An agent's plan is never tried, because its `plan` tool promises to send nothing.
    async fn try_out(
        &self,
        session: &mut Session<'_>,
        at: usize,
        options: TrialOptions<'_>,
    ) -> Result<Option<Trial>, PlanError> {
        let is_edited = self.conversation.entries[at..].iter().any(|entry| matches!(entry.said, Said::Edit { .. }));
        let stands_alone =
            |plan: &Plan| !plan.is_pending() && plan.locks.is_empty() && !STAND_IN.is_match(&plan.to_text());
        if !(self.by.is_person && session.wants_trial() && session.planned().settled().is_some_and(stands_alone))
            || is_edited
        {
            return Ok(None);
        }
        match session.try_out(options).await {
            Ok(Some(Trial { verdict: Verdict::Interrupted, .. })) => Err(PlanError::Interrupted),
            // A missing credential or browser is no reason to lose the plan. A run reports it.
            Err(PlanError::Project(_)) => Ok(None),
            other => other,
        }
    }

    pub(super) fn latest_reading(&self) -> usize {
        self.conversation.entries.iter().rposition(Entry::is_reading).unwrap_or_default()
    }

    fn brief(&self, at: usize) -> Result<Brief> {
        let (before, since) = self.conversation.entries.split_at(at);
        let (text, earlier) = match &since[0].said {
            Said::Sentence { text } => (text, None),
            Said::FollowUp { text } => (
                text,
                last_whole_plan(before)
                    .map(Plan::from_json)
                    .transpose()
                    .map_err(|cause| Code::InvalidPlan.because(cause))?,
            ),
            _ => return Err(Code::WrongState.because("nothing is asked")),
        };
        Ok(Brief {
            earlier,
            file: Some(self.project.plans_folder().join(self.conversation.place())),
            ..Brief::new(text)
        })
    }

    /// The reading at `at`, with the answers since.
    fn session<'p>(&self, planner: &'p Planner<'p>, at: usize) -> Result<Session<'p>> {
        let memory = self.conversation.version().and_then(|version| version.memory.as_ref());
        let mut session = planner.resume(self.brief(at)?, memory)?;
        for entry in self.conversation.entries[at..].iter().filter(|entry| entry.error.is_none()) {
            if let Said::Answer { question, text } = &entry.said {
                session.repeat_answer(question["id"].as_str().unwrap_or_default(), text, entry.by.is_person);
            }
        }
        Ok(session)
    }

    /// The plan's version for the entry at `entry`. The entry at `at` holds the sentence that it belongs to.
    fn next_version(&self, planned: Planned, memory: Option<Value>, entry: usize, at: usize) -> Result<Version> {
        let version = self.drafted(planned, memory, entry, at);
        let edits = |version: &Version| version.fields.iter().filter(|field| field.is_edited_since(at)).count();
        if self.conversation.version().map(edits) > Some(edits(&version)) {
            return Err(
                Code::WrongState.because("this answer would lose an edit; undo the edit, answer, and edit again")
            );
        }
        Ok(version)
    }

    fn answer(&mut self, id: Option<&str>, text: &str) -> Result<()> {
        let open = self.conversation.version().map_or(&[][..], |version| &version.questions);
        let (project, outline) =
            (self.project.clone(), self.conversation.version().map(Version::outline).unwrap_or_default());
        let asked = match id {
            Some(id) => open.iter().find(|question| question["id"] == id),
            None => choices::answered(open, text, &outline, &project.validator().catalogue),
        };
        let Some(asked) = asked.cloned() else {
            let ids: Vec<_> = open.iter().filter_map(|question| question["id"].as_str()).collect();
            let open = if ids.is_empty() {
                "nothing is asked".into()
            } else {
                format!("the open ones are {}", ids.join(", "))
            };
            return Err(Code::BadRequest.because(format!("no question has that id; {open}")));
        };
        self.conversation.plan().iter().try_for_each(|(_, plan)| self.refuse_waiver(plan))?;
        if text.trim().is_empty() {
            return Err(Code::BadRequest.because("the answer is empty"));
        }
        let (planner, at) = (Planner::of(&project)?, self.latest_reading());
        let text = choices::picked(&asked, text, &outline, &project.validator().catalogue).unwrap_or(text).to_owned();
        if self.is_on_its_case() {
            if !self.by.is_person {
                return Err(Code::Forbidden.because("only a person can answer for a written case"));
            }
            let text = self.conceal(&planner, &text, asked["secret"] == true)?;
            return self.add(Said::Answer { question: asked, text }, None);
        }
        let mut session = self.session(&planner, at)?;
        let question = session.planned().questions.into_iter().find(|question| asked["id"] == question.id);
        let question = question.ok_or_else(|| {
            Code::WrongState.because("the project has changed since this was asked; send the sentence again")
        })?;
        let text = self.conceal(&planner, &text, question.is_secret)?;
        session.answer(&question, &text, self.by.is_person)?;
        if self.by.is_person {
            // It is only a recommendation for another time.
            let _ = session.remember(&question, &text);
        }
        let version = (!session.needs_model())
            .then(|| self.next_version(session.planned(), session.memory(), self.conversation.entries.len(), at));
        self.add(Said::Answer { question: asked, text }, version.transpose()?)
    }

    /// A waiver is a person's word for one plan, so no agent writes or changes a plan that has one.
    pub(super) fn refuse_waiver(&self, plan: &Value) -> Result<()> {
        let is_waived = plan.get("allow").is_some_and(|allowed| *allowed != json!([]));
        if is_waived && !self.by.is_person {
            return Err(
                Code::Forbidden.because("only a person can waive a rule with `allow`, or change a plan that does")
            );
        }
        Ok(())
    }
}
