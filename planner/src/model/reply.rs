//! A model's answer, checked against the catalogue and the sentence. Its errors are written for the model to read.

use std::ops::Range;

use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::Value;

use skillflow_validator::{Op, plain};

use super::client::Completion;
use crate::read::typed;
use crate::sketch::{Action, Expectation, choice_names};
use crate::vocabulary::Vocabulary;

#[derive(Deserialize)]
struct Reply {
    steps: Vec<Step>,
    #[serde(default)]
    unclear: Vec<String>,
}

#[derive(Deserialize)]
struct Step {
    quote: String,
    skill: String,
    #[serde(default)]
    inputs: Vec<Input>,
    #[serde(default)]
    without: Vec<String>,
    #[serde(default)]
    expect: Vec<Expect>,
}

#[derive(Deserialize)]
struct Input {
    name: String,
    value: Value,
}

#[derive(Deserialize)]
struct Expect {
    field: String,
    op: String,
    value: Value,
}

pub(super) struct ModelReading<'a> {
    pub actions: Vec<Action<'a>>,
    pub unclear: Vec<Range<usize>>,
}

pub(super) fn parse<'a>(
    completion: &Completion,
    vocabulary: &Vocabulary<'a>,
    sentence: &str,
) -> Result<ModelReading<'a>, String> {
    if completion.cut_short {
        return Err("the answer was cut short at the token limit".into());
    }
    // Thinking, code fences and a closing remark may surround the object.
    let content = completion.content.rsplit("</think>").next().unwrap_or_default();
    let mut objects =
        serde_json::Deserializer::from_str(&content[content.find('{').unwrap_or(content.len())..]).into_iter();
    let reply: Reply = objects
        .next()
        .ok_or("the answer holds no JSON object")?
        .map_err(|error| format!("the answer is not the JSON asked for: {error}"))?;

    let mut from = 0;
    let mut actions = Vec::new();
    for step in &reply.steps {
        let span = locate(&step.quote, sentence, from)?;
        from = span.end;
        actions.push(action(step, span, vocabulary)?);
    }
    let unclear = reply.unclear.iter().map(|quote| locate(quote, sentence, 0)).collect::<Result<Vec<_>, _>>()?;
    if actions.is_empty() && unclear.is_empty() {
        return Err("the answer has no steps".into());
    }
    Ok(ModelReading { actions, unclear })
}

/// The quote's first place from `from` on, or else its first at all.
fn locate(quote: &str, sentence: &str, from: usize) -> Result<Range<usize>, String> {
    let words: Vec<_> = quote.split_whitespace().map(regex::escape).collect();
    let pattern =
        RegexBuilder::new(&words.join(r"\s*")).case_insensitive(true).build().ok().filter(|_| !words.is_empty());
    let found = pattern.and_then(|pattern| pattern.find_at(sentence, from).or(pattern.find(sentence)));
    found.map(|found| found.range()).ok_or_else(|| format!("the quote {} is not in the sentence", brief(quote)))
}

fn action<'a>(step: &Step, span: Range<usize>, vocabulary: &Vocabulary<'a>) -> Result<Action<'a>, String> {
    let skill =
        vocabulary.catalogue.spec(&step.skill).ok_or_else(|| format!("there is no skill {}", brief(&step.skill)))?;
    let input = |name: &str| skill.input(name).ok_or_else(|| format!("`{}` has no input {}", skill.name, brief(name)));
    let value = |given: &Value, name: &str, shape| {
        let text = plain(given);
        typed(&text, shape).ok_or_else(|| match choice_names(shape) {
            choices if choices.is_empty() => format!("`{name}` of `{}` cannot be {}", skill.name, brief(&text)),
            choices => format!("`{name}` of `{}` is one of {}", skill.name, choices.join(", ")),
        })
    };
    let mut action = Action::new(skill, Some(span));
    for given in &step.inputs {
        let field = input(&given.name)?;
        action.values.insert(field.name.to_owned(), value(&given.value, field.name, field.shape)?);
    }
    for name in &step.without {
        action.omitted.push(input(name)?.name);
    }
    for Expect { field, op, value: expected } in &step.expect {
        let (outputs, unknown) = (skill.output_fields(), || format!("`{}` has no output {}", skill.name, brief(field)));
        let listed = outputs.iter().find(|(path, _)| path == field).map(|(_, output)| output.shape);
        let shape = listed.or(skill.output().member(field).filter(|_| outputs.is_empty())).ok_or_else(unknown)?;
        let op = Op::parse(op)
            .filter(|op| super::prompt::OPS.contains(&op.name()))
            .ok_or_else(|| format!("there is no op {}", brief(op)))?;
        action.expectations.push(Expectation { field: field.clone(), op, value: value(expected, field, shape)? });
    }
    Ok(action)
}

fn brief(text: &str) -> String {
    Value::from(text.chars().take(60).collect::<String>()).to_string()
}
