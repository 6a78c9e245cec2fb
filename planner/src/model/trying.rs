//! What a trial run teaches the model's draft: a refused set-up step is mended, and "any 4xx" becomes the status seen.

use serde::Deserialize;
use skillflow_llm::{Prompt, object_in};
use skillflow_plan::{FromMatrix, Of, Plan, Status, Step};

use super::consult::{Consultation, Mending};
use super::show::pages;
use super::{Fault, ModelDraft, Turn};
use crate::trial::RefusedStep;
use crate::values::is_looked_at;
use crate::{PlanError, Progress, Stage};

/// The statuses by which a service says that the request itself is faulty.
const MALFORMED: [u16; 3] = [400, 415, 422];
const CONFLICT: u16 = 409;
/// The statuses by which it says who may do something.
const FORBIDDEN: [u16; 2] = [401, 403];

#[derive(Deserialize)]
struct Judgement {
    intended: bool,
    #[serde(default)]
    why: String,
}

impl ModelDraft<'_> {
    /// Sends a refusal back to the model, and says whether the plan has changed. A refusal that may be the very thing
    /// that the test is there to find is not sent.
    pub async fn learn(
        &mut self,
        refusal: &RefusedStep,
        of_clean_up: &[RefusedStep],
        progress: Progress<'_>,
    ) -> Result<bool, PlanError> {
        let (Some(plan), Some(mut turn)) = (self.outcome().plan, self.turn().cloned()) else { return Ok(false) };
        let Some(step) = refusal.step_in(&plan).filter(|step| refusal.is_expected || is_set_up(&plan, step, refusal))
        else {
            return Ok(false);
        };
        let (number, skill, said) = (refusal.position + 1, step.skill.as_deref().unwrap_or_default(), &refusal.message);
        let finding = match (&refusal.missed, &refusal.page) {
            (Some(missed), Some(page)) => {
                turn.seen_controls.extend(page.controls.iter().cloned());
                format!(
                    "In a trial run, step {number} did not find the {missed}. The page {} had:\n{}",
                    page.path,
                    pages::controls(&page.controls, &self.redacted)
                )
            }
            _ if refusal.is_expected => format!(
                "In a trial run, step {number} (`{skill}`) was refused with {}: {said:?}. That is not the refusal that the request is about.",
                refusal.status
            ),
            _ => format!(
                "In a trial run, the service refused step {number} (`{skill}`) with {}: {said:?}.",
                refusal.status
            ),
        };
        self.mend(plan, turn, finding + &about_clean_up(of_clean_up), progress).await
    }

    /// Sends back only the refusals of the clean-up, so the model learns nothing of a failed expectation.
    pub async fn learn_of_clean_up(
        &mut self,
        refusals: &[RefusedStep],
        progress: Progress<'_>,
    ) -> Result<bool, PlanError> {
        let (Some(plan), Some(turn)) = (self.outcome().plan, self.turn().cloned()) else { return Ok(false) };
        self.mend(plan, turn, about_clean_up(refusals), progress).await
    }

    async fn mend(
        &mut self,
        plan: Plan,
        turn: Turn,
        finding: String,
        progress: Progress<'_>,
    ) -> Result<bool, PlanError> {
        let mut consultation = self.consultation(turn, progress)?;
        consultation.plan(Some(&Mending { plan: &plan, finding: self.redacted.hide_text(&finding) })).await?;
        let (Consultation { usage, turn, .. }, before) = (consultation, self.memory.clone());
        self.keep(turn);
        let now = self.outcome();
        let is_mended = now.questions.is_empty()
            && now.plan.is_some_and(|mended| (mended.steps, mended.finally) != (plan.steps, plan.finally));
        if !is_mended {
            self.memory = before;
        }
        self.memory.usage = usage;
        Ok(is_mended)
    }

    /// Any 4xx would pass a test that expects a refusal, also one for a mistake in the test's own call. So the model is
    /// asked whether each such refusal is the one meant. Gives the first that is not, with the reason.
    pub async fn doubted<'r>(
        &mut self,
        refusals: &'r [RefusedStep],
        progress: Progress<'_>,
    ) -> Result<Option<(&'r RefusedStep, String)>, PlanError> {
        let plan = self.outcome().plan.unwrap_or_default();
        let mut judged = Vec::new();
        for refusal in refusals.iter().filter(|refusal| refusal.step_in(&plan).is_some_and(expects_any_4xx)) {
            if judged.contains(&(refusal.position, refusal.status)) {
                continue;
            }
            judged.push((refusal.position, refusal.status));
            progress(Stage::Comparing);
            let mut consultation = self.consultation(Default::default(), progress)?;
            let user = format!(
                "{}\n# The test\n{}\n# The reply to step {}\nStatus {}: {:?}",
                self.request_text(),
                self.read_back(&plan),
                refusal.position + 1,
                refusal.status,
                self.redacted.hide_text(&refusal.message)
            );
            let prompt = Prompt { repairs: 1, ..consultation.prompt(include_str!("prompts/refusal.md").into(), user) };
            let judgement = consultation.model.ask(&prompt, &mut consultation.usage, object_in::<Judgement>).await?;
            self.memory.usage = consultation.usage;
            match judgement {
                Ok(Judgement { intended: true, .. }) => {}
                Ok(Judgement { why, .. }) | Err(why) => return Ok(Some((refusal, why))),
            }
        }
        Ok(None)
    }

    /// Makes a refusal for the wrong reason a question.
    pub fn doubt(&mut self, refusal: &RefusedStep, why: &str) {
        let Some(mut turn) = self.turn().cloned() else { return };
        let problem = format!(
            "In a trial run, step {} was refused with {}, but perhaps for another reason: {why}",
            refusal.position + 1,
            refusal.status
        );
        turn.faults.push(Fault { quote: None, problem, remedy: String::new() });
        self.keep(turn);
    }

    /// Has each step that expects any 4xx expect the status that it got, if it got the same in every case.
    pub fn narrow(&mut self, refusals: &[RefusedStep]) {
        let (Some(plan), Some(mut turn)) = (self.outcome().plan, self.turn().cloned()) else { return };
        let is_new = |step: &Step| self.earlier.as_ref().is_none_or(|earlier| !earlier.steps.contains(step));
        for (position, _) in plan.steps.iter().enumerate().filter(|(_, step)| expects_any_4xx(step) && is_new(step)) {
            let mut statuses =
                refusals.iter().filter(|refusal| refusal.position == position).map(|refusal| refusal.status);
            let first = statuses.next().filter(|first| statuses.all(|status| status == *first));
            turn.narrowed.extend(first.map(|status| (position, status)));
        }
        self.keep(turn);
    }
}

impl RefusedStep {
    /// Whether it refuses the plan's set-up, and so says nothing about what the request expects.
    pub fn is_of_set_up(&self, plan: &Plan) -> bool {
        self.step_in(plan).is_none_or(|step| is_set_up(plan, step, self))
    }
}

fn about_clean_up(refusals: &[RefusedStep]) -> String {
    let lines: String = refusals.iter().map(|refusal| format!("\n- {refusal}")).collect();
    let advice = "Write all the steps that the clean-up needs, in their order. If nobody here can remove a thing, say so with `no_cleanup`.";
    if lines.is_empty() {
        lines
    } else {
        format!("\nIn a trial run, the service refused steps of the clean-up:{lines}\n{advice}")
    }
}

fn expects_any_4xx(step: &Step) -> bool {
    let refusal = step.expect_error.as_ref().and_then(FromMatrix::written);
    refusal.is_some_and(|own| own.status == Some(Status::Text("4xx".into())) && own.message.is_none())
}

/// Whether the refusal can only be the plan's fault, and is no verdict on what the request expects.
fn is_set_up(plan: &Plan, step: &Step, refusal: &RefusedStep) -> bool {
    let checks: Vec<_> = plan.all_asserts().filter(|assert| is_looked_at(step, assert)).collect();
    let is_asked_for = step.sources.get("skill").is_some_and(|source| source.quote.is_some());
    if refusal.missed.is_some() {
        // An element that a check finds missing is a failed expectation.
        checks.is_empty()
    } else if !checks.is_empty() || step.until.is_some() {
        // A conflict may come from missing set-up, such as a parent that must be opened first.
        (MALFORMED.contains(&refusal.status) || refusal.status == CONFLICT)
            && checks.iter().all(|assert| assert.of != Some(Of::Status))
    } else {
        !(is_asked_for && FORBIDDEN.contains(&refusal.status))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_that_the_test_may_be_about_is_not_set_up() {
        let asked = json!({"skill": {"source": "extracted", "quote": "words", "reason": ""}});
        let plan = json!({
            "plan": [{"skill": "added"}, {"skill": "asked", "sources": asked}, {"skill": "checked"}, {"skill": "must_succeed"}],
            "asserts": [{"step": "checked", "field": "a", "expected": 1}, {"step": "must_succeed", "of": "status", "op": "lt", "expected": 300}],
        });
        let plan = Plan::from_json(&plan).unwrap();
        let mendable = |status| {
            plan.steps
                .iter()
                .map(|step| is_set_up(&plan, step, &RefusedStep { status, ..RefusedStep::default() }))
                .collect::<Vec<_>>()
        };
        assert_eq!(mendable(422), [true, true, true, false]);
        assert_eq!(mendable(404), [true, true, false, false]);
        assert_eq!(mendable(403), [true, false, false, false]);
    }
}
