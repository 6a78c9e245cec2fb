//! The built-in reader on the tuning sets, which take an optimised build to score quickly.

use crate::{Sandbox, prepared};

/// The floors are a little under the reader's figures in this build, which also has the testbed's skills. They catch a
/// regression, and say nothing of new sentences.
#[test]
#[ignore = "run by e2e/run"]
fn the_built_in_reader_keeps_its_accuracy() {
    let sandbox =
        Sandbox::new(&prepared("E2E_LINKME_BINARY")).env("OPENAPI_DOCUMENTS", &prepared("E2E_OPENAPI_FOLDER"));
    for (api, drafts, silently_wrong) in [
        ("gitea", 66, 0),
        ("hotel", 59, 0),
        ("lab", 22, 1),
        ("library", 47, 0),
        ("office", 56, 0),
        ("petstore", 21, 0),
        ("realworld", 20, 0),
        ("shop", 210, 0),
        ("tracker", 84, 0),
    ] {
        let file = |name: &str| format!("{}/../evals/{api}/{name}", env!("CARGO_MANIFEST_DIR"));
        let project = if api == "shop" { "--demo".into() } else { format!("--config={}", file("skillflow.toml")) };
        let summary = sandbox.run(&[&project, "eval", &file("tuning.jsonl"), "--json"]).json()["summary"].take();
        let count = |key: &str| summary[key].as_u64().unwrap();
        println!("{api}: {summary}");
        assert!(
            count("right") + count("right_with_questions") >= drafts && count("silently_wrong") <= silently_wrong,
            "{api}"
        );
    }
}
