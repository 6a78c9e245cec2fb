//! The workbook in `examples/cases`, against its labels.

use serde_json::Value;

use crate::skillflow;
use crate::support::everyday::lines_of;
use crate::support::model::{model_table, replaying};
use crate::support::shop::Shop;

const WORKBOOK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cases/shop.xlsx");
const LABELS: &str = include_str!("../../../../examples/cases/labels.jsonl");

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn is_right(plan: &Value, label: &Value) -> bool {
    let wanted: Vec<_> = items(&label["skills"]).filter_map(Value::as_str).collect();
    let is_labelled = |skill: &&str| match *skill {
        "select_product" | "check_order_status" | "get_balance" => false,
        skill => !skill.starts_with("login") || wanted.iter().any(|own| own.starts_with("login")),
    };
    let skills: Vec<_> = items(&plan["plan"]).filter_map(|step| step["skill"].as_str()).filter(is_labelled).collect();
    let checks = items(&plan["asserts"]).chain(items(&plan["plan"]).map(|step| &step["until"]));
    let is_checked = |(field, value): (&String, &Value)| {
        let is_same = |own: &Value| own == value || own.is_number() && own.as_f64() == value.as_f64();
        checks.clone().any(|check| check["field"] == *field && is_same(&check["expected"]))
    };
    skills.len() == wanted.len()
        && skills.iter().zip(&wanted).all(|(own, wanted)| own.starts_with(wanted.trim_end_matches('*')))
        && label["expect"].as_object().unwrap().iter().all(is_checked)
        && items(&plan["plan"]).find_map(|step| step["expect_error"]["status"].as_u64())
            == label["expect_error"].as_u64()
}

#[test]
fn from_a_models_recorded_replies_every_clear_case_passes_and_every_vague_one_waits() {
    let model = replaying(lines_of(&WORKBOOK.replace("shop.xlsx", "replies.jsonl")));
    let sandbox = skillflow().file("skillflow.toml", model_table(&model));
    let imported = sandbox.run(&["--demo", "cases", WORKBOOK, "--verify", "--json"]).exits(5).json();
    assert_eq!(items(&imported["cases"]).count(), LABELS.lines().count());
    for (case, label) in items(&imported["cases"]).zip(LABELS.lines().map(|line| line.parse::<Value>().unwrap())) {
        if label["vague"] == true {
            assert_eq!(case["state"], "waiting", "{case}");
        } else {
            let plan = sandbox.read(case["plan_file"].as_str().unwrap()).parse().unwrap();
            assert!(case["trial"]["verdict"] == "passed" && is_right(&plan, &label), "{label}: {plan:#}");
        }
    }
}

#[test]
fn no_case_is_planned_wrongly_and_a_wrong_total_is_found() {
    let sandbox = skillflow();
    let imported = sandbox.run(&["--demo", "cases", WORKBOOK, "--verify", "--json"]).exits(5).json();
    let labels = LABELS.lines().map(|line| line.parse::<Value>().unwrap());
    for (case, label) in items(&imported["cases"]).zip(labels).filter(|(case, _)| case["state"] == "planned") {
        let plan = sandbox.read(case["plan_file"].as_str().unwrap()).parse().unwrap();
        assert!(case["id"] == label["id"] && label["vague"] == false && is_right(&plan, &label), "{label}: {plan:#}");
    }
    assert!(imported["summary"]["trial"]["passed"].as_u64() >= Some(12), "{}", imported["summary"]);

    let shop = Shop::start(&sandbox);
    let buggy = shop.behind(|_, body| body.get_mut("total").into_iter().for_each(|total| *total = 1.into()));
    let ended = skillflow().run(&[&format!("--demo={}", buggy.url), "cases", WORKBOOK, "--verify"]);
    ended.exits(1).says("possible bug").says("total");
}
