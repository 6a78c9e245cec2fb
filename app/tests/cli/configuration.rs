use serde_json::{Value, json};

use crate::skillflow;

fn order_of(quantity: &str, total: u32) -> Value {
    json!({
        "plan": [{"skill": "create_order", "inputs": {"product_type": "normal", "quantity": quantity}}],
        "asserts": [{"step": "create_order", "field": "total", "expected": total}],
    })
}

#[test]
fn variables_come_from_the_command_line_then_the_plan_then_the_environment_then_the_file() {
    let mut own = order_of("$vars.n", 75);
    own["vars"] = json!({"n": 3});
    let sandbox = skillflow().file("skillflow.toml", "\u{feff}[vars]\r\nn = 1\r\n[env.big.vars]\r\nn = 2\r\n");
    let sandbox = sandbox
        .file("25.json", order_of("$vars.n", 25).to_string())
        .file("50.json", order_of("$vars.n", 50).to_string());
    let sandbox = sandbox.file("own.json", own.to_string()).file("new.json", order_of("$vars.m", 50).to_string());
    sandbox.run(&["--demo", "run", "25.json", "own.json"]).exits(0);
    sandbox.run(&["--demo", "run", "--env", "big", "50.json", "own.json"]).exits(0);
    sandbox.run(&["--demo", "run", "--var", "n=2", "50.json"]).exits(0);
    sandbox.run(&["--demo", "run", "--var", "n=2", "own.json"]).exits(1);
    sandbox.run(&["--demo", "run", "--var", "m=2", "new.json"]).exits(0);
    sandbox.run(&["--demo", "run", "--var", "nn=2", "25.json"]).exits(2).says("did you mean `n`?");
    sandbox.run(&["--demo", "run", "--env", "bug", "25.json"]).exits(2).says("no [env.bug]; it has big");
}

#[test]
fn a_mistake_in_the_file_is_named_and_its_secrets_are_not() {
    for (text, cause) in [
        ("[secrets]\npassword = \"hunter2-hunter2", "line 2 is not TOML"),
        (
            "[secrets]\npassword = \"${NOT_SET}\"\n[services.a]\nbase_url = \"http://a.test\"\nheaders.X = \"$vars.password\"",
            "`secrets.password` needs the environment variable NOT_SET",
        ),
        ("[servces.a]", "unknown field `servces`"),
        ("[services.a]\nbase_url = \"localhost:80\"", "`services.a.base_url` must be a URL"),
        ("[services.a]\nbase_url = \"http://me:hunter2@a.test\"", "put credentials in a header"),
        ("[services.a]\nbase_url = \"http://a.test\"\nheaders = \"hunter2\"", "`services.a.headers` must be a table"),
        ("[services.a]\nbase_url = \"http://a.test\"\nheaders.X = \"hunter2\\n\"", "holds a line break"),
        ("[groups.logn]\nmax = 1", "did you mean `login`?"),
        ("version = 2\nnew_key = 1", "upgrade skillflow"),
        ("[groups.payment]\nmax = 2", "single-payment"),
        ("vars.a = 1\nsecrets.a = \"hunter2\"", "under both"),
    ] {
        skillflow().file("skillflow.toml", text).run(&["--demo", "skills"]).exits(2).says(cause).never_says("hunter2");
    }
    skillflow().run(&["--config", "none.toml", "skills"]).exits(2).says("cannot read none.toml");
    skillflow().run(&["--var", "hunter2", "skills"]).exits(2).says("NAME=VALUE").never_says("hunter2");
}

#[test]
fn a_read_only_environment_refuses_writes() {
    let sandbox =
        skillflow().file("skillflow.toml", "vars.n = 1\nenv.live.read_only = true").plan(order_of("$vars.n", 25));
    sandbox.run(&["--demo", "run", "plan.json"]).exits(0);
    sandbox.run(&["--demo", "run", "--env", "live", "plan.json"]).exits(3).says("read-only");
}

#[test]
fn a_replay_needs_nothing_of_the_model() {
    let config = "vars.n = 1\n[model]\nprovider = \"openai\"\nname = \"m\"\napi_key = \"${NOT_SET}\"";
    let sandbox = skillflow().file("skillflow.toml", config).plan(order_of("$vars.n", 25));
    sandbox.run(&["--demo", "run", "plan.json"]).exits(0);
    sandbox.run(&["--demo", "plan", "log in"]).exits(2).says("NOT_SET");
}

#[test]
fn a_projects_own_shop_is_not_the_demos() {
    let server = crate::support::server::Server::stopped_url();
    let config = format!("vars.n = 1\nservices.shop.base_url = \"{server}\"");
    skillflow()
        .file("skillflow.toml", config)
        .plan(order_of("$vars.n", 25))
        .run(&["--demo", "run", "plan.json"])
        .exits(0);
}

#[test]
fn a_misspelt_service_in_an_environment_sends_nothing_to_the_default_one() {
    let server = crate::agreeable();
    let sandbox = crate::probes(&server, "[env.staging]\nservices.apii.base_url = \"http://127.0.0.1:1\"");
    let config = sandbox.read("skillflow.toml").replace("method =", "service = \"api\"\nmethod =");
    let sandbox = sandbox.file("skillflow.toml", config).file("a.json", crate::probe("look", "a", json!({})));
    sandbox.run(&["run", "a.json", "--env=staging"]).exits(2).says("no skill uses `env.staging.services.apii`");
    assert!(server.lines().is_empty());
}

#[test]
fn a_variable_that_nothing_uses_stops_the_run_before_any_request() {
    let config = "[vars]\naccount = \"a\"\n[env.typo.secrets]\nacount = \"b\"\n[env.meant.vars]\naccount = \"b\"\nregion = \"d\"";
    let (server, plan) = (crate::agreeable(), |name: &str| crate::probe("send", &format!("$vars.{name}"), json!({})));
    let sandbox = crate::probes(&server, config).file("plans/a.json", plan("account"));
    let error = "[env.typo] sets `acount`, which nothing in the project uses; did you mean `account`?";
    sandbox.run(&["run", "plans/a.json", "--env=typo"]).exits(2).says(error);
    sandbox.run(&["run", "plans/a.json", "--env=meant"]).exits(2).says("`region`");
    sandbox.run(&["run", "plans/a.json", "--var=tenant=b"]).exits(2).says("`tenant`");
    assert_eq!(server.lines().len(), 0);
    sandbox.file("plans/b.json", plan("region")).run(&["run", "plans/a.json", "--env=meant"]).exits(0);
}

#[test]
fn plans_are_checked_without_the_secrets() {
    let sandbox = crate::probes(&crate::agreeable(), "[secrets]\nname = \"${NOT_SET}\"");
    let sandbox = sandbox.file("a.json", crate::probe("look", "$vars.name", json!({})));
    sandbox.run(&["check", "a.json"]).exits(0);
    sandbox.run(&["run", "a.json"]).exits(2).says("NOT_SET");
}
