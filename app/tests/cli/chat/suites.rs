//! Runs of saved plans, and the history.

use serde_json::{Value, json};

use super::{Chat, column, stalling_plan, stalling_server};
use crate::support::Sandbox;
use crate::support::server::{Server, reply};
use crate::{probe, probes};

fn server() -> Server {
    Server::start(|request| reply(200, json!({"state": if request.line.ends_with("bad") { "off" } else { "ok" }})))
}

fn project(server: &Server) -> Sandbox {
    let rows = json!({"name": "Both rows", "matrix": {"row": ["fine", "bad"]}});
    probes(server, "")
        .file("plans/a.json", probe("look", "fine", json!({"name": "Looks fine", "tags": ["smoke"]})))
        .file("plans/deep/b.json", probe("look", "$matrix.row", rows))
        .file("plans/c.json", probe("look", "fine", json!({"skip": "not yet"})))
}

fn results(chat: &Chat, run: &Value) -> Value {
    chat.get(&format!("runs/{}/results", run["id"].as_str().unwrap()))
}

#[test]
fn all_plans_a_tag_or_a_selection_run_and_each_keeps_its_last_result() {
    let server = server();
    let sandbox = project(&server);
    let chat = Chat::start(&sandbox, &[]);
    let all = chat.run_suite(json!({}));
    assert_eq!(json!([all["outcome"], all["cases"], all["passed"], all["plans"]]), json!(["failed", 4, 2, 3]));
    let plans = results(&chat, &all);
    assert_eq!(column(&plans, "/outcome"), json!(["passed", "skipped", "failed"]));
    assert!(plans[2]["cause"].as_str().unwrap().contains("state"), "{plans}");
    let route = format!("runs/{}", all["id"].as_str().unwrap());
    let of_last = chat.request(&format!("GET /api/{route}/events?plan={}", plans[2]["plan"]), "", "").ok();
    assert!(of_last.as_str().is_some_and(|text| text.contains("row=bad") && !text.contains("Looks fine")));
    let report = chat.get(&format!("{route}/report"));
    assert_eq!(report.as_str().unwrap().matches("class=\"summary\"").count(), 4);

    assert_eq!(chat.run_suite(json!({"tag": "smoke"}))["name"], "Looks fine");
    assert_eq!(chat.run_suite(json!({"files": ["deep/b.json", "a.json"]}))["cases"], 3);
    let saved = chat.get("plans");
    assert_eq!(
        column(&saved, "/last/trend"),
        json!([["passed", "passed", "passed"], ["skipped"], ["failed", "failed"]])
    );

    let _changed = sandbox.file("plans/a.json", probe("look", "bad", json!({})));
    assert_eq!(column(&chat.get("plans"), "/last/outdated"), json!([true, false, false]));
}

#[test]
fn a_pass_is_outdated_by_a_change_to_the_rows_that_its_plan_names() {
    let (server, rows) = (server(), json!({"matrix": {"row": {"file": "rows.csv"}}}));
    let sandbox = probes(&server, "")
        .file("plans/a.json", probe("look", "$matrix.row.name", rows))
        .file("plans/rows.csv", "name\nfine\n");
    let chat = Chat::start(&sandbox, &[]);
    chat.run_suite(json!({}));
    assert_eq!(chat.get("plans")[0]["last"]["outdated"], false);
    let _changed = sandbox.file("plans/rows.csv", "name\nbad\n");
    assert_eq!(chat.get("plans")[0]["last"]["outdated"], true);
}

#[test]
fn a_selection_that_is_wrong_runs_nothing() {
    let server = server();
    let sandbox =
        project(&server).file("plans/broken.json", "{").file("outside.json", probe("look", "fine", json!({})));
    let chat = Chat::start(&sandbox, &[]);
    chat.post("suite-runs", json!({})).refused(422, "broken.json");
    chat.post("suite-runs", json!({"files": ["a.json"], "tag": "smok"})).refused(400, "no plan has the tag");
    chat.post("suite-runs", json!({"files": ["../outside.json"]})).refused(404, "under plans/");
    chat.post("suite-runs", json!({"files": []})).refused(400, "no plan to run");
    assert_eq!((server.lines().len(), chat.get("runs")), (0, json!([])));
    // A run that tested nothing has not passed.
    assert_eq!(chat.run_suite(json!({"files": ["c.json"]}))["outcome"], "misconfigured");
    for _ in 0..2 {
        chat.run_suite(json!({"id": "sent-twice", "files": ["a.json"]}));
    }
    assert_eq!(server.lines().len(), 1);
}

#[test]
fn a_cancelled_run_cleans_up_and_a_killed_one_shows_as_cut() {
    let server = stalling_server();
    let sandbox =
        probes(&server, "").file("plans/a.json", stalling_plan()).file("plans/b.json", probe("look", "it", json!({})));
    let stalled = |chat: &Chat| {
        let route = format!("runs/{}", chat.post("suite-runs", json!({})).ok()["id"].as_str().unwrap());
        chat.events(&route, 0).find(|(_, event)| event["event"] == "step_started" && event["skill"] == "look");
        assert_eq!(column(&chat.get(&format!("{route}/results")), "/outcome"), json!(["running", "waiting"]));
        route
    };
    let chat = Chat::start(&sandbox, &[]);
    let cancelled = stalled(&chat);
    chat.post(&format!("{cancelled}/cancel"), json!({})).ok();
    chat.events(&cancelled, 0).for_each(drop);
    assert_eq!(server.lines().last().unwrap(), "POST /v1/undo");

    let killed = stalled(&chat);
    drop(chat);
    let chat = Chat::start(&sandbox, &[]);
    for route in [cancelled, killed] {
        assert_eq!(chat.get(&route)["outcome"], "interrupted");
        assert_eq!(column(&chat.get(&format!("{route}/results")), "/outcome"), json!(["interrupted", "not_run"]));
    }
    assert_eq!(column(&chat.get("plans"), "/last/outcome"), json!(["interrupted", null]));
}

#[test]
fn the_history_has_the_runs_of_the_command_line_and_is_filtered() {
    let server = server();
    let sandbox = project(&server);
    sandbox.run(&["run", "plans"]).exits(1);
    let chat = Chat::start(&sandbox, &[]);
    sandbox.run(&["run", "plans/deep/b.json", "--name", "row=fine"]).exits(0);
    let runs = chat.get("runs");
    assert_eq!(column(&runs, "/name"), json!(["Both rows", "3 plans"]));
    assert_eq!(column(&runs, "/by"), json!(["command line", "command line"]));
    let mut events = chat.events(&format!("runs/{}", runs[1]["id"].as_str().unwrap()), 0);
    assert!(events.any(|(_, event)| event["event"] == "assert" && event["actual"] == "off"));
    // One passing row does not make the plan a pass.
    assert_eq!(column(&chat.get("plans"), "/last/partial"), json!([false, false, true]));

    let found = |query: &str| column(&chat.get(&format!("runs?{query}")), "/name");
    assert_eq!(found("query=+FINE++looks+"), json!(["3 plans"]));
    assert_eq!(found("query=rows+command&outcome=passed"), json!(["Both rows"]));
    assert_eq!(found("outcome=not_passed"), json!(["3 plans"]));
    assert_eq!(found("query=nothing"), json!([]));
}

#[test]
fn a_plan_can_follow_a_run_on_the_chats_own_event_stream() {
    let demo = crate::skillflow().folder("plans", crate::SUITE);
    let chat = Chat::demo(&demo);
    let skills = r#"
        [skills.start]
        method = "POST"
        path = "/suite-runs"
        inputs.files = "array"
        [skills.follow]
        path = "/runs/{id}/events"
        stream = { kind = "sse", match = { data = { event = "run_finished" } } }
    "#;
    let tester = crate::skillflow()
        .file("skillflow.toml", format!("[services.chat]\nbase_url = 'http://{}/api'{skills}", chat.address));
    let steps = json!([
        {"skill": "start", "inputs": {"files": ["coupon.json"]}, "outputs_as": "started"},
        {"skill": "follow", "inputs": {"id": "$started.id"}},
    ]);
    let asserts = json!([{"step": "follow", "field": "message.data.outcome", "expected": "passed"}]);
    tester.replays(json!({"plan": steps, "asserts": asserts})).exits(0);
}
