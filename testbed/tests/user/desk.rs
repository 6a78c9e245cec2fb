//! What the manual promises to a user's own crate.

use serde_json::json;
use skillflow::testing::{FakeService, block_on};
use skillflow_testbed::desk::{TicketId, close_ticket};

use crate::support::server::{Server, reply};
use crate::testbed;

#[test]
fn a_skill_is_tested_without_the_runner() {
    let desk = FakeService::new().reply(200, json!({"id": 7, "state": "closed"}));
    let ticket = block_on(close_ticket(&desk.context(), TicketId(7))).unwrap();
    assert_eq!(ticket.state, "closed");
    assert_eq!(desk.requests()[0].url.path(), "/tickets/7/close");
}

#[test]
fn sentences_work_in_another_business() {
    for (sentence, body) in [
        (
            "file an urgent ticket with title \"$5 refund\", then close it",
            json!({"title": "$5 refund", "priority": "high"}),
        ),
        ("创建紧急工单，标题是“打不开”，然后关闭工单", json!({"title": "打不开", "priority": "high"})),
        ("close a ticket, its state is closed", json!({"title": "From the project", "priority": null})),
    ] {
        let desk = Server::start(|request| {
            reply(200, json!({"id": 7, "state": if request.line.ends_with("close") { "closed" } else { "open" }}))
        });
        let config = format!("services.desk.base_url = \"{}/api/\"\nvars.title = \"From the project\"", desk.url);
        testbed().file("skillflow.toml", config).run(&["ask", sentence]).exits(0).says("state eq \"closed\"");
        assert_eq!(desk.lines(), ["POST /api/tickets", "POST /api/tickets/7/close"]);
        assert_eq!(desk.received()[0].body, body.to_string());
    }
}

#[test]
fn a_projects_rules_and_limits_apply_until_they_are_allowed() {
    let (open, close) = (
        json!({"skill": "open_ticket", "inputs": {"title": "a"}}),
        json!({"skill": "close_ticket", "inputs": {"ticket_id": 1}}),
    );
    let mut plan = json!({"plan": [open, open, close, close, {"skill": "echo", "inputs": {"value": 1}}], "asserts": [{"step": "echo", "expected": 1}]});
    let sandbox = testbed().file("skillflow.toml", "groups.intake.max = 1").plan(plan.clone());
    sandbox
        .run(&["check", "plan.json"])
        .exits(3)
        .says("error[group-limit]")
        .says("closes one ticket at most (rule `close-once`)");
    plan["allow"] = json!(["intake-limit", "close-once"]);
    let sandbox = sandbox.plan(plan);
    sandbox.run(&["check", "plan.json"]).exits(0);
    sandbox.run(&["run", "plan.json"]).exits(2).says("add [services.desk]");
    sandbox.run(&["doctor"]).says("your own rules: close-once");
}
