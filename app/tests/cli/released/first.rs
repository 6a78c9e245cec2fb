//! The files of release 0.1.

use serde_json::{Value, json};

use super::{as_text, assert_history, assert_holds, desk_reply};
use crate::chat::Chat;
use crate::support::Sandbox;
use crate::support::server::Server;

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/0.1");

fn desk() -> Server {
    Server::start(desk_reply)
}

fn project(desk: &Server) -> Sandbox {
    super::project(RELEASE, desk)
}

#[test]
fn its_plans_pass_and_send_the_same_requests_also_as_windows_saves_them() {
    let sent = |start: &str, line_end: &str| {
        let desk = desk();
        let names = "skillflow.toml skillflow.adapters.json desk.yaml plans/ticket.json plans/shared/opened.json plans/rows.csv";
        let sandbox = names.split(' ').fold(project(&desk), |sandbox, name| {
            let text = format!("{start}{}", sandbox.read(name).replace('\n', line_end));
            sandbox.file(name, text)
        });
        let ended = sandbox.run(&["--demo", "run", "--json", "plans"]).exits(0);
        assert_eq!(ended.events("run_finished")[0]["passed"], 4);
        as_text(desk.received())
    };
    for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        assert_eq!(sent(start, line_end), std::fs::read_to_string(format!("{RELEASE}/requests.txt")).unwrap());
    }
}

#[test]
fn its_environments_cases_pages_and_records_are_read() {
    let sandbox = project(&desk());
    sandbox.run(&["--env=staging", "check", "plans/ticket.json"]).exits(3).says("read-only");
    sandbox.run(&["--env=staging", "skills", "--lint"]).never_says("skillflow.toml");
    sandbox
        .run(&["--env=certified", "skills"])
        .exits(2)
        .says("cannot read the file that `services.desk.ca_cert` names");
    sandbox.run(&["--demo", "cases", "cases.csv", "--check"]).exits(0);
    sandbox.run(&["pages"]).exits(0).says("New ticket");
    sandbox.run(&["report", "events.jsonl"]).exits(1).says("ticket_state");
    assert_eq!(crate::listed(&sandbox, &["drifted.json", "--rerun-failed"]), ["drifted.json"]);
    // A record must be newer than the adapters.
    let sandbox = sandbox.folder(".skillflow/runs", &format!("{RELEASE}/project/.skillflow/runs"));
    sandbox.run(&["--demo", "heal", "drifted.json"]).exits(0).says("read `ticket_state` as `state`");

    let answers = || sandbox.read(".skillflow/answers.json").parse::<Value>().unwrap();
    let before = answers();
    sandbox.run(&["--demo", "plan", "log in by phone, buy a VIP product, pay", "--answer=clause3=pay_card"]).exits(0);
    assert_ne!(answers(), before);
    assert_holds(&answers(), &before, "answers");
}

#[test]
fn its_history_opens_whole_and_goes_on() {
    let sandbox = project(&desk());
    let chat = Chat::demo(&sandbox);
    assert_history(&chat, RELEASE);
    // An old run of a saved plan is that plan's last result, though it cannot say which text it ran.
    let saved =
        chat.get("plans").as_array().unwrap().iter().find(|plan| plan["file"] == "shop/saved.json").cloned().unwrap();
    assert_eq!(json!([saved["last"]["trend"], saved["last"]["outdated"]]), json!([["failed"], true]));
    let report = chat.get(&format!("runs/{}/report", saved["last"]["run"].as_str().unwrap()));
    assert!(report.as_str().unwrap().contains("\"exchanges\":[{"));
    let answer = json!({"question": "clause1", "answer": "login_email"});
    for conversation in
        [chat.get("conversations/finished"), chat.act(&chat.get("conversations/is-waiting"), "answers", answer)]
    {
        assert_eq!(chat.run_of(&chat.act(&conversation, "run", json!({})))["outcome"], "passed");
    }
}
