use std::collections::BTreeMap;

use serde_json::Value;
use skillflow_registry::page::Page;
use skillflow_validator::Validator;

use crate::secrets::Redacted;
use crate::vocabulary::Vocabulary;
use crate::{Draft, Model, retrieve};

pub const SENTENCE_CHARS: usize = 2_000;
/// The search grows faster than the sentence.
const CLAUSES: usize = 40;

pub struct Planner<'a> {
    pub(crate) validator: &'a Validator,
    pub(crate) words: Vocabulary<'a>,
    pub(crate) settings: Settings,
}

/// What a project tells its planner.
pub struct Settings {
    /// With none, the built-in reader plans alone.
    pub model: Option<Model>,
    /// Approved plans, of which a model is shown the most similar.
    pub examples: Vec<Example>,
    /// Each lists words that mean what the first of them means.
    pub aliases: Vec<Vec<String>>,
    /// What people have answered, by the topic of the question.
    pub past_answers: BTreeMap<String, String>,
    /// A plan of less confidence needs review.
    pub min_confidence: f64,
    pub pages: Vec<Page>,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub intent: String,
    pub skills: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    #[error("the sentence is empty; say what to do and what to check")]
    Empty,
    #[error(
        "the sentence is longer than the limit of {SENTENCE_CHARS} characters or {CLAUSES} clauses; split it into several tests"
    )]
    TooLong,
    #[error("the model `{name}` at {at} could not be used: {cause}")]
    Model { name: String, at: String, cause: String },
    #[error("the model's stored reading is damaged; send the sentence again")]
    BadOpinion,
    #[error("the answer to `{id}` {fault}")]
    BadAnswer { id: String, fault: String },
}

impl<'a> Planner<'a> {
    pub fn new(validator: &'a Validator, settings: Settings) -> Self {
        Self { validator, words: Vocabulary::new(&validator.catalogue, &settings.aliases), settings }
    }

    pub fn model(&self) -> Option<&Model> {
        self.settings.model.as_ref()
    }

    /// The only call that may reach a model.
    pub async fn read(&self, sentence: &str) -> Result<Draft<'_, 'a>, PlanError> {
        let mut draft = Draft::new(self, self.checked(sentence)?, None);
        if let Some(model) = self.model() {
            draft.consult(model).await?;
        }
        Ok(draft)
    }

    /// Reads a sentence again with the [`Draft::opinion`] of its first reading, and calls no model.
    pub fn resume(&self, sentence: &str, opinion: Option<Value>) -> Result<Draft<'_, 'a>, PlanError> {
        Draft::new(self, self.checked(sentence)?, None).with_opinion(opinion).map_err(|_| PlanError::BadOpinion)
    }

    /// A sentence or an answer that may be kept. `stand_in` gives a [`STAND_IN`](crate::STAND_IN) for each secret.
    pub fn conceal(&self, text: &str, is_secret: bool, stand_in: impl Fn(&str) -> String) -> Result<String, PlanError> {
        let mut redacted = Redacted::default();
        redacted.add(self.checked(text)?, is_secret, &self.words, &self.validator.variables);
        Ok(redacted.concealed(stand_in))
    }

    /// The names of the skills that the words may mean, the likeliest first.
    pub fn search(&self, words: &str) -> Vec<String> {
        let found = retrieve::for_clause(&self.words, &self.words.tokens(words, 0..words.len()));
        found.into_iter().map(|skill| self.words.name(skill)).collect()
    }

    /// Changes a valid `plan` as the sentence says: "use a card instead". The built-in reader does this alone.
    pub fn follow_up(&self, plan: Value, sentence: &str) -> Result<Draft<'_, 'a>, PlanError> {
        Ok(Draft::new(self, self.checked(sentence)?, Some(plan)))
    }

    fn checked<'s>(&self, sentence: &'s str) -> Result<&'s str, PlanError> {
        let sentence = sentence.trim_start_matches('\u{feff}').trim();
        match sentence.chars().count() {
            0 => Err(PlanError::Empty),
            length if length > SENTENCE_CHARS || self.has_too_many_clauses(sentence) => Err(PlanError::TooLong),
            _ => Ok(sentence),
        }
    }

    pub(crate) fn has_too_many_clauses(&self, text: &str) -> bool {
        let tokens = self.words.tokens(text, 0..text.len());
        // In a case, labels and numbers count as clauses.
        let limit = if crate::text::lines(text, 0..text.len()).is_some() { 3 * CLAUSES } else { CLAUSES };
        tokens.split(|token| token.role().is_joint()).filter(|clause| !clause.is_empty()).count() > limit
    }
}
