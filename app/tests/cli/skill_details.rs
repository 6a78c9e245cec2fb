//! What `skills NAME` shows of an imported operation.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{agreeable, project};

fn with_schemas(schemas: Value) -> Sandbox {
    let node = json!({"$ref": "#/components/schemas/Node"});
    let body = |schema: &Value| json!({"description": "", "content": {"application/json": {"schema": schema}}});
    let refused = json!({"description": ""});
    let document = json!({
        "openapi": "3.0.0",
        "info": {"title": "Trees", "version": "1"},
        "components": {"schemas": schemas},
        "paths": {"/nodes": {
            "get": {"operationId": "listNodes", "responses": {"200": body(&json!({"type": "array", "items": node}))}},
            "post": {
                "operationId": "addNode",
                "requestBody": body(&node),
                "responses": {"201": body(&node), "403": refused, "422": refused},
            },
        }},
    });
    project(&agreeable(), "openapi = \"api.json\"").file("api.json", document.to_string())
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

#[test]
fn it_shows_nested_fields_once_and_the_error_statuses() {
    let [node, user] = ["Node", "User"].map(|name| json!({"$ref": format!("#/components/schemas/{name}")}));
    let tags = json!({"type": "array", "items": object(json!({"colour": {"type": "string"}}))});
    let sandbox = with_schemas(json!({
        "Node": object(json!({"owner": user, "editor": user, "tags": tags, "parent": node})),
        "User": object(json!({"age": {"type": "integer"}})),
    }));
    let shown = sandbox.run(&["skills", "add_node"]).exits(0).says("error statuses: 403, 422").stdout;
    let (inputs, output) = shown.split_once("\noutput\n").unwrap();
    assert!(
        inputs.contains("  owner.age: integer, optional\n") && inputs.contains("  tags[*].colour: string"),
        "{shown}"
    );
    let lines = [
        "owner: object",
        "owner.age: integer",
        "editor: object, fields as in `owner`",
        "tags: array of object",
        "tags[*].colour: string",
        "parent: object, fields as in the output",
    ];
    assert_eq!(output.lines().map(str::trim).collect::<Vec<_>>(), lines);
    sandbox.run(&["skills", "list_nodes"]).exits(0).says("[*].owner.age: integer").never_says("error statuses");
    assert_eq!(sandbox.run(&["skills", "add_node", "--json"]).json()[0]["error_statuses"], json!([403, 422]));
}

#[test]
fn it_says_where_it_stops_in_a_deep_schema() {
    let deep = (0..8).fold(json!({"type": "string"}), |inner, _| object(json!({"a": inner})));
    let shown = with_schemas(json!({"Node": deep})).run(&["skills", "list_nodes"]).exits(0);
    shown.says("[*].a.a.a.a: object, fields in --json").never_says("a.a.a.a.a");
}
