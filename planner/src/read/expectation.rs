//! Reads a clause as a claim about one field of a skill's output.

use skillflow_registry::{Effect, SkillSpec, Source};
use skillflow_validator::Op;

use super::values::value_of;
use crate::link::is_available;
use crate::sketch::{Action, Expectation};
use crate::text::{Clause, Marks, Role, Token, marks, whole_of};
use crate::vocabulary::{FieldWords, SkillWords, Vocabulary, things_mentioned};

pub(super) struct Claim<'a, 'v> {
    pub skill: &'a SkillSpec,
    /// The earlier action that it is about; with none, the skill reads the value back.
    pub action: Option<usize>,
    pub field: &'v FieldWords<'a>,
    /// `None` where the clause gives no value that the field can have.
    pub expectation: Option<Expectation>,
    pub leftover: Marks,
    preference: usize,
}

impl Claim<'_, '_> {
    pub fn stands(&self) -> bool {
        self.leftover == 0 && self.expectation.is_some()
    }
}

/// The claims that fit best; several where the words do not decide.
pub(super) fn best_claims<'a, 'v>(
    vocabulary: &'v Vocabulary<'a>,
    clause: &Clause,
    done: &[Action<'a>],
) -> Vec<Claim<'a, 'v>> {
    let mut claims = Vec::new();
    for skill in &vocabulary.skills {
        let Some((action, preference)) = subject(skill.spec, done) else { continue };
        for field in &skill.outputs {
            let Some((expectation, leftover)) = read_as(skill, field, &clause.tokens) else { continue };
            let expectation = expectation.or_else(|| just_written(skill, field, &clause.tokens, done));
            // After later writes, "the status" no longer means an earlier write's answer unless the clause says so.
            let is_stale =
                |at: usize| skill.spec.effect == Effect::Write && done[at + 1..].iter().any(Action::is_write);
            if action.is_some_and(is_stale) && about(skill, &clause.tokens) == 0 {
                continue;
            }
            claims.push(Claim { skill: skill.spec, action, field, expectation, leftover, preference });
        }
    }
    let rank = |claim: &Claim| (claim.stands(), std::cmp::Reverse(claim.leftover.count_ones()), claim.preference);
    let best = claims.iter().map(rank).max();
    claims.retain(|claim| Some(rank(claim)) == best);
    claims
}

/// "Check its state" after a step that set a state expects that one, from a read of the same thing.
fn just_written(skill: &SkillWords, field: &FieldWords, tokens: &[Token], done: &[Action]) -> Option<Expectation> {
    let (write, name) = (done.iter().rfind(|action| action.is_write())?, field.field.name);
    let value = write.values.get(name).filter(|value| !value.is_object())?;
    let checks = marks(tokens, |token| token.role == Role::Check);
    let said = checks | whole_of(&field.names, tokens) | things_mentioned(&skill.inputs, tokens);
    if skill.spec.effect != Effect::Read || checks == 0 || said != marks(tokens, |_| true) {
        return None;
    }
    let written = write.skill.output().sources();
    let is_written = |entity: &str| {
        if written.is_empty() { write.skill.needs(entity) } else { write.skill.path_to(entity).is_some() }
    };
    let reads_it = |source: &Source| is_written(source.entity) && skill.spec.needs(source.entity);
    let is_witness = skill.spec.output().sources().iter().any(reads_it);
    is_witness.then(|| Expectation { field: field.path.clone(), op: Op::Eq, value: value.clone() })
}

/// The action whose output a claim on `skill` looks at, and how good a witness it is. A fresh read is the best: what
/// a write answers is not proof of what was stored.
fn subject(skill: &SkillSpec, done: &[Action]) -> Option<(Option<usize>, usize)> {
    let earlier = done.iter().rposition(|action| action.is(skill));
    let required: Vec<_> =
        skill.inputs().into_iter().filter(|input| input.required).map(|input| input.shape.entity()).collect();
    if skill.effect == Effect::Write || required.contains(&None) {
        return earlier.map(|at| (Some(at), at + 1));
    }
    match earlier.filter(|&at| !done[at..].iter().any(Action::is_write)) {
        Some(at) => Some((Some(at), done.len() + at + 2)),
        None if required.iter().flatten().all(|entity| is_available(entity, done)) => Some((None, done.len() + 1)),
        None => Some((None, 0)),
    }
}

/// The tokens that name the skill, or a thing in its output.
fn about(skill: &SkillWords, tokens: &[Token]) -> Marks {
    skill.named(tokens) | things_mentioned(&skill.outputs, tokens)
}

fn read_as(skill: &SkillWords, field: &FieldWords, tokens: &[Token]) -> Option<(Option<Expectation>, Marks)> {
    let is_signal = |token: &Token| matches!(token.role, Role::Compare(_) | Role::Check);
    let mentioned = field.mentioned(tokens);
    let choice = field.choice(tokens, whole_of(&field.names, tokens));
    // A write's answer describes what it made, not what it was given.
    let mut covered = field.covers(tokens)
        | if skill.spec.effect == Effect::Read { skill.covers(tokens) } else { about(skill, tokens) };
    covered |= marks(tokens, |token| {
        is_signal(token) || matches!(token.role, Role::Get | Role::Not | Role::Light | Role::Currency)
    });

    let (value, said) = match choice {
        Some((value, said)) => {
            // Short of "the state is", only the spelling tells the state "closed" from the action "close".
            let is_action = |token: &Token| {
                let (word, own) = (token.text.to_lowercase(), value.as_str().unwrap_or_default().to_lowercase());
                word != own
                    && (own.starts_with(&word)
                        || word.ends_with("ing")
                        || (token.role == Role::Verb && !word.is_ascii()))
            };
            let is_stated = mentioned != 0 && tokens.iter().any(|token| matches!(token.role, Role::Compare(_)));
            if !is_stated && said & !marks(tokens, is_action) == 0 {
                return None;
            }
            (Some(value.clone()), said)
        }
        None if mentioned == 0 => return None,
        None => {
            let is_value = |token: &Token| {
                token.role.is_value() || token.is_capitals() || ["true", "false"].contains(&token.text.as_str())
            };
            // A plain word is a value only in "is WORD", where a wrong guess can only fail.
            let ends_in_word = matches!(tokens, [.., is, word] if is.role == Role::Compare(Op::Eq) && word.role == Role::Word && word.text.is_ascii())
                && operator(tokens, 0) == Some(Op::Eq);
            let last = tokens.iter().enumerate().rfind(|(at, token)| {
                (is_value(token) || (ends_in_word && at + 1 == tokens.len())) && mentioned >> at & 1 == 0
            });
            last.and_then(|(at, token)| Some((Some(value_of(token, field.field.shape)?), 1 << at))).unwrap_or((None, 0))
        }
    };
    // Another value of the enum is never just a word about the skill.
    let rival = field.choice(tokens, said | mentioned).map_or(0, |(_, rival)| rival & !skill.named(tokens));
    let expectation =
        value.zip(operator(tokens, said)).map(|(value, op)| Expectation { field: field.path.clone(), op, value });
    Some((expectation, marks(tokens, |_| true) & !(covered | said) | rival))
}

/// `None` for a mixture that one operator cannot say.
fn operator(tokens: &[Token], value: Marks) -> Option<Op> {
    let outside_value =
        || tokens.iter().enumerate().filter(|(at, _)| value >> at & 1 == 0).map(|(_, token)| token.role);
    let ops: Vec<_> = outside_value()
        .filter_map(|role| if let Role::Compare(op) = role { Some(op) } else { None })
        .filter(|op| *op != Op::Eq)
        .collect();
    match (&ops[..], outside_value().filter(|role| *role == Role::Not).count()) {
        ([], 0) => Some(Op::Eq),
        // With no "is", "not" and a number may be a bound in words that the lexicon lacks.
        ([], 1)
            if outside_value().any(|role| role == Role::Compare(Op::Eq))
                || value & marks(tokens, |token| token.role.is_value()) == 0 =>
        {
            Some(Op::Ne)
        }
        // In "5 is less than the total" the comparison points the other way.
        ([op], 0) => tokens
            .iter()
            .take(value.trailing_zeros() as usize)
            .any(|token| token.role == Role::Compare(*op))
            .then_some(*op),
        _ => None,
    }
}
