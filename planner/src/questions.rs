//! What a person must settle before a plan may run.

use serde::Serialize;

/// The id of the question that a person answers to let a plan run as it is.
pub(crate) const REVIEW: &str = "review";

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// The id by which `--answer` names the question.
    pub id: String,
    pub kind: QuestionKind,
    pub text: String,
    /// The words that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// The quote in pieces, where the built-in reader has no place for some of its words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<Piece>,
    /// Other text is an answer too.
    pub choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommended: Option<String>,
    /// The line of the sentence that they stand on, from 0.
    #[serde(skip)]
    pub line: Option<usize>,
    /// Whether `--yes` may give the recommended answer.
    #[serde(skip)]
    pub may_be_assumed: bool,
    /// Whether its answer must not be shown or stored.
    #[serde(skip)]
    pub is_secret: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Piece {
    pub text: String,
    /// Whether it is shown underlined.
    pub unplaced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QuestionKind {
    /// No skill accounts for some words.
    NotUnderstood,
    Skill,
    Value,
    Expectation,
    /// The draft holds a likely reading.
    Confirm,
    /// Two readings fit, or the model gave nothing usable.
    Doubt,
    /// The validator refuses the plan that the sentence asks for.
    Refused,
    /// The plan's confidence is under the project's limit.
    Review,
}

impl Question {
    pub(crate) fn new(id: String, kind: QuestionKind, text: impl Into<String>) -> Self {
        Self {
            id,
            kind,
            text: text.into(),
            quote: None,
            pieces: Vec::new(),
            line: None,
            choices: Vec::new(),
            recommended: None,
            may_be_assumed: false,
            is_secret: false,
        }
    }

    pub(crate) fn offering(self, choices: impl IntoIterator<Item = String>) -> Self {
        Self { choices: choices.into_iter().collect(), ..self }
    }

    pub(crate) fn recommending(self, answer: Option<String>) -> Self {
        Self { may_be_assumed: answer.is_some(), recommended: answer, ..self }
    }

    /// Under what an answer to it is remembered, if it would be of use another time.
    pub fn topic(&self) -> Option<String> {
        let may_recur = self.id.starts_with("clause") || matches!(self.kind, QuestionKind::Skill | QuestionKind::Value);
        if may_recur && !self.is_secret { Self::topic_of(&self.id, self.quote.as_deref()) } else { None }
    }

    /// A question about a clause is known by its words, and any other by its id.
    pub fn topic_of(id: &str, quote: Option<&str>) -> Option<String> {
        if id.starts_with("clause") {
            quote.map(|quote| format!("\"{}\"", quote.to_lowercase()))
        } else {
            Some(id.to_owned())
        }
    }
}
