//! Trial runs of a model's plan, in a disposable environment.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::model::{calls, messages, model_table, replaying, scripted, writing};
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
fn a_refused_clean_up_is_mended_and_also_removes_what_the_earlier_run_left() {
    let cleaning_with = |text: Value| {
        let mut plan = filling_the_box(json!({"name": "box", "text": "a"}), "it is full", "full");
        plan["plan"][0]["outputs_as"] = "filled".into();
        plan["finally"] = json!([{"skill": "send", "inputs": {"name": "bin-${run.id}"}, "after": ["filled"]}]);
        plan["finally"][0]["inputs"].as_object_mut().unwrap().extend(text.as_object().cloned().unwrap());
        plan
    };
    let (service, model) = (service(), writing(&[json!({}), json!({"text": "a"})].map(cleaning_with)));
    let ended = disposable(&service, &model).run(&["ask", "fill the box, it is full"]);
    ended.exits(1).says("the clean-up is changed").never_says("left something behind");
    let bins: Vec<_> = service.lines().into_iter().filter(|line| line.contains("bin")).collect();
    assert!(bins.len() == 3 && bins[0] != bins[1] && bins[2] == bins[0], "{bins:?}");
    assert!(!messages(&model.received()[2])[1].contains("differ"), "the model is not told of the failed check");

    let stubborn = writing(&[cleaning_with(json!({}))]);
    disposable(&service, &stubborn).run(&["ask", "fill the box, it is full"]).exits(1).says("left something behind");
}

#[test]
fn a_mend_is_kept_when_a_later_step_is_refused_so_that_the_finding_shows() {
    let plan = |inputs: Value| {
        let mut plan = filling_the_box(inputs, "it is ok", "ok");
        let locked = json!({"quote": "then locked", "skill": "send", "inputs": {"name": "locked", "text": "a"}});
        plan["plan"].as_array_mut().unwrap().insert(1, locked);
        plan
    };
    let model = writing(&[
        plan(json!({"name": "box"})),
        plan(json!({"name": "box", "text": "a"})),
        json!({"unchanged": "It is locked."}),
    ]);
    let ended = disposable(&service(), &model).run(&["ask", "fill the box, then locked, it is ok"]);
    ended.exits(1).says("is now given `text`").says("/locked was refused with status 423");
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

#[test]
fn any_4xx_is_also_judged_when_a_later_check_or_step_fails() {
    let sentence = "sending to locked is rejected, fill the box, it is full";
    for later in [json!({"name": "box", "text": "a"}), json!({"name": "box"})] {
        let plan = |inputs: Value| {
            let mut plan = filling_the_box(later.clone(), "it is full", "full");
            plan["plan"].as_array_mut().unwrap().insert(0, refused_sending(inputs)["plan"][0].take());
            plan
        };
        let right = writing(&[plan(json!({"name": "locked", "text": "a"}))]);
        let planned = disposable(&service(), &right).run(&["plan", "--json", sentence]).json();
        assert_eq!(planned["plan"]["plan"][0]["expect_error"]["status"], 423);

        let unintended = json!({"intended": false, "why": "The call lacks its text."});
        let faulty = scripted(json!({"write": [plan(json!({"name": "locked"}))], "refusal": [unintended]}));
        disposable(&service(), &faulty).run(&["plan", sentence]).exits(5).says("lacks its text");
    }
}

#[test]
fn any_4xx_is_also_judged_when_a_useless_mend_is_undone() {
    let plans = ["box", "crate"].map(|name| {
        let mut plan = filling_the_box(json!({"name": name}), "it is ok", "ok");
        let refused = refused_sending(json!({"name": "locked", "text": "a"}))["plan"][0].take();
        plan["plan"].as_array_mut().unwrap().insert(0, refused);
        plan
    });
    let (service, sentence) = (service(), "sending to locked is rejected, fill the box, it is ok");
    let planned = disposable(&service, &writing(&plans)).run(&["plan", "--json", sentence]).json();
    assert!(service.lines().contains(&"POST /v1/crate".to_owned()));
    let steps = &planned["plan"]["plan"];
    assert_eq!((&steps[0]["expect_error"]["status"], &steps[1]["inputs"]["name"]), (&json!(423), &json!("box")));
}

#[test]
fn eval_counts_a_twin_only_if_it_fails_on_its_expectation() {
    let grade = |twin_inputs: Value| {
        let script =
            |request: &str, plan: Value| json!({"request": request, "write": [plan], "compare": [{"differences": []}]});
        let (intent, twin) = ("fill the box, it is ok", "fill the box, it is full");
        let model = replaying(vec![
            script(intent, filling_the_box(json!({"name": "box", "text": "a"}), "it is ok", "ok")),
            script(twin, filling_the_box(twin_inputs, "it is full", "full")),
        ]);
        let service = service();
        let sandbox = disposable(&service, &model).file("a.jsonl", json!({"intent": intent, "twin": twin}).to_string());
        let result = sandbox.run(&["eval", "a.jsonl", "--run", "--json"]).json()["results"][0].take();
        (result["grade"].clone(), result["fault"].to_string())
    };
    assert_eq!(grade(json!({"name": "box", "text": "a"})).0, "right");
    let (grade, fault) = grade(json!({"name": "box"}));
    assert!(grade == "silently_wrong" && fault.contains("text is required"), "{grade}: {fault}");
}
