//! Guesses, from names alone, which skills move money. A person confirms them.

use heck::ToSnakeCase;
use skillflow_registry::{Effect, SkillSpec};

const PAYING: [&str; 6] = ["pay", "payment", "charge", "checkout", "purchase", "donation"];
const MAKING: [&str; 7] = ["create", "make", "post", "submit", "process", "start", "new"];
const NEARBY: [&str; 7] = ["capture", "transfer", "payout", "billing", "authorise", "authorize", "transaction"];
const IN_CHINESE: [&str; 3] = ["支付", "付款", "扣款"];

fn words(text: &str) -> Vec<String> {
    text.to_snake_case().split('_').map(|word| word.trim_end_matches('s').to_owned()).collect()
}

/// A write whose name or path has a payment as its subject: `pay_order` and `/payments`, but not `/payments/{id}/refunds`.
pub(crate) fn takes_payment(spec: &SkillSpec, path: &str) -> bool {
    let is_paying = |word: &String| PAYING.contains(&word.as_str());
    let (name, last_segment) =
        (words(&spec.name), words(path.rsplit('/').find(|one| !one.is_empty()).unwrap_or_default()));
    let is_making = |word: &String| MAKING.iter().any(|making| making.trim_end_matches('s') == word);
    let by_name = match name.as_slice() {
        [verb, ..] if ["pay", "charge", "purchase"].contains(&verb.as_str()) => true,
        [verb, noun] => is_making(verb) && is_paying(noun),
        _ => false,
    };
    let by_path = !path.ends_with('}') && matches!(last_segment.as_slice(), [only] if is_paying(only));
    spec.effect == Effect::Write && (by_name || by_path)
}

/// A write that only mentions money.
pub(super) fn may_take_payment(spec: &SkillSpec, path: &str) -> bool {
    let summary = spec.description.lines().next().unwrap_or_default();
    let mentions = words(&format!("{} {path}", spec.name))
        .iter()
        .any(|word| PAYING.contains(&&**word) || NEARBY.contains(&&**word));
    spec.effect == Effect::Write && (mentions || IN_CHINESE.iter().any(|word| summary.contains(word)))
}
