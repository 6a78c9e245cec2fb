//! The project's saved plans that a model is shown: similar tests as examples, and the sub-plans that it may use.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use skillflow_plan::Plan;

use crate::Planner;
use crate::secrets::Redacted;

const EXAMPLES: usize = 3;
const EXAMPLE_BYTES: usize = 4_000;
const SUB_PLANS: usize = 30;

/// `file` is where the new plan will be saved, from which it names sub-plans.
pub(in crate::model) fn saved(planner: &Planner, sentence: &str, file: Option<&Path>) -> String {
    let (mut text, saved) = (String::new(), planner.project.approved_plans());
    let folder = file.and_then(Path::parent).map_or_else(|| planner.project.plans_folder(), Path::to_owned);
    for (path, plan) in saved.iter().filter(|(_, plan)| plan.is_sub_plan()).take(SUB_PLANS) {
        let [inputs, outputs] =
            [&plan.inputs, &plan.outputs].map(|values| values.iter().flatten().map(|(name, _)| name.as_str()));
        let skills: Vec<_> = plan.all_steps().filter_map(|step| step.skill.as_deref()).collect();
        let [inputs, outputs] = [inputs, outputs].map(|names| names.collect::<Vec<_>>().join(", "));
        let _ = writeln!(
            text,
            "- {}: takes ({inputs}), calls {}, gives ({outputs})",
            relative(path, &folder),
            skills.join(", ")
        );
    }
    if !text.is_empty() {
        let heading = "# Sub-plans\nA step {\"use\": FILE, \"inputs\", \"outputs_as\"} runs one. Use one only where the request refers to it.\n";
        text.insert_str(0, heading);
    }
    let examples = most_similar(sentence, &saved).map(|plan| example(planner, plan));
    let examples: String = examples.filter(|text| text.len() <= EXAMPLE_BYTES).take(EXAMPLES).collect();
    if !examples.is_empty() {
        let _ = write!(
            text,
            "\n# Approved tests of this project\nThey have no quotes. Copy the set-up and the clean-up that they show this API to need.\n{examples}"
        );
    }
    text
}

/// One plan and its sentence as an example for a prompt, with its secrets masked.
pub(in crate::model) fn example(planner: &Planner, plan: &Plan) -> String {
    let mut redacted = Redacted::default();
    let intent = redacted.add(plan.intent.as_deref().unwrap_or_default(), false, planner);
    let hidden = bare(&redacted.hide(plan, planner));
    redacted.mask(&format!("Request: {}\n{hidden}\n", &redacted.text[intent]))
}

/// The parts of a plan that a model writes.
pub(in crate::model) fn bare(plan: &Plan) -> Value {
    let Plan { vars, matrix, identities, keep_going, steps, asserts, finally, locks, .. } = plan.clone();
    let mut plan = Plan { vars, matrix, identities, keep_going, steps, asserts, finally, locks, ..Plan::default() };
    plan.change_steps(|step| step.sources.clear());
    plan.change_asserts(|assert| assert.sources.clear());
    json!(plan)
}

/// The tests that share words with the sentence, the closest first. Each Chinese character counts as a word.
fn most_similar<'p>(sentence: &str, saved: &'p [(PathBuf, Plan)]) -> impl Iterator<Item = &'p Plan> {
    let words = |text: &str| -> HashSet<String> {
        crate::model::ground::words(text).map(|span| text[span].to_lowercase()).collect()
    };
    let asked = words(sentence);
    let likeness = |(_, plan): &'p (PathBuf, Plan)| {
        let own = words(plan.intent.as_deref().filter(|intent| !plan.is_sub_plan() && intent.len() < EXAMPLE_BYTES)?);
        let shared = asked.intersection(&own).count();
        (shared > 0).then(|| (plan, shared as f64 / asked.union(&own).count() as f64))
    };
    let mut scored: Vec<_> = saved.iter().filter_map(likeness).collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    scored.into_iter().map(|(plan, _)| plan)
}

/// The way from `folder` to `path`, with `/` between its parts.
fn relative(path: &Path, folder: &Path) -> String {
    let [path, folder] = [path, &folder.join(".")].map(|own| std::path::absolute(own).unwrap_or(own.to_owned()));
    let shared = path.components().zip(folder.components()).take_while(|(left, right)| left == right).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared))
        .map(|part| part.as_os_str().to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_plan_is_named_from_the_folder_of_the_new_plan() {
        assert_eq!(relative(Path::new("plans/shared/a.json"), Path::new("plans")), "shared/a.json");
        assert_eq!(relative(Path::new("plans/shared/a.json"), Path::new("plans/negative")), "../shared/a.json");
        assert_eq!(relative(Path::new("plans/a.json"), Path::new("")), "plans/a.json");
    }
}
