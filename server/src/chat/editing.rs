//! What people do to a plan by hand: open, edit, approve and go back.

use serde_json::Value;
use skillflow_plan::Plan;

use super::versions::cases;
use super::written::refuse_outdated;
use super::{Chat, Desk, Turn};
use crate::conceal::conceal_text;
use crate::conversation::{Actor, Conversation, Said, Version};
use crate::error::{Code, Result};

impl Chat {
    pub(crate) async fn edit(&self, turn: Turn, pointer: String, value: Value) -> Result<Conversation> {
        self.change(turn, move |desk| desk.edit(&pointer, value)).await
    }

    pub(crate) async fn replace(&self, turn: Turn, text: String, drops_questions: bool) -> Result<Conversation> {
        self.change(turn, move |desk| desk.replace(&text, drops_questions)).await
    }

    pub(crate) async fn approve(&self, turn: Turn) -> Result<Conversation> {
        self.change(turn, Desk::approve).await
    }

    /// Keeps the first `keep` entries.
    pub(crate) async fn go_back(&self, turn: Turn, keep: usize) -> Result<Conversation> {
        self.change(turn, move |Desk { conversation, project, .. }| {
            if !(1..conversation.entries.len()).contains(&keep) {
                return Err(Code::BadRequest.because("`keep` is from 1 to one less than the number of entries"));
            }
            for entry in conversation.entries.drain(keep..) {
                let Said::Answer { question, text } = entry.said else { continue };
                let topic = skillflow_planner::Question::topic_of(
                    question["id"].as_str().unwrap_or_default(),
                    question["quote"].as_str(),
                );
                // It was only a recommendation for another time, so a file that cannot be written does not stop the undo.
                let _ = topic.map(|topic| project.forget(&topic, text.trim()));
            }
            conversation.unsettle();
            Ok(())
        })
        .await
    }

    /// How many cases the text has, as a plan of this conversation or of none.
    pub(crate) async fn check(&self, id: Option<&str>, text: String, by: Actor) -> Result<usize> {
        let conversation =
            if let Some(id) = id { self.store().conversation(id).await? } else { Conversation::default() };
        Ok(self.desk_for(conversation, by).work(move |desk| desk.parse(&text)).await?.1.1.len())
    }

    pub(crate) async fn check_file(&self, name: String, by: Actor) -> Result<usize> {
        let desk = self.desk_for(Conversation::default(), by);
        Ok(desk.work(move |desk| cases(&desk.project, &name, &desk.saved_text(&name)?)).await?.1.len())
    }
}

impl Desk {
    fn saved_text(&self, name: &str) -> Result<String> {
        if !self.project.saved_names()?.iter().any(|saved| saved == name) {
            return Err(
                Code::NotFound.because("there is no such file under plans/; give its path from there, with `.json`")
            );
        }
        Ok(self.project.saved_text(name)?)
    }

    fn parse(&self, text: &str) -> Result<(Value, Vec<skillflow_validator::ValidPlan>)> {
        let text = &self.secrets.of_invalid_text().reveal(text);
        let plan = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        self.refuse_waiver(&plan)?;
        Ok((plan, self.cases(text)?))
    }

    pub(super) fn open(&mut self, name: &str) -> Result<()> {
        let text = self.saved_text(name)?;
        self.conversation.file = Some(name.to_owned());
        let cases = self.cases(&text)?;
        let version = self.written(serde_json::from_str(&text).unwrap_or_default(), &cases, Vec::new());
        self.add(Said::Opened { file: name.to_owned() }, Some(version))?;
        self.conversation.keep_in(name, &text);
        Ok(())
    }

    /// An invalid file opens with no plan, and with its text for the editor.
    pub(super) fn open_to_repair(&mut self, name: &str) -> Result<()> {
        match self.open(name) {
            Err(refusal) if !refusal.diagnostics.is_empty() => {
                let (text, validator) = (self.saved_text(name)?, self.project.validator());
                let concealed = conceal_text(
                    &text,
                    &self.secrets.of_invalid_text(),
                    validator.variables.masker(),
                    &validator.catalogue,
                );
                self.add(Said::Opened { file: name.to_owned() }, None)?;
                self.conversation.entries[0].error = Some(refusal.message);
                self.conversation.keep_in(name, &text);
                (self.conversation.invalid_text, self.conversation.is_saved) = (Some(concealed), false);
                Ok(())
            }
            other => other,
        }
    }

    fn edit(&mut self, pointer: &str, value: Value) -> Result<()> {
        let (version, plan) = self.conversation.plan()?;
        let (mut plan, field) =
            (plan.clone(), version.fields.iter().find(|field| field.pointer.as_deref() == Some(pointer)));
        let (Some(field), Some(place)) = (field, plan.pointer_mut(pointer)) else {
            return Err(Code::BadRequest.because("`pointer` is not that of one of the plan's `fields`"));
        };
        let old = std::mem::replace(place, value.clone());
        if let (Some(step), Some(old), Some(new)) = (pointer.strip_suffix("/skill"), old.as_str(), value.as_str()) {
            follow_skill(&mut plan, step, old, new);
        }
        let cases = self.cases(&plan.to_string()).or_else(|mut refusal| {
            // Open questions leave gaps elsewhere, which this edit is not to blame for.
            let is_here =
                |at: &str| at.strip_prefix(pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            refusal.diagnostics.retain(|one| {
                version.cases > 0 || one["code"] == "over-limit" || one["pointer"].as_str().is_some_and(is_here)
            });
            if refusal.diagnostics.is_empty() { Ok(Vec::new()) } else { Err(refusal) }
        })?;
        let (label, version) = (field.label.clone(), self.written(plan, &cases, version.questions.clone()));
        let value = version.plan.as_ref().and_then(|plan| plan.pointer(pointer).cloned()).unwrap_or_default();
        self.add(Said::Edit { label, value }, Some(version))
    }

    pub(super) fn replace(&mut self, text: &str, drops_questions: bool) -> Result<()> {
        let unanswered = self.conversation.version().map(|version| version.questions.clone()).unwrap_or_default();
        if !unanswered.is_empty() && !drops_questions {
            return Err(Code::WrongState.because("questions are open; answer them, or set `drop_questions`"));
        }
        let (mut plan, cases) = self.parse(text)?;
        if !self.by.is_person {
            plan["review"] = "pending".into();
        }
        let version = self.written(plan, &cases, Vec::new());
        self.add(Said::Json { unanswered }, Some(version))
    }

    fn approve(&mut self) -> Result<()> {
        let (version, plan) = self.conversation.plan()?;
        if !version.is_whole() || !version.is_pending() {
            return Err(Code::WrongState
                .because("only a plan that awaits review, with no other question open, can be approved"));
        }
        refuse_outdated(&self.opened, &version.outline())?;
        let mut plan = plan.clone();
        plan.as_object_mut().map(|members| members.shift_remove("review"));
        self.add(Said::Approved, Some(Version { plan: Some(plan), questions: Vec::new(), ..version.clone() }))
    }
}

/// A step with no `id` is known by its skill's name, so the asserts and steps that name it follow it to the new skill.
fn follow_skill(plan: &mut Value, step_pointer: &str, old: &str, new: &str) {
    let outline = Plan::salvage(plan);
    if outline.located_steps().any(|(pointer, step)| pointer != step_pointer && step.answers_to(old)) {
        return;
    }
    let asserts = outline.located_asserts().map(|(pointer, _)| format!("{pointer}/step"));
    let afters = outline.located_steps().flat_map(|(pointer, step)| {
        (0..step.after.as_ref().map_or(0, Vec::len)).map(move |at| format!("{pointer}/after/{at}"))
    });
    // A step whose output has this name is still known by it.
    if plan.pointer(&format!("{step_pointer}/outputs_as")).is_some_and(|name| name == old) {
        return;
    }
    for pointer in asserts.chain(afters).chain([format!("{step_pointer}/id")]) {
        plan.pointer_mut(&pointer).into_iter().filter(|name| **name == old).for_each(|name| *name = new.into());
    }
}
