//! HTTP skills that the configuration declares.

use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{calls, project};

#[test]
fn inputs_go_where_they_are_declared_and_outputs_feed_the_next_step() {
    let server = Server::start(|_| reply(200, json!({"id": 9007199254740993u64})));
    let skills = r#"
        [skills.open_ticket]
        method = "POST"
        path = "/queues/{queue}/tickets"
        inputs = { title = "string", urgent = { type = "boolean", in = "query" }, note = { type = "string", required = false } }
        body = { ticket = { title = "$inputs.title", note = "$inputs.note", source = "tests" } }
        outputs.id = { type = "integer", entity = "TicketId" }

        [skills.get_ticket]
        method = "GET"
        path = "/tickets/{id}"
        inputs.id = { type = "integer", entity = "TicketId" }
    "#;
    let open = json!({"skill": "open_ticket", "inputs": {"queue": "a b", "title": "say \"$hi\"", "urgent": true}, "outputs_as": "ticket"});
    calls(&project(&server, skills), json!([open, {"skill": "get_ticket", "inputs": {"id": "$ticket"}}])).exits(0);
    assert_eq!(server.lines(), ["POST /v1/queues/a%20b/tickets?urgent=true", "GET /v1/tickets/9007199254740993"]);
    assert_eq!(server.received()[0].body, r#"{"ticket":{"title":"say \"$hi\"","source":"tests"}}"#);
}

#[test]
fn a_computed_header_signs_the_bytes_that_are_sent() {
    let server = Server::start(|_| reply(200, json!({})));
    let rest = r#"
        headers.X-Signature = { "$expr" = "hex(hmac_sha256(vars.signing_key, request.body))" }
        headers.X-Signed = "${request.method} ${request.path}"
        [secrets]
        signing_key = "${KEY}"
        [skills.send]
        method = "POST"
        path = "/notes"
        content_type = "text/plain"
        inputs.text = "string"
        body = "$inputs.text"
    "#;
    let step = json!([{"skill": "send", "inputs": {"text": "what do ya want for nothing?"}}]);
    calls(&project(&server, rest).env("KEY", "Jefe"), step).exits(0);
    let headers = &server.received()[0].headers;
    // RFC 4231, test case 2.
    assert_eq!(headers["x-signature"], "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    assert_eq!(headers["x-signed"], "POST /v1/notes");
}

#[test]
fn graphql_errors_fail_the_step_even_beside_data() {
    let server = Server::start(
        |request| match serde_json::from_str::<Value>(&request.body).unwrap()["variables"]["id"].as_i64() {
            Some(1) => reply(200, json!({"data": {"user": {"name": "Ada"}}, "errors": []})),
            _ => reply(
                200,
                json!({"data": {"user": {"name": "Ada"}}, "errors": [{"message": "not allowed", "path": ["forbiddenWords"]}]}),
            ),
        },
    );
    let skill = "[skills.user]\npath = \"/graphql\"\ngraphql = \"query($id: Int!) { user(id: $id) { name } }\"\ninputs.id = \"integer\"";
    let sandbox = project(&server, skill);
    let is_ada = |id| json!({"plan": [{"skill": "user", "inputs": {"id": id}}], "asserts": [{"step": "user", "field": "user.name", "expected": "Ada"}]});
    sandbox.replays(is_ada(1)).exits(0);
    sandbox.replays(is_ada(2)).exits(1).says("not allowed");
    let is_refused = |id| json!({"plan": [{"skill": "user", "inputs": {"id": id}, "expect_error": {"status": 200, "message": "not allowed"}}]});
    sandbox.replays(is_refused(2)).exits(0);
    sandbox.replays(is_refused(1)).exits(1);
    let mut by_path = is_refused(2);
    by_path["plan"][0]["expect_error"]["message"] = "forbidden".into();
    sandbox.replays(by_path).exits(1);
}

#[test]
fn a_declaration_that_would_send_something_else_is_refused() {
    let server = Server::start(|_| reply(200, json!({})));
    let cases = [
        ("path = \"https://elsewhere.example/\"", "must start with /"),
        ("path = \"/a\"\ninputs.title = \"string\"\nbody = { a = 1 }", "would never be sent"),
        ("path = \"/a\"\ninputs.title = \"string\"\nbody = \"$inputs.titel\"", "did you mean `title`"),
        ("path = \"/a\"\ninputs.Host = { type = \"string\", in = \"header\" }", "where the request goes"),
        ("path = \"/a\"\ninputs.token = \"string\"\nheaders.X-Token = \"$inputs.token\"", "in = \"template\""),
        ("path = \"/a\"\nheaders.Content-Type = \"text/xml\"", "set `content_type`"),
        ("path = \"/a\"\ngraphql = \"query($userId: ID) { a }\"\ninputs.user = \"string\"", "no variable `$user`"),
        ("path = \"/a/${vars.team}\"", "cannot read `vars.team`"),
        ("path = \"/a\"\ninputs.title = \"text\"", "must be string, integer"),
    ];
    for (keys, message) in cases {
        project(&server, &format!("[skills.send]\nmethod = \"POST\"\n{keys}")).run(&["skills"]).exits(2).says(message);
    }
}

#[test]
fn a_value_is_sent_or_the_step_fails() {
    let server = Server::start(|_| reply(200, json!({})));
    let send = |keys: &str, inputs: Value| {
        let skill = format!("[skills.send]\nmethod = \"POST\"\npath = \"/a#b\"\ninputs.a = \"string\"\n{keys}");
        calls(&project(&server, &skill), json!([{"skill": "send", "inputs": inputs}]))
    };
    let both = json!({"a": "1", "b": "2"});
    send("inputs.b = { type = \"string\", in = \"whole_body\" }", both.clone()).exits(1).says("`a` has no place");
    send("inputs.b = { type = \"string\", name = \"a\" }", both.clone()).exits(1).says("two inputs");
    let joined = "inputs.b.required = false\nbody.name = \"${inputs.a} ${inputs.b}\"";
    send(joined, json!({"a": "1"})).exits(1).says("inputs.b");
    assert_eq!(server.lines(), [""; 0]);
    send("inputs.b = { in = \"query\" }", both.clone()).exits(0);
    send("inputs.b = { in = \"header\" }\nheaders.b = \"usual\"", both).exits(0);
    let received = server.received();
    assert_eq!([&received[0].line, &received[1].headers["b"]], ["POST /v1/a?b=2", "2"]);
}
