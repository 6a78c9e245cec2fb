//! What a worker, the submitter and the server must agree on.

use std::process::{Command, Stdio};

use serde_json::json;

use super::{KEY, Temporal, is_ok, project, step};
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, Sandbox};
use crate::tls::make_certificates;
use crate::{Running, skillflow};

fn service() -> Server {
    Server::start(|_| reply(200, json!({"ok": true})))
}

fn with_a_plan(sandbox: Sandbox) -> Sandbox {
    sandbox.plan(json!({"plan": [step("send", "pay")], "asserts": [is_ok("pay")]}))
}

#[test]
#[ignore = "run by e2e/run"]
fn a_worker_that_differs_refuses_and_says_how() {
    let (temporal, server) = (Temporal::start(), service());
    let config = "identity = \"ann\"\nidentities.ann.bearer = \"${ANN}\"\n[vars]\nplan = \"gold\"\n[env.staging]";
    let submitter = with_a_plan(project(&server, config));
    let stock = skillflow().env("SKILLFLOW_PAYLOAD_KEY", KEY).file("skillflow.toml", submitter.read("skillflow.toml"));
    let workers: [(Sandbox, &[&str], &str); 6] = [
        (stock, &[], "it lacks the skill `"),
        (project(&service(), config), &[], &format!(", not {}/", server.url)),
        (project(&server, &config.replace("gold", "silver")), &[], "it differs in `vars.plan`"),
        (project(&server, config), &["--env=staging"], "its --env is `staging`, not none"),
        (project(&server, config), &[], "needs the environment variable ANN"),
        (project(&server, config).env("SKILLFLOW_PAYLOAD_KEY", &"f".repeat(64)), &[], "another SKILLFLOW_PAYLOAD_KEY"),
    ];
    for (at, (sandbox, arguments, how)) in workers.iter().enumerate() {
        let queue = format!("--task-queue=queue-{at}");
        let _worker = temporal.worker(sandbox, &[*arguments, &[&queue]].concat());
        temporal.run(&submitter, &["plan.json", &queue]).exits(2).says("refuses").says(how);
    }
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
#[ignore = "run by e2e/run"]
fn a_case_under_way_outlasts_a_worker_that_differs() {
    let server = Server::start(|request| {
        if request.line == "GET /stall" && request.repeats == 0 {
            Reply::Stall
        } else {
            reply(200, json!({"ok": true}))
        }
    });
    let mut undo = step("send", "undo");
    undo["after"] = json!(["make"]);
    let plan =
        json!({"plan": [step("send", "make"), step("look", "stall")], "asserts": [is_ok("stall")], "finally": [undo]});
    let (temporal, sandbox, stranger) = (Temporal::start(), project(&server, "").plan(plan), service());
    let first = temporal.worker(&sandbox, &[]);
    let mut run = temporal.spawn(&sandbox, &["run", "plan.json"]);
    server.wait_for("GET /stall");
    drop(first);
    let other = project(&stranger, "");
    let mut differing = temporal.worker(&other, &[]);
    super::wait_for_line(&mut run, "refuses: its `services.api.base_url` is");
    (0..2).for_each(|_| drop(super::wait_for_line(&mut differing.0, "Refused work")));
    crate::support::send_signal(&differing.0, "TERM", 1);
    differing.0.wait().unwrap();
    let _second = temporal.worker(&sandbox, &[]);
    Ended::of(run).exits(0);
    assert_eq!(server.lines(), ["POST /make", "GET /stall", "GET /stall", "POST /undo"]);
    assert_eq!(stranger.lines(), [""; 0]);
}

#[test]
#[ignore = "run by e2e/run"]
fn what_is_missing_is_named_and_nothing_is_left_in_the_queue() {
    let (temporal, server) = (Temporal::start(), service());
    let sandbox = with_a_plan(project(&server, "[temporal]\nwait = \"2s\"\ntask_queue = \"nightly\""));
    temporal.run(&sandbox, &["plan.json"]).exits(4).says("no worker is polling the task queue `nightly`");
    temporal.run(&sandbox, &["plan.json", "--namespace=none"]).exits(2).says("Namespace none is not found");
    Ended::of(temporal.spawn(&sandbox, &["worker", "--namespace=none"])).exits(2).never_says("is polling");
    sandbox.run(&["run", "plan.json", "--temporal", &Server::stopped_url()]).exits(4).says("cannot reach Temporal");
    sandbox.run(&["run", "plan.json", "--temporal=ann:hunter2@host"]).exits(2).says("HOST:PORT").never_says("hunter2");
    temporal.run(&sandbox, &["plan.json", "--demo"]).exits(2).says("--demo=URL");

    let _worker = temporal.worker(&sandbox, &[]);
    temporal.run(&sandbox, &["plan.json"]).exits(0);
    assert_eq!(server.lines(), ["POST /pay"]);
    let sandbox = sandbox.env("SKILLFLOW_PAYLOAD_KEY", "too-short-a-key");
    temporal.run(&sandbox, &["plan.json"]).exits(2).says("is not 64 hex digits").never_says("too-short");
}

/// The development server has neither TLS nor keys, so nginx stands before it and asks for both.
#[test]
#[ignore = "run by e2e/run"]
fn tls_a_client_certificate_an_api_key_and_a_namespace_are_used() {
    let (temporal, server, proxy) = (Temporal::start(), service(), skillflow());
    crate::output(temporal.cli().args(["operator", "namespace", "create", "--namespace=team"]));
    make_certificates(&proxy);
    let (address, folder) = (Server::stopped_url().replace("http://", ""), proxy.path().display().to_string());
    let paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let proxy = proxy.file(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} server {{
            listen {address} ssl http2; ssl_certificate server.pem; ssl_certificate_key server.key;
            ssl_client_certificate ca.pem; ssl_verify_client on; client_max_body_size 0;
            location / {{ if ($http_authorization != 'Bearer the-api-key') {{ add_header grpc-status 16; return 204; }} grpc_pass {}; }} }} }}",
            temporal.address
        ),
    );
    let mut nginx = Command::new(crate::prepared("E2E_NGINX"));
    nginx.args(["-e", "stderr", "-p", &folder, "-c", &format!("{folder}/nginx.conf")]).current_dir(proxy.path());
    let _nginx = Running(nginx.stderr(Stdio::null()).spawn().unwrap());

    let [ca, client] = [
        format!("ca_cert = '{folder}/ca.pem'"),
        format!("client_cert = '{folder}/client.pem'\nclient_key = '{folder}/client.key'"),
    ];
    let with = |keys: &str, api_key: &str| {
        let config = format!("[temporal]\nnamespace = 'team'\napi_key = '${{API_KEY}}'\n{keys}");
        with_a_plan(project(&server, &config)).env("API_KEY", api_key)
    };
    let [run, work] =
        [&["run", "plan.json"][..], &["worker"]].map(|command| [command, &["--temporal", &address]].concat());
    let sandbox = with(&format!("{ca}\n{client}"), "the-api-key");
    let mut worker = Running(sandbox.spawn(&work));
    super::wait_for_line(&mut worker.0, "in the namespace `team`");
    sandbox.run(&run).exits(0).never_says("the-api-key");
    with(&format!("{ca}\n{client}"), "another-key").run(&run).exits(2).says("`api_key`").never_says("another-key");
    with(&client, "the-api-key").run(&run).exits(4).says("TLS under [temporal]");
    with(&ca, "the-api-key").run(&run).exits(4).says("TLS under [temporal]");
    assert_eq!(server.lines(), ["POST /pay"]);
}
