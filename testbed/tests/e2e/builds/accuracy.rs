//! The built-in reader on the tuning sets, which take an optimised build to score quickly.

use crate::{Sandbox, prepared};

/// The floors are a little under the reader's figures. They catch a regression, and say nothing of new sentences.
#[test]
#[ignore = "run by e2e/run"]
fn the_built_in_reader_keeps_its_accuracy() {
    let sandbox =
        Sandbox::new(&prepared("E2E_LINKME_BINARY")).env("OPENAPI_DOCUMENTS", &prepared("E2E_OPENAPI_FOLDER"));
    for (api, drafts, silently_wrong) in [
        ("gitea", 104, 3),
        ("hotel", 83, 2),
        ("lab", 26, 2),
        ("library", 68, 2),
        ("office", 80, 0),
        ("petstore", 28, 1),
        ("realworld", 25, 0),
        // This build also has the testbed's `store`, which one sentence's "the shop" is misread as.
        ("shop", 235, 2),
        ("tracker", 94, 1),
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
