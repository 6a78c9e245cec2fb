//! Collects what a script checks, and drops the conditions that others already imply.

use std::collections::HashMap;
use std::sync::Arc;

use super::Script;
use super::guards::Exit;
use crate::draft::{Check, Role, Source};
use crate::term::{Facts, Kind, Term};

#[derive(Clone)]
pub(super) struct Claim {
    pub guards: Vec<Term>,
    pub condition: Term,
    pub role: Role,
    pub source: Arc<Source>,
    /// The check's key in the old-style `tests` object. A later entry with the same key replaces it.
    pub name: Option<String>,
}

impl Script<'_> {
    pub(super) fn claim(&mut self, condition: Term, role: Role, name: Option<String>) {
        if !self.is_dead() {
            let (guards, source) = (self.guards.clone(), self.source());
            self.claims.push(Claim { guards, condition, role, source, name });
        }
    }

    /// An assertion, which throws if the condition is false.
    pub(super) fn check(&mut self, condition: Term) {
        if self.is_in_try {
            // It still counts as a check, and is not carried over if it is unknown.
            self.claim(condition.obstacle().map_or(true.into(), Term::unknown), Role::Written, None);
            self.throw_unless(condition);
        } else {
            self.claim(condition, Role::Written, None);
        }
    }

    /// JavaScript itself throws if the condition is false.
    pub(super) fn require(&mut self, condition: Term) {
        if self.is_in_try {
            self.throw_unless(condition);
        } else if !condition.is(true) && condition.obstacle().is_none() {
            let condition = self.guard_facts().simplify(&condition);
            self.claim(condition, Role::Implied, None);
        }
    }

    fn throw_unless(&mut self, condition: Term) {
        self.branches(condition, |script, holds| {
            if !holds {
                script.exit(Exit::Throw);
            }
        });
    }

    pub(super) fn obstacle(&mut self, reason: impl Into<String>) {
        self.claim(Term::unknown(reason), Role::Obstacle, None);
    }

    /// `tests[name] = value`.
    pub(super) fn old_style_check(&mut self, name: Option<String>, condition: Term) {
        let replaced = Term::all(self.guards.clone());
        let is_in_a_loop = !self.loops.is_empty();
        for earlier in self.claims.iter_mut().filter(|own| name.is_some() && own.name == name) {
            let is_the_other_branch = earlier.guards.iter().any(|own| self.guards.contains(&own.clone().not()));
            if !is_the_other_branch && !is_in_a_loop {
                let shared = earlier.guards.iter().zip(&self.guards).take_while(|(own, other)| own == other).count();
                let own = if shared == 0 { replaced.clone() } else { Term::all(self.guards[shared..].to_vec()) };
                earlier.guards.extend(own.not().conjuncts());
            }
        }
        self.claim(condition, Role::Written, name);
    }

    /// Hands the checks to the draft.
    pub fn finish(mut self) {
        let (step, mut claims) = (self.home(), std::mem::take(&mut self.claims));
        simplify(&mut claims, &mut self.run.facts);
        for Claim { guards, condition, role, source, .. } in claims {
            let condition = match Term::all(guards).implies(condition) {
                never if never.is(false) => Term::unknown("it fails whatever the response is"),
                condition => condition,
            };
            let role = if role == Role::Implied && matches!(condition.kind(), Kind::Unknown(_)) {
                Role::Obstacle
            } else {
                role
            };
            if role == Role::Written
                || !condition.is(true) && (role == Role::Obstacle || condition.obstacle().is_none())
            {
                self.run.draft.checks.push(Check { step, condition, role, source });
            }
        }
    }
}

/// A run passes only if every claim holds. So each claim may assume the ones that were simplified before it.
pub(super) fn simplify(claims: &mut [Claim], facts: &mut Facts) {
    let mut is_done = vec![false; claims.len()];
    // What the author wrote goes first, so that it is kept and what it implies is dropped.
    for role in [Role::Written, Role::Written, Role::Implied, Role::Written, Role::Implied, Role::Obstacle] {
        for (claim, is_done) in claims.iter_mut().zip(&mut is_done).filter(|(own, done)| own.role == role && !**done) {
            let guard = facts.simplify(&Term::all(claim.guards.clone()));
            claim.condition = facts.simplify(&claim.condition);
            if claim.condition.is(false) && !guard.is(true) {
                (claim.guards, claim.condition) = (Vec::new(), guard.not());
            } else {
                claim.guards = guard.conjuncts();
            }
            if claim.guards.is_empty() {
                facts.add(&claim.condition);
                *is_done = true;
            }
        }
    }
    let mut by_guards = HashMap::<_, Facts>::new();
    for role in [Role::Written, Role::Implied] {
        for claim in claims.iter_mut().filter(|own| own.role == role && !own.guards.is_empty()) {
            let known = by_guards.entry(claim.guards.clone()).or_default();
            claim.condition = known.simplify(&claim.condition);
            known.add(&claim.condition);
        }
    }
}

/// Whether the claim only says that the item of a loop is not null.
pub(super) fn is_about_a_null_item(claim: &Claim) -> bool {
    let reads_more = |term: &Term| matches!(term.kind(), Kind::Field | Kind::Has | Kind::Function("type_of"));
    claim.role == Role::Implied && !claim.condition.any(&reads_more)
}
