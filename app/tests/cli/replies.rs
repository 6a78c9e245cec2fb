//! Asserts see a reply as it came, and its values go on as they came.

use serde_json::json;

use crate::support::server::{Reply, Server};
use crate::{calls, checks, probes, project};

fn giving(header: &'static str, value: &'static str, body: impl Into<Vec<u8>>) -> Server {
    let body = body.into();
    Server::start(move |_| Reply::Bytes(200, vec![(header, value.into())], body.clone()))
}

#[test]
fn a_reply_is_read_in_its_declared_charset() {
    let body = encoding_rs::GBK.encode(r#"{"error": "库存不足"}"#).0;
    let sandbox = probes(&giving("content-type", "application/json; charset=GBK", body.clone()), "");
    checks(&sandbox, json!({"field": "error", "expected": "库存不足"})).exits(0);
    checks(&sandbox, json!({"field": "error", "op": "absent"})).exits(1);
    checks(&probes(&giving("content-type", "application/json", body), ""), json!({"field": "error", "op": "absent"}))
        .exits(1);
}

#[test]
fn a_refusals_message_is_read_in_its_declared_charset() {
    let header = || vec![("content-type", "application/json; charset=GBK".into())];
    let server = Server::start(move |_| {
        Reply::Bytes(409, header(), encoding_rs::GBK.encode(r#"{"error": "库存不足"}"#).0.into())
    });
    let step =
        json!({"skill": "look", "inputs": {"name": "a"}, "expect_error": {"status": 409, "message": "库存不足"}});
    probes(&server, "").replays(json!({"plan": [step]})).exits(0);
}

#[test]
fn a_compressed_reply_is_decoded_and_keeps_its_headers() {
    let sandbox = probes(&giving("content-encoding", "br", *b"\x8b\x00\x80{}\x03"), "");
    checks(&sandbox, json!({"expected": {}})).exits(0);
    checks(&sandbox, json!({"of": "headers", "field": "Content-Encoding", "op": "absent"})).exits(1).says("br");
}

#[test]
fn a_sign_in_page_is_not_the_operations_reply() {
    let server = Server::start(|request| match request.line.as_str() {
        "GET /v1/admin" => Reply::Raw(302, vec![("location", "/login?next=admin".into())], String::new()),
        _ => Reply::Raw(200, vec![("content-type", "text/html".into())], "<html><input type=password></html>".into()),
    });
    for name in ["admin", "orders"] {
        calls(&probes(&server, ""), json!([{"skill": "look", "inputs": {"name": name}}])).exits(1).says("sign-in page");
    }
}

#[test]
fn a_number_goes_on_as_it_came() {
    let server = giving("content-type", "application/json", r#"{"long": 1234.56789012345678901, "price": 123.00}"#);
    let skill = "[skills.pay]\nmethod = \"POST\"\npath = \"/pay/{price}\"\ninputs = { price = \"number\", long = \"number\", note = \"string\" }";
    let inputs = json!({"price": "$it.price", "long": "$it.long", "note": "${it.price} yuan"});
    let steps =
        json!([{"skill": "look", "inputs": {"name": "a"}, "outputs_as": "it"}, {"skill": "pay", "inputs": inputs}]);
    calls(&probes(&server, skill), steps).exits(0);
    let sent = server.received().remove(1);
    assert_eq!(
        [sent.line, sent.body],
        ["POST /v1/pay/123.00", r#"{"long":1234.56789012345678901,"note":"123.00 yuan"}"#]
    );
}

#[test]
fn a_body_template_keeps_text_as_text_in_its_declared_charset() {
    let server = crate::agreeable();
    for (media_type, template, sent) in [
        ("application/xml", "<n>${inputs.name}</n>", "<n>A &amp; &lt;库&gt;</n>"),
        ("application/x-www-form-urlencoded; charset=GBK", "n=${inputs.name}", "n=A+%26+%3C%BF%E2%3E"),
    ] {
        let skill = format!(
            "[skills.tell]\nmethod = \"POST\"\npath = \"/\"\ninputs.name = \"string\"\ncontent_type = \"{media_type}\"\nbody = \"{template}\""
        );
        calls(&project(&server, &skill), json!([{"skill": "tell", "inputs": {"name": "A & <库>"}}])).exits(0);
        assert_eq!(server.received().pop().unwrap().body, sent);
    }
}

#[test]
fn plain_http_needs_no_certificate_store() {
    let sandbox = probes(&crate::agreeable(), "").env("SSL_CERT_FILE", "/dev/null").env("SSL_CERT_DIR", "/dev/null");
    checks(&sandbox, json!({"field": "state", "expected": "ok"})).exits(0);
}

#[test]
fn a_cookie_that_a_redirect_set_is_not_absent() {
    let server = Server::start(|request| match request.line.as_str() {
        "GET /v1/it" => {
            Reply::Raw(302, vec![("location", "/v1/b".into()), ("set-cookie", "a=b".into())], String::new())
        }
        _ => crate::reply(200, json!({})),
    });
    checks(&probes(&server, ""), json!({"of": "headers", "field": "Set-Cookie", "op": "absent"}))
        .exits(1)
        .says("set a cookie");
}

#[test]
fn a_json_body_that_is_written_as_text_is_refused() {
    let skill = "[skills.tell]\nmethod = \"POST\"\npath = \"/\"\nbody = '{\"a\": 1}'";
    project(&crate::agreeable(), skill).run(&["skills"]).exits(2).says("write it as a table");
}
