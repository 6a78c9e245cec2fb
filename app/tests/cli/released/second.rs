//! The files of release 0.2.

use serde_json::json;

use super::{as_text, assert_history, desk_reply, project};
use crate::chat::Chat;
use crate::support::server::{Received, Reply, Server, reply};

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.2");

fn is_an_introspection(request: &Received) -> bool {
    request.body.contains("__schema")
}

/// It refuses introspection, so the skills of its GraphQL schema must come from the stored copy.
fn answer(request: &Received) -> Reply {
    match request.line.as_str() {
        _ if is_an_introspection(request) => reply(403, json!({})),
        _ if request.body.contains("many") => reply(422, json!({"message": "hours must be a number"})),
        "POST /api/graph" => reply(200, json!({"data": {"viewer": {"name": "Ada"}}})),
        "GET /api/tickets" => reply(200, json!({"tickets": [{"id": 7}], "meta": {"end": "c1"}})),
        "GET /api/tickets?after=c1" => reply(200, json!({"tickets": [{"id": 8}], "meta": {"end": null}})),
        "GET /api/events" => {
            let events = "event: opened\ndata: {\"id\":7}\n\nevent: closed\ndata: {\"id\":7}\n\n";
            Reply::Raw(200, vec![("content-type", "text/event-stream".into())], events.into())
        }
        _ => match desk_reply(request) {
            Reply::Raw(status, headers, body) => {
                Reply::Raw(status, [headers, vec![("set-cookie", "queue=support".into())]].concat(), body)
            }
            other => other,
        },
    }
}

fn requests_of_plans(desk: &Server) -> String {
    as_text(desk.received().into_iter().filter(|request| !is_an_introspection(request)))
}

#[test]
fn its_plans_pass_with_their_stored_schema_and_password_and_send_the_same_requests() {
    let desk = Server::start(answer);
    let ended = project(RELEASE, &desk).run(&["--demo", "run", "--json", "plans"]).exits(0);
    let run = &ended.events("run_finished")[0];
    assert_eq!([&run["passed"], &run["skipped"]], [4, 1]);
    assert_eq!(requests_of_plans(&desk), std::fs::read_to_string(format!("{RELEASE}/requests.txt")).unwrap());
}

#[test]
fn its_environments_cases_and_events_are_read() {
    let sandbox = project(RELEASE, &Server::start(answer));
    sandbox.run(&["--env=planned", "doctor"]).says("/bin/cat");
    sandbox.run(&["--env=tuned", "doctor"]).says("/v1 answers");
    let remote = sandbox.run(&["--env=remote", "skills", "get_book"]);
    remote.says(if cfg!(feature = "grpc") { "pageTitle" } else { "without the `grpc` feature" });
    sandbox.run(&["report", "events.jsonl"]).exits(0).says("4 of 5");
    sandbox.run(&["--demo", "cases", "cases.csv", "--answer=TC-2:clause3=pay_card"]).exits(0).says("1 unchanged");
}

#[test]
fn the_journal_of_its_killed_run_is_cleaned_up() {
    let desk = Server::start(answer);
    let mut sandbox = project(RELEASE, &desk);
    // A journal is only used at the address that its run had.
    let address = std::fs::read_to_string(format!("{RELEASE}/address.txt")).unwrap();
    for file in std::fs::read_dir(format!("{RELEASE}/project/.skillflow/journal")).unwrap() {
        let name = format!(".skillflow/journal/{}", file.unwrap().file_name().display());
        let text = sandbox.read(&name).replace(address.trim(), &desk.url);
        sandbox = sandbox.file(&name, text);
    }
    sandbox.run(&["clean"]).exits(0);
    assert!(requests_of_plans(&desk).starts_with("DELETE /api/tickets/7"));
}

#[test]
fn its_history_opens_whole_and_goes_on() {
    let sandbox = project(RELEASE, &Server::start(answer));
    let chat = Chat::demo(&sandbox);
    assert_history(&chat, RELEASE);
    let answer = json!({"question": "clause1", "answer": "login_email"});
    let conversation = chat.act(&chat.get("conversations/is-waiting"), "answers", answer);
    assert_eq!(chat.run_of(&chat.act(&conversation, "run", json!({})))["outcome"], "passed");
}
