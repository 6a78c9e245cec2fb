//! What a person must settle before a plan may run. Rules make the questions, so one sketch always gives the same.

use std::ops::Range;

use serde::Serialize;

use crate::answers::{EXISTS, SKIP, YES, clause_id, maker_id};
use crate::describe::describe;
use crate::job::Job;
use crate::link::claims_about;
use crate::sketch::{Doubt, Place, Sketch, What};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// What `--answer` takes.
    pub id: String,
    pub kind: QuestionKind,
    pub text: String,
    /// The words that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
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
            line: None,
            choices: Vec::new(),
            recommended: None,
            may_be_assumed: false,
            is_secret: false,
        }
    }

    pub(crate) fn about(self, job: &Job, place: &Place) -> Self {
        let quote = Some(job.text[place.span.clone()].trim().to_owned()).filter(|quote| !quote.is_empty());
        let before = job.text[..job.sentence.end].get(job.sentence.start..place.span.start);
        Self { quote, line: before.map(|before| before.matches('\n').count()), ..self }
    }

    pub(crate) fn offering(self, choices: impl IntoIterator<Item = String>) -> Self {
        Self { choices: choices.into_iter().collect(), ..self }
    }

    pub(crate) fn recommending(self, answer: Option<String>) -> Self {
        Self { may_be_assumed: answer.is_some(), recommended: answer, ..self }
    }

    /// Under what an answer to it is remembered, if it would be of use another time.
    pub fn topic(&self) -> Option<String> {
        match self.kind {
            _ if self.is_secret => None,
            _ if self.id.starts_with("clause") => {
                self.quote.as_ref().map(|quote| format!("\"{}\"", quote.to_lowercase()))
            }
            QuestionKind::Skill | QuestionKind::Value => Some(self.id.clone()),
            _ => None,
        }
    }
}

/// One for each clause in doubt, and one for each thing that several skills could make.
pub(crate) fn from_doubts(job: &Job, sketch: &Sketch) -> Vec<Question> {
    let (mut questions, mut clauses) = (Vec::<Question>::new(), Vec::new());
    for doubt in &sketch.doubts {
        if let What::Makers(thing) = doubt.what {
            let (thing, makers) =
                (&job.words[thing], job.words[thing].makers.iter().map(|maker| job.words.name(*maker)));
            let question = Question::new(
                maker_id(thing),
                QuestionKind::Skill,
                format!("Which skill should give the {}?", maker_id(thing)),
            );
            let chosen = sketch.steps.iter().find(|step| step.is_added && thing.makers.contains(&step.skill));
            let question = question
                .about(job, &doubt.place)
                .offering(makers)
                .recommending(chosen.map(|step| job.words.name(step.skill)));
            questions.extend(questions.iter().all(|asked| asked.id != question.id).then_some(question));
        } else if !clauses.contains(&doubt.place.clause) {
            clauses.push(doubt.place.clause);
            let own =
                sketch.doubts.iter().filter(|other| other.place.clause == doubt.place.clause && is_open(job, other));
            questions.extend(about_clause(job, sketch, &own.map(|doubt| &**doubt).collect::<Vec<_>>()));
        }
    }
    questions
}

fn is_open(job: &Job, doubt: &Doubt) -> bool {
    let clause = doubt.place.clause;
    let has_a_skill = || job.answers.find(clause, |text| job.words.find(text).is_some()).is_some();
    match &doubt.what {
        What::Makers(_) => false,
        What::Unread | What::Vague | What::Reword(_) => true,
        What::Skills(skills) => !(has_a_skill() || skills.len() == 1 && job.answers.says(clause, YES)),
        _ => !job.answers.says(clause, YES),
    }
}

/// Words that stand together are quoted together.
fn quoted(text: &str, spans: &[Range<usize>]) -> String {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match stretches
            .last_mut()
            .filter(|last| text.get(last.end..span.start).is_some_and(|gap| gap.trim().is_empty()))
        {
            Some(last) => last.end = span.end,
            None => stretches.push(span.clone()),
        }
    }
    stretches.into_iter().map(|span| format!("\"{}\"", &text[span])).collect::<Vec<_>>().join(" or ")
}

fn about_clause(job: &Job, sketch: &Sketch, doubts: &[&Doubt]) -> Option<Question> {
    let rank = |doubt: &&&Doubt| match &doubt.what {
        What::Unread => 0,
        What::Vague => 1,
        What::Reword(_) => 2,
        What::Words(_) => 3,
        What::Skills(_) => 4,
        What::Unsure(_) | What::Strained => 5,
        _ => 6,
    };
    let Doubt { place, what } = doubts.iter().min_by_key(rank)?;
    let step = sketch.steps.iter().rfind(|step| step.place == *place);
    let readings: Vec<_> = doubts
        .iter()
        .filter_map(
            |doubt| if let What::Confirm(text) | What::Unsure(text) = &doubt.what { Some(text.as_str()) } else { None },
        )
        .collect();
    let in_the_draft =
        if readings.is_empty() { String::new() } else { format!("In the draft, {}. ", readings.join("; ")) };
    let rivals =
        doubts.iter().rev().find_map(|doubt| if let What::Skills(skills) = &doubt.what { Some(skills) } else { None });
    let rivals = || rivals.into_iter().flatten().map(|skill| job.words.name(*skill));
    let ask = |kind, text: String| Question::new(clause_id(place.clause), kind, text).about(job, place);
    Some(match what {
        What::Unread => {
            ask(QuestionKind::NotUnderstood, "No skill does this. Say it another way, name a skill, or skip it.".into())
                .offering([SKIP.into()])
        }
        What::Vague => {
            let subject = step.or(sketch.steps.iter().rfind(|step| step.place.span.start < place.span.start));
            ask(QuestionKind::Expectation, "What exactly should be true? Name a field and its value.".into())
                .offering(subject.iter().flat_map(|step| claims_about(job, step)))
        }
        What::Reword(text) => ask(QuestionKind::Value, text.clone()),
        What::Words(spans) => {
            let text = format!(
                "No skill accounts for {}. {in_the_draft}Is the draft right without it? If not, say it another way.",
                quoted(job.text, spans)
            );
            ask(QuestionKind::NotUnderstood, text).offering(if rivals().count() > 1 {
                rivals().collect()
            } else {
                vec![YES.into()]
            })
        }
        What::Skills(_) => ask(QuestionKind::Skill, format!("{in_the_draft}Which skill is meant?")).offering(rivals()),
        What::Strained => {
            let own = Sketch {
                steps: sketch.steps.iter().filter(|step| step.place == *place).cloned().collect(),
                ..Sketch::default()
            };
            let reading = if own.steps.is_empty() {
                "this is an expectation".into()
            } else {
                describe(job.words, &own, &Sketch::default())
            };
            ask(QuestionKind::Doubt, format!("In the draft, {reading}. Is that meant? If not, say it another way."))
                .offering([YES.into()])
        }
        What::Unsure(_) => {
            ask(QuestionKind::Doubt, format!("{in_the_draft}Is that meant? If not, say it another way."))
                .offering([YES.into()])
        }
        _ => {
            let may_exist = in_the_draft.contains(&format!("`{EXISTS}`")).then(|| EXISTS.to_owned());
            ask(QuestionKind::Confirm, format!("{in_the_draft}Is that right?"))
                .offering([YES.to_owned()].into_iter().chain(may_exist))
                .recommending(Some(YES.into()))
        }
    })
}
