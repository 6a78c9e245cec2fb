use serde_json::{Map, Value};

use crate::{Effect, SkillSpec};

/// A project's own check on every plan, made from a `#[rule]` function.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The name by which a plan's `allow` waives the rule.
    pub name: &'static str,
    pub check: fn(&[RuleStep<'_>]) -> Result<(), Violation>,
}

/// A step as a rule sees it. Clean-up steps come last.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleStep<'a> {
    /// The position among the steps given to the rule.
    pub index: usize,
    /// The skill's own name, even if the plan uses an alias.
    pub skill: &'a str,
    pub service: Option<&'a str>,
    pub group: Option<&'a str>,
    pub effect: Effect,
    /// The step's inputs under their own names and not their aliases. References are as the plan writes them.
    pub inputs: &'a Map<String, Value>,
    pub expects_error: bool,
    /// Whether it has a `for_each`.
    pub repeats: bool,
    /// Whether it is in `finally`.
    pub cleanup: bool,
}

impl<'a> RuleStep<'a> {
    #[doc(hidden)]
    pub fn new(index: usize, spec: &'a SkillSpec, inputs: &'a Map<String, Value>) -> Self {
        let (service, group) = (spec.service.as_deref(), spec.group.as_deref());
        let (expects_error, repeats, cleanup) = Default::default();
        Self { index, skill: &spec.name, service, group, effect: spec.effect, inputs, expects_error, repeats, cleanup }
    }
}

/// How a plan breaks a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    pub message: String,
    /// The [`index`](RuleStep::index) of the step at fault.
    pub step: Option<usize>,
}

impl Violation {
    /// A fault of the plan as a whole.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), step: None }
    }

    /// A fault that is underlined at `step`.
    pub fn at(step: &RuleStep<'_>, message: impl Into<String>) -> Self {
        Self { message: message.into(), step: Some(step.index) }
    }
}
