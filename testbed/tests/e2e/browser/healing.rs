//! The page library, trial runs and `heal`, on a page that changes.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{act, click, html, open, plan, shows, site};
use crate::support::Sandbox;
use crate::support::server::Server;

const SAVE: &str = r#"<button onclick="done()">Save</button>"#;

/// Its second part stands in for the button that saves.
fn changing(rest: &str) -> (Server, Sandbox, impl Fn(&str)) {
    let button = Arc::new(Mutex::new(SAVE.to_owned()));
    let shown = Arc::clone(&button);
    let page = move |_: &_| {
        html(&format!(
            r#"<main><label>Subject <input></label>{}<button onclick="done()">Save draft</button><p id="out"></p></main>
            <script>const done = () => {{ out.textContent = "Stored" }}</script>"#,
            shown.lock().unwrap()
        ))
    };
    let (server, sandbox) = site(page, rest);
    (server, sandbox, move |new: &str| *button.lock().unwrap() = new.to_owned())
}

#[test]
#[ignore = "run by e2e/run"]
fn a_renamed_or_moved_control_heals_and_a_missing_one_is_a_bug() {
    let (_server, sandbox, change) = changing("");
    let save = act("click", json!({"role": "button", "name": "Save", "within": "main"}));
    let sandbox = sandbox.plan(plan(&[open("/new"), save, shows("Stored")]));
    sandbox.run(&["run", "plan.json"]).exits(0);
    let heals = |button: &str, code| {
        change(button);
        sandbox.run(&["heal", "--json", "plan.json"]).exits(code).json()["causes"][0].take()
    };
    let target = |cause: Value| (cause["state"].clone(), cause["fix"]["adapter"]["change"]["control"]["to"].clone());
    let verified = |to: Value| (json!("verified"), to);
    assert_eq!(
        target(heals(&SAVE.replace("Save", "File it"), 0)),
        verified(json!({"role": "button", "name": "File it", "within": "main"}))
    );
    assert_eq!(
        target(heals(&format!("</main><div role=dialog aria-label=Tools>{SAVE}</div><main>"), 0)),
        verified(json!({"role": "button", "name": "Save"}))
    );
    // "Save draft" would pass the assert, and was always there.
    assert_eq!(heals("", 1)["kind"], "bug");
    assert_eq!(heals(&SAVE.replace("Save", "undefined"), 1)["kind"], "bug");
    assert_eq!(heals(&SAVE.replace("Save", "Don’t save"), 5)["state"], "question");
    assert_eq!(heals("<button>Save changes</button>", 1)["state"], "held_back");

    change(&SAVE.replace("Save", "Save changes"));
    sandbox.run(&["heal", "--apply", "plan.json"]).exits(0);
    sandbox
        .run(&["run", "plan.json"])
        .exits(0)
        .says(r#"an adapter was used: desk, GET /new: take the button "Save changes""#);
}

#[test]
#[ignore = "run by e2e/run"]
fn without_a_disposable_environment_only_a_synonym_heals_and_nothing_is_opened() {
    let (server, sandbox, change) = changing("");
    let config = sandbox.read("skillflow.toml").replace("disposable = true", "");
    let sandbox = sandbox.file("skillflow.toml", config).plan(plan(&[open("/new"), click("Save"), shows("Stored")]));
    sandbox.run(&["pages", "capture", "/new"]).exits(0);
    for (name, code, state) in [("Update", 0, "verified_offline"), ("File it", 5, "question")] {
        change(&SAVE.replace("Save", name));
        sandbox.run(&["run", "plan.json"]).exits(1);
        let requests = server.lines().len();
        assert_eq!(sandbox.run(&["heal", "--json", "plan.json"]).exits(code).json()["causes"][0]["state"], state);
        assert_eq!(server.lines().len(), requests);
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_trial_run_mends_a_step_from_a_stale_library() {
    let (_server, sandbox, change) = changing("");
    sandbox.run(&["pages", "capture", "/tickets/new", "--name", "new ticket"]).exits(0);
    let file = sandbox
        .read("pages/new-ticket.json")
        .replace(r#""name":"Subject","#, r#""name":"Subject","aliases":["主题"],"#);
    let cases =
        "id,steps,expected\nT1,\"Open the new ticket page, enter x1 in 主题, click Save\",The page shows Stored\n";
    let sandbox = sandbox.file("pages/new-ticket.json", file).file("cases.csv", cases);
    sandbox.run(&["pages", "capture"]).exits(0);
    assert!(
        sandbox.read("pages/new-ticket.json").contains("主题") && sandbox.path().join("pages/new-ticket.jpg").exists()
    );

    change("");
    sandbox.run(&["cases", "--verify", "cases.csv"]).says(r#"shows no button "Save""#);
    assert!(
        !sandbox.read("plans/T1.json").contains("Save draft"),
        "a control that was always there is not the missing one"
    );
    change(&SAVE.replace("Save", "Submit"));
    sandbox.run(&["cases", "--verify", "--overwrite", "T1", "cases.csv"]).says("capture the page again");
    let mended: Value = serde_json::from_str(&sandbox.read("plans/T1.json")).unwrap();
    assert_eq!([&mended["plan"][2]["inputs"]["name"], &mended["review"]], ["Submit", "pending"]);
}
