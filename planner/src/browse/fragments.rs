//! Cuts a sentence or a written case into fragments that each do or expect one thing, in the order in which they happen.

use std::ops::Range;

use skillflow_registry::page::Page;

use super::phrases::{BY_API, HAS_OPENED, INSEPARABLE, JOINT, LABEL, LEAD_IN, NOISE, QUOTATION, without};
use crate::answers::{EXPECT, SKIP, YES};
use crate::job::Job;
use crate::sketch::Place;
use crate::text::{Number, Part, Section, lines};
use crate::{Question, QuestionKind};

/// Stands for the first quotation of a text; the next character stands for the next.
const FIRST_MARK: u32 = 0xf0000;

#[derive(Clone, Debug)]
pub(super) struct Fragment {
    /// Of a question about it. The parts of a rewording share that of what they reword.
    pub id: String,
    pub span: Range<usize>,
    /// What a question quotes.
    pub asked: Range<usize>,
    pub section: Section,
    /// The line of the case.
    pub line: usize,
    /// Whether "and" or a comma joins it to the one before, so that it may share a verb.
    pub is_listed: bool,
    /// Whether the label of its line says so.
    pub is_by_api: bool,
}

/// A text with a mark for each quotation, so that no pattern reads what is quoted.
#[derive(Clone, Default)]
pub(super) struct Quotes(Vec<String>);

impl Quotes {
    pub fn mark(&mut self, text: &str) -> String {
        let marked = QUOTATION.replace_all(text, |found: &regex::Captures| {
            let mut inner = found[0].chars();
            inner.next();
            inner.next_back();
            format!(" {} ", self.add(inner.as_str()))
        });
        bare(&without(&NOISE, &marked))
    }

    pub fn add(&mut self, text: &str) -> char {
        self.0.push(text.to_owned());
        char::from_u32(FIRST_MARK + self.0.len() as u32 - 1).unwrap_or_default()
    }

    pub fn of(&self, mark: char) -> Option<&String> {
        self.0.get((mark as u32).checked_sub(FIRST_MARK)? as usize)
    }

    /// What `text` quotes, if it is one quotation and nothing else.
    pub fn only(&self, text: &str) -> Option<&String> {
        let mut letters = text.trim().chars();
        self.of(letters.next()?).filter(|_| letters.next().is_none())
    }

    pub fn are_in(&self, text: &str) -> bool {
        text.chars().any(|letter| self.of(letter).is_some())
    }

    pub fn unmarked(&self, text: &str) -> String {
        text.chars()
            .map(|letter| self.of(letter).cloned().unwrap_or(letter.into()))
            .collect::<String>()
            .trim()
            .to_owned()
    }
}

/// Without the words that only lead up to it.
pub(super) fn bare(text: &str) -> String {
    LEAD_IN.replace(text.trim().trim_end_matches([':', '：', ',', '，']), "").trim().to_owned()
}

const NUMBERING: &str = "numbering";
const BY_STEP: &str = "after their steps";
const AT_THE_END: &str = "at the end";

/// Also gives the question whether numbered results go with the steps of their numbers, where that is in doubt.
pub(super) fn fragments(job: &Job, library: &[Page]) -> (Vec<Fragment>, Option<Question>) {
    let plain = |span: Range<usize>, section| (Part { section, line: 0, number: None, scope: 0 }, span);
    let mut all =
        lines(job.text, job.sentence.clone()).unwrap_or_else(|| vec![plain(job.sentence.clone(), Section::Steps)]);
    let answers: Vec<_> = job.answers.all(EXPECT).map(|answer| plain(answer.span, Section::Expected)).collect();
    all.extend(answers.into_iter().rev());
    let count = |section| all.iter().filter(|(part, _)| part.section == section && part.number.is_some()).count();
    // Results may be as many as the steps by chance. Where they go with them, the first says that a page has opened.
    let first = all.iter().find(|(part, _)| part.section == Section::Expected).map(|(_, span)| &job.text[span.clone()]);
    let seems_one_for_each =
        count(Section::Steps) == count(Section::Expected) && first.is_some_and(|words| HAS_OPENED.is_match(words));
    let is_answered = |choice: &str| job.answers.all(NUMBERING).any(|answer| answer.text.eq_ignore_ascii_case(choice));
    let is_one_for_each = seems_one_for_each && !is_answered(AT_THE_END);
    // A result that is checked too early could pass where the end would fail it. That a page has opened is about its step.
    let is_early = |(part, span): &(Part, Range<usize>)| {
        part.section == Section::Expected
            && matches!(part.number, Some(Number::Listed(own)) if own < count(Section::Steps))
            && !HAS_OPENED.is_match(&job.text[span.clone()])
    };
    let question =
        all.iter().find(|line| is_one_for_each && !is_answered(BY_STEP) && is_early(line)).map(|(_, span)| {
            let text = "Do the numbered results hold after the steps of their numbers, or all at the end?";
            let question = Question::new(NUMBERING.into(), QuestionKind::Doubt, text)
                .offering([BY_STEP.into(), AT_THE_END.into()]);
            question.about(job, &Place { clause: 0, span: span.clone() })
        });

    // Each with the number of the step that it is, or that it follows.
    let (mut placed, mut number): (Vec<(Option<usize>, Fragment)>, _) = (Vec::new(), 0);
    for (part, span) in all.iter().filter(|(part, _)| part.section != Section::Title) {
        let mut step = match (part.section, part.number) {
            (Section::Steps, Some(Number::Listed(own))) | (_, Some(Number::OfStep(own))) => Some(own),
            (Section::Expected, Some(Number::Listed(own))) if is_one_for_each => Some(own),
            _ => None,
        };
        // "After step 2 this shows; that shows" says when only of the first.
        let is_in_passing = matches!(part.number, Some(Number::OfStep(_)))
            && job.text[..span.start].to_lowercase().rsplit('\n').next().is_some_and(|lead| lead.contains("after"));
        let (mut section, mut is_by_api) = (part.section, false);
        for (at, (mut span, is_listed)) in cut(job.text, span.clone(), library, section).into_iter().enumerate() {
            if let Some(label) = LABEL.captures(&job.text[span.clone()]).filter(|_| section != Section::Data) {
                section = [(1, Section::Precondition), (2, Section::Expected)]
                    .iter()
                    .find(|(at, _)| label.get(*at).is_some())
                    .map_or(Section::Steps, |(_, own)| *own);
                is_by_api =
                    label.name("note").is_some_and(|note| BY_API.is_match(note.as_str().trim_matches(['(', '（'])));
                span.start += label[0].len();
            }
            number += 1;
            step = step.filter(|_| !is_in_passing || at == 0 || is_listed);
            let whole = Fragment {
                id: format!("clause-web{number}"),
                asked: span.clone(),
                span,
                section,
                line: part.line,
                is_listed,
                is_by_api,
            };
            let behind = placed
                .iter()
                .rposition(|(own, _)| step.is_some() && *own == step)
                .filter(|_| part.section == Section::Expected);
            let at = behind.map_or(placed.len(), |before| before + 1);
            placed.splice(at..at, reworded(job, whole, library).into_iter().map(|one| (step, one)));
        }
    }
    (placed.into_iter().map(|(_, fragment)| fragment).collect(), question)
}

fn reworded(job: &Job, whole: Fragment, library: &[Page]) -> Vec<Fragment> {
    let answer = job.answers.all(&whole.id).find(|answer| !answer.text.eq_ignore_ascii_case(YES));
    match answer {
        None => vec![whole],
        Some(answer) if answer.text.eq_ignore_ascii_case(SKIP) => Vec::new(),
        Some(answer) => cut(job.text, answer.span, library, whole.section)
            .into_iter()
            .map(|(span, is_listed)| Fragment { span, is_listed, ..whole.clone() })
            .collect(),
    }
}

/// At each joint that is in no quotation and in no control's name.
fn cut(text: &str, within: Range<usize>, library: &[Page], section: Section) -> Vec<(Range<usize>, bool)> {
    let line = &text[within.clone()];
    let names = library.iter().flat_map(|page| &page.controls).map(|control| control.name.as_str());
    let names = names
        .filter(|name| name.len() > 4)
        .flat_map(|name| line.match_indices(name.trim_end_matches('.')))
        .map(|(at, name)| at..at + name.len());
    let whole: Vec<_> =
        QUOTATION.find_iter(line).chain(INSEPARABLE.find_iter(line)).map(|found| found.range()).chain(names).collect();
    let (mut pieces, mut start, mut is_listed) = (Vec::new(), 0, false);
    let joints = JOINT.captures_iter(line).filter_map(|found| Some((found.get(0)?.range(), found.get(2).is_some())));
    let breaks = line.match_indices('\n').map(|(at, _)| (at..at + 1, false));
    // After a label or a field's name, a colon joins nothing.
    let ends_a_clause = |at: &usize| {
        section == Section::Steps
            && line[..*at].rsplit(['\n', '.', ',']).next().is_some_and(|before| before.split_whitespace().count() > 3)
    };
    let colons = line
        .match_indices(": ")
        .map(|(at, _)| at)
        .filter(|at| ends_a_clause(at) && line[*at..].split_whitespace().count() > 4)
        .map(|at| (at..at + 1, false));
    let mut joints: Vec<_> = joints
        .chain(breaks)
        .chain(colons)
        .filter(|(joint, _)| !whole.iter().any(|own| own.contains(&joint.start)))
        .collect();
    joints.sort_by_key(|(joint, _)| joint.start);
    for (joint, lists) in joints.into_iter().chain([(line.len()..line.len(), false)]) {
        let piece = line.get(start..joint.start).unwrap_or_default();
        let from = within.start + start + piece.len() - piece.trim_start().len();
        if !Quotes::default().mark(piece).is_empty() {
            pieces.push((from..from + piece.trim().len(), is_listed));
            is_listed = true;
        }
        (start, is_listed) = (start.max(joint.end), is_listed && lists);
    }
    pieces
}
