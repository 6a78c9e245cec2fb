//! Browser steps in a real Chromium, against pages of the tests' own.

mod healing;
mod lifetime;
mod logins;
mod shop;
mod steps;
mod traps;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::server::{Received, Reply, Server};
use crate::{prepared, skillflow};

pub fn html(body: &str) -> Reply {
    let headers = vec![("content-type", "text/html; charset=utf-8".into())];
    Reply::Raw(200, headers, format!("<!doctype html><title>Desk</title>{body}"))
}

/// With a temporary folder of its own, by which its browser's processes are known.
pub fn with_a_browser() -> Sandbox {
    let sandbox = skillflow().env("PATH", &prepared("PATH")).file("tmp/.keep", "");
    let folder = sandbox.path().join("tmp");
    sandbox.env("TMPDIR", &folder.to_string_lossy())
}

/// `rest` goes on from the service's table.
fn site(answer: impl Fn(&Received) -> Reply + Send + Sync + 'static, rest: &str) -> (Server, Sandbox) {
    let server = Server::start(answer);
    let config = format!(
        "disposable = true\n[browser]\nwait = \"1500ms\"\n[services.desk]\nbase_url = \"{}\"\nbrowser = true\n{rest}",
        server.url
    );
    (server, with_a_browser().file("skillflow.toml", config))
}

fn open(path: &str) -> Value {
    json!({"skill": "web_open", "inputs": {"path": path}})
}

fn act(action: &str, mut inputs: Value) -> Value {
    inputs["action"] = action.into();
    json!({"skill": "web_action", "inputs": inputs})
}

fn click(name: &str) -> Value {
    act("click", json!({"name": name}))
}

/// A read, with the field that it must give under `expect`, for [`plan`] to take out.
fn read(inputs: Value, field: &str, expected: impl Into<Value>) -> Value {
    json!({"skill": "web_read", "inputs": inputs, "expect": {"field": field, "expected": expected.into()}})
}

fn shows(text: &str) -> Value {
    read(json!({"text": text}), "visible", true)
}

fn plan(steps: &[Value]) -> Value {
    let (mut steps, mut asserts) = (steps.to_vec(), Vec::new());
    for (at, step) in steps.iter_mut().enumerate() {
        if let Some(mut assert) = step.as_object_mut().unwrap().remove("expect") {
            (step["id"], assert["step"]) = (format!("read{at}").into(), format!("read{at}").into());
            asserts.push(assert);
        }
    }
    json!({"plan": steps, "asserts": asserts})
}
