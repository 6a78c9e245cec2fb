//! The submitter dies, is interrupted, or is left alone.

use std::sync::{Arc, RwLock};

use serde_json::{Value, json};

use super::{Temporal, is_ok, project, run_id, step, wait_for_line};
use crate::Running;
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, send_ctrl_c};

fn with_cleanup(mut plan: Value, owner: &str) -> Value {
    plan["finally"] = json!([{"skill": "send", "inputs": {"name": "undo"}, "after": [owner]}]);
    plan
}

#[test]
#[ignore = "run by e2e/run"]
fn a_new_submitter_reports_every_case_once_and_keeps_the_locks() {
    let gate = Arc::new(RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let server = Server::start(move |request| {
        let _open = (request.line == "POST /b").then(|| waiting.read());
        reply(200, json!({"ok": request.line != "POST /a"}))
    });
    let plan = json!({
        "matrix": {"name": ["a", "b", "c"]},
        "locks": ["stock"],
        "plan": [{"skill": "send", "id": "pay", "inputs": {"name": "$matrix.name"}}],
        "asserts": [is_ok("pay")],
    });
    let (temporal, sandbox) = (Temporal::start(), project(&server, "").plan(with_cleanup(plan, "pay")));
    let _worker = temporal.worker(&sandbox, &[]);
    let mut first = Running(temporal.spawn(&sandbox, &["run", "plan.json", "--jobs=3"]));
    let id = run_id(&wait_for_line(&mut first.0, "--attach"));
    server.wait_for("POST /b");
    drop(first);

    temporal.run(&sandbox, &["plan.json", "--name=b", "--attach", &id]).exits(2).says("is no run of these cases");
    temporal.run(&sandbox, &["plan.json", "--attach", &format!("x{id}")]).exits(2).says("has no run");
    let mut second = temporal.spawn(&sandbox, &["run", "plan.json", "--jobs=3", "--json", "--attach", &id]);
    wait_for_line(&mut second, "2 of 3 cases had begun");
    std::thread::sleep(std::time::Duration::from_secs(2));
    drop(closed);
    let cases = Ended::of(second).exits(1).events("case_finished");
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case["outcome"])), ["failed", "passed", "passed"]);
    // A run that has ended is only reported again, and in full.
    temporal.run(&sandbox, &["plan.json", "--fail-fast", "--attach", &id]).exits(1).says("2 of 3 cases passed");
    assert_eq!(server.lines(), ["a", "undo", "b", "undo", "c", "undo"].map(|name| format!("POST /{name}")));
}

#[test]
#[ignore = "run by e2e/run"]
fn ctrl_c_ends_a_timer_and_a_call_and_each_case_cleans_up() {
    let server = Server::start(|request| match request.line.as_str() {
        "GET /stall" => Reply::Stall,
        line => reply(200, json!({"ok": line != "GET /never"})),
    });
    let until = json!({"field": "ok", "expected": true, "within": "3h"});
    let plan = json!({
        "matrix": {"name": ["never", "stall", "unstarted"]},
        "plan": [step("send", "make"), {"skill": "look", "inputs": {"name": "$matrix.name"}, "until": until}],
    });
    let (temporal, sandbox) = (Temporal::start(), project(&server, "").plan(with_cleanup(plan, "make")));
    let _worker = temporal.worker(&sandbox, &[]);
    let run = temporal.spawn(&sandbox, &["run", "plan.json", "--jobs=2", "--json"]);
    server.wait_for("GET /stall");
    server.wait_for_times("GET /never", 7);
    send_ctrl_c(&run);
    let ended = Ended::of(run).exits(130);
    assert_eq!(Vec::from_iter(ended.events("case_finished").iter().map(|case| &case["outcome"])), ["interrupted"; 2]);
    assert_eq!(ended.events("case_skipped").len(), 1);
    assert_eq!(server.lines().iter().filter(|line| *line == "POST /undo").count(), 2);
    assert!(temporal.history(&run_id(&ended.stderr), 1).to_string().contains("TIMER_FIRED"));
}

#[test]
#[ignore = "run by e2e/run"]
fn a_run_whose_workers_are_gone_says_so_and_can_be_taken_up_later() {
    let server =
        Server::start(|request| if request.repeats == 0 { Reply::Stall } else { reply(200, json!({"ok": true})) });
    let sandbox = project(&server, "[temporal]\nwait = \"12s\"")
        .plan(json!({"plan": [step("look", "job")], "asserts": [is_ok("job")]}));
    let temporal = Temporal::start();
    let worker = temporal.worker(&sandbox, &[]);
    let run = temporal.spawn(&sandbox, &["run", "plan.json"]);
    server.wait_for("GET /job");
    drop(worker);
    let ended = Ended::of(run).exits(4).says("Waiting for up to 12s: no worker is polling");
    let _worker = temporal.worker(&sandbox, &[]);
    temporal.run(&sandbox, &["plan.json", "--attach", &run_id(&ended.stderr)]).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_failed_case_is_retried_and_one_that_is_terminated_is_not() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /stall" => Reply::Stall,
        _ => reply(200, json!({"ok": request.repeats > 0})),
    });
    let plan = |name: &str| json!({"plan": [step("send", name)], "asserts": [is_ok(name)]}).to_string();
    let sandbox = project(&server, "").file("flaky.json", plan("flaky")).file("stall.json", plan("stall"));
    let config = format!("disposable = true\n{}", sandbox.read("skillflow.toml"));
    let (temporal, sandbox) = (Temporal::start(), sandbox.file("skillflow.toml", config));
    let _worker = temporal.worker(&sandbox, &[]);
    let ended = temporal.run(&sandbox, &["flaky.json", "--retries=2", "--json"]).exits(0);
    assert_eq!(ended.events("run_finished")[0]["flaky"], 1);

    let mut run =
        temporal.spawn(&sandbox, &["run", "stall.json", "--retries=2", "--html=report.html", "--junit=junit.xml"]);
    let id = format!("--workflow-id=skillflow-{}-1-1", run_id(&wait_for_line(&mut run, "--attach")));
    server.wait_for("POST /stall");
    crate::output(temporal.cli().args(["workflow", "terminate", &id]));
    Ended::of(run).exits(4).says("may not have cleaned up");
    assert!(sandbox.read("junit.xml").contains("<error "));
    assert_eq!(server.lines(), ["POST /flaky", "POST /flaky", "POST /stall"]);
}
