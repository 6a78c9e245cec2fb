//! Finds renames in a changelog. A sentence must state the rename; it is not enough that it names both fields.

use std::sync::LazyLock;

use regex::Regex;

use crate::names::mentions;
use crate::pattern;

pub(crate) static RENAMING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?-u:\b)(rename[ds]?|is now|are now|becomes|became|replace[ds]|instead|moved|in favou?r of)|→|->|改名|更名|改为|重命名|迁移",
    )
});
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.;!]\s|[。；\n]"));
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(not|never|no|unrelated|unlike|different|differs)\b|n't|不是|并非|没有|未|不会|不同")
});
static ADDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(add|adds|added|introduce[ds]?)\b|新增|增加"));

/// The sentences that have `name` and may tell what became of it.
pub(crate) fn about<'c>(changelog: &'c str, name: &str) -> impl Iterator<Item = &'c str> {
    let sentences = SENTENCE_END.split(changelog).map(str::trim);
    sentences.filter(move |one| mentions(one, name) && !DENIAL.is_match(one) && !ADDITION.is_match(one))
}

pub(crate) fn renaming<'c>(changelog: &'c str, old: &str, new: &str) -> Option<&'c str> {
    about(changelog, old).find(|one| old != new && mentions(one, new) && RENAMING.is_match(one))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_stated_rename_counts() {
        for (text, is_one) in [
            ("- `status` is renamed to `phase`.", true),
            ("Use phase instead of status", true),
            ("字段status改为phase", true),
            ("Removed `status` from orders. Added `phase` for returns.", false),
            ("Removed `status` and `phase`", false),
            ("`status` was NOT renamed to `phase`.", false),
            ("`status` is now optional; `phase` is new", false),
        ] {
            assert_eq!(super::renaming(text, "status", "phase").is_some(), is_one, "{text}");
        }
    }
}
