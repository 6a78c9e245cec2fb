//! What a sound plan still may not do, unless a person allows it.

use serde_json::Map;
use skillflow_registry::{Effect, RuleStep};

use super::Checker;
use super::names::Role;
use super::object::Object;
use super::steps::Draft;
use crate::Code;
use crate::diagnostic::suggest;

const PAYMENT: &str = "payment";
const SINGLE_PAYMENT: &str = "single-payment";

impl<'a> Checker<'a> {
    pub(super) fn rules(&mut self, root: &Object<'a>, steps: &[Draft]) {
        let validator = self.validator;
        let limits = validator.group_limits.iter().map(|(group, max)| (format!("{group}-limit"), group.as_str(), *max));
        let limits: Vec<_> = [(SINGLE_PAYMENT.to_owned(), PAYMENT, 1)].into_iter().chain(limits).collect();
        let known: Vec<_> =
            limits.iter().map(|(name, ..)| name.as_str()).chain(validator.rules.iter().map(|rule| rule.name)).collect();
        let allowed = root.texts("allow", self.findings);
        for (name, place) in allowed.iter().filter(|(name, _)| !known.contains(name)) {
            self.findings.add(Code::BadValue, place, format!("there is no rule `{name}`"), suggest(name, &known));
        }
        let applies = |rule: &str| !allowed.iter().any(|(name, _)| *name == rule);

        for (rule, group, max) in limits.iter().filter(|(rule, ..)| applies(rule)) {
            self.group_limit(rule, group, *max);
        }
        if validator.read_only {
            self.refuse_writes();
        }
        // A project's rule would misjudge a plan that it sees only part of.
        let Some(steps) = steps.iter().map(|draft| draft.step.as_ref()).collect::<Option<Vec<_>>>() else { return };
        let skills =
            self.heads.iter().zip(steps).filter(|(head, _)| head.role == Role::Skill && !validator.rules.is_empty());
        let (heads, steps): (Vec<_>, Vec<_>) = skills.unzip();
        let inputs: Vec<Map<_, _>> = steps
            .iter()
            .map(|step| step.inputs.iter().map(|(name, value)| (name.clone(), value.written())).collect())
            .collect();
        let seen: Vec<_> = (steps.iter().zip(&inputs).enumerate())
            .map(|(index, (step, inputs))| {
                let mut seen = RuleStep::new(index, step.skill.spec(), inputs);
                seen.expects_error = step.expect_error.is_some();
                seen.repeats = step.for_each.is_some();
                seen.cleanup = step.cleanup;
                seen
            })
            .collect();
        for rule in validator.rules.iter().filter(|rule| applies(rule.name)) {
            let Err(violation) = (rule.check)(&seen) else { continue };
            let head = violation.step.and_then(|step| heads.get(step));
            let place = head.map_or(root.key("plan"), |head| head.object.place("skill"));
            let message = format!("{} (rule `{}`)", violation.message, rule.name);
            let help = format!("if that is meant, {}", waiver(rule.name));
            self.findings.add_broken_rule(rule.name, Code::ProjectRule, &place, message, help);
        }
    }

    fn group_limit(&mut self, rule: &str, group: &str, max: usize) {
        let (code, help) = match rule {
            SINGLE_PAYMENT => (
                Code::SinglePayment,
                format!("keep one payment; if the plan really pays several orders, {}", waiver(rule)),
            ),
            _ => (Code::GroupLimit, format!("if that is meant, {}", waiver(rule))),
        };
        let limit = format!("a plan may have at most {max} of the group `{group}`");
        let mut counted = Vec::new();
        for head in &self.heads {
            if head.spec().is_none_or(|spec| spec.group.as_deref() != Some(group)) || head.has("expect_error") {
                continue;
            }
            let part = &self.parts[head.home];
            counted.push(format!("`{}{}`", if self.groups.is_empty() { "" } else { &part.prefix }, head.label()));
            let (place, message) = if head.has("for_each") {
                (head.object.key("for_each"), format!("{limit}, and `for_each` repeats `{}`", head.label()))
            } else if counted.len() > max {
                (head.object.place("skill"), format!("{limit}, and this one has {}", counted.join(" and ")))
            } else {
                continue;
            };
            return self.findings.add_broken_rule(rule, code, &place, message, help);
        }
    }

    fn refuse_writes(&mut self) {
        for head in &self.heads {
            if let Some(spec) = head.spec().filter(|spec| spec.effect == Effect::Write) {
                let message = format!("`{}` is a write, and this environment is `read_only`", spec.name);
                self.findings.add(Code::ReadOnly, &head.object.place("skill"), message, "choose another with --env");
            }
        }
    }
}

fn waiver(rule: &str) -> String {
    format!("add \"allow\": [\"{rule}\"] to the plan")
}
