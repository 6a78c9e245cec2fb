//! A response that is now inside another object.

use skillflow_project::Outline;

use super::Diagnosis;
use super::response::Comparison;
use crate::Kind;
use crate::declared::shown;
use crate::names::{is_an_envelope_fact, is_qualified, last, parent};

const LEVELS: usize = 3;

fn members<'o>(outline: &'o Outline, holder: &str) -> Vec<&'o str> {
    let holder = if outline.get(holder).is_some_and(|kind| kind == "array") { &format!("{holder}/*") } else { holder };
    outline
        .keys()
        .filter(|pointer| !pointer.is_empty() && parent(pointer) == holder)
        .map(|pointer| last(pointer))
        .collect()
}

pub(super) fn propose(own: &Comparison, diagnosis: &mut Diagnosis) {
    let now = &own.now;
    let outermost = |pointer: &str| format!("/{}", pointer.split('/').nth(1).unwrap_or_default());
    let holds_it = |holder: &&String| {
        let mut earlier = own.passed.iter().filter(|outline| !outline.contains_key(&outermost(holder))).peekable();
        if earlier.peek().is_none() {
            // With no history, only its form tells an envelope from a part of the response.
            let is_alone = |level: &str| {
                members(now, parent(level)).into_iter().all(|name| name == last(level) || is_an_envelope_fact(name))
            };
            let levels = std::iter::successors(Some(holder.as_str()), |level| {
                Some(parent(level)).filter(|outer| !outer.is_empty())
            });
            return own.subject.is_a_holder(holder)
                && !own.expected.contains_key(&outermost(holder))
                && levels.into_iter().all(is_alone);
        }
        earlier.filter(|outline| outline.get("") == now.get(*holder)).any(|outline| {
            let (before, mut inside) = (members(outline, ""), members(now, holder));
            // As in JSON:API, an id may stand beside the holder of the other fields.
            if before.contains(&"id") && !inside.contains(&"id") && members(now, parent(holder)).contains(&"id") {
                return false;
            } else if inside.contains(&"id") {
                inside.extend(members(now, &format!("{holder}/attributes")));
            }
            let has_a_list = |outline: &Outline, holder: &str| {
                outline.iter().any(|(own, kind)| kind == "array" && own.starts_with(holder))
            };
            if has_a_list(outline, "") && !has_a_list(now, holder) {
                return false;
            }
            let found = before
                .iter()
                .filter(|name| inside.iter().any(|new| own.subject.likeness(name, new).is_enough()))
                .count();
            let stayed = before
                .iter()
                .filter(|name| now.contains_key(&format!("/{name}")) && !is_an_envelope_fact(name))
                .count();
            (2 * found >= before.len() && found > 0 || now[*holder] == "array" && inside.is_empty()) && stayed == 0
        })
    };
    let is_a_container = |(pointer, kind): &(&String, &String)| {
        ["object", "array"].contains(&kind.as_str())
            && (1..=LEVELS).contains(&pointer.matches('/').count())
            && !pointer.contains('*')
    };
    let holders: Vec<_> = now.iter().filter(is_a_container).map(|(pointer, _)| pointer).filter(holds_it).collect();
    let are_rivals = holders.iter().any(|holder| !holder.starts_with(holders[0].as_str()));
    for holder in holders {
        let (name, reason) = (shown(holder), format!("the response is now inside `{}`", shown(holder)));
        match own.moving(holder, "", 0.9, reason) {
            Some((proposal, true)) if !are_rivals && !is_qualified(holder) => diagnosis.proposals.push(proposal),
            Some((proposal, _)) => diagnosis.choices.push((name, proposal)),
            None => {
                diagnosis.kind = Kind::Undecided;
                diagnosis.evidence.push(format!(
                    "`{name}` looks like a new envelope, but taking it out would replace a field or hide an error beside it"
                ));
            }
        }
    }
}
