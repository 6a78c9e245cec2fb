//! `init --rust`, outside the workspace.

use std::process::Command;

use crate::{output, prepared, skillflow};

#[test]
#[ignore = "run by e2e/run"]
fn a_new_crate_builds_and_is_the_whole_command_line() {
    let sandbox = skillflow();
    sandbox.run(&["init", "--rust"]).exits(0).says("cargo run -- run plans/order-total.json");
    sandbox.run(&["init", "--rust"]).exits(2).says("Cargo.toml exists");
    let run = |arguments: &[&str]| {
        let mut cargo = Command::new("cargo");
        cargo.env("CARGO_TARGET_DIR", prepared("E2E_USER_TARGET")).env("CARGO_PROFILE_DEV_DEBUG", "false");
        output(cargo.current_dir(sandbox.path()).args(["run", "--quiet", "--"]).args(arguments))
    };
    assert!(run(&["run", "plans/order-total.json"]).contains("PASSED"));
    assert!(run(&["doctor"]).contains("skills: 1"));
    let document = concat!(env!("CARGO_MANIFEST_DIR"), "/../app/tests/cli/library/openapi.yaml");
    run(&["init", "--openapi", document]);
    let skills = run(&["skills"]);
    assert!(skills.contains("order_total") && skills.contains("create_shelf"), "{skills}");
}
