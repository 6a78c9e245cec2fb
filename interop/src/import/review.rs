//! What an import could not carry over. Each plan that lacks something waits for a person's review.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use skillflow_validator::Diagnostic;

use super::compile::CompiledPlan;
use super::corrections::Corrections;
use super::secrets::Secrets;
use crate::draft::{Draft, Role};

/// Something that the source does and its plan does not.
#[derive(Clone, Serialize)]
pub struct Omission {
    pub plan: String,
    pub place: String,
    pub code: String,
    pub reason: String,
    /// Whether it is one of the source's checks.
    pub is_a_check: bool,
    /// The asserts that a model proposes for it. They are not in the plan.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposal: Vec<Value>,
}

/// How many checks of the plan were carried over, and what was not.
pub(super) fn account(
    plan: &CompiledPlan,
    draft: &Draft,
    corrections: &Corrections,
    mistakes: &[Diagnostic],
    secrets: &Secrets,
) -> (usize, Vec<Omission>) {
    let omission = |place: &str, code: &str, reason: &str, is_a_check| {
        let [place, code, reason] = [place, code, reason].map(|own| secrets.masked(own));
        Omission { plan: String::new(), place, code, reason, is_a_check, proposal: Vec::new() }
    };
    let (mut omissions, mut is_carried, mut listed) = (Vec::new(), HashMap::new(), HashSet::new());
    for (at, check) in plan.checks.iter().map(|at| (at, &draft.checks[*at])) {
        let (reason, is_a_check) =
            (corrections.refused.get(at).cloned().or_else(|| check.condition.obstacle()), check.role == Role::Written);
        if is_a_check {
            *is_carried.entry(Arc::as_ptr(&check.source)).or_insert(true) &= reason.is_none();
        }
        // One statement is one check, however many reasons there are against it.
        if let Some(reason) =
            reason.filter(|own| listed.insert((Arc::as_ptr(&check.source), (!is_a_check).then(|| own.clone()))))
        {
            omissions.push(omission(&check.source.place, &check.source.code, &reason, is_a_check));
        }
    }
    for step in plan.written.steps.iter().map(|at| &draft.steps[*at]) {
        if !step.request.base.steps().is_empty() && step.request.method != "GET" {
            let reason = format!(
                "it sends {} to a link from a response, and `follow_link` only sends GET; give the step a skill of its own",
                step.request.method
            );
            omissions.push(omission(&step.name, "", &reason, false));
        }
    }
    omissions.extend(plan.written.faults.iter().map(|fault| omission("the plan", "", fault, false)));
    let invalid = |own: &Diagnostic| {
        omission(&format!("the plan, at {}", own.pointer), "", &format!("{}; {}", own.message, own.help), false)
    };
    omissions.extend(mistakes.iter().map(invalid));
    (is_carried.values().filter(|own| **own).count(), omissions)
}

/// The text of the file beside a plan that lists what it lacks.
pub(super) fn listing(omissions: &[Omission]) -> String {
    let mut text = "The plan beside this file lacks what is listed here, so it does not run yet.\n\
        Add what matters to the plan. Then remove its \"review\": \"pending\" and its description, and delete this file.\n"
        .to_owned();
    for Omission { place, code, reason, proposal, .. } in omissions {
        text += &format!("\n{place}\n  Not carried over, because {reason}.\n");
        text.extend(code.lines().map(|line| format!("    {line}\n")));
        if !proposal.is_empty() {
            text += "  A model proposes these asserts. They are valid, but only you can tell whether they check the same:\n";
            text.extend(proposal.iter().map(|assert| format!("    {assert}\n")));
        }
    }
    text.lines().map(|line| skillflow_report::inert(line) + "\n").collect()
}
