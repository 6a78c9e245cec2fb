//! Requests that are wrong on purpose, and going on after a failure.

use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{probes, skillflow};

fn refusing(status: u16) -> Server {
    Server::start(move |_| reply(status, json!({"error": "no"})))
}

fn join(inputs: Value, more: Value) -> Value {
    let mut step = json!({"skill": "join", "inputs": inputs, "expect_error": {"status": "4xx"}});
    step.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    json!({"plan": [step]})
}

const ADDRESS: &str = r#"[skills.join]
method = "POST"
path = "/members"
inputs.code = { type = "string", default = "usual" }
inputs.age = "integer"
inputs.vip = { type = "boolean", required = false }
inputs.address = { type = "object", required = false, properties = { zip = "integer" } }"#;

#[test]
fn invalid_inputs_go_as_written() {
    let server = refusing(422);
    let sandbox = probes(&server, ADDRESS);
    for (inputs, invalid, body) in [
        (json!({"age": "ten"}), json!(["age"]), json!({"code": "usual", "age": "ten"})),
        (json!({}), json!(["age", "code"]), json!({})),
        (json!({"age": 1, "colour": null}), json!(["colour"]), json!({"code": "usual", "age": 1, "colour": null})),
        (
            json!({"age": 1, "address": {"zip": "x"}}),
            json!(["address.zip"]),
            json!({"code": "usual", "age": 1, "address": {"zip": "x"}}),
        ),
    ] {
        sandbox.replays(join(inputs, json!({"invalid": invalid}))).exits(0);
        assert_eq!(server.received().last().unwrap().body.parse::<Value>().unwrap(), body);
    }
    sandbox.replays(join(json!({}), json!({"raw_body": "{broken"}))).exits(0);
    let sent = server.received().pop().unwrap();
    assert_eq!([&sent.body, &sent.headers["content-type"]], ["{broken", "application/json"]);
}

#[test]
fn the_rest_is_still_checked_and_the_diagnostic_points_the_way() {
    let sandbox = probes(&refusing(422), ADDRESS);
    let refused = |inputs, more| sandbox.replays(join(inputs, more)).exits(3);
    refused(json!({"age": "ten"}), json!({})).says(r#"add "invalid": ["age"]"#).says("raw_body");
    refused(json!({"address": {"zip": "x"}}), json!({}))
        .says(r#""invalid": ["address.zip"]"#)
        .says(r#""invalid": ["age"]"#);
    refused(json!({"age": "ten", "vip": 3}), json!({"invalid": ["age"]})).says("`vip` is a boolean");
    refused(json!({"age": 1}), json!({"invalid": ["agee"]})).says("nothing would be invalid");
    refused(json!({"age": 1}), json!({"raw_body": "{"})).says("`age` would not be sent");
    refused(json!({"age": "ten"}), json!({"invalid": ["age"], "expect_error": null}))
        .says("that the service must refuse");
}

#[test]
fn what_cannot_be_sent_as_written_is_refused_and_a_missing_header_is_not_filled_in() {
    let server = refusing(400);
    let skill = "headers.X-Version = \"9\"\n[skills.find]\nmethod = \"GET\"\npath = \"/a\"\ninputs.limit = { type = \"integer\", required = false }\ninputs.X-Version = { in = \"header\", required = false }";
    let sandbox = probes(&server, skill).file("rows.csv", "wrong,limit\n\"[\"\"X-Version\"\"]\",1\nlimit,ten\n");
    let find = |inputs, invalid| json!({"skill": "find", "inputs": inputs, "invalid": invalid, "expect_error": {"status": 400}});
    sandbox
        .replays(json!({"plan": [find(json!({"limit": null}), json!(["limit"]))]}))
        .exits(3)
        .says("would be left out");
    let rows = json!({"row": {"file": "rows.csv"}});
    sandbox
        .replays(
            json!({"matrix": rows, "plan": [find(json!({"limit": "$matrix.row.limit"}), json!("$matrix.row.wrong"))]}),
        )
        .exits(0);
    let sent = server.received().into_iter().map(|one| format!("{} {:?}", one.line, one.headers.get("x-version")));
    assert_eq!(Vec::from_iter(sent), ["GET /v1/a?limit=1 None", r#"GET /v1/a?limit=ten Some("9")"#]);
}

#[test]
fn a_refusal_of_the_caller_is_no_refusal_of_the_input() {
    let plan = join(json!({"code": "a", "age": "ten"}), json!({"invalid": ["age"]}));
    probes(&refusing(401), ADDRESS).replays(plan).exits(1).says("a 401 refuses the caller");
}

#[test]
fn a_skill_in_rust_sends_a_value_that_its_type_cannot_hold() {
    let order = |inputs: Value, invalid: &str| {
        let step =
            json!({"skill": "create_order", "inputs": inputs, "invalid": [invalid], "expect_error": {"status": "4xx"}});
        let sandbox = skillflow().plan(json!({"plan": [{"skill": "login_email", "outputs_as": "login"}, step]}));
        let ended = sandbox.run(&["--demo", "run", "--json", "plan.json"]).exits(0);
        ended.events("step_finished")[1]["exchanges"][0]["body"].clone()
    };
    assert_eq!(order(json!({"token": "$login.token", "product_type": "gold"}), "product_type")["product_type"], "gold");
    assert_eq!(
        order(json!({"token": "$login.token", "product_type": "vip", "quantity": "two"}), "quantity")["quantity"],
        "two"
    );
    let lacking = json!({"skill": "login_email", "invalid": ["email"], "expect_error": {"status": "4xx"}});
    let ended = skillflow().plan(json!({"plan": [lacking]})).run(&["--demo", "run", "--json", "plan.json"]);
    let sent = ended.events("step_finished")[0]["exchanges"][0]["body"].clone();
    assert!(sent.is_object() && sent.get("email").is_none(), "its default is left out too: {sent}");
}

#[test]
fn independent_checks_go_on_after_a_failure() {
    let server =
        Server::start(|request| reply(if request.line.contains("broken") { 500 } else { 200 }, json!({"state": "ok"})));
    let step = |skill: &str, name: &str, id: &str| json!({"skill": skill, "inputs": {"name": name}, "outputs_as": id});
    let mut accepted = step("send", "accepted", "accepted");
    accepted["expect_error"] = json!({"status": 400});
    let steps = json!([
        step("look", "found", "found"),
        step("look", "broken", "lost"),
        accepted,
        step("look", "$lost.state", "dependent"),
        step("send", "next", "next"),
        step("send", "$found.state", "risky"),
        step("send", "never", "never"),
    ]);
    let asserts =
        ["found", "next", "dependent"].map(|step| json!({"step": step, "field": "state", "expected": "other"}));
    let sandbox = probes(&server, "").plan(json!({"plan": steps, "asserts": asserts}));
    sandbox.run(&["run", "plan.json"]).exits(1);
    assert_eq!(server.lines().len(), 2);
    let ended = sandbox
        .run(&["run", "plan.json", "--keep-going"])
        .exits(1)
        .says("it depends on `lost`")
        .says("it depends on `found`");
    assert_eq!(ended.text().matches("✗ assert").count(), 3);
    assert_eq!(server.lines()[4..], ["POST /v1/accepted", "POST /v1/next"]);
}
