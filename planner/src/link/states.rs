//! Adds the step that a sentence leaves out where a skill's description names the state that it needs: "Ship a paid order".

use std::sync::Arc;

use serde_json::Value;

use super::Linking;
use crate::answers::{NO, maker_id};
use crate::sketch::{Sketch, Step, Target};
use crate::sources::Origin;
use crate::text::{MAX_SPAN_TOKENS, marks, sense};
use crate::vocabulary::{FieldWords, SkillId, ThingId, Vocabulary};
use crate::{Question, QuestionKind};

/// What a skill's words say of the state of its thing.
struct Transition<'w> {
    from: Vec<&'w Value>,
    to: Option<&'w Value>,
}

fn transition<'w>(words: &Vocabulary, skill: SkillId, status: &'w FieldWords) -> Transition<'w> {
    let skill = &words[skill];
    let mut tokens = words.tokens(&skill.spec.description, 0..skill.spec.description.len());
    tokens.truncate(MAX_SPAN_TOKENS);
    let mut said: Vec<_> = status.chosen(&tokens, marks(&tokens, |_| true)).collect();
    // 待支付 holds 支付.
    let longer: Vec<_> = said.iter().map(|(_, said)| said.marks).collect();
    // 审批 is a verb, where 待审批 and "approved" are states.
    let is_a_state = |marks: u64, state: &Value| {
        marks.count_ones() > 1
            || tokens[marks.trailing_zeros() as usize].text.eq_ignore_ascii_case(state.as_str().unwrap_or_default())
            || !words.is_verb(&tokens[marks.trailing_zeros() as usize])
    };
    said.retain(|(state, said)| {
        longer
            .iter()
            .all(|other| is_a_state(said.marks, state) && (*other == said.marks || other & said.marks != said.marks))
    });
    said.sort_by_key(|(_, said)| said.marks.trailing_zeros());
    let mut named = Vec::new();
    said.into_iter().for_each(|(state, _)| named.extend((!named.contains(&state)).then_some(state)));

    let is_its_verb = |labels: &[crate::text::Label]| {
        let heads = || skill.names.iter().filter_map(|name| name.head());
        labels.iter().any(
            |label| matches!(&label.terms[..], [state] if heads().any(|head| head.keys().any(|key| state.is(key)))),
        )
    };
    let by_verb = status.choices.iter().find(|(_, labels)| is_its_verb(labels)).map(|(state, _)| state);
    let to = by_verb.or(named
        .last()
        .copied()
        .filter(|_| named.len() > 1 || !skill.makes.is_empty() && skill.subject() != skill.returns));
    named.retain(|state| Some(*state) != to);
    Transition { from: named, to }
}

/// The words for the states that a thing can be in.
pub(crate) fn status_of<'w>(words: &'w Vocabulary, thing: ThingId) -> Option<&'w FieldWords> {
    let mut outputs = words.outputs(*words[thing].readers.first()?).iter();
    let status = outputs
        .find(|output| output.within.is_none() && output.words.is(sense::STATUS) && !output.words.choices.is_empty())?;
    Some(&status.words)
}

/// The state that a skill leaves its thing in, as far as its words say.
pub(crate) fn brought_by<'w>(words: &Vocabulary, skill: SkillId, status: &'w FieldWords) -> Option<&'w Value> {
    transition(words, skill, status).to.filter(|_| words[skill].is_write())
}

impl Linking<'_, '_> {
    /// Puts each added step into `order`, before the one that needs it.
    pub(super) fn add_steps_for_states(&mut self, order: &mut Vec<usize>) {
        let words = self.job.words;
        for at in self.kept..self.sketch.steps.len() {
            let step = Arc::clone(&self.sketch.steps[at]);
            let told = self.job.lessons.iter().find_map(|lesson| lesson.state_for(step.skill));
            let Some((thing, ways)) = ways_to_its_state(words, &self.sketch, order, at, told) else { continue };
            let position = order.iter().position(|other| *other == at).unwrap_or(0);
            let is_too_late = |later: &usize| {
                let later = &self.sketch.steps[order[*later]];
                let is_ready = |(_, target): &(_, Target)| !matches!(target, Target::Step(made) if !order[..position].contains(made));
                ways.contains(&later.skill)
                    && later.refusal.is_none()
                    && later.operand(thing) == step.operand(thing)
                    && later.operands.iter().all(is_ready)
            };
            if let Some(later) = (position..order.len()).find(is_too_late).filter(|_| told.is_some()) {
                order[position..=later].rotate_right(1);
                continue;
            }
            let id = format!("{}.{}", words.name(step.skill), maker_id(&words[thing]));
            let answer = self.job.answers.get(&id);
            if answer.as_ref().is_some_and(|answer| answer.text == NO) {
                continue;
            }
            let chosen =
                answer.as_ref().and_then(|answer| words.find(answer.text)).filter(|chosen| ways.contains(chosen));
            let is_free = step.is_set_up || told.is_some();
            let chosen = chosen.or(is_free.then(|| crate::read::likeliest(words, &self.sketch, &ways)));
            let is_certain = is_free || answer.is_some_and(|answer| answer.is_by_person);
            let origin = Origin {
                is_certain,
                ..Origin::likely(None, "the next step's description says that it needs this first")
            };
            let mut added = Step { is_added: true, ..Step::new(chosen.unwrap_or(ways[0]), origin, step.place.clone()) };
            added.operands = step
                .operands
                .iter()
                .filter(|(own, _)| words[added.skill].takes.iter().any(|operand| operand.thing == *own))
                .cloned()
                .collect();
            if chosen.is_none() {
                let text = format!(
                    "By its description, `{}` needs a step before it. Which, or `{NO}`?",
                    words.name(step.skill)
                );
                let question = Question::new(id, QuestionKind::Skill, text)
                    .about(self.job, &step.place)
                    .offering(ways.iter().map(|way| words.name(*way)).chain([NO.into()]));
                self.questions.push(question.recommending((ways.len() == 1).then(|| words.name(ways[0]))));
            }
            order.insert(position, self.sketch.steps.len());
            self.sketch.steps.push(Arc::new(added));
        }
    }
}

/// The skills that bring the step's thing into a state that it needs, where the plan made the thing and has no such step.
fn ways_to_its_state(
    words: &Vocabulary,
    sketch: &Sketch,
    order: &[usize],
    at: usize,
    told: Option<&Value>,
) -> Option<(ThingId, Vec<SkillId>)> {
    let step = &sketch.steps[at];
    let thing = words[step.skill].subject().filter(|_| words[step.skill].is_write() && step.refusal.is_none())?;
    let target @ Target::Step(_) = step.operand(thing)? else { return None };
    let status = status_of(words, thing)?;
    let needed = told.map_or_else(|| transition(words, step.skill, status).from, |state| vec![state]);
    let brings = |skill: SkillId, state: &Value| brought_by(words, skill, status) == Some(state);

    let earlier = order
        .iter()
        .take_while(|other| **other != at)
        .filter(|other| *target == Target::Step(**other) || sketch.steps[**other].operand(thing) == Some(target));
    let is_met = |state: &&Value| {
        earlier.clone().map(|other| &sketch.steps[*other]).any(|other| {
            brings(other.skill, state) || other.values.iter().any(|(_, given)| given.json() == Some(*state))
        })
    };
    let ways = |state: &&Value| {
        words
            .skills()
            .filter(|skill| words[*skill].subject() == Some(thing) && *skill != step.skill && brings(*skill, state))
            .collect::<Vec<_>>()
    };
    // A state that no skill brings about may be the one that the thing starts in.
    let mut all: Vec<_> = needed
        .iter()
        .map(|state| Some(ways(state)).filter(|ways| !ways.is_empty() && !is_met(state)))
        .collect::<Option<_>>()?;
    let ways = (!all.is_empty()).then(|| all.swap_remove(0))?;
    (!ways.iter().any(|way| step.ruled_out.contains(way))).then_some((thing, ways))
}
