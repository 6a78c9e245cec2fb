//! Planning with a language model, against servers that stand in for one.

mod calls;
mod completion;
mod follow_ups;
mod grounding;
pub mod questions;
mod recorded;
mod trials;

use serde_json::{Value, json};

use crate::skillflow;
use crate::support::model::writing;
use crate::support::server::Server;
use crate::support::{Ended, Sandbox};

pub const KEY: &str = "sk-a-key-for-tests";
pub const SENTENCE: &str = "get in by email, grab 2 VIP products, put it on the plastic; it's PAID";

pub fn project(url: &str, provider: &str) -> Sandbox {
    let config = format!(
        "[model]\nprovider = \"{provider}\"\nname = \"tiny\"\nbase_url = \"{url}/v1\"\napi_key = \"${{KEY}}\"\ntimeout = \"60s\"\nrequests_per_minute = 60000"
    );
    skillflow().file("skillflow.toml", config).env("KEY", KEY)
}

pub fn with(model: &Server) -> Sandbox {
    project(&model.url, "compatible")
}

/// The same project, with a demo shop that may be written to for a trial.
pub fn disposable_with(model: &Server) -> Sandbox {
    let sandbox = with(model);
    let config = format!("disposable = true\n{}", sandbox.read("skillflow.toml"));
    sandbox.file("skillflow.toml", config)
}

/// The right reply to [`SENTENCE`]. It leaves the references to the rules.
pub fn right_reply() -> Value {
    json!({
        "plan": [
            {"quote": "get in by email", "skill": "login_email", "outputs_as": "me"},
            {"quote": "grab 2 VIP products", "skill": "create_order", "inputs": {"token": "$me.token", "product_type": "vip", "quantity": 2}, "outputs_as": "order"},
            {"quote": "put it on the plastic", "skill": "pay_card"},
            {"why": "to see the status", "skill": "check_order_status", "outputs_as": "now"},
        ],
        "asserts": [{"quote": "it's PAID", "step": "now", "field": "status", "expected": "PAID"}],
    })
}

pub fn right_reply_but(change: impl FnOnce(&mut Value)) -> Value {
    let mut reply = right_reply();
    change(&mut reply);
    reply
}

/// `plan --json` on the demo shop, with a model that gives this reply and approves of it.
fn planning(sentence: &str, reply: Value) -> Ended {
    with(&writing(&[reply])).run(&["--demo", "plan", "--json", sentence])
}
