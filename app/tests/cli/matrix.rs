use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{SUITE, agreeable, listed, probe, probes, skillflow};

fn checkout() -> Value {
    std::fs::read_to_string(format!("{SUITE}/checkout-matrix.json")).unwrap().parse().unwrap()
}

fn pairs(names: &[String]) -> BTreeSet<(&str, &str)> {
    let values = names.iter().map(|name| name.split(['[', ']']).nth(1).unwrap().split(", ").collect::<Vec<_>>());
    values
        .flat_map(|row| {
            (0..row.len())
                .flat_map(|later| (0..later).map(move |earlier| (earlier, later)))
                .map(|(one, other)| (row[one], row[other]))
                .collect::<Vec<_>>()
        })
        .collect()
}

#[test]
fn each_combination_is_a_named_case_that_calls_its_own_skills() {
    let ended = skillflow().plan(checkout()).run(&["--demo", "run", "plan.json", "--json", "-j8"]).exits(0);
    let names: BTreeSet<_> = ended.events("case_finished").iter().map(|case| case["case"].to_string()).collect();
    assert_eq!(names.len(), 48);
    for step in ended.events("step_finished") {
        let expected = match step["index"].as_u64().unwrap() {
            0 => format!("[login={}, ", step["skill"].as_str().unwrap()),
            1 => format!(" type={}, ", step["inputs"]["product_type"].as_str().unwrap()),
            2 => format!(" pay={}]", step["skill"].as_str().unwrap()),
            _ => continue,
        };
        assert!(step["case"].as_str().unwrap().contains(&expected), "{step}");
    }
}

#[test]
fn pairwise_meets_every_pair_that_exclusions_leave() {
    let mut plan = checkout();
    assert_eq!(listed(&skillflow().plan(plan.clone()), &["--demo", "plan.json", "--pairwise"]).len(), 16);
    plan["matrix"]["exclude"] =
        json!([{"type": "presale", "pay": "pay_balance"}, {"login": "login_phone", "type": "vip", "pay": "pay_card"}]);
    let sandbox = skillflow().plan(plan);
    let (all, few) =
        (listed(&sandbox, &["--demo", "plan.json"]), listed(&sandbox, &["--demo", "plan.json", "--pairwise"]));
    assert_eq!(all.len(), 44);
    assert!(few.len() <= 18 && few.iter().all(|name| all.contains(name)), "{few:#?}");
    assert_eq!(pairs(&few), pairs(&all));
}

#[test]
fn a_matrix_too_large_to_run_whole_runs_pairwise() {
    let axes: Value = (0..10).map(|axis| (format!("a{axis}"), json!([1, 2, 3, 4]))).collect();
    let name: String = (0..10).map(|axis| format!("${{matrix.a{axis}}}")).collect();
    let sandbox = probes(&agreeable(), "").file("plan.json", probe("look", &name, json!({"matrix": axes})));
    sandbox.run(&["check", "plan.json"]).exits(3).says("more cases than the limit").says("--pairwise");
    let cases = listed(&sandbox, &["plan.json", "--pairwise"]);
    assert!(cases.len() < 50);
    assert_eq!(pairs(&cases).len(), 45 * 16);
}

#[test]
fn one_bad_combination_keeps_all_from_running() {
    for (pointer, value, words) in [
        ("/matrix/pay/3", json!("pay_cash"), "first in the case [login=login_email, type=normal, pay=pay_cash]"),
        ("/matrix/type/3", json!("gold"), "wrong-enum-value"),
        ("/matrix/login/2", json!("pay_card"), "single-payment"),
        ("/matrix/type", json!([]), "no-case"),
        ("/matrix", json!({}), "no-case"),
        ("/plan/2/skill", json!("pay_card"), "nothing reads `pay`"),
        ("/plan/2/skill", json!("$matrix.pai"), "no such axis"),
    ] {
        let mut plan = checkout();
        *plan.pointer_mut(pointer).unwrap() = value;
        skillflow().plan(plan).run(&["--demo", "run", "plan.json", "--pairwise"]).exits(3).says(words).never_says("✓");
    }
    for (exclude, words) in [
        (json!([{}]), "every case is excluded"),
        (json!([{"type": "vpi"}]), "no such value"),
        (json!([{"typ": "vip"}]), "`type`?"),
    ] {
        let mut plan = checkout();
        plan["matrix"]["exclude"] = exclude;
        skillflow().plan(plan).run(&["--demo", "check", "plan.json"]).exits(3).says(words);
    }
}

#[test]
fn values_reach_expectations_and_refusals_and_a_secret_names_no_case() {
    let tries =
        json!([{"word": "wrong-one", "error": {"status": 401}}, {"word": "$vars.wrong", "error": {"status": 401}}]);
    let login =
        json!({"skill": "login_email", "inputs": {"pwd": "$matrix.try.word"}, "expect_error": "$matrix.try.error"});
    let plan = json!({"vars": {"wrong": "nope"}, "matrix": {"try": tries}, "plan": [login]});
    let ended = skillflow().plan(plan).run(&["--demo", "run", "plan.json", "--json"]).exits(0);
    ended.says("[try=#2]").never_says("wrong-one").never_says("nope");

    for password in [json!("${matrix.p}"), json!({"$expr": "matrix.p"})] {
        let login = json!({"skill": "login_email", "inputs": {"pwd": password}, "expect_error": {"status": 401}});
        let sandbox = skillflow().plan(json!({"matrix": {"p": ["canary-one", "canary-two"]}, "plan": [login]}));
        sandbox.run(&["--demo", "run", "plan.json", "--json"]).exits(0).says("[p=#2]").never_says("canary");
        sandbox.run(&["check", "plan.json"]).exits(3).never_says("canary");
    }

    let server = agreeable();
    let asserts = json!([{"step": "look", "field": "state", "expected": "$matrix.state"}]);
    let sandbox = probes(&server, "")
        .file("plan.json", probe("look", "a", json!({"matrix": {"state": ["ok", "gone"]}, "asserts": asserts})));
    sandbox.run(&["run", "plan.json"]).exits(1).says("✓ plan.json [state=ok]").says("✗ plan.json [state=gone]");
}

fn with_rows(sandbox: Sandbox, file: &str, rows: impl AsRef<[u8]>) -> Sandbox {
    let inputs = json!({"code": "$matrix.row.code", "age": "$matrix.row.age", "vip": "$matrix.row.vip"});
    let asserts = json!([{"step": "enrol", "of": "status", "expected": 200}]);
    let plan =
        json!({"matrix": {"row": {"file": file}}, "plan": [{"skill": "enrol", "inputs": inputs}], "asserts": asserts});
    sandbox.file("plans/plan.json", plan.to_string()).file(&format!("plans/{file}"), rows)
}

#[test]
fn rows_take_the_types_of_the_inputs_however_they_are_saved() {
    for (file, rows) in [
        ("rows.csv", "code,age,vip\n008727100,31,true\n\"$a.b, ${c}\",9007199254740993,\n"),
        ("rows.csv", "\u{feff}code; age ;vip;\r\n\r\n008727100; 31 ;TRUE;\r\n;;;\r\n$a.b, ${c};9007199254740993;;"),
        ("rows.tsv", "code\tage\tvip\n008727100\t31\tTrue\n$a.b, ${c}\t9007199254740993\t\n"),
        (
            "rows.json",
            r#"[{"code": "008727100", "age": "31", "vip": true}, {"code": "$a.b, ${c}", "age": 9007199254740993, "vip": ""}]"#,
        ),
    ] {
        let server = agreeable();
        with_rows(probes(&server, ""), file, rows).run(&["run", "plans"]).exits(0).says("2 of 2 cases passed");
        let bodies: Vec<_> = server.received().into_iter().map(|request| request.body).collect();
        assert_eq!(
            bodies,
            [r#"{"code":"008727100","age":31,"vip":true}"#, r#"{"code":"$a.b, ${c}","age":9007199254740993}"#]
        );
    }
}

#[test]
fn a_bad_row_is_named_before_any_request() {
    let server = agreeable();
    for (rows, words) in [
        (&b"code,age,vip\na,1,true\nb,1.2E+15,true\n"[..], "first in the case [row=b]"),
        (b"code,age,vip\na,007,true\n", "`age` is an integer"),
        (b"code,age,vip\na,1,true\nb,2\n", "line 3"),
        (b"code,age,vip\na,1,\"true\nb,2,true\n", "never closed"),
        (b"code,agee,vip\na,1,true\n", "did you mean `agee`?"),
        (b"code,age,age\na,1,2\n", "two columns"),
        (b"code,age,vip\n", "no case"),
        (b"code,age,vip\n\xd5\xc5,1,true\n", "save it as UTF-8"),
    ] {
        with_rows(probes(&server, ""), "rows.csv", rows).run(&["run", "plans"]).exits(3).says(words);
    }
    let elsewhere = skillflow().file("rows.csv", "a\n1\n");
    let plan = probe("look", "$matrix.row.a", json!({"matrix": {"row": {"file": elsewhere.path().join("rows.csv")}}}));
    probes(&server, "").file("plan.json", plan).run(&["run", "plan.json"]).exits(3).says("outside the project");
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn a_sentence_does_not_edit_a_plan_that_has_a_file_of_rows() {
    let sandbox = skillflow().file("rows.csv", "n\n1\n");
    sandbox.run(&["--demo", "plan", crate::HEADLINE, "-o", "plan.json"]).exits(0);
    let mut plan: serde_json::Value = sandbox.read("plan.json").parse().unwrap();
    plan["matrix"] = json!({"row": {"file": "rows.csv"}});
    plan["vars"] = json!({"n": "$matrix.row.n"});
    sandbox.plan(plan).run(&["--demo", "plan", "make it 3", "--edit", "plan.json"]).exits(5).says("Edit the file");
}

#[test]
fn every_kind_of_a_thing_in_a_sentence_is_an_axis() {
    for (sentence, cases) in [
        ("with every login method, buy every product type and pay with each payment method; the order is PAID", 48),
        ("邮箱登录，买会员商品，用每种支付方式付款，订单状态是PAID", 4),
    ] {
        let sandbox = skillflow();
        sandbox.run(&["--demo", "plan", sentence, "-o", "plan.json"]).exits(0).says("for each $matrix.payment");
        assert_eq!(listed(&sandbox, &["--demo", "plan.json"]).len(), cases);
        sandbox.run(&["--demo", "plan", "make it 3", "--edit", "plan.json"]).exits(5).says("Edit the file");
    }
    let sentence = "log in by email, buy a VIP product and pay in every way";
    skillflow().run(&["--demo", "ask", sentence]).exits(0).says("4 of 4 cases passed");
    let sentence = "log in by email, buy a VIP product, pay with every payment method except balance";
    skillflow().run(&["--demo", "ask", sentence]).exits(0).says("3 of 3 cases passed").never_says("pay_balance");
    for unclear in ["pay with every coupon type", "cancel each order"] {
        skillflow()
            .run(&["--demo", "plan", &format!("log in by email, buy a VIP product, {unclear}"), "--yes"])
            .exits(5);
    }
}
