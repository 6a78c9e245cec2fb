//! Who a step calls as, and the way that its request takes.

use serde_json::{Value, json};

use crate::support::server::{Reply, Server, reply};
use crate::{calls, project, skillflow};

const SKILL: &str = "\n[skills.touch]\nmethod = \"POST\"\npath = \"/touch\"\n";

fn touches(identities: &[&str]) -> Value {
    identities.iter().map(|name| json!({"skill": "touch", "as": name})).collect()
}

fn header(server: &Server, name: &str) -> Vec<String> {
    server.received().iter().map(|request| request.headers.get(name).cloned().unwrap_or_default()).collect()
}

#[test]
fn each_identity_has_its_own_credentials_and_cookies() {
    let server = Server::start(|request| {
        Reply::Raw(200, vec![("set-cookie", format!("visit={}", request.repeats))], "{}".into())
    });
    let identities = r#"
        identity = "ada"
        identities.ada = { bearer = "${ADA}" }
        identities.bob = { basic = { username = "bob", password = "bob's password" } }
        identities.app = { api_key = { header = "X-Key", value = "key-in-header" } }
        identities.old = { api_key = { query = "k", value = "key in query" } }
        identities.guest = {}
    "#;
    let sandbox = project(&server, &format!("{identities}{SKILL}")).env("ADA", "token-of-ada");
    let mut steps = touches(&["ada", "bob", "guest", "bob", "app", "old"]);
    steps.as_array_mut().unwrap().push(json!({"skill": "touch"}));
    calls(&sandbox, steps).exits(0).says("touch as bob");
    let (ada, bob) = ("Bearer token-of-ada", "Basic Ym9iOmJvYidzIHBhc3N3b3Jk");
    assert_eq!(header(&server, "authorization"), [ada, bob, "", bob, "", "", ada]);
    assert_eq!(header(&server, "cookie"), ["", "", "", "visit=1", "", "", "visit=0"]);
    assert_eq!(header(&server, "x-key"), ["", "", "", "", "key-in-header", "", ""]);
    assert_eq!(server.lines()[5], "POST /v1/touch?k=key+in+query");
    let events = sandbox.run(&["run", "--json", "plan.json"]).exits(0);
    events.never_says("token-of-ada").never_says(&bob[6..]).never_says("key-in-header").never_says("in+query");
}

#[test]
fn an_identity_that_is_unknown_or_has_no_credential_sends_nothing() {
    let server = Server::start(|_| reply(401, json!({})));
    let sandbox = project(&server, &format!("identities.admin = {{ bearer = \"${{ADMIN_TOKEN}}\" }}{SKILL}"));
    let is_refused = |name| json!({"plan": [{"skill": "touch", "as": name, "expect_error": {"status": 401}}]});
    sandbox.replays(is_refused("admn")).exits(3).says("admin");
    sandbox.replays(is_refused("admin")).exits(2).says("ADMIN_TOKEN");
    sandbox.env("ADMIN_TOKEN", "").replays(is_refused("admin")).exits(2).says("ADMIN_TOKEN");
    assert_eq!(server.lines(), [""; 0]);
}

/// A service whose tokens last `life` seconds, and that no longer takes the token `revoked` after its first use.
fn issuer(life: u64, revoked: &'static str) -> Server {
    Server::start(move |request| match request.line.as_str() {
        "POST /token" => {
            reply(200, json!({"access_token": format!("issued-token-{}", request.repeats), "expires_in": life}))
        }
        _ if request.repeats > 0 && request.headers["authorization"].ends_with(revoked) => reply(401, json!({})),
        _ => reply(200, json!({})),
    })
}

const OAUTH: &str =
    r#"identities.app.oauth2 = { token_url = "/token", client_id = "id", client_secret = "s:cret", scope = "a b" }"#;

#[test]
fn an_oauth_token_is_kept_until_it_expires_or_is_refused() {
    let sent = |server: Server| {
        let twice = json!([{"skill": "touch", "as": "app", "id": "first"}, {"skill": "touch", "as": "app", "after": ["first"]}]);
        calls(&project(&server, &format!("{OAUTH}{SKILL}effect = \"read\"")), twice).exits(0);
        assert_eq!(server.received()[0].body, "grant_type=client_credentials&scope=a+b");
        header(&server, "authorization")
    };
    let (client, first, second) = ("Basic aWQ6cyUzQWNyZXQ=", "Bearer issued-token-0", "Bearer issued-token-1");
    assert_eq!(sent(issuer(3600, "none")), [client, first, first]);
    assert_eq!(sent(issuer(0, "none")), [client, first, client, second]);
    assert_eq!(sent(issuer(3600, "-0")), [client, first, first, client, second]);
    // A write is not sent again, whatever the refusal.
    calls(&project(&issuer(3600, "-0"), &format!("{OAUTH}{SKILL}")), touches(&["app", "app"])).exits(1).says("revoked");
    let sandbox = project(&issuer(3600, "none"), &format!("{OAUTH}{SKILL}"));
    calls(&sandbox, touches(&["app"])).exits(0);
    sandbox.run(&["run", "--json", "plan.json"]).never_says("issued-token").never_says(&client[6..]);
}

#[test]
fn a_refused_client_never_meets_an_expected_401() {
    let server = Server::start(|_| reply(401, json!({"error": "invalid_client"})));
    let plan = json!({"plan": [{"skill": "touch", "as": "app", "expect_error": {"status": 401}}]});
    project(&server, &format!("{OAUTH}{SKILL}")).replays(plan).exits(2).says("no token came");
    assert_eq!(server.lines(), ["POST /token"]);
}

#[test]
fn a_proxy_carries_the_requests_of_its_service() {
    let (proxy, behind) = (Server::start(|_| reply(200, json!({}))), Server::stopped_url());
    let address = proxy.url.replace("//", "//me:proxy-password@");
    let config = format!("[services.api]\nbase_url = \"{behind}\"\nproxy = \"{address}\"{SKILL}");
    calls(&skillflow().file("skillflow.toml", config), json!([{"skill": "touch"}])).exits(0);
    assert_eq!(proxy.lines(), [format!("POST {behind}/touch")]);
    assert_eq!(header(&proxy, "proxy-authorization"), ["Basic bWU6cHJveHktcGFzc3dvcmQ="]);
}

#[test]
fn a_credential_is_sent_once() {
    let server = Server::start(|_| Reply::Raw(200, vec![("set-cookie", "sid=rotated".into())], "{}".into()));
    let identities = "identity = \"old\"\nidentities.old.api_key = { query = \"k\", value = \"real\" }\n\
                      identities.web.api_key = { cookie = \"sid\", value = \"first\" }";
    let inputs = "inputs.k = { in = \"query\", required = false }\ninputs.sid = { in = \"cookie\", required = false }";
    let sandbox = project(&server, &format!("{identities}{SKILL}{inputs}"));
    calls(&sandbox, touches(&["web", "web"])).exits(0);
    calls(&sandbox, json!([{"skill": "touch", "inputs": {"k": "wrong"}}])).exits(0);
    for (name, inputs) in [("old", json!({"k": "wrong"})), ("web", json!({"sid": "wrong"}))] {
        calls(&sandbox, json!([{"skill": "touch", "as": name, "inputs": inputs}])).exits(3).says("who calls");
    }
    assert_eq!(header(&server, "cookie"), ["sid=first", "sid=rotated", ""]);
    assert_eq!(server.lines()[2], "POST /v1/touch?k=wrong");
}

#[test]
fn an_identity_sends_no_credential_that_it_was_not_given() {
    let server = crate::agreeable();
    let service =
        "headers = { X-Api-Key = \"${KEY}\", X-Door = \"${DOOR_TOKEN}\", X-Tenant = \"acme\" }\nidentities.guest = {}";
    let sandbox = project(&server, &format!("{service}{SKILL}")).env("KEY", "the-key-1").env("DOOR_TOKEN", "the-key-2");
    calls(&sandbox, json!([{"skill": "touch"}, {"skill": "touch", "as": "guest"}])).exits(0);
    let sent = ["x-api-key", "x-door", "x-tenant"].map(|name| header(&server, name));
    assert_eq!(sent, [["the-key-1", ""], ["the-key-2", ""], ["acme", "acme"]]);
}

#[test]
fn a_step_with_two_callers_is_refused_before_any_write() {
    let server = crate::agreeable();
    let inputs = "inputs.Authorization = { in = \"header\", required = false }";
    let sandbox = project(&server, &format!("identities.ada.bearer = \"token-of-ada\"{SKILL}{inputs}"));
    let both = json!({"skill": "touch", "as": "ada", "inputs": {"Authorization": "Bearer x"}});
    calls(&sandbox, json!([{"skill": "touch"}, both])).exits(3).says("who calls");
    assert_eq!(server.lines().len(), 0);
}

#[test]
fn cookies_go_with_the_longest_path_first_and_keep_their_text() {
    let cookies =
        || ["a=root; Path=/", "a=api; Path=/v1", "who=张三; Path=/"].map(|cookie| ("set-cookie", cookie.into()));
    let server = Server::start(move |_| Reply::Raw(200, cookies().into(), "{}".into()));
    calls(&project(&server, SKILL), json!([{"skill": "touch"}, {"skill": "touch"}])).exits(0);
    assert_eq!(header(&server, "cookie")[1], "a=api; a=root; who=张三");
}

#[test]
fn a_grant_type_among_the_parameters_is_sent_once() {
    let server = Server::start(|_| crate::reply(200, json!({"access_token": "the-token"})));
    let oauth = format!(
        "identities.ada.oauth2 = {{ token_url = \"{}/token\", client_id = \"a\", client_secret = \"the-secret\", params.grant_type = \"password\" }}",
        server.url
    );
    calls(&project(&server, &format!("{oauth}{SKILL}")), touches(&["ada"])).exits(0);
    assert_eq!(server.received()[0].body, "grant_type=password");
}
