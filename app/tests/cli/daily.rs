//! `.env`, `$random`, `skip`, `description`, polling, corrections that add inputs, and `coverage`.

use serde_json::json;

use crate::support::server::{Server, reply};
use crate::{agreeable, calls, probe, probes, project, skillflow};

#[test]
fn the_env_file_is_read_and_never_loses_a_part_of_a_value() {
    let server = agreeable();
    let sandbox = probes(&server, "headers = { X-One = \"${ONE}\", X-Two = \"${TWO}\" }").env("TWO", "of the process");
    let sandbox =
        sandbox.file(".env", "\u{feff}ONE=old\r\n# a comment\r\nexport ONE='pa$$ word'\r\nTWO=unused\r\nodd line\r\n");
    calls(&sandbox, json!([{"skill": "look", "inputs": {"name": "it"}}]))
        .exits(0)
        .says("line 5 of .env is left out")
        .never_says("odd");
    assert_eq!(
        ["x-one", "x-two"].map(|name| server.received()[0].headers[name].clone()),
        ["pa$$ word", "of the process"]
    );
    sandbox
        .file(".env", "ONE=hunter$word\n")
        .run(&["run", "plan.json"])
        .exits(2)
        .says("single quotes")
        .never_says("hunter");
}

#[test]
fn random_values_hold_within_a_case_and_an_output_of_that_name_wins() {
    let server = agreeable();
    let sandbox = probes(&server, "");
    let send = |text: &str| json!({"skill": "send", "inputs": {"name": "it", "text": text}});
    for _ in 0..2 {
        calls(&sandbox, json!([send("$random.email"), send("${random.email}"), send("$random.email2")])).exits(0);
    }
    let bodies: Vec<_> = server.received().into_iter().map(|request| request.body).collect();
    assert!(
        bodies[0].contains("@example.com")
            && bodies[0] == bodies[1]
            && bodies[0] != bodies[2]
            && bodies[0] != bodies[3]
    );
    calls(&sandbox, json!([send("$random.emial")])).exits(3).says("did you mean `email`?");
    calls(
        &sandbox,
        json!([{"skill": "look", "inputs": {"name": "it"}, "outputs_as": "random"}, send("$random.state")]),
    )
    .exits(0);
    assert_eq!(server.received().pop().unwrap().body, r#"{"text":"ok"}"#);
}

#[test]
fn a_skipped_plan_is_reported_so_and_never_as_passed() {
    let server = agreeable();
    let sandbox = probes(&server, "").file("plans/a.json", probe("look", "a", json!({"description": "It answers."})));
    let sandbox = sandbox.file("plans/b.json", probe("look", "b", json!({"skip": "waits for the new API"})));
    sandbox
        .run(&["run", "plans", "--junit", "junit.xml"])
        .exits(0)
        .says("SKIPPED waits for the new API")
        .says("1 of 2 cases passed, 1 skipped");
    assert!(sandbox.read("junit.xml").contains(r#"<skipped message="waits for the new API"/>"#));
    sandbox.run(&["run", "plans/b.json"]).exits(2).says("SKIPPED").never_says("PASSED");
    sandbox.run(&["run", "plans", "--rerun-failed"]).exits(2).says("no failure");
    assert_eq!(server.lines(), ["GET /v1/a"]);
}

#[test]
fn a_poll_keeps_its_interval_and_stops_at_a_value_that_is_final() {
    let server = Server::start(|request| {
        reply(
            200,
            json!({"state": if request.line.ends_with("job") && request.repeats > 1 { "FAILED" } else { "RUNNING" }}),
        )
    });
    let poll = |name: &str, until| {
        let step =
            json!({"skill": "look", "inputs": {"name": name}, "description": "Waits for the export.", "until": until});
        probes(&server, "").replays(json!({"plan": [step]})).exits(1)
    };
    poll("job", json!({"field": "state", "expected": "DONE", "fail_on": ["FAILED", "CANCELLED"], "within": "1h"}))
        .says("stopped early")
        .says("FAILED")
        .says("Waits for the export.");
    assert_eq!(server.lines().len(), 3);
    poll("job", json!({"field": "state", "op": "ne", "expected": "RUNNING", "fail_on": "failed"}))
        .says("stopped early");
    poll("slow", json!({"field": "state", "expected": "DONE", "interval": "1s", "within": "1s"}))
        .says("was not met within 1s");
    assert!(server.lines().len() <= 6);
}

#[test]
fn a_correction_adds_a_body_and_a_pattern_adds_an_input() {
    let server = agreeable();
    let operation = |id: &str| json!({"operationId": id, "parameters": [{"name": "v", "in": "query", "schema": {"type": "string"}}], "responses": {"200": {}}});
    let paths =
        json!({"/a": {"post": operation("add_a"), "get": operation("get_a")}, "/b": {"post": operation("add_b")}});
    let corrections = r#"openapi = "api.json"
[skills."*"]
inputs.tenant = { type = "string", in = "header", name = "X-Tenant" }
[skills.add_a]
inputs.title = { type = "string", in = "body" }
[skills.add_b]
inputs.title = "string"
body = { data = { title = "$inputs.title" } }"#;
    let sandbox =
        project(&server, corrections).file("api.json", json!({"openapi": "3.0.3", "paths": paths}).to_string());
    let inputs = json!({"title": "t", "v": "1", "tenant": "one"});
    calls(
        &sandbox,
        json!([{"skill": "add_a", "inputs": inputs}, {"skill": "add_b", "inputs": inputs}, {"skill": "get_a"}]),
    )
    .exits(0);
    let sent: Vec<_> = server
        .received()
        .iter()
        .map(|one| format!("{} {:?} {}", one.line, one.headers.get("x-tenant"), one.body))
        .collect();
    assert_eq!(
        sent,
        [
            r#"POST /v1/a?v=1 Some("one") {"title":"t"}"#,
            r#"POST /v1/b?v=1 Some("one") {"data":{"title":"t"}}"#,
            "GET /v1/a None "
        ]
    );
}

#[test]
fn coverage_counts_a_route_once_and_tells_what_is_only_seen_refused() {
    let twin = "[skills.look_again]\nmethod = \"GET\"\npath = \"/{other}\"";
    let refused = json!({"plan": [{"skill": "send", "inputs": {"name": "a"}, "expect_error": {"status": 400}}]});
    let sandbox = probes(&agreeable(), twin)
        .file("plans/a.json", probe("look", "a", json!({})))
        .file("plans/b.json", refused.to_string());
    let operations = sandbox.run(&["coverage", "--json"]).exits(0).json()["operations"].take();
    assert_eq!([&operations["total"], &operations["touched"]], [3, 2]);
    assert_eq!(operations["only_refused"], json!([{"skill": "send", "route": "POST /{name}"}]));
    sandbox.run(&["coverage"]).says("Only seen refused 1").says("look_again");
}

#[test]
fn the_answer_null_is_null() {
    let skill = "[services.api]\nbase_url = \"http://127.0.0.1:9\"\n[skills.assign_ticket]\nmethod = \"POST\"\npath = \"/a\"\ninputs.owner.type = [\"string\", \"null\"]";
    let sandbox = skillflow().file("skillflow.toml", skill);
    let id = sandbox.run(&["plan", "--json", "assign ticket"]).json()["questions"][0]["id"].take();
    let planned =
        sandbox.run(&["plan", "--json", "assign ticket", "--answer", &format!("{}=null", id.as_str().unwrap())]).json();
    assert_eq!(planned["plan"]["plan"][0]["inputs"], json!({"owner": null}));
}
