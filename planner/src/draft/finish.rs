//! A linked document becomes a validated plan, with its figures and its open questions.

use serde_json::{Value, json};
use skillflow_plan::{Language, Plan, ReadBack};

use super::Draft;
use crate::answers::{REVIEW, clause_id};
use crate::link::Document;
use crate::{Planned, PlannedBy, Question, QuestionKind};

impl Draft<'_, '_> {
    pub(super) fn finish(&self, document: Document, mut questions: Vec<Question>) -> Planned {
        if document.steps.is_empty() && questions.is_empty() {
            questions.push(Question::new(
                clause_id(1),
                QuestionKind::NotUnderstood,
                "The sentence names nothing to do. What should the test do?",
            ));
        }
        let is_unknown = |question: &&Question| {
            !question.may_be_assumed
                && matches!(
                    question.kind,
                    QuestionKind::NotUnderstood | QuestionKind::Value | QuestionKind::Expectation
                )
        };
        let unknown = questions.iter().filter(is_unknown).count() as f64;
        let share = |part: f64| (100.0 * part / (document.weights.len() as f64 + unknown).max(1.0)).floor() / 100.0;
        let (completeness, confidence) = (
            share(document.weights.iter().filter(|weight| **weight > 0.0).count() as f64),
            share(document.weights.iter().fold(0.0, |sum, weight| sum + weight)),
        );

        let mut plan = (!document.steps.is_empty()).then(|| self.write(&document));
        if let Some(plan) = &mut plan {
            self.validate(plan, &document, unknown == 0.0, &mut questions);
            let is_reviewed = self.job().answers.get(REVIEW).is_some();
            if questions.is_empty() && !is_reviewed {
                questions.extend(self.planner.review_question(confidence));
            }
            (plan["completeness"], plan["confidence"]) = (completeness.into(), confidence.into());
            // What `--yes` lets run once is still saved as pending, so that CI does not replay it unread.
            let is_unread = !self.lessons.is_empty() || self.answers.iter().any(|stored| !stored.is_by_person);
            if !questions.is_empty() || !is_reviewed && is_unread {
                plan["review"] = "pending".into();
            }
        }
        questions.iter_mut().for_each(|question| self.planner.present(question, &self.redacted));
        let plan = plan.as_ref().map(Plan::salvage);
        let read_back = plan.as_ref().map(|plan| {
            let hidden = self.redacted.clone().hide(plan, self.planner);
            ReadBack::new(&hidden, &self.planner.validator.catalogue, Language::of(&self.sentence())).lines()
        });
        let mut read_back = read_back.unwrap_or_default();
        read_back.iter_mut().for_each(|line| line.text = self.redacted.mask(&line.text));
        Planned {
            plan,
            questions,
            read_back,
            completeness,
            confidence,
            added: document.added,
            ..Planned::new(PlannedBy::BuiltIn)
        }
    }

    fn write(&self, document: &Document) -> Value {
        let mut parts = json!({"plan": document.steps, "asserts": document.asserts});
        if !document.finally.is_empty() {
            parts["finally"] = document.finally.clone().into();
        }
        self.redacted.restore(&mut parts);
        let mut plan = self.earlier.clone().unwrap_or(json!({"version": 1}));
        let sentence = self.sentence();
        plan["intent"] =
            plan["intent"].as_str().map_or(sentence.clone(), |first| format!("{first}; {sentence}")).into();
        if let Some(members) = plan.as_object_mut() {
            members.shift_remove("finally");
            let assumes: Vec<_> = document.assumes.iter().map(|text| self.redacted.mask(text)).collect();
            members.extend((!assumes.is_empty()).then(|| ("assumes".into(), assumes.into())));
            members.extend((!document.matrix.is_empty()).then(|| ("matrix".into(), document.matrix.clone().into())));
            members.extend(parts.as_object().cloned().unwrap_or_default());
        }
        plan
    }

    /// Open questions leave gaps that the validator would only name again, so then only its rules count.
    fn validate(&self, plan: &Value, document: &Document, is_complete: bool, questions: &mut Vec<Question>) {
        let invalid = self.planner.validator.validate("", plan.to_string()).err();
        for refusal in
            invalid.iter().flat_map(|invalid| &invalid.diagnostics).filter(|one| is_complete || one.code.is_rule())
        {
            let text = format!(
                "The validator refuses this plan ({}): {}. To go on, {}.",
                refusal.code,
                refusal.message,
                refusal.help.trim_end_matches('?')
            );
            let step = refusal
                .pointer
                .strip_prefix("/plan/")
                .and_then(|rest| document.places.get(rest.split('/').next()?.parse::<usize>().ok()?));
            let place = step
                .filter(|place| place.clause > 0 && questions.iter().all(|asked| asked.id != clause_id(place.clause)));
            questions.push(match place {
                Some(place) => {
                    Question::new(clause_id(place.clause), QuestionKind::Refused, text).about(&self.job(), place)
                }
                None => Question::new(format!("refused{}", questions.len() + 1), QuestionKind::Refused, text),
            });
        }
    }
}
