//! The plans that are written for a catalogue: a thing's life, an action on a thing, and the reads of a thing.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use skillflow_plan::{Pages, Plan};

use super::Context;
use super::checks::{OBSERVED, WRITTEN, because, reason_of, refusal};
use super::flow::{Flow, Unreachable};
use super::operations::{Operation, SLOT};

/// The name of the step that an action's plan is about.
pub(super) const ACTION: &str = "done";

pub(super) enum Recipe<'o> {
    Life(&'o Operation<'o>),
    Action(&'o Operation<'o>),
    /// Reads that need the same things.
    Reads(Vec<&'o Operation<'o>>),
}

/// What trial runs have shown about one plan.
#[derive(Default)]
pub(super) struct Notes {
    /// The steps that are left out, by the names that they would have had.
    pub dropped_steps: BTreeSet<String>,
    /// The asserts that do not hold, by their steps and fields.
    pub dropped_asserts: BTreeSet<(String, Option<String>)>,
    /// The values that were observed, by their steps and fields.
    pub observed: BTreeMap<(String, Option<String>), Value>,
    /// The statuses with which steps were refused, where that was not the expected one.
    pub statuses: BTreeMap<String, u16>,
    /// How each operation was first refused.
    pub first_refusals: BTreeMap<String, String>,
}

pub(super) struct Draft<'o> {
    pub flow: Flow<'o>,
    pub plan: Plan,
    /// The positions of the steps that the plan is still a test without, each with the name that drops it.
    pub optional: BTreeMap<usize, String>,
    /// A read that shows the state that the action left, and the step that shows the state before.
    pub witness: Option<(usize, Option<usize>)>,
}

struct Writer<'o, 'n> {
    flow: Flow<'o>,
    notes: &'n Notes,
    optional: BTreeMap<usize, String>,
}

impl<'o> Recipe<'o> {
    /// The plan's name under `plans/generated/`, with no ending.
    pub fn file(&self, context: &'o Context<'o>) -> String {
        match self {
            Self::Life(maker) => format!("life/{}", maker.name),
            Self::Action(action) => format!("actions/{}", action.name),
            Self::Reads(reads) => format!(
                "reads/{}",
                context.set_up_of(reads[0]).ok().and_then(|mut all| all.pop()).unwrap_or_else(|| reads[0]
                    .spec
                    .service
                    .clone()
                    .unwrap_or_default())
            ),
        }
    }

    pub fn write(&self, context: &'o Context<'o>, notes: &Notes) -> Result<Draft<'o>, Unreachable> {
        let mut writer = Writer { flow: Flow::new(context), notes, optional: BTreeMap::new() };
        let (name, witness) = match self {
            Self::Life(maker) => writer.life(maker)?,
            Self::Action(action) => writer.action(action)?,
            Self::Reads(reads) => (writer.reads(reads)?, None),
        };
        let Writer { mut flow, optional, .. } = writer;
        for at in 0..flow.steps.len() {
            let own = flow.steps[at].name().to_owned();
            for ((_, field), value) in notes.observed.iter().filter(|((step, _), _)| *step == own) {
                flow.expect(at, field.clone(), None, value.clone(), OBSERVED);
            }
            if let Some(status) = notes.statuses.get(&own) {
                (flow.steps[at].step.expect_error, flow.steps[at].step.sources) =
                    (refusal((*status).into()), because("expect_error", OBSERVED));
            }
        }
        flow.asserts.retain(|own| {
            own.of.is_some()
                || !notes.dropped_asserts.contains(&(own.step.clone().unwrap_or_default(), own.field.clone()))
        });
        let position = |name: &Option<String>| flow.steps.iter().position(|added| added.step.outputs_as == *name);
        let mut asserts = flow.asserts.clone();
        // A check of a field already says that its step succeeded.
        asserts.retain(|own| {
            own.of.is_none() || flow.asserts.iter().all(|other| other.step != own.step || other.of.is_some())
        });
        asserts.sort_by_key(|own| position(&own.step));
        let plan = Plan { asserts, keep_going: matches!(self, Self::Reads(_)), ..flow.plan(name) };
        Ok(Draft { flow, plan, optional, witness })
    }
}

type Written = (String, Option<(usize, Option<usize>)>);

impl<'o> Writer<'o, '_> {
    /// Adds a step that the plan can do without. It must need nothing that the plan lacks so far, unless `may_set_up`.
    fn offer(
        &mut self,
        operation: &'o Operation<'o>,
        name: &str,
        thing: Option<usize>,
        may_set_up: bool,
    ) -> Option<usize> {
        if self.notes.dropped_steps.contains(name) {
            return None;
        }
        let before = self.flow.clone();
        let at = self.flow.add(operation, name, thing).ok()?;
        if at > before.steps.len() && !may_set_up {
            self.flow = before;
            return None;
        }
        self.optional.extend((before.steps.len()..=at).map(|own| (own, name.to_owned())));
        Some(at)
    }

    fn life(&mut self, maker: &'o Operation<'o>) -> Result<Written, Unreachable> {
        let (life, noun) = (self.flow.context.operations.life_of(maker), maker.noun());
        let made = self.flow.add(maker, &noun, None)?;
        let (thing, mut verbs) = (Some(made), vec!["created"]);
        self.flow.expect_success(made);
        self.flow.expect_as_sent(made, made);
        let read = life.reader.and_then(|reader| self.offer(reader, "read", thing, false));
        if let Some(read) = read {
            self.flow.expect_success(read);
            self.flow.expect_the_thing(made, read);
            self.flow.expect_as_sent(made, read);
            verbs.push("read");
        }
        if let Some(listed) = life.lister.and_then(|lister| self.offer(lister, "listed", thing, false)) {
            // Outside the plan's own things, the list also holds what others have made.
            let is_paged = maker.slots.is_empty()
                && life
                    .lister
                    .is_some_and(|lister| lister.spec.paging.is_some() || lister.spec.input("page").is_some());
            self.flow.steps[listed].step.pages = is_paged.then_some(Pages::All);
            self.flow.expect_success(listed);
            self.flow.expect_the_thing(made, listed);
            verbs.push("listed");
        }
        for updater in life.updaters {
            // A new key would lose the thing for the steps after it. Such a change gets a plan of its own.
            let renames = updater
                .spec
                .inputs()
                .iter()
                .any(|input| input.required && !input.goes_in("path") && self.flow.is_a_key(updater, input.name));
            let is_again = self.flow.steps.iter().any(|added| added.name() == "changed");
            let name = if is_again { "changed_again" } else { "changed" };
            let Some(changed) = (!renames).then(|| self.offer(updater, name, thing, false)).flatten() else { continue };
            self.flow.expect_success(changed);
            let checks_before = self.flow.asserts.len();
            if read.is_some()
                && let Some(again) =
                    life.reader.and_then(|reader| self.offer(reader, &format!("read_{name}"), thing, false))
            {
                self.flow.expect_success(again);
                self.flow.expect_as_sent(changed, again);
            }
            // The plan's name says "changed" only if a read shows the change.
            let is_shown = self.flow.asserts[checks_before..].iter().any(|own| reason_of(own) == WRITTEN);
            verbs.extend((is_shown && !verbs.contains(&"changed")).then_some("changed"));
        }
        if let Some(deleted) = life.remover.and_then(|remover| self.offer(remover, "deleted", thing, false)) {
            self.flow.expect_success(deleted);
            if read.is_some()
                && let Some(gone) = life.reader.and_then(|reader| self.offer(reader, "gone", thing, false))
            {
                self.flow.expect_gone(gone);
            }
            verbs.push("deleted");
        }
        let last = verbs.pop().unwrap_or_default();
        let verbs = if verbs.is_empty() { last.into() } else { format!("{} and {last}", verbs.join(", ")) };
        Ok((format!("{}: the {} is {verbs}", maker.summary(), noun.replace('_', " ")), read.map(|read| (read, None))))
    }

    fn action(&mut self, action: &'o Operation<'o>) -> Result<Written, Unreachable> {
        let (all, done) = (self.flow.context.operations, self.flow.add(action, ACTION, None)?);
        self.flow.expect_success(done);
        // The action is about the last thing that the plan made for it.
        let is_its_thing = |maker: &Operation| {
            maker.is_maker && action.needs.iter().any(|need| maker.produces().any(|own| own == *need))
        };
        let thing = self.flow.steps[..done].iter().rposition(|added| is_its_thing(added.operation));
        let beside = all.0.iter().find(|own| own.is_read() && own.is_beside(action));
        let reader = thing.and_then(|at| all.life_of(self.flow.steps[at].operation).reader);
        let is_one_item = beside.is_some_and(|own| own.route.last().is_some_and(|last| last == SLOT));
        let renames = action.is_update()
            && self.flow.steps[done]
                .step
                .inputs()
                .any(|(name, _)| !action.spec.has_in_its_path(name) && self.flow.is_a_key(action, name));
        let after =
            if renames { None } else { beside.or(reader).and_then(|own| self.offer(own, "afterwards", None, false)) };
        match after {
            Some(after) if action.is_removal() && is_one_item => self.flow.expect_gone(after),
            Some(after) => {
                self.flow.expect_success(after);
                self.flow.expect_as_sent(done, after);
                self.flow.expect_as_reported(done, after);
            }
            None => self.flow.expect_as_sent(done, done),
        }
        let reads_the_thing = beside.is_none() || beside.zip(reader).is_some_and(|(one, other)| one.name == other.name);
        let before = if reads_the_thing { thing } else { None };
        Ok((action.summary(), after.map(|after| (after, before))))
    }

    fn reads(&mut self, reads: &[&'o Operation<'o>]) -> Result<String, Unreachable> {
        let mut reason = None;
        for read in reads {
            let Some(at) = self.offer(read, &read.spec.name, None, true) else {
                reason = Flow::new(self.flow.context).add(read, "", None).err();
                continue;
            };
            // A step that others need is not the one read's to drop.
            self.optional.retain(|own, name| *own == at || *name != read.spec.name);
            self.flow.expect_success(at);
            let is_of = |maker: &Operation| {
                maker.is_maker && read.key().is_some_and(|key| maker.gives.contains(&key) && read.gives.contains(&key))
            };
            let made = self.flow.steps[..at].iter().rposition(|added| is_of(added.operation));
            made.into_iter().for_each(|made| self.flow.expect_the_thing(made, at));
        }
        if self.optional.is_empty() {
            return Err(reason.unwrap_or_else(|| "it was refused".into()));
        }
        let last = self.flow.steps.iter().rfind(|added| !added.operation.is_read());
        Ok(last.map_or("What can be read with no set-up".into(), |added| {
            format!("What can be read after: {}", added.operation.summary())
        }))
    }
}
