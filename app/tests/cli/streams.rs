//! Streams, on server-sent events. WebSocket and gRPC share this code, and the end-to-end suite runs them on real servers.

use std::sync::Mutex;
use std::sync::mpsc::channel;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};
use crate::{SUITE, project, skillflow};

const SKILLS: &str = r#"
    identity = "kim"
    identities.kim.headers.Authorization = "Bearer hunter2-hunter2"
    identities.guest = {}
    [skills.events]
    path = "/{name}"
    stream = { kind = "sse", count = 2 }
    [skills.plain]
    method = "GET"
    path = "/open"
    [skills.pay]
    method = "POST"
    path = "/pay"
"#;

/// Each stream starts with two events. `/open` stays open and hears of payments, `/short` then ends, and `/flood` goes on.
fn feed() -> Sandbox {
    let listeners = Mutex::new(Vec::new());
    let server = Server::start(move |request| {
        let (sender, events) = channel();
        sender
            .send(
                "id: 1\nevent: hello\ndata: hi\n\ndata: {\"state\": \"NEW\", \"token\": \"s3cret-s3cret\"}\n\n"
                    .to_owned(),
            )
            .unwrap();
        match request.line.as_str() {
            _ if !request.headers.contains_key("authorization") => return reply(401, json!({"message": "log in"})),
            "GET /v1/open" => listeners.lock().unwrap().push(sender),
            "GET /v1/short" => {}
            "GET /v1/flood" => {
                sender.send("data: x\n\n".repeat(20_000)).unwrap();
                listeners.lock().unwrap().push(sender);
            }
            _ => {
                listeners.lock().unwrap().retain(|own| own.send("data: {\"state\": \"PAID\"}\n\n".into()).is_ok());
                return reply(200, json!({}));
            }
        }
        Reply::Events(events)
    });
    project(&server, SKILLS)
}

fn reads(name: &str, options: Value, mut assert: Value) -> Value {
    assert["step"] = "events".into();
    json!({"plan": [{"skill": "events", "inputs": {"name": name, "stream": options}}], "asserts": [assert]})
}

fn says_hi() -> Value {
    json!({"field": "messages[0].data", "expected": "hi"})
}

/// Opens the stream, pays, and then runs the built-in `skill`.
fn after_paying(name: &str, skill: &str, mut inputs: Value) -> Value {
    inputs["stream"] = "$feed.stream".into();
    let open =
        json!({"skill": "events", "inputs": {"name": name, "stream": {"keep_open": true}}, "outputs_as": "feed"});
    let steps = json!([open, {"skill": "pay"}, {"skill": skill, "inputs": inputs}]);
    json!({"plan": steps})
}

#[test]
fn a_skill_collects_events_from_a_stream_that_stays_open() {
    let sandbox = feed();
    let called = sandbox.run(&["call", "events", "name=open", "--json"]).exits(0).never_says("s3cret").json();
    assert_eq!(called["messages"][0], json!({"event": "hello", "id": "1", "data": "hi"}));
    assert_eq!((&called["message"]["event"], &called["message"]["data"]["state"]), (&json!("message"), &json!("NEW")));
    sandbox.run(&["call", "events", "name=open", "--as", "guest"]).exits(1).says("401");
    sandbox
        .replays(reads(
            "open",
            json!({"match": {"event": "hello"}}),
            json!({"field": "messages", "op": "length", "expected": 1}),
        ))
        .exits(0);
}

#[test]
fn a_wait_that_fails_shows_what_arrived() {
    let sandbox = feed();
    let ended = sandbox.replays(reads("open", json!({"count": 3, "within": "1s"}), says_hi())).exits(1);
    ended.says("waited for 3 messages, but time ran out").says("NEW").never_says("s3cret").never_says("hunter2");
    sandbox
        .replays(reads("short", json!({"count": 3}), says_hi()))
        .exits(1)
        .says("the server closed it (2 messages arrived)");
    let plain = json!({"plan": [{"skill": "plain", "timeout": "1s"}], "asserts": [{"step": "plain", "of": "status", "expected": 200}]});
    sandbox.replays(plain).exits(1).says("an event stream that is still open");
}

#[test]
fn a_message_that_comes_between_two_steps_is_not_missed() {
    let sandbox = feed();
    sandbox.replays(after_paying("open", "wait_for_message", json!({"match": {"data": {"state": "PAID"}}}))).exits(0);
    let other = json!({"match": {"data": {"state": "SHIPPED"}}, "within": "1s"});
    sandbox.replays(after_paying("open", "wait_for_message", other)).exits(1).says("PAID");
    let mut sends = after_paying("open", "send_message", json!({"message": "x"}));
    sends["asserts"] = json!([{"step": "pay", "of": "status", "expected": 200}]);
    sandbox.replays(sends).exits(1).says("only carries messages from the server");
}

#[test]
fn no_such_message_needs_a_time_a_stream_that_stayed_open_and_a_pattern_that_could_match() {
    let sandbox = feed();
    let none = |name, data: Value| {
        sandbox.replays(after_paying(name, "expect_no_message", json!({"match": {"data": data}, "for": "1s"})))
    };
    none("open", json!({"state": "SHIPPED"})).exits(0);
    none("open", json!({"state": "PAID"})).exits(1).says("message 3 matches");
    none("open", json!({"status": "PAID"})).exits(1).says("under other names");
    none("short", json!({"state": "SHIPPED"})).exits(1).says("to stay open");
    none("flood", json!({"state": "SHIPPED"})).exits(1).says("limit of 10000 messages");
    sandbox.replays(after_paying("open", "expect_no_message", json!({}))).exits(3).says("`for`");

    let lacks_it = json!({"field": "messages[*].event", "op": "not_contains", "expected": "error"});
    sandbox
        .replays(reads("open", json!({}), lacks_it.clone()))
        .exits(1)
        .says("stopped listening as soon as it had enough");
    sandbox.replays(reads("open", json!({"for": "1s"}), lacks_it)).exits(0);
}

#[test]
fn options_that_make_no_sense_are_refused_before_the_run() {
    let sandbox = feed();
    for (options, words) in [
        (json!({"for": "1s", "count": 1}), "listens for the whole time"),
        (json!({"within": "soon"}), "not a time"),
        (json!({"match": {}}), "matches every message"),
        (json!({"cuont": 1}), "count"),
    ] {
        sandbox.replays(reads("open", options, says_hi())).exits(3).says(words);
    }
    let named = json!({"plan": [{"skill": "pay", "expect_error": {"status": "NOT_FOUND"}}]});
    sandbox.replays(named).exits(3).says("does not use gRPC");
}

#[test]
fn the_demo_plans_order_updates_from_a_sentence_and_measures_their_strength() {
    let sentence =
        "log in by email, buy a VIP product, watch the order, pay with balance, wait for the update, the status is ";
    let sandbox = skillflow().folder("plans", SUITE);
    sandbox.run(&["--demo", "ask", &format!("{sentence}PAID")]).exits(0);
    sandbox.run(&["--demo", "ask", &format!("{sentence}SHIPPED")]).exits(1).says("wait_for_update");
    let measured = sandbox.run(&["--demo", "strength", "plans/order-updates.json", "--json"]).exits(0).json();
    assert!(measured["score"].as_f64().unwrap() > 0.0, "{measured}");
    let with_workers = sandbox.file("skillflow.toml", "[temporal]\nnamespace = 'default'");
    with_workers.run(&["--demo", "check", "plans"]).exits(0).says("stays on one worker");
}
