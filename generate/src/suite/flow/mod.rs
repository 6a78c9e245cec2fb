//! A plan as it is put together. Adding an operation first adds the steps that make what it needs, and then the clean-up of
//! what it makes.

mod inputs;
mod keys;

use serde_json::{Map, Value, json};
use skillflow_plan::{Assert, FromMatrix, Plan, Step};

use super::Context;
use super::lessons::Lesson;
use super::operations::Operation;
use crate::fields::{words, written_path};

/// How long a chain of things may be in which each needs the one before.
const DEPTH: usize = 6;
/// Names that mean something else in a reference or an expression.
const RESERVED: &str = "run vars matrix inputs item random round list map type string int bool null in as if for var let package import namespace";

/// Why an operation cannot be reached.
pub(super) type Unreachable = String;

#[derive(Clone)]
pub(super) struct Added<'o> {
    pub operation: &'o Operation<'o>,
    pub step: Step,
}

#[derive(Clone)]
pub(super) struct Flow<'o> {
    pub context: &'o Context<'o>,
    pub steps: Vec<Added<'o>>,
    pub asserts: Vec<Assert>,
    finally: Vec<Step>,
    /// The operations whose needs are being met.
    open: Vec<&'o str>,
    /// The values that were made up for slots, by the part of the route that leads to each.
    slot_values: Vec<(Vec<String>, Value)>,
}

impl Added<'_> {
    pub fn name(&self) -> &str {
        self.step.outputs_as.as_deref().unwrap_or_default()
    }

    pub fn reference(&self, path: &[&str]) -> Value {
        format!("${}{}", self.name(), written_path(path).replace("[*]", "[0]")).into()
    }

    fn key(&self, entity: &str) -> Option<Value> {
        let path = self.operation.spec.path_to(entity)?;
        self.operation.gives.contains(&entity).then(|| self.reference(&path))
    }

    /// The field of this name in its output, at the top or one object down.
    fn field(&self, is_it: impl Fn(&str) -> bool) -> Option<Value> {
        let fields = self.operation.spec.output().fields();
        let inner =
            fields.iter().flat_map(|outer| outer.shape.fields().into_iter().map(|own| vec![outer.name, own.name]));
        let mut paths = fields.iter().map(|own| vec![own.name]).chain(inner);
        paths.find(|path| path.last().is_some_and(|last| is_it(last))).map(|path| self.reference(&path))
    }
}

impl<'o> Flow<'o> {
    pub fn new(context: &'o Context<'o>) -> Self {
        let (steps, asserts, finally, open, slot_values) = Default::default();
        Self { context, steps, asserts, finally, open, slot_values }
    }

    /// Adds the operation, and gives its position. `thing` is the position of the step that made what it is about. Nothing is
    /// added if the operation cannot be reached.
    pub fn add(
        &mut self,
        operation: &'o Operation<'o>,
        name: &str,
        thing: Option<usize>,
    ) -> Result<usize, Unreachable> {
        let before = self.clone();
        self.try_to_add(operation, name, thing).inspect_err(|_| *self = before)
    }

    fn try_to_add(
        &mut self,
        operation: &'o Operation<'o>,
        name: &str,
        thing: Option<usize>,
    ) -> Result<usize, Unreachable> {
        if let Some(reason) = self.context.objection(operation) {
            return Err(reason);
        } else if self.open.len() > DEPTH || self.open.contains(&operation.name.as_str()) {
            return Err("what it needs cannot be made without it".into());
        }
        self.open.push(&operation.name);
        let lesson = self.context.lesson(operation);
        let inputs = self.inputs(operation, &lesson, thing, name)?;
        for first in lesson.before.iter().filter_map(|name| self.context.operations.named(name)) {
            if self.steps.iter().all(|added| added.operation.name != first.name) {
                self.try_to_add(first, &first.spec.name, None)?;
            }
        }
        self.open.pop();
        let step = Step { outputs_as: Some(self.free_name(name)), ..call(operation, inputs) };
        self.steps.push(Added { operation, step });
        let position = self.steps.len() - 1;
        if operation.is_maker {
            self.clean_up(position)?;
        }
        Ok(position)
    }

    fn free_name(&self, wanted: &str) -> String {
        let wanted = words(wanted).join("_");
        let is_plain = wanted.starts_with(|first: char| first.is_ascii_alphabetic())
            && !RESERVED.split(' ').any(|own| own == wanted);
        let wanted = if is_plain { wanted } else { format!("the_{wanted}") };
        let mut names = std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}_{number}")));
        names.find(|name| self.steps.iter().all(|added| !added.step.answers_to(name))).unwrap_or_default()
    }

    /// A thing inside another goes with that one, so it needs no clean-up of its own.
    fn clean_up(&mut self, made: usize) -> Result<(), Unreachable> {
        let maker = self.steps[made].operation;
        let Some(remover) = self.context.operations.life_of(maker).remover else { return Ok(()) };
        let removers = self.finally.iter().filter_map(|step| self.context.operations.named(step.skill.as_deref()?));
        let is_around = |outer: &Operation| {
            !outer.route.is_empty()
                && outer.route.len() < remover.route.len()
                && remover.route.starts_with(&outer.route)
                && !outer.spec.may_conflict()
        };
        if !removers.into_iter().any(is_around) {
            let count = self.steps.len();
            let inputs = self.inputs(remover, &Lesson::default(), Some(made), "removed")?;
            if self.steps.len() > count {
                return Err(format!("`{}` needs more than the thing itself to remove it", remover.name));
            }
            self.finally.insert(0, Step { after: Some(vec![self.steps[made].name().into()]), ..call(remover, inputs) });
        }
        Ok(())
    }

    pub fn names_a_person(&self) -> bool {
        self.steps.iter().any(|added| added.name() == "other_user")
    }

    pub fn plan(&self, name: String) -> Plan {
        let steps: Vec<_> = self.steps.iter().map(|added| added.step.clone()).collect();
        // A clean-up step names the step that it is for only where none of its inputs does.
        let tidy = |step: &Step| {
            let is_named = |made: &String| json!(step.inputs).to_string().contains(&format!("${made}"));
            Step { after: step.after.clone().filter(|after| !after.iter().all(is_named)), ..step.clone() }
        };
        Plan {
            name: Some(name),
            steps,
            asserts: self.asserts.clone(),
            finally: self.finally.iter().map(tidy).collect(),
            ..Plan::default()
        }
    }
}

fn call(operation: &Operation, inputs: Map<String, Value>) -> Step {
    Step {
        skill: Some(operation.name.clone()),
        inputs: (!inputs.is_empty()).then_some(FromMatrix::Written(inputs)),
        ..Step::default()
    }
}

fn not_made(what: &str) -> Unreachable {
    format!("no plan can make its `{what}`, and it must not act on what others have made")
}
