//! Finds where a run contradicts itself, as when an update sends 9 and the read after it gives 5.

use serde_json::Value;
use skillflow_registry::JsonType;

use super::changes::Reply;
use crate::fields::{at, is_a_state, is_generated, is_of_the_thing_itself, is_respelt};

/// Checks the `value` that the last of `replies` has at `path`. If an earlier write on the same thing sent another value for that
/// field, or reported another state, this gives that write and its value.
pub(super) fn claimed<'r, 'p>(
    replies: &'r [Reply<'p>],
    path: &[String],
    value: &Value,
) -> Option<(&'r Reply<'p>, &'p Value)> {
    let (reply, name) = (replies.last()?, path.last()?);
    if !is_of_the_thing_itself(path) || is_generated(name, value) || value.is_array() {
        return None;
    }
    // A state is that of the thing's last write. Any other field stays as the last write that sent it left it.
    let tells = |write: &Reply| is_a_state(name) || write.sent.iter().any(|(own, ..)| own == name);
    let write = replies
        .iter()
        .rev()
        .filter(|own| own.has_written())
        .find(|write| tells(write) && is_about_the_same_thing(write, reply))?;
    // A write on another thing may change a state, as a payment does that of its order. So may time.
    let is_the_last = replies.iter().rfind(|own| own.has_written()).is_some_and(|last| std::ptr::eq(last, write));
    let is_settled = is_the_last && reply.step.until.is_none();
    let sent = write.sent.iter().find(|(own, ..)| own == name).map(|(_, sent, _)| *sent);
    let reported = || if is_a_state(name) { at(write.output, path) } else { None };
    if is_a_state(name) && !is_settled {
        return None;
    }
    let claim = sent.or_else(reported)?;
    let is_comparable = JsonType::of(claim) == JsonType::of(value) || claim.is_number() && value.is_number();
    (is_comparable && !is_respelt(claim, value)).then_some((write, claim))
}

/// Whether the write gave or took the key of the thing that the response is about.
fn is_about_the_same_thing(write: &Reply, reply: &Reply) -> bool {
    let (spec, keys) = (write.step.skill.spec(), reply.step.skill.spec().output().sources());
    let mut own_keys = keys.iter().filter(|key| is_of_the_thing_itself(&key.path));
    own_keys.any(|key| {
        let Some(value) = at(reply.output, &key.path) else { return false };
        let is_the_key = |name: &str| spec.input(name).is_some_and(|input| input.shape.entity() == Some(key.entity));
        match spec.path_to(key.entity).filter(|path| is_of_the_thing_itself(path)) {
            Some(path) => at(write.output, &path) == Some(value),
            // A write that returns another thing is about that one: adding a comment does not change the text of its issue.
            None if spec.output().sources().is_empty() => {
                write.sent.iter().any(|(name, sent, _)| is_the_key(name) && *sent == value)
            }
            None => false,
        }
    })
}
