//! Gives a required input that the model left out the one value that it can have.

use skillflow_plan::{Plan, Step};
use skillflow_registry::SkillSpec;
use skillflow_validator::{Path, Validator};

use super::steps::{change_step, group_of, main_steps, output_name, skill_of};

/// An input takes its entity from the only earlier step that makes one, or else the variable of its name. Where two steps
/// could be meant, it stays missing, and the validator sends the plan back.
pub(crate) fn add_references(plan: &mut Plan, validator: &Validator) {
    let (steps, variables) = (main_steps(plan), validator.variables.resolved());
    let spec_of = |step: &Step| skill_of(&validator.catalogue, step).map(|skill| skill.spec());
    for (at, (pointer, step)) in steps.iter().enumerate() {
        let Some(spec) = spec_of(step) else { continue };
        // What a negative test leaves out must stay out.
        let invalid = step.invalid.as_ref().map(|names| names.written());
        let is_left_out = |name: &str| {
            invalid.is_some_and(|names| names.is_none_or(|names| names.iter().any(|own| own == name)))
                || step.raw_body.is_some()
                    && skill_of(&validator.catalogue, step).is_some_and(|own| own.has_in_its_body(name))
        };
        let is_given = |name: &str| {
            is_left_out(name) || step.inputs().any(|(own, _)| spec.input(own).is_some_and(|input| input.name == name))
        };
        for input in spec
            .inputs()
            .iter()
            .filter(|input| input.required && !is_given(input.name) && !spec.defaults.contains_key(input.name))
        {
            let gives_one = |(own, step): &&(String, Step)| {
                step.expect_error.is_none()
                    && step.for_each.is_none()
                    && group_of(own).is_none_or(|group| group_of(pointer) == Some(group))
            };
            let path = |maker: &SkillSpec| {
                let entity = input.shape.entity().filter(|entity| maker.produces(entity))?;
                Some(Path::of(&maker.path_to(entity)?))
            };
            let makers: Vec<_> = steps[..at]
                .iter()
                .filter(gives_one)
                .filter_map(|(own, step)| Some((own, path(spec_of(step)?)?)))
                .collect();
            let value = match &makers[..] {
                [(maker, path)] => format!("${}{path}", output_name(plan, maker)),
                [] if variables.contains_key(input.name) => format!("$vars.{}", input.name),
                _ => continue,
            };
            change_step(plan, pointer, |step| step.set_input(input.name, value.clone().into()));
        }
    }
}
