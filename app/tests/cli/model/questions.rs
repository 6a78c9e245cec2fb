//! What a person is asked about a model's plan.

use serde_json::{Value, json};

use super::{SENTENCE, right_reply, right_reply_but, with};
use crate::support::model::{calls, messages, model_table, writing};

#[test]
fn the_models_question_is_asked_and_the_answer_takes_the_place_of_the_words() {
    let sentence = SENTENCE.replace("it's PAID", "all looks fine");
    let asks = json!({"questions": [{"quote": "all looks fine", "kind": "expectation", "text": "What must be true?", "choices": ["it's PAID"]}]});
    let asking = with(&writing(std::slice::from_ref(&asks)))
        .run(&["--demo", "plan", "--json", "--yes", &sentence])
        .exits(5)
        .json();
    let question = &asking["questions"][0];
    assert_eq!(
        json!([question["id"], question["kind"], question["choices"]]),
        json!(["clause4", "expectation", ["it's PAID"]])
    );

    let model = writing(&[asks, right_reply()]);
    with(&model).run(&["--demo", "ask", &sentence, "--answer", "clause4=it's PAID"]).exits(0).says("PASSED");
    assert!(messages(&model.received()[1])[1].contains("Answer: it's PAID"));
}

#[test]
fn the_answers_to_several_questions_go_to_the_model_together() {
    let sentence = SENTENCE.replace("put it on the plastic; it's PAID", "settle somehow and all looks fine");
    let asks = json!({"questions": [
        {"quote": "settle somehow", "kind": "action", "text": "How?"},
        {"quote": "all looks fine", "text": "What must be true?"},
    ]});
    let model = writing(&[asks, right_reply()]);
    let answers = ["--answer=clause3=put it on the plastic", "--answer=clause3b=it's PAID"];
    with(&model).run(&[&["--demo", "ask", &sentence], &answers[..]].concat()).exits(0);
    assert_eq!(calls(&model), ["write", "write", "compare"]);
}

#[test]
fn a_sentence_that_expects_nothing_is_asked_what_it_expects() {
    let reply = json!({"plan": [{"quote": "get in by email", "skill": "login_email"}]});
    with(&writing(&[reply])).run(&["--demo", "ask", "--yes", "get in by email"]).exits(5).says("[expect]");
}

pub(crate) const THRICE: &str = "get in by email, three times: order a VIP product and pay by card";

pub(crate) fn paying_thrice() -> Value {
    let order = json!({"quote": "order a VIP product", "skill": "create_order", "inputs": {"token": "$me.token", "product_type": "vip"}});
    json!({"plan": [
        {"quote": "get in by email", "skill": "login_email", "outputs_as": "me"},
        {"quote": "three times", "repeat": 3, "steps": [order, {"quote": "pay by card", "skill": "pay_card"}]},
    ]})
}

#[test]
fn breaking_single_payment_on_purpose_is_one_question_for_a_person() {
    let model = writing(&[paying_thrice()]);
    let sandbox = with(&model);
    let asking = sandbox.run(&["--demo", "plan", "--json", "--yes", THRICE]).exits(5).json();
    assert_eq!(json!([asking["questions"][0]["id"], asking["questions"][1]]), json!(["allow.single-payment", null]));

    sandbox.run(&["--demo", "ask", THRICE, "--answer", "allow.single-payment=yes", "--save", "a.json"]).exits(0);
    assert_eq!(
        sandbox.run(&["--demo", "run", "a.json", "--verbose"]).exits(0).stdout.matches("pay_card").count(),
        6,
        "three payments, and the check of each"
    );
    assert_eq!(calls(&model), ["write", "compare"], "the rule never goes back to the model");
}

#[test]
fn a_person_reads_a_query_that_the_model_wrote() {
    let sentence = SENTENCE.replace("it's PAID", "the database has 1 row for it");
    let asks = |sql: &str, answers: &[&str]| {
        let model = writing(&[right_reply_but(|reply| {
            reply["plan"][3] = json!({"why": "to look", "skill": "query_database", "inputs": {"sql": sql, "params": {"id": "$order.id"}}, "outputs_as": "found"});
            reply["asserts"][0] =
                json!({"quote": "the database has 1 row for it", "step": "found", "field": "count", "expected": 1});
        })]);
        let config =
            format!("[databases.store]\nurl = \"sqlite:store.db\"\nquery_database = true{}", model_table(&model));
        let sandbox = crate::skillflow().file("store.db", "").file("skillflow.toml", config);
        let ended = sandbox.run(&[&["--demo", "ask", "--yes", &sentence], answers].concat());
        assert!(model.received()[0].body.contains("SQLite"));
        ended
    };
    asks("SELECT :id", &[]).exits(5).says("The model wrote this query. Is it right? SELECT :id");
    asks("SELECT :id", &["--answer", "review=yes"]).exits(0);
    asks("DELETE FROM orders WHERE id = :id", &[]).exits(5).says("DELETE").says("[reading]");
}
