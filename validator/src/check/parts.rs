//! A plan and its sub-plans as one list of steps, so that the order and the rules see them all. A step that passes the
//! inputs in comes before a sub-plan's own, and one that passes the outputs back comes after.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde_json::{Map, Value};
use skillflow_registry::{Context, Effect, Skill, SkillSpec};

use super::groups::{Round, is_group};
use super::kind::Kind;
use super::names::{Head, Role};
use super::object::Object;
use super::values::{Site, Want};
use super::{Checker, keys};
use crate::diagnostic::{Place, suggest};
use crate::{Code, Origin, Template, limits};

/// The plan, one use of a sub-plan, or one round of a group. Each has its own names.
#[derive(Clone, Default)]
pub(super) struct Part<'a> {
    pub root: Object<'a>,
    /// The prefix for the labels of the part's steps.
    pub prefix: String,
    /// The positions of the steps in the part's `plan`, including those of its own sub-plans.
    pub steps: Range<usize>,
    /// The step of the plan that it comes in through.
    pub origin: Option<Origin>,
    /// The part that has that use or that group among its steps.
    pub user: Option<usize>,
    pub round: Option<Round<'a>>,
}

/// Gives its inputs as its output.
struct Pass(SkillSpec);

static PASS: LazyLock<Arc<dyn Skill>> = LazyLock::new(|| {
    let mut spec = SkillSpec::default();
    (spec.name, spec.effect) = ("sub-plan".into(), Effect::Read);
    Arc::new(Pass(spec))
});

#[async_trait]
impl Skill for Pass {
    fn spec(&self) -> &SkillSpec {
        &self.0
    }

    async fn call(&self, _: &Context, inputs: Map<String, Value>) -> skillflow_registry::Result<Value> {
        Ok(inputs.into())
    }
}

impl crate::Step {
    /// Whether it stands for a sub-plan's inputs or outputs, so that its output is its inputs.
    pub fn only_passes_values(&self) -> bool {
        Arc::ptr_eq(&self.skill, &PASS)
    }
}

pub fn is_sub_plan(document: &Value) -> bool {
    ["inputs", "outputs"].iter().any(|key| document[key].is_object())
}

impl<'a> Checker<'a> {
    pub(super) fn read_heads(&mut self, root: &Object<'a>) -> Option<()> {
        self.parts.push(Part { root: root.clone(), ..Part::default() });
        self.read_steps(0)?;
        self.read_cleanup(0)
    }

    /// What was set up first is taken down last: a part's rounds, then its own `finally`, then its sub-plans.
    fn read_cleanup(&mut self, part: usize) -> Option<()> {
        let inner = (0..self.parts.len()).rev().filter(|&inner| self.parts[inner].user == Some(part));
        let (rounds, sub_plans): (Vec<_>, Vec<_>) = inner.partition(|&inner| self.parts[inner].round.is_some());
        rounds.into_iter().try_for_each(|round| self.read_cleanup(round))?;
        for (at, (value, place)) in self.parts[part].root.items("finally", self.findings).into_iter().enumerate() {
            match is_group(value) {
                true => self.add_group(part, value, place, Origin::Cleanup(at))?,
                false => self.add_step(part, value, place, Origin::Cleanup(at))?,
            }
        }
        sub_plans.into_iter().try_for_each(|sub_plan| self.read_cleanup(sub_plan))
    }

    pub(super) fn read_steps(&mut self, part: usize) -> Option<()> {
        let (root, first) = (self.parts[part].root.clone(), self.heads.len());
        let (owner, key) = if self.parts[part].round.is_some() { ("group", "steps") } else { ("plan", "plan") };
        let items = root.items(key, self.findings);
        if items.is_empty() {
            if root.get(key).is_none_or(Value::is_array) {
                let help = format!(r#"list them under "{key}", as in [{{"skill": "…", "inputs": {{…}}}}]"#);
                self.findings.add(Code::MissingKey, &root.place(key), format!("the {owner} has no steps"), help);
            }
            return None;
        }
        self.within_limit(items.len(), limits::STEPS, "steps", &root.key(key))?;
        for (at, (value, place)) in items.into_iter().enumerate() {
            match value.get("use") {
                _ if is_group(value) => self.add_group(part, value, place, Origin::Step(at))?,
                Some(_) => self.add_sub_plan(part, value, place, Origin::Step(at))?,
                None => self.add_step(part, value, place, Origin::Step(at))?,
            }
        }
        self.parts[part].steps = first..self.heads.len();
        Some(())
    }

    fn add_step(&mut self, part: usize, value: &'a Value, place: Place, origin: Origin) -> Option<()> {
        self.part = part;
        let head = self.head(value, place, matches!(origin, Origin::Cleanup(_)));
        self.add(Head { origin: self.parts[part].origin.unwrap_or(origin), ..head })
    }

    fn add(&mut self, head: Head<'a>) -> Option<()> {
        self.heads.push(head);
        self.note_in_group();
        if self.heads.len() > limits::STEPS {
            let message = format!(
                "with its clean-up, rounds and sub-plans, the plan has more steps than the limit of {}",
                limits::STEPS
            );
            self.findings.add(Code::OverLimit, &self.parts[0].root.key("plan"), message, "split it into several plans");
            return None;
        }
        Some(())
    }

    fn add_sub_plan(&mut self, user: usize, value: &'a Value, place: Place, origin: Origin) -> Option<()> {
        let object = Object::open(value, place, "a step with `use`", &keys::USE_STEP, self.findings)?;
        object.require("use", "the path of a sub-plan", self.findings);
        let path = object.text("use", self.findings)?;
        let at = *self.documents.list[object.at.document].uses.get(path)?;
        let document = self.documents.list[at].value.as_ref()?;
        self.version(document, at)?;
        if !is_sub_plan(document) {
            let help = r#"give it "inputs" or "outputs", even as {}"#;
            self.findings.add(Code::BadFile, &object.place("use"), format!("`{path}` is not a sub-plan"), help);
            return None;
        }
        let root = Object::open(document, Place::root(at), "a sub-plan", &keys::SUB_PLAN, self.findings)?;
        let (part, origin) = (self.parts.len(), self.parts[user].origin.unwrap_or(origin));
        self.part = user;
        let mut end = self.named(Head { object, skill: Some(&PASS), role: Role::Outputs, origin, ..Head::default() });
        end.skill_names.extend(std::path::Path::new(path).file_stem().and_then(|stem| stem.to_str()));
        let prefix = format!("{}{}.", self.parts[user].prefix, end.label());
        let start = Head {
            role: Role::Inputs,
            home: part,
            id: None,
            outputs_as: Some("inputs"),
            skill_names: Vec::new(),
            ..end.clone()
        };
        let has_inputs = root.get("inputs").or(end.object.get("inputs")).is_some();
        self.parts.push(Part { root, prefix, steps: 0..0, origin: Some(origin), user: Some(user), round: None });
        if has_inputs {
            self.add(start)?;
        }
        self.read_steps(part)?;
        self.add(Head { part, ..end })
    }

    /// What the step at `index` passes into a sub-plan or back out of it.
    pub(super) fn passed(&mut self, index: usize, site: &mut Site<'a>) -> Vec<(String, Template)> {
        let head = self.heads[index].clone();
        let written = match head.role {
            Role::Inputs => self.arguments(&head.object, &self.parts[head.home].root.clone()),
            _ => {
                let root = &self.parts[head.part].root;
                let outputs = root.entries("outputs", self.findings).into_iter();
                outputs.map(|(name, value)| (name.as_str(), value, root.place("outputs").join(name))).collect()
            }
        };
        let (mut templates, mut kinds) = (Vec::new(), Vec::new());
        for (name, value, place) in written {
            site.secret = false;
            let template = self.value(value, &place, &Want::any(), site);
            if site.secret {
                self.masker.add_field(name);
            }
            kinds.push((name, self.kind_of(&template, site)));
            templates.push((name.to_owned(), template));
        }
        self.heads[index].passes = Some(Kind::Fields(kinds));
        templates
    }

    /// Each input that the sub-plan declares, as the step gives it or else by its default. Null is no default.
    fn arguments(&mut self, step: &Object<'a>, sub_plan: &Object<'a>) -> Vec<(&'a str, &'a Value, Place)> {
        let [given, declared] = [step, sub_plan].map(|object| object.entries("inputs", self.findings));
        let names: Vec<_> = declared.iter().map(|(name, _)| name.as_str()).collect();
        for (name, _) in given.iter().filter(|(name, _)| !names.contains(&name.as_str())) {
            let message = format!("the sub-plan has no input `{name}`");
            self.findings.add(Code::UnknownInput, &step.place("inputs").key(name), message, suggest(name, &names));
        }
        let argument = |(name, default): (&'a String, &'a Value)| {
            let own = given.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value, step));
            if own.is_none() && default.is_null() {
                let message = format!("the sub-plan needs the input `{name}`");
                self.findings.add(
                    Code::MissingInput,
                    &step.place("use"),
                    message,
                    format!("add \"{name}\" to `inputs`"),
                );
            }
            let (value, owner) = own.unwrap_or((default, sub_plan));
            (name.as_str(), value, owner.place("inputs").join(name))
        };
        declared.into_iter().map(argument).collect()
    }
}
