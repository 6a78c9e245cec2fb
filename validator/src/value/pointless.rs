//! Expected values that every value would meet. The validator refuses them where the plan spells them out, and the runner
//! where a reference gives them.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};
use serde_json::Value;

use crate::Op;

/// Whether `op` could not fail with this expected value.
pub fn holds_for_anything(op: Op, expected: &Value) -> bool {
    match (op, expected) {
        (Op::Matches, Value::String(pattern)) => {
            regex_syntax::parse(pattern).is_ok_and(|tree| finds_a_match_in_any_text(&tree))
        }
        (Op::Contains | Op::StartsWith | Op::EndsWith, Value::String(text)) => text.is_empty(),
        (Op::Schema, schema) => schema.is_object() && !super::schema::constrains(schema),
        (Op::Subset, Value::Object(fields)) => fields.is_empty(),
        _ => false,
    }
}

/// A pattern is searched for, so it is enough that it can match nothing at either end of the text.
fn finds_a_match_in_any_text(tree: &Hir) -> bool {
    can_be_empty(tree, is_start) || can_be_empty(tree, is_end) || takes_any_line(tree)
}

fn is_start(look: Look) -> bool {
    matches!(look, Look::Start | Look::StartLF | Look::StartCRLF)
}

fn is_end(look: Look) -> bool {
    matches!(look, Look::End | Look::EndLF | Look::EndCRLF)
}

/// Whether it can match no characters at a place where only the anchors that pass `holds` do.
fn can_be_empty(tree: &Hir, holds: fn(Look) -> bool) -> bool {
    match tree.kind() {
        HirKind::Empty => true,
        HirKind::Literal(_) | HirKind::Class(_) => false,
        HirKind::Look(look) => holds(*look),
        HirKind::Repetition(repetition) => repetition.min == 0 || can_be_empty(&repetition.sub, holds),
        HirKind::Capture(group) => can_be_empty(&group.sub, holds),
        HirKind::Concat(parts) => parts.iter().all(|part| can_be_empty(part, holds)),
        HirKind::Alternation(choices) => choices.iter().any(|choice| can_be_empty(choice, holds)),
    }
}

/// Whether it matches the whole of any one line, as `^.*$` does.
fn takes_any_line(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Repetition(Repetition { min: 0, max, sub, .. }) => {
            takes_any_line(sub) || takes_any_character(sub, max.is_none())
        }
        HirKind::Capture(group) => takes_any_line(&group.sub),
        HirKind::Alternation(choices) => choices.iter().any(takes_any_line),
        HirKind::Concat(parts) => (0..parts.len()).any(|at| {
            takes_any_line(&parts[at])
                && parts[..at].iter().all(|part| can_be_empty(part, is_start))
                && parts[at + 1..].iter().all(|part| can_be_empty(part, is_end))
        }),
        _ => false,
    }
}

/// Whether it matches any character of a line, and as many of them as there are. It `is_repeated` from outside, or must repeat itself.
fn takes_any_character(tree: &Hir, is_repeated: bool) -> bool {
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) if is_repeated => {
            let mut others = class.clone();
            others.negate();
            others.iter().all(|range| range.start() == range.end() && matches!(range.start(), '\n' | '\r'))
        }
        HirKind::Repetition(Repetition { min: 1, max, sub, .. }) => {
            takes_any_character(sub, is_repeated || max.is_none())
        }
        HirKind::Capture(group) => takes_any_character(&group.sub, is_repeated),
        HirKind::Alternation(choices) => choices.iter().any(|choice| takes_any_character(choice, is_repeated)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pattern_that_can_fail_is_taken() {
        for pattern in [
            "",
            ".*",
            "^",
            "$",
            "^.*$",
            r"\d*",
            "(?s)^(.*)$",
            r"^[\s\S]*?$",
            "paid|",
            "^a*",
            "x?$",
            "^(.+)?$",
            r"^(.|\n)*$",
        ] {
            assert!(holds_for_anything(Op::Matches, &pattern.into()), "{pattern}");
        }
        for pattern in [".+", ".", "^$", r"^\d*$", "^[^<]*$", "^.{0,20}$", "a.*", "^(a|b)?$", r"\b", "^.*x$"] {
            assert!(!holds_for_anything(Op::Matches, &pattern.into()), "{pattern}");
        }
    }
}
