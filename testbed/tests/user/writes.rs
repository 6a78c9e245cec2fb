//! Nothing with an effect happens twice, and a refusal is only the one that the plan names.

use std::collections::HashSet;

use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::{answered, run, step};

#[test]
fn a_write_lost_on_a_reused_connection_is_sent_once() {
    let server =
        Server::start(|request| if request.line.starts_with("GET") { reply(200, json!({})) } else { Reply::HangUp });
    let retry = json!({"retry": {"on": {"status": 503}}});
    let plan =
        json!({"plan": [step("look", "warm", json!({})), step("send", "pay", retry)], "asserts": answered("pay")});
    run(&server.url, plan).exits(4).says("OUTCOME UNKNOWN").says("check by hand whether this took effect: POST");
    assert_eq!(server.lines(), ["GET /warm", "POST /pay"]);
    run(&server.url, json!({"plan": [step("store", "thing", json!({}))], "asserts": answered("thing")}))
        .exits(4)
        .never_says("check by hand");
}

#[test]
fn a_read_survives_a_lost_connection() {
    let server = Server::start(|request| if request.repeats < 2 { Reply::HangUp } else { reply(200, json!({})) });
    run(&server.url, json!({"plan": [step("look", "a", json!({}))], "asserts": answered("a")})).exits(0);
    assert_eq!(server.lines().len(), 3);
}

#[test]
fn a_service_that_is_down_is_exit_4_and_meets_no_expected_error() {
    for skill in ["look", "send"] {
        let plan = json!({"plan": [step(skill, "a", json!({"expect_error": {"status": 503}}))]});
        run(&Server::stopped_url(), plan).exits(4).says("could not connect").never_says("check by hand");
    }
}

#[test]
fn a_retry_keeps_its_idempotency_key_and_nothing_else_shares_one() {
    let server = Server::start(|request| match (request.line.as_str(), request.repeats) {
        ("POST /merge", 0) => reply(405, json!({"message": "please try again later"})),
        ("POST /merged", _) => reply(405, json!({"message": "already merged"})),
        _ => reply(200, json!({})),
    });
    let retry = json!({"retry": {"on": {"status": 405, "message": "try again"}, "within": "60s"}});
    let plan = json!({"plan": [step("send", "merge", retry.clone()), step("send", "each", json!({"for_each": [1, 2]}))], "asserts": answered("merge")});
    run(&server.url, plan.clone()).exits(0);
    run(&server.url, plan).exits(0);
    let keys: Vec<_> = server.received().iter().map(|request| request.headers["idempotency-key"].clone()).collect();
    assert_eq!((keys.len(), &keys[0], keys.iter().collect::<HashSet<_>>().len()), (7, &keys[1], 6));

    run(&server.url, json!({"plan": [step("send", "merged", retry)], "asserts": answered("merged")})).exits(1);
    assert_eq!(server.lines().len(), 8);
}

#[test]
fn a_step_is_not_retried_once_one_of_its_writes_was_accepted() {
    let server = Server::start(|request| reply(if request.line == "POST /credit" { 503 } else { 200 }, json!({})));
    let plan =
        json!({"plan": [{"skill": "transfer", "retry": {"on": {"status": 503}}}], "asserts": answered("transfer")});
    run(&server.url, plan).exits(1).says("not retried");
    assert_eq!(server.lines(), ["POST /token", "POST /debit", "POST /credit"]);
}

#[test]
fn only_the_named_refusal_of_the_skills_own_request_is_expected() {
    let server = Server::start(|request| {
        reply(if request.line == "POST /fine" { 200 } else { 401 }, json!({"error": "账号 locked"}))
    });
    let exit_with =
        |name, expected| run(&server.url, json!({"plan": [step("send", name, json!({"expect_error": expected}))]}));
    exit_with("a", json!({"status": 401, "message": "账号"})).exits(0);
    exit_with("a", json!({"status": 401, "message": "error"})).exits(1).says("another reason");
    exit_with("a", json!({"status": 403})).exits(1).says("refused with status 401");
    exit_with("fine", json!({"status": 401})).exits(1).says("was accepted");
    run(&server.url, json!({"plan": [{"skill": "transfer", "expect_error": {"status": 401}}]}))
        .exits(1)
        .says("POST /token");
}

#[test]
fn a_write_does_not_follow_a_redirect() {
    let server = Server::start(|_| Reply::Raw(307, vec![("location", "/elsewhere".into())], String::new()));
    run(&server.url, json!({"plan": [step("send", "a", json!({}))], "asserts": answered("a")}))
        .exits(1)
        .says("status 307");
    assert_eq!(server.lines(), ["POST /a"]);
}

#[test]
fn a_gateway_timeout_is_retried_only_where_that_is_harmless() {
    let server = Server::start(|request| reply(if request.repeats == 0 { 504 } else { 200 }, json!({})));
    let exit_of = |skill| {
        run(
            &server.url,
            json!({"plan": [step(skill, "a", json!({"retry": {"on": {"status": 504}}}))], "asserts": answered("a")}),
        )
    };
    exit_of("send").exits(4).says("outcome unknown");
    exit_of("store").exits(0);
    assert_eq!(server.lines(), ["POST /a", "PUT /a", "PUT /a"]);
}

#[test]
fn another_origins_refusal_is_not_the_expected_one() {
    let abroad = Server::start(|_| reply(401, json!({})));
    let home = Server::start(move |_| Reply::Raw(302, vec![("location", abroad.url.clone())], String::new()));
    run(&home.url, json!({"plan": [step("look", "a", json!({"expect_error": {"status": 401}}))]})).exits(1);
}

#[test]
fn a_case_whose_write_a_gateway_answered_is_not_retried() {
    let server = Server::start(|_| reply(502, json!({})));
    let plan = json!({"plan": [step("send", "a", json!({}))], "asserts": answered("a")});
    crate::project(&server.url, plan).run(&["run", "plan.json", "--retries=2"]).exits(4).says("check by hand");
    assert_eq!(server.lines(), ["POST /a"]);
}

#[test]
fn a_retry_waits_as_long_as_it_is_asked_to_or_gives_up() {
    let server = Server::start(|_| Reply::Raw(429, vec![("retry-after", "120".into())], "{}".into()));
    let retry = json!({"retry": {"on": {"status": 429}, "within": "60s"}});
    run(&server.url, json!({"plan": [step("look", "a", retry)], "asserts": answered("a")}))
        .exits(1)
        .says("Retry-After of 120 s");
    assert_eq!(server.lines(), ["GET /a"]);
}
