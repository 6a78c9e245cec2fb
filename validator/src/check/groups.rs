//! A group with `repeat`, written out round by round so that the order and the rules see every step. Each round is a
//! part with names of its own, which also reads the names around the group.

use std::ops::Range;

use serde_json::Value;

use super::names::Head;
use super::object::Object;
use super::parts::Part;
use super::{Checker, keys};
use crate::diagnostic::Place;
use crate::{Code, Group, Origin, ROUND, limits};

/// What makes a part a round.
#[derive(Clone, Copy)]
pub(super) struct Round<'a> {
    /// The position of its group among the plan's groups.
    pub group: usize,
    /// The group's `id`.
    pub id: Option<&'a str>,
    /// The round's number, counted from 1.
    pub number: usize,
}

pub(super) fn is_group(step: &Value) -> bool {
    step.get("repeat").is_some() || step.get("steps").is_some() && step.get("skill").or(step.get("use")).is_none()
}

impl<'a> Checker<'a> {
    pub(super) fn add_group(&mut self, outer: usize, value: &'a Value, place: Place, origin: Origin) -> Option<()> {
        if let Some((message, help)) = self.why_no_group(outer, value, origin) {
            self.findings.add(Code::BadValue, &place.key("repeat"), message, help);
            return None;
        }
        let root = Object::open(value, place, "a group with `repeat`", &keys::GROUP, self.findings)?;
        root.require("repeat", "3", self.findings);
        let form = format!("a whole number from 1 to the limit of {}, and not a reference", limits::ROUNDS);
        let count = |value: &Value| usize::try_from(value.as_u64()?).ok().filter(|n| (1..=limits::ROUNDS).contains(n));
        // One round is enough to find the mistakes in its steps.
        let rounds = root.read("repeat", &form, count, self.findings).unwrap_or(1);
        let id = root.text("id", self.findings);
        self.part = outer;
        self.refuse_duplicate(&Head { object: root.clone(), id, ..Head::default() }, "id", |head| head.id);
        self.refuse_id_of_a_group(id, &root);

        let (group, origin) = (self.groups.len(), Some(self.parts[outer].origin.unwrap_or(origin)));
        let name = format!("{}{}", self.parts[outer].prefix, id.map(|id| format!("{id}.")).unwrap_or_default());
        self.groups.push(Group { outer, ..Group::default() });
        for number in 1..=rounds {
            let (part, prefix) = (self.parts.len(), format!("{name}round{number}."));
            let round = Some(Round { group, id, number });
            self.parts.push(Part { root: root.clone(), prefix, steps: 0..0, origin, user: Some(outer), round });
            self.groups[group].rounds.push(part);
            self.read_steps(part)?;
        }
        Some(())
    }

    fn why_no_group(&self, outer: usize, value: &Value, origin: Origin) -> Option<(&'static str, &'static str)> {
        if value.get("skill").or(value.get("use")).is_some() {
            Some(("`repeat` belongs to a group, not to one step", r#"write {"repeat": 3, "steps": [this step]}"#))
        } else if matches!(origin, Origin::Cleanup(_)) {
            Some(("`finally` cannot hold a group", "put the clean-up in the group's own `finally`, or use `for_each`"))
        } else if self.parts[outer].round.is_some() {
            Some(("a group cannot hold another group", "use `for_each`, or move the inner group into a sub-plan"))
        } else {
            None
        }
    }

    pub(super) fn refuse_id_of_a_group(&mut self, id: Option<&str>, object: &Object) {
        if let Some(id) = id.filter(|id| self.group_called(id).is_some()) {
            let message = format!("`{id}` is already the `id` of a group");
            self.findings.add(Code::DuplicateName, &object.place("id"), message, "give this one another name");
        }
    }

    /// Tells its group of the step that was added last.
    pub(super) fn note_in_group(&mut self) {
        let index = self.heads.len() - 1;
        let Head { home, cleanup, .. } = self.heads[index];
        let Some(round) = self.parts[home].round else { return };
        let position = self.heads[..index].iter().filter(|earlier| earlier.home == home).count();
        let steps = &mut self.groups[round.group].steps;
        match steps.get_mut(position) {
            // Clean-up is added from the last round to the first.
            Some(rounds) if cleanup => rounds.insert(0, index),
            Some(rounds) => rounds.push(index),
            None => steps.push(vec![index]),
        }
    }

    /// The plan or sub-plan that `part` is, or is a round in.
    pub(super) fn plan_of(&self, part: usize) -> usize {
        self.parts[part].round.map_or(part, |round| self.groups[round.group].outer)
    }

    /// Whether the part in hand can name the steps of `home`. Outside a group, its first round stands for all.
    pub(super) fn can_name(&self, home: usize) -> bool {
        match (self.parts[home].round, self.parts[self.part].round) {
            _ if home == self.part => true,
            _ if self.plan_of(home) != self.plan_of(self.part) => false,
            (Some(other), own) => other.number == 1 && own.is_none_or(|own| own.group != other.group),
            (None, _) => true,
        }
    }

    /// Whether the part in hand sees this step from outside its group, and so sees all its rounds.
    pub(super) fn is_seen_by_round(&self, head: &Head) -> bool {
        head.home != self.part && self.parts[head.home].round.is_some()
    }

    /// The steps that the part in hand means when it names `step`.
    pub(super) fn meant_by(&self, step: usize) -> Vec<usize> {
        let head = &self.heads[step];
        if self.is_seen_by_round(head)
            && let Some(round) = self.parts[head.home].round
            && let Some(steps) = self.groups[round.group].in_every_round(step)
        {
            return steps.to_vec();
        }
        vec![step]
    }

    /// The steps of all the rounds of the group that has this `id`.
    pub(super) fn group_called(&self, name: &str) -> Option<Range<usize>> {
        let mut groups = self.groups.iter().filter(|group| group.outer == self.plan_of(self.part));
        groups.find_map(|group| {
            let (first, last) = (&self.parts[*group.rounds.first()?], &self.parts[*group.rounds.last()?]);
            (first.round?.id == Some(name)).then_some(first.steps.start..last.steps.end)
        })
    }

    /// Makes the first steps of each round wait for the last steps of the round before.
    pub(super) fn order_rounds(&self, waits: &mut [Vec<usize>]) {
        for pair in self.groups.iter().flat_map(|group| group.rounds.windows(2)) {
            let (before, round) = (&self.parts[pair[0]].steps, &self.parts[pair[1]].steps);
            let is_last = |step: &usize| !waits[before.clone()].iter().any(|other| other.contains(step));
            let last: Vec<_> = before.clone().filter(is_last).collect();
            for first in waits[round.clone()].iter_mut().filter(|own| !own.iter().any(|step| round.contains(step))) {
                first.extend(&last);
                first.sort_unstable();
                first.dedup();
            }
        }
    }

    pub(super) fn finish_groups(&mut self) -> Vec<Group> {
        for at in 0..self.groups.len() {
            self.part = self.groups[at].outer;
            let is_taken = self.producer(ROUND).is_some();
            self.groups[at].gives_round = !is_taken;
        }
        std::mem::take(&mut self.groups)
    }
}
