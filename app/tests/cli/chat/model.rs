//! The chat with a language model.

use serde_json::json;

use super::{Chat, answer, path};
use crate::model::{SENTENCE, disposable_with, right_reply, right_reply_but, with};
use crate::support::model::{calls, writing};
use crate::support::server::{Reply, Server};

#[test]
fn the_stage_is_shown_while_the_model_works() {
    let model = Server::start(|_| Reply::Stall);
    let sandbox = with(&model);
    let chat = Chat::demo(&sandbox);
    let begun = chat.post("conversations", json!({"sentence": SENTENCE})).ok();
    model.wait_for("POST /v1/chat/completions");
    assert_eq!(chat.get(&path(&begun, ""))["stage"], "writing");
    assert!(chat.act(&begun, "cancel", json!({}))["stage"].is_null());
}

#[test]
fn a_plan_is_read_back_tried_and_changed_by_a_follow_up() {
    let model = writing(&[right_reply()]);
    let sandbox = disposable_with(&model);
    let chat = Chat::demo(&sandbox);
    let ready = chat.begin("sentence", SENTENCE);
    assert!(ready["read_back"][2]["text"].as_str().unwrap().contains("bank card"), "{ready:#}");
    assert!(ready["remarks"].to_string().contains("passed"), "{ready:#}");
    let ran = chat.act(&ready, "run", json!({}));
    assert_eq!(chat.run_of(&ran)["outcome"], "passed");

    // The model answers the follow-up with the first plan again, whose quotes are not in the follow-up.
    let asking = chat.act(&ran, "messages", json!({"text": "make it 3"}));
    assert_eq!(asking["questions"][0]["id"], "reading");
}

#[test]
fn an_answer_in_words_goes_to_the_model_and_survives_a_restart() {
    let wrong = right_reply_but(|reply| reply["plan"][1]["inputs"]["quantity"] = 1.into());
    let mended = right_reply_but(|reply| reply["plan"][1]["quote"] = json!(["grab 2 VIP products", "two of them"]));
    let model = writing(&[wrong.clone(), wrong.clone(), wrong, mended]);
    let sandbox = with(&model);
    let asking = Chat::demo(&sandbox).begin("sentence", SENTENCE);
    let ready = Chat::demo(&sandbox).act(&asking, "answers", answer("reading", "two of them"));
    assert_eq!((&ready["state"], &ready["plan"]["plan"][1]["inputs"]["quantity"]), (&json!("ready"), &json!(2)));
    assert_eq!(calls(&model), ["write", "write", "write", "write", "compare"]);
}
