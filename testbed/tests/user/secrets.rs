use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::{answered, step, testbed};

#[test]
fn a_secret_is_sent_whole_and_shown_in_no_encoding() {
    let basic = "dXNlcjpwQHNzICJ3Ig==";
    let server = Server::start(move |request| {
        reply(200, json!({"seen": [request.line, request.body, basic], "access_token": "t0k \"en\"/+1"}))
    });
    let plan = json!({
        "plan": [
            {"skill": "spread", "inputs": {"value": "$vars.phrase"}, "outputs_as": "first"},
            {"skill": "spread", "inputs": {"value": "$first.access_token"}},
            {"skill": "explode", "inputs": {"message": "${vars.phrase} and ${first.access_token}"}, "after": ["first"]},
        ],
        "asserts": [{"step": "first", "field": "access_token", "op": "ne", "expected": "$vars.phrase"}],
    });
    let config = format!("services.api.base_url = \"{}\"\nsecrets.phrase = \"${{PHRASE}}\"", server.url);
    let sandbox = testbed().file("skillflow.toml", config).env("PHRASE", "p@ss \"w\"").plan(plan);
    for arguments in [&["run", "plan.json"][..], &["run", "--json", "plan.json"]] {
        let ended = sandbox.run(arguments).exits(1).says("panicked: ").says("***");
        ["p@ss", "p%40ss", "pwQHNzICJ3", "t0k"].iter().fold(ended, |ended, part| ended.never_says(part));
    }
    assert_eq!(server.lines()[0], "POST /spread/p%40ss%20%22w%22?q=p%40ss+%22w%22");
}

#[test]
fn a_short_secret_is_masked_by_field_and_mangles_nothing_else() {
    let server = Server::start(|_| reply(200, json!({"order": 41237, "password": "123"})));
    let plan = json!({
        "plan": [step("send", "a", json!({"inputs": {"name": "a", "body": {"code": "$vars.pin"}}}))],
        "asserts": [{"step": "a", "field": "password", "expected": "$vars.pin"}, {"step": "a", "field": "order", "expected": "$vars.pin"}],
    });
    let config = format!("services.api.base_url = \"{}\"\nsecrets.pin = \"123\"", server.url);
    let ended = testbed().file("skillflow.toml", config).plan(plan).run(&["run", "--json", "plan.json"]);
    assert_eq!(ended.events("assert")[0]["outcome"], "passed");
    ended.exits(1).says("\"order\":41237").never_says("\"123\"");
}

#[test]
fn no_credential_follows_a_redirect_abroad_and_cookies_stay_with_their_run() {
    let abroad = Server::start(|request| match request.line.as_str() {
        "GET /hop" => Reply::Raw(302, vec![("location", "/end".into())], String::new()),
        _ => reply(200, json!({})),
    });
    let hop = format!("{}/hop", abroad.url);
    let home = Server::start(move |request| match request.line.as_str() {
        "GET /away" => Reply::Raw(
            302,
            vec![("location", hop.clone()), ("set-cookie", "sid=a-long-session-id".into())],
            String::new(),
        ),
        _ => reply(200, json!({})),
    });
    let plan = json!({"plan": [step("look", "away", json!({})), step("send", "back", json!({}))], "asserts": answered("back")});
    let config = format!(
        "[services.api]\nbase_url = \"{}\"\nheaders = {{ Authorization = \"token abc\", X-Tenant = \"${{TENANT}}\" }}",
        home.url
    );
    let sandbox =
        testbed().file("skillflow.toml", config).env("TENANT", "t-1").file("again.json", plan.to_string()).plan(plan);
    sandbox
        .run(&["run", "--json", "."])
        .exits(0)
        .never_says("a-long-session-id")
        .never_says("token abc")
        .never_says("\"t-1\"");

    let cookies: Vec<_> = home.received().iter().map(|request| request.headers.contains_key("cookie")).collect();
    assert_eq!(cookies, [false, true, false, true]);
    assert!(home.received().iter().all(|request| request.headers["x-tenant"] == "t-1"));
    assert_eq!(abroad.received().len(), 4);
    for request in abroad.received() {
        assert!(
            ["authorization", "x-tenant", "cookie"].iter().all(|name| !request.headers.contains_key(*name)),
            "{request:?}"
        );
    }
}
