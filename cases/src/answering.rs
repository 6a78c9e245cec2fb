//! The answers that a case's questions get: those of the command line, and those kept from earlier imports.

use skillflow_planner::{PlanError, Planner, Question, Respondent, STAND_IN, Session};
use skillflow_project::ProjectError;

use crate::case::fingerprint;
use crate::importer::Choices;
use crate::ledger::StoredAnswer;

pub(crate) struct KnownAnswers<'k> {
    planner: &'k Planner<'k>,
    case: String,
    /// The answers from the command line, each with the id of its question.
    given: Vec<(String, String)>,
    /// Answers from a conversation, which go only to the questions that no kept answer fits.
    replies: Vec<(String, String)>,
    kept: Vec<StoredAnswer>,
    /// The answers that the case's rows have used so far, apart from any that hold a secret.
    used: Vec<StoredAnswer>,
    /// The text of the row in hand, and the answers that it has not taken yet.
    text: String,
    unused: Vec<StoredAnswer>,
    is_last_given: bool,
}

impl<'k> KnownAnswers<'k> {
    pub fn new(planner: &'k Planner<'k>, case: &str, choices: &Choices, kept: Vec<StoredAnswer>) -> Self {
        Self {
            planner,
            case: case.to_owned(),
            given: choices.answers.clone(),
            replies: choices.replies.clone(),
            kept,
            used: Vec::new(),
            text: String::new(),
            unused: Vec::new(),
            is_last_given: false,
        }
    }

    /// Starts on the next row of the case, for which the answers of the rows before hold too.
    pub fn begin(&mut self, text: String) {
        (self.text, self.unused) = (text, [&self.used[..], &self.kept].concat());
    }

    /// The answers to keep with the case.
    pub fn finish(self) -> Result<Vec<StoredAnswer>, ProjectError> {
        match self.given.first().or(self.replies.first()) {
            Some((id, _)) => Err(ProjectError::Usage(format!("{} has no open question `{id}`", self.case))),
            None => Ok(self.used),
        }
    }

    /// A clause's number shifts with the text, so the question stands for it. What is asked of the whole holds for one text.
    fn answer_to(&self, question: &Question, answer: &str) -> StoredAnswer {
        let asked = if question.id.starts_with("clause") { &question.text } else { &question.id };
        let about = question.quote.clone().or_else(|| Some(fingerprint(&self.text)));
        StoredAnswer { question: asked.clone(), about, answer: answer.to_owned() }
    }
}

impl Respondent for KnownAnswers<'_> {
    fn known_answer(&mut self, questions: &[Question]) -> Option<(Question, String)> {
        let position = |question| self.unused.iter().position(|own| *own == self.answer_to(question, &own.answer));
        let kept = questions.iter().find_map(|question| Some((question, position(question)?)));
        let given = take(&mut self.given, questions);
        let given = if given.is_none() && kept.is_none() { take(&mut self.replies, questions) } else { given };
        self.is_last_given = given.is_some();
        given.or_else(|| kept.map(|(question, at)| (question.clone(), self.unused.remove(at).answer)))
    }

    fn taken(
        &mut self,
        _: &Session,
        question: &Question,
        answer: &str,
        result: Result<(), PlanError>,
    ) -> Result<(), PlanError> {
        match result {
            Err(error) if self.is_last_given => {
                return Err(ProjectError::Usage(format!("{}: {error}", self.case)).into());
            }
            Ok(()) if without_secrets(self.planner, answer, question.is_secret).as_deref() == Some(answer) => {
                let answer = self.answer_to(question, answer);
                self.used.extend((!self.used.contains(&answer)).then_some(answer));
            }
            // A kept answer that no longer fits leaves its question open.
            _ => {}
        }
        Ok(())
    }
}

/// Removes and gives the first of the answers whose id is that of one of the questions.
fn take(answers: &mut Vec<(String, String)>, questions: &[Question]) -> Option<(Question, String)> {
    let position = |question: &Question| answers.iter().position(|(id, _)| *id == question.id);
    let (question, at) = questions.iter().find_map(|question| Some((question, position(question)?)))?;
    Some((question.clone(), answers.remove(at).1))
}

/// The text with the project's secrets as variables. `None` where it holds another secret. The chat's stand-in for a secret
/// gives nothing away, so it stays.
pub(crate) fn without_secrets(planner: &Planner, text: &str, is_secret: bool) -> Option<String> {
    let is_harmless = |secret: &str| {
        secret.starts_with("$vars.") || STAND_IN.find(secret).is_some_and(|found| found.as_str() == secret)
    };
    let stand_in = |secret: &str| if is_harmless(secret) { secret.to_owned() } else { "\0".into() };
    planner.conceal(text, is_secret, stand_in).ok().filter(|text| !text.contains('\0'))
}
