//! Classes and lists of statuses in `expect_error` and `retry`.

use serde_json::{Value, json};

use crate::probes;
use crate::support::server::{Reply, Server, reply};

/// Answers with the status that the path ends in. A redirect leads to a 200.
fn obedient() -> Server {
    Server::start(|request| {
        let status = request.line.rsplit('/').next().unwrap().parse().unwrap();
        Reply::Raw(status, vec![("location", "/v1/200".into())], "{}".into())
    })
}

fn expects(answer: &str, status: Value) -> Value {
    json!({"plan": [{"skill": "look", "inputs": {"name": answer}, "expect_error": {"status": status}}]})
}

#[test]
fn a_class_or_a_list_is_met_by_its_statuses_only() {
    let sandbox = probes(&obedient(), "");
    for (answer, status, code) in [
        ("403", json!("4xx"), 0),
        ("500", json!("4xx"), 1),
        ("200", json!("4xx"), 1),
        ("410", json!([404, 410]), 0),
        ("403", json!([404, 410]), 1),
        ("503", json!([404, "5XX"]), 0),
    ] {
        sandbox.replays(expects(answer, status)).exits(code);
    }
    for status in [json!("2xx"), json!("40x"), json!("404"), json!([]), json!([404, 200]), json!([[404]])] {
        sandbox.replays(expects("404", status)).exits(3).says("`status` cannot be this");
    }
}

#[test]
fn an_expected_redirect_is_not_followed() {
    let server = obedient();
    let sandbox = probes(&server, "");
    let mut plan = expects("302", json!("3xx"));
    plan["asserts"] = json!([{"step": "look", "of": "headers", "field": "location", "expected": "/v1/200"}]);
    sandbox.replays(plan).exits(0);
    sandbox.replays(expects("302", json!(301))).exits(1).says("refused with status 302");
    assert_eq!(server.lines(), ["GET /v1/302"; 2]);
    sandbox.replays(expects("302", json!("4xx"))).exits(1).says("was accepted");
}

#[test]
fn another_origins_refusal_meets_no_class() {
    let elsewhere = obedient();
    let to = format!("{}/401", elsewhere.url);
    let server = Server::start(move |_| Reply::Raw(302, vec![("location", to.clone())], String::new()));
    probes(&server, "").replays(expects("a", json!("4xx"))).exits(1);
    assert_eq!(elsewhere.lines(), ["GET /401"]);
}

#[test]
fn a_refusal_to_retry_on_is_not_taken_for_the_expected_class() {
    let server = Server::start(|request| reply([503, 429, 200][request.repeats], json!({})));
    let mut plan = expects("a", json!("4xx"));
    plan["plan"][0]["retry"] = json!({"on": {"status": [429, "5xx"]}});
    probes(&server, "").replays(plan).exits(1).says("was accepted");
    assert_eq!(server.lines().len(), 3);
}

#[test]
fn the_matrix_and_cells_give_classes_and_lists() {
    let mut plan = expects("$matrix.row.answer", json!("$matrix.row.status"));
    plan["matrix"] = json!({"row": {"file": "rows.csv"}});
    let rows = "answer,status\n403,4xx\n410,\"[404, 410]\"\n404,404\n";
    let sandbox = probes(&obedient(), "").file("rows.csv", rows);
    sandbox.replays(plan.clone()).exits(0).says("3 of 3 cases passed");
    let sandbox = sandbox.file("rows.csv", "answer,status\n403,\"[404, 410]\"\n");
    sandbox.replays(plan).exits(1);

    let mut plan = expects("404", json!(["$matrix.status", 410]));
    plan["plan"][0]["retry"] = json!({"on": {"status": "$matrix.busy"}});
    plan["matrix"] = json!({"status": ["4xx", 404], "busy": [[429, "5xx"]]});
    sandbox.replays(plan).exits(0).says("2 of 2 cases passed");
}
