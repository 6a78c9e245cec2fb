//! What a group with `repeat` adds to the bus: each round's number, and each step's outputs as a list by round.

use serde_json::Value;
use skillflow_validator::{Plan, ROUND};

use super::Scheduler;
use crate::bus::Bus;

pub(super) fn open_rounds(plan: &Plan, bus: &mut Bus) {
    for group in &plan.groups {
        for (number, &part) in (1_u64..).zip(&group.rounds) {
            bus.nest(part, group.outer);
            if group.gives_round {
                bus.publish(part, ROUND, Value::from(number));
            }
        }
    }
}

impl Scheduler {
    /// There is no list while a round has no output, since its positions would not be those of the rounds.
    pub(super) fn list_if_whole(&mut self, step: usize) {
        let is_whole = |(_, rounds): (_, &[usize])| {
            rounds.iter().all(|&round| self.has_ended(round))
                && rounds.iter().all(|&round| self.runs[round].has_output(&self.plan.steps[round]))
        };
        if self.plan.in_every_round(step).is_some_and(is_whole) {
            self.list_outputs(step);
        }
    }

    /// Clean-up needs whatever was made, even where some rounds gave nothing.
    pub(super) fn list_for_cleanup(&mut self, cleanup: usize) {
        for read in self.plan.steps[cleanup].reads.clone() {
            if self.plan.in_every_round(read).is_some_and(|(_, rounds)| rounds[0] == read) {
                self.list_outputs(read);
            }
        }
    }

    fn list_outputs(&mut self, step: usize) {
        let Some((group, rounds)) = self.plan.in_every_round(step) else { return };
        for name in self.plan.steps[step].names() {
            let values = rounds.iter().filter_map(|&round| self.runs[round].value_of(&self.plan.steps[round], name));
            self.bus.publish(group.outer, name, Value::from_iter(values.map(|value| value.to_value())));
        }
    }
}
