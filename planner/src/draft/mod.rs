//! One sentence on its way to a plan. Answers merge into it with no further model call.

mod answering;
mod learning;
mod planned;

use std::ops::Range;

use serde_json::{Value, json};
use skillflow_registry::Catalogue;

pub use self::planned::{Planned, PlannedBy};
use crate::answers::{Answers, Stored};
use crate::browse::{self, Advice};
use crate::job::Job;
use crate::lessons::Lesson;
use crate::link::link;
use crate::model::{Opinion, Verdict};
use crate::secrets::Redacted;
use crate::sketch::Sketch;
use crate::{Model, PlanError, Planner, every, follow_up, read, retrieve};

pub struct Draft<'p, 'a> {
    planner: &'p Planner<'a>,
    redacted: Redacted,
    sentence: Range<usize>,
    /// The plan that the sentence changes.
    earlier: Option<Value>,
    answers: Vec<Stored>,
    opinion: Option<Opinion>,
    advice: Option<Advice>,
    lessons: Vec<Lesson>,
}

impl<'p, 'a> Draft<'p, 'a> {
    pub(crate) fn new(planner: &'p Planner<'a>, sentence: &str, earlier: Option<Value>) -> Self {
        let mut redacted = Redacted::default();
        let sentence = redacted.add(sentence, false, &planner.words, &planner.validator.variables);
        Self {
            planner,
            redacted,
            sentence,
            earlier,
            answers: Vec::new(),
            opinion: None,
            advice: None,
            lessons: Vec::new(),
        }
    }

    fn job(&self) -> Job<'_, 'a> {
        let (text, answers) =
            (self.redacted.text.as_str(), Answers { text: &self.redacted.text, stored: &self.answers });
        Job {
            validator: self.planner.validator,
            words: &self.planner.words,
            text,
            sentence: self.sentence.clone(),
            answers,
            lessons: &self.lessons,
            pages: &self.planner.settings.pages,
        }
    }

    pub(crate) async fn consult(&mut self, model: &Model) -> Result<(), PlanError> {
        if let Some((_, questions)) = browse::plan(&self.job(), None) {
            self.advice = Advice::ask(model, &self.job(), &questions).await?;
            return Ok(());
        }
        // Most of a written case is set-up that it leaves open, on which two readers need not agree.
        if crate::text::lines(&self.redacted.text, self.sentence.clone()).is_none()
            || !self.planned().questions.is_empty()
        {
            self.opinion = Some(Opinion::ask(model, &self.job(), &self.planner.settings.examples, None).await?);
        }
        Ok(())
    }

    pub(crate) fn catalogue(&self) -> &'a Catalogue {
        &self.planner.validator.catalogue
    }

    /// With its secrets masked.
    pub(crate) fn sentence(&self) -> String {
        self.redacted.mask(&self.redacted.text[self.sentence.clone()])
    }

    /// The skills that a model is shown for this sentence.
    pub(crate) fn retrieved(&self) -> Vec<String> {
        let (job, words) = (self.job(), &self.planner.words);
        let tokens = read::tokens(&job);
        retrieve::skills(words, &tokens, &read::read(&job, &tokens, Sketch::default()))
            .into_iter()
            .map(|skill| words.name(skill))
            .collect()
    }

    /// What the model made of the sentence, for [`Planner::resume`]. It holds no secret.
    pub fn opinion(&self) -> Option<Value> {
        self.opinion
            .as_ref()
            .map(|opinion| json!(opinion))
            .or(self.advice.as_ref().map(|advice| json!({"pages": advice})))
    }

    pub(crate) fn with_opinion(self, stored: Option<Value>) -> serde_json::Result<Self> {
        Ok(match stored {
            Some(mut stored) if stored.get("pages").is_some() => {
                Self { advice: serde_json::from_value(stored["pages"].take())?, ..self }
            }
            _ => Self { opinion: stored.map(serde_json::from_value).transpose()?, ..self },
        })
    }

    pub fn planned(&self) -> Planned {
        let job = self.job();
        if let Some((document, questions)) =
            self.earlier.is_none().then(|| browse::plan(&job, self.advice.as_ref())).flatten()
        {
            let planned_by = match &self.advice {
                Some(advice) if advice.is_used() => PlannedBy::Model { name: advice.name.clone() },
                advice => {
                    let because = |advice: &Advice| {
                        Some(format!(
                            "the model `{}` gave no usable answer ({})",
                            advice.name,
                            advice.mistake.as_ref()?
                        ))
                    };
                    PlannedBy::BuiltIn { because: advice.as_ref().and_then(because) }
                }
            };
            return self.finish(document, questions, planned_by);
        }
        let tokens = read::tokens(&job);
        let mut planned_by = PlannedBy::BuiltIn { because: None };
        let (document, questions) = match (&self.earlier, every::plan(&job), &self.opinion) {
            (Some(plan), ..) => follow_up::apply(&job, &tokens, plan),
            (_, Some(matrix), opinion) => {
                planned_by =
                    PlannedBy::BuiltIn { because: opinion.as_ref().map(|_| "a model writes no matrix".into()) };
                matrix
            }
            (.., Some(opinion)) => {
                let Verdict { sketch, question, by } =
                    opinion.weigh(&job, &tokens, read::read(&job, &tokens, Sketch::default()));
                let (document, questions) = link(&job, sketch);
                planned_by = by;
                (document, question.into_iter().chain(questions).collect())
            }
            _ => link(&job, read::read(&job, &tokens, Sketch::default())),
        };
        self.finish(document, questions, planned_by)
    }
}
