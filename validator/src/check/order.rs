//! Which steps each step waits for. A write waits for every earlier step, a read for every earlier write, and each
//! for what it references; `after` replaces the first two rules. A skill can ask for a stricter [`Order`].

use skillflow_registry::{Effect, Order, SkillSpec};

use super::Checker;
use super::names::Role;
use super::steps::Draft;
use crate::{Code, Step, Template};

impl Checker<'_> {
    pub(super) fn order(&mut self, steps: &[Draft]) -> Vec<Vec<usize>> {
        let runs_alone = |spec: &SkillSpec| spec.effect == Effect::Write || spec.abilities.order == Order::Alone;
        let is_write: Vec<_> = self.heads.iter().map(|head| head.spec().is_none_or(runs_alone)).collect();
        let mut waits = Vec::new();
        // The last write that waited for everything before it, and so stands for all of that.
        let mut barrier = 0;
        for (index, draft) in steps.iter().enumerate() {
            let head = self.heads[index].clone();
            self.part = head.part;
            let found_before = self.findings.0.len();
            let mut waits_for = self.after(index);
            if head.role == Role::Outputs {
                waits_for.extend(self.parts[head.part].steps.clone());
            }
            if !head.cleanup && !head.has("after") {
                waits_for.extend((barrier..index).filter(|&earlier| is_write[index] || is_write[earlier]));
                let takes_turns =
                    |step: &usize| self.heads[*step].spec().is_some_and(|spec| spec.abilities.order == Order::InTurn);
                if takes_turns(&index) {
                    waits_for.extend((barrier..index).rfind(takes_turns));
                }
                barrier = if is_write[index] { index } else { barrier };
            }
            waits_for.extend(&draft.reads);
            waits_for.sort_unstable();
            waits_for.dedup();
            let names_a_step = head.object.get("after").is_some_and(|after| after.get(0).is_some()) || draft.mistaken;
            let is_of_its_round = |step: &usize| self.heads[*step].home == head.home;
            if head.cleanup && self.parts[head.home].round.is_some() {
                // A step outside the group cannot tell which rounds made something.
                let is_mistaken = draft.mistaken || self.findings.0.len() > found_before;
                if !waits_for.iter().any(is_of_its_round) && !is_mistaken {
                    let message =
                        "this clean-up step does not say which step of its round made the thing that it removes";
                    let help = r#"reference that step's output, or add "after": ["its id"], or move this to the plan's own `finally`"#;
                    self.findings.add(Code::CleanupWithoutOwner, &head.object.place("skill"), message, help);
                }
            } else if head.cleanup && waits_for.is_empty() && !names_a_step {
                let message = "this clean-up step does not say which step made the thing that it removes";
                let help = r#"reference that step's output, or add "after": ["its id"]"#;
                self.findings.add(Code::CleanupWithoutOwner, &head.object.place("skill"), message, help);
            }
            if head.cleanup {
                self.refuse_late_need(index, steps);
            }
            waits.push(waits_for);
        }
        self.order_rounds(&mut waits);
        self.refuse_cycles(&waits);
        waits
    }

    /// A clean-up step that deletes an early step's thing, and takes another value from a later write, is skipped whenever the
    /// plan fails between the two. The runner starts a later read or login for clean-up, but never a write.
    fn refuse_late_need(&mut self, cleanup: usize, all: &[Draft]) {
        let Some(step) = all[cleanup].step.as_ref().filter(|step| step.for_each.is_none()) else { return };
        let route = step.skill.operation().unwrap_or_default();
        let key =
            route.strip_prefix("DELETE ").and_then(|path| path.strip_suffix('}')?.rsplit_once('{')).map(|(_, key)| key);
        let writers = |input: &Template| {
            let producers = input.reads().into_iter().filter_map(|(name, _)| self.producer(name));
            let is_a_write = |own: &Step| {
                own.skill.spec().effect == Effect::Write && !own.skill.logs_in() && !own.skill.is_for_a_token()
            };
            producers.filter(|&at| all[at].step.as_ref().is_some_and(is_a_write)).max()
        };
        let Some(maker) =
            step.inputs.iter().find(|(name, _)| Some(name.as_str()) == key).and_then(|(_, input)| writers(input))
        else {
            return;
        };
        let others = step.inputs.iter().filter(|(name, _)| !route.contains(&format!("{{{name}}}")));
        let Some((input, late)) =
            others.filter_map(|(name, input)| Some((name, writers(input)?))).find(|(_, late)| *late > maker)
        else {
            return;
        };
        let [maker, late] = [maker, late].map(|at| self.heads[at].label().to_owned());
        let message = format!(
            "if the plan fails before `{late}`, this clean-up step has no `{input}`, and what `{maker}` made is left"
        );
        let help = format!("take `{input}` from a read of that thing, which can be a `finally` step before this one");
        let place = self.heads[cleanup].object.place("inputs").join(input);
        self.findings.add(Code::CleanupWithoutOwner, &place, message, help);
    }

    fn after(&mut self, index: usize) -> Vec<usize> {
        let head = self.heads[index].clone();
        let mut steps = Vec::new();
        for (name, place) in head.object.texts("after", self.findings) {
            if let Some(group) = self.group_called(name) {
                steps.extend(group);
                continue;
            }
            let eligible = |other, other_head: &super::Head| other != index && (!other_head.cleanup || other < index);
            match self.find_step(name, &place, eligible) {
                Some(other) if other > index && self.heads[other].cleanup => {
                    let message = format!("{} is clean-up, which runs last and in order", self.describe_step(other));
                    self.findings.add(Code::Cycle, &place, message, "wait for an earlier step");
                }
                other => steps.extend(other.into_iter().flat_map(|other| self.meant_by(other))),
            }
        }
        steps
    }

    /// Only `after` can point forward, so every cycle goes through one that does.
    fn refuse_cycles(&mut self, waits: &[Vec<usize>]) {
        let (mut reported, mut places) = (vec![false; waits.len()], std::collections::HashSet::new());
        for start in (0..waits.len()).filter(|&start| waits[start].iter().any(|&other| other >= start)) {
            if reported[start] {
                continue;
            }
            let Some(cycle) = shortest_cycle(start, waits) else { continue };
            let chain: Vec<_> =
                cycle.iter().chain([&start]).map(|&step| format!("`{}`", self.heads[step].label())).collect();
            let message = format!("steps wait for each other: {}", chain.join(" waits for "));
            let help = "remove this `after`; without one, a write waits for every earlier step and a read for every earlier write";
            let place = self.heads[start].object.place("after");
            // Each round of a group has the cycle, by a way of its own length.
            if places.insert((place.document, place.pointer())) {
                self.findings.add(Code::Cycle, &place, message, help);
            }
            cycle.into_iter().for_each(|step| reported[step] = true);
        }
    }
}

fn shortest_cycle(start: usize, waits: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut reached_from = vec![None; waits.len()];
    let mut queue = std::collections::VecDeque::from([start]);
    while let Some(step) = queue.pop_front() {
        if waits[step].contains(&start) {
            let mut cycle: Vec<_> = std::iter::successors(Some(step), |&step| reached_from[step]).collect();
            cycle.reverse();
            return Some(cycle);
        }
        queue.extend(waits[step].iter().copied().filter(|&next| {
            let is_new = reached_from[next].is_none();
            reached_from[next].get_or_insert(step);
            is_new
        }));
    }
    None
}
