//! A linked document becomes a validated plan, with its figures and its open questions.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::Draft;
use crate::answers::{REVIEW, YES, clause_id};
use crate::link::Document;
use crate::{Question, QuestionKind, Usage};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planned {
    /// The best draft, a whole plan document. With no questions it is valid; with any it is pending review.
    pub plan: Option<Value>,
    pub questions: Vec<Question>,
    /// The share of what the plan needs that is known.
    pub completeness: f64,
    /// The mean weight of its sources.
    pub confidence: f64,
    pub planned_by: PlannedBy,
    /// The positions, from 0, of the steps that the sentence does not ask for.
    pub added: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "reader", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlannedBy {
    BuiltIn {
        /// Why the configured model's reading is not the draft.
        #[serde(skip_serializing_if = "Option::is_none")]
        because: Option<String>,
    },
    Model {
        name: String,
    },
}

impl fmt::Display for PlannedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn { because: None } => f.write_str("the built-in reader"),
            Self::BuiltIn { because: Some(reason) } => write!(f, "the built-in reader, as {reason}"),
            Self::Model { name } => write!(f, "the model `{name}`, checked by the built-in reader"),
        }
    }
}

impl Draft<'_, '_> {
    pub(super) fn finish(&self, document: Document, mut questions: Vec<Question>, planned_by: PlannedBy) -> Planned {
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
            let limit = self.planner.min_confidence;
            let is_reviewed = self.job().answers.get(REVIEW).is_some();
            if questions.is_empty() && confidence < limit && !is_reviewed {
                let text = format!(
                    "Much of this plan is inferred: its confidence is {confidence}, under {limit}. Is it right?"
                );
                questions.push(Question::new(REVIEW.into(), QuestionKind::Review, text).offering([YES.into()]));
            }
            (plan["completeness"], plan["confidence"]) = (completeness.into(), confidence.into());
            // What `--yes` lets run once is still saved as pending, so that CI does not replay it unread.
            let is_unread = !self.lessons.is_empty() || self.answers.iter().any(|stored| !stored.is_by_person);
            if !questions.is_empty() || !is_reviewed && is_unread {
                plan["review"] = "pending".into();
            }
        }
        for question in &mut questions {
            let Question { text, quote, choices, recommended, .. } = question;
            std::iter::once(text)
                .chain(quote)
                .chain(choices)
                .chain(recommended)
                .for_each(|text| *text = self.redacted.mask(text));
            self.recall(question);
        }
        let usage = None;
        Planned { plan, questions, completeness, confidence, planned_by, added: document.added, usage }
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

    /// What a person once answered is recommended. `--yes` takes it only as a choice among skills.
    fn recall(&self, question: &mut Question) {
        let Some(past) = question.topic().and_then(|topic| self.planner.past_answers.get(&topic)) else {
            return;
        };
        let is_a_choice = question.choices.contains(past);
        if question.kind != QuestionKind::Refused && (is_a_choice || question.kind != QuestionKind::Skill) {
            question.may_be_assumed = is_a_choice && (question.may_be_assumed || question.kind == QuestionKind::Skill);
            question.recommended = Some(past.clone());
        }
    }
}
