//! Users' crates, outside the workspace and without its lock file.

use super::{ROOT, cargo};
use crate::{Sandbox, output, prepared, skillflow};

fn run(sandbox: &Sandbox, arguments: &[&str]) -> String {
    output(cargo(sandbox.path(), "run").arg("--").args(arguments))
}

#[test]
#[ignore = "run by e2e/run"]
fn a_new_crate_builds_and_is_the_whole_command_line() {
    let sandbox = skillflow();
    sandbox.run(&["init", "--rust"]).exits(0).says("cargo run -- run plans/order-total.json");
    sandbox.run(&["init", "--rust"]).exits(2).says("Cargo.toml exists");
    assert!(run(&sandbox, &["run", "plans/order-total.json"]).contains("PASSED"));
    assert!(run(&sandbox, &["doctor"]).contains("skills: 1"));
    run(&sandbox, &["init", "--openapi", &format!("{ROOT}/app/tests/cli/library/openapi.yaml")]);
    let skills = run(&sandbox, &["skills"]);
    assert!(skills.contains("order_total") && skills.contains("create_shelf"), "{skills}");

    let manual = std::fs::read_to_string(format!("{ROOT}/docs/skills.md")).unwrap();
    let blocks = |language| manual.split("```").filter_map(|block| block.strip_prefix(language)).collect::<String>();
    let sandbox = sandbox.file("src/main.rs", blocks("rust\n")).file("skillflow.toml", blocks("toml\n"));
    assert!(output(&mut cargo(sandbox.path(), "test")).contains("1 passed"));
    assert!(run(&sandbox, &["plan", "open a ticket, then close it"]).contains("close_ticket"));

    let tree = |flags: &[&str]| output(cargo(sandbox.path(), "tree").args(flags));
    for planning in ["skillflow-planner", "skillflow-reader"] {
        assert!(tree(&[]).contains(planning) && !tree(&["--no-default-features"]).contains(planning));
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn the_crate_of_release_0_1_builds_and_works() {
    let sandbox = Sandbox::new(&format!("{}/debug/released-skills", prepared("E2E_USER_TARGET")))
        .folder("", &format!("{ROOT}/app/tests/released/0.1/skills"))
        .file(".cargo/config.toml", format!("patch.crates-io.skillflow.path = '{ROOT}/app'"));
    assert!(output(&mut cargo(sandbox.path(), "test")).contains("1 passed"));
    assert!(run(&sandbox, &["run", "plan.json"]).contains("a warning"));
    // It has no planner, and says how to get one.
    sandbox.run(&["plan", "say hello"]).exits(2).says("`planner` feature; add it to the features of `skillflow`");
    let shouting = sandbox.read("plan.json").replace("hello", "HELLO");
    sandbox.file("plan.json", shouting).run(&["check", "plan.json"]).exits(3).says("do not shout");
}

#[test]
#[ignore = "run by e2e/run"]
fn the_task_page_on_rust_skills_works_as_it_is_written() {
    crate::manual::follow(&crate::manual::page("tasks/write-a-rust-skill"));
}
