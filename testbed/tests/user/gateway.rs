//! A payment API's second version: a new name, a deeper reply, and another signature.

use md5::{Digest, Md5};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::support::server::{Server, reply};
use crate::{SNAPSHOTS, testbed};

const KEY: &str = "the-merchants-key";

fn gateway(is_v2: bool, has_new_signature: bool) -> Server {
    Server::start(move |request| {
        let (sent, name) = (request.body.parse::<Value>().unwrap(), if is_v2 { "total_amount" } else { "amount" });
        let Some(amount) = sent.get(name) else {
            return reply(400, json!({"message": format!("missing parameter {name}")}));
        };
        let signed = format!("{}|{amount}|{KEY}", sent["trade"].as_str().unwrap());
        let sign =
            if has_new_signature { hex::encode(Sha256::digest(signed)) } else { hex::encode(Md5::digest(signed)) };
        if request.line == "POST /charges" && sent["sign"] != sign {
            return reply(401, json!({"message": "invalid signature: SHA-256 is expected"}));
        }
        let charge = json!({name: amount, "status": "OK"});
        reply(200, if is_v2 { json!({"code": 0, "data": charge}) } else { charge })
    })
}

#[test]
fn the_name_and_the_nesting_heal_and_the_signature_is_handed_over() {
    let config =
        format!("disposable = true\nservices.gateway.base_url = \"${{URL}}\"\nsecrets.merchant_key = \"{KEY}\"");
    let plan = |skill: &str| {
        let step = json!({"skill": skill, "inputs": {"trade": "T1", "amount": 990}});
        json!({"plan": [step], "asserts": [{"step": skill, "field": "amount", "expected": 990}]}).to_string()
    };
    let sandbox = testbed().file("skillflow.toml", config);
    let sandbox = sandbox.file("plans/charge.json", plan("charge_trade")).file("plans/quote.json", plan("quote_trade"));
    let sandbox = sandbox.env("URL", &gateway(false, false).url);
    sandbox.run(&["run", "plans"]).exits(0);

    let sandbox = sandbox.env("URL", &gateway(true, true).url);
    let mut healed = sandbox.run(&["heal", "plans", "--apply"]).exits(5).never_says(KEY);
    healed.stdout.truncate(healed.stdout.find("--- ").unwrap());
    healed.looks_like("gateway", SNAPSHOTS);
    sandbox.run(&["run", "plans/quote.json"]).exits(0);
    sandbox.run(&["run", "plans/charge.json"]).exits(1).says("invalid signature");

    // Once the signatures agree again, the charge's reply can be seen, and followed.
    let sandbox = sandbox.env("URL", &gateway(true, false).url);
    sandbox.run(&["heal", "plans", "--apply"]).exits(0);
    sandbox.run(&["run", "plans"]).exits(0);
}

#[test]
fn a_field_that_the_skills_struct_drops_is_not_absent() {
    let server = Server::start(|_| reply(200, json!({"amount": 1, "status": "OK", "payer": {"ssn": "078"}})));
    let sandbox = testbed().file("skillflow.toml", format!("services.gateway.base_url = \"{}\"", server.url));
    let lacks = |field: &str| {
        let step = json!({"skill": "quote_trade", "inputs": {"trade": "T1", "amount": 1}});
        sandbox.replays(json!({"plan": [step], "asserts": [{"step": "quote_trade", "field": field, "op": "absent"}]}))
    };
    lacks("$..ssn").exits(1).says("the skill's type drops it");
    lacks("$..salary").exits(0);
}
