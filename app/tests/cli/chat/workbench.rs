//! A changed configuration, an invalid file, a skill that is tried, and edits.

use serde_json::json;

use super::{Chat, column};
use crate::support::server::{Server, reply};
use crate::{probe, probes, skillflow};

#[test]
fn a_change_to_the_configuration_or_to_its_env_file_needs_no_restart() {
    let [first, second] = [(); 2].map(|()| Server::start(|_| reply(200, json!({"state": "ok"}))));
    let sandbox = probes(&first, "").file("plans/a.json", probe("look", "$vars.name", json!({})));
    let config = sandbox.read("skillflow.toml") + "\n[vars]\nname = \"${NAME}\"\n";
    let sandbox = sandbox.file("skillflow.toml", &config).file(".env", "NAME=one");
    let chat = Chat::start(&sandbox, &[]);
    chat.run_suite(json!({}));
    let sandbox = sandbox.file(".env", "NAME=another");
    chat.run_suite(json!({}));
    assert_eq!(first.lines(), ["GET /v1/one", "GET /v1/another"]);

    // The settings that were replaced must not be used while the new ones are broken.
    let sandbox = sandbox.file("skillflow.toml", "[oops");
    assert!(chat.get("project")["config_error"].as_str().unwrap().contains("not TOML"));
    chat.post("suite-runs", json!({})).refused(400, "not TOML");
    chat.post("conversations", json!({"sentence": "look"})).refused(400, "not TOML");

    let _mended = sandbox.file("skillflow.toml", config.replace(&first.url, &second.url));
    chat.run_suite(json!({}));
    assert_eq!((second.lines(), &chat.get("project")["config_error"]), (vec!["GET /v1/another".into()], &json!(null)));
}

#[test]
fn an_invalid_file_is_repaired_and_its_password_stays_hidden() {
    let text = r#"{"vars": {"who": "alice", "admin": "Sekret2-x"}, "plan": [{"skill": "login_password", "id": "first", "inputs": {"username": "root", "password": "$vars.admin"}},
        {"skill": "login_password", "id": "second", "inputs": {"username": "$vars.who", "password": "Hunter\"2-x"}}
    ] "asserts": [{"step": "second", "field": "token", "op": "exists"}]}"#;
    let sandbox = skillflow().file("plans/a.json", text);
    let chat = Chat::demo(&sandbox);
    let opened = chat.post("conversations", json!({"file": "a.json", "repair": true})).ok();
    let shown = opened["plan_text"].as_str().unwrap();
    assert!(!opened.to_string().contains("2-x"), "{shown}");
    let refusal =
        chat.post("check", json!({"plan_text": shown, "conversation": opened["id"]})).refused(422, "invalid_plan");
    assert_eq!(refusal["diagnostics"][0]["line"], 3);

    let mended = chat.act(&opened, "plan", json!({"plan_text": shown.replace("] \"asserts", "], \"asserts")}));
    assert!(mended["plan"]["vars"]["who"] == "alice" && !mended.to_string().contains("2-x"), "{mended}");
    chat.act(&mended, "save", json!({"name": "a", "overwrite": true}));
    sandbox.run(&["--demo", "check", "plans"]).exits(0);
    assert!(sandbox.read("plans/a.json").contains(r#"Hunter\"2-x"#));
}

#[test]
fn a_skill_is_tried_with_its_inputs_checked_and_its_secrets_masked() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    chat.post("skills/select_product/call", json!({"inputs": {"type": "gold"}})).refused(422, "vip");
    assert_eq!(chat.post("skills/login_email/call", json!({})).ok()["step"]["output"]["token"], "***");
    let refused =
        chat.post("skills/login_password/call", json!({"inputs": {"username": "alice", "password": "Hunter2-x"}})).ok();
    assert!(refused["report"]["outcome"] == "failed" && !refused.to_string().contains("Hunter2-x"), "{refused}");
}

#[test]
fn words_pick_the_one_choice_that_they_name() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let asking = chat.begin("sentence", "buy a product, pay by card");
    assert!(asking["questions"][0]["descriptions"]["login_email"].as_str().unwrap().contains("email address"));
    for words in ["not by email", "log in"] {
        chat.try_to(&asking, "answers", json!({"answer": words})).refused(400, "is one of");
    }
    let later = chat.act(&asking, "answers", json!({"answer": "会员的"}));
    let ready = chat.act(&later, "answers", json!({"answer": "by phone"}));
    assert_eq!(column(&ready["entries"], "/text"), json!(["buy a product, pay by card", "vip", "login_phone"]));
    assert_eq!(ready["state"], "ready");
}

#[test]
fn an_assert_follows_its_step_to_a_new_skill_and_an_undo_finds_the_saved_plan() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let steps = json!([{"skill": "login_phone"}, {"skill": "select_product", "inputs": {"type": "vip"}, "after": ["login_phone"]}]);
    let plan = json!({"plan": steps, "asserts": [{"step": "login_phone", "field": "token", "op": "exists"}]});
    let saved = chat.act(&chat.begin("plan_text", &plan.to_string()), "save", json!({"name": "a"}));
    let changed = chat.act(&saved, "edits", json!({"pointer": "/plan/0/skill", "value": "login_email"}));
    assert_eq!(changed["plan"].to_string(), plan.to_string().replace("login_phone", "login_email"));
    let undone = chat.act(&changed, "back", json!({"keep": 1}));
    assert_eq!([&changed["saved"], &undone["saved"]], [false, true]);
}

#[test]
fn a_password_that_is_typed_into_a_box_in_chinese_is_hidden() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    for sentence in ["密码框输入Ww99secret，应该返回401", "在密码栏填写Ww99secret", "在“密码”输入框中输入“Ww99secret”"]
    {
        assert!(!chat.begin("sentence", sentence).to_string().contains("Ww99secret"), "{sentence}");
    }
}
