//! Every step and assert of a plan, also those inside `repeat` groups.

use crate::{Assert, Plan, Step};

impl Plan {
    /// Each step and clean-up step with its JSON pointer, such as `/plan/1/steps/0`. A group comes before its own steps.
    pub fn located_steps(&self) -> impl Iterator<Item = (String, &Step)> {
        let mut found = Vec::new();
        locate("/plan", &self.steps, &mut found);
        locate("/finally", &self.finally, &mut found);
        found.into_iter()
    }

    /// Each step and clean-up step, in the order of [`located_steps`](Self::located_steps).
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.located_steps().map(|(_, step)| step)
    }

    /// Each step that is not clean-up, with its JSON pointer.
    pub fn main_steps(&self) -> impl Iterator<Item = (String, &Step)> {
        self.located_steps().filter(|(pointer, _)| !is_in_clean_up(pointer))
    }

    /// Each assert with its JSON pointer. The asserts of the groups come before the plan's own.
    pub fn located_asserts(&self) -> impl Iterator<Item = (String, &Assert)> {
        let of_groups = self.located_steps().map(|(pointer, step)| (pointer, &step.asserts));
        of_groups.chain([(String::new(), &self.asserts)]).flat_map(|(owner, asserts)| {
            asserts.iter().enumerate().map(move |(at, assert)| (format!("{owner}/asserts/{at}"), assert))
        })
    }

    /// Each assert, in the order of [`located_asserts`](Self::located_asserts).
    pub fn all_asserts(&self) -> impl Iterator<Item = &Assert> {
        self.located_asserts().map(|(_, assert)| assert)
    }

    /// Changes each step and clean-up step, in the order of [`located_steps`](Self::located_steps).
    pub fn change_steps(&mut self, mut change: impl FnMut(&mut Step)) {
        self.steps.iter_mut().chain(&mut self.finally).for_each(|step| visit(step, &mut change));
    }

    /// Changes each assert, in the order of [`all_asserts`](Self::all_asserts).
    pub fn change_asserts(&mut self, mut change: impl FnMut(&mut Assert)) {
        self.change_steps(|step| step.asserts.iter_mut().for_each(&mut change));
        self.asserts.iter_mut().for_each(change);
    }

    /// The paths of its sub-plans and of its matrix's rows, from the plan's folder.
    pub fn named_files(&self) -> impl Iterator<Item = &str> {
        let rows = self.matrix.values().filter_map(|axis| axis["file"].as_str());
        self.all_steps().filter_map(|step| step.sub_plan.as_deref()).chain(rows)
    }
}

/// Whether the JSON pointer of a step leads into a `finally` list, either the plan's or a group's.
pub fn is_in_clean_up(pointer: &str) -> bool {
    pointer.contains("/finally/")
}

fn locate<'p>(list: &str, steps: &'p [Step], found: &mut Vec<(String, &'p Step)>) {
    for (at, step) in steps.iter().enumerate() {
        found.push((format!("{list}/{at}"), step));
        locate(&format!("{list}/{at}/steps"), &step.steps, found);
        locate(&format!("{list}/{at}/finally"), &step.finally, found);
    }
}

fn visit(step: &mut Step, change: &mut impl FnMut(&mut Step)) {
    change(step);
    step.steps.iter_mut().chain(&mut step.finally).for_each(|inner| visit(inner, change));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_steps_and_asserts_of_groups_are_found() {
        let group = json!({"repeat": 2, "steps": [{"use": "b.json"}], "asserts": [{"step": "b"}], "finally": [{}]});
        let document = json!({"plan": [{}, group], "asserts": [{"step": "a"}], "finally": [{}]});
        let mut plan = Plan::from_json(&document).unwrap();
        let pointers: Vec<_> = plan.located_steps().map(|(pointer, _)| pointer).collect();
        assert_eq!(pointers, ["/plan/0", "/plan/1", "/plan/1/steps/0", "/plan/1/finally/0", "/finally/0"]);
        assert_eq!(plan.main_steps().map(|(pointer, _)| pointer).collect::<Vec<_>>(), pointers[..3]);
        let asserts: Vec<_> = plan.located_asserts().map(|(pointer, _)| pointer).collect();
        assert_eq!(asserts, ["/plan/1/asserts/0", "/asserts/0"]);
        assert_eq!(plan.named_files().collect::<Vec<_>>(), ["b.json"]);

        let mut ids = pointers.into_iter();
        plan.change_steps(|step| step.id = ids.next());
        assert!(plan.located_steps().all(|(pointer, step)| step.id == Some(pointer)));
        plan.change_asserts(|assert| assert.field = assert.step.take());
        assert_eq!(plan.all_asserts().filter_map(|assert| assert.field.as_deref()).collect::<String>(), "ba");
    }
}
