use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{SUITE, agreeable, probes, skillflow};

fn send(name: &str, outputs_as: &str) -> Value {
    json!({"skill": "send", "inputs": {"name": name}, "outputs_as": outputs_as})
}

fn maker() -> Value {
    json!({
        "inputs": {"name": null, "verb": "make"},
        "plan": [send("${inputs.verb}-${inputs.name}", "made")],
        "asserts": [{"step": "made", "field": "id", "op": "exists"}],
        "outputs": {"id": "$made.id"},
        "finally": [send("drop-${made.id}", "dropped")],
    })
}

fn uses(name: &str) -> Value {
    json!({"use": "shared/maker.json", "inputs": {"name": name}, "outputs_as": name})
}

#[test]
fn each_use_has_its_own_names_and_is_cleaned_up_in_reverse() {
    let server = Server::start(|request| reply(200, json!({"id": request.line.chars().last()})));
    let pair = json!({"plan": [uses("a"), uses("b")], "outputs": {"both": "${a.id}${b.id}"}});
    let plan = json!({
        "plan": [{"use": "../pair.json", "outputs_as": "pair"}, send("join-${pair.both}", "made")],
        "asserts": [{"step": "pair", "field": "both", "expected": "ab"}, {"expr": "made.id == 'b'"}],
        "finally": [send("part-${made.id}", "parted")],
    });
    let sandbox =
        probes(&server, "").file("shared/maker.json", maker().to_string()).file("pair.json", pair.to_string());
    sandbox
        .file("plans/a.json", plan.to_string())
        .run(&["run", "."])
        .exits(0)
        .says("✓ pair.b.made")
        .never_says("warning");
    assert_eq!(server.lines().join(" ").replace("POST /v1/", ""), "make-a make-b join-ab part-b drop-b drop-a");
}

#[test]
fn a_sub_plans_failure_stops_the_case_and_its_review_holds_it() {
    let server = agreeable();
    let plan = json!({"plan": [uses("a"), send("later", "later")], "asserts": [{"step": "later", "field": "state", "expected": "ok"}]});
    let sandbox = probes(&server, "").file("shared/maker.json", maker().to_string()).plan(plan);
    sandbox.run(&["run", "."]).exits(1).says("a.made: id: the value is missing");
    let mut pending = maker();
    pending["review"] = "pending".into();
    let sandbox = sandbox.file("shared/maker.json", pending.to_string());
    sandbox.run(&["run", "."]).exits(5);
    sandbox.run(&["run", "shared"]).exits(2).says("makes it a sub-plan");
    assert_eq!(server.lines(), ["POST /v1/make-a"]);
}

#[test]
fn it_is_checked_like_any_step_and_the_rules_see_into_it() {
    let mut order: Value = std::fs::read_to_string(format!("{SUITE}/shared/order.json")).unwrap().parse().unwrap();
    order["asserts"] = json!([{"step": "order", "field": "total", "op": "gt", "expected": 0}]);
    let pay = |token, id| json!({"skill": "pay_card", "inputs": {"token": token, "order_id": id}});
    let mut paid = order.clone();
    paid["plan"].as_array_mut().unwrap().push(pay("$login.token", "$order.id"));
    let plan = json!({
        "plan": [{"use": "order.json", "inputs": {"type": "vip"}, "outputs_as": "buyer"}, pay("$buyer.token", "$buyer.order.id")],
        "asserts": [{"step": "pay_card", "field": "status", "expected": "SUCCESS"}],
    });
    let check = |plan| {
        let sandbox = skillflow().file("order.json", order.to_string()).file("paid.json", paid.to_string());
        let sandbox = sandbox.file("loop.json", json!({"inputs": {}, "plan": [{"use": "./loop.json"}]}).to_string());
        sandbox.plan(plan).run(&["--demo", "check", "plan.json", "--json"])
    };
    check(plan.clone()).exits(0);
    for (pointer, value, code, file) in [
        ("/plan/0/use", json!("paid.json"), "single-payment", "plan.json"),
        ("/plan/0/use", json!("loop.json"), "cycle", "loop.json"),
        ("/plan/0/use", json!("missing.json"), "bad-file", "plan.json"),
        ("/plan/0/inputs", json!({}), "missing-input", "plan.json"),
        ("/plan/0/inputs", json!({"type": "vip", "amount": 2}), "unknown-input", "plan.json"),
        ("/plan/0/inputs/type", json!("gold"), "wrong-enum-value", "order.json"),
        ("/plan/1/inputs/order_id", json!("$buyer.token"), "wrong-entity", "plan.json"),
        ("/plan/1/inputs/order_id", json!("$order.id"), "unknown-name", "plan.json"),
        ("/asserts", json!([]), "no-assert", "plan.json"),
    ] {
        let mut plan = plan.clone();
        *plan.pointer_mut(pointer).unwrap() = value;
        let found = check(plan).exits(3).json();
        assert!(
            found.as_array().unwrap().iter().any(|one| one["code"] == code && one["file"] == file),
            "{code}: {found:#}"
        );
    }
}

#[test]
fn a_password_on_its_way_through_a_sub_plan_is_masked() {
    let login = json!({"skill": "login_email", "inputs": {"pwd": "${inputs.x}"}, "expect_error": {"status": 401}});
    let sandbox = skillflow().file("sub.json", json!({"inputs": {"x": null}, "plan": [login]}).to_string());
    let sandbox = sandbox.plan(json!({"plan": [{"use": "sub.json", "inputs": {"x": "canary"}}]}));
    sandbox.run(&["--demo", "run", ".", "--json"]).exits(0).says("sub.inputs").never_says("canary");
}
