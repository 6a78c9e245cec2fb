//! Completes a draft by rule, with what a tester would take for granted.

mod cleanup;
mod references;
mod success;
mod unique;

use skillflow_plan::{Plan, Source, SourceKind, Step};
use skillflow_registry::{Catalogue, Lookup, Skill};

pub(crate) use self::cleanup::{Left, is_cleaned_up, remover};
pub(crate) use self::references::add_references;

/// Adds unique names, declared successes and clean-up, and returns what no rule can remove. The steps at the pointers in
/// `kept` stay as they are, and those in `staying` get no clean-up.
pub(crate) fn complete(plan: &mut Plan, catalogue: &Catalogue, kept: &[String], staying: &[String]) -> Vec<Left> {
    unique::make_names_unique(plan, catalogue, kept);
    success::add_success(plan, catalogue, kept);
    cleanup::add_cleanup(plan, catalogue, &[kept, staying].concat())
}

/// Adds the keys that neither a model nor the reader writes. A follow-up keeps those of the plan that it changes.
pub(crate) fn whole(earlier: Option<&Plan>, sentence: &str, written: Plan) -> Plan {
    let mut base = earlier.cloned().unwrap_or(Plan { version: Some(1), ..Plan::default() });
    base.intent = Some(base.intent.map_or(sentence.to_owned(), |first| format!("{first}; {sentence}")));
    for (list, new) in [(&mut base.assumes, written.assumes), (&mut base.locks, written.locks)] {
        let new: Vec<_> = new.into_iter().filter(|item| !list.contains(item)).collect();
        list.extend(new);
    }
    Plan {
        vars: written.vars,
        matrix: written.matrix,
        identities: written.identities,
        keep_going: written.keep_going,
        steps: written.steps,
        asserts: written.asserts,
        finally: written.finally,
        ..base
    }
}

fn skill_of<'c>(catalogue: &'c Catalogue, step: &Step) -> Option<&'c dyn Skill> {
    if let Lookup::Found(skill) = catalogue.find(step.skill.as_deref()?) { Some(skill.as_ref()) } else { None }
}

/// Whether its operation has this method. A skill that is no single request has none.
fn has_method(skill: &dyn Skill, method: &str) -> bool {
    skill.operation().is_some_and(|operation| operation.split(' ').next() == Some(method))
}

fn follows(reason: &str) -> Source {
    Source { source: SourceKind::ContextBased, quote: None, reason: reason.into() }
}

/// The name of the output of the step at `pointer`. A step that has none is given one.
fn output_name(plan: &mut Plan, pointer: &str) -> String {
    let step = plan.located_steps().find(|(own, _)| own == pointer).map(|(_, step)| step);
    if let Some(name) = step.and_then(|step| step.outputs_as.clone()) {
        return name;
    }
    let skill = step.and_then(|step| step.skill.as_deref()).unwrap_or_default();
    let last_word =
        skill.rsplit(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or("result");
    let mut names = (1..).map(|number| format!("{last_word}_{number}"));
    let name = names.find(|name| plan.all_steps().all(|step| !step.answers_to(name))).unwrap_or_default();
    change_step(plan, pointer, |step| step.outputs_as = Some(name.clone()));
    name
}

fn change_step(plan: &mut Plan, pointer: &str, mut change: impl FnMut(&mut Step)) {
    let (position, mut at) = (plan.located_steps().position(|(own, _)| own == pointer), 0);
    plan.change_steps(|step| {
        if Some(at) == position {
            change(step);
        }
        at += 1;
    });
}

/// Copies of the steps that are not clean-up, so that a rule can change the plan while it goes through them.
fn main_steps(plan: &Plan) -> Vec<(String, Step)> {
    plan.main_steps().map(|(pointer, step)| (pointer, step.clone())).collect()
}

/// The pointer of the `repeat` group that a step is in.
fn group_of(pointer: &str) -> Option<&str> {
    pointer.split_once("/steps/").map(|(group, _)| group)
}
