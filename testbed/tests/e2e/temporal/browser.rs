//! A case with browser steps stays on one worker.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{KEY, Temporal, run_id};
use crate::browser::{html, with_a_browser};
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, Sandbox};

fn site(stalls: bool) -> (Server, Sandbox) {
    let server = Server::start(move |request| match request.line.as_str() {
        "GET /" => html("<button onclick='this.after(`Saved`)'>Save</button>"),
        "GET /ping" if stalls && request.repeats == 0 => Reply::Stall,
        _ => reply(200, json!({})),
    });
    let skills = "[skills.ping]\nmethod = 'GET'\npath = '/ping'\n[skills.undo]\nmethod = 'DELETE'\npath = '/draft'";
    let config =
        format!("[browser]\nwait = '2s'\n[services.desk]\nbase_url = '{}'\nbrowser = true\n{skills}", server.url);
    let plan = json!({
        "plan": [
            {"skill": "web_open", "inputs": {"path": "/"}},
            {"skill": "web_action", "inputs": {"action": "click", "name": "Save"}},
            {"skill": "ping"},
            {"skill": "web_read", "inputs": {"text": "Saved"}, "after": ["ping"]},
        ],
        "asserts": [{"step": "web_read", "field": "visible", "expected": true}],
        "finally": [{"skill": "undo", "after": ["web_action"]}],
    });
    (server, with_a_browser().env("SKILLFLOW_PAYLOAD_KEY", KEY).file("skillflow.toml", config).plan(plan))
}

#[test]
#[ignore = "run by e2e/run"]
fn every_step_runs_where_the_page_is_and_a_failure_has_its_screenshot() {
    let (temporal, (_server, sandbox)) = (Temporal::start(), site(false));
    let _workers = [(); 3].map(|()| temporal.worker(&sandbox, &[]));
    let ended = temporal.run(&sandbox, &["plan.json"]).exits(0);
    let history = temporal.history(&run_id(&ended.stderr), 1);
    let events = history["events"].as_array().unwrap().iter();
    let workers: Vec<_> =
        events.filter_map(|event| event["activityTaskStartedEventAttributes"]["identity"].as_str()).collect();
    assert!(workers.len() > 5 && BTreeSet::from_iter(&workers).len() == 1, "{workers:?}");

    let wrong: Value = sandbox.read("plan.json").replace("Saved", "Sent").parse().unwrap();
    let case = temporal.run(&sandbox.plan(wrong), &["plan.json", "--json"]).exits(1).events("case_finished").remove(0);
    assert!(case["pages"][0]["screenshot"].as_str().unwrap().starts_with("/9j/"));
}

#[test]
#[ignore = "run by e2e/run"]
fn when_that_worker_dies_the_pages_are_lost_and_another_cleans_up() {
    let (temporal, (server, sandbox)) = (Temporal::start(), site(true));
    let first = temporal.worker(&sandbox, &[]);
    let run = temporal.spawn(&sandbox, &["run", "plan.json"]);
    server.wait_for("GET /ping");
    drop(first);
    let _second = temporal.worker(&sandbox, &[]);
    Ended::of(run).exits(4).says("the worker that had its browser or its streams is gone");
    assert!(server.lines().ends_with(&["GET /ping", "GET /ping", "DELETE /draft"].map(String::from)));
}
