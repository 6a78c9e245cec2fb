//! Order, conditions, polling and clean-up.

use std::sync::Barrier;

use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, send_ctrl_c};
use crate::{SNAPSHOTS, answered, project, run, step, testbed};

fn agreeable() -> Server {
    Server::start(|request| match request.line.as_str() {
        "POST /broken" => reply(500, json!({"message": "oops"})),
        "POST /taken" => reply(409, json!({})),
        "GET /stuck" | "POST /stuck" => Reply::Stall,
        _ => reply(200, json!({"ok": true})),
    })
}

#[test]
fn reads_between_two_writes_run_at_once() {
    // Neither read is answered until both have come.
    let both = Barrier::new(2);
    let server = Server::start(move |request| {
        if request.line.starts_with("GET") {
            both.wait();
        }
        reply(200, json!({}))
    });
    let plan = [("send", "w1"), ("look", "a"), ("look", "b"), ("send", "w2")]
        .map(|(skill, name)| step(skill, name, json!({})));
    run(&server.url, json!({"plan": plan, "asserts": answered("w2")})).exits(0);
    assert_eq!((server.lines()[0].as_str(), server.lines()[3].as_str()), ("POST /w1", "POST /w2"));
}

#[test]
fn a_failed_assert_stops_later_writes_and_clean_up_runs_for_what_was_made() {
    let server = agreeable();
    let plan = json!({
        "plan": [step("send", "make", json!({})), step("send", "later", json!({}))],
        "asserts": [{"step": "make", "field": "ok", "expected": false}, {"step": "later", "field": "ok", "expected": true}],
        "finally": [
            step("send", "broken", json!({"after": ["make"]})),
            step("send", "unmake", json!({"after": ["make"]})),
            step("send", "unlater", json!({"after": ["later"]})),
        ],
    });
    run(&server.url, plan).exits(1).looks_like("clean_up", SNAPSHOTS);
    assert_eq!(server.lines(), ["POST /make", "POST /broken", "POST /unmake"]);
}

#[test]
fn a_failed_clean_up_fails_the_case_and_a_refused_write_needs_none() {
    let server = agreeable();
    let plan = |first: &str| json!({"plan": [step("send", first, json!({}))], "asserts": answered(first), "finally": [step("send", "broken", json!({"after": [first]}))]});
    run(&server.url, plan("make")).exits(1).says("FAILED broken");
    run(&server.url, plan("taken")).exits(1).says("FAILED taken");
    assert_eq!(server.lines(), ["POST /make", "POST /broken", "POST /taken"]);
}

#[test]
fn an_assert_on_a_step_that_ran_zero_times_is_no_pass() {
    let sure = json!({"step": "sure", "expected": 1});
    for option in [json!({"when": "sure > 1"}), json!({"for_each": []})] {
        let mut maybe = step("echo", "maybe", option);
        maybe["inputs"] = json!({"value": 1});
        let exit_with = |asserts| {
            let plan = json!({"plan": [{"skill": "echo", "inputs": {"value": 1}, "outputs_as": "sure"}, maybe], "asserts": asserts});
            testbed().plan(plan).run(&["run", "plan.json"])
        };
        let optional = json!({"step": "maybe", "expected": 1, "optional": true});
        exit_with(json!([sure, {"step": "maybe", "expected": 1}])).exits(1).says("ran zero times");
        exit_with(json!([sure, {"expr": "size(maybe) == 0"}])).exits(1).says("ran zero times");
        exit_with(json!([sure, optional])).exits(0);
        exit_with(json!([optional])).exits(1).says("no assert was evaluated");
    }
    let skipped =
        json!({"skill": "explode", "inputs": {"message": ""}, "when": false, "expect_error": {"status": 400}});
    let plan =
        json!({"plan": [{"skill": "echo", "inputs": {"value": 1}, "outputs_as": "sure"}, skipped], "asserts": [sure]});
    testbed().plan(plan).run(&["run", "plan.json"]).exits(1).says("ran zero times");
}

#[test]
fn an_assert_on_for_each_applies_to_every_item() {
    let each = json!([{"skill": "echo", "for_each": [{"n": 1}, {"n": 2}, {"n": 1}], "inputs": {"value": "$item.n"}}]);
    let exit_with = |expected| {
        testbed()
            .plan(json!({"plan": each, "asserts": [{"step": "echo", "expected": expected}]}))
            .run(&["run", "plan.json"])
    };
    exit_with(json!("$item.n")).exits(0);
    exit_with(json!(1)).exits(1).says("item 2: the values differ");
}

#[test]
fn until_polls_to_the_value_or_fails_on_expiry() {
    let server = Server::start(|request| match request.repeats {
        0 => reply(404, json!({})),
        1 => reply(200, json!({"state": "busy"})),
        _ => reply(200, json!({"state": "done"})),
    });
    let plan = |state, within| json!({"plan": [step("look", "job", json!({"until": {"field": "state", "expected": state, "within": within}}))]});
    run(&server.url, plan("done", "60s")).exits(0).says("3 calls");
    run(&server.url, plan("never", "200ms"))
        .exits(1)
        .says("`until` was not met within 200ms")
        .says("actual    \"done\"");
}

#[test]
fn a_timeout_fails_a_read_and_leaves_a_write_unknown() {
    let server = agreeable();
    for (skill, code, words) in [("look", 1, "timed out after 500ms"), ("send", 4, "check by hand")] {
        let plan = [step("send", "make", json!({})), step(skill, "stuck", json!({"timeout": "500ms"}))];
        let cleanup = [step("send", "unmake", json!({"after": ["make"]}))];
        run(&server.url, json!({"plan": plan, "asserts": answered("make"), "finally": cleanup}))
            .exits(code)
            .says(words)
            .says("✓ finally unmake");
    }
}

#[test]
fn a_panic_fails_its_step_and_the_other_plans_still_run() {
    let server = agreeable();
    let plan = [step("send", "make", json!({})), json!({"skill": "explode", "inputs": {"message": "boom"}})];
    let plan = json!({"plan": plan, "asserts": answered("make"), "finally": [step("send", "unmake", json!({"after": ["make"]}))]});
    let next = json!({"plan": [step("look", "next", json!({}))], "asserts": answered("next")});
    let ended = project(&server.url, plan).file("then.json", next.to_string()).run(&["run", "."]);
    ended.exits(1).says("the skill panicked: boom at").says("1 of 2 cases passed");
    assert_eq!(server.lines(), ["POST /make", "POST /unmake", "GET /next"]);
}

#[test]
fn ctrl_c_cleans_up_and_a_second_one_quits() {
    for cleanup in ["unmake", "stuck"] {
        let server = agreeable();
        let plan = [
            step("send", "make", json!({})),
            step("look", "wait", json!({"inputs": {"name": "stuck"}})),
            step("send", "later", json!({})),
        ];
        let plan = json!({"plan": plan, "asserts": answered("make"), "finally": [step("send", cleanup, json!({"after": ["make"], "timeout": "10m"}))]});
        let sandbox = project(&server.url, plan.clone()).file("then.json", plan.to_string());
        let child = sandbox.spawn(&["run", "."]);
        server.wait_for("GET /stuck");
        send_ctrl_c(&child);
        server.wait_for(&format!("POST /{cleanup}"));
        if cleanup == "stuck" {
            send_ctrl_c(&child);
        }
        let ended = Ended::of(child).exits(130);
        assert_eq!(ended.stdout.contains("1 not run"), cleanup == "unmake");
        assert_eq!(server.lines(), ["POST /make", "GET /stuck", &format!("POST /{cleanup}")]);
    }
}

#[test]
fn until_waits_for_a_real_field_or_a_status_and_outranks_retry() {
    let server = Server::start(|request| match (request.line.as_str(), request.repeats) {
        ("GET /result", 0) | ("GET /gone", 0) => reply(200, json!({})),
        ("GET /result", _) => reply(200, json!({"result": 1})),
        ("GET /gone", _) => reply(410, json!({})),
        _ => reply(503, json!({})),
    });
    let poll = |name, options| run(&server.url, json!({"plan": [step("look", name, options)]}));
    poll("result", json!({"until": {"field": "result", "op": "exists"}})).exits(0).says("2 calls");
    poll("gone", json!({"until": {"of": "status", "expected": 410}})).exits(0).says("2 calls");
    let options = json!({"until": {"field": "a", "expected": 1, "within": "100ms"}, "retry": {"on": {"status": 503}, "within": "1h"}});
    poll("busy", options).exits(1).says("time ran out");
}

#[test]
fn clean_up_attempts_every_item_that_was_made_and_no_other() {
    let server = Server::start(|request| {
        reply(if ["POST /make-c", "POST /unmake-a"].contains(&request.line.as_str()) { 409 } else { 200 }, json!({}))
    });
    let each = |name: &str, after| {
        step(
            "send",
            name,
            json!({"for_each": ["a", "b", "c", "d"], "inputs": {"name": format!("{name}-${{item}}")}, "after": after}),
        )
    };
    let cleanup = [each("unmake", json!(["make"])), step("send", "last", json!({"after": ["unmake"]}))];
    let plan = json!({"plan": [each("make", json!([]))], "asserts": answered("make"), "finally": cleanup});
    run(&server.url, plan).exits(1).says("FAILED make: item 3").says("item 1: POST /unmake-a");
    assert_eq!(server.lines().join(" ").replace("POST /", ""), "make-a make-b make-c unmake-a unmake-b last");
}

#[test]
fn a_failure_outranks_an_outage_beside_it() {
    let server = agreeable();
    let plan = json!({"plan": [step("look", "stuck", json!({"timeout": "500ms"})), {"skill": "open_ticket", "inputs": {"title": ""}, "after": []}], "asserts": answered("stuck")});
    let config =
        format!("services.api.base_url = \"{}\"\nservices.desk.base_url = \"{}\"", server.url, Server::stopped_url());
    testbed().file("skillflow.toml", config).plan(plan).run(&["run", "plan.json"]).exits(1).says("could not connect");
}
