//! Validates the plans against the configuration that they will have, and learns from what is refused.

use skillflow_project::Project;
use skillflow_validator::Diagnostic;

use super::compile::CompiledPlan;
use super::corrections::Corrections;
use crate::draft::Draft;

pub(super) fn mistakes(project: &Project, plan: &CompiledPlan) -> Vec<Diagnostic> {
    project
        .validate_as(&plan.file, &plan.written.document.to_string())
        .err()
        .map_or(Vec::new(), |invalid| invalid.diagnostics)
}

/// Notes how another attempt can avoid each mistake. Gives false if it has learnt nothing.
pub(super) fn learn(
    mistakes: &[Diagnostic],
    plan: &CompiledPlan,
    draft: &Draft,
    corrections: &mut Corrections,
) -> bool {
    let (mut has_learnt, written) = (false, &plan.written);
    for mistake in mistakes.iter().filter(|own| !own.code.is_rule()) {
        let place = Vec::from_iter(mistake.pointer.split('/').skip(1));
        let Some(at) = place.get(1).and_then(|own| own.parse::<usize>().ok()) else { continue };
        let mut declare = |steps: Vec<usize>| {
            let known = Vec::from_iter(steps.into_iter().filter(|own| plan.known_steps.contains(own)));
            corrections.declared.extend(&known);
            !known.is_empty()
        };
        has_learnt |= match (place[0], &place[2..]) {
            ("plan", rest) => {
                let (step, keys) = (written.steps[at], &written.document["plan"][at]);
                let is_new = |input: &str| !keys["invalid"].as_array().is_some_and(|own| own.contains(&input.into()));
                match rest {
                    ["inputs", input, ..]
                        if keys["expect_error"].is_object() && plan.known_steps.contains(&step) && is_new(input) =>
                    {
                        corrections.invalid.entry(step).or_default().insert((*input).to_owned());
                        true
                    }
                    // The step may also read a field that another skill's schema does not have.
                    _ => {
                        declare(vec![step])
                            || declare(draft.steps[step].request.terms().iter().flat_map(|own| own.steps()).collect())
                    }
                }
            }
            ("asserts", _) => written.checks[at].is_some_and(|check| {
                if !declare(draft.checks[check].condition.steps().into_iter().collect()) {
                    corrections.refused.insert(check, format!("a plan refuses it: {}", mistake.message));
                }
                true
            }),
            ("finally", _) => corrections.not_removed.insert(written.removed[at]),
            _ => false,
        };
    }
    let Corrections { declared, invalid, .. } = corrections;
    invalid.retain(|step, _| !declared.contains(step));
    has_learnt
}
