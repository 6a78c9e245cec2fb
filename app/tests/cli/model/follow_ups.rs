//! Changing a saved plan with a model.

use serde_json::{Value, json};

use super::{SENTENCE, right_reply, with};
use crate::support::model::writing;
use crate::support::{Ended, Sandbox};

/// Saves the plan of [`SENTENCE`], and has a model answer `follow_up` with that plan after `change`.
fn editing(follow_up: &str, change: impl FnOnce(&mut Value)) -> (Value, Sandbox, Ended) {
    let first = with(&writing(&[right_reply()]));
    first.run(&["--demo", "plan", SENTENCE, "--save", "a.json"]).exits(0);
    let mut before: Value = first.read("a.json").parse().unwrap();
    before["tags"] = json!(["smoke"]);
    let mut reply = json!({"plan": before["plan"], "asserts": before["asserts"]});
    change(&mut reply);
    let sandbox = with(&writing(&[reply])).file("a.json", format!("{before:#}"));
    let ended = sandbox.run(&["--demo", "ask", follow_up, "--edit", "a.json"]);
    (before, sandbox, ended)
}

#[test]
fn a_follow_up_changes_what_it_names_and_keeps_the_rest_with_its_sources() {
    let (before, sandbox, ended) = editing("make it 3", |reply| {
        reply["plan"][1]["inputs"]["quantity"] = 3.into();
        reply["plan"][1]["quote"] = "make it 3".into();
    });
    ended.exits(0).says("PASSED");
    let after: Value = sandbox.read("a.json").parse().unwrap();
    assert_eq!(
        (&after["plan"][1]["inputs"]["quantity"], &after["plan"][1]["sources"]["inputs.quantity"]["quote"]),
        (&json!(3), &json!("3"))
    );
    for kept in ["/tags", "/asserts", "/plan/0", "/plan/2", "/plan/3", "/plan/1/sources/inputs.product_type"] {
        assert_eq!(after.pointer(kept), before.pointer(kept), "{kept}");
    }
}

#[test]
fn a_follow_up_that_loses_a_check_is_asked_about_and_saves_nothing() {
    let (before, sandbox, ended) = editing("make it 3", |reply| {
        reply["plan"][1]["inputs"]["quantity"] = 3.into();
        reply["plan"][1]["quote"] = "make it 3".into();
        reply["asserts"].as_array_mut().unwrap().remove(0);
    });
    ended.exits(5).says("has lost");
    assert_eq!(sandbox.read("a.json"), format!("{before:#}"));
}

#[test]
fn a_follow_up_may_remove_a_check_in_so_many_words() {
    let (_, sandbox, ended) = editing("never mind the order's status", |reply| {
        reply["asserts"][0] =
            json!({"why": "something must be checked", "step": "now", "of": "status", "op": "lt", "expected": 300});
        reply["removed"] = json!(["never mind the order's status"]);
    });
    ended.exits(0);
    assert!(!sandbox.read("a.json").contains(r#""expected": "PAID""#));
}

#[test]
fn the_plans_own_identity_is_kept_and_its_secrets_never_reach_the_model() {
    let steps = json!([{"skill": "login_email", "as": "ann", "headers": {"X-Api-Key": "marker-key"}, "raw_body": "{\"password\": \"marker-body\"", "expect_error": {"status": 400}}]);
    let saved = json!({"identities": {"ann": {"basic": {"username": "ann", "password": "marker-word"}}}, "keep_going": true, "plan": steps});
    let model = writing(&[json!({"questions": [{"quote": "it", "kind": "action", "text": "What?"}]})]);
    with(&model).file("a.json", saved.to_string()).run(&["--demo", "plan", "--edit", "a.json", "change it"]);
    let prompts = String::from_iter(model.received().into_iter().map(|request| request.body));
    assert!(prompts.contains(r#"{\"ann\":{\"basic\""#) && !prompts.contains("marker"), "{prompts}");

    let step = json!({"quote": "get in by email", "skill": "login_email", "as": "ann", "outputs_as": "me"});
    let assert = json!({"quote": "it works", "step": "me", "of": "status", "op": "lt", "expected": 300});
    let reply = json!({"identities": {"ann": {}}, "keep_going": true, "plan": [step], "asserts": [assert]});
    let plan = super::planning("get in by email, it works", reply).exits(0).json()["plan"].take();
    assert_eq!([&plan["identities"], &plan["keep_going"]], [&json!({"ann": {}}), &json!(true)]);
}
