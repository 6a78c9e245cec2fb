//! The published JSON Schemas, against the program and the repository's own files.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::skillflow;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn published(name: &str, file: &str) -> Value {
    let printed = skillflow().run(&["schema", name]).exits(0).json();
    let saved: Value = std::fs::read_to_string(format!("{ROOT}/schemas/{file}")).unwrap().parse().unwrap();
    assert!(printed == saved, "run: skillflow schema {name} > schemas/{file}");
    saved
}

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let all = entries.flat_map(|path| if path.is_dir() { files(&path, ending) } else { vec![path] });
    all.filter(|path| path.to_str().unwrap().ends_with(ending)).collect()
}

#[test]
fn the_plan_schema_takes_every_plan_and_knows_the_validators_keys() {
    let schema = published("plan", "plan.schema.json");
    let validator = jsonschema::validator_for(&schema).unwrap();
    let folders = ["plans", "examples", "evals", "benchmarks", "testbed", "project/src", "app/tests/released"];
    let documents =
        folders.iter().flat_map(|folder| files(&Path::new(ROOT).join(folder), ".json")).filter_map(|path| {
            let document: Value = std::fs::read_to_string(&path).unwrap().parse().ok()?;
            document["plan"].is_array().then_some((path, document))
        });
    let plans: Vec<_> = documents.collect();
    assert!(plans.len() > 20);
    for (path, plan) in plans {
        validator.validate(&plan).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        skillflow_plan::Plan::from_json(&plan).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    }
    for (step, fits) in [
        (json!({"repeat": 2, "steps": [{"skill": "a", "expect_error": {"status": [404, "5xx"]}}]}), true),
        (json!({"repeat": 2, "steps": [{"id": "a"}]}), false),
        (json!({"repeat": 2}), false),
        (json!({"skill": "a", "use": "b.json"}), false),
    ] {
        assert_eq!(validator.is_valid(&json!({"plan": [step]})), fits, "{step}");
    }
    let plan = json!({"?": 1, "plan": [{"skill": "a", "?": 1}], "asserts": [{"?": 1}]});
    assert!(!validator.is_valid(&plan));
    let found = skillflow().plan(plan).run(&["check", "plan.json", "--json"]).exits(3).json();
    for (pointer, part) in [
        ("/?", &schema),
        ("/plan/0/?", &schema["definitions"]["Step"]),
        ("/asserts/0/?", &schema["definitions"]["Assert"]),
    ] {
        let help =
            found.as_array().unwrap().iter().find(|one| one["pointer"] == pointer).unwrap()["help"].as_str().unwrap();
        let keys: Vec<_> = help.split('`').skip(1).step_by(2).collect();
        assert!(keys.len() > 5 && keys.iter().all(|key| part["properties"].get(key).is_some()), "{help}");
    }
    skillflow().run(&["--demo", "schema", "plan"]).exits(0).says("\"pay_card\"");
}

#[test]
fn the_configuration_schema_takes_every_example() {
    let validator = jsonschema::validator_for(&published("config", "skillflow.schema.json")).unwrap();
    let configs = ["examples", "evals", "benchmarks"]
        .map(|folder| files(&Path::new(ROOT).join(folder), "skillflow.toml"))
        .concat();
    assert!(configs.len() > 10);
    for path in configs {
        let config = toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        validator.validate(&config).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    }
    assert!(validator.is_valid(&json!({"env": {"staging": {"services": {"a": {"proxy": "http://p"}}}}})));
    assert!(!validator.is_valid(&json!({"env": {"staging": {"services": {"a": {"base_uri": "http://a"}}}}})));
}
