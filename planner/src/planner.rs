use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_validator::Validator;

use crate::link::{Linked, link};
use crate::model::Job;
use crate::read::read;
use crate::secrets::Redacted;
use crate::vocabulary::Vocabulary;
use crate::{Model, Question, QuestionKind};

pub const SENTENCE_CHARS: usize = 2_000;

pub struct Planner<'a> {
    pub validator: &'a Validator,
    /// With none, the built-in reader plans alone.
    pub model: Option<Model>,
    /// Saved plans, of which a model is shown the most similar.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub intent: String,
    pub skills: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planned {
    /// The best draft, a whole plan document. With no questions it is valid; with any it is pending review.
    pub plan: Option<Value>,
    pub questions: Vec<Question>,
    pub planned_by: PlannedBy,
    /// The positions, from 0, of the steps that the sentence does not name.
    pub added: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "reader", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PlannedBy {
    BuiltIn,
    Model { name: String },
}

impl fmt::Display for PlannedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("the built-in reader"),
            Self::Model { name } => write!(f, "the model `{name}`, checked by the built-in reader"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    #[error("the sentence is empty; say what to do and what to check")]
    Empty,
    #[error("the sentence is longer than the limit of {SENTENCE_CHARS} characters; split it into several tests")]
    TooLong,
    #[error("the model `{name}` at {at} could not be used: {cause}")]
    Model { name: String, at: String, cause: String },
}

impl Planner<'_> {
    pub async fn plan(&self, sentence: &str) -> Result<Planned, PlanError> {
        let sentence = sentence.trim_start_matches('\u{feff}').trim();
        match sentence.chars().count() {
            0 => return Err(PlanError::Empty),
            length if length > SENTENCE_CHARS => return Err(PlanError::TooLong),
            _ => {}
        }
        let vocabulary = Vocabulary::new(&self.validator.catalogue);
        let masker = self.validator.variables.masker();
        let redact = |text: &str| Redacted::new(text, &vocabulary, &self.validator.variables, &masker);
        let redacted = redact(sentence);
        let sentence = redacted.sentence.as_str();
        let built_in = || link(read(&vocabulary, sentence, &|_, _| false), self.validator, sentence);
        let Some(model) = &self.model else { return Ok(self.finish(built_in(), PlannedBy::BuiltIn, &redacted)) };

        let masked = |example: &Example| {
            let intent = redact(&example.intent.chars().take(SENTENCE_CHARS).collect::<String>());
            Example { intent: intent.mask(&intent.sentence), skills: example.skills.clone() }
        };
        let examples: Vec<_> = self.examples.iter().map(masked).collect();
        let job = Job { validator: self.validator, vocabulary: &vocabulary, sentence, examples: &examples };
        Ok(match job.read_with(model).await? {
            Ok(linked) => self.finish(linked, PlannedBy::Model { name: model.name.clone() }, &redacted),
            Err(mistake) => {
                let mut linked = built_in();
                let text = format!(
                    "The model `{}` gave no usable answer ({mistake}), so the draft is the built-in reader's. Is it right?",
                    model.name
                );
                linked.questions.push(Question::new(QuestionKind::Doubt, text));
                self.finish(linked, PlannedBy::BuiltIn, &redacted)
            }
        })
    }

    fn finish(&self, linked: Linked, planned_by: PlannedBy, redacted: &Redacted) -> Planned {
        let Linked { steps, asserts, finally, added, mut questions } = linked;
        if steps.is_empty() && questions.is_empty() {
            questions.push(Question::new(
                QuestionKind::NotUnderstood,
                "The sentence names nothing to do. What should the test do?",
            ));
        }
        let mut plan = (!steps.is_empty()).then(
            || json!({"version": 1, "intent": redacted.mask(&redacted.sentence), "plan": steps, "asserts": asserts}),
        );
        if let Some(plan) = &mut plan {
            if !finally.is_empty() {
                plan["finally"] = finally.into();
            }
            redacted.restore(plan);
            // Open questions leave gaps that the validator would only name again.
            let is_complete =
                questions.iter().all(|question| matches!(question.kind, QuestionKind::Confirm | QuestionKind::Doubt));
            let invalid = self.validator.validate("", plan.to_string()).err();
            for refusal in
                invalid.iter().flat_map(|invalid| &invalid.diagnostics).filter(|one| is_complete || one.code.is_rule())
            {
                let text = format!(
                    "The validator refuses this plan ({}): {}. To go on, {}.",
                    refusal.code,
                    refusal.message,
                    refusal.help.trim_end_matches('?')
                );
                questions.push(Question::new(QuestionKind::Refused, text));
            }
            if !questions.is_empty() {
                plan["review"] = "pending".into();
            }
        }
        for Question { text, quote, choices, .. } in &mut questions {
            std::iter::once(text).chain(quote).chain(choices).for_each(|text| *text = redacted.mask(text));
        }
        Planned { plan, questions, planned_by, added }
    }
}
