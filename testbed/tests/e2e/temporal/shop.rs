//! The demo shop's suite on three workers.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;

use super::{KEY, Temporal};
use crate::skillflow;
use crate::support::server::{Reply, Server};
use crate::support::shop::{Shop, forward};
use crate::support::{Ended, Sandbox};

fn with_the_suite() -> Sandbox {
    let plans = Path::new(env!("CARGO_MANIFEST_DIR")).join("../plans");
    let files = walkdir::WalkDir::new(&plans).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.fold(skillflow().env("SKILLFLOW_PAYLOAD_KEY", KEY), |sandbox, file| {
        let name = Path::new("plans").join(file.path().strip_prefix(&plans).unwrap());
        sandbox.file(&name.to_string_lossy(), std::fs::read(file.path()).unwrap())
    })
}

/// Each case, step and assert with how it ended.
fn verdicts(ended: &Ended) -> Vec<String> {
    let keys = ["event", "number", "case", "file", "step", "subject", "outcome", "message", "cause", "line", "wrote"];
    let events = ["case_finished", "step_finished", "assert"].into_iter().flat_map(|kind| ended.events(kind));
    let mut all: Vec<_> = events.map(|event| json!(keys.map(|key| &event[key])).to_string()).collect();
    all.sort();
    all
}

#[test]
#[ignore = "run by e2e/run"]
fn the_suite_gives_the_same_verdicts_and_exit_code_as_locally() {
    let wrong = |plan: &str| with_the_suite().read(plan).replace(r#""SUCCESS""#, r#""PENDING""#);
    let pending = with_the_suite().read("plans/refund.json").replacen('{', r#"{"review": "pending","#, 1);
    let sandbox =
        with_the_suite().file("plans/wrong.json", wrong("plans/phone-wechat.json")).file("plans/pending.json", pending);
    let (temporal, shop) = (Temporal::start(), Shop::start(&sandbox));
    let demo = format!("--demo={}", shop.url);
    let _workers = [(); 3].map(|()| temporal.worker(&sandbox, &[&demo]));

    let local = sandbox.run(&["run", "plans", "--json", "--jobs=8", "--demo"]).exits(1);
    let remote = temporal.run(&sandbox, &["plans", "--json", "--jobs=8", &demo, "--junit=junit.xml"]).exits(1);
    assert_eq!(verdicts(&remote), verdicts(&local));
    assert_eq!(remote.events("run_finished")[0]["passed"], 66);
    assert_eq!(sandbox.read("junit.xml").matches("<testcase ").count(), 68);
    temporal.run(&sandbox, &["plans", "--rerun-failed", &demo]).exits(1).says("0 of 2 cases passed");
}

#[test]
#[ignore = "run by e2e/run"]
fn no_payment_is_sent_twice_while_workers_and_the_server_are_killed() {
    const CASES: usize = 210;
    let order = json!({"token": "$login.token", "order_id": "$order.id"});
    let sandbox = skillflow().env("SKILLFLOW_PAYLOAD_KEY", KEY).plan(json!({
        "matrix": {"row": Vec::from_iter(0..CASES)},
        "vars": {"row": "$matrix.row"},
        "plan": [
            {"skill": "login_email", "outputs_as": "login"},
            {"skill": "create_order", "inputs": {"token": "$login.token", "product_type": "virtual"}, "outputs_as": "order"},
            {"skill": "pay_wechat", "inputs": order},
        ],
        "asserts": [{"step": "pay_wechat", "field": "status", "expected": "SUCCESS"}],
    }));
    let (mut temporal, shop) = (Temporal::start(), Shop::start(&sandbox));
    let url = shop.url.clone();
    let (was_paid, (hold, held)) = (AtomicBool::new(false), mpsc::channel());
    // The first payment is taken and never answered. The others are slow, so that a later kill may find some under way.
    let log = Server::start(move |request| {
        let (status, body) = forward(&url, request);
        if request.line.ends_with("/pay") {
            if !was_paid.swap(true, Ordering::SeqCst) {
                hold.send(request.line.clone()).unwrap();
                return Reply::Stall;
            }
            std::thread::sleep(Duration::from_millis(400));
        }
        Reply::Raw(status, Vec::new(), body.to_string())
    });
    let demo = format!("--demo={}", log.url);
    // While it is the only worker, it is certain to be the one that waits for that answer.
    let first = temporal.worker(&sandbox, &[&demo]);
    let run = temporal.spawn(&sandbox, &["run", "plan.json", "--json", "--jobs=40", &demo]);
    let run = std::thread::spawn(|| Ended::of(run));
    let held = held.recv_timeout(Duration::from_secs(60)).expect("no payment came");
    drop(first);
    let mut workers = [(); 3].map(|()| temporal.worker(&sandbox, &[&demo]));
    for (victim, orders) in [70, 100].into_iter().enumerate() {
        log.wait_for_times("POST /orders", orders);
        workers[victim].0.kill().unwrap();
        workers[victim] = temporal.worker(&sandbox, &[&demo]);
    }
    log.wait_for_times("POST /orders", 140);
    temporal.restart();
    let ended = run.join().unwrap().exits(4);

    let cases = ended.events("case_finished");
    let mut numbers: Vec<_> = cases.iter().map(|case| case["number"].as_u64().unwrap() as usize).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..CASES));
    let count = |outcome: &str| cases.iter().filter(|case| case["outcome"] == outcome).count();
    let (passed, unknown) = (count("passed"), count("unknown"));
    assert!(passed + unknown == CASES && passed > CASES / 3, "{passed} passed and {unknown} are unknown");

    let mut payments = BTreeMap::<_, usize>::new();
    log.lines()
        .into_iter()
        .filter(|line| line.ends_with("/pay"))
        .for_each(|line| *payments.entry(line).or_default() += 1);
    println!("{passed} passed, {unknown} unknown, {} payments", payments.len());
    assert!(payments.values().all(|times| *times == 1), "{payments:?}");
    assert!(log.lines().iter().filter(|line| *line == "POST /orders").count() <= CASES);
    assert!(payments.len() > passed, "no kill met a payment under way");
    let mut outcomes = BTreeMap::new();
    for step in ended.events("step_finished").into_iter().filter(|step| step["skill"] == "pay_wechat") {
        let line = format!("POST /orders/{}/pay", skillflow_validator::plain(&step["inputs"]["order_id"]));
        assert!(step["outcome"] != "passed" || payments.contains_key(&line), "{line} passed and was never sent");
        outcomes.insert(line, &cases.iter().find(|case| case["number"] == step["number"]).unwrap()["outcome"]);
    }
    assert_eq!(outcomes[&held], "unknown");
    assert_eq!(payments.keys().filter(|line| outcomes[*line] == "passed").count(), passed);
}
