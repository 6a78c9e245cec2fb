//! A conversation about a written case. The case is planned as an import plans it, and its plan is saved as the case's own.

use std::collections::HashSet;

use serde_json::Value;
use sha2::{Digest, Sha256};
use skillflow_cases::{Case, Draft, ImportError, Importer, Ledger, Shelved};
use skillflow_plan::Plan;
use skillflow_planner::{Planner, Progress};
use tokio_util::sync::CancellationToken;

use super::projects::Opened;
use super::start::Start;
use super::{Chat, Desk};
use crate::conversation::{Said, WrittenCase};
use crate::error::{ChatError, Code, Result};

/// How much of a case's digest goes into the id of its conversation.
const ID_DIGEST_BYTES: usize = 10;

/// One wording of a case has one conversation, so that opening it again goes on where the last visit stopped.
pub(super) fn conversation_id(case: &WrittenCase) -> String {
    let digest = Sha256::digest(format!("{} {}", case.id.to_lowercase(), case.fingerprint));
    format!("case-{}", hex::encode(&digest[..ID_DIGEST_BYTES]))
}

pub(super) fn written_case(opened: &Opened, ledger: &Ledger, sheet: &Shelved, case: &Case) -> WrittenCase {
    let mut title = format!("{} {}", case.id, case.title).trim().to_owned();
    sheet.masker(&opened.project).mask_text(&mut title);
    let (id, sheet) = (case.id.clone(), sheet.name.clone());
    WrittenCase { id, title, sheet, fingerprint: case.fingerprint(), file: ledger.name_for(case) }
}

impl Chat {
    /// The case that a conversation begins from, and its text. The whole text of a waiting case stands for that case too.
    pub(super) async fn case_for(&self, start: &Start) -> Result<Option<(WrittenCase, String)>> {
        let (id, sentence) = match start {
            Start::Case(id) => (Some(id.to_lowercase()), None),
            Start::Sentence(text) if text.contains('\n') => (None, Some(text.clone())),
            _ => return Ok(None),
        };
        self.look(move |opened| {
            let (project, ledger) = (&opened.project, Ledger::open(&opened.project)?);
            let is_it = |sheet: &Shelved, case: &Case| match &id {
                Some(id) => case.id.to_lowercase() == *id && ledger.wait_of(project, sheet, case).is_some(),
                None => ledger.wait_of(project, sheet, case).is_some_and(|wait| wait.sentence == sentence),
            };
            let found = opened.shelf.sheets(project, &ledger).iter().find_map(|sheet| {
                let case = sheet.file.cases.iter().find(|case| is_it(sheet, case))?;
                Some((written_case(opened, &ledger, sheet, case), case.masked_text(sheet.masker(project))))
            });
            match found {
                None if id.is_some() => Err(Code::NotFound.because("no written case with this id waits for review")),
                found => Ok(found),
            }
        })
        .await
    }
}

impl Desk {
    pub(super) fn take_up(&mut self, case: WrittenCase, text: String) -> Result<()> {
        self.conversation.case = Some(case);
        self.add(Said::Sentence { text }, None)
    }

    /// Whether the open reading is that of the case itself, and not of words that a person has sent since.
    pub(super) fn is_on_its_case(&self) -> bool {
        self.conversation.case.is_some() && self.latest_reading() == 0
    }

    /// Reads the conversation's case from its file, with a planner for it. It is an error if the case has changed.
    fn case(&self, ledger: &Ledger) -> Result<(Case, Planner<'_>)> {
        let own = self.conversation.case.as_ref().ok_or_else(|| Code::WrongState.because("this is no written case"))?;
        let sheets = self.opened.shelf.sheets(&self.project, ledger);
        let mut cases = sheets.iter().filter_map(|sheet| Some((sheet, sheet.case(&own.id)?)));
        let (sheet, case) = cases.find(|(_, case)| case.fingerprint() == own.fingerprint).ok_or_else(|| {
            Code::WrongState
                .because("the case has been changed or deleted in its file; open it again from the review queue")
        })?;
        Ok((case.clone(), sheet.planner(&self.project)?))
    }

    /// What the planning of the case itself had come to, before any rewording.
    fn case_memory(&self) -> Option<&Value> {
        let entries = &self.conversation.entries;
        let end = entries.iter().skip(1).position(|entry| entry.is_reading()).map_or(entries.len(), |at| at + 1);
        entries[..end].iter().rev().find_map(|entry| entry.version.as_ref()?.memory.as_ref())
    }

    /// Plans the case, with the answer in the last entry if it has one.
    pub(super) fn draft_case(&self, interrupt: &CancellationToken, progress: Progress) -> Result<Draft> {
        let ledger = Ledger::open(&self.project)?;
        let reply = self.conversation.entries.last().and_then(|last| match &last.said {
            Said::Answer { question, text } => Some((question["id"].as_str()?.to_owned(), text.clone())),
            _ => None,
        });
        let (case, planner) = &self.case(&ledger)?;
        let importer = Importer { project: &self.project, planner, ledger: &ledger, verifies: false, interrupt };
        Ok(tokio::runtime::Handle::current().block_on(importer.draft(case, self.case_memory(), reply, progress))?)
    }

    /// Gives the plan its case's id, name, tags and stamp, and says under which name it belongs. A case has one plan, so
    /// `name` counts only for its first.
    pub(super) fn stamp(&self, plan: Plan, name: Option<String>) -> Result<(Plan, String, bool)> {
        let (ledger, interrupt) = (Ledger::open(&self.project)?, &CancellationToken::new());
        let (case, planner) = &self.case(&ledger)?;
        let is_edited = self
            .conversation
            .entries
            .iter()
            .skip(1)
            .any(|entry| entry.error.is_none() && !matches!(entry.said, Said::Answer { .. } | Said::Approved));
        let importer = Importer { project: &self.project, planner, ledger: &ledger, verifies: false, interrupt };
        let name = match name {
            Some(name) if ledger.plan_of(case).is_none() => name,
            _ => ledger.name_for(case),
        };
        Ok((importer.stamped(plan, case, self.case_memory(), is_edited), name, ledger.is_replaceable(case)))
    }
}

/// The names of the saved plans whose cases have changed since they were made.
pub(super) fn behind_their_cases(opened: &Opened) -> Result<HashSet<String>> {
    let ledger = Ledger::open(&opened.project)?;
    let sheets = opened.shelf.sheets(&opened.project, &ledger);
    let changed = sheets.iter().flat_map(|sheet| &sheet.file.cases).filter(|case| ledger.has_changed(case));
    Ok(changed.map(|case| ledger.name_for(case)).collect())
}

/// The plan of a case's earlier wording would pass for the wrong reason, so it cannot be approved.
pub(super) fn refuse_outdated(opened: &Opened, plan: &Plan) -> Result<()> {
    let (Some(id), Some(stamp)) = (&plan.case, &plan.imported) else { return Ok(()) };
    let sheets = opened.shelf.sheets(&opened.project, &Ledger::open(&opened.project)?);
    let own = sheets.iter().find(|sheet| stamp["file"] == sheet.name).and_then(|sheet| sheet.case(id));
    if stamp["case"] == "" || own.is_some_and(|case| stamp["case"] != case.fingerprint()) {
        let message =
            format!("the case {id} has changed since this plan was made; open the case from the review queue");
        return Err(Code::WrongState.because(message));
    }
    Ok(())
}

impl From<ImportError> for ChatError {
    fn from(error: ImportError) -> Self {
        match error {
            ImportError::Project(error) => error.into(),
            ImportError::Plan(error) => error.into(),
            ImportError::Interrupted => Code::WrongState.because("it was cancelled"),
        }
    }
}
