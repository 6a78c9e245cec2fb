use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};

use serde_json::{Value, json};

use crate::support::server::{Reply, Server, reply};
use crate::{agreeable, listed, probe, probes};

fn each(skill: &str, cases: usize, locks: Value) -> String {
    probe(skill, "n${matrix.n}", json!({"matrix": {"n": (0..cases).collect::<Vec<_>>()}, "locks": locks}))
}

#[test]
fn filters_narrow_the_run_and_one_that_meets_nothing_is_an_error() {
    let server = agreeable();
    let sandbox = probes(&server, "")
        .file("a.json", probe("look", "a", json!({"name": "Alpha", "tags": ["smoke"]})))
        .file("b.json", probe("send", "b", json!({"name": "Beta", "tags": ["smoke", "slow"]})))
        .file("c.json", probe("send", "c", json!({"name": "Gamma", "tags": ["nightly"]})));
    assert_eq!(listed(&sandbox, &[".", "--tag", "slow,nightly"]), ["Beta", "Gamma"]);
    assert_eq!(listed(&sandbox, &[".", "--tag", "smoke", "--uses", "api.send"]), ["Beta"]);
    assert_eq!(listed(&sandbox, &[".", "--name", "ALP", "--name", "mm"]), ["Alpha", "Gamma"]);
    sandbox.run(&["run", ".", "--tag", "smoke,slwo"]).exits(2).says("no plan has the tag `slwo`");
    sandbox.run(&["run", ".", "--tag", "nightly", "--uses", "look"]).exits(2).says("no case meets");
    sandbox.run(&["run", ".", "--uses", "lok"]).exits(2).says("`look`");
    sandbox.run(&["run", ".", "--shard", "3/2"]).exits(2).says("K/N");
    sandbox.run(&["run", ".", "--tag", "nightly"]).exits(0);
    assert_eq!(server.lines(), ["POST /v1/c"]);
}

#[test]
fn each_case_is_in_one_shard_and_stays_there_and_locks_are_not_split() {
    let sandbox = probes(&agreeable(), "").file("plans/m.json", each("look", 60, json!([])));
    let shards = |sandbox: &_, path| ["1/3", "2/3", "3/3"].map(|shard| listed(sandbox, &[path, "--shard", shard]));
    let (before, mut all) = (shards(&sandbox, "plans"), listed(&sandbox, &["plans"]));
    let mut together = before.concat();
    together.sort();
    all.sort();
    assert!(together == all && before.iter().all(|shard| shard.len() > 10), "{before:#?}");

    let sandbox = [("a", json!(["x"])), ("b", json!(["y", "z"])), ("c", json!(["z", "x"])), ("d", json!(["y"]))]
        .into_iter()
        .fold(sandbox, |sandbox, (name, locks)| sandbox.file(&format!("plans/{name}.json"), each("look", 3, locks)));
    let mut locked = Vec::new();
    for (after, before) in shards(&sandbox, "./plans/").into_iter().zip(before) {
        let (kept, others): (Vec<_>, Vec<_>) =
            after.iter().map(|name| name.replace("./", "")).partition(|name| name.contains("m.json"));
        assert_eq!(kept, before);
        locked.push(others.len());
    }
    assert!(locked.contains(&12), "{locked:?}");
}

#[test]
fn jobs_run_at_once_up_to_their_number_and_a_lock_is_held_by_one() {
    // The server answers the unlocked cases only in threes.
    let meeting = Barrier::new(3);
    let server = Server::start(move |request| {
        request.line.starts_with("GET").then(|| meeting.wait());
        reply(200, json!({"state": "ok"}))
    });
    let sandbox = probes(&server, "")
        .file("a.json", each("send", 6, json!(["stock"])))
        .file("b.json", each("look", 12, json!([])));
    let ended = sandbox.run(&["run", ".", "--jobs", "4", "--json"]).exits(0);
    let (mut running, mut most, mut most_locked) = (Vec::new(), 0, 0);
    for event in ended.stdout.lines().map(|line| line.parse::<Value>().unwrap()) {
        match event["event"].as_str().unwrap() {
            "case_started" => running.push(event["case"].as_str().unwrap().to_owned()),
            "case_finished" => running.retain(|case| event["case"] != *case),
            _ => {}
        }
        most = most.max(running.len());
        most_locked = most_locked.max(running.iter().filter(|case| case.contains("a.json")).count());
    }
    assert_eq!((most, most_locked), (4, 1));
}

#[test]
fn what_failed_or_never_ran_is_run_again_until_it_passes() {
    let mended = Arc::new(AtomicBool::new(false));
    let server = Server::start({
        let mended = Arc::clone(&mended);
        move |request| {
            reply(
                200,
                json!({"state": if request.line == "GET /v1/n1" && !mended.load(Ordering::SeqCst) { "bad" } else { "ok" }}),
            )
        }
    });
    let sandbox = probes(&server, "[env.other]").file("a.json", each("look", 4, json!([])));
    sandbox.run(&["run", ".", "--rerun-failed"]).exits(2).says("no failure of these cases");
    sandbox.run(&["run", ".", "--fail-fast"]).exits(1).says("1 of 4 cases passed, 2 not run");
    sandbox.run(&["run", ".", "--rerun-failed", "--env", "other"]).exits(2);
    sandbox.run(&["run", "a.json", "--rerun-failed"]).exits(1).says("2 of 3 cases passed");
    mended.store(true, Ordering::SeqCst);
    sandbox.run(&["run", ".", "--rerun-failed"]).exits(0);
    sandbox.run(&["run", ".", "--rerun-failed"]).exits(2);
    assert_eq!(server.lines().join(" ").replace("GET /v1/n", ""), "0 1 1 2 3 1");

    // These rows go by their position, which a new row shifts.
    let rows = |names: &[&str]| {
        let rows: Vec<_> = names.iter().map(|name| json!({"note": "", "name": name})).collect();
        probe("look", "$matrix.row.name", json!({"matrix": {"row": rows}}))
    };
    mended.store(false, Ordering::SeqCst);
    let sandbox = sandbox.file("a.json", rows(&["n0", "n1"]));
    sandbox.run(&["run", "."]).exits(1).says("✗ ./a.json [row=#2]");
    sandbox.file("a.json", rows(&["n2", "n0", "n1"])).run(&["run", ".", "--rerun-failed"]).exits(1);
}

#[test]
fn a_case_is_retried_only_where_nothing_can_happen_twice() {
    for (skill, name, flags, code, requests, words) in [
        ("look", "shaky", "", 1, 1, "FAILED"),
        ("look", "shaky", "--retries=3", 0, 2, "FLAKY"),
        ("look", "broken", "--retries=2", 1, 3, "on attempt 3"),
        ("send", "shaky", "--retries=3", 1, 1, "not `disposable`"),
        ("send", "shaky", "--retries=3 --env=scratch", 0, 2, "FLAKY"),
        ("send", "lost", "--retries=3 --env=scratch", 4, 1, "not retried: a write's outcome is unknown"),
    ] {
        let server = Server::start(|request| match request.line.rsplit('/').next() {
            Some("lost") => Reply::HangUp,
            name => {
                reply(200, json!({"state": if name == Some("shaky") && request.repeats > 0 { "ok" } else { "bad" }}))
            }
        });
        let sandbox = probes(&server, "[env.scratch]\ndisposable = true").file("a.json", probe(skill, name, json!({})));
        sandbox
            .run(&["run", "."].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>())
            .exits(code)
            .says(words);
        assert_eq!(server.lines().len(), requests, "{skill} {name} {flags}");
    }
}

#[test]
fn a_rate_limit_spaces_all_cases_and_its_wait_is_no_timeout() {
    let mut plan: Value = each("send", 13, json!([])).parse().unwrap();
    plan["plan"][0]["timeout"] = "2s".into();
    let ended =
        probes(&agreeable(), "requests_per_second = 4").plan(plan).run(&["run", ".", "-j13", "--json"]).exits(0);
    // A lower bound, which a slow machine cannot break.
    assert!(ended.events("run_finished")[0]["duration_ms"].as_f64().unwrap() >= 3_000.0);
    probes(&agreeable(), "requests_per_second = 0").run(&["skills"]).exits(2).says("requests_per_second");
}

#[test]
fn a_replay_asks_no_model_and_changes_no_plan() {
    let (server, model) = (agreeable(), agreeable());
    let config = format!("[model]\nprovider = \"compatible\"\nname = \"m\"\nbase_url = \"{}\"", model.url);
    let plan = probe("look", "a", json!({"intent": "look at a", "review": "pending"}));
    let sandbox = probes(&server, &config).file("a.json", &plan).file("b.json", probe("look", "b", json!({})));
    sandbox.run(&["run", ".", "--retries=2", "--fail-fast"]).exits(5).says("1 of 2 cases passed");
    sandbox.run(&["run", "--junit", "a.json", "b.json"]).exits(2).says("would overwrite");
    assert_eq!((sandbox.read("a.json"), server.lines().len(), model.lines().len()), (plan, 1, 0));
}

#[test]
fn a_stray_key_cannot_take_a_test_out_of_the_suite() {
    let sandbox = probes(&agreeable(), "").file("a.json", probe("look", "a", json!({})));
    let sandbox = sandbox.file("b.json", probe("look", "b", json!({"inputs": {"name": "b"}})));
    sandbox.run(&["run", "."]).exits(2).says("b.json would never run");
    let user = json!({"plan": [{"use": "../b.json"}]}).to_string();
    let sandbox = sandbox.file("plans/user.json", user);
    sandbox.run(&["run", "a.json", "b.json"]).exits(0).says("none of these plans uses");
    let namesake = json!({"inputs": {}, "plan": [{"skill": "look", "inputs": {"name": "c"}}]}).to_string();
    let user = json!({"plan": [{"use": "b.json"}]}).to_string();
    let sandbox = sandbox.file("plans/b.json", namesake).file("plans/user.json", user);
    sandbox.run(&["run", "a.json", "b.json"]).exits(2).says("b.json would never run");
    std::fs::remove_dir_all(sandbox.path().join("plans")).unwrap();
    let unused = json!({"inputs": {}, "plan": [{"skill": "look", "inputs": {"name": "b"}}]});
    sandbox.file("b.json", unused.to_string()).run(&["run", "."]).exits(0).says("none of these plans uses");
}
