//! Skills from a GraphQL schema file. The end-to-end suite runs them, and introspection, on a real GraphQL server.

use serde_json::{Value, json};

use crate::project;
use crate::support::server::{Server, reply};

const SCHEMA: &str = "type Query { book(id: ID!): Book }\ntype Book { id: ID!, title: String!, reviews: [Review!]! }\ntype Review { stars: Int }";

#[test]
fn a_query_is_a_skill_whose_asserts_are_held_to_the_selected_fields() {
    let server = Server::start(|_| reply(200, json!({"data": {"book": {"id": "1", "title": "Emma"}}})));
    let sandbox = project(&server, "graphql = 'schema.graphql'")
        .file("schema.graphql", format!("\u{feff}{}", SCHEMA.replace('\n', "\r\n")));
    let checks = |assert: Value| {
        sandbox.replays(json!({"plan": [{"skill": "book", "inputs": {"id": "1"}}], "asserts": [assert]}))
    };
    checks(json!({"step": "book", "field": "book.title", "expected": "Emma"})).exits(0).never_says("warning");
    let sent = &server.received()[0];
    let expected = json!({"query": "query($id: ID!) { book(id: $id) { id title } }", "variables": {"id": "1"}});
    assert_eq!((sent.line.as_str(), sent.body.parse::<Value>().unwrap()), ("POST /v1/graphql", expected));
    checks(json!({"step": "book", "field": "book.reviews", "op": "absent"})).exits(3).says("has no field `reviews`");
    checks(json!({"step": "book", "field": "$..stars", "op": "absent"})).exits(3).says("does not select `stars`");

    let plan = json!({"plan": [{"skill": "book", "inputs": {"id": "1"}}], "asserts": [{"step": "book", "field": "book.id", "expected": "1"}]});
    sandbox.plan(plan).run(&["export", "plan.json", "--to", "hurl"]).exits(0).says("$.data.book.id").says("$.errors");
}

#[test]
fn a_schema_that_cannot_be_had_is_reported_with_the_fix() {
    let server = Server::start(|_| reply(200, json!({"errors": [{"message": "introspection is off"}]})));
    project(&server, "graphql = true").run(&["skills"]).exits(2).says("introspection is off").says("schema.graphql");
    project(&server, "graphql = 'a.graphql'")
        .file("a.graphql", "type Query {\n  a: }")
        .run(&["skills"])
        .exits(2)
        .says("2:6");
}
