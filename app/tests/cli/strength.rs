//! `skillflow strength`.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Server, reply};
use crate::{project, skillflow};

const SKILLS: &str = r#"
    [skills.add]
    method = "POST"
    path = "/notes"
    inputs = { title = "string", password = { type = "string", required = false } }
    [skills.close]
    method = "POST"
    path = "/notes/close"
    [skills.get]
    method = "GET"
    path = "/notes/last"
    [skills.all]
    method = "GET"
    path = "/notes"
"#;

/// One note. Its id, its time and its stock differ from one run to the next.
fn notes() -> Server {
    let kept = Mutex::new((json!({}), 0));
    Server::start(move |request| {
        let (note, count) = &mut *kept.lock().unwrap();
        match request.line.as_str() {
            "POST /v1/notes" => {
                let sent: Value = request.body.parse().unwrap();
                *count += 1;
                let created = format!("2027-01-01T00:00:0{}Z", *count % 10);
                *note = json!({"id": count, "title": sent["title"], "state": "open", "price": 5, "stock": 100 - *count, "created": created, "echo": sent["password"]});
            }
            "POST /v1/notes/close" => note["state"] = "closed".into(),
            "GET /v1/notes" => return reply(200, json!([{"id": 0, "title": "another"}, note])),
            _ => {}
        }
        reply(200, note.clone())
    })
}

fn with_weak_plan(server: &Server) -> Sandbox {
    let add = json!({"skill": "add", "inputs": {"title": "note-${run.id}", "password": "Hunter2-secret"}, "outputs_as": "note"});
    let steps = json!([add, {"skill": "get", "id": "before"}, {"skill": "close"}, {"skill": "get", "id": "after"}, {"skill": "all"}]);
    let plan = json!({"plan": steps, "asserts": [{"step": "after", "field": "price", "op": "ge", "expected": 0}]});
    project(server, SKILLS).file("plans/a.json", format!("{plan:#}"))
}

fn missed(result: &Value) -> Vec<String> {
    let named = |miss: &Value| ["kind", "step", "field"].map(|key| miss[key].as_str().unwrap_or("-")).join(" ");
    result["plans"][0]["missed"].as_array().unwrap().iter().map(named).collect()
}

#[test]
fn a_weak_plan_is_told_what_it_would_miss_with_no_further_request() {
    let server = notes();
    let sandbox = with_weak_plan(&server);
    let ended = sandbox.run(&["strength", "plans", "--json", "--html", "report.html"]).exits(0).never_says("Hunter2");
    assert_eq!(server.lines().len(), 5);
    let (result, report) = (ended.json(), sandbox.read("report.html"));
    let missed = missed(&result);
    for wanted in
        ["written after title", "no_effect after state", "missing_item all -", "amount after price", "status add -"]
    {
        assert!(missed.contains(&wanted.to_owned()), "no {wanted} in {missed:?}");
    }
    assert!(
        missed[0].starts_with("written") && !missed.iter().any(|one| one.ends_with(" id") || one.ends_with("created")),
        "{missed:?}"
    );
    assert_eq!(result["plans"][0]["missed"][0]["suggestion"]["expected"], "note-${run.id}");
    assert!(result["score"].as_f64().unwrap() < 0.2);
    assert!(report.contains("class=\"strength\"") && !report.contains("Hunter2"));
    sandbox
        .run(&["strength", "plans", "--min", "50"])
        .exits(1)
        .says("It would still pass if")
        .says("under the minimum of 50%");
}

#[test]
fn only_the_asserts_that_hold_on_two_runs_are_added() {
    let server = notes();
    let sandbox = with_weak_plan(&server);
    let before = sandbox.read("plans/a.json");
    sandbox.run(&["strength", "plans"]).exits(0);
    assert_eq!(sandbox.read("plans/a.json"), before);

    let result = sandbox.run(&["strength", "plans", "--apply", "--json"]).exits(0).json();
    // The first stock is not known beforehand. The later ones are compared with it.
    assert!(missed(&result).iter().all(|miss| miss.ends_with("stock")), "{result:#}");
    assert!(sandbox.read("plans/a.json").contains("$note.stock"));
    sandbox.run(&["run", "plans"]).exits(0);
    assert_eq!(sandbox.run(&["strength", "plans", "--json", "--min", "85"]).exits(0).json()["score"], result["score"]);
}

#[test]
fn a_plan_that_fails_scores_nothing_and_is_left_alone() {
    let server = notes();
    let plan = json!({"plan": [{"skill": "add", "inputs": {"title": "a"}}], "asserts": [{"step": "add", "field": "price", "expected": 6}]});
    let sandbox = project(&server, SKILLS).file("plans/a.json", plan.to_string());
    let result = sandbox.run(&["strength", "plans", "--apply", "--json"]).exits(1).json();
    assert!(
        result["score"] == 0.0 && result["plans"][0]["error"].as_str().unwrap().contains("does not pass"),
        "{result}"
    );
    assert_eq!(sandbox.read("plans/a.json"), plan.to_string());
}

#[test]
fn a_vague_refusal_and_a_write_that_nothing_reads_are_named() {
    let login = json!({"skill": "login_email", "outputs_as": "me"});
    let order = json!({"skill": "create_order", "inputs": {"token": "$me", "product_type": "vip", "quantity": "$matrix.quantity"}, "outputs_as": "order"});
    let on_order = |skill: &str| json!({"skill": skill, "inputs": {"token": "$me", "order_id": "$order"}});
    let mut early = on_order("ship_order");
    early["expect_error"] = json!({"status": "4xx"});
    let plan = json!({"matrix": {"quantity": [1, 2]}, "plan": [login, order, early, on_order("cancel_order")]});
    let sandbox = skillflow().file("plans/a.json", plan.to_string());
    let before = missed(&sandbox.run(&["--demo", "strength", "plans", "--json"]).exits(0).json());
    assert!(
        before.contains(&"status ship_order -".into()) && before.contains(&"unread cancel_order -".into()),
        "{before:?}"
    );
    // Each row has its own total, so no one number is added for it.
    let after = missed(&sandbox.run(&["--demo", "strength", "plans", "--apply", "--json"]).exits(0).json());
    assert_eq!(after, ["unread cancel_order -"]);
    let applied = sandbox.read("plans/a.json");
    assert!(applied.contains("$order.total") && !applied.contains("99.9"), "{applied}");
    sandbox.run(&["--demo", "run", "plans"]).exits(0);
}
