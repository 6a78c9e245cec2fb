//! `call`.

use serde_json::json;

use crate::support::server::{Server, reply};
use crate::{probes, reply_with};

#[test]
fn it_types_its_inputs_and_shows_the_reply_with_its_secrets_masked() {
    let long = "x".repeat(100_000);
    let body = format!(r#"{{"price": 1.50, "token": "a-secret-token", "long": "{long}"}}"#);
    let server = Server::start(move |_| reply_with(201, &[("etag", "v1")], &body));
    let sandbox = probes(&server, "identities.kim.bearer = \"token-of-kim\"");
    let arguments = ["call", "enrol", "code=007", "age=31", "vip=true", "--as", "kim"];
    sandbox.run(&arguments).exits(0).says("/v1/people  201").says("etag: v1").never_says("a-secret-token");
    let sent = &server.received()[0];
    assert_eq!(
        [&sent.body, &sent.headers["authorization"]],
        [r#"{"code":"007","age":31,"vip":true}"#, "Bearer token-of-kim"]
    );
    let ended = sandbox.run(&["call", "send", "name=a", "text=$x ${y}", "--json"]).exits(0).says("1.50");
    assert_eq!(ended.json(), json!({"price": 1.5, "token": "***", "long": long}));
    assert_eq!(server.received()[1].body, r#"{"text":"$x ${y}"}"#);
}

#[test]
fn a_mistake_sends_nothing_and_a_refusal_is_shown() {
    let server = Server::start(|_| reply(409, json!({"error": "taken"})));
    let sandbox = probes(&server, "");
    sandbox.run(&["call", "enrol", "code=a", "age=old"]).exits(3).says("`age` is an integer");
    sandbox.run(&["call", "enroll"]).exits(3).says("did you mean `enrol`?");
    assert_eq!(server.lines(), [""; 0]);
    assert_eq!(sandbox.run(&["call", "enrol", "code=a", "age=1", "--json"]).exits(1).says("taken").stdout, "");
}
