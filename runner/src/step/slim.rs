//! Bounds the memory of a step that makes many calls: of each large response it keeps what the plan reads later, and the
//! start, which reports show. Such a step has learnt the secrets in a response before any of it is dropped.

use std::sync::Arc;

use serde_json::Value;
use skillflow_registry::json::{LARGE_BYTES, first_items, least_size, start_of};
use skillflow_registry::{Effect, Exchange, JsonType, SharedValue};
use skillflow_validator::{Claim, Of, Op, Purpose, Step};

use super::{Setting, StepRun};
use crate::redact::START_BYTES;
use crate::step_result::{Source, StepResult};

/// The names that lead to a part of an output. With no names, it is the whole output.
type Part<'p> = Vec<&'p str>;

impl StepRun {
    /// The exchanges of the calls before the latest one are only evidence.
    pub(super) fn slim_earlier_exchanges(&mut self) {
        self.exchanges.iter_mut().for_each(keep_only_the_start);
    }

    /// Keeps the answer of the latest call.
    pub(super) fn keep_answer(&mut self, answer: StepResult, at: &Setting) {
        let answer = of_an_item(answer, at, &self.answers);
        // The step's latest exchanges are the answer's, so the two can share what is left of them.
        self.exchanges.iter_mut().rev().zip(answer.exchanges.iter().rev()).for_each(|(own, slim)| own.clone_from(slim));
        self.answers.push(answer);
    }

    /// The step's output as a report shows it. For `for_each` that is the start of the list of outputs.
    pub fn shown_output(&self, step: &Step) -> Option<SharedValue> {
        if step.for_each.is_none() || !self.listed {
            return self.answers.first().map(|answer| answer.output.clone());
        }
        let outputs = self.answers.iter().map(|answer| &answer.output);
        let start = first_items(outputs.clone().map(|output| output.start(START_BYTES)), START_BYTES);
        let bytes = outputs.map(|output| output.bytes() + ",".len()).sum::<usize>() + 1;
        Some(SharedValue::from(start).as_part_of(bytes))
    }
}

/// The answer for one item of a `for_each`, without what nothing will read.
fn of_an_item(mut answer: StepResult, at: &Setting, earlier: &[StepResult]) -> StepResult {
    if answer.item.is_none() || !answer.output.is_over(LARGE_BYTES) {
        return answer;
    }
    let (parts, bytes) = (parts_read(at), answer.output.bytes());
    let source = Source { step: at.step, answer: &answer };
    if parts.is_empty() || !source.may_differ_from_its_replies() {
        answer.exchanges.iter_mut().for_each(keep_only_the_start);
    }
    // Nothing is dropped if the plan reads a list or an object. To tell whether a list is only one page of several, the runner
    // also looks at the lengths of the other lists in the response.
    let is_one_value = |part: &Part| {
        let found = part.iter().try_fold(&*answer.output, |value, name| value.get(name));
        found.is_none_or(|value| JsonType::of(value).is_scalar())
    };
    if parts.iter().all(is_one_value) {
        // A report shows the start of the list of outputs.
        let room = earlier.iter().try_fold(START_BYTES, |room, answer| room.checked_sub(answer.output.bytes()));
        drop_unread(&mut answer.output, &parts, if room.is_some() { START_BYTES } else { 1 });
    }
    answer.output = SharedValue::copy_of(&answer.output).as_part_of(bytes);
    answer
}

fn keep_only_the_start(exchange: &mut Arc<Exchange>) {
    let is_large = |body: &SharedValue| body.is_whole() && body.is_over(2 * START_BYTES);
    if exchange.response.as_ref().is_some_and(|reply| is_large(&reply.body))
        && let Some(reply) = &mut Arc::make_mut(exchange).response
    {
        reply.body = reply.body.abridged(START_BYTES);
    }
}

/// The parts of each item's output that the plan's asserts and references read.
fn parts_read<'p>(at: &Setting<'p>) -> Vec<Part<'p>> {
    let references = at.plan.list_reads.iter().filter(|(step, _)| *step == at.index);
    let mut parts: Vec<_> = references.map(|(_, path)| path.leading_names_in_items()).collect();
    for assert in &at.plan.asserts {
        match &assert.claim {
            Claim::Field { step, check } if *step == at.index && check.of == Of::Output => match check.op {
                // It also looks for the field in other places.
                Op::Absent => parts.push(Part::new()),
                _ => parts.extend(check.unprefixed.iter().chain([&check.field]).map(|path| path.leading_names())),
            },
            _ => {}
        }
    }
    // Clean-up searches what each write gave.
    let is_searched = at.step.skill.spec().effect == Effect::Write && at.plan.has_cleanup();
    if is_searched || at.plan.purpose != Purpose::Test {
        parts.push(Part::new());
    }
    parts
}

/// Cuts each large value that none of the `parts` leads into to its first `bytes`. The small values stay, because the
/// doubts about an assert look at them, as for the `total` beside a list.
fn drop_unread(value: &mut Value, parts: &[Part], bytes: usize) {
    match value {
        _ if parts.iter().any(Vec::is_empty) => {}
        Value::Object(fields) => {
            for (name, field) in fields {
                let inner: Vec<_> =
                    parts.iter().filter(|part| part[0] == name).map(|part| part[1..].to_vec()).collect();
                drop_unread(field, &inner, bytes);
            }
        }
        _ if least_size(value) > LARGE_BYTES => *value = start_of(value, bytes),
        _ => {}
    }
}
