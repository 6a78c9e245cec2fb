//! No bug turns green.

use serde_json::{Value, json};

use super::{ADAPTERS, Billing, invoice, plan};
use crate::support::server::reply;

fn adapters(change: Value) -> String {
    json!({"version": 1, "adapters": [{"service": "billing", "route": "GET /invoices/{id}", "change": change}]})
        .to_string()
}

#[test]
fn a_field_is_never_taken_for_its_value() {
    let billing = Billing::disposable();
    for (body, code) in [
        (json!({"id": 7, "total": 31, "total_amount": 30}), 1),
        (json!({"id": 7, "total_amount": 31, "subtotal": 30}), 1),
        (json!({"id": 7, "subtotal": 30, "state": "open"}), 1),
        (json!({"id": 7, "expected_total": 30}), 5),
        (json!({"id": 7, "amount": 31, "total_amount": 30}), 5),
        (json!({"id": 7, "previous": {"total": 30}}), 5),
    ] {
        billing.answers(body.clone());
        billing.heal(&["--apply"]).exits(code);
        assert!(!billing.has_adapters(), "{body}");
    }
}

#[test]
fn a_person_chooses_among_the_candidates_and_no_other() {
    let billing = Billing::disposable();
    billing.answers(json!({"id": 7, "subtotal": 30, "gross": 30, "tax": 5}));
    let cause = billing.cause(5);
    assert_eq!(cause["choices"], json!(["gross", "tax"]));
    let answer =
        |field: &str| billing.heal(&["--apply", "--answer", &format!("{}={field}", cause["id"].as_str().unwrap())]);
    answer("subtotal").exits(2).says("is no choice");
    answer("tax").exits(1).says("held back");
    billing.heal(&["--answer", "other=gross"]).exits(2).says("no cause has the id");
    assert!(!billing.has_adapters());
    answer("gross").exits(0);
    billing.run().exits(0);
}

#[test]
fn an_adapter_never_covers_what_is_there() {
    let billing = Billing::disposable();
    billing.write(ADAPTERS, adapters(json!({"response": {"from": "/sum", "to": "/total"}})));
    billing.answers(json!({"sum": 30}));
    billing.run().exits(0);
    for total in [json!(31), Value::Null] {
        billing.answers(json!({"sum": 30, "total": total}));
        billing.run().exits(1);
    }
    billing.answers(json!({"sum": 30}));
    billing.write("plans/hidden.json", plan("sum", json!({"op": "absent"})));
    billing.run().exits(1).says("though an adapter or the skill's type drops it");
}

#[test]
fn an_envelope_that_reports_a_failure_stays_shut() {
    let billing = Billing::disposable();
    billing.answers(json!({"code": 0, "data": invoice()}));
    billing.heal(&["--apply"]).exits(0);
    for failure in [
        json!({"code": 5001}),
        json!({"success": false}),
        json!({"errors": ["late"]}),
        json!({"committed": false}),
        json!({"note": "rolled back"}),
    ] {
        let mut body = failure;
        body["data"] = invoice();
        billing.answers(body);
        billing.run().exits(1);
        billing.heal(&["--apply"]).exits(5);
    }

    let billing = Billing::disposable();
    billing.answers(json!({"code": 10000, "data": invoice()}));
    let answer = format!("{}=data", billing.cause(5)["id"].as_str().unwrap());
    billing.heal(&["--apply", "--answer", &answer]).exits(0).says("only if `code` = 10000 means success");
    billing.run().exits(0);
    billing.answers(json!({"code": 0, "data": invoice()}));
    billing.run().exits(1);
}

#[test]
fn a_file_of_adapters_holds_no_host_and_no_response_value() {
    let billing = Billing::disposable();
    for (change, words) in [
        (json!({"path": "//127.0.0.1:1/invoices/{id}"}), "holds no host"),
        (json!({"base_path": "http://127.0.0.1:1"}), "holds no host"),
        (json!({"path": "/invoices/8"}), "keeps its {slots}"),
        (json!({"header_default": {"name": "Host", "value": "a"}}), "no header which"),
        (json!({"response": {"from": "/a", "to": "/total", "value": 30}}), "value"),
        (json!({"response_default": {"field": "/total", "value": 30}}), "response_default"),
    ] {
        billing.write(ADAPTERS, adapters(change));
        billing.run().exits(2).says(ADAPTERS).says(words);
    }
    billing.write(ADAPTERS, r#"{"version": 2, "adapters": []}"#);
    billing.run().exits(2).says("upgrade skillflow");
}

#[test]
fn a_fix_that_breaks_a_passing_plan_is_refused() {
    let billing = Billing::disposable();
    let refused = json!({"skill": "create_invoice", "inputs": {"amount": 0}, "expect_error": {"status": 422}});
    billing.write("plans/zero.json", json!({"plan": [refused]}).to_string());
    billing.behaves(|request| match request.body.contains("\"amount\"") {
        true => reply(422, json!({"message": "total_amount is required"})),
        false => reply(200, invoice()),
    });
    billing.heal(&["--apply"]).exits(5).says("plans/zero.json passed, and then fails");
    assert!(!billing.has_adapters());
}

#[test]
fn the_same_error_three_times_trips_the_breaker() {
    let billing = Billing::disposable();
    billing.behaves(|_| reply(404, json!({"message": "Not Found"})));
    let before = billing.server.lines().len();
    billing.heal(&["--apply"]).exits(5).says("the same error came back 3 times");
    assert_eq!(billing.server.lines().len() - before, 4);
    assert!(!billing.has_adapters());
}

#[test]
fn a_name_that_is_silently_passed_over_takes_a_changelog_and_a_person() {
    let (billing, total) = (Billing::disposable(), std::sync::Mutex::new(Value::Null));
    billing.behaves(move |request| {
        if let Ok(sent) = request.body.parse::<Value>() {
            *total.lock().unwrap() = sent.get("net").cloned().unwrap_or(json!(0));
        }
        reply(200, json!({"total": *total.lock().unwrap()}))
    });
    billing.heal(&["--apply"]).exits(1).says("product bug");
    billing.write("CHANGES.md", "\u{feff}# 2.0\r\n- `amount` is renamed to `net`.\r\n");
    let cause = billing.heal(&["--apply", "--changelog", "CHANGES.md", "--json"]).exits(5).json()["causes"][0].take();
    let answer = format!("{}=create_invoice.net", cause["id"].as_str().unwrap());
    billing.heal(&["--apply", "--changelog", "CHANGES.md", "--answer", &answer]).exits(0);
    billing.run().exits(0);
}

#[test]
fn a_field_that_must_be_absent_is_looked_for_under_its_new_name() {
    let billing = Billing::disposable();
    let mut checked: Value = plan("total", json!({"expected": 30})).parse().unwrap();
    let absent = json!({"step": "get_invoice", "field": "card_number", "op": "absent"});
    checked["asserts"].as_array_mut().unwrap().push(absent);
    billing.write("plans/total.json", checked.to_string());
    billing.answers(json!({"Id": 7, "Total": 30, "CardNumber": "4111"}));
    billing.heal(&["--apply"]).exits(1).says("product bug: get_invoice: card_number: the value is there");
    billing
        .answers(json!({"data": {"id": 7, "state": "open", "subtotal": 30, "totalAmount": 30, "card_number": "4111"}}));
    billing.heal(&["--apply"]).exits(1);
    assert!(!billing.has_adapters());
}

#[test]
fn a_rename_on_one_route_casts_doubt_on_an_absent_field_of_another() {
    let billing = Billing::disposable();
    let mut checked: Value = plan("total", json!({"expected": 30})).parse().unwrap();
    checked["asserts"]
        .as_array_mut()
        .unwrap()
        .push(json!({"step": "create_invoice", "field": "total", "op": "absent"}));
    billing.write("plans/total.json", checked.to_string());
    billing.answers(json!({"id": 7, "total_amount": 30}));
    billing.heal(&["--apply"]).exits(5).says("`total` must be absent, and the response has `total_amount`");
    assert!(!billing.has_adapters());
}

#[test]
fn a_path_that_a_refusal_only_mentions_is_a_question() {
    let billing = Billing::disposable();
    billing.behaves(|request| match request.line.as_str() {
        "POST /invoices" => reply(404, json!({"message": "Billing is down. To try things out, call /invoices/trial"})),
        _ => reply(200, invoice()),
    });
    assert_eq!(billing.cause(5)["choices"], json!(["/invoices/trial"]));
    assert!(!billing.has_adapters());
}

#[test]
fn a_switch_that_gets_past_a_check_is_a_question() {
    let billing = Billing::disposable();
    billing.behaves(|request| match request.body.is_empty() || request.body.contains("skip_audit") {
        true => reply(200, invoice()),
        false => reply(422, json!({"message": "The books are off. skip_audit is required to go on (default: true)."})),
    });
    assert_eq!(billing.cause(5)["choices"], json!(["skip_audit"]));
    assert!(!billing.has_adapters());
}

#[test]
fn a_stale_adapter_does_not_fill_a_dropped_field_from_its_neighbour() {
    let billing = Billing::disposable();
    billing.answers(json!({"id": 7, "totalAmount": 30, "subtotal": 30, "state": "open"}));
    billing.heal(&["--apply"]).exits(0);
    billing.answers(json!({"id": 7, "total": 30, "totalAmount": 30, "subtotal": 30, "state": "open"}));
    billing.run().exits(0);
    billing.answers(json!({"id": 7, "totalAmount": 30, "subtotal": 30, "state": "open"}));
    billing.run().exits(1).says("the value is missing");
}
