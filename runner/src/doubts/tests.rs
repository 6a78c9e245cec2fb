//! Random asserts on random replies. Many of the asserts have a slip that a tester could make, such as the wrong type or the
//! wrong capitals. The replies all have the same form, as those of one operation do, so a slip can only make an assert fail
//! if it is noticed.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use skillflow_validator::ValidPlan;

use crate::{CallReport, Command, Event, Input, Outcome, RunInfo, Scheduler};

const ASSERTS: u64 = 700;
const REPLIES: usize = 80;

fn pick<'t>(rng: &mut Rng, texts: &'t str) -> &'t str {
    rng.choice(texts.split(' ').collect::<Vec<_>>()).unwrap()
}

fn item(rng: &mut Rng) -> Value {
    let mut item = json!({
        "id": rng.u8(1..5),
        "name": pick(rng, "ada bob cy"),
        "status": pick(rng, "PAID OPEN"),
        "price": pick(rng, "900.00 1000.00 1100.00"),
    });
    if rng.u8(..4) == 0 {
        item["password_hash"] = "x".into();
    }
    item
}

fn reply(rng: &mut Rng) -> Value {
    json!({"items": Vec::from_iter((0..rng.u8(1..4)).map(|_| item(rng))), "owner": item(rng)})
}

fn random_assert(rng: &mut Rng) -> Value {
    let fields = [
        ("id", r#"2 3 "2" "${vars.id}""#),
        ("name", r#""ada" "Ada" 2 "${vars.name}" "$vars.name""#),
        ("status", r#""PAID" "paid" true"#),
        ("price", r#""1000.00" 1000"#),
        ("Status", r#""PAID""#),
        ("state", r#""PAID""#),
    ];
    let (field, values) = rng.choice(fields).unwrap();
    let (value, list) = (pick(rng, values), pick(rng, "items items items item"));
    let (expected, hidden) = (value.parse::<Value>().unwrap(), pick(rng, "password_hash passwordHash pasword_hash"));
    let (pattern, sign) = (pick(rng, r"^ada$ b .* ^ x? ada| \d*"), pick(rng, "== == != < >"));
    let on = |field: String, op: &str| json!({"step": "reply", "field": field, "op": op});
    let with = |mut assert: Value, expected: Value| {
        assert["expected"] = expected;
        assert
    };
    match rng.u8(..12) {
        0 => on(format!("{list}[?@.{field} {sign} {value}]"), pick(rng, "absent exists")),
        1 => with(on(format!("{list}[?@.{field} == {value}]"), "length"), 0.into()),
        2 => on(format!("{}{hidden}", pick(rng, "owner. items[0]. items[*]. $.. boss.")), "absent"),
        3 => with(on(format!("owner.{field}"), pick(rng, "eq ne gt le")), expected),
        4 => with(on(format!("{list}[*].{field}"), pick(rng, "contains not_contains")), expected),
        5 => with(on(list.into(), "not_contains"), json!({field: expected})),
        6 => with(on("owner.name".into(), "matches"), pattern.into()),
        7 => json!({"expr": format!("reply.owner.name.matches({})", json!(pattern))}),
        8 => json!({"expr": format!("reply.{list}.all(i, i.{field} {sign} {value})")}),
        9 => json!({"expr": format!("!reply.{list}.exists(i, i.{field} == {value})")}),
        10 => json!({"expr": format!("!has(reply.owner.{hidden})")}),
        _ => json!({"expr": format!("size(reply.{list}) {} {}", pick(rng, "== <= >="), rng.u8(..3))}),
    }
}

/// The asserts that the validator accepts, each with its plan.
fn valid_asserts() -> impl Iterator<Item = (Value, ValidPlan)> {
    let validator = crate::tests::validator();
    (0..ASSERTS).filter_map(move |seed| {
        let (assert, step) = (
            random_assert(&mut Rng::with_seed(seed)),
            json!({"skill": "read", "inputs": {"uses": 0}, "outputs_as": "reply"}),
        );
        let plan = json!({"vars": {"id": 2, "name": "ada"}, "plan": [step], "asserts": [assert]});
        Some((assert, validator.validate("", plan.to_string()).ok()?.remove(0)))
    })
}

fn replies() -> Vec<Value> {
    let mut rng = Rng::with_seed(0);
    (0..REPLIES).map(|_| reply(&mut rng)).collect()
}

fn passes(plan: &ValidPlan, reply: &Value) -> bool {
    let mut scheduler = Scheduler::new(plan.clone(), RunInfo::default());
    scheduler.handle(Input::Start, Duration::ZERO);
    let commands =
        scheduler.handle(Input::CallEnded { step: 0, report: CallReport::of(Ok(reply.clone())) }, Duration::ZERO);
    commands
        .iter()
        .any(|one| matches!(one, Command::Emit(Event::CaseFinished(case)) if case.outcome == Outcome::Passed))
}

#[test]
fn an_assert_that_passes_fails_on_some_changed_reply() {
    let (replies, mut passing) = (replies(), 0);
    for (assert, plan) in valid_asserts().filter(|(_, plan)| replies[..8].iter().any(|reply| passes(plan, reply))) {
        // No reply here is empty, and an empty one would fail this.
        let is_of_emptiness = assert["expr"] == "size(reply.items) >= 1";
        assert!(is_of_emptiness || replies.iter().any(|reply| !passes(&plan, reply)), "{assert} cannot fail");
        passing += 1;
    }
    assert!(passing > 200, "only {passing} asserts passed at all");
}

#[test]
fn an_assert_that_passes_on_one_page_passes_on_the_whole_list() {
    let (replies, mut passing) = (replies(), 0);
    for (assert, plan) in valid_asserts() {
        for whole in replies.iter().filter(|reply| reply["items"].get(1).is_some()).take(6) {
            let page = json!({"items": [whole["items"][0]], "owner": whole["owner"], "next": "?page=2"});
            if passes(&plan, &page) {
                assert!(passes(&plan, whole), "{assert} passes on the first page of {whole}");
                passing += 1;
            }
        }
    }
    assert!(passing > 200, "only {passing} asserts passed at all");
}
