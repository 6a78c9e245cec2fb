//! Turns a sketch into a plan, by rule: fills and wires its inputs, makes its names unique, and cleans up after it.

mod cleanup;
mod complete;
mod document;
mod expectations;
mod making;
mod operands;
mod placeholders;
mod states;
mod unique;

use heck::ToSnakeCase;
use serde_json::Value;
use skillflow_validator::{Op, Path, RESERVED_NAMES};

pub(crate) use self::complete::variable_for;
pub(crate) use self::document::Document;
pub(crate) use self::expectations::claims_about;
pub(crate) use self::making::missing;
pub(crate) use self::operands::{Linker, Mention};
pub(crate) use self::states::{brought_by, status_of};
use crate::job::Job;
use crate::questions::{Question, from_doubts};
use crate::sketch::{Expectation, Given, Sketch, Test};
use crate::sources::Origin;
use crate::vocabulary::{SkillWords, Vocabulary};

/// A sketch on its way to a plan.
struct Linking<'l, 'a> {
    job: &'l Job<'l, 'a>,
    sketch: Sketch,
    /// What each step's output would be called.
    names: Vec<String>,
    /// The steps that the plan had before a follow-up, which are left as they are.
    kept: usize,
    is_an_edit: bool,
    questions: Vec<Question>,
}

pub(crate) fn link(job: &Job, sketch: Sketch) -> (Document, Vec<Question>) {
    link_after(job, sketch, 0, &[])
}

/// The sketch's first `kept` steps are those of `plan`, which holds all the steps of a saved plan.
pub(crate) fn link_after(job: &Job, sketch: Sketch, kept: usize, plan: &[Value]) -> (Document, Vec<Question>) {
    let names = output_names(job.words, &sketch, kept, plan);
    let mut linking = Linking { job, sketch, names, kept, is_an_edit: !plan.is_empty(), questions: Vec::new() };
    let order = linking.complete();
    linking.make_names_unique();
    let finally = linking.cleanup();
    let document = linking.write(&order, &finally);
    let mut questions = from_doubts(job, &linking.sketch);
    questions.extend(linking.questions);
    (document, questions)
}

/// What shows that a step worked: the success that its skill declares, or else a 2xx status.
pub(crate) fn succeeds(skill: &SkillWords, origin: Origin) -> Expectation {
    match &skill.spec.success {
        Some(success) => Expectation {
            field: Path::of(&[&success.field]).to_string(),
            test: Test::Value(Op::Eq),
            expected: Given::new(success.expected.clone(), origin),
        },
        None => Expectation { field: String::new(), test: Test::Status(Op::Lt), expected: Given::new(300, origin) },
    }
}

/// After the skill's group, the thing that it makes, or its name without the verb.
fn output_names(words: &Vocabulary, sketch: &Sketch, kept: usize, plan: &[Value]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for (at, skill) in sketch.steps.iter().map(|step| &words[step.skill]).enumerate() {
        if let Some(name) = plan[..kept].get(at).and_then(|step| step["outputs_as"].as_str()) {
            names.push(name.to_owned());
            continue;
        }
        let thing = skill.makes.first().map(|thing| words[*thing].name);
        let object = skill.spec.name.split_once('_').map(|(_, object)| object);
        let base =
            skill.spec.group.as_deref().or(thing).or(object).filter(|base| base.starts_with(char::is_alphabetic));
        let base = base.unwrap_or("result").to_snake_case();
        let is_free = |name: &String| {
            !names.contains(name)
                && plan.iter().all(|step| step["outputs_as"] != *name && step["id"] != *name)
                && !RESERVED_NAMES.contains(&name.as_str())
                && !sketch.steps.iter().any(|step| words[step.skill].spec.answers_to(name))
        };
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        names.extend([base.clone()].into_iter().chain(numbered).find(is_free));
    }
    names
}
