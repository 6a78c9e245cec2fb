//! Results, by case id.

use calamine::{Reader, Xlsx};
use serde_json::{Value, json};

use super::{CANCELLED, PAID, VAGUE, files, import, with_sheet};
use crate::skillflow;
use crate::support::server::{Server, reply};

const WRONG: [&str; 5] = ["TC-5", "=1+1", "The user is logged in", "Buy a normal product", "The total is 26"];

#[test]
fn results_go_to_a_copy_junit_and_a_webhook() {
    let hook = Server::start(|_| reply(200, json!({})));
    let sandbox = with_sheet(&[PAID, CANCELLED, VAGUE, WRONG]).env("SKILLFLOW_WEBHOOK_TOKEN", "hook-token-1");
    let flags =
        ["--results", "out.csv", "--junit", "out.xml", "--html", "out.html", "--report-url", "https://ci.test/r.html"];
    import(&sandbox, &[&flags[..], &["--webhook", &hook.url]].concat()).exits(1).never_says("hook-token-1");

    let rows: Vec<_> =
        csv::Reader::from_path(sandbox.path().join("out.csv")).unwrap().records().map(Result::unwrap).collect();
    assert_eq!(rows.iter().map(|row| &row[5]).collect::<Vec<_>>(), ["passed", "passed", "needs review", "failed"]);
    assert_eq!((&rows[3][1], &rows[3][8]), ("'=1+1", "https://ci.test/r.html#case=TC-5"));
    assert!(rows[3][7].contains("total") && rows[0][6].parse::<f64>().is_ok(), "{rows:?}");

    let junit = sandbox.read("out.xml");
    assert!(
        junit.contains(r#"name="test_id" value="C1""#) && junit.contains(r#"name="test_key" value="SHOP-2""#),
        "{junit}"
    );

    let [told] = &hook.received()[..] else { panic!("one call") };
    let body: Value = told.body.parse().unwrap();
    assert_eq!((&body["cases"][3]["id"], &body["cases"][3]["status"]), (&json!("TC-5"), &json!("failed")));
    assert_eq!(told.headers["authorization"], "Bearer hook-token-1");

    import(&sandbox, &["--results", "cases.csv"]).exits(2).says("would overwrite");
    sandbox.run(&["--demo", "cases", "out.csv", "--check"]).says("3 of 4 cases agree");
}

#[test]
fn a_workbook_s_copy_has_the_results_beside_each_case() {
    let sandbox = skillflow().file("cases.xlsx", files::workbook());
    sandbox.run(&["--demo", "cases", "cases.xlsx", "--results", "out.xlsx"]).exits(0);
    sandbox.run(&["--demo", "cases", "out.xlsx", "--results", "again.xlsx"]).exits(0).says("2 unchanged");
    let mut book: Xlsx<_> = calamine::open_workbook(sandbox.path().join("again.xlsx")).unwrap();
    let mut cell =
        |sheet, at| book.worksheet_range(sheet).unwrap().get_value(at).map(ToString::to_string).unwrap_or_default();
    let cells =
        [cell("Pay", (2, 5)), cell("Pay", (4, 5)), cell("取消", (1, 5)), cell("Notes", (0, 0)), cell("Pay", (2, 9))];
    assert_eq!(cells, ["skillflow status", "passed", "passed", "Ask the team first", ""]);
    assert_eq!(book.merge_cells_by_sheet_name("Pay").unwrap().len(), 4);
}
