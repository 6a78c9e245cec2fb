//! The projects in `examples/`, as they are.

use std::process::Command;

use serde_json::{Value, json};
use skillflow_validator::random_value;

use crate::support::{Ended, Sandbox};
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

const KINTO: [&str; 2] = ["KINTO_URL", "KINTO_ALICE_PASSWORD"];

/// Asks Kinto without skillflow, and gives the status and the body.
fn from_kinto(user: &str, password: &str, path: &str) -> (String, Value) {
    let (user, url) = (format!("{user}:{password}"), format!("{}/v1{path}", prepared("KINTO_URL")));
    let reply =
        output(Command::new("curl").args(["--silent", "--noproxy", "*", "-w", "\n%{http_code}", "-u", &user, &url]));
    let (body, status) = reply.rsplit_once('\n').unwrap();
    (status.to_owned(), body.parse().unwrap())
}

#[test]
#[ignore = "run by e2e/run"]
fn kinto_passes_twice_in_parallel_and_is_left_as_it_was() {
    let (sandbox, password) = (copy_of("kinto", &KINTO), prepared("KINTO_ALICE_PASSWORD"));
    assert!(sandbox.read("skillflow.toml").lines().count() <= 12);
    let before = from_kinto("alice", &password, "/buckets");
    let runs = [0, 1].map(|_| sandbox.spawn(&["run", "--json", "--jobs", "6", "plans"]));
    for ended in runs.map(Ended::of) {
        let ended = ended.exits(0).never_says(&password);
        assert_eq!(ended.events("run_finished")[0]["passed"], 6);
        let started =
            ended.events("case_started").into_iter().find(|case| case["file"] == "plans/second-user.json").unwrap();
        let [user, password] =
            ["username", "password"].map(|kind| random_value(started["run_id"].as_str().unwrap(), kind).unwrap());
        let (user, password) = (user.as_str().unwrap(), password.as_str().unwrap());
        assert_eq!(from_kinto(user, password, "/buckets").0, "401", "the second user is still there");
        ended.says(user).never_says(password);
    }
    assert_eq!(from_kinto("alice", &password, "/buckets"), before);

    // Each plan fails once the thing that it tests is taken away.
    for (plan, written, broken) in [
        ("etag", r#""id": "outdated", "headers": {"If-Match": "$etag"},"#, r#""id": "outdated","#),
        ("second-user", r#""as": "carol", "inputs": {"bucket_id""#, r#""inputs": {"bucket_id""#),
        ("refusals", r#""{broken""#, r#""{}""#),
    ] {
        let text = sandbox.read(&format!("plans/{plan}.json")).replacen(written, broken, 1);
        let twin = copy_of("kinto", &KINTO).file("plans/twin.json", text);
        twin.run(&["run", "plans/twin.json"]).exits(1).says("it should have been refused, and was accepted");
    }
    assert_eq!(from_kinto("alice", &password, "/buckets"), before);
}

#[test]
#[ignore = "run by e2e/run"]
fn kinto_gives_a_green_authenticated_plan_although_its_document_names_no_credentials() {
    let (sandbox, url) = (skillflow(), format!("{}/v1/__api__", prepared("KINTO_URL")));
    sandbox.run(&["init", "--openapi", &url]).exits(0).says("Set KINTO_USERNAME and KINTO_PASSWORD");
    let sandbox =
        sandbox.file(".env", format!("KINTO_USERNAME=alice\nKINTO_PASSWORD={}\n", prepared("KINTO_ALICE_PASSWORD")));
    sandbox.run(&["doctor"]).exits(0).says("answers 200, and 401 to a guest");
    sandbox.run(&["run", "plans"]).exits(0);
    let sandbox = sandbox.env("KINTO_PASSWORD", "garbage");
    sandbox.run(&["doctor"]).exits(2).says("check the credentials");
    sandbox.run(&["run", "plans"]).exits(1).says("401");
}

#[test]
#[ignore = "run by e2e/run"]
fn gitea_is_signed_in_to_through_its_form() {
    let sandbox = copy_of("gitea-sign-in", &["GITEA_URL", "GITEA_ADA_PASSWORD"]);
    sandbox.run(&["doctor"]).exits(0).says("answers 200, and 303 to a guest");
    sandbox.run(&["run", "--verbose", "plans"]).exits(0).says("_csrf=***").never_says(&prepared("GITEA_ADA_PASSWORD"));
    let sandbox = sandbox.env("GITEA_ADA_PASSWORD", "not-her-password");
    sandbox.run(&["run", "plans"]).exits(2).says("`ada` could not log in: it led back to the sign-in form");
}

#[test]
#[ignore = "run by e2e/run"]
fn etcd_is_logged_in_to_again_when_its_token_expires() {
    let (sandbox, path) = (copy_of("etcd", &[]), format!("{}:{}", prepared("E2E_ETCD_FOLDER"), prepared("PATH")));
    let mut run = Command::new(sandbox.path().join("with-etcd"));
    let events = output(run.env("PATH", path).current_dir(sandbox.path()).args([
        &prepared("E2E_BINARY"),
        "run",
        "--json",
        "plans",
    ]));
    let events: Vec<Value> = events.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(events.last().unwrap()["passed"], 2);
    let steps = events.iter().filter(|event| event["event"] == "step_finished");
    let logins =
        steps.flat_map(|step| step["exchanges"].as_array().unwrap()).filter(|exchange| exchange["lookup"] == true);
    assert!(logins.count() >= 2, "no token expired");
}
