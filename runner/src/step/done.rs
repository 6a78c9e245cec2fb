//! Clean-up that the plan's own steps have done already, as when a test deletes its thing and `finally` deletes it again
//! for safety.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};
use skillflow_registry::{Effect, Exchange, plain};
use skillflow_validator::Step;

use super::Setting;
use crate::step_result::StepResult;

/// Matches the names of skills that put an end to a thing.
static REMOVES: LazyLock<Regex> = LazyLock::new(|| {
    let verbs =
        "del|delete|remove|destroy|drop|purge|discard|cancel|close|revoke|archive|deactivate|clear|empty|log_?out";
    Regex::new(&format!("(?i)(^|_)({verbs})(_|$)|删除|取消|关闭|注销|清空")).expect("a valid pattern")
});

impl Setting<'_> {
    /// The writes of the plan's own steps that were accepted, in the plan's order.
    fn writes(&self) -> impl DoubleEndedIterator<Item = (&Step, &StepResult)> {
        let writers = self
            .plan
            .steps
            .iter()
            .zip(self.others)
            .filter(|(step, _)| !step.cleanup && step.skill.spec().effect == Effect::Write);
        let answers = writers.flat_map(|(step, run)| {
            run.answers[..run.made.min(run.answers.len())].iter().map(move |answer| (step, answer))
        });
        answers.filter(|(step, _)| step.expect_error.is_none())
    }

    /// Finds the step that has made this very call, unless a later write may have brought the thing back.
    pub(super) fn done_by(&self, inputs: &Map<String, Value>) -> Option<&Step> {
        let spec = self.step.skill.spec();
        // A second toggle, or a second deposit, does something that the first did not.
        if !self.step.skill.deletes() && !spec.idempotent && !REMOVES.is_match(&spec.name) {
            return None;
        }
        // A token may differ between two calls on one thing. In the path, it says which thing is meant.
        let is_about_the_thing = |name: &&String| !spec.is_secret_input(name) || spec.has_in_its_path(name);
        let keys: Vec<_> = self
            .step
            .inputs
            .iter()
            .filter(|(name, input)| spec.has_in_its_path(name) || !input.computed_parts().is_empty())
            .map(|(name, _)| name)
            .filter(is_about_the_thing)
            .collect();
        let is_same = |own: &Map<String, Value>| {
            let mut names = own.keys().chain(inputs.keys()).filter(is_about_the_thing);
            names.all(|name| own.get(name).map(plain) == inputs.get(name).map(plain))
        };
        // Without a key, as in "empty the cart", the call is about whoever makes it.
        let is_by_the_same = |step: &Step, own: &Map<String, Value>| {
            !keys.is_empty()
                || step.identity == self.step.identity
                    && own == inputs
                    && step.headers.0.len() + self.step.headers.0.len() == 0
        };
        // A write that got no answer may have done anything.
        if self.plan.steps.iter().zip(self.others).any(|(step, run)| !step.cleanup && run.made > run.answers.len()) {
            return None;
        }
        for (step, answer) in self.writes().rev() {
            if std::ptr::eq(step.skill.spec(), spec) && is_same(&answer.inputs) && is_by_the_same(step, &answer.inputs)
            {
                return Some(step);
            }
            let names_it = |key: &&String| {
                answer.inputs.values().chain([&*answer.output]).any(|value| holds(value, &plain(&inputs[*key])))
            };
            if keys.iter().all(names_it) {
                return None;
            }
        }
        None
    }

    /// Whether a clean-up call was refused only because its thing is gone: the plan has deleted it or what it was in, or a
    /// run that was killed may have.
    pub(super) fn is_gone(&self, refused: &Exchange) -> bool {
        let address = |exchange: &Exchange| {
            format!("{}/", exchange.url.split('?').next().unwrap_or_default().trim_end_matches('/'))
        };
        let mut deletes = self.writes().flat_map(|(_, answer)| &answer.exchanges).filter(|one| one.method == "DELETE");
        refused.response.as_ref().is_some_and(|reply| {
            matches!(reply.status, 404 | 410)
                && (self.is_resumed && !reply.is_for_no_route()
                    || deletes.any(|one| address(refused).starts_with(&address(one))))
        })
    }
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(fields) => fields.values().any(|field| holds(field, text)),
        scalar => plain(scalar) == text,
    }
}
