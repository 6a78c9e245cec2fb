//! Groups of steps with `repeat`.

use serde_json::{Value, json};

use crate::support::server::{Server, reply};
use crate::{probes, skillflow};

/// Gives the last letter of the path as the `id`, and refuses the path that ends in `refused`.
fn echo(refused: &'static str) -> Server {
    Server::start(move |request| match request.line.ends_with(refused) {
        true => reply(409, json!({})),
        false => reply(200, json!({"id": request.line.chars().last()})),
    })
}

fn sent(server: &Server) -> String {
    server.lines().join(" ").replace("POST /v1/", "").replace("GET /v1/", "")
}

fn send(name: &str, outputs_as: &str) -> Value {
    json!({"skill": "send", "inputs": {"name": name}, "outputs_as": outputs_as})
}

fn three_rounds() -> Value {
    json!({
        "plan": [
            send("open-a", "shelf"),
            {
                "repeat": 3,
                "steps": [send("make-${shelf.id}${round}", "made"), send("use-${made.id}", "used")],
                "asserts": [{"expr": "used.id == string(round)"}],
                "finally": [send("drop-${made.id}", "dropped")],
            },
            send("last-${made[-1].id}", "last"),
        ],
        "finally": [send("close-${shelf.id}", "closed")],
    })
}

#[test]
fn rounds_run_in_turn_and_are_cleaned_up_in_reverse() {
    let (server, mut plan) = (echo("never"), three_rounds());
    plan["asserts"] = json!([{"expr": "made.map(one, one.id) == ['1', '2', '3']"}]);
    probes(&server, "").replays(plan).exits(0).says("✓ round2.used");
    let all = "open-a make-a1 use-1 make-a2 use-2 make-a3 use-3 last-3 drop-3 drop-2 drop-1 close-a";
    assert_eq!(sent(&server), all);
}

#[test]
fn a_failure_stops_the_rounds_and_what_was_made_is_removed() {
    let (server, mut plan) = (echo("use-2"), three_rounds());
    plan["finally"][0] = json!({"skill": "send", "for_each": "$made", "inputs": {"name": "sweep-${item.id}"}});
    probes(&server, "").replays(plan).exits(1).says("round2.used");
    assert_eq!(sent(&server), "open-a make-a1 use-1 make-a2 use-2 drop-2 drop-1 sweep-1 sweep-2");
}

#[test]
fn an_assert_inside_or_outside_the_group_must_hold_in_every_round() {
    let sandbox = probes(&echo("never"), "");
    let mut plan = three_rounds();
    plan["asserts"] = json!([{"step": "made", "field": "id", "op": "one_of", "expected": ["1", "2", "3"]}]);
    sandbox.replays(plan.clone()).exits(0);
    plan["asserts"][0]["expected"] = json!(["1", "3"]);
    sandbox.replays(plan).exits(1).says("round2.made: id");
    let mut plan = three_rounds();
    plan["plan"][1]["asserts"] = json!([{"step": "used", "field": "id", "op": "ne", "expected": "3"}]);
    sandbox.replays(plan).exits(1).says("round3.used: id");
}

#[test]
fn rounds_of_reads_wait_for_each_other_and_after_waits_for_all() {
    let look = json!({"skill": "look", "inputs": {"name": "${round}"}, "after": []});
    let plan = json!({
        "plan": [{"repeat": 3, "id": "poll", "steps": [look]}, {"skill": "send", "inputs": {"name": "z"}, "after": ["poll"]}],
        "asserts": [{"step": "look", "of": "status", "expected": 200}],
    });
    let ended = probes(&echo("never"), "").plan(plan).run(&["run", "plan.json", "--json"]).exits(0);
    let steps: Value = ended.events("step_finished").iter().map(|one| json!([one["step"], one["waits_for"]])).collect();
    let rounds = ["poll.round1.look", "poll.round2.look", "poll.round3.look"];
    assert_eq!(steps, json!([[rounds[0], []], [rounds[1], [0]], [rounds[2], [1]], ["send", [0, 1, 2]]]));
}

#[test]
fn a_skipped_round_leaves_no_list_to_misread() {
    let (server, mut first) = (echo("never"), send("make-${round}", "made"));
    first["when"] = "round > 1".into();
    let plan = json!({
        "plan": [{"repeat": 2, "steps": [first]}, send("first-${made[0].id}", "first")],
        "asserts": [{"step": "first", "field": "id", "op": "exists"}],
    });
    probes(&server, "").replays(plan).exits(1).says("`made` has no value");
    assert_eq!(sent(&server), "make-2");
}

#[test]
fn an_output_named_round_wins() {
    let server = echo("never");
    let plan = json!({
        "plan": [send("a", "round"), {"repeat": 2, "steps": [send("in-${round.id}", "made")]}],
        "asserts": [{"step": "made", "field": "id", "expected": "a"}],
    });
    probes(&server, "").replays(plan).exits(0);
    assert_eq!(sent(&server), "a in-a in-a");
}

#[test]
fn a_group_can_use_a_sub_plan() {
    let server = echo("never");
    let maker = json!({
        "inputs": {"number": null},
        "plan": [send("make-${inputs.number}", "made")],
        "outputs": {"id": "$made.id"},
        "finally": [send("drop-${made.id}", "dropped")],
    });
    let uses = json!({"use": "maker.json", "inputs": {"number": "$round"}, "outputs_as": "thing"});
    let plan = json!({"plan": [{"repeat": 2, "steps": [uses]}], "asserts": [{"expr": "thing[1].id == '2'"}]});
    probes(&server, "").file("maker.json", maker.to_string()).replays(plan).exits(0).says("round2.thing.made");
    assert_eq!(sent(&server), "make-1 make-2 drop-2 drop-1");
}

#[test]
fn the_rules_see_every_round_and_say_how_they_are_waived() {
    let order =
        json!({"skill": "create_order", "inputs": {"token": "$login", "product_type": "vip"}, "outputs_as": "order"});
    let pay = json!({"skill": "pay_card", "inputs": {"token": "$login", "order_id": "$order"}});
    let mut plan = json!({
        "plan": [{"skill": "login_email", "outputs_as": "login"}, {"repeat": 3, "steps": [order, pay]}],
        "asserts": [{"step": "pay_card", "field": "status", "expected": "SUCCESS"}],
    });
    let found = skillflow().plan(plan.clone()).run(&["--demo", "check", "plan.json", "--json"]).exits(3).json();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["rule"]), (1, &json!("single-payment")));
    plan["allow"] = json!([found[0]["rule"]]);
    skillflow().plan(plan).run(&["--demo", "run", "plan.json"]).exits(0).says("round3.pay_card");
}

#[test]
fn one_mistake_gives_one_diagnostic() {
    let sandbox = probes(&echo("never"), "");
    let group = json!({"repeat": 2, "steps": [send("a", "inner")]});
    for (pointer, value, words) in [
        ("/plan/1/repeat", json!(0), "from 1 to the limit of 100"),
        ("/plan/1/repeat", json!(101), "from 1 to the limit of 100"),
        ("/plan/1/repeat", json!("$vars.count"), "not a reference"),
        ("/plan/1/steps", json!([]), "the group has no steps"),
        ("/plan/1/steps/0/skill", json!("sned"), "there is no skill"),
        ("/plan/1/steps/0/inputs/name", json!("$used.id"), "before step 2 of the group"),
        ("/plan/1/steps/0/inputs/name", json!("$last.id"), "before step 3 ("),
        ("/plan/1/steps/1", group.clone(), "cannot hold another group"),
        ("/plan/1/steps/1", json!({"skill": "send", "repeat": 2}), "belongs to a group"),
        (
            "/plan/1/steps/1",
            json!({"skill": "send", "inputs": {"name": "a"}, "outputs_as": "used", "after": ["last"]}),
            "wait for each other",
        ),
        ("/plan/1/asserts", json!([]), "asserts nothing"),
        ("/plan/1/asserts/0/expr", json!("round > 0"), "reads no step's output"),
        ("/plan/1/finally/0/inputs/name", json!("$shelf.id"), "which step of its round"),
        ("/plan/1/finally/0/outputs_as", json!("shelf"), "is already the `outputs_as`"),
        ("/plan/2/outputs_as", json!("used"), "is already the `outputs_as`"),
        ("/plan/2/inputs/name", json!("$made.id"), "it is a list"),
        ("/plan/2/inputs/name", json!("${round}"), "inside a group"),
        ("/finally/0", group, "`finally` cannot hold a group"),
    ] {
        let mut plan = three_rounds();
        *plan.pointer_mut(pointer).unwrap() = value;
        std::fs::write(sandbox.path().join("plan.json"), plan.to_string()).unwrap();
        let found = sandbox.run(&["check", "plan.json", "--json"]).exits(3).says(words).json();
        assert!(found.as_array().unwrap().len() == 1 && found[0]["rule"].is_null(), "{pointer}: {found:#}");
    }
    let mut plan = three_rounds();
    plan["plan"][1] = json!({"repeat": 100, "steps": vec![json!({"skill": "look", "inputs": {"name": "a"}}); 11]});
    sandbox.replays(plan).exits(3).says("more steps than the limit of 1000");
}
