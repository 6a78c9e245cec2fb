//! The projects in `examples/`, as they are.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{output, prepared, skillflow};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

fn copy_of(example: &str, variables: &[&str]) -> Sandbox {
    let sandbox = variables.iter().fold(skillflow(), |sandbox, name| sandbox.env(name, &prepared(name)));
    output(Command::new("cp").arg("-R").arg(format!("{EXAMPLES}/{example}/.")).arg(sandbox.path()));
    sandbox
}

/// Asked without skillflow. All that the plans make is inside a repository.
fn repositories() -> usize {
    let url = format!("{}/api/v1/repos/search", prepared("GITEA_URL"));
    let authorization = format!("Authorization: token {}", prepared("GITEA_TOKEN"));
    let found = output(Command::new("curl").args(["--fail", "--silent", "--noproxy", "*", "-H", &authorization, &url]));
    serde_json::from_str::<Value>(&found).unwrap()["data"].as_array().unwrap().len()
}

#[test]
#[ignore = "run by e2e/run"]
fn gitea_passes_twice_and_is_left_as_it_was() {
    let sandbox = copy_of("gitea", &["GITEA_URL", "GITEA_TOKEN", "GITEA_BOB_PASSWORD"]);
    sandbox.run(&["doctor"]).exits(0);
    for _ in 0..2 {
        let ended = sandbox.run(&["run", "--json", "plans"]).exits(0);
        assert_eq!(ended.events("run_finished")[0]["passed"], 4);
        ended.never_says(&prepared("GITEA_TOKEN")).never_says(&prepared("GITEA_BOB_PASSWORD"));
        assert_eq!(repositories(), 0);
    }

    let plan = |name| serde_json::from_slice::<Value>(&std::fs::read(sandbox.path().join(name)).unwrap()).unwrap();
    let (mut reopened, mut allowed) = (plan("plans/issue-life.json"), plan("plans/second-user.json"));
    reopened["plan"][4]["inputs"]["state"] = "open".into();
    allowed["plan"][1]["as"] = "ada".into();
    for broken in [reopened, allowed] {
        sandbox.replays(broken).exits(1);
        assert_eq!(repositories(), 0);
    }

    let sentence = "create a repo, open an issue, close it, check its state";
    let asked = sandbox.run(&["ask", sentence, "--save", "asked.json"]).exits(0);
    asked.says("✓ assert issue_get_issue: state eq \"closed\"");
    sandbox.run(&["run", "asked.json"]).exits(0);
    assert_eq!(repositories(), 0);

    let mut kept = plan("plans/upload.json");
    kept["finally"] = json!([]);
    sandbox.replays(kept).exits(0);
    assert_eq!(repositories(), 1, "a repository that is left behind is seen");
}

#[test]
#[ignore = "run by e2e/run"]
fn gitea_gives_a_green_plan_from_its_url_alone() {
    let (sandbox, url) = (skillflow(), format!("{}/swagger.v1.json", prepared("GITEA_URL")));
    sandbox.run(&["init", "--openapi", &url]).exits(0).says("Set GITEA_TOKEN");
    let sandbox = sandbox.env("GITEA_TOKEN", &prepared("GITEA_TOKEN"));
    sandbox.run(&["run", "plans"]).exits(0).says("user_get_current");
    sandbox.env("GITEA_TOKEN", "wrong").run(&["run", "plans"]).exits(1).says("401");
}

#[test]
#[ignore = "run by e2e/run"]
fn the_python_script_is_a_skill() {
    // A version manager's shim needs more of the environment than a sandbox has.
    let sandbox = copy_of("python", &[]).env(
        "PATH",
        &output(Command::new("python3").args(["-c", "import os, sys; print(os.path.dirname(sys.executable))"])),
    );
    sandbox.run(&["--demo", "run", "plans"]).exits(0);
    let step = json!({"skill": "discounted_total", "inputs": {"price": 1, "quantity": 1, "percent": 101}});
    let plan = json!({"plan": [step], "asserts": [{"step": "discounted_total", "field": "total", "expected": 0}]});
    sandbox.replays(plan).exits(1).says("percent must be from 0 to 100");
}
