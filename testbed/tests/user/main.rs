//! A user's binary, against servers that misbehave.
#![recursion_limit = "256"]

mod desk;
mod flow;
mod gateway;
mod secrets;
#[path = "../../../app/tests/support/mod.rs"]
mod support;
mod values;
mod writes;

use serde_json::{Value, json};
use support::{Ended, Sandbox};

const SNAPSHOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/user/snapshots");

fn testbed() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_testbed"))
}

/// A project whose service `api` is at `url`.
fn project(url: &str, plan: Value) -> Sandbox {
    testbed().file("skillflow.toml", format!("services.api.base_url = \"{url}\"")).plan(plan)
}

fn run(url: &str, plan: Value) -> Ended {
    project(url, plan).run(&["run", "plan.json"])
}

/// A step called `name` that uses the path `/name`.
fn step(skill: &str, name: &str, options: Value) -> Value {
    let mut step = json!({"skill": skill, "inputs": {"name": name}, "id": name, "outputs_as": name});
    step.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    step
}

fn answered(step: &str) -> Value {
    json!([{"step": step, "of": "status", "expected": 200}])
}
