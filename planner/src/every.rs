//! "With every kind of X" as a matrix. The sentence is read without those words, and where that leaves open just the
//! choice that they name, among a group's skills or an enum's values, each answer becomes a case.

use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::{Value, json};

use crate::job::Job;
use crate::link::{Document, link};
use crate::sketch::Sketch;
use crate::text::{Label, Token, marks};
use crate::vocabulary::SkillId;
use crate::{Question, QuestionKind, read};

/// Each is read in three ways, and with those of the others.
const PHRASES: usize = 3;

/// The first group of each form is what there are kinds of.
static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r"(?:\b(?:once )?(?:for|with|by|via|using|through|in|across) )?\b(?:every|each|all)(?: of)?(?: the)?(?: available| supported| possible)?";
    let kinds = "(?:methods?|ways?|types?|kinds?|options?|channels?|category|categories|levels?)";
    let (chinese_lead, chinese_kinds) =
        ("(?:分别|依次)?(?:使用|用|通过|以|对|针对)?", "(?:方式|方法|渠道|类型|种类|类别)");
    let forms = [
        format!(r"{lead} {kinds} (?:of|to) ([a-z-]+(?: in\b)?)"),
        format!(r"{lead} ((?:[a-z-]+ ){{0,2}}?){kinds}\b"),
        format!(r"{lead} ([a-z-]+)"),
        format!(r"{chinese_lead}(?:每一?[种个类]|各[种个类]?|所有|全部)的?{chinese_kinds}的(\p{{Han}}{{2}})"),
        format!(r"{chinese_lead}(?:每一?[种个类]|各[种个类]?|所有|全部)的?(\p{{Han}}{{0,4}}?){chinese_kinds}"),
        format!(r"{chinese_lead}(?:每一?[种类]|各[种类])(\p{{Han}}{{2}})"),
    ];
    Regex::new(&format!("(?i){}", forms.join("|"))).expect("a valid pattern")
});

struct Phrase {
    whole: Range<usize>,
    subject: Range<usize>,
}

/// The open choice that a phrase settles.
struct Axis {
    name: String,
    step: usize,
    /// `None` where the values are skills.
    input: Option<String>,
    values: Vec<Value>,
}

impl Phrase {
    /// What is left out: all of it, all but the subject, or only the word for "every".
    fn gaps(&self, text: &str, way: usize) -> Vec<Range<usize>> {
        static EVERY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)every|each|all|每一?[种个类]|各[种个类]?|所有|全部").expect("a valid pattern")
        });
        let start = self.whole.start;
        match way {
            0 => vec![self.whole.clone()],
            1 => vec![start..self.subject.start, self.subject.end..self.whole.end],
            _ => EVERY
                .find(&text[self.whole.clone()])
                .iter()
                .map(|word| start + word.start()..start + word.end())
                .collect(),
        }
    }
}

/// `None` where the sentence asks for no matrix, or for one that the catalogue does not have.
pub(crate) fn plan(job: &Job) -> Option<(Document, Vec<Question>)> {
    let sentence = &job.text[..job.sentence.end];
    if !["every", "each", "all", "每", "各", "所有", "全部"].iter().any(|word| sentence.to_lowercase().contains(word))
    {
        return None;
    }
    let quoted: Vec<_> =
        read::tokens(job).into_iter().filter(|token| token.is_quoted).map(|token| token.span).collect();
    let phrases = PHRASE.captures_iter(sentence).filter_map(|found| {
        Some(Phrase { whole: found.get(0)?.range(), subject: found.iter().skip(1).flatten().next()?.range() })
    });
    let phrases: Vec<_> =
        phrases.filter(|phrase| quoted.iter().all(|text| !text.contains(&phrase.subject.start))).collect();
    if !(1..=PHRASES).contains(&phrases.len()) {
        return None;
    }
    let readings = (0..3_usize.pow(phrases.len() as u32)).filter_map(|ways| {
        let mut text = job.text.to_owned();
        for gap in (0..).zip(&phrases).flat_map(|(at, phrase)| phrase.gaps(job.text, ways / 3_usize.pow(at) % 3)) {
            text.replace_range(gap.clone(), &" ".repeat(gap.len()));
        }
        with_axes(job, &read::tokens(&Job { text: &text, sentence: job.sentence.clone(), ..*job }), &phrases)
    });
    readings.min_by_key(|(document, questions)| (questions.len(), document.steps.len()))
}

fn with_axes(job: &Job, tokens: &[Token], phrases: &[Phrase]) -> Option<(Document, Vec<Question>)> {
    let sketch = read::read(job, tokens, Sketch::default());
    let ruled_out: Vec<_> =
        sketch.steps.iter().flat_map(|step| &step.ruled_out).chain(&sketch.ruled_out).copied().collect();
    let (mut document, mut questions) = link(job, sketch);
    for phrase in phrases {
        let subject = job.words.tokens(job.text, phrase.subject.clone());
        let clause = read::tokens(job).iter().find(|token| phrase.whole.contains(&token.span.start))?.clause;
        let (at, axis) = questions.iter().enumerate().find_map(|(at, question)| {
            let (axis, name) = match question.kind {
                QuestionKind::Skill => of_skills(job, question, &document, &ruled_out)?,
                _ => of_values(job, question, &document, tokens)?,
            };
            // "Pay in every way" names nothing but its clause.
            let is_meant = match subject.is_empty() {
                true => document.places[axis.step].clause == clause,
                false => Label::of_name(&name, &job.words.dictionary).parts(&subject) == marks(&subject, |_| true),
            };
            (is_meant && axis.values.len() > 1).then_some((at, axis))
        })?;
        questions.remove(at);
        axis.write(&mut document, &job.text[phrase.whole.clone()]);
    }
    Some((document, questions))
}

fn only_step(document: &Document, is_meant: impl Fn(&str) -> bool) -> Option<usize> {
    let mut steps = (0..document.steps.len()).filter(|at| document.steps[*at]["skill"].as_str().is_some_and(&is_meant));
    steps.next().filter(|_| steps.next().is_none())
}

/// With the words that name it.
fn of_skills(job: &Job, question: &Question, document: &Document, ruled_out: &[SkillId]) -> Option<(Axis, String)> {
    let group_of = |name: &str| job.words[job.words.find(name)?].spec.group.as_deref();
    let group = group_of(question.choices.first()?)
        .filter(|group| question.choices.iter().all(|name| group_of(name) == Some(group)))?;
    let members = job.words.skills().filter(|skill| job.words[*skill].spec.group.as_deref() == Some(group));
    let values = members.filter(|skill| !ruled_out.contains(skill)).map(|skill| job.words.name(skill).into()).collect();
    let step = only_step(document, |name| group_of(name) == Some(group))?;
    Some((Axis { name: group.to_snake_case(), step, input: None, values }, group.to_owned()))
}

fn of_values(job: &Job, question: &Question, document: &Document, tokens: &[Token]) -> Option<(Axis, String)> {
    let (name, input) = question.id.rsplit_once('.')?;
    let skill = &job.words[job.words.find(name)?];
    let slot = &skill.slots[skill.slot(input)?];
    // A value that is named may be an exception.
    let names_a_value = |part: &[Token]| slot.words.chosen(part, marks(part, |_| true)).next().is_some();
    if tokens.chunks(crate::text::MAX_SPAN_TOKENS).any(names_a_value) || slot.is_list {
        return None;
    }
    let values = slot.words.choices.iter().map(|(value, _)| value.clone()).collect();
    let axis = Axis {
        name: input.to_snake_case(),
        step: only_step(document, |own| own == name)?,
        input: Some(input.to_owned()),
        values,
    };
    Some((axis, format!("{name}_{input}")))
}

impl Axis {
    fn write(self, document: &mut Document, quote: &str) {
        let name = if document.matrix.contains_key(&self.name) {
            format!("{}_{}", self.name, self.step + 1)
        } else {
            self.name
        };
        let (step, reference) = (&mut document.steps[self.step], Value::from(format!("$matrix.{name}")));
        let source = json!({"source": "extracted", "quote": quote.trim(), "reason": "a case for each"});
        match self.input {
            Some(input) => (step["inputs"][&input], step["sources"][format!("inputs.{input}")]) = (reference, source),
            None => {
                let asserts = document.asserts.iter_mut().filter(|assert| assert["step"] == step["skill"]);
                asserts.for_each(|assert| assert["step"] = reference.clone());
                (step["skill"], step["sources"]["skill"]) = (reference, source);
            }
        }
        document.matrix.insert(name, self.values.into());
    }
}
