//! Writes a conversation's plan under `plans/`.

use std::path::Path;

use skillflow_plan::{Plan, Review, document_text};
use skillflow_project::Project;

use super::sheets::lock_imports;
use super::versions::cases;
use super::{Chat, Desk, Turn};
use crate::conversation::Conversation;
use crate::error::{Code, Result};

impl Chat {
    /// The plan of a written case needs no name.
    pub(crate) async fn save(&self, turn: Turn, name: Option<String>, may_replace: bool) -> Result<Conversation> {
        self.change(turn, move |desk| desk.save(name.as_deref().map(Project::file_name).transpose()?, may_replace))
            .await
    }
}

impl Desk {
    fn save(&mut self, name: Option<String>, may_replace: bool) -> Result<()> {
        if !self.conversation.plan()?.0.is_whole() {
            return Err(Code::WrongState.because("questions are open; answer them first"));
        }
        let Some(case) = self.conversation.case.clone() else {
            let name = name.ok_or_else(|| Code::BadRequest.because("give the plan a `name`"))?;
            let (plan, original) = self.as_in_a_file(&name)?;
            return self.write(&name, plan, &original, may_replace);
        };
        if !self.by.is_person {
            return Err(Code::Forbidden.because("only a person can save the plan of a written case"));
        }
        let _importing = lock_imports(&self.project)?;
        let (plan, original) = self.as_in_a_file(name.as_ref().unwrap_or(&case.file))?;
        let (plan, name, is_replaceable) = self.stamp(plan, name)?;
        let is_own_file =
            self.conversation.file.as_ref() == Some(&name) && !self.conversation.has_file_changed(&self.project);
        self.write(&name, plan, &original, may_replace || is_replaceable || is_own_file)?;
        Ok(self.project.set_waiting(&case.id, None)?)
    }

    /// The plan with variables for its typed secrets, and the text whose layout its file keeps.
    fn as_in_a_file(&self, name: &str) -> Result<(Plan, String)> {
        let (version, plan) = self.conversation.plan()?;
        let names_files = version.outline().named_files().next().is_some();
        if names_files && Path::new(name).parent() != Path::new(self.conversation.place()).parent() {
            return Err(Code::BadRequest
                .because("the plan names other files from its folder; choose a name in the same folder"));
        }
        cases(&self.project, name, &document_text(&self.secrets.reveal_all(plan)?))?;
        let original = self.conversation.original_text(&self.project);
        let revealed =
            document_text(&self.secrets.for_a_file(plan, &self.project, original.as_deref().unwrap_or_default())?);
        let plan = Plan::parse(&revealed).map_err(|cause| Code::InvalidPlan.because(cause))?;
        Ok((plan, original.filter(|text| Plan::parse(text).is_ok()).unwrap_or(revealed)))
    }

    fn write(&mut self, name: &str, mut plan: Plan, original: &str, may_replace: bool) -> Result<()> {
        let is_another = |old: &String| Plan::parse(old).ok().as_ref() != Some(&plan);
        // The approval of the old plan says nothing of the one that an agent puts in its place.
        if let Some(old) =
            self.project.original_text(name).filter(|old| may_replace && !self.by.is_person && is_another(old))
        {
            self.conversation.replaced = Some(self.project.keep_replaced(name, &old)?.display().to_string());
            plan.review = Some(Review::Pending);
            self.conversation.set_pending();
        }
        let text = self.project.save_as(name, &plan, original, may_replace)?;
        self.conversation.keep_in(name, &text);
        self.conversation.is_used = true;
        Ok(())
    }
}
