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
use skillflow_validator::{Op, Path, RESERVED_NAMES, plain};

pub(crate) use self::complete::variable_for;
pub(crate) use self::document::Document;
pub(crate) use self::expectations::claims_about;
pub(crate) use self::making::missing;
pub(crate) use self::operands::{Linker, Mention};
pub(crate) use self::states::{brought_by, status_of};
use crate::job::Job;
use crate::questions::{Question, from_doubts};
use crate::sketch::{Datum, Expectation, Given, Sketch, Step, Test};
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

/// What `sketch` has that `before` has not, in a line.
pub(crate) fn describe(words: &Vocabulary, sketch: &Sketch, before: &Sketch) -> String {
    fn show(datum: &Datum) -> String {
        match datum {
            Datum::Json(value) => plain(value),
            Datum::Of { step, path } => format!("step {}{path}", step + 1),
            Datum::Shifted { step, path, by } => format!("step {}{path} {by:+}", step + 1),
            Datum::List(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
            Datum::Object(members) => {
                members.iter().map(|(name, member)| format!("{name}: {}", show(member))).collect::<Vec<_>>().join(", ")
            }
        }
    }
    let step = |step: &Step| {
        let values = step
            .values
            .iter()
            .filter(|(slot, _)| words[step.skill].slots[*slot].thing.is_none())
            .map(|(slot, given)| format!("{} = {}", words[step.skill].slots[*slot].name(), show(&given.datum)));
        let omitted = step.omitted.iter().map(|slot| format!("no {}", words[step.skill].slots[*slot].name()));
        let expected = step.expectations.iter().map(|one| {
            match (one.field.trim_start_matches('.'), show(&one.expected.datum), one.test) {
                (field, value, Test::Value(op) | Test::Until(op, _)) => {
                    format!("expecting {field} {} {value}", op.name())
                }
                (field, value, Test::Size(op)) => format!(
                    "expecting the size of {} {} {value}",
                    if field.is_empty() { "the list" } else { field },
                    op.name()
                ),
                (field, value, Test::Lacks) => format!("expecting no {field} {value}"),
                (_, value, Test::Duration(op)) => format!("expecting a time {} {value} ms", op.name()),
                (_, value, Test::Status(op)) => format!("expecting HTTP status {} {value}", op.name()),
            }
        });
        let refused = step.refusal.iter().map(|status| format!("refused with {}", show(&status.datum)));
        let identity = step.identity.iter().map(|name| format!("as {}", show(&name.datum)));
        let details: Vec<_> = values.chain(omitted).chain(identity).chain(expected).chain(refused).collect();
        format!(
            "`{}`{}",
            words.name(step.skill),
            if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) }
        )
    };
    let is_new = |(at, step): &(usize, &std::sync::Arc<Step>)| {
        before.steps.get(*at).is_none_or(|old| !std::sync::Arc::ptr_eq(old, step))
    };
    let steps: Vec<_> = sketch.steps.iter().enumerate().filter(is_new).map(|(_, one)| step(one)).collect();
    format!("this is {}", if steps.is_empty() { "no step".into() } else { steps.join(", then ") })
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
