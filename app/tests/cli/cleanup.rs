//! Clean-up after an early failure, after the plan's own delete, and after a kill.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::project;
use crate::support::Sandbox;
use crate::support::server::{Reply, Server, reply};

const SKILLS: &str = r#"
    [secrets]
    admin_password = "marker-password"
    [skills.log_in]
    method = "POST"
    path = "/login"
    inputs.password = "string"
    [skills.make]
    method = "POST"
    path = "/things"
    [skills.look]
    method = "GET"
    path = "/{name}"
    inputs.name = "string"
    [skills.remove]
    method = "DELETE"
    path = "/things/{id}"
    inputs = { id = "integer", token = { in = "query" } }
"#;

/// Only the admin's token removes a thing.
struct Store {
    server: Server,
    things: Arc<Mutex<BTreeSet<usize>>>,
    sandbox: Sandbox,
}

impl Store {
    fn new() -> Self {
        let things = Arc::<Mutex<BTreeSet<usize>>>::default();
        let shared = Arc::clone(&things);
        let server = Server::start(move |request| {
            let mut things = shared.lock().unwrap();
            let removed = request
                .line
                .strip_prefix("DELETE /v1/things/")
                .and_then(|rest| rest.strip_suffix("?token=marker-token"));
            match (request.line.as_str(), removed) {
                ("POST /v1/login", _) => reply(200, json!({"token": "marker-token"})),
                ("POST /v1/things", _) if things.insert(request.repeats) => reply(200, json!({"id": request.repeats})),
                ("GET /v1/stall", _) => Reply::Stall,
                ("GET /v1/fine", _) => reply(200, json!({})),
                (_, Some(id)) if things.remove(&id.parse().unwrap()) => reply(200, json!({})),
                _ => reply(404, json!({"error": "no such thing"})),
            }
        });
        Self { sandbox: project(&server, SKILLS), server, things }
    }

    fn left(&self) -> usize {
        self.things.lock().unwrap().len()
    }
}

fn make() -> Value {
    json!({"skill": "make", "outputs_as": "thing"})
}

fn log_in() -> Value {
    json!({"skill": "log_in", "inputs": {"password": "$vars.admin_password"}, "outputs_as": "admin"})
}

fn look(name: &str) -> Value {
    json!({"skill": "look", "inputs": {"name": name}, "timeout": "5m"})
}

fn remove() -> Value {
    json!({"skill": "remove", "inputs": {"id": "$thing.id", "token": "$admin.token"}})
}

fn plan(steps: &[Value]) -> Value {
    json!({"plan": steps, "asserts": [{"step": "look", "of": "status", "expected": 200}], "finally": [remove()]})
}

#[test]
fn a_later_login_runs_for_the_clean_up_after_an_early_failure() {
    let store = Store::new();
    store.sandbox.replays(plan(&[make(), look("broken"), log_in()])).exits(1);
    assert_eq!((store.left(), store.server.lines().len()), (0, 4));
}

#[test]
fn clean_up_that_needs_a_later_write_is_refused() {
    let later = json!({"skill": "make", "outputs_as": "admin"});
    Store::new().sandbox.replays(plan(&[make(), look("fine"), later])).exits(3).says("is left");
}

#[test]
fn clean_up_that_the_plan_has_done_is_skipped() {
    let store = Store::new();
    store.sandbox.replays(plan(&[log_in(), make(), remove(), look("fine")])).exits(0);
    assert_eq!(store.server.lines().iter().filter(|line| line.starts_with("DELETE")).count(), 1);
    store.sandbox.replays(plan(&[log_in(), make(), look("broken"), remove()])).exits(1);
    assert_eq!(store.left(), 0);
    store.sandbox.run(&["clean"]).exits(0).says("Nothing is left");
}

#[test]
fn clean_removes_what_a_killed_run_made() {
    for steps in [[log_in(), make(), look("stall")], [make(), look("stall"), log_in()]] {
        let store = Store::new();
        std::fs::write(store.sandbox.path().join("killed.json"), plan(&steps).to_string()).unwrap();
        let mut child = store.sandbox.spawn(&["run", "killed.json"]);
        store.server.wait_for("GET /v1/stall");
        store.sandbox.run(&["clean"]).exits(0).says("Nothing is left");
        child.kill().and_then(|()| child.wait()).unwrap();
        let files = std::fs::read_dir(store.sandbox.path().join(".skillflow/journal")).unwrap();
        let journal: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        assert!(journal.contains("thing") && !journal.contains("marker"), "{journal}");

        std::fs::remove_file(store.sandbox.path().join("killed.json")).unwrap();
        store.sandbox.replays(plan(&[log_in(), make(), look("fine")])).exits(0).says("run `skillflow clean`");
        assert_eq!(store.left(), 1);
        store.sandbox.run(&["clean"]).exits(0).says("1 case is done").never_says("marker");
        assert_eq!(store.left(), 0);
        store.sandbox.run(&["clean"]).exits(0).says("Nothing is left");
    }
}

#[test]
fn a_call_that_removes_nothing_is_made_again_in_the_clean_up() {
    let (server, toggle) =
        (crate::agreeable(), json!({"skill": "send", "inputs": {"name": "toggle"}, "after": ["on"]}));
    let steps = json!([{"skill": "send", "inputs": {"name": "toggle"}, "id": "on"}]);
    let asserts = json!([{"step": "on", "field": "state", "expected": "ok"}]);
    crate::probes(&server, "").replays(json!({"plan": steps, "asserts": asserts, "finally": [toggle]})).exits(0);
    assert_eq!(server.lines(), ["POST /v1/toggle"; 2]);
}

#[test]
fn a_list_of_things_is_removed_as_far_as_it_was_made() {
    let store = Store::new();
    let mut written = plan(&[log_in(), make(), look("broken"), json!({"skill": "make", "outputs_as": "second"})]);
    written["finally"][0]["for_each"] = json!(["$thing.id", "$second.id"]);
    written["finally"][0]["inputs"]["id"] = "$item".into();
    store.sandbox.replays(written).exits(1);
    assert_eq!((store.left(), store.server.lines().len()), (0, 4));
}

#[test]
fn clean_repeats_no_create_and_names_the_item_that_was_cut_short() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /v1/slow" => Reply::Stall,
        _ => reply(200, json!({"id": 7, "token": "marker-token"})),
    });
    let skill = "[skills.invite]\nmethod = \"POST\"\npath = \"/{who}\"\ninputs.who = \"string\"\noutputs = { id = \"integer\", token = \"string\" }";
    let sandbox = crate::probes(&server, skill).plan(json!({
        "plan": [{"skill": "invite", "for_each": ["ada", "slow"], "inputs": {"who": "$item"}, "outputs_as": "all"}],
        "asserts": [{"step": "all", "field": "id", "expected": 7}],
        "finally": [{"skill": "send", "for_each": "$all", "inputs": {"name": "drop${item.id}"}}],
    }));
    let mut child = sandbox.spawn(&["run", "plan.json"]);
    server.wait_for("POST /v1/slow");
    child.kill().and_then(|()| child.wait()).unwrap();
    sandbox.run(&["clean"]).exits(5).says("during its item 2");
    assert_eq!(server.lines(), ["POST /v1/ada", "POST /v1/slow", "POST /v1/drop7"]);
}

#[test]
fn deleting_one_thing_does_not_stand_for_deleting_its_neighbour() {
    for (path, second) in
        [("/keys/{user}/{token}", "DELETE /v1/keys/ada/b"), ("/keys/{user}", "DELETE /v1/keys/ada?label=b")]
    {
        let (server, name) = (crate::agreeable(), if path.ends_with("{token}") { "token" } else { "label" });
        let skill = format!(
            "[skills.revoke]\nmethod = \"DELETE\"\npath = \"{path}\"\ninputs = {{ user = \"string\", {name} = \"string\" }}"
        );
        let steps = json!([{"skill": "revoke", "inputs": {"user": "ada", name: "a"}, "id": "first"}]);
        let finally = json!([{"skill": "revoke", "inputs": {"user": "ada", name: "b"}, "after": ["first"]}]);
        let asserts = json!([{"step": "first", "of": "status", "expected": 200}]);
        project(&server, &skill).replays(json!({"plan": steps, "asserts": asserts, "finally": finally})).exits(0);
        assert_eq!(server.lines().last().unwrap(), second);
    }
}

#[test]
fn a_later_sign_up_is_no_login_though_it_gives_a_token() {
    let skill = "[skills.enlist]\nmethod = \"POST\"\npath = \"/people\"\noutputs.token = \"string\"";
    let steps = [make(), look("fine"), json!({"skill": "enlist", "outputs_as": "admin"})];
    project(&crate::agreeable(), &format!("{SKILLS}{skill}")).replays(plan(&steps)).exits(3).says("is left");
}
