//! Values keep their types and their digits from plan to wire to report.

use serde_json::{Value, json};

use crate::support::server::{Reply, Server, reply};
use crate::{SNAPSHOTS, answered, run, step, testbed};

#[test]
fn asserts_pass_and_fail_as_the_manual_says() {
    let (pass, fail) = (true, false);
    let big: u64 = 9_007_199_254_740_993;
    let value = json!({
        "id": big, "one": 1.0, "code": "008727100", "n": 159295, "none": null, "empty": [], "text": "héllo",
        "at": "2026-01-02T00:30:00+01:00", "huge": 1e20, "x-id": 3, "got": {"n": 1},
        "items": [{"id": big - 1, "a": 1}, {"id": big, "a": 2}],
    });
    let cases = json!([
        [pass, "id", "eq", big], [fail, "id", "eq", big - 1], [pass, "id", "gt", big - 1], [fail, "id", "approx", big - 1],
        [pass, "one", "eq", 1], [fail, "n", "eq", "159295"], [fail, "n", "ne", "159295"], [pass, "n", "ne", 1],
        [pass, "code", "eq", "008727100"], [fail, "code", "gt", "0"], [fail, "huge", "eq", 1e20], [fail, "huge", "ne", 1e20],
        [pass, "n", "le", 159295], [fail, "n", "lt", 159295], [pass, "n", "ge", 159295], [fail, "n", "gt", 159295],
        [pass, "at", "lt", "2026-01-02"], [pass, "one", "approx", 1.0000001], [fail, "one", "approx", 1.01],
        [pass, "text", "contains", "él"], [fail, "text", "contains", "L"], [pass, "items[*].a", "contains", 2], [fail, "empty", "contains", 2],
        [pass, "text", "matches", "^h.l+o$"], [fail, "text", "matches", "^l"], [fail, "n", "matches", "1"],
        [pass, "text", "starts_with", "hé"], [fail, "text", "starts_with", "o"], [pass, "text", "ends_with", "o"], [fail, "text", "ends_with", "h"],
        [pass, "one", "one_of", [0, 1]], [fail, "one", "one_of", ["1"]],
        [pass, "text", "length", 5], [pass, "empty", "length", 0], [fail, "items", "length", 1], [fail, "none", "length", 0],
        [pass, "none", "exists"], [fail, "nope", "exists"], [fail, "items[?@.a > 5]", "exists"],
        [pass, "nope", "absent"], [fail, "none", "absent"], [fail, "nope.deeper", "absent"], [pass, "items[?@.a > 5]", "absent"], [fail, "nope[*]", "absent"],
        [pass, "one", "type", "number"], [pass, "none", "type", "null"], [fail, "code", "type", "integer"],
        [pass, "", "subset", {"items": [{}, {"a": 1}]}], [fail, "items", "subset", [{"a": 1}, {"a": 1}]], [fail, "items", "subset", []],
        [fail, "nope", "ne", 1], [fail, "nope", "eq", null], [pass, "none", "eq", null], [fail, "nope[*]", "length", 0],
        [pass, "items[?@.a > 5].a", "eq", []], [pass, "items[?@.a > 1].a", "eq", [2]], [pass, "items[?@.a > 0].a", "eq", [1, 2]],
        [pass, format!("items[?@.id == {big}].a"), "eq", [2]], [pass, "items[?@.id == $.id].id", "eq", [big]],
        [pass, "items[*].error", "absent"], [fail, "items[*].detail.error", "absent"], [fail, "empty[*].error", "absent"], [fail, "empty[*]", "ne", [1]],
        [pass, format!("items[?@.id == {big}].error"), "absent"], [fail, format!("items[?@.id == {}].error", big + 7), "absent"],
        [pass, "x-id", "eq", 3], [pass, "got.n", "eq", 1], [pass, "items[-1].a", "eq", 2],
    ]);
    let cases = cases.as_array().unwrap();
    let assert = |case: &Value| {
        let mut assert = json!({"step": "got", "field": case[1], "op": case[2]});
        assert.as_object_mut().unwrap().extend(case.get(3).map(|expected| ("expected".into(), expected.clone())));
        assert
    };
    let plan = json!({"plan": [{"skill": "echo", "inputs": {"value": value}, "outputs_as": "got"}], "asserts": cases.iter().map(assert).collect::<Value>()});
    let verdicts = testbed().plan(plan).run(&["run", "--json", "plan.json"]).exits(1).events("assert");
    assert_eq!(verdicts.len(), cases.len());
    for (case, verdict) in cases.iter().zip(verdicts) {
        assert_eq!(verdict["outcome"], if case[0] == pass { "passed" } else { "failed" }, "{case}: {verdict}");
    }
}

#[test]
fn a_failure_names_the_path_the_types_and_the_exchange() {
    let server = Server::start(|_| {
        Reply::Raw(
            200,
            vec![("X-Rate", "9".into())],
            "\u{feff}{\"n\": 159295, \"list\": [{\"a\": 2}], \"text\": \"\\u001b[2J\\u0000\"}".into(),
        )
    });
    let asserts = json!([
        {"step": "thing", "field": "list", "expected": [{"a": 1}]},
        {"step": "thing", "field": "thing.n", "expected": "159295"},
        {"step": "thing", "field": "text", "expected": "plain"},
        {"expr": "thing.list[0].a + 1 == thing.n"},
        {"step": "thing", "of": "headers", "field": "X-Rate", "expected": "9"},
        {"step": "thing", "of": "duration_ms", "op": "gt", "expected": 0},
    ]);
    let ended = run(&server.url, json!({"plan": [step("look", "thing", json!({}))], "asserts": asserts}));
    ended.exits(1).never_says("\u{1b}").looks_like("failures", SNAPSHOTS);
}

#[test]
fn what_a_response_holds_is_sent_on_unchanged() {
    let body = r#"{"id":18446744073709551615,"text":"$token ${run.id}","hash":"$2b$12$R9h/cIPz0gi.URNNX3kh2O","name":"a/b#c"}"#;
    let server = Server::start(move |_| Reply::Raw(200, Vec::new(), body.into()));
    let sent = json!([
        "$first.id",
        "$first.text",
        "<${first.text}>",
        "a$b",
        "$5",
        "$$x",
        "$2b$12$R9h/cIPz0gi.URNNX3kh2O",
        "008727100"
    ]);
    let plan = json!([
        step("look", "first", json!({})),
        step("send", "copy", json!({"inputs": {"name": "$first.name", "body": sent}})),
        step("look", "again", json!({"inputs": {"name": "$first.id"}})),
    ]);
    let asserts = json!([{"step": "again", "field": "id", "expected": "$first.id"}]);
    run(&server.url, json!({"plan": plan, "asserts": asserts})).exits(0).says("18446744073709551615");
    assert_eq!(server.lines(), ["GET /first", "POST /a%2Fb%23c", "GET /18446744073709551615"]);
    let expected = json!([
        u64::MAX,
        "$token ${run.id}",
        "<$token ${run.id}>",
        "a$b",
        "$5",
        "$x",
        "$2b$12$R9h/cIPz0gi.URNNX3kh2O",
        "008727100"
    ]);
    assert_eq!(server.received()[1].body, expected.to_string());
}

#[test]
fn a_reference_to_something_missing_sends_nothing() {
    let server = Server::start(|_| reply(200, json!({"a": null, "id": 1.2345678901234567e23})));
    for body in ["$first.b", "id ${first.a}", "$first.id"] {
        let plan = json!([
            step("look", "first", json!({})),
            step("send", "next", json!({"inputs": {"name": "next", "body": body}}))
        ]);
        run(&server.url, json!({"plan": plan, "asserts": answered("first")}))
            .exits(1)
            .says("the input `body` has no value");
    }
    assert_eq!(server.lines(), ["GET /first"; 3]);
}

#[test]
fn a_misspelt_variable_is_refused_before_any_plan_runs() {
    let server = Server::start(|_| reply(404, json!({})));
    let missing = |name: &str| json!({"vars": {"id": 1}, "plan": [{"skill": "look", "inputs": {"name": name}, "expect_error": {"status": 404}}]});
    let sandbox = crate::project(&server.url, missing("$vars.id")).file("typo.json", missing("$vars.idd").to_string());
    sandbox.run(&["run", "plan.json", "typo.json"]).exits(3).says("did you mean `id`?");
    assert_eq!(server.lines(), [""; 0]);
}
