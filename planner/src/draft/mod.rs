//! The built-in reader's draft. It reads the sentence anew with each answer, so the same answers always give the same plan.

mod answering;
mod finish;
mod learning;

use std::ops::Range;

use serde_json::Value;

use crate::answers::{Answers, Stored};
use crate::browse;
use crate::job::Job;
use crate::lessons::Lesson;
use crate::link::link;
use crate::secrets::Redacted;
use crate::sketch::Sketch;
use crate::{Planned, Planner, every, follow_up, read};

#[derive(Clone)]
pub(crate) struct Draft<'p, 'a> {
    planner: &'p Planner<'a>,
    pub(crate) redacted: Redacted,
    sentence: Range<usize>,
    /// The plan that the sentence changes.
    earlier: Option<Value>,
    answers: Vec<Stored>,
    lessons: Vec<Lesson>,
}

impl<'p, 'a> Draft<'p, 'a> {
    pub(crate) fn new(planner: &'p Planner<'a>, sentence: &str, earlier: Option<Value>) -> Self {
        let mut redacted = Redacted::default();
        let sentence = redacted.add(sentence, false, &planner.words, &planner.validator.variables);
        Self { planner, redacted, sentence, earlier, answers: Vec::new(), lessons: Vec::new() }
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
            pages: &self.planner.pages,
        }
    }

    /// With its secrets masked.
    pub(crate) fn sentence(&self) -> String {
        self.redacted.mask(&self.redacted.text[self.sentence.clone()])
    }

    pub fn planned(&self) -> Planned {
        let job = self.job();
        let (document, questions) = match &self.earlier {
            Some(plan) => follow_up::apply(&job, &read::tokens(&job), plan),
            None => browse::plan(&job)
                .or_else(|| every::plan(&job))
                .unwrap_or_else(|| link(&job, read::read(&job, &read::tokens(&job), Sketch::default()))),
        };
        self.finish(document, questions)
    }
}
