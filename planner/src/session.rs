//! One sentence on its way to a plan. The command line, the chat, MCP, written cases and `eval` all go through it.

use std::fmt;
use std::path::PathBuf;

use serde_json::{Value, json};
use skillflow_plan::Plan;

use crate::built_in::BuiltInDraft;
use crate::model::{Memory, ModelDraft};
use crate::secrets::Redacted;
use crate::{PlanError, Planned, Planner, Question, SENTENCE_CHARS};

/// What to plan.
#[derive(Clone, Default)]
pub struct Brief {
    /// A sentence, or a written case under its labels.
    pub sentence: String,
    /// The valid plan that the sentence changes, as in "use a card instead".
    pub earlier: Option<Plan>,
    /// Where the plan will be saved, from which it names sub-plans. By default, directly under `plans/`.
    pub file: Option<PathBuf>,
    /// A plan whose shape the new one should have, because both are rows of one outline.
    pub like: Option<Plan>,
}

impl Brief {
    pub fn new(sentence: impl Into<String>) -> Self {
        Self { sentence: sentence.into(), ..Self::default() }
    }
}

/// What a session is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    Choosing,
    Writing,
    Mending,
    Comparing,
    Trying,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Choosing => "Choosing skills",
            Self::Writing => "Writing the plan",
            Self::Mending => "Mending the plan",
            Self::Comparing => "Comparing the plan with the sentence",
            Self::Trying => "Trying the plan",
        })
    }
}

/// A function that is called as each stage starts.
pub type Progress<'p> = &'p dyn Fn(Stage);

#[derive(Clone)]
pub(crate) enum Author<'p> {
    BuiltIn(Box<BuiltInDraft<'p>>),
    Model(Box<ModelDraft<'p>>),
}

/// Only [`think`](Self::think), [`settle`](Self::settle) and [`try_out`](Self::try_out) reach a model. Dropping the
/// future of the first two stops the request.
#[derive(Clone)]
pub struct Session<'p> {
    pub(crate) planner: &'p Planner<'p>,
    pub(crate) author: Author<'p>,
    pub(crate) file: Option<PathBuf>,
}

/// Gives [`Session::settle`] its answers.
pub trait Respondent {
    /// One of the open questions with an answer that is at hand, such as one from the command line.
    fn known_answer(&mut self, questions: &[Question]) -> Option<(Question, String)>;

    /// Whether recommended answers are accepted where none is at hand. They do not count as a person's.
    fn accepts_recommended(&self) -> bool {
        false
    }

    /// Asks a person the first open question. `None` leaves the questions open.
    fn ask(&mut self, _planned: &Planned) -> impl Future<Output = Option<String>> {
        std::future::ready(None)
    }

    /// Hears how the answer was taken. An error that it gives ends the session.
    fn taken(
        &mut self,
        session: &Session,
        question: &Question,
        answer: &str,
        result: Result<(), PlanError>,
    ) -> Result<(), PlanError>;
}

impl<'p> Planner<'p> {
    /// With a model, the model plans and the built-in reader is never called. Nothing is sent until the session thinks.
    pub fn begin(&'p self, brief: Brief) -> Result<Session<'p>, PlanError> {
        self.session(brief, self.model().map(|_| Memory::default()))
    }

    /// Goes on from a [`Session::memory`]. The answers since must be given again, in order.
    pub fn resume(&'p self, brief: Brief, memory: Option<&Value>) -> Result<Session<'p>, PlanError> {
        match memory {
            Some(stored) => {
                self.session(brief, Some(serde_json::from_value(stored.clone()).map_err(|_| PlanError::Outdated)?))
            }
            None if self.model().is_some() => Err(PlanError::Outdated),
            None => self.session(brief, None),
        }
    }

    fn session(&'p self, brief: Brief, memory: Option<Memory>) -> Result<Session<'p>, PlanError> {
        let (sentence, file) = (self.checked(&brief.sentence)?.to_owned(), brief.file.clone());
        let author = match memory {
            Some(memory) => Author::Model(Box::new(ModelDraft::new(self, brief, &sentence, memory))),
            None => Author::BuiltIn(Box::new(BuiltInDraft::new(self, brief, &sentence))),
        };
        Ok(Session { planner: self, author, file })
    }
}

impl Session<'_> {
    /// Whether the model has yet to read the sentence or the latest answer. Until it has, there is no plan.
    pub fn needs_model(&self) -> bool {
        matches!(&self.author, Author::Model(draft) if draft.is_behind())
    }

    pub async fn think(&mut self, progress: Progress<'_>) -> Result<(), PlanError> {
        match &mut self.author {
            Author::Model(draft) if draft.is_behind() => draft.consult(progress).await,
            _ => Ok(()),
        }
    }

    pub fn planned(&self) -> Planned {
        match &self.author {
            Author::BuiltIn(draft) => draft.planned(),
            Author::Model(draft) => draft.planned(),
        }
    }

    /// Gives one of this session's plans as it may be saved or printed: a password that was typed becomes a variable, and
    /// the project keeps its value where git does not look.
    pub fn without_typed_secrets(&self, plan: &Plan) -> Result<Plan, skillflow_project::ProjectError> {
        self.redacted().with_variables(plan, self.planner)
    }

    /// Gives one of this session's plans with `***` for each input that is a typed password, to be shown.
    pub fn masked(&self, plan: &Plan) -> Plan {
        let (mut plan, masker) = (plan.clone(), self.masker());
        plan.change_steps(|step| {
            if let Some(skillflow_plan::FromMatrix::Written(inputs)) = &mut step.inputs {
                let texts = inputs
                    .values_mut()
                    .filter_map(|value| if let Value::String(text) = value { Some(text) } else { None });
                texts.for_each(|text| masker.mask_values(text));
            }
        });
        plan
    }

    /// Gives a masker that knows the project's secrets and those that were typed in this session.
    pub fn masker(&self) -> skillflow_registry::Masker {
        let mut masker = self.planner.known_secrets().clone();
        self.redacted().teach(&mut masker);
        masker
    }

    fn redacted(&self) -> &Redacted {
        match &self.author {
            Author::BuiltIn(draft) => &draft.redacted,
            Author::Model(draft) => &draft.redacted,
        }
    }

    /// What the model has said, for [`Planner::resume`]. It holds no secret.
    pub fn memory(&self) -> Option<Value> {
        if let Author::Model(draft) = &self.author { Some(json!(draft.memory())) } else { None }
    }

    /// The sentence, with its secrets masked.
    pub fn sentence(&self) -> String {
        match &self.author {
            Author::BuiltIn(draft) => draft.sentence(),
            Author::Model(draft) => draft.sentence(),
        }
    }

    /// Thinks, and takes the respondent's answers until it has no more or nothing is asked.
    pub async fn settle(
        &mut self,
        respondent: &mut impl Respondent,
        progress: Progress<'_>,
    ) -> Result<Planned, PlanError> {
        loop {
            self.think(progress).await?;
            let planned = self.planned();
            let known =
                respondent.known_answer(&planned.questions).or_else(|| respondent.known_answer(&planned.optional));
            let (question, answer) = match (known, planned.questions.first()) {
                (Some(known), _) => known,
                (None, None) => return Ok(planned),
                _ if respondent.accepts_recommended() && self.accept_recommended(&planned) => continue,
                (None, Some(first)) => match respondent.ask(&planned).await {
                    Some(answer) => (first.clone(), answer),
                    None => return Ok(planned),
                },
            };
            let result = self.answer(&question, &answer, true);
            respondent.taken(self, &question, &answer, result)?;
            // The model would ask its other questions anew, under other ids, so the answers at hand go to it together.
            let mut others: Vec<_> = planned.questions.into_iter().filter(|other| other.id != question.id).collect();
            while let Some((question, answer)) = self.needs_model().then(|| respondent.known_answer(&others)).flatten()
            {
                others.retain(|other| other.id != question.id);
                let result = self.answer(&question, &answer, true);
                respondent.taken(self, &question, &answer, result)?;
            }
        }
    }

    /// Answers one of the open questions. What no person answered leaves the plan pending review.
    pub fn answer(&mut self, question: &Question, answer: &str, is_by_person: bool) -> Result<(), PlanError> {
        let answer = answer.trim();
        let refuse = |fault: &str| Err(PlanError::BadAnswer { id: question.id.clone(), fault: fault.into() });
        match &mut self.author {
            _ if answer.is_empty() => refuse("is empty"),
            _ if answer.chars().count() > SENTENCE_CHARS => refuse("is longer than a sentence may be"),
            Author::BuiltIn(draft) => draft
                .check_answer(question, answer, is_by_person)
                .map(|()| draft.store(&question.id, answer, question.is_secret, is_by_person)),
            Author::Model(draft) => ModelDraft::check_answer(question, answer, is_by_person)
                .map(|()| draft.store(&question.id, answer, is_by_person)),
        }
    }

    /// Takes again, unchecked, an answer that was accepted before and [concealed](Planner::conceal).
    pub fn repeat_answer(&mut self, id: &str, answer: &str, is_by_person: bool) {
        match &mut self.author {
            Author::BuiltIn(draft) => draft.store(id, answer, false, is_by_person),
            Author::Model(draft) => draft.store(id, answer.trim(), is_by_person),
        }
    }

    /// Gives one recommended answer that fills no unknown, invents no expectation and drops no words, if there is one.
    /// A model asks only what changes the test, so none of its questions has such an answer.
    pub fn accept_recommended(&mut self, planned: &Planned) -> bool {
        match &mut self.author {
            Author::BuiltIn(draft) => draft.accept_recommended(planned),
            Author::Model(_) => false,
        }
    }

    /// Makes a person's answer the recommendation for the next time that the same is asked, if it holds no secret and
    /// has settled its question.
    pub fn remember(&self, question: &Question, answer: &str) -> Result<(), skillflow_project::ProjectError> {
        let has_no_secret =
            self.planner.conceal(answer, question.is_secret, |_| String::new()).is_ok_and(|text| text == answer.trim());
        let is_settled = || self.planned().questions.iter().all(|open| open.id != question.id);
        match question.topic() {
            Some(topic) if has_no_secret && is_settled() => self.planner.project.remember(&topic, answer.trim()),
            _ => Ok(()),
        }
    }
}
