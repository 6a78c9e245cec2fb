//! From a sentence to a saved plan, and the views beside that.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Chat, answer, field, run_path};
use crate::support::server::{Server, reply};
use crate::{HEADLINE, agreeable, probe, probes, skillflow};

const VAGUE: &str = "log in, buy two products, pay by card";

fn in_server(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../server").join(path)
}

#[test]
fn the_api_passes_its_own_suite_which_touches_every_operation() {
    let (token, mut tester) = ("0123456789abcdef", skillflow());
    let home = skillflow().env("SKILLFLOW_CHAT_TOKEN", token);
    let chat = Chat::demo(&home);
    for file in fs::read_dir(in_server("suite")).unwrap().map(Result::unwrap).filter(|file| file.path().is_file()) {
        tester = tester.file(&format!("suite/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    let tester = tester
        .file("openapi.yaml", chat.request("GET /openapi.yaml", "", "").ok().as_str().unwrap())
        .env("CHAT_URL", &format!("http://{}", chat.address))
        .env("SKILLFLOW_CHAT_TOKEN", token);
    let suite =
        |command: &[&str]| tester.run(&[&["--config", "suite/skillflow.toml"], command, &["suite"]].concat()).exits(0);
    suite(&["run"]).never_says("warning");
    let untouched = suite(&["coverage", "--json"]).json()["operations"]["untouched"].clone();
    // Its stream never ends. The other tests read it.
    assert_eq!(
        untouched.as_array().unwrap().iter().map(|one| &one["skill"]).collect::<Vec<_>>(),
        ["follow_conversation"]
    );
    home.run(&["--demo", "run", "plans"]).exits(0);
}

#[test]
fn each_field_keeps_its_first_guess_and_an_edit_outlasts_answers() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let asking = chat.begin("sentence", VAGUE);
    let quantity =
        |value: Value| json!({"pointer": field(&asking, "create_order.quantity")["pointer"], "value": value});
    chat.try_to(&asking, "edits", quantity(json!("many"))).refused(422, "wrong-type");
    chat.try_to(&asking, "edits", quantity((0..125).fold(json!(1), |inner, _| json!([inner]))))
        .refused(422, "nested deeper");
    chat.try_to(&asking, "edits", json!({"pointer": "/allow", "value": 1})).refused(400, "`fields`");
    let mut by_ada = quantity(json!(3));
    by_ada["revision"] = asking["revision"].clone();
    let line = format!("POST /api/{}", super::path(&asking, "/edits"));
    let edited = chat.request(&line, "Skillflow-User: %E5%B0%8F%E6%9D%8E\r\n", &by_ada.to_string()).ok();
    let answered = chat.act(&edited, "answers", answer("clause1", "login_phone"));
    let ready = chat.act(&answered, "answers", answer("select_product.type", "vip"));

    let record = |label| {
        let field = field(&ready, label);
        json!([field["first"]["value"], field["first"]["source"], field["value"], field["changed"]["by"]])
    };
    assert_eq!(record("create_order.quantity"), json!([2, "extracted", 3, "小李"]));
    assert_eq!(record("select_product.type"), json!([null, "unknown", "vip", "tester"]));
    assert_eq!(record("pay_card.skill"), json!(["pay_card", "extracted", "pay_card", null]));
    assert_eq!(field(&ready, "login_phone.skill")["first"]["value"], "login_email");
    assert_eq!(ready["plan"]["plan"][2]["sources"]["inputs.quantity"]["reason"], "it was set by hand");

    let changed = chat.act(&ready, "messages", json!({"text": "use Alipay instead"}));
    assert_eq!(
        (&field(&changed, "pay_alipay.skill")["first"]["value"], &changed["added"]),
        (&json!("pay_card"), &json!([1]))
    );
    let back = chat.act(&chat.act(&changed, "run", json!({})), "back", json!({"keep": 1}));
    for key in ["plan", "questions", "fields", "entries", "run"] {
        assert_eq!(back[key], asking[key], "{key}");
    }
    chat.try_to(&changed, "run", json!({})).refused(409, "stale");
}

#[test]
fn an_undone_answer_is_no_longer_recommended() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let recommended = || chat.begin("sentence", VAGUE)["questions"][0]["recommended"].clone();
    let answered = chat.act(&chat.begin("sentence", VAGUE), "answers", answer("clause1", "login_phone"));
    assert_eq!(recommended(), "login_phone");
    chat.act(&answered, "back", json!({"keep": 1}));
    assert_eq!(recommended(), Value::Null);
}

#[test]
fn figures_on_planning_are_apart_from_those_on_running() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let run = |conversation: Value| chat.act(&conversation, "run", json!({}));
    run(chat.begin("sentence", &HEADLINE.replace("PAID", "SHIPPED")));
    let asking = chat.begin("sentence", "log in by phone, buy a product, pay by card");
    run(chat.act(&asking, "answers", answer("select_product.type", "vip")));
    run(chat.act(
        &chat.begin("sentence", HEADLINE),
        "edits",
        json!({"pointer": "/plan/4/skill", "value": "pay_wechat"}),
    ));
    chat.begin("sentence", VAGUE);

    let figures = chat.get("figures");
    let verdicts = ["right_first_time", "confirmed", "corrected", "unused"].map(|key| &figures["planning"][key]);
    assert_eq!(
        (json!(verdicts), &figures["running"]["outcomes"]),
        (json!([1, 1, 1, 1]), &json!({"passed": 2, "failed": 1}))
    );
    let corrected = |source: &str| {
        figures["planning"]["sources"].as_array().unwrap().iter().find(|one| one["source"] == source).unwrap()["corrected"].clone()
    };
    assert_eq!([corrected("extracted"), corrected("context_based")], [1, 0]);
}

#[test]
fn a_rule_is_waived_only_by_writing_the_plan() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let refused = chat.begin("sentence", "log in by phone, buy a VIP product, pay by card and with balance");
    chat.try_to(&refused, "answers", answer("clause4", "yes")).refused(400, "cannot waive");
    for (action, fields) in [("run", json!({})), ("approve", json!({})), ("save", json!({"name": "twice"}))] {
        chat.try_to(&refused, action, fields).refused(409, "wrong_state");
    }
    let mut plan = refused["plan"].clone();
    let written = |plan: &Value, drops: bool| {
        chat.try_to(&refused, "plan", json!({"plan_text": format!("{plan:#}"), "drop_questions": drops}))
    };
    assert!(written(&plan, true).refused(422, "single-payment")["diagnostics"][0]["line"].as_u64() > Some(20));
    plan["allow"] = json!(["single-payment"]);
    written(&plan, false).refused(409, "questions are open");
    assert_eq!(written(&plan, true).ok()["entries"][1]["unanswered"], refused["questions"]);
}

#[test]
fn a_doubtful_plan_waits_in_the_queue_until_it_is_approved_and_saved() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let pending = json!({"review": "pending", "confidence": 0.5, "plan": [{"skill": "select_product", "inputs": {"type": "vip"}}], "asserts": [{"step": "select_product", "field": "id", "op": "exists"}]});
    let written = chat.begin("plan_text", &pending.to_string());
    assert_eq!(
        chat.get("reviews").as_array().unwrap().iter().filter(|one| one["conversation"] == written["id"]).count(),
        1
    );
    chat.act(&written, "save", json!({"name": "later"}));
    let row = &chat.get("reviews")[0];
    assert_eq!(
        json!([row["file"], row["title"], row["confidence"], row["reason"]]),
        json!(["later.json", "later.json", 0.5, "pending"])
    );

    let opened = chat.begin("file", "later.json");
    chat.try_to(&opened, "run", json!({})).refused(409, "awaits review");
    let approved = chat.act(&opened, "approve", json!({}));
    sandbox.run(&["--demo", "run", "plans"]).exits(5);
    chat.try_to(&approved, "save", json!({"name": "later"})).refused(409, "exists");
    chat.act(&approved, "save", json!({"name": "later.json", "overwrite": true}));
    assert_eq!(chat.get("reviews"), json!([]));
    sandbox.run(&["--demo", "run", "plans"]).exits(0);
}

#[test]
fn a_run_is_checked_in_and_sent_to_the_chosen_environment() {
    let (usual, staging) = (agreeable(), agreeable());
    let environments =
        format!("[env.staging]\nservices.api.base_url = \"{}\"\n[env.live]\nread_only = true", staging.url);
    let sandbox = probes(&usual, &environments).file("plans/a.json", probe("send", "it", json!({})));
    let chat = Chat::start(&sandbox, &[]);
    assert_eq!(chat.get("project")["envs"], json!(["staging", "live"]));
    let opened = chat.begin("file", "a.json");
    chat.try_to(&opened, "run", json!({"env": "live"})).refused(422, "read-only");
    chat.try_to(&opened, "run", json!({"env": "moon"})).refused(400, "there is no [env.moon]");
    let run = chat.run_of(&chat.act(&opened, "run", json!({"env": "staging"})));
    assert_eq!(json!([run["outcome"], run["env"], run["title"]]), json!(["passed", "staging", "a.json"]));
    assert_eq!((usual.lines().len(), staging.lines()), (0, vec!["POST /it".to_owned()]));
}

#[test]
fn a_plan_that_fails_and_passes_by_turns_is_flaky() {
    let server = Server::start(|request| reply(200, json!({"state": if request.repeats == 1 { "off" } else { "ok" }})));
    let sandbox = probes(&server, "").file("plans/a.json", probe("look", "it", json!({})));
    let chat = Chat::start(&sandbox, &[]);
    let runs = [(); 3].map(|()| {
        let ended = chat.act(&chat.begin("file", "a.json"), "run", json!({}));
        let failed = chat
            .events(&run_path(&ended), 0)
            .find(|(_, event)| event["event"] == "assert" && event["outcome"] == "failed");
        json!([chat.run_of(&ended)["flaky"], failed.map(|(_, event)| event["actual"].clone())])
    });
    assert_eq!(json!(runs), json!([[false, null], [false, "off"], [true, null]]));
    assert_eq!(chat.get("figures")["running"]["flaky_plans"], 1);
}

#[test]
fn the_demos_examples_come_to_a_pass_by_their_choices() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    for example in chat.get("project")["examples"].as_array().unwrap().iter().take(8) {
        let mut conversation = chat.begin("sentence", example.as_str().unwrap());
        while let Some(question) = conversation["questions"].get(0).cloned() {
            conversation = chat.act(
                &conversation,
                "answers",
                json!({"question": question["id"], "answer": question["choices"][0]}),
            );
        }
        assert_eq!(chat.run_of(&chat.act(&conversation, "run", json!({})))["outcome"], "passed", "{example}");
    }
}

#[test]
fn every_word_of_the_page_has_its_chinese() {
    let tables = ["page/chinese.js", "../report/src/html/evidence-chinese.js"];
    let chinese = tables.map(|file| fs::read_to_string(in_server(file)).unwrap()).concat();
    let files = ["page", "../report/src/html"].into_iter().flat_map(|folder| fs::read_dir(in_server(folder)).unwrap());
    let scripts: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let said: Vec<_> = scripts.split("say(\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    let missing: Vec<_> = said.iter().filter(|words| !chinese.contains(&format!("\"{words}\":"))).collect();
    assert!(said.len() > 100 && missing.is_empty(), "{missing:?}");
}

#[test]
fn an_edit_stays_with_its_step_when_an_answer_adds_a_like_one() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let asking = chat.begin("sentence", "log in by email, frobnicate the thing, buy 2 normal products, pay by card");
    let edited =
        chat.act(&asking, "edits", json!({"pointer": field(&asking, "create_order.quantity")["pointer"], "value": 5}));
    let answered = chat.act(&edited, "answers", answer("clause2", "buy 3 virtual products"));
    let steps = answered["plan"]["plan"].as_array().unwrap();
    assert_eq!(steps.iter().filter_map(|step| step["inputs"]["quantity"].as_u64()).collect::<Vec<_>>(), [3, 5]);
}

#[test]
fn a_follow_up_after_one_that_was_not_understood_changes_the_same_plan() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let puzzled = chat.act(&chat.begin("sentence", HEADLINE), "messages", json!({"text": "make me a sandwich"}));
    let changed = chat.act(&puzzled, "messages", json!({"text": "use Alipay instead"}));
    assert_eq!([0, 1, 2].map(|at| &changed["entries"][at]["replaced"]), [false, true, false]);
    assert_eq!(
        json!([puzzled["state"], changed["state"], changed["plan"]["plan"][4]["skill"]]),
        json!(["asking", "ready", "pay_alipay"])
    );
}

#[test]
fn a_conversation_does_not_speak_for_a_file_that_has_changed() {
    let server = agreeable();
    let uses = json!({"plan": [{"use": "part.json"}]}).to_string();
    let sandbox = probes(&server, "")
        .file("plans/a.json", uses)
        .file("plans/part.json", probe("look", "it", json!({"inputs": {}})));
    let chat = Chat::start(&sandbox, &[]);
    let opened = chat.begin("file", "a.json");
    chat.try_to(&opened, "save", json!({"name": "elsewhere/a"})).refused(400, "the same folder");
    let _sandbox = sandbox.file("plans/a.json", "{}");
    let now = chat.get(&super::path(&opened, ""));
    assert_eq!(
        json!([opened["saved"], now["saved"], now["file_changed"], chat.get("plans")[0]["valid"]]),
        json!([true, false, true, false])
    );
    chat.try_to(&opened, "run", json!({})).refused(409, "file has changed");
}

#[test]
fn a_variable_and_a_matrix_are_edited_like_any_value() {
    let plan = probe("look", "${vars.a}${matrix.b}", json!({"vars": {"a": "x"}, "matrix": {"b": [1]}}));
    let server = agreeable();
    let sandbox = probes(&server, "");
    let chat = Chat::start(&sandbox, &[]);
    let edited = chat.act(&chat.begin("plan_text", &plan), "edits", json!({"pointer": "/vars/a", "value": "y"}));
    let ended = chat.act(&chat.act(&edited, "edits", json!({"pointer": "/matrix/b", "value": [2]})), "run", json!({}));
    assert_eq!(
        (server.lines(), &field(&ended, "vars.a")["first"]["value"]),
        (vec!["GET /v1/y2".to_owned()], &json!("x"))
    );
}
