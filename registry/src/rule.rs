use serde_json::{Map, Value};

use crate::SkillSpec;

/// A project's own check on every plan, made from a `#[rule]` function.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// What a plan's `allow` calls it.
    pub name: &'static str,
    pub check: fn(&[RuleStep<'_>]) -> Result<(), Violation>,
}

/// A step as a rule sees it. Clean-up steps come last.
#[derive(Clone, Debug)]
pub struct RuleStep<'a> {
    /// The position among the steps given to the rule.
    pub index: usize,
    pub skill: &'a SkillSpec,
    /// Under their canonical names, with references as they are written.
    pub inputs: &'a Map<String, Value>,
    pub expects_error: bool,
    /// Whether it has a `for_each`.
    pub repeats: bool,
    /// Whether it is in `finally`.
    pub cleanup: bool,
}

/// How a plan breaks a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    pub message: String,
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
