//! What the rules add to a model's plan.

use serde_json::json;

use super::{SENTENCE, planning, right_reply_but};
use crate::support::model::{model_table, writing};
use crate::support::server::{Server, reply};

#[test]
fn references_and_a_declared_success_are_filled_in() {
    let reply = right_reply_but(|reply| {
        reply["asserts"][0] = json!({"quote": "it's 199.8", "step": "now", "field": "total", "expected": 199.8})
    });
    let plan = planning(&SENTENCE.replace("PAID", "199.8"), reply).exits(0).json()["plan"].take();
    assert_eq!(plan["plan"][2]["inputs"], json!({"token": "$me.token", "order_id": "$order.id"}));
    let added = &plan["asserts"][1];
    assert_eq!((&added["step"], &added["expected"]), (&plan["plan"][2]["outputs_as"], &json!("SUCCESS")));
}

#[test]
fn a_name_is_made_unique_and_what_was_made_is_removed() {
    let team = json!({"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}});
    let body = json!({"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}});
    let as_json = |schema| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}]);
    let document = json!({"openapi": "3.0.0", "info": {"title": "", "version": ""}, "paths": {
        "/teams": {"post": {"operationId": "createTeam", "requestBody": as_json(body), "responses": {"201": as_json(team), "409": {"description": ""}}}},
        "/teams/{id}": {"delete": {"operationId": "deleteTeam", "parameters": id, "responses": {"204": {"description": ""}}}},
    }});
    let service = Server::start(|request| match request.body.parse::<serde_json::Value>() {
        Ok(sent) => reply(201, json!({"id": 7, "name": sent["name"]})),
        Err(_) => reply(200, json!({})),
    });
    let model = writing(&[json!({
        "plan": [{"quote": "make a team \"owls\"", "skill": "create_team", "inputs": {"name": "owls"}, "outputs_as": "team"}],
        "asserts": [{"quote": "it is called owls", "step": "team", "field": "name", "expected": "owls"}],
    })]);
    let sandbox = crate::project(&service, &format!("openapi = \"api.json\"{}", model_table(&model)));
    sandbox.file("api.json", document.to_string()).run(&["ask", "make a team \"owls\", it is called owls"]).exits(0);
    assert_eq!(service.lines(), ["POST /v1/teams", "DELETE /v1/teams/7"]);
    assert!(service.received()[0].body.contains("\"owls-"));
}

#[test]
fn a_negative_test_keeps_what_it_leaves_out_and_is_read_back() {
    let sentence = "get in by email, order a vip product with no token and the header X-Trace 77, it is refused";
    let order = json!({
        "quote": "order a vip product with no token and the header X-Trace 77", "skill": "create_order", "inputs": {"product_type": "vip"},
        "invalid": ["token"], "headers": {"X-Trace": 77}, "capture": {"kind": {"header": "Content-Type"}},
        "expect_error": {"quote": "it is refused", "status": "4xx"},
    });
    let reply = json!({"plan": [{"quote": "get in by email", "skill": "login_email", "outputs_as": "me"}, order]});
    let planned = planning(sentence, reply).exits(0).json();
    assert_eq!(planned["plan"]["plan"][1]["inputs"], json!({"product_type": "vip"}));
    let words = "with the header X-Trace = 77, with token wrong or missing on purpose, taking kind from the header Content-Type";
    assert!(planned["read_back"][1]["text"].as_str().unwrap().contains(words), "{}", planned["read_back"]);
}
