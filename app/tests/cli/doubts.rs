//! Asserts that hold and could not have failed.

use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::{answering, checks, probes};

const PEOPLE: &str = r#"{"name": "ada", "id": 1, "odd": "x\" || @.id || \"", "password_hash": "x",
    "items": [{"id": 1, "name": "ada", "status": "PAID"}, {"id": 2, "name": "bob", "status": "OPEN"}]}"#;

#[test]
fn a_reference_in_a_filter_is_a_value_and_never_syntax() {
    let sandbox = answering(PEOPLE);
    for filter in [r#"@.name=="${reply.name}""#, "@.name=='$reply.name'", "@.id==$reply.id", "@.id=='${reply.id}'"] {
        checks(&sandbox, json!({"field": format!("items[?{filter}]"), "op": "absent"})).exits(1).says("is there");
    }
    checks(&sandbox, json!({"field": r#"items[?@.name=="${reply.odd}"]"#, "op": "absent"})).exits(0);
    checks(&sandbox, json!({"field": "items[:1].id", "expected": "$reply.items[?@.name=='${reply.name}'].id"}))
        .exits(0);
    checks(&sandbox, json!({"field": "items[?@.name=='${t.name}']", "op": "absent"})).exits(3).says("`t`");
    checks(&sandbox, json!({"expr": "reply.items.all(i, i.name != '${reply.name}')"})).exits(3).says("the name alone");
}

#[test]
fn an_absence_fails_where_the_value_could_not_have_been_found() {
    let sandbox = answering(PEOPLE);
    for (field, cause) in [
        ("items[?@.id=='1']", "which is a number, with a string"),
        ("items[?@.status=='paid']", "other capitals"),
        ("items[?@.state=='PAID']", "no item has `@.state`"),
        ("passwordHash", "there is `password_hash`"),
        ("$..pasword_hash", "there is `password_hash`"),
        ("itms[?@.id==1]", "missing too"),
    ] {
        checks(&sandbox, json!({"field": field, "op": "absent"})).exits(1).says(cause);
    }
    for field in ["items[?@.id==3]", "items[?@.status=='LOST']", "items[?@.deleted_at]", "ssn", "$..ssn", "_id"] {
        checks(&sandbox, json!({"field": field, "op": "absent"})).exits(0);
    }
    for expr in ["!has(reply.passwordHash)", "!('passwordHash' in reply)"] {
        checks(&sandbox, json!({"expr": expr})).exits(1).says("there is `password_hash`");
    }
}

#[test]
fn what_any_reply_would_meet_is_refused() {
    for assert in [
        json!({"field": "name", "op": "matches", "expected": ".*"}),
        json!({"field": "items[?search(@.name, 'x*')]", "op": "exists"}),
        json!({"expr": "reply.name.matches('^.*$')"}),
        json!({"expr": "size(reply.items) >= 0"}),
        json!({"expr": "reply.id != 1 || reply.id != 2"}),
        json!({"of": "status", "op": "lt", "expected": 600}),
    ] {
        checks(&answering(PEOPLE), assert).exits(3).says("assert-on-nothing");
    }
}

#[test]
fn an_expression_orders_values_as_the_operators_do() {
    let sandbox = answering(r#"{"after": "900.00", "before": "1000.00", "at": "2027-02-09 00:30:21"}"#);
    checks(&sandbox, json!({"expr": "reply.after > reply.before"})).exits(1).says("double(x)");
    checks(&sandbox, json!({"expr": "double(reply.after) < double(reply.before)"})).exits(0);
    checks(&sandbox, json!({"field": "after", "op": "ne", "expected": "900"})).exits(1).says("another spelling");
    checks(&sandbox, json!({"of": "headers", "field": "Content-Length", "op": "lt", "expected": 100})).exits(0);
    checks(&sandbox, json!({"expr": "reply.at > '2027-2-9 0:30'"})).exits(0);
    checks(&sandbox, json!({"field": "at", "op": "gt", "expected": "2027-02-09 00:30:20"})).exits(0);
    checks(&sandbox, json!({"field": "at", "op": "gt", "expected": "2027-02-09T00:30:21"})).exits(1);
}

#[test]
fn numbers_that_differ_are_never_equal() {
    let sandbox = answering(r#"{"sum": 12345678901234567.89}"#);
    let expects = |number: &str| {
        let plan = format!(
            r#"{{"plan": [{{"skill": "look", "inputs": {{"name": "a"}}}}], "asserts": [{{"step": "look", "field": "sum", "expected": {number}}}]}}"#
        );
        std::fs::write(sandbox.path().join("plan.json"), plan).unwrap();
        sandbox.run(&["run", "plan.json"])
    };
    expects("12345678901234567.89").exits(0);
    expects("12345678901234567.01").exits(1).says("differ");
    expects("12345678901234568").exits(1);
    let texts = answering(r#"{"a": "1000000000000000001", "b": "1000000000000000002"}"#);
    checks(&texts, json!({"expr": "double(reply.a) == double(reply.b)"})).exits(1).says("differ");
    checks(&sandbox, json!({"expr": "reply.sum == 12345678901234567.01"})).exits(1).says("differ");
}

#[test]
fn only_the_apis_own_404_is_the_expected_one() {
    let server = Server::start(|request| match request.line.as_str() {
        "GET /v1/nest" => reply(404, json!({"message": "Cannot GET /v1/nest"})),
        "GET /v1/own" => reply(404, json!({"error": "no such order"})),
        _ => Reply::Raw(
            404,
            vec![("content-type", "text/html".into())],
            "<html><h1>404 Not Found</h1>nginx</html>".into(),
        ),
    });
    let sandbox = probes(&server, "");
    let refused = |name: &str| {
        sandbox.replays(json!({"plan": [{"skill": "look", "inputs": {"name": name}, "expect_error": {"status": 404}}]}))
    };
    refused("own").exits(0);
    refused("nest").exits(1).says("a wrong `base_url`");
    refused("other").exits(1).says("a wrong `base_url`");
    sandbox.run(&["doctor"]).exits(2).says("correct `services.api.base_url`");
}

#[test]
fn two_spellings_of_one_instant_do_not_differ() {
    let sandbox = answering(r#"{"made": "2027-01-01T11:00:00+08:00", "changed": "2027-01-01T03:00:00Z"}"#);
    checks(&sandbox, json!({"expr": "reply.made != reply.changed"})).exits(1).says("another spelling");
}

#[test]
fn a_cell_is_not_ordered_as_text() {
    answering(r#"{"sum": "900"}"#)
        .file("rows.csv", "least\n1000\n")
        .replays(json!({
            "matrix": {"row": {"file": "rows.csv"}},
            "plan": [{"skill": "look", "inputs": {"name": "a"}, "outputs_as": "reply"}],
            "asserts": [{"expr": "reply.sum >= matrix.row.least"}],
        }))
        .exits(1)
        .says("double(x)");
}
