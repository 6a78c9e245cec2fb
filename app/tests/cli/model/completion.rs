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
