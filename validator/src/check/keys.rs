//! Which keys each kind of object takes. They come from the types in `skillflow_plan`; where one type covers several
//! kinds of object, this file says how they share its keys.

use std::sync::LazyLock;

use skillflow_plan::{Assert, Plan, Step, keys_of};

type Keys = LazyLock<Vec<&'static str>>;

pub(super) static PLAN: Keys = Keys::new(|| without(keys_of::<Plan>(), &["inputs", "outputs"]));
pub(super) static SKILL_STEP: Keys =
    Keys::new(|| without(keys_of::<Step>(), &["use", "repeat", "steps", "asserts", "finally"]));

// A key that a type gains is refused in these objects until the validator handles it there.
pub(super) static SUB_PLAN: Keys = Keys::new(|| {
    let keys = [
        "$schema",
        "version",
        "name",
        "description",
        "intent",
        "identities",
        "inputs",
        "outputs",
        "plan",
        "asserts",
        "finally",
        "locks",
        "review",
    ];
    only(keys_of::<Plan>(), &keys)
});
pub(super) static USE_STEP: Keys =
    Keys::new(|| only(keys_of::<Step>(), &["use", "inputs", "outputs_as", "id", "description"]));
pub(super) static GROUP: Keys =
    Keys::new(|| only(keys_of::<Step>(), &["repeat", "steps", "asserts", "finally", "id", "description", "sources"]));
pub(super) static EXPR_ASSERT: Keys = Keys::new(|| only(keys_of::<Assert>(), &["expr", "optional", "sources"]));

fn without(keys: &[&'static str], others: &[&str]) -> Vec<&'static str> {
    keys.iter().copied().filter(|key| !others.contains(key)).collect()
}

fn only(keys: &[&'static str], own: &[&str]) -> Vec<&'static str> {
    keys.iter().copied().filter(|key| own.contains(key)).collect()
}
