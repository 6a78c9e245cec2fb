//! Large replies, of which the runner keeps only a part. No verdict and no masking may depend on that.

use serde_json::{Value, json};

use crate::probes;
use crate::support::server::{Reply, Server, reply};

const ROWS: usize = 500;

/// Each page has over 400 KiB. Its last row has a token and, only on the page `c`, the state `lost`.
fn server() -> Server {
    Server::start(|request| {
        let name = request.line.rsplit('/').next().unwrap();
        let mut rows = Vec::from_iter((0..ROWS).map(|id| json!({"id": id, "state": "paid", "note": "x".repeat(900)})));
        rows[ROWS - 1]["token"] = format!("hidden-on-page-{name}").into();
        rows[ROWS - 1]["state"] = if name == "c" { "lost" } else { "paid" }.into();
        match name {
            "a" | "b" | "c" => reply(
                200,
                json!({"echo": format!("it is hidden-on-page-{name}"), "page": name, "data": {"rows": rows}}),
            ),
            "first" => reply(200, json!({"items": rows, "ids": Vec::from_iter(0..ROWS), "has_more": true})),
            "dense" => Reply::Raw(200, Vec::new(), format!("[{}0]", "0,".repeat(5_000_000))),
            _ => reply(200, json!({})),
        }
    })
}

fn each_page() -> Value {
    json!({"skill": "look", "id": "pages", "for_each": ["a", "b", "c"], "inputs": {"name": "$item"}, "outputs_as": "pages"})
}

#[test]
fn an_assert_sees_the_end_of_every_reply_of_a_for_each() {
    let sandbox = probes(&server(), "");
    let checks = |assert: Value| sandbox.replays(json!({"plan": [each_page()], "asserts": [assert]}));
    checks(json!({"step": "pages", "field": "data.rows", "op": "length", "expected": ROWS})).exits(0);
    checks(json!({"step": "pages", "field": "data.rows[*].state", "op": "not_contains", "expected": "lost"}))
        .exits(1)
        .says("item 3: item 500 of the list matches it");
    checks(json!({"step": "pages", "field": "..state", "op": "not_contains", "expected": "lost"}))
        .exits(1)
        .says("item 3");
    checks(json!({"step": "pages", "field": "rows", "op": "absent"})).exits(1).says("there is `data.rows`");
    checks(json!({"expr": "pages.all(page, page.data.rows.all(row, row.state == 'paid'))"})).exits(1).says("is false");
}

#[test]
fn a_list_beside_a_large_one_is_still_seen_to_be_one_page() {
    let step = json!({"skill": "look", "for_each": ["first"], "inputs": {"name": "$item"}});
    let lacks = json!({"step": "look", "field": "ids", "op": "not_contains", "expected": ROWS});
    probes(&server(), "").replays(json!({"plan": [step], "asserts": [lacks]})).exits(1).says("got one page of it");
}

#[test]
fn a_later_step_reads_the_end_of_every_reply_of_a_for_each() {
    let server = server();
    let states = json!({"skill": "send", "for_each": "$pages[*].data.rows[-1].state", "inputs": {"name": "$item"}});
    let status = json!({"step": "send", "of": "status", "expected": 200});
    probes(&server, "").replays(json!({"plan": [each_page(), states], "asserts": [status]})).exits(0);
    assert_eq!(server.lines()[3..], ["POST /v1/paid", "POST /v1/paid", "POST /v1/lost"]);
}

#[test]
fn the_evidence_is_the_masked_start_of_each_reply_with_its_whole_size() {
    let plan = json!({"plan": [each_page()], "asserts": [{"step": "pages", "field": "page", "op": "exists"}]});
    let ended = probes(&server(), "").plan(plan).run(&["run", "plan.json", "--json"]).exits(0).never_says("hidden-on");
    let step = &ended.events("step_finished")[0];
    let size = |shown: &Value| -> usize {
        let (start, size) = shown.as_str().unwrap().rsplit_once("… (").unwrap();
        assert!(start.len() == 64 << 10 && start.contains(r#"{"echo":"it is ***""#), "{start:.100}");
        size.trim_end_matches(" bytes in all)").parse().unwrap()
    };
    let sizes = Vec::from_iter(step["exchanges"].as_array().unwrap().iter().map(|one| size(&one["response"]["body"])));
    assert!(sizes.len() == 3 && sizes.iter().all(|bytes| *bytes > ROWS * 900), "{sizes:?}");
    assert_eq!(size(&step["output"]), sizes.iter().sum::<usize>() + "[,,]".len());
}

#[test]
fn a_reply_with_too_many_values_fails_its_step_and_clean_up_runs() {
    let server = server();
    let plan = json!({
        "plan": [{"skill": "send", "id": "make", "inputs": {"name": "thing"}}, {"skill": "look", "inputs": {"name": "dense"}}],
        "asserts": [{"step": "look", "of": "status", "expected": 200}],
        "finally": [{"skill": "send", "inputs": {"name": "tidy"}, "after": ["make"]}],
    });
    probes(&server, "").replays(plan).exits(1).says("more values than the limit of 5 million");
    assert_eq!(server.lines(), ["POST /v1/thing", "GET /v1/dense", "POST /v1/tidy"]);
}
