//! The model's path: the model writes the plan, rules complete and check it, and a person settles what is left.

mod consult;
mod examine;
mod ground;
mod outcome;
mod reply;
mod show;
mod trying;

use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillflow_llm::Usage;
use skillflow_plan::Plan;
use skillflow_reader::{SKIP, YES};
use skillflow_registry::page::Control;

use self::show::Chosen;
use crate::questions::REVIEW;
use crate::secrets::Redacted;
use crate::{Brief, PlanError, Planner, Question, QuestionKind};

/// What the id of a question about waiving a rule starts with.
const ALLOW: &str = "allow.";

/// One request on its way to a plan. All its texts have placeholders in place of secrets.
#[derive(Clone)]
pub(crate) struct ModelDraft<'p> {
    planner: &'p Planner<'p>,
    pub(crate) redacted: Redacted,
    sentence: Range<usize>,
    /// The plan that the sentence changes.
    earlier: Option<Plan>,
    like: Option<Plan>,
    file: Option<PathBuf>,
    /// The answers in words, which the model must read.
    answers: Vec<TesterAnswer>,
    /// The rules that a person has waived.
    waived: Vec<String>,
    is_reviewed: bool,
    memory: Memory,
}

#[derive(Clone)]
struct TesterAnswer {
    question: Question,
    /// Where the answer stands in the redacted text of the request.
    span: Range<usize>,
    is_by_person: bool,
}

/// What the model has said, so that a session can go on later without asking it again. Conversations store it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    model: String,
    turns: Vec<Turn>,
    usage: Usage,
}

/// What came of consulting the model once.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Turn {
    /// The answers that the model had then.
    answers: Vec<String>,
    chosen: Option<Chosen>,
    /// The model's last reply that could be parsed.
    reply: Option<Value>,
    /// What was still wrong when it had no more tries.
    faults: Vec<Fault>,
    /// For each step that expects any 4xx, its position and the status that a trial run saw.
    narrowed: Vec<(usize, u16)>,
    /// The controls that trial runs saw on pages.
    seen_controls: Vec<Control>,
}

/// One way in which a reply is wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fault {
    /// The tester's words that it is about.
    quote: Option<String>,
    /// What is wrong. The model sees it, and so does the tester if the model cannot mend it.
    problem: String,
    /// How to mend it. Only the model sees this.
    #[serde(skip)]
    remedy: String,
}

impl<'p> ModelDraft<'p> {
    pub fn new(planner: &'p Planner<'p>, brief: Brief, sentence: &str, memory: Memory) -> Self {
        let mut redacted = Redacted::default();
        let sentence = redacted.add(sentence, false, planner);
        let earlier = brief.earlier.map(|plan| redacted.hide(&plan, planner));
        redacted.learn_defaults(&planner.pages);
        let (like, file, answers, waived) = (brief.like, brief.file, Vec::new(), Vec::new());
        Self { planner, redacted, sentence, earlier, like, file, answers, waived, is_reviewed: false, memory }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn take_usage_of(&mut self, other: &Self) {
        self.memory.usage = other.memory.usage;
    }

    /// Whether the model has yet to read the sentence or the latest answer.
    pub fn is_behind(&self) -> bool {
        self.turn().is_none()
    }

    fn answer_texts(&self) -> Vec<String> {
        self.answers.iter().map(|answer| self.redacted.text[answer.span.clone()].to_owned()).collect()
    }

    fn turn(&self) -> Option<&Turn> {
        let answers = self.answer_texts();
        self.memory.turns.iter().rfind(|turn| turn.answers == answers)
    }

    /// The draft without the answers that the model has yet to read.
    fn last_read(&self) -> Self {
        let mut draft = self.clone();
        while let Some(answer) = draft.is_behind().then(|| draft.answers.pop()).flatten() {
            draft.redacted.text.truncate(answer.span.start - 1);
        }
        draft
    }

    fn keep(&mut self, turn: Turn) {
        self.memory.turns.retain(|old| old.answers != turn.answers);
        self.memory.turns.push(turn);
    }

    /// The sentence, with its secrets masked.
    pub fn sentence(&self) -> String {
        self.redacted.mask(&self.redacted.text[self.sentence.clone()])
    }

    /// The skills that the model was shown in full, if it was not shown them all.
    pub fn chosen_skills(&self) -> Option<&[String]> {
        Some(&self.turn()?.chosen.as_ref()?.skills)
    }

    pub fn check_answer(question: &Question, answer: &str, is_by_person: bool) -> Result<(), PlanError> {
        let is_offered = question.choices.iter().any(|choice| choice == answer);
        let is_one_of = |words: &[&str]| words.iter().any(|word| answer.eq_ignore_ascii_case(word));
        let is_a_waiver = question.id.starts_with(ALLOW) && is_offered;
        let fault = match question.kind {
            _ if (is_a_waiver || question.id == REVIEW) && !is_by_person => "must be a person's",
            QuestionKind::Review if !is_offered => "is `yes`; to change the plan, reword the sentence",
            _ if is_one_of(&[YES, "no"]) && !is_offered => "must say in words what the test should do",
            _ if is_one_of(&[SKIP]) && !(is_by_person && question.id.starts_with("clause")) => "cannot be `skip`",
            _ => return Ok(()),
        };
        Err(PlanError::BadAnswer { id: question.id.clone(), fault: fault.into() })
    }

    /// Takes an answer to the open question of this id.
    pub fn store(&mut self, id: &str, answer: &str, is_by_person: bool) {
        match id.strip_prefix(ALLOW) {
            Some(rule) if answer == YES => self.waived.push(rule.to_owned()),
            _ if id == REVIEW => self.is_reviewed = true,
            _ => {
                let asked = self.last_read().outcome().questions.into_iter().find(|question| question.id == id);
                let question = asked.unwrap_or_else(|| Question::new(id.into(), QuestionKind::Doubt, ""));
                let span = self.redacted.add(answer, false, self.planner);
                self.answers.push(TesterAnswer { question, span, is_by_person });
                // A waiver or a review was a person's word on the plan as it was.
                (self.waived, self.is_reviewed) = (Vec::new(), false);
            }
        }
    }
}
