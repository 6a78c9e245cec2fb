use serde_json::{Value, json};

use crate::{Expression, Scope, Template};

impl Scope for Value {
    fn get(&self, name: &str) -> Result<&Value, String> {
        Value::get(self, name).ok_or_else(|| format!("no {name}"))
    }
}

fn scope() -> Value {
    json!({
        "a": {"n": 2, "price": 99.9, "id": 9_007_199_254_740_993_u64, "max": u64::MAX, "none": null, "list": [], "text": "x", "}": 1},
        "ids": [9_007_199_254_740_992_u64, 9_007_199_254_740_993_u64, -9_007_199_254_740_993_i64, 5],
        "many": vec![0; 400],
        "run": {"now": "2026-01-01T00:00:00Z"},
        "订单": {"号": 7},
    })
}

fn resolve(text: &str) -> Result<Value, String> {
    Template::parse(text)?.resolve(&scope())
}

fn evaluate(source: &str) -> Result<Value, String> {
    Expression::parse(source)?.evaluate(&scope())
}

#[test]
fn text_is_a_reference_only_where_it_is_meant_as_one() {
    for (text, value) in [
        ("$a.n", json!(2)),
        ("$a.none", json!(null)),
        ("$订单.号", json!(7)),
        ("${a.n}", json!("2")),
        ("#${a.id}/${a['}']}", json!("#9007199254740993/1")),
        ("$USD 5", json!("$USD 5")),
        ("$", json!("$")),
        ("$$a.n", json!("$a.n")),
        ("a$${a.n}", json!("a${a.n}")),
    ] {
        assert_eq!(resolve(text), Ok(value), "{text}");
    }
    for text in [
        "$a.gone",
        "$a.",
        "${a.n",
        "${}",
        "${a.none}",
        "${a.list}",
        "$a.text[*]",
        "$ids[?@[?@ > 1]]",
        "$ids[?length(@)]",
    ] {
        assert!(resolve(text).is_err(), "{text}");
    }
}

#[test]
fn days_are_counted_from_a_time() {
    // The first of January 2026 is a Thursday.
    for (source, value) in [
        ("date(add_days(run.now, -1))", "2025-12-31"),
        ("next_weekday(run.now, 5)", "2026-01-02T00:00:00Z"),
        ("date(next_weekday(run.now, 4))", "2026-01-08"),
    ] {
        assert_eq!(evaluate(source), Ok(json!(value)), "{source}");
    }
    for source in ["date('soon')", "next_weekday(run.now, 0)", "add_days(run.now, 9223372036854775807)"] {
        assert!(evaluate(source).is_err(), "{source}");
    }
}

#[test]
fn any_text_survives_escaping() {
    let pieces = ["$", "{", "}", "a", "."];
    for number in 0..pieces.len().pow(5) {
        let text: String = (0..5).map(|place| pieces[number / pieces.len().pow(place) % pieces.len()]).collect();
        assert_eq!(resolve(&Template::escape(&text)), Ok(text.as_str().into()), "{text}");
    }
}

#[test]
fn filters_tell_neighbouring_64_bit_ids_apart() {
    assert_eq!(resolve("$ids[?@ == 9007199254740993]"), Ok(json!([9_007_199_254_740_993_u64])));
    assert_eq!(resolve("$ids[?@ > 9007199254740992]"), Ok(json!([9_007_199_254_740_993_u64])));
    assert_eq!(resolve("$ids[?@ < -9007199254740992]"), Ok(json!([-9_007_199_254_740_993_i64])));
    assert_eq!(resolve("$ids[?@ == 9007199254740994]"), Ok(json!([])));
    assert!(resolve("$ids[?@ == 18446744073709551617]").is_err());
}

#[test]
fn expressions_count_as_a_tester_does() {
    for (source, value) in [
        ("a.n + 1", json!(3)),
        ("a.price * a.n", json!(199.8)),
        ("a.price * 3 == 299.7 && 0.1 + 0.2 == 0.3 && 10000000 - a.price == 9999900.1", json!(true)),
        ("[25 / 2, 24 / 2, 7 % 4]", json!([12.5, 12, 3])),
        ("a.id + 1", json!(9_007_199_254_740_994_u64)),
        ("a.max - 1", json!(u64::MAX - 1)),
        ("a.id == ids[0] || a.id <= ids[0]", json!(false)),
        ("a.n == 2.0 && a.n < a.price && a.none == null && a.text != null", json!(true)),
        ("a.n in [1, 2.0] && 'n' in a && !(3 in a.list)", json!(true)),
        ("ids.filter(x, x < 9 && x > 0).map(x, x * 2)", json!([10])),
        ("a.map(key, key)", json!(["id", "list", "max", "n", "none", "price", "text", "}"])),
        ("a.text + string(a.n)", json!("x2")),
        ("timestamp(run.now) + duration('48h')", json!("2026-01-03T00:00:00Z")),
        ("a.text.startsWith('x') && a.text.matches('^x$') && size(a.list) == int('0') && has(a.n)", json!(true)),
    ] {
        assert_eq!(evaluate(source), Ok(value), "{source}");
    }
}

#[test]
fn expressions_fail_where_cel_would_pass_for_nothing() {
    for (source, cause) in [
        ("a.list.all(x, x > 0)", "empty list"),
        ("a.n != '2'", "two types"),
        ("[1] != ['1']", "two types"),
        ("!(a.n in ['2'])", "two types"),
        ("a.gone != 1", "missing"),
        ("0.0 / 0.0 != 1", "finite"),
        ("1 / 0", "finite"),
        ("a.max + 1", "64 bits"),
        ("a.text.lower()", "no function `lower`"),
        ("many.all(x, many.all(y, true))", "limit"),
        (&format!("[a.text]{}", ".map(s, s + s)".repeat(40)), "limit"),
        (&format!("a.n{}", "+1".repeat(500)), "too many operators"),
    ] {
        assert!(evaluate(source).is_err_and(|error| error.contains(cause)), "{source}: {:?}", evaluate(source));
    }
}
