//! One sentence on its way to a plan. Answers merge into it with no further model call.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};
use skillflow_registry::Catalogue;
use skillflow_registry::page::{Locator, Snapshot};

use crate::answers::{Answers, READING, REVIEW, Stored, YES, clause_id};
use crate::browse::{self, Advice};
use crate::job::Job;
use crate::lessons::Lesson;
use crate::link::{Document, link};
use crate::model::{Opinion, Verdict};
use crate::secrets::Redacted;
use crate::sketch::Sketch;
use crate::{
    Model, PlanError, Planner, Question, QuestionKind, SENTENCE_CHARS, Usage, every, follow_up, read, retrieve,
};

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

    /// Takes in that a service refused the step at `position` of the plan with `message`, and says what that changes.
    /// `None` where neither the rules nor the model see anything to change. A plan changed so is pending review.
    pub async fn learn(&mut self, position: usize, message: &str) -> Result<Option<String>, PlanError> {
        let (words, before) = (&self.planner.words, self.planned().plan.unwrap_or_default());
        let step = &before["plan"][position];
        let Some(skill) = step["skill"].as_str().and_then(|name| words.find(name)) else { return Ok(None) };
        let steps = |draft: &Self| draft.planned().plan.unwrap_or_default()["plan"].take();
        let (mut changes, mut latest) = (Vec::new(), before["plan"].clone());
        for lesson in Lesson::all(words, skill, &step["inputs"], message) {
            let change = lesson.describe(words);
            self.lessons.push(lesson);
            match steps(self) {
                same if same == latest => drop(self.lessons.pop()),
                other => {
                    latest = other;
                    changes.push(change);
                }
            }
        }
        let is_for_the_model = changes.is_empty() && browse::plan(&self.job(), None).is_none();
        let Some(model) = self.planner.model().filter(|_| is_for_the_model) else {
            return Ok((!changes.is_empty()).then(|| changes.join(", and ")));
        };
        let refusal = format!("In a trial run, the service refused `{}` with: {message:?}", words.name(skill));
        let opinion = Opinion::ask(model, &self.job(), &self.planner.settings.examples, Some(&refusal)).await?;
        let earlier = self.opinion.replace(opinion);
        if steps(self) == latest {
            self.opinion = earlier;
            return Ok(None);
        }
        Ok(Some(format!("the model `{}` read the case anew", model.name)))
    }

    /// The same for a browser step that found no element on `page`.
    pub async fn learn_page(&mut self, missed: &Locator, page: &Snapshot) -> Result<Option<String>, PlanError> {
        let steps = |draft: &Self| draft.planned().plan.unwrap_or_default()["plan"].take();
        let (before, lesson) = (steps(self), Lesson::Page(page.path.clone(), missed.clone(), page.controls.clone()));
        let change = lesson.describe(&self.planner.words);
        self.lessons.push(lesson);
        if let Some(model) = self.planner.model() {
            self.consult(model).await?;
        }
        Ok((steps(self) != before).then_some(change))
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

    /// Answers one of the open questions. What no person answered leaves the plan pending review.
    pub fn answer(&mut self, question: &Question, answer: &str, is_by_person: bool) -> Result<(), PlanError> {
        let (answer, id) = (answer.trim(), question.id.clone());
        let fault = match question.kind {
            _ if answer.is_empty() => "is empty".to_owned(),
            QuestionKind::Review if !is_by_person => "must be a person's".to_owned(),
            _ if answer.chars().count() > SENTENCE_CHARS || self.planner.has_too_many_clauses(answer) => {
                "is longer than a sentence may be".to_owned()
            }
            _ if [REVIEW, READING].contains(&id.as_str())
                || question.kind == QuestionKind::Skill && !id.starts_with("clause") =>
            {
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

    /// The latest answer, if it is worth keeping: it holds no secret, and it settled its question.
    pub fn lasting_answer(&self) -> Option<&str> {
        let stored = self.answers.last()?;
        let text = &self.redacted.text[stored.span.clone()];
        (self.redacted.mask(text) == text && self.planned().questions.iter().all(|open| open.id != stored.id))
            .then_some(text)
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

    fn finish(&self, document: Document, mut questions: Vec<Question>, planned_by: PlannedBy) -> Planned {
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
            let limit = self.planner.settings.min_confidence;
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
        let usage =
            self.opinion.as_ref().map(|opinion| opinion.usage).or(self.advice.as_ref().map(|advice| advice.usage));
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
        let Some(past) = question.topic().and_then(|topic| self.planner.settings.past_answers.get(&topic)) else {
            return;
        };
        let is_a_choice = question.choices.contains(past);
        if question.kind != QuestionKind::Refused && (is_a_choice || question.kind != QuestionKind::Skill) {
            question.may_be_assumed = is_a_choice && (question.may_be_assumed || question.kind == QuestionKind::Skill);
            question.recommended = Some(past.clone());
        }
    }
}
