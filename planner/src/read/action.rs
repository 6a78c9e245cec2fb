//! Reads a clause as one skill. A reading stands only if it accounts for every word.

use skillflow_registry::{Effect, SkillSpec};

use super::values;
use crate::sketch::Action;
use crate::text::{Clause, Marks, Role, Token, marks, whole_of};
use crate::vocabulary::{SkillWords, Vocabulary, things_mentioned};

#[derive(Clone)]
pub(super) struct Reading<'a> {
    pub action: Action<'a>,
    /// In "share a draft post", the step that makes a draft.
    pub implied: Vec<Action<'a>>,
    /// In "pick two of them", the count that a later step takes.
    pub count: Option<Token>,
    /// Whether one of the skill's names is said in full.
    pub in_full: bool,
    /// Whether the clause says one of the skill's phrases, and nothing else but values.
    pub is_phrase: bool,
    named: u32,
    pub leftover: Marks,
}

/// The readings that fit best; several where the words do not decide.
pub(super) fn best_readings<'a>(
    vocabulary: &Vocabulary<'a>,
    clause: &Clause,
    ruled_out: &[&SkillSpec],
) -> Vec<Reading<'a>> {
    let allowed = vocabulary.skills.iter().filter(|skill| !ruled_out.iter().any(|out| std::ptr::eq(*out, skill.spec)));
    // A word of the catalogue is a value only in quotes or capitals.
    let known =
        marks(&clause.tokens, |token| token.role == Role::Word && !token.is_capitals() && vocabulary.knows(token));
    let mut readings: Vec<_> = allowed.filter_map(|skill| read_as(vocabulary, skill, clause, known)).collect();
    let rank = |reading: &Reading| {
        (std::cmp::Reverse(reading.leftover.count_ones()), reading.is_phrase, reading.in_full, reading.named)
    };
    let best = readings.iter().map(rank).max();
    readings.retain(|reading| Some(rank(reading)) == best);
    readings
}

fn read_as<'a>(
    vocabulary: &Vocabulary<'a>,
    skill: &SkillWords<'a>,
    clause: &Clause,
    known: Marks,
) -> Option<Reading<'a>> {
    let (tokens, is_read) = (clause.tokens.as_slice(), skill.spec.effect == Effect::Read);
    let light = marks(tokens, |token| token.role == Role::Light);
    let (named, in_full) = (skill.named(tokens), whole_of(&skill.names, tokens) != 0);
    let is_subject = marks(&tokens[..1], |token| token.key == "user" || token.text == "为");
    // "The user" alone says who acts, not what they do.
    if named & !light == 0 || (is_subject != 0 && tokens.len() == 1) {
        return None;
    }
    let mut action = Action::new(skill.spec, Some(clause.span.clone()));
    let mut covered = skill.covers(tokens) | light | is_subject | marks(tokens, |token| token.role == Role::Success);
    if is_read {
        covered |= marks(tokens, |token| token.role == Role::Get);
        covered |= skill.outputs.iter().fold(0, |all, output| all | output.mentioned(tokens));
    }
    let mut chosen = whole_of(&skill.names, tokens) & marks(tokens, |token| token.role.is_verb());
    let after_a_name = values::after_a_name(&skill.inputs, tokens);
    for input in &skill.inputs {
        let omitted = whole_of(&input.omit, tokens);
        action.omitted.extend((omitted != 0).then_some(input.field.name));
        action.mentioned.extend((input.mentioned(tokens) != 0).then_some(input.field.name));
        covered |= omitted;
        let of_others = if input.mentioned(tokens) == 0 { after_a_name } else { 0 };
        if let Some((value, said)) = input.choice(tokens, chosen | of_others) {
            action.values.insert(input.field.name.to_owned(), value.clone());
            chosen |= said;
        }
    }
    covered |= chosen;
    let implied = implied_actions(vocabulary, skill, clause, &mut covered);
    let assigned = values::assign(&skill.inputs, tokens, covered | known, &mut action.values);
    covered |= assigned;
    let given = skill.inputs.iter().filter(|input| action.values.contains_key(input.field.name));
    let details = given.fold(assigned | chosen | light, |all, input| all | input.mentioned(tokens));
    let phrase = whole_of(&skill.phrases, tokens);
    let is_phrase = phrase != 0 && phrase | details == marks(tokens, |_| true);

    let spare = tokens.iter().enumerate().find(|(at, token)| {
        // For a write, "one X" is only an article, and "one" alone is a part of something.
        let is_count = matches!(token.role, Role::Count | Role::Number)
            && (is_read || (token.key == "1" && at + 1 < tokens.len()));
        covered >> at & 1 == 0 && is_count && !skill.inputs.iter().any(values::counts)
    });
    covered |= spare.map_or(0, |(at, _)| 1 << at);
    let count = spare.map(|(_, token)| token.clone()).filter(|token| token.key != "1");
    let leftover = marks(tokens, |_| true) & !covered | repetition(skill, tokens);
    Some(Reading { action, implied, count, in_full, is_phrase, named: named.count_ones(), leftover })
}

/// The words that ask for the skill more than once: a count of what it makes, or several things to act on.
fn repetition(skill: &SkillWords, tokens: &[Token]) -> Marks {
    let (taken, plural) = (things_mentioned(&skill.inputs, tokens), marks(tokens, Token::is_plural));
    let several = tokens.iter().position(|token| matches!(token.role, Role::Count | Role::Number) && token.key != "1");
    let Some(at) = several else { return plural & taken };
    let mut counted = (at + 1..tokens.len()).take_while(|&next| !tokens[next].detached && !tokens[next].role.is_verb());
    let made = things_mentioned(&skill.outputs, tokens) & !taken;
    let counts_results = skill.inputs.iter().any(values::counts) && counted.any(|next| made >> next & 1 == 1);
    if counts_results { 1 << at } else { 0 }
}

fn implied_actions<'a>(
    vocabulary: &Vocabulary<'a>,
    skill: &SkillWords<'a>,
    clause: &Clause,
    covered: &mut Marks,
) -> Vec<Action<'a>> {
    let mut implied = Vec::new();
    for entity in skill.inputs.iter().filter_map(|input| input.field.shape.entity()) {
        let [producer] = vocabulary.catalogue.producers(entity)[..] else { continue };
        let mut action = Action::new(producer, None);
        for input in vocabulary.words_of(producer).iter().flat_map(|words| &words.inputs) {
            if let Some((value, said)) = input.choice(&clause.tokens, *covered) {
                action.values.insert(input.field.name.to_owned(), value.clone());
                *covered |= said | input.covers(&clause.tokens);
            }
        }
        implied.extend((!action.values.is_empty()).then_some(action));
    }
    implied
}

/// Takes "without X" out of a clause, and gives the skills that X may mean.
pub(super) fn take_negation<'a>(vocabulary: &Vocabulary<'a>, clause: &mut Clause) -> Vec<&'a SkillSpec> {
    let tokens = &clause.tokens;
    // Later in a clause, a plain "not" is a claim about something, not an instruction.
    let opening = tokens.iter().position(|token| token.role != Role::Light).filter(|&at| tokens[at].role == Role::Not);
    let Some(start) = opening.or(tokens.iter().position(|token| token.role == Role::Without)) else {
        return Vec::new();
    };
    let rest = &tokens[start + 1..];
    let length = |skill: &SkillWords| if skill.named(rest) & 1 == 1 { skill.covers(rest).trailing_ones() } else { 0 };
    let Some(longest) = vocabulary.skills.iter().map(length).max().filter(|longest| *longest > 0) else {
        return Vec::new();
    };
    let skills = vocabulary.skills.iter().filter(|skill| length(skill) == longest).map(|skill| skill.spec).collect();
    clause.tokens.drain(opening.map_or(start, |_| 0)..=start + longest as usize);
    skills
}
