//! Suites against servers that misbehave, signals and full disks.

use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, Sandbox, send_signal};
use crate::{agreeable, probe, probes};

fn unruly() -> Server {
    Server::start(|request| match request.line.rsplit('/').next().unwrap() {
        "stall" => Reply::Stall,
        "reset" => Reply::HangUp,
        "endless" => Reply::Endless,
        _ => reply(200, json!({"state": "ok"})),
    })
}

#[test]
fn a_server_that_misbehaves_costs_that_step_only() {
    let step = json!({"skill": "look", "inputs": {"name": "$matrix.way"}});
    let plan = probe("look", "", json!({"matrix": {"way": ["reset", "endless", "fine"]}, "plan": [step]}));
    let stalled =
        probe("look", "", json!({"plan": [{"skill": "look", "inputs": {"name": "stall"}, "timeout": "300ms"}]}));
    let ended = probes(&unruly(), "").file("a.json", stalled).file("b.json", plan).run(&["run", ".", "-j2"]).exits(1);
    ended
        .says("timed out after 300ms")
        .says("the connection was lost")
        .says("larger than the limit of 32 MiB")
        .says("1 of 4 cases passed");
}

#[cfg(unix)]
#[test]
fn after_a_signal_every_case_cleans_up_and_the_reports_are_whole() {
    // `timeout` sends its signal twice, and a closed terminal sends several.
    for (signal, times) in [("INT", 1), ("TERM", 2), ("HUP", 3)] {
        let server = unruly();
        let steps = json!([{"skill": "send", "inputs": {"name": "make"}, "id": "make"}, {"skill": "look", "inputs": {"name": "stall"}, "timeout": "5m"}]);
        let finally = json!([{"skill": "send", "inputs": {"name": "drop${matrix.n}"}, "after": ["make"]}]);
        let sandbox = probes(&server, "")
            .file("a.json", probe("look", "", json!({"matrix": {"n": [1, 2, 3]}, "plan": steps, "finally": finally})));
        let child = sandbox.spawn(&["run", ".", "-j2", "--junit=r.xml", "--html=r.html", "--events=r.jsonl"]);
        server.wait_for_times("GET /v1/stall", 2);
        send_signal(&child, signal, times);
        Ended::of(child).exits(130).says("1 not run");
        assert_eq!(server.lines().iter().filter(|line| line.contains("drop")).count(), 2);
        assert!(sandbox.read("r.xml").contains(r#"tests="3" failures="0" errors="2" skipped="1""#));
        assert!(sandbox.read("r.html").ends_with("</script>\n"));
        sandbox.run(&["report", "r.jsonl"]).exits(130);
    }
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_no_stale_one_is_left() {
    let server = agreeable();
    let old = format!("{}/>", skillflow_report::Junit::START);
    let sandbox = probes(&server, "").file("plans/a.json", probe("look", "a", json!({}))).file("old.xml", old);
    for flag in ["--junit=plans", "--html=old.xml/r.html", "--events=new/"] {
        sandbox.run(&["run", "plans", flag]).exits(2).says("cannot write");
    }
    sandbox.run(&["run", "plans", "--junit=r", "--html=./r"]).exits(2).says("a file of its own");
    assert_eq!(server.lines().len(), 0);
    if cfg!(target_os = "linux") {
        sandbox.run(&["run", "plans", "--junit=/dev/full", "--html=r.html"]).exits(2).says("cannot write /dev/full");
        assert!(sandbox.read("r.html").ends_with("</script>\n"));
    }
    let sandbox = sandbox.file("plans/b.json", "{");
    sandbox.run(&["run", "plans", "--junit=old.xml"]).exits(3);
    assert!(sandbox.read("old.xml").contains(r#"tests="2" failures="0" errors="1""#));
}

#[cfg(unix)]
#[test]
fn thousands_of_rows_keep_their_own_cookies_within_few_file_descriptors() {
    let server = Server::start(|request| {
        let cookie = ("set-cookie", format!("row={}; Path=/", request.line.rsplit('/').next().unwrap()));
        let is_own = request.headers.get("cookie").map(|sent| format!("{sent}; Path=/"))
            == request.line.starts_with("GET").then(|| cookie.1.clone());
        Reply::Raw(if is_own { 200 } else { 400 }, vec![cookie], json!({"state": "ok"}).to_string())
    });
    let steps = ["send", "look"].map(|skill| json!({"skill": skill, "inputs": {"name": "$matrix.row.n"}}));
    let rows: String = (0..2_100).map(|row| format!("\n{row}")).collect();
    let plan = probe("look", "", json!({"matrix": {"row": {"file": "rows.csv"}}, "plan": steps}));
    let project = probes(&server, "").file("a.json", plan).file("rows.csv", format!("n{rows}"));
    let script = r#"cd "$1" && ulimit -n 256 && exec "$0" run a.json --jobs 1000"#;
    let arguments = ["-c", script, env!("CARGO_BIN_EXE_skillflow"), project.path().to_str().unwrap()];
    Sandbox::new("/bin/sh").run(&arguments).exits(0).says("2100 of 2100 cases passed");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_a_full_disk_loses_is_an_error() {
    let sandbox = probes(&agreeable(), "").file("a.json", probe("look", "a", json!({})));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_skillflow"));
    command.args(["run", "a.json", "--json"]).current_dir(sandbox.path()).stderr(std::process::Stdio::piped());
    let child = command.stdout(std::fs::File::create("/dev/full").unwrap()).spawn().unwrap();
    Ended::of(child).exits(2).says("cannot write to standard output");
}

#[test]
fn runs_at_once_lose_none_of_each_others_failures() {
    let server = Server::start(|_| reply(200, json!({"state": "bad"})));
    let names = Vec::from_iter((0..12).map(|number| format!("plans/{number}.json")));
    let sandbox =
        names.iter().fold(probes(&server, ""), |sandbox, name| sandbox.file(name, probe("look", "a", json!({}))));
    let children = Vec::from_iter(names.iter().map(|name| sandbox.spawn(&["run", name])));
    children.into_iter().for_each(|child| drop(Ended::of(child).exits(1)));
    assert_eq!(crate::listed(&sandbox, &["plans", "--rerun-failed"]).len(), names.len());
}
