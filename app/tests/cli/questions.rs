//! Answers, `--yes`, review, what the project teaches the planner, and follow-ups.

use serde_json::{Value, json};

use crate::sentences::outline;
use crate::skillflow;
use crate::support::{Ended, Sandbox};

const VAGUE: &str = "log in, buy a product, pay, it works normally";
const CLEAR: &str = "log in by email, buy a VIP product, pay with WeChat";

fn demo(sandbox: &Sandbox, arguments: &[&str]) -> Ended {
    sandbox.run(&[&["--demo"], arguments].concat())
}

fn ids(planned: &Value) -> Vec<&str> {
    planned["questions"].as_array().unwrap().iter().map(|question| question["id"].as_str().unwrap()).collect()
}

fn saved(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.path().join(file)).unwrap()).unwrap()
}

#[test]
fn answers_settle_a_plan_and_are_recommended_next_time() {
    let sandbox = skillflow();
    let first = demo(&sandbox, &["plan", "--json", VAGUE]).exits(5).json();
    assert_eq!(ids(&first), ["clause1", "clause3", "clause4", "select_product.type"]);
    assert!(first["completeness"].as_f64() < Some(1.0) && first["questions"][1].get("recommended").is_none());

    let answers = ["select_product.type=会员", "clause3=pay_card", "clause4=the order is PAID", "clause1=login_phone"]
        .map(|answer| format!("--answer={answer}"));
    let arguments: Vec<_> =
        ["ask", VAGUE, "--save", "a.json"].into_iter().chain(answers.iter().map(String::as_str)).collect();
    demo(&sandbox, &arguments)
        .exits(0)
        .says("login_phone")
        .says("type=\"vip\"")
        .says("pay_card")
        .says("status eq \"PAID\"");
    demo(&sandbox, &["run", "a.json"]).exits(0);
    assert_eq!(
        saved(&sandbox, "a.json")["plan"][1]["sources"]["inputs.type"],
        json!({"source": "extracted", "quote": "会员", "reason": "a person's answer"})
    );

    let again = demo(&sandbox, &["plan", "--json", VAGUE]).exits(5).json();
    assert_eq!(again["questions"][1]["recommended"], "pay_card");
    // A past answer may choose a skill, but it fills no unknown and gives no expectation.
    assert_eq!(
        ids(&demo(&sandbox, &["plan", "--json", VAGUE, "--yes"]).exits(5).json()),
        ["clause4", "select_product.type"]
    );
}

#[test]
fn an_answer_that_does_not_fit_is_refused() {
    let sandbox = skillflow();
    demo(&sandbox, &["plan", VAGUE, "--answer", "clause9=yes"]).exits(2).says("the open ones are clause1");
    demo(&sandbox, &["plan", VAGUE, "--answer", "clause1"]).exits(2).says("ID=VALUE");
    demo(&sandbox, &["plan", VAGUE, "--answer", "select_product.type=golden"]).exits(5).says("cannot be \"golden\"");
    demo(&sandbox, &["plan", VAGUE, "--answer", "clause4=yes"]).exits(5).says("[clause4]");
    assert!(!sandbox.path().join(".skillflow").exists());
}

#[test]
fn yes_never_fills_invents_drops_or_waives() {
    for (sentence, kind) in [
        ("log in by email, buy a product, pay by card", "value"),
        ("log in by email, buy a VIP product", "expectation"),
        ("log in by email, buy a VIP product, buy a normal product, cancel the order", "confirm"),
        ("log in by email, buy a VIP product, gift-wrap it, pay by card", "not_understood"),
        ("log in by email, buy a refurbished VIP product, pay by card", "not_understood"),
        ("log in by email, buy a VIP product, pay with WeChat and with balance", "refused"),
    ] {
        let planned = demo(&skillflow(), &["plan", "--json", "--yes", sentence]).exits(5).json();
        assert_eq!(
            (&planned["questions"][0]["kind"], &planned["plan"]["review"]),
            (&json!(kind), &json!("pending")),
            "{sentence}"
        );
    }
    let twice = "log in by email, buy a VIP product, pay with WeChat and with balance";
    demo(&skillflow(), &["plan", twice, "--answer", "clause4=yes"]).exits(2).says("cannot waive a rule");
    demo(&skillflow(), &["ask", twice, "--answer", "clause4=skip"]).exits(0).never_says("pay_balance");
}

#[test]
fn what_yes_accepts_runs_once_and_stays_pending() {
    let (sandbox, sentence) = (skillflow(), "buy a VIP product and pay by card");
    demo(&sandbox, &["ask", sentence]).exits(5).says("pass --yes");
    demo(&sandbox, &["ask", sentence, "--yes", "--save", "a.json"])
        .exits(0)
        .says("login_email → $login (added)")
        .says("pending review");
    demo(&sandbox, &["run", "a.json"]).exits(5);
    assert_eq!(saved(&sandbox, "a.json")["plan"][0]["sources"]["skill"]["source"], "common_sense");
}

#[test]
fn a_plan_under_the_confidence_limit_needs_a_persons_review() {
    let (sandbox, sentence) =
        (skillflow().file("skillflow.toml", "planner.min_confidence = 0.99"), "buy a VIP product and pay by card");
    demo(&sandbox, &["ask", CLEAR]).exits(0);
    demo(&sandbox, &["ask", sentence, "--yes"]).exits(5).says("[review]").never_says("PASSED");
    demo(&sandbox, &["plan", sentence, "--yes", "--answer", "review=yes", "-o", "a.json"]).exits(0);
    demo(&sandbox, &["run", "a.json"]).exits(0);
    demo(&skillflow().file("skillflow.toml", "planner.min_confidence = 85"), &["plan", CLEAR])
        .exits(2)
        .says("from 0 to 1");
}

#[test]
fn the_project_adds_words_of_its_own() {
    let sentence = "log in by email, buy a platinum gizmo, pay by card";
    demo(&skillflow(), &["plan", sentence]).exits(5).says("platinum");
    let sandbox =
        skillflow().file("skillflow.toml", "[aliases]\nvip = [\"platinum\", \"至尊\"]\nproduct = [\"gizmo\"]");
    for sentence in [sentence, "邮箱登录，买至尊商品，刷卡"] {
        demo(&sandbox, &["ask", sentence]).exits(0).says("type=\"vip\"");
    }
}

#[test]
fn the_correct_password_is_the_configured_one() {
    let sandbox = skillflow().file("skillflow.toml", "secrets.password = \"123\"");
    let password = |sentence| {
        demo(&sandbox, &["plan", "--json", sentence]).exits(0).json()["plan"]["plan"][0]["inputs"]["password"].take()
    };
    assert_eq!(
        password("log in with username tester and the correct password, the balance is above 0"),
        "$vars.password"
    );
    assert_eq!(password("用账号tester和正确的密码登录，余额大于0"), "$vars.password");
    demo(&sandbox, &["ask", "log in by email with a wrong password, expect 401"]).exits(0);
}

#[test]
fn a_follow_up_edits_a_saved_plan() {
    let sandbox = skillflow();
    let mut plan = demo(&sandbox, &["plan", "--json", CLEAR]).exits(0).json()["plan"].take();
    (plan["tags"], plan["plan"][3]["timeout"]) = (json!(["by-hand"]), json!("9s"));
    let sandbox = sandbox.plan(plan);
    let edit = |(sentence, code): (&str, i32)| {
        let edited =
            demo(&sandbox, &["plan", "--json", sentence, "--edit", "plan.json", "-o", "b.json", "--overwrite"])
                .exits(code)
                .json();
        assert!(edited["plan"]["tags"] == json!(["by-hand"]) && edited["plan"]["plan"].to_string().contains("9s"));
        demo(&sandbox, &["run", "b.json"]).exits(0);
        format!("{sentence}\n{}", outline(&edited))
    };
    let edits = [
        ("use Alipay instead", 0),
        ("改用余额支付", 0),
        ("use a normal product instead", 0),
        ("把数量改成2", 0),
        ("apply coupon SAVE10 before paying", 0),
        ("then refund it", 0),
        ("gift-wrap it", 5),
    ];
    insta::assert_snapshot!(edits.map(edit).concat());
    demo(&sandbox, &["ask", "apply coupon SAVE10 before paying", "--edit", "plan.json"]).exits(0);
    demo(&sandbox, &["ask", "skip the coupon", "--edit", "plan.json"]).exits(0).never_says("apply_coupon");
    assert_eq!(saved(&sandbox, "plan.json")["plan"].as_array().unwrap().len(), 4);
}

#[test]
fn lint_names_skills_that_words_cannot_tell_apart() {
    let skill = |name, description| format!("[skills.{name}]\ncommand = [\"true\"]\ndescription = \"{description}\"\n");
    let config = [
        skill("do_it", "Handle it"),
        skill("send_a", "Send an invoice"),
        skill("send_b", "Send the invoice"),
        skill("void", "Void an invoice"),
    ];
    let lints =
        skillflow().file("skillflow.toml", config.concat()).run(&["skills", "--lint", "--json"]).exits(0).json();
    let found: Vec<_> =
        lints.as_array().unwrap().iter().map(|lint| format!("{} {}", lint["kind"], lint["skills"])).collect();
    assert_eq!(found, [r#""vague" ["do_it"]"#, r#""alike" ["send_a","send_b"]"#]);
    demo(&skillflow(), &["skills", "--lint"]).exits(0).says("Every skill can be told");
}

#[test]
fn a_follow_up_does_not_part_a_value_from_its_variable() {
    let sandbox = skillflow().file("a.json", include_str!("../../../plans/coupon.json"));
    demo(&sandbox, &["plan", "make it 4", "--edit", "a.json"]).exits(5).says("the variable `quantity`");
}
