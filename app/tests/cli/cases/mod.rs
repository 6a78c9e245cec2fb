//! `skillflow cases`.

mod example;
mod files;
mod keeping;
mod results;
mod trial;

use serde_json::Value;

use crate::skillflow;
use crate::support::{Ended, Sandbox};

const HEADER: [&str; 5] = ["ID", "Title", "Preconditions", "Steps", "Expected result"];
const PAID: [&str; 5] = [
    "C1",
    "Pay by card",
    "The user is logged in",
    "1. Order 2 VIP products\n2. Pay by card",
    "1. The order status is PAID\n2. The total is 199.8",
];
const CANCELLED: [&str; 5] =
    ["SHOP-2", "取消订单", "用户已登录", "1. 购买一件普通商品\n2. 取消订单", "订单状态为已取消"];
const VAGUE: [&str; 5] = ["TC-3", "Balance", "The user is logged in", "Check the balance", "Works fine"];

fn csv(separator: u8, rows: &[&[&str]]) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(*row).unwrap());
    writer.into_inner().unwrap()
}

fn sheet(cases: &[[&str; 5]]) -> Vec<u8> {
    csv(b',', &[&HEADER].into_iter().chain(cases).map(|row| &row[..]).collect::<Vec<_>>())
}

fn with_sheet(cases: &[[&str; 5]]) -> Sandbox {
    skillflow().file("cases.csv", sheet(cases))
}

fn import(sandbox: &Sandbox, flags: &[&str]) -> Ended {
    sandbox.run(&[&["--demo", "cases", "cases.csv"], flags].concat())
}

fn saved(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.read(&format!("plans/{id}.json")).parse().unwrap()
}

#[test]
fn clear_cases_become_plans_and_vague_ones_are_listed_with_their_cells() {
    let sandbox = with_sheet(&[PAID, CANCELLED, VAGUE, ["TC-4", "No result", "", "Log in", ""]]);
    import(&sandbox, &["--verify"]).looks_like("cases", crate::SNAPSHOTS);
    assert_eq!(saved(&sandbox, "C1")["case"], "C1");
    assert!(!sandbox.path().join("plans/TC-3.json").exists());
    sandbox.run(&["--demo", "run", "plans"]).exits(0).says("2 of 2");
}

#[test]
fn a_time_limit_is_an_assert() {
    let sandbox = with_sheet(&[["T1", "", "", "Log in by phone", "The response comes within 2 seconds"]]);
    import(&sandbox, &["--run"]).exits(0);
    let limit = &saved(&sandbox, "T1")["asserts"][0];
    assert_eq!((limit["of"].as_str(), limit["expected"].as_f64()), (Some("duration_ms"), Some(2000.0)));
}

#[test]
fn an_outline_is_one_plan_with_a_matrix() {
    let feature = "@smoke\nFeature: Pay\n Background:\n  Given the user is logged in\n @id:PAY-1\n Scenario Outline: Totals\n  \
        When I order <count> <type> products\n  And I pay by <method>\n  Then the order total is <total>\n  Examples:\n   \
        | count | type | method | total |\n   | 2 | VIP | card | 199.8 |\n   | 3 | normal | Alipay | 75 |\n";
    let sandbox = skillflow().file("pay.feature", feature);
    sandbox.run(&["--demo", "cases", "pay.feature"]).exits(0);
    let plan = saved(&sandbox, "PAY-1");
    assert_eq!((&plan["tags"][0], &plan["matrix"]["example"][1]["skill"]), (&"smoke".into(), &"pay_alipay".into()));
    sandbox.run(&["--demo", "run", "plans"]).exits(0).says("2 of 2");
    let sandbox = sandbox.file("pay.feature", feature.replace("75", "76"));
    sandbox.run(&["--demo", "cases", "pay.feature", "--run"]).exits(1).says("76");
    sandbox.run(&["--demo", "run", "plans", "--rerun-failed"]).exits(1).says("76").never_says("1 of 2");
}

#[test]
fn no_expected_result_is_dropped_or_moved_to_where_it_passes() {
    let early = ["A1", "", PAID[2], PAID[3], "The order status is CREATED and the total is 199.8"];
    import(&with_sheet(&[early]), &["--verify"]).exits(5).says("after an earlier step");
    let again = [
        "A2",
        "",
        "",
        "1. Log in by email\n2. Order a VIP product\n3. Log in by email again\n4. Cancel the order",
        CANCELLED[4],
    ];
    let sandbox = with_sheet(&[again]);
    import(&sandbox, &["--verify"]).exits(0);
    assert_eq!(sandbox.read("plans/A2.json").matches(r#""skill": "create_order""#).count(), 1);

    let grouped = format!(
        "## A-3\n### Steps\nLog in by email\n{}\n### Expected\n- The order status is PAID\n#### Amounts\n- The total is 1",
        PAID[3]
    );
    skillflow().file("a.md", grouped).run(&["--demo", "cases", "a.md", "--verify"]).exits(1).says("possible bug");
}

#[test]
fn imports_at_once_plan_each_case_once_and_a_damaged_plan_blocks_only_its_case() {
    let sandbox = with_sheet(&[PAID, CANCELLED]);
    let children = [(); 3].map(|()| sandbox.spawn(&["--demo", "cases", "cases.csv"]));
    children.into_iter().for_each(|child| drop(Ended::of(child).exits(0)));
    assert_eq!(std::fs::read_dir(sandbox.path().join("plans")).unwrap().count(), 2);

    let sandbox = sandbox.file("plans/C1.json", "{");
    import(&sandbox, &["--run", "--junit=r.xml"]).exits(2).says("C1.json").says("✓ SHOP-2");
    assert!(
        sandbox.read("r.xml").contains(r#"tests="2" failures="0" errors="1""#) && sandbox.read("plans/C1.json") == "{"
    );
}

#[test]
fn a_case_that_waits_is_in_the_junit_file() {
    let sandbox = with_sheet(&[PAID, VAGUE]);
    import(&sandbox, &["--junit=r.xml"]).exits(5);
    assert!(
        sandbox.read("r.xml").contains(r#"tests="2" failures="0" errors="1""#)
            && sandbox.read("r.xml").contains("TC-3")
    );
}

#[test]
fn a_password_in_the_test_data_is_neither_listed_nor_saved() {
    let case =
        ["P1", "Log in", "Log in by email", "email: test@test.com\npassword: Zq7-marker", "It is refused with 401"];
    let sandbox =
        skillflow().file("cases.csv", csv(b',', &[&["ID", "Title", "Steps", "Test data", "Expected result"], &case]));
    for flags in [&["--list"][..], &["--list", "--json"], &["--run", "--json"]] {
        import(&sandbox, flags).exits(0).never_says("marker");
    }
    assert!(!sandbox.read("plans/P1.json").contains("marker"));
}

#[test]
fn a_password_that_one_case_names_is_a_secret_in_the_other_cases_too() {
    let named = ["P1", "", "", "Log in by email with the password Zq7-marker", "It is refused with 401"];
    let unnamed = ["P2", "Unlock with Zq7-marker", "", "Unlock the vault with Zq7-marker", "It is refused with 401"];
    let sandbox = with_sheet(&[named, unnamed]);
    import(&sandbox, &[]).exits(5).never_says("marker");
    let waiting = std::fs::read_dir(sandbox.path().join(".skillflow/review")).unwrap();
    let stored: String = waiting.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert!(stored.contains("P2 Unlock with ***") && !stored.contains("marker"), "{stored}");
}
