//! Branches, and the statements that leave one early.

use super::Script;
use super::value::Js;
use crate::term::{Facts, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Return,
    Break,
    Continue,
    Throw,
}

impl Script<'_> {
    /// Whether the code that is being read can never run.
    pub(super) fn is_dead(&self) -> bool {
        self.steps_left == 0 || self.guards.last().is_some_and(|guard| guard.is(false))
    }

    pub(super) fn guard_facts(&self) -> Facts {
        let mut facts = Facts::default();
        self.guards.iter().for_each(|guard| facts.add(guard));
        facts
    }

    pub(super) fn add_guard(&mut self, condition: Term) {
        if !self.is_dead() {
            let condition = if self.guards.is_empty() { condition } else { self.guard_facts().simplify(&condition) };
            self.guards.extend(condition.conjuncts());
        }
    }

    /// What follows in this branch does not run.
    pub(super) fn exit(&mut self, exit: Exit) {
        self.exits.push((exit, self.guards.clone()));
        self.guards.push(false.into());
    }

    /// Reads a piece of code that the exits in `ends` lead out of. After any other exit, the code that follows is only
    /// reached if that exit was not taken.
    pub(super) fn within<T>(&mut self, ends: &[Exit], read: impl FnOnce(&mut Self) -> T) -> T {
        let (guards, exits) = (self.guards.len(), self.exits.len());
        let result = read(self);
        self.guards.truncate(guards);
        let mut onward = self.exits.split_off(exits);
        onward.retain(|(exit, _)| !ends.contains(exit));
        for (_, taken) in &onward {
            self.add_guard(Term::all(taken.iter().skip(guards).cloned()).not());
        }
        self.exits.extend(onward);
        result
    }

    /// Reads the two branches of a condition. A branch that cannot be taken gives `None`.
    pub(super) fn branches<T>(
        &mut self,
        condition: Term,
        mut read: impl FnMut(&mut Self, bool) -> T,
    ) -> [Option<T>; 2] {
        // Each unknown condition is told apart from the others that have the same reason.
        let condition = match condition.obstacle() {
            Some(_) => Term::call("unknown", vec![Term::list(vec![condition]), self.run.next_number().into()]).truthy(),
            None => condition,
        };
        self.within(&[], |script| {
            let guards = script.guards.len();
            [true, false].map(|is_taken| {
                script.guards.truncate(guards);
                script.add_guard(if is_taken { condition.clone() } else { condition.clone().not() });
                (!script.is_dead()).then(|| read(script, is_taken))
            })
        })
    }

    /// The value of `condition ? read(true) : read(false)`.
    pub(super) fn choose(&mut self, condition: Term, read: impl FnMut(&mut Self, bool) -> Js) -> Js {
        match self.branches(condition.clone(), read) {
            [Some(yes), Some(no)] => Js::either(vec![condition], yes, no).bounded(),
            [yes, no] => yes.or(no).unwrap_or(Js::undefined()),
        }
    }

    /// Reads code that may run any number of times, so that what it checks is listed and what it sets becomes unknown.
    pub(super) fn unfollowed(&mut self, reason: &str, mut read: impl FnMut(&mut Self)) {
        self.within(&[Exit::Break, Exit::Continue], |script| {
            script.branches(Term::unknown(reason), |script, is_taken| {
                if is_taken {
                    read(script);
                }
            })
        });
    }
}
