//! What a tester gets of the model's latest reply: the plan, its read-back, its figures and the open questions.

use skillflow_plan::{Language, Plan, SourceKind, Step};
use skillflow_reader::{EXPECT, YES};
use skillflow_registry::plain;
use skillflow_validator::{Code, Diagnostic};

use super::examine::Examined;
use super::reply::{Asked, Reply};
use super::{ALLOW, Fault, ModelDraft};
use crate::questions::REVIEW;
use crate::{Planned, PlannedBy, Question, QuestionKind};

const FAULTS_SHOWN: usize = 5;
const QUESTIONS_SHOWN: usize = 8;
const CHOICES_SHOWN: usize = 4;

impl ModelDraft<'_> {
    pub fn planned(&self) -> Planned {
        self.planner.shown(self.outcome(), &self.redacted)
    }

    /// The result with placeholders in place of the secrets.
    pub(super) fn outcome(&self) -> Planned {
        let mut planned = Planned::new(PlannedBy::Model { name: self.memory.model.clone() });
        planned.usage = Some(self.memory.usage);
        let Some(turn) = self.turn() else { return planned };
        let written = match turn.reply.as_ref().map(Reply::read) {
            Some(Ok(Reply::Plan(written))) => written,
            Some(Ok(Reply::Questions(asked))) => return Planned { questions: self.model_questions(asked), ..planned },
            _ => return Planned { questions: vec![self.unsettled(&turn.faults)], ..planned },
        };
        let Examined { plan, faults, broken_rules, expects_nothing, remarks } = self.examine(&written, turn);
        let faults = if faults.is_empty() { &turn.faults } else { &faults };

        planned.questions = if !faults.is_empty() {
            vec![self.unsettled(faults)]
        } else if expects_nothing {
            vec![self.what_is_expected()]
        } else {
            self.waivers(&broken_rules)
        };
        if planned.questions.is_empty() && !self.is_reviewed {
            planned.questions.extend(self.query_review(&plan));
        }
        let is_added =
            |step: &Step| step.sources.get("skill").is_some_and(|own| own.source < SourceKind::ScreenshotBased);
        planned.added = (0..plan.steps.len()).filter(|at| is_added(&plan.steps[*at])).collect();
        let is_unread = self.answers.iter().any(|answer| !answer.is_by_person);
        self.planner.conclude(&mut planned, plan, faults.len(), &self.sentence(), self.is_reviewed, is_unread);
        Planned { remarks, ..planned }
    }

    fn say(&self, english: &str, chinese: &str) -> String {
        if self.language() == Language::English { english } else { chinese }.to_owned()
    }

    /// Each has the id of the clause that it is about, and two about one clause are told apart by a letter.
    fn model_questions(&self, asked: Vec<Asked>) -> Vec<Question> {
        let (request, mut questions) = (self.request(), Vec::<Question>::new());
        for Asked { quote, kind, text, choices } in asked.into_iter().take(QUESTIONS_SHOWN) {
            let places = request.places(&quote).into_iter();
            let place = places.max_by_key(|place| place.start >= self.sentence.end).unwrap_or(self.sentence.clone());
            let id = format!("clause{}", request.clause_number(place.start));
            let mut ids = [id.clone()].into_iter().chain(('b'..='z').map(|letter| format!("{id}{letter}")));
            let id = ids.find(|id| questions.iter().all(|other| other.id != *id)).unwrap_or_default();
            let kind = if kind == "action" { QuestionKind::NotUnderstood } else { QuestionKind::Expectation };
            let question = Question::new(id, kind, text).offering(choices.into_iter().take(CHOICES_SHOWN));
            questions.push(Question {
                quote: Some(request.text[place.clone()].to_owned()),
                line: self.line_of(place.start),
                ..question
            });
        }
        questions
    }

    fn line_of(&self, at: usize) -> Option<usize> {
        let before = self.redacted.text[..self.sentence.end].get(self.sentence.start..at)?;
        Some(before.matches('\n').count())
    }

    /// It offers no `yes`, because the draft may check less than the sentence.
    fn unsettled(&self, faults: &[Fault]) -> Question {
        let mut problems: Vec<_> = faults.iter().map(|fault| fault.problem.as_str()).collect();
        problems.dedup();
        let start =
            self.say("The model could not write a plan that matches the sentence.", "模型没能写出与这句话一致的计划。");
        let end = self.say("What exactly should the test do and check here?", "这里具体要做什么、检查什么？");
        let text = format!("{start} {} {end}", problems[..problems.len().min(FAULTS_SHOWN)].join(" "));
        let quote = faults.iter().find_map(|fault| fault.quote.clone());
        let line = quote.as_deref().and_then(|quote| self.line_of(self.request().places(quote).first()?.start));
        Question { quote, line, ..Question::new("reading".into(), QuestionKind::Doubt, text) }
    }

    fn what_is_expected(&self) -> Question {
        let text = self.say(
            "The sentence expects nothing. What should be true at the end?",
            "这句话没有预期结果。最后应该满足什么？",
        );
        Question::new(EXPECT.into(), QuestionKind::Expectation, text)
            .offering([self.say("the last step succeeds", "最后一步成功")])
    }

    /// The rules cannot tell whether a query means what the sentence says, so a person reads each new query.
    fn query_review(&self, plan: &Plan) -> Option<Question> {
        let query = |step: &Step| {
            let inputs = self.planner.validator.catalogue.spec(step.skill.as_deref()?)?.inputs();
            let name = inputs.iter().find_map(|input| input.shape.keyword("x-binds")?.as_str())?;
            step.input(name).map(plain)
        };
        let earlier: Vec<_> = self.earlier.iter().flat_map(Plan::all_steps).filter_map(query).collect();
        let queries: Vec<_> = plan.all_steps().filter_map(query).filter(|own| !earlier.contains(own)).collect();
        let lead = self.say("The model wrote this query. Is it right?", "这条查询是模型写的，是否正确？");
        let question = Question::new(REVIEW.into(), QuestionKind::Review, format!("{lead} {}", queries.join("; ")));
        (!queries.is_empty()).then(|| question.offering([YES.into()]))
    }

    /// One question for each rule, however many steps break it.
    fn waivers(&self, broken: &[Diagnostic]) -> Vec<Question> {
        let mut questions: Vec<Question> = Vec::new();
        for Diagnostic { rule, message, code, .. } in broken {
            let message = self.redacted.hide_text(message);
            let question = match rule {
                Some(rule) => {
                    let text = self.say(
                        &format!("The plan breaks the rule `{rule}`: {message}. Allow that for this plan? If not, say what should change."),
                        &format!("计划违反了规则 `{rule}`：{message}。是否允许这个计划这样做？如果不允许，请说明怎么改。"),
                    );
                    Question::new(format!("{ALLOW}{rule}"), QuestionKind::Refused, text).offering([YES.into()])
                }
                None => {
                    let way = if *code == Code::ReadOnly {
                        self.say("Choose another environment, or say", "请换一个环境，或说明")
                    } else {
                        self.say("Say", "请说明")
                    };
                    let text = self.say(
                        &format!("The plan is refused: {message}. {way} what should change."),
                        &format!("计划被拒绝：{message}。{way}怎么改。"),
                    );
                    Question::new("refused1".into(), QuestionKind::Refused, text)
                }
            };
            questions.extend(questions.iter().all(|asked| asked.id != question.id).then_some(question));
        }
        questions
    }
}
