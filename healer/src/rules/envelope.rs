//! Finds a response that is now wrapped in an envelope, such as `{"data": …}`.

use skillflow_project::Outline;

use super::Diagnosis;
use super::comparison::Comparison;
use crate::Kind;
use crate::declared::shown;
use crate::names::{Subject, is_an_envelope_fact, is_qualified, last, parent};

/// How deep in a response its old content is looked for.
const LEVELS: usize = 3;

pub(super) fn propose(response: &Comparison, diagnosis: &mut Diagnosis) {
    let is_a_container = |(pointer, kind): &(&String, &String)| {
        ["object", "array"].contains(&kind.as_str())
            && (1..=LEVELS).contains(&pointer.matches('/').count())
            && !pointer.contains('*')
    };
    let containers = response.now.iter().filter(is_a_container).map(|(pointer, _)| pointer);
    let holders: Vec<_> = containers.filter(|holder| holds_the_old_response(response, holder)).collect();
    let are_rivals = holders.iter().any(|holder| !holder.starts_with(holders[0].as_str()));
    for holder in holders {
        let (name, reason) = (shown(holder), format!("the response is now inside `{}`", shown(holder)));
        match response.moving(holder, "", 0.9, reason) {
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

fn holds_the_old_response(response: &Comparison, holder: &str) -> bool {
    let outermost = format!("/{}", holder.split('/').nth(1).unwrap_or_default());
    let mut earlier = response.passed.iter().filter(|outline| !outline.contains_key(&outermost)).peekable();
    if earlier.peek().is_none() {
        // With no history, only its name and its neighbours tell an envelope from a part of the response.
        return response.subject.is_a_holder(holder)
            && !response.expected.contains_key(&outermost)
            && stands_alone(&response.now, holder);
    }
    earlier.any(|before| has_moved_into(before, &response.now, holder, &response.subject))
}

/// The names of the fields of an object, or of the items of a list.
fn members<'o>(outline: &'o Outline, holder: &str) -> Vec<&'o str> {
    let holder = if outline.get(holder).is_some_and(|kind| kind == "array") { &format!("{holder}/*") } else { holder };
    outline
        .keys()
        .filter(|pointer| !pointer.is_empty() && parent(pointer) == holder)
        .map(|pointer| last(pointer))
        .collect()
}

/// Whether the holder, and each object around it, has only fields such as `code` and `message` beside it.
fn stands_alone(now: &Outline, holder: &str) -> bool {
    let mut levels = std::iter::successors(Some(holder), |level| Some(parent(level)).filter(|outer| !outer.is_empty()));
    levels.all(|level| {
        members(now, parent(level)).into_iter().all(|name| name == last(level) || is_an_envelope_fact(name))
    })
}

/// Whether at least half of the earlier response's fields are now inside the holder, and none has stayed at the top.
fn has_moved_into(before: &Outline, now: &Outline, holder: &str, subject: &Subject) -> bool {
    let (old_fields, mut inside) = (members(before, ""), members(now, holder));
    let has_a_list =
        |outline: &Outline, holder: &str| outline.iter().any(|(own, kind)| kind == "array" && own.starts_with(holder));
    // In JSON:API, the id stands beside `attributes`, so the envelope is the object that holds both.
    let leaves_the_id_outside =
        old_fields.contains(&"id") && !inside.contains(&"id") && members(now, parent(holder)).contains(&"id");
    if before.get("") != now.get(holder) || leaves_the_id_outside || has_a_list(before, "") && !has_a_list(now, holder)
    {
        return false;
    }
    if inside.contains(&"id") {
        inside.extend(members(now, &format!("{holder}/attributes")));
    }
    let is_inside = |name: &&&str| inside.iter().any(|new| subject.likeness(name, new).is_enough());
    let found = old_fields.iter().filter(is_inside).count();
    let has_stayed = |name: &&str| now.contains_key(&format!("/{name}")) && !is_an_envelope_fact(name);
    let is_an_empty_list = now[holder] == "array" && inside.is_empty();
    (2 * found >= old_fields.len() && found > 0 || is_an_empty_list) && !old_fields.iter().any(has_stayed)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use skillflow_project::outline;

    use super::*;

    fn is_now_in(holder: &str, now: Value) -> bool {
        let before = outline(&json!({"id": 1, "state": "open", "title": "a"}));
        has_moved_into(&before, &outline(&now), holder, &Subject::default())
    }

    #[test]
    fn a_holder_of_most_old_fields_is_an_envelope() {
        assert!(is_now_in("/data", json!({"code": 0, "data": {"id": 1, "status": "open"}})));
        assert!(!is_now_in("/owner", json!({"owner": {"id": 1, "login": "ada"}})));
    }

    #[test]
    fn a_field_that_stayed_at_the_top_rules_out_an_envelope() {
        assert!(!is_now_in("/data", json!({"title": "a", "data": {"id": 1, "state": "open"}})));
    }

    #[test]
    fn the_envelope_of_json_api_holds_the_id_too() {
        let now = json!({"data": {"id": 1, "attributes": {"state": "open", "title": "a"}}});
        assert!(is_now_in("/data", now.clone()));
        assert!(!is_now_in("/data/attributes", now));
    }

    #[test]
    fn a_holder_stands_alone_only_beside_the_usual_fields_of_an_envelope() {
        assert!(stands_alone(&outline(&json!({"code": 0, "msg": "", "data": {}})), "/data"));
        assert!(!stands_alone(&outline(&json!({"title": "a", "data": {}})), "/data"));
    }
}
