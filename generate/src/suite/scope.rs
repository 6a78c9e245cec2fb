//! Which operations a generated plan must never call, and why. It errs on the side of leaving one out.

use super::operations::{Life, Operation, Operations, SLOT};
use crate::fields::has_word;

const OWN_ACCOUNT: &str = "user me self my profile account";
const ACCOUNTS: &str = "account user password credential session token email oauth mfa otp";
const WHOLE_SERVICE: &str = "admin system shutdown restart cron";
const OUTBOUND: &str = "hook webhook callback mirror migrate migration sync import remote upstream send resend invite invitation sms notify";
pub(super) const ADDRESSES: &str = "url uri endpoint host addr callback webhook";
const PAYMENTS: &str = "pay payment charge refund payout checkout withdraw purchase";

/// Gives `None` for an operation that may be called.
pub(super) fn objection(operation: &Operation, all: &Operations, is_disposable: bool) -> Option<&'static str> {
    let (spec, route) = (operation.spec, operation.route.join(" "));
    let (called, inputs) = (format!("{} {route}", spec.name), spec.inputs());
    let takes_an_address = inputs.iter().filter(|input| input.required).any(|input| {
        has_word(input.name, ADDRESSES)
            || input.shape.keyword("format").is_some_and(|format| format == "uri" || format == "url")
    });
    if takes_an_address || !operation.is_read() && has_word(&called, OUTBOUND) {
        return Some("it may make the server contact another host");
    } else if !operation.skill.sends_requests() {
        return Some("it is no call of the API, so its effect is unknown");
    } else if operation.is_read() {
        return None;
    } else if operation.skill.logs_in() {
        return inputs
            .iter()
            .any(|input| input.required && !spec.defaults.contains_key(input.name))
            .then_some("it needs real credentials");
    }
    // The first segment that is no prefix such as `api` or `v2` says whose things these are.
    let is_a_prefix = |segment: &&String| {
        segment.trim_start_matches(['v', 'V']).parse::<f64>().is_ok() || ["api", "rest"].contains(&segment.as_str())
    };
    let root = operation.route.iter().find(|segment| !is_a_prefix(segment)).map_or("", String::as_str);
    let life = if operation.is_maker { all.life_of(operation) } else { Life::default() };
    // `POST /user/projects` makes a project, which lives at `/projects/{id}` and is no part of the account.
    let lives_elsewhere = life.remover.is_some_and(|remover| !remover.route.iter().any(|segment| segment == root));
    let is_of_an_account = match operation.route.is_empty() {
        true => has_word(&spec.name, ACCOUNTS) || has_word(&spec.name, "profile"),
        false => {
            has_word(root, OWN_ACCOUNT) && !lives_elsewhere || has_word(root, ACCOUNTS) && !has_word(root, OWN_ACCOUNT)
        }
    };
    let takes_a_thing = operation.route.iter().any(|segment| segment.contains(SLOT)) || operation.key().is_some();
    let moves_its_thing =
        !operation.is_maker && inputs.iter().any(|input| input.required && input.name.starts_with("new_"));
    let is_inside_a_thing = !operation.slots.is_empty()
        && life.reader.is_none_or(|reader| reader.shared_with(operation) > operation.slots[0].0);
    match () {
        _ if has_word(root, WHOLE_SERVICE) || operation.route.is_empty() && has_word(&spec.name, WHOLE_SERVICE) => {
            Some("it changes the whole service")
        }
        _ if is_of_an_account => Some("it changes an account"),
        _ if !is_disposable && (spec.group.as_deref() == Some("payment") || has_word(&called, PAYMENTS)) => {
            Some("it moves money, and the environment is not disposable")
        }
        _ if !operation.is_maker && !takes_a_thing => {
            Some("it acts on no single thing, so it may change the whole service")
        }
        _ if moves_its_thing => Some("it moves its thing to where the clean-up would not find it"),
        _ if operation.is_maker && !is_disposable && life.remover.is_none() && !is_inside_a_thing => {
            Some("nothing removes what it makes, and the environment is not disposable")
        }
        _ => None,
    }
}
