//! What needs a build of its own. These tests are slow, so they run only with `e2e/run --full`.

mod accuracy;
mod installs;
mod own_crate;
mod packages;

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::{Sandbox, prepared};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// With the workspace's folder for builds and its profile, so that what it has built serves again.
fn cargo(folder: &Path, command: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", prepared("E2E_USER_TARGET")).args([command, "--quiet"]);
    cargo.arg("--config=profile.dev.debug=false");
    let of_dependencies = ["debug-assertions=false", "overflow-checks=false", "codegen-units=1"];
    cargo.args(of_dependencies.map(|setting| format!("--config=profile.dev.package.'*'.{setting}")));
    cargo
}

/// The sentence of the README's first command.
fn first_example() -> &'static str {
    let readme = include_str!("../../../../README.md");
    readme.split_once("cargo run -- --demo ask \"").unwrap().1.split_once('"').unwrap().0
}

#[test]
#[ignore = "run by e2e/run"]
fn optimised_builds_keep_the_skills_and_rules_of_other_crates() {
    let close = json!({"skill": "close_ticket", "inputs": {"ticket_id": 1}, "expect_error": {"status": 404}});
    let echo =
        json!({"plan": [{"skill": "echo", "inputs": {"value": 1}}], "asserts": [{"step": "echo", "expected": 1}]});
    let catalogues = ["E2E_INVENTORY_BINARY", "E2E_LINKME_BINARY"].map(|binary| {
        let sandbox = Sandbox::new(&prepared(binary))
            .file("twice.json", json!({"plan": [close, close]}).to_string())
            .plan(echo.clone());
        sandbox.run(&["run", "plan.json"]).exits(0);
        sandbox.run(&["check", "twice.json"]).exits(3).says("close-once");
        sandbox.run(&["--demo", "ask", "log in by phone, buy a VIP product, pay by card"]).exits(0);
        sandbox.run(&["--demo", "skills", "--json"]).exits(0).json()
    });
    assert_eq!(catalogues[0], catalogues[1]);
    let uses_linkme =
        |binary| String::from_utf8_lossy(&std::fs::read(prepared(binary)).unwrap()).contains("linkme_SKILLFLOW");
    assert_eq!(["E2E_INVENTORY_BINARY", "E2E_LINKME_BINARY"].map(uses_linkme), [false, true]);
}
