//! Sentences, follow-ups and answers.

use serde_json::{Value, json};
use skillflow_planner::{Draft, Planner};
use tokio_util::sync::CancellationToken;

use super::work::Work;
use super::{Chat, Desk, Turn};
use crate::conversation::{Actor, Conversation, Entry, Said, Version, new_id};
use crate::limits;
use crate::refusal::{Code, Result};
use crate::vault::{Vault, masked};

pub(crate) enum Start {
    Sentence(String),
    /// Under `plans/`.
    File(String),
    /// A plan's text.
    Json(String),
}

impl Start {
    pub fn one_of(sentence: Option<String>, file: Option<String>, json: Option<String>) -> Option<Self> {
        let mut given =
            [sentence.map(Self::Sentence), file.map(Self::File), json.map(Self::Json)].into_iter().flatten();
        given.next().filter(|_| given.next().is_none())
    }
}

impl Chat {
    /// A caller that chooses the id may send this again, and gets the conversation that it began.
    pub(crate) async fn start(&self, id: Option<String>, start: Start, by: Actor) -> Result<Conversation> {
        let id = id.unwrap_or_else(new_id);
        if !(8..=limits::NAME_CHARS).contains(&id.len())
            || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return Err(
                Code::BadRequest.because(format!("an `id` is 8 to {} letters, digits and `-`", limits::NAME_CHARS))
            );
        }
        let mut watch = self.watch(&id);
        loop {
            if let Some(begun) = self.store().find(&id).await? {
                return self.repeated(begun, start, by).await;
            }
            let desk = self.desk_for(Conversation { id: id.clone(), ..Conversation::default() }, by.clone());
            let begun = match &start {
                Start::Sentence(text) => self.read(desk, text.clone()).await,
                Start::File(name) => self.begin(desk, name.clone(), Desk::open).await,
                Start::Json(text) => self.begin(desk, text.clone(), |desk, text| desk.replace(text, false)).await,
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
            Start::Sentence(text) => desk.take_down(&text),
            Start::File(file) => desk.add(Said::Opened { file }, None),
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
        self.read(self.desk(turn).await?, text).await
    }

    pub(crate) async fn answer(&self, turn: Turn, question: String, text: String) -> Result<Conversation> {
        self.change(turn, move |desk| desk.answer(&question, &text)).await
    }

    /// Returns as soon as the words are stored.
    async fn read(&self, desk: Desk, text: String) -> Result<Conversation> {
        let chat = self.clone();
        self.surely(async move {
            let claim = chat.0.claims.take(&desk.conversation.id, Work::Reading)?;
            let (desk, ()) = desk.work(move |desk| desk.take_down(&text)).await?;
            let stored = chat.commit(desk.conversation, None).await?;
            let (desk, mut conversation) = (chat.desk_for(stored.clone(), desk.by), stored.clone());
            chat.0.tasks.clone().spawn(async move {
                let cancelled = claim.cancelled.clone();
                match desk.work(move |desk| desk.read(&cancelled)).await {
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

/// As JSON text.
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
            None => self.add(Said::Sentence { text, opinion: None }, None),
        }
    }

    /// Plans the last entry. This is the only place that may call a model.
    fn read(&mut self, cancelled: &CancellationToken) -> Result<()> {
        let (project, at) = (self.project.clone(), self.conversation.entries.len() - 1);
        let planner = Planner::of(&project)?;
        let draft = match &self.conversation.entries[at].said {
            Said::Sentence { text, .. } => {
                let read =
                    tokio::runtime::Handle::current().block_on(cancelled.run_until_cancelled(planner.read(text)));
                read.ok_or_else(|| Code::WrongState.because("it was cancelled"))??
            }
            _ => self.draft(&planner, at)?,
        };
        let version = self.drafted(draft.planned(), at, at);
        let entry = &mut self.conversation.entries[at];
        if let Said::Sentence { opinion, .. } = &mut entry.said {
            *opinion = draft.opinion();
        }
        entry.version = Some(version);
        self.conversation.unsettle();
        Ok(())
    }

    /// The reading at `at`, with the answers since.
    fn draft<'p, 'a>(&self, planner: &'p Planner<'a>, at: usize) -> Result<Draft<'p, 'a>> {
        let (before, since) = self.conversation.entries.split_at(at);
        let mut draft = match &since[0].said {
            Said::Sentence { text, opinion } => planner.resume(text, opinion.clone())?,
            Said::FollowUp { text } => planner.follow_up(last_whole_plan(before).cloned().unwrap_or_default(), text)?,
            _ => return Err(Code::WrongState.because("nothing is asked")),
        };
        for entry in since {
            if let Said::Answer { question, text } = &entry.said {
                draft.repeat_answer(question["id"].as_str().unwrap_or_default(), text, entry.by.is_person);
            }
        }
        Ok(draft)
    }

    fn answer(&mut self, id: &str, text: &str) -> Result<()> {
        let open = self.conversation.version().map_or(&[][..], |version| &version.questions);
        let Some(asked) = open.iter().find(|question| question["id"] == id).cloned() else {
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
        let (project, entries) = (self.project.clone(), &self.conversation.entries);
        let (planner, at) = (Planner::of(&project)?, entries.iter().rposition(Entry::is_reading).unwrap_or_default());
        let mut draft = self.draft(&planner, at)?;
        let question = draft.planned().questions.into_iter().find(|question| question.id == id);
        let question = question.ok_or_else(|| {
            Code::WrongState.because("the project has changed since this was asked; send the sentence again")
        })?;
        let text = self.conceal(&planner, text, question.is_secret)?;
        draft.answer(&question, &text, self.by.is_person)?;
        let planned = draft.planned();
        if let Some((topic, answer)) = draft.lasting_answer(&question, &planned).filter(|_| self.by.is_person) {
            // It is only a recommendation for another time.
            let _ = project.remember(&topic, answer);
        }
        let version = self.drafted(planned, entries.len(), at);
        let edits = |version: &Version| version.fields.iter().filter(|field| field.is_edited_since(at)).count();
        if self.conversation.version().map(edits) > Some(edits(&version)) {
            return Err(
                Code::WrongState.because("this answer would lose an edit; undo the edit, answer, and edit again")
            );
        }
        self.add(Said::Answer { question: asked, text }, Some(version))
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
