//! A second import.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{CANCELLED, PAID, VAGUE, import, saved, sheet, with_sheet};
use crate::model::{KEY, project};
use crate::support::model::{call_of, completion};
use crate::support::server::{Server, reply};

fn reworded(total: &str) -> [&str; 5] {
    [PAID[0], PAID[1], PAID[2], PAID[3], total]
}

#[test]
fn only_changed_cases_are_planned_again_and_check_tells_which() {
    let sandbox = with_sheet(&[PAID, CANCELLED]);
    import(&sandbox, &["--check"]).exits(1).says("it has no plan");
    import(&sandbox, &[]).exits(0);
    import(&sandbox, &["--check"]).exits(0);

    let sandbox = sandbox.file("cases.csv", sheet(&[CANCELLED, reworded("The total is 150")]));
    import(&sandbox, &["--check"]).exits(1).says("C1 (cases.csv, row 3): it has changed").never_says("SHOP-2");
    import(&sandbox, &[]).exits(0).says("1 planned, 1 unchanged");
    sandbox.run(&["--demo", "run", "plans/C1.json"]).exits(1).says("150");

    let sandbox = sandbox.file("cases.csv", sheet(&[CANCELLED]));
    import(&sandbox, &["--check"]).exits(1).says("the case of plans/C1.json is gone");
}

#[test]
fn the_plan_of_an_earlier_wording_cannot_pass_for_a_vague_one() {
    let sandbox = with_sheet(&[PAID]);
    import(&sandbox, &[]).exits(0);
    let sandbox = sandbox.file("cases.csv", sheet(&[reworded("Everything is fine")]));
    import(&sandbox, &[]).exits(5);
    sandbox.run(&["--demo", "run", "plans"]).exits(5);
}

#[test]
fn an_edited_plan_is_overwritten_only_on_request() {
    let sandbox = with_sheet(&[PAID]);
    import(&sandbox, &[]).exits(0);
    let edited = sandbox.read("plans/C1.json").replace("pay_card", "pay_wechat");
    let sandbox = sandbox.file("plans/C1.json", &edited);
    import(&sandbox, &["--check"]).exits(1).says("its plan was edited");
    import(&sandbox, &["--keep", "C1"]).exits(0);
    import(&sandbox, &["--check"]).exits(0);

    let sandbox = sandbox.file("cases.csv", sheet(&[reworded("The total is 150")]));
    import(&sandbox, &[]).exits(5).says("--keep C1 or --overwrite C1").says(r#"-      "skill": "pay_wechat""#);
    assert!(sandbox.read("plans/C1.json").contains("pay_wechat"));
    import(&sandbox, &["--overwrite", "C1"]).exits(0);
    assert!(!sandbox.read("plans/C1.json").contains("pay_wechat"));
}

#[test]
fn an_answer_is_kept_while_its_words_stay() {
    let sandbox = with_sheet(&[VAGUE]);
    let asked = import(&sandbox, &["--json"]).exits(5).json();
    let id = asked["cases"][0]["questions"][0]["id"].as_str().unwrap();
    import(&sandbox, &["--answer", &format!("TC-3:{id}=the balance is greater than 7")]).exits(0);

    let sandbox = sandbox
        .file("cases.csv", sheet(&[[VAGUE[0], VAGUE[1], "", "1. Log in by phone\n2. Check the balance", VAGUE[4]]]));
    import(&sandbox, &[]).exits(0).says("1 planned");
    assert_eq!(saved(&sandbox, "TC-3")["asserts"][0]["expected"], 7);
    let sandbox = sandbox.file("cases.csv", sheet(&[[VAGUE[0], VAGUE[1], VAGUE[2], VAGUE[3], "Looks right"]]));
    import(&sandbox, &[]).exits(5);
}

#[test]
fn a_batch_that_stopped_goes_on_and_asks_the_model_nothing_twice() {
    let is_down = Arc::new(AtomicBool::new(true));
    let (down, check) =
        (is_down.clone(), json!({"quote": "It costs 25", "step": "select_product", "field": "price", "expected": 25}));
    let model = Server::start(move |request| {
        let step = json!({"quote": "Look at the notebook", "skill": "select_product", "inputs": {"type": "normal"}});
        let written = match call_of(request) {
            "compare" => json!({"differences": []}),
            _ if request.body.contains("Works fine") && down.load(Ordering::SeqCst) => return reply(401, "no".into()),
            _ if request.body.contains("Works fine") => json!({"questions": [{"quote": "Works fine", "text": "How?"}]}),
            _ => json!({"plan": [step], "asserts": [check]}),
        };
        completion(&written.to_string())
    });
    let priced = |id| [id, id, "", "Look at the notebook", "It costs 25"];
    let sandbox = project(&model.url, "compatible").file("cases.csv", sheet(&[priced("A1"), VAGUE, priced("A2")]));
    import(&sandbox, &["--jobs", "1"]).exits(4).says("1 of 3 cases are done").never_says(KEY);
    is_down.store(false, Ordering::SeqCst);
    import(&sandbox, &["--jobs", "2"]).exits(5).says("1 planned, 1 unchanged, 1 waiting");
    let calls = model.received().len();
    import(&sandbox, &[]).exits(5);
    import(&sandbox, &["--check"]).exits(1);
    assert_eq!(model.received().len(), calls);
}

#[test]
fn keeping_and_retiring_a_plan_leave_its_layout_and_its_spellings() {
    let sandbox = with_sheet(&[PAID]);
    import(&sandbox, &[]).exits(0);
    let mut plan = saved(&sandbox, "C1");
    let own = r#"{"op":"gte","step":"create_order","field":"total","expected":1.50,"of":null}"#;
    plan["asserts"].as_array_mut().unwrap().push("OWN".into());
    let edited = plan.to_string().replace("\"OWN\"", own);
    let sandbox = sandbox.file("plans/C1.json", &edited);
    import(&sandbox, &["--keep", "C1"]).exits(0);
    import(&sandbox, &["--check"]).exits(0);
    let before_stamp = |text: &str| text.split_once("\"imported\"").unwrap().0.to_owned();
    assert_eq!(before_stamp(&sandbox.read("plans/C1.json")), before_stamp(&edited));

    let sandbox = sandbox.file("cases.csv", sheet(&[reworded("Everything is fine")]));
    import(&sandbox, &["--overwrite", "C1"]).exits(5);
    let retired = sandbox.read("plans/C1.json");
    assert!(retired.contains(own) && retired.contains(r#""review":"pending""#), "{retired}");
}
