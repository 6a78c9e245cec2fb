//! Finds and changes the steps of a plan, for the rules that complete it.

use skillflow_plan::{Plan, Source, SourceKind, Step};
use skillflow_registry::{Catalogue, Lookup, Skill};

pub(super) fn skill_of<'c>(catalogue: &'c Catalogue, step: &Step) -> Option<&'c dyn Skill> {
    if let Lookup::Found(skill) = catalogue.find(step.skill.as_deref()?) { Some(skill.as_ref()) } else { None }
}

/// Whether its operation has this method. A skill that is no single request has none.
pub(super) fn has_method(skill: &dyn Skill, method: &str) -> bool {
    skill.operation().is_some_and(|operation| operation.split(' ').next() == Some(method))
}

pub(super) fn follows(reason: &str) -> Source {
    Source { source: SourceKind::ContextBased, quote: None, reason: reason.into() }
}

/// The name of the output of the step at `pointer`. A step that has none is given one.
pub(super) fn output_name(plan: &mut Plan, pointer: &str) -> String {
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

pub(super) fn change_step(plan: &mut Plan, pointer: &str, mut change: impl FnMut(&mut Step)) {
    let (position, mut at) = (plan.located_steps().position(|(own, _)| own == pointer), 0);
    plan.change_steps(|step| {
        if Some(at) == position {
            change(step);
        }
        at += 1;
    });
}

/// Copies of the steps that are not clean-up, so that a rule can change the plan while it goes through them.
pub(super) fn main_steps(plan: &Plan) -> Vec<(String, Step)> {
    plan.main_steps().map(|(pointer, step)| (pointer, step.clone())).collect()
}

/// The pointer of the `repeat` group that a step is in.
pub(super) fn group_of(pointer: &str) -> Option<&str> {
    pointer.split_once("/steps/").map(|(group, _)| group)
}
