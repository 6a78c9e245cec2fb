//! The rules that hold a model's plan to the sentence. The model approves every plan here, so only they can object.

use serde_json::{Value, json};

use super::{SENTENCE, planning, right_reply, right_reply_but, with};
use crate::support::model::{calls, messages, scripted};

fn remove(list: &mut Value, at: usize) {
    list.as_array_mut().unwrap().remove(at);
}

#[test]
fn each_way_of_straying_from_the_sentence_is_a_question_that_says_so() {
    type Case = (fn(&mut Value), &'static str);
    let cases: &[Case] = &[
        (|reply| remove(&mut reply["plan"], 2), "No step or check stands for \"put it on the plastic\""),
        (|reply| remove(&mut reply["asserts"], 0), "PAID"),
        (|reply| reply["plan"][2]["quote"] = "pay by card".into(), "which the request does not say"),
        (|reply| reply["plan"][1]["inputs"]["quantity"] = 20.into(), "does not use \"2\""),
        (|reply| reply["plan"][1]["inputs"]["product_type"] = "normal".into(), "where the request says \"VIP\""),
        (|reply| reply["asserts"][0]["expected"] = "CREATED".into(), "which these words do not say"),
        (|reply| reply["asserts"][0]["op"] = "contains".into(), "may be weaker"),
        (|reply| reply["asserts"][0]["optional"] = true.into(), "may be skipped"),
        (
            |reply| reply["plan"].as_array_mut().unwrap().push(json!({"skill": "ship_order"})),
            "Nothing in the request asks",
        ),
        (|reply| reply["allow"] = json!(["single-payment"]), "only a person can waive"),
        (
            |reply| {
                remove(&mut reply["asserts"], 0);
                reply["remarks"] = json!(["it's PAID"]);
            },
            "passes over",
        ),
        (
            |reply| {
                reply["plan"][1]["inputs"]["quantity"] = 3.into();
                reply["conversions"] = json!([{"quote": "2", "value": 3, "why": "a bonus"}]);
            },
            "which is another number",
        ),
    ];
    for (damage, words) in cases {
        let planned = planning(SENTENCE, right_reply_but(damage)).exits(5).json();
        let question = &planned["questions"][0];
        assert!(question["text"].as_str().unwrap().contains(words), "no {words:?} in {question}");
        assert_eq!(question["choices"], json!([]), "no answer may accept the weaker plan");
    }
}

#[test]
fn sources_follow_from_the_checks_and_not_from_what_the_model_claims() {
    let reply = right_reply_but(|reply| {
        reply["plan"][0]["inputs"] = json!({"email": "made@up.example"});
        reply["plan"][0]["sources"] = json!({"inputs.email": {"source": "extracted", "reason": "trust me"}});
    });
    let planned = planning(SENTENCE, reply).exits(0).json();
    let source = |step: usize, key: &str| planned["plan"]["plan"][step]["sources"][key]["source"].clone();
    let sources = [source(0, "inputs.email"), source(1, "inputs.quantity"), source(3, "skill")];
    assert_eq!(sources, ["common_sense", "extracted", "context_based"]);
    assert_eq!(planned["added"], json!([3]));
}

#[test]
fn what_the_rules_cannot_see_the_comparison_sends_back() {
    let wrong = right_reply_but(|reply| reply["plan"][2]["skill"] = "pay_wechat".into());
    let objection = json!({"differences": [{"quote": "the plastic", "problem": "It pays by WeChat."}]});
    let mending = scripted(json!({"write": [wrong, right_reply()], "compare": [objection, {"differences": []}]}));
    with(&mending).run(&["--demo", "plan", SENTENCE]).exits(0).says("pay_card");
    assert_eq!(calls(&mending), ["write", "compare", "write", "compare"]);
    let compared = messages(&mending.received()[1]).concat();
    assert!(compared.contains("WeChat") && !compared.contains("outputs_as"), "it sees only the read-back");

    let stubborn = scripted(json!({"write": [wrong], "compare": [objection]}));
    let sandbox = with(&stubborn);
    sandbox.run(&["--demo", "ask", "--yes", SENTENCE]).exits(5).says("It pays by WeChat.").says("Nothing ran");
    sandbox.run(&["--demo", "ask", "--answer", "reading=yes", SENTENCE]).exits(2).says("must say in words");
}

#[test]
fn a_comparison_that_cannot_be_read_is_no_approval() {
    let model = scripted(json!({"write": [right_reply()], "compare": ["Looks good to me!"]}));
    with(&model).run(&["--demo", "ask", SENTENCE]).exits(5).says("could not review");
}

#[test]
fn a_step_acts_as_the_person_whom_the_sentence_names() {
    let service = crate::agreeable();
    let plans = |identity: Value, code| {
        let step = json!({"quote": "kim sends x", "skill": "send", "as": identity, "inputs": {"name": "x"}, "outputs_as": "it"});
        let check = json!({"quote": "state ok", "step": "it", "field": "state", "expected": "ok"});
        let model = scripted(json!({"write": [{"plan": [step], "asserts": [check]}]}));
        let config = format!("identities = {{ kim = {{}}, lee = {{}} }}{}", crate::support::model::model_table(&model));
        crate::probes(&service, &config).run(&["plan", "kim sends x, state ok"]).exits(code)
    };
    plans("kim".into(), 0).says("As kim");
    plans("lee".into(), 5).says("acts as lee");
    plans(Value::Null, 5).says("without kim");
}

#[test]
fn a_matrix_for_every_kind_may_leave_none_out() {
    let sentence = SENTENCE.replace("put it on the plastic", "pay in every way");
    let reply = |ways: &[&str]| {
        right_reply_but(|reply| {
            reply["matrix"] = json!({"quote": "in every way", "way": ways});
            reply["plan"][2] = json!({"quote": "pay", "skill": "$matrix.way", "inputs": {"token": "$me.token", "order_id": "$order.id"}});
        })
    };
    let all = ["pay_card", "pay_wechat", "pay_alipay", "pay_balance"];
    with(&scripted(json!({"write": [reply(&all)]}))).run(&["--demo", "ask", &sentence]).exits(0).says("4 of 4");
    planning(&sentence, reply(&all[..3])).exits(5).says("leaves out pay_balance");
}
