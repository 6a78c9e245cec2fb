use std::time::{Duration, Instant};

use serde_json::json;

use super::{click, html, open, plan, shows, site};
use crate::support::server::{Received, Reply};
use crate::support::{Ended, Sandbox, send_signal};

/// The live processes that have the sandbox's folder in their arguments or their environment.
fn browsers(sandbox: &Sandbox) -> usize {
    let folder = format!("{}/tmp/skillflow-browser", sandbox.path().display());
    let names_it = |file| std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&folder));
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes.filter(|process| ["cmdline", "environ"].iter().any(|name| names_it(process.path().join(name)))).count()
}

#[test]
#[ignore = "run by e2e/run"]
fn no_browser_outlives_a_run_however_it_ends() {
    let answer = |request: &Received| {
        if request.line == "GET /wait" {
            Reply::Stall
        } else {
            html("<button onclick=\"fetch('/tidy', {method: 'POST'})\">Tidy</button>")
        }
    };
    let (server, sandbox) = site(answer, "[skills.wait]\nmethod = \"GET\"\npath = \"/wait\"");
    let left = || (browsers(&sandbox), std::fs::read_dir(sandbox.path().join("tmp")).unwrap().count() - 1);
    sandbox.replays(plan(&[open("/"), shows("Tidy")])).exits(0);
    assert_eq!(left(), (0, 0));

    let mut waits = plan(&[open("/"), shows("Tidy"), json!({"skill": "wait", "after": ["read1"]})]);
    waits["finally"] = json!([click("Tidy")]);
    waits["finally"][0]["after"] = json!(["read1"]);
    std::fs::write(sandbox.path().join("plan.json"), waits.to_string()).unwrap();
    let start = |times| {
        let child = sandbox.spawn(&["run", "plan.json"]);
        server.wait_for_times("GET /wait", times);
        assert!(browsers(&sandbox) > 1);
        child
    };
    let child = start(1);
    send_signal(&child, "INT", 1);
    Ended::of(child).exits(130);
    assert!(server.lines().contains(&"POST /tidy".to_owned()), "clean-up still has its browser");
    assert_eq!(left(), (0, 0));

    let mut child = start(2);
    child.kill().and_then(|()| child.wait()).unwrap();
    let killed = Instant::now();
    while left() != (0, 0) {
        assert!(killed.elapsed() < Duration::from_secs(60), "{:?} are left", left());
        std::thread::sleep(Duration::from_millis(50));
    }
}
