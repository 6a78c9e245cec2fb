//! The stock binary, on the demo shop.
#![recursion_limit = "256"]

mod browser;
mod call;
mod captures;
mod cases;
mod chat;
mod cleanup;
mod commands;
mod configuration;
mod daily;
mod diagnostics;
mod doubts;
mod eval;
mod faults;
mod formats;
mod generate;
mod grammar;
mod graphql;
mod healing;
mod hostile;
mod identities;
#[cfg(unix)]
mod interop;
mod large_replies;
mod logins;
#[cfg(unix)]
mod manual;
mod masking;
mod matrix;
mod model;
mod negative;
mod not_contains;
mod openapi;
mod pages;
mod plan_files;
#[cfg(unix)]
mod programs;
mod providers;
mod questions;
mod reading;
#[cfg(unix)]
mod released;
mod repeat;
mod replies;
mod reports;
mod requests;
mod rows;
mod schema_keywords;
mod schemas;
mod sentences;
mod setup;
mod skill_details;
mod sqlite;
mod statuses;
mod streams;
mod strength;
mod sub_plans;
mod suites;
#[path = "../support/mod.rs"]
mod support;
mod wiring;

use serde_json::{Value, json};
use support::server::{Server, reply};
use support::{Ended, Sandbox};

const SNAPSHOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/snapshots");
const SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../plans");
const HEADLINE: &str =
    "log in by email, pick a VIP product, add it to the cart, order, pay with balance, check the order status is PAID";

fn skillflow() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_skillflow"))
}

/// A project whose service `api` is `server`. `rest` goes on from there.
fn project(server: &Server, rest: &str) -> Sandbox {
    skillflow().file("skillflow.toml", format!("[services.api]\nbase_url = \"{}/v1\"\n{rest}", server.url))
}

/// A project with a read and a write that take a name, and a write with typed inputs.
fn probes(server: &Server, rest: &str) -> Sandbox {
    let skills = r#"
        [skills.look]
        method = "GET"
        path = "/{name}"
        inputs.name = "string"
        [skills.send]
        method = "POST"
        path = "/{name}"
        inputs = { name = "string", text = { type = "string", required = false } }
        [skills.enrol]
        method = "POST"
        path = "/people"
        inputs = { code = "string", age = "integer", vip = { type = "boolean", required = false } }
    "#;
    project(server, &format!("{rest}\n{skills}"))
}

/// A reply with headers.
fn reply_with(status: u16, headers: &[(&'static str, &str)], body: &str) -> support::server::Reply {
    support::server::Reply::Raw(
        status,
        headers.iter().map(|(name, value)| (*name, (*value).to_owned())).collect(),
        body.to_owned(),
    )
}

fn agreeable() -> Server {
    Server::start(|_| reply(200, json!({"state": "ok"})))
}

/// A plan of one probe, which expects the state "ok", with `more` keys.
fn probe(skill: &str, name: &str, more: Value) -> String {
    let mut plan = json!({
        "plan": [{"skill": skill, "inputs": {"name": name}}],
        "asserts": [{"step": skill, "field": "state", "expected": "ok"}],
    });
    plan.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    format!("{plan:#}")
}

/// The names of the cases that `run --list` selects.
fn listed(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let ended = sandbox.run(&[&["run", "--list", "--json"], arguments].concat()).exits(0);
    ended.stdout.lines().map(|line| line.parse::<Value>().unwrap()["case"].as_str().unwrap().to_owned()).collect()
}

/// Runs a plan of `steps` that expects the last to answer 200.
fn calls(sandbox: &Sandbox, mut steps: Value) -> Ended {
    steps.as_array_mut().unwrap().last_mut().unwrap()["id"] = "last".into();
    sandbox.replays(json!({"plan": steps, "asserts": [{"step": "last", "of": "status", "expected": 200}]}))
}

/// Runs one assert on what the probe `look` gives, as `reply`. An assert with no `expr` is about that step.
fn checks(sandbox: &Sandbox, mut assert: Value) -> Ended {
    if assert.get("expr").is_none() {
        assert["step"] = "reply".into();
    }
    let step = json!({"skill": "look", "inputs": {"name": "it"}, "outputs_as": "reply"});
    sandbox.replays(json!({"plan": [step], "asserts": [assert]}))
}

/// A project of probes whose service always gives this JSON text.
fn answering(body: &str) -> Sandbox {
    let body = body.to_owned();
    probes(&Server::start(move |_| support::server::Reply::Raw(200, Vec::new(), body.clone())), "")
}
