//! Two versions of an OpenAPI document.

use serde_json::{Value, json};

use crate::{SNAPSHOTS, agreeable, project, skillflow};

fn document(paths: Value) -> String {
    json!({"openapi": "3.0.3", "info": {"title": "Billing", "version": "1"}, "paths": paths}).to_string()
}

fn operation(name: &str, input: Option<Value>, output: Value) -> Value {
    let content = |schema: Value| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let mut operation = json!({"operationId": name, "responses": {"200": content(json!({"properties": output}))}});
    input.into_iter().for_each(|schema| operation["requestBody"] = content(schema));
    operation
}

#[test]
fn breaking_changes_are_named_with_the_steps_that_they_hit() {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let old = json!({"properties": {"amount": number, "memo": text, "kind": {"enum": ["sale", "gift"]}}});
    let new = json!({
        "required": ["currency"],
        "properties": {"total_amount": number, "kind": {"enum": ["sale"]}, "currency": {"type": "string", "default": "EUR"}, "tag": text},
    });
    let old = document(json!({
        "/invoices": {"post": operation("createInvoice", Some(old), json!({"id": number, "state": text}))},
        "/summary": {"get": operation("getSummary", None, json!({"count": number}))},
        "/export": {"get": operation("export", None, json!({}))},
    }));
    let new = document(json!({
        "/invoices": {"post": operation("createInvoice", Some(new), json!({"id": text, "status": text, "added": text}))},
        "/reports/summary": {"get": operation("getSummary", None, json!({"count": number}))},
    }));
    let create = json!({
        "plan": [{"skill": "create_invoice", "inputs": {"amount": 3, "kind": "sale"}}],
        "asserts": [{"step": "create_invoice", "field": "state", "expected": "open"}],
    });
    let server = agreeable();
    let sandbox = project(&server, "openapi = \"old.json\"").file("old.json", old).file("new.json", new);
    sandbox.run(&["drift", "old.json", "new.json"]).exits(1).says("Plans read: 0");
    let sandbox = sandbox.file("plans/create.json", create.to_string());
    sandbox.run(&["drift", "old.json", "new.json"]).exits(1).looks_like("drift", SNAPSHOTS);
    assert_eq!(sandbox.run(&["drift", "old.json", "old.json", "--json"]).exits(0).json(), json!([]));
    sandbox.run(&["drift", "old.json", "plans/create.json"]).exits(2).says("plans/create.json");
    assert!(server.lines().is_empty());
}

#[test]
fn a_parameter_that_changes_its_place_hits_only_the_steps_that_give_it() {
    let with = |place: &str| {
        let mut list = operation("list", None, json!({"count": {"type": "number"}}));
        list["parameters"] = json!([{"name": "tenant", "in": place, "schema": {"type": "string"}}]);
        document(json!({"/invoices": {"get": list}}))
    };
    for (inputs, code) in [(json!({"tenant": "a"}), 1), (json!({}), 0)] {
        let sandbox = skillflow().file("old.json", with("query")).file("new.json", with("header"));
        let sandbox = sandbox.plan(json!({"plan": [{"skill": "list", "inputs": inputs}]}));
        sandbox.run(&["drift", "old.json", "new.json", "plan.json"]).exits(code).says("`tenant` is now in the header");
    }
}

#[test]
fn steps_are_found_inside_a_group_and_beside_a_misspelt_key() {
    let with = |output: Value| document(json!({"/invoices": {"get": operation("list", None, output)}}));
    let sandbox = skillflow().file("old.json", with(json!({"count": {"type": "number"}})));
    let sandbox = sandbox.file("new.json", with(json!({"page": {"type": "string"}})));
    let group = json!({
        "repeat": 2,
        "steps": [{"skill": "list", "id": "read", "timeot": "1s"}, {"skill": "list", "id": "unread"}],
        "asserts": [{"step": "read", "field": "count", "expected": 1}],
    });
    let ended = sandbox.plan(json!({"plan": [group]})).run(&["drift", "old.json", "new.json", "plan.json"]);
    ended.exits(1).says("plan.json at /plan/0/steps/0").never_says("/plan/0/steps/1");
}
