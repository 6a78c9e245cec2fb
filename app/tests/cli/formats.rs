//! Replies in XML and as forms, the `schema` operator, and the functions of expressions.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::server::Server;
use crate::{answering, calls, checks, probes, reply_with};

const ORDER: &str =
    r#"<order id="7"><token>token-in-xml</token><lines><line><n>2</n></line></lines><gift><a/><b/></gift></order>"#;

fn giving(status: u16, media_type: &'static str, body: &'static str, rest: &str) -> Sandbox {
    probes(&Server::start(move |_| reply_with(status, &[("content-type", media_type)], body)), rest)
}

#[test]
fn paths_read_xml_and_its_text_can_still_be_checked() {
    let sandbox = giving(200, "application/xml", ORDER, "");
    checks(&sandbox, json!({"field": "order.@id", "expected": "7"})).exits(0);
    checks(&sandbox, json!({"field": "order.lines.line[*].n", "expected": ["3"]})).exits(1).never_says("token-in-xml");
    checks(&sandbox, json!({"op": "contains", "expected": "<n>2</n>"})).exits(0);
    checks(&sandbox, json!({"field": "order.gift", "op": "length", "expected": 2}))
        .exits(1)
        .says("this is one XML element");
    checks(&sandbox, json!({"expr": "size(reply.order.gift) == 2"})).exits(1).says("this is one XML element");
    checks(&sandbox, json!({"field": "order.@id", "op": "gt", "expected": 5})).exits(1).says("double(x)");
    checks(&giving(200, "text/xml", "<a><b></a>", ""), json!({"field": "a", "op": "exists"}))
        .exits(1)
        .says("not well-formed XML");
    let as_text = giving(200, "text/xml", ORDER, "[skills.\"loo*\"]\noutput = { type = \"string\" }");
    checks(&as_text, json!({"expr": "reply.startsWith('<order')"})).exits(0);
}

#[test]
fn a_form_is_data_also_in_a_refusal() {
    let sandbox = giving(400, "application/x-www-form-urlencoded", "error=bad+code&hint=a%26b", "");
    let step = json!({"skill": "look", "inputs": {"name": "it"}, "expect_error": {"status": 400}});
    sandbox
        .replays(
            json!({"plan": [step], "asserts": [{"step": "look", "expected": {"error": "bad code", "hint": "a&b"}}]}),
        )
        .exits(0);
}

#[test]
fn a_text_is_found_in_a_form_although_it_is_encoded() {
    let leaking = giving(200, "application/x-www-form-urlencoded", "mail=a%40b.c", "");
    checks(&leaking, json!({"op": "not_contains", "expected": "a@b.c"})).exits(1);
}

#[test]
fn a_schema_is_checked_and_must_be_able_to_fail() {
    let sandbox = answering(r#"{"id": 7, "mail": "nobody", "password": "hunter2-long", "tags": ["a"]}"#);
    let fits = |field: &str, schema| checks(&sandbox, json!({"field": field, "op": "schema", "expected": schema}));
    let properties = json!({"id": {"$ref": "#/$defs/id"}, "password": {"type": "string", "pattern": "^h.*g$"}});
    fits("$", json!({"type": "object", "properties": properties, "$defs": {"id": {"type": "integer"}}}))
        .exits(0)
        .says(r#""password":{"type":"string""#);
    fits("$", json!({"required": ["name"], "properties": {"password": {"maxLength": 3}}}))
        .exits(1)
        .says("\"name\" is a required")
        .never_says("hunter2");
    fits("mail", json!({"format": "email"})).exits(1).says("email");
    fits("tags", json!({"required": ["id"]})).exits(1).says("`required` does not apply");
    fits("$", json!({"type": "object", "properties": {"data": {"type": "string"}}}))
        .exits(1)
        .says("none of the schema's `properties`");
    fits("$", json!({"properties": {"mail": {"minimum": 5}}})).exits(1).says("`minimum` does not apply");
    fits("tags[*].name", json!({"items": {"type": "string"}})).exits(1).says("matches nothing");
    fits("id", json!({"type": "integer", "format": "int64"})).exits(0);
    fits("$", json!({"properties": {"id": {"minimun": 9}}})).exits(3).says("did you mean `minimum`?");
    fits("$", json!({"description": "anything"})).exits(3).says("every value passes");
    fits("$", json!({"type": "whole"})).exits(3).says("not a JSON Schema");
}

#[test]
fn expressions_have_string_list_and_url_functions() {
    let sandbox = answering(
        r#"{"name": " Ann Lee ", "items": [{"n": 2.5}, {"n": 1}, {"n": 0.1}], "tags": ["b", "a", "b"], "codes": ["10", "9"],
        "times": ["2027-01-01T10:00:00+08:00", "2027-01-01T05:00:00Z"]}"#,
    );
    for claim in [
        "reply.name.trim().lowerAscii().split(' ') == ['ann', 'lee']",
        "reply.name.replace(' ', '').substring(0, 3) == 'Ann'",
        "reply.tags.distinct().sort().join('+') == 'a+b'",
        "reply.items.map(item, item.n).sum() == 3.6 && reply.items.map(item, item.n).max() == 2.5",
        "reply.times.sort() == reply.times",
        "reply.items.sortBy(item, item.n)[0].n == 0.1",
        "url_encode(reply.name + '&/') == '%20Ann%20Lee%20%26%2F' && url_decode('a%2Bb') == 'a+b'",
    ] {
        checks(&sandbox, json!({"expr": claim})).exits(0);
        checks(&sandbox, json!({"expr": format!("!({claim})")})).exits(1).says("the expression is false");
    }
    checks(&sandbox, json!({"expr": "reply.name.toLowerCase() == 'a'"})).exits(3).says("did you mean `lowerAscii`?");
    checks(&sandbox, json!({"expr": "urlencode(reply.name) == 'a'"})).exits(3).says("`url_encode`");
    checks(&sandbox, json!({"expr": "reply.codes.sort() == reply.codes"})).exits(1).says("double(x)");
    let paged = answering(r#"{"items": [1, 2], "has_more": true}"#);
    checks(&paged, json!({"expr": "reply.items.sum() == 3"})).exits(1).says("got one page");
}

#[test]
fn a_web_page_passes_only_for_a_step_that_asks_for_html() {
    let server =
        Server::start(|_| reply_with(200, &[("content-type", "text/html")], "<!doctype html><html>Home</html>"));
    let sandbox = probes(&server, "[skills.\"*\"]\noutput = { type = \"object\" }");
    let asking =
        |accept| calls(&sandbox, json!([{"skill": "look", "inputs": {"name": "it"}, "headers": {"Accept": accept}}]));
    asking("application/json").exits(1).says("is a web page");
    asking("text/csv").exits(1).says("is a web page");
    asking("text/html").exits(0);
}

#[test]
fn a_schema_that_limits_a_list_is_not_met_by_one_page_of_it() {
    let sandbox = answering(r#"{"items": [1, 2], "has_more": true}"#);
    let fits = |schema| checks(&sandbox, json!({"field": "items", "op": "schema", "expected": schema}));
    fits(json!({"type": "array", "uniqueItems": true})).exits(1).says("got one page of it");
    fits(json!({"type": "array", "items": {"type": "integer"}})).exits(0);
}
