//! How a mended plan differs from the plan that a service refused.

use serde_json::{Value, json};
use skillflow_plan::{Assert, Plan, SourceKind, Step};
use skillflow_registry::Catalogue;

use super::RefusedStep;

/// Whether `mended` still has every check of `plan`, and every step that the sentence asks for.
pub(crate) fn keeps(plan: &Plan, mended: &Plan) -> bool {
    let is_asked_for =
        |step: &Step| step.sources.get("skill").is_none_or(|source| source.source == SourceKind::Extracted);
    let mut left = claims(mended, |_| true);
    let is_left = |claim: &Value| left.iter().position(|own| own == claim).map(|at| left.swap_remove(at)).is_some();
    claims(plan, is_asked_for).iter().all(is_left)
}

/// The asserts and the steps, apart from their names and their inputs.
fn claims(plan: &Plan, counts: impl Fn(&Step) -> bool) -> Vec<Value> {
    let assert = |assert: &Assert| {
        let step = plan.all_steps().find(|step| assert.step.as_deref().is_some_and(|name| step.answers_to(name)));
        json!(Assert { step: step.and_then(|step| step.skill.clone()), sources: Default::default(), ..assert.clone() })
    };
    let steps = plan.main_steps().filter(|(_, step)| counts(step));
    let steps = steps.map(|(_, step)| {
        json!([
            step.skill,
            step.repeat,
            step.identity,
            step.invalid,
            step.raw_body,
            step.headers,
            step.expect_error,
            step.until
        ])
    });
    plan.all_asserts().map(assert).chain(steps).chain([json!(plan.matrix)]).collect()
}

/// Each step of `mended`, with the step of `plan` that it was, if any.
fn paired<'p>(plan: &'p Plan, mended: &'p Plan) -> Vec<(Option<&'p Step>, &'p Step)> {
    let steps = |plan: &'p Plan| plan.main_steps().map(|(_, step)| step);
    let mut old: Vec<_> = steps(plan).collect();
    steps(mended)
        .map(|step| (old.iter().position(|own| own.skill == step.skill).map(|at| old.remove(at)), step))
        .collect()
}

/// Says what changed. It names inputs and never their values, which may be secrets.
pub(super) fn describe(plan: &Plan, mended: &Plan) -> String {
    let mut changes = Vec::new();
    for (old, new) in paired(plan, mended) {
        let skill = new.skill.as_deref().unwrap_or("repeat");
        let Some(old) = old else {
            changes.push(format!("`{skill}` is added"));
            continue;
        };
        let given = new.inputs().filter(|(name, value)| old.input(name) != Some(value));
        changes.extend(given.map(|(name, _)| {
            format!("`{skill}` is now given {}`{name}`", if old.input(name).is_some() { "another " } else { "" })
        }));
        let dropped = old.inputs().filter(|(name, _)| new.input(name).is_none());
        changes.extend(dropped.map(|(name, _)| format!("`{skill}` is no longer given `{name}`")));
    }
    changes.extend((plan.finally != mended.finally).then(|| "the clean-up is changed".into()));
    changes.dedup();
    if changes.is_empty() { "the set-up is changed".into() } else { changes.join(", and ") }
}

/// An input that the refused step lacked, and that the refusal names, is required though the document does not say so.
pub(super) fn corrections(catalogue: &Catalogue, plan: &Plan, mended: &Plan, refusal: &RefusedStep) -> Vec<String> {
    let refused = refusal.step_in(plan);
    let pair = paired(plan, mended)
        .into_iter()
        .find(|(old, _)| old.zip(refused).is_some_and(|(old, refused)| std::ptr::eq(old, refused)));
    let (Some((Some(old), new)), Some(spec)) = (pair, catalogue.spec(&refusal.skill)) else { return Vec::new() };
    let bare = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let is_named = |name: &str| bare(&refusal.message).contains(bare(name).trim_end_matches('s'));
    let added = new.inputs().filter(|(name, _)| old.input(name).is_none() && is_named(name));
    let key = |name: &str| {
        if name.chars().all(|one| one.is_ascii_alphanumeric() || "_-".contains(one)) {
            name.to_owned()
        } else {
            json!(name).to_string()
        }
    };
    added
        .map(|(name, _)| {
            format!("[skills.{}]\ninputs.{}.required = true", key(&catalogue.canonical_name(spec)), key(name))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(inputs: Value, expected: u64, set_up: &[&str]) -> Plan {
        let added = json!({"skill": {"source": "context_based", "reason": ""}});
        let mut steps: Vec<_> = set_up.iter().map(|skill| json!({"skill": skill, "sources": added})).collect();
        steps.push(json!({"skill": "make", "inputs": inputs}));
        Plan::from_json(&json!({"plan": steps, "asserts": [{"step": "make", "field": "n", "expected": expected}]}))
            .unwrap()
    }

    #[test]
    fn inputs_and_set_up_may_change_but_no_check() {
        let original = plan(json!({"a": 1}), 1, &["old"]);
        let mended = plan(json!({"a": 2, "b": 1}), 1, &["new"]);
        assert!(keeps(&original, &mended));
        assert_eq!(
            describe(&original, &mended),
            "`new` is added, and `make` is now given another `a`, and `make` is now given `b`"
        );
        assert!(!keeps(&original, &plan(json!({"a": 1}), 2, &["old"])));
        assert!(!keeps(&original, &Plan { asserts: Vec::new(), ..original.clone() }));
    }
}
