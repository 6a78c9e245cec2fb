//! Which answers a draft takes.

use super::Draft;
use crate::answers::{REVIEW, Stored, YES};
use crate::{PlanError, Planned, Question, QuestionKind};

impl Draft<'_, '_> {
    /// Answers one of the open questions. What no person answered leaves the plan pending review.
    pub fn answer(&mut self, question: &Question, answer: &str, is_by_person: bool) -> Result<(), PlanError> {
        let id = question.id.clone();
        let fault = match question.kind {
            QuestionKind::Review if !is_by_person => "must be a person's".to_owned(),
            _ if self.planner.has_too_many_clauses(answer) => "is longer than a sentence may be".to_owned(),
            _ if id == REVIEW || question.kind == QuestionKind::Skill && !id.starts_with("clause") => {
                if question.choices.iter().any(|choice| choice == answer) {
                    String::new()
                } else {
                    format!("is one of: {}", question.choices.join(", "))
                }
            }
            _ if id.starts_with("clause") && answer.parse::<f64>().is_ok() => {
                "is one of its choices or other words, not a number".to_owned()
            }
            QuestionKind::Refused if answer == YES || !id.starts_with("clause") => {
                "cannot waive a rule; change the sentence, or the saved plan".to_owned()
            }
            _ => String::new(),
        };
        if !fault.is_empty() {
            return Err(PlanError::BadAnswer { id, fault });
        }
        self.store(&id, answer, question.is_secret, is_by_person);
        Ok(())
    }

    /// Takes again, unchecked, an answer that was accepted before and [concealed](Planner::conceal).
    pub fn repeat_answer(&mut self, id: &str, answer: &str, is_by_person: bool) {
        self.store(id, answer, false, is_by_person);
    }

    fn store(&mut self, id: &str, answer: &str, is_secret: bool, is_by_person: bool) {
        let span = self.redacted.add(answer, is_secret, &self.planner.words, &self.planner.validator.variables);
        self.answers.push(Stored { id: id.to_owned(), span, is_by_person });
    }

    /// Gives one recommended answer that fills no unknown, invents no expectation and drops no words, if there is one.
    pub fn accept_recommended(&mut self, planned: &Planned) -> bool {
        let is_new = |question: &&Question| {
            question.may_be_assumed && self.answers.iter().all(|stored| stored.id != question.id || stored.is_by_person)
        };
        let question = planned.questions.iter().find(is_new);
        if let Some(Question { id, recommended, is_secret, .. }) = question {
            self.store(id, recommended.as_deref().unwrap_or(YES), *is_secret, false);
        }
        question.is_some()
    }
}
