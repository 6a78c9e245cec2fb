//! Identities that log in, and users whom a plan creates.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Received, Reply, Server, reply};
use crate::{agreeable, calls, probe, probes, reply_with, skillflow};

const SIGN_IN: &str = r#"
[skills.sign_in]
method = "POST"
path = "/sessions"
inputs = { user = "string", word = { type = "string", secret = true } }
"#;

fn header<'r>(request: &'r Received, name: &str) -> &'r str {
    request.headers.get(name).map_or("", String::as_str)
}

/// It gives a new ticket and a cookie for each login, and takes only the latest. `/expire` ends that one.
fn desk() -> Server {
    let latest = Arc::new(AtomicUsize::new(0));
    Server::start(move |request| {
        if request.line == "POST /v1/sessions" {
            if !request.body.contains("open-sesame") {
                return reply(401, json!({"error": "wrong password"}));
            }
            let number = latest.fetch_add(1, Ordering::SeqCst) + 1;
            return reply_with(
                200,
                &[("set-cookie", &format!("sid=session-{number}; Path=/"))],
                &format!(r#"{{"ticket": "ticket-no-{number}"}}"#),
            );
        }
        let number = latest.load(Ordering::SeqCst);
        if [header(request, "x-ticket"), header(request, "cookie")]
            != [format!("ticket-no-{number}"), format!("sid=session-{number}")]
        {
            return reply(401, json!({"error": "who are you?"}));
        }
        latest.fetch_add(usize::from(request.line.ends_with("/expire")), Ordering::SeqCst);
        if request.line.ends_with("/locked") { reply(401, json!({})) } else { reply(200, json!({"state": "ok"})) }
    })
}

fn as_kim(server: &Server, password: &str) -> Sandbox {
    let identity = r#"identity = "kim"
[services.api.identities.kim]
login = { skill = "sign_in", inputs = { user = "kim", word = "$vars.word" } }
headers = { X-Ticket = "${login.ticket}" }"#;
    probes(server, &format!("{identity}\n[vars]\nword = \"{password}\"\n{SIGN_IN}"))
}

fn logins(server: &Server) -> usize {
    server.lines().iter().filter(|line| *line == "POST /v1/sessions").count()
}

fn many_cases() -> String {
    probe(
        "look",
        "$matrix.name",
        json!({"matrix": {"name": Vec::from_iter((0..24).map(|number| format!("n{number}")))}}),
    )
}

#[test]
fn one_login_serves_all_the_cases_and_none_of_it_is_shown() {
    let server = desk();
    let sandbox = as_kim(&server, "open-sesame").file("many.json", many_cases());
    let ended =
        sandbox.run(&["run", "many.json", "--jobs", "8", "--verbose"]).exits(0).says("24 of 24").says("/v1/sessions");
    ended.never_says("open-sesame").never_says("ticket-no-1").never_says("session-1");
    assert_eq!(logins(&server), 1);
}

#[test]
fn an_expired_login_is_made_again_and_never_meets_expect_error() {
    let server = desk();
    let sandbox = as_kim(&server, "open-sesame");
    let step = |skill, name| json!({"skill": skill, "inputs": {"name": name}});
    calls(&sandbox, json!([step("send", "expire"), step("send", "order"), step("send", "expire"), step("look", "it")]))
        .exits(0);
    assert_eq!(logins(&server), 3);

    let refused = |name| json!({"skill": "look", "inputs": {"name": name}, "expect_error": {"status": 401}});
    sandbox.replays(json!({"plan": [step("send", "expire"), refused("it")]})).exits(1).says("was accepted");
    sandbox.replays(json!({"plan": [step("send", "order"), refused("locked")]})).exits(0);
}

#[test]
fn a_refused_login_stops_the_run_once() {
    let server = desk();
    let sandbox = as_kim(&server, "not-the-word").file("many.json", many_cases());
    let ended = sandbox.run(&["run", "many.json", "--jobs", "4", "--retries", "2"]).exits(2).says("20 not run");
    let ended =
        ended.says("`kim` could not log in: POST /v1/sessions was refused with status 401").says("wrong password");
    assert_eq!((server.lines().len(), ended.text().matches("MISCONFIGURED look").count()), (1, 1));
    let expecting = json!({"skill": "look", "inputs": {"name": "it"}, "expect_error": {"status": 401}});
    sandbox.replays(json!({"plan": [expecting]})).exits(2).says("could not log in").never_says("not-the-word");
}

#[test]
fn a_login_that_gives_nothing_or_is_miswritten_says_so() {
    let server = agreeable();
    let login = |identity: &str| {
        let sandbox = probes(&server, &format!("identity = \"kim\"\nidentities.kim = {{ {identity} }}\n{SIGN_IN}"));
        calls(&sandbox, json!([{"skill": "look", "inputs": {"name": "it"}}])).exits(2)
    };
    let sign_in = r#"login = { skill = "sign_in", inputs = { user = "kim", word = "open-sesame" } }"#;
    login(sign_in).says("it set no cookie, and no header reads its output");
    login(&format!("{sign_in}, bearer = \"${{login.token}}\"")).says("`$login.token` is missing");
    login(r#"login = { skill = "sign_im" }"#).says("identities.kim.login").says("did you mean `sign_in`?");
    login(r#"bearer = "${login.token}""#).says("an identity with a `login`");
    assert!(server.lines().iter().all(|line| line == "POST /v1/sessions"));
}

#[test]
fn a_sub_plan_logs_in_through_a_form_and_again_when_it_is_sent_back_there() {
    let form = r#"<html><input name="csrf" value="a&#43;b-12345"><input type="password"></html>"#;
    let server = Server::start(move |request| match (request.line.as_str(), header(request, "cookie")) {
        ("POST /v1/login", _) if request.body.contains("a+b-12345") => reply_with(
            303,
            &[("location", "/v1/home"), ("set-cookie", &format!("sid=session-{}; Path=/", request.repeats))],
            "",
        ),
        ("GET /v1/login" | "POST /v1/login", _) => reply_with(200, &[("content-type", "text/html")], form),
        ("GET /v1/later", "sid=session-0") | (_, "") => reply_with(302, &[("location", "/v1/login")], ""),
        _ => reply(200, json!({"state": "ok"})),
    });
    let sub_plan = json!({"inputs": {}, "plan": [
        {"skill": "look", "inputs": {"name": "login"}, "capture": {"csrf": {"regex": "value=\"(.+?)\""}}},
        {"skill": "send", "inputs": {"name": "login", "text": "$csrf"}},
    ]});
    let settings = "identity = \"kim\"\nidentities.kim.login.use = \"plans/sign-in.json\"\n[skills.\"*\"]\noutput = { type = [\"string\", \"object\"] }";
    let sandbox = probes(&server, settings).file("plans/sign-in.json", sub_plan.to_string());
    let sandbox = sandbox
        .file("plans/a.json", probe("look", "now", json!({})))
        .file("plans/b.json", probe("look", "later", json!({})));
    sandbox.run(&["run", "plans", "--verbose"]).exits(0).never_says("warning").never_says("b-12345");
    assert_eq!(server.lines().iter().filter(|line| *line == "POST /v1/login").count(), 2);
}

#[test]
fn the_password_grant_gets_a_token() {
    let server = Server::start(|request| {
        reply(200, if request.line == "POST /token" { json!({"access_token": "granted-token"}) } else { json!({}) })
    });
    let identity = r#"identities.kim.oauth2 = { token_url = "/token", client_id = "app", username = "kim", password = "open sesame" }"#;
    calls(&probes(&server, identity), json!([{"skill": "look", "inputs": {"name": "it"}, "as": "kim"}])).exits(0);
    let requests = server.received();
    assert_eq!(requests[0].body, "grant_type=password&username=kim&password=open+sesame&client_id=app");
    assert_eq!(header(&requests[1], "authorization"), "Bearer granted-token");
}

#[test]
fn a_plan_acts_as_its_own_user_with_nothing_of_the_default_identity() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /v1/users" => reply_with(
            200,
            &[("set-cookie", "sid=of-the-admin")],
            r#"{"name": "ann", "badge": "badge-of-ann", "proof": "proof-of-ann"}"#,
        ),
        _ => reply(200, json!({})),
    });
    let sandbox = probes(
        &server,
        "identity = \"admin\"\nidentities.admin.api_key = { header = \"X-Key\", value = \"key-of-admin\" }",
    );
    let look = |name: &str| json!({"skill": "look", "inputs": {"name": name}, "as": name, "id": name});
    let mut plan = json!({
        "identities": {"ann": {"bearer": "$user.badge", "headers": {"X-Proof": "$user.proof"}}, "bea": {"basic": {"username": "$user.name", "password": "pass-of-bea"}}},
        "plan": [
            {"skill": "send", "inputs": {"name": "users"}, "outputs_as": "user"}, look("ann"), look("bea"),
            {"skill": "look", "inputs": {"name": "once"}, "headers": {"Authorization": "Bearer ${user.badge}"}},
        ],
        "asserts": [{"step": "ann", "of": "status", "expected": 200}],
    });
    let sandbox = sandbox.plan(plan.clone());
    sandbox.run(&["run", "plan.json", "--verbose"]).exits(0).never_says("-of-ann").never_says("pass-of-bea");
    let sent = |name: &str| {
        let request = server.received().into_iter().find(|one| one.line.ends_with(name)).unwrap();
        ["authorization", "x-key", "cookie"].map(|name| header(&request, name).to_owned())
    };
    assert_eq!(sent("/ann"), ["Bearer badge-of-ann", "", ""]);
    assert_eq!(sent("/bea"), ["Basic YW5uOnBhc3Mtb2YtYmVh", "", ""]);
    assert_eq!(sent("/once")[..2], ["Bearer badge-of-ann", ""]);

    plan["plan"][2]["as"] = Value::Null;
    plan["plan"][3]["as"] = "admin".into();
    sandbox.replays(plan).exits(3).says("no step acts as `bea`").says("`as` would not decide who calls");
}

fn document(server: &Server, scheme: Value) -> String {
    let object = |properties: Value| json!({"type": "object", "properties": properties});
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let text = json!({"type": "string"});
    let read = |security: Value| json!({"get": {"security": security, "responses": {"200": {"description": ""}}}});
    let login = json!({"post": {
        "operationId": "login",
        "requestBody": {"content": content(object(json!({"user": object(json!({"email": text, "password": text}))})))},
        "responses": {"200": {"content": content(object(json!({"user": object(json!({"token": text}))})))}},
    }});
    let needed = json!([{"own": []}]);
    let paths = json!({"/users/login": login, "/version": read(json!([])), "/me/log-out": read(needed.clone()), "/system/setup": read(needed.clone()), "/team/orders": read(needed)});
    json!({"openapi": "3.0.3", "info": {"title": "Desk"}, "servers": [{"url": server.url}], "paths": paths, "components": {"securitySchemes": {"own": scheme}}}).to_string()
}

#[test]
fn init_writes_the_identity_and_doctor_proves_it_on_a_read_that_needs_it() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /users/login" | "POST /token" if request.body.contains("open-sesame") => {
            reply(200, json!({"user": {"token": "the-real-token"}, "access_token": "the-real-token"}))
        }
        "GET /version" => reply(200, json!({})),
        _ => reply(if header(request, "authorization") == "Bearer the-real-token" { 200 } else { 401 }, json!({})),
    });
    let by_grant = json!({"type": "oauth2", "flows": {"password": {"tokenUrl": "token", "scopes": {}}}});
    for (scheme, user) in [(json!({"type": "http", "scheme": "bearer"}), "DESK_EMAIL"), (by_grant, "DESK_USERNAME")] {
        let sandbox = skillflow().file("desk.json", document(&server, scheme));
        sandbox.run(&["init", "--openapi", "desk.json"]).exits(0).says(&format!("Set {user} and DESK_PASSWORD"));
        assert_eq!(sandbox.read(".gitignore"), ".env\n");
        let sandbox = sandbox.env(user, "kim@example.com").env("DESK_PASSWORD", "open-sesame");
        sandbox.run(&["doctor"]).exits(0).says("/team/orders answers 200, and 401 to a guest");
        sandbox.run(&["run", "plans"]).exits(0).says("get_team_orders");
        sandbox.env("DESK_PASSWORD", "garbage").run(&["doctor"]).exits(2).says("401");
    }
    let public = format!(
        "[services.desk]\nbase_url = \"{}\"\nopenapi = \"desk.json\"\nhealth = \"/version\"\nidentities.kim.bearer = \"garbage\"",
        server.url
    );
    let sandbox = skillflow().file("desk.json", document(&server, json!({}))).file("skillflow.toml", public);
    sandbox.run(&["doctor"]).exits(2).says("/team/orders answers 401; check the credentials");
    assert!(server.lines().iter().all(|line| !line.contains("setup") && !line.contains("log-out")));
}

#[test]
fn a_login_that_does_not_hold_never_passes_a_test_of_a_refusal() {
    let expecting =
        |status: Value| json!({"skill": "look", "inputs": {"name": "admin"}, "expect_error": {"status": status}});
    let with = |answer: fn(&Received) -> Reply| {
        let identity = r#"identity = "kim"
identities.kim.login = { skill = "send", inputs = { name = "login", text = "${WORD}" } }"#;
        probes(&Server::start(answer), identity).env("WORD", "word-of-kim")
    };
    let never_taken = with(|request| {
        reply_with(if request.line.ends_with("login") { 200 } else { 401 }, &[("set-cookie", "sid=1")], "{}")
    });
    never_taken
        .replays(json!({"plan": [expecting(json!("4xx"))]}))
        .exits(1)
        .says("a 401 refuses the caller")
        .never_says("word-of-kim");

    let declined = with(|_| reply_with(200, &[("set-cookie", "sid=guest")], r#"{"ok": false, "v": "a-live-token"}"#));
    declined.replays(json!({"plan": [expecting(json!(403))]})).exits(2).says("`ok`: false").never_says("a-live-token");

    let forgetful = with(|request| match (request.line.as_str(), header(request, "cookie")) {
        ("POST /v1/login", _) => reply_with(200, &[("set-cookie", &format!("sid={}", request.repeats))], "{}"),
        ("GET /v1/admin", "sid=0" | "sid=1") => reply(403, json!({"detail": "Not authenticated"})),
        _ => reply(200, json!({})),
    });
    forgetful.replays(json!({"plan": [expecting(json!(403))]})).exits(1).says("the login is not accepted");
    let steps = [json!({"skill": "enrol", "inputs": {"code": "a", "age": 1}}), expecting(json!(403))];
    forgetful.replays(json!({"plan": steps})).exits(1).says("was accepted");
}

#[test]
fn a_plain_403_counts_only_if_a_new_login_gets_it_too() {
    let server = Server::start(|request| match (request.line.as_str(), header(request, "cookie")) {
        ("POST /v1/sessions", _) => reply_with(200, &[("set-cookie", &format!("sid={}", request.repeats))], "{}"),
        ("POST /v1/ended", "sid=0") | ("POST /v1/admin", _) => reply(403, json!({"error": "Forbidden"})),
        _ => reply(200, json!({})),
    });
    let login = r#"identities.kim.login = { skill = "sign_in", inputs = { user = "kim", word = "open-sesame" } }"#;
    let sandbox = probes(&server, &format!("identity = \"kim\"\n{login}\n{SIGN_IN}"));
    let refused = |name: &str, expected: Value| {
        let first = json!({"skill": "send", "inputs": {"name": "first"}, "id": "first"});
        sandbox.replays(json!({"plan": [first, {"skill": "send", "inputs": {"name": name}, "expect_error": expected}]}))
    };
    refused("ended", json!({"status": 403})).exits(1).says("was accepted");
    refused("admin", json!({"status": 403})).exits(0);
    assert_eq!(logins(&server), 4);
    refused("admin", json!({"status": 403, "message": "Forbidden"})).exits(0);
    assert_eq!(logins(&server), 5);
}

#[test]
fn a_user_of_the_plan_who_never_signed_in_passes_no_test_of_a_refusal() {
    let server = Server::start(|request| match request.line.strip_prefix("GET /v1/") {
        Some(status) => reply(status.parse().unwrap(), json!({"error": "no"})),
        None => reply_with(200, &[("set-cookie", "sid=of-ann")], "{}"),
    });
    let refused = |signs_in_as: Value, status: &str, expected: Value| {
        probes(&server, "").replays(json!({"identities": {"ann": {}}, "plan": [
            {"skill": "send", "inputs": {"name": "login"}, "as": signs_in_as},
            {"skill": "look", "inputs": {"name": status}, "as": "ann", "expect_error": {"status": expected}},
        ]}))
    };
    refused(Value::Null, "401", json!("4xx")).exits(1).says("a 401 refuses the caller");
    refused(Value::Null, "403", json!(403)).exits(1).says("`ann` has no credentials and no cookie");
    refused(Value::Null, "401", json!(401)).exits(0);
    refused(json!("ann"), "403", json!(403)).exits(0);
}

#[test]
fn a_general_skill_that_also_logs_in_keeps_its_credentials_and_the_password_is_masked() {
    let server = Server::start(|_| reply_with(200, &[("set-cookie", "sid=1")], "{}"));
    let login = r#"identities.kim.login = { skill = "send", inputs = { name = "login", text = "$vars.word" } }"#;
    let sandbox = probes(&server, &format!("identity = \"kim\"\n{login}\n[vars]\nword = \"word-of-kim\""));
    let sandbox = sandbox.file("order.json", probe("send", "order", json!({})));
    sandbox.run(&["run", "order.json", "--verbose"]).says("/v1/login").never_says("word-of-kim");
    assert_eq!(header(&server.received()[1], "cookie"), "sid=1");
}

#[test]
fn calling_the_skill_of_a_login_never_shows_what_the_identity_reads_from_it() {
    let server =
        Server::start(|_| reply_with(200, &[("x-v", "in-a-header")], r#"{"v": "in-the-body", "plan": "gold"}"#));
    let identity = r#"[services.api.identities.kim]
login = { skill = "sign_in", inputs = { user = "kim", word = "open-sesame" }, capture.other.header = "X-V" }
headers = { X-One = "${login.v}", X-Two = "${login.other}" }"#;
    let sandbox = probes(&server, &format!("{identity}\n{SIGN_IN}"));
    let ended = sandbox.run(&["call", "sign_in", "user=kim", "word=open-sesame"]).exits(0).says("gold").says("x-v");
    ended.never_says("in-the-body").never_says("in-a-header");
}

#[test]
fn a_step_with_its_own_authorization_sends_no_cookie_of_the_default_identity() {
    let server = Server::start(|_| reply_with(200, &[("set-cookie", "sid=of-the-admin")], "{}"));
    let sandbox = probes(&server, "identity = \"admin\"\nidentities.admin.bearer = \"token-of-admin\"");
    let own = json!({"skill": "look", "inputs": {"name": "it"}, "headers": {"Authorization": "Bearer token-of-ann"}});
    calls(&sandbox, json!([{"skill": "send", "inputs": {"name": "first"}}, own])).exits(0);
    let requests = server.received();
    assert_eq!(["authorization", "cookie"].map(|name| header(&requests[1], name)), ["Bearer token-of-ann", ""]);
}
