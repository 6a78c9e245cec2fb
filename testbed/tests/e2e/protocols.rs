//! gRPC, WebSocket and GraphQL, against etcd and against servers built on each protocol's reference library for Python.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::Server;
use crate::{Running, prepared, skillflow, tls};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../e2e/protocols");
const IDENTITIES: &str =
    "identity = 'kim'\nidentities.kim.headers.Authorization = 'Bearer hunter2-hunter2'\nidentities.guest = {}";

fn next_line(server: &mut Running) -> String {
    BufReader::with_capacity(1, server.0.stdout.as_mut().unwrap())
        .lines()
        .next()
        .expect("the server has ended")
        .unwrap()
}

/// Starts one of the Python servers, and gives a project whose service it is. `rest` goes on from the service's table.
fn project_on(protocol: &str, scheme: &str, rest: &str) -> (Running, Sandbox) {
    let sandbox = skillflow().folder("protos", FILES);
    tls::make_certificates(&sandbox);
    let mut python = Command::new(prepared("E2E_PYTHON"));
    python
        .args(["-B", "protos/servers.py", protocol])
        .current_dir(sandbox.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = Running(python.spawn().unwrap());
    let config =
        format!("[services.api]\nbase_url = '{scheme}://127.0.0.1:{}'\n{IDENTITIES}\n{rest}", next_line(&mut server));
    (server, sandbox.file("skillflow.toml", config))
}

fn refused(mut step: Value, expected: Value) -> Value {
    step["expect_error"] = expected;
    json!({"plan": [step]})
}

#[test]
#[ignore = "run by e2e/run"]
fn grpc_calls_of_every_kind_work_over_tls_from_a_proto_file_and_by_reflection() {
    for source in ["proto = ['protos/store.proto']", ""] {
        let (_server, sandbox) = project_on("grpc", "https", &format!("grpc = true\nca_cert = 'ca.pem'\n{source}"));
        let book = json!({"page_title": "Emma", "addedAt": "2027-01-01T00:00:00Z", "author": {"full_name": "Jane"}});
        let plan = json!({
            "plan": [
                {"skill": "create_book", "inputs": book, "outputs_as": "made"},
                {"skill": "get_book", "inputs": {"id": "$made.id"}},
                {"id": "by_number", "skill": "get_book", "inputs": {"id": 9007199254740993_u64}},
                {"skill": "list_books"},
                {"skill": "count_books", "inputs": {"messages": [{}, {"id": 1}]}},
            ],
            "asserts": [
                {"step": "made", "field": "id", "expected": "9007199254740993"},
                {"step": "made", "of": "headers", "field": "x-shelf", "expected": "7"},
                {"step": "by_number", "field": "author.fullName", "expected": "Jane"},
                {"step": "list_books", "field": "messages[*].pageTitle", "expected": ["Emma"]},
                {"step": "count_books", "field": "total", "expected": 2},
            ],
        });
        sandbox.replays(plan).exits(0).never_says("warning");
        sandbox.run(&["doctor"]).exits(0).says("answers gRPC");
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_grpc_refusal_is_met_only_by_its_own_status_and_a_write_is_sent_once() {
    let (_server, sandbox) =
        project_on("grpc", "https", "grpc = true\nca_cert = 'ca.pem'\nproto = ['protos/store.proto']");
    let (create, list) = (json!({"skill": "create_book"}), json!({"skill": "list_books", "inputs": {"id": 1}}));
    sandbox.replays(refused(create.clone(), json!({"status": "FAILED_PRECONDITION", "message": "缺少"}))).exits(0);
    sandbox
        .replays(refused(create.clone(), json!({"status": "INVALID_ARGUMENT"})))
        .exits(1)
        .says("FAILED_PRECONDITION")
        .never_says("hunter2");
    sandbox.replays(refused(create, json!({"status": "NOT_FUOND"}))).exits(3).says("`NOT_FOUND`");
    sandbox
        .replays(refused(json!({"skill": "create_book", "as": "guest"}), json!({"status": "UNAUTHENTICATED"})))
        .exits(0);
    sandbox.replays(refused(list.clone(), json!({"status": "ABORTED"}))).exits(0);
    sandbox.run(&["call", "create_book", "pageTitle=Emma"]).exits(0);
    sandbox.replays(refused(list, json!({"status": "ABORTED"}))).exits(1).says("ABORTED (1 message arrived)");
    let open = json!({"skill": "list_books", "inputs": {"id": 1, "stream": {"count": 1, "keep_open": true}}, "outputs_as": "list"});
    let end = json!({"skill": "wait_for_message", "inputs": {"stream": "$list.stream"}, "expect_error": {"status": "ABORTED"}});
    sandbox.replays(json!({"plan": [open, end]})).exits(0);
    let misspelt = json!({"skill": "expect_no_message", "inputs": {"stream": "$list.stream", "match": {"titel": "x"}, "for": "1s"}});
    sandbox.replays(json!({"plan": [open, misspelt]})).exits(1).says("no message of this stream could match");
    sandbox.run(&["call", "create_book", "addedAt=yesterday"]).exits(1).says("`addedAt` does not fit");

    let stall = json!({"skill": "stall", "timeout": "1s"});
    let plan = json!({"plan": [stall], "asserts": [{"step": "stall", "field": "total", "expected": 0}]});
    sandbox.replays(plan).exits(4).says("outcome unknown");
    assert_eq!(sandbox.run(&["call", "count_stalls", "--json"]).exits(0).json(), json!({"total": 1}));
    sandbox.replays(refused(stall, json!({"status": "DEADLINE_EXCEEDED"}))).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_watch_on_etcd_hears_of_a_put() {
    let [url, peers] = [(); 2].map(|()| Server::stopped_url());
    let config = format!("[services.etcd]\nbase_url = '{url}'\ngrpc = true\nproto = ['protos/etcd.proto']");
    let sandbox = skillflow().folder("protos", FILES).file("skillflow.toml", config);
    let mut etcd = Command::new(format!("{}/etcd", prepared("E2E_ETCD_FOLDER")));
    etcd.args(["--listen-client-urls", &url, "--advertise-client-urls", &url, "--listen-peer-urls", &peers]);
    let _etcd = Running(etcd.current_dir(sandbox.path()).stderr(Stdio::null()).spawn().unwrap());
    assert!((0..60).any(|_| sandbox.run(&["doctor"]).code == 0), "etcd did not start");

    let (key, other) = ("a2V5", "b3RoZXI=");
    let start =
        json!({"messages": [{"start": {"key": key}}], "stream": {"match": {"created": true}, "keep_open": true}});
    let plan = json!({
        "plan": [
            {"skill": "watch", "inputs": start, "outputs_as": "watch"},
            {"id": "elsewhere", "skill": "put", "inputs": {"key": other, "value": "MQ=="}},
            {"id": "quiet", "skill": "expect_no_message", "inputs": {"stream": "$watch.stream", "for": "500ms"}},
            {"id": "watched", "skill": "put", "inputs": {"key": key, "value": "Mg=="}},
            {"id": "news", "skill": "wait_for_message", "inputs": {"stream": "$watch.stream"}},
            {"skill": "send_message", "inputs": {"stream": "$watch.stream", "message": {"start": {"key": other}}}},
            {"id": "second", "skill": "wait_for_message", "inputs": {"stream": "$watch.stream"}},
        ],
        "asserts": [
            {"step": "news", "field": "message.changes[0].stored", "expected": {"key": key, "version": "1", "value": "Mg=="}},
            {"step": "second", "field": "message.created", "expected": true},
        ],
    });
    sandbox.replays(plan).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_websocket_sends_collects_and_closes_with_its_case() {
    let skills = r#"
        [skills.join]
        path = "/rooms"
        inputs = { room = "string", nick = "string" }
        stream = { kind = "websocket", send = [{ join = "$inputs.nick" }], match = { join = "$inputs.nick" }, keep_open = true }
    "#;
    let (_server, sandbox) = project_on("websocket", "ws", skills);
    let says = |message: &str, assert: Value| {
        let steps = json!([
            {"skill": "join", "inputs": {"room": "a b", "nick": "金"}, "outputs_as": "joined"},
            {"skill": "send_message", "inputs": {"stream": "$joined.stream", "message": message}},
            {"id": "heard", "skill": "wait_for_message", "inputs": {"stream": "$joined.stream", "count": 2}},
        ]);
        sandbox.replays(json!({"plan": steps, "asserts": [assert]}))
    };
    says("hi", json!({"step": "heard", "field": "messages", "expected": [{"path": "/rooms?room=a%20b"}, "hi"]}))
        .exits(0);
    let twice = json!({
        "matrix": {"nick": ["ann", "bob"]},
        "plan": [
            {"skill": "join", "inputs": {"room": "a", "nick": "$matrix.nick"}, "outputs_as": "joined"},
            {"skill": "send_message", "inputs": {"stream": "$joined.stream", "message": "who"}},
            {"skill": "wait_for_message", "inputs": {"stream": "$joined.stream", "match": "1 open", "within": "10s"}},
        ],
    });
    sandbox.replays(twice).exits(0);
    let bytes = json!({"step": "heard", "field": "message.base64", "expected": "AP8="});
    says("bytes", bytes.clone()).exits(0);
    says("crash", bytes).exits(1).says("code 1011 it crashed");
    let as_guest = json!({"skill": "join", "as": "guest", "inputs": {"room": "a", "nick": "b"}});
    sandbox.replays(refused(as_guest, json!({"status": 401}))).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn graphql_skills_come_by_introspection_and_are_checked_without_the_server() {
    let (server, sandbox) = project_on("graphql", "http", "graphql = true");
    let plan = json!({
        "plan": [
            {"skill": "create_book", "inputs": {"input": {"title": "Emma"}}, "outputs_as": "made"},
            {"skill": "book", "inputs": {"id": "$made.createBook.book.id"}},
            {"skill": "books"},
            {"skill": "search"},
            {"id": "missing", "skill": "book", "inputs": {"id": "none"}, "expect_error": {"status": 200, "message": "none"}},
        ],
        "asserts": [
            {"step": "books", "field": "books.edges[0].node.state", "expected": "DRAFT"},
            {"step": "search", "field": "search[0].title", "expected": "Emma"},
        ],
    });
    let sandbox = sandbox.plan(plan);
    sandbox.run(&["run", "plan.json"]).exits(0).never_says("warning");
    drop(server);
    sandbox.run(&["check", "plan.json"]).exits(0).never_says("warning");
    sandbox.run(&["run", "plan.json"]).exits(4).says("the stored schema is used");
}
