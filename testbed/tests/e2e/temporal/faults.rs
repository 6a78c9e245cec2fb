//! A worker dies in the middle of a case.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skillflow_validator::Template;

use super::{Temporal, is_ok, project, run_id, step};
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, Sandbox, send_signal};
use crate::{Document, Running};

/// Stalls on the first request to `/stall`.
fn stalling() -> Server {
    Server::start(|request| match request.line.as_str() {
        line if line.ends_with("/stall") && request.repeats == 0 => Reply::Stall,
        "POST /login" => {
            let cookies = ["sid=cookie-marker-77; Path=/", "old=gone-by-then"].map(|text| ("set-cookie", text.into()));
            Reply::Raw(200, cookies.into(), json!({"token": "token-marker-4711"}).to_string())
        }
        "POST /forget" => Reply::Raw(200, vec![("set-cookie", "old=; Max-Age=0".into())], "{}".into()),
        _ => reply(200, json!({"ok": true, "heard": request.body})),
    })
}

/// The first worker is killed when `line` comes, and only the second is left.
fn with_a_kill(temporal: &Temporal, [submitter, first, second]: [&Sandbox; 3], server: &Server, line: &str) -> Ended {
    let first = temporal.worker(first, &[]);
    let run = temporal.spawn(submitter, &["run", "plan.json", "--json"]);
    server.wait_for(line);
    drop(first);
    let _second = temporal.worker(second, &[]);
    Ended::of(run)
}

#[test]
#[ignore = "run by e2e/run"]
fn a_lost_write_is_not_repeated_and_the_case_cleans_up() {
    let (temporal, server) = (Temporal::start(), stalling());
    let mut undo = step("send", "undo");
    undo["after"] = json!(["stall"]);
    let sandbox = project(&server, "")
        .plan(json!({"plan": [step("send", "stall")], "asserts": [is_ok("stall")], "finally": [undo]}));
    let ended = with_a_kill(&temporal, [&sandbox; 3], &server, "POST /stall");
    let ended = ended
        .exits(4)
        .says("outcome unknown: `stall` may have taken effect")
        .says("Temporal stopped hearing from its worker");
    assert_eq!(server.lines(), ["POST /stall", "POST /undo"]);
    let history = temporal.history(&run_id(&ended.stderr), 1).to_string();
    assert!(history.contains("TIMEOUT_TYPE_HEARTBEAT") && history.contains(r#""heartbeatTimeout":"10s""#), "{history}");
}

#[test]
#[ignore = "run by e2e/run"]
fn an_idempotent_write_is_repeated_on_another_worker() {
    let (temporal, server) = (Temporal::start(), stalling());
    let sandbox = project(&server, "").plan(json!({"plan": [step("store", "stall")], "asserts": [is_ok("stall")]}));
    with_a_kill(&temporal, [&sandbox; 3], &server, "PUT /stall").exits(0);
    assert_eq!(server.lines(), ["PUT /stall"; 2]);
}

#[test]
#[ignore = "run by e2e/run"]
fn cookies_and_identities_follow_a_case_and_no_secret_is_stored() {
    let (temporal, server) = (Temporal::start(), stalling());
    let config = "identities.ann.bearer = \"${ANN}\"\nidentities.bob = {}\n[secrets]\npin = \"${PIN}\"";
    let by = |identity: &str, mut step: Value| {
        (step["as"], step["outputs_as"]) = (identity.into(), step["id"].clone());
        step
    };
    let mut last = by("ann", step("send", "last"));
    last["inputs"]["body"] = json!(["$login.token", "$vars.pin"]);
    let first = ["login", "forget"].map(|name| by("ann", step("send", name)));
    let steps = json!([first[0], first[1], by("ann", step("look", "stall")), by("bob", step("send", "other")), last]);
    let submitter = project(&server, config).plan(json!({"plan": steps, "asserts": [is_ok("last")]}));
    let [first, second] = ["first", "second"]
        .map(|own| project(&server, config).env("ANN", &format!("bearer-marker-{own}")).env("PIN", "pin-marker-1234"));

    let ended =
        with_a_kill(&temporal, [&submitter, &first, &second], &server, "GET /stall").exits(0).never_says("marker");
    let requests = server.received();
    let callers =
        requests.iter().map(|one| ["authorization", "cookie"].map(|name| one.headers.get(name).map(String::as_str)));
    let [at_first, at_second] = ["Bearer bearer-marker-first", "Bearer bearer-marker-second"].map(Some);
    let cookie = Some("sid=cookie-marker-77");
    assert_eq!(
        callers.skip(2).collect::<Vec<_>>(),
        [[at_first, cookie], [at_second, cookie], [None; 2], [at_second, cookie]]
    );
    assert_eq!(requests[5].body, r#"["token-marker-4711","pin-marker-1234"]"#);

    let history = temporal.history(&run_id(&ended.stderr), 1);
    let payloads = Template::parse("$all..payloads[*]").unwrap().resolve(&Document(&history)).unwrap();
    let decoded =
        |text: &Value| String::from_utf8_lossy(&BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()).into_owned();
    assert!(payloads.as_array().unwrap().len() >= 12 && !history.to_string().contains("-marker-"));
    for payload in payloads.as_array().unwrap() {
        assert_eq!(decoded(&payload["metadata"]["encoding"]), "binary/encrypted");
        assert!(!decoded(&payload["data"]).contains("-marker-"));
    }
    for file in std::fs::read_dir(&temporal.server.folder).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains("-marker-"));
    }
}

/// What the second poll sees came about at some time while no worker was there.
#[test]
#[ignore = "run by e2e/run"]
fn a_poll_that_is_late_for_its_limit_passes_nothing() {
    let (temporal, server) = (Temporal::start(), stalling());
    let mut poll = step("look", "stall");
    poll["until"] = json!({"field": "ok", "expected": true, "within": "5s"});
    let sandbox = project(&server, "").plan(json!({"plan": [poll]}));
    with_a_kill(&temporal, [&sandbox; 3], &server, "GET /stall")
        .exits(4)
        .says("nothing shows that `until` was met within 5s");
}

#[test]
#[ignore = "run by e2e/run"]
fn a_short_limit_is_as_strict_as_locally() {
    let since = std::sync::OnceLock::new();
    let server = Server::start(move |_| {
        reply(200, json!({"ok": since.get_or_init(Instant::now).elapsed() > Duration::from_secs(4)}))
    });
    let mut poll = step("look", "job");
    poll["until"] = json!({"field": "ok", "expected": true, "within": "300ms"});
    let (temporal, sandbox) = (Temporal::start(), project(&server, "").plan(json!({"plan": [poll]})));
    let _worker = temporal.worker(&sandbox, &[]);
    let ended = temporal.run(&sandbox, &["plan.json"]).exits(1).says("`until` was not met within 300ms");
    assert!(!temporal.history(&run_id(&ended.stderr), 1).to_string().contains("TIMER_STARTED"));
}

#[test]
#[ignore = "run by e2e/run"]
fn a_worker_that_is_asked_to_stop_finishes_its_write() {
    let server = Server::start(|_| {
        std::thread::sleep(Duration::from_secs(2));
        reply(200, json!({"ok": true}))
    });
    let sandbox = project(&server, "").plan(json!({"plan": [step("send", "slow")], "asserts": [is_ok("slow")]}));
    let temporal = Temporal::start();
    let mut first = temporal.worker(&sandbox, &[]);
    let run = temporal.spawn(&sandbox, &["run", "plan.json"]);
    server.wait_for("POST /slow");
    send_signal(&first.0, "TERM", 1);
    assert_eq!(first.0.wait().unwrap().code(), Some(0));
    let _second = temporal.worker(&sandbox, &[]);
    Ended::of(run).exits(0);
    assert_eq!(server.lines(), ["POST /slow"]);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_worker_that_was_frozen_does_not_send_a_write_that_its_case_gave_up_on() {
    let (temporal, server) = (Temporal::start(), stalling());
    let mut stall = step("look", "stall");
    stall["timeout"] = "5m".into();
    let sandbox = project(&server, "[temporal]\nwait = \"2m\"")
        .plan(json!({"plan": [step("send", "pay")], "asserts": [is_ok("pay")]}))
        .file("busy.json", json!({"plan": [stall], "asserts": [is_ok("stall")]}).to_string());
    let _busy = (temporal.worker(&sandbox, &["--jobs=1"]), Running(temporal.spawn(&sandbox, &["run", "busy.json"])));
    server.wait_for("GET /stall");
    let frozen = temporal.worker(&sandbox, &[]);
    // Its first step shows that it is polling.
    temporal.run(&sandbox, &["plan.json"]).exits(0);
    send_signal(&frozen.0, "STOP", 1);
    temporal.run(&sandbox, &["plan.json"]).exits(4).says("outcome unknown");
    send_signal(&frozen.0, "CONT", 1);
    temporal.run(&sandbox, &["plan.json"]).exits(0);
    assert_eq!(server.lines(), ["GET /stall", "POST /pay", "POST /pay"]);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_worker_that_takes_over_without_a_credential_says_so_and_cleans_up() {
    let (temporal, server) = (Temporal::start(), stalling());
    let [mut as_ann, mut undo] = ["pay", "undo"].map(|name| step("send", name));
    (as_ann["as"], undo["after"]) = ("ann".into(), json!(["make"]));
    let steps = json!([step("send", "make"), step("look", "stall"), as_ann]);
    let config = "identities.ann.bearer = \"${ANN}\"";
    let without = project(&server, config).plan(json!({"plan": steps, "asserts": [is_ok("pay")], "finally": [undo]}));
    let with = project(&server, config).env("ANN", "the-token-of-ann");
    with_a_kill(&temporal, [&without, &with, &without], &server, "GET /stall")
        .exits(2)
        .says("environment variable ANN");
    assert_eq!(server.lines(), ["POST /make", "GET /stall", "GET /stall", "POST /undo"]);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_worker_logs_in_once_and_carries_headers_captures_and_wrong_requests() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /login" => reply(200, json!({"ticket": "ticket-marker"})),
        _ if request.body == "{broken" => reply(400, json!({})),
        _ => reply(200, json!({"ok": true, "code": "c7"})),
    });
    let config = r#"identity = "ann"
identities.ann = { login = { skill = "sign_in" }, bearer = "${login.ticket}" }
[skills.sign_in]
method = "POST"
path = "/login""#;
    let (mut first, mut second) = (step("look", "first"), step("send", "second"));
    first["capture"] = json!({"code": {"regex": "c\\d"}});
    (second["as"], second["headers"]) = ("own".into(), json!({"X-Case": "$matrix.case", "X-Random": "$random.int"}));
    (second["raw_body"], second["expect_error"]) = ("{broken".into(), json!({"status": 400}));
    let plan = json!({"matrix": {"case": [1, 2, 3]}, "identities": {"own": {"bearer": "$code"}}, "keep_going": true, "plan": [first, second]});
    let (temporal, sandbox) = (Temporal::start(), project(&server, config).plan(plan));
    let _worker = temporal.worker(&sandbox, &[]);
    temporal.run(&sandbox, &["plan.json", "--jobs", "3", "--verbose"]).exits(0).never_says("ticket-marker");
    let mut sent: Vec<_> =
        server.received().iter().map(|one| format!("{} {:?}", one.line, one.headers.get("authorization"))).collect();
    sent.sort();
    sent.dedup();
    assert_eq!(
        sent,
        [r#"GET /first Some("Bearer ticket-marker")"#, "POST /login None", r#"POST /second Some("Bearer c7")"#]
    );
    assert_eq!(server.lines().len(), 7);
}
