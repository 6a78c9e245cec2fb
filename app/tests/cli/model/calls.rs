//! What goes to a model, how often, and what happens when it fails.

use serde_json::json;

use super::{KEY, SENTENCE, project, right_reply, right_reply_but, with};
use crate::support::model::{calls, messages, model_table, scripted, writing};
use crate::support::server::{Reply, Server, reply};
use crate::support::{Ended, send_ctrl_c};

#[test]
fn a_free_sentence_runs_after_two_calls_and_its_plan_replays_with_no_model() {
    let model = writing(&[json!(format!("<think>{{hm}}</think>```json\n{}\n```", right_reply()))]);
    let sandbox = with(&model);
    let ended = sandbox.run(&["--demo", "ask", SENTENCE, "--save", "plans/a.json"]).exits(0);
    insta::with_settings!({filters => vec![(r"\d+ ms|\d+\.\d s|\d+ tokens in, \d+ out", "[figure]")], snapshot_path => crate::SNAPSHOTS}, {
        insta::assert_snapshot!(ended.stdout);
    });
    assert_eq!(calls(&model), ["write", "compare"]);
    assert!(sandbox.read("plans/a.json").contains(r#""quote": "put it on the plastic""#));

    sandbox.run(&["--demo", "run", "plans"]).exits(0);
    assert_eq!(model.received().len(), 2);
}

#[test]
fn the_same_sentence_again_is_answered_from_the_cache() {
    let model = writing(&[right_reply()]);
    let sandbox = with(&model);
    sandbox.run(&["--demo", "plan", SENTENCE]).exits(0);
    sandbox.run(&["--demo", "plan", SENTENCE]).exits(0).says("from the cache");
    assert_eq!(model.received().len(), 2);
}

#[test]
fn no_secret_reaches_the_model_and_a_typed_one_reaches_the_service() {
    let step = json!({"quote": "log in by email with password SECRET1X", "skill": "login_email",
        "inputs": {"password": "SECRET1X"}, "expect_error": {"quote": "401", "status": 401}});
    let model = writing(&[json!({"plan": [step]})]);
    let saved = json!({
        "intent": "log in with password old-secret-1",
        "plan": [{"skill": "login_password", "inputs": {"password": "old-secret-1"}, "expect_error": {"status": 401}}],
    });
    let sandbox = with(&model).file("plans/saved.json", saved.to_string()).env("TOKEN", "a-project-secret");
    let config = sandbox.read("skillflow.toml") + "\n[secrets]\nadmin_token = \"${TOKEN}\"";
    let sandbox = sandbox.file("skillflow.toml", config);
    sandbox.run(&["--demo", "ask", "log in by email with password hunter2, 401"]).exits(0).never_says("hunter2");

    let sent: String = model.received().into_iter().map(|request| request.body).collect();
    assert!(sent.contains("admin_token") && sent.contains("Approved tests"));
    for secret in ["hunter2", "old-secret-1", "a-project-secret", KEY] {
        assert!(!sent.contains(secret), "{secret}");
    }
}

#[test]
fn a_large_catalogue_is_picked_from_and_every_prompt_keeps_to_its_budget() {
    let skill = |name: String| {
        let inputs: String =
            (0..20).map(|at| format!("inputs.field_{at} = {{ type = \"string\", required = false }}\n")).collect();
        format!(
            "[skills.{name}]\nmethod = \"GET\"\npath = \"/w\"\ndescription = \"Read it {}\"\n{inputs}",
            "很".repeat(200)
        )
    };
    let skills: String =
        (0..300).map(|at| format!("read_widget_{at}")).chain(["zap_gadget".into()]).map(skill).collect();
    let plan = json!({
        "plan": [{"quote": "zap a gadget", "skill": "zap_gadget", "outputs_as": "it"}],
        "asserts": [{"quote": "state ok", "step": "it", "field": "state", "expected": "ok"}],
    });
    let model = scripted(json!({
        "choose": [{"skills": ["read_widget_7"]}, {"skills": ["zap_gadget"]}],
        "write": [{"more_skills": "zapping"}, plan],
    }));
    let sandbox = crate::project(&crate::agreeable(), &format!("{skills}{}prompt_bytes = 40000", model_table(&model)));
    sandbox.run(&["ask", "zap a gadget, state ok"]).exits(0);

    assert_eq!(calls(&model), ["choose", "write", "choose", "write", "compare"]);
    let prompts: Vec<_> = model.received().iter().map(|request| messages(request).concat()).collect();
    assert!(prompts.iter().all(|prompt| prompt.len() <= 40_000));
    assert!(prompts[0].contains("zap_gadget: "), "the search keeps what the sentence names in a shortened index");
    assert!(prompts[1].contains("## read_widget_7") && !prompts[1].contains("## zap_gadget"));
}

#[test]
fn a_mistake_goes_back_to_the_model() {
    let model = writing(&[right_reply_but(|reply| reply["plan"][2]["skill"] = "pay_plastic".into()), right_reply()]);
    with(&model).run(&["--demo", "plan", SENTENCE]).exits(0);
    assert_eq!(calls(&model), ["write", "write", "compare"]);
    assert!(messages(&model.received()[1]).last().unwrap().contains("pay_plastic"));
}

#[test]
fn nonsense_ends_as_a_question_and_the_built_in_reader_does_not_step_in() {
    let varied = json!(["", {"plan": 1}, {"steps": []}, {"plan": [{"skill": "nothing"}]}, "never asked"]);
    for (replies, requests) in [(json!(["I like turtles"]), 3), (varied, 4)] {
        let model = scripted(json!({"write": replies}));
        let planned = with(&model).run(&["--demo", "plan", "--json", crate::HEADLINE]).exits(5).json();
        assert_eq!(model.received().len(), requests);
        assert_eq!(
            json!([planned["planned_by"]["reader"], planned["questions"][0]["id"]]),
            json!(["model", "reading"])
        );
    }
}

#[test]
fn a_model_that_cannot_be_used_is_exit_4() {
    let refusing = Server::start(|_| reply(401, json!({"error": {"message": format!("Incorrect key {KEY}")}})));
    let no_model = Server::start(|_| Reply::Raw(200, Vec::new(), "<html>".into()));
    let busy = Server::start(|_| Reply::Raw(429, vec![("retry-after", "0".into())], String::new()));
    for (url, cause) in [
        (&Server::stopped_url(), "could not connect"),
        (&refusing.url, "check `api_key`"),
        (&no_model.url, "not a chat completion"),
        (&busy.url, "429"),
    ] {
        project(url, "compatible").run(&["--demo", "ask", crate::HEADLINE]).exits(4).says(cause).never_says(KEY);
    }
    assert_eq!((refusing.received().len(), busy.received().len()), (1, 3));
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_the_wait_for_a_model() {
    let model = Server::start(|_| Reply::Stall);
    let sandbox = with(&model);
    let child = sandbox.spawn(&["--demo", "ask", SENTENCE, "--save", "a.json"]);
    model.wait_for("POST /v1/chat/completions");
    send_ctrl_c(&child);
    Ended::of(child).exits(130);
    assert!(!sandbox.path().join("a.json").exists());
}
