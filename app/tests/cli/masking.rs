//! Short secrets, the usual names of credentials, and failures that must be explained without showing a secret.

use serde_json::json;

use crate::support::server::{Reply, Server, reply};
use crate::{answering, checks, probe, probes};

#[test]
fn a_short_secret_is_in_no_output_and_no_stored_file() {
    let server = Server::start(|_| reply(400, json!({"error": "k3y-abc and 123 do not open order 41237"})));
    let sandbox =
        probes(&server, "[secrets]\nkey = \"k3y-abc\"\ndoor = \"123\"").file("a.json", probe("look", "a", json!({})));
    let ended = sandbox.run(&["run", "a.json", "--junit=r.xml", "--html=r.html", "--events=r.jsonl"]).exits(1);
    ended.says("*** and *** do not open order 41237").never_says("k3y");
    for file in
        walkdir::WalkDir::new(sandbox.path()).into_iter().flatten().filter(|file| file.file_name() != "skillflow.toml")
    {
        assert!(!std::fs::read_to_string(file.path()).unwrap_or_default().contains("k3y"), "{file:?}");
    }
}

#[test]
fn the_usual_names_of_credentials_are_masked() {
    let body =
        r#"{"session_id": "marker1", "bearer": "marker2", "api_keys": ["marker3"], "otp": 271828, "state": "new"}"#;
    checks(&answering(body), json!({"field": "state", "expected": "old"}))
        .exits(1)
        .never_says("marker")
        .never_says("271828");
}

#[test]
fn a_failed_assert_on_a_secret_says_how_the_two_differ() {
    let cookie = || vec![("set-cookie", "sid=marker-of-a-session; Path=/; HttpOnly".into())];
    let sandbox = probes(&Server::start(move |_| Reply::Raw(200, cookie(), r#"{"token": "marker-1 "}"#.into())), "");
    checks(&sandbox, json!({"field": "token", "expected": "marker-1"}))
        .exits(1)
        .says("only in the spaces")
        .never_says("marker");
    let secure = json!({"of": "headers", "field": "Set-Cookie", "op": "contains", "expected": "Secure"});
    checks(&sandbox, secure).exits(1).says("sid=***; Path=/; HttpOnly").says("Secure").never_says("marker");
}

#[test]
fn a_typed_password_is_masked_in_a_table_and_in_any_input_but_a_title_keeps_its_words() {
    let feature = "Feature: Accounts\n Scenario: Password reset works\n  When I log in by email\n   | email | password |\n   \
        | test@test.com | Zx9marker7 |\n  Then it is refused with 401\n";
    let sandbox = crate::skillflow().file("a.feature", feature);
    sandbox.run(&["--demo", "cases", "a.feature", "--list"]).exits(0).says("Password reset works").never_says("marker");
    sandbox
        .run(&["--demo", "ask", "log in by email using Zx9marker7 as the password, expect 401"])
        .says("login_email")
        .never_says("marker");
}
