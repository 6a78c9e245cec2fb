//! The same two cases, as people keep them.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use super::{CANCELLED, HEADER, PAID, csv, import, saved, sheet, with_sheet};
use crate::skillflow;

/// What the plans of the two cases do.
#[track_caller]
fn plans_of(name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> [Value; 2] {
    let sandbox = skillflow().file(name, content);
    sandbox.run(&[&["--demo", "cases", name], flags].concat()).exits(0);
    ["C1", "SHOP-2"].map(|id| {
        let plan = saved(&sandbox, id);
        let essence = |item: &Value| json!(["skill", "inputs", "step", "field", "expected"].map(|key| &item[key]));
        ["plan", "asserts"].iter().flat_map(|key| plan[key].as_array().unwrap()).map(essence).collect()
    })
}

fn clean() -> [Value; 2] {
    plans_of("cases.csv", sheet(&[PAID, CANCELLED]), &[])
}

/// A title, merged cells with one step a row, a sheet for each language, and one of notes.
pub fn workbook() -> Vec<u8> {
    let (mut book, plain) = (Workbook::new(), Format::new());
    let english = book.add_worksheet().set_name("Pay").unwrap();
    english.merge_range(0, 0, 0, 4, "Shop regression", &plain).unwrap().write_row(2, 0, HEADER).unwrap();
    for column in 0..3 {
        english.merge_range(4, column, 5, column, PAID[column as usize], &plain).unwrap();
    }
    english.write_column(4, 3, ["Order 2 VIP products", "Pay by card"]).unwrap();
    english.write(5, 4, PAID[4]).unwrap();
    let chinese = book.add_worksheet().set_name("取消").unwrap();
    chinese
        .write_row(0, 0, ["用例编号", "用例标题", "前置条件", "步骤", "期望结果"])
        .unwrap()
        .write_row(1, 0, CANCELLED)
        .unwrap();
    book.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Ask the team first").unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn sheets_as_people_keep_them_give_the_same_plans() {
    let clean = clean();
    let untidy = csv(b';', &[&["Shop regression"], &[""], &HEADER, &PAID, &["", "", "", "", ""], &CANCELLED]);
    let untidy = format!("\u{feff}{}", String::from_utf8(untidy).unwrap().replace('\n', "\r\n"));
    assert_eq!(plans_of("cases.csv", untidy, &[]), clean);
    assert_eq!(plans_of("cases.tsv", csv(b'\t', &[&HEADER, &PAID, &CANCELLED]), &[]), clean);
    assert_eq!(plans_of("cases.xlsx", workbook(), &[]), clean);
    let own = csv(b',', &[&["Ref", "Title", "Preconditions", "To do", "Expected result"], &PAID, &CANCELLED]);
    assert_eq!(plans_of("cases.csv", &own, &["--column", "id=Ref", "--column", "steps=To do"]), clean);
    import(&skillflow().file("cases.csv", own), &[]).exits(2).says("--column id=HEADING");
}

#[test]
fn markdown_text_and_gherkin_give_the_same_plans() {
    let (clean, cases) = (clean(), [PAID, CANCELLED]);
    let markdown = cases.map(|[id, title, given, steps, then]| {
        format!("## {id}: {title}\n\n**Preconditions:** {given}\n\n### Steps\n{steps}\n\n**Expected:**\n{then}\n")
    });
    assert_eq!(plans_of("cases.md", format!("# Shop\n\n{}", markdown.join("\n")), &[]), clean);
    let text = cases.map(|[id, title, given, steps, then]| {
        format!("用例编号：{id}\n标题：{title}\n前置条件：{given}\n步骤：\n{steps}\n预期结果：\n{then}\n")
    });
    assert_eq!(plans_of("cases.txt", text.join("\n"), &[]), clean);
    let rows =
        [HEADER, ["---"; 5], PAID, CANCELLED].map(|row| format!("| {} |\n", row.join(" | ").replace('\n', "<br>")));
    assert_eq!(plans_of("cases.md", rows.concat(), &[]), clean);
    let feature = "# language: zh-CN\n功能：商店\n@C1\n场景：Pay by card\n假如 The user is logged in\n当 Order 2 VIP products\n而且 Pay by card\n\
        那么 The order status is PAID\n并且 The total is 199.8\n场景：SHOP-2 取消订单\n假如用户已登录\n当购买一件普通商品\n而且取消订单\n那么订单状态为已取消\n";
    assert_eq!(plans_of("cases.feature", feature, &[]), clean);
}

#[test]
fn another_encoding_is_named_and_never_guessed() {
    let text = String::from_utf8(sheet(&[PAID, CANCELLED])).unwrap();
    let gbk = encoding_rs::GBK.encode(&text).0;
    import(&skillflow().file("cases.csv", &gbk), &[]).exits(2).says("cases.csv").says("--encoding gbk");
    assert_eq!(plans_of("cases.csv", &gbk, &["--encoding", "gbk"]), clean());
}

#[test]
fn a_bad_case_is_named_and_stops_no_other() {
    let twin = [PAID[0], "Another", "", "1. Log in by phone", "The user id is 1"];
    let sandbox = with_sheet(&[PAID, CANCELLED, twin]);
    import(&sandbox, &[]).exits(2).says("cases.csv, row 4: C1: cases.csv, row 2 has this id too");
    assert!(sandbox.path().join("plans/SHOP-2.json").exists() && !sandbox.path().join("plans/C1.json").exists());
    import(&skillflow().file("cases.csv", "ID,Steps,Expected\nA1,\"Log in,fine\n"), &[])
        .exits(2)
        .says("quote in row 2");
    skillflow()
        .file("a.xlsx", &workbook()[..900])
        .run(&["cases", "a.xlsx"])
        .exits(2)
        .says("cannot be read as a workbook");
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default().compression_level(Some(1)))
        .unwrap();
    (0..65).for_each(|_| archive.write_all(&[b' '; 1 << 20]).unwrap());
    let sandbox = skillflow().file("a.xlsx", archive.finish().unwrap().into_inner());
    sandbox.run(&["cases", "a.xlsx"]).exits(2).says("larger than the limit of 64 MiB");
}

#[test]
fn a_second_column_of_results_is_never_dropped_unsaid() {
    let sandbox = skillflow().file("a.csv", "ID,Steps,Expected,More\nC1,log in,it succeeds,the total is 5\n");
    let list = |flags: &[&str]| sandbox.run(&[&["cases", "--list", "a.csv"], flags].concat());
    list(&[]).says("no case reads \"More\"").says("it succeeds");
    list(&["--column=expected=More"]).says("no case reads \"Expected\"").says("the total is 5");
    list(&["--column=expected=More", "--column=expected=Expected"]).exits(2).says("join");
}

#[test]
fn a_time_of_day_in_a_workbook_has_no_date() {
    let mut book = Workbook::new();
    let page = book.add_worksheet().write_row(0, 0, HEADER).unwrap().write_row(1, 0, PAID).unwrap();
    page.write_with_format(1, 4, 9.5 / 24.0, &Format::new().set_num_format("hh:mm")).unwrap();
    let sandbox = skillflow().file("a.xlsx", book.save_to_buffer().unwrap());
    sandbox.run(&["--demo", "cases", "a.xlsx", "--list", "--json"]).exits(0).says("\"09:30\"");
}
