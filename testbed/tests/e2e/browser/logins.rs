use serde_json::json;

use super::{click, html, open, plan, read, shows, site};
use crate::support::server::{Received, Reply, Server};

fn desk(request: &Received) -> Reply {
    let header = |name: &str| request.headers.get(name).cloned().unwrap_or("none".into());
    match request.line.as_str() {
        "POST /login" => Reply::Raw(200, vec![("set-cookie", "user=ada; Path=/; HttpOnly".into())], "{}".into()),
        "GET /missing" => Reply::Raw(404, Vec::new(), "No such ticket".into()),
        _ => html(&format!(
            "<p>cookie {} key {} stored <span id=kept></span><script>kept.textContent = localStorage.jwt ?? 'none'</script>",
            header("cookie"),
            header("x-api-key")
        )),
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_page_takes_over_the_login_of_its_own_case_only() {
    let (_server, sandbox) =
        site(desk, "token_storage = \"jwt\"\n[skills.log_in]\nmethod = \"POST\"\npath = \"/login\"");
    let (log_in, mut with_token, mut as_a_guest) = (json!({"skill": "log_in"}), open("/"), open("/"));
    (with_token["inputs"]["token"], as_a_guest["inputs"]["guest"]) = ("t1".into(), true.into());
    let mut missing = open("/missing");
    missing["expect_error"] = json!({"status": 404, "message": "No such ticket"});
    let plans = [
        plan(&[log_in.clone(), with_token, shows("cookie user ada key none stored t1")]),
        plan(&[open("/"), shows("cookie none key none stored none"), missing]),
        plan(&[log_in, as_a_guest, shows("cookie none")]),
    ];
    let sandbox = (0..)
        .zip(plans)
        .fold(sandbox, |sandbox, (at, plan)| sandbox.file(&format!("plans/{at}.json"), plan.to_string()));
    sandbox.run(&["run", "plans"]).exits(0);
}

#[test]
#[ignore = "run by e2e/run"]
fn credentials_and_steps_stay_on_the_configured_origin() {
    let other = Server::start(|_| html("<button>Agree</button>"));
    let url = other.url.clone();
    let answer = move |request: &Received| match request.line.as_str() {
        "GET /links" => html(&format!("<img src='{url}/logo.png'><a href='/away'>Away</a>")),
        "GET /away" => Reply::Raw(302, vec![("location", url.clone())], String::new()),
        _ => desk(request),
    };
    let identities = "identity = \"ada\"\n[services.desk.identities]\nada.api_key = { header = \"X-Api-Key\", value = \"a\" }\nbob.api_key = { header = \"X-Api-Key\", value = \"b\" }";
    let (_server, sandbox) = site(answer, identities);
    let as_bob = |mut step: serde_json::Value| {
        step["as"] = "bob".into();
        step
    };
    let steps = [
        open("/"),
        as_bob(open("/")),
        shows("key a"),
        as_bob(shows("key b")),
        open("/links"),
        click("Away"),
        read(json!({}), "url", format!("{}/", other.url)),
        click("Agree"),
    ];
    sandbox.replays(plan(&steps)).exits(1).says("✓ assert read6").says("which is no configured service");
    assert!(other.lines().contains(&"GET /logo.png".to_owned()));
    assert!(other.received().iter().all(|request| !request.headers.contains_key("x-api-key")));
}
