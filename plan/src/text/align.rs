//! Tells which item of an old list each item of a new list is.

use std::cmp::Reverse;

use serde_json::Value;

/// These keys decide which other keys a step or an assert may have, even as nulls.
const KIND_KEYS: [&str; 3] = ["use", "repeat", "expr"];
/// Past this many pairs, comparing each with each takes too long, and changed items are paired by position.
const PAIRS: usize = 250_000;

/// For each new item, the position of the old item that it equals or is a changed version of.
pub(super) fn align(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let ends = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
    let same_end = ends.take_while(|(old, new)| old == new).count();
    let (old_middle, new_middle) = (same_start..old.len() - same_end, same_start..new.len() - same_end);

    let mut origins: Vec<_> = (0..same_start).map(Some).collect();
    origins.extend(new_middle.clone().map(|_| None).chain((old_middle.end..old.len()).map(Some)));
    let mut pairs: Vec<_> = match old_middle.len() * new_middle.len() <= PAIRS {
        true => old_middle.flat_map(|from| new_middle.clone().map(move |to| (from, to))).collect(),
        false => old_middle.zip(new_middle).collect(),
    };
    pairs.retain(|&(from, to)| old[from] == new[to] || is_a_version_of(&old[from], &new[to]));
    pairs.sort_by_cached_key(|&(from, to)| {
        (old[from] != new[to], Reverse(shared_values(&old[from], &new[to])), from.abs_diff(to))
    });
    let mut is_taken = vec![false; old.len()];
    for (from, to) in pairs {
        if !is_taken[from] && origins[to].is_none() {
            (is_taken[from], origins[to]) = (true, Some(from));
        }
    }
    origins
}

fn is_a_version_of(old: &Value, new: &Value) -> bool {
    KIND_KEYS.iter().all(|key| old.get(key).is_some() == new.get(key).is_some()) && shared_values(old, new) > 0
}

fn shared_values(old: &Value, new: &Value) -> usize {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            // Unrelated steps have alike sources.
            let fields = old.iter().filter(|(key, _)| *key != "sources");
            fields.filter_map(|(key, old)| Some(shared_values(old, new.get(key)?))).sum()
        }
        (Value::Array(old), Value::Array(new)) => old.iter().zip(new).map(|(old, new)| shared_values(old, new)).sum(),
        _ => usize::from(old == new),
    }
}
