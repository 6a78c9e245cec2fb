//! From a model's plan to a checked one: completion, grounding and the validator. It calls no model.

use serde_json::json;
use skillflow_plan::{FromMatrix, Language, Plan, SourceKind, Status};
use skillflow_reader::SKIP;
use skillflow_validator::Diagnostic;

use super::ground::{Ground, Request, ground};
use super::reply::Written;
use super::{Fault, ModelDraft, Turn};
use crate::QuestionKind;
use crate::complete::{add_references, complete, whole};
use crate::values::names_read;

pub(super) struct Examined {
    /// The completed plan, with placeholders for its secrets.
    pub plan: Plan,
    pub faults: Vec<Fault>,
    /// The rules that the plan breaks. They never go back to the model, which would mend them by dropping a step.
    pub broken_rules: Vec<Diagnostic>,
    pub expects_nothing: bool,
    /// What the tester should know beside the plan: words left out, conversions and what is not cleaned up.
    pub remarks: Vec<String>,
}

impl ModelDraft<'_> {
    pub(super) fn request(&self) -> Request<'_> {
        let text = |answer: &super::TesterAnswer| &self.redacted.text[answer.span.clone()];
        // The model's own questions ask for other words. An answer to any other question only explains the words.
        let reworded = self
            .answers
            .iter()
            .filter(|answer| matches!(answer.question.kind, QuestionKind::NotUnderstood | QuestionKind::Expectation));
        let skips = self.answers.iter().map(text).filter(|text| text.eq_ignore_ascii_case(SKIP));
        let replaced: Vec<_> = reworded.filter_map(|answer| answer.question.quote.as_deref()).chain(skips).collect();
        Request::new(&self.redacted.text, &replaced)
    }

    pub(super) fn language(&self) -> Language {
        Language::of(&self.redacted.text[self.sentence.clone()])
    }

    pub(super) fn examine(&self, written: &Written, turn: &Turn) -> Examined {
        let (validator, mut written) = (self.planner.validator, written.clone());
        add_references(&mut written.plan, validator);
        let basis = Ground {
            planner: self.planner,
            request: &self.request(),
            earlier: self.earlier.as_ref(),
            seen_controls: &turn.seen_controls,
        };
        let grounded = ground(basis, &written);
        let (mut plan, mut faults) = (grounded.plan, grounded.faults);

        let staying =
            written.claims.iter().filter(|(_, claim)| claim.no_cleanup.is_some()).map(|(pointer, _)| pointer.clone());
        let left = complete(&mut plan, &validator.catalogue, &grounded.kept, &staying.collect::<Vec<_>>());
        faults.extend(left.into_iter().map(|left| Fault {
            quote: None,
            problem: format!("Nothing removes what `{}` makes.", left.maker),
            remedy: format!(
                "Add a `finally` step with `{}` for {}, or give that step `no_cleanup`.",
                left.remover, left.pointer
            ),
        }));
        narrow(&mut plan, &turn.narrowed);
        let mut plan = whole(self.earlier.as_ref(), &self.redacted.text[self.sentence.clone()], plan);
        plan.allow.extend(self.waived.iter().cloned());

        let invalid = self.planner.project.validate_draft(&self.redacted.restored(&plan), self.file.as_deref()).err();
        let diagnostics = invalid.map(|invalid| invalid.diagnostics).unwrap_or_default();
        let (broken_rules, mistakes): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(|one| one.code.is_rule());
        let (no_assert, mistakes): (Vec<_>, Vec<_>) =
            mistakes.into_iter().partition(|one| one.code == skillflow_validator::Code::NoAssert);
        faults.extend(mistakes.iter().map(|one| Fault {
            quote: None,
            problem: self.redacted.hide_text(&format!("The plan is invalid: {}.", one.message)),
            remedy: self.redacted.hide_text(&format!("At {}: {}", one.pointer, one.help)),
        }));
        Examined { plan, faults, broken_rules, expects_nothing: !no_assert.is_empty(), remarks: self.remarks(&written) }
    }

    fn remarks(&self, written: &Written) -> Vec<String> {
        let is_english = self.language() == Language::English;
        let say = |english: String, chinese: String| if is_english { english } else { chinese };
        let left_out = written.remarks.iter().map(|words| {
            say(format!("No step or check stands for \"{words}\"."), format!("“{words}”没有对应的步骤或检查。"))
        });
        let conversions = written.conversions.iter().filter(|one| names_read(&one.value).is_empty()).map(|one| {
            let (quote, value, why) = (&one.quote, json!(one.value), one.why.trim_end_matches(['.', '。']));
            say(format!("\"{quote}\" is read as {value}: {why}."), format!("“{quote}”理解为 {value}：{why}。"))
        });
        let staying = written.claims.values().filter_map(|claim| claim.no_cleanup.as_deref());
        let staying = staying.map(|why| say(format!("Not cleaned up: {why}"), format!("未清理：{why}")));
        left_out.chain(conversions).chain(staying).collect()
    }
}

fn narrow(plan: &mut Plan, statuses: &[(usize, u16)]) {
    for (position, status) in statuses {
        let Some(step) = plan.steps.get_mut(*position) else { continue };
        step.expect_error
            .iter_mut()
            .filter_map(FromMatrix::written_mut)
            .for_each(|refusal| refusal.status = Some(Status::Code(*status)));
        if let Some(source) = step.sources.get_mut("expect_error") {
            (source.source, source.reason) =
                (SourceKind::Extracted, "a refusal, with the status that a trial run saw".into());
        }
    }
}
