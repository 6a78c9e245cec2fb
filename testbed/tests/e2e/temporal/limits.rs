//! Large bodies and long cases. The server's limits on a history are lowered, so that a short test passes them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Temporal, is_ok, project, run_id, step};
use crate::support::server::{Reply, Server, reply};

/// Text that compresses to no less than `bytes`.
fn noise(bytes: usize) -> String {
    BASE64_STANDARD.encode(Vec::from_iter((0..bytes / 32).flat_map(|block| Sha256::digest(block.to_be_bytes()))))
}

#[test]
#[ignore = "run by e2e/run"]
fn bodies_over_a_payload_arrive_whole_and_polls_of_them_fill_no_history() {
    let blob = noise(2_200_000);
    let end = blob[blob.len() - 64..].to_owned();
    let server = Server::start(move |request| {
        Reply::Raw(200, Vec::new(), format!(r#"{{"blob": "{blob}", "ok": {}}}"#, request.repeats >= 3))
    });
    let temporal = Temporal::with_limits(&["limit.historySize.error=7500000"]);
    let mut poll = step("look", "big");
    (poll["until"], poll["outputs_as"]) = (json!({"field": "ok", "expected": true, "within": "5m"}), "big".into());
    let whole = json!({"step": "big", "field": "blob", "op": "contains", "expected": end});
    let pass_on = json!({"skill": "send", "inputs": {"name": "back", "body": "$big.blob"}});
    let sandbox = project(&server, "")
        .plan(json!({"plan": [poll], "asserts": [whole]}))
        .file("back.json", json!({"plan": [poll, pass_on], "asserts": [is_ok("send")]}).to_string());
    let _worker = temporal.worker(&sandbox, &[]);
    temporal.run(&sandbox, &["plan.json"]).exits(0);
    assert_eq!(server.lines(), ["GET /big"; 4]);
    temporal.run(&sandbox, &["back.json"]).exits(2).says("over the limit of 1.5 MB; run this plan without --temporal");
    assert_eq!(server.lines(), ["GET /big"; 5]);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_long_case_goes_on_in_new_histories_with_all_that_it_knew() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /login" => {
            Reply::Raw(200, vec![("set-cookie", "sid=1".into())], r#"{"token": "token-marker-4711"}"#.into())
        }
        "GET /job" => reply(200, json!({"ok": request.repeats >= 7})),
        _ => reply(200, json!({"ok": request.headers["cookie"] == "sid=1", "heard": "token-marker-4711"})),
    });
    let temporal =
        Temporal::with_limits(&["limit.historyCount.suggestContinueAsNew=30", "limit.historyCount.error=90"]);
    let items = Vec::from_iter((0..30).map(|item| if item == 20 { json!(null) } else { json!(item) }));
    let sandbox = project(&server, "").plan(json!({
        "plan": [
            step("send", "login"),
            {"skill": "send", "id": "each", "for_each": items, "inputs": {"name": "item", "body": ["$item"]}},
            {"skill": "look", "inputs": {"name": "job"}, "after": ["login"], "until": {"field": "ok", "expected": true, "within": "5m"}},
        ],
        "asserts": [is_ok("each")],
        "finally": [{"skill": "send", "inputs": {"name": "undo"}, "after": ["each"]}],
    }));
    let _workers = [(); 2].map(|()| temporal.worker(&sandbox, &[]));
    let ended = temporal.run(&sandbox, &["plan.json", "--json"]).exits(0).never_says("marker");
    let sent = server.received().into_iter().filter(|request| request.line == "POST /item").map(|request| request.body);
    assert_eq!(Vec::from_iter(sent), Vec::from_iter(items.iter().map(|item| format!("[{item}]"))));
    let mut calls =
        Vec::from_iter(ended.events("step_finished").iter().map(|step| step["exchanges"].as_array().unwrap().len()));
    calls.sort();
    assert_eq!(calls, [1, 1, 8, 30]);
    assert!(temporal.history(&run_id(&ended.stderr), 1).to_string().contains("continuedExecutionRunId"));
}
