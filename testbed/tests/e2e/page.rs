//! The HTML report in Chromium.

use std::process::Command;

use serde_json::json;

use crate::support::server::{Server, reply};
use crate::{output, skillflow};

#[test]
#[ignore = "run by e2e/run"]
fn the_page_opens_on_the_failure_with_its_evidence_as_text() {
    let hostile = "</script><img src=x onerror=\"document.title='owned'\">";
    let server = Server::start(move |request| {
        reply(200, json!({"id": 9007199254740993_u64, "state": if request.line == "GET /7" { hostile } else { "ok" }}))
    });
    let config = format!(
        "services.api.base_url = \"{}\"\n[skills.look]\nmethod = \"GET\"\npath = \"/{{n}}\"\ninputs.n = \"integer\"",
        server.url
    );
    let plan = json!({
        "matrix": {"n": (0..300).collect::<Vec<_>>()},
        "plan": [{"skill": "look", "inputs": {"n": "$matrix.n"}, "until": {"field": "state", "expected": "ok", "within": "100ms"}}],
    });
    let sandbox = skillflow().file("skillflow.toml", config).plan(plan);
    sandbox.run(&["run", "plan.json", "--jobs=4", "--html=report.html"]).exits(1);

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
    ]);
    // It refuses to start as root with its sandbox.
    chromium.args((output(Command::new("id").arg("-u")) == "0").then_some("--no-sandbox"));
    chromium.args(["--user-data-dir=profile", "--virtual-time-budget=5000", "--dump-dom", "report.html"]);
    let page = output(chromium.current_dir(sandbox.path()));
    let shown = page.split("<style>").next().unwrap();
    for part in [
        "<title>skillflow: 299 of 300 passed",
        "Show more of 300",
        "plan.json [n=7]</h2>",
        "<svg",
        "<mark class=\"bad\">\"&lt;/script&gt;&lt;img",
        "\"id\": 9007199254740993,",
        "curl -X 'GET'",
    ] {
        assert!(shown.contains(part), "no {part} in {shown}");
    }
    assert!(!shown.contains("<img"));
}
