use serde_json::{Value, json};

use crate::{SNAPSHOTS, skillflow};

const MANY_MISTAKES: &str = r#"{
  "plan": [
    {"skill": "login_emial", "inputs": {"pwd": "a-long-password"}, "outputs_as": "token"},
    {"skill": "select_product", "inputs": {"type": "vpi"}, "outputs_as": "product"},
    {"skill": "add_to_cart", "inputs": {"token": "$token", "product_id": "$product.idd", "quantity": "2"}, "outputs_as": "cart"},
    {"skill": "create_order", "inputs": {"token": "$token"}, "output_as": "order"},
    {"skill": "pay_balance", "inputs": {"token": "$token", "order_id": "$cart.id"}},
    {"skill": "pay_card", "inputs": {"token": "$token"}},
    {"skill": "check_order_status", "inputs": {"token": "$token", "order": "$order.id"}}
  ],
  "asserts": [{"step": "check_order_status", "field": "status", "op": "ne", "expected": "PAYED"}]
}"#;

fn sound() -> Value {
    json!({
        "plan": [
            {"skill": "login_email", "outputs_as": "login"},
            {"skill": "create_order", "inputs": {"token": "$login", "product_type": "vip"}, "outputs_as": "order"},
            {"skill": "pay_balance", "inputs": {"token": "$login", "order_id": "$order"}, "outputs_as": "pay"},
            {"skill": "check_order_status", "inputs": {"token": "$login", "order_id": "$order.id"}, "outputs_as": "state"},
        ],
        "asserts": [{"step": "state", "field": "status", "expected": "PAID"}],
    })
}

/// The sound plan with each value set at its JSON Pointer.
fn edited(edits: &Value) -> Value {
    let mut plan = sound();
    for (pointer, value) in edits.as_object().unwrap() {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match plan.pointer_mut(parent).unwrap() {
            Value::Array(items) => items.insert(key.parse().unwrap(), value.clone()),
            object => object[key] = value.clone(),
        }
    }
    plan
}

fn codes(text: impl AsRef<[u8]>) -> String {
    let ended = skillflow().file("plan.json", text).run(&["--demo", "check", "--json", "plan.json"]);
    let found: Vec<_> =
        ended.json().as_array().unwrap().iter().map(|one| one["code"].as_str().unwrap().to_owned()).collect();
    ended.exits(if found.is_empty() { 0 } else { 3 });
    found.join(" ")
}

#[test]
fn independent_mistakes_are_all_shown_and_none_echoes() {
    let sandbox = skillflow().file("plan.json", MANY_MISTAKES);
    sandbox
        .run(&["--demo", "check", "plan.json"])
        .exits(3)
        .never_says("a-long-password")
        .looks_like("diagnostics", SNAPSHOTS);
    sandbox.run(&["--demo", "check", "--json", "plan.json"]).exits(3).looks_like("diagnostics_json", SNAPSHOTS);
}

#[test]
fn each_mistake_has_one_diagnostic() {
    let second_payment = json!({"skill": "pay_card", "inputs": {"token": "$login", "order_id": "$order"}});
    let cancel = json!({"skill": "cancel_order", "inputs": {"token": "$login", "order_id": "$order"}});
    let cases = json!([
        ["", {}],
        ["", {"/asserts/0/field": "state.status", "/asserts/0/step": "shop.check_order_status"}],
        ["", {"/plan/3": second_payment, "/allow": ["single-payment"]}],
        ["", {"/plan/3": second_payment, "/plan/3/expect_error": {"status": 409}, "/asserts": []}],
        ["", {"/finally": [cancel]}],
        ["single-payment", {"/plan/3": second_payment}],
        ["single-payment", {"/plan/2/for_each": [1, 2]}],
        ["single-payment", {"/finally": [second_payment]}],
        ["bad-value", {"/allow": ["single-paymnet"]}],
        ["unsupported", {"/version": 2, "/new_key": 1}],
        ["unused-axis", {"/matrix": {"a": [1]}}],
        ["unknown-identity", {"/plan/0/as": "admin"}],
        ["unknown-key", {"/tgas": []}],
        ["unknown-key", {"/plan/3/until": {"field": "status", "expected": "PAID", "whithin": "1s"}}],
        ["missing-key", {"/plan": []}],
        ["missing-key", {"/asserts": [{"step": "state", "field": "status"}]}],
        ["bad-value", {"/plan/0/timeout": 10}],
        ["bad-value", {"/review": "pendng"}],
        ["bad-value", {"/plan/1/inputs/quantity": -1}],
        ["bad-value", {"/plan/2/until": {"field": "status", "expected": "SUCCESS"}}],
        ["bad-value", {"/plan/2/expect_error": {"status": 200}}],
        ["bad-value", {"/plan/3/outputs_as": "vars", "/asserts/0/step": "check_order_status"}],
        ["bad-value", {"/asserts/0/op": "matches", "/asserts/0/expected": "("}],
        ["bad-value", {"/finally": [cancel], "/asserts/0/step": "cancel_order"}],
        ["duplicate-key", {"/plan/0/inputs": {"pwd": "1", "password": "2"}}],
        ["duplicate-name", {"/plan/2/outputs_as": "order"}],
        ["duplicate-name", {"/plan/0/id": "a", "/plan/1/id": "a"}],
        ["one-of", {"/plan/1/inputs/product_id": 1}],
        ["bad-reference", {"/plan/3/inputs/order_id": "$order.[0"}],
        ["unknown-name", {"/plan/3/inputs/order_id": "$vars.ordr", "/plan/3/expect_error": {"status": 404}}],
        ["unknown-name", {"/plan/3/inputs/order_id": "$item"}],
        ["unknown-name", {"/asserts": [{"expr": "odrer.total > 1"}]}],
        ["unknown-field", {"/asserts": [{"expr": "!has(order.totl)"}]}],
        ["unknown-field", {"/asserts": [{"step": "state", "field": "eror", "op": "absent"}]}],
        ["unknown-field", {"/plan/3/for_each": [1], "/asserts": [{"expr": "true == (state.total > 1)"}]}],
        ["bad-expression", {"/plan/3/when": "order.total >"}],
        ["use-before-production", {"/plan/1/inputs/quantity": "$state.total"}],
        ["cycle", {"/plan/1/after": ["pay"]}],
        ["cycle", {"/plan/1/after": ["order"]}],
        ["unknown-step", {"/plan/1/after": ["nothing"]}],
        ["ambiguous-step", {"/plan/0/id": "state"}],
        ["wrong-type", {"/asserts/0/field": "total", "/asserts/0/expected": "99.9"}],
        ["wrong-type", {"/asserts/0/op": "approx", "/asserts/0/expected": 1}],
        ["wrong-type", {"/plan/3/when": "$order.total"}],
        ["wrong-type", {"/plan/1/inputs/quantity": "$login"}],
        ["wrong-type", {"/plan/3/inputs/token": "Bearer ${login}"}],
        ["wrong-enum-value", {"/asserts/0/op": "one_of", "/asserts/0/expected": ["PAID", "PAYED"]}],
        ["wrong-enum-value", {"/vars": {"kind": "gold"}, "/plan/1/inputs/product_type": "$vars.kind"}],
        ["wrong-enum-value", {"/plan/3": {"skill": "select_product", "for_each": ["vip", "gold"], "inputs": {"type": "$item"}}}],
        ["wrong-enum-value", {"/asserts": [{"expr": "state.status != 'paid'"}]}],
        ["wrong-type", {"/asserts": [{"expr": "!(order.total in ['1'])"}]}],
        ["unknown-field", {"/plan/3/for_each": [1], "/asserts": [{"expr": "state.all(one, !has(one.eror))"}]}],
        ["assert-on-nothing", {"/asserts": [{"expr": "order.total == order.total"}]}],
        ["bad-value", {"/asserts": [{"step": "pay", "of": "headers", "field": "x y", "op": "absent"}]}],
        ["wrong-entity", {"/plan/3/inputs/order_id": {"$expr": "pay.id"}}],
        ["wrong-entity", {"/plan/3/inputs/order_id": "$pay"}],
        ["wrong-entity", {"/asserts": [{"step": "pay", "field": "id", "op": "ne", "expected": "$order.id"}]}],
        ["no-assert", {"/asserts": []}],
        ["assert-on-nothing", {"/asserts": [{"expr": "1 + 1 == 2"}]}],
        ["assert-on-nothing", {"/asserts/0/expected": "$state.status"}],
        ["assert-on-nothing", {"/asserts/0/op": "contains", "/asserts/0/expected": ""}],
        ["cleanup-without-owner", {"/finally": [{"skill": "login_phone"}]}],
    ]);
    let wrong: Vec<_> = (cases.as_array().unwrap().iter())
        .map(|case| (case, codes(edited(&case[1]).to_string())))
        .filter(|(case, found)| case[0] != *found)
        .map(|(case, found)| format!("{case} gave {found:?}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn files_as_editors_save_them_are_read_or_explained() {
    let text = format!("{:#}", sound());
    assert_eq!(codes(format!("\u{feff}{}", text.replace('\n', "\r\n"))), "");
    assert_eq!(codes(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), "invalid-json");
    assert_eq!(codes(text.replacen('{', r#"{"asserts": [],"#, 1)), "duplicate-key");
    assert_eq!(codes(text.replacen('{', r#"{"vars": {"a": 18446744073709551617},"#, 1)), "bad-value");
    assert_eq!(codes("[]"), "bad-value");
    let sandbox = skillflow()
        .file("a.json", "")
        .file("b.json", "{\n  \"名\": [1,],\n}")
        .file("c.json", "// 注\n{}")
        .file("d.json", "{\"名");
    sandbox.run(&["--demo", "check", "."]).exits(3).looks_like("broken_json", SNAPSHOTS);
}

#[test]
fn plans_past_a_limit_are_refused() {
    let nested = |depth: usize| format!(r#"{{"vars": {{"a": {}{}}}}}"#, "[".repeat(depth), "]".repeat(depth));
    let steps = json!({"plan": vec![json!({"skill": "login_email"}); 1_001]});
    for text in [nested(70), nested(100_000), steps.to_string(), " ".repeat(5 << 20)] {
        assert_eq!(codes(text), "over-limit");
    }
    let path = format!("$order[?{}", "length(".repeat(12));
    assert_eq!(codes(edited(&json!({"/plan/3/inputs/order_id": path})).to_string()), "bad-reference");
    let bracketed = |depth: usize| format!("{}order.total{} > 1", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(codes(edited(&json!({"/plan/3/when": bracketed(32)})).to_string()), "");
    assert_eq!(codes(edited(&json!({"/plan/3/when": bracketed(33)})).to_string()), "bad-expression");
}
