//! `--verify`.

use serde_json::json;

use super::{CANCELLED, PAID, saved, sheet, with_sheet};
use crate::project;
use crate::support::server::{Server, reply};
use crate::support::shop::Shop;

#[test]
fn a_planted_bug_is_reported_and_the_expectation_stays() {
    let sandbox = with_sheet(&[PAID, CANCELLED]);
    let shop = Shop::start(&sandbox);
    let buggy = shop.behind(|line, body| {
        if line.starts_with("GET /orders/") && body["status"] == "PAID" {
            body["status"] = "CREATED".into();
        }
    });
    let sandbox = sandbox.file("skillflow.toml", "disposable = true");
    let ended = sandbox.run(&[&format!("--demo={}", buggy.url), "cases", "cases.csv", "--verify"]);
    ended.exits(1).says("possible bug: check_order_status").says("2 planned, 2 ran, 1 passed, 1 found a possible bug");
    assert!(saved(&sandbox, "C1")["asserts"].as_array().unwrap().iter().any(|assert| assert["expected"] == "PAID"));
}

#[test]
fn a_refusal_that_names_a_missing_field_mends_the_plan_for_review() {
    let server = Server::start(|request| match request.body.contains("colour") {
        true => reply(200, json!({"state": "open"})),
        false => reply(422, json!({"message": "colour is required"})),
    });
    let skill = r#"
        [skills.create_note]
        description = "Create a note."
        method = "POST"
        path = "/notes"
        inputs = { title = "string", colour = { type = "string", required = false } }
        outputs = { state = "string" }
        [env.test]
        disposable = true
    "#;
    let case = ["N1", "", "", "Create a note titled \"Milk\"", "The state is \"open\""];
    let sandbox = project(&server, skill).file("cases.csv", sheet(&[case]));
    sandbox.run(&["cases", "cases.csv", "--verify"]).exits(2).says("disposable = true");
    assert!(server.received().is_empty());
    let ended = sandbox.run(&["--env", "test", "cases", "cases.csv", "--verify"]);
    ended.exits(5).says("round 1: `create_note` is now given `colour`, because").says("colour is required");
    assert_eq!(saved(&sandbox, "N1")["review"], "pending");
}
