//! Written cases in the chat.

use std::fs;

use serde_json::{Value, json};

use super::{Chat, answer, column};
use crate::skillflow;
use crate::support::{Ended, Sandbox};

const CLEAR: &str = "TC-1,Pay,\"log in by phone, buy a VIP product, pay by card\",the order is PAID,smoke\n";
const VAGUE: &str = "TC-2,Any,\"log in, buy a product, pay by card\",the order is PAID,nightly\n";

fn sheet(rows: &[&str]) -> String {
    format!("id,title,steps,expected,tags\n{}", rows.concat())
}

fn import(sandbox: &Sandbox, flags: &[&str]) -> Ended {
    sandbox.run(&[&["--demo", "cases", "cases.csv"], flags].concat())
}

fn imported(rows: &[&str]) -> Sandbox {
    let sandbox = skillflow().file("cases.csv", sheet(rows));
    import(&sandbox, &[]);
    sandbox
}

fn reply(chat: &Chat, conversation: &Value, words: &str) -> Value {
    chat.act(conversation, "answers", json!({"answer": words}))
}

/// Gives the list of sheets once the import has ended.
fn upload(chat: &Chat, query: &str, text: &str) -> Value {
    chat.request(&format!("PUT /api/sheets?{query}"), "", text).ok();
    std::iter::repeat_with(|| chat.get("sheets")).find(|sheets| sheets[0]["import"].is_null()).unwrap()
}

#[test]
fn a_case_is_answered_over_several_visits_and_saved_under_its_id() {
    let sandbox = imported(&[CLEAR, VAGUE]);
    let chat = Chat::demo(&sandbox);
    let row = &chat.get("reviews")[0];
    assert_eq!(
        json!([row["case"], row["reason"], row["questions"][0]["quote"]]),
        json!(["TC-2", "questions", "log in"])
    );
    let half = reply(&chat, &chat.begin("case", "TC-2"), "by email");
    drop(chat);

    let chat = Chat::demo(&sandbox);
    assert_eq!(column(&chat.get("reviews")[0]["questions"], "/id"), json!(["select_product.type"]));
    let again = [chat.begin("case", "tc-2"), chat.begin("sentence", row["sentence"].as_str().unwrap())];
    assert!(again.iter().all(|own| own["id"] == half["id"] && own["revision"] == half["revision"]));
    let whole = reply(&chat, &half, "a VIP one");
    assert_eq!(column(&chat.get("reviews"), "/reason"), json!(["answered"]));
    assert_eq!(chat.act(&whole, "save", json!({}))["file"], "TC-2.json");

    assert_eq!(chat.get("reviews"), json!([]));
    import(&sandbox, &["--check"]).exits(0);
    sandbox.run(&["--demo", "run", "plans", "--tag", "nightly"]).exits(0).says("TC-2");
    let planning = &chat.get("figures")["planning"];
    assert_eq!(
        ["right_first_time", "confirmed", "corrected", "unused"]
            .map(|key| planning[key].as_u64().unwrap())
            .iter()
            .sum::<u64>(),
        1
    );
    // The answers are kept with the plan, as an import keeps them.
    let sandbox = sandbox.file("cases.csv", sheet(&[CLEAR, &VAGUE.replace("Any", "Another title")]));
    import(&sandbox, &[]).exits(0).says("1 planned");
}

#[test]
fn a_reworded_case_leaves_the_queue_and_a_deleted_one_too() {
    let sandbox = imported(&[VAGUE, &VAGUE.replace("TC-2", "TC-3")]);
    let chat = Chat::demo(&sandbox);
    let words = "log in by phone, buy a normal product, pay by card, the order is PAID";
    chat.act(&chat.act(&chat.begin("case", "TC-2"), "messages", json!({"text": words})), "save", json!({}));
    assert_eq!(column(&chat.get("reviews"), "/case"), json!(["TC-3"]));

    chat.run_suite(json!({}));
    assert!(
        chat.get("sheets/results?name=cases.csv").as_str().unwrap().contains("a person reworded or edited its plan")
    );

    let open = chat.begin("case", "TC-3");
    let sandbox = sandbox.file("cases.csv", sheet(&[VAGUE]));
    assert_eq!(chat.get("reviews"), json!([]));
    chat.try_to(&chat.act(&open, "messages", json!({"text": words})), "save", json!({}))
        .refused(409, "changed or deleted");
    import(&sandbox, &["--check"]).exits(0);
}

#[test]
fn a_changed_case_has_one_row_and_its_old_plan_cannot_be_approved() {
    let sandbox = imported(&[CLEAR]).file("cases.csv", sheet(&[&CLEAR.replace("the order is PAID", "all is well")]));
    let chat = Chat::demo(&sandbox);
    assert_eq!(column(&chat.get("reviews"), "/reason"), json!(["changed"]));
    assert_eq!(chat.get("plans")[0]["case_changed"], true);
    import(&sandbox, &[]).exits(5);
    let queue = chat.get("reviews");
    assert_eq!(column(&queue, "/changes"), json!([{"removed": ["the order is PAID"], "added": ["all is well"]}]));
    chat.try_to(&chat.begin("file", "TC-1.json"), "approve", json!({})).refused(409, "TC-1 has changed");

    let asking = chat.begin("case", "TC-1");
    let question = asking["questions"][0]["id"].as_str().unwrap();
    chat.act(&chat.act(&asking, "answers", answer(question, "the order is CANCELLED")), "save", json!({}));
    sandbox.run(&["--demo", "run", "plans"]).exits(1).says("CANCELLED");
    import(&sandbox, &["--check"]).exits(0);
}

#[test]
fn an_outline_and_a_case_with_a_password_are_answered_in_the_chat() {
    let feature = "Feature: Shop\n@TC-7\nScenario Outline: Buy\nWhen I log in\nAnd buy a <kind> product\nAnd pay by card\n\
        Then the order is PAID\nExamples:\n| kind |\n| VIP |\n| normal |\n";
    let secret =
        "TC-8,Sign,\"log in with username alice and password Hunter2-x, buy a product\",the order is CREATED,\n";
    let sandbox = imported(&[secret]).file("shop.feature", feature);
    sandbox.run(&["--demo", "cases", "shop.feature"]).exits(5);
    let chat = Chat::demo(&sandbox);
    let mut shown = chat.get("reviews").to_string();
    for (case, words, cases) in [("TC-7", &["by phone"][..], 2), ("TC-8", &["yes", "vip"], 1)] {
        let answered = words.iter().fold(chat.begin("case", case), |asking, words| reply(&chat, &asking, words));
        let saved = chat.act(&answered, "save", json!({}));
        assert_eq!(saved["cases"], cases);
        shown += &(saved.to_string() + &sandbox.read(&format!("plans/{case}.json")));
    }
    let stored = fs::read_dir(sandbox.path().join(".skillflow/chat"))
        .unwrap()
        .map(|file| fs::read(file.unwrap().path()).unwrap());
    shown.extend(stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    assert!(!shown.contains("Hunter2-x"));
    sandbox.run(&["--demo", "cases", "shop.feature", "cases.csv", "--check"]).exits(0);
}

#[test]
fn a_plan_is_approved_kept_or_planned_again_from_its_row() {
    let sandbox = imported(&[CLEAR]);
    let edit = |from: &str, to: &str| {
        fs::write(sandbox.path().join("plans/TC-1.json"), sandbox.read("plans/TC-1.json").replacen(from, to, 9))
            .unwrap()
    };
    let chat = Chat::demo(&sandbox);
    edit("\"case\": \"TC-1\"", "\"review\": \"pending\", \"case\": \"TC-1\"");
    let row = &chat.get("reviews")[0];
    chat.post("reviews/approve", json!({"file": row["file"], "version": "other"})).refused(409, "stale");
    assert_eq!(chat.post("reviews/approve", json!({"file": row["file"], "version": row["version"]})).status, 204);
    assert_eq!(chat.get("reviews"), json!([]));

    for (decision, is_kept) in [("plan_again", false), ("keep", true)] {
        edit("pay_card", "pay_wechat");
        assert_eq!(column(&chat.get("reviews"), "/reason"), json!(["edited"]));
        chat.post("reviews/decide", json!({"case_file": "cases.csv", "case": "TC-1", "decision": decision})).ok();
        assert_eq!((chat.get("reviews"), sandbox.read("plans/TC-1.json").contains("pay_wechat")), (json!([]), is_kept));
    }
    assert!(sandbox.read(".skillflow/replaced/TC-1.1.json").contains("pay_wechat"));
}

#[test]
fn a_sheet_is_uploaded_and_downloaded_with_its_results() {
    let sandbox = skillflow();
    let chat = Chat::demo(&sandbox);
    let failing = CLEAR.replace("TC-1", "TC-4").replace("PAID", "CANCELLED");
    let sheets = upload(&chat, "name=mine.csv", &sheet(&[CLEAR, VAGUE, &failing]));
    assert_eq!(json!([sheets[0]["files"], sheets[0]["waiting"]]), json!([["TC-1.json", "TC-4.json"], 1]));
    let statuses = || {
        let copy = chat.get("sheets/results?name=mine.csv");
        let mut reader = csv::Reader::from_reader(copy.as_str().unwrap().as_bytes());
        Vec::from_iter(reader.records().map(|row| row.unwrap()[5].to_owned()))
    };
    assert_eq!(statuses(), ["not run", "needs review", "not run"]);
    chat.run_suite(json!({"files": sheets[0]["files"]}));
    assert_eq!(statuses(), ["passed", "needs review", "failed"]);

    chat.request("PUT /api/sheets?name=mine.csv&replace=true", "", "no,cases").refused(400, "holds no case");
    chat.request("PUT /api/sheets?name=..%2Fmine.csv", "", &sheet(&[CLEAR])).refused(400, "no folder");
    chat.request("PUT /api/sheets?name=mine.csv", "", &sheet(&[CLEAR])).refused(409, "exists");
    let sheets = upload(&chat, "name=mine.csv&replace=true", &sheet(&[&CLEAR.replace("VIP", "normal")]));
    // The pass was that of the plan before.
    assert_eq!((statuses(), &sheets[0]["orphans"]), (vec!["not run".to_owned()], &json!(["TC-4.json"])));
    assert_eq!(chat.request("DELETE /api/sheets/orphans?name=TC-4.json", "", "").status, 204);

    // Another file cannot take a case's plan over unasked.
    upload(&chat, "name=other.csv", &sheet(&[CLEAR]));
    assert_eq!(column(&chat.get("reviews"), "/reason"), json!(["clash"]));
    assert!(sandbox.read("plans/TC-1.json").contains("normal"));
}

#[test]
fn an_upload_replaces_a_file_of_the_project_only_if_one_has_its_name() {
    let sandbox = skillflow().file("web/cases.csv", sheet(&[CLEAR])).file("app/cases.csv", sheet(&[VAGUE]));
    sandbox.run(&["--demo", "cases", "web/cases.csv"]);
    let (chat, changed) = (Chat::demo(&sandbox), sheet(&[&CLEAR.replace("VIP", "normal")]));
    upload(&chat, "name=cases.csv&replace=true", &changed);
    assert_eq!(
        [sandbox.read("web/cases.csv"), sandbox.read(".skillflow/sheets/uploads/replaced/cases.csv")],
        [changed.clone(), sheet(&[CLEAR])]
    );
    sandbox.run(&["--demo", "cases", "app/cases.csv"]);
    chat.request("PUT /api/sheets?name=cases.csv&replace=true", "", &changed).refused(400, "both have this name");
}
