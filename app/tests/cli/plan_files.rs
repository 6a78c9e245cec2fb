//! Saving a changed plan leaves the rest of its file as it was.

use crate::skillflow;

/// With a byte-order mark, CRLF, tabs, its own key order, null keys, other spellings and values that are never read.
pub fn by_hand() -> String {
    let text = r#"{
	"$schema": 7, "assumes": "a shop",
	"intent": "buy a VIP product",
	"plan": [
		{"outputs_as": "login", "skill": "login_phone", "when": null, "sources": "by hand"},
		{"skill": "select_product", "inputs": {"type": "vip"}, "outputs_as": "product"},

		{
			"skill": "create_order", "outputs_as": "order",
			"inputs": {"token": "$login.token", "product_id": "$product.id"}
		},
		{"skill": "pay_card", "inputs": {"token": "$login.token", "order_id": "$order.id"}},
		{"skill": "check_order_status", "inputs": {"order_id": "$order.id", "token": "$login.token"}}
	],
	"asserts": [
		{"expected": "PAID", "step": "check_order_status", "field": "status"},
		{"step": "order", "field": "total", "op": "gte", "expected": 1.50}
	]
}
"#;
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_follow_up_changes_only_its_step_also_under_another_name() {
    let original = by_hand();
    let sandbox = skillflow().file("plans/a.json", &original).file("plans/b.json", r#"{"plan":[],"$schema":8}"#);
    let edit = ["--demo", "ask", "use Alipay instead", "--edit", "plans/a.json"];
    sandbox.run(&[&edit[..], &["--save", "plans/b.json", "--overwrite"]].concat()).exits(0);
    assert_eq!(sandbox.read("plans/a.json"), original);
    sandbox.run(&edit).exits(0);

    let edited = sandbox.read("plans/a.json");
    assert_eq!(sandbox.read("plans/b.json"), edited);
    // A line that gains a key after it may gain a comma too.
    let is_kept = |line: &&str| edited.split("\r\n").any(|own| own.trim_end_matches(',') == line.trim_end_matches(','));
    let lost: Vec<_> = original.lines().filter(|line| !is_kept(line)).collect();
    assert!(
        matches!(lost[..], [intent, pay] if intent.contains("intent") && pay.contains("pay_card")),
        "{lost:?} is not in {edited}"
    );
    assert!(edited.contains("\r\n\t\t{\"skill\": \"pay_alipay\", \"inputs\": {"), "{edited}");
    sandbox.run(&["--demo", "run", "plans/a.json"]).exits(0).says("pay_alipay");
}

#[test]
fn an_unrelated_plan_keeps_nothing_of_the_file_that_it_replaces() {
    let sandbox = skillflow().file("plans/a.json", by_hand());
    for file in ["plans/a.json", "plans/new.json"] {
        sandbox.run(&["--demo", "plan", crate::HEADLINE, "--save", file, "--overwrite"]).exits(0);
    }
    assert_eq!(sandbox.read("plans/a.json"), sandbox.read("plans/new.json"));
}
