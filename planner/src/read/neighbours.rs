//! Where a comma or an "and" does not end a thought.

use skillflow_registry::SkillSpec;

use super::Reader;
use super::action::Reading;
use super::expectation::{Claim, best_claims};
use crate::text::{Clause, Joint, MAX_CLAUSE_TOKENS, Role};

impl Reader<'_, '_> {
    /// "Log in with a name and a password" is one action; so is "log in, password 123".
    pub(super) fn belong_together(&self, first: &Clause, second: &Clause) -> bool {
        let joined = first.joined(second);
        if second.joint == Joint::Then || second.span.start < first.span.end || joined.tokens.len() > MAX_CLAUSE_TOKENS
        {
            return false;
        }
        // "Check the total, it should be 5" and "check, the total is 5" are one claim each.
        let only_checks = first.tokens.iter().all(|token| token.role == Role::Check);
        if only_checks || matches!(second.tokens[0].role, Role::Compare(_)) {
            return self.is_claim(&joined) && !self.is_claim(first) && (only_checks || !self.is_claim(second));
        }
        let [together] = &self.standing(&joined)[..] else { return false };
        let (skill, alone) = (together.action.skill, [first, second].map(|part| self.standing(part)));
        let in_full = alone.each_ref().map(|readings| readings.iter().any(|reading| reading.in_full));
        let hints_at_it = alone.each_ref().map(|readings| readings.iter().any(|reading| reading.action.is(skill)));
        // What hints at no skill can only be a detail of the action before it.
        let is_detail = !in_full[1] && !second.has(|role| role.is_verb() || role == Role::Success);
        // In "A and B login", the second part alone would be another way to do the same.
        let is_qualified = |other: &SkillSpec| {
            !in_full[0] && second.joint == Joint::And && other.group.is_some() && other.group == skill.group
        };
        let mut others =
            alone.iter().flatten().filter(|reading| reading.in_full && !reading.action.is(skill)).peekable();
        if others.peek().is_some() {
            return hints_at_it[0] && together.in_full && others.all(|other| is_qualified(other.action.skill));
        }
        hints_at_it[0]
            && match (in_full, hints_at_it[1]) {
                ([true, true], _) => false,
                (_, true) => !second.has(|role| role == Role::Success),
                (_, false) => is_detail && together.in_full,
            }
    }

    /// "Not X and Y" may mean "neither".
    pub(super) fn may_share_negation(&self, first: &Clause, second: &Clause) -> bool {
        let compares = |clause: &Clause| clause.has(|role| matches!(role, Role::Compare(_)));
        let negates = |clause: &Clause| clause.has(|role| role == Role::Not);
        let is_alike = || !compares(first) || self.is_claim(second);
        second.joint == Joint::And && negates(first) && !negates(second) && !compares(second) && is_alike()
    }

    /// "X, then X successfully" may be a second X, which reading it as a claim about the first would drop.
    pub(super) fn may_ask_again(&self, clause: &Clause) -> bool {
        let is_done =
            |reading: &Reading| self.sketch.actions.iter().any(|done| done.is_write() && done.is(reading.action.skill));
        clause.joint == Joint::Then
            && !clause.recalls
            && clause.has(|role| role == Role::Success)
            && self.standing(clause).iter().any(is_done)
    }

    fn is_claim(&self, clause: &Clause) -> bool {
        clause.tokens.len() <= MAX_CLAUSE_TOKENS
            && best_claims(self.vocabulary, clause, &self.sketch.actions).first().is_some_and(Claim::stands)
    }
}
