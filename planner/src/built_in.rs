//! The built-in reader's path. Its draft is completed and validated by the same rules as a model's plan, and its doubts
//! become questions. The sentence is read anew with each answer, so the same answers always give the same plan.

use std::ops::Range;
use std::path::PathBuf;

use skillflow_plan::{Plan, SourceKind};
use skillflow_reader::{Doubt, DoubtAnswer, DoubtKind, Draft, EXISTS, EXPECT, Lesson, Request, YES};
use skillflow_validator::{Code, Diagnostic};

use crate::questions::{Piece, REVIEW};
use crate::secrets::Redacted;
use crate::trial::RefusedStep;
use crate::{Brief, PlanError, Planned, PlannedBy, Planner, Question, QuestionKind, complete};

const HOW_TO_GET_A_MODEL: &str =
    "For free wording, set up a model with SKILLFLOW_MODEL=PROVIDER/NAME (see docs/models.md).";

#[derive(Clone)]
pub(crate) struct BuiltInDraft<'p> {
    planner: &'p Planner<'p>,
    pub(crate) redacted: Redacted,
    sentence: Range<usize>,
    /// The plan that the sentence changes.
    earlier: Option<Plan>,
    file: Option<PathBuf>,
    answers: Vec<DoubtAnswer>,
    /// The doubts that a `yes` has settled, and whether it was a person's. A doubt that reads differently later is asked again.
    confirmed: Vec<(Doubt, bool)>,
    lessons: Vec<Lesson>,
}

fn is_to_confirm(doubt: &Doubt) -> bool {
    doubt.kind == DoubtKind::Guess || doubt.kind == DoubtKind::SetUp && doubt.choices[0] == YES
}

impl<'p> BuiltInDraft<'p> {
    pub fn new(planner: &'p Planner<'p>, brief: Brief, sentence: &str) -> Self {
        let mut redacted = Redacted::default();
        let sentence = redacted.add(sentence, false, planner);
        let earlier = brief.earlier.map(|plan| redacted.hide(&plan, planner));
        redacted.learn_defaults(&planner.pages);
        let (answers, confirmed, lessons) = Default::default();
        Self { planner, redacted, sentence, earlier, file: brief.file, answers, confirmed, lessons }
    }

    /// The sentence, with its secrets masked.
    pub fn sentence(&self) -> String {
        self.redacted.mask(&self.redacted.text[self.sentence.clone()])
    }

    fn read(&self) -> Draft {
        let mut pages = self.planner.pages.clone();
        self.lessons.iter().for_each(|lesson| pages.iter_mut().for_each(|page| lesson.correct(page)));
        let defaults = pages.iter_mut().flat_map(|page| &mut page.controls).flat_map(|control| &mut control.default);
        defaults.for_each(|default| *default = self.redacted.hidden(default).to_owned());
        let mut draft = skillflow_reader::read(&Request {
            vocabulary: &self.planner.words,
            validator: self.planner.validator,
            pages: &pages,
            text: &self.redacted.text,
            sentence: self.sentence.clone(),
            answers: &self.answers,
            earlier: self.earlier.as_ref(),
            lessons: &self.lessons,
        });
        draft.doubts.retain(|doubt| self.confirmed.iter().all(|(own, _)| own != doubt));
        draft
    }

    pub fn planned(&self) -> Planned {
        let Draft { mut plan, doubts, places, added, kept, renamed } = self.read();
        let mut planned = Planned { added, ..Planned::new(PlannedBy::BuiltIn) };
        (planned.optional, planned.questions) = self.questions(&doubts);
        if plan.steps.is_empty() && planned.questions.is_empty() {
            let text = "The sentence names nothing to do. What should the test do?";
            planned.questions.push(Question::new("clause1".into(), QuestionKind::NotUnderstood, text));
        }
        if !doubts.iter().any(is_to_confirm)
            && !self.confirmed.is_empty()
            && self.confirmed.iter().all(|(_, is_by_person)| *is_by_person)
        {
            mark_confirmed(&mut plan);
        }
        let left = complete::complete(&mut plan, &self.planner.validator.catalogue, &kept, &[]);
        let keys = plan
            .finally
            .iter_mut()
            .filter_map(|step| step.inputs.as_mut()?.written_mut())
            .flat_map(|inputs| inputs.values_mut());
        for key in keys {
            if let Some((_, new)) = renamed.iter().find(|(old, _)| old == key) {
                key.clone_from(new);
            }
        }
        planned.remarks = left
            .into_iter()
            .map(|left| {
                format!("Nothing removes what `{}` makes. Add a `finally` step with `{}`.", left.maker, left.remover)
            })
            .collect();
        let plan = complete::whole(self.earlier.as_ref(), &self.redacted.text[self.sentence.clone()], plan);
        // Open questions leave gaps that the validator would only name again, so then only its rules count.
        let has_gaps = planned.questions.iter().any(|open| open.kind != QuestionKind::Confirm && !open.may_be_assumed);
        let invalid = self.planner.project.validate_draft(&self.redacted.restored(&plan), self.file.as_deref()).err();
        for refusal in
            invalid.iter().flat_map(|invalid| &invalid.diagnostics).filter(|one| !has_gaps || one.code.is_rule())
        {
            let question = self.refused(refusal, &places);
            planned.questions.retain(|open| open.id != question.id || open.kind != QuestionKind::Confirm);
            planned.questions.extend(planned.questions.iter().all(|open| open.id != question.id).then_some(question));
        }
        let is_reviewed = self.answers.iter().any(|answer| answer.id == REVIEW);
        let is_unread = !self.lessons.is_empty() || self.answers.iter().any(|answer| !answer.is_by_person);
        let gaps = planned.questions.len();
        if !plan.steps.is_empty() {
            self.planner.conclude(&mut planned, plan, gaps, &self.sentence(), is_reviewed, is_unread);
        }
        self.planner.shown(planned, &self.redacted)
    }

    /// The questions that need no answer, and the open ones. All guesses are confirmed at once, when nothing else is open.
    fn questions(&self, doubts: &[Doubt]) -> (Vec<Question>, Vec<Question>) {
        let (mut optional, mut open) = (
            vec![Question::new(REVIEW.into(), QuestionKind::Review, REVIEW).offering([YES.into()])],
            Vec::<Question>::new(),
        );
        for doubt in doubts.iter().filter(|doubt| !is_to_confirm(doubt)) {
            let list = if doubt.kind == DoubtKind::Optional { &mut optional } else { &mut open };
            list.extend(list.iter().all(|own| own.id != doubt.id).then(|| self.question(doubt)));
        }
        let guesses: Vec<_> = doubts.iter().filter(|doubt| is_to_confirm(doubt)).collect();
        let first = guesses.iter().find(|doubt| doubt.kind == DoubtKind::SetUp).or(guesses.first());
        if let Some(first) = first
            && open.iter().all(|own| !own.id.starts_with("clause"))
        {
            let mut reasons: Vec<_> = guesses.iter().map(|doubt| doubt.text.as_str()).collect();
            reasons.dedup();
            let text =
                format!("In the draft, {}. Does it say what you mean? If not, say it another way.", reasons.join("; "));
            // `--yes` may add set-up. It never settles what the words mean.
            let is_only_set_up = guesses.iter().all(|doubt| doubt.kind == DoubtKind::SetUp);
            let choices = [YES.to_owned()].into_iter().chain((first.kind == DoubtKind::SetUp).then(|| EXISTS.into()));
            let question = Question { kind: QuestionKind::Confirm, text, ..self.question(first) };
            open.insert(0, question.offering(choices).recommending(is_only_set_up.then(|| YES.into())));
        }
        (optional, open)
    }

    fn question(&self, doubt: &Doubt) -> Question {
        let kind = match doubt.kind {
            DoubtKind::Unplaced => QuestionKind::NotUnderstood,
            DoubtKind::Expectation => QuestionKind::Expectation,
            DoubtKind::Skill | DoubtKind::SetUp => QuestionKind::Skill,
            DoubtKind::Optional if !doubt.choices.is_empty() => QuestionKind::Skill,
            DoubtKind::Value | DoubtKind::Optional | DoubtKind::Guess => QuestionKind::Value,
        };
        let (text, mut pieces, mut start) = (&self.redacted.text, Vec::new(), doubt.span.start);
        for (span, is_unplaced) in doubt
            .unplaced
            .iter()
            .map(|span| (span.clone(), true))
            .chain(doubt.unplaced.first().map(|_| (doubt.span.end..doubt.span.end, false)))
        {
            pieces.extend(
                [(start..span.start, false), (span.clone(), is_unplaced)]
                    .into_iter()
                    .filter(|(span, _)| !span.is_empty())
                    .map(|(span, unplaced)| Piece { text: text[span].to_owned(), unplaced }),
            );
            start = span.end;
        }
        let text = if pieces.is_empty() { doubt.text.clone() } else { format!("{} {HOW_TO_GET_A_MODEL}", doubt.text) };
        let question = Question {
            pieces,
            is_secret: doubt.is_secret,
            ..self.about(Question::new(doubt.id.clone(), kind, text), &doubt.span)
        };
        let recommended = if doubt.kind == DoubtKind::SetUp { doubt.choices.first().cloned() } else { None };
        question.offering(doubt.choices.clone()).recommending(recommended)
    }

    fn about(&self, question: Question, span: &Range<usize>) -> Question {
        let before = self.redacted.text[..self.sentence.end].get(self.sentence.start..span.start);
        let quote = Some(self.redacted.text[span.clone()].to_owned()).filter(|quote| !quote.is_empty());
        Question { quote, line: before.map(|before| before.matches('\n').count()), ..question }
    }

    fn refused(&self, refusal: &Diagnostic, places: &[(String, Range<usize>)]) -> Question {
        if refusal.code == Code::NoAssert {
            let text = "The sentence expects nothing. What should be true at the end?";
            return Question::new(EXPECT.into(), QuestionKind::Expectation, text).offering(["it succeeds".into()]);
        }
        let help = refusal.help.trim_end_matches('?');
        let text =
            format!("The validator refuses this plan ({}): {}. To go on, {help}.", refusal.code, refusal.message);
        let step = refusal
            .pointer
            .strip_prefix("/plan/")
            .and_then(|rest| places.get(rest.split('/').next()?.parse::<usize>().ok()?));
        let (id, span) = step.filter(|(_, span)| !span.is_empty()).cloned().unwrap_or(("refused1".into(), 0..0));
        self.about(Question::new(id, QuestionKind::Refused, self.redacted.hide_text(&text)), &span)
    }

    pub fn check_answer(&self, question: &Question, answer: &str, is_by_person: bool) -> Result<(), PlanError> {
        let (is_of_a_clause, is_offered) =
            (question.id.starts_with("clause"), question.choices.iter().any(|choice| choice == answer));
        let fault = match question.kind {
            QuestionKind::Review if !is_by_person => "must be a person's".to_owned(),
            _ if self.planner.has_too_many_clauses(answer) => "is longer than a sentence may be".to_owned(),
            QuestionKind::Review | QuestionKind::Skill if !is_of_a_clause && !is_offered => {
                format!("is one of: {}", question.choices.join(", "))
            }
            _ if is_of_a_clause && answer.parse::<f64>().is_ok() => {
                "is one of its choices or other words, not a number".to_owned()
            }
            QuestionKind::Refused if answer == YES || !is_of_a_clause => {
                "cannot waive a rule; change the sentence, or the saved plan".to_owned()
            }
            _ => return Ok(()),
        };
        Err(PlanError::BadAnswer { id: question.id.clone(), fault })
    }

    pub fn store(&mut self, id: &str, answer: &str, is_secret: bool, is_by_person: bool) {
        if answer.eq_ignore_ascii_case(YES) {
            let Draft { doubts, places, .. } = self.read();
            let is_for_all =
                self.questions(&doubts).1.iter().any(|open| open.id == id && open.kind == QuestionKind::Confirm);
            // It is never offered for words with no place, but a person may accept a step without them. A check is never cut down.
            let is_a_step = |doubt: &Doubt| {
                is_by_person
                    && doubt.kind == DoubtKind::Unplaced
                    && !doubt.unplaced.is_empty()
                    && places.iter().any(|(own, _)| own == id)
            };
            let is_settled = |doubt: &Doubt| {
                is_to_confirm(doubt) && is_for_all || doubt.id == id && (is_to_confirm(doubt) || is_a_step(doubt))
            };
            self.confirmed.extend(doubts.into_iter().filter(is_settled).map(|doubt| (doubt, is_by_person)));
        }
        let span = self.redacted.add(answer, is_secret, self.planner);
        self.answers.push(DoubtAnswer { id: id.to_owned(), span, is_by_person });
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

    /// Takes in a refusal of a trial run, and says what that changes, if anything. A plan changed so is pending review.
    pub fn learn(&mut self, refusal: &RefusedStep) -> Option<String> {
        let (words, mut steps, mut changes) = (&self.planner.words, self.read().plan.steps, Vec::new());
        let lessons = match (&refusal.missed, &refusal.page) {
            (Some(missed), Some(page)) => vec![Lesson::Page(page.path.clone(), missed.clone(), page.controls.clone())],
            _ => Lesson::all(words, steps.get(refusal.position)?, &refusal.message),
        };
        for lesson in lessons {
            let change = lesson.describe(words);
            self.lessons.push(lesson);
            match self.read().plan.steps {
                same if same == steps => drop(self.lessons.pop()),
                other => {
                    steps = other;
                    changes.push(change);
                }
            }
        }
        (!changes.is_empty()).then(|| changes.join(", and "))
    }
}

/// What a person has confirmed is no longer a guess.
fn mark_confirmed(plan: &mut Plan) {
    let confirm = |source: &mut skillflow_plan::Source| {
        if source.source == SourceKind::CommonSense {
            source.source = if source.quote.is_some() { SourceKind::Extracted } else { SourceKind::ContextBased };
            source.reason = "a person confirmed it".into();
        }
    };
    plan.change_steps(|step| step.sources.get_mut("skill").into_iter().for_each(confirm));
    plan.change_asserts(|assert| assert.sources.values_mut().for_each(confirm));
}
