use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};
use crate::{SNAPSHOTS, SUITE, agreeable, probe, probes, skillflow};

const HOSTILE: &str =
    "\u{1b}[2J\0]]></script><img src=x>'\"&\u{ffff}\n::error::forged $(touch pwned) `touch pwned` %0A";
const SECRET: &str = "canary-p@ss \"w\"";

/// One case of each ending.
fn mixed(server: &Server) -> Sandbox {
    let plans = [("look", "fine"), ("look", "wrong"), ("look", "shaky"), ("send", "lost")];
    let sandbox = probes(server, "").file("plans/pending.json", probe("look", "fine", json!({"review": "pending"})));
    plans.into_iter().fold(sandbox, |sandbox, (skill, name)| {
        sandbox.file(&format!("plans/{name}.json"), probe(skill, name, json!({})))
    })
}

fn moody() -> Server {
    Server::start(|request| match (request.line.rsplit('/').next().unwrap(), request.repeats) {
        ("lost", _) => Reply::HangUp,
        ("wrong", _) | ("shaky", 0) => reply(200, json!({"state": null})),
        _ => reply(200, json!({"state": "ok"})),
    })
}

fn blocks(html: &str, class: &str) -> Vec<Value> {
    let start = format!("<script type=\"application/json\" class=\"{class}\">");
    html.split(&start).skip(1).map(|rest| rest.split("</script>").next().unwrap().parse().unwrap()).collect()
}

#[test]
fn junit_tells_failures_errors_and_flaky_passes_apart() {
    let sandbox = mixed(&moody());
    sandbox.run(&["run", "plans", "--retries=1", "--junit", "new/junit.xml"]).exits(1).looks_like("mixed", SNAPSHOTS);
    let filters =
        vec![(r#"time="\d+\.\d{3}""#, "time"), (r"\d+ ms|\d+\.\d s", "[time]"), (r"127\.0\.0\.1:\d+", "[address]")];
    insta::with_settings!({filters => filters, snapshot_path => SNAPSHOTS, prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("junit", sandbox.read("new/junit.xml"));
    });
}

#[test]
fn annotations_point_at_the_line_that_failed() {
    let sandbox = mixed(&moody()).env("GITHUB_ACTIONS", "true");
    let line = sandbox.read("plans/wrong.json").lines().position(|line| line.contains("asserts")).unwrap() + 2;
    let ended = sandbox.run(&["run", "./plans", "--retries=1"]).exits(1);
    ended
        .says(&format!("\n::error file=plans/wrong.json,line={line},title="))
        .says("\n::warning file=plans/shaky.json,");
    let (outer, own) = (sandbox.path().parent().unwrap().to_owned(), sandbox.path().file_name().unwrap().to_owned());
    let nested = sandbox.env("GITHUB_WORKSPACE", outer.to_str().unwrap());
    nested.run(&["run", "plans"]).says(&format!("\n::error file={}/plans/wrong.json,", own.display()));
    let sandbox = nested.env("GITHUB_WORKSPACE", "");
    let sandbox = sandbox.file("plans/broken.json", "{\n\"plan\": [,]}");
    sandbox.run(&["run", "plans"]).exits(3).says("\n::error file=plans/broken.json,line=2,title=invalid-json::");
}

#[test]
fn hostile_text_stays_text_and_a_secret_is_in_no_report() {
    let server = Server::start(|request| {
        reply(200, json!({"state": HOSTILE, "echo": request.body, "id": 9007199254740993_u64}))
    });
    let step = json!({"skill": "send", "inputs": {"name": "x", "text": format!("${{vars.key}} {HOSTILE}")}});
    let plan = probe("send", "", json!({"name": format!("{HOSTILE} {SECRET}"), "tags": [SECRET], "plan": [step]}));
    let config = format!("[secrets]\nkey = {}", json!(SECRET));
    let sandbox =
        probes(&server, &config).env("GITHUB_ACTIONS", "true").file("a.json", &plan).file("b,c:d.json", &plan);
    // With a page asked for, every step is masked as it happens; otherwise, once its case has failed.
    for flags in [&["--html=r.html", "--events=r.jsonl"][..], &[]] {
        let screen = sandbox.run(&[&["run", ".", "--junit=r.xml"], flags].concat()).exits(1).text();
        for text in [&screen, &sandbox.read("r.xml"), &sandbox.read("r.html"), &sandbox.read("r.jsonl")] {
            assert!(!text.contains("canary") && !text.contains(['\u{1b}', '\0']) && text.contains("forged"), "{text}");
        }
        let token = screen.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
        let commands: Vec<_> = screen.split(&format!("\n::{token}::\n")).nth(1).unwrap().lines().collect();
        assert!(
            matches!(commands[..], [_, second] if second.starts_with("::error file=b%2Cc%3Ad.json,")),
            "{commands:#?}"
        );
    }
    let (xml, html) = (sandbox.read("r.xml"), sandbox.read("r.html"));
    let xml = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(
        xml.descendants()
            .filter(|node| node.is_element() && node.text().is_some_and(|text| text.contains("]]></script><img")))
            .count(),
        2
    );
    assert!(!html.contains("<img") && !html.contains("src=\"") && html.contains("9007199254740993\""));
    assert_eq!(blocks(&html, "attempts")[0][0]["asserts"][0]["actual"], HOSTILE);
}

#[cfg(unix)]
#[test]
fn the_curl_line_gives_a_shell_the_request_and_nothing_to_run() {
    let server = agreeable();
    let skill = "[skills.note]\nmethod = \"PUT\"\npath = \"/{name}\"\ncontent_type = \"text/plain\"\nbody = \"$inputs.text\"\ninputs = { name = \"string\", text = \"string\" }";
    for text in [HOSTILE.replace('\0', ""), "@file it's $(touch pwned) \\ !".into()] {
        let step = json!({"skill": "note", "inputs": {"name": "a'b", "text": text}});
        let sandbox = probes(&server, skill).file("a.json", probe("note", "", json!({"plan": [step]})));
        sandbox.run(&["run", "a.json", "--html=r.html"]).exits(0);
        let curl =
            blocks(&sandbox.read("r.html"), "attempts")[0][0]["steps"][0]["curls"][0].as_str().unwrap().to_owned();
        let script = format!("curl() {{ printf '%s\\0' \"$@\"; }}; {curl}");
        let words = std::process::Command::new("bash")
            .args(["-c", &script])
            .current_dir(sandbox.path())
            .output()
            .unwrap()
            .stdout;
        let url = format!("{}/v1/a%27b", server.url);
        let expected =
            ["-X", "PUT", "--globoff", "--url", &url, "-H", "content-type: text/plain", "--data-raw", &text, ""];
        assert_eq!(String::from_utf8(words).unwrap().split('\0').collect::<Vec<_>>(), expected);
        assert!(!curl.contains(['\n', '\u{1b}']) && !sandbox.path().join("pwned").exists());
    }
}

#[test]
fn shards_merge_into_the_whole_runs_report_and_a_gap_is_refused() {
    let sandbox = mixed(&moody());
    for shard in 1..=3 {
        sandbox.run(&[
            "run",
            "plans",
            "--retries=1",
            &format!("--shard={shard}/3"),
            &format!("--events={shard}.jsonl"),
        ]);
    }
    let ended = sandbox.run(&["report", "1.jsonl", "2.jsonl", "3.jsonl", "--junit=all.xml", "--html=all.html"]);
    ended.exits(1).says("2 of 5 cases passed, 1 flaky").says("actual    null");
    assert!(sandbox.read("all.xml").contains(r#"tests="5" failures="1" errors="2""#));
    assert_eq!(blocks(&sandbox.read("all.html"), "summary").len(), 5);

    sandbox.run(&["report", "1.jsonl", "3.jsonl", "--junit=all.xml"]).exits(2).says("shard 2/3 is missing");
    assert!(!sandbox.path().join("all.xml").exists());
    sandbox.run(&["report", "1.jsonl", "1.jsonl", "2.jsonl", "3.jsonl"]).exits(2).says("twice");
    sandbox.run(&["run", "plans", "--name=fine", "--shard=2/3", "--events=other.jsonl"]).exits(0);
    sandbox.run(&["report", "1.jsonl", "other.jsonl", "3.jsonl"]).exits(2).says("other plans");
    let cut = sandbox.read("1.jsonl").trim_end().rsplit_once('\n').unwrap().0.to_owned();
    sandbox.file("1.jsonl", cut).run(&["report", "1.jsonl", "2.jsonl", "3.jsonl"]).exits(2).says("one whole run");
}

#[test]
fn coverage_lists_what_no_plan_touches() {
    let sandbox = skillflow();
    sandbox.run(&["--demo", "coverage", &format!("{SUITE}/totals.json")]).exits(0).looks_like("coverage", SNAPSHOTS);
    let whole = sandbox.run(&["--demo", "coverage", SUITE, "--json"]).exits(0).json();
    // The suite needs no browser.
    let on_pages = ["web_action", "web_open", "web_read"].map(|skill| json!({"skill": skill}));
    assert_eq!(whole["skills"]["untouched"], json!(on_pages));
    let sandbox = mixed(&agreeable()).file("plans/lost.json", probe("send", "a", json!({"review": "pending"})));
    let untouched = json!([{"skill": "enrol", "route": "POST /people"}, {"skill": "send", "route": "POST /{name}"}]);
    assert_eq!(sandbox.run(&["coverage", "--json"]).exits(0).json()["operations"]["untouched"], untouched);
}

#[test]
fn only_the_parts_of_one_run_are_merged() {
    let sandbox = probes(&crate::agreeable(), "[env.other]").file("a.json", probe("look", "a", json!({})));
    let merged = |sandbox: &Sandbox, more: &[&str]| {
        sandbox.run(&[&["run", "a.json", "--shard=2/2", "--events=2.jsonl"], more].concat());
        sandbox.run(&["report", "1.jsonl", "2.jsonl", "--events=all.jsonl"])
    };
    sandbox.run(&["run", "a.json", "--shard=1/2", "--events=1.jsonl"]).exits(0);
    merged(&sandbox, &["--env=other"]).exits(2).says("another --env");
    let on_windows = sandbox.read("a.json").replace('\n', "\r\n");
    let sandbox = sandbox.file("a.json", on_windows);
    merged(&sandbox, &[]).exits(0);
    sandbox.run(&["report", "1.jsonl", "2.jsonl", "all.jsonl"]).exits(2).says("the same run");
    merged(&sandbox.file("a.json", probe("look", "b", json!({}))), &[]).exits(2).says("other plans");
}

#[test]
fn an_earlier_report_goes_and_any_other_file_stays() {
    let page = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\">";
    let sandbox = probes(&crate::agreeable(), "").file("a.json", probe("look", "a", json!({}))).file("notes", page);
    let run = ["run", "a.json", "--junit=xml", "--html=html", "--events=events"];
    sandbox.run(&run).exits(0);
    sandbox.run(&[&run[..], &["--env=none"]].concat()).exits(2);
    assert_eq!(["xml", "html", "events"].map(|name| sandbox.path().join(name).exists()), [false; 3]);
    sandbox.run(&["run", "a.json", "--shard=1/2", "--events=1"]).exits(0);
    sandbox.run(&["run", "a.json", "--shard=2/2", "--events=2"]).exits(0);
    for command in [&["run", "a.json"][..], &["report", "1", "2"]] {
        sandbox.run(&[command, &["--html=notes"]].concat()).exits(2).says("would overwrite");
    }
    sandbox.run(&["report", "--events", "1", "2"]).exits(2).says("shard 1/2 is missing");
    assert!(sandbox.read("notes") == page && !sandbox.read("1").is_empty());
}
