//! What the schemas of an OpenAPI document accept in a request, and demand of a reply.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};
use crate::{agreeable, calls, project, skillflow};

/// A project whose one operation is `act`.
fn with(server: &Server, mut operation: Value, schemas: Value) -> Sandbox {
    operation["operationId"] = "act".into();
    let document =
        json!({"openapi": "3.1.0", "paths": {"/it": {"post": operation}}, "components": {"schemas": schemas}});
    project(server, "openapi = \"api.json\"\nresponses = \"strict\"").file("api.json", document.to_string())
}

#[test]
fn a_strict_reply_meets_every_keyword() {
    for (schema, right, wrong) in [
        (
            json!({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}),
            json!({"a": 1}),
            json!({"b": 1}),
        ),
        (json!({"properties": {"salary": false}}), json!({}), json!({"salary": 1})),
        (json!({"contains": {"const": 1}}), json!([2, 1]), json!([2])),
        (json!({"dependentRequired": {"a": ["b"]}}), json!({"b": 1}), json!({"a": 1})),
        (json!({"propertyNames": {"maxLength": 1}}), json!({"a": 1}), json!({"ab": 1})),
        (json!({"items": {"format": "int32"}}), json!([1]), json!([3_000_000_000_u64])),
        (json!({"items": {"format": "date"}}), json!(["2027-02-09"]), json!(["2027-02-30"])),
        (json!({"items": {"pattern": r"^[\w-.]+$"}}), json!(["a-b.c"]), json!(["a b"])),
    ] {
        let operation = json!({"responses": {"200": {"content": {"application/json": {"schema": schema}}}}});
        let server =
            Server::start(move |request| reply(200, if request.repeats == 0 { &right } else { &wrong }.clone()));
        let sandbox = with(&server, operation, json!({}));
        calls(&sandbox, json!([{"skill": "act"}])).exits(0);
        calls(&sandbox, json!([{"skill": "act"}])).exits(1);
    }
}

#[test]
fn ordinary_bodies_are_accepted() {
    let pet = json!({"$ref": "#/components/schemas/Pet"});
    let schemas = json!({
        "Pet": {"properties": {"kind": {"type": "string"}}, "discriminator": {"propertyName": "kind"}},
        "Cat": {"allOf": [pet, {"properties": {"lives": {"type": "integer"}}}]},
    });
    let owner =
        json!({"properties": {"id": {"type": "integer", "readOnly": true}, "name": {}}, "required": ["id", "name"]});
    for (schema, inputs, sent) in [
        (pet, json!({"kind": "Cat", "lives": 9}), r#"{"kind":"Cat","lives":9}"#),
        (json!({"properties": {"a": {}}, "additionalProperties": {"type": "integer"}}), json!({"b": 2}), r#"{"b":2}"#),
        (json!({"properties": {"a": {}}, "required": ["a"]}), json!({}), ""),
        (
            json!({"properties": {"md": {"type": "object", "properties": {}}}}),
            json!({"md": {"a": 1}}),
            r#"{"md":{"a":1}}"#,
        ),
        (json!({"properties": {"owner": owner}}), json!({"owner": {"name": "a"}}), r#"{"owner":{"name":"a"}}"#),
    ] {
        let (server, operation) =
            (agreeable(), json!({"requestBody": {"content": {"application/json": {"schema": schema}}}}));
        calls(&with(&server, operation, schemas.clone()), json!([{"skill": "act", "inputs": inputs}])).exits(0);
        assert_eq!(server.received()[0].body, sent);
    }
}

#[test]
fn a_multipart_body_follows_its_encoding() {
    let content = json!({
        "schema": {"properties": {"file": {}, "tags": {"type": "array", "items": {"type": "string"}}}},
        "encoding": {"file": {"contentType": "image/png"}, "tags": {"explode": false}},
    });
    let server = agreeable();
    let sandbox = with(&server, json!({"requestBody": {"content": {"multipart/form-data": content}}}), json!({}));
    calls(&sandbox.file("a.bin", "pixels"), json!([{"skill": "act", "inputs": {"file": "a.bin", "tags": ["x", "y"]}}]))
        .exits(0);
    let body = server.received().remove(0).body;
    assert!(body.contains("Content-Type: image/png\r\n\r\npixels\r\n") && body.contains("\r\n\r\nx,y\r\n"), "{body}");
}

#[test]
fn a_swagger_2_document_gives_its_own_scheme_its_authorization_and_its_collection_format() {
    let parameters = json!([
        {"name": "Authorization", "in": "header", "type": "string", "required": true},
        {"name": "ids", "in": "formData", "type": "array", "items": {"type": "integer"}, "collectionFormat": "pipes"},
    ]);
    let server = Server::start(move |request| {
        let paths = json!({"/it": {"post": {"operationId": "act", "parameters": parameters}}});
        reply(200, json!({"swagger": "2.0", "host": request.headers["host"], "paths": paths}))
    });
    let sandbox = skillflow();
    sandbox.run(&["init", "--openapi", &format!("{}/api.json", server.url)]).exits(0);
    calls(&sandbox, json!([{"skill": "act", "inputs": {"Authorization": "Bearer x", "ids": [1, 2]}}])).exits(0);
    let sent = server.received().pop().unwrap();
    assert_eq!([&sent.headers["authorization"], &sent.body.replace("%7C", "|")], ["Bearer x", "ids=1|2"]);
}

#[test]
fn a_filter_on_a_declared_field_may_find_that_no_item_has_it() {
    let schema = json!({"type": "array", "items": {"properties": {"id": {}, "deleted": {"type": "boolean"}}}});
    let operation = json!({"responses": {"200": {"content": {"application/json": {"schema": schema}}}}});
    let asserts = json!([{"step": "act", "field": "[?@.deleted==true]", "op": "absent"}]);
    let sandbox = with(&Server::start(|_| reply(200, json!([{"id": 1}]))), operation, json!({}));
    sandbox.replays(json!({"plan": [{"skill": "act"}], "asserts": asserts})).exits(0);
}

#[test]
fn an_error_in_json_is_not_the_declared_download() {
    let server = Server::start(|_| Reply::Raw(200, vec![("content-type", "application/json".into())], "{}".into()));
    let sandbox = with(&server, json!({"responses": {"200": {"content": {"application/pdf": {}}}}}), json!({}));
    calls(&sandbox, json!([{"skill": "act"}])).exits(1).says("not what the skill declares");
}

#[test]
fn an_optional_list_of_files_is_sent_as_files() {
    let files =
        json!({"anyOf": [{"type": "array", "items": {"type": "string", "format": "binary"}}, {"type": "null"}]});
    let (server, content) = (agreeable(), json!({"multipart/form-data": {"schema": {"properties": {"files": files}}}}));
    let sandbox = with(&server, json!({"requestBody": {"content": content}}), json!({})).file("a.bin", "pixels");
    calls(&sandbox, json!([{"skill": "act", "inputs": {"files": ["a.bin"]}}])).exits(0);
    assert!(server.received()[0].body.contains("pixels"));
}
