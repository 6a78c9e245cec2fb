//! `not_contains`, and paths into an output that is a list.

use serde_json::{Value, json};

use crate::probes;
use crate::support::Ended;
use crate::support::server::{Server, reply};

fn asserts(output: Value, field: &str, op: &str, expected: Value) -> Ended {
    let server = Server::start(move |_| reply(200, output.clone()));
    probes(&server, "").replays(json!({
        "plan": [{"skill": "look", "inputs": {"name": "labels"}, "outputs_as": "labels"}],
        "asserts": [{"step": "labels", "field": field, "op": op, "expected": expected}],
    }))
}

#[test]
fn it_passes_where_the_value_could_have_been_and_is_not() {
    for (output, field, expected) in [
        (json!({"title": "a bug"}), "title", json!("ui")),
        (json!({"tags": ["bug", "ui-kit", null]}), "tags", json!("ui")),
        (json!([{"name": "bug"}, {}]), "[*].name", json!("ui")),
        (json!([]), "[*].name", json!("ui")),
        (json!({"items": []}), "items[*].name", json!("ui")),
        (json!([{"tags": []}]), "[*].tags[*].name", json!("ui")),
        (json!([{"name": "ui", "open": false}]), "[?@.open == true].name", json!("ui")),
        (json!([{"id": 1, "name": "bug"}]), "", json!({"name": "ui"})),
    ] {
        asserts(output, field, "not_contains", expected).exits(0);
    }
}

#[test]
fn it_fails_where_the_value_is_there_or_could_not_have_been() {
    for (output, field, expected, cause) in [
        (json!({"title": "a ui bug"}), "title", json!("ui"), "the text contains it"),
        (json!([{"name": "bug"}, {"name": "ui"}]), "labels[*].name", json!("ui"), "item 2 of the list"),
        (json!([1.0]), "", json!(1), "item 1 of the list"),
        (json!([{"id": 1, "name": "ui"}]), "", json!({"name": "ui"}), "item 1 of the list"),
        (json!({}), "title", json!("ui"), "the value is missing"),
        (json!({"title": null}), "title", json!("ui"), "cannot compare null"),
        (json!({"title": "7"}), "title", json!(8), "cannot compare a string with a number"),
        (json!([7]), "", json!("7"), "an item that is a number"),
        (json!([{"name": "ui"}]), "", json!("ui"), "an item that is an object"),
        (json!([{"name": null}]), "[*].name", json!("ui"), "an item that is null"),
        (json!([{"id": 1}]), "", json!({"id": "1"}), "no item has those fields"),
        (json!([{"name": "ui"}]), "", json!({"title": "ui"}), "no item has those fields"),
        (json!({}), "items[*].name", json!("ui"), "the value is missing"),
        (json!({"items": {}}), "items[*].name", json!("ui"), "leads to no list"),
        (json!({"items": [{"title": "ui"}]}), "items[*].name", json!("ui"), "no item has that field"),
        (json!([{"name": "ui"}]), "[?@.open == true].name", json!("ui"), "no item has `@.open`"),
        (json!({"tags": ["a"], "none": ""}), "tags", json!("$labels.none"), "the expected value is empty"),
    ] {
        asserts(output, field, "not_contains", expected).exits(1).says(cause);
    }
    asserts(json!(["a"]), "", "not_contains", json!("")).exits(3).says("checks nothing");
}

#[test]
fn a_field_can_start_inside_a_list() {
    let labels = json!([{"name": "bug"}, {"name": "ui"}]);
    for (field, right, wrong) in [
        ("[0].name", json!("bug"), json!("ui")),
        ("[-1].name", json!("ui"), json!("bug")),
        ("[*].name", json!(["bug", "ui"]), json!(["bug"])),
    ] {
        asserts(labels.clone(), field, "eq", right).exits(0);
        asserts(labels.clone(), field, "eq", wrong).exits(1);
    }
}
