//! Trial runs of a model's plan, in a disposable environment.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::model::{calls, messages, model_table, scripted, writing};
use crate::support::server::{Server, reply};

/// It wants a `text` that its skill calls optional, and never lets anything be sent to `locked`.
fn service() -> Server {
    Server::start(|request| match (request.line.as_str(), request.body.contains("text")) {
        ("GET /v1/box", _) => reply(200, json!({"state": "ok"})),
        (_, false) => reply(422, json!({"message": "text is required"})),
        ("POST /v1/locked", _) => reply(423, json!({"message": "it is locked"})),
        _ => reply(200, json!({})),
    })
}

fn disposable(service: &Server, model: &Server) -> Sandbox {
    let sandbox = crate::probes(service, &model_table(model));
    let config = format!("disposable = true\n{}", sandbox.read("skillflow.toml"));
    sandbox.file("skillflow.toml", config)
}

fn filling_the_box(inputs: Value, quote: &str, state: &str) -> Value {
    json!({
        "plan": [{"quote": "fill the box", "skill": "send", "inputs": inputs}, {"why": "to see", "skill": "look", "inputs": {"name": "box"}}],
        "asserts": [{"quote": quote, "step": "look", "field": "state", "expected": state}],
    })
}

#[test]
fn a_refused_set_up_step_is_mended_and_the_trial_is_the_run() {
    let plans = [json!({"name": "box"}), json!({"name": "box", "text": "a"})]
        .map(|inputs| filling_the_box(inputs, "it is ok", "ok"));
    let (service, model) = (service(), writing(&plans));
    let sandbox = disposable(&service, &model);
    sandbox
        .run(&["ask", "fill the box, it is ok", "--save", "a.json"])
        .exits(0)
        .says("text is required")
        .says("PASSED");
    assert_eq!(service.lines(), ["POST /v1/box", "POST /v1/box", "GET /v1/box"]);
    assert!(messages(&model.received()[2])[1].contains("refused step 1 (`send`) with 422"));
    sandbox.run(&["run", "a.json"]).exits(0);
}

#[test]
fn nothing_is_tried_outside_a_disposable_environment_or_with_no_trial() {
    let (service, model) = (service(), writing(&[filling_the_box(json!({"name": "box"}), "it is ok", "ok")]));
    crate::probes(&service, &model_table(&model)).run(&["plan", "fill the box, it is ok"]).exits(0);
    disposable(&service, &model).run(&["plan", "--no-trial", "fill the box, it is ok"]).exits(0);
    assert_eq!(service.lines(), [""; 0]);
}

#[test]
fn a_failed_expectation_never_goes_back_to_the_model() {
    let plan = filling_the_box(json!({"name": "box", "text": "a"}), "it is full", "full");
    let (service, model) = (service(), writing(&[plan]));
    disposable(&service, &model).run(&["ask", "fill the box, it is full"]).exits(1);
    assert_eq!(calls(&model), ["write", "compare"]);
}

#[test]
fn a_mended_plan_cannot_change_a_check() {
    let first = filling_the_box(json!({"name": "box"}), "it is full or ok", "full");
    let weakened = filling_the_box(json!({"name": "box", "text": "a"}), "it is full or ok", "ok");
    let (service, model) = (service(), writing(&[first, weakened]));
    disposable(&service, &model).run(&["ask", "fill the box, it is full or ok"]).exits(1).says("422");
    assert_eq!(service.lines(), ["POST /v1/box"]);
}

#[test]
fn a_refused_clean_up_is_mended() {
    let cleaning_with = |inputs: Value| {
        let mut plan = filling_the_box(json!({"name": "box", "text": "a"}), "it is ok", "ok");
        plan["plan"][0]["outputs_as"] = "filled".into();
        plan["finally"] = json!([{"skill": "send", "inputs": inputs, "after": ["filled"]}]);
        plan
    };
    let model = writing(&[json!({"name": "bin"}), json!({"name": "bin", "text": "a"})].map(cleaning_with));
    disposable(&service(), &model).run(&["ask", "fill the box, it is ok"]).exits(0).says("the clean-up is changed");
}

fn refused_sending(inputs: Value) -> Value {
    json!({"plan": [{"quote": "sending to locked", "skill": "send", "inputs": inputs, "expect_error": {"quote": "is rejected", "status": "4xx"}}]})
}

#[test]
fn any_4xx_is_narrowed_to_the_status_of_the_refusal_that_was_meant() {
    let (faulty, right) =
        (refused_sending(json!({"name": "locked"})), refused_sending(json!({"name": "locked", "text": "a"})));
    let unintended = json!({"intended": false, "why": "The call lacks its text."});
    let model = scripted(json!({"write": [faulty, right], "refusal": [unintended, {"intended": true}]}));
    let planned =
        disposable(&service(), &model).run(&["plan", "--json", "sending to locked is rejected"]).exits(0).json();
    assert_eq!(planned["plan"]["plan"][0]["expect_error"]["status"], 423);

    let stubborn = scripted(json!({"write": [faulty], "refusal": [unintended]}));
    disposable(&service(), &stubborn)
        .run(&["ask", "sending to locked is rejected"])
        .exits(5)
        .says("lacks its text")
        .never_says("PASSED");
}
