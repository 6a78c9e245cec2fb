use std::collections::BTreeMap;

use skillflow_llm::{Model, ModelError};
use skillflow_project::{Project, ProjectError};
use skillflow_reader::{Lint, Section, Vocabulary, YES, count_clauses, labels};
use skillflow_registry::page::Page;
use skillflow_registry::{Catalogue, Masker};
use skillflow_validator::Validator;

use crate::questions::REVIEW;
use crate::secrets::Redacted;

use crate::{Question, QuestionKind};

pub const SENTENCE_CHARS: usize = 2_000;
const SEARCH_RESULTS: usize = 15;
/// The most clauses that the built-in reader takes. A written case may have three times as many.
const CLAUSES: usize = 40;

pub struct Planner<'a> {
    pub(crate) validator: &'a Validator,
    pub(crate) words: Vocabulary<'a>,
    pub(crate) project: &'a Project,
    /// Without a model, the built-in reader plans.
    model: Option<Model>,
    /// What people have answered, by the topic of the question.
    pub(crate) past_answers: BTreeMap<String, String>,
    /// A plan of less confidence needs review.
    pub(crate) min_confidence: f64,
    pub(crate) pages: Vec<Page>,
    known_secrets: Masker,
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
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("a model began this plan, and none is configured now; set one, or send the sentence again")]
    NoModel,
    #[error("this was planned before the present model or release; send the sentence again")]
    Outdated,
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error("a service could not be reached; `skillflow doctor` says which")]
    Unreachable,
    #[error("interrupted")]
    Interrupted,
    #[error("the answer to `{id}` {fault}")]
    BadAnswer { id: String, fault: String },
}

impl<'a> Planner<'a> {
    pub fn of(project: &'a Project) -> Result<Self, ProjectError> {
        let validator = project.validator();
        if validator.catalogue.is_empty() {
            return Err(ProjectError::NoSkills);
        }
        Ok(Self {
            validator,
            project,
            min_confidence: project.min_confidence()?,
            model: project.model()?,
            past_answers: project.past_answers()?,
            pages: project.pages()?,
            known_secrets: validator.variables.masker(),
            words: Vocabulary::new(&validator.catalogue, &project.aliases()),
        })
    }

    pub fn with_model(self, model: Option<Model>) -> Self {
        Self { model, ..self }
    }

    /// Replaces the project's secrets with a masker from [`masker_for`](crate::masker_for), which knows more. A password that
    /// one case of a file names as such is then also a secret in a case that only says "log in as ada with hunter2".
    pub fn with_known_secrets(self, known_secrets: Masker) -> Self {
        Self { known_secrets, ..self }
    }

    pub fn known_secrets(&self) -> &Masker {
        &self.known_secrets
    }

    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// A sentence or an answer that may be kept. `stand_in` gives a [`STAND_IN`](crate::STAND_IN) for each secret.
    pub fn conceal(&self, text: &str, is_secret: bool, stand_in: impl Fn(&str) -> String) -> Result<String, PlanError> {
        let mut redacted = Redacted::default();
        redacted.add(self.checked(text)?, is_secret, self);
        Ok(redacted.concealed(stand_in))
    }

    /// The names of the skills that the words may mean, the likeliest first.
    pub fn search(&self, words: &str) -> Vec<String> {
        self.words.search(words).into_iter().take(SEARCH_RESULTS).map(String::from).collect()
    }

    /// The question for a plan that is too unsure to run unread.
    pub(crate) fn review_question(&self, confidence: f64) -> Option<Question> {
        let limit = self.min_confidence;
        let text =
            format!("Much of this plan is inferred: its confidence is {confidence}, under {limit}. Is it right?");
        (confidence < limit).then(|| Question::new(REVIEW.into(), QuestionKind::Review, text).offering([YES.into()]))
    }

    /// Masks the question's secrets, and recommends what a person once answered. `--yes` takes that only as a choice
    /// among skills.
    pub(crate) fn present(&self, question: &mut Question, redacted: &Redacted) {
        let Question { text, quote, pieces, choices, recommended, .. } = question;
        std::iter::once(text)
            .chain(quote)
            .chain(pieces.iter_mut().map(|piece| &mut piece.text))
            .chain(choices)
            .chain(recommended)
            .for_each(|text| *text = redacted.mask(text));
        let Some(past) = question.topic().and_then(|topic| self.past_answers.get(&topic)) else { return };
        let is_a_choice = question.choices.contains(past);
        // An answer that dropped the words last time is not recommended.
        let drops_words = [YES, skillflow_reader::SKIP].contains(&past.as_str()) && !is_a_choice;
        if question.kind != QuestionKind::Refused
            && !drops_words
            && (is_a_choice || question.kind != QuestionKind::Skill)
        {
            question.may_be_assumed = is_a_choice && (question.may_be_assumed || question.kind == QuestionKind::Skill);
            question.recommended = Some(past.clone());
        }
    }

    pub(crate) fn checked<'s>(&self, sentence: &'s str) -> Result<&'s str, PlanError> {
        let sentence = sentence.trim_start_matches('\u{feff}').trim();
        match sentence.chars().count() {
            0 => Err(PlanError::Empty),
            length if length > SENTENCE_CHARS || self.model.is_none() && self.has_too_many_clauses(sentence) => {
                Err(PlanError::TooLong)
            }
            _ => Ok(sentence),
        }
    }

    pub(crate) fn has_too_many_clauses(&self, text: &str) -> bool {
        let is_a_case = labels(text).iter().any(|(section, _)| *section == Section::Expected);
        count_clauses(&self.words, text) > if is_a_case { 3 * CLAUSES } else { CLAUSES }
    }
}

/// The skills that a sentence could not name, or could not tell from others.
pub fn lint(catalogue: &Catalogue, aliases: &[Vec<String>]) -> Vec<Lint> {
    Vocabulary::new(catalogue, aliases).lint()
}
