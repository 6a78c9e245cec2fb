//! Requests that come twice, streams that break, processes that die, and many testers at once.

use std::thread;

use serde_json::{Value, json};

use super::{Chat, HttpReply, answer, path, run_path, stalling_plan, stalling_server};
use crate::model::questions::{THRICE, paying_thrice};
use crate::model::{project, with};
use crate::support::model::{calls, writing};
use crate::support::send_ctrl_c;
use crate::support::server::{Reply, Server};
use crate::{agreeable, probe, probes, skillflow};

fn at_once<T: Send>(times: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..times).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn the_model_plans_once_whatever_is_repeated_undone_or_killed() {
    let model = writing(&[paying_thrice()]);
    let sandbox = with(&model);
    let config = sandbox.read("skillflow.toml") + "\ncache = false";
    let sandbox = sandbox.file("skillflow.toml", config);
    let chat = Chat::demo(&sandbox);
    let beginning = json!({"id": "sent-twice", "sentence": THRICE});
    let asking = chat.at_rest(&at_once(6, |_| chat.post("conversations", beginning.clone()).ok())[0]);
    let ready = chat.act(&asking, "answers", answer("allow.single-payment", "yes"));
    drop(chat);

    let chat = Chat::demo(&sandbox);
    assert_eq!(chat.post("conversations", beginning).ok(), ready);
    chat.post("conversations", json!({"id": "sent-twice", "sentence": crate::HEADLINE})).refused(409, "exists");
    let again =
        chat.act(&chat.act(&ready, "back", json!({"keep": 1})), "answers", answer("allow.single-payment", "yes"));
    assert_eq!((&again["plan"], &again["plan"]["allow"]), (&ready["plan"], &json!(["single-payment"])));
    assert_eq!((calls(&model), chat.get("conversations").as_array().unwrap().len()), (vec!["write", "compare"], 1));
    let with_a_secret = json!({"id": "typed-twice", "sentence": "log in by email with password hunter2-hunter2"});
    at_once(2, |_| chat.post("conversations", with_a_secret.clone()).ok());
    chat.post("conversations", with_a_secret.to_string().replace("hunter2", "another").parse().unwrap())
        .refused(409, "exists");
}

#[test]
fn a_reading_that_is_cancelled_or_cut_says_so() {
    let model = Server::start(|_| Reply::Stall);
    let sandbox = project(&model.url, "compatible");
    let chat = Chat::demo(&sandbox);
    let reading = chat.post("conversations", json!({"sentence": "log in by email"})).ok();
    model.wait_for("POST /v1/chat/completions");
    chat.try_to(&reading, "messages", json!({"text": "log in by phone"})).refused(409, "at work");
    let cancelled = chat.act(&reading, "cancel", json!({}));
    chat.try_to(&cancelled, "messages", json!({"text": "log in by phone"})).ok();
    model.wait_for_times("POST /v1/chat/completions", 2);
    drop(chat);

    let cut = Chat::demo(&sandbox).get(&path(&reading, ""));
    let errors = json!([cut["state"], cut["entries"][0]["error"], cut["entries"][1]["error"]]);
    assert_eq!(errors, json!(["failed", "it was cancelled", "skillflow stopped while it read this; send it again"]));
    assert_eq!(model.lines().len(), 2);
}

#[test]
fn of_many_requests_to_run_one_wins_also_across_processes() {
    let server = agreeable();
    let sandbox = probes(&server, "").file("plans/a.json", probe("send", "it", json!({})));
    let chats = [Chat::start(&sandbox, &[]), Chat::start(&sandbox, &[])];
    let opened = chats[0].begin("file", "a.json");
    let mut statuses = at_once(8, |number| chats[number % 2].try_to(&opened, "run", json!({})).status);
    statuses.sort();
    let ended = chats[1].at_rest(&opened);
    chats[0].try_to(&opened, "run", json!({})).refused(409, "stale");
    assert_eq!((statuses, server.lines().len()), (vec![200, 409, 409, 409, 409, 409, 409, 409], 1));

    let all: Vec<_> = chats[0].events(&run_path(&ended), 0).collect();
    assert_eq!(chats[1].events(&run_path(&ended), 3).collect::<Vec<_>>(), all[3..]);
    assert_eq!(all.last().unwrap().1["event"], "run_finished");
}

#[test]
fn cancel_and_ctrl_c_clean_up() {
    let server = stalling_server();
    let sandbox = probes(&server, "");
    let mut chat = Chat::start(&sandbox, &[]);
    let running = chat.try_to(&chat.begin("plan_text", &stalling_plan()), "run", json!({})).ok();
    server.wait_for("GET /v1/stall");
    let cancelled = chat.act(&running, "cancel", json!({}));
    assert_eq!((chat.run_of(&cancelled)["outcome"].as_str(), server.lines().len()), (Some("interrupted"), 3));

    let running = chat.try_to(&cancelled, "run", json!({})).ok();
    server.wait_for_times("GET /v1/stall", 2);
    send_ctrl_c(&chat.child);
    assert_eq!(chat.child.wait().unwrap().code(), Some(130));
    assert_eq!(server.lines(), ["POST /v1/make", "GET /v1/stall", "POST /v1/undo"].repeat(2));
    assert!(Chat::start(&sandbox, &[]).run_of(&running)["duration_ms"].is_number());
}

#[test]
fn a_run_that_was_killed_shows_as_interrupted_and_is_not_resumed() {
    let server = stalling_server();
    let sandbox = probes(&server, "");
    let chat = Chat::start(&sandbox, &[]);
    let running = chat.try_to(&chat.begin("plan_text", &stalling_plan()), "run", json!({})).ok();
    let seen: Vec<_> = chat.events(&run_path(&running), 0).take(5).collect();
    server.wait_for("GET /v1/stall");
    let beside = Chat::start(&sandbox, &[]);
    assert_eq!(beside.run_of(&running)["outcome"], "running");
    beside.try_to(&running, "cancel", json!({})).refused(409, "another skillflow process");
    drop(chat);

    let chat = Chat::start(&sandbox, &[]);
    let (after, run) = (chat.get(&path(&running, "")), chat.run_of(&running));
    assert_eq!(json!([after["state"], run["outcome"], run["duration_ms"]]), json!(["ready", "interrupted", null]));
    assert_eq!(chat.events(&run_path(&running), 0).collect::<Vec<_>>(), seen);
    assert_eq!(server.lines(), ["POST /v1/make", "GET /v1/stall"]);
    assert_eq!(sandbox.read(".skillflow/chat/.gitignore"), "*\n");
}

#[test]
fn a_damaged_database_is_named_and_left_alone() {
    let sandbox = skillflow().file(".skillflow/chat/chat.sqlite", "not a database, though long enough to be looked at");
    sandbox.run(&["--demo", "chat", "--listen", "127.0.0.1:0"]).exits(2).says("chat.sqlite").says("move it away");
    assert!(sandbox.read(".skillflow/chat/chat.sqlite").starts_with("not a database"));
}

#[test]
fn a_hundred_conversations_at_once_lose_no_event_and_fail_no_request() {
    const TESTERS: usize = 100;
    let sandbox = skillflow().file("skillflow.toml", format!("chat.max_runs = {TESTERS}"));
    let (chat, together) = (Chat::demo(&sandbox), std::sync::Barrier::new(TESTERS));
    // Nothing fails before the barrier, where the others would wait for ever.
    let in_step = |answer: HttpReply| (together.wait(), answer.ok()).1;
    let kinds = at_once(TESTERS, |number| {
        let sentence = format!("log in by phone, buy {} products, pay with WeChat", number % 5 + 1);
        let asking = chat.at_rest(&in_step(chat.post("conversations", json!({"sentence": sentence}))));
        let ready = chat.act(&asking, "answers", answer("select_product.type", "virtual"));
        let running = chat.try_to(&ready, "run", json!({})).ok();
        // Each drops its stream at another point, and resumes.
        let mut events: Vec<(u64, Value)> = chat.events(&run_path(&running), 0).take(number % 10).collect();
        events.extend(chat.events(&run_path(&running), events.len() as u64));
        assert!(events.iter().map(|(id, _)| *id).eq(1..=events.len() as u64));
        assert_eq!(events.last().unwrap().1["outcome"], "passed");
        chat.act(&chat.at_rest(&running), "save", json!({"name": format!("load/{number}")}));
        let mut kinds: Vec<_> = events.iter().map(|(_, event)| event["event"].to_string()).collect();
        kinds.sort();
        kinds
    });
    assert!(kinds.iter().all(|own| *own == kinds[0] && own.len() == 13), "{kinds:?}");
    assert_eq!(chat.get("figures")["running"]["outcomes"], json!({"passed": TESTERS}));
    sandbox.run(&["--demo", "check", "plans"]).exits(0).says("100 plans are valid");
}
