//! Which reply an id comes from, in styles of API other than plain REST.

use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{calls, project};

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn operation(id: &str, body: Option<Value>, gives: &Value) -> Value {
    let content = |schema: &Value| json!({"content": {"application/json": {"schema": schema}}});
    let mut operation = json!({"operationId": id, "responses": {"200": content(gives)}});
    body.inspect(|body| operation["requestBody"] = content(body));
    operation
}

/// Gives the whole output of `make` to the input of `read`, and says what that sent.
fn wired(paths: Value, made: Value, input: &str) -> String {
    let server = Server::start(move |_| reply(200, made.clone()));
    let sandbox = project(&server, "openapi = \"api.json\"")
        .file("api.json", json!({"openapi": "3.0.3", "paths": paths}).to_string());
    calls(&sandbox, json!([{"skill": "make", "outputs_as": "made"}, {"skill": "read", "inputs": {input: "$made"}}]))
        .exits(0);
    let sent = server.received().pop().unwrap();
    format!("{} {}", sent.line, sent.body)
}

#[test]
fn through_an_envelope_whose_content_is_left_open() {
    let envelope = object(json!({"data": {"type": "object"}, "rights": object(json!({"read": {"type": "string"}}))}));
    let paths = json!({"/boxes": {"post": operation("make", None, &envelope)}, "/boxes/{box_id}": {"get": operation("read", None, &envelope)}});
    assert_eq!(wired(paths, json!({"data": {"id": "b7"}}), "box_id"), "GET /v1/boxes/b7 ");
}

#[test]
fn to_the_name_in_metadata() {
    let thing = object(json!({"metadata": object(json!({"name": {"type": "string"}})), "data": {"type": "object"}}));
    let paths = json!({"/maps": {"post": operation("make", None, &thing)}, "/watch/maps/{name}": {"get": operation("read", None, &json!({}))}});
    assert_eq!(wired(paths, json!({"metadata": {"name": "m7"}}), "name"), "GET /v1/watch/maps/m7 ");
}

#[test]
fn to_an_id_in_the_body_of_a_procedure() {
    let (id, text) = (object(json!({"id": {"type": "string"}})), json!({"type": "string"}));
    let giving = |name: &str| {
        object(json!({"ok": {"type": "boolean"}, name: object(json!({"id": text, format!("{name}_title"): text}))}))
    };
    for [make, read, other] in [
        ["/notes.create", "/notes.archive", "/tags.create"],
        ["/a.Desk/CreateNote", "/a.Desk/GetNote", "/a.Desk/CreateTag"],
    ] {
        let paths = json!({
            make: {"post": operation("make", None, &giving("note"))},
            other: {"post": operation("other", None, &giving("tag"))},
            read: {"post": operation("read", Some(id.clone()), &json!({}))},
        });
        assert_eq!(wired(paths, json!({"note": {"id": "n7"}}), "id"), format!(r#"POST /v1{read} {{"id":"n7"}}"#));
    }
}
